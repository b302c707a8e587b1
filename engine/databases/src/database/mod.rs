//! An open connection as steps and entries see it: it binds values as Kettle does, and names itself in errors.

mod opening;

use std::{
    cell::RefCell,
    sync::{Arc, LazyLock, OnceLock},
};

pub(crate) use opening::reserve;
use parking_lot::ReentrantMutex;
use samovar_runtime::{BatchQueue, Commits, Error, Log, Memory, Result};
use samovar_values::{Batch, Conventions, Layout, Zone};

use crate::{
    Protection,
    binding::Binding,
    dialect::{Family, Undo},
    driver::{Call, Connection, Matches, Sink},
    lasting::Uncommitted,
    names::Names,
    sessions::Leased,
    values,
};

/// An open connection. Clones share it, and it closes with the last, rolling back what is open.
#[derive(Clone)]
pub struct Database(Arc<Inner>);

struct Inner {
    name: String,
    /// Reentrant, so that a savepoint and the work under it are one turn among steps that share the connection.
    session: ReentrantMutex<RefCell<Session>>,
    names: Names,
    binding: Binding,
    undo: Undo,
    log: Log,
    /// Set once the connection's own opening script has run.
    commits: OnceLock<Commits>,
    /// All steps of a transactional transformation use it, and only the end of the run commits.
    is_shared: bool,
}

struct Session {
    connection: Leased,
    in_transactions: bool,
    /// It has dealt with a table whose writes no rollback undoes.
    has_final_table: bool,
    uncommitted: Uncommitted,
}

impl Database {
    /// The connection's name.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn names(&self) -> &Names {
        &self.0.names
    }

    /// The product and release of the server.
    pub fn server_version(&self) -> String {
        self.0.session.lock().borrow().connection.server_version()
    }

    pub fn protection(&self) -> Protection {
        self.0.session.lock().borrow().connection.protection()
    }

    /// Whether the connection belongs to a transactional transformation.
    pub fn is_shared(&self) -> bool {
        self.0.is_shared
    }

    /// Whether a failed statement spoils the whole transaction, as on PostgreSQL.
    pub fn errors_abort_transaction(&self) -> bool {
        self.0.names.dialect.errors_abort_transaction()
    }

    /// Whether the connection was lost or its run stopped. No row is to blame for that, and none goes to an error hop.
    pub fn is_broken(&self) -> bool {
        self.0.session.lock().borrow().connection.is_broken()
    }

    pub(crate) fn undo(&self) -> Undo {
        self.0.undo
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        &self.0.binding.conventions
    }

    pub(crate) fn zone(&self) -> &Zone {
        &self.0.binding.zone
    }

    pub(crate) fn binding(&self) -> &Binding {
        &self.0.binding
    }

    /// For the user's own SQL, where nothing is known of the columns.
    fn bind(&self, rows: &Batch) -> Result<Batch> {
        self.0.binding.rows(rows, &[])
    }

    /// Like [`Database::with`], for a write of a step's rows.
    pub(crate) fn write(&self, work: impl FnOnce(&mut dyn Connection) -> Result<()>) -> Result<()> {
        self.with(|connection| {
            connection.begin_write()?;
            let result = work(connection);
            connection.end_write(result)
        })
    }

    pub(crate) fn commits(&self) -> &Commits {
        static UNKEPT: LazyLock<Commits> = LazyLock::new(Commits::default);
        self.0.commits.get().unwrap_or(&UNKEPT)
    }

    /// Whether no rollback would undo a write.
    pub(crate) fn writes_last_at_once(&self) -> bool {
        let turn = self.0.session.lock();
        let session = turn.borrow();
        !session.in_transactions || session.has_final_table
    }

    pub(crate) fn with_uncommitted<T>(&self, work: impl FnOnce(&mut Uncommitted) -> T) -> T {
        work(&mut self.0.session.lock().borrow_mut().uncommitted)
    }

    fn commit_or_roll_back(&self, commit: bool) -> Result<()> {
        let _turn = self.0.session.lock();
        let uncommitted = self.with_uncommitted(std::mem::take);
        let end = || self.with(|connection| connection.end_transaction(commit));
        // Nothing is sent on a connection that is known to be lost.
        if commit && !self.is_broken() { uncommitted.commit(self, end) } else { end() }
    }

    pub(crate) fn note_final_table(&self) {
        self.0.session.lock().borrow_mut().has_final_table = true;
    }

    /// Rolls back, and says whether that has surely undone all that was open.
    pub(crate) fn abandon_transaction(&self) -> bool {
        let turn = self.0.session.lock();
        let mut session = turn.borrow_mut();
        if session.in_transactions {
            _ = session.connection.end_transaction(false);
        }
        let uncommitted = std::mem::take(&mut session.uncommitted);
        let is_undone = self.0.undo != Undo::Nothing && !session.has_final_table && !session.connection.kept_changes();
        if !is_undone {
            uncommitted.leave_in_doubt();
        }
        is_undone
    }

    pub(crate) fn with<T>(&self, work: impl FnOnce(&mut dyn Connection) -> Result<T>) -> Result<T> {
        let result = work(&mut *self.0.session.lock().borrow_mut().connection);
        result.map_err(|error| error.context(format_args!("connection [{}]", self.0.name)))
    }

    /// Says in the log how much of a script lasts, if a stop or a lost connection cut it short.
    pub(crate) fn note_cut_script(&self, done: usize, all: usize) {
        if done > 0 && self.is_broken() && !self.0.session.lock().borrow().in_transactions {
            self.0.log.basic(format_args!("{done} of the script's {all} statements had been committed"));
        }
    }

    /// From now on nothing lasts without a commit, if the server has transactions.
    pub(crate) fn use_transactions(&self) -> Result<()> {
        let session = self.0.session.lock();
        if self.0.undo > Undo::Nothing && !session.borrow().in_transactions {
            self.with(|connection| connection.set_auto_commit(false))?;
            session.borrow_mut().in_transactions = true;
        }
        Ok(())
    }

    /// Commits or rolls back, unless that is for the end of the run to do.
    pub(crate) fn end_transaction(&self, commit: bool) -> Result<()> {
        let is_ours = !self.0.is_shared && self.0.session.lock().borrow().in_transactions;
        if is_ours { self.commit_or_roll_back(commit) } else { Ok(()) }
    }

    /// Runs `work`, and undoes it if it fails. The outer error means that the transaction is lost.
    pub(crate) fn undoably<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        const NAME: &str = "samovar";
        let turn = self.0.session.lock();
        let dialect = self.0.names.dialect;
        let is_guarded = turn.borrow().in_transactions && self.0.undo == Undo::Savepoints;
        let execute = |sql: String| if is_guarded { self.with(|connection| connection.execute(&sql)) } else { Ok(0) };
        execute(dialect.savepoint(NAME))?;
        let result = work();
        if let Err(error) = &result
            && (self.is_broken() || execute(dialect.rollback_to_savepoint(NAME)).is_err())
        {
            return Err(error.clone());
        }
        dialect.release_savepoint(NAME).map(execute).transpose()?;
        Ok(result)
    }

    /// Runs `work` so that the connection stays usable if it fails. The outer error means that it did not.
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        if self.errors_abort_transaction() {
            return self.undoably(work);
        }
        match work() {
            Err(error) if self.is_broken() => Err(error),
            result => Ok(result),
        }
    }

    /// Runs a statement for each row in order, up to the first that fails.
    pub fn execute_each(&self, sql: &str, parameters: &Batch) -> Result<u64> {
        let parameters = self.bind(parameters)?;
        self.with(|connection| connection.execute_each(sql, &parameters))
    }

    /// The fields that a query would give.
    pub fn describe(&self, sql: &str, parameters: &Layout) -> Result<Layout> {
        self.with(|connection| connection.describe(sql, &self.0.binding.layout(parameters)))
    }

    /// Streams the results for each row of parameters. Where the open query would hold up other steps, the rows go
    /// through a queue that spills beyond `memory`. A limit of 0 means none.
    pub fn query(&self, sql: &str, parameters: &Batch, limit: usize, memory: &Memory, sink: Sink) -> Result<()> {
        let parameters = self.bind(parameters)?;
        if !self.0.is_shared && !self.with(|connection| Ok(connection.reading_blocks_writers()))? {
            let mut refusal = None;
            let mut watched = |rows| sink(rows).inspect_err(|error| refusal = Some(error.clone()));
            let result = self.with(|connection| connection.query(sql, &parameters, limit, &mut watched));
            return refusal.map_or(result, Err);
        }
        let mut queue = BatchQueue::new(memory);
        let mut empty = None;
        let mut keep = |rows: Batch| {
            empty.get_or_insert_with(|| rows.slice(0, 0));
            if rows.is_empty() { Ok(()) } else { queue.push(rows) }
        };
        self.with(|connection| connection.query(sql, &parameters, limit, &mut keep))?;
        empty.into_iter().map(Ok).chain(std::iter::from_fn(|| queue.pop().transpose())).try_for_each(|rows| sink(rows?))
    }

    /// Runs a query for each of one or more rows, in order, and keeps all results.
    pub fn query_each(&self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        let parameters = self.bind(parameters)?;
        self.with(|connection| connection.query_each(sql, &parameters, limit))
    }

    /// The whole result of a small query without parameters.
    pub fn rows(&self, sql: &str) -> Result<Batch> {
        Ok(self.query_each(sql, &values::row([]), 0)?.rows)
    }

    /// The number that a query gives, unless that is null.
    pub fn number(&self, sql: &str) -> Result<Option<i64>> {
        Ok(self.rows(sql)?.rows().next().and_then(|row| values::integer(&row.get(0))))
    }

    /// Calls a procedure for one row, and returns its result and then its outgoing arguments.
    pub fn call(&self, call: &Call, arguments: &Batch) -> Result<Batch> {
        let arguments = self.bind(arguments)?;
        let run = || self.with(|connection| connection.call(call, &arguments));
        self.reporting(&self.unseen(&call.name), true, run, |_| None)
    }

    /// Whether Kettle gives the texts of a running query the lengths of their columns.
    pub fn gives_text_lengths(&self) -> bool {
        self.0.names.dialect.family() != Family::Mysql
    }

    pub fn has_sequences(&self) -> bool {
        self.0.names.dialect.next_values("", 1).is_some()
    }

    /// Whether Kettle lets a table number its new rows by itself.
    pub fn has_auto_increment(&self) -> bool {
        self.0.names.dialect.has_auto_increment()
    }

    /// The technical key of a dimension's row for unknown members, and whether an insert may state it.
    pub fn unknown_key(&self, auto_increment: bool) -> (i64, bool) {
        self.0.names.dialect.unknown_key(auto_increment)
    }

    pub fn next_values(&self, schema: &str, sequence: &str, count: usize) -> Result<Vec<i64>> {
        let sql = self.0.names.dialect.next_values(&self.0.names.qualified(schema, sequence), count);
        let sql =
            sql.ok_or_else(|| Error::new(format!("the database of connection [{}] has no sequences", self.0.name)))?;
        Ok(self.rows(&sql)?.column(0).values().filter_map(|value| values::integer(&value)).collect())
    }
}
