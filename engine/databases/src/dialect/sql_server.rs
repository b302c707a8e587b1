//! The SQL of Microsoft SQL Server.

use samovar_values::{Field, Type};

use super::{Dialect, Family, ObjectKind, Refusal, Undo};
use crate::{definition::Types, script::Syntax};

pub(crate) struct SqlServer;

const RESERVED: &str = "add all alter and any as asc authorization backup begin between break browse bulk by cascade \
    case check checkpoint close clustered coalesce collate column commit compute constraint contains containstable \
    continue convert create cross current current_date current_time current_timestamp current_user cursor database \
    dbcc deallocate declare default delete deny desc disk distinct distributed double drop dump else end errlvl \
    escape except exec execute exists exit external fetch file fillfactor for foreign freetext freetexttable from \
    full function goto grant group having holdlock identity identity_insert identitycol if in index inner insert \
    intersect into is join key kill left like lineno load merge national nocheck nonclustered not null nullif of off \
    offsets on open opendatasource openquery openrowset openxml option or order outer over percent pivot plan \
    precision primary print proc procedure public raiserror read readtext reconfigure references replication restore \
    restrict return revert revoke right rollback rowcount rowguidcol rule save schema select session_user set setuser \
    shutdown some statistics system_user table tablesample textsize then to top tran transaction trigger truncate \
    try_convert tsequal union unique unpivot update updatetext use user values varying view waitfor when where while \
    with writetext";

/// A view, a synonym or a table in another database gives no row.
const HABITS: &str = "SELECT
    (SELECT COUNT(*) FROM sys.triggers WHERE parent_id = t.object_id AND is_disabled = 0)
    + (SELECT COUNT(*) FROM sys.foreign_keys WHERE parent_object_id = t.object_id AND referenced_object_id = t.object_id),
    (SELECT MIN(name) FROM sys.identity_columns WHERE object_id = t.object_id),
    1
    FROM sys.tables t WHERE t.object_id = OBJECT_ID({name}) AND t.name = {table}";

impl Dialect for SqlServer {
    fn family(&self) -> Family {
        Family::SqlServer
    }

    fn refusal_marks(&self) -> &'static [(&'static str, Refusal)] {
        &[
            ("(error 2601)", Refusal::TakenKey),
            ("(error 2627)", Refusal::TakenKey),
            ("(error 1205)", Refusal::Deadlock),
            ("(error 1222)", Refusal::LockTimeout),
        ]
    }

    fn syntax(&self) -> Syntax {
        Syntax { sql_server: true, ..Syntax::default() }
    }

    fn reserved_words(&self) -> &'static str {
        RESERVED
    }

    fn column_type(&self, field: &Field, types: Types) -> String {
        let length = field.length;
        let precision = field.precision;
        let name = match field.kind {
            Type::Date | Type::Timestamp => "DATETIME",
            Type::Boolean if types.has_booleans => "BIT",
            Type::Boolean => "CHAR(1)",
            Type::Binary => "VARBINARY(MAX)",
            Type::None | Type::String => match length {
                ..=0 => "VARCHAR(100)",
                1..8000 => return format!("VARCHAR({length})"),
                _ => "TEXT",
            },
            Type::Integer if length <= 0 => "BIGINT",
            _ if precision == 0 || field.kind == Type::Integer => match length {
                ..=9 => "INT",
                10..=18 => "BIGINT",
                _ => return format!("DECIMAL({length},0)"),
            },
            _ if precision > 0 && length > 0 => return format!("DECIMAL({length},{precision})"),
            _ => "FLOAT(53)",
        };
        name.to_owned()
    }

    fn list(&self, kind: ObjectKind) -> Option<&'static str> {
        macro_rules! of_types {
            ($types:literal) => {
                concat!(
                    "SELECT s.name, o.name FROM sys.objects o JOIN sys.schemas s ON s.schema_id = o.schema_id ",
                    "WHERE s.name = COALESCE({schema}, s.name) AND o.is_ms_shipped = 0 AND o.type IN (",
                    $types,
                    ") ORDER BY 1, 2"
                )
            };
        }
        Some(match kind {
            ObjectKind::Catalog => "SELECT '', name FROM sys.databases ORDER BY 2",
            ObjectKind::Schema => "SELECT '', name FROM sys.schemas ORDER BY 2",
            ObjectKind::Table => of_types!("'U'"),
            ObjectKind::View => of_types!("'V'"),
            ObjectKind::Procedure => of_types!("'P', 'FN', 'IF', 'TF'"),
            ObjectKind::Synonym => of_types!("'SN'"),
        })
    }

    fn unique_keys(&self) -> &'static str {
        "SELECT i.index_id, i.is_primary_key, CASE WHEN c.is_computed = 0 THEN c.name END FROM sys.indexes i
        JOIN sys.index_columns k ON k.object_id = i.object_id AND k.index_id = i.index_id AND k.key_ordinal > 0
        JOIN sys.columns c ON c.object_id = k.object_id AND c.column_id = k.column_id
        WHERE i.object_id = OBJECT_ID({name}) AND i.is_unique = 1 ORDER BY 1, k.key_ordinal"
    }

    fn table_traits(&self) -> Option<&'static str> {
        Some(HABITS)
    }

    fn quotes(&self) -> (char, char) {
        ('[', ']')
    }

    /// It has savepoints, but even a value that cannot be converted rolls the whole transaction back.
    fn undo(&self) -> Undo {
        Undo::Transactions
    }

    fn next_values(&self, sequence: &str, count: usize) -> Option<String> {
        Some(format!("SELECT NEXT VALUE FOR {sequence} FROM (VALUES {}) t(n)", vec!["(0)"; count].join(",")))
    }

    fn call(&self, name: &str, arguments: &str) -> String {
        format!("EXEC {name} {arguments}")
    }

    fn lock(&self, table: &str) -> (Option<String>, Option<&'static str>) {
        (Some(format!("SELECT TOP 1 1 FROM {table} WITH (TABLOCKX, HOLDLOCK)")), None)
    }

    fn unknown_key(&self, auto_increment: bool) -> (i64, bool) {
        (0, !auto_increment)
    }
}
