//! The driver for SQLite files. Types and dates follow its JDBC driver, so that both can share a file.

use std::{borrow::Cow, time::Duration};

use rusqlite::{
    Statement,
    fallible_iterator::FallibleIterator,
    types::{ToSqlOutput, Value as Stored, ValueRef},
};
use samovar_runtime::{Error, Result, StopGuard};
use samovar_values::{Batch, Field, Layout, Row, Type, Value, departures};

use super::{
    Connection, DriverContext, Matches, Sink, Target,
    collector::{self, Collector, Decoded, decimal_field, integer_field},
};
use crate::{
    Protection,
    binding::{Storage, TableColumn},
    clock::{Clock, Wall},
    definition::Definition,
    dialect::{Dialect, Sqlite},
    values,
};

/// How long another connection's lock is waited for, unless `busy_timeout` says otherwise.
const LOCK_TIME_LIMIT: Duration = Duration::from_secs(60);

/// A wait for a lock cannot be interrupted, so it is made of short ones.
const LOCK_ATTEMPT: Duration = Duration::from_millis(100);

/// The rows that are looked at to type a computed column, or one of dates.
const SAMPLE_ROWS: usize = 1000;

const PRAGMAS: [&str; 5] = ["journal_mode", "synchronous", "foreign_keys", "case_sensitive_like", "recursive_triggers"];

pub(super) struct Client {
    file: rusqlite::Connection,
    around: DriverContext,
    dates_as_text: bool,
    lock_time_limit: Duration,
    auto_commit: bool,
    refuses_writes: bool,
    /// The transaction that SQLite rolled back by itself after an error.
    lost_transaction: bool,
    _interrupter: StopGuard,
}

impl Client {
    pub fn connect(definition: &Definition, around: DriverContext) -> Result<Self> {
        let file = rusqlite::Connection::open(&definition.database).map_err(failure)?;
        file.busy_timeout(LOCK_ATTEMPT).map_err(failure)?;
        let handle = file.get_interrupt_handle();
        let mut client = Self {
            _interrupter: around.stop.on_stop(move || handle.interrupt()),
            file,
            around,
            dates_as_text: definition.options.is("date_class", "TEXT"),
            lock_time_limit: definition.options.timeout("busy_timeout", 1).unwrap_or(LOCK_TIME_LIMIT),
            auto_commit: true,
            refuses_writes: false,
            lost_transaction: false,
        };
        client.execute("PRAGMA foreign_keys = false")?;
        if definition.options.is("mode", "ro") || definition.options.is("open_mode", "1") {
            client.refuse_writes()?;
        }
        for (pragma, value) in PRAGMAS.iter().filter_map(|pragma| Some((pragma, definition.options.get(pragma)?))) {
            client.execute(&format!("PRAGMA {pragma} = {value}"))?;
        }
        Ok(client)
    }

    /// Tries again while another connection holds the lock.
    fn patiently<T>(&self, mut work: impl FnMut() -> rusqlite::Result<T>) -> Result<T> {
        let since = std::time::Instant::now();
        loop {
            self.around.stop.check()?;
            match work() {
                Err(error)
                    if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy)
                        && since.elapsed() < self.lock_time_limit =>
                {
                    std::thread::sleep(LOCK_ATTEMPT / 10);
                }
                result => {
                    return result.map_err(|error| self.around.stop.check().err().unwrap_or_else(|| failure(error)));
                }
            }
        }
    }

    fn writing<T>(&mut self, work: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if !self.auto_commit && self.file.is_autocommit() {
            let begin = if self.refuses_writes { "BEGIN" } else { "BEGIN IMMEDIATE" };
            self.patiently(|| self.file.execute_batch(begin))?;
        }
        work(self).inspect_err(|_| self.lost_transaction = !self.auto_commit && self.file.is_autocommit())
    }

    fn prepare(&self, sql: &str) -> Result<Statement<'_>> {
        self.patiently(|| self.file.prepare(sql))
    }

    fn bind(&self, statement: &mut Statement, row: Row, clocks: &[Clock]) -> Result<()> {
        if statement.parameter_count() != clocks.len() {
            let marks = statement.parameter_count();
            return Err(Error::new(format!(
                "the SQL has {marks} question marks, but there are {} values to fill them",
                clocks.len()
            )));
        }
        for (index, (value, clock)) in row.values().zip(clocks).enumerate() {
            statement.raw_bind_parameter(index + 1, self.stored(&value, clock)?).map_err(failure)?;
        }
        Ok(())
    }

    fn stored<'a>(&self, value: &'a Value, clock: &Clock) -> Result<ToSqlOutput<'a>> {
        Ok(match value {
            Value::Null => ToSqlOutput::Owned(Stored::Null),
            Value::String(text) => (&**text).into(),
            Value::Binary(bytes) => (&**bytes).into(),
            Value::Integer(value) => (*value).into(),
            Value::Number(value) => (*value).into(),
            Value::Boolean(value) => (*value).into(),
            Value::BigNumber(value) => value.to_plain_string().into(),
            Value::Date(_) | Value::Timestamp(_) if self.dates_as_text => {
                let wall = clock.write(value).0;
                let detail = format_args!("SQLite is given [{}]", wall.text());
                if wall.nanos.is_multiple_of(1_000_000)
                    || self.around.warnings.accepts(&departures::CUT_MICROSECONDS, detail)
                {
                    format!("{}.{:03}", Wall { nanos: 0, ..wall }.text(), wall.nanos / 1_000_000).into()
                } else {
                    wall.text().into()
                }
            }
            Value::Date(millis) => (*millis).into(),
            Value::Timestamp(nanos) => {
                if nanos % 1_000_000 != 0 {
                    let error = Error::new(format_args!("SQLite is given [{}]", clock.write(value).0.text()));
                    self.around.warnings.refuse(&departures::CUT_MICROSECONDS, error)?;
                }
                (nanos.div_euclid(1_000_000) as i64).into()
            }
        })
    }

    /// Runs a bound statement, shows `each` up to `limit` rows, and returns their number.
    fn read(
        &self,
        statement: &mut Statement,
        limit: usize,
        mut each: impl FnMut(&rusqlite::Row) -> Result<()>,
    ) -> Result<u64> {
        let mut count = 0;
        self.patiently(|| {
            let mut rows = statement.raw_query();
            while let Some(row) = rows.next()? {
                count += 1;
                let result = each(row);
                if result.is_err() || count == limit as u64 {
                    return Ok(result);
                }
            }
            Ok(Ok(()))
        })??;
        Ok(count)
    }

    /// Only a table's column has a declared type; a computed one is typed by its first values. So is a column of
    /// dates, whose texts may have more digits than a Date.
    fn collector(&self, statement: &mut Statement) -> Result<Collector> {
        let declared = statement.columns().map(|it| self.field(it.name(), it.decl_type().unwrap_or_default()));
        let mut fields: Vec<_> = declared.collect();
        let unknown: Vec<_> = (0..fields.len()).filter(|&index| fields[index].kind == Type::None).collect();
        let dates: Vec<_> = (0..fields.len()).filter(|&index| fields[index].kind == Type::Date).collect();
        if !(unknown.is_empty() && dates.is_empty()) && statement.readonly() {
            self.read(statement, SAMPLE_ROWS, |row| {
                for &index in &unknown {
                    fields[index].kind = widened(fields[index].kind, row.get_ref_unwrap(index));
                }
                for &index in &dates {
                    if has_microseconds(row.get_ref_unwrap(index)) {
                        fields[index] = self.around.times.date(&fields[index].name, 6);
                    }
                }
                Ok(())
            })?;
        }
        Ok(Collector::new(fields.into_iter().map(|field| Field { kind: field.kind.or(Type::String), ..field })))
    }

    fn field(&self, name: &str, declared: &str) -> Field {
        let declared = declared.to_uppercase();
        let mut sizes = declared.split(['(', ',', ')']).skip(1).map_while(|size| size.trim().parse().ok());
        let length = sizes.next();
        let scale = sizes.next().unwrap_or(0);
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        match length {
            _ if has(&["BOOL"]) => Field::new(name, Type::Boolean),
            _ if has(&["INT"]) => integer_field(name, 15),
            _ if has(&["TIMESTAMP"]) => self.around.times.timestamp(name, 3),
            _ if has(&["DATE"]) => super::collector::date_field(name),
            _ if has(&["CHAR", "CLOB", "TEXT"]) => {
                Field::new(name, Type::String).with_size(length.unwrap_or(i32::MAX), -1)
            }
            _ if has(&["BLOB", "BINARY"]) => Field::new(name, Type::Binary),
            Some(length) if has(&["DEC", "NUM"]) => decimal_field(name, length, scale),
            _ if has(&["REAL", "FLOA", "DOUB", "DEC", "NUM"]) => Field::new(name, Type::Number),
            _ => Field::new(name, Type::None),
        }
    }

    /// Runs a statement that gives no rows for each row of parameters, and reports on each by `report`.
    fn change_each<T>(
        &mut self,
        sql: &str,
        rows: &Batch,
        report: impl Fn(&rusqlite::Connection) -> T,
    ) -> Result<Vec<T>> {
        self.writing(|client| {
            let mut statement = client.prepare(sql)?;
            let clocks = client.around.clock.of_fields(rows.layout());
            let run = |row| {
                client.bind(&mut statement, row, &clocks)?;
                client.read(&mut statement, 0, |_| Ok(())).map(|_| report(&client.file))
            };
            rows.rows().map(run).collect()
        })
    }

    /// Runs a query for each row, into a collector that `after_row` may empty.
    fn collect(
        &self,
        sql: &str,
        parameters: &Batch,
        limit: usize,
        mut after_row: impl FnMut(&mut Collector) -> Result<()>,
    ) -> Result<Matches> {
        let mut statement = self.prepare(sql)?;
        let clocks = self.around.clock.of_fields(parameters.layout());
        let mut counts = Vec::new();
        self.bind(&mut statement, parameters.row(0), &clocks)?;
        let mut rows = self.collector(&mut statement)?;
        for row in parameters.rows() {
            self.bind(&mut statement, row, &clocks)?;
            counts.push(self.read(&mut statement, limit, |row| {
                push(&mut rows, row, &self.around).and_then(|()| after_row(&mut rows))
            })?);
        }
        Ok(Matches::from_counts(rows.finish(), counts))
    }
}

fn failure(error: rusqlite::Error) -> Error {
    Error::new(error.to_string())
}

fn widened(kind: Type, value: ValueRef) -> Type {
    match (kind, value) {
        (Type::None, ValueRef::Integer(_)) => Type::Integer,
        (Type::None | Type::Integer, ValueRef::Real(_)) => Type::Number,
        (_, ValueRef::Blob(_)) => Type::Binary,
        (Type::None | Type::Integer | Type::Number, ValueRef::Text(_)) => Type::String,
        _ => kind,
    }
}

fn has_microseconds(value: ValueRef) -> bool {
    value.as_str().ok().and_then(Wall::parse).is_some_and(|wall| !wall.nanos.is_multiple_of(1_000_000))
}

fn push(rows: &mut Collector, row: &rusqlite::Row, around: &DriverContext) -> Result<()> {
    let mut size = 0;
    for column in 0..rows.layout.len() {
        let stored = row.get_ref_unwrap(column);
        size += stored.as_bytes().map_or(0, <[u8]>::len);
        rows.push(column, decode(stored, rows.layout[column].kind, around))?;
    }
    rows.end_row(size);
    Ok(())
}

/// Any column may hold any value; what is not of its type goes through its text.
fn decode<'a>(stored: ValueRef<'a>, kind: Type, around: &DriverContext) -> Decoded<'a> {
    let text: Cow<str> = match (stored, kind) {
        (ValueRef::Null, _) => return Ok(Value::Null),
        (ValueRef::Integer(value), Type::Integer) => return Ok(Value::Integer(value)),
        (ValueRef::Real(value), Type::Number) => return Ok(Value::Number(value)),
        (ValueRef::Integer(value), Type::Number) => {
            return collector::exact_number(&value.to_string(), &around.warnings);
        }
        (ValueRef::Integer(millis), Type::Date) => return Ok(Value::Date(millis)),
        (ValueRef::Integer(millis), Type::Timestamp) => return Ok(Value::Timestamp(i128::from(millis) * 1_000_000)),
        (ValueRef::Text(bytes) | ValueRef::Blob(bytes), Type::Binary) => return Ok(Value::Binary(bytes.into())),
        (ValueRef::Text(bytes) | ValueRef::Blob(bytes), _) => collector::text(bytes)?.into(),
        (ValueRef::Integer(value), _) => value.to_string().into(),
        (ValueRef::Real(value), _) => value.to_string().into(),
    };
    match kind {
        Type::None | Type::String => Ok(Value::String(text)),
        Type::Binary => Ok(Value::Binary(text.into_owned().into_bytes().into())),
        _ if text.is_empty() => Ok(Value::Null),
        Type::Boolean => match text.to_uppercase().as_str() {
            "0" | "N" | "NO" | "F" | "FALSE" => Ok(false.into()),
            "1" | "Y" | "YES" | "T" | "TRUE" => Ok(true.into()),
            _ => collector::refuse(&around.warnings, &departures::NUMBER_AS_BOOLEAN, &text).map(|()| true.into()),
        },
        Type::Date | Type::Timestamp => {
            let wall = Wall::parse(&text).ok_or_else(|| format!("[{text}] is no date"))?;
            if text.ends_with('Z') { around.clock.read_instant(wall, kind) } else { around.clock.read(wall, kind) }
        }
        _ => collector::number(&text, kind),
    }
}

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        &Sqlite
    }

    fn server_version(&self) -> String {
        format!("SQLite {}", rusqlite::version())
    }

    fn protection(&self) -> Protection {
        Protection::Local
    }

    fn is_broken(&self) -> bool {
        self.lost_transaction || self.around.stop.is_stopped()
    }

    fn refuse_writes(&mut self) -> Result<bool> {
        self.refuses_writes = true;
        self.execute("PRAGMA query_only = true").map(|_| true)
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()> {
        self.auto_commit = on;
        Ok(())
    }

    fn end_transaction(&mut self, commit: bool) -> Result<()> {
        self.lost_transaction &= commit;
        match (self.file.is_autocommit(), commit) {
            (true, _) => Ok(()),
            (false, true) => self.patiently(|| self.file.execute_batch("COMMIT")),
            (false, false) => self.file.execute_batch("ROLLBACK").map_err(failure),
        }
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.writing(|client| {
            let mut statements = rusqlite::Batch::new(&client.file, sql);
            let mut first = None;
            while let Some(mut statement) = client.patiently(|| statements.next())? {
                let read = client.read(&mut statement, 0, |_| Ok(()))?;
                first.get_or_insert(if statement.readonly() { read } else { client.file.changes() });
            }
            Ok(first.unwrap_or(0))
        })
    }

    fn execute_each(&mut self, sql: &str, parameters: &Batch) -> Result<u64> {
        self.change_each(sql, parameters, rusqlite::Connection::changes).map(|counts| counts.iter().sum())
    }

    fn describe(&mut self, sql: &str, _parameters: &Layout) -> Result<Layout> {
        Ok(self.collector(&mut self.prepare(sql)?)?.layout)
    }

    fn table_columns(&mut self, sql: &str) -> Result<Vec<TableColumn>> {
        let column = |field: &Field| {
            TableColumn::new(field, if field.kind.is_numeric() { Storage::IntegerOrDouble } else { Storage::Plain })
        };
        Ok(self.describe(sql, &Layout::default())?.iter().map(column).collect())
    }

    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        let size = self.around.batch_rows;
        let rest =
            self.collect(sql, parameters, limit, |rows| if rows.is_full(size) { sink(rows.finish()) } else { Ok(()) })?;
        sink(rest.rows)
    }

    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.collect(sql, parameters, limit, |_| Ok(()))
    }

    fn insert_returning(&mut self, target: &Target, rows: &Batch, _key: Option<&str>) -> Result<Vec<Option<i64>>> {
        self.change_each(&target.one_row(), rows, |file| Some(file.last_insert_rowid()))
    }

    fn reading_blocks_writers(&mut self) -> bool {
        let mode = self.query_each("PRAGMA journal_mode", &values::row([]), 1);
        !mode.is_ok_and(|mode| mode.rows.row(0).get(0) == Value::from("wal"))
    }
}
