//! Watches the members of a remote run: brings their logs and counters here, and takes stops and pauses there.

use std::{
    path::Path,
    thread,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use samovar_runtime::{Error, Execution, Level, LogLine, Outcome, Progress, Result, State, StepProgress, Stop};

use super::Member;
use crate::{
    protocol::{NOT_FOUND, Phase, Status, StepStatus, read_time},
    slave::Fault,
};

/// A short run is seen to end at once, and a long one costs its slave little.
const ASK_EVERY: std::ops::Range<Duration> = Duration::from_millis(5)..Duration::from_millis(500);
/// One slave may be out of reach for a while and still do its work. In a cluster the others depend on it.
const SILENCE_OF_A_SLAVE: Duration = Duration::from_secs(30);
const SILENCE_IN_A_CLUSTER: Duration = Duration::from_secs(2);
/// After this much the next lines are asked for at once, because a slave keeps only its latest.
const BUSY_LOG_BYTES: usize = 16 << 10;
/// After a stop, how long a member is waited for.
const STOP_TIME: Duration = Duration::from_secs(8);
/// By then a member that is still waiting has missed its start: the process that posted it died just before.
const START_TIME: Duration = Duration::from_secs(5);

/// The first member that fails stops all. The outcome is theirs added up. `lines` says how far each log has been told.
pub(super) fn follow(
    members: &[Member],
    execution: &Execution,
    passes_stop_on: bool,
    lines: &[u64],
) -> Result<Outcome> {
    let watcher = execution.request().watcher.as_ref().filter(|_| execution.parent().is_none());
    let halt = execution.stop().child();
    let latest = parking_lot::Mutex::new(vec![None; members.len()]);
    let watch = |(index, member): (usize, &Member)| {
        let mut watch = Watch::new(member, execution, &halt, members.len() > 1);
        watch.last_line = lines.get(index).copied().unwrap_or(0);
        let outcome = watch.until_the_end(passes_stop_on, |progress, line| {
            watcher.inspect(|watcher| watcher.relayed(index, line));
            let mut latest = latest.lock();
            latest[index] = Some(progress);
            merged(latest.iter().flatten()).into_iter().for_each(|all| execution.report_progress(all));
        });
        if !outcome.as_ref().is_ok_and(|outcome| outcome.errors == 0) {
            halt.stop();
        }
        outcome
    };
    let ends: Vec<_> = thread::scope(|scope| {
        let threads: Vec<_> = members.iter().enumerate().map(|member| scope.spawn(move || watch(member))).collect();
        threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    // A member that has vanished is the cause of the others' errors.
    let mut outcomes = ends.into_iter().collect::<Result<Vec<_>>>()?.into_iter();
    let mut total = outcomes.next().unwrap_or_default();
    for outcome in outcomes {
        total.success &= outcome.success;
        total.add(outcome);
    }
    Ok(total)
}

/// The copies of a step on all members are numbered through.
fn merged<'a>(mut all: impl Iterator<Item = &'a Progress>) -> Option<Progress> {
    let mut total = all.next()?.clone();
    for progress in all {
        for (name, count) in &progress.warnings {
            *total.warnings.entry(name.clone()).or_default() += count;
        }
        for step in &progress.steps {
            match total.steps.iter().rposition(|other| other.name == step.name) {
                Some(last) => {
                    total.steps.insert(last + 1, StepProgress { copy: total.steps[last].copy + 1, ..step.clone() })
                }
                None => total.steps.push(step.clone()),
            }
        }
    }
    Some(total)
}

struct Watch<'a> {
    member: &'a Member,
    execution: &'a Execution,
    halt: &'a Stop,
    is_clustered: bool,
    began: Instant,
    heard: Instant,
    stop_sent: Option<Instant>,
    /// Only a change is passed on, so that a pause made on the slave itself holds.
    pause_sent: Option<bool>,
    last_line: u64,
    first_error: Option<Error>,
}

impl<'a> Watch<'a> {
    fn new(member: &'a Member, execution: &'a Execution, halt: &'a Stop, is_clustered: bool) -> Self {
        let began = Instant::now();
        let heard = Instant::now();
        let (stop_sent, pause_sent, last_line, first_error) = Default::default();
        Self { member, execution, halt, is_clustered, began, heard, stop_sent, pause_sent, last_line, first_error }
    }

    fn until_the_end(&mut self, passes_stop_on: bool, show: impl Fn(Progress, u64)) -> Result<Outcome> {
        loop {
            if self.halt.is_stopped() && self.stop_sent.is_none() {
                if !passes_stop_on {
                    self.execution.log().warning(format_args!("the work on {} goes on", self.member.server));
                    return Err(Error::stopped());
                }
                self.stop_sent = self.member.stop().is_ok().then(Instant::now);
            }
            if let Some(mut status) = self.ask()? {
                self.relay(&status.log);
                show(self.progress(&mut status), self.last_line);
                // Kettle calls a job finished for a moment as it starts. Only the result shows that it is.
                if status.phase.has_ended() && status.result.is_some() {
                    return Ok(self.outcome(status));
                }
                self.steer(status.phase)?;
                if status.log.len() > BUSY_LOG_BYTES {
                    continue;
                }
            }
            let rest = (self.began.elapsed() / 4).clamp(ASK_EVERY.start, ASK_EVERY.end);
            if self.halt.is_stopped() { thread::sleep(rest.min(ASK_EVERY.end / 5)) } else { _ = self.halt.sleep(rest) }
        }
    }

    fn ask(&mut self) -> Result<Option<Status>> {
        let time_limit =
            if self.is_clustered || self.halt.is_stopped() { SILENCE_IN_A_CLUSTER } else { SILENCE_OF_A_SLAVE };
        match self.member.status(self.last_line) {
            Ok(status) => {
                self.heard = Instant::now();
                self.last_line = status.lines.1;
                Ok(Some(status))
            }
            Err(Fault::Refusal(error)) if error.message().ends_with(NOT_FOUND) => Err(error.context("the run is lost")),
            Err(_) if self.heard.elapsed() < time_limit => Ok(None),
            Err(fault) => {
                _ = self.member.stop();
                Err(Error::from(fault).context("the run is lost"))
            }
        }
    }

    fn steer(&mut self, phase: Phase) -> Result<()> {
        let server = &self.member.server;
        match self.stop_sent {
            Some(sent) if sent.elapsed() > STOP_TIME => {
                Err(Error::new(format_args!("{server} was told to stop, and has not yet")))
            }
            None if phase == Phase::Waiting && self.began.elapsed() > START_TIME => {
                self.member.prepare(self.halt).and_then(|()| self.member.start())
            }
            None if matches!(phase, Phase::Running | Phase::Paused) => {
                let wish = self.execution.is_paused();
                let is_needed = self.pause_sent.replace(wish) != Some(wish) && wish != (phase == Phase::Paused);
                if let Some(Err(error)) = is_needed.then(|| self.member.toggle_pause()) {
                    self.execution.log().warning(format_args!("the pause was not passed on: {error}"));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn relay(&mut self, log: &str) {
        let mut last = LogLine {
            time: Timestamp::now(),
            level: Level::Minimal,
            subject: self.execution.name().into(),
            text: String::new(),
        };
        for text in log.lines().filter(|text| !text.is_empty()) {
            // A line without a head, such as one of a stack trace, belongs to the one before it.
            last = read_line(text).unwrap_or_else(|| LogLine { text: text.into(), ..last });
            if last.level == Level::Error && self.first_error.is_none() {
                self.first_error = Some(Error::new(&last.text).in_step(last.subject.trim_end_matches(".0")));
            }
            let subject = if self.is_clustered {
                format!("{}/{}", self.member.server.name, last.subject).into()
            } else {
                last.subject.clone()
            };
            self.execution.log().relay(&LogLine { subject, ..last.clone() });
        }
    }

    fn progress(&self, status: &mut Status) -> Progress {
        if let Some(mut progress) = status.progress.take() {
            relocate(&mut progress, &self.member.base);
            return progress;
        }
        let started_ms = self.execution.started().as_millisecond();
        let (name, file, caller, entries, children) = Default::default();
        let steps = status.steps.iter().map(|step| step_progress(step, started_ms)).collect();
        Progress {
            kind: status.kind,
            name,
            file,
            caller,
            state: State::Running,
            started_ms,
            ended_ms: None,
            steps,
            entries,
            children,
            warnings: Default::default(),
            awaited_connection: None,
        }
    }

    fn outcome(&mut self, status: Status) -> Outcome {
        let server = &self.member.server;
        let mut outcome = status.result.unwrap_or_default();
        let has_errors = matches!(status.phase, Phase::Finished { errors: true } | Phase::Stopped { errors: true });
        let was_stopped = outcome.stopped || matches!(status.phase, Phase::Stopped { .. });
        if has_errors || outcome.errors > 0 {
            let error = outcome.error.take().or(self.first_error.take());
            outcome.errors = outcome.errors.max(1);
            outcome.success = false;
            outcome.error = error.or_else(|| Some(Error::new(format_args!("it failed on {server}"))));
        } else if was_stopped && self.stop_sent.is_none() {
            let error = Error::new(format_args!("it was stopped on {server}"));
            self.execution.log().error(&error);
            outcome.fail(error);
        }
        outcome.success &= !was_stopped;
        outcome
    }
}

fn read_line(line: &str) -> Option<LogLine> {
    let (time, rest) = line.split_once(" - ")?;
    let (subject, text) = rest.split_once(" - ").or_else(|| Some((rest.strip_suffix(" -")?, "")))?;
    let error = text.strip_prefix("ERROR (version ").and_then(|rest| rest.split_once(") : ")).map(|(_, text)| text);
    let level = if error.is_some() { Level::Error } else { Level::Minimal };
    Some(LogLine { time: read_time(time)?, level, subject: subject.into(), text: error.unwrap_or(text).into() })
}

fn relocate(progress: &mut Progress, base: &Path) {
    progress.file = base.join(&progress.file);
    progress.children.iter_mut().for_each(|child| relocate(child, base));
}

fn step_progress(step: &StepStatus, started_ms: i64) -> StepProgress {
    let state = match step.state.as_str() {
        _ if step.counts.errors > 0 => State::Failed,
        "Finished" | "Disposed" => State::Finished,
        "Stopped" | "Halted" => State::Stopped,
        _ => State::Running,
    };
    let ended_ms = (state != State::Running).then_some(started_ms + (step.seconds * 1000.0) as i64);
    StepProgress {
        name: step.name.clone(),
        copy: step.copy,
        state,
        counts: step.counts,
        busy_micros: 0,
        started_ms,
        ended_ms,
    }
}
