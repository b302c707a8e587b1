//! The conditions by which a step finds a table's rows.

use samovar_values::{Batch, Type};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Database, driver::Filter, values};

/// A comparison in SQL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Condition {
    #[default]
    #[serde(rename = "=")]
    Equal,
    /// Equal, or both null.
    #[serde(rename = "= ~NULL")]
    Same,
    #[serde(rename = "<>", alias = "!=")]
    Different,
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = ">")]
    Greater,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = "LIKE")]
    Like,
    #[serde(rename = "BETWEEN")]
    Between,
    #[serde(rename = "IS NULL")]
    IsNull,
    #[serde(rename = "IS NOT NULL")]
    IsNotNull,
    /// The start of a range, which null leaves open.
    #[serde(skip)]
    NullOrAtMost,
    /// The end of such a range.
    #[serde(skip)]
    NullOrGreater,
}

impl Condition {
    fn sql(self, column: &str) -> String {
        let rest = match self {
            Self::Same => return format!("({column} = ? OR {column} IS NULL AND ? = 1)"),
            Self::NullOrAtMost => return format!("({column} IS NULL OR {column} <= ?)"),
            Self::NullOrGreater => return format!("({column} IS NULL OR {column} > ?)"),
            Self::Equal => "= ?",
            Self::Different => "<> ?",
            Self::Less => "< ?",
            Self::AtMost => "<= ?",
            Self::Greater => "> ?",
            Self::AtLeast => ">= ?",
            Self::Like => "LIKE ?",
            Self::Between => "BETWEEN ? AND ?",
            Self::IsNull => "IS NULL",
            Self::IsNotNull => "IS NOT NULL",
        };
        format!("{column} {rest}")
    }
}

/// One condition on a table's rows.
#[derive(Clone, Debug)]
pub struct Key {
    pub column: String,
    pub condition: Condition,
    /// Where in a batch the values are that the column is compared with: none, one, or the two ends of a range.
    pub fields: Vec<usize>,
}

impl Key {
    pub fn new(column: &str, condition: Condition, field: usize) -> Self {
        Self { column: column.to_owned(), condition, fields: vec![field] }
    }

    pub fn is_equality(&self) -> bool {
        matches!(self.condition, Condition::Equal | Condition::Same)
    }
}

/// Conditions that must all hold.
#[derive(Clone)]
pub struct Keys(pub Vec<Key>);

impl Keys {
    /// The fields of all conditions.
    pub fn fields(&self) -> Vec<usize> {
        self.0.iter().flat_map(|key| key.fields.clone()).collect()
    }

    /// For each row, whether it has a null that is to match a null.
    pub(crate) fn seek_nulls(&self, database: &Database, rows: &Batch) -> Vec<bool> {
        let fields: Vec<_> =
            self.0.iter().filter(|key| key.condition == Condition::Same).map(|key| key.fields[0]).collect();
        rows.rows().map(|row| fields.iter().any(|&field| database.conventions().is_null(&row.get(field)))).collect()
    }

    /// The simplest SQL for these rows, and the values for its question marks.
    pub(crate) fn filter(&self, database: &Database, rows: &Batch) -> (Filter, Batch) {
        let mut conditions = Vec::new();
        let mut compared = Vec::new();
        let mut parts = vec![values::columns(rows, &[])];
        for Key { column, condition, fields } in &self.0 {
            let are_null = || rows.column(fields[0]).values().map(|value| database.conventions().is_null(&value));
            let (condition, fields) = match condition {
                Condition::Same if !are_null().any(|is_null| is_null) => (Condition::Equal, &fields[..]),
                Condition::Same if are_null().all(|is_null| is_null) => (Condition::IsNull, &[][..]),
                _ => (*condition, &fields[..]),
            };
            let column = database.names().quote(column);
            conditions.push(condition.sql(&column));
            compared.extend(vec![column; fields.len()]);
            parts.push(values::columns(rows, fields));
            if condition == Condition::Same {
                compared.push("1".to_owned());
                parts.push(values::single(Type::Integer, are_null().map(i64::from)));
            }
        }
        let sql = if conditions.is_empty() { "1 = 1".to_owned() } else { conditions.join(" AND ") };
        (Filter { sql, compared }, values::beside(&Vec::from_iter(&parts)))
    }
}
