//! The driver for PostgreSQL and its kin.
//!
//! It speaks through `postgres-protocol`, not `tokio-postgres`, which asks for every column in binary: arrays, intervals
//! and extension types must arrive in the server's own text. Statements are unnamed, so poolers need no care.

mod columns;
mod decode;
mod encode;
mod login;
mod reuse;
mod sets;
mod wire;

use std::{collections::HashMap, io, time::Instant};

use bytes::BufMut;
use decode::Decoder;
use fallible_iterator::FallibleIterator;
use postgres_protocol::{
    IsNull,
    message::{backend::Message, frontend},
};
use samovar_runtime::{Error, Result};
use samovar_values::{Batch, Layout};
use wire::Wire;

use super::{
    Call, Change, Connection, Direction, DriverContext, Matches, Select, Sink, Target,
    waiter::{FLUSH_AFTER, Waiter},
};
use crate::{
    Duplicates, Protection,
    binding::TableColumn,
    definition::{Definition, Protocol},
    dialect::{Dialect, Postgresql},
    script, values,
};

/// The seconds from 1970 to 2000, where PostgreSQL's time begins.
const EPOCH: i64 = 946_684_800;

/// The numbers of the built-in types.
mod oid {
    pub const BOOL: u32 = 16;
    pub const BYTEA: u32 = 17;
    pub const NAME: u32 = 19;
    pub const INT8: u32 = 20;
    pub const INT2: u32 = 21;
    pub const INT4: u32 = 23;
    pub const TEXT: u32 = 25;
    pub const OID: u32 = 26;
    pub const JSON: u32 = 114;
    pub const FLOAT4: u32 = 700;
    pub const FLOAT8: u32 = 701;
    pub const MONEY: u32 = 790;
    pub const INET: u32 = 869;
    pub const BPCHAR: u32 = 1042;
    pub const VARCHAR: u32 = 1043;
    pub const DATE: u32 = 1082;
    pub const TIME: u32 = 1083;
    pub const TIMESTAMP: u32 = 1114;
    pub const TIMESTAMPTZ: u32 = 1184;
    pub const INTERVAL: u32 = 1186;
    pub const TIMETZ: u32 = 1266;
    pub const BIT: u32 = 1560;
    pub const NUMERIC: u32 = 1700;
    pub const UUID: u32 = 2950;
    pub const JSONB: u32 = 3802;

    #[rustfmt::skip]
    const ARRAYS: [(u32, u32); 20] = [
        (BOOL, 1000), (BYTEA, 1001), (INT2, 1005), (INT4, 1007), (TEXT, 1009), (BPCHAR, 1014), (VARCHAR, 1015),
        (INT8, 1016), (FLOAT4, 1021), (FLOAT8, 1022), (TIMESTAMP, 1115), (DATE, 1182), (TIME, 1183),
        (TIMESTAMPTZ, 1185), (NUMERIC, 1231), (UUID, 2951), (JSONB, 3807), (JSON, 199), (INET, 1041), (INTERVAL, 1187),
    ];

    pub fn array_of(element: u32) -> Option<u32> {
        ARRAYS.iter().find(|(id, _)| *id == element).map(|(_, array)| *array)
    }
}

pub(super) struct Client {
    wire: Wire,
    around: DriverContext,
    dialect: Postgresql,
    version: String,
    untyped_strings: bool,
    auto_commit: bool,
    /// Every statement runs in a read-only transaction. A setting of the session would reach others through a pooler.
    refuses_writes: bool,
    /// `I` when idle, `T` in a transaction, `E` in one that has failed.
    status: u8,
    /// By `INSERT` statement, whether `COPY` obeys the same rules.
    copyable: HashMap<String, bool>,
    /// It has run SQL whose effect no reset undoes.
    has_lasting_state: bool,
}

/// SQL with numbered parameters, and their types.
struct Statement {
    sql: String,
    types: Vec<u32>,
}

/// Where the rows of a result go.
struct Reader<'a> {
    decoder: &'a mut Decoder,
    /// Without one, the decoder keeps all rows.
    sink: Option<Sink<'a>>,
}

/// What a server answered up to the end of a pipeline.
#[derive(Default)]
struct Answer {
    /// For each statement, the rows that it changed or read.
    counts: Vec<u64>,
    parameter_types: Vec<u32>,
    description: Option<postgres_protocol::message::backend::RowDescriptionBody>,
}

fn unreadable(error: io::Error) -> Error {
    Error::new(format!("the server's answer cannot be read: {error}"))
}

fn unsendable(error: io::Error) -> Error {
    Error::new(format!("the statement cannot be sent: {error}"))
}

impl Client {
    pub fn connect(definition: &Definition, around: DriverContext) -> Result<Self> {
        let (wire, version) = login::log_in(definition, &around)?;
        let is_redshift = definition.protocol == Protocol::Redshift || version == "8.0.2";
        let mut client = Self {
            wire,
            around,
            dialect: if is_redshift { Postgresql::Redshift } else { Postgresql::Standard },
            version,
            untyped_strings: definition.options.is("stringtype", "unspecified"),
            auto_commit: true,
            refuses_writes: false,
            status: b'I',
            copyable: HashMap::new(),
            has_lasting_state: false,
        };
        client.set_up(definition).map(|()| client)
    }

    fn set_up(&mut self, definition: &Definition) -> Result<()> {
        if definition.options.is("readOnly", "true") {
            self.execute("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY")?;
        }
        Ok(())
    }

    /// False for openGauss, Redshift and older Greenplum, which go back to PostgreSQL 8 and 9.
    fn is_modern(&self) -> bool {
        self.version.split(|c: char| !c.is_ascii_digit()).next().and_then(|major| major.parse().ok()) >= Some(10)
    }

    fn statement(&self, sql: &str, parameters: &Layout) -> Result<Statement> {
        let parts = self.dialect.syntax().around_parameters(sql, parameters.len())?;
        let types = parameters.iter().map(|field| encode::parameter_type(field.kind, self.untyped_strings));
        Ok(Statement { sql: script::fill(&parts, |index| format!("${}", index + 1)), types: types.collect() })
    }

    fn begin_statement(&self) -> &'static str {
        if self.refuses_writes { "BEGIN READ ONLY" } else { "BEGIN" }
    }

    fn begin_if_needed(&mut self) -> Result<()> {
        self.end_single_transaction()?;
        if (self.refuses_writes || !self.auto_commit) && self.status == b'I' {
            self.simple(self.begin_statement())?;
        }
        Ok(())
    }

    /// Ends the read-only transaction of the last statement. It may have made a setting, which a rollback would undo.
    fn end_single_transaction(&mut self) -> Result<()> {
        if self.refuses_writes && self.auto_commit { self.end_transaction(self.status == b'T') } else { Ok(()) }
    }

    fn simple(&mut self, sql: &str) -> Result<u64> {
        self.has_lasting_state |= reuse::outlasts_reset(sql);
        self.compose(|client| frontend::query(sql, &mut client.wire.outgoing))?;
        Ok(self.receive(None, false)?.counts.first().copied().unwrap_or(0))
    }

    /// Queues messages, or none of them.
    fn compose(&mut self, write: impl FnOnce(&mut Self) -> io::Result<()>) -> Result<()> {
        write(self).inspect_err(|_| self.wire.outgoing.clear()).map_err(unsendable)
    }

    /// The types that the server gives to the parameters, and a decoder for the result.
    fn inspect(&mut self, statement: &Statement) -> Result<(Vec<u32>, Decoder)> {
        self.end_single_transaction()?;
        self.begin_and_inspect(false, statement)
    }

    /// In a transaction, the statement's tables keep their columns from here to its end. Its start costs no extra wait.
    fn begin_and_inspect(&mut self, begins: bool, statement: &Statement) -> Result<(Vec<u32>, Decoder)> {
        self.compose(|client| {
            let begin = client.begin_statement();
            let out = &mut client.wire.outgoing;
            if begins {
                frontend::query(begin, out)?;
            }
            frontend::parse("", &statement.sql, statement.types.iter().copied(), out)?;
            frontend::describe(b'S', "", out).map(|()| frontend::sync(out))
        })?;
        let begun = if begins { self.receive(None, false).map(drop) } else { Ok(()) };
        let answer = begun.and(self.receive(None, false))?;
        Ok((answer.parameter_types, Decoder::new(answer.description.as_ref(), &self.around)?))
    }

    /// Runs a statement once for each row, all in one pipeline.
    fn run(&mut self, statement: &Statement, rows: &Batch, limit: usize, reader: Option<Reader>) -> Result<Vec<u64>> {
        self.has_lasting_state |= reuse::outlasts_reset(&statement.sql);
        self.begin_if_needed()?;
        let formats = reader.as_ref().map(|reader| reader.decoder.formats()).unwrap_or_default();
        let clocks = self.around.clock.of_fields(rows.layout());
        let mut text = String::new();
        self.compose(|client| {
            let out = &mut client.wire.outgoing;
            frontend::parse("", &statement.sql, statement.types.iter().copied(), out)?;
            if !formats.is_empty() {
                frontend::describe(b'S', "", out)?;
            }
            for row in rows.rows() {
                let values = row.values().zip(&clocks);
                let serialize = |(value, clock): (samovar_values::Value, _), out: &mut bytes::BytesMut| {
                    text.clear();
                    encode::push_text(&mut text, &value, clock);
                    out.put_slice(text.as_bytes());
                    Ok(if value.is_null() { IsNull::Yes } else { IsNull::No })
                };
                frontend::bind("", "", [], values, serialize, formats.iter().copied(), out)
                    .map_err(|_| io::Error::other("it has too many values, or one that is too large"))?;
                frontend::execute("", limit.try_into().unwrap_or(0), out)?;
            }
            frontend::sync(out);
            Ok(())
        })?;
        Ok(self.receive(reader, false)?.counts)
    }

    fn collect(&mut self, statement: &Statement, rows: &Batch, limit: usize) -> Result<Matches> {
        let mut decoder = self.inspect(statement)?.1;
        let counts = self.run(statement, rows, limit, Some(Reader { decoder: &mut decoder, sink: None }))?;
        Ok(Matches::from_counts(decoder.rows.finish(), counts))
    }

    /// Reads until the server is ready again. Whatever else interrupts that leaves the connection closed.
    fn receive(&mut self, reader: Option<Reader>, copying: bool) -> Result<Answer> {
        self.read_answer(reader, copying).inspect_err(|_| self.wire.abandon())?
    }

    fn read_answer(&mut self, mut reader: Option<Reader>, copying: bool) -> Result<Result<Answer>> {
        let mut answer = Answer::default();
        let mut refusal = None;
        let mut rows = 0;
        let mut deadline = None;
        loop {
            let message = self.wire.next_before(deadline)?;
            let is_late = message.is_none();
            match message {
                Some(Message::DataRow(row)) => {
                    rows += 1;
                    reader.as_mut().map_or(Ok(()), |reader| reader.decoder.push(&row))?;
                }
                Some(Message::CommandComplete(body)) if reader.is_none() => {
                    let count = body.tag().ok().and_then(|tag| tag.rsplit(' ').next()?.parse().ok());
                    answer.counts.push(count.unwrap_or(0));
                }
                Some(Message::CommandComplete(_) | Message::PortalSuspended | Message::EmptyQueryResponse) => {
                    answer.counts.push(std::mem::take(&mut rows));
                }
                Some(Message::ParameterDescription(body)) => {
                    answer.parameter_types = body.parameters().collect().map_err(unreadable)?
                }
                Some(Message::RowDescription(body)) => {
                    if reader.as_ref().is_some_and(|reader| !reader.decoder.suits(&body)) {
                        return Err(Error::new("the columns of the query changed just as it started; run it again"));
                    }
                    answer.description = Some(body);
                }
                Some(Message::ErrorResponse(body)) => refusal = Some(Error::new(wire::describe(&body))),
                Some(Message::CopyInResponse(_)) if !copying => {
                    return Err(Error::new("COPY FROM STDIN has no input here; use the bulk loader step"));
                }
                // The server would go on to read our UTF-8 as that encoding, and store other characters.
                Some(Message::ParameterStatus(body))
                    if matches!(body.name(), Ok("client_encoding"))
                        && !matches!(body.value(), Ok("UTF8" | "UNICODE")) =>
                {
                    return Err(Error::new("client_encoding must stay UTF8; the server converts text by itself"));
                }
                Some(Message::ReadyForQuery(body)) => {
                    self.status = body.status();
                    return Ok(refusal.map_or(Ok(answer), Err));
                }
                _ => {}
            }
            if let Some(Reader { decoder, sink: Some(sink) }) = &mut reader {
                if is_late || decoder.rows.is_full(self.around.batch_rows) {
                    deadline = None;
                    sink(decoder.rows.finish())?;
                } else if deadline.is_none() && decoder.rows.len() > 0 {
                    deadline = Some(Instant::now() + FLUSH_AFTER);
                }
            }
        }
    }

    /// Runs all statements of a query's text but its last, as JDBC would, and returns that one.
    fn last_statement(&mut self, sql: &str, run_others: bool) -> Result<String> {
        let mut statements = self.dialect.syntax().statements(sql);
        let last = statements.pop().unwrap_or_default();
        for statement in statements.iter().filter(|_| run_others) {
            self.execute(statement)?;
        }
        Ok(last)
    }
}

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        match self.dialect {
            Postgresql::Standard => &Postgresql::Standard,
            Postgresql::Redshift => &Postgresql::Redshift,
        }
    }

    fn server_version(&self) -> String {
        format!("PostgreSQL {}", self.version)
    }

    fn protection(&self) -> Protection {
        self.wire.tls_mode().protection()
    }

    fn is_broken(&self) -> bool {
        self.wire.is_closed()
    }

    fn serve(&mut self, around: DriverContext) {
        self.wire.waiter = Waiter::new(&around.stop);
        self.around = around;
    }

    fn reset(&mut self) -> bool {
        self.is_resettable() && self.discard_all().is_ok()
    }

    fn resume(&mut self, definition: &Definition) -> Result<()> {
        self.set_up_again(definition)
    }

    fn refuse_writes(&mut self) -> Result<bool> {
        self.refuses_writes = true;
        Ok(true)
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()> {
        self.end_single_transaction()?;
        self.auto_commit = on;
        Ok(())
    }

    fn end_transaction(&mut self, commit: bool) -> Result<()> {
        match self.status {
            b'I' => Ok(()),
            b'E' if commit => {
                Err(Error::new("nothing can be committed, because a statement of the transaction failed"))
            }
            _ => self.simple(if commit { "COMMIT" } else { "ROLLBACK" }).map(drop),
        }
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.begin_if_needed()?;
        self.simple(sql)
    }

    fn execute_each(&mut self, sql: &str, parameters: &Batch) -> Result<u64> {
        self.run(&self.statement(sql, parameters.layout())?, parameters, 0, None).map(|counts| counts.iter().sum())
    }

    fn describe(&mut self, sql: &str, parameters: &Layout) -> Result<Layout> {
        let sql = self.last_statement(sql, false)?;
        Ok(self.inspect(&self.statement(&sql, parameters)?)?.1.rows.layout)
    }

    fn table_columns(&mut self, sql: &str) -> Result<Vec<TableColumn>> {
        self.inspect_columns(sql)
    }

    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        let sql = self.last_statement(sql, true)?;
        let statement = self.statement(&sql, parameters.layout())?;
        let mut decoder = self.inspect(&statement)?.1;
        self.run(
            &statement,
            parameters,
            limit,
            Some(Reader { decoder: &mut decoder, sink: Some(&mut |rows| sink(rows)) }),
        )?;
        sink(decoder.rows.finish())
    }

    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.collect(&self.statement(sql, parameters.layout())?, parameters, limit)
    }

    fn insert_returning(&mut self, target: &Target, rows: &Batch, key: Option<&str>) -> Result<Vec<Option<i64>>> {
        let keys = self.query_each(&format!("{} RETURNING {}", target.one_row(), key.unwrap_or("*")), rows, 0)?;
        Ok((0..rows.len()).map(|row| values::integer(&keys.first(row)?.get(0))).collect())
    }

    fn call(&mut self, call: &Call, arguments: &Batch) -> Result<Batch> {
        let bare = call.name.rsplit('.').next().unwrap_or_default();
        let bare = if bare.starts_with('"') { bare.trim_matches('"').to_owned() } else { bare.to_lowercase() };
        let procedures = "SELECT 1 FROM pg_proc p WHERE proname = ?::name AND to_jsonb(p)->>'prokind' = 'p'";
        let is_procedure = self.is_modern()
            && call.result.is_none()
            && !self.query_each(procedures, &values::row([bare.into()]), 1)?.rows.is_empty();
        let goes_in = |index: &usize| call.arguments[*index].0 != Direction::Out;
        let all = 0..call.arguments.len();
        let given: Vec<_> = all.clone().filter(goes_in).collect();
        let marks: Vec<_> = all
            .filter(|index| is_procedure || goes_in(index))
            .map(|index| if goes_in(&index) { "?" } else { "NULL" })
            .collect();
        let sql =
            format!("{} {}({})", if is_procedure { "CALL" } else { "SELECT * FROM" }, call.name, marks.join(", "));
        Ok(self.query_each(&sql, &values::columns(arguments, &given), 0)?.rows)
    }

    fn look_up(&mut self, select: &Select, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.look_up_together(&select.sql(), parameters, limit)
    }

    fn change_distinct(&mut self, change: &Change, parameters: &Batch) -> Result<()> {
        self.change_together(change, parameters)
    }

    fn insert(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        self.insert_together(target, rows)
    }

    fn load(&mut self, target: &Target, rows: &Batch, _duplicates: Duplicates) -> Result<()> {
        self.copy_text(target, rows)
    }

    fn compares_many_keys(&self) -> bool {
        self.is_modern() && !self.untyped_strings
    }

    fn count_distinct(&mut self, target: &Target, keys: &Batch) -> Result<usize> {
        match self.count_distinct_together(target, keys)? {
            Some(count) => Ok(count),
            None => super::count_distinct_by_union(self, target, keys),
        }
    }
}
