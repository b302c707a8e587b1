use std::{collections::HashMap, path::PathBuf, sync::Arc};

use parking_lot::Mutex;
use samovar_files::{Location, each_name, replace_file};
use samovar_operators::{
    archive::Packing,
    folders::{delete_file, move_file},
};
use samovar_runtime::prelude::*;

use crate::named_files::{existing_file, own_path, prepare_target};

/// Puts the file that each row names in a zip archive.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ZipFile {
    /// The field with the file's name.
    #[schemars(extend("control" = Control::Field))]
    sourcefilenamefield: String,
    /// The field with the archive's name.
    #[schemars(extend("control" = Control::Field))]
    targetfilenamefield: String,
    /// An archive from before this run keeps its other entries, and is not replaced.
    overwritezipentry: bool,
    /// The entry has the file's folders in its name.
    keepsourcefolder: bool,
    /// The field with the folder that those start in.
    #[serde(rename = "baseFolderField")]
    #[schemars(extend("control" = Control::Field))]
    base_field: String,
    /// What then happens to the file.
    operation_type: Option<Afterwards>,
    /// The field with the folder that it is moved to.
    #[schemars(extend("control" = Control::Field))]
    movetofolderfield: String,
    /// A missing folder for the archive is made.
    createparentfolder: bool,
    /// The archive is added to the result.
    addresultfilenames: bool,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Afterwards {
    Move,
    Delete,
}

/// The archives that this run has written. Each has a lock, since copies of the step may name the same one.
#[derive(Default)]
struct Archives(Mutex<HashMap<PathBuf, Arc<Mutex<PackedFiles>>>>);

/// The files that this run has put in an archive, by their names inside.
type PackedFiles = HashMap<String, PathBuf>;

impl Declared for ZipFile {
    const ABOUT: About = About::new("ZipFile", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Archive);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.sourcefilenamefield, &self.targetfilenamefield]);
        flow.uses_if(self.keepsourcefolder, &self.base_field);
        flow.uses_if(matches!(self.operation_type, Some(Afterwards::Move)), &self.movetofolderfield);
    }
}

impl TaskStep for ZipFile {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            each_name(&self.sourcefilenamefield, "ZipFile001", cx, io, |name, row, io| {
                let source = existing_file(name, cx)?;
                self.archive(&source, row, cx).and_then(|()| self.clear_away(&source, row, cx))?;
                io.push_row(row.values())
            })
        }))
    }
}

impl ZipFile {
    fn archive(&self, source: &Location, row: Row, cx: &Context) -> Result<()> {
        let target = cx.path(&cx.text(row, &self.targetfilenamefield)?)?;
        let entry = self.entry(source, row, cx)?;
        prepare_target(&target, self.createparentfolder)?;
        let path = own_path(source)?;
        let archive = cx.execution().extension::<Archives>().0.lock().entry(target.clone()).or_default().clone();
        let mut packed = archive.lock();
        let is_replaced_again = !self.overwritezipentry && !packed.is_empty();
        if is_replaced_again && cx.accepts(&departures::REPLACED_ARCHIVE, format_args!("[{}]", target.display())) {
            packed.clear();
        }
        if let Some(other) = packed.get(&entry).filter(|other| *other != path) {
            return Err(Error::new(format_args!(
                "[{source}] would replace [{}] as [{entry}] in [{}]; keep the source folders in the names",
                other.display(),
                target.display()
            )));
        }
        if self.addresultfilenames {
            cx.add_result_file(&target);
        }
        let appends = (self.overwritezipentry || !packed.is_empty()) && target.exists();
        let files = [(entry, path.to_owned())];
        let packing = Packing { files: &files, keep: appends.then_some(&*target), level: None };
        replace_file(&target, |file| packing.write(file, cx))?;
        packed.extend(files);
        Ok(())
    }

    fn entry(&self, source: &Location, row: Row, cx: &Context) -> Result<String> {
        if !self.keepsourcefolder {
            return Ok(source.short_name());
        }
        let base = (!self.base_field.is_empty())
            .then(|| cx.text(row, &self.base_field))
            .transpose()?
            .filter(|base| !base.is_empty());
        let base = base.map(|base| cx.path(&base)).transpose()?.unwrap_or_default();
        Ok(source
            .path()
            .strip_prefix(base)
            .unwrap_or(source.path())
            .to_string_lossy()
            .replace('\\', "/")
            .trim_start_matches('/')
            .into())
    }

    fn clear_away(&self, source: &Location, row: Row, cx: &Context) -> Result<()> {
        match self.operation_type {
            None => Ok(()),
            Some(Afterwards::Delete) => delete_file(own_path(source)?),
            Some(Afterwards::Move) => {
                let target = cx.path(&cx.text(row, &self.movetofolderfield)?)?.join(source.short_name());
                prepare_target(&target, true).and_then(|()| move_file(source.path(), &target))
            }
        }
    }
}
