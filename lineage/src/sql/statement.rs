//! The tables and columns that statements write.

use sqlparser::ast::{
    Assignment, AssignmentTarget, Delete, FromTable, Insert, Merge, MergeAction, MergeInsertKind, MergeUpdateKind,
    ObjectName, OnConflictAction, OnInsert, SetExpr, Statement, TableFactor, TableObject, Update, UpdateTableFromKind,
};

use super::{Script, expression::Scope, last_name, text};
use crate::{fields::Fields, place::Place};

impl Script {
    pub(super) fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Query(query) => self.result = Some(self.query(query, None)),
            Statement::Insert(insert) => self.insert(insert),
            Statement::Update(update) => self.update(update),
            Statement::Delete(delete) => self.delete(delete),
            Statement::Merge(merge) => self.merge(merge),
            Statement::CreateTable(create) => {
                if let Some(query) = &create.query {
                    let fields = self.query(query, None);
                    self.writes.push((self.table(&create.name), fields));
                }
            }
            Statement::CreateView(create) => {
                let mut fields = self.query(&create.query, None);
                fields.rename_in_order(create.columns.iter().map(|column| text::name(&column.name)));
                self.writes.push((self.table(&create.name), fields));
            }
            Statement::Truncate(truncate) => {
                for target in &truncate.table_names {
                    self.writes.push((self.table(&target.name), Fields::default()));
                }
            }
            _ => {}
        }
    }

    fn insert(&mut self, insert: &Insert) {
        let TableObject::TableName(name) = &insert.table else { return };
        let table = self.table(name);
        let mut fields = match &insert.source {
            Some(query) => {
                let rows = self.query(query, None);
                inserted(rows, &insert.columns, matches!(*query.body, SetExpr::Values(_)))
            }
            None => Fields::default(),
        };
        let scope = Scope { tables: vec![(table.name.clone(), Fields::of_place(table.clone()))], ..Scope::default() };
        self.assign(&insert.assignments, &scope, &mut fields);
        match &insert.on {
            Some(OnInsert::DuplicateKeyUpdate(assignments)) => self.assign(assignments, &scope, &mut fields),
            Some(OnInsert::OnConflict(conflict)) => {
                if let OnConflictAction::DoUpdate(update) = &conflict.action {
                    self.assign(&update.assignments, &scope, &mut fields);
                }
            }
            _ => {}
        }
        self.writes.push((table, fields));
    }

    fn update(&mut self, update: &Update) {
        let mut scope = Scope::default();
        let mut others = Vec::new();
        if let Some(UpdateTableFromKind::BeforeSet(from) | UpdateTableFromKind::AfterSet(from)) = &update.from {
            others.extend(from);
        }
        // SQL Server names its target by an alias that the `FROM` gives.
        let aliased = others.iter().position(|tables| is_alias_of(&update.table.relation, &tables.relation));
        let target = aliased.map_or(&update.table, |position| others.remove(position));
        let Some(table) = self.target(&target.relation, &mut scope) else { return };
        self.add_joins(target, &mut scope);
        for tables in others {
            self.add_joined(tables, &mut scope);
        }
        let mut fields = Fields::default();
        self.assign(&update.assignments, &scope, &mut fields);
        self.sources(&update.selection, &scope);
        self.writes.push((table, fields));
    }

    fn delete(&mut self, delete: &Delete) {
        let (FromTable::WithFromKeyword(from) | FromTable::WithoutKeyword(from)) = &delete.from;
        let Some((first, others)) = from.split_first() else { return };
        let mut scope = Scope::default();
        let Some(table) = self.target(&first.relation, &mut scope) else { return };
        self.add_joins(first, &mut scope);
        for tables in others.iter().chain(delete.using.iter().flatten()) {
            self.add_joined(tables, &mut scope);
        }
        self.sources(&delete.selection, &scope);
        self.writes.push((table, Fields::default()));
    }

    fn merge(&mut self, merge: &Merge) {
        let mut scope = Scope::default();
        let Some(table) = self.target(&merge.table, &mut scope) else { return };
        self.add_table(&merge.source, &mut scope);
        self.sources(&merge.on, &scope);
        let mut fields = Fields::default();
        for clause in &merge.clauses {
            self.sources(&clause.predicate, &scope);
            match &clause.action {
                MergeAction::Update(update) => {
                    if let MergeUpdateKind::Set(assignments) = &update.kind {
                        self.assign(assignments, &scope, &mut fields);
                    }
                }
                MergeAction::Insert(insert) => {
                    if let MergeInsertKind::Values(values) = &insert.kind {
                        let row = self.values(values, &scope);
                        self.writes.push((table.clone(), inserted(row, &insert.columns, true)));
                    }
                }
                MergeAction::Delete { .. } | MergeAction::DoNothing { .. } => {}
            }
        }
        self.writes.push((table, fields));
    }

    /// Puts the table that a statement changes in the scope. It does not count as read.
    fn target(&self, factor: &TableFactor, scope: &mut Scope) -> Option<Place> {
        let TableFactor::Table { name, alias, .. } = factor else { return None };
        let table = self.table(name);
        let called = alias.as_ref().map_or_else(|| table.name.clone(), |alias| text::name(&alias.name));
        scope.tables.push((called, Fields::of_place(table.clone())));
        Some(table)
    }

    fn assign(&mut self, assignments: &[Assignment], scope: &Scope, fields: &mut Fields) {
        for assignment in assignments {
            let sources = self.sources(&assignment.value, scope);
            let names = match &assignment.target {
                AssignmentTarget::ColumnName(name) => std::slice::from_ref(name),
                AssignmentTarget::Tuple(names) => names,
            };
            for name in names.iter().map(last_name) {
                let mut all = fields.find(&name).cloned().unwrap_or_default();
                all.extend(sources.clone());
                fields.set(&name, all);
            }
        }
    }
}

/// The columns that an `INSERT` fills with `rows`. Without a list they go by position, which only the table knows, so
/// a query's names are taken for theirs, and values fill all columns.
fn inserted(mut rows: Fields, columns: &[ObjectName], is_values: bool) -> Fields {
    if columns.is_empty() {
        return if is_values { Fields::unknown() } else { rows };
    }
    rows.rename_in_order(columns.iter().map(last_name));
    let mut fields = Fields::default();
    for name in columns.iter().map(last_name) {
        fields.set(&name, rows.get(&name));
    }
    fields
}

fn is_alias_of(target: &TableFactor, table: &TableFactor) -> bool {
    match (target, table) {
        (TableFactor::Table { name, .. }, TableFactor::Table { alias: Some(alias), .. }) => {
            last_name(name) == text::name(&alias.name)
        }
        _ => false,
    }
}
