//! The Kettle repositories that daemons import again and again.

use sea_orm::ExprTrait;
use sea_orm::entity::prelude::*;

use crate::{RepoPath, Time};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "followed")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    pub folder: RepoPath,
    pub origin: String,
    pub every_seconds: i64,
    pub next_at: Time,
    pub read_at: Time,
    pub problems: String,
    /// The connection, encrypted.
    pub content: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

pub fn one_interval_after(time: Time) -> Expr {
    Column::EverySeconds.into_expr().mul(1000).add(time)
}
