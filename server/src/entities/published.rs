//! What each publication changed.

use sea_orm::QueryOrder;
use sea_orm::entity::prelude::*;

use crate::RepoPath;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "published")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub publication: i64,
    #[sea_orm(primary_key, auto_increment = false)]
    pub path: RepoPath,
    pub document_id: i64,
    /// None if the path was withdrawn.
    pub version: Option<i64>,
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

/// What was at a path as of a publication, joined to its document, the latest first.
pub fn as_of(path: &RepoPath, publication: i64) -> Select<Entity> {
    Entity::find()
        .inner_join(super::document::Entity)
        .filter(Column::Path.eq(path))
        .filter(Column::Publication.lte(publication))
        .order_by_desc(Column::Publication)
}
