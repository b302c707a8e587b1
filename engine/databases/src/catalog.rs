//! What a database says of itself: its objects, and how a table behaves when it is written to.

use samovar_runtime::Result;
use samovar_values::{Batch, Value};

use crate::{Database, ObjectKind, Table, values};

/// A table, view or other thing in a database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// Empty where there is none.
    pub schema: String,
    pub name: String,
}

/// What decides whether many rows can be written at once with the result of writing them one by one.
#[derive(Clone, Debug, Default)]
pub(crate) struct TableTraits {
    /// A write may change or depend on other rows: through triggers, rules, deferred or self-referring constraints.
    pub reacts: bool,
    /// A column that numbers new rows by itself. A rollback does not give its numbers back.
    pub counter: Option<String>,
    /// A rollback does not undo a write, as with MyISAM.
    pub is_final: bool,
}

/// A primary key or unique index.
pub(crate) struct UniqueKey {
    pub is_primary: bool,
    /// An expression has an empty name.
    pub columns: Vec<String>,
}

pub(crate) fn text(value: Value) -> String {
    match value {
        Value::Binary(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

fn flag(value: Value) -> bool {
    values::integer(&value).is_some_and(|number| number != 0)
}

impl Database {
    /// The objects of one kind, in a schema or, if that is empty, in the usual ones.
    pub fn list(&self, kind: ObjectKind, schema: &str) -> Result<Vec<Object>> {
        let Some(sql) = self.names().dialect.list(kind) else { return Ok(Vec::new()) };
        let rows = self.ask_catalog(sql, schema, "", "")?;
        Ok(rows.rows().map(|row| Object { schema: text(row.get(0)), name: text(row.get(1)) }).collect())
    }

    /// Whether Kettle takes a table of this name for one of the server's own.
    pub fn is_system_table(&self, name: &str) -> bool {
        self.names().dialect.system_prefixes().iter().any(|prefix| name.starts_with(prefix))
    }

    fn ask_catalog(&self, template: &str, schema: &str, table: &str, quoted: &str) -> Result<Batch> {
        let mut sql = String::new();
        let mut parameters = Vec::new();
        for (index, piece) in template.split(['{', '}']).enumerate() {
            let value = match piece {
                _ if index % 2 == 0 => Err(piece),
                "schema" if schema.is_empty() => Err(self.names().dialect.usual_schema()),
                "schema" => Ok(schema),
                "table" => Ok(table),
                _ => Ok(quoted),
            };
            sql.push_str(value.err().unwrap_or("?"));
            parameters.extend(value.map(Value::from));
        }
        Ok(self.query_each(&sql, &values::row(parameters), 0)?.rows)
    }
}

impl Table {
    /// `None` when the server will not say.
    pub(crate) fn ask_catalog(&self, template: &str) -> Result<Option<Batch>> {
        if template.is_empty() {
            return Ok(None);
        }
        let database = self.database();
        let mut parts = database.names().parts(self.name()).unwrap_or_default();
        let table = parts.pop().unwrap_or_default();
        let schema = parts.pop().unwrap_or_default();
        Ok(database.attempt(|| database.ask_catalog(template, &schema, &table, self.name()))?.ok())
    }

    /// A table that cannot be asked about is taken to react.
    pub(crate) fn read_habits(&self) -> Result<TableTraits> {
        let Some(sql) = self.database().names().dialect.table_traits() else { return Ok(TableTraits::default()) };
        let answer = self.ask_catalog(sql)?;
        let Some(row) = answer.as_ref().and_then(|rows| rows.rows().next()) else {
            return Ok(TableTraits { reacts: true, ..TableTraits::default() });
        };
        let counter = Some(text(row.get(1))).filter(|name| !name.is_empty());
        let is_final = !flag(row.get(2));
        if is_final {
            self.database().note_final_table();
        }
        Ok(TableTraits { reacts: flag(row.get(0)) || is_final, counter, is_final })
    }

    pub(crate) fn unique_keys(&self) -> Result<Option<Vec<UniqueKey>>> {
        let Some(rows) = self.ask_catalog(self.database().names().dialect.unique_keys())? else { return Ok(None) };
        let rows: Vec<_> = rows.rows().collect();
        let key = |rows: &[samovar_values::Row]| UniqueKey {
            is_primary: flag(rows[0].get(1)),
            columns: rows.iter().map(|row| text(row.get(2))).collect(),
        };
        Ok(Some(rows.chunk_by(|one, next| one.get(0) == next.get(0)).map(key).collect()))
    }

    /// The statement that would create a table like this one, with its primary key, under a quoted name.
    pub fn create_statement(&self, name: &str) -> Result<String> {
        Ok(self.database().names().create_table(name, self.layout()?, &self.primary_key()?))
    }

    /// Its columns; none when the table has no such key.
    pub fn primary_key(&self) -> Result<Vec<String>> {
        let key = self.unique_keys()?.into_iter().flatten().find(|key| key.is_primary);
        Ok(key.map(|key| key.columns).unwrap_or_default())
    }
}
