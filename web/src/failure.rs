//! The one way a handler fails: JSON for the API, and a sentence in the reader's language for pages.

use std::num::NonZeroU32;
use std::sync::Arc;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use samovar_server::accounts::HiddenPaths;
use samovar_server::consent::Effect;
use samovar_server::{Error, RepoPath, Session};
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::language::{Language, Say};

pub(crate) type Reply<T = Response> = Result<T, Failure>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Server(#[from] Error),
    /// The server's refusal, for a reader who may not see every path.
    #[error("{}", .1.redact(&.0.to_string()))]
    Redacted(Arc<Failure>, HiddenPaths),
    #[error("the request cannot be read: {0}")]
    Malformed(String),
    #[error("the request did not come from one of this server's pages")]
    Forged,
    #[error("this address has made more than {0} requests in a second; wait a second, or raise --max-requests")]
    TooOften(NonZeroU32),
    #[error("there is nothing at this address")]
    NoRoute,
    #[error("a page could not be made: {0}")]
    Template(#[from] askama::Error),
}

#[derive(Serialize, ToSchema)]
pub(crate) struct Refusal {
    error: String,
    /// With the status 409: what the request would do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schema(required = false)]
    effects: Vec<ToldEffect>,
    /// Repeat the request with it, to go on with these effects.
    #[serde(skip_serializing_if = "Option::is_none")]
    confirm: Option<String>,
}

#[derive(PartialEq, Serialize, ToSchema)]
struct ToldEffect {
    /// Names the kind of effect.
    key: String,
    /// The paths, names and numbers in it.
    what: Value,
    text: String,
}

impl Failure {
    /// The paths that must not show when `reader` is told of it. `typed` are those that their request named.
    pub async fn hidden_paths(&self, reader: &Session, typed: &[RepoPath]) -> Result<HiddenPaths, Error> {
        if !matches!(self, Self::Server(_)) || !self.to_string().contains('/') {
            return Ok(HiddenPaths::default());
        }
        Ok(reader.hidden_paths().await?.except(typed))
    }

    /// Every refusal of someone who is logged in passes here or through [`Self::hidden_paths`].
    pub async fn for_reader(failure: impl Into<Arc<Self>>, reader: &Session, typed: &[RepoPath]) -> Self {
        let failure = failure.into();
        match failure.hidden_paths(reader, typed).await {
            Ok(hidden) => Self::Redacted(failure, hidden),
            Err(error) => error.into(),
        }
    }

    pub fn status(&self) -> StatusCode {
        use Error::*;
        match self {
            Self::Redacted(failure, _) => failure.status(),
            Self::Server(WrongPassword | NotLoggedIn | NotConfirmed) => StatusCode::UNAUTHORIZED,
            Self::Forged | Self::Server(Forbidden { .. } | OutOfReach(_) | NotUsed(_) | ConnectionOutOfReach(_)) => {
                StatusCode::FORBIDDEN
            }
            Self::Server(Throttled(_)) | Self::TooOften(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::Server(Conflict { .. } | Exists(_) | InUse { .. } | LastAdmin | Unconfirmed(_)) => {
                StatusCode::CONFLICT
            }
            Self::Server(SharedNotPublished { .. } | TakenUp { .. } | AlreadyRunning(_)) => StatusCode::CONFLICT,
            Self::Server(NameTaken(_) | FolderExists { .. } | KeepsChanging) => StatusCode::CONFLICT,
            Self::Server(Remote(_) | Provider(_)) => StatusCode::FAILED_DEPENDENCY,
            Self::Server(NoDocument(_) | NoRun(_) | NoSchedule(_) | Missing(_)) | Self::NoRoute => {
                StatusCode::NOT_FOUND
            }
            Self::Server(TooLarge { .. } | TooManyFiles(_)) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Server(Database(_)) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Server(Disk { .. } | Setup(_) | Internal(_) | WrongKey) | Self::Template(_) => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            Self::Server(_) | Self::Malformed(_) => StatusCode::BAD_REQUEST,
        }
    }

    /// The API's answer: as a page's reader wants it, or else as it is.
    pub fn refusal(&self, language: Option<Language>) -> Refusal {
        let error = language.map_or_else(|| self.to_string(), |language| self.in_language(language));
        if let Self::Redacted(failure, hidden) = self {
            return Refusal { error, ..failure.refusal(language) }.with_redacted_effects(hidden, language);
        }
        let Self::Server(Error::Unconfirmed(question)) = self else {
            return Refusal { error, effects: Vec::new(), confirm: None };
        };
        let told = |effect: &Effect| {
            let text = tell(effect, language.unwrap_or(Language::English));
            let parts = json!(effect);
            ToldEffect { key: parts["key"].as_str().unwrap_or_default().into(), what: parts["what"].clone(), text }
        };
        Refusal { error, effects: question.effects.iter().map(told).collect(), confirm: Some(question.confirm.clone()) }
    }

    pub fn in_language(&self, language: Language) -> String {
        match self {
            Self::Server(error) => explain(error, language),
            Self::Redacted(failure, hidden) => redact(&failure.in_language(language), hidden, language),
            Self::Malformed(cause) => language.say("error-malformed", &[("cause", cause)]),
            Self::Forged => language.say("error-forged", &[]),
            Self::TooOften(limit) => language.say("error-too-often", &[("limit", limit)]),
            Self::NoRoute => language.say("error-no-route", &[]),
            Self::Template(cause) => language.say("error-server", &[("cause", cause)]),
        }
    }
}

impl Refusal {
    /// Effects that differed only in hidden paths are told once.
    fn with_redacted_effects(mut self, hidden: &HiddenPaths, language: Option<Language>) -> Self {
        for ToldEffect { key, mut what, text } in std::mem::take(&mut self.effects) {
            redact_strings(&mut what, hidden);
            let told = ToldEffect { key, what, text: redact(&text, hidden, language.unwrap_or(Language::English)) };
            if !self.effects.contains(&told) {
                self.effects.push(told);
            }
        }
        self
    }
}

fn redact_strings(value: &mut Value, hidden: &HiddenPaths) {
    match value {
        Value::String(text) => *text = hidden.redact(text),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_strings(item, hidden)),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact_strings(field, hidden)),
        _ => {}
    }
}

/// A sentence without hidden paths. If it had any, it says what stands for them.
pub(crate) fn redact(sentence: &str, hidden: &HiddenPaths, language: Language) -> String {
    let redacted = hidden.redact(sentence);
    if redacted == sentence { redacted } else { language.say("hidden-path-note", &[("text", &redacted)]) }
}

/// The server's own sentence is the English one. For the others, the error's key names a sentence, and its parts fill it.
pub(crate) fn explain(error: &Error, language: Language) -> String {
    let Ok(parts) = serde_json::to_value(error) else { return language.say("error-server", &[("cause", error)]) };
    if language == Language::English {
        let text = error.to_string();
        let starts_with_name = matches!(
            error,
            Error::Missing(_)
                | Error::Exists(_)
                | Error::NameTaken(_)
                | Error::InUse { .. }
                | Error::Invalid { .. }
                | Error::Unreadable { .. }
        );
        return text
            .char_indices()
            .map(|(index, c)| if index == 0 && !starts_with_name { c.to_ascii_uppercase() } else { c })
            .collect();
    }
    say_parts("server", &parts, language)
}

/// An effect as a sentence.
pub(crate) fn tell(effect: &Effect, language: Language) -> String {
    if language != Language::English {
        return say_parts("server-effect", &json!(effect), language);
    }
    let mut text = format!("{effect}.");
    if let Some(first) = text.get_mut(..1).filter(|_| !matches!(effect, Effect::WritesAgain(_))) {
        first.make_ascii_uppercase();
    }
    text
}

fn say_parts(family: &str, parts: &Value, language: Language) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let named = parts["what"].as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), text(value)));
    let values: Vec<(&str, String)> = [("what", text(&parts["what"]))].into_iter().chain(named).collect();
    let values: Vec<(&str, &dyn ToString)> = values.iter().map(|(name, value)| (*name, value as _)).collect();
    language.say(&format!("{family}-{}", text(&parts["key"])), &values)
}

/// The failure rides along, for the pages' middleware to say it anew.
impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        if self.status().is_server_error() {
            tracing::error!("{self}");
        }
        let mut response = (self.status(), Json(json!({ "error": self.to_string() }))).into_response();
        response.extensions_mut().insert(Arc::new(self));
        response
    }
}

pub(crate) fn take_failure(response: &mut Response) -> Option<Arc<Failure>> {
    response.extensions_mut().remove()
}

/// The failure behind a response, with axum's own plain refusals made into one.
pub(crate) async fn failure_of(response: &mut Response) -> Option<Arc<Failure>> {
    if let Some(failure) = take_failure(response) {
        return Some(failure);
    }
    let plain = response.headers().get("content-type").is_none_or(|kind| kind.as_bytes().starts_with(b"text/plain"));
    if !response.status().is_client_error() || !plain {
        return None;
    }
    let text = axum::body::to_bytes(std::mem::take(response.body_mut()), usize::MAX).await.unwrap_or_default();
    let cause = if text.is_empty() { response.status().to_string() } else { String::from_utf8_lossy(&text).into() };
    Some(Arc::new(Failure::Malformed(cause)))
}
