//! A job as it stood before an entry that failed.

use sea_orm::entity::prelude::*;

use crate::runs::{Commits, Places};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "checkpoints")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub run_id: i64,
    pub entry: String,
    pub places: Option<Places>,
    pub repeats: Option<Commits>,
    /// Its variables and results, encrypted.
    pub content: Vec<u8>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
