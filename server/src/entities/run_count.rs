//! How many runs ended in each hour. Rights go by folder, so this is fine enough for any reader.

use sea_orm::entity::prelude::*;

use crate::runs::Status;
use crate::{RepoPath, Time};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "run_counts")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub hour_at: Time,
    #[sea_orm(primary_key, auto_increment = false)]
    pub folder: RepoPath,
    #[sea_orm(primary_key, auto_increment = false)]
    pub status: Status,
    pub total: i64,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
