//! The connection trait, which each wire protocol implements. Calls block, and end early when the run is stopped.

mod collector;
mod matches;
mod mysql;
#[cfg(feature = "odbc")]
mod odbc;
mod oracle;
mod postgresql;
mod sql_server;
mod sqlite;
mod statements;
mod waiter;
mod worker;

use std::sync::Arc;

pub(crate) use collector::TimeFields;
pub use matches::Matches;
use samovar_runtime::{Error, Result, Stop, Warnings};
use samovar_values::{Batch, Layout, Type};
pub(crate) use statements::{Change, Filter, Select, Target};

use crate::{
    Duplicates, Protection,
    binding::{Storage, TableColumn},
    clock::Clock,
    definition::{Definition, Protocol},
    dialect::{Dialect, Undo},
    values::as_one_row,
};

/// What a connection needs from the run that it serves.
#[derive(Clone)]
pub(crate) struct DriverContext {
    pub stop: Stop,
    pub clock: Clock,
    /// That of the running zone, for columns with only a date or only a time, which no zone moves.
    pub local_clock: Clock,
    pub batch_rows: usize,
    pub warnings: Arc<Warnings>,
    pub times: TimeFields,
    pub locale: String,
}

/// Takes the rows of a query as they come. It is called at least once, so that it learns the layout.
pub type Sink<'a> = &'a mut dyn FnMut(Batch) -> Result<()>;

/// A call of a stored procedure or function.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    /// One for each column of the arguments; those that only go out are null there.
    pub arguments: Vec<(Direction, Type)>,
    /// The type of a function's result.
    pub result: Option<Type>,
}

/// Which way an argument of a procedure goes.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Direction {
    #[default]
    In,
    Out,
    InOut,
}

/// An open connection. A batch of parameters holds one column for each `?`; a limit of 0 means none.
///
/// The provided methods give the right result a row at a time; a driver replaces those that it can do faster.
pub(crate) trait Connection: Send {
    /// The dialect, as far as the server's greeting has narrowed it down.
    fn dialect(&self) -> &'static dyn Dialect;

    fn undo(&self) -> Undo {
        self.dialect().undo()
    }

    fn server_version(&self) -> String;

    fn protection(&self) -> Protection {
        Protection::Unknown
    }

    /// Whether the last error took the connection or its transaction with it, so that no row is to blame.
    fn is_broken(&self) -> bool;

    /// Makes it the connection of another step or run. A driver needs this if its sessions are opened ahead, or reset.
    fn serve(&mut self, _around: DriverContext) {}

    /// Rolls back, and makes the server forget all that the session has set or holds. False if it cannot be sure to.
    fn reset(&mut self) -> bool {
        false
    }

    /// Sets a session that was reset up as a login does. It fails if the server has not kept the session.
    fn resume(&mut self, _definition: &Definition) -> Result<()> {
        Ok(())
    }

    /// Has the server refuse writes from now on. False if it has no such mode.
    fn refuse_writes(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()>;

    /// Commits or rolls back, if a transaction is open.
    fn end_transaction(&mut self, commit: bool) -> Result<()>;

    /// Runs text as it stands, and returns the number of rows that its first statement changed or read.
    fn execute(&mut self, sql: &str) -> Result<u64>;

    /// Runs a statement for each row in order, up to the first error, and returns the rows that they changed.
    fn execute_each(&mut self, sql: &str, parameters: &Batch) -> Result<u64>;

    /// The fields that a query would give, without its effects.
    fn describe(&mut self, sql: &str, parameters: &Layout) -> Result<Layout>;

    /// The columns of a table, from a query of them that gives no rows.
    fn table_columns(&mut self, sql: &str) -> Result<Vec<TableColumn>> {
        let found = self.query_each(sql, &crate::values::row([]), 0)?;
        Ok(found.rows.layout().iter().map(|field| TableColumn::new(field, Storage::Plain)).collect())
    }

    /// Comes before each write of a step's rows. Until [`Connection::end_write`], no value may be altered unnoticed.
    fn begin_write(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes what became of the write, and returns the verdict on it.
    fn end_write(&mut self, result: Result<()>) -> Result<()> {
        result
    }

    /// Whether the server has said of a rollback that it could not undo all.
    fn kept_changes(&self) -> bool {
        false
    }

    /// Runs a query for each row of parameters, in order. If the sink fails, the connection may be left broken.
    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()>;

    /// Runs a query for each of one or more rows, in order.
    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches>;

    /// Inserts rows one by one, and returns the value that the server gave to `key`, or else to its first column.
    fn insert_returning(&mut self, target: &Target, rows: &Batch, key: Option<&str>) -> Result<Vec<Option<i64>>>;

    /// Calls a procedure for one row, and returns its result and then its outgoing arguments.
    fn call(&mut self, call: &Call, _arguments: &Batch) -> Result<Batch> {
        Err(Error::new(format!("[{}] cannot be called: this database has no stored procedures", call.name)))
    }

    /// Like [`Connection::query_each`], in any way that gives the same rows.
    fn look_up(&mut self, select: &Select, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.query_each(&select.sql(), parameters, limit)
    }

    /// Applies a change for each row, in any order: no two of them match the same rows.
    fn change_distinct(&mut self, change: &Change, parameters: &Batch) -> Result<()> {
        self.execute_each(&change.sql(), parameters).map(drop)
    }

    /// Inserts rows in order into a table without triggers. It fails if one `INSERT` a row would, and the caller
    /// then undoes whatever went in.
    fn insert(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        self.execute_each(&target.one_row(), rows).map(drop)
    }

    /// Loads rows by the server's own bulk rules.
    fn load(&mut self, _target: &Target, _rows: &Batch, _duplicates: Duplicates) -> Result<()> {
        Err(Error::new("this database has no bulk loader"))
    }

    /// The number of keys that differ by the rules of a table's columns.
    fn count_distinct(&mut self, target: &Target, keys: &Batch) -> Result<usize> {
        count_distinct_by_union(self, target, keys)
    }

    /// Whether [`Connection::count_distinct`] takes a whole batch, and not only some hundred keys.
    fn compares_many_keys(&self) -> bool {
        false
    }

    /// Whether an open query keeps other connections from committing.
    fn reading_blocks_writers(&mut self) -> bool {
        false
    }
}

/// The first part of a `UNION` lends its types and collations to the rest.
fn count_distinct_by_union(on: &mut (impl Connection + ?Sized), target: &Target, keys: &Batch) -> Result<usize> {
    let one = format!(" UNION ALL SELECT {}{}", vec!["?"; target.columns.len()].join(", "), on.dialect().no_table());
    let matches = on.query_each(&distinct_sql(target, &one.repeat(keys.len())), &as_one_row(keys), 0)?;
    Ok(crate::values::integer(&matches.rows.row(0).get(0)).unwrap_or(0) as usize)
}

fn distinct_sql(target: &Target, rest: &str) -> String {
    let columns = target.column_list();
    let table = &target.table;
    format!("SELECT COUNT(*) FROM (SELECT DISTINCT * FROM (SELECT {columns} FROM {table} WHERE 1 = 0{rest}) a) b")
}

pub(crate) fn connect(definition: &Definition, around: DriverContext) -> Result<Box<dyn Connection>> {
    crate::choose_tls_provider();
    Ok(match definition.protocol {
        Protocol::Postgresql | Protocol::Redshift => Box::new(postgresql::Client::connect(definition, around)?),
        Protocol::Mysql | Protocol::Mariadb => Box::new(mysql::Client::connect(definition, around)?),
        Protocol::Sqlite => Box::new(sqlite::Client::connect(definition, around)?),
        Protocol::Oracle => Box::new(oracle::Client::connect(definition, around)?),
        Protocol::SqlServer | Protocol::Jtds => Box::new(sql_server::Client::connect(definition, around)?),
        #[cfg(feature = "odbc")]
        Protocol::Odbc => Box::new(odbc::Client::connect(definition, around)?),
        #[cfg(not(feature = "odbc"))]
        Protocol::Odbc => return Err(Error::unsupported(crate::definition::NO_ODBC)),
    })
}
