//! The work that a migration has left for a process with the secret key.

use sea_orm::entity::prelude::*;

use crate::upgrade::Task;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "upgrades")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub task: Task,
    pub row_id: i64,
    pub number: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
