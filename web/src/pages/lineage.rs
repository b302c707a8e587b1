//! Who reads and writes a table or a file, and where its columns come from.

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::lineage::{Flow, Lineage, LineageQuery, PlaceDatabase, PlaceKind};
use samovar_server::subjects::LineageIndex;
use serde::Deserialize;

use super::{Caller, Query, Ui, render};
use crate::failure::Reply;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tracing {
    q: String,
    place: String,
    database: String,
    column: String,
}

#[derive(Template)]
#[template(path = "lineage.html")]
struct LineagePage {
    ui: Ui,
    at: Tracing,
    places: Vec<(String, PlaceKind, i64)>,
    lineage: Lineage,
}

impl LineagePage {
    fn directions(&self) -> [(String, &[Flow]); 2] {
        [(self.ui.t("upstream"), &self.lineage.upstream), (self.ui.t("downstream"), &self.lineage.downstream)]
    }

    fn jobs_calling(&self, path: &RepoPath) -> &[RepoPath] {
        self.lineage.callers.get(path).map_or(&[], Vec::as_slice)
    }

    fn label(&self, database: &PlaceDatabase) -> String {
        let connections = Vec::from_iter(database.connections.iter().map(String::as_str)).join(", ");
        match (connections.is_empty(), database.schema.is_empty()) {
            (true, _) => self.ui.t("lineage-file"),
            (false, true) => connections,
            (false, false) => format!("{connections} · {}", database.schema),
        }
    }
}

pub(super) async fn show(Caller(index): Caller<LineageIndex>, ui: Ui, Query(mut at): Query<Tracing>) -> Reply {
    let mut query =
        LineageQuery { place: at.place.clone(), column: at.column.clone(), database: Some(at.database.clone()) };
    let (places, mut lineage) = tokio::try_join!(index.places(&at.q), index.lineage(&query))?;
    // The page shows one database at a time, and the first where the link names none.
    if lineage.accesses.is_empty()
        && let Some(first) = lineage.databases.first()
    {
        at.database.clone_from(&first.id);
        query.database = Some(first.id.clone());
        lineage = index.lineage(&query).await?;
    }
    render(LineagePage { ui, at, places, lineage })
}
