//! Which documents read and write a table, a file or a column. It is read from the steps and their SQL when a document
//! is saved, without asking any database.

mod columns;
mod sql;
mod steps;

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use serde::Serialize;
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::entities::{access, document, flow};
use crate::named::named;
use crate::subjects::LineageIndex;
use crate::{RepoPath, Result};

/// Stands for all the columns of a table, under their own names.
const ALL: &str = "*";
const MAX_FLOWS: usize = 300;

named! {
    #[derive(PartialOrd, Ord)]
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum PlaceKind { Table = "table", File = "file", Connection = "connection" }
}

/// A place is a table's or a file's own name in lower case, without its schema or folder.
fn key(name: &str) -> String {
    name.trim().to_lowercase().chars().take(300).collect()
}

/// What one document touches.
#[derive(Default)]
pub(crate) struct Footprint {
    /// Kind, place, whether it is written, step, connection.
    accesses: BTreeSet<(PlaceKind, String, bool, String, String)>,
    /// From a place and column to another, with the steps on the way.
    flows: BTreeMap<[String; 4], String>,
}

pub(crate) async fn store(footprints: Vec<(i64, Footprint)>, tx: &Transaction) -> Result<()> {
    let ids: Vec<i64> = footprints.iter().map(|(id, _)| *id).collect();
    access::Entity::delete_many().filter(among(access::Column::DocumentId, ids.clone())).exec(tx).await?;
    flow::Entity::delete_many().filter(among(flow::Column::DocumentId, ids)).exec(tx).await?;
    let mut accesses = Vec::new();
    let mut flows = Vec::new();
    for (document_id, footprint) in footprints {
        for (kind, place, writes, step, connection_name) in footprint.accesses {
            accesses.push(access::Model { document_id, kind, place, writes: Flag(writes), step, connection_name });
        }
        for ([from_place, from_column, to_place, to_column], steps) in footprint.flows {
            flows.push(flow::Model { document_id, from_place, from_column, to_place, to_column, steps });
        }
    }
    insert_all(access::Entity, accesses, tx).await?;
    insert_all(flow::Entity, flows, tx).await
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "access::Entity")]
pub struct Access {
    #[sea_orm(from_expr = "document::Column::Path")]
    pub path: RepoPath,
    pub kind: PlaceKind,
    #[sea_orm(from_expr = "is_set(access::Column::Writes)")]
    pub writes: bool,
    pub step: String,
    pub connection_name: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "flow::Entity")]
pub struct Flow {
    #[sea_orm(from_expr = "document::Column::Path")]
    pub path: RepoPath,
    pub from_place: String,
    pub from_column: String,
    pub to_place: String,
    pub to_column: String,
    pub steps: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Lineage {
    pub accesses: Vec<Access>,
    /// For each document above, the jobs that call it.
    pub callers: BTreeMap<RepoPath, Vec<RepoPath>>,
    /// The columns that any flow names.
    pub columns: BTreeSet<String>,
    /// Of the column that was asked for, nearest first.
    pub upstream: Vec<Flow>,
    pub downstream: Vec<Flow>,
}

impl LineageIndex {
    /// The first two hundred tables and files whose names hold `text`, each with how many documents touch it.
    pub async fn places(&self, text: &str) -> Result<Vec<(String, PlaceKind, i64)>> {
        let places = self
            .accesses()
            .filter(holds_text(access::Column::Place, &key(text)))
            .select_only()
            .columns([access::Column::Place, access::Column::Kind])
            .expr(sea_orm::sea_query::Func::count_distinct(document::Column::Id.into_expr()))
            .group_by(access::Column::Place)
            .group_by(access::Column::Kind)
            .order_by_asc(access::Column::Place);
        Ok(places.limit(200).into_tuple().all(&self.server.db).await?)
    }

    fn accesses(&self) -> Select<access::Entity> {
        access::Entity::find()
            .inner_join(document::Entity)
            .filter(document::is_live())
            .filter(access::Column::Kind.ne(PlaceKind::Connection))
            .filter(self.session.visible(document::Column::Path))
    }

    pub async fn lineage(&self, place: &str, column: &str) -> Result<Lineage> {
        let place = key(place);
        let column = key(column);
        let accesses = self.accesses().filter(access::Column::Place.eq(&place));
        let accesses = accesses.order_by_desc(access::Column::Writes).order_by_asc(document::Column::Path).limit(200);
        let accesses: Vec<Access> = accesses.into_partial_model().all(&self.server.db).await?;
        let mut callers = BTreeMap::new();
        for Access { path, .. } in &accesses {
            callers.insert(path.clone(), self.session.repository().used_by(path).await?);
        }
        let written = self.flows_at(flow::Column::ToPlace, &place).await?.into_iter().map(|flow| flow.to_column);
        let read = self.flows_at(flow::Column::FromPlace, &place).await?.into_iter().map(|flow| flow.from_column);
        let columns = written.chain(read).filter(|column| column != ALL).collect();
        let upstream = self.trace(&place, &column, true).await?;
        let downstream = self.trace(&place, &column, false).await?;
        Ok(Lineage { accesses, callers, columns, upstream, downstream })
    }

    async fn flows_at(&self, end: flow::Column, place: &str) -> Result<Vec<Flow>> {
        let flows = flow::Entity::find()
            .inner_join(document::Entity)
            .filter(document::is_live())
            .filter(end.eq(place))
            .filter(self.session.visible(document::Column::Path))
            .order_by_asc(document::Column::Path)
            .order_by_asc(flow::Column::FromPlace)
            .order_by_asc(flow::Column::FromColumn);
        Ok(flows.limit(5000).into_partial_model().all(&self.server.db).await?)
    }

    async fn trace(&self, place: &str, column: &str, upstream: bool) -> Result<Vec<Flow>> {
        let mut pending = VecDeque::from_iter((!column.is_empty()).then(|| (place.to_owned(), column.to_owned())));
        let mut found = Vec::new();
        let mut seen = pending.iter().cloned().collect::<HashSet<_>>();
        while let Some((place, column)) = pending.pop_front().filter(|_| found.len() < MAX_FLOWS) {
            for mut flow in
                self.flows_at(if upstream { flow::Column::ToPlace } else { flow::Column::FromPlace }, &place).await?
            {
                if flow.to_column == ALL {
                    flow.from_column = column.clone();
                    flow.to_column = column.clone();
                }
                let [from, to] = [(&flow.from_place, &flow.from_column), (&flow.to_place, &flow.to_column)];
                let (near, far) = if upstream { (to, from) } else { (from, to) };
                if *near.1 == column {
                    pending.extend(Some((far.0.clone(), far.1.clone())).filter(|far| seen.insert(far.clone())));
                    found.push(flow);
                }
            }
        }
        Ok(found)
    }
}
