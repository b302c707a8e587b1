use samovar_files::each_row;
use samovar_remote::http::Probe;
use samovar_runtime::prelude::*;

/// Adds whether the URL in a field answers with success.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WebServiceAvailable {
    /// The field with the URL.
    #[serde(rename = "urlField")]
    #[schemars(extend("control" = Control::Field))]
    url_field: String,
    #[serde(rename = ".")]
    probe: Probe,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
}

impl Declared for WebServiceAvailable {
    const ABOUT: About = About::new("WebServiceAvailable", Category::Lookup);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.resultfieldname, [&self.url_field]);
    }
}

impl TaskStep for WebServiceAvailable {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(&input.with([Field::new(cx.resolve(&self.resultfieldname), Type::Boolean)]), move |io| {
            let client = self.probe.client(cx)?;
            each_row("WebServiceAvailable001", cx, io, |row| {
                let url = cx.text(row, &self.url_field)?;
                if url.is_empty() {
                    return Err(Error::new("the URL is empty"));
                }
                let answer = client.probe(&url).inspect_err(|error| cx.log().detailed(error));
                cx.stop().check().map(|()| vec![answer.is_ok().into()])
            })
        }))
    }
}
