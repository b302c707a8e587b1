//! The driver for MySQL and its kin.

mod decode;
mod encode;
mod exchange;
mod infile;
mod joined;
mod loader;
mod product;
mod reuse;
mod strictness;
mod writing;

use std::{
    collections::{HashMap, HashSet},
    time::Duration,
};

use decode::{Decoder, Reading};
use exchange::{Reader, describe};
use infile::{Infile, Offer};
use mysql_async::{Conn, DriverError, IoError, Opts, OptsBuilder, prelude::Queryable};
use samovar_runtime::{Error, Result};
use samovar_values::{Batch, Layout};
use strictness::Strictness;

use super::{
    Call, Change, Connection, Direction, DriverContext, Matches, Select, Sink, Target,
    waiter::{self, KEEPALIVE, Waiter},
};
use crate::{
    Duplicates, Protection,
    binding::TableColumn,
    definition::Definition,
    dialect::{Dialect, Mysql},
    script::begins_with,
    tls::{Tls, TlsMode},
};

/// The protocol's own limit. A server's `max_allowed_packet` binds what it takes, and not the rows that it sends.
const LARGEST_PACKET: usize = 1 << 30;

pub(super) struct Client {
    connection: Option<Conn>,
    /// What a second connection needs to cancel this one's statement.
    settings: Opts,
    tls_mode: TlsMode,
    waiter: Waiter,
    time_limit: Option<Duration>,
    around: DriverContext,
    dialect: Mysql,
    version: String,
    reading: Reading,
    infile: Infile,
    strictness: Strictness,
    auto_commit: bool,
    literals: encode::LiteralStyle,
    row_limit: usize,
    /// The server's `max_allowed_packet`.
    packet_limit: usize,
    lost_transaction: bool,
    /// A rollback has met a table without transactions.
    kept_changes: bool,
    /// By `INSERT` statement, whether a load can stand in for it.
    loadable: HashMap<String, bool>,
    /// The lookups that a join has failed to answer.
    unjoinable: HashSet<String>,
    /// It has run SQL whose effect no reset undoes.
    has_lasting_state: bool,
}

impl Client {
    pub fn connect(definition: &Definition, around: DriverContext) -> Result<Self> {
        let options = &definition.options;
        let infile = Infile::default();
        let tls = Tls::of_mysql(&definition.options)?;
        let mut settings: Opts = OptsBuilder::default()
            .ip_or_hostname(&definition.host)
            .tcp_port(definition.port)
            .user(Some(&definition.user))
            .pass(Some(&definition.password))
            .db_name(Some(&definition.database).filter(|name| !name.is_empty()))
            .prefer_socket(false)
            .tcp_keepalive(Some(KEEPALIVE))
            .stmt_cache_size(0)
            .max_allowed_packet(Some(LARGEST_PACKET))
            .client_found_rows(!options.is("useAffectedRows", "true"))
            .local_infile_handler(Some(infile.clone()))
            .ssl_opts(tls.mysql_options())
            .into();
        let mut waiter = Waiter::new(&around.stop);
        let time_limit = options.timeout("connectTimeout", 1).or(Some(Definition::LOGIN_TIMEOUT));
        let mut connection = waiter.wait(time_limit, Conn::new(settings.clone()))?;
        let mut tls_mode = tls.mode;
        if tls_mode == TlsMode::Preferred && connection.as_ref().is_err_and(may_work_without_tls) {
            tls_mode = TlsMode::Off;
            settings = OptsBuilder::from_opts(settings).ssl_opts(None).into();
            connection = waiter.wait(time_limit, Conn::new(settings.clone()))?;
        }
        let connection = connection.map_err(|error| Error::new(describe(&error)))?;
        let mut client = Self {
            connection: Some(connection),
            settings,
            tls_mode,
            waiter,
            time_limit: options.timeout("socketTimeout", 1),
            around,
            dialect: Mysql::Standard,
            version: String::new(),
            reading: Reading::of(definition),
            infile,
            strictness: Strictness::new(options.is("jdbcCompliantTruncation", "false")),
            auto_commit: true,
            literals: encode::LiteralStyle {
                backslash_escapes: true,
                numbers_are_doubles: options.is("useCursorFetch", "true") || options.is("useServerPrepStmts", "true"),
            },
            row_limit: 0,
            packet_limit: LARGEST_PACKET,
            lost_transaction: false,
            kept_changes: false,
            loadable: HashMap::new(),
            unjoinable: HashSet::new(),
            has_lasting_state: false,
        };
        client.learn_server()?;
        client.set_up(definition).map(|()| client)
    }

    fn learn_server(&mut self) -> Result<()> {
        self.version = self.text("SELECT CONCAT(@@version, ' ', @@version_comment)")?;
        self.packet_limit = self.text("SELECT @@max_allowed_packet")?.parse().unwrap_or(LARGEST_PACKET);
        self.dialect = self.find_product()?;
        Ok(())
    }

    fn set_up(&mut self, definition: &Definition) -> Result<()> {
        if self.dialect == Mysql::Doris {
            return Ok(());
        }
        // A reader that waits for slower steps must not be taken for dead.
        let mut settings = vec!["NAMES utf8mb4", "autocommit = 1", "net_write_timeout = 86400"];
        if !definition.options.is("jdbcCompliantTruncation", "false") {
            settings.push("sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_TRANS_TABLES')");
        }
        settings.extend(definition.options.get("sessionVariables"));
        self.execute(&format!("SET {}", settings.join(", "))).map(drop)
    }

    fn text(&mut self, sql: &str) -> Result<String> {
        let text: Option<Option<String>> = self.talk(async |connection| connection.query_first(sql).await)?;
        Ok(text.flatten().unwrap_or_default())
    }

    /// Follows a `SET` that may have changed how text is sent or how strict the server is.
    fn after_setting(&mut self, sql: &str) -> Result<()> {
        let sql = sql.to_lowercase();
        if ["names", "character", "charset"].iter().any(|word| sql.contains(word)) {
            self.run("SET character_set_client = utf8mb4, character_set_results = utf8mb4", None)?;
        }
        self.strictness.mode = self.text("SELECT @@sql_mode")?;
        Ok(())
    }

    /// Within a transaction, only a query that locks sees what others have committed since it began.
    fn locking(&self, select: &Select) -> &'static str {
        if select.reads_latest && self.dialect != Mysql::Doris { " FOR UPDATE" } else { "" }
    }

    fn find_matches(&mut self, select: &Select, parameters: &Batch, limit: usize) -> Result<Matches> {
        if let Some(matches) = self.look_up_joined(select, parameters, limit)? {
            return Ok(matches);
        }
        let limit = if limit == 0 { String::new() } else { format!(" LIMIT {limit}") };
        self.query_each(&format!("{}{limit}{}", select.sql(), self.locking(select)), parameters, 0)
    }
}

/// The server has no TLS, or the handshake failed, as it does with a TLS older than 1.2 or a version 1 certificate.
fn may_work_without_tls(error: &mysql_async::Error) -> bool {
    use std::io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, UnexpectedEof};
    match error {
        mysql_async::Error::Driver(DriverError::NoClientSslFlagFromServer) => true,
        mysql_async::Error::Io(IoError::Io(error)) => {
            matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | InvalidData | UnexpectedEof)
        }
        mysql_async::Error::Io(IoError::Tls(_)) => true,
        _ => false,
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        if let Some(connection) = self.connection.take() {
            waiter::briefly(connection.disconnect());
        }
    }
}

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        match self.dialect {
            Mysql::Standard => &Mysql::Standard,
            Mysql::OceanBase => &Mysql::OceanBase,
            Mysql::Tidb => &Mysql::Tidb,
            Mysql::Unknown => &Mysql::Unknown,
            Mysql::Doris => &Mysql::Doris,
        }
    }

    fn server_version(&self) -> String {
        self.version.clone()
    }

    fn protection(&self) -> Protection {
        self.tls_mode.protection()
    }

    fn is_broken(&self) -> bool {
        self.connection.is_none() || self.lost_transaction
    }

    fn serve(&mut self, around: DriverContext) {
        self.waiter = Waiter::new(&around.stop);
        self.around = around;
    }

    fn reset(&mut self) -> bool {
        self.is_resettable() && self.reset_connection().unwrap_or(false)
    }

    fn resume(&mut self, definition: &Definition) -> Result<()> {
        self.set_up_again(definition)
    }

    fn refuse_writes(&mut self) -> Result<bool> {
        match self.run("SET SESSION TRANSACTION READ ONLY", None) {
            Err(error) if self.connection.is_none() => Err(error),
            // Doris takes the statement and ignores it. MySQL before 5.6.5 and TiDB refuse it.
            outcome => Ok(outcome.is_ok() && self.dialect != Mysql::Doris),
        }
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()> {
        self.auto_commit = on;
        self.run(&format!("SET autocommit = {}", u8::from(on)), None).map(drop)
    }

    fn end_transaction(&mut self, commit: bool) -> Result<()> {
        self.lost_transaction &= commit;
        let outcomes = self.run(if commit { "COMMIT" } else { "ROLLBACK" }, None)?;
        self.kept_changes |= !commit && outcomes.iter().any(|outcome| outcome.warnings > 0);
        Ok(())
    }

    fn kept_changes(&self) -> bool {
        self.kept_changes
    }

    fn begin_write(&mut self) -> Result<()> {
        self.tighten()
    }

    fn end_write(&mut self, result: Result<()>) -> Result<()> {
        self.loosen(result)
    }

    fn table_columns(&mut self, sql: &str) -> Result<Vec<TableColumn>> {
        let columns = self.columns(sql)?;
        let layout = Decoder::new(&columns, self.reading, &self.around).rows.layout;
        Ok(layout
            .iter()
            .zip(&columns)
            .map(|(field, column)| TableColumn::new(field, decode::storage(column)))
            .collect())
    }

    fn execute(&mut self, sql: &str) -> Result<u64> {
        self.has_lasting_state |= reuse::outlasts_reset(sql);
        if begins_with(sql, "SELECT") || begins_with(sql, "CALL") {
            self.limit_rows(0)?;
        }
        self.infile.offer(if begins_with(sql, "LOAD") { Offer::FileNamedIn(sql.to_owned()) } else { Offer::Nothing });
        let outcomes = self.run(sql, None)?;
        if begins_with(sql, "SET") {
            self.after_setting(sql)?;
        }
        Ok(outcomes.first().map_or(0, |outcome| outcome.count))
    }

    fn execute_each(&mut self, sql: &str, parameters: &Batch) -> Result<u64> {
        Ok(self.run_each(sql, parameters, None)?.iter().map(|outcome| outcome.count).sum())
    }

    fn describe(&mut self, sql: &str, parameters: &Layout) -> Result<Layout> {
        let last = self.dialect.syntax().statements(sql).pop().unwrap_or_default();
        if self.dialect == Mysql::Doris {
            let empty = format!("SELECT * FROM ({last}) samovar_rows LIMIT 0");
            return Ok(self.query_each(&empty, &Batch::nulls(parameters, 1), 0)?.rows.layout().clone());
        }
        let columns = self.talk(async |connection| {
            let statement = connection.prep(last).await?;
            let columns = statement.columns();
            connection.close(statement).await.map(|()| columns)
        })?;
        Ok(Decoder::new(&columns, self.reading, &self.around).rows.layout)
    }

    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        self.limit_rows(limit)?;
        let is_plain = limit == 0
            && begins_with(sql.trim_start(), "SELECT")
            && !sql.trim_end().trim_end_matches(';').contains(';');
        for rows in parameters.chunks(if is_plain { parameters.len() } else { 1 }) {
            // A LIMIT in the query overrides the session's.
            let mut room = if limit == 0 { usize::MAX } else { limit };
            let mut limited = |rows: Batch| {
                let rows = rows.slice(0, rows.len().min(room));
                room -= rows.len();
                sink(rows)
            };
            let mut reader = Reader { decoder: None, sink: Some(&mut limited), takes_first: !is_plain };
            self.run_each(sql, &rows, Some(&mut reader))?;
            let rest = reader.decoder.map(|mut decoder| decoder.rows.finish());
            limited(rest.unwrap_or_default())?;
        }
        Ok(())
    }

    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        self.limit_rows(limit)?;
        let mut reader = Reader::default();
        let outcomes = self.run_each(sql, parameters, Some(&mut reader))?;
        let rows = reader.decoder.map(|mut decoder| decoder.rows.finish()).unwrap_or_default();
        Ok(Matches::from_counts(rows, outcomes.iter().map(|outcome| outcome.count)))
    }

    fn insert_returning(&mut self, target: &Target, rows: &Batch, _key: Option<&str>) -> Result<Vec<Option<i64>>> {
        let outcomes = self.run_each(&target.one_row(), rows, None)?;
        Ok(outcomes.iter().map(|outcome| outcome.generated_key.map(|key| key as i64)).collect())
    }

    fn call(&mut self, call: &Call, arguments: &Batch) -> Result<Batch> {
        self.limit_rows(0)?;
        let variables: Vec<_> = (0..call.arguments.len()).map(|index| format!("@samovar_{index}")).collect();
        if call.result.is_some() {
            let sql = format!("SELECT {}({})", call.name, vec!["?"; variables.len()].join(", "));
            return Ok(self.query_each(&sql, arguments, 0)?.rows);
        }
        let assignments: String = variables.iter().map(|variable| format!("SET {variable} = ?;")).collect();
        let is_plain = call.arguments.iter().all(|(direction, _)| *direction == Direction::In);
        let given = if is_plain { vec!["?"; variables.len()].join(", ") } else { variables.join(", ") };
        self.run_each(
            &format!("{}CALL {}({given})", if is_plain { "" } else { &assignments }, call.name),
            arguments,
            None,
        )?;
        let outgoing = variables.iter().zip(&call.arguments).filter(|(_, (direction, _))| *direction != Direction::In);
        let outgoing: Vec<_> = outgoing.map(|(variable, _)| variable.as_str()).collect();
        if is_plain {
            return Ok(Batch::default());
        }
        Ok(self.query_each(&format!("SELECT {}", outgoing.join(", ")), &crate::values::row([]), 0)?.rows)
    }

    fn look_up(&mut self, select: &Select, parameters: &Batch, limit: usize) -> Result<Matches> {
        let usual = self.reading;
        self.reading.tiny_is_boolean &= !select.is_for_comparison;
        let found = self.find_matches(select, parameters, limit);
        self.reading = usual;
        found
    }

    fn change_distinct(&mut self, change: &Change, parameters: &Batch) -> Result<()> {
        if self.change_joined(change, parameters)? {
            Ok(())
        } else {
            self.execute_each(&change.sql(), parameters).map(drop)
        }
    }

    fn insert(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        self.insert_together(target, rows)
    }

    fn load(&mut self, target: &Target, rows: &Batch, duplicates: Duplicates) -> Result<()> {
        self.load_in_bulk(target, rows, duplicates)
    }
}
