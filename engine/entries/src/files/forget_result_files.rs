use samovar_runtime::prelude::*;

use super::result_selection::ResultSelection;

/// Takes names off the result files. The files stay.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ForgetResultFiles {
    #[serde(rename = ".")]
    selection: ResultSelection,
}

impl Declared for ForgetResultFiles {
    const ABOUT: About = About::new("DELETE_RESULT_FILENAMES", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] = &["foldername"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for ForgetResultFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        for file in self.selection.files(cx, outcome)?.iter() {
            _ = outcome.files.remove(file);
        }
        Ok(true)
    }
}
