//! A request to an endpoint, and the forms that its reply takes.

use std::fmt::Display;

use axum::{
    body::Bytes,
    extract::{DefaultBodyLimit, FromRequest, Request},
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use base64::{Engine as _, prelude::BASE64_STANDARD};
use samovar_runtime::{Error, Result, document::Element};

use super::page::Page;
use crate::protocol::{self, MAX_BODY_BYTES, Status, web_result};

/// Programs call these without `xml=Y`, and read XML.
const ALWAYS_XML: [&str; 8] = [
    "executeTrans",
    "executeJob",
    "runTrans",
    "runJob",
    "registerSlave",
    "registerPackage",
    "addExport",
    "nextSequence",
];
/// What the endpoints that start a document by its name take themselves.
const OWN_KEYS: [&str; 7] = ["trans", "job", "rep", "user", "pass", "level", "xml"];

pub struct Call {
    /// Empty for the root page.
    pub endpoint: String,
    /// From the query, and from a body that is a form.
    pairs: Vec<(String, String)>,
    pub body: Bytes,
}

impl Call {
    /// The name and password of a Basic login.
    pub fn login(headers: &HeaderMap) -> Option<(String, String)> {
        let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
        let pair = BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
        String::from_utf8(pair).ok()?.split_once(':').map(|(name, password)| (name.into(), password.into()))
    }

    /// Only after the login has been checked, for a body may be large.
    pub async fn read(request: Request) -> Result<Self, Response> {
        let (head, body) = request.into_parts();
        let refusal = |status, cause: &str| Reply::refusal(status, cause).into_response();
        // A browser adds a Basic login that it knows to any site's requests, and here a GET starts work.
        if head.headers.get("sec-fetch-site").is_some_and(|site| site == "cross-site" || site == "same-site") {
            return Err(refusal(StatusCode::FORBIDDEN, "another site may not call Carte through a browser"));
        }
        let query = head.uri.query().unwrap_or_default();
        let endpoint = match head.uri.path().strip_prefix("/kettle/") {
            _ if head.uri.path() == "/" => "",
            Some(name) if name.ends_with('/') => name.trim_end_matches('/'),
            Some(name) if !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                let address = format!("{name}/{}{query}", if query.is_empty() { "" } else { "?" });
                return Err((StatusCode::FOUND, Redirect::to(&address)).into_response());
            }
            _ => return Err(refusal(StatusCode::NOT_FOUND, "there is nothing at this address")),
        };
        let too_large =
            || refusal(StatusCode::PAYLOAD_TOO_LARGE, &format!("a body may have {} MiB", MAX_BODY_BYTES >> 20));
        let announced = head.headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse::<usize>().ok());
        if announced.is_some_and(|bytes| bytes > MAX_BODY_BYTES) {
            return Err(too_large());
        }
        let mut limited = Request::new(body);
        DefaultBodyLimit::max(MAX_BODY_BYTES).apply(&mut limited);
        let body = Bytes::from_request(limited, &()).await.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => too_large(),
            status => refusal(status, "the body did not arrive whole"),
        })?;
        let is_form = head
            .headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|it| it.as_bytes().starts_with(b"application/x-www-form"));
        let texts = [query.as_bytes(), if is_form { &body } else { b"" }];
        let pairs = texts.into_iter().flat_map(serde_urlencoded::from_bytes::<Vec<_>>).flatten().collect();
        Ok(Self { endpoint: endpoint.into(), pairs, body })
    }

    /// Empty when it is not given.
    pub fn get(&self, key: &str) -> &str {
        self.pairs.iter().find(|(name, _)| name == key).map_or("", |(_, value)| value)
    }

    pub fn is_on(&self, key: &str) -> bool {
        self.get(key).eq_ignore_ascii_case("Y")
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Result<Option<T>> {
        let text = Some(self.get(key).trim()).filter(|text| !text.is_empty());
        text.map(str::parse)
            .transpose()
            .map_err(|_| Error::new(format_args!("[{key}] is not a number that it can take")))
    }

    /// The values for a document's parameters or variables.
    pub fn other_pairs(&self) -> impl Iterator<Item = (String, String)> {
        self.pairs.iter().filter(|(name, _)| !OWN_KEYS.contains(&name.as_str())).cloned()
    }

    pub(super) fn wants_xml(&self) -> bool {
        self.is_on("xml") || ALWAYS_XML.contains(&self.endpoint.as_str())
    }

    pub fn accept(&self, message: impl Display, id: &str) -> Reply {
        self.result(true, &message.to_string(), id)
    }

    /// With the status 200, which Kettle's own client needs to show the message.
    pub fn refuse(&self, cause: &dyn Display) -> Reply {
        self.result(false, &cause.to_string(), "")
    }

    fn result(&self, is_ok: bool, message: &str, id: &str) -> Reply {
        if self.wants_xml() {
            Reply::xml(&web_result(is_ok, message, id))
        } else {
            Page::of_result(is_ok, message).into()
        }
    }

    pub fn tell(&self, status: &Status) -> Reply {
        if self.wants_xml() { Reply::xml(&status.write()) } else { Page::of_status(status).into() }
    }
}

pub struct Reply {
    status: StatusCode,
    content_type: &'static str,
    body: Vec<u8>,
}

impl Reply {
    pub fn new(content_type: &'static str, body: Vec<u8>) -> Self {
        Self { status: StatusCode::OK, content_type, body }
    }

    pub fn xml(root: &Element) -> Self {
        Self::new("text/xml;charset=UTF-8", protocol::to_bytes(root))
    }

    /// Clients read a `<webresult>` from every reply with an error status.
    pub fn refusal(status: StatusCode, cause: &str) -> Self {
        Self::xml(&web_result(false, cause, "")).with_status(status)
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.content_type),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::CACHE_CONTROL, "no-store"),
            (
                header::CONTENT_SECURITY_POLICY,
                "default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; frame-ancestors 'none'",
            ),
        ];
        let mut response = (self.status, headers, self.body).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("basic realm=\"Kettle\""));
        }
        response
    }
}
