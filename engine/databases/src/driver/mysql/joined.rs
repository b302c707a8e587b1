//! Looks up, updates and deletes for many rows in one statement, which joins the table to a union of their values.

use mysql_async::{
    Column,
    consts::{ColumnFlags, ColumnType::*},
};
use samovar_runtime::Result;
use samovar_values::{Batch, Type, Value};

use super::{Client, Reader, decode::BINARY_CHARACTER_SET};
use crate::{
    dialect::{Dialect, Mysql},
    driver::{Change, Connection, Matches, Select},
    script, values,
};

/// Below this many rows, single statements are as quick.
const FEW_ROWS: usize = 8;

/// A join has no limit for each row, so one that finds more than this many rows for each is given up.
const MOST_MATCHES: usize = 4;

/// Rows as a table, whose columns are `samovar_0`, `samovar_1`… and then `samovar_n`, which numbers them from 0.
struct Union {
    /// It has no rows, and lends the collations of the table's columns to the others.
    first: String,
    /// How each value is read.
    names: Vec<String>,
    rows: Batch,
}

/// Whether the column treats values from a union as it treats their literals.
fn suits(values: &samovar_values::Column, column: &Column, is_compared: bool) -> bool {
    let kind = column.column_type();
    let is_whole =
        matches!(kind, MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG | MYSQL_TYPE_LONGLONG);
    let is_fractional = matches!(kind, MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE | MYSQL_TYPE_NEWDECIMAL);
    let is_text = matches!(kind, MYSQL_TYPE_STRING | MYSQL_TYPE_VAR_STRING | MYSQL_TYPE_BLOB)
        && column.character_set() != BINARY_CHARACTER_SET
        && !column.flags().intersects(ColumnFlags::ENUM_FLAG | ColumnFlags::SET_FLAG);
    // A union gives all its numbers one type, of at most 65 digits.
    let is_short = |value: Value| match value {
        Value::BigNumber(number) => number.digits() <= 30 && (0..=30).contains(&number.fractional_digit_count()),
        Value::Number(number) => number.abs() < 1e15,
        _ => true,
    };
    match values.kind() {
        Type::None | Type::String => is_text || !is_compared,
        Type::Integer | Type::Boolean => is_whole || is_fractional,
        Type::Number | Type::BigNumber => (is_fractional || is_whole && is_compared) && values.values().all(is_short),
        Type::Date | Type::Timestamp => matches!(kind, MYSQL_TYPE_DATE | MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP),
        Type::Binary => !is_compared,
    }
}

impl Client {
    /// The first values of `rows` go to the `assigned` columns, and the others are `compared` with theirs.
    fn union(&mut self, table: &str, assigned: &[String], compared: &[String], rows: &Batch) -> Result<Option<Union>> {
        if rows.len() < FEW_ROWS || compared.is_empty() || self.dialect != Mysql::Standard {
            return Ok(None);
        }
        let all = [assigned, compared].concat();
        let Some(columns) = self.readable_columns(&all.join(", "), table)? else { return Ok(None) };
        let mut first = String::new();
        let mut names = Vec::new();
        for (index, (values, column)) in rows.columns().iter().zip(&columns).enumerate() {
            let is_compared = index >= assigned.len();
            if !suits(values, column, is_compared) {
                return Ok(None);
            }
            let lender = if is_compared && values.kind() == Type::String { &all[index] } else { "NULL" };
            first += &format!("{lender} samovar_{index}, ");
            let is_time = is_compared && values.kind().is_temporal();
            names.push(if is_time {
                format!("CAST(samovar_{index} AS DATETIME(6))")
            } else {
                format!("samovar_{index}")
            });
        }
        let numbers = values::single(Type::Integer, 0..rows.len() as i64);
        let first = format!("SELECT {first}0 samovar_n FROM {table} WHERE 1 = 0");
        Ok(Some(Union { first, names, rows: values::beside(&[rows, &numbers]) }))
    }

    /// Sends `head`, the union and `tail`; false if the server refuses, for single statements to show why.
    fn run_joined(&mut self, head: &str, union: &Union, tail: &str, mut reader: Option<&mut Reader>) -> Result<bool> {
        let branch = format!(" UNION ALL SELECT {}", vec!["?"; union.names.len() + 1].join(","));
        let result = self.in_packets(&format!("{head} ({}", union.first), &branch, "", &union.rows, |client, sql| {
            client.run(&format!("{sql}) samovar_rows {tail}"), reader.as_deref_mut()).map(drop)
        });
        if self.is_broken() { result.map(|()| false) } else { Ok(result.is_ok()) }
    }

    fn reading(&self, sql: &str, names: &[String]) -> Result<String> {
        Ok(script::fill(&self.dialect.syntax().around_parameters(sql, names.len())?, |index| names[index].clone()))
    }

    pub(super) fn look_up_joined(
        &mut self,
        select: &Select,
        parameters: &Batch,
        limit: usize,
    ) -> Result<Option<Matches>> {
        let sql = select.sql();
        if self.unjoinable.contains(&sql) {
            return Ok(None);
        }
        let Some(union) = self.union(&select.table, &[], &select.condition.compared, parameters)? else {
            return Ok(None);
        };
        let condition = self.reading(&select.condition.sql, &union.names)?;
        let most = MOST_MATCHES * parameters.len();
        let order = if select.order.is_empty() { String::new() } else { format!(" ORDER BY {}\n", select.order) };
        let tail = format!("STRAIGHT_JOIN {} ON {condition}{order} LIMIT {most}{}", select.table, self.locking(select));
        let mut reader = Reader::default();
        let is_answered =
            self.run_joined(&format!("SELECT {}, samovar_n FROM", select.columns), &union, &tail, Some(&mut reader))?;
        let found =
            reader.decoder.map(|mut decoder| decoder.rows.finish()).filter(|found| is_answered && found.len() < most);
        // Which of several matches comes first is for the single statement to say, unless they are ordered.
        let matches = found.map(|found| Matches::from_numbered(&found, parameters.len(), limit));
        let matches = matches.filter(|(_, has_several)| !has_several || !order.is_empty()).map(|(matches, _)| matches);
        self.unjoinable.extend(matches.is_none().then_some(sql));
        Ok(matches)
    }

    /// False if the change is still to be made. Making it again does no harm.
    pub(super) fn change_joined(&mut self, change: &Change, parameters: &Batch) -> Result<bool> {
        let Change { table, assigned, condition } = change;
        let Some(union) = self.union(table, assigned, &condition.compared, parameters)? else { return Ok(false) };
        let join =
            format!("STRAIGHT_JOIN {table} ON {}", self.reading(&condition.sql, &union.names[assigned.len()..])?);
        if assigned.is_empty() {
            return self.run_joined(&format!("DELETE {table} FROM"), &union, &join, None);
        }
        let assignments: Vec<_> =
            assigned.iter().zip(&union.names).map(|(column, value)| format!("{column} = {value}")).collect();
        self.run_joined("UPDATE", &union, &format!("{join} SET {}", assignments.join(", ")), None)
    }
}
