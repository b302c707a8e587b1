//! The ledger of planned fires. Its key makes a double fire impossible.

use sea_orm::entity::prelude::*;

use crate::Time;
use crate::schedules::FireOutcome;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "fires")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub schedule_id: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub planned_at: Time,
    pub outcome: FireOutcome,
    /// The last of a stretch of missed fires.
    pub missed_until: Option<Time>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
