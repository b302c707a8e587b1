use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use reqwest::{Method, Url};
use samovar_remote::http::Request;
use samovar_runtime::{prelude::*, values::Charset};

use crate::calling::{Argument, Calling, Manner, charset};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'*').remove(b' ');

/// Posts to a URL for each row, and adds the reply. With a field for the status, only 401 is an error. The body's type
/// is `text/xml` unless a header gives it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HttpPost {
    #[serde(rename = ".")]
    calling: Calling,
    /// The character set of the body, and of a reply that names none; UTF-8 by default.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// The field with the body. It takes the place of any parameters.
    #[serde(rename = "requestEntity")]
    body_field: String,
    /// The body's field names a file to post.
    postafile: bool,
    /// Headers, and parameters for the body.
    #[serde(rename = "lookup/arg")]
    arguments: Vec<BodyArgument>,
    /// Parameters that, as in Kettle, also go in the body, and take the place of those above.
    #[serde(rename = "lookup/query")]
    queries: Vec<Argument>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct BodyArgument {
    #[serde(rename = ".")]
    argument: Argument,
    /// The argument is a header.
    header: bool,
}

impl Declared for HttpPost {
    const ABOUT: About = About::new("HTTPPOST", Category::Lookup);
    const NO_EFFECT: &[&str] = &["closeIdleConnectionsTime"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.body_field]);
        flow.uses(self.arguments.iter().map(|own| &own.argument).chain(&self.queries).map(|argument| &argument.name));
        self.calling.trace(flow);
    }

    fn departures(&self) -> Vec<Finding> {
        self.calling.departures()
    }
}

impl TaskStep for HttpPost {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let settings = self.calling.settings();
        let charset = charset(&self.encoding, cx)?;
        let manner = Manner { settings, charset, needs_login: true, error_code: "HTTPPOST001" };
        Ok(self.calling.task(cx, input, manner, move |url, row| self.request(url, row, charset, cx)))
    }
}

impl HttpPost {
    fn request(&self, url: Url, row: Row, charset: Charset, cx: &Context) -> Result<Request> {
        let mut request = Request::new(Method::POST, url).with_body(self.body(row, charset, cx)?);
        for header in self.arguments(true) {
            header.pair(row, cx).and_then(|(name, value)| request.add_header(&name, &value))?;
        }
        request.default_type(&format!("text/xml; charset={}", charset.name())).map(|()| request)
    }

    fn arguments(&self, are_headers: bool) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(move |own| own.header == are_headers).map(|own| &own.argument)
    }

    fn body(&self, row: Row, charset: Charset, cx: &Context) -> Result<Vec<u8>> {
        if !self.body_field.is_empty() {
            let text = cx.text(row, &cx.resolve(&self.body_field))?;
            if self.postafile {
                return cx.locate(&text)?.read();
            }
            return Ok(cx.encode(charset, &text, "the body")?.into());
        }
        let encoded = |text: &str| -> Result<String> {
            let bytes = cx.encode(charset, text, "a parameter")?;
            Ok(percent_encode(&bytes, RESERVED).to_string().replace(' ', "+"))
        };
        let pair = |own: &Argument| {
            let (name, value) = own.pair(row, cx)?;
            Ok(format!("{}={}", encoded(&name)?, encoded(&value)?))
        };
        let pairs: Result<Vec<_>> = if self.queries.is_empty() {
            self.arguments(false).map(pair).collect()
        } else {
            self.queries.iter().map(pair).collect()
        };
        Ok(pairs?.join("&").into())
    }
}
