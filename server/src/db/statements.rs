//! Sends sea-orm's statements over the pool's connections.

use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::TryStreamExt;
use sea_orm::prelude::async_trait::async_trait;
use sea_orm::{ConnectionTrait, DbBackend, DbErr, ExecResult, QueryResult, Statement, Value, Values};
use sea_query_sqlx::SqlxValues;
use sqlx::query::Query;
use sqlx::{AssertSqlSafe, IntoArguments};

use super::connection::{Connection, Driver, each_driver, with_timeout};
use super::{Database, Transaction};
use crate::Result;

static STATEMENTS: AtomicU64 = AtomicU64::new(0);

/// How many this process has sent to the repository.
pub(crate) fn statement_count() -> u64 {
    STATEMENTS.load(Ordering::Relaxed)
}

/// The schema has one type of number, which also holds the flags. PostgreSQL stores no NUL in text.
fn storable(value: Value) -> Value {
    match value {
        Value::Bool(flag) => flag.map(i64::from).into(),
        Value::Int(number) => number.map(i64::from).into(),
        Value::String(Some(text)) if text.contains('\0') => text.replace('\0', "\u{fffd}").into(),
        other => other,
    }
}

/// A statement with a list of ids or of rows is seldom the same twice, and would push the others out of the cache.
fn is_worth_caching(sql: &str) -> bool {
    let lists_ids = sql.split(" IN (").skip(1).any(|list| list.starts_with(|first: char| first.is_ascii_digit()));
    let lists_rows = sql.starts_with("INSERT") && sql.contains("), (");
    !lists_ids && !lists_rows
}

fn query<D>(statement: Statement) -> Query<'static, D, SqlxValues>
where
    D: sqlx::Database + sqlx::database::HasStatementCache,
    SqlxValues: IntoArguments<D>,
{
    STATEMENTS.fetch_add(1, Ordering::Relaxed);
    let is_cached = is_worth_caching(&statement.sql);
    let values = statement.values.into_iter().flatten().map(storable).collect();
    sqlx::query_with(AssertSqlSafe(statement.sql), SqlxValues(Values(values))).persistent(is_cached)
}

impl Connection {
    async fn execute(&mut self, statement: Statement) -> Result<ExecResult, DbErr> {
        let backend = statement.db_backend;
        each_driver!(self.driver(), Driver(connection) => {
            Ok(with_timeout(backend, query(statement).execute(&mut **connection)).await?.into())
        })
    }

    async fn fetch_all(&mut self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        let backend = statement.db_backend;
        each_driver!(self.driver(), Driver(connection) => {
            let rows = with_timeout(backend, query(statement).fetch_all(&mut **connection)).await?;
            Ok(rows.into_iter().map(QueryResult::from).collect())
        })
    }

    pub(super) async fn for_each_row(
        &mut self,
        statement: Statement,
        mut visit: impl FnMut(QueryResult) -> Result<()>,
    ) -> Result<()> {
        let backend = statement.db_backend;
        each_driver!(self.driver(), Driver(connection) => {
            let mut rows = query(statement).fetch(&mut **connection);
            while let Some(row) = with_timeout(backend, rows.try_next()).await? {
                visit(row.into())?;
            }
        });
        Ok(())
    }
}

#[async_trait]
impl ConnectionTrait for Database {
    fn get_database_backend(&self) -> DbBackend {
        self.pool.backend()
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.pool.acquire().await?.execute(statement).await
    }

    async fn execute_unprepared(&self, script: &str) -> Result<ExecResult, DbErr> {
        with_timeout(self.pool.backend(), self.pool.acquire().await?.run_script(script)).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        Ok(self.query_all_raw(statement).await?.into_iter().next())
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.pool.acquire().await?.fetch_all(statement).await
    }
}

#[async_trait]
impl ConnectionTrait for Transaction {
    fn get_database_backend(&self) -> DbBackend {
        self.backend
    }

    async fn execute_raw(&self, statement: Statement) -> Result<ExecResult, DbErr> {
        self.connection.lock().await.execute(statement).await
    }

    async fn execute_unprepared(&self, script: &str) -> Result<ExecResult, DbErr> {
        with_timeout(self.backend, self.connection.lock().await.run_script(script)).await
    }

    async fn query_one_raw(&self, statement: Statement) -> Result<Option<QueryResult>, DbErr> {
        Ok(self.query_all_raw(statement).await?.into_iter().next())
    }

    async fn query_all_raw(&self, statement: Statement) -> Result<Vec<QueryResult>, DbErr> {
        self.connection.lock().await.fetch_all(statement).await
    }
}
