use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, Url, header};
use samovar_remote::http::{Request, Settings};
use samovar_runtime::prelude::*;

use crate::calling::{Calling, Manner, charset, charset_in};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Calls a URL for each row, and adds the reply. With a field for the status, no status is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Rest {
    #[serde(rename = ".")]
    calling: Calling,
    /// `GET`, which is the default, `POST`, `PUT`, `PATCH`, `DELETE`, `HEAD` or `OPTIONS`.
    method: String,
    /// A field has the method instead.
    #[serde(rename = "dynamicMethod")]
    method_in_field: bool,
    /// The field with the method.
    #[serde(rename = "methodFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    method_field: String,
    /// The field with the body, for the methods that take one.
    #[serde(rename = "bodyField")]
    #[schemars(extend("control" = Control::Field))]
    body_field: String,
    /// The body's type, unless a header gives it.
    #[serde(rename = "applicationType")]
    media_type: MediaType,
    /// Headers.
    #[serde(rename = "headers/header")]
    headers: Vec<Named>,
    /// Parameters for the URL's query.
    #[serde(rename = "parameters/parameter")]
    parameters: Vec<Named>,
    /// Parameters that follow the URL's path, each after a semicolon.
    #[serde(rename = "matrixParameters/matrixParameter")]
    matrix_parameters: Vec<Named>,
    /// With a proxy, the login goes to the server too before it asks. Without one it always does.
    preemptive: bool,
    /// A JKS or PEM file with more certificates to trust.
    #[serde(rename = "trustStoreFile")]
    trust_store: String,
    /// Any certificate is trusted.
    #[serde(rename = "ignoreSsl")]
    trusts_any: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Named {
    /// The field with the value.
    #[schemars(extend("control" = Control::Field))]
    field: String,
    /// The name that it is sent under.
    #[schemars(extend("control" = Control::Field))]
    name: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum MediaType {
    #[default]
    #[serde(rename = "TEXT PLAIN")]
    Plain,
    Xml,
    Json,
    #[serde(rename = "OCTET STREAM")]
    Bytes,
    Xhtml,
    #[serde(rename = "FORM URLENCODED")]
    Form,
    #[serde(rename = "ATOM XML")]
    Atom,
    #[serde(rename = "SVG XML")]
    Svg,
    #[serde(rename = "TEXT XML")]
    TextXml,
}

impl MediaType {
    fn header(self) -> &'static str {
        match self {
            Self::Plain => "text/plain",
            Self::Xml => "application/xml",
            Self::Json => "application/json",
            Self::Bytes => "application/octet-stream",
            Self::Xhtml => "application/xhtml+xml",
            Self::Form => "application/x-www-form-urlencoded",
            Self::Atom => "application/atom+xml",
            Self::Svg => "application/svg+xml",
            Self::TextXml => "text/xml",
        }
    }
}

impl Declared for Rest {
    const ABOUT: About = About::new("Rest", Category::Lookup);
    const NO_EFFECT: &[&str] = &["trustStorePassword"];

    fn effects(&self) -> Vec<Effect> {
        let only_reads = !self.method_in_field && ["", "GET", "HEAD", "OPTIONS"].contains(&&*self.method);
        if only_reads { Vec::new() } else { vec![Effect::Other] }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.method_in_field, &self.method_field);
        flow.uses([&self.body_field]);
        flow.uses(self.headers.iter().chain(&self.parameters).chain(&self.matrix_parameters).map(|named| &named.field));
        self.calling.trace(flow);
    }

    fn departures(&self) -> Vec<Finding> {
        self.calling.departures()
    }
}

impl TaskStep for Rest {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let settings = Settings {
            is_preemptive: self.preemptive || cx.resolve(&self.calling.proxy_host).is_empty(),
            trust_store: &self.trust_store,
            trusts_any: self.trusts_any,
            ..self.calling.settings()
        };
        let manner = Manner { settings, charset: charset("", cx)?, needs_login: false, error_code: "Rest001" };
        Ok(self.calling.task(cx, input, manner, move |url, row| self.request(url, row, cx)))
    }
}

impl Rest {
    fn request(&self, mut url: Url, row: Row, cx: &Context) -> Result<Request> {
        let method = self.method(row, cx)?;
        if !matches!(method, Method::HEAD | Method::OPTIONS) {
            for parameter in &self.matrix_parameters {
                url.set_path(&format!("{};{}", url.path(), parameter.encoded(row, cx)?));
            }
            for parameter in &self.parameters {
                let before = url.query().filter(|query| !query.is_empty()).map(|query| format!("{query}&"));
                url.set_query(Some(&(before.unwrap_or_default() + &parameter.encoded(row, cx)?)));
            }
        }
        let mut request = Request::new(method, url);
        for Named { field, name } in &self.headers {
            request.add_header(&cx.resolve(name), &cx.text(row, &cx.resolve(field))?)?;
        }
        if matches!(request.method, Method::GET | Method::HEAD | Method::OPTIONS) {
            return Ok(request);
        }
        request.default_type(self.media_type.header())?;
        let body = self.body(&request, row, cx)?;
        Ok(request.with_body(body))
    }

    fn method(&self, row: Row, cx: &Context) -> Result<Method> {
        if self.method.is_empty() && !self.method_in_field {
            return Ok(Method::GET);
        }
        let name = if self.method_in_field {
            cx.text(row, &cx.resolve(&self.method_field))?
        } else {
            cx.resolve(&self.method)
        };
        let known =
            [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE, Method::HEAD, Method::OPTIONS];
        known
            .into_iter()
            .find(|method| method == &*name)
            .ok_or_else(|| Error::new(format_args!("[{name}] is not an HTTP method")))
    }

    fn body(&self, request: &Request, row: Row, cx: &Context) -> Result<Vec<u8>> {
        let field = cx.resolve(&self.body_field);
        if field.is_empty() {
            return Ok(Vec::new());
        }
        if let Value::Binary(bytes) = row.get(row.batch.layout().index(&field)?) {
            return Ok(bytes.into());
        }
        let named =
            request.headers.get(header::CONTENT_TYPE).and_then(|media_type| charset_in(media_type.to_str().ok()?));
        Ok(cx.encode(named.unwrap_or(charset("", cx)?), &cx.text(row, &field)?, "the body")?.into())
    }
}

impl Named {
    fn encoded(&self, row: Row, cx: &Context) -> Result<String> {
        let name = cx.resolve(&self.name);
        let value = cx.text(row, &cx.resolve(&self.field))?;
        Ok(format!("{}={}", utf8_percent_encode(&name, RESERVED), utf8_percent_encode(&value, RESERVED)))
    }
}
