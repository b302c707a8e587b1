//! Counters and states, for whoever watches a run.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::AddAssign,
    path::PathBuf,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
};

use jiff::Timestamp;
use parking_lot::Mutex;
use samovar_document::Kind;
use serde::{Deserialize, Serialize};

use crate::{
    Sample, Side, Source, Variables, WarningCounts,
    control::{Pause, StartingLine},
    sniff::Sniffers,
    warnings::Tally,
};

/// A job that loops keeps only its latest entries. Kettle keeps as many.
const KEPT_ENTRIES: usize = 5000;

/// One number that a step counts up.
#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    /// Adds `rows`, and returns the count before them.
    pub fn add(&self, rows: usize) -> u64 {
        self.0.fetch_add(rows as u64, Ordering::Relaxed)
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

/// A step copy's counters. The step counts what it does to the outside; the runtime counts the rest.
#[derive(Debug, Default)]
pub struct Counters {
    /// Rows read from a file or database.
    pub input: Counter,
    /// Rows written to a file or database.
    pub output: Counter,
    pub updated: Counter,
    pub deleted: Counter,
    pub read: Counter,
    pub(crate) written: Counter,
    pub(crate) rejected: Counter,
    pub(crate) errors: Counter,
    pub(crate) busy_micros: Counter,
}

/// The counters at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    pub read: u64,
    pub written: u64,
    pub input: u64,
    pub output: u64,
    pub updated: u64,
    pub deleted: u64,
    pub rejected: u64,
    pub errors: u64,
}

impl Counters {
    pub fn counts(&self) -> Counts {
        Counts {
            read: self.read.get(),
            written: self.written.get(),
            input: self.input.get(),
            output: self.output.get(),
            updated: self.updated.get(),
            deleted: self.deleted.get(),
            rejected: self.rejected.get(),
            errors: self.errors.get(),
        }
    }
}

impl Counts {
    /// The log line that ends a step.
    pub fn summary(self) -> String {
        let Self { input, output, read, written, updated, .. } = self;
        let errors = self.errors + self.rejected;
        format!("Finished processing (I={input}, O={output}, R={read}, W={written}, U={updated}, E={errors})")
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.read += other.read;
        self.written += other.written;
        self.input += other.input;
        self.output += other.output;
        self.updated += other.updated;
        self.deleted += other.deleted;
        self.rejected += other.rejected;
        self.errors += other.errors;
    }
}

/// Where a run, step or entry stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Finished,
    Failed,
    Stopped,
}

/// A run at one moment. Times are milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub kind: Kind,
    pub name: String,
    pub file: PathBuf,
    /// The entry or step that started it; empty for the top run.
    pub caller: String,
    pub state: State,
    pub started_ms: i64,
    pub ended_ms: Option<i64>,
    /// A transformation's step copies.
    pub steps: Vec<StepProgress>,
    /// A job's latest entries in the order that they ended, and then those that are running.
    pub entries: Vec<EntryProgress>,
    /// The latest run that each entry or step started.
    pub children: Vec<Progress>,
    /// Its own warnings, and those of all runs that it has started.
    #[serde(default)]
    pub warnings: WarningCounts,
    /// The database connection of which it waits for a session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub awaited_connection: Option<String>,
}

/// One copy of a step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StepProgress {
    pub name: String,
    pub copy: usize,
    pub state: State,
    pub counts: Counts,
    /// The time that it has worked, on all cores together, and not waited for a hop.
    pub busy_micros: u64,
    pub started_ms: i64,
    pub ended_ms: Option<i64>,
}

/// One run of a job entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct EntryProgress {
    pub name: String,
    /// The number of a shadow copy.
    pub copy: u32,
    /// `None` while it runs.
    pub result: Option<bool>,
    pub errors: u64,
    pub started_ms: i64,
    pub ended_ms: Option<i64>,
}

/// When something started, and how and when it ended.
pub(crate) struct Lifetime {
    started_ms: i64,
    end: OnceLock<(State, i64)>,
}

impl Lifetime {
    pub fn start() -> Self {
        Self { started_ms: now_ms(), end: OnceLock::new() }
    }

    /// Returns false when it had already ended.
    pub fn end(&self, state: State) -> bool {
        self.end.set((state, now_ms())).is_ok()
    }

    pub fn state(&self) -> State {
        self.end.get().map_or(State::Running, |end| end.0)
    }

    pub fn ended_ms(&self) -> Option<i64> {
        self.end.get().map(|end| end.1)
    }
}

/// The part of a step copy that watchers read.
pub(crate) struct StepMonitor {
    pub name: String,
    pub copy: usize,
    pub counters: Counters,
    pub lifetime: Lifetime,
    sniffers: [Sniffers; 2],
}

impl StepMonitor {
    pub fn new(name: &str, copy: usize) -> Self {
        let (counters, sniffers) = Default::default();
        Self { name: name.to_owned(), copy, counters, lifetime: Lifetime::start(), sniffers }
    }

    pub fn sniffers(&self, side: Side) -> &Sniffers {
        &self.sniffers[side as usize]
    }

    pub fn progress(&self) -> StepProgress {
        let Self { name, copy, counters, lifetime, .. } = self;
        let state = lifetime.state();
        let started_ms = lifetime.started_ms;
        let ended_ms = lifetime.ended_ms();
        let counts = counters.counts();
        let busy_micros = counters.busy_micros.get();
        StepProgress { name: name.clone(), copy: *copy, state, counts, busy_micros, started_ms, ended_ms }
    }
}

/// Shows in a run's progress that it waits for a database session, until it is dropped.
pub struct SessionWait {
    monitor: Arc<Monitor>,
    connection: String,
}

impl SessionWait {
    pub(crate) fn begin(monitor: &Arc<Monitor>, connection: &str) -> Self {
        monitor.awaited_connections.lock().push(connection.to_owned());
        Self { monitor: monitor.clone(), connection: connection.to_owned() }
    }
}

impl Drop for SessionWait {
    fn drop(&mut self) {
        let mut awaited = self.monitor.awaited_connections.lock();
        if let Some(position) = awaited.iter().position(|name| *name == self.connection) {
            awaited.remove(position);
        }
    }
}

/// The part of a run that watchers read. It holds no rows beyond the samples, so it may outlive the run.
pub(crate) struct Monitor {
    kind: Kind,
    name: String,
    file: PathBuf,
    pub lifetime: Lifetime,
    pub steps: OnceLock<Vec<Arc<StepMonitor>>>,
    pub samples: Mutex<BTreeMap<String, Sample>>,
    pub last_variables: OnceLock<Variables>,
    pub pause: Pause,
    /// Sources end, and the rows on their way are finished.
    pub draining: AtomicBool,
    pub warnings: Arc<Tally>,
    pub starting_line: StartingLine,
    /// What the slave that does the run last said of it.
    pub elsewhere: Mutex<Option<Progress>>,
    /// The connection that each of its waiting threads wants a session of.
    pub awaited_connections: Mutex<Vec<String>>,
    entries: Mutex<Entries>,
    children: Mutex<Vec<(String, Arc<Monitor>)>>,
}

#[derive(Default)]
struct Entries {
    ended: VecDeque<EntryProgress>,
    running: BTreeMap<u64, EntryProgress>,
    started: u64,
}

impl Monitor {
    pub fn new(source: &Source, name: &str, caller: Option<&Self>) -> Self {
        Self {
            pause: caller.map(|caller| caller.pause.clone()).unwrap_or_default(),
            warnings: Tally::below(caller.map(|caller| caller.warnings.clone())),
            draining: AtomicBool::default(),
            starting_line: StartingLine::default(),
            elsewhere: Mutex::default(),
            awaited_connections: Mutex::default(),
            kind: source.document.kind(),
            file: source.file.clone(),
            name: name.to_owned(),
            lifetime: Lifetime::start(),
            steps: OnceLock::new(),
            samples: Mutex::default(),
            last_variables: OnceLock::new(),
            entries: Mutex::default(),
            children: Mutex::default(),
        }
    }

    pub fn is_draining(&self) -> bool {
        self.draining.load(Ordering::Relaxed)
    }

    pub fn adopt(&self, caller: &str, child: Arc<Self>) {
        let mut children = self.children.lock();
        children.retain(|(name, earlier)| name != caller || earlier.lifetime.state() == State::Running);
        children.push((caller.to_owned(), child));
    }

    /// Returns the ticket for [`Self::end_entry`].
    pub fn start_entry(&self, name: &str, copy: u32) -> u64 {
        let entry = EntryProgress {
            name: name.to_owned(),
            copy,
            result: None,
            errors: 0,
            started_ms: now_ms(),
            ended_ms: None,
        };
        let entries = &mut *self.entries.lock();
        entries.started += 1;
        entries.running.insert(entries.started, entry);
        entries.started
    }

    pub fn end_entry(&self, ticket: u64, result: bool, errors: u64) {
        let mut entries = self.entries.lock();
        let Some(entry) = entries.running.remove(&ticket) else { return };
        if entries.ended.len() == KEPT_ENTRIES {
            entries.ended.pop_front();
        }
        entries.ended.push_back(EntryProgress { result: Some(result), errors, ended_ms: Some(now_ms()), ..entry });
    }

    pub fn step_progress(&self) -> Vec<StepProgress> {
        self.steps.get().into_iter().flatten().map(|step| step.progress()).collect()
    }

    pub fn progress(&self, caller: &str) -> Progress {
        let elsewhere = self.elsewhere.lock().clone();
        let awaited_elsewhere = elsewhere.as_ref().and_then(|it| it.awaited_connection.clone());
        let awaited_connection = self.awaited_connections.lock().first().cloned().or(awaited_elsewhere);
        let elsewhere = elsewhere.map(|it| (it.steps, it.entries, it.children));
        let (steps, entries, children) = elsewhere.unwrap_or_else(|| {
            let children = self.children.lock().iter().map(|(caller, child)| child.progress(caller)).collect();
            let entries = self.entries.lock();
            (self.step_progress(), entries.ended.iter().chain(entries.running.values()).cloned().collect(), children)
        });
        Progress {
            kind: self.kind,
            name: self.name.clone(),
            file: self.file.clone(),
            caller: caller.to_owned(),
            state: self.lifetime.state(),
            started_ms: self.lifetime.started_ms,
            ended_ms: self.lifetime.ended_ms(),
            steps,
            entries,
            children,
            warnings: self.warnings.counts(),
            awaited_connection,
        }
    }
}

fn now_ms() -> i64 {
    Timestamp::now().as_millisecond()
}
