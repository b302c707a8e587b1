//! What differs in the SQL of each kind of database. A dialect only writes text; a driver sends it.

mod mysql;
mod oracle;
mod postgresql;
mod sql_server;
mod sqlite;
mod standard;

pub(crate) use mysql::Mysql;
pub(crate) use postgresql::Postgresql;
use samovar_values::Field;
pub(crate) use sqlite::Sqlite;

pub(crate) use oracle::Oracle;
pub(crate) use sql_server::SqlServer;
pub(crate) use standard::Standard;

use crate::{
    definition::{Protocol, Types},
    script::Syntax,
};

/// The length that Kettle gives to text of any size.
pub(crate) const UNBOUNDED_TEXT: i32 = 9_999_999;

/// A kind of thing that a database can list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Catalog,
    Schema,
    Table,
    View,
    Procedure,
    Synonym,
}

/// How far a server can undo work.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Undo {
    Nothing,
    Transactions,
    Savepoints,
}

/// Why a server refused a write.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Refusal {
    /// A unique key has the row's values already.
    TakenKey,
    /// The transaction clashed with another. No row is to blame.
    Deadlock,
    /// Another transaction held a lock for too long. No row is to blame.
    LockTimeout,
    Other,
}

/// Whose SQL a dialect is, where that chooses among types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Family {
    Postgresql,
    Mysql,
    Oracle,
    SqlServer,
    Sqlite,
    Standard,
}

/// The SQL of one kind of database. Parameters are written `?` in every dialect, and names arrive quoted.
///
/// In queries of the catalog, `{schema}` and `{table}` stand for bare names as values, and `{name}` for both, quoted.
/// An empty query stands for a question that cannot be asked.
pub(crate) trait Dialect: Sync {
    fn family(&self) -> Family;

    fn syntax(&self) -> Syntax;

    /// The marks that the server's refusals have in our messages.
    fn refusal_marks(&self) -> &'static [(&'static str, Refusal)] {
        &[]
    }

    fn refusal(&self, message: &str) -> Refusal {
        const THROUGH_ODBC: [(&str, Refusal); 3] = [
            ("State: 40001", Refusal::Deadlock),
            ("State: 40P01", Refusal::Deadlock),
            ("State: 23", Refusal::TakenKey),
        ];
        let mut marks = self.refusal_marks().iter().chain(&THROUGH_ODBC);
        marks.find(|(mark, _)| message.contains(mark)).map_or(Refusal::Other, |(_, refusal)| *refusal)
    }

    /// In lower case, separated by blanks.
    fn reserved_words(&self) -> &'static str;

    /// The column type that Kettle would create for a field.
    fn column_type(&self, field: &Field, types: Types) -> String;

    /// A query for the schema and the name of each object in `{schema}`.
    fn list(&self, kind: ObjectKind) -> Option<&'static str>;

    /// A query for a table's unique keys, a row for each column: the key, whether it is primary, and the column.
    fn unique_keys(&self) -> &'static str;

    /// A query for the one row of a table's [`crate::catalog::TableTraits`].
    /// `None` where tables have no triggers, constraints or counters.
    fn table_traits(&self) -> Option<&'static str>;

    /// What `{schema}` stands for when no schema is given.
    fn usual_schema(&self) -> &'static str {
        "NULL"
    }

    /// The name under which the catalog keeps one that was written without quotes.
    fn stored_name(&self, unquoted: &str) -> String {
        unquoted.to_owned()
    }

    /// The statement for JDBC's `{call name(arguments)}`.
    fn call(&self, name: &str, arguments: &str) -> String {
        format!("CALL {name}({arguments})")
    }

    fn quotes(&self) -> (char, char) {
        ('"', '"')
    }

    /// Whether Kettle writes a reserved word in capitals when it is not to keep its case.
    fn prefers_upper_case(&self) -> bool {
        true
    }

    fn errors_abort_transaction(&self) -> bool {
        false
    }

    fn undo(&self) -> Undo {
        Undo::Savepoints
    }

    fn release_savepoint(&self, name: &str) -> Option<String> {
        Some(format!("RELEASE SAVEPOINT {name}"))
    }

    fn savepoint(&self, name: &str) -> String {
        format!("SAVEPOINT {name}")
    }

    fn rollback_to_savepoint(&self, name: &str) -> String {
        format!("ROLLBACK TO SAVEPOINT {name}")
    }

    fn truncate(&self, table: &str) -> String {
        format!("TRUNCATE TABLE {table}")
    }

    /// What follows the values of a `SELECT` that reads no table.
    fn no_table(&self) -> &'static str {
        ""
    }

    /// A query for the next `count` values of a sequence.
    fn next_values(&self, _sequence: &str, _count: usize) -> Option<String> {
        None
    }

    /// The statements that keep other writers from a table until the commit, and that let them in again after it.
    fn lock(&self, _table: &str) -> (Option<String>, Option<&'static str>) {
        (None, None)
    }

    /// The technical key of a dimension's row for unknown members, and whether an insert may state it.
    fn unknown_key(&self, _auto_increment: bool) -> (i64, bool) {
        (0, true)
    }

    /// How the names of the server's own tables start.
    fn system_prefixes(&self) -> &'static [&'static str] {
        &[]
    }

    fn has_auto_increment(&self) -> bool {
        true
    }
}

/// The dialect of a connection that has not been opened.
pub(crate) fn of(protocol: Protocol) -> &'static dyn Dialect {
    match protocol {
        Protocol::Postgresql => &Postgresql::Standard,
        Protocol::Redshift => &Postgresql::Redshift,
        Protocol::Mysql | Protocol::Mariadb => &Mysql::Standard,
        Protocol::Sqlite => &Sqlite,
        Protocol::Oracle => &Oracle,
        Protocol::SqlServer | Protocol::Jtds => &SqlServer,
        Protocol::Odbc => &Standard,
    }
}
