use samovar_operators::concatenation;
use samovar_runtime::prelude::*;

/// Passes on all rows of one step, and then those of another with the same fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AppendStreams {
    /// The step whose rows come first.
    #[schemars(extend("inject" = "HEAD_STEP", "control" = Control::Step, "hop" = HopRole::Input))]
    head_name: String,
    /// The step whose rows come after them.
    #[schemars(extend("inject" = "TAIL_STEP", "control" = Control::Step, "hop" = HopRole::Input))]
    tail_name: String,
}

impl Declared for AppendStreams {
    const ABOUT: About = About::new("Append", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Merge);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.unites([&self.head_name, &self.tail_name]);
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.head_name, &self.tail_name]
    }
}

impl TaskStep for AppendStreams {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        concatenation(cx, &self.streams())
    }
}
