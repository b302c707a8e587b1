//! Keeps what each document's latest version touches, so that a question needs no document to be opened.

use std::collections::BTreeMap;

use samovar_document::{Document, Element};
use samovar_lineage::Footprint;
use samovar_runtime::Engine;

use crate::Result;
use crate::db::prelude::*;
use crate::entities::{column_flow, column_use, own_connection, place_use};

#[derive(Default)]
pub(crate) struct IndexEntry {
    footprint: Footprint,
    /// The XML of each connection that the document both defines and uses, by the name that its steps give.
    own_connections: BTreeMap<String, String>,
}

impl IndexEntry {
    /// `root` must have its passwords masked. Anything but a job or a transformation has an empty entry.
    pub fn of(engine: &Engine, root: Option<Element>) -> Self {
        let Some(document) = root.and_then(|root| Document::from_root(root).ok()) else { return Self::default() };
        let footprint = Footprint::of(engine, &document);
        let mut own_connections = BTreeMap::new();
        for access in &footprint.accesses {
            if let Some(definition) = document.connection(&access.connection) {
                own_connections.entry(access.connection.clone()).or_insert_with(|| definition.to_xml());
            }
        }
        Self { footprint, own_connections }
    }
}

#[derive(Default)]
struct Rows {
    places: Vec<place_use::Model>,
    columns: Vec<column_use::Model>,
    flows: Vec<column_flow::Model>,
    connections: Vec<own_connection::Model>,
}

impl Rows {
    fn add(&mut self, document_id: i64, entry: IndexEntry) {
        for access in entry.footprint.accesses {
            self.places.push(place_use::Model {
                document_id,
                kind: access.kind.into(),
                place: access.place,
                schema_name: access.schema,
                connection_name: access.connection,
                writes: Flag(access.writes),
                step: access.step,
            });
        }
        for used in entry.footprint.columns {
            self.columns.push(column_use::Model {
                document_id,
                place: used.place,
                schema_name: used.schema,
                connection_name: used.connection,
                column_name: used.column,
                writes: Flag(used.writes),
                step: used.step,
            });
        }
        for flow in entry.footprint.flows {
            self.flows.push(column_flow::Model {
                document_id,
                from_place: flow.from.place,
                from_schema: flow.from.schema,
                from_connection: flow.from.connection,
                from_column: flow.from.column,
                to_place: flow.to.place,
                to_schema: flow.to.schema,
                to_connection: flow.to.connection,
                to_column: flow.to.column,
                steps: flow.steps.join(" → "),
            });
        }
        for (name, definition) in entry.own_connections {
            self.connections.push(own_connection::Model { document_id, name, definition });
        }
    }
}

/// Replaces what was known of these documents.
pub(crate) async fn store(entries: Vec<(i64, IndexEntry)>, tx: &Transaction) -> Result<()> {
    let ids: Vec<i64> = entries.iter().map(|(id, _)| *id).collect();
    let mut rows = Rows::default();
    for (document_id, entry) in entries {
        rows.add(document_id, entry);
    }
    place_use::Entity::delete_many().filter(among(place_use::Column::DocumentId, ids.clone())).exec(tx).await?;
    column_use::Entity::delete_many().filter(among(column_use::Column::DocumentId, ids.clone())).exec(tx).await?;
    column_flow::Entity::delete_many().filter(among(column_flow::Column::DocumentId, ids.clone())).exec(tx).await?;
    own_connection::Entity::delete_many().filter(among(own_connection::Column::DocumentId, ids)).exec(tx).await?;
    insert_all(place_use::Entity, rows.places, tx).await?;
    insert_all(column_use::Entity, rows.columns, tx).await?;
    insert_all(column_flow::Entity, rows.flows, tx).await?;
    insert_all(own_connection::Entity, rows.connections, tx).await
}
