//! The columns that the latest versions fill from others.

use sea_orm::entity::prelude::*;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "column_flows")]
pub struct Model {
    /// The table has no key, but sea-orm needs one.
    #[sea_orm(primary_key, auto_increment = false)]
    pub document_id: i64,
    pub from_place: String,
    pub from_schema: String,
    pub from_connection: String,
    pub from_column: String,
    pub to_place: String,
    pub to_schema: String,
    pub to_connection: String,
    pub to_column: String,
    pub steps: String,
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
