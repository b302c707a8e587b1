//! Gets many rows into a MySQL table: by `LOAD DATA LOCAL` where that gives what `INSERT` would, else by long `INSERT`s.

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use mysql_async::{consts::ColumnFlags, prelude::Queryable};
use samovar_runtime::Result;
use samovar_values::{Batch, Type};

use super::{Client, encode, exchange::Outcome, infile::Offer};
use crate::{
    dialect::Mysql,
    driver::{Connection, Target},
};

/// Below this many rows, one `INSERT` is as quick as a load and its savepoint.
const FEW_ROWS: usize = 64;

/// Rows are encoded this many at a time, while the server stores the last ones.
const PIECE_ROWS: usize = 512;

impl Client {
    pub(super) fn insert_together(&mut self, target: &Target, rows: &Batch) -> Result<()> {
        if !self.strictness.is_strict() && self.dialect != Mysql::Doris {
            // A lax server refuses a null in one row, but lets it pass among several.
            return self.execute_each(&target.one_row(), rows).map(drop);
        }
        if rows.len() >= FEW_ROWS && self.can_load(target, rows)? && self.load_cleanly(target, rows)? {
            return Ok(());
        }
        self.write_values("INSERT", target, rows, |client, sql| client.run(sql, None).map(drop))
    }

    pub(super) fn write_values(
        &mut self,
        verb: &str,
        target: &Target,
        rows: &Batch,
        send: impl FnMut(&mut Self, &str) -> Result<()>,
    ) -> Result<()> {
        let head = format!("{verb} INTO {} ({}) VALUES ", target.table, target.column_list());
        self.in_packets(&head, &format!("({})", vec!["?"; target.columns.len()].join(",")), ",", rows, send)
    }

    fn can_load(&mut self, target: &Target, rows: &Batch) -> Result<bool> {
        if self.auto_commit || self.dialect != Mysql::Standard {
            return Ok(false);
        }
        if let Some(known) = self.loadable.get(&target.head()) {
            return Ok(*known);
        }
        let given = self.readable_columns(&target.column_list(), &target.table)?;
        let Some((given, all)) = given.zip(self.readable_columns("*", &target.table)?) else {
            self.loadable.insert(target.head(), false);
            return Ok(false);
        };
        let flagged =
            |columns: &[mysql_async::Column], flags| columns.iter().filter(|it| it.flags().intersects(flags)).count();
        // A load reserves more auto-increment values than it uses, and fills a column without a default silently.
        let needed = ColumnFlags::AUTO_INCREMENT_FLAG | ColumnFlags::NO_DEFAULT_VALUE_FLAG;
        let loadable = flagged(&given, needed) == flagged(&all, needed)
            && rows.layout().iter().zip(&given).all(|(field, column)| encode::can_load(field.kind, column));
        self.loadable.insert(target.head(), loadable);
        Ok(loadable)
    }

    /// `None` for a user who may write to the table and not read it.
    pub(super) fn readable_columns(&mut self, names: &str, table: &str) -> Result<Option<Vec<mysql_async::Column>>> {
        match self.columns(&format!("SELECT {names} FROM {table} LIMIT 0")) {
            Err(error) if self.is_broken() => Err(error),
            columns => Ok(columns.ok()),
        }
    }

    pub(super) fn columns(&mut self, sql: &str) -> Result<Vec<mysql_async::Column>> {
        self.talk(async |connection| {
            let result = connection.query_iter(sql).await?;
            let columns = result.columns_ref().to_vec();
            result.drop_result().await.map(|()| columns)
        })
    }

    /// A local load turns errors into warnings, so one that warns is undone, and not tried for this table again.
    fn load_cleanly(&mut self, target: &Target, rows: &Batch) -> Result<bool> {
        self.execute("SAVEPOINT samovar_load")?;
        match self.load_local(target, rows, "") {
            Ok(outcome) if outcome.warnings == 0 && outcome.count == rows.len() as u64 => return Ok(true),
            Err(error) if self.is_broken() => return Err(error),
            _ => self.loadable.insert(target.head(), false),
        };
        self.execute("ROLLBACK TO SAVEPOINT samovar_load").map(|_| false)
    }

    /// For each column, whether it may be given a null that it does not allow. MySQL 5.7 and later remember such a null
    /// if a load ends on it, and then refuse good inserts, of any session, until the table is flushed.
    fn forbidden_nulls(&mut self, target: &Target, rows: &Batch) -> Result<Vec<bool>> {
        let is_mysql = !self.version.contains("MariaDB");
        let mut suspects: Vec<_> = rows.columns().iter().map(|it| is_mysql && it.array().null_count() > 0).collect();
        if suspects.contains(&true) {
            let columns = self.readable_columns(&target.column_list(), &target.table)?.unwrap_or_default();
            for (is_suspect, column) in suspects.iter_mut().zip(&columns) {
                *is_suspect &= column.flags().contains(ColumnFlags::NOT_NULL_FLAG);
            }
        }
        Ok(suspects)
    }

    pub(super) fn load_local(&mut self, target: &Target, rows: &Batch, clause: &str) -> Result<Outcome> {
        let statement = load_statement(target, rows, clause, &self.forbidden_nulls(target, rows)?);
        let clocks = self.around.clock.of_fields(rows.layout());
        let size = self.packet_bytes();
        let pieces: Vec<_> = rows.chunks(PIECE_ROWS).collect();
        let packets = pieces.into_iter().flat_map(move |piece| {
            let lines = Bytes::from(encode::lines(&piece, &clocks));
            lines.chunks(size).map(|packet| Ok(lines.slice_ref(packet))).collect::<Vec<_>>()
        });
        self.infile.offer(Offer::Rows(stream::iter(packets).boxed()));
        let outcomes = self.run(&statement, None);
        self.infile.offer(Offer::Nothing);
        Ok(outcomes?.pop().unwrap_or_default())
    }
}

/// Binary values go through a variable to be decoded. So do `forbidden_nulls`, which the server then does not remember.
fn load_statement(target: &Target, rows: &Batch, clause: &str, forbidden_nulls: &[bool]) -> String {
    let mut columns = target.columns.clone();
    let mut assignments = Vec::new();
    for (index, field) in rows.layout().iter().enumerate() {
        let variable = format!("@samovar_{index}");
        let value = match field.kind {
            Type::Binary => format!("UNHEX({variable})"),
            _ if forbidden_nulls[index] => variable.clone(),
            _ => continue,
        };
        assignments.push(format!("{} = {value}", columns[index]));
        columns[index] = variable;
    }
    let set = if assignments.is_empty() { String::new() } else { format!(" SET {}", assignments.join(", ")) };
    format!(
        "LOAD DATA LOCAL INFILE 'rows' {clause} INTO TABLE {} CHARACTER SET utf8mb4 \
        FIELDS TERMINATED BY x'09' ESCAPED BY x'5c' LINES TERMINATED BY x'0a' ({}){set}",
        target.table,
        columns.join(", ")
    )
}
