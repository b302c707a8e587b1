//! The routes outside [`super::guard`]: two need no login, and an upload is too large to be read before its handler.

use std::net::SocketAddr;

use axum::Json;
use axum::extract::{ConnectInfo, Request, State};
use samovar_server::Anonymous;
use samovar_server::transfer::Imported;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa::openapi::OpenApi;
use utoipa_axum::router::UtoipaMethodRouterExt;
use utoipa_axum::routes;

use super::inputs::Credentials;
use super::{ApiRouter, authenticate, openapi};
use crate::extract::Body;
use crate::failure::Reply;
use crate::files::{UPLOAD_LIMIT, Upload};
use crate::pages::Ui;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(log_in)).routes(routes!(upload).layer(UPLOAD_LIMIT)).routes(routes!(describe_api))
}

#[derive(Serialize, ToSchema)]
struct LoggedIn {
    token: String,
}

#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the form")]
struct UploadForm {
    files: Vec<super::replies::Attachment>,
    /// The folder to put them in.
    to: Option<String>,
    message: Option<String>,
    publish: Option<bool>,
    /// If false, the upload fails when a file of its name has other content.
    replace: Option<bool>,
}

/// The top of an OpenAPI 3.1 document.
#[derive(ToSchema)]
#[expect(dead_code, reason = "it only describes the reply")]
struct ApiDescription {
    openapi: String,
    #[schema(value_type = Object)]
    paths: (),
    #[schema(value_type = Object)]
    components: (),
}

/// Log in for twelve hours; gives a token
#[utoipa::path(post, path = "/login", request_body = Credentials, responses((status = OK, body = LoggedIn)), security())]
async fn log_in(
    State(anonymous): State<Anonymous>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    Body(user): Body<Credentials>,
) -> Reply<Json<LoggedIn>> {
    Ok(Json(LoggedIn { token: anonymous.log_in(&user.name, &user.password, client.ip()).await? }))
}

/// Upload files, zips or repository exports
#[utoipa::path(
    post,
    path = "/files",
    request_body(content = UploadForm, content_type = "multipart/form-data"),
    responses((status = OK, body = Imported))
)]
async fn upload(State(anonymous): State<Anonymous>, request: Request) -> Reply<Json<Imported>> {
    let session = authenticate(&anonymous, request.headers()).await?;
    Ok(Json(Upload::save(request, &session).await?))
}

/// This API, in OpenAPI
#[utoipa::path(get, path = "/openapi.json", responses((status = OK, body = ApiDescription)), security())]
async fn describe_api(ui: Ui) -> Json<OpenApi> {
    Json(openapi::document(ui.prefix()))
}
