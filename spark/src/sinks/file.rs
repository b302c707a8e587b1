//! A text file, written in parts in a hidden folder beside it, and then joined and renamed.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader},
    path::{Path, PathBuf},
};

use samovar_runtime::{Error, FileRole, OrExplain, Outcome, Result, Scope, TextSink, document::Element, files};
use tempfile::TempDir;

use super::Staged;
use crate::order::{ATTEMPT, Report};

/// The file's path without its extension, if the step can write in parts.
pub(super) fn target(sink: &TextSink, scope: &Scope) -> Option<PathBuf> {
    let has_plain_lines = scope.charset(&sink.encoding).is_ok_and(|charset| *charset.encode_all("\n") == *b"\n");
    let is_joinable =
        ["", "0"].contains(&scope.resolve(&sink.split_every).trim()) && scope.resolve(&sink.ending).trim().is_empty();
    let place = scope.locate(&scope.resolve(&sink.name)).ok()?;
    (is_joinable && has_plain_lines && place.is_plain() && place.remote().is_none()).then(|| place.path().to_owned())
}

pub(super) struct StagedFile {
    scope: Scope,
    folder: TempDir,
    has_header: bool,
    adds_to_result: bool,
}

impl StagedFile {
    pub fn new(step: &mut Element, sink: &TextSink, scope: Scope) -> Result<Self> {
        let target = target(sink, &scope).ok_or_else(|| Error::new("its file cannot be written in parts"))?;
        let parent = target.parent().unwrap_or(&target);
        let writing = || format!("cannot write in [{}]", parent.display());
        if sink.creates_folder {
            fs::create_dir_all(parent).or_explain(writing)?;
        }
        // Executors may run as another user, so the folder is as open as the one that it is in.
        let folder = tempfile::Builder::new().prefix(".samovar-").tempdir_in(parent).or_explain(writing)?;
        parent.metadata().and_then(|about| fs::set_permissions(&folder, about.permissions())).or_explain(writing)?;
        let name = target.file_name().unwrap_or_default().to_string_lossy();
        (sink.redirect)(step, &format!("{}/${{{ATTEMPT}}}/{name}", files::address(folder.path())));
        Ok(Self { scope, folder, has_header: sink.has_header, adds_to_result: sink.adds_to_result })
    }

    /// A task without rows may have made no file.
    fn part(&self, report: &Report) -> Result<Option<PathBuf>> {
        let folder = self.folder.path().join(&report.attempt);
        let found = fs::read_dir(&folder).into_iter().flatten().flatten().next().map(|entry| entry.path());
        let wrote = report.steps.iter().any(|step| step.name == self.scope.name() && step.counts.output > 0);
        if found.is_none() && wrote {
            let folder = folder.display();
            return Err(Error::new(format_args!(
                "a task wrote to [{folder}], which this machine does not see; share that folder"
            )));
        }
        Ok(found)
    }

    fn join(&self, first: &Path, others: &[PathBuf], target: &Path) -> io::Result<()> {
        let mut whole = File::options().append(true).open(first)?;
        for part in others {
            let mut lines = BufReader::new(File::open(part)?);
            if self.has_header && whole.metadata()?.len() > 0 {
                lines.skip_until(b'\n')?;
            }
            io::copy(&mut lines, &mut whole)?;
        }
        whole.sync_all()?;
        fs::rename(first, target)
    }
}

impl Staged for StagedFile {
    fn commit(&self, reports: &[&Report], outcome: &mut Outcome) -> Result<()> {
        let parts = reports.iter().filter_map(|report| self.part(report).transpose()).collect::<Result<Vec<_>>>()?;
        let Some((first, others)) = parts.split_first() else { return Ok(()) };
        let target = self.folder.path().with_file_name(first.file_name().unwrap_or_default());
        self.join(first, others, &target).or_explain(|| format!("cannot write [{}]", target.display()))?;
        outcome.files.extend(self.adds_to_result.then(|| (target, self.scope.result_file(FileRole::General))));
        Ok(())
    }
}
