//! The column types that sea-orm does not derive by itself.

use sea_orm::sea_query::{ArrayType, ColumnType, Nullable, ValueType, ValueTypeErr};
use sea_orm::{ActiveValue, ColIdx, DbErr, IntoActiveValue, QueryResult, TryFromU64, TryGetError, TryGetable, Value};
use serde::Serialize;

use super::Lock;
use crate::RepoPath;
use crate::runs::Status;

/// A boolean in a column of numbers, which reads the same on all three databases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag(pub bool);

impl From<Flag> for Value {
    fn from(flag: Flag) -> Self {
        i64::from(flag.0).into()
    }
}

impl TryGetable for Flag {
    fn try_get_by<I: ColIdx>(row: &QueryResult, column: I) -> Result<Self, TryGetError> {
        Ok(Self(i64::try_get_by(row, column)? != 0))
    }
}

impl ValueType for Flag {
    fn try_from(value: Value) -> Result<Self, ValueTypeErr> {
        Ok(Self(<i64 as ValueType>::try_from(value)? != 0))
    }

    fn type_name() -> String {
        "Flag".into()
    }

    fn array_type() -> ArrayType {
        ArrayType::BigInt
    }

    fn column_type() -> ColumnType {
        ColumnType::BigInteger
    }
}

impl Nullable for Flag {
    fn null() -> Value {
        i64::null()
    }
}

impl IntoActiveValue<Self> for Flag {
    fn into_active_value(self) -> ActiveValue<Self> {
        ActiveValue::Set(self)
    }
}

/// The `to_str` of a type that is stored as JSON.
pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types have only texts as keys")
}

impl From<&RepoPath> for Value {
    fn from(path: &RepoPath) -> Self {
        path.as_str().into()
    }
}

/// sea-orm asks every part of a primary key whether the database could have numbered it.
macro_rules! never_numbered {
    ($($key:ty),+) => {
        $(impl TryFromU64 for $key {
            fn try_from_u64(_: u64) -> Result<Self, DbErr> {
                Err(DbErr::ConvertFromU64(stringify!($key)))
            }
        })+
    };
}

never_numbered!(Lock, RepoPath, Status);
