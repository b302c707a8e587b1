//! A run in a worker, as its server sees it.

use std::{
    collections::HashMap,
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, Ordering},
        mpsc,
    },
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;
use samovar_runtime::{Engine, Error, Level, LogLine, Outcome, Progress, State, Stop, values::Batch};
use samovar_workers::{Failure, Handle, Host, Reply, Sandbox, View, Workers};

use super::{
    Running, SNIFF_TIMEOUT, STOP_GRACE, Sniff,
    task::{Answer, Command, Ended, Message, Order},
};
use crate::server::{
    log::ObjectLog,
    work::{RunSettings, Work},
};

/// A status waits this long for a worker's counters, and then shows the last that it got.
const PROGRESS_TIMEOUT: Duration = Duration::from_secs(2);

pub(in crate::server) struct WorkerRun {
    handle: Handle,
    heard: Arc<Heard>,
    is_paused: AtomicBool,
    last_question: AtomicU64,
}

/// What the server has heard from the worker.
struct Heard {
    name: Arc<str>,
    log: Arc<ObjectLog>,
    progress: Mutex<Option<Progress>>,
    is_prepared: AtomicBool,
    is_halted: AtomicBool,
    /// Given when it is prepared, or never will be.
    decided: Stop,
    /// Those who wait for an answer; None once the run has ended.
    questions: Mutex<Option<HashMap<u64, mpsc::Sender<Answer>>>>,
    end: OnceLock<(Outcome, Timestamp)>,
    /// Given once `end` is set.
    ended: Stop,
}

impl WorkerRun {
    pub fn start(
        work: &Work,
        settings: RunSettings,
        log: Arc<ObjectLog>,
        engine: &Engine,
        workers: &Workers,
        view: View,
    ) -> Self {
        let heard = Arc::new(Heard {
            name: work.source.name().into(),
            log,
            progress: Mutex::default(),
            is_prepared: AtomicBool::default(),
            is_halted: AtomicBool::default(),
            decided: Stop::default(),
            questions: Mutex::new(Some(HashMap::new())),
            end: OnceLock::new(),
            ended: Stop::default(),
        });
        let order = Order::new(work, settings, engine);
        let handle = workers.start(&order, view, Listener(heard.clone()));
        Self { handle, heard, is_paused: AtomicBool::default(), last_question: AtomicU64::default() }
    }

    /// None when the run ends first, or its worker does not answer in time.
    fn ask(&self, command: impl FnOnce(u64) -> Command, timeout: Duration) -> Option<Answer> {
        let question = self.last_question.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = mpsc::channel();
        self.heard.questions.lock().as_mut()?.insert(question, sender);
        self.handle.command(&command(question));
        let answer = receiver.recv_timeout(timeout).ok();
        self.heard.take_question(question);
        answer
    }
}

impl Running for WorkerRun {
    fn wait_until_prepared(&self) -> bool {
        _ = self.heard.decided.sleep(Duration::MAX);
        self.heard.is_prepared.load(Ordering::SeqCst)
    }

    fn release(&self) {
        self.handle.command(&Command::Release);
    }

    fn pause(&self, paused: bool) {
        self.is_paused.store(paused, Ordering::Relaxed);
        self.handle.command(&Command::Pause(paused));
    }

    fn is_paused(&self) -> bool {
        self.is_paused.load(Ordering::Relaxed)
    }

    fn stop(&self) {
        if self.outcome().is_none() {
            self.heard.is_halted.store(true, Ordering::SeqCst);
            self.handle.stop(STOP_GRACE);
        }
    }

    fn is_halted(&self) -> bool {
        self.heard.is_halted.load(Ordering::SeqCst)
    }

    fn progress(&self) -> Option<Progress> {
        match self.ask(Command::TellProgress, PROGRESS_TIMEOUT) {
            Some(Answer::Progress(progress)) => Some(progress),
            _ => self.heard.progress.lock().clone(),
        }
    }

    fn sniff(&self, sniff: Sniff) -> Option<Vec<Batch>> {
        let step = sniff.step.clone();
        let copy = sniff.copy;
        if let Some(Answer::Rows(rows)) =
            self.ask(|question| Command::Sniff(question, sniff), SNIFF_TIMEOUT + PROGRESS_TIMEOUT)
        {
            return rows.map(|rows| rows.0);
        }
        let progress = self.heard.progress.lock();
        progress.as_ref()?.steps.iter().any(|other| other.name == step && other.copy == copy).then(Vec::new)
    }

    fn outcome(&self) -> Option<&Outcome> {
        self.heard.end.get().map(|(outcome, _)| outcome)
    }

    fn ended_at(&self) -> Option<Timestamp> {
        self.heard.end.get().map(|(_, time)| *time)
    }

    fn wait_for(&self, time: Duration) -> Option<&Outcome> {
        _ = self.heard.ended.sleep(time);
        self.outcome()
    }

    fn wait(&self) -> &Outcome {
        &self.heard.end.wait().0
    }
}

impl Heard {
    fn take_question(&self, question: u64) -> Option<mpsc::Sender<Answer>> {
        self.questions.lock().as_mut()?.remove(&question)
    }

    /// The end of a run whose worker gave none.
    fn lost(&self, failure: &Failure) -> Ended {
        let stopped = matches!(failure, Failure::Withdrawn | Failure::Killed);
        let error = Error::new(failure).context(if stopped { "The run has ended" } else { "The run has failed" });
        let level = if stopped { Level::Minimal } else { Level::Error };
        self.log.push(&LogLine { time: Timestamp::now(), level, subject: self.name.clone(), text: error.to_string() });
        let mut outcome = Outcome { stopped, ..Outcome::default() };
        if !stopped {
            outcome.fail(error);
        }
        let mut progress = self.progress.lock().clone();
        if let Some(progress) = &mut progress {
            cut_short(progress, if stopped { State::Stopped } else { State::Failed });
        }
        Ended { outcome, is_halted: stopped, progress }
    }
}

/// Ends all that was running when its worker was last heard.
fn cut_short(progress: &mut Progress, state: State) {
    let now = Timestamp::now().as_millisecond();
    if progress.state == State::Running {
        progress.state = state;
        progress.ended_ms = Some(now);
    }
    for step in progress.steps.iter_mut().filter(|step| step.state == State::Running) {
        step.state = State::Stopped;
        step.ended_ms = Some(now);
    }
    for entry in progress.entries.iter_mut().filter(|entry| entry.result.is_none()) {
        entry.result = Some(false);
        entry.ended_ms = Some(now);
    }
    progress.children.iter_mut().for_each(|child| cut_short(child, state));
}

struct Listener(Arc<Heard>);

impl Host<Order> for Listener {
    fn receive(&mut self, message: Message, _: &Sandbox) -> Reply {
        let heard = &self.0;
        match message {
            Message::Line { millis, level, subject, text } => {
                let time = Timestamp::from_millisecond(millis).unwrap_or_default();
                heard.log.push(&LogLine { time, level, subject, text });
            }
            Message::Prepared(progress) => {
                *heard.progress.lock() = Some(progress);
                heard.is_prepared.store(true, Ordering::SeqCst);
                heard.decided.stop();
            }
            Message::Halted => heard.is_halted.store(true, Ordering::SeqCst),
            Message::Answer(question, answer) => {
                if let Answer::Progress(progress) = &answer {
                    *heard.progress.lock() = Some(progress.clone());
                }
                if let Some(asker) = heard.take_question(question) {
                    _ = asker.send(answer);
                }
            }
        }
        Reply::none()
    }

    /// The outcome is set last, so that whoever sees it also sees the last counters.
    fn end(self, output: Result<Ended, Failure>) {
        let heard = self.0;
        let Ended { outcome, is_halted, progress } = output.unwrap_or_else(|failure| heard.lost(&failure));
        *heard.progress.lock() = progress;
        heard.is_halted.store(is_halted, Ordering::SeqCst);
        *heard.questions.lock() = None;
        _ = heard.end.set((outcome, Timestamp::now()));
        heard.ended.stop();
        heard.decided.stop();
    }
}
