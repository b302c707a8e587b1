//! The fires whose own work is still to be done.
//!
//! A run that is told its planned time does that time's work, and no later run makes up for it. So a fire of such a
//! schedule that is skipped or fails stays a gap, until a run for that very fire succeeds.

use std::collections::HashSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::{Schedule, Timetable};
use crate::db::prelude::*;
use crate::entities::{document, gap, run, schedule, summary};
use crate::runs::{Run, Status};
use crate::subjects::Schedules;
use crate::{RepoPath, Result, Role, Time};

const MAX_LISTED: u64 = 100;

/// A stretch of fires that follow each other.
#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "gap::Entity")]
pub struct Gap {
    pub schedule_id: i64,
    #[sea_orm(from_expr = "document::Column::Path")]
    pub path: RepoPath,
    pub first_at: Time,
    pub last_at: Time,
    /// False if they were skipped.
    #[sea_orm(from_expr = "is_set(gap::Column::HasFailed)")]
    pub has_failed: bool,
}

#[derive(Clone, Copy, DerivePartialModel)]
#[sea_orm(entity = "gap::Entity")]
struct Stretch {
    first_at: Time,
    last_at: Time,
    #[sea_orm(from_expr = "is_set(gap::Column::HasFailed)")]
    has_failed: bool,
}

impl Stretch {
    /// What is left of it without one fire.
    fn without(self, fire: Time, timetable: &Timetable) -> impl Iterator<Item = Self> {
        let before = timetable.at_or_before(Time(fire.0 - 1)).map(|last_at| Self { last_at, ..self });
        let after = timetable.after(fire).map(|first_at| Self { first_at, ..self });
        before.into_iter().chain(after).filter(|rest| rest.first_at <= rest.last_at)
    }
}

impl Schedule {
    /// Notes that the fires from `first_at` to `last_at` were skipped. Needs the dispatch lock.
    pub(crate) async fn note_skipped(&self, first_at: Time, last_at: Time, tx: &Transaction) -> Result<()> {
        self.open_gap(Stretch { first_at, last_at, has_failed: false }, tx).await
    }

    /// Joins it to the gap that ends with the fire before, so that a long outage is one row.
    async fn open_gap(&self, mut new: Stretch, tx: &Transaction) -> Result<()> {
        let previous_fire = self.timetable()?.at_or_before(Time(new.first_at.0 - 1));
        if let Some(fire) = previous_fire
            && let Some(before) = self.gap_at(fire, tx).await?
            && before.has_failed == new.has_failed
        {
            new.first_at = before.first_at;
            new.last_at = new.last_at.max(before.last_at);
        }
        self.delete_gap(new, tx).await?;
        self.insert_gap(new, tx).await
    }

    async fn close_gap_at(&self, fire: Time, tx: &Transaction) -> Result<()> {
        let Some(gap) = self.gap_at(fire, tx).await? else { return Ok(()) };
        self.delete_gap(gap, tx).await?;
        for rest in gap.without(fire, &self.timetable()?) {
            self.insert_gap(rest, tx).await?;
        }
        Ok(())
    }

    async fn gap_at(&self, fire: Time, tx: &Transaction) -> Result<Option<Stretch>> {
        let gap = gap::Entity::find()
            .filter(gap::Column::ScheduleId.eq(self.id))
            .filter(gap::Column::FirstAt.lte(fire))
            .filter(gap::Column::LastAt.gte(fire))
            .order_by_desc(gap::Column::FirstAt);
        Ok(gap.into_partial_model().one(tx).await?)
    }

    async fn insert_gap(&self, Stretch { first_at, last_at, has_failed }: Stretch, tx: &Transaction) -> Result<()> {
        let row = gap::Model { schedule_id: self.id, first_at, last_at, has_failed: Flag(has_failed) };
        insert_all(gap::Entity, vec![row], tx).await
    }

    async fn delete_gap(&self, gap: Stretch, tx: &Transaction) -> Result<()> {
        gap::Entity::delete_by_id((self.id, gap.first_at)).exec(tx).await?;
        Ok(())
    }
}

/// Opens and closes gaps for runs that have ended and are not retried. Needs the dispatch lock.
pub(crate) async fn note_ends(ended: &[&Run], tx: &Transaction) -> Result<()> {
    let with_gaps: Vec<i64> = gap::Entity::find().distinct().values_of(gap::Column::ScheduleId).all(tx).await?;
    let may_matter =
        |run: &&&Run| run.schedule_id.is_some_and(|id| run.status != Status::Succeeded || with_gaps.contains(&id));
    let runs: Vec<&Run> = ended.iter().filter(may_matter).copied().collect();
    if runs.is_empty() {
        return Ok(());
    }
    let ids = runs.iter().filter_map(|run| run.schedule_id);
    let schedules = Schedule::all(Schedule::select().filter(among(schedule::Column::Id, ids)), tx).await?;
    for run in runs {
        let schedule = schedules.iter().find(|schedule| Some(schedule.id) == run.schedule_id);
        // This host may lack the schedule's time zone, and the other runs must be settled all the same.
        let schedule = schedule.filter(|schedule| schedule.timetable().is_ok());
        let (Some(schedule), Some(fire)) = (schedule, run.planned_at) else { continue };
        let leaves_gap = run.status != Status::Succeeded && (schedule.is_dated() || run.backfill_id.is_some());
        if leaves_gap || run.status == Status::Succeeded {
            schedule.close_gap_at(fire, tx).await?;
        }
        if leaves_gap {
            schedule
                .open_gap(Stretch { first_at: fire, last_at: fire, has_failed: run.status.is_failure() }, tx)
                .await?;
        }
    }
    Ok(())
}

/// These jobs have not recovered, whatever their later runs do.
pub(crate) async fn documents_with_failed_fires(tx: &Transaction) -> Result<HashSet<i64>> {
    let failed = gap::Entity::find().inner_join(schedule::Entity).filter(gap::Column::HasFailed.eq(true));
    Ok(failed.distinct().values_of(schedule::Column::DocumentId).all(tx).await?.into_iter().collect())
}

impl Schedules {
    fn visible_gaps(&self) -> Select<gap::Entity> {
        gap::Entity::find()
            .inner_join(schedule::Entity)
            .join(JoinType::InnerJoin, schedule::Relation::Document.def())
            .filter(document::is_live())
            .filter(self.session.visible(document::Column::Path))
    }

    /// The latest hundred, of one schedule or of all that the user may see.
    pub async fn gaps(&self, schedule_id: Option<i64>) -> Result<Vec<Gap>> {
        let gaps = self.visible_gaps().apply_if(schedule_id, |gaps, id| gaps.filter(gap::Column::ScheduleId.eq(id)));
        Ok(gaps.order_by_desc(gap::Column::LastAt).limit(MAX_LISTED).into_partial_model().all(&self.server.db).await?)
    }

    pub(crate) async fn count_gaps(&self) -> Result<u64> {
        Ok(self.visible_gaps().count(&self.server.db).await?)
    }

    /// For work that was done in another way, or is not needed. The job has then recovered, if its last run succeeded.
    pub async fn dismiss_gaps(&self, schedule_id: i64) -> Result<()> {
        let schedule = self.schedule(schedule_id).await?;
        self.session.require(Role::Operator, &schedule.path)?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let deletion = gap::Entity::delete_many().filter(gap::Column::ScheduleId.eq(schedule_id));
        let count = deletion.exec(&tx).await?.rows_affected;
        let last: Option<Status> = run::latest_of(schedule.document_id)
            .filter(among(run::Column::Status, [Status::Succeeded, Status::Failed, Status::Interrupted]))
            .values_of(run::Column::Status)
            .one(&tx)
            .await?;
        let has_others = documents_with_failed_fires(&tx).await?.contains(&schedule.document_id);
        if last == Some(Status::Succeeded) && !has_others {
            let recovered = summary::ActiveModel { last_status: Set(Some(Status::Succeeded)), ..Default::default() };
            summary::update(vec![schedule.document_id], recovered, &tx).await?;
            crate::alerts::end_outage(schedule.document_id, &tx).await?;
        }
        self.session.commit(tx, "gaps.dismiss", &schedule.path, format!("#{schedule_id}: {count}")).await
    }
}
