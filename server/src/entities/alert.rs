//! The outbox, and then the history. An alert stands for itself and for the like events that were grouped into it.

use sea_orm::entity::prelude::*;

use crate::Time;
use crate::alerts::Event;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "alerts")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub channel_id: i64,
    /// 0 when it concerns no job.
    pub document_id: i64,
    /// 0 when it concerns no run.
    pub run_id: i64,
    pub event: Event,
    pub detail: String,
    pub occurrences: i64,
    pub attempts: i64,
    pub created_at: Time,
    pub send_at: Option<Time>,
    pub sent_at: Option<Time>,
    /// When the outage that it tells of ended.
    pub ended_at: Option<Time>,
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(belongs_to = "super::document::Entity", from = "Column::DocumentId", to = "super::document::Column::Id")]
    Document,
    #[sea_orm(belongs_to = "super::channel::Entity", from = "Column::ChannelId", to = "super::channel::Column::Id")]
    Channel,
}

impl Related<super::document::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Document.def()
    }
}

impl Related<super::channel::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Channel.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

pub async fn update(id: i64, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<()> {
    Entity::update_many().set(change).filter(Column::Id.eq(id)).exec(on).await?;
    Ok(())
}
