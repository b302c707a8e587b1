//! Tables that hold all of the values that they are made for, and the queries that copy one table to another exactly.

mod source;
mod sql_type;

use samovar_runtime::{Memory, Result};
use samovar_values::{Field, Layout, Type, Value};
use source::SourceColumn;
use sql_type::SqlType;

use crate::{Database, Names, Table, catalog::text, dialect::Family, values};

/// The rows that are read to see how many digits a column of decimals without a size needs.
const SAMPLE_ROWS: usize = 100_000;

/// MySQL's collations that tell all texts apart, the best first. The last takes `a` and `a ` for the same.
const EXACT_COLLATIONS: [&str; 3] = ["utf8mb4_0900_bin", "utf8mb4_nopad_bin", "utf8mb4_bin"];

/// A table that is to be copied. It keeps no connection open.
pub struct CopySource {
    names: Names,
    /// Only the same product surely has the same types.
    product: (Family, bool),
    table: String,
    key: Vec<String>,
    columns: Vec<SourceColumn>,
    /// For each column, the most whole digits and decimals that were seen in it.
    sizes: Vec<(i64, i64)>,
    /// For each column, the type that its exact reading gives.
    kinds: Vec<Type>,
}

/// How a table is copied.
#[derive(Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct CopyPlan {
    /// The two tables, as SQL names them.
    pub source: String,
    pub target: String,
    /// The columns of the primary key.
    pub key: Vec<String>,
    /// The statement that makes the target.
    pub create: String,
    pub columns: Vec<CopiedColumn>,
}

#[derive(Debug, serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
pub struct CopiedColumn {
    pub name: String,
    /// The type in which the two sides are compared.
    #[serde(rename = "type")]
    #[schema(value_type = String)]
    pub kind: Type,
    /// Its name in the SQL of each side.
    pub in_source: String,
    pub in_target: String,
    /// What a `SELECT` of each side lists to read it without loss.
    pub read_source: String,
    pub read_target: String,
    /// The source's SQL for a parameter that is given one of the target's values.
    pub parameter: String,
}

impl Names {
    /// The type of a column that holds every value of a field. `key` names the columns of the table's primary key.
    pub fn exact_type(&self, field: &Field, key: &[String]) -> String {
        self.declaration(&field.name, SqlType::of_field(field, self.dialect.family()), key)
    }

    /// Like [`Names::create_table`], with such columns in place of Kettle's.
    pub fn create_exact_table(&self, table: &str, layout: &Layout, key: &[String]) -> String {
        let columns = layout.iter().map(|field| (field.name.as_str(), self.exact_type(field, key)));
        self.create_in_unicode(table, columns, key)
    }

    fn declaration(&self, column: &str, kind: SqlType, key: &[String]) -> String {
        let family = self.dialect.family();
        if key.iter().any(|name| name == column) {
            kind.key_declaration(family, key.len())
        } else {
            kind.declaration(family)
        }
    }

    fn create_in_unicode<'a>(
        &self,
        table: &str,
        columns: impl Iterator<Item = (&'a str, String)>,
        key: &[String],
    ) -> String {
        let character_set = if self.dialect.family() == Family::Mysql { " DEFAULT CHARSET=utf8mb4" } else { "" };
        self.create_with_types(table, columns, key) + character_set
    }
}

impl Table {
    /// A query for all its columns that changes no value, and that no value fails.
    pub fn exact_query(&self) -> Result<String> {
        let names = self.database().names();
        let read = |column: &SourceColumn| {
            let quoted = names.in_quotes(&column.name);
            aliased(column.kind.reading(names.dialect.family(), &quoted), &quoted)
        };
        let columns: Vec<_> = source::columns(self)?.iter().map(read).collect();
        Ok(format!("SELECT {} FROM {}", columns.join(", "), self.name()))
    }
}

impl CopySource {
    pub fn read(table: &Table, memory: &Memory) -> Result<Self> {
        let database = table.database();
        let columns = source::columns(table)?;
        let exact = database.rows(&format!("{} WHERE 1 = 0", table.exact_query()?))?;
        let mut sizes = Vec::new();
        for column in &columns {
            let is_unsized = column.kind == SqlType::AnyDecimal;
            sizes.push(if is_unsized { sampled_size(table, &column.name, memory)? } else { (0, 0) });
        }
        // A key on the start of a column has no name, and another table cannot have it.
        let key = Some(table.primary_key()?).filter(|key| key.iter().all(|name| !name.is_empty()));
        Ok(Self {
            names: database.names().clone(),
            product: product(database),
            table: table.name().to_owned(),
            key: key.unwrap_or_default(),
            columns,
            sizes,
            kinds: exact.layout().iter().map(|field| field.kind).collect(),
        })
    }

    /// The target need not exist.
    pub fn plan(&self, target: &Table) -> Result<CopyPlan> {
        let database = target.database();
        let present = if target.exists()? { target.layout()?.clone() } else { Layout::default() };
        let collations = collations(database)?;
        let mut columns = Vec::new();
        let mut declarations = Vec::new();
        for (index, column) in self.columns.iter().enumerate() {
            let (copied, kind) = self.copied(index, database.names(), present.field(&column.name).ok());
            columns.push(copied);
            declarations.push((column.name.as_str(), self.declaration(column, kind, database, &collations)));
        }
        Ok(CopyPlan {
            source: self.table.clone(),
            target: target.name().to_owned(),
            key: self.key.clone(),
            create: database.names().create_in_unicode(target.name(), declarations.into_iter(), &self.key),
            columns,
        })
    }

    /// How a column is read on both sides, and the type that it gets. `present` is the target's column, if it has one.
    fn copied(&self, index: usize, target: &Names, present: Option<&Field>) -> (CopiedColumn, SqlType) {
        let column = &self.columns[index];
        let from = self.names.dialect.family();
        let to = target.dialect.family();
        let in_source = self.names.in_quotes(&column.name);
        let in_target = target.quote(&column.name);
        let mut stored = column.kind;
        let mut parameter = "?".to_owned();
        let mut kind = self.kinds[index];
        let mut read_source = column.kind.reading(from, &in_source);
        let mut read_target = column.kind.reading(to, &in_target);
        let limit = SqlType::decimal_limit(to).filter(|_| column.kind == SqlType::AnyDecimal && from != to);
        let (whole_digits, decimals) = self.sizes[index];
        let is_too_wide =
            limit.is_some_and(|(digits, scale)| whole_digits > (digits - scale).into() || decimals > scale.into());
        let may_be_text = present.is_none_or(|present| present.kind == Type::String);
        if from != to && may_be_text && (is_too_wide || !column.kind.suits(to)) {
            stored = SqlType::Text;
            read_target.clone_from(&in_target);
            if let Some(text) = as_text(from, &read_source) {
                read_source = text;
                kind = Type::String;
            }
            if from == Family::Postgresql && !column.declaration.is_empty() {
                parameter = format!("CAST(? AS {})", column.declaration);
            }
        } else if let Some((_, scale)) = limit
            && from == Family::Postgresql
            && present.is_none_or(|present| present.precision == scale)
        {
            // The target would round a later value in silence, so the cast fails on it.
            read_source = format!(
                "CASE WHEN {in_source} = round({in_source}, {scale}) THEN {in_source} \
                ELSE CAST('more than {scale} decimals in ' || {in_source} AS numeric) END"
            );
        }
        match column.kind {
            // Bits stay bytes between two MySQL servers.
            SqlType::Bits(_) if from == to => {
                kind = Type::Binary;
                read_source.clone_from(&in_source);
                read_target.clone_from(&in_target);
            }
            // Only an interval is read as a text.
            SqlType::Duration(_) if !may_be_text => read_target.clone_from(&in_target),
            _ => {}
        }
        let copied = CopiedColumn {
            name: column.name.clone(),
            kind,
            read_source: aliased(read_source, &in_source),
            read_target: aliased(read_target, &in_target),
            in_source,
            in_target,
            parameter,
        };
        (copied, stored)
    }

    fn declaration(&self, column: &SourceColumn, kind: SqlType, target: &Database, collations: &[String]) -> String {
        let is_same_product = self.product == product(target) && !column.declaration.is_empty();
        if is_same_product && column.collation.is_empty() {
            return column.declaration.clone();
        }
        if is_same_product && collations.contains(&column.collation) {
            return format!("{} COLLATE {}", column.declaration, column.collation);
        }
        let declaration = target.names().declaration(&column.name, kind, &self.key);
        // Keys that differ in the source must differ in the target, whose usual collation may take `a` for `A`.
        let is_text_key = self.key.contains(&column.name) && declaration.contains("VARCHAR");
        let exact = match target.names().dialect.family() {
            Family::SqlServer => Some("Latin1_General_BIN2"),
            _ => EXACT_COLLATIONS.into_iter().find(|exact| collations.iter().any(|known| known == exact)),
        };
        match exact {
            Some(collation) if is_text_key => format!("{declaration} COLLATE {collation}"),
            _ => declaration,
        }
    }
}

/// The family, and whether it is MariaDB.
fn product(database: &Database) -> (Family, bool) {
    (database.names().dialect.family(), database.server_version().contains("MariaDB"))
}

/// Those of a MySQL server, and none of any other.
fn collations(database: &Database) -> Result<Vec<String>> {
    if database.names().dialect.family() != Family::Mysql {
        return Ok(Vec::new());
    }
    let found = database.attempt(|| database.rows("SELECT collation_name FROM information_schema.collations"))?;
    Ok(found.unwrap_or_default().rows().map(|row| text(row.get(0))).collect())
}

/// The most whole digits and decimals in the first rows. A value that is no number, such as NaN, fits no size.
fn sampled_size(table: &Table, column: &str, memory: &Memory) -> Result<(i64, i64)> {
    let database = table.database();
    let column = database.names().in_quotes(column);
    let read = as_text(database.names().dialect.family(), &column).unwrap_or(column);
    let mut whole_digits = 0;
    let mut decimals = 0;
    let sql = format!("SELECT {read} FROM {}", table.name());
    database.query(&sql, &values::row([]), SAMPLE_ROWS, memory, &mut |rows| {
        for value in rows.column(0).values() {
            let number = match value {
                Value::BigNumber(number) => Some(number),
                Value::String(text) => text.parse().ok(),
                _ => continue,
            };
            let Some(number) = number.map(|number| number.normalized()) else {
                whole_digits = i64::MAX;
                continue;
            };
            whole_digits = whole_digits.max(number.digits() as i64 - number.fractional_digit_count());
            decimals = decimals.max(number.fractional_digit_count());
        }
        Ok(())
    })?;
    Ok((whole_digits, decimals))
}

/// The SQL for the server's own text of a value, where that is known to keep all of it.
fn as_text(family: Family, value: &str) -> Option<String> {
    match family {
        Family::Postgresql => Some(format!("CAST({value} AS text)")),
        Family::Mysql => Some(format!("CAST({value} AS CHAR)")),
        _ => None,
    }
}

fn aliased(value: String, name: &str) -> String {
    if value == name { value } else { format!("{value} AS {name}") }
}
