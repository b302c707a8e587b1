//! Who changed, started and stopped what.

use sea_orm::entity::prelude::*;

use crate::{RepoPath, Time};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "audit")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub made_at: Time,
    pub who: String,
    pub action: String,
    pub path: RepoPath,
    pub detail: String,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
