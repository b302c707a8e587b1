use samovar_operators::concatenation;
use samovar_runtime::prelude::*;

/// Passes on the rows of several steps with the same fields, one step after the other.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PrioritizeStreams {
    /// The steps, in order.
    #[serde(rename = "steps/step/name")]
    #[schemars(extend("control" = Control::Step))]
    steps: Vec<String>,
}

impl Declared for PrioritizeStreams {
    const ABOUT: About = About::new("PrioritizeStreams", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Merge);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.unites(&self.steps);
    }

    fn streams(&self) -> Vec<&str> {
        self.steps.iter().map(String::as_str).collect()
    }
}

impl TaskStep for PrioritizeStreams {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        if self.steps.is_empty() {
            return Err(Error::new("no step to read from is listed"));
        }
        concatenation(cx, &self.streams())
    }
}
