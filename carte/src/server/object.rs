//! A transformation or job that a server holds, and its latest run.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use samovar_runtime::{Error, LogLine, Outcome, Progress, Result, State, StepProgress, document::Kind};
use samovar_workers::View;

use super::{
    Carte,
    log::ObjectLog,
    running::{Running, WorkerRun},
    work::Work,
};
use crate::protocol::{Phase, Status, StepStatus, words};

type Run = Arc<dyn Running>;

pub(super) struct Object {
    pub id: String,
    pub name: String,
    pub work: Work,
    log: Arc<ObjectLog>,
    added: Timestamp,
    attempt: Mutex<Option<Attempt>>,
}

#[derive(Clone)]
struct Attempt {
    run: Run,
    stage: Stage,
    began: Timestamp,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Preparing,
    Prepared,
    Started,
}

impl Object {
    pub fn new(work: Work, carte: &Carte) -> Self {
        let id = uuid::Uuid::new_v4().to_string();
        let log = ObjectLog::new(&carte.config).into();
        Self { id, name: work.source.name(), work, log, added: Timestamp::now(), attempt: Mutex::default() }
    }

    pub fn kind(&self) -> Kind {
        self.work.source.document.kind()
    }

    /// Such as `Job [daily]`.
    pub fn title(&self) -> String {
        format!("{} [{}]", words(self.kind()).title, self.name)
    }

    pub fn run(&self) -> Option<Run> {
        self.attempt.lock().as_ref().map(|attempt| attempt.run.clone())
    }

    /// Opens a transformation's steps, and starts a job. One that is prepared stays so.
    pub fn prepare(&self, carte: &Carte, reply_file: Option<PathBuf>) -> Result<Run> {
        let mut attempt = self.attempt.lock();
        let is_job = self.kind() == Kind::Job;
        match attempt.as_ref().filter(|attempt| attempt.run.outcome().is_none()) {
            Some(attempt) if attempt.stage == Stage::Prepared => return Ok(attempt.run.clone()),
            Some(_) => return Err(Error::new(format_args!("{} is running already", self.title()))),
            None => self.log.clear(),
        }
        let run = self.launch(carte, reply_file)?;
        let stage = if is_job { Stage::Started } else { Stage::Preparing };
        *attempt = Some(Attempt { run: run.clone(), stage, began: Timestamp::now() });
        drop(attempt);
        if is_job || run.wait_until_prepared() {
            self.advance(Stage::Preparing, Stage::Prepared);
            return Ok(run);
        }
        run.wait();
        Err(Error::new(format_args!("{} could not be initialised:\n{}", self.title(), self.log_text())))
    }

    fn launch(&self, carte: &Carte, reply_file: Option<PathBuf>) -> Result<Run> {
        let settings = self.work.settings(&carte.variables()?, reply_file);
        let log = self.log.clone();
        Ok(match &carte.config.workers {
            Some(workers) => {
                let view = View::new("carte", carte.config.visible_folders.clone());
                Arc::new(WorkerRun::start(&self.work, settings, log, &carte.engine, workers, view))
            }
            None => Arc::new(carte.engine.start(self.work.request(settings, move |line: &LogLine| log.push(line)))),
        })
    }

    fn advance(&self, from: Stage, to: Stage) -> Option<Run> {
        let mut attempt = self.attempt.lock();
        let attempt = attempt.as_mut().filter(|attempt| attempt.stage == from)?;
        attempt.stage = to;
        Some(attempt.run.clone())
    }

    pub fn start_prepared(&self) -> Result<()> {
        let run = self.advance(Stage::Prepared, Stage::Started).filter(|run| run.outcome().is_none());
        run.map(|run| run.release())
            .ok_or_else(|| Error::new(format_args!("{} is not prepared, so it cannot start", self.title())))
    }

    pub fn start(&self, carte: &Carte, reply_file: Option<PathBuf>) -> Result<Run> {
        let run = self.prepare(carte, reply_file)?;
        if self.kind() == Kind::Job { Ok(run) } else { self.start_prepared().map(|()| run) }
    }

    pub fn log_text(&self) -> String {
        self.log.after(0).0
    }

    /// Whether it has a run that has not ended, be that only prepared.
    pub fn is_busy(&self) -> bool {
        self.run().is_some_and(|run| run.outcome().is_none())
    }

    /// Since it ended, or was left waiting; `None` while it works.
    pub fn idle_for(&self) -> Option<Duration> {
        let since = match &*self.attempt.lock() {
            None => self.added,
            Some(attempt) if attempt.stage == Stage::Prepared => attempt.began,
            Some(attempt) => attempt.run.ended_at()?,
        };
        Some(Timestamp::now().duration_since(since).unsigned_abs())
    }

    pub fn brief(&self) -> Status {
        let attempt = self.attempt.lock().clone();
        let phase = attempt.as_ref().map_or(Phase::Waiting, |attempt| attempt.phase(self.kind()));
        Status::brief(self.kind(), &self.name, &self.id, phase, attempt.map(|attempt| attempt.began))
    }

    /// The phase is read first, so that the counters and the log that go with an end are the last.
    pub fn status(&self, from: u64, with_progress: bool) -> Status {
        let mut status = self.brief();
        // The lock is not held while a worker is asked.
        let attempt = self.attempt.lock().clone();
        if let Some(attempt) = attempt {
            status.result = attempt.result(self.kind(), status.phase);
            if let Some(mut progress) = attempt.run.progress() {
                status.steps = progress.steps.iter().map(|step| attempt.step_status(step, status.phase)).collect();
                self.work.package.iter().for_each(|package| name_within(&mut progress, package.folder()));
                status.progress = with_progress.then_some(progress);
            }
        }
        let (log, last) = self.log.after(from);
        Status { log, lines: (from, last), ..status }
    }
}

impl Drop for Object {
    fn drop(&mut self) {
        self.run().iter().for_each(|run| run.stop());
    }
}

fn name_within(progress: &mut Progress, package: &Path) {
    progress.file = progress.file.strip_prefix(package).unwrap_or(&progress.file).into();
    progress.children.iter_mut().for_each(|child| name_within(child, package));
}

impl Attempt {
    /// Kettle calls a transformation that was stopped finished, and says the rest in its result.
    fn phase(&self, kind: Kind) -> Phase {
        match (self.run.outcome(), self.stage) {
            (Some(outcome), _) if kind == Kind::Job && self.run.is_halted() => {
                Phase::Stopped { errors: !outcome.stopped }
            }
            (Some(outcome), _) => Phase::Finished { errors: outcome.errors > 0 },
            _ if self.run.is_halted() => Phase::Halting,
            (_, Stage::Preparing) => Phase::Initializing,
            (_, Stage::Prepared) => Phase::Waiting,
            _ if self.run.is_paused() => Phase::Paused,
            _ => Phase::Running,
        }
    }

    fn result(&self, kind: Kind, phase: Phase) -> Option<Outcome> {
        match self.run.outcome().filter(|_| phase.has_ended()) {
            Some(outcome) => {
                let mut outcome = outcome.clone();
                if outcome.stopped && outcome.error.as_ref().is_some_and(Error::is_stopped) {
                    outcome.clear_errors();
                }
                outcome.stopped |= self.run.is_halted() && self.stage == Stage::Started;
                Some(outcome)
            }
            None => (kind == Kind::Transformation).then(|| Outcome { success: true, ..Outcome::default() }),
        }
    }

    fn step_status(&self, step: &StepProgress, phase: Phase) -> StepStatus {
        let state = match step.state {
            State::Running if self.stage != Stage::Started => "Idle",
            State::Running if phase == Phase::Paused => "Paused",
            State::Running => "Running",
            State::Finished => "Finished",
            State::Stopped if self.stage == Stage::Preparing => "Halted",
            State::Stopped | State::Failed => "Stopped",
        };
        let millis = step.ended_ms.unwrap_or_else(|| Timestamp::now().as_millisecond()) - step.started_ms;
        StepStatus {
            name: step.name.clone(),
            copy: step.copy,
            counts: step.counts,
            state: state.into(),
            seconds: millis as f64 / 1000.0,
        }
    }
}
