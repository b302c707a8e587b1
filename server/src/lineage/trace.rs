//! Follows a column from document to document.

use std::collections::{HashSet, VecDeque};

use samovar_lineage::ALL;
use serde::Serialize;
use utoipa::ToSchema;

use super::MAX_ROWS;
use super::locator::Locator;
use crate::db::prelude::*;
use crate::entities::{column_flow, document};
use crate::subjects::LineageIndex;
use crate::{RepoPath, Result};

const MAX_FLOWS: usize = 300;

/// A document fills one column from another.
#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Flow {
    pub path: RepoPath,
    pub from_place: String,
    /// Empty for a file.
    pub from_database: String,
    pub from_column: String,
    pub to_place: String,
    /// Empty for a file.
    pub to_database: String,
    pub to_column: String,
    pub steps: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Column {
    pub place: String,
    pub database: String,
    pub name: String,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    Upstream,
    Downstream,
}

impl Flow {
    /// The end that a trace comes from, and the end that it goes on at.
    fn ends(&self, direction: Direction) -> (Column, Column) {
        let from = Column {
            place: self.from_place.clone(),
            database: self.from_database.clone(),
            name: self.from_column.clone(),
        };
        let to =
            Column { place: self.to_place.clone(), database: self.to_database.clone(), name: self.to_column.clone() };
        match direction {
            Direction::Upstream => (to, from),
            Direction::Downstream => (from, to),
        }
    }
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "column_flow::Entity")]
struct FlowRow {
    document_id: i64,
    #[sea_orm(from_expr = "document::Column::Path")]
    path: RepoPath,
    from_place: String,
    from_schema: String,
    from_connection: String,
    from_column: String,
    to_place: String,
    to_schema: String,
    to_connection: String,
    to_column: String,
    steps: String,
}

impl FlowRow {
    /// A flow of all columns becomes the flow of the one that is followed.
    fn located(self, followed: &str, locator: &mut Locator) -> Flow {
        let is_of_all = self.from_column == ALL && self.to_column == ALL;
        Flow {
            from_database: locator.database(&self.path, &self.from_connection, &self.from_schema),
            to_database: locator.database(&self.path, &self.to_connection, &self.to_schema),
            from_column: if is_of_all { followed.into() } else { self.from_column },
            to_column: if is_of_all { followed.into() } else { self.to_column },
            from_place: self.from_place,
            to_place: self.to_place,
            path: self.path,
            steps: self.steps,
        }
    }
}

impl LineageIndex {
    /// The flows that lead to or from these columns, nearest first.
    pub(super) async fn trace(
        &self,
        start: &[Column],
        direction: Direction,
        locator: &mut Locator<'_>,
    ) -> Result<Vec<Flow>> {
        let mut pending: VecDeque<Column> = start.iter().cloned().collect();
        let mut seen: HashSet<Column> = start.iter().cloned().collect();
        let mut found = Vec::new();
        while found.len() < MAX_FLOWS
            && let Some(column) = pending.pop_front()
        {
            let rows = self.flows_at(&column, direction).await?;
            let documents: Vec<_> = rows.iter().map(|row| (row.document_id, &row.path)).collect();
            locator.load(documents).await?;
            for row in rows {
                let flow = row.located(&column.name, locator);
                let (near, far) = flow.ends(direction);
                if near.database != column.database || found.contains(&flow) {
                    continue;
                }
                if seen.insert(far.clone()) {
                    pending.push_back(far);
                }
                found.push(flow);
            }
        }
        Ok(found)
    }

    /// In any database.
    async fn flows_at(&self, column: &Column, direction: Direction) -> Result<Vec<FlowRow>> {
        let (place, name) = match direction {
            Direction::Upstream => (column_flow::Column::ToPlace, column_flow::Column::ToColumn),
            Direction::Downstream => (column_flow::Column::FromPlace, column_flow::Column::FromColumn),
        };
        let flows = self
            .of_visible_documents::<column_flow::Entity>()
            .filter(place.eq(&column.place))
            .filter(name.is_in([column.name.as_str(), ALL]))
            .order_by_asc(document::Column::Path)
            .order_by_asc(column_flow::Column::FromPlace)
            .order_by_asc(column_flow::Column::FromColumn)
            .order_by_asc(column_flow::Column::ToPlace)
            .order_by_asc(column_flow::Column::ToColumn);
        Ok(flows.limit(MAX_ROWS).into_partial_model().all(&self.server.db).await?)
    }
}
