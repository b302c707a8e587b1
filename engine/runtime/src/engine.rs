//! Starting a run, and the handle to watch, stop and wait for it.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    num::NonZeroUsize,
    path::PathBuf,
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use samovar_document::{Document, Kind};
use samovar_values::Batch;

use crate::{
    Catalog, Check, Checkpoint, Dispatcher, Documents, Error, Execution, Feed, Files, Found, KettleHome, Log, Memory,
    Outcome, Part, Place, Progress, Result, RunOptions, Sample, Scope, Sessions, Settings, Side, Source, State,
    StepFields, Stop, Tap, Trail, Unread, Variables, Watcher, progress::Monitor, trail::Mark,
};

/// Large enough that work for each batch is lost in the work for its rows, and small enough to stay in a core's cache.
const BATCH_ROWS: usize = 8192;
/// Each nested job takes some of its thread's stack.
const RUN_STACK_BYTES: usize = 16 << 20;

/// Runs and checks documents. Clones share the catalog and the memory budget.
#[derive(Clone)]
pub struct Engine {
    catalog: Arc<Catalog>,
    memory: Memory,
    home: KettleHome,
    batch_rows: usize,
    starts_processes: bool,
    settings: Arc<Settings>,
    dispatcher: Option<Arc<dyn Dispatcher>>,
    sessions: Option<Arc<dyn Sessions>>,
}

impl Engine {
    pub fn new(catalog: Catalog) -> Self {
        let memory = Memory::of_machine();
        let home = KettleHome::from_environment();
        Self {
            catalog: Arc::new(catalog),
            memory,
            home,
            batch_rows: BATCH_ROWS,
            starts_processes: true,
            settings: Arc::default(),
            dispatcher: None,
            sessions: None,
        }
    }

    pub fn with_memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// Makes runs take turns at database sessions. Without it they open as many as they like, and keep none.
    pub fn with_sessions(self, sessions: Arc<dyn Sessions>) -> Self {
        Self { sessions: Some(sessions), ..self }
    }

    pub fn sessions(&self) -> Option<&Arc<dyn Sessions>> {
        self.sessions.as_ref()
    }

    pub fn with_home(self, home: KettleHome) -> Self {
        Self { home, ..self }
    }

    /// Results do not depend on this; tests set it low, because faults hide at batch borders.
    pub fn with_batch_rows(self, rows: NonZeroUsize) -> Self {
        Self { batch_rows: rows.get(), ..self }
    }

    /// A server may forbid its jobs to start other programs.
    pub fn with_processes(self, allowed: bool) -> Self {
        Self { starts_processes: allowed, ..self }
    }

    pub fn with_settings(self, settings: &Settings) -> Self {
        Self {
            memory: settings.memory.map_or(self.memory, Memory::new),
            home: self.home.with_defaults(settings.variables()),
            batch_rows: settings.batch_rows.map_or(self.batch_rows, NonZeroUsize::get),
            settings: settings.clone().into(),
            ..self
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether every run is strict, whatever its request says.
    pub fn is_strict(&self) -> bool {
        self.settings.strict
    }

    /// Lets runs have another [`Place`] than this process.
    pub fn with_dispatcher(self, dispatcher: impl Dispatcher + 'static) -> Self {
        Self { dispatcher: Some(Arc::new(dispatcher)), ..self }
    }

    pub(crate) fn dispatcher(&self) -> Result<&dyn Dispatcher> {
        self.dispatcher.as_deref().ok_or_else(|| Error::new("this engine has no dispatcher, so it reaches no slave"))
    }

    pub fn starts_processes(&self) -> bool {
        self.starts_processes
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn memory(&self) -> &Memory {
        &self.memory
    }

    pub fn home(&self) -> &KettleHome {
        &self.home
    }

    pub fn batch_rows(&self) -> usize {
        self.batch_rows
    }

    /// What is unsupported in this document alone, and what it calls.
    pub fn check(&self, document: &Document) -> Check {
        self.catalog.check(document)
    }

    /// What is unsupported in a document and in all that it can be seen to run in this process, a sentence each.
    pub fn unsupported_in_all(&self, top: &Source, variables: &Variables, documents: &dyn Documents) -> Vec<String> {
        self.check_all(top, variables, documents, Reach::ThisProcess).refusals
    }

    pub(crate) fn check_all(
        &self,
        top: &Source,
        variables: &Variables,
        documents: &dyn Documents,
        reach: Reach,
    ) -> DeepCheck {
        let mut found = DeepCheck::default();
        let mut seen = HashSet::from([top.file.clone()]);
        let mut pending = vec![(top.clone(), variables.clone())];
        while let Some((source, variables)) = pending.pop() {
            source.introduce(&variables);
            let check = self.check(&source.document);
            found.refusals.extend(check.refusals(&source));
            found.may_append.extend(check.appends_to.iter().map(|name| variables.resolve(name)));
            found.may_append.extend(check.unsupported.iter().map(|unknown| unknown.what.clone()));
            for call in &check.calls {
                let is_followed = reach == Reach::Anywhere || check.local_calls.contains(call);
                let call = call.resolved(&variables);
                match is_followed.then(|| documents.find(&call, &source)) {
                    Some(Ok(called)) if seen.insert(called.file.clone()) => pending.push((called, variables.clone())),
                    Some(Ok(_)) => {}
                    _ => _ = found.may_append.insert(call.to_string()),
                }
            }
        }
        found
    }

    /// The tags that are set in the document's steps or entries, and that no declaration accounts for.
    pub fn audit(&self, document: &Document) -> Vec<Unread> {
        self.catalog.audit(document)
    }

    /// Each step's fields, found without moving a row. It may ask databases to describe queries, until `stop` is given.
    pub fn survey(&self, request: Request, stop: &Stop) -> Result<BTreeMap<String, StepFields>> {
        let options = RunOptions { is_preview: true, ..request.options };
        let execution = Execution::new(self.clone(), Request { options, is_survey: true, ..request }, None);
        let stopped = execution.outer_stop.clone();
        let _stopper = stop.on_stop(move || stopped.stop());
        crate::transformation::survey(&execution)
    }

    /// The departures from Kettle that show in a document alone: in its options, and in the types of the fields that
    /// it declares. It opens no file, connection or other document.
    pub fn departures(&self, source: &Source, check: &Check) -> Vec<Found> {
        let mut found = check.departures.clone();
        if source.document.kind() == Kind::Transformation {
            let request = Request { is_offline: true, ..Request::new(source.clone()) };
            let mut surveyed = self.survey(request, &Stop::default()).unwrap_or_default();
            for step in source.document.transformation().steps {
                let findings = surveyed.remove(step.name).into_iter().flat_map(|fields| fields.findings);
                found.extend(findings.map(|finding| Found {
                    finding,
                    place: step.name.into(),
                    line: step.element.line(),
                }));
            }
        }
        found
    }

    /// The surroundings that a run would have, for what plans or feeds one from outside.
    pub fn scope(&self, request: Request) -> Scope {
        let execution = Execution::new(self.clone(), request, None);
        Scope::new(&execution, &execution.name(), &execution.name())
    }

    /// Starts a run on a thread of its own. Whatever goes wrong is in its log and its [`Outcome`].
    pub fn start(&self, request: Request) -> Run {
        Run::spawn(Execution::new(self.clone(), request, None))
    }
}

/// Which calls a check follows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    ThisProcess,
    Anywhere,
}

/// What was found in a document and in all that it can be seen to call.
#[derive(Default)]
pub(crate) struct DeepCheck {
    pub refusals: Vec<String>,
    pub may_append: BTreeSet<String>,
}

/// What to run, and with what. Start from [`Request::new`] and set the fields that matter.
#[non_exhaustive]
pub struct Request {
    pub source: Source,
    /// Values for the document's parameters. Empty ones, and those that it does not declare, are ignored.
    pub parameters: BTreeMap<String, String>,
    /// What the run inherits; at the top that is usually [`KettleHome::variables`].
    pub variables: Variables,
    pub options: RunOptions,
    pub log: Log,
    pub documents: Arc<dyn Documents>,
    /// Where relative file names start; by default the process's own folder.
    pub working_folder: PathBuf,
    /// The result rows and files that it starts with.
    pub previous: Outcome,
    /// The `Internal.*` variables for the transformation's name, file and folder stay as they are inherited.
    pub keeps_callers_place: bool,
    /// The steps are only planned, and each keeps the departures that it meets.
    pub(crate) is_survey: bool,
    /// Nothing outside the document may be opened.
    pub(crate) is_offline: bool,
    pub place: Place,
    pub part: Option<Part>,
    /// A transformation opens its steps, and then waits for [`Run::release`].
    pub held: bool,
    /// The file for what steps pass to the servlet, when the run answers a request.
    pub reply_file: Option<PathBuf>,
    /// How many rows of each step, and of its error hop, to keep for [`Run::samples`].
    pub sample_rows: usize,
    /// Runs a job once and now, whatever timer its Start entry has: for a scheduler that keeps that timer itself.
    pub skip_start_timer: bool,
    /// Begins a job at these entries, and not at Start.
    pub resume: Vec<Checkpoint>,
    /// The entry that calls this job, if the job is part of its run's trail.
    pub(crate) calling_entry: Option<Arc<Mark>>,
    pub watcher: Option<Arc<dyn Watcher>>,
    /// Rows from outside, for the named steps of a transformation.
    pub feeds: Vec<(String, Feed)>,
    /// Receivers of the rows that the named steps of a transformation write.
    pub taps: Vec<(String, Arc<dyn Tap>)>,
}

impl Request {
    /// A silent run that finds other documents in files.
    pub fn new(source: Source) -> Self {
        Self {
            source,
            parameters: BTreeMap::new(),
            variables: Variables::default(),
            options: RunOptions::default(),
            log: Log::silent(),
            documents: Arc::new(Files),
            working_folder: std::env::current_dir().unwrap_or_default(),
            previous: Outcome::default(),
            keeps_callers_place: false,
            is_survey: false,
            is_offline: false,
            place: Place::Here,
            part: None,
            held: false,
            reply_file: None,
            sample_rows: 0,
            skip_start_timer: false,
            resume: Vec::new(),
            calling_entry: None,
            watcher: None,
            feeds: Vec::new(),
            taps: Vec::new(),
        }
    }
}

/// A run that has been started. Clones watch the same run, and dropping them does not stop it.
#[derive(Clone)]
pub struct Run {
    stop: Stop,
    inner_stop: Stop,
    monitor: Arc<Monitor>,
    trail: Option<Arc<Trail>>,
    outcome: Arc<OnceLock<Outcome>>,
    /// Given once `outcome` is set.
    ended: Stop,
}

impl Run {
    pub(crate) fn spawn(execution: Arc<Execution>) -> Self {
        let run = Self {
            stop: execution.outer_stop.clone(),
            inner_stop: execution.stop.clone(),
            monitor: execution.monitor.clone(),
            trail: execution.commits.trail().cloned(),
            outcome: Arc::default(),
            ended: Stop::default(),
        };
        let thread = std::thread::Builder::new().name("run".into()).stack_size(RUN_STACK_BYTES);
        let running = run.clone();
        if let Err(error) = thread.spawn(move || running.end(execution.run())) {
            let mut failed = Outcome::default();
            failed.fail(Error::new(error).context("cannot start a thread"));
            run.end(failed);
        }
        run
    }

    fn end(&self, outcome: Outcome) {
        _ = self.outcome.set(outcome);
        self.ended.stop();
        self.monitor.starting_line.decide();
    }

    /// Asks the run to stop, and returns at once.
    pub fn stop(&self) {
        self.stop.stop();
    }

    /// Whether it has been stopped, be it from inside: by a failed step or an Abort.
    pub fn is_halted(&self) -> bool {
        self.inner_stop.is_stopped()
    }

    /// Whether one of its steps has asked for a safe stop.
    pub fn has_stopped_sources(&self) -> bool {
        self.monitor.is_draining()
    }

    /// In a pause no rows move and no job entry starts, also in the runs that this one has started.
    pub fn pause(&self, paused: bool) {
        self.monitor.pause.set(paused);
    }

    pub fn is_paused(&self) -> bool {
        self.monitor.pause.is_on()
    }

    /// Blocks until every step of a transformation has opened, and says whether they could.
    pub fn wait_until_prepared(&self) -> bool {
        self.monitor.starting_line.wait_until_decided()
    }

    /// Lets a transformation that is [`Request::held`] begin.
    pub fn release(&self) {
        self.monitor.starting_line.release();
    }

    /// The next `rows` rows of a step copy, or as many as come before it ends and within `time_limit`. `None` when there
    /// is no such copy.
    pub fn sniff(&self, step: &str, copy: usize, side: Side, rows: usize, time_limit: Duration) -> Option<Vec<Batch>> {
        let step = self.monitor.steps.get()?.iter().find(|other| other.name == step && other.copy == copy)?;
        let batches = step.sniffers(side).add(rows);
        let began = Instant::now();
        let next = || batches.recv_timeout(time_limit.saturating_sub(began.elapsed())).ok();
        Some(if step.lifetime.state() == State::Running { std::iter::from_fn(next).collect() } else { Vec::new() })
    }

    pub fn progress(&self) -> Progress {
        self.monitor.progress("")
    }

    /// Only a run that has a [`Watcher`] leaves one.
    pub fn trail(&self) -> Option<&Trail> {
        self.trail.as_deref()
    }

    /// The first rows of each step of a transformation, when [`Request::sample_rows`] asked for them.
    pub fn samples(&self) -> BTreeMap<String, Sample> {
        self.monitor.samples.lock().clone()
    }

    /// The variables as the run left them, once it has ended.
    pub fn variables(&self) -> Option<&Variables> {
        self.monitor.last_variables.get()
    }

    pub fn ended_at(&self) -> Option<jiff::Timestamp> {
        self.outcome().map(|_| {
            self.monitor
                .lifetime
                .ended_ms()
                .and_then(|it| jiff::Timestamp::from_millisecond(it).ok())
                .unwrap_or_default()
        })
    }

    /// The outcome, once the run has ended.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.outcome.get()
    }

    /// The outcome, if the run ends within `time`.
    pub fn wait_for(&self, time: Duration) -> Option<&Outcome> {
        _ = self.ended.sleep(time);
        self.outcome()
    }

    /// Blocks until the run has ended.
    pub fn wait(&self) -> &Outcome {
        self.outcome.wait()
    }
}
