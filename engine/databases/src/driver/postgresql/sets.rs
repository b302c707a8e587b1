//! PostgreSQL's ways to do the work of many rows in one statement: `COPY`, and arrays turned into a table.

use bytes::{BufMut, BytesMut};
use postgres_protocol::message::frontend;
use samovar_runtime::Result;
use samovar_values::{Batch, Field, Layout, Type, Value};

use super::{Client, Statement, encode, oid, unsendable};
use crate::{
    dialect::{Dialect, Postgresql},
    driver::{Change, Connection, Matches, Target, distinct_sql},
    script,
    values::{self, as_one_row},
};

/// Below this many rows a pipeline of single statements is as quick as planning one for all.
const FEW_ROWS: usize = 8;

/// `COPY` data leaves in pieces of this size, so that the server stores one while the next is encoded.
const PIECE_BYTES: usize = 32 << 10;

const COPY_HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";

/// The protocol counts parameters in 16 bits.
const MOST_PARAMETERS: usize = 30_000;

/// The rows of a batch as a table that a statement can read.
struct Unnested {
    /// The `FROM` item; its last column, `samovar_n`, numbers the rows from 1.
    source: String,
    types: Vec<u32>,
    arrays: Batch,
}

fn column(index: usize) -> String {
    format!("samovar_{index}")
}

impl Client {
    /// `None` where the server is too old, or the statement `for_one_row` needs a type that has no array here.
    fn unnest(&mut self, for_one_row: &str, rows: &Batch) -> Result<Option<Unnested>> {
        if rows.len() < FEW_ROWS || rows.layout().is_empty() || !self.is_modern() {
            return Ok(None);
        }
        let mut types = self.statement(for_one_row, rows.layout())?.types;
        if types.contains(&0) {
            types = self.inspect(&self.statement(for_one_row, rows.layout())?)?.0;
        }
        let Some(types) = types.into_iter().map(oid::array_of).collect::<Option<Vec<_>>>() else { return Ok(None) };
        let marks: Vec<_> = (1..=types.len()).map(|number| format!("unnest(${number})")).collect();
        let names: Vec<_> = (0..types.len()).map(column).collect();
        let source = format!(
            "ROWS FROM ({}) WITH ORDINALITY AS samovar_rows({}, samovar_n)",
            marks.join(", "),
            names.join(", ")
        );
        let layout: Layout = names.iter().map(|name| Field::new(name, Type::String)).collect();
        let columns = rows.columns().iter().zip(self.around.clock.of_fields(rows.layout()));
        let texts = columns.map(|(column, clock)| Value::from(encode::array(column, &clock)));
        Ok(Some(Unnested { source, types, arrays: Batch::from_rows(&layout, [texts]) }))
    }

    fn reading_columns(&self, sql: &str, rows: &Batch) -> Result<String> {
        Ok(script::fill(&self.dialect.syntax().around_parameters(sql, rows.layout().len())?, column))
    }

    fn execute_unnested(&mut self, sql: String, rows: Unnested) -> Result<()> {
        self.run(&Statement { sql, types: rows.types }, &rows.arrays, 0, None).map(drop)
    }

    pub(super) fn look_up_together(&mut self, sql: &str, parameters: &Batch, limit: usize) -> Result<Matches> {
        let Some(rows) = self.unnest(sql, parameters)? else { return self.query_each(sql, parameters, limit) };
        // A limit that the planner can see tempts it to scan the table in the hope of an early match.
        let limit = if limit == 0 { "ALL".to_owned() } else { format!("(SELECT {limit})") };
        let inner = self.reading_columns(sql, parameters)?;
        // The offset keeps the subquery from becoming a join, which could change the order of a row's matches.
        let sql = format!("SELECT q.*, samovar_n - 1 FROM {}, LATERAL ({inner} LIMIT {limit} OFFSET 0) q", rows.source);
        let found = self.collect(&Statement { sql, types: rows.types }, &rows.arrays, 0)?.rows;
        Ok(Matches::from_numbered(&found, parameters.len(), 0).0)
    }

    pub(super) fn change_together(&mut self, change: &Change, parameters: &Batch) -> Result<()> {
        let Some(rows) = self.unnest(&change.sql(), parameters)? else {
            return self.execute_each(&change.sql(), parameters).map(drop);
        };
        let joining = if change.assigned.is_empty() { "USING" } else { "FROM" };
        let sql = format!("{} {joining} {} WHERE {}", change.head(), rows.source, change.condition.sql);
        self.execute_unnested(self.reading_columns(&sql, parameters)?, rows)
    }

    pub(super) fn count_distinct_together(&mut self, target: &Target, keys: &Batch) -> Result<Option<usize>> {
        let equalities: Vec<_> = target.columns.iter().map(|column| format!("{column} = ?")).collect();
        let for_one_row = format!("SELECT 1 FROM {} WHERE {}", target.table, equalities.join(" AND "));
        let Some(rows) = self.unnest(&for_one_row, keys)? else { return Ok(None) };
        let names: Vec<_> = (0..target.columns.len()).map(column).collect();
        let sql = distinct_sql(target, &format!(" UNION ALL SELECT {} FROM {}", names.join(", "), rows.source));
        let count = self.collect(&Statement { sql, types: rows.types }, &rows.arrays, 0)?.rows;
        Ok(values::integer(&count.row(0).get(0)).map(|count| count as usize))
    }

    pub(super) fn insert_together(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        if rows.len() < FEW_ROWS {
            return self.execute_each(&target.one_row(), rows).map(drop);
        }
        if let Some(types) = self.copy_types(target, rows.layout())?
            && rows.columns().iter().zip(&types).all(|(column, &id)| encode::can_copy(column, id))
        {
            return self.copy_binary(target, rows, &types);
        }
        if let Some(unnested) = self.unnest(&target.one_row(), rows)? {
            let names: Vec<_> = (0..target.columns.len()).map(column).collect();
            let sql = format!("{} SELECT {} FROM {}", target.head(), names.join(", "), unnested.source);
            return self.execute_unnested(sql, unnested);
        }
        let another = format!(", ({})", vec!["?"; target.columns.len()].join(", "));
        rows.chunks((MOST_PARAMETERS / target.columns.len().max(1)).max(1)).try_for_each(|rows| {
            self.execute_each(&(target.one_row() + &another.repeat(rows.len() - 1)), &as_one_row(&rows)).map(drop)
        })
    }

    /// The types of the target's columns, unless `COPY` would not obey the same rules as `INSERT`. Binary values do not
    /// say their type, and a column may get another between two transactions, so each `COPY` asks anew.
    fn copy_types(&mut self, target: &Target, layout: &Layout) -> Result<Option<Vec<u32>>> {
        if self.auto_commit || self.dialect == Postgresql::Redshift || !self.is_copyable(target, layout)? {
            return Ok(None);
        }
        let sql = format!("SELECT {} FROM {}", target.column_list(), target.table);
        let columns = self.statement(&sql, &Layout::default())?;
        Ok(Some(self.begin_and_inspect(self.status == b'I', &columns)?.1.types))
    }

    fn is_copyable(&mut self, target: &Target, layout: &Layout) -> Result<bool> {
        if let Some(known) = self.copyable.get(&target.head()) {
            return Ok(*known);
        }
        // This fails for a column that INSERT may not fill, such as an identity, which COPY would.
        self.inspect(&self.statement(&target.one_row(), layout)?)?;
        let is_copyable = !self.has_row_security(target)?;
        self.copyable.insert(target.head(), is_copyable);
        Ok(is_copyable)
    }

    fn has_row_security(&mut self, target: &Target) -> Result<bool> {
        if !self.is_modern() {
            return Ok(false);
        }
        let name = values::row([Value::from(target.table.as_str())]);
        let answer = self.query_each("SELECT row_security_active(?::text)", &name, 0)?;
        Ok(answer.rows.row(0).get(0) == Value::Boolean(true))
    }

    fn copy_binary(&mut self, target: &Target, rows: &Batch, types: &[u32]) -> Result<()> {
        let clocks = self.around.clock.of_fields(rows.layout());
        self.copy(target, "BINARY", rows.len(), |out, row| {
            if row == 0 {
                out.put_slice(COPY_HEADER);
            }
            out.put_i16(types.len() as i16);
            for ((column, &id), clock) in rows.columns().iter().zip(types).zip(&clocks) {
                encode::push_binary(out, &column.get(row), id, clock);
            }
            if row + 1 == rows.len() {
                out.put_i16(-1);
            }
        })
    }

    /// Sends every value as text, for the server to read as its column's type.
    pub(super) fn copy_text(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        let clocks = self.around.clock.of_fields(rows.layout());
        let mut text = String::new();
        self.copy(target, "CSV", rows.len(), |out, row| {
            for (index, (value, clock)) in rows.row(row).values().zip(&clocks).enumerate() {
                out.put_slice(if index == 0 { b"" } else { b"," });
                if !value.is_null() {
                    text.clear();
                    encode::push_text(&mut text, &value, clock);
                    ["\"", &text.replace('"', "\"\""), "\""].iter().for_each(|part| out.put_slice(part.as_bytes()));
                }
            }
            out.put_u8(b'\n');
        })
    }

    /// The data follows the command unasked: a server that has refused the command drops it.
    fn copy(
        &mut self,
        target: &Target,
        format: &str,
        rows: usize,
        mut encode: impl FnMut(&mut BytesMut, usize),
    ) -> Result<()> {
        self.begin_if_needed()?;
        let sql = format!("COPY {} ({}) FROM STDIN WITH {format}", target.table, target.column_list());
        frontend::query(&sql, &mut self.wire.outgoing).map_err(unsendable)?;
        let mut piece = BytesMut::with_capacity(2 * PIECE_BYTES);
        for row in 0..rows {
            encode(&mut piece, row);
            if piece.len() >= PIECE_BYTES || row + 1 == rows {
                frontend::CopyData::new(&piece[..]).map_err(unsendable)?.write(&mut self.wire.outgoing);
                piece.clear();
                self.wire.flush()?;
            }
        }
        frontend::copy_done(&mut self.wire.outgoing);
        self.receive(None, true).map(drop)
    }
}
