//! Files and folders.

use axum::Json;
use axum::extract::Path;
use samovar_server::RepoPath;
use samovar_server::consent::Consent;
use samovar_server::repository::{Bin, Comparison, Edit, Hit, Listing, Moved, Publish, Stored, Version};
use samovar_server::subjects::Repository;
use samovar_server::transfer::Saved;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::{AnyPath, Download, Named, Text};
use super::replies::{Attachment, Done, FileCount};
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;
use crate::files;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(list_files))
        .routes(routes!(download_file, save_file, delete_file))
        .routes(routes!(list_versions))
        .routes(routes!(compare_versions))
        .routes(routes!(list_file_users))
        .routes(routes!(restore_version))
        .routes(routes!(move_file))
        .routes(routes!(publish_file))
        .routes(routes!(list_folder, make_folder))
        .routes(routes!(search))
        .routes(routes!(list_bin))
        .routes(routes!(restore_from_bin))
}

#[derive(Deserialize, ToSchema)]
struct FileText {
    path: RepoPath,
    content: String,
    /// The version that was edited; 0 for a new file. If another has been saved since, the answer is 409.
    #[serde(default)]
    base_version: i64,
    #[serde(default)]
    message: String,
    #[serde(default)]
    publish: bool,
}

#[derive(Deserialize, IntoParams)]
struct Deletion {
    path: RepoPath,
    /// Also when other documents use it.
    #[serde(default)]
    force: bool,
    #[serde(default)]
    confirm: Consent,
}

#[derive(Deserialize, ToSchema)]
struct OneVersion {
    path: RepoPath,
    version: i64,
}

#[derive(Deserialize, IntoParams)]
struct TwoVersions {
    path: RepoPath,
    from: i64,
    to: i64,
}

#[derive(Deserialize, ToSchema)]
struct Move {
    from: RepoPath,
    to: RepoPath,
    #[serde(default)]
    confirm: Consent,
}

#[derive(Deserialize, ToSchema)]
struct Restoration {
    /// Also all the files that were deleted with it.
    #[serde(default)]
    folder: bool,
    #[serde(default)]
    confirm: Consent,
}

#[derive(Serialize, ToSchema)]
struct FileList {
    files: Vec<Stored>,
}

#[derive(Serialize, ToSchema)]
struct VersionList {
    versions: Vec<Version>,
}

#[derive(Serialize, ToSchema)]
struct PathList {
    paths: Vec<RepoPath>,
}

#[derive(Serialize, ToSchema)]
struct Publication {
    publication: i64,
}

#[derive(Serialize, ToSchema)]
struct HitList {
    hits: Vec<Hit>,
}

#[derive(Serialize, ToSchema)]
struct Restored {
    path: RepoPath,
}

/// Every file
#[utoipa::path(get, path = "/files", responses((status = OK, body = FileList)))]
async fn list_files(Caller(repository): Caller<Repository>) -> Reply<Json<FileList>> {
    Ok(Json(FileList { files: repository.documents().await? }))
}

/// A file's bytes
#[utoipa::path(
    get,
    path = "/file",
    params(Download),
    responses((status = OK, body = Attachment, content_type = "application/octet-stream"))
)]
async fn download_file(Caller(repository): Caller<Repository>, Query(file): Query<Download>) -> Reply {
    Ok(files::download(&repository, file).await?)
}

/// Save a file's text as its next version
#[utoipa::path(put, path = "/file", request_body = FileText, responses((status = OK, body = Saved)))]
async fn save_file(Caller(repository): Caller<Repository>, Body(file): Body<FileText>) -> Reply<Json<Saved>> {
    let FileText { path, content, base_version, message, publish } = file;
    Ok(Json(repository.save_text(&Edit { path, base_version, message, publish }, content).await?))
}

/// Put a file or a folder in the bin
#[utoipa::path(delete, path = "/file", params(Deletion), responses((status = OK, body = FileCount)))]
async fn delete_file(Caller(repository): Caller<Repository>, Query(old): Query<Deletion>) -> Reply<Json<FileCount>> {
    let confirm = if old.force { Consent::given() } else { old.confirm };
    Ok(Json(FileCount { files: repository.delete_path(&old.path, &confirm).await? }))
}

/// A file's versions, newest first
#[utoipa::path(get, path = "/file/versions", params(Named), responses((status = OK, body = VersionList)))]
async fn list_versions(Caller(repository): Caller<Repository>, Query(file): Query<Named>) -> Reply<Json<VersionList>> {
    Ok(Json(VersionList { versions: repository.versions(&file.path).await? }))
}

/// What differs between two versions
#[utoipa::path(get, path = "/file/diff", params(TwoVersions), responses((status = OK, body = Comparison)))]
async fn compare_versions(
    Caller(repository): Caller<Repository>,
    Query(pair): Query<TwoVersions>,
) -> Reply<Json<Comparison>> {
    Ok(Json(repository.compare_versions(&pair.path, pair.from, pair.to).await?))
}

/// The documents that call a file or use a connection
#[utoipa::path(get, path = "/file/used-by", params(Named), responses((status = OK, body = PathList)))]
async fn list_file_users(Caller(repository): Caller<Repository>, Query(file): Query<Named>) -> Reply<Json<PathList>> {
    Ok(Json(PathList { paths: repository.used_by(&file.path).await? }))
}

/// Save an earlier version again
#[utoipa::path(post, path = "/file/restore", request_body = OneVersion, responses((status = OK, body = Saved)))]
async fn restore_version(Caller(repository): Caller<Repository>, Body(old): Body<OneVersion>) -> Reply<Json<Saved>> {
    Ok(Json(repository.restore_version(&old.path, old.version).await?))
}

/// Move or rename a file or a folder, and update its callers
#[utoipa::path(post, path = "/file/move", request_body = Move, responses((status = OK, body = Moved)))]
async fn move_file(Caller(repository): Caller<Repository>, Body(way): Body<Move>) -> Reply<Json<Moved>> {
    Ok(Json(repository.move_path(&way.from, &way.to, &way.confirm).await?))
}

/// Publish a file with all that it needs
#[utoipa::path(post, path = "/file/publish", request_body = Publish, responses((status = OK, body = Publication)))]
async fn publish_file(Caller(repository): Caller<Repository>, Body(file): Body<Publish>) -> Reply<Json<Publication>> {
    Ok(Json(Publication { publication: repository.publish(&file).await? }))
}

/// What a folder holds
#[utoipa::path(get, path = "/folder", params(AnyPath), responses((status = OK, body = Listing)))]
async fn list_folder(Caller(repository): Caller<Repository>, Query(folder): Query<AnyPath>) -> Reply<Json<Listing>> {
    Ok(Json(repository.list(&folder.path.unwrap_or_else(RepoPath::root)).await?))
}

/// Make a folder
#[utoipa::path(post, path = "/folder", request_body = Named, responses((status = OK, body = Done)))]
async fn make_folder(Caller(repository): Caller<Repository>, Body(folder): Body<Named>) -> Reply<Json<Done>> {
    repository.make_folder(&folder.path).await?;
    Ok(Json(Done {}))
}

/// Search the text of all files
#[utoipa::path(get, path = "/search", params(Text), responses((status = OK, body = HitList)))]
async fn search(Caller(repository): Caller<Repository>, Query(text): Query<Text>) -> Reply<Json<HitList>> {
    Ok(Json(HitList { hits: repository.search(&text.q).await? }))
}

/// What is in the bin
#[utoipa::path(get, path = "/bin", responses((status = OK, body = Bin)))]
async fn list_bin(Caller(repository): Caller<Repository>) -> Reply<Json<Bin>> {
    Ok(Json(repository.bin().await?))
}

/// Take a file out of the bin
#[utoipa::path(post, path = "/bin/{id}/restore", request_body = Restoration, responses((status = OK, body = Restored)))]
async fn restore_from_bin(
    Caller(repository): Caller<Repository>,
    Path(id): Path<i64>,
    Body(how): Body<Restoration>,
) -> Reply<Json<Restored>> {
    Ok(Json(Restored { path: repository.restore_from_bin(id, how.folder, &how.confirm).await? }))
}
