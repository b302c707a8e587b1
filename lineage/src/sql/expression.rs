//! The columns that expressions name.

use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Query, Visit, Visitor};

use super::{Script, text};
use crate::fields::{Fields, Sources};

/// Words that parse as columns, and are values that the database makes.
const PSEUDO_COLUMNS: [&str; 9] =
    ["currval", "default", "nextval", "rowid", "rownum", "sysdate", "systimestamp", "current_user", "current_schema"];

/// The tables that an expression can see.
#[derive(Default)]
pub(super) struct Scope<'a> {
    /// Each by the name that the query calls it.
    pub tables: Vec<(String, Fields)>,
    /// The query's own result, for the clauses that may use its names.
    pub result: Option<Fields>,
    /// That of the query around a subquery.
    pub outer: Option<&'a Scope<'a>>,
}

impl Scope<'_> {
    /// Without its table's name, a column is put down to every table that could have it.
    pub fn column(&self, table: Option<&str>, name: &str) -> Sources {
        if let Some(sources) = self.result.as_ref().filter(|_| table.is_none()).and_then(|result| result.find(name)) {
            return sources.clone();
        }
        let called = self.tables.iter().filter(|(called, _)| table.is_none_or(|table| table == called));
        let mut candidates: Vec<&Fields> = called.map(|(_, fields)| fields).collect();
        let is_known = candidates.iter().any(|fields| fields.has(name));
        candidates.retain(|fields| if is_known { fields.has(name) } else { !fields.is_complete() });
        match self.outer {
            Some(outer) if candidates.is_empty() => outer.column(table, name),
            _ => candidates.iter().flat_map(|fields| fields.get(name)).collect(),
        }
    }
}

impl Script {
    /// The sources of all expressions in `node`, which then count as used.
    pub(super) fn sources(&mut self, node: &impl Visit, scope: &Scope) -> Sources {
        let mut collector = Collector { script: self, scope, depth: 0, sources: Sources::new() };
        _ = node.visit(&mut collector);
        let sources = collector.sources;
        self.used.extend(sources.clone());
        sources
    }
}

struct Collector<'a> {
    script: &'a mut Script,
    scope: &'a Scope<'a>,
    /// How many subqueries the visit is inside. Each is walked apart, with its own scope.
    depth: usize,
    sources: Sources,
}

impl Visitor for Collector<'_> {
    type Break = ();

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        if self.depth == 0 {
            let result = self.script.query(query, Some(self.scope));
            self.sources.extend(result.known().iter().flat_map(|(_, sources)| sources.clone()));
        }
        self.depth += 1;
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &Query) -> ControlFlow<()> {
        self.depth -= 1;
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if self.depth > 0 {
            return ControlFlow::Continue(());
        }
        if let Some((table, name)) = reference(expr) {
            self.sources.extend(self.scope.column(table.as_deref(), &name));
        } else if matches!(expr, Expr::Identifier(_) | Expr::Value(_)) {
            for number in text::parameters_in(&expr.to_string()) {
                self.sources.extend(self.script.parameters.get(number).cloned().unwrap_or_default());
            }
        }
        ControlFlow::Continue(())
    }
}

/// The table, if it is named, and the column.
pub(super) fn reference(expr: &Expr) -> Option<(Option<String>, String)> {
    let parts = match expr {
        Expr::Identifier(ident) if !text::is_stand_in(ident) => std::slice::from_ref(ident),
        Expr::CompoundIdentifier(parts) => parts,
        _ => return None,
    };
    let (last, before) = parts.split_last()?;
    let column = text::name(last);
    let is_value = last.quote_style.is_none() && (column.starts_with('@') || PSEUDO_COLUMNS.contains(&column.as_str()));
    (!is_value).then(|| (before.last().map(text::name), column))
}
