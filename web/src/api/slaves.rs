//! Slave servers.

use axum::Json;
use samovar_server::RepoPath;
use samovar_server::consent::Consent;
use samovar_server::slaves::{Check, Slave, TrustedNetworks};
use samovar_server::subjects::Slaves;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::replies::Done;
use crate::extract::{Body, Caller};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(list_slaves))
        .routes(routes!(check_slave))
        .routes(routes!(get_trusted_networks, save_trusted_networks))
}

#[derive(Deserialize, ToSchema)]
struct SlaveCheck {
    path: RepoPath,
    #[serde(default)]
    confirm: Consent,
}

#[derive(Serialize, ToSchema)]
struct SlaveList {
    slaves: Vec<Slave>,
}

/// The slave servers, with their state, load and runs
#[utoipa::path(get, path = "/slaves", responses((status = OK, body = SlaveList)))]
async fn list_slaves(Caller(slaves): Caller<Slaves>) -> Reply<Json<SlaveList>> {
    Ok(Json(SlaveList { slaves: slaves.slaves().await? }))
}

/// Ask a slave server how it is
#[utoipa::path(post, path = "/slaves/check", request_body = SlaveCheck, responses((status = OK, body = Check)))]
async fn check_slave(Caller(slaves): Caller<Slaves>, Body(slave): Body<SlaveCheck>) -> Reply<Json<Check>> {
    Ok(Json(slaves.check_slave(&slave.path, &slave.confirm).await?))
}

/// The networks in which slave servers get secrets without HTTPS
#[utoipa::path(get, path = "/slaves/networks", responses((status = OK, body = TrustedNetworks)))]
async fn get_trusted_networks(Caller(slaves): Caller<Slaves>) -> Reply<Json<TrustedNetworks>> {
    Ok(Json(slaves.trusted_networks().await?))
}

/// Replace those networks
#[utoipa::path(put, path = "/slaves/networks", request_body = TrustedNetworks, responses((status = OK, body = Done)))]
async fn save_trusted_networks(Caller(slaves): Caller<Slaves>, Body(new): Body<TrustedNetworks>) -> Reply<Json<Done>> {
    slaves.save_trusted_networks(&new).await?;
    Ok(Json(Done {}))
}
