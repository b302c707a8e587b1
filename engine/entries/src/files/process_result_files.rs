use std::path::Path;

use samovar_operators::folders;
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use super::result_selection::ResultSelection;
use crate::shared::{self, AtLimit, Stamp, SuccessRule, Tally, stamped_path};

/// Copies, moves or deletes the result files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ProcessResultFiles {
    /// What is done with each.
    action: Action,
    #[serde(rename = ".")]
    selection: ResultSelection,
    /// Where they go.
    destination_folder: String,
    /// The target folder is made if it is missing.
    #[serde(rename = "CreateDestinationFolder")]
    makes_folder: bool,
    /// A file that is there already is replaced, and not skipped.
    #[serde(rename = "OverwriteFile")]
    overwrites: bool,
    /// The old name is taken off the result files.
    #[serde(rename = "RemovedSourceFilename")]
    forgets_source: bool,
    /// The new name is added to them.
    #[serde(rename = "AddDestinationFilename")]
    adds_destination: bool,
    #[serde(rename = "./.")]
    stamp: Stamp,
    /// The date goes before the extension, and not after it.
    #[serde(rename = "AddDateBeforeExtension")]
    #[schemars(extend("group" = Group::FileName))]
    before_extension: bool,
    #[serde(rename = "././.")]
    rule: SuccessRule,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    #[default]
    Copy,
    Move,
    Delete,
}

impl Declared for ProcessResultFiles {
    const ABOUT: About = About::new("COPY_MOVE_RESULT_FILENAMES", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File).start(&[("nr_errors_less_than", "10")]);
    const NO_EFFECT: &[&str] = &["foldername"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for ProcessResultFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let folder = (self.action != Action::Delete).then(|| shared::path(cx, &self.destination_folder)).transpose()?;
        for folder in folder.iter() {
            folders::require_folder(folder, self.makes_folder)?;
        }
        let files = self.selection.files(cx, outcome)?;
        self.rule.apply(cx, outcome, AtLimit::Succeeds, |tally| {
            tally.each(&files, |tally, file| {
                match &folder {
                    Some(folder) => self.transfer(cx, file, folder, tally)?,
                    None => folders::delete_file(file).map(|()| _ = tally.outcome.files.remove(file))?,
                }
                tally.done += 1;
                Ok(())
            })
        })
    }
}

impl ProcessResultFiles {
    fn transfer(&self, cx: &EntryContext, file: &Path, folder: &Path, tally: &mut Tally) -> Result<()> {
        let stamp = self.stamp.text(cx, Timestamp::now())?;
        let target = stamped_path(&shared::namesake(folder, file), &stamp, self.before_extension);
        if target.exists() && !self.overwrites {
            return Ok(());
        }
        if self.action == Action::Move {
            folders::move_file(file, &target)
        } else {
            folders::copy_file(file, &target)
        }?;
        if self.forgets_source {
            tally.outcome.files.remove(file);
        }
        if self.adds_destination {
            tally.add_result_file(target);
        }
        Ok(())
    }
}
