use samovar_operators::folders;
use samovar_runtime::{files::Location, prelude::*};

use super::{remote_copy, transfer::Transfer};
use crate::shared;

/// Copies files. A copy takes its name only when it is whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CopyFiles {
    #[serde(rename = ".")]
    transfer: Transfer,
    /// A file that is there already is replaced, and not skipped.
    overwrite_files: bool,
    /// Each file that was copied is deleted.
    remove_source_files: bool,
}

impl Declared for CopyFiles {
    const ABOUT: About = About::new("COPY_FILES", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] =
        &["fields/field/source_configuration_name", "fields/field/destination_configuration_name"];

    fn effects(&self) -> Vec<Effect> {
        self.transfer.effects(self.remove_source_files)
    }
}

impl Entry for CopyFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        for line in self.transfer.lines(cx, outcome)? {
            if let Err(error) = self.copy(cx, &line, outcome) {
                cx.stop().check()?;
                cx.log().error(&error);
                outcome.fail(error);
            }
        }
        Ok(outcome.errors == 0)
    }
}

impl CopyFiles {
    fn copy_remote(&self, cx: &EntryContext, files: Vec<(Location, Location)>, outcome: &mut Outcome) -> Result<()> {
        for (source, target) in files.iter().filter(|(_, target)| self.overwrite_files || target.facts().is_none()) {
            remote_copy::copy(source, target)?;
            self.remove_source_files.then(|| source.delete_file()).transpose()?;
            if self.transfer.adds_to_result {
                shared::add_result_file(cx, outcome, target.path().into());
            }
        }
        Ok(())
    }

    fn copy(&self, cx: &EntryContext, line: &[String; 3], outcome: &mut Outcome) -> Result<()> {
        if let Some(files) = self.transfer.remote_plan(cx, line)? {
            return self.copy_remote(cx, files, outcome);
        }
        let plan = self.transfer.plan(cx, line, false)?;
        for (_, folder) in plan.folders.iter() {
            folders::make_folder(folder)?;
        }
        for (source, target) in plan.files.into_iter().filter(|(_, target)| self.overwrite_files || !target.exists()) {
            cx.stop().check()?;
            if target.exists() && source.canonicalize().ok() == target.canonicalize().ok() {
                return Err(Error::new(format_args!("{} would be copied onto itself", source.display())));
            }
            folders::copy_file(&source, &target)?;
            if self.remove_source_files {
                folders::delete_file(&source)?;
            }
            if self.transfer.adds_to_result {
                shared::add_result_file(cx, outcome, target);
            }
        }
        Ok(())
    }
}
