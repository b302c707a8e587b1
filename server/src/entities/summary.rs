//! Sums up a document's runs, so that lists need not read them.

use sea_orm::entity::prelude::*;

use crate::Time;
use crate::db::prelude::among;
use crate::runs::Status;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "summaries")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub document_id: i64,
    /// A stopped run does not change it.
    pub last_status: Option<Status>,
    pub last_ended_at: Time,
    pub last_failure_id: i64,
    pub last_failed_at: Time,
    pub last_long_at: Time,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(belongs_to = "super::document::Entity", from = "Column::DocumentId", to = "super::document::Column::Id")]
    Document,
}

impl Related<super::document::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Document.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

/// Its job has failed, and has not recovered.
pub fn is_failing() -> Expr {
    Column::LastStatus.ne(Status::Succeeded)
}

pub async fn update(document_ids: Vec<i64>, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<()> {
    Entity::update_many().set(change).filter(among(Column::DocumentId, document_ids)).exec(on).await?;
    Ok(())
}
