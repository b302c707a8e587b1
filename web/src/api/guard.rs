//! What every request of someone who is logged in passes through.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Request, State};
use axum::http::{HeaderMap, Method, header::AUTHORIZATION};
use axum::middleware::Next;
use axum::response::IntoResponse;
use samovar_runtime::Stop;
use samovar_server::transfer::limits;
use samovar_server::{Anonymous, Error, RepoPath, Session};
use serde_json::Value;

use crate::extract::{Unawaited, from_json, from_query};
use crate::failure::{Failure, Reply, take_failure};
use crate::pages::{LOGIN_COOKIE, cookie};

const BODY_BYTES: usize = 2 << 20;

/// A page's cookie counts only together with its CSRF token, so another site cannot make a browser call the API.
pub(crate) async fn authenticate(anonymous: &Anonymous, headers: &HeaderMap) -> Reply<Session> {
    let header = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if let Some((_, token)) = header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
        return Ok(anonymous.authenticate(token.trim()).await?);
    }
    let (proof, token) = headers.get("x-csrf-token").zip(cookie(headers, LOGIN_COOKIE)).ok_or(Error::NotLoggedIn)?;
    let session = anonymous.authenticate(token).await?;
    if *proof == *session.csrf() { Ok(session) } else { Err(Failure::Forged) }
}

struct StopOnDrop(Stop);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Gives the handler its caller, lets it finish whatever the caller does, and keeps hidden paths out of its refusal.
pub(super) async fn as_caller(State(anonymous): State<Anonymous>, mut request: Request, next: Next) -> Reply {
    let session = authenticate(&anonymous, request.headers()).await?;
    // A file's text grows when it is put in JSON.
    let carries_file = request.uri().path() == "/file" || request.uri().path().starts_with("/designer/");
    DefaultBodyLimit::max(if carries_file { 2 * limits::FILE_BYTES } else { BODY_BYTES }).apply(&mut request);
    let (head, body) = request.into_parts();
    let body = match Bytes::from_request(Request::from_parts(head.clone(), body), &()).await {
        Ok(body) => body,
        Err(rejection) => return Ok(rejection.into_response()),
    };
    let waiting = StopOnDrop(Stop::default());
    let mut request = Request::from_parts(head.clone(), body.clone().into());
    request.extensions_mut().insert(session.clone());
    request.extensions_mut().insert(Unawaited(waiting.0.clone()));
    // A change goes on to its end although its caller hangs up.
    let mut response = tokio::spawn(next.run(request)).await.map_err(|panic| Error::Internal(panic.to_string()))?;
    let Some(failure) = take_failure(&mut response) else { return Ok(response) };
    let input = match head.method {
        Method::POST | Method::PUT => from_json(&body),
        _ => from_query(head.uri.query().unwrap_or_default()),
    };
    // A request for an id has looked its paths up, so its user has typed none.
    let is_for_id = head.uri.path().contains(|letter: char| letter.is_ascii_digit());
    let typed = input.ok().filter(|_| !is_for_id).map(|input| typed_paths(&input)).unwrap_or_default();
    let redacted = Failure::for_reader(failure, &session, &typed).await;
    *response.status_mut() = redacted.status();
    response.extensions_mut().insert(Arc::new(redacted));
    Ok(response)
}

/// The paths that a request names.
fn typed_paths(input: &Value) -> Vec<RepoPath> {
    let single = ["path", "folder", "from", "to", "after"].map(|name| &input[name]);
    let values = single.into_iter().chain(input["paths"].as_array().into_iter().flatten());
    values.filter_map(|value| RepoPath::new(value.as_str()?).ok()).collect()
}
