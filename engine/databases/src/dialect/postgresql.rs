//! The SQL of PostgreSQL, and of Greenplum, Kingbase, openGauss and Redshift.

use samovar_values::{Field, Type};

use super::{Dialect, Family, ObjectKind, Refusal, UNBOUNDED_TEXT, Undo};
use crate::{definition::Types, script::Syntax};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Postgresql {
    Standard,
    /// Has no savepoints, triggers or `COPY FROM STDIN`.
    Redshift,
}

/// The key words of PostgreSQL and of the SQL standards. Kettle quotes them all, which keeps their capitals, so the
/// tables that it made have columns such as `"Name"`.
const RESERVED: &str = include_str!("postgresql_words.txt");

/// It avoids `information_schema`, which takes longer to plan than a small load takes to run. The JSON reads a column
/// that releases before 10 lack.
const HABITS: &str = "SELECT
    c.relkind NOT IN ('r', 'p') OR c.relhasrules OR EXISTS (
        SELECT 1 FROM pg_trigger g WHERE g.tgrelid = c.oid AND g.tgconstraint = 0 AND g.tgenabled <> 'D'
    ) OR EXISTS (
        SELECT 1 FROM pg_trigger g, pg_inherits h
        WHERE h.inhparent = c.oid AND g.tgrelid = h.inhrelid AND g.tgconstraint = 0
    ) OR EXISTS (
        SELECT 1 FROM pg_constraint k
        WHERE k.conrelid = c.oid AND (k.confrelid = c.oid OR k.condeferrable OR k.contype = 't')
    ),
    (SELECT min(a.attname::text) FROM pg_attribute a
        LEFT JOIN pg_attrdef d ON d.adrelid = a.attrelid AND d.adnum = a.attnum
        WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
        AND (pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%' OR row_to_json(a) ->> 'attidentity' IN ('a', 'd'))),
    true
    FROM pg_class c WHERE c.oid = {name}::text::regclass";

impl Dialect for Postgresql {
    fn family(&self) -> Family {
        Family::Postgresql
    }

    fn refusal_marks(&self) -> &'static [(&'static str, Refusal)] {
        &[
            ("(SQLSTATE 23505)", Refusal::TakenKey),
            ("(SQLSTATE 40P01)", Refusal::Deadlock),
            ("(SQLSTATE 40001)", Refusal::Deadlock),
            ("(SQLSTATE 55P03)", Refusal::LockTimeout),
        ]
    }

    fn syntax(&self) -> Syntax {
        Syntax { postgresql: true, backslash_escapes: *self == Self::Redshift, ..Syntax::default() }
    }

    fn reserved_words(&self) -> &'static str {
        RESERVED
    }

    fn column_type(&self, field: &Field, types: Types) -> String {
        let length = field.length;
        let precision = field.precision.max(0);
        let name = match field.kind {
            Type::Date | Type::Timestamp => "TIMESTAMP",
            Type::Boolean if types.has_booleans => "BOOLEAN",
            Type::Boolean => "CHAR(1)",
            Type::Binary => "BYTEA",
            Type::None | Type::String if (1..UNBOUNDED_TEXT).contains(&length) => return format!("VARCHAR({length})"),
            Type::None | Type::String => "TEXT",
            Type::Integer if length <= 0 => "BIGINT",
            Type::BigNumber if length <= 0 => "NUMERIC",
            Type::Number if length <= 0 || field.precision < 0 => "DOUBLE PRECISION",
            _ if precision > 0 || length > 18 => return format!("NUMERIC({}, {precision})", length + precision),
            _ if length > 9 => "BIGINT",
            _ if length < 5 => "SMALLINT",
            _ => "INTEGER",
        };
        name.to_owned()
    }

    fn list(&self, kind: ObjectKind) -> Option<&'static str> {
        macro_rules! in_schema {
            ($name:literal, $from:literal) => {
                concat!(
                    "SELECT n.nspname, ",
                    $name,
                    " FROM pg_namespace n, ",
                    $from,
                    " AND n.nspname = coalesce({schema}::text, n.nspname::text) AND n.nspname !~ '^pg_'",
                    " AND n.nspname <> 'information_schema' ORDER BY 1, 2"
                )
            };
        }
        Some(match kind {
            ObjectKind::Catalog => {
                "SELECT '', datname FROM pg_database WHERE datallowconn AND NOT datistemplate ORDER BY 2"
            }
            ObjectKind::Schema => "SELECT '', nspname FROM pg_namespace WHERE nspname !~ '^pg_t(oast|emp)' ORDER BY 2",
            ObjectKind::Table => in_schema!("relname", "pg_class WHERE relnamespace = n.oid AND relkind IN ('r', 'p')"),
            ObjectKind::View => in_schema!("relname", "pg_class WHERE relnamespace = n.oid AND relkind = 'v'"),
            ObjectKind::Procedure => in_schema!("proname", "pg_proc WHERE pronamespace = n.oid"),
            ObjectKind::Synonym => return None,
        })
    }

    fn unique_keys(&self) -> &'static str {
        "SELECT indexrelid, indisprimary, attname FROM pg_index
        LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey) AND indexprs IS NULL
        WHERE indrelid = {name}::text::regclass AND indisunique ORDER BY 1, attnum"
    }

    fn errors_abort_transaction(&self) -> bool {
        true
    }

    fn table_traits(&self) -> Option<&'static str> {
        (*self == Self::Standard).then_some(HABITS)
    }

    fn prefers_upper_case(&self) -> bool {
        false
    }

    fn undo(&self) -> Undo {
        if *self == Self::Redshift { Undo::Transactions } else { Undo::Savepoints }
    }

    fn next_values(&self, sequence: &str, count: usize) -> Option<String> {
        let sequence = sequence.replace('\'', "''");
        (*self == Self::Standard).then(|| format!("SELECT nextval('{sequence}') FROM generate_series(1, {count})"))
    }

    fn lock(&self, table: &str) -> (Option<String>, Option<&'static str>) {
        let mode = if *self == Self::Redshift { "" } else { " IN SHARE ROW EXCLUSIVE MODE" };
        (Some(format!("LOCK TABLE {table}{mode}")), None)
    }
}
