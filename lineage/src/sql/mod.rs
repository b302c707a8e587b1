//! The tables and columns that a piece of SQL reads and writes, and where the columns of its results come from.

mod expression;
mod query;
mod statement;
mod text;

use std::collections::BTreeSet;

use sqlparser::ast::ObjectName;

use crate::{
    fields::{Fields, Sources},
    place::Place,
};

/// The parser and the walk recurse along a chain of operators or unions.
const STACK_BYTES: usize = 256 << 20;

#[derive(Default)]
pub(crate) struct Script {
    pub reads: BTreeSet<Place>,
    /// Every column that an expression, a condition or a `*` names.
    pub used: Sources,
    /// Each table with the columns that are put in it.
    pub writes: Vec<(Place, Fields)>,
    /// The columns of the last query that could be parsed.
    pub result: Option<Fields>,
    connection: String,
    /// The fields of all queries so far.
    field_count: usize,
    /// The sources of each question mark.
    parameters: Vec<Sources>,
    /// The queries of the current statement's `WITH` clauses.
    named: Vec<(String, Fields)>,
}

impl Script {
    /// Statements that cannot be parsed are left out.
    pub fn of(sql: &str, connection: &str, parameters: Vec<Sources>) -> Self {
        let read = || {
            let statements = text::parse(sql, parameters.len());
            let mut script = Self { connection: connection.to_owned(), parameters, ..Self::default() };
            for statement in &statements {
                script.named.clear();
                script.statement(statement);
            }
            script
        };
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        std::thread::scope(|scope| thread.spawn_scoped(scope, read).ok()?.join().ok()).unwrap_or_default()
    }

    fn table(&self, name: &ObjectName) -> Place {
        let mut parts = name.0.iter().rev().map(|part| part.as_ident().map(text::name).unwrap_or_default());
        let table = parts.next().unwrap_or_default();
        Place::table(&self.connection, &parts.next().unwrap_or_default(), &table)
    }
}

/// The last part of a name such as `t.amount`.
fn last_name(name: &ObjectName) -> String {
    name.0.last().and_then(|part| part.as_ident()).map(text::name).unwrap_or_default()
}
