//! What became of each planned fire.

use serde::Serialize;
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::entities::{fire, run};
use crate::named::named;
use crate::subjects::Schedules;
use crate::{Result, Time};

named! {
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum FireOutcome {
        Ran = "ran",
        /// Ran, but well after its time.
        Late = "late",
        /// Skipped, because the schedule's previous run had not ended.
        Overlapped = "overlapped",
        /// Skipped by the rule for missed fires, because no daemon was there in time.
        Missed = "missed",
        /// Skipped, because the job that it follows ended on a day off.
        DayOff = "day-off",
    }
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "fire::Entity")]
pub struct Fire {
    pub planned_at: Time,
    pub outcome: FireOutcome,
    /// The last of a stretch of missed fires.
    pub missed_until: Option<Time>,
    #[sea_orm(from_expr = "first_run()")]
    pub run_id: Option<i64>,
}

/// The id of the run that a fire queued.
fn first_run() -> Expr {
    let runs = run::Entity::find()
        .filter(same(run::Column::ScheduleId, fire::Column::ScheduleId))
        .filter(same(run::Column::PlannedAt, fire::Column::PlannedAt))
        .filter(run::is_fired());
    runs.subquery_of(run::Column::Id.min()).into()
}

impl Schedules {
    /// Newest first.
    pub async fn fires(&self, id: i64, limit: u16) -> Result<Vec<Fire>> {
        self.schedule(id).await?;
        let fires = fire::Entity::find().filter(fire::Column::ScheduleId.eq(id)).order_by_desc(fire::Column::PlannedAt);
        Ok(fires.limit(u64::from(limit.min(1000))).into_partial_model().all(&self.server.db).await?)
    }
}
