//! Lineage.

use axum::Json;
use samovar_server::lineage::{Lineage, LineageQuery, PlaceKind};
use samovar_server::subjects::LineageIndex;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Text;
use crate::extract::{Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(list_places)).routes(routes!(get_lineage))
}

#[derive(Serialize, ToSchema)]
struct PlaceList {
    places: Vec<(String, PlaceKind, i64)>,
}

/// The tables and files that documents touch
#[utoipa::path(get, path = "/lineage/places", params(Text), responses((status = OK, body = PlaceList)))]
async fn list_places(Caller(lineage): Caller<LineageIndex>, Query(text): Query<Text>) -> Reply<Json<PlaceList>> {
    Ok(Json(PlaceList { places: lineage.places(&text.q).await? }))
}

/// Who reads and writes a table or file, and the way of one column
#[utoipa::path(get, path = "/lineage", params(LineageQuery), responses((status = OK, body = Lineage)))]
async fn get_lineage(Caller(lineage): Caller<LineageIndex>, Query(query): Query<LineageQuery>) -> Reply<Json<Lineage>> {
    Ok(Json(lineage.lineage(&query).await?))
}
