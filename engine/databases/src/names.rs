//! Writes the names of tables and columns in SQL, as Kettle does, but so that no name can be more than a name.

use samovar_runtime::{Result, Scope};
use samovar_values::{Field, Layout};

use crate::{
    definition::{Definition, Naming, Types},
    dialect::{self, Dialect},
};

/// The names and types of one connection's SQL.
#[derive(Clone)]
pub struct Names {
    pub(crate) dialect: &'static dyn Dialect,
    pub(crate) naming: Naming,
    pub(crate) types: Types,
}

impl Names {
    /// Those of a connection, without opening it.
    pub fn of(scope: &Scope, connection: &str) -> Result<Self> {
        let definition =
            Definition::read(&scope.connection(connection)?, scope.variables(), scope.execution().engine().home())?;
        Ok(Self { dialect: dialect::of(definition.protocol), types: definition.types(), naming: definition.naming })
    }

    /// The type of the column that Kettle would create for a field.
    pub fn column_type(&self, field: &Field) -> String {
        self.dialect.column_type(field, self.types)
    }

    /// The statement that empties a quoted table.
    pub fn truncate(&self, table: &str) -> String {
        self.dialect.truncate(table)
    }

    /// A name in quotes if it needs them, and as it stands if it has them.
    pub fn quote(&self, name: &str) -> String {
        let name = match self.naming {
            Naming { lower_case: true, .. } => name.to_lowercase(),
            Naming { upper_case: true, .. } => name.to_uppercase(),
            _ => name.to_owned(),
        };
        if name.contains(self.dialect.quotes().0) && self.parts(&name).is_some() {
            return name;
        }
        let is_reserved =
            self.dialect.reserved_words().split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(&name));
        let name = match (is_reserved, self.naming.keeps_reserved_case) {
            (true, false) if self.dialect.prefers_upper_case() => name.to_uppercase(),
            (true, false) => name.to_lowercase(),
            (false, _) if !self.naming.quote_all && self.is_plain(&name) => return name,
            _ => name,
        };
        self.in_quotes(&name)
    }

    pub(crate) fn in_quotes(&self, name: &str) -> String {
        let (open, close) = self.dialect.quotes();
        format!("{open}{}{close}", name.replace(close, &format!("{close}{close}")))
    }

    pub fn quote_each(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
        names.into_iter().map(|name| self.quote(name.as_ref())).collect()
    }

    /// A table or sequence in its schema, or else in the connection's preferred one.
    pub fn qualified(&self, schema: &str, name: &str) -> String {
        let name = self.quote(name);
        let schema = if schema.is_empty() { &self.naming.preferred_schema } else { schema };
        let dot = if self.naming.doubles_dot { ".." } else { "." };
        if schema.is_empty() { name } else { format!("{}{dot}{name}", self.quote(schema)) }
    }

    /// The bare names in `a."b c"`; `None` if the text is anything more.
    pub(crate) fn parts(&self, mut rest: &str) -> Option<Vec<String>> {
        let (open, close) = self.dialect.quotes();
        let mut parts = Vec::new();
        loop {
            let (part, after) = match rest.strip_prefix(open) {
                Some(quoted) => quoted.split_once(close)?,
                None => {
                    Some(rest.split_at(rest.find('.').unwrap_or(rest.len()))).filter(|(part, _)| self.is_plain(part))?
                }
            };
            parts.push(if rest.starts_with(open) { part.to_owned() } else { self.dialect.stored_name(part) });
            if after.is_empty() {
                return Some(parts);
            }
            rest = after.strip_prefix('.')?;
        }
    }

    /// A text as an SQL string.
    pub fn literal(&self, text: &str) -> String {
        let text = if self.dialect.syntax().backslash_escapes { &text.replace('\\', "\\\\") } else { text };
        format!("'{}'", text.replace('\'', "''"))
    }

    /// The statement that creates a quoted table for rows of `layout`.
    pub fn create_table(&self, table: &str, layout: &Layout, primary_key: &[String]) -> String {
        let columns = layout.iter().map(|field| (field.name.as_str(), self.column_type(field)));
        self.create_with_types(table, columns, primary_key)
    }

    /// `columns` gives the name and the type of each.
    pub(crate) fn create_with_types<'a>(
        &self,
        table: &str,
        columns: impl Iterator<Item = (&'a str, String)>,
        primary_key: &[String],
    ) -> String {
        let columns = columns.map(|(name, kind)| format!("{} {kind}", self.quote(name)));
        let key =
            (!primary_key.is_empty()).then(|| format!("PRIMARY KEY ({})", self.quote_each(primary_key).join(", ")));
        format!("CREATE TABLE {table}\n(\n  {}\n)", columns.chain(key).collect::<Vec<_>>().join("\n, "))
    }

    fn is_plain(&self, name: &str) -> bool {
        let marks = if self.dialect.syntax().oracle { "_$#" } else { "_$" };
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || marks.contains(letter) || !letter.is_ascii();
        name.starts_with(|first: char| !first.is_ascii_digit() && !"$#".contains(first)) && name.chars().all(is_letter)
    }
}

#[cfg(test)]
mod tests {
    use samovar_values::Type;

    use super::*;
    use crate::dialect::{Mysql, Oracle, Postgresql, SqlServer, Sqlite};

    fn names(dialect: &'static dyn Dialect) -> Names {
        Names {
            dialect,
            naming: Naming { keeps_reserved_case: true, ..Naming::default() },
            types: Types { has_booleans: true, has_timestamps: true },
        }
    }

    #[test]
    fn a_name_stays_a_name() {
        let names = names(&Postgresql::Standard);
        let quoted = names.quote_each(["Id", "Name", "订单", "a b", "s.\"T\"", "t;x", "\"t\"; x", "1st"]);
        assert_eq!(quoted, ["Id", "\"Name\"", "订单", "\"a b\"", "s.\"T\"", "\"t;x\"", "\"\"\"t\"\"; x\"", "\"1st\""]);
    }

    #[test]
    fn oracle_and_sql_server_quote_and_fold_names_in_their_own_ways() {
        assert_eq!(names(&Oracle).quote_each(["id", "comment", "no#", "a b"]), ["id", "\"comment\"", "no#", "\"a b\""]);
        assert_eq!(names(&Oracle).parts("hr.\"a b\"").unwrap(), ["HR", "a b"]);
        assert_eq!(names(&SqlServer).quote_each(["order", "a]b", "[x y]"]), ["[order]", "[a]]b]", "[x y]"]);
        let mut doubled = names(&SqlServer);
        doubled.naming.doubles_dot = true;
        assert_eq!(doubled.qualified("sales", "t"), "sales..t");
    }

    #[test]
    fn tables_get_the_types_that_kettle_gives_them() {
        let sizes = [
            (Type::Integer, 4, 0),
            (Type::Integer, 15, 0),
            (Type::BigNumber, 20, 4),
            (Type::Number, 10, 2),
            (Type::String, 1, -1),
            (Type::String, 300, -1),
            (Type::String, i32::MAX, -1),
            (Type::Timestamp, 6, -1),
            (Type::Boolean, -1, -1),
        ];
        let fields = sizes.map(|(kind, length, precision)| Field::new("", kind).with_size(length, precision));
        let types = |dialect| fields.each_ref().map(|field| names(dialect).column_type(field)).join("|");
        assert_eq!(types(&Mysql::Standard), "INT|BIGINT|DECIMAL(20, 4)|DOUBLE|CHAR(1)|TEXT|LONGTEXT|DATETIME|BOOLEAN");
        assert_eq!(
            types(&Postgresql::Standard),
            "SMALLINT|BIGINT|NUMERIC(24, 4)|NUMERIC(12, 2)|VARCHAR(1)|VARCHAR(300)|TEXT|TIMESTAMP|BOOLEAN"
        );
        assert_eq!(
            types(&Oracle),
            "INTEGER|INTEGER|NUMBER(20, 4)|NUMBER(10, 2)|CHAR(1)|VARCHAR2(300)|CLOB|TIMESTAMP|CHAR(1)"
        );
        assert_eq!(
            types(&SqlServer),
            "INT|BIGINT|DECIMAL(20,4)|DECIMAL(10,2)|VARCHAR(1)|VARCHAR(300)|TEXT|DATETIME|BIT"
        );
        assert_eq!(types(&Sqlite), "INTEGER|INTEGER|NUMERIC|NUMERIC|TEXT|TEXT|TEXT|DATETIME|CHAR(1)");
        let layout = [fields[0].renamed("key")].into_iter().collect();
        assert_eq!(
            names(&Mysql::Standard).create_table("t", &layout, &["key".into()]),
            "CREATE TABLE t\n(\n  `key` INT\n, PRIMARY KEY (`key`)\n)"
        );
    }
}
