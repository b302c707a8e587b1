//! Folders as zips, and the sync with the file repository.

use axum::Json;
use samovar_server::subjects::Transfer;
use samovar_server::transfer::{Difference, Synchronise};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Download;
use super::replies::{Attachment, FileCount};
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;
use crate::files;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(download_folder)).routes(routes!(list_differences, synchronise))
}

#[derive(Serialize, ToSchema)]
struct DifferenceList {
    differences: Vec<Difference>,
}

/// A folder as a zip
#[utoipa::path(
    get,
    path = "/folder/zip",
    params(Download),
    responses((status = OK, body = Attachment, content_type = "application/octet-stream"))
)]
async fn download_folder(Caller(transfer): Caller<Transfer>, Query(folder): Query<Download>) -> Reply {
    Ok(files::download_zip(&transfer, folder).await?)
}

/// How the file repository differs from what is published
#[utoipa::path(get, path = "/sync", responses((status = OK, body = DifferenceList)))]
async fn list_differences(Caller(transfer): Caller<Transfer>) -> Reply<Json<DifferenceList>> {
    Ok(Json(DifferenceList { differences: transfer.differences().await? }))
}

/// Even those differences out, in one direction
#[utoipa::path(post, path = "/sync", request_body = Synchronise, responses((status = OK, body = FileCount)))]
async fn synchronise(Caller(transfer): Caller<Transfer>, Body(sync): Body<Synchronise>) -> Reply<Json<FileCount>> {
    Ok(Json(FileCount { files: transfer.synchronise(&sync).await? }))
}
