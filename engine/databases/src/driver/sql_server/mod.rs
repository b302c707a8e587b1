//! The driver for Microsoft SQL Server, in place of both jTDS and Microsoft's own.

mod login;
mod request;
mod values;

use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use login::Tds;
use request::{Request, Sending, rows_a_request};
use samovar_runtime::{Error, Result};
use samovar_values::{Batch, Layout, departures::UNDECODABLE_BYTES};
use tiberius::{QueryItem, QueryStream, ToSql};
use values::Size;

use super::{
    Call, Connection, DriverContext, Matches, Sink, Target,
    collector::Collector,
    waiter::{self, FLUSH_AFTER, Waiter},
};
use crate::{
    Protection,
    definition::{Definition, Protocol},
    dialect::{Dialect, SqlServer},
    script::{self, begins_with},
    values::{columns, integer, row},
};

/// Errors of this class and above end the session.
const FATAL_CLASS: u8 = 20;

/// SQL Server 2012, the first that describes a query.
const DESCRIBING_VERSION: u32 = 11;

const SIZES: &str = "SELECT max_length, precision, scale FROM sys.dm_exec_describe_first_result_set(?, ?, 0) \
    WHERE error_number IS NULL ORDER BY column_ordinal";

pub(super) struct Client {
    tds: Option<Tds>,
    waiter: Waiter,
    time_limit: Option<Duration>,
    around: DriverContext,
    sending: Sending,
    version: String,
    protection: Protection,
    auto_commit: bool,
    in_transaction: bool,
    lost_transaction: bool,
    /// The last query that was described, and the sizes of its columns.
    described: (String, Vec<Size>),
}

/// Which of a request's results are wanted.
#[derive(Clone, Copy, Default, PartialEq)]
enum Wanted {
    #[default]
    None,
    First,
    Last,
    All,
}

/// Where the rows of results go.
#[derive(Default)]
struct Reader<'a> {
    wanted: Wanted,
    sizes: Vec<Size>,
    rows: Option<Collector>,
    /// For each result, its rows.
    counts: Vec<u64>,
    /// Without one, the collector keeps all rows.
    sink: Option<Sink<'a>>,
}

enum Failure {
    Server(tiberius::error::Error),
    Ours(Error),
}

fn describe(error: &tiberius::error::Error) -> String {
    match error {
        tiberius::error::Error::Server(error) => format!("{} (error {})", error.message(), error.code()),
        tiberius::error::Error::Encoding(cause) => {
            format!("a text does not fit the code page of its column ({cause}); cast it to nvarchar in the query")
        }
        tiberius::error::Error::Utf16 => {
            Error::new("a text has half of a surrogate pair").refused(&UNDECODABLE_BYTES).message().to_owned()
        }
        other => other.to_string(),
    }
}

impl Reader<'_> {
    fn of(wanted: Wanted) -> Self {
        Self { wanted, ..Self::default() }
    }

    /// Reads until a batch is due, and says whether more may follow.
    async fn read(&mut self, stream: &mut QueryStream<'_>, around: &DriverContext) -> Result<bool, Failure> {
        let since = Instant::now();
        while let Some(item) = stream.try_next().await.map_err(Failure::Server)? {
            let row = match item {
                QueryItem::Row(row) => row,
                QueryItem::Metadata(result) => {
                    self.counts.push(0);
                    if self.rows.is_none() || self.wanted == Wanted::Last {
                        self.rows = Some(values::collector(result.columns(), &self.sizes, &around.times));
                    }
                    continue;
                }
            };
            self.counts.last_mut().into_iter().for_each(|count| *count += 1);
            let is_wanted = self.wanted != Wanted::None && (self.wanted != Wanted::First || row.result_index() == 0);
            let Some(rows) = self.rows.as_mut().filter(|_| is_wanted) else { continue };
            values::push(rows, &row, &around.clock).map_err(Failure::Ours)?;
            if self.sink.is_some() && (rows.is_full(around.batch_rows) || since.elapsed() > FLUSH_AFTER) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn take(&mut self) -> Batch {
        self.rows.as_mut().map(Collector::finish).unwrap_or_default()
    }
}

impl Client {
    pub fn connect(definition: &Definition, around: DriverContext) -> Result<Self> {
        let options = &definition.options;
        let mut waiter = Waiter::new(&around.stop);
        let is_jtds = definition.protocol == Protocol::Jtds;
        let mut client = Self {
            tds: Some(login::log_in(definition, &around, &mut waiter)?),
            waiter,
            time_limit: options.timeout("socketTimeout", if is_jtds { 1000 } else { 1 }),
            sending: Sending {
                clock: around.clock.clone(),
                old_dates: is_jtds,
                narrow_texts: options.is("sendStringParametersAsUnicode", "false"),
            },
            around,
            version: String::new(),
            protection: login::protection(&definition.options),
            auto_commit: true,
            in_transaction: false,
            lost_transaction: false,
            described: Default::default(),
        };
        let version = client.last_result("SELECT CAST(SERVERPROPERTY('ProductVersion') AS nvarchar(128))", &row([]))?;
        client.version =
            version.rows().next().and_then(|row| row.get(0).as_str().map(str::to_owned)).unwrap_or_default();
        Ok(client)
    }

    /// Sends one request, in the open transaction if there is to be one.
    fn run(&mut self, request: &Request, reader: &mut Reader) -> Result<()> {
        if !self.auto_commit && !std::mem::replace(&mut self.in_transaction, true) {
            self.plain("BEGIN TRANSACTION")?;
        }
        match self.exchange(request, reader) {
            Ok(()) => Ok(()),
            Err(Failure::Server(ref error @ tiberius::error::Error::Server(ref refusal)))
                if refusal.class() < FATAL_CLASS =>
            {
                self.note_lost_transaction();
                Err(Error::new(describe(error)))
            }
            Err(Failure::Server(error)) => {
                self.tds = None;
                Err(Error::new(format!("the connection was lost: {}", describe(&error))))
            }
            // Hanging up rolls back what is open.
            Err(Failure::Ours(error)) => {
                self.tds.take().into_iter().for_each(|mut tds| waiter::briefly(tds.cancel_query()));
                Err(error)
            }
        }
    }

    fn exchange(&mut self, request: &Request, reader: &mut Reader) -> Result<(), Failure> {
        let Self { tds, waiter, time_limit, around, .. } = self;
        let tds = tds.as_mut().ok_or_else(|| Failure::Ours(Error::new("the connection is closed")))?;
        let parameters: Vec<_> = request.parameters.iter().map(|parameter| parameter as &dyn ToSql).collect();
        // Text without parameters runs in the session itself, so that its temporary tables and settings last.
        let send = async {
            if parameters.is_empty() {
                tds.simple_query(&request.sql).await
            } else {
                tds.query(&request.sql, &parameters).await
            }
        };
        let mut stream = waiter.wait(*time_limit, send).map_err(Failure::Ours)?.map_err(Failure::Server)?;
        while waiter.wait(*time_limit, reader.read(&mut stream, around)).map_err(Failure::Ours)?? {
            let rows = reader.take();
            reader.sink.as_mut().map_or(Ok(()), |sink| sink(rows)).map_err(Failure::Ours)?;
        }
        Ok(())
    }

    /// Many errors roll the whole transaction back, or leave it unable to commit.
    fn note_lost_transaction(&mut self) {
        if self.in_transaction {
            let request = Request { sql: "SELECT XACT_STATE()".into(), ..Request::default() };
            let mut reader = Reader::of(Wanted::First);
            let state =
                self.exchange(&request, &mut reader).ok().and_then(|()| integer(&reader.take().rows().next()?.get(0)));
            self.lost_transaction |= state != Some(1);
        }
    }

    fn plain(&mut self, sql: &str) -> Result<()> {
        self.run(&Request { sql: sql.to_owned(), ..Request::default() }, &mut Reader::default())
    }

    /// Sends `template` for each row, for as many at a time as a request takes.
    fn run_together(
        &mut self,
        head: &str,
        template: &str,
        joint: &str,
        rows: &Batch,
        reader: &mut Reader,
    ) -> Result<()> {
        rows.chunks(rows_a_request(rows.layout()))
            .try_for_each(|rows| self.run(&self.sending.request(head, template, joint, &rows)?, reader))
    }

    fn last_result(&mut self, sql: &str, parameters: &Batch) -> Result<Batch> {
        let mut reader = Reader::of(Wanted::Last);
        self.run_together("", sql, "", parameters, &mut reader).map(|()| reader.take())
    }

    /// Empty where the server cannot tell, as for a query of a temporary table that it makes itself.
    fn sizes(&mut self, sql: &str, parameters: &Layout) -> Result<Vec<Size>> {
        let can_describe =
            self.version.split('.').next().and_then(|major| major.parse().ok()) >= Some(DESCRIBING_VERSION);
        if can_describe && self.described.0 != sql {
            let numbered = script::fill(&SqlServer.syntax().around_parameters(sql, parameters.len())?, |index| {
                format!("@P{index}")
            });
            let declared = parameters
                .iter()
                .enumerate()
                .map(|(index, field)| format!("@P{index} {}", request::declared(field.kind)));
            let asked = row([numbered.into(), declared.collect::<Vec<_>>().join(", ").into()]);
            let narrow_texts = std::mem::take(&mut self.sending.narrow_texts);
            let found = self.last_result(SIZES, &asked);
            self.sending.narrow_texts = narrow_texts;
            let found = if self.is_broken() { found? } else { found.unwrap_or_default() };
            let sizes = found.rows().map(|row| [0, 1, 2].map(|index| integer(&row.get(index)).unwrap_or(0) as i32));
            self.described =
                (sql.to_owned(), sizes.map(|[bytes, precision, scale]| Size { bytes, precision, scale }).collect());
        }
        Ok(self.described.1.clone())
    }

    /// Only a single `SELECT` is sure to give one result for each row, so that several can go in one request.
    fn read(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Option<Sink>) -> Result<Matches> {
        let statements = SqlServer.syntax().statements(sql);
        let is_plain =
            !parameters.layout().is_empty() && matches!(&statements[..], [only] if begins_with(only, "SELECT"));
        let wanted = if is_plain { Wanted::All } else { Wanted::First };
        let mut reader = Reader { wanted, sizes: self.sizes(sql, parameters.layout())?, sink, ..Reader::default() };
        let head = if limit == 0 { String::new() } else { format!("SET ROWCOUNT {limit}; ") };
        let mut counts = Vec::new();
        let result = parameters.chunks(if is_plain { parameters.len() } else { 1 }).try_for_each(|rows| {
            self.run_together(&head, sql, "\n;", &rows, &mut reader)?;
            reader.counts.resize(if is_plain { reader.counts.len() } else { 1 }, 0);
            counts.append(&mut reader.counts);
            Ok(())
        });
        // The limit outlives a query that fails, and would also cut the session's later updates short.
        let restored = if limit > 0 && parameters.layout().is_empty() { self.plain("SET ROWCOUNT 0") } else { Ok(()) };
        result.and(restored)?;
        if counts.len() != parameters.len() {
            return Err(Error::new("the query must give one result"));
        }
        Ok(Matches::from_counts(reader.take(), counts))
    }
}

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        &SqlServer
    }

    fn server_version(&self) -> String {
        format!("SQL Server {}", self.version)
    }

    fn protection(&self) -> Protection {
        self.protection
    }

    fn is_broken(&self) -> bool {
        self.tds.is_none() || self.lost_transaction
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()> {
        self.auto_commit = on;
        Ok(())
    }

    fn end_transaction(&mut self, commit: bool) -> Result<()> {
        if self.in_transaction {
            self.plain(if commit { "IF @@TRANCOUNT > 0 COMMIT" } else { "IF @@TRANCOUNT > 0 ROLLBACK" })?;
        }
        self.in_transaction = false;
        self.lost_transaction = self.lost_transaction && commit;
        Ok(())
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.described = Default::default();
        self.execute_each(sql, &row([]))
    }

    fn execute_each(&mut self, sql: &str, parameters: &Batch) -> Result<u64> {
        if parameters.len() == 1 && ["INSERT", "UPDATE", "DELETE"].iter().any(|verb| begins_with(sql, verb)) {
            let count = self.last_result(&format!("{sql}\n;SELECT ROWCOUNT_BIG()"), parameters)?;
            return Ok(count.rows().next().and_then(|row| integer(&row.get(0))).unwrap_or(0) as u64);
        }
        let mut reader = Reader::default();
        self.run_together("", sql, "\n;", parameters, &mut reader).map(|()| reader.counts.first().copied().unwrap_or(0))
    }

    fn describe(&mut self, sql: &str, parameters: &Layout) -> Result<Layout> {
        let mut reader = Reader { sizes: self.sizes(sql, parameters)?, ..Reader::of(Wanted::First) };
        let result = self.run_together("SET FMTONLY ON; ", sql, "", &Batch::nulls(parameters, 1), &mut reader);
        let restored = self.plain("SET FMTONLY OFF");
        result.and(restored).map(|()| reader.take().layout().clone())
    }

    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        let rest = self.read(sql, parameters, limit, Some(&mut |rows| sink(rows)))?;
        sink(rest.rows)
    }

    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.read(sql, parameters, limit, None)
    }

    fn insert(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        let values = format!("({})", vec!["?"; target.columns.len()].join(", "));
        self.run_together(&format!("{} VALUES ", target.head()), &values, ", ", rows, &mut Reader::default())
    }

    fn insert_returning(&mut self, target: &Target, rows: &Batch, _key: Option<&str>) -> Result<Vec<Option<i64>>> {
        let sql = format!("{}; SELECT CAST(SCOPE_IDENTITY() AS bigint)", target.one_row());
        let mut reader = Reader::of(Wanted::All);
        self.run_together("", &sql, "; ", rows, &mut reader)?;
        let keys = reader.take();
        Ok((0..rows.len())
            .map(|row| (keys.len() == rows.len()).then(|| integer(&keys.row(row).get(0))).flatten())
            .collect())
    }

    fn call(&mut self, call: &Call, arguments: &Batch) -> Result<Batch> {
        let (sql, given) = request::call(call, arguments.layout());
        let narrow_texts = std::mem::take(&mut self.sending.narrow_texts);
        let returned = self.last_result(&sql, &columns(arguments, &given));
        self.sending.narrow_texts = narrow_texts;
        returned
    }
}
