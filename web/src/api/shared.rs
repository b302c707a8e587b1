//! Connections and the other shared objects.

use std::collections::BTreeMap;

use axum::Json;
use samovar_server::RepoPath;
use samovar_server::repository::{ConnectionSettings, ConnectionTest, Preview, SharedObject};
use samovar_server::subjects::SharedObjects;
use samovar_server::transfer::Saved;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Named;
use super::replies::TableList;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(list_shared_objects, save_shared_object))
        .routes(routes!(test_connection))
        .routes(routes!(list_tables))
        .routes(routes!(preview_table))
}

#[derive(Deserialize, ToSchema)]
struct SharedFields {
    /// Such as `/warehouse.kdb`; `.ksl` is a slave server, `.kps` a partition schema and `.kcs` a cluster schema.
    path: RepoPath,
    #[serde(default)]
    base_version: i64,
    /// Kettle's tags, such as `type`, `server`, `port`, `database`, `username` and `password`.
    fields: BTreeMap<String, String>,
    /// More about a database connection.
    #[serde(default)]
    settings: ConnectionSettings,
}

#[derive(Deserialize, IntoParams)]
struct Table {
    path: RepoPath,
    #[serde(default)]
    schema: String,
    table: String,
}

#[derive(Serialize, ToSchema)]
struct SharedObjectList {
    objects: Vec<SharedObject>,
}

/// Connections, slave servers, and partition and cluster schemas
#[utoipa::path(get, path = "/shared", responses((status = OK, body = SharedObjectList)))]
async fn list_shared_objects(Caller(shared_objects): Caller<SharedObjects>) -> Reply<Json<SharedObjectList>> {
    Ok(Json(SharedObjectList { objects: shared_objects.shared_objects().await? }))
}

/// Make or change a shared object, and publish it
#[utoipa::path(put, path = "/shared", request_body = SharedFields, responses((status = OK, body = Saved)))]
async fn save_shared_object(
    Caller(shared_objects): Caller<SharedObjects>,
    Body(new): Body<SharedFields>,
) -> Reply<Json<Saved>> {
    Ok(Json(shared_objects.save_shared(new.path, new.base_version, &new.fields, &new.settings).await?))
}

/// Open a connection
#[utoipa::path(post, path = "/shared/test", request_body = Named, responses((status = OK, body = ConnectionTest)))]
async fn test_connection(
    Caller(shared_objects): Caller<SharedObjects>,
    Body(connection): Body<Named>,
) -> Reply<Json<ConnectionTest>> {
    Ok(Json(shared_objects.test_connection(&connection.path).await?))
}

/// A connection's tables and views
#[utoipa::path(get, path = "/shared/tables", params(Named), responses((status = OK, body = TableList)))]
async fn list_tables(
    Caller(shared_objects): Caller<SharedObjects>,
    Query(connection): Query<Named>,
) -> Reply<Json<TableList>> {
    Ok(Json(TableList { tables: shared_objects.tables(&connection.path).await? }))
}

/// A table's fields and first rows
#[utoipa::path(get, path = "/shared/rows", params(Table), responses((status = OK, body = Preview)))]
async fn preview_table(
    Caller(shared_objects): Caller<SharedObjects>,
    Query(table): Query<Table>,
) -> Reply<Json<Preview>> {
    Ok(Json(shared_objects.preview(&table.path, &table.schema, &table.table).await?))
}
