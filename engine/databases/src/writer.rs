//! Writes many rows at once, yet commits and fails just where writing them one by one would.

use samovar_runtime::{Error, Log, Result, Scope, WriteMode};

use crate::{
    Database, Table,
    dialect::{Refusal, Undo},
};

/// How often writes are tried again after a deadlock that has cost nothing else.
const DEADLOCK_RETRIES: usize = 3;

/// The transactions of one step copy.
pub struct Writer {
    database: Database,
    commit_size: usize,
    /// Whether the step goes on after a refused row.
    is_tolerant: bool,
    mode: WriteMode,
    /// The most rows to try at once.
    stride: usize,
    open: usize,
    committed: usize,
    /// The writes of a commit that was sent and not answered.
    in_doubt: usize,
    /// Whether the open transaction holds more than the writes that are counted.
    is_prepared: bool,
    /// Until the step has finished.
    log: Option<Log>,
}

/// How many writes may be tried together.
#[derive(Clone, Copy, PartialEq)]
enum Pace {
    /// Several commits' worth in one transaction. A failure is undone and its halves are tried.
    AcrossCommits,
    /// For tables that may refuse rows only at the commit, or that would give a row another number on a second try.
    WithinCommit,
    /// A failure cannot be undone, so it cannot be narrowed down either.
    Irrevocable,
    OneByOne,
}

/// Carries out the writes for some rows.
pub type Apply<'a> = &'a mut dyn FnMut(&[usize]) -> Result<()>;

/// Says whether the key of a refused row has come into the table since it was looked up. It is told whether the
/// transaction is older than the question.
pub(crate) type HasAppeared<'a> = &'a mut dyn FnMut(usize, bool) -> Result<bool>;

#[derive(Default)]
pub(crate) struct Written {
    pub refused: Vec<(usize, Error)>,
    /// The row whose lookup proved out of date. Neither it nor any later row was written.
    pub outdated: Option<usize>,
}

impl Writer {
    /// Commits after every `commit_size` writes; 0 commits only at the end.
    pub fn new(scope: &Scope, database: &Database, commit_size: usize, is_tolerant: bool) -> Result<Self> {
        database.use_transactions()?;
        let commit_size = match commit_size {
            _ if database.is_shared() => usize::MAX,
            _ if is_tolerant && database.undo() < Undo::Savepoints => 1,
            0 => usize::MAX,
            size => size,
        };
        let log = (!database.is_shared()).then(|| scope.log().clone());
        Ok(Self {
            database: database.clone(),
            commit_size,
            is_tolerant,
            mode: WriteMode::Update,
            stride: usize::MAX,
            open: 0,
            committed: 0,
            in_doubt: 0,
            is_prepared: false,
            log,
        })
    }

    /// For a step that inserts its rows whatever the table holds.
    pub fn appending(mut self) -> Self {
        self.mode = WriteMode::Append;
        self
    }

    pub fn is_tolerant(&self) -> bool {
        self.is_tolerant
    }

    /// The writes since the last commit.
    pub fn uncommitted(&self) -> usize {
        self.open
    }

    pub fn committed(&self) -> usize {
        self.committed
    }

    /// Does work that belongs to the first transaction, such as a truncation.
    pub fn prepare<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.is_prepared = true;
        let prepared = work()?;
        if self.undoes_by_rollback() {
            self.commit()?;
        }
        Ok(prepared)
    }

    /// Does one write for each of `rows`, indexes in the step's batch, and returns those refused. `inserted` names the
    /// columns that inserts fill, if there are any. After a failure `apply` is called again for fewer rows.
    pub fn write(
        &mut self,
        table: &Table,
        inserted: &[String],
        rows: &[usize],
        apply: Apply,
    ) -> Result<Vec<(usize, Error)>> {
        Ok(self.write_looked_up(table, inserted, rows, apply, &mut |_, _| Ok(false))?.refused)
    }

    /// Like [`Writer::write`], for writes that rest on lookups which another connection may have overtaken.
    pub(crate) fn write_looked_up(
        &mut self,
        table: &Table,
        inserted: &[String],
        rows: &[usize],
        apply: Apply,
        has_appeared: HasAppeared,
    ) -> Result<Written> {
        let pace = if rows.len() > 1 { self.pace(table, inserted)? } else { Pace::OneByOne };
        let database = self.database.clone();
        let destination = database.destination(table.name(), self.mode);
        let mut reported = |span: &[usize]| {
            database.reporting(&destination, span.len() == 1, || apply(span), |()| Some(span.len() as u64))
        };
        self.write_at(pace, rows, &mut reported, has_appeared)
    }

    /// Like [`Writer::write`] for one row's statements, which may do anything, even commit.
    pub fn write_one<T>(&mut self, work: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        let result = self.database.attempt(work)?;
        if result.is_ok() {
            self.count(1)?;
        }
        Ok(result)
    }

    fn pace(&self, table: &Table, inserted: &[String]) -> Result<Pace> {
        let table_traits = table.table_traits()?;
        let is_filled = |column: &String| inserted.iter().any(|name| name.eq_ignore_ascii_case(column));
        let takes_numbers =
            !inserted.is_empty() && table_traits.counter.as_ref().is_some_and(|counter| !is_filled(counter));
        let can_undo =
            !table_traits.is_final && (self.database.undo() == Undo::Savepoints || self.undoes_by_rollback());
        Ok(match () {
            () if self.is_tolerant && (takes_numbers || table_traits.reacts || !can_undo) => Pace::OneByOne,
            () if !can_undo => Pace::Irrevocable,
            () if table_traits.reacts || takes_numbers => Pace::WithinCommit,
            () => Pace::AcrossCommits,
        })
    }

    /// Without savepoints, a failure can be undone only in a transaction that holds nothing else.
    fn undoes_by_rollback(&self) -> bool {
        self.commit_size == 1 && self.database.undo() == Undo::Transactions
    }

    /// A span that fails is halved until one row is to blame. After that the spans grow again from a single row, so
    /// that a run of bad rows costs one attempt each.
    fn write_at(
        &mut self,
        mut pace: Pace,
        mut rows: &[usize],
        apply: Apply,
        has_appeared: HasAppeared,
    ) -> Result<Written> {
        let mut written = Written::default();
        // How many of the next rows are known to hold a bad one.
        let mut suspects = 0_usize;
        let mut deadlocks = 0;
        while !rows.is_empty() {
            let most = if suspects > 0 { suspects.div_ceil(2) } else { rows.len().min(self.stride) };
            let (span, rest) = rows.split_at(self.span(pace, most));
            let is_last_try = pace == Pace::Irrevocable || pace == Pace::OneByOne && !self.is_tolerant;
            let result = if is_last_try { apply(span) } else { self.attempt(span, apply)? };
            let Err(error) = result else {
                suspects = suspects.saturating_sub(span.len());
                self.stride = self.stride.saturating_mul(2);
                deadlocks = 0;
                self.count(span.len())?;
                rows = rest;
                continue;
            };
            match self.database.names().dialect.refusal(error.message()) {
                Refusal::Deadlock if !is_last_try && self.may_retry(span, deadlocks) => {
                    // Several commits' worth of rows hold more locks at once than single rows would.
                    if pace == Pace::AcrossCommits {
                        pace = Pace::WithinCommit;
                    }
                    deadlocks += 1;
                }
                Refusal::Deadlock | Refusal::LockTimeout => return Err(error),
                _ if pace == Pace::Irrevocable => return Err(error),
                _ if span.len() > 1 => suspects = span.len(),
                Refusal::TakenKey if !is_last_try && has_appeared(span[0], self.holds_work())? => {
                    written.outdated = Some(span[0]);
                    break;
                }
                _ if self.is_tolerant => {
                    suspects = 0;
                    self.stride = 1;
                    written.refused.push((span[0], error));
                    rows = rest;
                }
                _ => return Err(error.at_row(span[0])),
            }
        }
        Ok(written)
    }

    /// Locks that earlier writes still hold would only lead to the same deadlock, unless a commit comes first.
    fn may_retry(&self, span: &[usize], deadlocks: usize) -> bool {
        let passes_commit = span.len() > self.commit_size - self.open;
        passes_commit || !self.holds_work() && deadlocks < DEADLOCK_RETRIES
    }

    /// The most rows, up to `most`, that do not leave a commit behind them undone.
    fn span(&self, pace: Pace, most: usize) -> usize {
        let to_commit = self.commit_size - self.open;
        match pace {
            Pace::OneByOne => 1,
            Pace::AcrossCommits if most > to_commit => most - (most - to_commit) % self.commit_size,
            _ => most.min(to_commit),
        }
    }

    fn holds_work(&self) -> bool {
        self.open > 0 || self.is_prepared || self.database.is_shared()
    }

    /// Undoes the span if it fails. The outer error means that more was lost.
    fn attempt(&self, span: &[usize], apply: Apply) -> Result<Result<()>> {
        if self.holds_work() {
            return self.database.undoably(|| apply(span));
        }
        // The transaction holds nothing yet, so it serves as the savepoint, and even a deadlock loses nothing.
        match apply(span) {
            Err(error) if self.database.end_transaction(false).is_err() || self.database.is_broken() => Err(error),
            result => Ok(result),
        }
    }

    fn count(&mut self, writes: usize) -> Result<()> {
        self.open += writes;
        if self.open >= self.commit_size { self.commit() } else { Ok(()) }
    }

    pub fn commit(&mut self) -> Result<()> {
        if !self.database.is_broken() {
            self.in_doubt = self.open;
        }
        self.database.end_transaction(true)?;
        self.is_prepared = false;
        self.in_doubt = 0;
        self.committed += std::mem::take(&mut self.open);
        Ok(())
    }

    /// Gives up the writes since the last commit, so that the step can try again after a failure.
    pub fn roll_back(&mut self) -> Result<()> {
        self.open = 0;
        self.is_prepared = false;
        self.database.end_transaction(false)
    }

    /// Where each write commits, lookups alone must not keep a transaction open, with its old view of the table.
    pub(crate) fn end_batch(&mut self) -> Result<()> {
        if self.commit_size == 1 { self.commit() } else { Ok(()) }
    }

    /// Commits the rest. Without this call it is rolled back.
    pub fn finish(&mut self) -> Result<()> {
        self.commit().map(|()| self.log = None)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some(log) = &self.log {
            if self.in_doubt > 0 && self.database.is_broken() {
                let Self { committed, in_doubt, .. } = self;
                let doubt = format!("perhaps {in_doubt} more: the answer to their commit was lost");
                return log.basic(format_args!("{committed} rows had been committed, and {doubt}"));
            }
            let rest = if self.database.abandon_transaction() { "were" } else { "cannot be" };
            log.basic(format_args!("{} rows had been committed; later changes {rest} rolled back", self.committed));
        }
    }
}
