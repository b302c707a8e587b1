//! The folders' variables.

use axum::Json;
use samovar_server::RepoPath;
use samovar_server::settings::{Variable, VariableChange};
use samovar_server::subjects::FolderVariables;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::ApiRouter;
use super::replies::Done;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(list_variables, save_variable, delete_variable))
}

#[derive(Deserialize, IntoParams)]
struct VariableName {
    #[serde(default = "RepoPath::root")]
    folder: RepoPath,
    name: String,
}

#[derive(Serialize, ToSchema)]
struct VariableList {
    variables: Vec<Variable>,
}

/// The variables
#[utoipa::path(get, path = "/variables", responses((status = OK, body = VariableList)))]
async fn list_variables(Caller(variables): Caller<FolderVariables>) -> Reply<Json<VariableList>> {
    Ok(Json(VariableList { variables: variables.variables().await? }))
}

/// Set a variable
#[utoipa::path(put, path = "/variables", request_body = VariableChange, responses((status = OK, body = Done)))]
async fn save_variable(
    Caller(variables): Caller<FolderVariables>,
    Body(variable): Body<VariableChange>,
) -> Reply<Json<Done>> {
    variables.save_variable(variable).await?;
    Ok(Json(Done {}))
}

/// Delete a variable
#[utoipa::path(delete, path = "/variables", params(VariableName), responses((status = OK, body = Done)))]
async fn delete_variable(
    Caller(variables): Caller<FolderVariables>,
    Query(old): Query<VariableName>,
) -> Reply<Json<Done>> {
    variables.delete_variable(&old.folder, &old.name).await?;
    Ok(Json(Done {}))
}
