//! Running a schedule's past fires on request.

use std::collections::HashMap;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Overlap, Schedule};
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{backfill, run};
use crate::runs::{self, Cause, Commits, Queued, Status};
use crate::subjects::Schedules;
use crate::{Error, Result, Role, Time};

const MAX_FIRES: usize = 10_000;
const MAX_LISTED: u64 = 20;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewBackfill {
    /// A date, or a date and time, in the schedule's zone unless it has an offset.
    pub from: String,
    /// The last date or time, in the same form.
    pub to: String,
    /// Also runs the fires that have succeeded.
    #[serde(default)]
    pub again: bool,
    #[serde(default)]
    pub confirm: Consent,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Backfilled {
    /// None when no fire was left to run.
    pub id: Option<i64>,
    pub runs: usize,
    /// The fires that have succeeded or still run.
    pub skipped: usize,
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "backfill::Entity")]
pub struct Backfill {
    pub id: i64,
    pub first_at: Time,
    pub last_at: Time,
    pub started_by: Option<String>,
    /// How many of its runs are queued or under way.
    #[sea_orm(from_expr = "run::Column::Id.count()")]
    pub unfinished: i64,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "run::Entity")]
struct EarlierRun {
    id: i64,
    planned_at: Time,
    status: Status,
    commits: Option<Commits>,
}

fn instant(field: &'static str, text: &str, zone: &TimeZone, time_of_day: jiff::civil::Time) -> Result<Time> {
    let text = text.trim();
    let local = match text.contains(':') {
        true => text.parse::<DateTime>(),
        false => text.parse::<Date>().map(|day| day.to_datetime(time_of_day)),
    };
    let instant = text.parse::<jiff::Timestamp>().or_else(|_| zone.to_timestamp(local?));
    instant.map(Time::from).map_err(|_| Error::invalid(field, format!("{text:?} is not a date such as 2026-01-31")))
}

/// The runs that the schedule has had for each fire in a range, oldest first.
async fn earlier_runs(id: i64, from: Time, to: Time, tx: &Transaction) -> Result<HashMap<Time, Vec<EarlierRun>>> {
    let runs: Vec<EarlierRun> = run::Entity::find()
        .filter(run::Column::ScheduleId.eq(id))
        .filter(run::Column::PlannedAt.between(from, to))
        .order_by_asc(run::Column::Id)
        .into_partial_model()
        .all(tx)
        .await?;
    let mut by_fire: HashMap<Time, Vec<EarlierRun>> = HashMap::new();
    for run in runs {
        by_fire.entry(run.planned_at).or_default().push(run);
    }
    Ok(by_fire)
}

/// Takes out the fires that need no run, and says what running the others repeats.
fn sort_out(fires: &mut Vec<Time>, earlier: &HashMap<Time, Vec<EarlierRun>>, again: bool) -> Effects {
    let runs_of = |fire: &Time| earlier.get(fire).into_iter().flatten();
    let all = fires.len();
    fires.retain(|fire| {
        let last = runs_of(fire).rfind(|run| run.status != Status::Stopped);
        let has_succeeded = last.is_some_and(|run| run.status == Status::Succeeded);
        !runs_of(fire).any(|run| run.status.is_unfinished()) && (again || !has_succeeded)
    });
    let mut effects = Effects::default();
    effects.add(Risk::Expected, Effect::Backfills { runs: fires.len(), skipped: all - fires.len() });
    let mut repeated = Commits::default();
    for run in fires.iter().flat_map(runs_of) {
        match &run.commits {
            Some(commits) => repeated.add(commits),
            None if run.status.is_failure() => effects.add(Risk::Expected, Effect::WritesUnknownAgain(run.id)),
            None => {}
        }
    }
    repeated.tell_repeating(if again { Risk::Expected } else { Risk::Surprising }, &mut effects);
    effects
}

impl Schedules {
    /// Queues a run for each fire in the range that has not succeeded. They take turns, oldest first, unless the
    /// schedule allows overlap; they hold up none of its regular fires.
    pub async fn backfill(&self, id: i64, new: &NewBackfill) -> Result<Backfilled> {
        let schedule = self.schedule(id).await?;
        self.session.require(Role::Operator, &schedule.path)?;
        let timetable = schedule.timetable()?;
        let from = instant("from", &new.from, timetable.zone(), jiff::civil::Time::MIN)?;
        let to = instant("to", &new.to, timetable.zone(), jiff::civil::Time::MAX)?.min(Time::now());
        let in_range = timetable.fires(Time(from.0 - 1)).take_while(|fire| *fire <= to);
        let mut fires: Vec<Time> = in_range.take(MAX_FIRES + 1).collect();
        let all = fires.len();
        if !(1..=MAX_FIRES).contains(&all) {
            return Err(Error::invalid("to", format!("the range must hold from 1 to {MAX_FIRES} past fires")));
        }
        let publication = self.session.repository().publish_first_versions(&schedule.path).await?;
        // Under the lock, so that a second click finds the runs of the first.
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let earlier = earlier_runs(id, from, to, &tx).await?;
        new.confirm.require(sort_out(&mut fires, &earlier, new.again))?;
        let backfill_id = self.queue_backfill(&schedule, &fires, publication, &tx).await?;
        self.session.commit(tx, "backfill", &schedule.path, format!("{} runs, {from} to {to}", fires.len())).await?;
        Ok(Backfilled { id: backfill_id, runs: fires.len(), skipped: all - fires.len() })
    }

    async fn queue_backfill(
        &self,
        schedule: &Schedule,
        fires: &[Time],
        publication: i64,
        tx: &Transaction,
    ) -> Result<Option<i64>> {
        let (Some(first), Some(last)) = (fires.first(), fires.last()) else { return Ok(None) };
        let row = backfill::ActiveModel {
            schedule_id: Set(schedule.id),
            first_at: Set(*first),
            last_at: Set(*last),
            started_by: Set(Some(self.session.name().into())),
            ..Default::default()
        };
        let id = backfill::Entity::insert(row).exec(tx).await?.last_insert_id;
        let timetable = schedule.timetable()?;
        let mut runs = Vec::new();
        for fire in fires {
            runs.push(Queued {
                cause: Cause::Backfill,
                backfill_id: Some(id),
                lane: (schedule.overlap != Overlap::Allow).then_some(-schedule.id),
                started_by: Some(self.session.name().into()),
                ..schedule.run_at(*fire, timetable.zone(), publication)?
            });
        }
        runs::queue(runs, tx).await?;
        Ok(Some(id))
    }

    /// A schedule's backfills that have not ended, newest first.
    pub async fn backfills(&self, schedule_id: i64) -> Result<Vec<Backfill>> {
        self.schedule(schedule_id).await?;
        let backfills = backfill::Entity::find()
            .inner_join(run::Entity)
            .filter(run::is_unfinished())
            .filter(backfill::Column::ScheduleId.eq(schedule_id))
            .group_by(backfill::Column::Id)
            .group_by(backfill::Column::FirstAt)
            .group_by(backfill::Column::LastAt)
            .group_by(backfill::Column::StartedBy)
            .order_by_desc(backfill::Column::Id)
            .limit(MAX_LISTED);
        Ok(backfills.into_partial_model().all(&self.server.db).await?)
    }

    /// Ends its queued runs, and returns their number. One under way goes on: a stop would leave its day half done.
    pub async fn cancel_backfill(&self, id: i64) -> Result<u64> {
        let backfill = backfill::Entity::find_by_id(id).one(&self.server.db).await?;
        let path = self.schedule(backfill.ok_or_else(|| Error::Missing(format!("#{id}")))?.schedule_id).await?.path;
        self.session.require(Role::Operator, &path)?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let count =
            runs::request_stop(all![run::has_status(Status::Queued), run::Column::BackfillId.eq(id)], &tx).await?;
        self.session.commit(tx, "backfill.cancel", &path, format!("#{id}: {count} runs")).await?;
        Ok(count)
    }
}
