//! One run of one document: what all its steps or entries share.

use std::{
    any::{Any, TypeId},
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use jiff::Timestamp;
use parking_lot::Mutex;
use samovar_document::{Document, Element, Kind};
use samovar_values::{Batch, departures};

use crate::{
    Commits, Counts, Engine, EntryProgress, Error, Log, LogLine, LogSink, Outcome, Place, Progress, Reference, Request,
    Result, ResultFile, Sample, Scope, SessionWait, Source, State, StepProgress, Stop, Store, Trail, Turn, Variables,
    WarningCounts, Warnings, WriteMode, engine::Reach, error::catching, files, has_variable, job, progress::Monitor,
    transformation, warnings,
};

/// How deep jobs and transformations may call each other. It ends a job that calls itself for ever.
pub(crate) const MAX_NESTING: usize = 100;

type Finisher = Box<dyn FnOnce(&Outcome) -> Result<()> + Send>;

/// A running transformation or job.
pub struct Execution {
    pub(crate) engine: Engine,
    pub(crate) request: Request,
    parent: Option<Arc<Execution>>,
    pub(crate) log: Log,
    listener: Arc<OnceLock<Box<dyn LogSink>>>,
    /// Given from outside: by a user, or by the caller's own stop.
    pub(crate) outer_stop: Stop,
    /// Also given from inside: by a failed step or an Abort.
    pub(crate) stop: Stop,
    pub(crate) monitor: Arc<Monitor>,
    pub(crate) commits: Commits,
    started: Timestamp,
    pub(crate) produced: Mutex<Outcome>,
    shared_objects: OnceLock<Result<Option<Element>>>,
    extensions: Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>,
    finishers: Mutex<Vec<Finisher>>,
}

impl Execution {
    pub(crate) fn new(engine: Engine, mut request: Request, caller: Option<&Scope>) -> Arc<Self> {
        request.options.strict |= engine.is_strict();
        let document = &request.source.document;
        let name = request.source.name();
        if !request.keeps_callers_place {
            request.source.introduce(&request.variables);
        }
        for parameter in document.parameters() {
            let given = request.parameters.get(parameter.name).filter(|value| !value.is_empty());
            request.variables.set(parameter.name, given.map_or(parameter.default, String::as_str));
        }
        warnings::settle_acceptance(
            &request.variables,
            engine.settings().as_kettle.as_deref(),
            &request.options.accepted,
        );
        let monitor = Arc::new(Monitor::new(&request.source, &name, caller.map(|caller| &*caller.execution().monitor)));
        caller.inspect(|caller| caller.execution().monitor.adopt(caller.name(), monitor.clone()));
        let outer_stop = caller.map_or_else(Stop::default, |caller| caller.stop().child());
        let listener = Arc::new(OnceLock::<Box<dyn LogSink>>::new());
        let heard = listener.clone();
        let commits = match caller {
            Some(caller) => caller.commits().clone(),
            None => request.watcher.clone().map(Trail::new).map(Commits::of).unwrap_or_default(),
        };
        Arc::new(Self {
            engine,
            parent: caller.map(|caller| caller.execution().clone()),
            log: request
                .log
                .about(&name)
                .tee(move |line: &LogLine| heard.get().iter().for_each(|sink| sink.write(line))),
            listener,
            request,
            stop: outer_stop.child(),
            outer_stop,
            monitor,
            commits,
            started: Timestamp::now(),
            produced: Mutex::default(),
            shared_objects: OnceLock::new(),
            extensions: Mutex::default(),
            finishers: Mutex::default(),
        })
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn source(&self) -> &Source {
        &self.request.source
    }

    /// What it was started with.
    pub fn request(&self) -> &Request {
        &self.request
    }

    pub fn is_paused(&self) -> bool {
        self.monitor.pause.is_on()
    }

    /// Whether a step has asked for a safe stop.
    pub fn has_stopped_sources(&self) -> bool {
        self.monitor.is_draining()
    }

    /// Tells watchers that the run waits for a session of a database connection.
    pub fn show_wait_for(&self, connection: &str) -> SessionWait {
        SessionWait::begin(&self.monitor, connection)
    }

    /// For a [`crate::Dispatcher`]: watchers see these steps, entries and nested runs as this run's own.
    pub fn report_progress(&self, elsewhere: Progress) {
        self.monitor.warnings.raise_to(&elsewhere.warnings);
        *self.monitor.elsewhere.lock() = Some(elsewhere);
    }

    /// For a [`crate::Dispatcher`]: counts the warnings of one finished piece of this run.
    pub fn add_warnings(&self, counts: &WarningCounts) {
        counts.iter().for_each(|(name, count)| self.monitor.warnings.add(name, *count));
    }

    /// For a [`crate::Dispatcher`], before the work begins where its commits cannot be heard: all that it may append
    /// counts as perhaps written.
    pub fn commit_unseen(&self) {
        if !self.commits.are_kept() {
            return;
        }
        for name in self.may_append() {
            self.commits.to(Store::Unseen, name, WriteMode::Append).write_uncounted();
        }
    }

    /// The tables and files that it can add rows to, with the steps and calls of which that cannot be told.
    pub fn may_append(&self) -> BTreeSet<String> {
        self.engine.check_all(self.source(), self.variables(), &*self.request.documents, Reach::Anywhere).may_append
    }

    /// A judge of departures and notes by the run's variables as they are now, which writes to `log`.
    pub(crate) fn warnings_in(&self, log: Log) -> Warnings {
        Warnings::new(&self.request, log, self.monitor.warnings.clone())
    }

    /// Like [`Self::report_progress`], for steps alone.
    pub fn report_steps(&self, steps: Vec<StepProgress>) {
        self.report_progress(Progress { steps, children: Vec::new(), ..self.monitor.progress("") });
    }

    pub fn report_samples(&self, samples: BTreeMap<String, Sample>) {
        *self.monitor.samples.lock() = samples;
    }

    pub fn document(&self) -> &Document {
        &self.request.source.document
    }

    /// The document's name, or its file's when it has none.
    pub fn name(&self) -> String {
        self.source().name()
    }

    /// The job or transformation that started this one.
    pub fn parent(&self) -> Option<&Arc<Self>> {
        self.parent.as_ref()
    }

    /// This run, its parent, and so on to the top.
    pub fn lineage(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |execution| execution.parent.as_deref())
    }

    /// The jobs in [`Self::lineage`].
    pub fn jobs(&self) -> impl Iterator<Item = &Self> {
        self.lineage().filter(|execution| execution.document().kind() == Kind::Job)
    }

    /// The nearest of [`Self::jobs`], and those that call it through entries. A Job executor's job has no parent job.
    pub fn parent_jobs(&self) -> impl Iterator<Item = &Self> {
        let is_job = |execution: &&Self| execution.document().kind() == Kind::Job;
        self.lineage().skip_while(move |execution| !is_job(execution)).take_while(is_job)
    }

    /// The run's own variables. Each step or entry starts with a copy of them.
    pub fn variables(&self) -> &Variables {
        &self.request.variables
    }

    /// The value that the caller gave for a parameter that the document declares.
    pub fn given_parameter(&self, name: &str) -> Option<&str> {
        let is_declared = self.document().parameters().iter().any(|parameter| parameter.name == name);
        self.request.parameters.get(name).map(String::as_str).filter(|value| is_declared && !value.is_empty())
    }

    pub fn arguments(&self) -> &[String] {
        &self.request.options.arguments
    }

    /// The result rows and files that the run started with.
    pub fn previous(&self) -> &Outcome {
        &self.request.previous
    }

    pub fn log(&self) -> &Log {
        &self.log
    }

    /// Gives `sink` each later line of this run's log, and of the runs that it starts. Only the first call counts.
    pub fn listen(&self, sink: impl LogSink + 'static) {
        _ = self.listener.set(Box::new(sink));
    }

    /// A transformation's own line counts so far.
    pub fn lines(&self) -> Counts {
        transformation::logged_lines(self)
    }

    /// Stops this run and those that it started, but not its parent.
    pub fn stop(&self) -> &Stop {
        &self.stop
    }

    pub fn started(&self) -> Timestamp {
        self.started
    }

    /// The counters of a transformation's step copies.
    pub fn steps(&self) -> Vec<StepProgress> {
        let elsewhere = self.monitor.elsewhere.lock().as_ref().map(|progress| progress.steps.clone());
        elsewhere.unwrap_or_else(|| self.monitor.step_progress())
    }

    /// The runs of a job's entries so far.
    pub fn entries(&self) -> Vec<EntryProgress> {
        self.monitor.progress("").entries
    }

    /// Adds to the rows that a transformation leaves for the next job entry.
    pub fn add_result_rows(&self, rows: Batch) -> Result<()> {
        let rows = self.engine.memory().pin_rows(rows, "the result rows")?;
        self.produced.lock().rows.push(rows);
        Ok(())
    }

    /// Adds to the files that a transformation leaves for the next job entry.
    pub fn add_result_file(&self, path: PathBuf, file: ResultFile) {
        self.produced.lock().files.insert(path, file);
    }

    /// State that all steps or entries of this run share, made on first use.
    pub fn extension<T: Any + Default + Send + Sync>(&self) -> Arc<T> {
        let shared = self.extensions.lock().entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        shared.downcast().unwrap_or_else(|_| unreachable!("extensions are stored by their type"))
    }

    /// Calls `finish` once every step or entry has ended; its error fails the run.
    pub fn on_finish(&self, finish: impl FnOnce(&Outcome) -> Result<()> + Send + 'static) {
        self.finishers.lock().push(Box::new(finish));
    }

    /// A `connection`, `slaveserver`, `partitionschema` or `clusterschema`: the repository's, else the document's own,
    /// else the one in `shared.xml`.
    pub fn definition(&self, tag: &str, name: &str) -> Result<Element> {
        if tag == "connection" {
            self.require_online()?;
        }
        let named = |element: &&Element| element.text_at("name").to_lowercase() == name.to_lowercase();
        let own = match tag {
            "connection" => self.document().connection(name),
            _ => self.document().settings().children(&format!("{tag}s/{tag}")).into_iter().find(named),
        };
        if let Some(found) = self.request.documents.shared(tag, name, self.source())?.or_else(|| own.cloned()) {
            return Ok(found);
        }
        let shared = self.shared_objects.get_or_init(|| self.read_shared_objects()).as_ref().map_err(Error::clone)?;
        let found = shared.iter().flat_map(|root| root.children(tag)).find(named).cloned();
        found.ok_or_else(|| {
            Error::new(format_args!("the {tag} [{name}] is defined neither in this file nor as a shared one"))
        })
    }

    /// Every connection that [`Self::definition`] can find.
    pub fn connections(&self) -> Result<Vec<Element>> {
        let shared = self.shared_objects.get_or_init(|| self.read_shared_objects()).as_ref().map_err(Error::clone)?;
        let listed = [self.document().root()].into_iter().chain(shared).flat_map(|root| root.children("connection"));
        let names = listed
            .map(|connection| connection.text_at("name").to_owned())
            .chain(self.request.documents.shared_names("connection", self.source()));
        names.collect::<BTreeSet<_>>().iter().map(|name| self.definition("connection", name)).collect()
    }

    fn read_shared_objects(&self) -> Result<Option<Element>> {
        let names = [self.document().settings().text_at("shared_objects_file"), "${KETTLE_SHARED_OBJECTS}"];
        let name = names
            .map(|name| self.variables().resolve(name))
            .into_iter()
            .find(|name| !name.is_empty() && !has_variable(name));
        self.engine.home().shared_objects(name.map(|name| self.path(&name, &self.request.working_folder)).transpose()?)
    }

    /// The local path that the run uses for `name`, which starts at `folder` if it is relative.
    pub fn path(&self, name: &str, folder: &Path) -> Result<PathBuf> {
        let file = files::local_path(name, folder)?;
        Ok(self.request.documents.use_file(&file, files::climbs(name))?.unwrap_or(file))
    }

    pub(crate) fn load(&self, reference: &Reference) -> Result<Source> {
        self.require_online()?;
        self.request.documents.find(reference, self.source())
    }

    pub(crate) fn require_online(&self) -> Result<()> {
        if self.request.is_offline { Err(Error::new("only a run can tell")) } else { Ok(()) }
    }

    pub(crate) fn run(self: &Arc<Self>) -> Outcome {
        let mut outcome = Outcome::default();
        let mut observing = 0;
        let result = catching(|| {
            let _current = self.stop.enter();
            warnings::acceptance(self.variables())?;
            let is_on_spark = matches!(self.request.place, Place::Spark(_));
            if !matches!(self.request.place, Place::Here) && !is_on_spark {
                self.require_plain_resumption()?;
                return self.engine.dispatcher()?.run(self);
            }
            self.refuse_unsupported()?;
            for observer in self.engine.catalog().observers.iter().filter(|_| !self.request.options.is_preview) {
                observer.started(self)?;
                observing += 1;
            }
            match self.document().kind() {
                Kind::Transformation if is_on_spark => {
                    self.commit_unseen();
                    self.engine.dispatcher()?.run(self)
                }
                Kind::Transformation => transformation::run(self),
                Kind::Job if self.request.options.is_preview => Err(Error::new("a job cannot be previewed")),
                Kind::Job => job::run(self),
            }
        });
        match result {
            Ok(ended) => outcome = ended,
            Err(error) => self.report(Err(error), &mut outcome),
        }
        self.finish(observing, &mut outcome);
        outcome
    }

    fn finish(self: &Arc<Self>, observing: usize, outcome: &mut Outcome) {
        self.request.feeds.iter().for_each(|(_, feed)| feed.abandon());
        outcome.stopped = self.outer_stop.is_stopped();
        outcome.success &= !outcome.stopped;
        for finish in std::mem::take(&mut *self.finishers.lock()) {
            self.report(catching(|| finish(outcome)), outcome);
        }
        for observer in &self.engine.catalog().observers[..observing] {
            self.report(catching(|| observer.finished(self, outcome)), outcome);
        }
        self.extensions.lock().clear();
        self.log_warning_counts();
        _ = self.monitor.last_variables.set(self.variables().clone());
        self.monitor.lifetime.end(match outcome {
            Outcome { stopped: true, .. } => State::Stopped,
            Outcome { errors: 0, .. } => State::Finished,
            _ => State::Failed,
        });
    }

    fn log_warning_counts(&self) {
        let counts = self.monitor.warnings.counts();
        // A slave's own line has been relayed already.
        let is_led_here = matches!(self.request.place, Place::Here | Place::Spark(_));
        if self.parent.is_none() && is_led_here && !counts.is_empty() {
            let counts: Vec<_> = counts.iter().map(|(name, count)| format!("{name}={count}")).collect();
            self.log.minimal(format_args!("Warnings by name: {}", counts.join(", ")));
        }
    }

    fn report(&self, result: Result<()>, outcome: &mut Outcome) {
        if let Err(error) = result.or_else(|error| if error.is_stopped() { Ok(()) } else { Err(error) }) {
            self.log.error(&error);
            outcome.fail(error);
        }
    }

    /// Carte's protocol can name only one of the job's own entries to begin at.
    fn require_plain_resumption(&self) -> Result<()> {
        let is_inside = |turn: &Turn| turn.number > 0 || !turn.job.is_empty();
        let resume = &self.request.resume;
        if resume.len() > 1 || resume.iter().any(|checkpoint| checkpoint.turn.as_ref().is_some_and(is_inside)) {
            return Err(Error::new(
                "a slave cannot resume a job inside a called job, a loop or several branches; resume it where it ran",
            ));
        }
        Ok(())
    }

    /// The top run also looks into all that it can be seen to call, so that a job does not get half-way and then stop.
    fn refuse_unsupported(&self) -> Result<()> {
        if self.lineage().count() > MAX_NESTING {
            return Err(Error::new(format_args!(
                "jobs and transformations call each other more than {MAX_NESTING} deep"
            )));
        }
        let refusals = match self.parent {
            None => self.engine.unsupported_in_all(self.source(), self.variables(), &*self.request.documents),
            Some(_) => self.engine.check(self.document()).refusals(self.source()).collect(),
        };
        if refusals.is_empty() { self.note_oddities() } else { Err(Error::new(refusals.join("\n"))) }
    }

    /// The names that a user gave a value for in vain. A calling step or entry passes such values on as variables.
    fn undeclared_parameters(&self) -> Vec<&String> {
        if self.parent.is_some() {
            return Vec::new();
        }
        let declared = self.document().parameters();
        self.request.parameters.keys().filter(|name| declared.iter().all(|known| known.name != *name)).collect()
    }

    fn note_oddities(&self) -> Result<()> {
        let mut oddities = Vec::new();
        for diagnostic in self.document().diagnostics() {
            oddities.push((&departures::ODD_DOCUMENT, diagnostic.to_string()));
        }
        let unread: BTreeSet<_> =
            self.engine.audit(self.document()).into_iter().map(|tag| (tag.place, tag.path)).collect();
        for (place, path) in unread {
            let message = format!("[{place}] sets <{path}>, which Samovar does not know; it has no effect");
            oddities.push((&departures::UNKNOWN_TAG, message));
        }
        for name in self.undeclared_parameters() {
            let message = format!("the file declares no parameter [{name}], so its value is ignored");
            oddities.push((&departures::UNDECLARED_PARAMETER, message));
        }
        // A judge for each, so that all of them are logged.
        oddities
            .into_iter()
            .try_for_each(|(note, text)| self.warnings_in(self.log.clone()).note(note, Error::new(text)))
    }
}
