//! One HTTP client for steps, entries and file systems. An error names a server and never a whole URL, which may hold
//! a token.

use std::{io::Write, time::Duration};

use reqwest::{
    Method, RequestBuilder, Response, StatusCode, Url,
    header::{self, HeaderMap, HeaderName, HeaderValue},
    redirect::Policy,
};
use samovar_runtime::{Scope, files::MAX_WHOLE_BYTES, prelude::*};

use crate::{Waiter, tls};

const MAX_REDIRECTS: usize = 20;
/// A request's time-out grows by the time that its body takes at this speed.
const SLOWEST_BYTES_A_SECOND: u64 = 64 << 10;
/// Between the tries of a request that a server could not serve.
const PAUSES: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(5)];

/// How a step reaches its servers. Its texts may hold variables.
#[derive(Default)]
pub struct Settings<'a> {
    pub user: &'a str,
    pub password: &'a str,
    /// The login goes with the first request, and does not wait for the server to ask.
    pub is_preemptive: bool,
    pub proxy_host: &'a str,
    pub proxy_port: &'a str,
    /// Names between `|`, where `*` stands for any start or end.
    pub non_proxy_hosts: &'a str,
    /// Milliseconds; empty, zero or less is no limit.
    pub connect_timeout: &'a str,
    pub read_timeout: &'a str,
    pub trust_store: &'a str,
    pub trusts_any: bool,
}

/// How long a check of a web service waits.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Probe {
    /// The milliseconds to wait for a connection; 0 for no limit.
    #[serde(rename = "connectTimeOut")]
    connect_timeout: String,
    /// The milliseconds to wait for the answer; 0 for no limit.
    #[serde(rename = "readTimeOut")]
    read_timeout: String,
}

impl Probe {
    pub fn client(&self, scope: &Scope) -> Result<Client> {
        let connect_timeout = &*self.connect_timeout;
        let read_timeout = &*self.read_timeout;
        Client::new(&Settings { connect_timeout, read_timeout, ..Settings::default() }, scope)
    }
}

pub struct Client {
    following: reqwest::Client,
    /// For requests that change something, which only "See other" redirects.
    staying: reqwest::Client,
    login: Option<(String, String)>,
    is_preemptive: bool,
    wait: Waiter,
}

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Vec<u8>>,
}

impl Request {
    pub fn new(method: Method, url: Url) -> Self {
        Self { method, url, headers: HeaderMap::new(), body: None }
    }

    pub fn with_body(self, body: Vec<u8>) -> Self {
        Self { body: Some(body), ..self }
    }

    pub fn add_header(&mut self, name: &str, value: &str) -> Result<()> {
        let key =
            HeaderName::try_from(name.trim()).map_err(|_| Error::new(format_args!("[{name}] cannot name a header")))?;
        let refused = |_| Error::new(format_args!("the header {name} has a line break or a control character"));
        self.headers.append(key, HeaderValue::from_bytes(value.as_bytes()).map_err(refused)?);
        Ok(())
    }

    /// Sets the body's type, unless a header has.
    pub fn default_type(&mut self, media_type: &str) -> Result<()> {
        if self.headers.contains_key(header::CONTENT_TYPE) {
            Ok(())
        } else {
            self.add_header("Content-Type", media_type)
        }
    }
}

pub fn parse_url(text: &str) -> Result<Url> {
    match Url::parse(text.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ if text.trim().is_empty() => Err(Error::new("the URL is empty")),
        Ok(url) => Err(Error::new(format_args!("the URL starts with {}:, and not with http: or https:", url.scheme()))),
        Err(error) => Err(Error::new(format_args!("the URL cannot be read: {error}; check its variables"))),
    }
}

pub fn server(url: &Url) -> String {
    url.origin().ascii_serialization()
}

impl Client {
    pub fn new(settings: &Settings, scope: &Scope) -> Result<Self> {
        let limit = |text| {
            let millis = scope.resolve_setting("a time-out", text)?.filter(|millis| *millis > 0);
            Ok::<_, Error>(millis.map(|millis| Duration::from_millis(millis as u64)))
        };
        let connecting = limit(settings.connect_timeout)?;
        let reading = limit(settings.read_timeout)?;
        let user = Some(scope.resolve(settings.user)).filter(|user| !user.is_empty());
        let login = user.map(|user| (user, crate::password(settings.password, scope)));
        let tls = tls::config(settings.trust_store, settings.trusts_any, scope)?;
        let proxy = proxy(settings, &login, scope)?;
        let build = |redirects| {
            let builder = reqwest::Client::builder().tls_backend_preconfigured(tls.clone()).proxy(proxy.clone());
            let builder = builder.redirect(redirects).http1_title_case_headers().referer(false).user_agent("Samovar");
            // By default a server that takes no more of a body for 30 seconds is given up.
            #[cfg(target_os = "linux")]
            let builder = builder.tcp_user_timeout(Waiter::USUAL_TIME_LIMIT);
            connecting
                .into_iter()
                .fold(builder, |builder, time| builder.connect_timeout(time))
                .build()
                .map_err(Error::new)
        };
        let see_other = Policy::custom(|attempt| match attempt.status() {
            StatusCode::SEE_OTHER if attempt.previous().len() < MAX_REDIRECTS => attempt.follow(),
            _ => attempt.stop(),
        });
        Ok(Self {
            following: build(Policy::limited(MAX_REDIRECTS))?,
            staying: build(see_other)?,
            login,
            is_preemptive: settings.is_preemptive,
            wait: Waiter::new(scope.stop(), reading),
        })
    }

    /// For a file system.
    pub(crate) fn usual(user: &str, password: &str, scope: &Scope) -> Result<Self> {
        let login = (!user.is_empty()).then(|| (user.into(), password.into()));
        Ok(Self { login, wait: Waiter::usual(scope.stop()), ..Self::new(&Settings::default(), scope)? })
    }

    /// Fails unless a URL answers a GET with success.
    pub fn probe(&self, url: &str) -> Result<()> {
        self.send(Request::new(Method::GET, parse_url(url)?))?.successful().map(drop)
    }

    /// For a request that may be made twice. It is sent again while the server says that it is failing or busy.
    pub(crate) fn insist(&self, request: Request) -> Result<Reply> {
        for pause in PAUSES {
            match self.send(request.clone())? {
                reply if matches!(reply.status().as_u16(), 500 | 502..=504) => self.wait.pause(pause)?,
                reply => return Ok(reply),
            }
        }
        self.send(request)
    }

    /// The reply's head, whatever its status.
    pub fn send(&self, request: Request) -> Result<Reply> {
        let Request { method, url, mut headers, body } = request;
        // The library states no length for an empty body, and IIS and S3 then answer 411.
        if body.as_ref().is_some_and(Vec::is_empty) && method != Method::DELETE {
            headers.insert(header::CONTENT_LENGTH, 0.into());
        }
        let server = server(&url);
        let bytes = body.as_ref().map_or(0, Vec::len) as u64;
        let client = if matches!(method, Method::GET | Method::HEAD) { &self.following } else { &self.staying };
        let builder = body.into_iter().fold(client.request(method, url).headers(headers), RequestBuilder::body);
        let wait = self.wait.longer(Duration::from_secs(bytes / SLOWEST_BYTES_A_SECOND));
        let send = |builder: RequestBuilder| {
            wait.on(async { builder.send().await.map_err(reqwest::Error::without_url) })
                .or_explain(|| format!("cannot call {server}"))
        };
        let logged_in = self
            .login
            .as_ref()
            .and_then(|(user, password)| Some(builder.try_clone()?.basic_auth(user, Some(password))));
        let response = match logged_in {
            Some(logged_in) if self.is_preemptive => send(logged_in)?,
            Some(logged_in) => match send(builder)? {
                refusal if challenges(&refusal).any(|scheme| scheme.eq_ignore_ascii_case("basic")) => send(logged_in)?,
                response => response,
            },
            None => send(builder)?,
        };
        Ok(Reply { response, server, wait: self.wait.clone() })
    }
}

/// The ways to log in that a refusal offers.
fn challenges(response: &Response) -> impl Iterator<Item = &str> {
    let offers = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
    offers
        .filter(|_| response.status() == StatusCode::UNAUTHORIZED)
        .filter_map(|offer| offer.to_str().ok()?.split(' ').next())
}

/// The step's proxy, which also gets its login, or else the one in Java's properties. As in Java, the environment's
/// `HTTP_PROXY` is not used.
fn proxy(settings: &Settings, login: &Option<(String, String)>, scope: &Scope) -> Result<reqwest::Proxy> {
    let own_host = scope.resolve(settings.proxy_host);
    let variable = |name: &str| scope.variables().get(name).unwrap_or_default();
    let is_own = !own_host.trim().is_empty();
    let address = |scheme: &str| {
        let (host, port) = match is_own {
            true => (own_host.clone(), settings.proxy_port.to_owned()),
            false => (variable(&format!("{scheme}.proxyHost")), variable(&format!("{scheme}.proxyPort"))),
        };
        let parsed = || parse_url(&format!("http://{}:{}", host.trim(), crate::port(&port, 8080, scope)?));
        (!host.trim().is_empty()).then(parsed).transpose().or_explain(|| "the proxy")
    };
    let plain = address("http")?;
    let secure = address("https")?;
    let direct = if is_own { scope.resolve(settings.non_proxy_hosts) } else { variable("http.nonProxyHosts") };
    let proxy = reqwest::Proxy::custom(move |url| {
        let is_direct = direct.split('|').any(|pattern| fits(pattern.trim(), url.host_str().unwrap_or_default()));
        if url.scheme() == "https" { &secure } else { &plain }.clone().filter(|_| !is_direct)
    });
    Ok(login.iter().filter(|_| is_own).fold(proxy, |proxy, (user, password)| proxy.basic_auth(user, password)))
}

fn fits(pattern: &str, host: &str) -> bool {
    match pattern.to_lowercase().split_once('*') {
        Some((start, end)) => host.starts_with(start) && host.ends_with(end),
        None => host.eq_ignore_ascii_case(pattern),
    }
}

/// A reply whose body is still to come.
pub struct Reply {
    response: Response,
    server: String,
    wait: Waiter,
}

impl Reply {
    pub fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    pub fn header(&self, name: HeaderName) -> Option<&str> {
        self.headers().get(name)?.to_str().ok()
    }

    /// Says what the server answered.
    pub fn refusal(&self) -> Error {
        let offered: Vec<_> = challenges(&self.response).collect();
        let advice = match offered.iter().any(|scheme| scheme.eq_ignore_ascii_case("basic")) {
            true => "; check the user and the password".into(),
            false if offered.is_empty() => String::new(),
            false => format!("; it asks for {} authentication, and Samovar has only Basic", offered.join(" or ")),
        };
        Error::new(format_args!("{} answered {}{advice}", self.server, self.status()))
    }

    pub fn successful(self) -> Result<Self> {
        if self.status().is_success() { Ok(self) } else { Err(self.refusal()) }
    }

    pub fn copy_to(mut self, into: &mut impl Write) -> Result<()> {
        while let Some(piece) = self.next_piece()? {
            into.write_all(piece.as_ref()).map_err(Error::new)?;
        }
        Ok(())
    }

    pub fn bytes(mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(piece) = self.next_piece()? {
            bytes.extend_from_slice(piece.as_ref());
            if bytes.len() as u64 > MAX_WHOLE_BYTES {
                return Err(Error::new(format_args!(
                    "the reply of {} has over {} MiB",
                    self.server,
                    MAX_WHOLE_BYTES >> 20
                )));
            }
        }
        Ok(bytes)
    }

    pub(crate) fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into())
    }

    fn next_piece(&mut self) -> Result<Option<impl AsRef<[u8]> + use<>>> {
        let piece = self.wait.on(async { self.response.chunk().await.map_err(reqwest::Error::without_url) });
        piece.or_explain(|| format!("cannot read the reply of {}", self.server))
    }
}
