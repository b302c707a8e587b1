//! What each slave server last said of itself.

use sea_orm::entity::prelude::*;

use crate::RepoPath;
use crate::slaves::Check;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "slave_checks")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub path: RepoPath,
    pub report: Check,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
