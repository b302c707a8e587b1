//! The SQL of Oracle, which Dameng also speaks.

use samovar_values::{Field, Type};

use super::{Dialect, Family, ObjectKind, Refusal, UNBOUNDED_TEXT};
use crate::{definition::Types, script::Syntax};

pub(crate) struct Oracle;

const RESERVED: &str = "access add all alter and any arraylen as asc audit between by char check cluster column \
    comment compress connect create current date decimal default delete desc distinct drop else exclusive exists file \
    float for from grant group having identified immediate in increment index initial insert integer intersect into \
    is level like lock long maxextents minus mode modify noaudit nocompress not notfound nowait null number of \
    offline on online option or order pctfree prior privileges public raw rename resource revoke row rowid rowlabel \
    rownum rows select session set share size smallint sqlbuf start successful synonym sysdate table then to trigger \
    uid union unique update user validate values varchar varchar2 view whenever where with";

/// A view or a synonym gives no row.
const HABITS: &str = "SELECT
    (SELECT COUNT(*) FROM all_triggers WHERE table_owner = t.owner AND table_name = t.table_name AND status = 'ENABLED')
    + (SELECT COUNT(*) FROM all_constraints c WHERE c.owner = t.owner AND c.table_name = t.table_name
        AND (c.deferred = 'DEFERRED' OR c.r_owner = t.owner AND c.r_constraint_name IN (
            SELECT constraint_name FROM all_constraints WHERE owner = t.owner AND table_name = t.table_name))),
    (SELECT MIN(column_name) FROM all_tab_identity_cols WHERE owner = t.owner AND table_name = t.table_name),
    1
    FROM all_tables t WHERE t.owner = {schema} AND t.table_name = {table}";

impl Dialect for Oracle {
    fn family(&self) -> Family {
        Family::Oracle
    }

    fn refusal_marks(&self) -> &'static [(&'static str, Refusal)] {
        &[
            ("ORA-00001", Refusal::TakenKey),
            ("ORA-00060", Refusal::Deadlock),
            ("ORA-08177", Refusal::Deadlock),
            ("ORA-02049", Refusal::LockTimeout),
        ]
    }

    fn syntax(&self) -> Syntax {
        Syntax { oracle: true, ..Syntax::default() }
    }

    fn reserved_words(&self) -> &'static str {
        RESERVED
    }

    fn column_type(&self, field: &Field, types: Types) -> String {
        let length = field.length;
        let precision = field.precision;
        let name = match field.kind {
            Type::Timestamp if types.has_timestamps => "TIMESTAMP",
            Type::Date | Type::Timestamp => "DATE",
            Type::Boolean => "CHAR(1)",
            Type::Binary => "BLOB",
            Type::Integer => "INTEGER",
            Type::Number | Type::BigNumber if length <= 0 => "NUMBER",
            Type::Number | Type::BigNumber if precision <= 0 => return format!("NUMBER({length})"),
            Type::Number | Type::BigNumber => return format!("NUMBER({length}, {precision})"),
            Type::None | Type::String => match length.min(UNBOUNDED_TEXT) {
                ..=0 => "VARCHAR2(2000)",
                1 => "CHAR(1)",
                2..=2000 => return format!("VARCHAR2({length})"),
                _ => "CLOB",
            },
        };
        name.to_owned()
    }

    fn list(&self, kind: ObjectKind) -> Option<&'static str> {
        Some(match kind {
            ObjectKind::Catalog => return None,
            ObjectKind::Schema => "SELECT '', username FROM all_users ORDER BY 2",
            ObjectKind::Table => "SELECT owner, table_name FROM all_tables WHERE owner = {schema} ORDER BY 2",
            ObjectKind::View => "SELECT owner, view_name FROM all_views WHERE owner = {schema} ORDER BY 2",
            ObjectKind::Synonym => "SELECT owner, synonym_name FROM all_synonyms WHERE owner = {schema} ORDER BY 2",
            ObjectKind::Procedure => {
                "SELECT DISTINCT '', CASE WHEN package_name IS NULL THEN object_name
                ELSE package_name || '.' || object_name END FROM user_arguments ORDER BY 2"
            }
        })
    }

    /// The column of an index on an expression is hidden, and so gets no name.
    fn unique_keys(&self) -> &'static str {
        "SELECT i.index_name, (SELECT COUNT(*) FROM all_constraints k WHERE k.owner = i.table_owner
            AND k.table_name = i.table_name AND k.index_name = i.index_name AND k.constraint_type = 'P'),
        CASE WHEN c.column_name NOT LIKE 'SYS_NC%' THEN c.column_name END
        FROM all_indexes i JOIN all_ind_columns c ON c.index_owner = i.owner AND c.index_name = i.index_name
        WHERE i.table_owner = {schema} AND i.table_name = {table} AND i.uniqueness = 'UNIQUE'
        ORDER BY 1, c.column_position"
    }

    fn table_traits(&self) -> Option<&'static str> {
        Some(HABITS)
    }

    fn usual_schema(&self) -> &'static str {
        "SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')"
    }

    fn stored_name(&self, unquoted: &str) -> String {
        unquoted.to_uppercase()
    }

    fn release_savepoint(&self, _name: &str) -> Option<String> {
        None
    }

    fn no_table(&self) -> &'static str {
        " FROM dual"
    }

    fn next_values(&self, sequence: &str, count: usize) -> Option<String> {
        Some(format!("SELECT {sequence}.nextval FROM dual CONNECT BY LEVEL <= {count}"))
    }

    fn call(&self, name: &str, arguments: &str) -> String {
        format!("BEGIN {name}({arguments}); END;")
    }

    fn lock(&self, table: &str) -> (Option<String>, Option<&'static str>) {
        (Some(format!("LOCK TABLE {table} IN EXCLUSIVE MODE")), None)
    }

    fn has_auto_increment(&self) -> bool {
        false
    }
}
