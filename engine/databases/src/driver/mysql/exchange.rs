//! Sends statements to a MySQL server, many in one packet, and reads their results.

use std::time::Instant;

use mysql_async::{Conn, consts::StatusFlags, prelude::Queryable};
use samovar_runtime::{Error, Result};
use samovar_values::Batch;

use super::{Client, decode::Decoder, encode, reuse};
use crate::{
    dialect::{Dialect, Mysql},
    driver::{
        Sink,
        waiter::{self, FLUSH_AFTER},
    },
    script::begins_with,
};

/// Larger packets are no quicker.
const PACKET_BYTES: usize = 512 << 10;

/// What lies between two statements. The first may end in a comment.
const BETWEEN_STATEMENTS: &str = "\n;";

/// The server has rolled the whole transaction back.
const DEADLOCK: u16 = 1213;
/// It has done so only if it is set to.
const LOCK_WAIT_TIMEOUT: u16 = 1205;

/// The server hangs up after these, and after the errors of SQLSTATE class 08: MariaDB's kill, and MySQL's idle limit.
const LAST_WORDS: [u16; 2] = [1927, 4031];

/// What became of one statement.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    /// The rows changed or read.
    pub count: u64,
    pub warnings: u16,
    pub generated_key: Option<u64>,
}

/// Where the rows of results go.
#[derive(Default)]
pub(super) struct Reader<'a> {
    pub decoder: Option<Decoder>,
    /// Without one, the decoder keeps all rows.
    pub sink: Option<Sink<'a>>,
    /// Whether results after the first are dropped.
    pub takes_first: bool,
}

/// Why an exchange with the server ended early.
enum Failure {
    Server(mysql_async::Error),
    Ours(Error),
}

impl From<mysql_async::Error> for Failure {
    fn from(error: mysql_async::Error) -> Self {
        Self::Server(error)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

pub(super) fn describe(error: &mysql_async::Error) -> String {
    match error {
        mysql_async::Error::Server(error) => format!("{} (error {})", error.message, error.code),
        mysql_async::Error::Io(mysql_async::IoError::Io(error)) => error.to_string(),
        other => other.to_string(),
    }
}

impl Client {
    pub(super) fn talk<T>(&mut self, work: impl AsyncFnOnce(&mut Conn) -> mysql_async::Result<T>) -> Result<T> {
        let connection = self.connection.as_mut().ok_or_else(closed)?;
        let result = self.waiter.wait(self.time_limit, work(connection));
        self.settle(result.map_err(Failure::Ours).and_then(|result| Ok(result?)))
    }

    /// Only a server's plain refusal leaves the connection in use.
    fn settle<T>(&mut self, result: Result<T, Failure>) -> Result<T> {
        if let Some(packet) = self.connection.as_ref().and_then(Conn::last_ok_packet) {
            self.literals.backslash_escapes =
                !packet.status_flags().contains(StatusFlags::SERVER_STATUS_NO_BACKSLASH_ESCAPES);
        }
        result.map_err(|failure| match failure {
            Failure::Server(ref error @ mysql_async::Error::Server(ref refusal))
                if !LAST_WORDS.contains(&refusal.code) && !refusal.state.starts_with("08") =>
            {
                self.lost_transaction |= !self.auto_commit && self.ends_transaction(refusal.code);
                Error::new(describe(error))
            }
            Failure::Server(error) => {
                self.connection = None;
                Error::new(format!("the connection was lost: {}", describe(&error)))
            }
            Failure::Ours(error) => {
                self.abandon();
                error
            }
        })
    }

    fn ends_transaction(&mut self, code: u16) -> bool {
        code == DEADLOCK
            || code == LOCK_WAIT_TIMEOUT && self.text("SELECT @@innodb_rollback_on_timeout").is_ok_and(|on| on == "1")
    }

    /// Ends the session from a second one, which cancels its statement and rolls back what is open.
    fn abandon(&mut self) {
        let Some(id) = self.connection.as_ref().map(Conn::id) else { return };
        waiter::briefly(async {
            let mut second = Conn::new(self.settings.clone()).await?;
            _ = second.query_drop(format!("KILL {id}")).await;
            second.disconnect().await
        });
        self.connection = None;
    }

    /// Runs one or more statements, up to the first that fails.
    pub(super) fn run(&mut self, sql: &str, mut reader: Option<&mut Reader>) -> Result<Vec<Outcome>> {
        // The server would hang up. A packet has one byte for its command, and must be smaller than the limit.
        if sql.len() + 1 >= self.packet_limit {
            return Err(Error::new(format!(
                "the statement has {} bytes, and the server's max_allowed_packet is {}",
                sql.len(),
                self.packet_limit
            )));
        }
        let result = self.exchange(sql, &mut reader);
        for outcome in result.iter().flatten() {
            self.strictness.warnings += usize::from(outcome.warnings);
        }
        self.settle(result)
    }

    fn exchange(&mut self, sql: &str, reader: &mut Option<&mut Reader>) -> Result<Vec<Outcome>, Failure> {
        let Self { connection, waiter, time_limit, around, reading, .. } = self;
        let mut results = waiter.wait(*time_limit, connection.as_mut().ok_or_else(closed)?.query_iter(sql))??;
        let mut outcomes = Vec::new();
        let mut since = Instant::now();
        while let Some(columns) = results.columns() {
            let count = if columns.is_empty() { results.affected_rows() } else { 0 };
            let mut outcome = Outcome { count, warnings: results.warnings(), generated_key: results.last_insert_id() };
            let wanted = reader.as_mut().filter(|it| !columns.is_empty() && (!it.takes_first || it.decoder.is_none()));
            let (mut decoder, mut sink) = wanted.map_or((None, None), |Reader { decoder, sink, .. }| {
                (Some(decoder.get_or_insert_with(|| Decoder::new(&columns, *reading, around))), sink.as_mut())
            });
            let mut has_more = true;
            while has_more {
                let streams = sink.is_some();
                has_more = waiter.wait(*time_limit, async {
                    while let Some(row) = results.next().await? {
                        outcome.count += 1;
                        let Some(decoder) = &mut decoder else { continue };
                        decoder.push(&row)?;
                        if streams && (decoder.rows.is_full(around.batch_rows) || since.elapsed() > FLUSH_AFTER) {
                            return Ok(true);
                        }
                    }
                    Ok::<_, Failure>(false)
                })??;
                if let (Some(decoder), Some(sink), true) = (&mut decoder, &mut sink, has_more) {
                    sink(decoder.rows.finish())?;
                    since = Instant::now();
                }
            }
            outcomes.push(outcome);
        }
        // The error of a later statement waits here.
        waiter.wait(*time_limit, results.drop_result())??;
        Ok(outcomes)
    }

    pub(super) fn packet_bytes(&self) -> usize {
        PACKET_BYTES.min(self.packet_limit / 2)
    }

    /// Fills `template` for each row, and hands `send` packets of `head` and such texts with `joint` between them.
    pub(super) fn in_packets(
        &mut self,
        head: &str,
        template: &str,
        joint: &str,
        rows: &Batch,
        mut send: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let parts = self.dialect.syntax().around_parameters(template, rows.layout().len())?;
        let clocks = self.around.clock.of_fields(rows.layout());
        let mut sql = String::new();
        for row in rows.rows() {
            let earlier = sql.len();
            sql.push_str(if earlier == 0 { head } else { joint });
            sql.push_str(&parts[0]);
            for ((value, clock), part) in row.values().zip(&clocks).zip(&parts[1..]) {
                encode::push_literal(&mut sql, &value, clock, self.literals);
                sql.push_str(part);
            }
            if earlier > 0 && sql.len() > self.packet_bytes() {
                send(self, &sql[..earlier])?;
                sql.replace_range(..earlier + joint.len(), head);
            }
            if row.index + 1 == rows.len() || joint == BETWEEN_STATEMENTS && self.dialect != Mysql::Standard {
                send(self, &std::mem::take(&mut sql))?;
            }
        }
        Ok(())
    }

    /// One outcome for each row.
    pub(super) fn run_each(
        &mut self,
        sql: &str,
        rows: &Batch,
        mut reader: Option<&mut Reader>,
    ) -> Result<Vec<Outcome>> {
        self.has_lasting_state |= reuse::outlasts_reset(sql);
        let syntax = self.dialect.syntax();
        let statements = syntax.statements_as_written(sql);
        // Several statements, or a procedure, give a number of results that is not known beforehand.
        let one_at_a_time = statements.len() != 1 || begins_with(&syntax.without_comments(&statements[0]), "CALL");
        let mut outcomes = Vec::new();
        for rows in rows.chunks(if one_at_a_time { 1 } else { rows.len().max(1) }) {
            self.in_packets("", &statements.join(BETWEEN_STATEMENTS), BETWEEN_STATEMENTS, &rows, |client, sql| {
                let all = client.run(sql, reader.as_deref_mut())?;
                let total = Outcome { count: all.iter().map(|outcome| outcome.count).sum(), ..Outcome::default() };
                outcomes.extend(if one_at_a_time { vec![total] } else { all });
                Ok(())
            })?;
        }
        Ok(outcomes)
    }

    pub(super) fn limit_rows(&mut self, limit: usize) -> Result<()> {
        if limit != self.row_limit {
            let value = if limit == 0 { "DEFAULT".to_owned() } else { limit.to_string() };
            self.run(&format!("SET sql_select_limit = {value}"), None)?;
            self.row_limit = limit;
        }
        Ok(())
    }
}

fn closed() -> Error {
    Error::new("the connection is closed")
}
