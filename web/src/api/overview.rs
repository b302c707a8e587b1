//! The state of everything at a glance.

use axum::Json;
use samovar_server::overview::Overview;
use samovar_server::subjects::Dashboard;
use utoipa_axum::routes;

use super::ApiRouter;
use crate::extract::Caller;
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(get_overview))
}

/// What failed, runs, is late and comes next
#[utoipa::path(get, path = "/overview", responses((status = OK, body = Overview)))]
async fn get_overview(Caller(dashboard): Caller<Dashboard>) -> Reply<Json<Overview>> {
    Ok(Json(dashboard.overview().await?))
}
