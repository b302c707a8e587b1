//! The conditions and expressions that many queries share.

use sea_orm::sea_query::{BinOper, Expr, Func, SelectStatement};
use sea_orm::{Condition, ConnectionTrait, DbBackend, ExprTrait, IntoSimpleExpr, QueryTrait, Value};

use crate::RepoPath;

/// A value of the program's own, written into the statement. Whatever a user gave is bound instead.
pub(crate) fn constant(value: impl Into<Value>) -> Expr {
    Expr::Constant(value.into())
}

/// For ids and enums. They are written into the statement, since a list may pass the limit on bound values.
pub(crate) fn among<V: Into<Value>>(column: impl IntoSimpleExpr, values: impl IntoIterator<Item = V>) -> Expr {
    column.into_simple_expr().is_in(values.into_iter().map(constant))
}

pub(crate) fn not(condition: Expr) -> Expr {
    condition.not()
}

/// A [`super::values::Flag`] as a `bool`, for the `from_expr` of a partial model.
pub(crate) fn is_set(column: impl IntoSimpleExpr) -> Expr {
    column.into_simple_expr().ne(constant(0))
}

pub(crate) fn same(one: impl IntoSimpleExpr, other: impl IntoSimpleExpr) -> Expr {
    one.into_simple_expr().eq(other.into_simple_expr())
}

pub(crate) fn greater(one: impl IntoSimpleExpr, other: impl IntoSimpleExpr) -> Expr {
    one.into_simple_expr().gt(other.into_simple_expr())
}

pub(crate) fn plus(column: impl IntoSimpleExpr, amount: i64) -> Expr {
    column.into_simple_expr().add(amount)
}

pub(crate) fn coalesce(first: impl IntoSimpleExpr, second: impl IntoSimpleExpr) -> Expr {
    Func::coalesce([first.into_simple_expr(), second.into_simple_expr()]).into()
}

pub(crate) fn exists(query: impl QueryTrait<QueryStatement = SelectStatement>) -> Expr {
    Expr::exists(query.into_query())
}

/// The path is one of these, or lies below one. `LIKE` would ignore letter case on SQLite.
pub(crate) fn in_folders<'a>(path: impl IntoSimpleExpr, folders: impl IntoIterator<Item = &'a RepoPath>) -> Condition {
    let path = path.into_simple_expr();
    let mut condition = Condition::any();
    for folder in folders {
        if *folder == RepoPath::root() {
            return Condition::all();
        }
        let prefix = folder.prefix();
        let start = substring(path.clone(), constant(1), constant(prefix.chars().count() as i64));
        condition = condition.add(path.clone().eq(folder)).add(start.eq(prefix));
    }
    condition
}

/// The column holds `text` in any letter case. A blank text narrows nothing.
pub(crate) fn holds_text(column: impl IntoSimpleExpr, text: &str) -> Condition {
    if text.trim().is_empty() {
        return Condition::all();
    }
    let escaped = text.trim().replace('!', "!!").replace('%', "!%").replace('_', "!_");
    let pattern = Func::lower(format!("%{escaped}%")).binary(BinOper::Escape, constant('!'));
    Func::lower(column.into_simple_expr()).binary(BinOper::Like, pattern).into()
}

/// `start` counts from 1.
pub(crate) fn substring(text: Expr, start: Expr, length: Expr) -> Expr {
    Func::cust("SUBSTR").args([text, start, length]).into()
}

/// Where `part` first is in `text`, counted from 1; 0 if it is not there.
pub(crate) fn position(text: Expr, part: Expr, on: &impl ConnectionTrait) -> Expr {
    let function = if on.get_database_backend() == DbBackend::Postgres { "STRPOS" } else { "INSTR" };
    Func::cust(function).args([text, part]).into()
}

/// PostgreSQL and MySQL would give a decimal.
pub(crate) fn integer_sum(column: impl IntoSimpleExpr, on: &impl ConnectionTrait) -> Expr {
    let integer = if on.get_database_backend() == DbBackend::MySql { "SIGNED" } else { "BIGINT" };
    Func::sum(column.into_simple_expr()).cast_as(integer)
}
