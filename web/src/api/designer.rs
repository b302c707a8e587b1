//! What the designer asks of the engine.

use axum::response::IntoResponse;
use axum::{Extension, Json};
use samovar_server::design::{
    CopyPlan, CopyQuestion, Inspection, Opened, Palette, Previewed, Sampling, TableFacts, TableQuestion, Unsaved,
};
use samovar_server::repository::{Comparison, ConnectionTest};
use samovar_server::subjects::Designer;
use serde::Deserialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Named;
use super::replies::{Done, TableList};
use crate::extract::{Body, Caller, Query, Unawaited};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(get_palette))
        .routes(routes!(open_document))
        .routes(routes!(inspect_document))
        .routes(routes!(compare_unsaved))
        .routes(routes!(preview_step))
        .routes(routes!(test_document_connection))
        .routes(routes!(list_document_tables))
        .routes(routes!(describe_table))
        .routes(routes!(plan_copy))
        .routes(routes!(run_statements))
}

#[derive(Deserialize, ToSchema)]
struct PreviewRequest {
    #[serde(flatten)]
    unsaved: Unsaved,
    #[serde(flatten)]
    sampling: Sampling,
}

#[derive(Deserialize, ToSchema)]
struct ConnectionRequest {
    #[serde(flatten)]
    unsaved: Unsaved,
    /// A shared connection's name, or that of one in the document.
    connection: String,
}

#[derive(Deserialize, ToSchema)]
struct TableRequest {
    #[serde(flatten)]
    unsaved: Unsaved,
    /// A shared connection's name, or that of one in the document.
    connection: String,
    #[serde(flatten)]
    table: TableQuestion,
}

#[derive(Deserialize, ToSchema)]
struct CopyRequest {
    #[serde(flatten)]
    unsaved: Unsaved,
    #[serde(flatten)]
    copy: CopyQuestion,
}

#[derive(Deserialize, ToSchema)]
struct ScriptRequest {
    #[serde(flatten)]
    unsaved: Unsaved,
    /// A shared connection's name, or that of one in the document.
    connection: String,
    sql: String,
}

/// Every type of step and entry, with its options
#[utoipa::path(get, path = "/designer/palette", responses((status = OK, body = Palette)))]
async fn get_palette(Caller(designer): Caller<Designer>) -> Reply {
    Ok(Json(designer.palette()).into_response())
}

/// A job or transformation as a tree
#[utoipa::path(get, path = "/designer/document", params(Named), responses((status = OK, body = Opened)))]
async fn open_document(Caller(designer): Caller<Designer>, Query(file): Query<Named>) -> Reply<Json<Opened>> {
    Ok(Json(designer.open_document(&file.path).await?))
}

/// Each step's fields, and the problems
#[utoipa::path(post, path = "/designer/inspect", request_body = Unsaved, responses((status = OK, body = Inspection)))]
async fn inspect_document(
    Caller(designer): Caller<Designer>,
    Extension(Unawaited(unawaited)): Extension<Unawaited>,
    Body(unsaved): Body<Unsaved>,
) -> Reply<Json<Inspection>> {
    Ok(Json(designer.inspect(unsaved, &unawaited).await?))
}

/// What saving would change in the latest version
#[utoipa::path(post, path = "/designer/diff", request_body = Unsaved, responses((status = OK, body = Comparison)))]
async fn compare_unsaved(Caller(designer): Caller<Designer>, Body(unsaved): Body<Unsaved>) -> Reply<Json<Comparison>> {
    Ok(Json(designer.compare_unsaved(unsaved).await?))
}

/// A step's first rows, with nothing written
#[utoipa::path(
    post,
    path = "/designer/preview",
    request_body = PreviewRequest,
    responses((status = OK, body = Previewed))
)]
async fn preview_step(
    Caller(designer): Caller<Designer>,
    Extension(Unawaited(unawaited)): Extension<Unawaited>,
    Body(request): Body<PreviewRequest>,
) -> Reply<Json<Previewed>> {
    Ok(Json(designer.preview_step(request.unsaved, request.sampling, &unawaited).await?))
}

/// Open a document's connection
#[utoipa::path(
    post,
    path = "/designer/test",
    request_body = ConnectionRequest,
    responses((status = OK, body = ConnectionTest))
)]
async fn test_document_connection(
    Caller(designer): Caller<Designer>,
    Body(request): Body<ConnectionRequest>,
) -> Reply<Json<ConnectionTest>> {
    Ok(Json(designer.test_for(request.unsaved, &request.connection).await?))
}

/// A connection's tables and views
#[utoipa::path(
    post,
    path = "/designer/tables",
    request_body = ConnectionRequest,
    responses((status = OK, body = TableList))
)]
async fn list_document_tables(
    Caller(designer): Caller<Designer>,
    Body(request): Body<ConnectionRequest>,
) -> Reply<Json<TableList>> {
    Ok(Json(TableList { tables: designer.tables_for(request.unsaved, &request.connection).await? }))
}

/// A table's columns, and the SQL that fits it to some fields
#[utoipa::path(
    post,
    path = "/designer/table",
    request_body = TableRequest,
    responses((status = OK, body = TableFacts))
)]
async fn describe_table(
    Caller(designer): Caller<Designer>,
    Body(request): Body<TableRequest>,
) -> Reply<Json<TableFacts>> {
    Ok(Json(designer.table_for(request.unsaved, &request.connection, request.table).await?))
}

/// The SQL that copies a table to another connection
#[utoipa::path(post, path = "/designer/copy", request_body = CopyRequest, responses((status = OK, body = CopyPlan)))]
async fn plan_copy(Caller(designer): Caller<Designer>, Body(request): Body<CopyRequest>) -> Reply<Json<CopyPlan>> {
    Ok(Json(designer.plan_copy(request.unsaved, request.copy).await?))
}

/// Run statements on a connection
#[utoipa::path(post, path = "/designer/sql", request_body = ScriptRequest, responses((status = OK, body = Done)))]
async fn run_statements(Caller(designer): Caller<Designer>, Body(request): Body<ScriptRequest>) -> Reply<Json<Done>> {
    designer.execute_for(request.unsaved, &request.connection, request.sql).await?;
    Ok(Json(Done {}))
}
