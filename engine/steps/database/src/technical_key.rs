//! The technical keys of a dimension's new rows.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use samovar_databases::{Table, values};
use samovar_runtime::prelude::*;

/// Where the key of a new row comes from. A way that the database lacks falls back to the table's maximum.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Creation {
    /// One more than the largest key in the table.
    #[default]
    TableMax,
    /// A database sequence.
    Sequence,
    /// The table numbers its rows by itself.
    AutoInc,
}

/// By table and column, the last key that any step of the run has taken.
#[derive(Default)]
struct Maxima(Mutex<HashMap<(String, String), i64>>);

pub struct TechnicalKeys {
    pub column: String,
    pub creation: Creation,
    schema: String,
    sequence: String,
    maxima: Arc<Maxima>,
    /// For each row of the batch. A write that is tried again keeps its key.
    pub of_rows: Vec<Option<i64>>,
}

impl TechnicalKeys {
    pub fn new(cx: &Context, table: &Table, column: &str, creation: Creation, schema: &str, sequence: &str) -> Self {
        let creation = match creation {
            Creation::AutoInc if !table.database().has_auto_increment() => Creation::TableMax,
            Creation::Sequence if !table.database().has_sequences() => Creation::TableMax,
            possible => possible,
        };
        let schema = cx.resolve(schema);
        let sequence = cx.resolve(sequence);
        let maxima = cx.execution().extension();
        Self { column: column.to_owned(), creation, schema, sequence, maxima, of_rows: Vec::new() }
    }

    /// Inserts `values`, which belong to `rows` of the batch, and notes their keys.
    pub fn insert(&mut self, table: &Table, columns: &[String], values: &Batch, rows: &[usize]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        if self.creation == Creation::AutoInc {
            let keys = table.insert_returning(columns, values, Some(&self.column))?;
            for (&row, key) in rows.iter().zip(keys) {
                self.of_rows[row] = Some(key);
            }
            return Ok(());
        }
        let keyless: Vec<_> = rows.iter().copied().filter(|&row| self.of_rows[row].is_none()).collect();
        for (key, row) in self.take(table, keyless.len())?.into_iter().zip(keyless) {
            self.of_rows[row] = Some(key);
        }
        let keys = values::single(Type::Integer, rows.iter().map(|&row| self.of_rows[row]));
        table.insert(&[std::slice::from_ref(&self.column), columns].concat(), &values::beside(&[&keys, values]))
    }

    /// Gives up the keys of these rows, and asks the tables for their largest keys again.
    pub fn forget(&mut self, rows: &[usize]) {
        for &row in rows.iter() {
            self.of_rows[row] = None;
        }
        self.maxima = Arc::default();
    }

    fn take(&self, table: &Table, count: usize) -> Result<Vec<i64>> {
        if self.creation == Creation::Sequence {
            return if count == 0 {
                Ok(Vec::new())
            } else {
                table.database().next_values(&self.schema, &self.sequence, count)
            };
        }
        let name = (format!("{} {}", table.database().name(), table.name()), self.column.clone());
        let is_known = self.maxima.0.lock().contains_key(&name);
        let largest = if is_known { 0 } else { table.maximum(&self.column)?.unwrap_or(0) };
        let mut maxima = self.maxima.0.lock();
        let last = maxima.entry(name).or_insert(largest);
        let first = std::mem::replace(last, *last + count as i64) + 1;
        Ok((first..=*last).collect())
    }

    pub fn as_column(&self) -> Column {
        Column::from_values(Type::Integer, self.of_rows.iter().copied())
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NaturalKey {
    /// The incoming field.
    #[schemars(extend("inject" = ["KEY_STREAM_FIELDNAME", "KEY_FIELDS"], "control" = Control::Field))]
    pub name: String,
    /// The table's column.
    #[schemars(extend("inject" = ["KEY_DATABASE_FIELDNAME", "KEY_LOOKUP"], "control" = Control::Column))]
    pub lookup: String,
}

pub fn now() -> i64 {
    samovar_runtime::values::jiff::Timestamp::now().as_millisecond()
}

/// One column that has the same value in each of `rows` rows.
pub fn constant(value: Value, rows: usize) -> Batch {
    values::single(value.kind(), std::iter::repeat_n(value, rows))
}
