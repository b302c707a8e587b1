//! The installation's settings and pools.

use axum::Json;
use samovar_server::settings::{Pool, PoolChange, Settings};
use samovar_server::subjects::Administration;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Name;
use super::replies::Done;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(get_settings, save_settings)).routes(routes!(list_pools, save_pool, delete_pool))
}

#[derive(Serialize, ToSchema)]
struct PoolList {
    pools: Vec<Pool>,
}

/// Limits and retention
#[utoipa::path(get, path = "/settings", responses((status = OK, body = Settings)))]
async fn get_settings(Caller(administration): Caller<Administration>) -> Reply<Json<Settings>> {
    Ok(Json(administration.settings().await?))
}

/// Replace the settings
#[utoipa::path(put, path = "/settings", request_body = Settings, responses((status = OK, body = Done)))]
async fn save_settings(
    Caller(administration): Caller<Administration>,
    Body(settings): Body<Settings>,
) -> Reply<Json<Done>> {
    administration.save_settings(&settings).await?;
    Ok(Json(Done {}))
}

/// The pools
#[utoipa::path(get, path = "/pools", responses((status = OK, body = PoolList)))]
async fn list_pools(Caller(administration): Caller<Administration>) -> Reply<Json<PoolList>> {
    Ok(Json(PoolList { pools: administration.pools().await? }))
}

/// Make or resize a pool
#[utoipa::path(put, path = "/pools", request_body = PoolChange, responses((status = OK, body = Done)))]
async fn save_pool(Caller(administration): Caller<Administration>, Body(pool): Body<PoolChange>) -> Reply<Json<Done>> {
    administration.save_pool(&pool).await?;
    Ok(Json(Done {}))
}

/// Delete a pool
#[utoipa::path(delete, path = "/pools", params(Name), responses((status = OK, body = Done)))]
async fn delete_pool(Caller(administration): Caller<Administration>, Query(old): Query<Name>) -> Reply<Json<Done>> {
    administration.delete_pool(&old.name).await?;
    Ok(Json(Done {}))
}
