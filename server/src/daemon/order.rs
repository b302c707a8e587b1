//! What a daemon and the worker of a run tell each other.

use std::collections::BTreeMap;

use samovar_carte::SlaveServer;
use serde::{Deserialize, Serialize};

use super::checkpoint::{Point, Saved};
use super::claim::Claimed;
use super::journal::Done;
use super::published::Published;
use super::remote::UnderWay;
use crate::runs::{Commits, Details, Origin, Progress, RunOptions, RunVariable, Status, Warnings};
use crate::slaves::TrustedNetworks;
use crate::work::{Latest, Question, Teams, WorkerContext, Workplace};
use crate::{Error, RepoPath, Result, Server, Time};

/// All that a run needs, apart from documents.
#[derive(Serialize, Deserialize)]
pub(super) struct Order {
    pub path: RepoPath,
    pub context: WorkerContext,
    pub params: BTreeMap<String, String>,
    pub variables: Vec<RunVariable>,
    pub secret_names: Vec<String>,
    pub trusted_networks: TrustedNetworks,
    /// The files beside it that the file repository lacks.
    pub unwritten: Vec<RepoPath>,
    pub options: RunOptions,
    pub under_way: Option<UnderWay>,
    pub skips_timer: bool,
    pub checkpoint: Option<Saved>,
    pub is_paused: bool,
    /// From the run's options and the job's rules together.
    pub engine_options: samovar_runtime::RunOptions,
}

impl Order {
    pub fn new(claimed: &Claimed, published: Published, teams: &Teams, server: &Server) -> Result<(Self, Workplace)> {
        let Claimed { run, rules, checkpoint, under_way } = claimed;
        let mut variables = Vec::new();
        let mut secret_names = Vec::new();
        for stored in published.config.variables.iter().filter(|variable| run.path.is_within(&variable.folder)) {
            if stored.secret {
                secret_names.push(stored.name.clone());
            }
            variables.push(RunVariable {
                name: stored.name.clone(),
                value: server.value_of(stored)?,
                origin: Origin::Repository,
                folder: Some(stored.folder.clone()),
            });
        }
        if checkpoint.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::NotResumable(run.origin_id.unwrap_or_default()));
        }
        let trusted_networks = published.config.trusted_networks.clone();
        let unwritten = published.cache.unwritten_within(&run.path.folder());
        let reach = teams.reach_of_job(&run.path, &rules.uses);
        let workplace = match run.trial() {
            Some(trial) => server.workplace(&run.path, reach, Latest::for_trial(server, &run.path, trial))?,
            None => server.workplace(&run.path, reach, published)?,
        };
        let options = RunOptions { target: Some(claimed.target().clone()), ..run.options.clone().unwrap_or_default() };
        let engine_options = samovar_runtime::RunOptions {
            arguments: options.arguments.clone(),
            strict: rules.strict || server.engine.is_strict(),
            accepted: rules.as_kettle.clone(),
            safe_mode: options.safe_mode,
            is_preview: false,
        };
        let order = Self {
            path: run.path.clone(),
            context: workplace.context.clone(),
            params: run.params.opened(&server.key)?,
            variables,
            secret_names,
            trusted_networks,
            unwritten,
            options,
            under_way: under_way.clone(),
            skips_timer: run.skips_timer,
            checkpoint: checkpoint.as_ref().map(|sealed| server.key.open_json(sealed)).transpose()?,
            is_paused: run.status == Status::Paused,
            engine_options,
        };
        Ok((order, workplace))
    }
}

/// From the daemon to a run.
#[derive(Serialize, Deserialize)]
pub(super) enum Command {
    Pause,
    /// Also lets it go on from a breakpoint.
    Resume,
}

/// From a run to the daemon.
#[derive(Serialize, Deserialize)]
pub(super) enum Message {
    Library(Question),
    Report(Box<Report>),
    /// The answer comes when it is in the journal, and is its size there.
    Journal(Done),
    /// The answer comes when it is in the repository.
    Ticket {
        servers: String,
        ticket: String,
    },
    /// The answer says whether the slave is a real Kettle.
    IsKettle(SlaveServer),
    /// The answer has their positions, the least busy first. The run counts as on that one from now on.
    Rank(Vec<SlaveServer>),
}

impl From<Question> for Message {
    fn from(question: Question) -> Self {
        Self::Library(question)
    }
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    pub progress: Progress,
    pub warnings: Warnings,
    /// None when it is not known what it has done.
    pub commits: Option<Commits>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Report {
    /// The lines since the last report.
    pub log: String,
    pub state: State,
    pub end: Option<End>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct End {
    pub status: Status,
    /// When the engine began, in milliseconds since 1970. None leaves the time at which the daemon took the run.
    pub started_ms: Option<i64>,
    pub ended_ms: i64,
    pub error: Option<String>,
    pub error_step: Option<String>,
    pub departure: Option<String>,
    pub details: Details,
    /// The entry that a job ended on, if that was false and had no error.
    pub false_entry: Option<String>,
    pub points: Vec<Point>,
}

impl End {
    pub fn failed(error: String) -> Self {
        Self {
            status: Status::Failed,
            started_ms: None,
            ended_ms: Time::now().0,
            error: Some(error),
            error_step: None,
            departure: None,
            details: Details::default(),
            false_entry: None,
            points: Vec::new(),
        }
    }
}
