//! The consequences of runs that have ended: retries, the jobs that follow, alerts and counts.
//!
//! They are drawn under the dispatch lock from the table `endings`, so each end has them once, whichever daemon saw it.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use super::Config;
use super::retry::{self, Retry};
use crate::alerts::{self, Event, Incident};
use crate::db::prelude::*;
use crate::entities::{document, ending, run, run_count, schedule, summary};
use crate::jobs::Rules;
use crate::runs::{self, Cause, Run, Status};
use crate::{RepoPath, Result, Time, schedules};

/// From this length on, a run earns its job a place in the overview's timeline.
const LONG: Duration = Duration::from_secs(60);

#[derive(DerivePartialModel)]
#[sea_orm(entity = "document::Entity")]
struct Job {
    id: i64,
    path: RepoPath,
    rules: Rules,
    #[sea_orm(from_expr = "summary::Column::LastStatus")]
    last_status: Option<Status>,
    #[sea_orm(from_expr = "summary::Column::DocumentId.is_not_null()")]
    is_summed_up: bool,
}

impl Job {
    fn is_failing(&self) -> bool {
        self.last_status.is_some_and(Status::is_failure)
    }
}

pub(super) async fn settle(config: &Config, tx: &Transaction) -> Result<()> {
    let ids = ending::first_runs(false, 1000, tx).await?;
    ending::Entity::delete_many().filter(among(ending::Column::RunId, ids.clone())).exec(tx).await?;
    let mut ended = Run::with_ids(ids, tx).await?;
    ended.retain(|run| !run.is_trial());
    ended.reverse();
    let mut jobs = jobs_of(&ended, tx).await?;
    let mut retries = Vec::new();
    for run in &mut ended {
        let Some(job) = jobs.get(&run.document_id) else { continue };
        match retry::plan(run, &job.rules, tx).await? {
            Retry::None => {}
            Retry::Queue(retry) => retries.push(*retry),
            Retry::Refuse(repeated) => {
                let refusal = run::ActiveModel { retry_refused_for: Set(Some(repeated.clone())), ..Default::default() };
                run::update(run.id, refusal, tx).await?;
                run.retry_refused_for = Some(repeated);
            }
        }
    }
    let is_retried = |run: &Run| retries.iter().any(|retry| retry.origin_id == Some(run.id));
    schedules::note_ends(&Vec::from_iter(ended.iter().filter(|run| !is_retried(run))), tx).await?;
    let may_recover = ended.iter().any(|run| run.status.is_failure()) || jobs.values().any(Job::is_failing);
    let with_gaps = if may_recover { schedules::documents_with_failed_fires(tx).await? } else { HashSet::new() };
    for run in &ended {
        let Some(job) = jobs.get_mut(&run.document_id) else { continue };
        let was_failing = job.is_failing();
        let leaves_failed_fires = run.status == Status::Succeeded && with_gaps.contains(&job.id);
        if run.status != Status::Stopped && !leaves_failed_fires {
            job.last_status = Some(run.status);
        }
        let mut events = Vec::from_iter(was_late(run, config).then_some(Event::Late));
        if run.status.is_failure() && !is_retried(run) {
            events.push(if run.timed_out { Event::Timeout } else { Event::Failure });
        }
        if was_failing && !job.is_failing() {
            events.push(Event::Recovery);
        }
        for event in events {
            alerts::raise(&Incident::of(event, run, &job.path), config, tx).await?;
        }
    }
    runs::queue(retries, tx).await?;
    fire_followers(&ended, tx).await?;
    sum_up(&ended, &jobs, tx).await?;
    runs::sum_up_warnings(&ended, tx).await?;
    count(&ended, &jobs, tx).await
}

async fn jobs_of(runs: &[Run], tx: &Transaction) -> Result<HashMap<i64, Job>> {
    let ids = runs.iter().map(|run| run.document_id);
    let jobs = document::Entity::find().left_join(summary::Entity).filter(among(document::Column::Id, ids));
    Ok(jobs.into_partial_model::<Job>().all(tx).await?.into_iter().map(|job| (job.id, job)).collect())
}

fn was_late(run: &Run, config: &Config) -> bool {
    let wait = run.started_at.zip(run.planned_at).map(|(started, planned)| started.since(planned).as_secs() as i64);
    matches!(run.cause, Cause::Schedule | Cause::After) && wait >= Some(config.settings.late_seconds)
}

/// A backfill makes up for the past, so it fires nothing.
async fn fire_followers(ended: &[Run], tx: &Transaction) -> Result<()> {
    let succeeded = ended.iter().filter(|run| run.status == Status::Succeeded && run.backfill_id.is_none());
    schedule::Entity::update_many()
        .set(schedule::ActiveModel { next_fire_at: Set(Some(Time::now())), ..Default::default() })
        .filter(schedule::Column::Enabled.eq(true))
        .filter(among(schedule::Column::AfterId, succeeded.map(|run| run.document_id)))
        .exec(tx)
        .await?;
    Ok(())
}

async fn sum_up(ended: &[Run], jobs: &HashMap<i64, Job>, tx: &Transaction) -> Result<()> {
    let now = Time::now();
    let mut new = Vec::new();
    let mut by_status: HashMap<Option<Status>, Vec<i64>> = HashMap::new();
    for job in jobs.values() {
        if !job.is_summed_up {
            new.push(summary::ActiveModel { document_id: Set(job.id), ..Default::default() });
        }
        by_status.entry(job.last_status).or_default().push(job.id);
    }
    insert_all(summary::Entity, new, tx).await?;
    for (status, ids) in by_status {
        let change = summary::ActiveModel { last_status: Set(status), last_ended_at: Set(now), ..Default::default() };
        summary::update(ids, change, tx).await?;
    }
    for run in ended {
        if run.status.is_failure() {
            let change =
                summary::ActiveModel { last_failure_id: Set(run.id), last_failed_at: Set(now), ..Default::default() };
            summary::update(vec![run.document_id], change, tx).await?;
        }
        if run.duration() >= Some(LONG) {
            let change = summary::ActiveModel { last_long_at: Set(now), ..Default::default() };
            summary::update(vec![run.document_id], change, tx).await?;
        }
    }
    Ok(())
}

async fn count(ended: &[Run], jobs: &HashMap<i64, Job>, tx: &Transaction) -> Result<()> {
    let mut counts = HashMap::<(Time, RepoPath, Status), i64>::new();
    for (run, job) in ended.iter().filter_map(|run| Some((run, jobs.get(&run.document_id)?))) {
        let hour = run.ended_at.unwrap_or_else(Time::now).start_of_hour();
        *counts.entry((hour, job.path.folder(), run.status)).or_default() += 1;
    }
    for ((hour_at, folder, status), total) in counts {
        let addition = run_count::Entity::update_many()
            .col_expr(run_count::Column::Total, plus(run_count::Column::Total, total))
            .filter(run_count::Column::HourAt.eq(hour_at))
            .filter(run_count::Column::Folder.eq(&folder))
            .filter(run_count::Column::Status.eq(status));
        if addition.exec(tx).await?.rows_affected == 0 {
            insert_all(run_count::Entity, vec![run_count::Model { hour_at, folder, status, total }], tx).await?;
        }
    }
    Ok(())
}
