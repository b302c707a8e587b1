//! The columns of a query's result.

use sqlparser::ast::{
    JoinConstraint, JoinOperator, OrderBy, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, SetExpr,
    TableAlias, TableFactor, TableWithJoins, Values,
};

use super::{
    Script,
    expression::{Scope, reference},
    last_name, text,
};
use crate::fields::Fields;

/// In all the queries of one script together. Later queries count as unknown, which bounds the time and the memory.
const MAX_FIELD_COUNT: usize = 100_000;

impl Script {
    pub(super) fn query(&mut self, query: &Query, outer: Option<&Scope>) -> Fields {
        for table in query.with.iter().flat_map(|with| &with.cte_tables) {
            let name = text::name(&table.alias.name);
            if query.with.as_ref().is_some_and(|with| with.recursive) {
                self.named.push((name.clone(), Fields::unknown()));
            }
            let fields = self.query(&table.query, outer);
            self.named.push((name, with_alias(fields, Some(&table.alias))));
        }
        self.body(&query.body, query.order_by.as_ref(), outer)
    }

    fn body(&mut self, body: &SetExpr, order: Option<&OrderBy>, outer: Option<&Scope>) -> Fields {
        match body {
            SetExpr::Select(select) => self.select(select, order, outer),
            SetExpr::Query(query) => self.query(query, outer),
            SetExpr::SetOperation { left, right, .. } => {
                let mut fields = self.body(left, None, outer);
                let mut others = self.body(right, None, outer);
                others.rename_in_order(fields.known().iter().map(|(name, _)| name.clone()));
                fields.unite(&others);
                fields
            }
            SetExpr::Values(values) => self.values(values, &Scope { outer, ..Scope::default() }),
            SetExpr::Insert(statement)
            | SetExpr::Update(statement)
            | SetExpr::Delete(statement)
            | SetExpr::Merge(statement) => {
                self.statement(statement);
                Fields::unknown()
            }
            SetExpr::Table(_) => Fields::unknown(),
        }
    }

    pub(super) fn values(&mut self, values: &Values, scope: &Scope) -> Fields {
        let mut fields = Fields::default();
        for row in &values.rows {
            let mut own = Fields::default();
            for (expr, number) in row.content.iter().zip(1..) {
                own.add(&format!("column{number}"), self.sources(expr, scope));
            }
            fields.unite(&own);
        }
        fields
    }

    fn select(&mut self, select: &Select, order: Option<&OrderBy>, outer: Option<&Scope>) -> Fields {
        if self.field_count > MAX_FIELD_COUNT {
            return Fields::unknown();
        }
        let mut scope = Scope { outer, ..Scope::default() };
        for tables in &select.from {
            self.add_joined(tables, &mut scope);
        }
        let mut fields = Fields::default();
        for item in &select.projection {
            self.add_item(item, &scope, &mut fields);
        }
        self.field_count += fields.known().len();
        self.sources(&select.selection, &scope);
        self.sources(&select.distinct, &scope);
        self.sources(&select.connect_by, &scope);
        self.sources(&select.named_window, &scope);
        scope.result = Some(fields.clone());
        self.sources(&select.group_by, &scope);
        self.sources(&select.having, &scope);
        self.sources(&select.qualify, &scope);
        if let Some(order) = order {
            self.sources(order, &scope);
        }
        fields
    }

    fn add_item(&mut self, item: &SelectItem, scope: &Scope, fields: &mut Fields) {
        let table = match item {
            SelectItem::ExprWithAlias { expr, alias } => {
                return fields.add(&text::name(alias), self.sources(expr, scope));
            }
            SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAliases { expr, .. } => {
                let name = reference(expr).map_or_else(|| expr.to_string(), |(_, name)| name);
                return fields.add(&name, self.sources(expr, scope));
            }
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), _) => {
                Some(last_name(table))
            }
            SelectItem::QualifiedWildcard(..) | SelectItem::Wildcard(_) => None,
        };
        for (_, all) in scope.tables.iter().filter(|(called, _)| table.as_ref().is_none_or(|table| table == called)) {
            self.used.extend(all.all_sources());
            fields.append(all);
        }
    }

    /// Puts a table and those that are joined to it in the scope, as tables that are read.
    pub(super) fn add_joined(&mut self, tables: &TableWithJoins, scope: &mut Scope) {
        self.add_table(&tables.relation, scope);
        self.add_joins(tables, scope);
    }

    /// Like [`Script::add_joined`], where the first table is in the scope already.
    pub(super) fn add_joins(&mut self, tables: &TableWithJoins, scope: &mut Scope) {
        for join in &tables.joins {
            self.add_table(&join.relation, scope);
            self.sources(&join.join_operator, scope);
            for name in shared_columns(&join.join_operator) {
                self.used.extend(scope.tables.iter().flat_map(|(_, fields)| fields.get(&name)));
            }
        }
    }

    pub(super) fn add_table(&mut self, factor: &TableFactor, scope: &mut Scope) {
        let called = |alias: &Option<TableAlias>| alias.as_ref().map(|alias| text::name(&alias.name));
        let table = match factor {
            TableFactor::Table { name, alias, args: None, .. } => {
                let place = self.table(name);
                let called = called(alias).unwrap_or_else(|| place.name.clone());
                match self.named.iter().rfind(|(known, _)| place.schema.is_empty() && *known == place.name) {
                    Some(_) if self.field_count > MAX_FIELD_COUNT => (called, Fields::unknown()),
                    Some((_, fields)) => {
                        self.field_count += fields.known().len();
                        (called, fields.clone())
                    }
                    None => {
                        self.reads.insert(place.clone());
                        (called, Fields::of_place(place))
                    }
                }
            }
            TableFactor::Derived { subquery, alias, .. } => {
                let fields = self.query(subquery, Some(scope));
                (called(alias).unwrap_or_default(), with_alias(fields, alias.as_ref()))
            }
            TableFactor::NestedJoin { table_with_joins, .. } => return self.add_joined(table_with_joins, scope),
            TableFactor::Pivot { table, .. } | TableFactor::Unpivot { table, .. } => {
                self.add_table(table, &mut Scope::default());
                (String::new(), Fields::unknown())
            }
            function => {
                self.sources(function, scope);
                (String::new(), Fields::unknown())
            }
        };
        scope.tables.push(table);
    }
}

fn with_alias(mut fields: Fields, alias: Option<&TableAlias>) -> Fields {
    fields.rename_in_order(alias.iter().flat_map(|alias| &alias.columns).map(|column| text::name(&column.name)));
    fields
}

/// The columns of a join's `USING`.
fn shared_columns(operator: &JoinOperator) -> Vec<String> {
    use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
    let (Join(constraint)
    | Inner(constraint)
    | Left(constraint)
    | LeftOuter(constraint)
    | Right(constraint)
    | RightOuter(constraint)
    | FullOuter(constraint)) = operator
    else {
        return Vec::new();
    };
    match constraint {
        JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => names.iter().map(last_name).collect(),
        _ => Vec::new(),
    }
}
