//! A pool of connections on which nothing waits for ever.
//!
//! A server that has vanished may neither answer nor close. Neither sea-orm nor sqlx sets a limit on a statement, or on
//! the ping with which the pool takes a connection back, and eight such waits would use the pool up for good. That is
//! why queries run on these connections, and not on sea-orm's own.

use std::io::{self, ErrorKind};
use std::time::Duration;

use sea_orm::{DbBackend, DbErr, ExecResult, RuntimeErr};
use sqlx::pool::{PoolConnection, PoolOptions};
use sqlx::{AssertSqlSafe, Connection as _, Executor, MySql, Postgres, Sqlite};
use tokio::sync::OwnedMutexGuard;
use tokio::time::timeout;

use crate::{Error, Result};

const MAX_CONNECTIONS: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A connection that is slower than this is replaced.
const PING_TIMEOUT: Duration = Duration::from_secs(2);
/// Longer than `ABANDONED_SECONDS`, so that a wait for a lock outlasts a holder that has vanished.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(45);
/// The server ends a transaction whose process is silent for this long: its locks would hold up all the others.
const ABANDONED_SECONDS: u64 = 30;
/// MySQL's limit also holds outside transactions, so the pool closes an idle connection first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(ABANDONED_SECONDS / 3);

#[derive(Clone)]
pub(super) enum Pool {
    Sqlite(sqlx::Pool<Sqlite>),
    Postgres(sqlx::Pool<Postgres>),
    MySql(sqlx::Pool<MySql>),
}

pub(super) enum Driver {
    Sqlite(PoolConnection<Sqlite>),
    Postgres(PoolConnection<Postgres>),
    MySql(PoolConnection<MySql>),
}

/// The same code for whichever of sqlx's three types a [`Pool`] or a [`Driver`] holds.
macro_rules! each_driver {
    ($value:expr, $kind:ident($inner:pat) => $body:expr) => {
        match $value {
            $kind::Sqlite($inner) => $body,
            $kind::Postgres($inner) => $body,
            $kind::MySql($inner) => $body,
        }
    };
}

pub(super) use each_driver;

impl Pool {
    pub async fn connect(url: &str) -> Result<Self> {
        let pool = match url.split(':').next() {
            Some("sqlite") => {
                let create = if url.contains('?') { "" } else { "?mode=rwc" };
                let options = pool_options("PRAGMA busy_timeout = 60000".into());
                options.connect(&format!("{url}{create}")).await.map(Self::Sqlite)
            }
            Some("postgres" | "postgresql") => {
                let limit = format!("SET idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s'");
                let options = server_pool_options(format!("SET client_min_messages = warning; {limit}"));
                options.connect(url).await.map(Self::Postgres)
            }
            Some("mysql" | "mariadb") => {
                let isolation = "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
                let options = server_pool_options(format!("{isolation}; SET wait_timeout = {ABANDONED_SECONDS}"));
                options.connect(url).await.map(Self::MySql)
            }
            _ => return Err(Error::Setup("the database URL must begin with sqlite:, postgres: or mysql:".into())),
        };
        pool.map_err(cannot_connect)
    }

    pub fn backend(&self) -> DbBackend {
        match self {
            Self::Sqlite(_) => DbBackend::Sqlite,
            Self::Postgres(_) => DbBackend::Postgres,
            Self::MySql(_) => DbBackend::MySql,
        }
    }

    pub async fn acquire(&self) -> Result<Connection, DbErr> {
        let driver = match self {
            Self::Sqlite(pool) => pool.acquire().await.map(Driver::Sqlite),
            Self::Postgres(pool) => pool.acquire().await.map(Driver::Postgres),
            Self::MySql(pool) => pool.acquire().await.map(Driver::MySql),
        };
        match driver {
            Ok(driver) => Ok(Connection { driver: Some(driver), in_transaction: false, writer_guard: None }),
            Err(sqlx::Error::PoolTimedOut) => Err(failure(no_answer(CONNECT_TIMEOUT))),
            Err(error) => Err(failure(error)),
        }
    }

    pub async fn close(&self) {
        each_driver!(self, Self(pool) => pool.close().await);
    }
}

/// `session_settings` is the SQL that each new connection runs.
fn pool_options<D: sqlx::Database>(session_settings: String) -> PoolOptions<D>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    PoolOptions::<D>::new()
        .max_connections(MAX_CONNECTIONS)
        .acquire_timeout(CONNECT_TIMEOUT)
        .test_before_acquire(false)
        .after_connect(move |connection, _| {
            let settings = AssertSqlSafe(session_settings.clone());
            Box::pin(async move { connection.execute(settings).await.map(drop) })
        })
}

fn server_pool_options<D: sqlx::Database>(session_settings: String) -> PoolOptions<D>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
{
    pool_options::<D>(session_settings).idle_timeout(IDLE_TIMEOUT).before_acquire(|connection, _| {
        Box::pin(async move {
            timeout(PING_TIMEOUT, connection.ping()).await.map_err(|_| no_answer(PING_TIMEOUT))??;
            Ok(true)
        })
    })
}

fn cannot_connect(error: sqlx::Error) -> Error {
    let cause = match error {
        sqlx::Error::PoolTimedOut => "no server answers at its address".into(),
        other => other.to_string(),
    };
    Error::Setup(format!("cannot connect to the repository's database: {cause}"))
}

pub(super) fn failure(error: sqlx::Error) -> DbErr {
    DbErr::Query(RuntimeErr::SqlxError(error.into()))
}

/// The database's own words, without sea-orm's prefix.
pub(crate) fn cause_of(error: &DbErr) -> String {
    match error {
        DbErr::Query(cause) => cause.to_string(),
        other => other.to_string(),
    }
}

pub(crate) fn timed_out(cause: String) -> DbErr {
    failure(io::Error::new(ErrorKind::TimedOut, cause).into())
}

fn no_answer(limit: Duration) -> sqlx::Error {
    io::Error::new(ErrorKind::TimedOut, format!("no answer within {} seconds", limit.as_secs())).into()
}

/// SQLite is in this process, and limits its own waits.
pub(super) async fn with_timeout<T>(
    backend: DbBackend,
    answer: impl Future<Output = sqlx::Result<T>>,
) -> Result<T, DbErr> {
    if backend == DbBackend::Sqlite {
        return answer.await.map_err(failure);
    }
    let answer = timeout(STATEMENT_TIMEOUT, answer).await;
    answer.unwrap_or_else(|_| Err(no_answer(STATEMENT_TIMEOUT))).map_err(failure)
}

pub(super) struct Connection {
    driver: Option<Driver>,
    /// It rolls back before it returns to the pool.
    pub in_transaction: bool,
    /// Held by SQLite's one writer until its transaction has ended.
    pub writer_guard: Option<OwnedMutexGuard<()>>,
}

impl Connection {
    pub fn driver(&mut self) -> &mut Driver {
        self.driver.as_mut().expect("only the drop takes it")
    }

    /// Statements without values. It sets no limit on their time.
    pub async fn run_script(&mut self, script: &str) -> sqlx::Result<ExecResult> {
        self.driver().run_script(script).await
    }
}

impl Driver {
    async fn run_script(&mut self, script: &str) -> sqlx::Result<ExecResult> {
        each_driver!(self, Self(connection) => Ok(connection.execute(AssertSqlSafe(script)).await?.into()))
    }

    /// A connection that does not answer on the way is closed, and frees its place.
    async fn release(mut self, rolls_back: bool, _writer_guard: Option<OwnedMutexGuard<()>>) {
        if rolls_back && !matches!(timeout(CONNECT_TIMEOUT, self.run_script("ROLLBACK")).await, Ok(Ok(_))) {
            each_driver!(self, Self(connection) => drop(connection.detach()));
            return;
        }
        _ = each_driver!(&mut self, Self(connection) => timeout(CONNECT_TIMEOUT, connection.return_to_pool()).await);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let writer_guard = self.writer_guard.take().filter(|_| self.in_transaction);
        if let Some(driver) = self.driver.take() {
            tokio::spawn(driver.release(self.in_transaction, writer_guard));
        }
    }
}
