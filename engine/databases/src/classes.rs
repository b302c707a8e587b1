//! Sorts the rows of a batch into classes, so that no write for a row changes what a row of another class finds.
//!
//! Any doubt merges classes, down to a single one: that costs speed, and never changes a result.

use std::collections::HashMap;

use samovar_runtime::Result;
use samovar_values::{Batch, Column, DAY_MILLIS, Field, Type, Value};

use crate::{Keys, Table, binding::without_padding, clock::Wall, values};

/// The columns that a step writes, each with the field that it takes its value from, if it is a field.
#[derive(Default)]
pub struct Assignments {
    /// Empty when the step does not insert.
    pub inserted: Vec<(String, Option<usize>)>,
    pub updated: Vec<(String, Option<usize>)>,
}

/// The key columns that tell classes apart, with their fields.
pub(crate) struct Classifier {
    pub keys: Vec<(String, usize)>,
}

impl Classifier {
    /// Only a key serves that is compared for equality and is stored as it is looked up.
    pub fn new(keys: &Keys, assignments: &Assignments) -> Self {
        let equalities = keys.0.iter().filter(|key| key.is_equality());
        let is_kept = |(column, field): &(String, usize)| {
            let source = |written: &[(String, Option<usize>)]| {
                written.iter().find(|(name, _)| name.eq_ignore_ascii_case(column)).map(|(_, source)| *source)
            };
            (assignments.inserted.is_empty() || source(&assignments.inserted) == Some(Some(*field)))
                && source(&assignments.updated).is_none_or(|source| source == Some(*field))
        };
        Self { keys: equalities.map(|key| (key.column.clone(), key.fields[0])).filter(is_kept).collect() }
    }

    /// How many text keys a server is asked about at a time: SQLite takes 500, and SQL Server 2,100 values.
    pub fn most_text_keys(&self) -> usize {
        (2000 / self.keys.len().max(1)).clamp(1, 480)
    }

    pub fn has_text(&self, rows: &Batch) -> bool {
        self.keys.iter().any(|&(_, field)| rows.column(field).kind() == Type::String)
    }

    /// For each row, the first row of its class; and whether every key column had a say.
    pub fn classify(&self, table: &Table, rows: &Batch) -> Result<(Vec<usize>, bool)> {
        let single = Ok((vec![0; rows.len()], false));
        if rows.len() == 1 || table.table_traits()?.reacts {
            return single;
        }
        let columns = table.database().names().quote_each(self.keys.iter().map(|key| &key.0));
        let fields: Vec<_> = self.keys.iter().map(|key| key.1).collect();
        let Ok(bound) = table.bind(&columns, &values::columns(rows, &fields)) else { return single };
        // Whether blanks at the end are stored, and whether they count, depends on the column's type and collation.
        let unpadded = bound.columns().iter().cloned().map(without_padding).collect();
        let bound = Batch::new(bound.layout().clone(), unpadded, bound.len());
        let mut names = Vec::new();
        let mut places = Vec::new();
        let mut has_text = false;
        for (place, (name, _)) in self.keys.iter().enumerate() {
            if let Some(column) = table.column(name)?
                && is_stored_exactly(table, column, bound.column(place))?
            {
                has_text |= column.kind == Type::String;
                names.push(name.clone());
                places.push(place);
            }
        }
        let keys = values::columns(&bound, &places);
        let mut firsts = HashMap::with_capacity(rows.len());
        let classes: Vec<_> =
            keys.rows().map(|row| *firsts.entry(values::key(row.values())).or_insert(row.index)).collect();
        if has_text && firsts.len() > 1 && !differ_on_server(table, &names, &keys.filter_by(|row| classes[row] == row))?
        {
            return single;
        }
        Ok((classes, places.len() == self.keys.len()))
    }
}

/// Only the server knows which texts its collation takes for the same.
fn differ_on_server(table: &Table, columns: &[String], keys: &Batch) -> Result<bool> {
    let database = table.database();
    let target = table.target(columns);
    let count = database.attempt(|| database.with(|connection| connection.count_distinct(&target, keys)))?;
    Ok(count.is_ok_and(|count| count == keys.len()))
}

/// Whether the column would store each value as it is, so that different values stay different.
fn is_stored_exactly(table: &Table, column: &Field, values: &Column) -> Result<bool> {
    let is_counter = table.table_traits()?.counter.as_ref().is_some_and(|counter| column.is_named(counter));
    let is_midnight =
        |wall: Wall| table.database().zone().to_local(wall.seconds.saturating_mul(1000)).rem_euclid(DAY_MILLIS) == 0;
    Ok(values.values().all(|value| match (&value, column.kind) {
        // A counter puts its next number in place of these.
        (Value::Null | Value::Integer(0), _) => !is_counter,
        // Times of different days are stored alike.
        _ if column.is_time => false,
        (Value::Integer(_), Type::Integer | Type::BigNumber) | (Value::Boolean(_), Type::Boolean) => true,
        (Value::Integer(number), Type::Number) => number.unsigned_abs() < 1 << 24,
        (Value::Number(number), Type::Integer | Type::BigNumber) => {
            number.fract() == 0.0 && (1.0..1e15).contains(&number.abs())
        }
        (Value::BigNumber(number), Type::Integer | Type::BigNumber) => number.is_integer() && *number != 0,
        (Value::String(text), Type::Integer) => {
            text.parse().is_ok_and(|number: i64| number != 0 && number.to_string() == *text)
        }
        (Value::String(text), Type::String) => {
            column.length < 0 || text.len() <= column.length as usize || text.chars().count() <= column.length as usize
        }
        (Value::Date(_) | Value::Timestamp(_), Type::Timestamp) => Wall::of(&value).nanos == 0,
        // Only a column with a time of day states its decimals.
        (Value::Date(_) | Value::Timestamp(_), Type::Date) => {
            Wall::of(&value).nanos == 0 && (column.length >= 0 || is_midnight(Wall::of(&value)))
        }
        _ => false,
    }))
}
