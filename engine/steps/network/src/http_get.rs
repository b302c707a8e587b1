use reqwest::Method;
use samovar_remote::http::Request;
use samovar_runtime::prelude::*;

use crate::calling::{Argument, Calling, Manner, charset};

/// Gets a URL for each row, and adds the reply. With a field for the status, only 401 is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct HttpGet {
    #[serde(rename = ".")]
    calling: Calling,
    /// The character set of a reply that names none; UTF-8 by default.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// Parameters for the URL's query.
    #[serde(rename = "lookup/arg")]
    parameters: Vec<Argument>,
    /// Headers.
    #[serde(rename = "lookup/header")]
    headers: Vec<Argument>,
}

impl Declared for HttpGet {
    const ABOUT: About = About::new("HTTP", Category::Lookup);
    const NO_EFFECT: &[&str] = &["closeIdleConnectionsTime"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.parameters.iter().chain(&self.headers).map(|argument| &argument.name));
        self.calling.trace(flow);
    }

    fn departures(&self) -> Vec<Finding> {
        self.calling.departures()
    }
}

impl TaskStep for HttpGet {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let settings = self.calling.settings();
        let charset = charset(&self.encoding, cx)?;
        let manner = Manner { settings, charset, needs_login: true, error_code: "HTTP001" };
        Ok(self.calling.task(cx, input, manner, move |url, row| {
            let mut request = Request::new(Method::GET, url);
            for parameter in &self.parameters {
                let (name, value) = parameter.pair(row, cx)?;
                request.url.query_pairs_mut().append_pair(&name, &value);
            }
            for header in &self.headers {
                header.pair(row, cx).and_then(|(name, value)| request.add_header(&name, &value))?;
            }
            Ok(request)
        }))
    }
}
