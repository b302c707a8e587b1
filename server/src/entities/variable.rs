//! The folders' variables.

use sea_orm::entity::prelude::*;

use crate::RepoPath;
use crate::db::prelude::Flag;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "variables")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub folder: RepoPath,
    pub name: String,
    pub secret: Flag,
    /// Encrypted, if it is secret.
    pub content: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
