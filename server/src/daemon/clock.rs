//! What waits for a time that a wrong clock had set must not go on waiting once the clock is put right.

use std::time::{Duration, Instant};

use crate::db::prelude::*;
use crate::entities::{alert, fire, followed, run, schedule};
use crate::runs::Status;
use crate::schedules::Schedule;
use crate::{Result, Time};

/// A smaller step back is waited out, and so is the difference between two daemons' clocks.
const TOLERANCE: Duration = Duration::from_secs(10);
/// Also without a step, since the wrong clock may have been another process's.
const LOOK_EVERY: Duration = Duration::from_secs(60);
/// Above the longest wait between two tries of an alert.
const LONGEST_RETRY: Duration = Duration::from_secs(3 * 3600);

#[derive(Default)]
pub(super) struct Clock {
    looked: Option<(Instant, Time)>,
}

impl Clock {
    pub async fn follow(&mut self, db: &Database) -> Result<()> {
        let now = (Instant::now(), Time::now());
        if let Some((instant, time)) = &mut self.looked {
            // A step forward counts from here on, so that the step back from it is seen.
            *time = now.1.minus(instant.elapsed()).max(*time);
            let step = time.plus(instant.elapsed()).since(now.1);
            if step > TOLERANCE {
                tracing::warn!("the clock has gone back by {} seconds", step.as_secs());
            } else if instant.elapsed() < LOOK_EVERY {
                return Ok(());
            }
        }
        let tx = db.lock(Lock::Dispatch).await?;
        bring_back_schedules(&tx).await?;
        bring_back_waits(&tx).await?;
        tx.commit().await?;
        self.looked = Some(now);
        Ok(())
    }
}

async fn bring_back_schedules(tx: &Transaction) -> Result<()> {
    let schedules = Schedule::all(Schedule::select().filter(schedule::Column::Enabled.eq(true)), tx).await?;
    let now = Time::now();
    for schedule in schedules {
        let Ok(timetable) = schedule.timetable() else { continue };
        let is_ahead = |first: Time| schedule.next_fire_at.is_none_or(|next| next.since(first) > TOLERANCE);
        if timetable.after(now).is_some_and(is_ahead) {
            fire::Entity::update_many()
                .set(fire::ActiveModel { missed_until: Set(timetable.at_or_before(now)), ..Default::default() })
                .filter(fire::Column::ScheduleId.eq(schedule.id))
                .filter(fire::Column::MissedUntil.gt(now))
                .exec(tx)
                .await?;
            schedule.plan(true, tx).await?;
        }
    }
    Ok(())
}

/// Queued runs, alerts, and the imports from Kettle.
async fn bring_back_waits(tx: &Transaction) -> Result<()> {
    use sea_orm::ExprTrait;

    let now = Time::now();
    let ahead = now.plus(TOLERANCE);
    // MySQL sets the columns in order, so the wait is worked out before `queued_at` changes.
    let wait = run::Column::NotBefore.into_expr().sub(run::Column::QueuedAt.into_expr());
    run::Entity::update_many()
        .col_expr(run::Column::NotBefore, wait.add(now))
        .col_expr(run::Column::QueuedAt, now.into())
        .filter(run::has_status(Status::Queued))
        .filter(run::Column::QueuedAt.gt(ahead))
        .exec(tx)
        .await?;
    alert::Entity::update_many()
        .col_expr(alert::Column::SendAt, now.into())
        .filter(alert::Column::SendAt.gt(ahead))
        .filter(any![alert::Column::CreatedAt.gt(ahead), alert::Column::SendAt.gt(now.plus(LONGEST_RETRY))])
        .exec(tx)
        .await?;
    // The quiet time counts from it.
    alert::Entity::update_many()
        .col_expr(alert::Column::CreatedAt, now.into())
        .filter(alert::Column::CreatedAt.gt(ahead))
        .exec(tx)
        .await?;
    followed::Entity::update_many()
        .col_expr(followed::Column::NextAt, now.into())
        .filter(greater(followed::Column::NextAt, followed::one_interval_after(ahead)))
        .exec(tx)
        .await?;
    Ok(())
}
