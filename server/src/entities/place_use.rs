//! The tables, files and connections that the latest versions read or write.

use sea_orm::entity::prelude::*;

use crate::db::prelude::Flag;
use crate::lineage::PlaceKind;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "place_uses")]
pub struct Model {
    /// The table has no key, but sea-orm needs one.
    #[sea_orm(primary_key, auto_increment = false)]
    pub document_id: i64,
    pub kind: PlaceKind,
    pub place: String,
    pub schema_name: String,
    pub connection_name: String,
    pub writes: Flag,
    pub step: String,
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
