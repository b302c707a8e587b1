use samovar_runtime::{Level, prelude::*};

/// Writes a message to the log.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteToLog {
    /// The message. It may hold variables.
    #[schemars(extend("control" = Control::Lines))]
    logmessage: String,
    /// The least level at which it shows.
    #[schemars(extend("start" = "Basic", "group" = Group::Log))]
    loglevel: Level,
    /// What the line is said to come from.
    logsubject: String,
}

impl Declared for WriteToLog {
    const ABOUT: About = About::new("WRITE_TO_LOG", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Log);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for WriteToLog {
    /// A job that only reports a failure has still failed.
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let subject = cx.resolve(&self.logsubject);
        let message = cx.resolve(&self.logmessage);
        if !message.is_empty() && self.loglevel != Level::Nothing {
            cx.log().about(if subject.is_empty() { cx.name() } else { &subject }).write(self.loglevel, message);
        }
        Ok(true)
    }
}
