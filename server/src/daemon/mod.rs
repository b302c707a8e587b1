//! The role that schedules and runs.
//!
//! One loop does its talking to the repository, a batch at a time: it stores what the runs have done, draws the
//! consequences of their ends, fires the schedules that are due, and takes queued runs. Runs never wait for the
//! repository, so they outlast its absence. Alerts and retention have tasks of their own.

mod cache;
mod checkpoint;
mod claim;
mod clock;
mod config;
mod counters;
mod execute;
mod journal;
mod lease;
mod log;
mod lost;
mod mirror;
mod order;
mod place;
mod plan;
mod published;
mod pulse;
mod record;
mod remote;
mod retention;
mod retry;
mod running;
mod settle;
#[cfg(test)]
mod tests;
mod trial;
mod watch;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cache::Cache;
use claim::Claimed;
use clock::Clock;
pub(crate) use config::Config;
use lease::Lease;
pub(crate) use mirror::{Mirror, path_at};
use order::Order;
use published::Published;
use pulse::Pulse;
use record::{Reason, Recorder};
use remote::TicketStore;
use running::{Running, Services};
use samovar_workers::TaskKind;
use tokio::task::JoinSet;

use crate::db::prelude::*;
use crate::db::{FORMAT, statement_count};
use crate::entities::run;
use crate::runs::Status;
use crate::slaves::{self, Loads};
use crate::work::Teams;
use crate::{Result, Server, Time, alerts};

/// Above the 400 jobs that may all fire in the same second.
pub const DEFAULT_MAX_RUNS: NonZeroUsize = NonZeroUsize::new(512).unwrap();
/// How long a change made by another process may go unseen.
const LOOK_EVERY: Duration = Duration::from_millis(100);
const RETRY_AFTER: Duration = Duration::from_secs(1);
/// How long stopped runs get to roll back before the process ends.
const STOP_TIME: Duration = Duration::from_secs(10);

pub struct DaemonOptions {
    pub max_runs: NonZeroUsize,
    /// How long another daemon may be silent before its runs count as interrupted.
    pub lease: Duration,
    /// Refuses documents with steps or entries that start processes.
    pub no_shell: bool,
}

pub struct Daemon {
    server: Server,
    options: DaemonOptions,
    lease: Lease,
    cache: Arc<Cache>,
    config: Arc<Config>,
    /// As of the last claim.
    teams: Teams,
    recorder: Recorder,
    loads: Loads,
    clock: Clock,
    /// Runs whose claim may have been committed although its answer was lost.
    in_doubt: Vec<Claimed>,
    has_started_runs: bool,
}

pub(crate) fn tasks() -> Vec<TaskKind> {
    vec![TaskKind::of::<Order>(), TaskKind::of::<lost::Assessment>()]
}

impl Daemon {
    /// Takes over from the last daemon on this data folder, and brings the file repository up to date.
    pub async fn start(server: Server, options: DaemonOptions) -> Result<Self> {
        server.finish_upgrade(true).await?;
        let lease = Lease::take(&server, options.lease, server.prepare_workers().await?).await?;
        let cache = Arc::new(Cache::open(&server, &lease.id).await?);
        let config = Arc::new(Config::load(&server).await?);
        Ok(Self {
            teams: Teams::load(&server.db).await?,
            server,
            options,
            lease,
            cache,
            config,
            recorder: Recorder::default(),
            loads: Loads::default(),
            clock: Clock::default(),
            in_doubt: Vec::new(),
            has_started_runs: false,
        })
    }

    /// Works until `shutdown`. Then runs may finish until `drain_ends`, when the rest are stopped.
    pub async fn run(mut self, shutdown: impl Future<Output = ()>, drain_ends: impl Future<Output = ()>) {
        let mut chores = JoinSet::new();
        chores.spawn(alerts::deliver_for_ever(self.server.clone()));
        chores.spawn(retention::sweep_for_ever(self.server.clone()));
        chores.spawn(crate::moving::follow_for_ever(self.server.clone()));
        chores.spawn(slaves::check_for_ever(self.server.clone(), self.loads.clone()));
        tokio::pin!(shutdown, drain_ends);
        while !self.turn_and_rest(true, &mut shutdown).await {}
        self.recorder.let_go_of_remote(|_| true);
        if !self.recorder.is_empty() {
            tracing::info!("waiting for the runs that are under way; signal again to stop them");
        }
        while !self.recorder.is_empty() && !self.turn_and_rest(false, &mut drain_ends).await {}
        self.recorder.stop_where(Reason::Shutdown, |_| true);
        let deadline = Instant::now() + STOP_TIME;
        while !self.recorder.is_empty() && Instant::now() < deadline {
            self.turn_and_rest(false, std::future::pending()).await;
        }
        chores.shutdown().await;
    }

    /// Returns true if `signal` ended the rest. No signal cuts a turn short.
    async fn turn_and_rest(&mut self, take_work: bool, signal: impl Future<Output = ()>) -> bool {
        let rest = self.turn(take_work).await.unwrap_or_else(|error| {
            tracing::error!("{error}; trying again");
            RETRY_AFTER
        });
        tokio::select! {
            biased;
            () = signal => true,
            () = self.server.changed.notified() => false,
            () = tokio::time::sleep(rest) => false,
        }
    }

    /// Returns how long there is nothing to do.
    async fn turn(&mut self, take_work: bool) -> Result<Duration> {
        // Ends are stored first, or a schedule would skip a fire for a run that is already over.
        self.recorder.store(&self.server, &self.lease.id, &self.lease.journals).await?;
        self.resolve_doubt().await?;
        self.lease.renew(&self.server, &mut self.recorder).await?;
        let pulse = Pulse::read(&self.server.db).await?;
        self.follow_changes(&pulse).await?;
        self.attend_to_remote_runs(take_work).await?;
        // After an upgrade by a later release, the runs under way end, and no other begins.
        FORMAT.admit("the repository", pulse.format as usize)?;
        self.clock.follow(&self.server.db).await?;
        if pulse.ended == Some(Flag(true)) {
            lost::assess(&self.server, &self.cache, &self.config, &self.teams).await?;
        }
        let is_due = |time: Option<Time>| take_work && time.is_some_and(|time| time <= Time::now());
        let has_work = pulse.ended.is_some() || is_due(pulse.next_fire_at) || is_due(pulse.first_in_queue);
        if has_work && self.dispatch(pulse.ended.is_some(), take_work).await? {
            return Ok(Duration::from_millis(1));
        }
        let next_fire = pulse.next_fire_at.filter(|_| take_work);
        Ok(next_fire.map_or(LOOK_EVERY, |fire| fire.since(Time::now()).min(LOOK_EVERY)))
    }

    async fn follow_changes(&mut self, pulse: &Pulse) -> Result<()> {
        if pulse.to_stop.is_some() {
            let asked = run::Entity::find().filter(run::is_under_way()).filter(run::Column::StopRequested.eq(true));
            let asked: Vec<i64> = asked.values_of(run::Column::Id).all(&self.server.db).await?;
            self.recorder.stop_where(Reason::Asked, |id| asked.contains(&id));
        }
        if pulse.paused.is_some() || self.recorder.has_paused {
            let paused = run::Entity::find()
                .filter(run::has_status(Status::Paused))
                .pairs_of(run::Column::Id, run::Column::WatchedAt);
            self.recorder.pause_only(&paused.all(&self.server.db).await?);
        }
        if pulse.revision != self.config.revision {
            self.config = Config::load(&self.server).await?.into();
        }
        self.cache.catch_up(pulse.publication.unwrap_or(0)).await
    }

    async fn attend_to_remote_runs(&mut self, take_work: bool) -> Result<()> {
        if !take_work {
            self.recorder.let_go_of_remote(|_| true);
        } else if !self.lease.inherited.is_empty() {
            let inherited = remote::pick_up(std::mem::take(&mut self.lease.inherited), &self.server).await?;
            for claimed in inherited {
                self.launch(claimed);
            }
        }
        Ok(())
    }

    /// Returns whether it started any run.
    async fn dispatch(&mut self, has_endings: bool, take_work: bool) -> Result<bool> {
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        if has_endings {
            settle::settle(&self.config, &tx).await?;
        }
        if !take_work {
            return tx.commit().await.map(|()| false);
        }
        plan::fire_due_schedules(&self.config, &tx).await?;
        let room = self.options.max_runs.get().saturating_sub(self.recorder.len());
        let claimed = claim::claim(&self.lease.id, room, self.cache.publication(), &self.config, &tx).await?;
        if !claimed.is_empty() {
            self.teams = Teams::load(&tx).await?;
        }
        if let Err(error) = tx.commit().await {
            self.in_doubt = claimed;
            return Err(error);
        }
        if claimed.is_empty() {
            return Ok(false);
        }
        if !self.has_started_runs {
            self.has_started_runs = true;
            tracing::info!("the first run starts, after {} repository statements", statement_count());
        }
        for claimed in claimed {
            self.launch(claimed);
        }
        Ok(true)
    }

    /// Starts those that did become this daemon's, which would otherwise count as interrupted without having run.
    async fn resolve_doubt(&mut self) -> Result<()> {
        if self.in_doubt.is_empty() {
            return Ok(());
        }
        // The lock waits for a commit that is still on its way.
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let own = run::Entity::find().filter(run::is_under_way()).filter(run::Column::DaemonId.eq(&self.lease.id));
        let own: Vec<i64> = own.values_of(run::Column::Id).all(&tx).await?;
        for claimed in std::mem::take(&mut self.in_doubt) {
            if own.contains(&claimed.run.id) {
                self.launch(claimed);
            }
        }
        Ok(())
    }

    fn launch(&mut self, claimed: Claimed) {
        let run = &claimed.run;
        let published =
            Published { cache: self.cache.clone(), config: self.config.clone(), publication: run.publication };
        // Of a run with this number in a repository that has since been replaced.
        self.lease.journals.remove(run.id);
        let running = match Order::new(&claimed, published, &self.teams, &self.server) {
            Ok((mut order, workplace)) => {
                order.context.no_shell = self.options.no_shell;
                let services = Services {
                    journal: self.lease.journals.path(run.id),
                    tickets: TicketStore::new(&self.server, run.id),
                    loads: self.loads.clone(),
                };
                Running::start(&order, workplace, services, &self.server)
            }
            Err(error) => Running::refused(&error),
        };
        self.recorder.follow(&claimed, running);
    }
}
