//! A slave server, be it Samovar or Kettle, and the calls to it.

use std::{fmt, io::Read, time::Duration};

use regex::Regex;
use reqwest::{StatusCode, Url, header::CONTENT_TYPE};
use samovar_runtime::{Error, Result, Variables, decrypt_password, document::Element, encrypt_password};
use serde::{Deserialize, Serialize};

use crate::{
    http,
    protocol::{self, Health, MAX_BODY_BYTES, tag},
};

/// For a question that the server answers from memory.
pub(crate) const QUICK: Duration = Duration::from_secs(10);

/// A `<slaveserver>`, with its variables replaced.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SlaveServer {
    pub name: String,
    pub host: String,
    pub port: String,
    /// A path before `/kettle`.
    pub web_app: String,
    pub user: String,
    pub password: String,
    pub proxy_host: String,
    pub proxy_port: String,
    /// A regular expression, or names with `*` between `|`.
    pub non_proxy_hosts: String,
    pub is_master: bool,
    pub uses_tls: bool,
}

/// Why a call failed.
pub(crate) enum Fault {
    /// No answer came, so asking again may help.
    Silence(Error),
    Refusal(Error),
}

impl From<Fault> for Error {
    fn from((Fault::Silence(error) | Fault::Refusal(error)): Fault) -> Self {
        error
    }
}

/// A content type, and the bytes.
pub(crate) type Body = (&'static str, Vec<u8>);

pub(crate) fn xml_body(root: &Element) -> Body {
    ("text/xml;charset=UTF-8", protocol::to_bytes(root))
}

impl fmt::Display for SlaveServer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "the slave server [{}] at {}:{}", self.name, self.host, self.port)
    }
}

impl SlaveServer {
    pub fn read(element: &Element, variables: &Variables) -> Self {
        let text = |name| variables.resolve(element.text_at(name)).trim().to_owned();
        Self {
            name: element.text_at("name").to_owned(),
            host: text("hostname"),
            port: text("port"),
            web_app: text("webAppName"),
            user: text("username"),
            password: decrypt_password(&variables.resolve(&decrypt_password(element.text_at("password")))),
            proxy_host: text("proxy_hostname"),
            proxy_port: text("proxy_port"),
            non_proxy_hosts: text("non_proxy_hosts"),
            is_master: element.flag_at("master"),
            uses_tls: element.flag_at("sslMode"),
        }
    }

    pub fn write(&self) -> Element {
        let tags = [
            tag("name", &self.name),
            tag("hostname", &self.host),
            tag("port", &self.port),
            tag("webAppName", &self.web_app),
            tag("username", &self.user),
            tag("password", encrypt_password(&self.password)),
            tag("proxy_hostname", &self.proxy_host),
            tag("proxy_port", &self.proxy_port),
            tag("non_proxy_hosts", &self.non_proxy_hosts),
            Element::flag("master", self.is_master),
            Element::flag("sslMode", self.uses_tls),
        ];
        Element::holding("slaveserver", tags)
    }

    pub fn health(&self) -> Result<Health> {
        Ok(Health::read(&self.ask("status", &[], None, QUICK)?))
    }

    /// Asks the server itself to end.
    pub fn shut_down(&self) -> Result<()> {
        self.ask("stopCarte", &[], None, QUICK)?;
        Ok(())
    }

    /// The address of the proxy that calls go through, if any.
    pub fn proxy(&self) -> Option<String> {
        let matches =
            |pattern: &str| Regex::new(&format!("(?i)^(?:{pattern})$")).is_ok_and(|it| it.is_match(&self.host));
        let with_stars = regex::escape(&self.non_proxy_hosts).replace(r"\*", ".*").replace(r"\|", "|");
        let is_direct = self.proxy_host.is_empty() || matches(&self.non_proxy_hosts) || matches(&with_stars);
        (!is_direct).then(|| format!("http://{}:{}", self.proxy_host, self.proxy_port))
    }

    fn url(&self, endpoint: &str) -> Result<Url> {
        let scheme = if self.uses_tls { "https" } else { "http" };
        let host = if self.host.contains(':') {
            format!("[{}]", self.host.trim_matches(['[', ']']))
        } else {
            self.host.clone()
        };
        let url = Url::parse(&format!("{scheme}://{host}:{}/", self.port)).ok().filter(|url| url.path() == "/");
        let mut url = url.ok_or_else(|| Error::new("that is not a host and a port"))?;
        let prefix: String =
            self.web_app.split('/').filter(|name| !name.is_empty()).flat_map(|name| ["/", name]).collect();
        url.set_path(&format!("{prefix}/kettle/{endpoint}/"));
        Ok(url)
    }

    /// The reply's XML. A `<webresult>` that says `ERROR` is a refusal.
    pub(crate) fn ask(
        &self,
        endpoint: &str,
        query: &[(&str, &str)],
        body: Option<Body>,
        time_limit: Duration,
    ) -> Result<Element, Fault> {
        let bytes = self.call(endpoint, query, body, time_limit)?;
        let reply = protocol::parse(&bytes, "its reply").map_err(|error| self.refusal(error))?;
        if reply.is_named("webresult") && reply.text_at("result") != "OK" {
            return Err(self.refusal(reply.text_at("message").trim()));
        }
        Ok(reply)
    }

    pub(crate) fn call(
        &self,
        endpoint: &str,
        query: &[(&str, &str)],
        body: Option<Body>,
        time_limit: Duration,
    ) -> Result<Vec<u8>, Fault> {
        let prepared = http::client(self.proxy().as_deref()).and_then(|client| Ok((client, self.url(endpoint)?)));
        let (client, url) = prepared.map_err(|error| self.refusal(error))?;
        let request = match body {
            Some((kind, bytes)) => client.post(url).header(CONTENT_TYPE, kind).body(bytes),
            None => client.get(url),
        };
        let request = request.query(query).query(&[("xml", "Y")]).basic_auth(&self.user, Some(&self.password));
        let silence = |error: Error| Fault::Silence(error.context(format_args!("{self} does not answer")));
        let response = request.timeout(time_limit).send().map_err(http::failure).map_err(silence)?;
        let status = response.status();
        let mut bytes = Vec::new();
        response.take(MAX_BODY_BYTES as u64).read_to_end(&mut bytes).map_err(Error::new).map_err(silence)?;
        match status {
            StatusCode::OK => Ok(bytes),
            StatusCode::UNAUTHORIZED => Err(self.refusal(format_args!("it refuses the login of [{}]", self.user))),
            StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT => {
                Err(silence(Error::new(status)))
            }
            _ => Err(match Element::parse(&bytes).ok().filter(|reply| reply.is_named("webresult")) {
                Some(reply) => self.refusal(reply.text_at("message")),
                None => self.refusal(format_args!("it answers {endpoint} with {status}")),
            }),
        }
    }

    fn refusal(&self, cause: impl fmt::Display) -> Fault {
        Fault::Refusal(Error::new(cause).context(self))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_spellings_of_the_pattern_pass_the_proxy_by() {
        let proxy = |host: &str, pattern: &str| {
            let proxy_host = "gate".into();
            let proxy_port = "3128".into();
            SlaveServer {
                host: host.into(),
                non_proxy_hosts: pattern.into(),
                proxy_host,
                proxy_port,
                ..Default::default()
            }
            .proxy()
        };
        assert_eq!(proxy("etl1.lan", r"etl\d\.lan"), None);
        assert_eq!(proxy("ETL1.lan", "localhost|*.lan"), None);
        assert_eq!(proxy("etl1.example", "localhost|*.lan").as_deref(), Some("http://gate:3128"));
        assert!(proxy("etl1.lan", "").is_some());
    }
}
