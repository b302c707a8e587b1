//! Importing a Kettle repository, and the readiness report.

use askama::Template;
use samovar_server::moving::{Embedded, Followed, KettleImported, KettleRequest, Readiness};
use samovar_server::subjects::Onboarding;
use samovar_server::{Error, RepoPath};

use super::{Caller, Query, Ui, render};
use crate::api::inputs::{AnyPath, Folder};
use crate::extract::from_query;
use crate::failure::{Reply, explain};
use crate::language::Say;

#[derive(Template)]
#[template(path = "import.html")]
struct ImportPage {
    ui: Ui,
    followed: Vec<Followed>,
    /// Only when a folder is asked for, since that reads every file in it.
    embedded: Option<(RepoPath, Embedded)>,
}

pub(super) async fn import_form(
    Caller(onboarding): Caller<Onboarding>,
    ui: Ui,
    Query(folder): Query<AnyPath>,
) -> Reply {
    let followed = onboarding.followed().await?;
    let embedded = match folder.path {
        Some(path) => Some((path.clone(), onboarding.embedded_connections(&path).await?)),
        None => None,
    };
    render(ImportPage { ui, followed, embedded })
}

#[derive(Template)]
#[template(path = "imported.html")]
struct Imported {
    ui: Ui,
    moved: KettleImported,
    refused: Vec<String>,
}

impl Imported {
    fn counts(&self) -> String {
        let changed = self.moved.saved.len();
        let unchanged = self.moved.unchanged.len();
        self.ui.language.say("kettle-imported", &[("changed", &changed), ("unchanged", &unchanged)])
    }
}

pub(super) async fn import(Caller(onboarding): Caller<Onboarding>, ui: Ui, form: String) -> Reply {
    let request: KettleRequest = from_query(&form)?;
    // It goes on to its end although the page is left.
    let moved = tokio::spawn(async move { onboarding.import_kettle(request).await }).await;
    let moved = moved.map_err(|panic| Error::Internal(panic.to_string()))??;
    let refused = moved.refused.iter().map(|error| explain(error, ui.language)).collect();
    render(Imported { ui, moved, refused })
}

#[derive(Template)]
#[template(path = "readiness.html")]
struct ReadinessPage {
    ui: Ui,
    folder: RepoPath,
    report: Readiness,
}

impl ReadinessPage {
    fn counts(&self) -> String {
        self.ui.language.say("readiness-count", &[("ready", &self.report.ready), ("all", &self.report.jobs.len())])
    }
}

pub(super) async fn readiness(
    Caller(onboarding): Caller<Onboarding>,
    ui: Ui,
    Query(Folder { path }): Query<Folder>,
) -> Reply {
    let mut report = onboarding.readiness(&path).await?;
    report.jobs.sort_by_key(|job| job.ready);
    render(ReadinessPage { ui, folder: path, report })
}
