//! What several entries share.

mod log_file;
mod stamp;
mod tally;

use std::path::{Path, PathBuf};

pub use log_file::LogFile;
use samovar_operators::folders::Wildcard;
use samovar_runtime::{FileRole, files::Location, prelude::*};
pub use stamp::{Stamp, stamped, stamped_path};
pub use tally::{AtLimit, SuccessRule, Tally};

/// The path in an option that may hold variables. An empty one would be the working folder, and is an error.
pub fn path(cx: &EntryContext, option: &str) -> Result<PathBuf> {
    given_path(cx, &cx.resolve(option))
}

/// Like [`path`], for a name whose variables have been replaced.
pub fn given_path(cx: &EntryContext, name: &str) -> Result<PathBuf> {
    cx.path(not_blank(name)?)
}

/// Like [`path`], for a file that may be on another machine.
pub fn locate(cx: &EntryContext, option: &str) -> Result<Location> {
    cx.locate(not_blank(&cx.resolve(option))?)
}

/// Like [`path`], for something that is only read, and is found in any letter case.
pub fn input_path(cx: &EntryContext, option: &str) -> Result<PathBuf> {
    cx.input_path(not_blank(&cx.resolve(option))?)
}

fn not_blank(name: &str) -> Result<&str> {
    if name.trim().is_empty() { Err(Error::new("a file or folder name is empty")) } else { Ok(name) }
}

/// The place in `folder` that has the name of `file`.
pub fn namesake(folder: &Path, file: &Path) -> PathBuf {
    folder.join(file.file_name().unwrap_or_default())
}

/// A name that goes into an archive or to a server as text, where it must be the same name.
pub fn require_text_name(name: &Path, cx: &EntryContext) -> Result<()> {
    if name.to_str().is_some() {
        return Ok(());
    }
    cx.refuse(&departures::UNDECODABLE_BYTES, Error::new(format_args!("the name {} is not UTF-8", name.display())))
}

pub fn add_result_file(cx: &EntryContext, outcome: &mut Outcome, path: PathBuf) {
    outcome.files.insert(path, cx.result_file(FileRole::General));
}

/// The lines of an entry's table: its own, with their variables replaced, or the first fields of each result row.
pub fn lines<'a, const N: usize>(
    cx: &EntryContext,
    result_rows: Option<&Outcome>,
    own: impl IntoIterator<Item = [&'a String; N]>,
) -> Result<Vec<[String; N]>> {
    let Some(outcome) = result_rows else {
        return Ok(own.into_iter().map(|line| line.map(|text| cx.resolve(text))).collect());
    };
    let line = |row: Row| {
        let mut texts = std::array::from_fn(|_| String::new());
        for (field, slot) in texts.iter_mut().enumerate().take(row.batch.layout().len()) {
            *slot = cx.text_at(row, field)?;
        }
        Ok(texts)
    };
    outcome.each_row().map(line).collect()
}

/// False, with a line in the log that says why. Unlike an error, it does not fail a job that ends here.
pub fn false_because(cx: &EntryContext, reason: impl std::fmt::Display) -> Result<bool> {
    cx.log().basic(reason);
    Ok(false)
}

/// The answer of a check. Kettle before 5 counted a false one as an error, and a switch brings that back.
pub fn checked(cx: &EntryContext, outcome: &mut Outcome, answer: bool) -> Result<bool> {
    if !answer && cx.variables().is_on("KETTLE_COMPATIBILITY_SET_ERROR_ON_SPECIFIC_JOB_ENTRIES") {
        outcome.fail(Error::new(format_args!("the check [{}] is false", cx.name())));
    }
    Ok(answer)
}

/// A line of a table of files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Selection {
    /// A file, or a folder.
    pub name: String,
    /// For a folder, a regular expression that a file's whole name must match.
    filemask: String,
}

impl Selection {
    /// See [`lines`].
    pub fn lines(cx: &EntryContext, result_rows: Option<&Outcome>, own: &[Self]) -> Result<Vec<[String; 2]>> {
        lines(cx, result_rows, own.iter().map(|line| [&line.name, &line.filemask]))
    }
}

/// The result files whose names match.
pub fn result_files(outcome: &Outcome, wildcard: &Wildcard) -> Result<Vec<PathBuf>> {
    outcome
        .files
        .keys()
        .filter_map(|file| wildcard.admits(file).map(|admits| admits.then(|| file.clone())).transpose())
        .collect()
}
