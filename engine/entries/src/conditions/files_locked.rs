use samovar_operators::folders::{Wildcard, is_locked};
use samovar_runtime::prelude::*;

use crate::shared;

/// True when none of the files is locked by another program.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesLocked {
    /// The first two fields of each result row take the place of the list.
    arg_from_previous: bool,
    /// Files in subfolders count too.
    include_subfolders: bool,
    #[serde(rename = "fields/field")]
    files: Vec<shared::Selection>,
}

impl Declared for FilesLocked {
    const ABOUT: About = About::new("CHECK_FILES_LOCKED", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for FilesLocked {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        for [name, wildcard] in shared::Selection::lines(cx, self.arg_from_previous.then_some(outcome), &self.files)? {
            let path = shared::given_path(cx, &name)?;
            let files = if path.exists() {
                Wildcard::new(&wildcard)?.files(&path, self.include_subfolders)?
            } else {
                Vec::new()
            };
            if let Some(file) = files.iter().find(|file| is_locked(file)) {
                cx.log().basic(format_args!("[{}] is locked", file.display()));
                return Ok(false);
            }
        }
        Ok(true)
    }
}
