//! One's own password, login and API tokens.

use axum::Json;
use axum::extract::Path;
use samovar_server::accounts::{IssuedToken, NewToken, Token};
use samovar_server::subjects::OwnAccount;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::replies::Done;
use crate::extract::{Body, Caller};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(log_out))
        .routes(routes!(change_password))
        .routes(routes!(list_tokens, add_token))
        .routes(routes!(delete_token))
}

#[derive(Deserialize, ToSchema)]
struct PasswordChange {
    current: String,
    new: String,
}

#[derive(Serialize, ToSchema)]
struct TokenList {
    tokens: Vec<Token>,
}

/// End this login or token
#[utoipa::path(post, path = "/logout", responses((status = OK, body = Done)))]
async fn log_out(Caller(own_account): Caller<OwnAccount>) -> Reply<Json<Done>> {
    own_account.log_out().await?;
    Ok(Json(Done {}))
}

/// Change one's own password
#[utoipa::path(post, path = "/password", request_body = PasswordChange, responses((status = OK, body = Done)))]
async fn change_password(
    Caller(own_account): Caller<OwnAccount>,
    Body(change): Body<PasswordChange>,
) -> Reply<Json<Done>> {
    own_account.change_password(&change.current, &change.new).await?;
    Ok(Json(Done {}))
}

/// One's own API tokens
#[utoipa::path(get, path = "/tokens", responses((status = OK, body = TokenList)))]
async fn list_tokens(Caller(own_account): Caller<OwnAccount>) -> Reply<Json<TokenList>> {
    Ok(Json(TokenList { tokens: own_account.tokens().await? }))
}

/// Make an API token; its text is given only now
#[utoipa::path(post, path = "/tokens", request_body = NewToken, responses((status = OK, body = IssuedToken)))]
async fn add_token(Caller(own_account): Caller<OwnAccount>, Body(new): Body<NewToken>) -> Reply<Json<IssuedToken>> {
    Ok(Json(own_account.add_token(&new).await?))
}

/// End an API token
#[utoipa::path(delete, path = "/tokens/{id}", responses((status = OK, body = Done)))]
async fn delete_token(Caller(own_account): Caller<OwnAccount>, Path(id): Path<i64>) -> Reply<Json<Done>> {
    own_account.delete_token(id).await?;
    Ok(Json(Done {}))
}
