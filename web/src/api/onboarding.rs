//! Moving in from Kettle.

use axum::Json;
use samovar_server::moving::{Embedded, Followed, KettleImported, KettleRequest, Readiness};
use samovar_server::subjects::Onboarding;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::{Folder, Named};
use super::replies::Done;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(import_kettle))
        .routes(routes!(list_followed, stop_following))
        .routes(routes!(list_embedded_connections))
        .routes(routes!(lift_connections))
        .routes(routes!(get_readiness))
}

#[derive(Serialize, ToSchema)]
struct FollowedList {
    repositories: Vec<Followed>,
}

/// Import and publish a Kettle database repository
#[utoipa::path(
    post,
    path = "/kettle/import",
    request_body = KettleRequest,
    responses((status = OK, body = KettleImported))
)]
async fn import_kettle(
    Caller(onboarding): Caller<Onboarding>,
    Body(request): Body<KettleRequest>,
) -> Reply<Json<KettleImported>> {
    Ok(Json(onboarding.import_kettle(request).await?))
}

/// The Kettle repositories that are imported on a schedule
#[utoipa::path(get, path = "/kettle/followed", responses((status = OK, body = FollowedList)))]
async fn list_followed(Caller(onboarding): Caller<Onboarding>) -> Reply<Json<FollowedList>> {
    Ok(Json(FollowedList { repositories: onboarding.followed().await? }))
}

/// End the scheduled import to a folder
#[utoipa::path(delete, path = "/kettle/followed", params(Named), responses((status = OK, body = Done)))]
async fn stop_following(Caller(onboarding): Caller<Onboarding>, Query(folder): Query<Named>) -> Reply<Json<Done>> {
    onboarding.stop_following(&folder.path).await?;
    Ok(Json(Done {}))
}

/// The connections that several files define alike
#[utoipa::path(get, path = "/shared/embedded", params(Folder), responses((status = OK, body = Embedded)))]
async fn list_embedded_connections(
    Caller(onboarding): Caller<Onboarding>,
    Query(folder): Query<Folder>,
) -> Reply<Json<Embedded>> {
    Ok(Json(onboarding.embedded_connections(&folder.path).await?))
}

/// Make shared connections of those
#[utoipa::path(post, path = "/shared/lift", request_body = Folder, responses((status = OK, body = Embedded)))]
async fn lift_connections(Caller(onboarding): Caller<Onboarding>, Body(folder): Body<Folder>) -> Reply<Json<Embedded>> {
    Ok(Json(onboarding.lift_connections(&folder.path).await?))
}

/// Which jobs run natively, and what stops the others
#[utoipa::path(get, path = "/readiness", params(Folder), responses((status = OK, body = Readiness)))]
async fn get_readiness(Caller(onboarding): Caller<Onboarding>, Query(folder): Query<Folder>) -> Reply<Json<Readiness>> {
    Ok(Json(onboarding.readiness(&folder.path).await?))
}
