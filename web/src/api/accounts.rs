//! Users, grants, login providers and the audit.

use axum::Json;
use axum::extract::Path;
use samovar_server::accounts::{AuditFilter, Change, Grant, NewGrant, Providers, User, UserChange};
use samovar_server::subjects::{Accounts, Audit};
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::replies::{Created, Done};
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(list_users, add_user, change_user))
        .routes(routes!(list_grants, add_grant))
        .routes(routes!(revoke_grant))
        .routes(routes!(get_providers, save_providers))
        .routes(routes!(list_changes))
}

#[derive(Serialize, ToSchema)]
struct UserList {
    users: Vec<User>,
}

#[derive(Serialize, ToSchema)]
struct GrantList {
    grants: Vec<Grant>,
}

#[derive(Serialize, ToSchema)]
struct ChangeList {
    changes: Vec<Change>,
}

/// The users, with their groups
#[utoipa::path(get, path = "/users", responses((status = OK, body = UserList)))]
async fn list_users(Caller(accounts): Caller<Accounts>) -> Reply<Json<UserList>> {
    Ok(Json(UserList { users: accounts.users().await? }))
}

/// Add a user
#[utoipa::path(post, path = "/users", request_body = UserChange, responses((status = OK, body = Done)))]
async fn add_user(Caller(accounts): Caller<Accounts>, Body(user): Body<UserChange>) -> Reply<Json<Done>> {
    accounts.save_user(&user, true).await?;
    Ok(Json(Done {}))
}

/// Change, disable or enable a user
#[utoipa::path(put, path = "/users", request_body = UserChange, responses((status = OK, body = Done)))]
async fn change_user(Caller(accounts): Caller<Accounts>, Body(user): Body<UserChange>) -> Reply<Json<Done>> {
    accounts.save_user(&user, false).await?;
    Ok(Json(Done {}))
}

/// Who has which role where
#[utoipa::path(get, path = "/grants", responses((status = OK, body = GrantList)))]
async fn list_grants(Caller(accounts): Caller<Accounts>) -> Reply<Json<GrantList>> {
    Ok(Json(GrantList { grants: accounts.grants().await? }))
}

/// Grant a role
#[utoipa::path(post, path = "/grants", request_body = NewGrant, responses((status = OK, body = Created)))]
async fn add_grant(Caller(accounts): Caller<Accounts>, Body(grant): Body<NewGrant>) -> Reply<Json<Created>> {
    Ok(Json(Created { id: accounts.grant(&grant).await? }))
}

/// Take a role back
#[utoipa::path(delete, path = "/grants/{id}", responses((status = OK, body = Done)))]
async fn revoke_grant(Caller(accounts): Caller<Accounts>, Path(id): Path<i64>) -> Reply<Json<Done>> {
    accounts.revoke(id).await?;
    Ok(Json(Done {}))
}

/// The settings for LDAP and OpenID Connect
#[utoipa::path(get, path = "/providers", responses((status = OK, body = Providers)))]
async fn get_providers(Caller(accounts): Caller<Accounts>) -> Reply<Json<Providers>> {
    Ok(Json(accounts.providers().await?))
}

/// Replace those settings
#[utoipa::path(put, path = "/providers", request_body = Providers, responses((status = OK, body = Done)))]
async fn save_providers(Caller(accounts): Caller<Accounts>, Body(providers): Body<Providers>) -> Reply<Json<Done>> {
    accounts.save_providers(providers).await?;
    Ok(Json(Done {}))
}

/// A hundred changes, newest first
#[utoipa::path(get, path = "/audit", params(AuditFilter), responses((status = OK, body = ChangeList)))]
async fn list_changes(Caller(audit): Caller<Audit>, Query(filter): Query<AuditFilter>) -> Reply<Json<ChangeList>> {
    Ok(Json(ChangeList { changes: audit.changes(&filter).await? }))
}
