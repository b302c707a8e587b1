use samovar_runtime::prelude::*;

/// Ends the job with an error. The branches still to come do not run; a calling job goes on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Abort {
    /// What the log says. It may hold variables.
    message: String,
}

impl Declared for Abort {
    const ABOUT: About = About::new("ABORT", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Stop);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for Abort {
    const ABORTS: bool = true;

    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        cx.stop().stop();
        Err(Error::new(if self.message.is_empty() {
            "the job is aborted".to_owned()
        } else {
            cx.resolve(&self.message)
        }))
    }
}
