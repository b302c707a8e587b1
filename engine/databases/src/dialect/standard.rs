//! Standard SQL, for a database of which nothing more is known, such as DB2 through ODBC.

use samovar_values::{Field, Type};

use super::{Dialect, Family, ObjectKind, UNBOUNDED_TEXT, Undo};
use crate::{definition::Types, script::Syntax};

pub(crate) struct Standard;

const RESERVED: &str = "all and as between by case check column create default delete desc distinct drop else end \
    from group having in index insert into is join key like not null on or order select set table then to union \
    unique update user values when where with";

impl Dialect for Standard {
    fn family(&self) -> Family {
        Family::Standard
    }

    fn syntax(&self) -> Syntax {
        Syntax::default()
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
            Type::Binary => "BLOB",
            Type::None | Type::String if length >= UNBOUNDED_TEXT => "CLOB",
            Type::None | Type::String => return format!("VARCHAR({})", if length > 0 { length } else { 2000 }),
            Type::Integer => "BIGINT",
            Type::Number | Type::BigNumber if length > 0 => return format!("DECIMAL({length}, {precision})"),
            Type::Number | Type::BigNumber => "DOUBLE PRECISION",
        };
        name.to_owned()
    }

    fn list(&self, _kind: ObjectKind) -> Option<&'static str> {
        None
    }

    fn unique_keys(&self) -> &'static str {
        ""
    }

    fn table_traits(&self) -> Option<&'static str> {
        Some("")
    }

    fn undo(&self) -> Undo {
        Undo::Transactions
    }

    fn truncate(&self, table: &str) -> String {
        format!("DELETE FROM {table}")
    }

    fn next_values(&self, sequence: &str, count: usize) -> Option<String> {
        Some(format!("SELECT NEXT VALUE FOR {sequence} FROM (VALUES {}) t(n)", vec!["(0)"; count].join(",")))
    }

    fn has_auto_increment(&self) -> bool {
        false
    }
}
