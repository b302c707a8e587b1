use samovar_operators::folders::Wildcard;
use samovar_runtime::prelude::*;

use crate::shared;

/// True when a folder holds no file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FolderIsEmpty {
    /// The folder.
    foldername: String,
    /// Files in its subfolders count too.
    include_subfolders: bool,
    /// Only files that match the wildcard count.
    specify_wildcard: bool,
    /// A regular expression on a file's whole name.
    wildcard: String,
}

impl Declared for FolderIsEmpty {
    const ABOUT: About = About::new("FOLDER_IS_EMPTY", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Folder);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for FolderIsEmpty {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let folder = shared::input_path(cx, &self.foldername)?;
        if !folder.is_dir() {
            return Err(Error::new(format_args!("there is no folder {}", folder.display())));
        }
        let wildcard = Wildcard::new(&cx.resolve(if self.specify_wildcard { &self.wildcard } else { "" }))?;
        shared::checked(cx, outcome, wildcard.files(&folder, self.include_subfolders)?.is_empty())
    }
}
