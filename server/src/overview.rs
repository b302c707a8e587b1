//! The state of everything at a glance, for the overview and for Prometheus. No query here grows with the past runs.

use std::time::Duration;

use sea_orm::FromQueryResult;
use serde::Serialize;
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::db::statement_count;
use crate::entities::{daemon, document, run, run_count, schedule, summary};
use crate::runs::{Run, Status, blocks_its_schedule};
use crate::schedules::{Gap, Schedule};
use crate::settings::Settings;
use crate::subjects::Dashboard;
use crate::{RepoPath, Result, Time};

const DAY: Duration = Duration::from_secs(86_400);
const LISTED: u64 = 8;
const FAILURES_LISTED: u64 = 20;
const LANES: u64 = 14;
const RUNS_IN_A_LANE: usize = 100;

#[derive(Debug, Serialize, ToSchema)]
pub struct Overview {
    pub totals: Totals,
    /// The latest failure of each job that has not recovered, and then of those that failed in the last day.
    pub failures: Vec<Failure>,
    /// The paused ones first.
    pub running: Vec<Run>,
    /// Runs that still wait, well after their time, and those for which their schedules skip fires.
    pub late: Vec<Run>,
    pub gaps: Vec<Gap>,
    /// Also those that are overdue, for want of a daemon.
    pub next: Vec<Schedule>,
    /// The last 24, oldest first.
    pub hours: Vec<Hour>,
    /// The day's runs of the jobs that failed, took long or ran last.
    pub timeline: Vec<Vec<Run>>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Totals {
    /// Jobs that have failed, and have not recovered.
    pub failing: u64,
    pub running: u64,
    pub paused: u64,
    pub queued: u64,
    /// Late runs and overdue schedules.
    pub late: u64,
    /// Stretches of fires whose own work is still to be done.
    pub gaps: u64,
    pub schedules: u64,
    pub daemons: u64,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Failure {
    pub run: Run,
    pub recovered: bool,
    /// The latest run that has taken up its work, or waits to.
    pub successor: Option<Run>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Hour {
    pub at: Time,
    pub succeeded: i64,
    /// With the interrupted.
    pub failed: i64,
    pub stopped: i64,
}

/// How a job has fared.
#[derive(DerivePartialModel)]
#[sea_orm(entity = "summary::Entity")]
pub struct Standing {
    #[sea_orm(from_expr = "document::Column::Path")]
    pub path: RepoPath,
    pub last_status: Option<Status>,
    pub last_ended_at: Time,
}

/// How many statements this process has sent to the repository.
pub fn repository_statements() -> u64 {
    statement_count()
}

/// How many runs ended in one way in one hour.
#[derive(FromQueryResult)]
struct HourCount {
    hour_at: Time,
    status: Status,
    total: i64,
}

impl Dashboard {
    fn summaries(&self) -> Select<summary::Entity> {
        let all = summary::Entity::find().inner_join(document::Entity).filter(document::is_live());
        all.filter(self.session.visible(document::Column::Path))
    }

    fn late_runs(&self, since: Time) -> Select<run::Entity> {
        let waits = all![run::has_status(Status::Queued), run::is_fired(), run::Column::PlannedAt.lt(since)];
        self.session.few_runs(run::is_unfinished()).filter(any![waits, blocks_its_schedule(since)])
    }

    async fn late_since(&self) -> Result<Time> {
        Ok(Settings::load(&self.server.db).await?.late_before())
    }

    pub async fn totals(&self) -> Result<Totals> {
        let db = &self.server.db;
        let since = self.late_since().await?;
        let enabled = schedule::Entity::find()
            .inner_join(document::Entity)
            .filter(schedule::Column::Enabled.eq(true))
            .filter(self.session.visible(document::Column::Path));
        let overdue = enabled.clone().filter(schedule::Column::NextFireAt.lt(since)).count(db).await?;
        Ok(Totals {
            failing: self.summaries().filter(summary::is_failing()).count(db).await?,
            running: self.session.few_runs(run::has_status(Status::Running)).count(db).await?,
            paused: self.session.few_runs(run::has_status(Status::Paused)).count(db).await?,
            queued: self.session.few_runs(run::has_status(Status::Queued)).count(db).await?,
            gaps: self.session.schedules().count_gaps().await?,
            late: overdue + self.late_runs(since).count(db).await?,
            schedules: enabled.count(db).await?,
            daemons: daemon::alive().count(db).await?,
        })
    }

    pub async fn overview(&self) -> Result<Overview> {
        let running =
            self.session.few_runs(run::is_under_way()).order_by_asc(run::Column::Status).order_by_desc(run::Column::Id);
        let late = self.late_runs(self.late_since().await?).order_by_asc(run::Column::Id);
        let planned = self.session.visible_schedules().filter(schedule::Column::NextFireAt.is_not_null());
        let next =
            Schedule::all(planned.order_by_asc(schedule::Column::NextFireAt).limit(LISTED), &self.server.db).await?;
        let mut gaps = self.session.schedules().gaps(None).await?;
        gaps.truncate(LISTED as usize);
        Ok(Overview {
            totals: self.totals().await?,
            failures: self.failures().await?,
            running: Run::all(running.limit(LISTED), &self.server.db).await?,
            gaps,
            late: Run::all(late.limit(LISTED), &self.server.db).await?,
            next: self.session.shown_schedules(next),
            hours: self.hours().await?,
            timeline: self.timeline().await?,
        })
    }

    async fn failures(&self) -> Result<Vec<Failure>> {
        let latest: Vec<(i64, Status)> = self
            .summaries()
            .filter(any![summary::is_failing(), summary::Column::LastFailedAt.gt(Time::now().minus(DAY))])
            .order_by_desc(summary::is_failing())
            .order_by_desc(summary::Column::LastFailedAt)
            .limit(FAILURES_LISTED)
            .pairs_of(summary::Column::LastFailureId, summary::Column::LastStatus)
            .all(&self.server.db)
            .await?;
        let runs = Run::with_ids(latest.iter().map(|(id, _)| *id).collect(), &self.server.db).await?;
        let runs = self.session.shown_runs(runs).await?;
        let mut failures = Vec::new();
        for (id, last_status) in latest {
            let Some(run) = runs.iter().find(|run| run.id == id) else { continue };
            let recovered = last_status == Status::Succeeded;
            let successor = if recovered { None } else { self.session.runs().successor(run).await? };
            failures.push(Failure { run: run.clone(), recovered, successor });
        }
        Ok(failures)
    }

    pub async fn hours(&self) -> Result<Vec<Hour>> {
        let first = Time::now().start_of_hour().plus_seconds(-23 * 3600);
        let counts: Vec<HourCount> = run_count::Entity::find()
            .select_only()
            .columns([run_count::Column::HourAt, run_count::Column::Status])
            .column_as(integer_sum(run_count::Column::Total, &self.server.db), "total")
            .filter(run_count::Column::HourAt.gte(first))
            .filter(self.session.visible(run_count::Column::Folder))
            .group_by(run_count::Column::HourAt)
            .group_by(run_count::Column::Status)
            .into_model()
            .all(&self.server.db)
            .await?;
        let mut hours = Vec::new();
        for at in (0..24).map(|index| first.plus_seconds(index * 3600)) {
            let mut hour = Hour { at, succeeded: 0, failed: 0, stopped: 0 };
            for count in counts.iter().filter(|count| count.hour_at == at) {
                match count.status {
                    Status::Succeeded => hour.succeeded += count.total,
                    Status::Stopped => hour.stopped += count.total,
                    status if status.is_failure() => hour.failed += count.total,
                    _ => {}
                }
            }
            hours.push(hour);
        }
        Ok(hours)
    }

    async fn timeline(&self) -> Result<Vec<Vec<Run>>> {
        let since = Time::now().minus(DAY);
        let busy = self.session.few_runs(run::is_under_way()).order_by_asc(run::Column::Id).limit(LANES / 3);
        let mut ids: Vec<i64> = busy.values_of(run::Column::DocumentId).all(&self.server.db).await?;
        let notable = self
            .summaries()
            .filter(summary::Column::LastEndedAt.gt(since))
            .order_by_desc(summary::Column::LastFailedAt.gt(since))
            .order_by_desc(summary::Column::LastLongAt.gt(since))
            .order_by_desc(summary::Column::LastEndedAt)
            .limit(LANES - ids.len() as u64);
        ids.extend(notable.values_of::<i64>(summary::Column::DocumentId).all(&self.server.db).await?);
        ids.sort_unstable();
        ids.dedup();
        let mut runs = self.session.runs().recent_runs(&ids, RUNS_IN_A_LANE, since).await?;
        runs.retain(|run| run.started_at.is_some());
        runs.sort_by(|one, other| (&one.path, one.id).cmp(&(&other.path, other.id)));
        Ok(runs.chunk_by(|one, other| one.path == other.path).map(<[Run]>::to_vec).collect())
    }

    /// Of every job that has ended a run.
    pub async fn standings(&self) -> Result<Vec<Standing>> {
        Ok(self.summaries().order_by_asc(document::Column::Path).into_partial_model().all(&self.server.db).await?)
    }
}
