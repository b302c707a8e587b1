//! Where alerts go.

use sea_orm::entity::prelude::*;

use crate::RepoPath;
use crate::alerts::Events;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "channels")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub name: String,
    pub folder: RepoPath,
    pub events: Events,
    /// Its receiver, encrypted.
    pub content: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
