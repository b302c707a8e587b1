//! The repository's database: SQLite, PostgreSQL or MySQL, behind sea-orm.
//!
//! The tables are in [`crate::entities`]. [`Database`] and [`Transaction`] are the connections that their queries run on.

mod connection;
mod expressions;
mod migrate;
pub(crate) mod prelude;
mod reading;
mod statements;
mod values;
mod writing;

use std::path::Path;
use std::sync::Arc;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use sea_orm::{DbBackend, QueryResult};
use tokio::sync::Mutex;

use connection::{Connection, Pool, with_timeout};
pub(crate) use connection::{cause_of, timed_out};
pub(crate) use migrate::{FORMAT, Format};
use prelude::*;
pub(crate) use statements::statement_count;
pub(crate) use writing::{batches, size_of_value};

use crate::Result;
use crate::entities::lock;
use crate::named::named;

named! {
    /// Transactions that hold the same lock take turns, across all processes.
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Lock {
        Repository = "repository",
        Dispatch = "dispatch",
        Accounts = "accounts",
        Settings = "settings",
    }
}

#[derive(Clone)]
pub(crate) struct Database {
    pool: Pool,
    /// SQLite makes a waiting writer sleep and try again; those of one process queue here instead.
    writer: Arc<Mutex<()>>,
}

/// Rolls back unless it is committed.
pub(crate) struct Transaction {
    connection: Mutex<Connection>,
    backend: DbBackend,
}

impl Database {
    pub async fn in_file(path: &Path, format: Format) -> Result<Self> {
        let url = format!("sqlite:{}", utf8_percent_encode(&path.to_string_lossy(), NON_ALPHANUMERIC));
        Self::connect(&url, format).await
    }

    pub async fn connect(url: &str, format: Format) -> Result<Self> {
        let database = Self { pool: Pool::connect(url).await?, writer: Arc::default() };
        database.migrate(format).await?;
        Ok(database)
    }

    pub async fn migrate(&self, format: Format) -> Result<()> {
        migrate::run(self, format).await
    }

    pub async fn begin(&self) -> Result<Transaction> {
        if self.pool.backend() != DbBackend::Sqlite {
            return self.begin_with("BEGIN").await;
        }
        let writer_guard = self.writer.clone().lock_owned().await;
        // SQLite fails at once, instead of waiting, when a reader turns writer while another writes.
        let mut tx = self.begin_with("BEGIN IMMEDIATE").await?;
        tx.connection.get_mut().writer_guard = Some(writer_guard);
        Ok(tx)
    }

    /// A transaction that only reads, and sees the repository as of one moment.
    pub async fn snapshot(&self) -> Result<Transaction> {
        let begin = match self.pool.backend() {
            DbBackend::Postgres => "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY",
            DbBackend::MySql => "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION READ ONLY",
            _ => "BEGIN",
        };
        self.begin_with(begin).await
    }

    async fn begin_with(&self, statement: &str) -> Result<Transaction> {
        let backend = self.pool.backend();
        let mut connection = self.pool.acquire().await?;
        connection.in_transaction = true;
        with_timeout(backend, connection.run_script(statement)).await?;
        Ok(Transaction { connection: connection.into(), backend })
    }

    pub async fn lock(&self, lock: Lock) -> Result<Transaction> {
        let tx = self.begin().await?;
        tx.take(lock).await?;
        Ok(tx)
    }

    /// Rewrites SQLite's file, whose free pages and journal still hold what was overwritten.
    pub async fn erase_free_space(&self) -> Result<()> {
        if self.pool.backend() == DbBackend::Sqlite {
            let _writer_guard = self.writer.lock().await;
            self.execute_unprepared("VACUUM").await?;
            self.execute_unprepared("PRAGMA wal_checkpoint(TRUNCATE)").await?;
        }
        Ok(())
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

impl Transaction {
    /// Several locks are taken in the order of their declaration, so that no two transactions wait for each other.
    pub async fn take(&self, lock: Lock) -> Result<()> {
        // SQLite has one writer at a time as it is, but the turns of the settings are counted.
        if self.backend != DbBackend::Sqlite || lock == Lock::Settings {
            self.count_turn(lock).await?;
        }
        Ok(())
    }

    /// Updates the lock's row, which others cannot update until this transaction ends.
    pub async fn count_turn(&self, lock: Lock) -> Result<()> {
        lock::Entity::update_many()
            .col_expr(lock::Column::Turns, plus(lock::Column::Turns, 1))
            .filter(lock::Column::Name.eq(lock))
            .exec(self)
            .await?;
        Ok(())
    }

    /// After rows were inserted with their ids. Only PostgreSQL does not notice by itself.
    pub async fn continue_ids(&self) -> Result<()> {
        if self.backend != DbBackend::Postgres {
            return Ok(());
        }
        for table in FORMAT.tables().into_iter().filter(|table| table.has_id) {
            let name = table.name;
            let restart = format!("SELECT setval(pg_get_serial_sequence('{name}', 'id'), MAX(id)) FROM {name}");
            self.execute_unprepared(&restart).await?;
        }
        Ok(())
    }

    /// Streams a query's rows, however many they are.
    pub async fn for_each_row(
        &self,
        query: &sea_orm::sea_query::SelectStatement,
        visit: impl FnMut(QueryResult) -> Result<()>,
    ) -> Result<()> {
        self.connection.lock().await.for_each_row(self.backend.build(query), visit).await
    }

    /// After an error it may have been committed all the same, if only the answer was lost.
    pub async fn commit(self) -> Result<()> {
        let mut connection = self.connection.into_inner();
        with_timeout(self.backend, connection.run_script("COMMIT")).await?;
        connection.in_transaction = false;
        Ok(())
    }
}
