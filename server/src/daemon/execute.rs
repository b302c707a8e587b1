//! One run, in its worker.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use samovar_runtime::{Engine, Error, Level, Log, LogLine, Place, Request, Result, Run};
use samovar_workers::{Link, Task};
use serde::Serialize;

use super::checkpoint::Saved;
use super::counters::flatten;
use super::journal::Done;
use super::log::CappedLog;
use super::order::{Command, End, Message, Order, Report, State};
use super::place;
use super::remote::UnderWay;
use super::trial::Debugger;
use super::watch::Watch;
use crate::Time;
use crate::runs::{Commits, Origin, RunVariable, Status, Warnings};
use crate::secrets::{Redactor, passwords_in};
use crate::work::{Ask, Question, RunDocuments};

/// What a run says later than this before it crashes is lost.
const REPORT_EVERY: Duration = Duration::from_millis(200);
/// The log has the whole of it.
const ERROR_CHARACTERS: usize = 2000;
const MAX_RESUME_POINTS: usize = 5;
/// What Java would say of the system is the same for every run.
const SYSTEM_PREFIXES: [&str; 7] = ["user.", "java.", "os.", "file.", "path.", "line.", "Internal."];

impl Task for Order {
    const NAME: &'static str = "run";

    type Message = Message;
    type Output = Report;

    fn perform(self, engine: &Engine, link: &Link<Message>) -> Report {
        let execution = Execution {
            log: Arc::default(),
            watch: Watch::new(link, self.under_way.as_ref()).into(),
            debugger: OnceLock::new(),
            files: self.context.files.clone(),
            secret_names: self.secret_names.clone(),
        };
        let log = execution.open_log();
        let _gate = self.trusted_networks.clone().enforce(!self.secret_names.is_empty());
        match execution.start(self, &log, engine, link) {
            Ok(run) => execution.follow(&run, link),
            Err(error) => {
                log.error(&error);
                Report {
                    log: execution.log.lock().take(true),
                    state: State { commits: Some(Commits::default()), ..State::default() },
                    end: Some(End::failed(execution.brief(&error))),
                }
            }
        }
    }
}

impl Order {
    /// The run's document with its variables and parameters, and with nothing to watch it.
    pub fn request<M>(&self, link: &Link<M>, redactor: &Arc<Redactor>, engine: &Engine) -> Result<Request>
    where
        M: From<Question> + Serialize + 'static,
    {
        let secrets = self.variables.iter().filter(|variable| self.secret_names.contains(&variable.name));
        redactor.add(secrets.map(|variable| &variable.value));
        redactor.add(self.params.values().flat_map(|value| passwords_in(value.as_bytes())));
        let documents = RunDocuments::new(link, self.context.clone(), redactor.clone());
        let source = documents.source(Ask::Path(self.path.clone()))?;
        let source = source.ok_or_else(|| Error::new(format_args!("{} is not published", self.path)))?;
        let mut request = Request::new(source);
        request.working_folder = request.source.folder().to_owned();
        request.documents = Arc::new(documents);
        request.parameters = self.params.clone();
        request.variables = engine.home().variables()?;
        request.variables.extend(self.variables.iter().map(|variable| (variable.name.clone(), variable.value.clone())));
        request.options = self.engine_options.clone();
        request.skip_start_timer = self.skips_timer;
        Ok(request)
    }
}

struct Execution {
    log: Arc<Mutex<CappedLog>>,
    watch: Arc<Watch>,
    debugger: OnceLock<Arc<Debugger>>,
    files: PathBuf,
    secret_names: Vec<String>,
}

impl Execution {
    fn open_log(&self) -> Log {
        let lines = self.log.clone();
        let redactor = self.watch.redactor.clone();
        Log::new(move |line: &LogLine| lines.lock().push(&redactor.redact(&line.to_string())), Level::Basic)
    }

    fn start(&self, order: Order, log: &Log, engine: &Engine, link: &Link<Message>) -> Result<Run> {
        let engine = engine.clone().with_processes(!order.context.no_shell);
        let mut request = order.request(link, &self.watch.redactor, &engine)?;
        if let Some(path) = order.unwritten.first() {
            let count = order.unwritten.len();
            log.warning(format_args!(
                "published files that the daemon could not write to disk: {count}, such as {path}"
            ));
        }
        self.watch.begin(&request.variables, origins(&request, &order.variables));
        request.resume = order.checkpoint.map(Saved::restore).unwrap_or_default();
        request.watcher = Some(self.watch.clone());
        request.log = log.at_level(order.options.level);
        if let Some(trial) = &order.options.trial {
            _ = self.debugger.set(Debugger::attach(trial, &mut request, self.watch.redactor.clone())?);
        }
        request.place = match order.under_way {
            Some(UnderWay { ticket, lines, .. }) => Place::Rejoined { ticket, lines },
            None => place::choose(&order.options.target.unwrap_or_default(), &request, &engine, link)?,
        };
        if !request.taps.is_empty() && !matches!(request.place, Place::Here) {
            return Err(Error::new("breakpoints work only in a run on the daemon; remove them, or run it there"));
        }
        let run = engine.start(request);
        run.pause(order.is_paused);
        Ok(run)
    }

    /// Reports on the run until it ends, and returns the last report.
    fn follow(&self, run: &Run, link: &Link<Message>) -> Report {
        let stopped = run.clone();
        let _stopper = link.stop().on_stop(move || stopped.stop());
        self.obey_commands(run, link);
        let mut told = State::default();
        while run.wait_for(REPORT_EVERY).is_none() {
            self.watch.catch_up(run);
            let state = self.state(run);
            let log = self.log.lock().take(false);
            if state != told || !log.is_empty() {
                told = state.clone();
                link.tell(&Message::Report(Report { log, state, end: None }.into()));
            }
        }
        Report { state: self.state(run), end: self.end(run), log: self.log.lock().take(true) }
    }

    fn obey_commands(&self, run: &Run, link: &Link<Message>) {
        let debugger = self.debugger.get().cloned();
        if let Some(debugger) = &debugger {
            debugger.follow(run);
        }
        let run = run.clone();
        link.on_command(move |command| match command {
            Command::Pause => run.pause(true),
            Command::Resume => {
                run.pause(false);
                debugger.iter().for_each(|debugger| debugger.release());
            }
        });
    }

    fn state(&self, run: &Run) -> State {
        let relayed = self.watch.relayed.lock().clone();
        let counted = run.progress();
        let mut progress = flatten(&counted, &self.files);
        progress.relayed = relayed;
        if let Some(debugger) = self.debugger.get() {
            progress.samples = debugger.samples();
            progress.halt = debugger.halt();
        }
        let commits = run.trail().map(|trail| Commits::of(trail.commits(), &self.watch.redactor));
        State { progress, warnings: Warnings(counted.warnings), commits }
    }

    fn brief(&self, error: &Error) -> String {
        self.watch.redactor.redact(&error.to_string()).chars().take(ERROR_CHARACTERS).collect()
    }

    fn end(&self, run: &Run) -> Option<End> {
        let outcome = run.outcome()?;
        let progress = run.progress();
        let status = match outcome.stopped {
            true => Status::Stopped,
            false if outcome.is_ok() => Status::Succeeded,
            false => Status::Failed,
        };
        let details = self.watch.end(run.variables(), &self.secret_names);
        let unfinished = run.trail().filter(|_| status != Status::Succeeded);
        let done = unfinished.map(|trail| Done::of(trail, MAX_RESUME_POINTS, &self.watch.redactor));
        let last_false = progress.entries.iter().rfind(|entry| entry.result == Some(false));
        let ends_on_false = status == Status::Succeeded && !outcome.success;
        let error = outcome.error.as_ref().filter(|_| status == Status::Failed);
        Some(End {
            status,
            started_ms: Some(progress.started_ms).filter(|_| !self.watch.is_on_slave()),
            ended_ms: progress.ended_ms.unwrap_or(Time::now().0),
            error: error.map(|error| self.brief(error)),
            error_step: error.and_then(Error::step).map(str::to_owned),
            departure: error.and_then(Error::departure).map(|departure| departure.name.into()),
            details,
            false_entry: last_false.filter(|_| ends_on_false).map(|entry| entry.name.clone()),
            points: done.map(|done| done.points).unwrap_or_default(),
        })
    }
}

/// The variables that a run begins with, in the order in which they take each other's place.
fn origins(request: &Request, from_repository: &[RunVariable]) -> Vec<RunVariable> {
    let variable =
        |name: &str, value: &str, origin| RunVariable { name: name.into(), value: value.into(), origin, folder: None };
    let all = request.variables.all();
    let declared = request.source.document.parameters();
    let properties = all.iter().filter(|(name, _)| !SYSTEM_PREFIXES.iter().any(|prefix| name.starts_with(prefix)));
    let parameters =
        declared.iter().map(|it| match request.parameters.get(it.name).filter(|value| !value.is_empty()) {
            Some(value) => variable(it.name, value, Origin::Parameter),
            None => variable(it.name, it.default, Origin::Default),
        });
    let properties = properties.map(|(name, value)| variable(name, value, Origin::Properties));
    properties.chain(from_repository.iter().cloned()).chain(parameters).collect()
}
