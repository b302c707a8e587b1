//! Deletes old runs, a little at a time, so that the scheduler never waits long for the repository.

use std::time::{Duration, Instant};

use crate::db::prelude::*;
use crate::entities::{alert, checkpoint, fire, log_chunk, run, run_count, schedule, summary, warning};
use crate::settings::Settings;
use crate::{Result, Server, Time};

const SWEEP_EVERY: Duration = Duration::from_secs(600);
/// A sweep also follows a change of the settings, which is looked for this often.
const LOOK_EVERY: Duration = Duration::from_secs(3);
const RUNS_AT_ONCE: u64 = 250;
const PAUSE: Duration = Duration::from_millis(10);
/// A clock that jumps ahead is followed at this pace at most, so that one that is wrong for a while deletes little.
const FASTEST_CLOCK: u32 = 10;

pub(super) async fn sweep_for_ever(server: Server) {
    let mut last_sweep: Option<(Instant, (i64, i64))> = None;
    let mut now = Time::now();
    let mut looked = Instant::now();
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        now = Time::now().min(now.plus(FASTEST_CLOCK * looked.elapsed()));
        looked = Instant::now();
        let Ok(settings) = Settings::load(&server.db).await else { continue };
        let limits = (settings.keep_days, settings.keep_runs);
        if last_sweep.is_none_or(|(at, swept)| swept != limits || at.elapsed() > SWEEP_EVERY) {
            last_sweep = Some((Instant::now(), limits));
            if let Err(error) = sweep(&server.db, &settings, now).await {
                tracing::error!("cannot delete old runs: {error}");
            }
        }
    }
}

pub(super) async fn sweep(db: &Database, settings: &Settings, now: Time) -> Result<()> {
    let oldest = now.plus_seconds(-settings.keep_days * 86_400);
    for id in summary::Entity::find().values_of(summary::Column::DocumentId).all(db).await? {
        sweep_job(db, id, oldest, settings.keep_runs as u64).await?;
        tokio::time::sleep(PAUSE).await;
    }
    let tx = db.begin().await?;
    run_count::Entity::delete_many().filter(run_count::Column::HourAt.lt(oldest)).exec(&tx).await?;
    warning::Entity::delete_many().filter(warning::Column::LastAt.lt(oldest)).exec(&tx).await?;
    let finished_alerts = alert::Entity::delete_many().filter(alert::Column::SendAt.is_null());
    finished_alerts.filter(alert::Column::CreatedAt.lt(oldest)).exec(&tx).await?;
    tx.commit().await
}

/// A job keeps its latest run however old that is.
async fn sweep_job(db: &Database, document_id: i64, oldest: Time, keep: u64) -> Result<()> {
    let nth_latest = |skip: u64| run::latest_of(document_id).offset(skip).values_of::<i64>(run::Column::Id);
    let latest = nth_latest(0).one(db).await?;
    let last_surplus = nth_latest(keep).one(db).await?;
    loop {
        let mut expired: Vec<(i64, Time)> = run::Entity::find()
            .filter(run::Column::DocumentId.eq(document_id))
            .filter(not(run::is_unfinished()))
            .order_by_asc(run::Column::DocumentId)
            .order_by_asc(run::Column::Id)
            .limit(RUNS_AT_ONCE)
            .pairs_of(run::Column::Id, run::Column::QueuedAt)
            .all(db)
            .await?;
        expired.retain(|(id, queued_at)| Some(*id) <= last_surplus || (*queued_at < oldest && Some(*id) < latest));
        let Some(until) = expired.iter().map(|(_, queued_at)| *queued_at).max() else { return Ok(()) };
        delete(db, document_id, expired.into_iter().map(|(id, _)| id).collect(), until).await?;
        tokio::time::sleep(PAUSE).await;
    }
}

/// The ledger reaches as far back as the runs do.
async fn delete(db: &Database, document_id: i64, ids: Vec<i64>, until: Time) -> Result<()> {
    let tx = db.begin().await?;
    log_chunk::Entity::delete_many().filter(among(log_chunk::Column::RunId, ids.clone())).exec(&tx).await?;
    checkpoint::Entity::delete_many().filter(among(checkpoint::Column::RunId, ids.clone())).exec(&tx).await?;
    run::Entity::delete_many().filter(among(run::Column::Id, ids)).exec(&tx).await?;
    let schedules = schedule::Entity::find().filter(schedule::Column::DocumentId.eq(document_id));
    let schedules: Vec<i64> = schedules.values_of(schedule::Column::Id).all(&tx).await?;
    fire::Entity::delete_many()
        .filter(among(fire::Column::ScheduleId, schedules))
        .filter(fire::Column::PlannedAt.lte(until))
        .exec(&tx)
        .await?;
    tx.commit().await
}
