//! What a job's Start and Stop do to its schedules.

use super::Schedule;
use super::edit::Checked;
use crate::Result;
use crate::db::prelude::*;
use crate::entities::schedule;

/// Turns on those of a job's `schedules` that Stop turned off, or `all`, and makes those from its Start entry match
/// `timers`. Schedules of the job's own take the place of that timer, or the job would fire on both.
pub(crate) async fn turn_on(
    document_id: i64,
    schedules: Vec<Schedule>,
    mut timers: Vec<Checked>,
    all: bool,
    tx: &Transaction,
) -> Result<()> {
    if schedules.iter().any(|schedule| !schedule.from_start_entry) {
        timers.clear();
    }
    for schedule in schedules {
        if schedule.from_start_entry {
            let Some(timer) = timers.extract_if(.., |timer| timer.has_times_of(&schedule)).last() else {
                super::edit::delete(schedule.id, tx).await?;
                continue;
            };
            if !timer.params().is_empty() {
                let change = schedule::ActiveModel { params: Set(timer.params().clone()), ..Default::default() };
                schedule::update(schedule.id, change, tx).await?;
            }
        }
        if all || schedule.was_on_at_stop == Some(true) {
            schedule.switch(true, tx).await?;
        }
    }
    for timer in timers {
        timer.insert(document_id, true, tx).await?;
    }
    Ok(())
}

/// Turns off the schedules of these documents, and notes which were on. Needs the dispatch lock.
pub(crate) async fn turn_off(document_ids: Vec<i64>, tx: &Transaction) -> Result<()> {
    // MySQL sets the columns in order, so this one must come before `enabled`.
    let was_on = coalesce(schedule::Column::WasOnAtStop, schedule::Column::Enabled);
    schedule::Entity::update_many()
        .col_expr(schedule::Column::WasOnAtStop, was_on)
        .set(schedule::ActiveModel { enabled: Set(Flag(false)), next_fire_at: Set(None), ..Default::default() })
        .filter(among(schedule::Column::DocumentId, document_ids))
        .exec(tx)
        .await?;
    Ok(())
}
