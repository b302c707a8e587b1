use samovar_runtime::prelude::*;

/// A message box in Spoon. As under Kitchen nobody is asked; the message goes to the log.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MessageBox {
    /// The title.
    titremessage: String,
    /// The message.
    #[schemars(extend("control" = Control::Lines))]
    bodymessage: String,
}

impl Declared for MessageBox {
    const ABOUT: About = About::new("MSGBOX_INFO", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Log);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for MessageBox {
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        cx.log().basic(format_args!("{}: {}", cx.resolve(&self.titremessage), cx.resolve(&self.bodymessage)));
        Ok(true)
    }
}
