//! The pages. Each renders whole; htmx asks for the same address again and takes the parts that are live.

mod account;
mod admin;
mod api;
mod calendars;
mod connections;
mod cron_words;
mod designer;
mod drawing;
mod jobs;
mod lineage;
mod login;
mod moving;
mod overview;
mod repository;
mod run;
mod runs;
mod schedules;
mod slaves;
mod ui;
mod upload;
mod variables;
mod warnings;

use askama::Template;
use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use samovar_server::runs::Target;
use samovar_server::{Anonymous, Error, Session};
use serde::Deserialize;

use crate::api::inputs::AnyPath;
use crate::extract::{Caller, Query, from_query};
use crate::failure::{Failure, Reply, failure_of, redact};
use crate::files::UPLOAD_LIMIT;
use crate::{Routes, router_of};
pub(crate) use login::routes as login_routes;
use ui::url_encoded;
pub(crate) use ui::{Ui, cookie};

pub(crate) const LOGIN_COOKIE: &str = "samovar_login";

pub(crate) fn routes() -> Routes {
    vec![
        ("/", get(overview::show)),
        ("/jobs", get(jobs::list)),
        ("/job", get(jobs::show)),
        ("/runs", get(runs::list)),
        ("/runs/warnings", get(warnings::list)),
        ("/runs/{id}", get(run::show)),
        ("/runs/{id}/log", get(run::more_log)),
        ("/runs/{id}/download", get(run::download_log)),
        ("/runs/{id}/rejected", get(run::download_rejected)),
        ("/schedules", get(schedules::list)),
        ("/schedules/new", get(schedules::new)),
        ("/schedules/preview", get(schedules::preview)),
        ("/schedules/calendars", get(calendars::list).post(calendars::preview)),
        ("/schedules/{id}", get(schedules::show)),
        ("/repository", get(repository::folder)),
        ("/repository/file", get(repository::file)),
        ("/repository/download", get(repository::download)),
        ("/repository/zip", get(repository::download_zip)),
        ("/repository/bin", get(repository::bin)),
        ("/repository/sync", get(repository::sync)),
        ("/repository/import", get(moving::import_form).post(moving::import)),
        ("/repository/readiness", get(moving::readiness)),
        ("/repository/upload", get(upload::form).post(upload::save).layer(UPLOAD_LIMIT)),
        ("/designer", get(designer::show)),
        ("/connections", get(connections::list)),
        ("/connections/tables", get(connections::tables)),
        ("/slaves", get(slaves::list)),
        ("/variables", get(variables::list)),
        ("/lineage", get(lineage::show)),
        ("/admin/users", get(admin::users)),
        ("/admin/alerts", get(admin::alerts)),
        ("/admin/audit", get(admin::audit)),
        ("/admin/settings", get(admin::settings)),
        ("/account", get(account::show)),
        ("/api", get(api::show)),
    ]
}

pub(crate) fn router(anonymous: &Anonymous) -> Router<Anonymous> {
    router_of(routes())
        .fallback(async || Failure::NoRoute)
        .layer(middleware::from_fn(show_failures))
        .layer(middleware::from_fn_with_state(anonymous.clone(), require_login))
}

/// The name of what the page's form is changing; without it the form adds.
#[derive(Deserialize)]
struct Editing {
    edit: Option<String>,
}

async fn require_login(State(anonymous): State<Anonymous>, ui: Ui, mut request: Request, next: Next) -> Response {
    let session = match anonymous.authenticate(cookie(request.headers(), LOGIN_COOKIE).unwrap_or_default()).await {
        Ok(session) => session,
        Err(Error::NotLoggedIn) if ui.is_htmx => return [("hx-refresh", "true")].into_response(),
        Err(Error::NotLoggedIn) => {
            return Redirect::to(&format!("{}/login?next={}", ui.prefix(), url_encoded(request.uri()))).into_response();
        }
        Err(error) => return failure_page(ui, StatusCode::SERVICE_UNAVAILABLE, &error.into()),
    };
    let proven = request.headers().get("x-csrf-token").is_some_and(|token| *token == *session.csrf());
    if !request.method().is_safe() && !proven {
        return failure_page(ui, StatusCode::FORBIDDEN, &Failure::Forged);
    }
    request.extensions_mut().insert(session);
    next.run(request).await
}

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage {
    ui: Ui,
    status: u16,
    message: String,
}

async fn show_failures(Caller(user): Caller<Session>, ui: Ui, request: Request, next: Next) -> Response {
    let query = from_query::<AnyPath>(request.uri().query().unwrap_or_default());
    let typed = Vec::from_iter(query.ok().and_then(|query| query.path));
    let mut response = next.run(request).await;
    let Some(failure) = failure_of(&mut response).await else { return response };
    match failure.hidden_paths(&user, &typed).await {
        Ok(hidden) => {
            let message = redact(&failure.in_language(ui.language), &hidden, ui.language);
            message_page(ui, response.status(), message)
        }
        Err(error) => failure_page(ui, StatusCode::SERVICE_UNAVAILABLE, &error.into()),
    }
}

fn failure_page(ui: Ui, status: StatusCode, failure: &Failure) -> Response {
    let message = failure.in_language(ui.language);
    message_page(ui, status, message)
}

/// htmx gets plain text, which the script shows as a notice.
fn message_page(ui: Ui, status: StatusCode, message: String) -> Response {
    if ui.is_htmx {
        return (status, message).into_response();
    }
    (status, render(FailurePage { ui, status: status.as_u16(), message })).into_response()
}

fn render(page: impl Template) -> Reply {
    Ok(Html(page.render()?).into_response())
}

fn reads_the_same(one: impl ToString, other: impl ToString) -> bool {
    one.to_string() == other.to_string()
}

fn has_target(targets: &[Target], wanted: &str) -> bool {
    targets.iter().any(|target| target.to_string() == wanted)
}

/// A value for a form's field, which is empty when there is none.
fn or_empty(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}
