//! What the steps that call a URL for each row share.

use std::{
    io::Read,
    time::{Duration, Instant},
};

use reqwest::{StatusCode, Url, header};
use samovar_files::each_row;
use samovar_remote::http::{Client, Reply, Request, Settings, parse_url};
use samovar_runtime::{
    files::{MAX_WHOLE_BYTES, gunzipped},
    prelude::*,
    values::Charset,
};
use serde_json::Value as Json;

/// The URL, the way to it, and the new fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Calling {
    /// The URL.
    url: String,
    /// A field has the URL instead.
    #[serde(rename = "urlInField")]
    url_in_field: bool,
    /// The field with the URL.
    #[serde(rename = "urlField")]
    #[schemars(extend("control" = Control::Field))]
    url_field: String,
    /// The user, for Basic authentication. A proxy gets the same login.
    #[serde(rename = "httpLogin")]
    user: String,
    /// The password.
    #[serde(rename = "httpPassword")]
    #[schemars(extend("control" = Control::Password))]
    password: String,
    /// An HTTP proxy's name.
    #[serde(rename = "proxyHost")]
    pub proxy_host: String,
    /// The proxy's port; 8080 by default.
    #[serde(rename = "proxyPort")]
    proxy_port: String,
    /// The milliseconds to wait for a connection; empty or -1 for no limit.
    #[serde(rename = "connectionTimeout")]
    connect_timeout: String,
    /// The milliseconds that the server may be silent; empty or -1 for no limit.
    #[serde(rename = "socketTimeout", alias = "readTimeout")]
    read_timeout: String,
    /// The new field for the reply's text.
    #[serde(rename = "result/name")]
    #[schemars(extend("control" = Control::Field))]
    body_field: String,
    /// The new field for its status. Without one, a status of 400 or more fails the row.
    #[serde(rename = "result/code")]
    status_field: String,
    /// The new field for the milliseconds until it began.
    #[serde(rename = "result/response_time")]
    time_field: String,
    /// The new field for its headers, as a JSON object.
    #[serde(rename = "result/response_header")]
    headers_field: String,
}

/// How one type of step makes its calls.
pub struct Manner<'a> {
    pub settings: Settings<'a>,
    /// Of a reply that names none.
    pub charset: Charset,
    /// Status 401 is an error, and not a result.
    pub needs_login: bool,
    pub error_code: &'static str,
}

impl Calling {
    pub fn settings(&self) -> Settings<'_> {
        Settings {
            user: &self.user,
            password: &self.password,
            proxy_host: &self.proxy_host,
            proxy_port: &self.proxy_port,
            connect_timeout: &self.connect_timeout,
            read_timeout: &self.read_timeout,
            ..Settings::default()
        }
    }

    pub fn departures(&self) -> Vec<Finding> {
        if !self.status_field.is_empty() {
            return Vec::new();
        }
        vec![Finding::new(&departures::UNSEEN_STATUS, "no field is named for the status")]
    }

    fn added(&self) -> [(&String, Type); 4] {
        [
            (&self.body_field, Type::String),
            (&self.status_field, Type::Integer),
            (&self.time_field, Type::Integer),
            (&self.headers_field, Type::String),
        ]
    }

    /// Sends what `request` makes of each row and its URL, in order, over connections that are kept open.
    pub fn task<'a>(
        &'a self,
        cx: &'a Context,
        input: &Layout,
        manner: Manner<'a>,
        request: impl Fn(Url, Row) -> Result<Request> + 'a,
    ) -> Task<'a> {
        let named = self.added().into_iter().filter(|(name, _)| !name.is_empty());
        Task::new(&input.with(named.map(|(name, kind)| Field::new(cx.resolve(name), kind))), move |io| {
            let client = Client::new(&manner.settings, cx)?;
            each_row(manner.error_code, cx, io, |row| {
                let url =
                    if self.url_in_field { cx.text(row, &cx.resolve(&self.url_field))? } else { cx.resolve(&self.url) };
                let request = request(parse_url(&url)?, row)?;
                let started = Instant::now();
                let reply = client.send(request)?;
                self.values(reply, started.elapsed(), &manner, cx)
            })
        })
    }

    /// The values of the new fields.
    fn values(&self, reply: Reply, time: Duration, manner: &Manner, cx: &Context) -> Result<Vec<Value<'static>>> {
        let status = reply.status();
        if manner.needs_login && status == StatusCode::UNAUTHORIZED {
            return Err(reply.refusal());
        }
        if self.status_field.is_empty() && (status.is_client_error() || status.is_server_error()) {
            cx.refuse(&departures::UNSEEN_STATUS, reply.refusal())?;
        }
        let headers = if self.headers_field.is_empty() { String::new() } else { headers_as_json(&reply, cx)? };
        let body = if self.body_field.is_empty() {
            // The connection can be used again only when the reply has been read.
            reply.copy_to(&mut std::io::sink())?;
            String::new()
        } else {
            text(reply, manner.charset, cx)?
        };
        let values = [body.into(), i64::from(status.as_u16()).into(), (time.as_millis() as i64).into(), headers.into()];
        let named = values.into_iter().zip(self.added()).filter(|(_, (name, _))| !name.is_empty());
        Ok(named.map(|(value, _)| value).collect())
    }

    pub fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.url_in_field, &self.url_field);
        flow.creates([&self.body_field, &self.status_field, &self.time_field, &self.headers_field]);
    }
}

/// The character set in an option; UTF-8 when it is empty.
pub fn charset(option: &str, cx: &Context) -> Result<Charset> {
    cx.charset(if option.is_empty() { "UTF-8" } else { option })
}

/// The one that a `Content-Type` names.
pub fn charset_in(media_type: &str) -> Option<Charset> {
    let name = media_type.to_lowercase().split_once("charset=")?.1.to_owned();
    Charset::named(name.split(';').next()?.trim_matches(['"', ' '])).ok()
}

fn text(reply: Reply, fallback: Charset, cx: &Context) -> Result<String> {
    let charset = reply.header(header::CONTENT_TYPE).and_then(charset_in).unwrap_or(fallback);
    let packing = reply.header(header::CONTENT_ENCODING).unwrap_or_default().to_ascii_lowercase();
    let mut bytes = reply.bytes()?;
    if matches!(packing.as_str(), "br" | "deflate" | "zstd" | "compress") && !bytes.is_empty() {
        return Err(Error::unsupported(format_args!(
            "a reply packed as {packing}; send Accept-Encoding: gzip, or none"
        )));
    }
    let is_packed = matches!(packing.as_str(), "gzip" | "x-gzip");
    if is_packed && !bytes.is_empty() {
        let mut packed =
            gunzipped(Box::new(std::io::Cursor::new(std::mem::take(&mut bytes)))).take(MAX_WHOLE_BYTES + 1);
        if packed.read_to_end(&mut bytes).or_explain(|| "cannot unpack the reply")? as u64 > MAX_WHOLE_BYTES {
            return Err(Error::new(format_args!("the reply unpacks to over {} MiB", MAX_WHOLE_BYTES >> 20)));
        }
    }
    Ok(cx.decode(charset, &bytes, "the reply")?.into())
}

/// A header that comes several times has a list. Names are spelled as `Set-Cookie` is.
fn headers_as_json(reply: &Reply, cx: &Context) -> Result<String> {
    let mut members = serde_json::Map::new();
    for name in reply.headers().keys() {
        let mut values = Vec::new();
        for value in reply.headers().get_all(name) {
            values.push(Json::from(cx.decode(Charset::UTF_8, value.as_bytes(), format_args!("the header {name}"))?));
        }
        let words = name.as_str().split_inclusive('-').map(|word| word[..1].to_uppercase() + &word[1..]);
        members.insert(words.collect(), if values.len() == 1 { values.remove(0) } else { values.into() });
    }
    Ok(Json::Object(members).to_string())
}

/// A header or parameter whose value is in a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Argument {
    /// The field with the value.
    #[schemars(extend("control" = Control::Field))]
    pub name: String,
    /// The name that it is sent under.
    pub parameter: String,
}

impl Argument {
    pub fn pair(&self, row: Row, cx: &Context) -> Result<(String, String)> {
        Ok((cx.resolve(&self.parameter), cx.text(row, &self.name)?))
    }
}
