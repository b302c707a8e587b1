use samovar_operators::folders::Wildcard;
use samovar_runtime::prelude::*;

use crate::shared::{self, Selection};

/// Adds files to the result files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddResultFiles {
    /// The first two fields of each result row take the place of the list.
    arg_from_previous: bool,
    /// Files in subfolders are added too.
    include_subfolders: bool,
    /// The result files are emptied first.
    delete_all_before: bool,
    #[serde(rename = "fields/field")]
    files: Vec<Selection>,
}

impl Declared for AddResultFiles {
    const ABOUT: About = About::new("ADD_RESULT_FILENAMES", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for AddResultFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if self.delete_all_before {
            outcome.files.clear();
        }
        let files = |[name, wildcard]: &[String; 2]| {
            Wildcard::new(wildcard)?.files(&shared::given_path(cx, name)?, self.include_subfolders)
        };
        let lines = Selection::lines(cx, self.arg_from_previous.then_some(outcome), &self.files)?;
        let found: Vec<_> = lines.iter().map(files).collect();
        for file in found.iter().flatten().flatten() {
            shared::add_result_file(cx, outcome, file.clone());
        }
        found.into_iter().try_for_each(|files| files.map(drop)).map(|()| true)
    }
}
