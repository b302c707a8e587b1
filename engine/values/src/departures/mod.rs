//! Every place where Samovar does not give Kettle's result by default, and every note that a run can count.
//!
//! The messages, the reference page and `SAMOVAR_AS_KETTLE` all come from these lists. A name is stable: users keep it
//! in their settings, and monitors read it.

use std::fmt::Display;

/// Declares departures as statics, and lists them in `DEPARTURES`.
macro_rules! departures {
    ($($id:ident $fields:tt)*) => {
        $(pub static $id: super::Departure = super::Departure $fields;)*
        pub(super) static DEPARTURES: &[&super::Departure] = &[$(&$id),*];
    };
}

/// Declares notes as statics, and lists them in `NOTES`.
macro_rules! notes {
    ($($id:ident $fields:tt)*) => {
        $(pub static $id: super::Note = super::Note $fields;)*
        pub(super) static NOTES: &[&super::Note] = &[$(&$id),*];
    };
}

mod databases;
mod formats;
mod jobs;
mod rows;
mod scripts;
mod text_files;
mod values;

pub use self::{databases::*, formats::*, jobs::*, rows::*, scripts::*, text_files::*, values::*};

/// The variable, or else the environment variable, that names the departures for which a run wants Kettle's result.
pub const AS_KETTLE: &str = "SAMOVAR_AS_KETTLE";

/// A situation in which Kettle's result is wrong. Samovar gives the right result, or fails where that cannot be known.
#[derive(Debug, PartialEq, Eq)]
pub struct Departure {
    pub name: &'static str,
    /// The situation, as a clause that starts in lower case.
    pub cause: &'static str,
    /// What Kettle does, as words that follow "Kettle".
    pub kettle: &'static str,
    /// What Samovar does by default, as words that follow "Samovar".
    pub samovar: &'static str,
    /// What the user can change so that the situation does not arise, as an order that starts in lower case.
    pub cure: &'static str,
}

/// Something worth a look that makes no data wrong. It fails only a strict run.
#[derive(Debug, PartialEq, Eq)]
pub struct Note {
    pub name: &'static str,
    /// The situation, as a clause that starts in lower case.
    pub cause: &'static str,
}

/// The departures and notes of one subject.
pub struct Topic {
    pub title: &'static str,
    pub departures: &'static [&'static Departure],
    pub notes: &'static [&'static Note],
}

pub static TOPICS: [Topic; 7] = [
    Topic { title: "Numbers, dates and Booleans", departures: values::DEPARTURES, notes: values::NOTES },
    Topic { title: "Text files", departures: text_files::DEPARTURES, notes: text_files::NOTES },
    Topic { title: "Workbooks, JSON, XML and other formats", departures: formats::DEPARTURES, notes: formats::NOTES },
    Topic { title: "Steps that work on rows", departures: rows::DEPARTURES, notes: rows::NOTES },
    Topic { title: "Databases", departures: databases::DEPARTURES, notes: databases::NOTES },
    Topic { title: "Scripts", departures: scripts::DEPARTURES, notes: scripts::NOTES },
    Topic { title: "Jobs, transfers and mail", departures: jobs::DEPARTURES, notes: jobs::NOTES },
];

const MARK_END: &str = " gives Kettle's result)";

impl Departure {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|topic| topic.departures).copied()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|departure| departure.name.eq_ignore_ascii_case(name))
    }

    /// The cause and the cure, as the end of an error's message.
    pub fn refusal(&self) -> String {
        format!("{}; {} ({AS_KETTLE}={}{MARK_END}", self.cause, self.cure, self.name)
    }

    /// The departure that an error's message ends on. The text is all of an error that reaches every reader: it comes
    /// through error hops, scripts, Carte's protocol and stored runs.
    pub fn refused_in(message: &str) -> Option<&'static Self> {
        let (before, _) = message.rsplit_once(MARK_END)?;
        let (_, name) = before.rsplit_once('=')?;
        Self::named(name)
    }

    /// The warning of a run that has asked for Kettle's result. `detail` names the place and the value.
    pub fn warning(&self, detail: impl Display) -> String {
        format!("{detail}: {}; Kettle {}, and so does this run [{}]", self.cause, self.kettle, self.name)
    }
}

impl Note {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        TOPICS.iter().flat_map(|topic| topic.notes).copied()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|note| note.name == name)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn names_are_distinct_and_can_stand_in_a_list() {
        let mut seen = HashSet::from(["all", "none"]);
        for name in Departure::all().map(|departure| departure.name).chain(Note::all().map(|note| note.name)) {
            assert!(name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'), "{name}");
            assert!(seen.insert(name), "{name} is declared twice");
        }
    }

    #[test]
    fn a_refusal_is_recognised_inside_a_longer_message() {
        for departure in Departure::all() {
            let message = format!("row 3: a=b: {} (in task 2 of stage 1)", departure.refusal());
            assert_eq!(Departure::refused_in(&message), Some(departure));
        }
        assert_eq!(Departure::refused_in("cannot open a=impossible-date"), None);
    }
}
