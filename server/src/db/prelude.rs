//! What a file with queries imports.
//!
//! `ExprTrait` is left out on purpose: it makes `max` and `min` ambiguous for numbers and times.

pub(crate) use sea_orm::sea_query::{Expr, all, any};
pub(crate) use sea_orm::{
    ColumnTrait, Condition, ConnectionTrait, DerivePartialModel, DeriveValueType, EntityTrait, JoinType,
    PaginatorTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait, RelationTrait, Select, SelectExt, Set,
};

pub(crate) use super::expressions::*;
pub(crate) use super::reading::SelectColumns;
pub(crate) use super::values::{Flag, to_json};
pub(crate) use super::writing::{insert_all, require_found, upsert};
pub(crate) use super::{Database, Lock, Transaction};
