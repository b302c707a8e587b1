//! What a run has made lasting, by table and file.

use samovar_runtime::Store;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::consent::{Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::named::named;
use crate::secrets::Redactor;

/// A run that writes a file for each row is stored with this many, and a count of the rest.
const MAX_STORED: usize = 30;

named! {
    pub enum Destination {
        /// Also a collection or a topic.
        Table = "table",
        File = "file",
        /// It was written where Samovar could not count: by a procedure, a slave or a daemon that is gone.
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Commit {
    pub kind: Destination,
    pub name: String,
    pub rows: u64,
    /// False when there may be more rows.
    pub exact: bool,
    /// The same work again would add them a second time. If not, it would replace or update them.
    pub appended: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Commits(pub Vec<Commit>);

impl Commits {
    pub(crate) fn of(commits: Vec<samovar_runtime::Commit>, redactor: &Redactor) -> Self {
        let mut all = Self::default();
        for commit in commits {
            let kind = match commit.store {
                Store::Table => Destination::Table,
                Store::File => Destination::File,
                Store::Unseen => Destination::Unknown,
            };
            let samovar_runtime::Commit { name, rows, is_exact, is_appended, .. } = commit;
            all.add(&Self(vec![Commit {
                kind,
                name: redactor.redact(&name),
                rows,
                exact: is_exact,
                appended: is_appended,
            }]));
        }
        all.shortened()
    }

    /// For a run that was killed, and may have committed more than it has told.
    pub(crate) fn make_inexact(&mut self) {
        for commit in &mut self.0 {
            commit.exact = false;
        }
    }

    pub(crate) fn add(&mut self, more: &Self) {
        for commit in &more.0 {
            let is_same = |known: &&mut Commit| known.name == commit.name && known.appended == commit.appended;
            match self.0.iter_mut().find(is_same) {
                Some(known) => {
                    known.rows += commit.rows;
                    known.exact &= commit.exact;
                }
                None => self.0.push(commit.clone()),
            }
        }
    }

    /// Those that the same work again would add a second time.
    pub(crate) fn appended(&self) -> Self {
        Self(self.0.iter().filter(|commit| commit.appended).cloned().collect())
    }

    /// Short enough to be stored and listed. What was appended comes first, since it decides about retries.
    pub(crate) fn shortened(mut self) -> Self {
        if self.0.len() > MAX_STORED {
            self.0.sort_by_key(|commit| !commit.appended);
            let rest = self.0.split_off(MAX_STORED);
            self.0.push(Commit {
                kind: Destination::Unknown,
                name: format!("… +{}", rest.len()),
                rows: rest.iter().map(|commit| commit.rows).sum(),
                exact: rest.iter().all(|commit| commit.exact),
                appended: rest.iter().any(|commit| commit.appended),
            });
        }
        self
    }

    /// `risk` is that of adding rows again.
    pub(crate) fn tell_repeating(&self, risk: Risk, effects: &mut Effects) {
        for commit in &self.0 {
            effects.add(if commit.appended { risk } else { Risk::Expected }, commit.repeating());
        }
    }
}

impl Commit {
    /// The effect of doing the same work again.
    pub fn repeating(&self) -> Effect {
        let name = self.name.clone();
        match self.rows {
            _ if !self.appended => Effect::WritesAgain(name),
            rows if self.exact => Effect::AppendsAgain { name, rows },
            0 => Effect::MayAppendAgain(name),
            rows => Effect::AppendsAtLeastAgain { name, rows },
        }
    }

    /// Rows that may have been added where nobody could count them.
    pub(crate) fn unknown(name: String) -> Self {
        Self { kind: Destination::Unknown, name, rows: 0, exact: false, appended: true }
    }
}
