use samovar_runtime::prelude::*;

use crate::shared;

/// Makes a folder, and those above it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CreateFolder {
    /// The folder.
    foldername: String,
    /// The entry is false when the folder is there already.
    #[serde(rename = "fail_of_folder_exists")]
    fails_if_there: bool,
}

impl Declared for CreateFolder {
    const ABOUT: About = About::new("CREATE_FOLDER", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::Folder);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Folder(self.foldername.clone())]
    }
}

impl Entry for CreateFolder {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let folder = shared::locate(cx, &self.foldername)?;
        if self.fails_if_there && folder.facts().is_some() {
            return shared::false_because(cx, format_args!("{folder} is there already"));
        }
        folder.make_folder().map(|()| true)
    }
}
