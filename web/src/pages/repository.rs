//! The repository's tree, one file with its history, the bin and the sync.

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::repository::{Bin, Comparison, FileText, Hit, Listing, Stored, Version};
use samovar_server::subjects::{Repository, Transfer};
use samovar_server::transfer::{Difference, Drift};
use serde::Deserialize;

use super::drawing::Drawing;
use super::{Caller, Query, Ui, render};
use crate::api::inputs::{AnyPath, Download};
use crate::failure::Reply;
use crate::files;

const FILES_IN_A_PAGE: usize = 200;

#[derive(Deserialize)]
pub(super) struct Browsing {
    #[serde(default = "RepoPath::root")]
    path: RepoPath,
    #[serde(default)]
    q: String,
    #[serde(default)]
    page: u16,
}

#[derive(Template)]
#[template(path = "folder.html")]
struct FolderPage {
    ui: Ui,
    at: Browsing,
    listing: Listing,
    has_more: bool,
    hits: Vec<Hit>,
}

/// From the top down, without the top itself.
fn trail(path: &RepoPath) -> Vec<RepoPath> {
    let mut folders: Vec<RepoPath> = path.ancestors().collect();
    folders.pop();
    folders.into_iter().rev().collect()
}

pub(super) async fn folder(Caller(repository): Caller<Repository>, ui: Ui, Query(at): Query<Browsing>) -> Reply {
    let (mut listing, hits) = tokio::try_join!(repository.list(&at.path), repository.search(&at.q))?;
    listing.files.drain(..listing.files.len().min(usize::from(at.page) * FILES_IN_A_PAGE));
    let has_more = listing.files.len() > FILES_IN_A_PAGE;
    listing.files.truncate(FILES_IN_A_PAGE);
    render(FolderPage { ui, at, listing, has_more, hits })
}

#[derive(Deserialize)]
pub(super) struct Comparing {
    path: RepoPath,
    from: Option<i64>,
    to: Option<i64>,
}

#[derive(Template)]
#[template(path = "file.html")]
struct FilePage {
    ui: Ui,
    file: Stored,
    versions: Vec<Version>,
    used_by: Vec<RepoPath>,
    from: i64,
    to: i64,
    comparison: Comparison,
    drawing: Drawing,
    text: Option<FileText>,
}

/// Shows what the latest version changed, unless two are chosen.
pub(super) async fn file(
    Caller(repository): Caller<Repository>,
    ui: Ui,
    Query(Comparing { path, from, to }): Query<Comparing>,
) -> Reply {
    let (file, versions, used_by) =
        tokio::try_join!(repository.document(&path), repository.versions(&path), repository.used_by(&path))?;
    let to = to.unwrap_or(file.latest_version);
    let from = from.unwrap_or(to.max(2) - 1);
    let comparison = repository.compare_versions(&path, from, to).await?;
    let text = repository.text(&path, file.latest_version).await?;
    render(FilePage {
        ui,
        file,
        versions,
        used_by,
        from,
        to,
        drawing: Drawing::of(&comparison.graph),
        comparison,
        text,
    })
}

pub(super) async fn download(Caller(repository): Caller<Repository>, Query(file): Query<Download>) -> Reply {
    Ok(files::download(&repository, file).await?)
}

pub(super) async fn download_zip(Caller(transfer): Caller<Transfer>, Query(folder): Query<Download>) -> Reply {
    Ok(files::download_zip(&transfer, folder).await?)
}

#[derive(Template)]
#[template(path = "bin.html")]
struct BinPage {
    ui: Ui,
    bin: Bin,
}

pub(super) async fn bin(Caller(repository): Caller<Repository>, ui: Ui) -> Reply {
    render(BinPage { ui, bin: repository.bin().await? })
}

#[derive(Template)]
#[template(path = "sync.html")]
struct SyncPage {
    ui: Ui,
    differences: Vec<Difference>,
    shown: Option<(RepoPath, Comparison)>,
}

pub(super) async fn sync(Caller(transfer): Caller<Transfer>, ui: Ui, Query(file): Query<AnyPath>) -> Reply {
    let shown = match file.path {
        Some(path) => Some((path.clone(), transfer.compare_with_disk(&path).await?)),
        None => None,
    };
    render(SyncPage { ui, differences: transfer.differences().await?, shown })
}
