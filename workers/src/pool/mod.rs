//! The pool of workers, as its users see it. One thread supervises, and each worker has two that attend to it.

mod attendant;
mod sessions;
mod state;
mod supervisor;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, Once};
use samovar_runtime::{Engine, Settings};
use serde::Serialize;

use self::state::{Job, State};
use crate::budget::Budget;
use crate::ledger::Ledger;
use crate::system::{Launcher, Process};
use crate::task::{self, Failure, Host, Task};
use crate::wire::{self, ToWorker};
use crate::{View, monitor};

/// How long a task usually gets to stop by itself. A program that it has started gets half of that.
pub const STOP_GRACE: Duration = Duration::from_secs(2);

/// How a pool's workers are started.
#[derive(Clone, Default)]
pub struct Options {
    pub has_sandbox: bool,
    /// The files and folders that no worker in a sandbox sees, apart from what its [`View`] shows.
    pub hidden: Vec<PathBuf>,
    /// Environment variables that workers get beside the usual ones.
    pub passed_variables: Vec<String>,
}

/// A pool of worker processes, which starts none until it is used. Clones are the same pool.
#[derive(Clone)]
pub struct Workers(Arc<Pool>);

pub(crate) struct Pool {
    launcher: Launcher,
    state: Mutex<State>,
    /// Wakes the supervisor.
    changed: Condvar,
    budget: Mutex<Budget>,
    ledger: Mutex<Ledger>,
    threads: Once,
}

impl Workers {
    /// The workers get the engine's settings, and share its memory budget.
    pub fn new(engine: &Engine, options: Options) -> Self {
        let settings = Settings { memory: Some(engine.memory().limit()), ..engine.settings().clone() };
        Self(Arc::new(Pool {
            launcher: Launcher::new(settings, options),
            state: Mutex::default(),
            changed: Condvar::new(),
            budget: Budget::of(engine.memory()).into(),
            ledger: Mutex::default(),
            threads: Once::new(),
        }))
    }

    /// Gets ready to start workers. Returns why they can see what is hidden, if they can. It blocks.
    pub fn prepare(&self) -> io::Result<Option<String>> {
        self.0.launcher.prepare()
    }

    /// Whether a view must hold from the start all that its tasks may need, because nothing can be revealed later.
    pub fn has_fixed_views(&self) -> bool {
        self.0.launcher.has_fixed_views()
    }

    /// Returns at once. Dropping the handle does not stop the task.
    pub fn start<T: Task>(&self, task: &T, view: View, host: impl Host<T>) -> Handle {
        let pool = &self.0;
        pool.threads.call_once(|| {
            let supervised = pool.clone();
            let watched = pool.clone();
            std::thread::spawn(move || supervisor::supervise(&supervised));
            std::thread::spawn(move || monitor::watch(&watched));
        });
        let begin = wire::frame(&ToWorker::Begin(T::NAME.into()), &wire::encode(task));
        let job = pool.state.lock().enqueue(Job::new(view, begin, task::erased(host)));
        pool.changed.notify_one();
        Handle { pool: pool.clone(), job }
    }
}

impl Pool {
    /// The workers whose tasks have lasted for at least `age`.
    pub(crate) fn busy_for(&self, age: Duration) -> Vec<(u64, Arc<Process>)> {
        let state = self.state.lock();
        let old = state.workers.iter().filter(|(_, worker)| !worker.is_idle() && worker.since.elapsed() >= age);
        old.map(|(id, worker)| (*id, worker.process.clone())).collect()
    }

    pub(crate) fn kill(&self, worker: u64, cause: Failure) {
        if let Some(worker) = self.state.lock().workers.get_mut(&worker) {
            worker.doom(Instant::now(), cause);
        }
        self.changed.notify_one();
    }

    /// The worker takes no further task.
    pub(crate) fn retire_later(&self, worker: u64) {
        if let Some(worker) = self.state.lock().workers.get_mut(&worker) {
            worker.is_reusable = false;
        }
    }
}

/// Controls a task that has been started. Its calls return at once, and do nothing when the task has ended.
#[derive(Clone)]
pub struct Handle {
    pool: Arc<Pool>,
    job: u64,
}

impl Handle {
    /// For the task's [`crate::Link::on_command`].
    pub fn command(&self, command: &impl Serialize) {
        let frame = wire::frame(&ToWorker::Command, &wire::encode(command));
        self.pool.state.lock().send(self.job, frame);
    }

    /// Asks the task to stop. When it has, or after `grace`, its worker is killed with all that it has started.
    pub fn stop(&self, grace: Duration) {
        self.end(Some(grace));
    }

    /// Kills the task without asking, so that it passes no stop on to other machines.
    pub fn kill(&self) {
        self.end(None);
    }

    fn end(&self, grace: Option<Duration>) {
        let mut state = self.pool.state.lock();
        if let Some(job) = state.withdraw(self.job) {
            drop(state);
            return job.end(Err(Failure::Withdrawn));
        }
        let Some(worker) = state.worker_of(self.job) else { return };
        if grace.is_some() && worker.doom.is_none() {
            worker.send(wire::frame(&ToWorker::Stop, &[]));
        }
        worker.doom(Instant::now() + grace.unwrap_or_default(), Failure::Killed);
        self.pool.changed.notify_one();
    }
}
