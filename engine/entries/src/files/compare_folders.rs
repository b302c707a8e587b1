use std::path::{Path, PathBuf};

use samovar_operators::folders::{self, Wildcard};
use samovar_runtime::prelude::*;

use super::compare_files::have_same_bytes;
use crate::shared;

/// True when two folders hold the same names, or two files the same bytes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CompareFolders {
    /// One folder.
    #[schemars(extend("control" = Control::File))]
    filename1: String,
    /// The folder to compare with.
    #[schemars(extend("control" = Control::File))]
    filename2: String,
    /// What subfolders hold counts too.
    include_subfolders: bool,
    /// Files must have the same bytes.
    compare_filecontent: bool,
    /// Files must have the same size.
    compare_filesize: bool,
    /// What is compared; `specify` is the files that match the wildcard.
    compareonly: Compared,
    /// A regular expression on a file's whole name.
    wildcard: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Compared {
    #[default]
    All,
    OnlyFiles,
    OnlyFolders,
    Specify,
}

impl Declared for CompareFolders {
    const ABOUT: About = About::new("FOLDERS_COMPARE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::Folder);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for CompareFolders {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let one = shared::input_path(cx, &self.filename1)?;
        let other = shared::input_path(cx, &self.filename2)?;
        if let Some(missing) = [&one, &other].into_iter().find(|path| !path.exists()) {
            return Err(Error::new(format_args!("{} is not there", missing.display())));
        }
        if !(one.is_dir() && other.is_dir()) {
            return Ok(one.is_file() && other.is_file() && have_same_bytes(&one, &other)?);
        }
        let names = self.names(cx, &one)?;
        let mut are_equal = names == self.names(cx, &other)?;
        for name in &names {
            cx.stop().check()?;
            are_equal = are_equal && self.are_alike(&one.join(name), &other.join(name))?;
        }
        Ok(are_equal)
    }
}

impl CompareFolders {
    /// The paths that count, from the folder on.
    fn names(&self, cx: &EntryContext, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut paths = match self.compareonly {
            Compared::Specify => Wildcard::new(&cx.resolve(&self.wildcard))?.files(folder, self.include_subfolders)?,
            Compared::OnlyFiles => Wildcard::default().files(folder, self.include_subfolders)?,
            Compared::All | Compared::OnlyFolders => folders::list(folder, self.include_subfolders)?,
        };
        paths.retain(|path| path.is_dir() || !matches!(self.compareonly, Compared::OnlyFolders));
        Ok(paths.iter().filter_map(|path| path.strip_prefix(folder).ok()).map(Path::to_owned).collect())
    }

    fn are_alike(&self, one: &Path, other: &Path) -> Result<bool> {
        if one.is_dir() || other.is_dir() {
            return Ok(one.is_dir() == other.is_dir());
        }
        let size = |path: &Path| path.metadata().map(|found| found.len()).or_explain(|| path.display());
        Ok((!self.compare_filesize || size(one)? == size(other)?)
            && (!self.compare_filecontent || have_same_bytes(one, other)?))
    }
}
