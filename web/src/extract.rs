//! What the API's handlers and the pages take from a request.

use axum::body::Bytes;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use samovar_runtime::Stop;
use samovar_server::{Error, Session};
use serde::de::DeserializeOwned;

use crate::failure::{Failure, Reply};

/// One of the server's subjects, with the rights of the user who is logged in.
pub(crate) struct Caller<T>(pub T);

impl<T: From<Session>, S: Sync> FromRequestParts<S> for Caller<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Reply<Self> {
        let session: &Session = request.extensions.get().ok_or(Error::NotLoggedIn)?;
        Ok(Self(session.clone().into()))
    }
}

pub(crate) struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Reply<Self> {
        from_query(request.uri.query().unwrap_or_default()).map(Self)
    }
}

/// A body is JSON whatever its content type says, since `curl -d` says that it is a form.
pub(crate) struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Body<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let body = Bytes::from_request(request, state).await.map_err(IntoResponse::into_response)?;
        from_json(&body).map(Self).map_err(IntoResponse::into_response)
    }
}

/// Given once nobody waits for the answer any more.
#[derive(Clone)]
pub(crate) struct Unawaited(pub Stop);

/// An empty body is an object without fields.
pub(crate) fn from_json<T: DeserializeOwned>(body: &[u8]) -> Reply<T> {
    let body = if body.is_empty() { b"{}" } else { body };
    serde_json::from_slice(body).map_err(|error| Failure::Malformed(error.to_string()))
}

/// A name without a value counts as not given, as an empty field of a form means.
pub(crate) fn from_query<T: DeserializeOwned>(query: &str) -> Reply<T> {
    let has_value = |pair: &&str| pair.split_once('=').is_some_and(|(_, value)| !value.is_empty());
    let given: Vec<&str> = query.split('&').filter(has_value).collect();
    serde_urlencoded::from_str(&given.join("&")).map_err(|error| Failure::Malformed(format!("in the query: {error}")))
}
