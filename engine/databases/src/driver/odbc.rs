//! The driver for any database that has an ODBC driver. It sends a statement for each row.

use odbc_api::{
    ConnectionOptions, Cursor, CursorRow, DataType, IntoParameter, Nullable, ResultSetMetadata,
    parameter::{InputParameter, VarCharBox, WithDataType},
    sys::Timestamp,
};
use samovar_runtime::{Error, Result, Stop};
use samovar_values::{Batch, Civil, Field, Layout, Type, Value, departures, is_true};

use super::{
    Connection, DriverContext, Matches, Sink, Target,
    collector::{self, Collector, Decoded, decimal_field, integer_field},
    worker::Worker,
};
use crate::{
    clock::{Clock, Wall},
    definition::Definition,
    dialect::{Dialect, Mysql, Oracle, Postgresql, SqlServer, Sqlite, Standard, Undo},
    values::row,
};

pub(super) struct Client {
    worker: Worker<Session>,
    product: String,
    stop: Stop,
}

struct Session {
    connection: odbc_api::Connection<'static>,
    around: DriverContext,
}

fn failure(error: odbc_api::Error) -> Error {
    match error {
        odbc_api::Error::Diagnostics { record, .. } => Error::new(record.to_string().replace('\n', " ")),
        other => Error::new(other),
    }
}

/// The database's name is that of a data source, or a whole connection string.
fn connection_string(definition: &Definition) -> String {
    let Definition { database, user, password, .. } = definition;
    let source =
        if database.contains('=') { database.trim_end_matches(';').to_owned() } else { format!("DSN={database}") };
    let login = [("UID", user), ("PWD", password)].into_iter().filter(|(_, value)| !value.is_empty());
    login.fold(source, |text, (name, value)| format!("{text};{name}={}", odbc_api::escape_attribute_value(value)))
}

impl Client {
    pub fn connect(definition: &Definition, around: DriverContext) -> Result<Self> {
        let text = connection_string(definition);
        let stop = around.stop.clone();
        let open = move || {
            let connect = |it: &'static odbc_api::Environment| {
                it.connect_with_connection_string(&text, ConnectionOptions::default())
            };
            Ok(Session { connection: odbc_api::environment().and_then(connect).map_err(failure)?, around })
        };
        let mut worker = Worker::start(&stop, Definition::LOGIN_TIMEOUT, open)?;
        let product = worker.call(|session| session.connection.database_management_system_name().map_err(failure))?;
        Ok(Self { worker, product, stop })
    }

    fn ask<T: Send + 'static>(&mut self, work: impl FnOnce(&mut Session) -> Result<T> + Send + 'static) -> Result<T> {
        self.stream(|session, _| work(session), &mut |_| Ok(()))
    }

    fn stream<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Session, Sink) -> Result<T> + Send + 'static,
        sink: Sink,
    ) -> Result<T> {
        let result = self.worker.stream(work, sink);
        if result.is_err() && self.worker.call(|session| Ok(session.connection.is_dead().unwrap_or(false))) != Ok(false)
        {
            self.worker.close();
        }
        result
    }
}

impl Session {
    /// Runs a statement for each row, into a collector that `after_row` may empty. It counts rows read or changed.
    fn run(
        &self,
        sql: &str,
        parameters: &Batch,
        limit: usize,
        mut after_row: impl FnMut(&mut Collector) -> Result<()>,
    ) -> Result<Matches> {
        let mut statement = self.connection.prepare(sql).map_err(failure)?;
        let clocks = self.around.clock.of_fields(parameters.layout());
        let mut rows = None;
        let mut counts = Vec::new();
        for row in parameters.rows() {
            self.around.stop.check()?;
            let cells = row.values().zip(parameters.layout().iter()).zip(&clocks);
            let bound: Vec<_> = cells.map(|((value, field), clock)| bound(value, field.kind, clock)).collect();
            let read = match statement.execute(bound.as_slice()).map_err(failure)? {
                Some(mut cursor) => {
                    let rows = match &mut rows {
                        Some(rows) => rows,
                        none => none.insert(self.collector(&mut cursor)?),
                    };
                    Some(self.read(&mut cursor, rows, limit, &mut after_row)?)
                }
                None => None,
            };
            counts.push(read.unwrap_or_else(|| statement.row_count().ok().flatten().unwrap_or(0) as u64));
        }
        Ok(Matches::from_counts(rows.map(|mut rows| rows.finish()).unwrap_or_default(), counts))
    }

    fn read(
        &self,
        cursor: &mut impl Cursor,
        rows: &mut Collector,
        limit: usize,
        mut after_row: impl FnMut(&mut Collector) -> Result<()>,
    ) -> Result<u64> {
        let mut count = 0;
        while (limit == 0 || count < limit)
            && let Some(mut row) = cursor.next_row().map_err(failure)?
        {
            let mut size = 0;
            for column in 0..rows.layout.len() {
                rows.push(
                    column,
                    decode(&mut row, column as u16 + 1, rows.layout[column].kind, &self.around, &mut size),
                )?;
            }
            rows.end_row(size);
            after_row(rows)?;
            count += 1;
        }
        Ok(count as u64)
    }

    fn collector(&self, result: &mut impl ResultSetMetadata) -> Result<Collector> {
        let columns = 1..=result.num_result_cols().map_err(failure)? as u16;
        let fields = columns.map(|column| Ok(self.field(&result.col_name(column)?, result.col_data_type(column)?)));
        fields.collect::<Result<Vec<_>, _>>().map(Collector::new).map_err(failure)
    }

    fn field(&self, name: &str, kind: DataType) -> Field {
        match kind {
            DataType::Bit => Field::new(name, Type::Boolean),
            DataType::TinyInt => integer_field(name, 2),
            DataType::SmallInt => integer_field(name, 4),
            DataType::Integer => integer_field(name, 9),
            DataType::BigInt => integer_field(name, 15),
            DataType::Float { .. } | DataType::Real | DataType::Double => Field::new(name, Type::Number),
            DataType::Numeric { precision, scale } | DataType::Decimal { precision, scale } => {
                decimal_field(name, precision as i32, scale.into())
            }
            DataType::Date => super::collector::date_field(name),
            DataType::Time { precision } => self.around.times.time(name, precision.into()),
            DataType::Timestamp { precision } => self.around.times.timestamp(name, precision.into()),
            DataType::Binary { .. } | DataType::Varbinary { .. } | DataType::LongVarbinary { .. } => {
                Field::new(name, Type::Binary)
            }
            DataType::LongVarchar { .. } | DataType::WLongVarchar { .. } => {
                Field::new(name, Type::String).with_size(i32::MAX, -1)
            }
            other => Field::new(name, Type::String)
                .with_size(other.column_size().map_or(-1, |size| size.get().min(i32::MAX as usize) as i32), -1),
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        _ = self.connection.rollback();
    }
}

/// Values are read as text, which every driver can give.
fn decode(row: &mut CursorRow, column: u16, kind: Type, around: &DriverContext, size: &mut usize) -> Decoded<'static> {
    if kind == Type::Binary {
        let mut bytes = Vec::new();
        let is_there = row.get_binary(column, &mut bytes).map_err(|error| error.to_string())?;
        *size += bytes.len();
        return Ok(if is_there { Value::Binary(bytes.into()) } else { Value::Null });
    }
    let mut units = Vec::new();
    if !row.get_wide_text(column, &mut units).map_err(|error| error.to_string())? {
        return Ok(Value::Null);
    }
    let text = String::from_utf16_lossy(&units);
    if text.contains(char::REPLACEMENT_CHARACTER) && String::from_utf16(&units).is_err() {
        collector::refuse(&around.warnings, &departures::UNDECODABLE_BYTES, &text)?;
    }
    *size += text.len();
    match kind {
        Type::None | Type::String => Ok(text.into()),
        Type::Boolean => Ok((is_true(&text) || text == "t").into()),
        Type::Date | Type::Timestamp => {
            around.clock.read(Wall::parse(&text).ok_or_else(|| format!("[{text}] is no date"))?, kind)
        }
        _ => collector::number(text.trim(), kind),
    }
}

fn bound(value: Value, kind: Type, clock: &Clock) -> Box<dyn InputParameter> {
    let time = |value| Box::new(WithDataType::new(value, DataType::Timestamp { precision: 6 }));
    match (value, kind) {
        (Value::String(text), _) => Box::new(text.into_owned().into_parameter()),
        (Value::Binary(bytes), _) => Box::new(bytes.into_owned().into_parameter()),
        (Value::Integer(number), _) => Box::new(number),
        (Value::Number(number), _) => Box::new(number),
        (Value::Boolean(flag), _) => Box::new(odbc_api::Bit::from_bool(flag)),
        (Value::BigNumber(number), _) => {
            let text = number.to_plain_string();
            let scale = number.fractional_digit_count().clamp(0, 38) as i16;
            let precision = text.bytes().filter(u8::is_ascii_digit).count();
            Box::new(WithDataType::new(VarCharBox::from_string(text), DataType::Decimal { precision, scale }))
        }
        (value @ (Value::Date(_) | Value::Timestamp(_)), _) => {
            let wall = clock.write(&value).0.in_micros();
            let Civil { year, month, day, hour, minute, second, .. } = wall.civil();
            let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|part| part as u16);
            // A driver refuses the year 0, and the largest one.
            let year = year.clamp(0, i16::MAX.into()) as i16;
            time(Nullable::new(Timestamp { year, month, day, hour, minute, second, fraction: wall.nanos }))
        }
        (Value::Null, Type::Date | Type::Timestamp) => time(Nullable::null()),
        (Value::Null, Type::Binary) => Box::new(None::<Vec<u8>>.into_parameter()),
        (Value::Null, Type::Boolean) => Box::new(Nullable::<odbc_api::Bit>::null()),
        (Value::Null, Type::None | Type::String) => Box::new(None::<String>.into_parameter()),
        (Value::Null, _) => Box::new(Nullable::<i64>::null()),
    }
}

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        let is = |name: &str| self.product.to_lowercase().starts_with(name);
        match () {
            () if is("postgres") || is("kingbase") => &Postgresql::Standard,
            () if is("mysql") || is("mariadb") => &Mysql::Standard,
            () if is("oracle") || is("dm") => &Oracle,
            () if is("microsoft sql server") => &SqlServer,
            () if is("sqlite") => &Sqlite,
            () => &Standard,
        }
    }

    /// Some drivers set savepoints of their own, which take ours with them.
    fn undo(&self) -> Undo {
        Undo::Transactions
    }

    fn server_version(&self) -> String {
        format!("{} through ODBC", self.product)
    }

    fn is_broken(&self) -> bool {
        self.worker.is_gone() || self.stop.is_stopped()
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()> {
        self.ask(move |session| session.connection.set_autocommit(on).map_err(failure))
    }

    fn end_transaction(&mut self, commit: bool) -> Result<()> {
        self.ask(move |Session { connection, .. }| {
            if commit { connection.commit() } else { connection.rollback() }.map_err(failure)
        })
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.execute_each(sql, &row([]))
    }

    fn execute_each(&mut self, sql: &str, parameters: &Batch) -> Result<u64> {
        let sql = sql.to_owned();
        let parameters = parameters.clone();
        let found = self.ask(move |session| {
            session.run(&sql, &parameters, 0, |rows| {
                rows.finish();
                Ok(())
            })
        })?;
        Ok(found.count() as u64)
    }

    fn describe(&mut self, sql: &str, _parameters: &Layout) -> Result<Layout> {
        let sql = sql.to_owned();
        self.ask(move |session| Ok(session.collector(&mut session.connection.prepare(&sql).map_err(failure)?)?.layout))
    }

    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        let sql = sql.to_owned();
        let parameters = parameters.clone();
        let work = move |session: &mut Session, sink: Sink| {
            let size = session.around.batch_rows;
            let rest = session
                .run(&sql, &parameters, limit, |rows| if rows.is_full(size) { sink(rows.finish()) } else { Ok(()) })?;
            sink(rest.rows)
        };
        self.stream(work, sink)
    }

    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        let sql = sql.to_owned();
        let parameters = parameters.clone();
        self.ask(move |session| session.run(&sql, &parameters, limit, |_| Ok(())))
    }

    fn insert_returning(&mut self, _target: &Target, _rows: &Batch, _key: Option<&str>) -> Result<Vec<Option<i64>>> {
        Err(Error::unsupported("generated keys through ODBC"))
    }
}
