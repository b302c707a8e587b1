//! Going on after values that cannot be read, and the files that list them.

use std::collections::BTreeMap;

use samovar_runtime::{files::Location, prelude::*};

use crate::{Listed, replace_file};

/// What happens to a value that does not fit its field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(extend("group" = Group::Faults))]
pub struct FaultOptions {
    /// It becomes null and the step goes on, as it does without a required file.
    #[schemars(extend("inject" = "IGNORE_ERRORS"))]
    pub error_ignored: bool,
    /// With errors ignored, a row with a faulty value is left out.
    #[schemars(extend("inject" = "ERROR_LINES_SKIPPED"))]
    pub error_line_skipped: bool,
    /// A folder for a file that lists the numbers of such lines.
    #[schemars(extend("inject" = "LINE_NR_FILES_TARGET_DIR"))]
    line_number_files_destination_directory: String,
    /// The extension of the file that lists the numbers of faulty lines.
    #[schemars(extend("inject" = "LINE_NR_FILES_EXTENTION", "start" = "line"))]
    line_number_files_extension: String,
    /// A folder for a note on each required file that is missing.
    #[schemars(extend("inject" = "ERROR_FILES_TARGET_DIR"))]
    error_line_files_destination_directory: String,
    /// The extension of the note on a missing file.
    #[schemars(extend("inject" = "ERROR_FILES_EXTENTION", "start" = "error"))]
    error_line_files_extension: String,
    /// Kettle copies the faulty lines there. Samovar does not, but `compare` runs Kettle too.
    #[schemars(skip)]
    bad_line_files_destination_directory: String,
}

impl FaultOptions {
    /// The files that were found, unless a missing one is an error.
    pub fn accept(&self, listed: Listed, cx: &Context) -> Result<Vec<Location>> {
        if !self.error_ignored {
            return listed.complete();
        }
        for file in &listed.missing {
            cx.note(&departures::IGNORED_ERROR, Error::new(format_args!("the required file [{file}] is missing")))?;
            let folder = &self.error_line_files_destination_directory;
            let extension = &self.error_line_files_extension;
            write_note(folder, &file.short_name(), extension, "This file does not exist\n", cx)?;
        }
        Ok(listed.files)
    }

    pub fn lists_lines(&self) -> bool {
        self.error_ignored && !self.line_number_files_destination_directory.is_empty()
    }

    pub fn effects(&self) -> Vec<Effect> {
        let folders = [
            &self.bad_line_files_destination_directory,
            &self.error_line_files_destination_directory,
            &self.line_number_files_destination_directory,
        ];
        folders.into_iter().filter(|folder| !folder.is_empty()).cloned().map(Effect::FaultFolder).collect()
    }
}

/// The numbers of the faulty lines of one file, by its sheet.
#[derive(Default)]
pub struct FaultFiles(BTreeMap<String, String>);

impl FaultFiles {
    pub fn add(&mut self, options: &FaultOptions, sheet: &str, line: usize) {
        if options.lists_lines() {
            *self.0.entry(sheet.into()).or_default() += &format!("{line}\n");
        }
    }

    pub fn write(self, options: &FaultOptions, file: &Location, cx: &Context) -> Result<()> {
        self.0.iter().try_for_each(|(sheet, lines)| {
            let name =
                [file.short_name(), sheet.replace(['/', '\\'], "_")].join(if sheet.is_empty() { "" } else { "_" });
            write_note(
                &options.line_number_files_destination_directory,
                &name,
                &options.line_number_files_extension,
                lines,
                cx,
            )
        })
    }
}

fn write_note(folder: &str, name: &str, extension: &str, text: &str, cx: &Context) -> Result<()> {
    if folder.is_empty() || cx.execution().request().options.is_preview {
        return Ok(());
    }
    let time = cx.time_text("ddMMyyyy-HHmmss", cx.execution().started())?;
    let path = cx.path(&cx.resolve(folder))?.join(format!("{name}.{time}.{extension}").trim_end_matches('.'));
    crate::make_parent(&path)?;
    cx.add_result_file(&path);
    replace_file(&path, |file| std::io::Write::write_all(file, text.as_bytes()).map_err(Error::new))
}
