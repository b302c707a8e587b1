//! Users are disabled, never deleted.

use sea_orm::entity::prelude::*;

use crate::Time;
use crate::accounts::Source;
use crate::db::prelude::Flag;

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "users")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub name: String,
    pub source: Source,
    /// The login provider's lasting id for them.
    pub subject: Option<String>,
    pub password_hash: Option<String>,
    pub disabled: Flag,
    pub created_at: Time,
    /// When the login provider last knew them.
    pub confirmed_at: Time,
    /// When to ask the login provider again.
    pub check_at: Time,
    /// OpenID Connect's, encrypted.
    pub refresh_token: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}
