use samovar_runtime::prelude::*;

use crate::shared;

/// True when a file or folder is there.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileExists {
    /// The file's name, with no wildcard.
    #[schemars(extend("control" = Control::File))]
    filename: String,
}

impl Declared for FileExists {
    const ABOUT: About = About::new("FILE_EXISTS", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for FileExists {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        Ok(shared::locate(cx, &self.filename)?.facts().is_some())
    }
}
