//! Who reads and writes a table or a file, and where its columns come from.

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::lineage::{Flow, Lineage, PlaceKind};
use samovar_server::subjects::LineageIndex;
use serde::Deserialize;

use super::{Caller, Query, Ui, render};
use crate::failure::Reply;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tracing {
    q: String,
    place: String,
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
}

pub(super) async fn show(Caller(lineage): Caller<LineageIndex>, ui: Ui, Query(at): Query<Tracing>) -> Reply {
    let (places, lineage) = tokio::try_join!(lineage.places(&at.q), lineage.lineage(&at.place, &at.column))?;
    render(LineagePage { ui, at, places, lineage })
}
