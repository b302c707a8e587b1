use samovar_operators::folders::{Wildcard, delete_file};
use samovar_runtime::prelude::*;

use super::remote_copy;
use crate::shared::Selection;

/// Deletes files, and leaves the folders. One that is not there is no fault.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFiles {
    /// The first two fields of each result row take the place of the list.
    arg_from_previous: bool,
    /// Files in subfolders are deleted too.
    include_subfolders: bool,
    #[serde(rename = "fields/field")]
    files: Vec<Selection>,
}

impl Declared for DeleteFiles {
    const ABOUT: About = About::new("DELETE_FILES", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        if self.arg_from_previous {
            return vec![Effect::Other];
        }
        Effect::folders(self.files.iter().map(|file| &file.name))
    }
}

impl Entry for DeleteFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let lines = Selection::lines(cx, self.arg_from_previous.then_some(outcome), &self.files)?;
        for [name, wildcard] in lines.iter().filter(|[name, _]| !name.trim().is_empty()) {
            let place = cx.locate(name)?;
            if place.remote().is_some() {
                let found = place
                    .facts()
                    .map(|_| remote_copy::files(&place, &Wildcard::new(wildcard)?, self.include_subfolders));
                for (file, _) in found.transpose()?.iter().flatten() {
                    file.delete_file()?;
                }
                continue;
            }
            let path = cx.path(name)?;
            if path.exists() {
                let files = Wildcard::new(wildcard)?.files(&path, self.include_subfolders)?;
                for file in files.iter() {
                    cx.stop().check().and_then(|()| delete_file(file))?;
                }
            }
        }
        Ok(true)
    }
}
