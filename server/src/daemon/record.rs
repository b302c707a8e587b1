//! Stores the logs, counters and ends of all the daemon's runs, in one transaction a turn.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use tokio::task::AbortHandle;

use super::checkpoint::checkpoint_rows;
use super::claim::Claimed;
use super::journal::Journals;
use super::order::{End, State};
use super::running::Running;
use crate::db::prelude::*;
use crate::entities::{checkpoint, ending, log_chunk, run};
use crate::runs::Status;
use crate::{Result, Server, Time};

/// A run that ends sooner is written once.
const LIVE_UPDATE_EVERY: Duration = Duration::from_millis(500);

/// A paused trial holds its locks, so it ends when nobody has asked for its progress for this long. A browser lets a
/// hidden page ask once a minute.
const ABANDONED_AFTER: Duration = Duration::from_secs(150);

/// Why the daemon stopped a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    Asked,
    Shutdown,
    TimeOut {
        seconds: i64,
    },
    /// It is a paused trial whose page is gone.
    Abandoned,
}

#[derive(Default)]
pub(super) struct Recorder {
    runs: BTreeMap<i64, Followed>,
    /// The last transaction failed, perhaps only in its answer.
    in_doubt: bool,
    pub has_paused: bool,
}

#[derive(Clone)]
struct Control {
    running: Arc<Running>,
    stopped: Arc<OnceLock<Reason>>,
}

impl Control {
    fn stop(&self, reason: Reason) {
        self.stopped.get_or_init(|| reason);
        self.running.stop();
    }
}

/// What is taken from a run stays here until the repository has it.
struct Followed {
    control: Control,
    is_trial: bool,
    /// A task of its own, so that it also rings while the repository is away.
    alarm: Option<AbortHandle>,
    looked_at: Instant,
    next_chunk: i64,
    text: String,
    state: State,
    progress_changed: bool,
    /// It has reached a breakpoint, and the record does not say so yet.
    has_halted: bool,
    end: Option<End>,
}

impl Drop for Followed {
    fn drop(&mut self) {
        if let Some(alarm) = &self.alarm {
            alarm.abort();
        }
    }
}

impl Followed {
    fn collect(&mut self) {
        if self.end.is_none() && (self.control.running.has_ended() || self.looked_at.elapsed() >= LIVE_UPDATE_EVERY) {
            let report = self.control.running.report();
            self.looked_at = Instant::now();
            self.text += &report.log;
            let halt = &report.state.progress.halt;
            self.has_halted |= halt.is_some() && *halt != self.state.progress.halt;
            self.progress_changed |= report.state != self.state;
            self.state = report.state;
            self.end = report.end;
        }
    }

    fn has_news(&self) -> bool {
        self.end.is_some() || self.progress_changed || !self.text.is_empty()
    }

    /// A run that succeeded all the same was not stopped in time to matter.
    fn verdict(&self, end: &End) -> (Status, Option<String>, bool) {
        match self.control.stopped.get().filter(|_| end.status != Status::Succeeded) {
            None => (end.status, end.error.clone(), false),
            Some(Reason::Asked) => (Status::Stopped, None, false),
            Some(Reason::Abandoned) => (Status::Stopped, Some("it was paused, and nobody was watching".into()), false),
            Some(Reason::Shutdown) => (Status::Interrupted, Some("its daemon was shut down".into()), false),
            Some(Reason::TimeOut { seconds }) => {
                (Status::Failed, Some(format!("it passed its time-out of {seconds} s")), true)
            }
        }
    }

    async fn update_row(&self, id: i64, tx: &Transaction) -> Result<()> {
        if self.end.is_none() && !self.has_halted && !self.progress_changed {
            return Ok(());
        }
        let State { progress, warnings, commits } = self.state.clone();
        let mut change = run::ActiveModel {
            progress: Set(Some(progress)),
            // Most runs have none, and store null.
            warnings: Set(Some(warnings).filter(|warnings| !warnings.is_empty())),
            commits: Set(commits),
            ..Default::default()
        };
        if let Some(end) = &self.end {
            self.add_end(end, &mut change);
        } else if self.has_halted {
            change.status = Set(Status::Paused);
            change.watched_at = Set(Some(Time::now()));
        }
        run::update(id, change, tx).await
    }

    fn add_end(&self, end: &End, change: &mut run::ActiveModel) {
        let (status, error, timed_out) = self.verdict(end);
        change.status = Set(status);
        change.error = Set(error);
        change.timed_out = Set(Flag(timed_out));
        change.error_step = Set(end.error_step.clone());
        change.departure = Set(end.departure.clone().filter(|_| status == Status::Failed && !timed_out));
        change.false_entry = Set(end.false_entry.clone());
        change.details = Set(Some(end.details.clone()));
        change.ticket = Set(None);
        change.ended_at = Set(Some(Time(end.ended_ms)));
        if let Some(started_ms) = end.started_ms {
            change.started_at = Set(Some(Time(started_ms)));
        }
    }

    fn stored(&mut self) {
        if !self.text.is_empty() {
            self.text = String::new();
            self.next_chunk += 1;
        }
        self.progress_changed = false;
        if std::mem::take(&mut self.has_halted) {
            self.control.running.pause(true);
        }
    }
}

impl Recorder {
    pub fn follow(&mut self, Claimed { run, rules, under_way, .. }: &Claimed, running: Running) {
        let id = run.id;
        let timeout_seconds = rules.timeout_seconds;
        let used = run.duration().unwrap_or_default();
        let control = Control { running: running.into(), stopped: Arc::default() };
        let alarm = timeout_seconds.map(|seconds| {
            let control = control.clone();
            let rings_at = tokio::time::sleep(Duration::from_secs(seconds as u64).saturating_sub(used));
            let ring = async move {
                rings_at.await;
                control.stop(Reason::TimeOut { seconds });
            };
            tokio::spawn(ring).abort_handle()
        });
        let followed = Followed {
            control,
            is_trial: run.is_trial(),
            alarm,
            looked_at: Instant::now(),
            next_chunk: under_way.as_ref().map_or(0, |stored| stored.next_chunk),
            text: String::new(),
            state: State::default(),
            progress_changed: false,
            has_halted: false,
            end: None,
        };
        self.runs.insert(id, followed);
    }

    pub fn len(&self) -> usize {
        self.runs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn has(&self, id: i64) -> bool {
        self.runs.contains_key(&id)
    }

    pub fn stop_where(&self, reason: Reason, is_meant: impl Fn(i64) -> bool) {
        self.runs.iter().filter(|(id, _)| is_meant(**id)).for_each(|(_, run)| run.control.stop(reason));
    }

    /// Pauses these runs, each given with when it was last watched, and lets the others go on.
    pub fn pause_only(&mut self, paused: &[(i64, Option<Time>)]) {
        for (id, run) in &self.runs {
            let found = paused.iter().find(|(other, _)| other == id);
            run.control.running.pause(found.is_some());
            let watched_at = found.and_then(|(_, watched_at)| *watched_at);
            if run.is_trial && watched_at.is_some_and(|at| Time::now().since(at) > ABANDONED_AFTER) {
                run.control.stop(Reason::Abandoned);
            }
        }
        self.has_paused = !paused.is_empty();
    }

    /// They go on, for another daemon to pick up.
    pub fn let_go_of_remote(&mut self, is_meant: impl Fn(i64) -> bool) {
        let is_remote = |run: &Followed| run.end.is_none() && run.control.running.ticket().is_some();
        for (_, run) in self.runs.extract_if(.., |id, run| is_remote(run) && is_meant(*id)) {
            run.control.running.let_go();
        }
    }

    pub async fn store(&mut self, server: &Server, daemon_id: &str, journals: &Journals) -> Result<()> {
        self.runs.values_mut().for_each(Followed::collect);
        if !self.runs.values().any(Followed::has_news) {
            return Ok(());
        }
        // Under the lock, because stops and leases update the same rows in another order.
        let tx = server.db.lock(Lock::Dispatch).await?;
        self.give_up_inherited(daemon_id, &tx).await?;
        if std::mem::replace(&mut self.in_doubt, true) {
            self.remove_doubtful_chunks(&tx).await?;
        }
        self.note_ends(server, &tx).await?;
        self.write(&tx).await?;
        tx.commit().await?;
        self.in_doubt = false;
        for (id, run) in self.runs.extract_if(.., |_, run| run.end.is_some()) {
            journals.remove(id);
            let has_succeeded = run.end.as_ref().is_some_and(|end| end.status == Status::Succeeded);
            if let Some(ticket) = run.control.running.ticket() {
                super::remote::forget(ticket, !has_succeeded);
            }
        }
        self.has_paused |= self.runs.values().any(|run| run.has_halted);
        self.runs.values_mut().for_each(Followed::stored);
        Ok(())
    }

    /// A remote run that another daemon took over while this one was cut off is that daemon's to record.
    async fn give_up_inherited(&mut self, daemon_id: &str, tx: &Transaction) -> Result<()> {
        let remote = self.runs.iter().filter(|(_, run)| run.control.running.ticket().is_some());
        let remote: Vec<i64> = remote.map(|(id, _)| *id).collect();
        if !remote.is_empty() {
            let taken =
                run::Entity::find().filter(among(run::Column::Id, remote)).filter(run::Column::DaemonId.ne(daemon_id));
            let taken: Vec<i64> = taken.values_of(run::Column::Id).all(tx).await?;
            for (_, run) in self.runs.extract_if(.., |id, _| taken.contains(id)) {
                run.control.running.let_go();
            }
        }
        Ok(())
    }

    /// Only for runs that are still running in the record: the others have had their end's consequences.
    async fn note_ends(&self, server: &Server, tx: &Transaction) -> Result<()> {
        let ended = self.runs.iter().filter(|(_, run)| run.end.is_some()).map(|(id, _)| *id);
        let unrecorded =
            run::Entity::find().filter(among(run::Column::Id, ended)).filter(run::Column::EndedAt.is_null());
        let ids: Vec<i64> = unrecorded.values_of(run::Column::Id).all(tx).await?;
        let mut checkpoints = Vec::new();
        for id in &ids {
            if let Some(end) = &self.runs[id].end {
                checkpoints.extend(checkpoint_rows(*id, &end.points, server)?);
            }
        }
        insert_all(checkpoint::Entity, checkpoints, tx).await?;
        let endings = ids.into_iter().map(|run_id| ending::Model { run_id, is_unsure: Flag(false) }).collect();
        insert_all(ending::Entity, endings, tx).await
    }

    async fn write(&self, tx: &Transaction) -> Result<()> {
        let mut chunks = Vec::new();
        for (id, run) in &self.runs {
            run.update_row(*id, tx).await?;
            if !run.text.is_empty() {
                chunks.push(log_chunk::Model { run_id: *id, number: run.next_chunk, content: run.text.clone().into() });
            }
        }
        insert_all(log_chunk::Entity, chunks, tx).await
    }

    /// A commit that arrived although its answer did not would otherwise make every retry break the key.
    async fn remove_doubtful_chunks(&self, tx: &Transaction) -> Result<()> {
        let mut by_number: BTreeMap<i64, Vec<i64>> = BTreeMap::new();
        for (id, run) in &self.runs {
            by_number.entry(run.next_chunk).or_default().push(*id);
        }
        for (number, ids) in by_number {
            log_chunk::Entity::delete_many()
                .filter(log_chunk::Column::Number.eq(number))
                .filter(among(log_chunk::Column::RunId, ids))
                .exec(tx)
                .await?;
        }
        Ok(())
    }
}
