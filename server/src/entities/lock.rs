//! A transaction that must be alone of its kind begins by updating its row.

use sea_orm::entity::prelude::*;

use crate::db::Lock;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "locks")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub name: Lock,
    /// Those of the settings tell daemons to load them again.
    pub turns: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
