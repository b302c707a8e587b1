//! What each file or folder was when it last came from a Kettle database repository.

use sea_orm::entity::prelude::*;

use crate::RepoPath;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "imports")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub path: RepoPath,
    pub origin: String,
    /// Empty for a folder.
    pub sha256: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
