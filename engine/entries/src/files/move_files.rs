use std::path::{Path, PathBuf};

use samovar_operators::folders;
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use super::transfer::Transfer;
use crate::shared::{self, AtLimit, Stamp, SuccessRule, Tally, stamped_path};

/// Moves or renames files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MoveFiles {
    #[serde(rename = ".")]
    transfer: Transfer,
    /// Files from subfolders all go to the destination itself.
    #[serde(rename = "DoNotKeepFolderStructure")]
    flat: bool,
    #[serde(rename = "./.")]
    stamp: Stamp,
    /// The date goes before the extension, and not after it.
    #[serde(rename = "AddDateBeforeExtension")]
    #[schemars(extend("group" = Group::FileName))]
    before_extension: bool,
    /// What happens when the destination is there already. `delete_file` deletes the source, and `move_file` moves it
    /// to the spare folder.
    iffileexists: Clash,
    /// The spare folder.
    #[serde(rename = "destinationFolder")]
    spare_folder: String,
    /// The spare folder is made if it is missing.
    create_move_to_folder: bool,
    /// Adds the date to a name in the spare folder.
    #[schemars(extend("group" = Group::FileName))]
    add_moved_date: bool,
    /// Adds the time to it.
    #[schemars(extend("group" = Group::FileName))]
    add_moved_time: bool,
    /// Adds the time, in a format of your own, to a name in the spare folder.
    #[serde(rename = "SpecifyMoveFormat")]
    #[schemars(extend("group" = Group::FileName))]
    has_moved_format: bool,
    /// A Java date pattern.
    #[schemars(extend("control" = Control::Mask, "group" = Group::FileName))]
    moved_date_time_format: String,
    /// In the spare folder, the date goes before the extension, and not after it.
    #[serde(rename = "AddMovedDateBeforeExtension")]
    #[schemars(extend("group" = Group::FileName))]
    moved_before_extension: bool,
    /// What happens when the name is taken in the spare folder too.
    ifmovedfileexists: Clash,
    /// Nothing is moved or deleted.
    simulate: bool,
    #[serde(rename = "././.")]
    rule: SuccessRule,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Clash {
    #[default]
    DoNothing,
    OverwriteFile,
    UniqueName,
    DeleteFile,
    MoveFile,
    Fail,
}

impl Declared for MoveFiles {
    const ABOUT: About = About::new("MOVE_FILES", Category::FileManagement);
    const FORM: Form = Form::new()
        .icon(Icon::File)
        .start(&[("nr_errors_less_than", "10")])
        .spellings(&[("copy_empty_folders", "move_empty_folders")]);

    fn effects(&self) -> Vec<Effect> {
        let mut effects = self.transfer.effects(true);
        effects.extend(Effect::folders([&self.spare_folder]));
        effects
    }
}

impl Entry for MoveFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if matches!(self.iffileexists, Clash::MoveFile) {
            folders::require_folder(&shared::path(cx, &self.spare_folder)?, self.create_move_to_folder)?;
        }
        let lines = self.transfer.lines(cx, outcome)?;
        self.rule.apply(cx, outcome, AtLimit::Succeeds, |tally| {
            tally.each(&lines, |tally, line| self.move_line(cx, line, tally))
        })
    }
}

impl MoveFiles {
    fn move_line(&self, cx: &EntryContext, line: &[String; 3], tally: &mut Tally) -> Result<()> {
        let plan = self.transfer.plan(cx, line, self.flat)?;
        tally.each(&plan.files, |tally, (source, target)| {
            let target = stamped_path(target, &self.stamp.text(cx, Timestamp::now())?, self.before_extension);
            self.move_file(cx, source, target, [self.iffileexists, self.ifmovedfileexists], tally)
        })?;
        for (source, target) in plan.folders.iter().rev().filter(|_| !self.simulate) {
            folders::make_folder(target)?;
            // A folder with a file that had to stay stays too.
            _ = std::fs::remove_dir(source);
        }
        Ok(())
    }

    /// `clashes` says what to do if `target` is taken, and then if the name in the spare folder is.
    fn move_file(
        &self,
        cx: &EntryContext,
        source: &Path,
        target: PathBuf,
        clashes: [Clash; 2],
        tally: &mut Tally,
    ) -> Result<()> {
        let target = match clashes[0] {
            _ if !target.exists() => target,
            Clash::OverwriteFile => target,
            Clash::DoNothing => return Ok(()),
            Clash::Fail => return Err(Error::new(format_args!("{} is there already", target.display()))),
            Clash::UniqueName => {
                let stamp = cx.time_text("ddMMyyyy_HHmmssSSS", Timestamp::now())?;
                let unique = stamped_path(&target, &stamp, self.moved_before_extension);
                return self.move_file(cx, source, unique, [Clash::UniqueName; 2], tally);
            }
            Clash::MoveFile => {
                return self.move_file(cx, source, self.spare_place(cx, &target)?, [clashes[1], Clash::Fail], tally);
            }
            Clash::DeleteFile if self.simulate || source == target => return Ok(()),
            Clash::DeleteFile => return folders::delete_file(source).map(|()| tally.done += 1),
        };
        cx.log().detailed(format_args!("Moving {} to {}", source.display(), target.display()));
        if !self.simulate {
            folders::move_file(source, &target)?;
        }
        if self.transfer.adds_to_result && !matches!(self.iffileexists, Clash::DoNothing | Clash::Fail) {
            tally.add_result_file(target);
        }
        tally.done += 1;
        Ok(())
    }

    fn spare_place(&self, cx: &EntryContext, target: &Path) -> Result<PathBuf> {
        let add_date = self.add_moved_date;
        let add_time = self.add_moved_time;
        let has_format = self.has_moved_format;
        let stamp = Stamp { add_date, add_time, has_format, format: self.moved_date_time_format.clone() };
        let place = shared::namesake(&shared::path(cx, &self.spare_folder)?, target);
        Ok(stamped_path(&place, &stamp.text(cx, Timestamp::now())?, self.moved_before_extension))
    }
}
