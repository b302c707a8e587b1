use std::{io::ErrorKind, path::Path};

use samovar_operators::folders;
use samovar_runtime::prelude::*;

use crate::shared;

/// Deletes a file, or an empty folder.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFile {
    /// The file.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The entry is false when the file is not there.
    fail_if_file_not_exists: bool,
}

impl Declared for DeleteFile {
    const ABOUT: About = About::new("DELETE_FILE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.filename)]
    }
}

impl Entry for DeleteFile {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let file = shared::locate(cx, &self.filename)?;
        if file.remote().is_some() && file.facts().is_some() {
            return file.delete_file().map(|()| true);
        }
        let path = if file.remote().is_some() { file.path().into() } else { shared::path(cx, &self.filename)? };
        match path.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return Err(Error::new(error).context(format_args!("cannot look for {}", path.display())));
            }
            Err(_) if self.fail_if_file_not_exists => {
                return shared::false_because(cx, format_args!("{} is not there", path.display()));
            }
            Err(_) => {}
            Ok(found) if found.is_dir() => delete_if_empty(&path, cx)?,
            Ok(_) => folders::delete_file(&path)?,
        }
        Ok(true)
    }
}

fn delete_if_empty(folder: &Path, cx: &EntryContext) -> Result<()> {
    match std::fs::remove_dir(folder) {
        Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {
            let error = Error::new(format_args!("the folder {} stays, because it is not empty", folder.display()));
            cx.note(&departures::NOTHING_DELETED, error)
        }
        deleted => deleted.or_explain(|| format!("cannot delete the folder {}", folder.display())),
    }
}
