use samovar_remote::http::Probe;
use samovar_runtime::prelude::*;

/// True when a URL answers with success. Anything else is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WebServiceAvailable {
    /// The URL.
    url: String,
    #[serde(rename = ".")]
    probe: Probe,
}

impl Declared for WebServiceAvailable {
    const ABOUT: About = About::new("WEBSERVICE_AVAILABLE", Category::Conditions);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for WebServiceAvailable {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        self.probe.client(cx)?.probe(&cx.resolve(&self.url)).map(|()| true)
    }
}
