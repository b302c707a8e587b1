//! Runs whose end has not yet had its consequences: retries, the jobs that follow, alerts and counts.

use sea_orm::entity::prelude::*;
use sea_orm::{QueryOrder, QuerySelect};

use crate::db::prelude::Flag;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "endings")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub run_id: i64,
    /// Its daemon was lost, and what it may have committed has yet to be worked out.
    pub is_unsure: Flag,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

/// The ids of the oldest runs that are unsure, or of the oldest others.
pub async fn first_runs(is_unsure: bool, limit: u64, on: &impl ConnectionTrait) -> crate::Result<Vec<i64>> {
    let endings = Entity::find().filter(Column::IsUnsure.eq(is_unsure)).order_by_asc(Column::RunId).limit(limit);
    Ok(endings.all(on).await?.into_iter().map(|ending| ending.run_id).collect())
}
