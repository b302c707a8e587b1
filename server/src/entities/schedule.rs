//! One of `cron`, `every_seconds` and `after_id` says when a schedule fires.

use sea_orm::entity::prelude::*;

use crate::Time;
use crate::db::prelude::Flag;
use crate::runs::{Params, Target};
use crate::schedules::{Missed, Overlap};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "schedules")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub document_id: i64,
    pub cron: Option<String>,
    pub every_seconds: Option<i64>,
    pub after_id: Option<i64>,
    pub timezone: String,
    pub calendar: Option<String>,
    pub missed: Missed,
    pub overlap: Overlap,
    pub params: Params,
    pub target: Option<Target>,
    pub from_start_entry: Flag,
    pub enabled: Flag,
    pub next_fire_at: Option<Time>,
    pub created_at: Time,
    /// None unless its job has been stopped since it was last switched.
    pub was_on_at_stop: Option<Flag>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(belongs_to = "super::document::Entity", from = "Column::DocumentId", to = "super::document::Column::Id")]
    Document,
    #[sea_orm(belongs_to = "super::document::Entity", from = "Column::AfterId", to = "super::document::Column::Id")]
    Leader,
    #[sea_orm(belongs_to = "super::calendar::Entity", from = "Column::Calendar", to = "super::calendar::Column::Name")]
    Calendar,
}

impl Related<super::document::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Document.def()
    }
}

impl Related<super::calendar::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Calendar.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

pub async fn update(id: i64, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<()> {
    Entity::update_many().set(change).filter(Column::Id.eq(id)).exec(on).await?;
    Ok(())
}
