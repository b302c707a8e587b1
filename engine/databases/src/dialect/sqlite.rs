//! The SQL of SQLite.

use samovar_values::{Field, Type};

use super::{Dialect, Family, ObjectKind, Refusal};
use crate::{definition::Types, script::Syntax};

pub(crate) struct Sqlite;

const RESERVED: &str = "add all alter and as autoincrement between case check collate commit constraint create default \
    deferrable delete distinct drop else escape except exists foreign from group having in index insert intersect \
    into is isnull join limit not nothing notnull null on or order primary references returning select set table \
    then to transaction union unique update using values when where";

impl Dialect for Sqlite {
    fn family(&self) -> Family {
        Family::Sqlite
    }

    fn refusal_marks(&self) -> &'static [(&'static str, Refusal)] {
        &[("UNIQUE constraint failed", Refusal::TakenKey), ("database is locked", Refusal::LockTimeout)]
    }

    fn syntax(&self) -> Syntax {
        Syntax::default()
    }

    fn reserved_words(&self) -> &'static str {
        RESERVED
    }

    fn column_type(&self, field: &Field, _types: Types) -> String {
        let name = match field.kind {
            Type::Date | Type::Timestamp => "DATETIME",
            Type::Boolean => "CHAR(1)",
            Type::Binary => "BLOB",
            Type::None | Type::String => "TEXT",
            Type::Integer => "INTEGER",
            Type::Number | Type::BigNumber => "NUMERIC",
        };
        name.to_owned()
    }

    fn list(&self, kind: ObjectKind) -> Option<&'static str> {
        match kind {
            ObjectKind::Table => {
                Some("SELECT '', name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY 2")
            }
            ObjectKind::View => Some("SELECT '', name FROM sqlite_master WHERE type = 'view' ORDER BY 2"),
            _ => None,
        }
    }

    fn unique_keys(&self) -> &'static str {
        "SELECT '', 1, name FROM pragma_table_info({table}) WHERE pk > 0 UNION ALL
        SELECT i.name, 0, c.name FROM pragma_index_list({table}) i, pragma_index_info(i.name) c
        WHERE i.\"unique\" AND i.origin <> 'pk'"
    }

    fn table_traits(&self) -> Option<&'static str> {
        Some(
            "SELECT
            EXISTS (SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view') AND tbl_name = {table} COLLATE NOCASE)
            OR EXISTS (SELECT 1 FROM pragma_foreign_key_list({table})),
            (SELECT min(name) FROM pragma_table_info({table}) WHERE pk = 1 AND upper(type) = 'INTEGER'),
            1",
        )
    }

    fn unknown_key(&self, auto_increment: bool) -> (i64, bool) {
        (auto_increment.into(), true)
    }

    /// Any write takes the lock.
    fn lock(&self, table: &str) -> (Option<String>, Option<&'static str>) {
        (Some(format!("DELETE FROM {table} WHERE 1 = 0")), None)
    }

    fn truncate(&self, table: &str) -> String {
        format!("DELETE FROM {table}")
    }
}
