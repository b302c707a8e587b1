//! An Oracle session, on its own thread. Its SQL has question marks, which become numbered parameters here.

use std::time::Instant;

use oracledb::{Cursor, ErrorKind, Statement, ToDbValue};
use samovar_runtime::{Error, Result, Stop};
use samovar_values::{Batch, Layout, Type};

use super::{
    block::{Block, Slot},
    values::{Bound, Reading, bind, db_type},
};
use crate::{
    dialect::{Dialect, Oracle},
    driver::{Call, Matches, Sink, collector::Collector, waiter::FLUSH_AFTER},
    script,
    values::{self, as_one_row},
};

/// Rows fetched with each round trip. Where they may hold large objects, fewer are.
const FETCH_ROWS: u32 = 1000;
const FETCH_LARGE_ROWS: u32 = 50;

/// Before this release a reply does not say where it ends, so the driver parses it anew after each packet of 8 kB, and
/// takes the square of its size in time. A fetch then has about this many values, and no fewer rows than JDBC's.
const MARKS_ENDS_SINCE: usize = 23;
const UNMARKED_VALUES: u32 = 3000;
const FEWEST_ROWS: u32 = 10;

/// Lookups are joined in statements of only these sizes, so that the server parses few.
const UNION_SIZES: [usize; 3] = [64, 8, 1];

/// The session was killed, timed out or shut down, or its process died.
const FATAL_CODES: [usize; 15] = [22, 28, 31, 45, 602, 603, 1012, 1033, 1041, 1089, 1092, 2396, 3113, 3114, 3135];

/// How errors start that leave no session.
pub(super) const LOST: &str = "the connection was lost";

pub(super) struct Session {
    pub connection: oracledb::Connection,
    pub release: usize,
    pub reading: Reading,
    pub auto_commit: bool,
    /// Every statement runs in a read-only transaction.
    pub refuses_writes: bool,
    pub batch_rows: usize,
    pub stop: Stop,
}

/// The driver leaves the rest of a reply unread at a fault of its own, and would take that for the next reply. So the
/// session outlives only the server's refusals, and faults that are found before a request or after its reply.
pub(super) fn failure(error: oracledb::Error) -> Error {
    match error.kind() {
        ErrorKind::DbError(refusal) if !FATAL_CODES.contains(&refusal.code()) => Error::new(refusal.message().trim()),
        ErrorKind::ParseError(..) | ErrorKind::WrongNumPositionalBinds(..) | ErrorKind::UnsupportedConversion(..) => {
            Error::new(error)
        }
        ErrorKind::InvalidEncodedString => {
            Error::new(format!("{LOST}: a text is damaged, such as one cut within a character ({error})"))
        }
        _ => Error::new(format!("{LOST}: {error}")),
    }
}

fn numbered(sql: &str, parameters: usize) -> Result<String> {
    let sql = script::without_last_semicolon(sql);
    // The driver panics twice at an empty statement, which would end the process.
    if sql.is_empty() {
        return Err(Error::new("the SQL is empty"));
    }
    // The driver passes over the character after a parameter.
    Ok(script::fill(&Oracle.syntax().around_parameters(sql, parameters)?, |index| format!(":{} ", index + 1)))
}

/// A read-only transaction does not refuse DDL: such a statement ends the transaction, and then runs.
fn stays_in_transaction(sql: &str) -> bool {
    let sql = Oracle.syntax().without_comments(sql).to_uppercase();
    let mut words = sql.split(|letter: char| !letter.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    match words.next() {
        Some("ALTER") => words.next() == Some("SESSION"),
        first => matches!(first, None | Some("SELECT" | "WITH" | "BEGIN" | "DECLARE" | "CALL")),
    }
}

fn borrowed(bound: &Bound) -> Vec<&dyn ToDbValue> {
    bound.iter().map(Box::as_ref).collect()
}

impl Session {
    fn prepare(&self, sql: &str, parameters: usize, fetched: u32) -> Result<Statement> {
        if self.refuses_writes {
            self.begin_read_only(sql)?;
        }
        let sql = numbered(sql, parameters)?;
        let builder = self.connection.statement(&sql).map_err(failure)?;
        builder.fetch_array_size(fetched).prefetch_rows(fetched.min(FETCH_LARGE_ROWS)).build().map_err(failure)
    }

    fn begin_read_only(&self, sql: &str) -> Result<()> {
        if !stays_in_transaction(sql) {
            return Err(Error::new("the connection is read-only, and takes only queries, calls and ALTER SESSION"));
        }
        self.connection.rollback().map_err(failure)?;
        self.connection.execute("SET TRANSACTION READ ONLY", &[]).map(drop).map_err(failure)
    }

    /// Work that a stopped run has given up on must not be committed when it ends after all.
    fn committed<T>(&self, result: Result<T>) -> Result<T> {
        self.stop.check()?;
        match &result {
            Ok(_) if self.auto_commit => self.connection.commit().map_err(failure)?,
            Err(error) if self.auto_commit && !error.message().starts_with(LOST) => _ = self.connection.rollback(),
            _ => {}
        }
        result
    }

    /// The rows that the statement read or changed, for all rows of parameters together.
    pub fn execute(&self, sql: &str, parameters: &Batch) -> Result<u64> {
        let mut statement = self.prepare(sql, parameters.layout().len(), FETCH_LARGE_ROWS)?;
        if statement.is_query() {
            let mut count = 0;
            self.query(sql, parameters, 0, &mut |rows| {
                count += rows.len() as u64;
                Ok(())
            })?;
            return Ok(count);
        }
        let bound = bind(parameters, &self.reading.clock)?;
        let rows: Vec<_> = bound.iter().map(borrowed).collect();
        let count = match &rows[..] {
            [row] => statement.execute(row).map(|result| result.rows_affected()),
            rows => statement
                .execute_batch(Vec::from_iter(rows.iter().map(Vec::as_slice))[..].into())
                .map(|result| result.rows_affected()),
        };
        self.committed(count.map_err(failure))
    }

    pub fn describe(&self, sql: &str, parameters: usize) -> Result<Collector> {
        // The driver misreads large objects from a cursor that it had only parsed, so this one is not kept.
        let sql = numbered(sql, parameters)?;
        let mut statement =
            self.connection.statement(&sql).and_then(|it| it.exclude_from_cache().build()).map_err(failure)?;
        if !statement.is_query() {
            return Err(Error::new("the SQL is not a query"));
        }
        statement.ensure_fully_parsed().map_err(failure)?;
        Ok(self.reading.collector(statement.out_metadata()))
    }

    fn open(&self, sql: &str, parameters: &Bound, fetched: u32) -> Result<Cursor> {
        self.prepare(sql, parameters.len(), fetched)?.query(&borrowed(parameters)).map_err(failure)
    }

    /// Runs a query for each row, into a collector that `after_row` may empty.
    fn collect(
        &self,
        sql: &str,
        parameters: &Batch,
        limit: usize,
        mut after_row: impl FnMut(&mut Collector) -> Result<()>,
    ) -> Result<Matches> {
        let mut rows = self.describe(sql, parameters.layout().len())?;
        let mut counts = Vec::new();
        let limit = if limit == 0 { usize::MAX } else { limit };
        let fetched = limit.min(fetch_rows(&rows.layout, self.release) as usize) as u32;
        for bound in bind(parameters, &self.reading.clock)? {
            let mut count = 0;
            for row in self.open(sql, &bound, fetched)?.take(limit) {
                self.reading.push(&mut rows, &row.map_err(failure)?)?;
                after_row(&mut rows)?;
                count += 1;
            }
            counts.push(count);
            self.stop.check()?;
        }
        Ok(Matches::from_counts(rows.finish(), counts))
    }

    pub fn query(&self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        let mut since = Instant::now();
        let rest = self.collect(sql, parameters, limit, |rows| {
            if rows.is_full(self.batch_rows) || since.elapsed() > FLUSH_AFTER {
                sink(rows.finish())?;
                since = Instant::now();
            }
            Ok(())
        })?;
        sink(rest.rows)
    }

    pub fn query_each(&self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.collect(sql, parameters, limit, |_| Ok(()))
    }

    /// Oracle has no pipeline, so lookups are the branches of a union.
    pub fn look_up(&self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        let mut rows = self.describe(sql, parameters.layout().len())?;
        let mut counts = vec![0; parameters.len()];
        // A subquery may not return a column twice, which shows in the name that the second one gets.
        let has_repeats = rows
            .layout
            .iter()
            .any(|field| field.name.strip_suffix("_1").is_some_and(|name| rows.layout.find(name).is_some()));
        if parameters.len() < UNION_SIZES[1] || has_repeats || has_large_values(&rows.layout) {
            return self.query_each(sql, parameters, limit);
        }
        let mut start = 0;
        let fetched = fetch_rows(&rows.layout, self.release);
        while let Some(size) = UNION_SIZES.into_iter().find(|size| start + size <= parameters.len()) {
            let bound = bind(&as_one_row(&parameters.slice(start, size)), &self.reading.clock)?;
            let mut found = Vec::new();
            for row in self.open(&union(sql, size, limit), &bound[0], fetched)? {
                let row = row.map_err(failure)?;
                found.push((row.get::<usize>(rows.layout.len()).map_err(failure)?, row));
            }
            found.sort_by_key(|(branch, _)| *branch);
            for (branch, row) in found {
                self.reading.push(&mut rows, &row)?;
                counts[start + branch] += 1;
            }
            start += size;
        }
        Ok(Matches::from_counts(rows.finish(), counts))
    }

    pub fn insert_returning(&self, insert: &str, rows: &Batch, key: &str) -> Result<Vec<Option<i64>>> {
        let mut statement = self.prepare(&format!("{insert} RETURNING {key} INTO ?"), rows.layout().len() + 1, 1)?;
        let insert = |mut bound: Bound| {
            bound.push(Box::new(db_type(Type::Integer)));
            let returned = statement.execute(&borrowed(&bound))?.returned_data();
            returned.first().map_or(Ok(None), |row| row.get(0))
        };
        self.committed(
            bind(rows, &self.reading.clock)?.into_iter().map(insert).collect::<Result<_, _>>().map_err(failure),
        )
    }

    pub fn call(&self, call: &Call, arguments: &Batch) -> Result<Batch> {
        let Block { sql, slots, returned } = Block::new(call, arguments.layout());
        let mut given: Vec<_> = bind(arguments, &self.reading.clock)?.remove(0).into_iter().map(Some).collect();
        let bound = slots.iter().filter_map(|slot| match *slot {
            Slot::In(index) | Slot::InOut(index) => given[index].take(),
            Slot::Out(kind) => Some(Box::new(db_type(kind))),
        });
        let bound: Bound = bound.collect();
        let result = self.prepare(&sql, bound.len(), 1)?.execute(&borrowed(&bound)).map_err(failure);
        let mut result = self.committed(result)?;
        if returned.is_empty() {
            return Ok(Batch::default());
        }
        let row = result.out_bind_data();
        let mut rows = self.reading.collector(row.columns());
        self.reading.push(&mut rows, &row)?;
        // The server says which parameters go out, and names each by its number.
        let column = |slot: &usize| rows.layout.find(&(slot + 1).to_string());
        let columns: Option<Vec<_>> = returned.iter().map(column).collect();
        let columns = columns.ok_or_else(|| Error::new(format!("an OUT argument of [{}] only goes in", call.name)))?;
        Ok(values::columns(&rows.finish(), &columns))
    }
}

impl Drop for Session {
    /// An orderly logoff would commit.
    fn drop(&mut self) {
        _ = self.connection.rollback();
    }
}

fn has_large_values(layout: &Layout) -> bool {
    layout.iter().any(|field| field.kind == Type::Binary || field.length > i16::MAX.into())
}

fn fetch_rows(layout: &Layout, release: usize) -> u32 {
    match (has_large_values(layout), release >= MARKS_ENDS_SINCE) {
        (false, true) => FETCH_ROWS,
        (true, true) => FETCH_LARGE_ROWS,
        (false, false) => (UNMARKED_VALUES / layout.len().max(1) as u32).clamp(FEWEST_ROWS, FETCH_ROWS),
        (true, false) => FEWEST_ROWS,
    }
}

/// The last column numbers the branch.
fn union(sql: &str, branches: usize, limit: usize) -> String {
    let limit = if limit == 0 { String::new() } else { format!(" WHERE ROWNUM <= {limit}") };
    let branch = |number| format!("SELECT q.*, {number} samovar_n FROM ({sql}) q{limit}");
    (0..branches).map(branch).collect::<Vec<_>>().join(" UNION ALL ")
}

#[cfg(test)]
mod tests {
    use samovar_values::Field;

    use super::*;

    #[test]
    fn no_empty_statement_reaches_the_driver() {
        for sql in ["", " \n", "; "] {
            assert_eq!(numbered(sql, 0), Err(Error::new("the SQL is empty")));
        }
        assert_eq!(numbered("DELETE t WHERE a = ?AND b = '?';", 1).unwrap(), "DELETE t WHERE a = :1 AND b = '?'");
    }

    #[test]
    fn a_reply_that_cannot_be_decoded_ends_the_session() {
        let damaged = oracledb::Error::from(String::from_utf8(vec![0xe8, 0x8c]).unwrap_err());
        assert!(failure(damaged).message().starts_with("the connection was lost: a text is damaged"));
    }

    #[test]
    fn older_servers_are_asked_for_small_replies() {
        let columns = |count, kind| Layout::from_iter(vec![Field::new("", kind); count]);
        let layouts = [columns(1, Type::Integer), columns(30, Type::Date), columns(1, Type::Binary)];
        assert_eq!(layouts.each_ref().map(|layout| fetch_rows(layout, 19)), [1000, 100, 10]);
        assert_eq!(layouts.each_ref().map(|layout| fetch_rows(layout, 23)), [1000, 1000, 50]);
    }

    #[test]
    fn lookups_become_one_union() {
        assert_eq!(
            union("SELECT a FROM t WHERE k = ?", 2, 1),
            "SELECT q.*, 0 samovar_n FROM (SELECT a FROM t WHERE k = ?) q WHERE ROWNUM <= 1 UNION ALL \
            SELECT q.*, 1 samovar_n FROM (SELECT a FROM t WHERE k = ?) q WHERE ROWNUM <= 1"
        );
    }
}
