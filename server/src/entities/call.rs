//! What the latest versions call. A call that only a run can tell has neither callee nor object id.

use sea_orm::entity::prelude::*;

use crate::RepoPath;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "calls")]
pub struct Model {
    /// The table has no key, but sea-orm needs one.
    #[sea_orm(primary_key, auto_increment = false)]
    pub document_id: i64,
    pub callee: Option<RepoPath>,
    pub callee_object_id: Option<String>,
    /// The name as it is written, unless it starts at the caller's folder.
    pub outside_name: Option<String>,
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
