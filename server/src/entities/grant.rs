//! Who has which role on which folder.

use sea_orm::entity::prelude::*;

use crate::accounts::HolderKind;
use crate::{RepoPath, Role};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "grants")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub holder_kind: HolderKind,
    pub holder: String,
    pub path: RepoPath,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
