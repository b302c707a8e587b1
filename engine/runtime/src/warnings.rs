//! What a run does about departures from Kettle and about notes: fail, or go on and count a warning.

use std::{collections::BTreeMap, fmt::Display, sync::Arc};

use parking_lot::Mutex;
use samovar_values::{
    Acceptor, Departure, Note,
    departures::{AS_KETTLE, HIDDEN_FAILURE},
};

use crate::{Error, Finding, Log, Request, Result, Variables};

/// How often each departure was accepted and each note was made, by name.
pub type WarningCounts = BTreeMap<String, u64>;

/// The departures that a value of `SAMOVAR_AS_KETTLE` names: `all`, `none`, or names with commas between them.
pub fn accepted_departures(list: &str) -> Result<Vec<&'static Departure>> {
    let mut accepted = Vec::new();
    for name in list.split([',', '，']).map(str::trim) {
        match name.to_ascii_lowercase().as_str() {
            "" | "none" => {}
            "all" => accepted.extend(Departure::all()),
            _ => accepted.push(Departure::named(name).ok_or_else(|| unknown_departure(name))?),
        }
    }
    Ok(accepted)
}

fn unknown_departure(name: &str) -> Error {
    Error::new(format_args!(
        "{AS_KETTLE} has [{name}], which is not the name of a departure from Kettle; \
         write all, or names from docs/departures.md with commas between them"
    ))
}

/// Makes the variable say all that a run accepts, so that it also reaches slaves and Spark: its own value, or else the
/// engine's `setting`, and the names in `more`.
pub(crate) fn settle_acceptance(variables: &Variables, setting: Option<&str>, more: &[String]) {
    let own = variables.get(AS_KETTLE).filter(|own| !own.trim().is_empty());
    let list = own.as_deref().or(setting).unwrap_or_default();
    let mut names: Vec<&str> = list.split(',').filter(|name| !name.is_empty()).collect();
    for name in more {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    if !names.is_empty() {
        variables.set(AS_KETTLE, names.join(","));
    }
}

/// The departures that a run with these variables has accepted.
pub(crate) fn acceptance(variables: &Variables) -> Result<Vec<&'static Departure>> {
    accepted_departures(&variables.resolve(&variables.get(AS_KETTLE).unwrap_or_default()))
}

/// The warnings of one run, with those of the runs that it starts.
#[derive(Default)]
pub(crate) struct Tally {
    counts: Mutex<WarningCounts>,
    parent: Option<Arc<Tally>>,
}

impl Tally {
    pub fn below(parent: Option<Arc<Self>>) -> Arc<Self> {
        Arc::new(Self { counts: Mutex::default(), parent })
    }

    pub fn add(&self, name: &str, count: u64) {
        for tally in std::iter::successors(Some(self), |tally| tally.parent.as_deref()) {
            let mut counts = tally.counts.lock();
            match counts.get_mut(name) {
                Some(total) => *total += count,
                None => _ = counts.insert(name.to_owned(), count),
            }
        }
    }

    /// Takes the totals of a run that another process does, and that reports them again and again.
    pub fn raise_to(&self, totals: &WarningCounts) {
        let known = self.counts();
        for (name, &total) in totals {
            let before = known.get(name).copied().unwrap_or(0);
            if total > before {
                self.add(name, total - before);
            }
        }
    }

    pub fn counts(&self) -> WarningCounts {
        self.counts.lock().clone()
    }
}

/// Judges the departures and notes of one step copy or job entry. Each name is logged once, and counted every time.
pub struct Warnings {
    accepted: Vec<&'static Departure>,
    is_strict: bool,
    log: Log,
    tally: Arc<Tally>,
    logged: Mutex<Vec<&'static str>>,
    /// In a survey: each departure that was asked about, accepted or not.
    findings: Option<Mutex<Vec<Finding>>>,
}

impl Warnings {
    pub(crate) fn new(request: &Request, log: Log, tally: Arc<Tally>) -> Self {
        // A wrong name fails the run or the entry that would start with it, so here it only accepts nothing.
        let mut accepted = acceptance(&request.variables).unwrap_or_default();
        accepted.extend(request.options.accepted.iter().flat_map(|name| accepted_departures(name).unwrap_or_default()));
        if request.options.strict {
            accepted.clear();
        }
        let findings = request.is_survey.then(Mutex::default);
        Self { accepted, is_strict: request.options.strict, log, tally, logged: Mutex::default(), findings }
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        self.findings.as_ref().map(|findings| findings.lock().clone()).unwrap_or_default()
    }

    /// For work outside any run. It accepts nothing, and no one reads its notes.
    pub fn silent() -> Self {
        let log = Log::silent();
        Self {
            accepted: Vec::new(),
            is_strict: false,
            log,
            tally: Arc::default(),
            logged: Mutex::default(),
            findings: None,
        }
    }

    /// Whether the run wants Kettle's result. It counts nothing, so it only serves to choose a way of working.
    pub fn is_accepted(&self, departure: &'static Departure) -> bool {
        self.accepted.iter().any(|accepted| std::ptr::eq(*accepted, departure))
    }

    /// For a departure whose right result is known: true when the run wants Kettle's instead, which counts a warning.
    /// `detail` names the place and the value.
    pub fn accepts(&self, departure: &'static Departure, detail: impl Display) -> bool {
        if let Some(findings) = &self.findings {
            let finding = Finding::new(departure, &detail);
            let mut findings = findings.lock();
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
        let is_accepted = self.is_accepted(departure);
        if is_accepted {
            self.count(departure.name, 1, || departure.warning(detail));
        }
        is_accepted
    }

    /// For a departure whose right result cannot be known: `error` with the cause and the cure, unless the run wants
    /// Kettle's result. `error` names the place and the value.
    pub fn refuse(&self, departure: &'static Departure, error: Error) -> Result<()> {
        if self.accepts(departure, error.without_batch_index()) { Ok(()) } else { Err(error.refused(departure)) }
    }

    /// Like [`Self::refuse`], for a failure that Kettle would let later successes hide. An error that rests on a
    /// departure of its own still ends on that one, since accepting it is what mends the run.
    pub fn refuse_hiding(&self, error: Error) -> Result<()> {
        match self.refuse(&HIDDEN_FAILURE, error.clone()) {
            Err(_) if error.departure().is_some() => Err(error),
            judged => judged,
        }
    }

    /// Counts something that makes no data wrong. In a strict run it is an error.
    pub fn note(&self, note: &'static Note, error: Error) -> Result<()> {
        self.note_times(note, 1, error)
    }

    /// Like [`Self::note`] for many rows at once, of which `error` describes the first.
    pub fn note_times(&self, note: &'static Note, times: usize, error: Error) -> Result<()> {
        if self.is_strict {
            return Err(error.context(format_args!("a strict run fails on the note [{}]", note.name)));
        }
        self.count(note.name, times, || format!("{} [{}]", error.without_batch_index(), note.name));
        Ok(())
    }

    fn count(&self, name: &'static str, times: usize, line: impl FnOnce() -> String) {
        self.tally.add(name, times as u64);
        let mut logged = self.logged.lock();
        if !logged.contains(&name) {
            logged.push(name);
            self.log.warning(line());
        }
    }
}

impl Acceptor for Warnings {
    fn accepts(&self, departure: &'static Departure, detail: &dyn Display) -> bool {
        Self::accepts(self, departure, detail)
    }
}
