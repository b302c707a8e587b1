//! What is kept of a run beside its log. It is stored, so its shape is the server's own and not the engine's.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Status;
use crate::RepoPath;
use crate::db::prelude::*;
use crate::named::named;
use crate::repository::Preview;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Progress {
    /// The run's own document first, then those that it ran.
    pub parts: Vec<Part>,
    pub entries: Vec<EntryProgress>,
    pub steps: Vec<StepProgress>,
    /// For each slave, the number there of the last line in the log. They are stored together.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub relayed: Vec<u64>,
    /// The first rows of each step of a trial.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Sampled>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub halt: Option<Halt>,
    /// The database connection of which the run waits for a session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaited_connection: Option<String>,
}

impl Progress {
    /// A run whose daemon or slave died leaves steps that were last heard of while they ran.
    pub(super) fn end_with(&mut self, run: Status) {
        let end = if run == Status::Stopped { Status::Stopped } else { Status::Interrupted };
        let parts = self.parts.iter_mut().map(|part| &mut part.status);
        let entries = self.entries.iter_mut().map(|entry| &mut entry.status);
        let steps = self.steps.iter_mut().map(|step| &mut step.status);
        for status in parts.chain(entries).chain(steps).filter(|status| status.is_unfinished()) {
            *status = end;
        }
        self.halt = None;
        self.awaited_connection = None;
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sampled {
    pub step: String,
    pub read: Preview,
    pub written: Preview,
}

/// The breakpoint that a trial waits at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Halt {
    /// Counts the run's halts from 1.
    pub number: u64,
    pub step: String,
    pub row: Preview,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Part {
    pub name: String,
    /// None for a file outside the repository.
    pub path: Option<RepoPath>,
    pub is_job: bool,
    pub status: Status,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EntryProgress {
    /// The position of its job among the parts.
    pub part: usize,
    pub name: String,
    pub copy: u32,
    /// 0 for the job's own entries, 1 for those of a job that it calls.
    pub depth: usize,
    pub status: Status,
    /// From the start of the run.
    pub offset: u64,
    pub milliseconds: u64,
}

/// All copies of a step together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StepProgress {
    pub part: usize,
    pub name: String,
    pub status: Status,
    pub input: u64,
    pub output: u64,
    pub read: u64,
    pub written: u64,
    pub updated: u64,
    pub rejected: u64,
    pub errors: u64,
    /// The time that it worked, and did not wait for a hop.
    pub busy_micros: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Details {
    pub variables: Vec<RunVariable>,
    pub rejected: Vec<Rejected>,
    /// The entries that the job can be resumed from, the likeliest first.
    pub failed_entries: Vec<String>,
}

named! {
    /// Where a variable got its value.
    pub enum Origin {
        Properties = "properties",
        Repository = "repository",
        Default = "default",
        Parameter = "parameter",
        /// The run set it itself.
        Run = "run",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunVariable {
    pub name: String,
    pub value: String,
    pub origin: Origin,
    /// Of a variable from the repository.
    pub folder: Option<RepoPath>,
}

/// The first rows that one step sent to its error hop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Rejected {
    pub transformation: String,
    pub step: String,
    #[serde(flatten)]
    pub table: Preview,
    /// One for each row.
    pub causes: Vec<String>,
}
