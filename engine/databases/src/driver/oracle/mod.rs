//! The driver for Oracle 12.1 and later, on Oracle's own thin client. Many rows go as one array of parameters.

mod block;
mod login;
mod session;
mod values;

use std::collections::HashSet;

use login::{config, log_in};
use oracledb::Config;
use samovar_runtime::{Error, Result};
use samovar_values::{Batch, Layout, Value, find_zone};
use session::{LOST, Session, failure};
use values::Reading;

use super::{Call, Connection, DriverContext, Matches, Select, Sink, Target, waiter::CLOSE_TIMEOUT, worker::Worker};
use crate::{
    Protection,
    definition::Definition,
    dialect::{Dialect, Oracle},
    values::{key, row},
};

/// JDBC gives a session the language and territory of the running locale, and with them its formats of dates.
const LOCALES: [(&str, &str, &str); 9] = [
    ("en_US", "AMERICAN", "AMERICA"),
    ("en_GB", "ENGLISH", "UNITED KINGDOM"),
    ("zh_CN", "SIMPLIFIED CHINESE", "CHINA"),
    ("zh_TW", "TRADITIONAL CHINESE", "TAIWAN"),
    ("de_DE", "GERMAN", "GERMANY"),
    ("es_ES", "SPANISH", "SPAIN"),
    ("fr_FR", "FRENCH", "FRANCE"),
    ("ja_JP", "JAPANESE", "JAPAN"),
    ("pt_BR", "BRAZILIAN PORTUGUESE", "BRAZIL"),
];

const NATIONAL_CHARACTER_SET: &str =
    "SELECT value FROM nls_database_parameters WHERE parameter = 'NLS_NCHAR_CHARACTERSET'";

pub(super) struct Client {
    worker: Worker<Session>,
    /// What a second session needs to end this one.
    config: Config,
    identity: String,
    version: String,
    protection: Protection,
    around: DriverContext,
    /// Once known: whether the session compares texts byte by byte.
    compares_exactly: Option<bool>,
}

impl Client {
    pub fn connect(definition: &Definition, around: DriverContext) -> Result<Self> {
        let config = config(definition)?;
        let clock = around.clock.clone();
        let reading = Reading {
            times: around.times.clone(),
            is_strict: definition.has_strict_numbers,
            has_utf8_nchar: false,
            server_clock: clock.clone(),
            clock,
        };
        let time_limit =
            definition.options.timeout("oracle.net.CONNECT_TIMEOUT", 1).unwrap_or(Definition::LOGIN_TIMEOUT);
        let login = config.clone().set_transport_connect_timeout(Some(time_limit));
        let batch_rows = around.batch_rows;
        let stop = around.stop.clone();
        let open = move || {
            let connection = log_in(login)?;
            let release = connection.version().map_err(failure)?.0;
            Ok(Session { connection, release, reading, auto_commit: true, refuses_writes: false, batch_rows, stop })
        };
        let mut worker = Worker::start(&around.stop, time_limit, open)?;
        worker.time_limit = definition.options.timeout("oracle.jdbc.ReadTimeout", 1);
        let (identity, version) = worker.call(|Session { connection, .. }| {
            let identity =
                format!("{},{}", connection.session_id().map_err(failure)?, connection.serial_num().map_err(failure)?);
            Ok((identity, format!("Oracle {}", connection.version().map_err(failure)?)))
        })?;
        let protection = login::protection(definition);
        let mut client = Self { worker, config, identity, version, protection, around, compares_exactly: None };
        client.set_up().map(|()| client)
    }

    /// A server that does not know the zone or the language keeps its own, as it does under JDBC.
    fn set_up(&mut self) -> Result<()> {
        let locale = LOCALES.iter().find(|(tag, ..)| *tag == self.around.locale);
        let language =
            locale.map(|(_, language, territory)| format!("NLS_LANGUAGE = '{language}' NLS_TERRITORY = '{territory}'"));
        let zone = self.around.clock.zone_name().map(|name| format!("TIME_ZONE = '{name}'"));
        for setting in language.into_iter().chain(zone) {
            _ = self.execute(&format!("ALTER SESSION SET {setting}"));
        }
        let zone = self.text("SELECT DBTIMEZONE FROM dual")?;
        let rules = find_zone(&if zone.starts_with(['+', '-']) { format!("GMT{zone}") } else { zone });
        let has_utf8_nchar = self.text(NATIONAL_CHARACTER_SET).is_ok_and(|name| name == "UTF8");
        self.ask(move |session| {
            session.reading.has_utf8_nchar = has_utf8_nchar;
            rules.iter().for_each(|rules| session.reading.server_clock = session.reading.clock.in_zone(rules));
            Ok(())
        })
    }

    fn text(&mut self, sql: &str) -> Result<String> {
        let found = self.query_each(sql, &row([]), 1)?;
        Ok(found.first(0).and_then(|row| row.get(0).as_str().map(str::to_owned)).unwrap_or_default())
    }

    fn ask<T: Send + 'static>(&mut self, work: impl FnOnce(&mut Session) -> Result<T> + Send + 'static) -> Result<T> {
        self.stream(|session, _| work(session), &mut |_| Ok(()))
    }

    fn stream<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Session, Sink) -> Result<T> + Send + 'static,
        sink: Sink,
    ) -> Result<T> {
        let was_idle = self.worker.is_gone() || self.around.stop.is_stopped();
        let mut is_sinks_fault = false;
        let result = self.worker.stream(work, &mut |rows| sink(rows).inspect_err(|_| is_sinks_fault = true));
        match &result {
            Err(_) if self.worker.is_gone() && !was_idle && !is_sinks_fault => self.kill(),
            Err(error) if error.message().starts_with(LOST) => self.worker.close(),
            _ => {}
        }
        result
    }

    /// The thin client cannot cancel a call, so a second session ends this one, if the user may do that.
    fn kill(&self) {
        let config = self.config.clone();
        let sql = format!("ALTER SYSTEM KILL SESSION '{}' IMMEDIATE", self.identity);
        let kill = move || log_in(config)?.execute(&sql, &[]).map(drop).map_err(failure);
        if let Err(error) = Worker::start(&Default::default(), CLOSE_TIMEOUT, kill) {
            let note = Error::new(format_args!(
                "Oracle session {} may go on with its statement, and will then roll back; ending it failed: {error}",
                self.identity
            ));
            // The run is failing or stopped already, strict or not.
            _ = self.around.warnings.note(&samovar_values::departures::LEFT_IN_DATABASE, note);
        }
    }
}

impl Connection for Client {
    fn dialect(&self) -> &'static dyn Dialect {
        &Oracle
    }

    fn server_version(&self) -> String {
        self.version.clone()
    }

    fn protection(&self) -> Protection {
        self.protection
    }

    fn is_broken(&self) -> bool {
        self.worker.is_gone() || self.around.stop.is_stopped()
    }

    fn refuse_writes(&mut self) -> Result<bool> {
        self.ask(|session| {
            session.refuses_writes = true;
            Ok(true)
        })
    }

    fn set_auto_commit(&mut self, on: bool) -> Result<()> {
        self.ask(move |session| {
            session.auto_commit = on;
            Ok(())
        })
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
        self.ask(move |session| session.execute(&sql, &parameters))
    }

    fn describe(&mut self, sql: &str, parameters: &Layout) -> Result<Layout> {
        let sql = sql.to_owned();
        let count = parameters.len();
        self.ask(move |session| Ok(session.describe(&sql, count)?.layout))
    }

    fn query(&mut self, sql: &str, parameters: &Batch, limit: usize, sink: Sink) -> Result<()> {
        let sql = sql.to_owned();
        let parameters = parameters.clone();
        self.stream(move |session, sink| session.query(&sql, &parameters, limit, sink), sink)
    }

    fn query_each(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        let sql = sql.to_owned();
        let parameters = parameters.clone();
        self.ask(move |session| session.query_each(&sql, &parameters, limit))
    }

    fn look_up(&mut self, select: &Select, parameters: &Batch, limit: usize) -> Result<Matches> {
        let sql = select.sql();
        let parameters = parameters.clone();
        self.ask(move |session| session.look_up(&sql, &parameters, limit))
    }

    fn insert_returning(&mut self, target: &Target, rows: &Batch, key: Option<&str>) -> Result<Vec<Option<i64>>> {
        let key = match key {
            Some(key) => key.to_owned(),
            None => format!(
                "\"{}\"",
                self.describe(&format!("SELECT * FROM {}", target.table), &Layout::default())?[0].name
            ),
        };
        let sql = target.one_row();
        let rows = rows.clone();
        self.ask(move |session| session.insert_returning(&sql, &rows, &key))
    }

    fn call(&mut self, call: &Call, arguments: &Batch) -> Result<Batch> {
        let call = call.clone();
        let arguments = arguments.clone();
        self.ask(move |session| session.call(&call, &arguments))
    }

    fn compares_many_keys(&self) -> bool {
        true
    }

    /// A CHAR column pads its values, so keys that differ only in their last blanks count as one.
    fn count_distinct(&mut self, _target: &Target, keys: &Batch) -> Result<usize> {
        if self.compares_exactly.is_none() {
            let comparison = self.text("SELECT value FROM nls_session_parameters WHERE parameter = 'NLS_COMP'")?;
            self.compares_exactly = Some(comparison == "BINARY");
        }
        let unpadded = |value: Value| {
            value.as_str().map(|text| text.trim_end_matches(' ').to_owned()).map_or(value.into_owned(), Value::from)
        };
        let distinct: HashSet<_> = keys.rows().map(|row| key(row.values().map(unpadded))).collect();
        Ok(if self.compares_exactly == Some(true) { distinct.len() } else { 1 })
    }
}
