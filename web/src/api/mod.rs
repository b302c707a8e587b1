//! The REST API, one file a subject. Each handler carries its own entry of the OpenAPI document.

mod account;
mod accounts;
mod alerts;
mod calendars;
mod designer;
mod guard;
pub(crate) mod inputs;
mod jobs;
mod lineage;
mod onboarding;
mod openapi;
mod overview;
mod replies;
mod repository;
mod runs;
mod schedules;
mod settings;
mod shared;
mod slaves;
mod transfer;
mod unguarded;
mod variables;

use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::{Json, Router, middleware};
use samovar_server::Anonymous;
use utoipa_axum::router::OpenApiRouter;

use crate::failure::{Failure, failure_of};
use crate::pages::Ui;
pub(crate) use guard::authenticate;
pub(crate) use openapi::document;

type ApiRouter = OpenApiRouter<Anonymous>;

/// The routes of someone who is logged in.
fn guarded() -> ApiRouter {
    ApiRouter::new()
        .merge(overview::router())
        .merge(runs::router())
        .merge(jobs::router())
        .merge(schedules::router())
        .merge(calendars::router())
        .merge(slaves::router())
        .merge(repository::router())
        .merge(transfer::router())
        .merge(shared::router())
        .merge(variables::router())
        .merge(lineage::router())
        .merge(onboarding::router())
        .merge(designer::router())
        .merge(account::router())
        .merge(accounts::router())
        .merge(settings::router())
        .merge(alerts::router())
}

pub(crate) fn router(anonymous: &Anonymous) -> Router<Anonymous> {
    Router::from(guarded())
        .route_layer(middleware::from_fn_with_state(anonymous.clone(), guard::as_caller))
        .merge(Router::from(unguarded::router()))
        .fallback(async || Failure::NoRoute)
        .layer(middleware::map_response(refusals_as_json))
}

/// A page gets the cause in its reader's language.
async fn refusals_as_json(ui: Ui, headers: HeaderMap, mut response: Response) -> Response {
    let Some(failure) = failure_of(&mut response).await else { return response };
    let language = headers.contains_key("x-csrf-token").then_some(ui.language);
    (response.status(), Json(failure.refusal(language))).into_response()
}
