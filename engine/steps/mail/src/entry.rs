use std::path::{Path, PathBuf};

use samovar_operators::folders::replace_file;
use samovar_runtime::{Counts, FileRole, files::Location, prelude::*};

use crate::{
    letter::{Letter, attach_files},
    server::Server,
};

/// How many of the job's last entries a report lists.
const REPORTED_ENTRIES: usize = 100;

/// Sends a mail, with a report on the job so far and its result files. The text is always UTF-8.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MailEntry {
    #[serde(rename = ".")]
    server: Server,
    #[serde(rename = "./.")]
    letter: Letter,
    /// Attaches result files.
    #[schemars(extend("group" = Group::Attachments))]
    include_files: bool,
    /// The kinds of result files to attach.
    #[serde(rename = "filetypes/filetype")]
    roles: Vec<FileRole>,
    /// The attached files go in one archive.
    #[schemars(extend("group" = Group::Attachments))]
    zip_files: bool,
    /// The archive's name.
    #[schemars(extend("group" = Group::Attachments))]
    zip_name: String,
}

impl Declared for MailEntry {
    const ABOUT: About = About::new("MAIL", Category::Mail);
    const FORM: Form = Form::new().icon(Icon::Mail);
    const NO_EFFECT: &[&str] = &["encoding"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for MailEntry {
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let report = if self.letter.only_comment { String::new() } else { report(cx, outcome) };
        outcome.clear_errors();
        let mut downloads = Vec::new();
        let mut files = Vec::new();
        for file in self.files(outcome, cx)? {
            if file.remote().is_none() {
                files.push(file.path().to_owned());
                continue;
            }
            let folder = tempfile::tempdir().or_explain(|| format!("cannot fetch {file}"))?;
            files.push(download(&file, folder.path())?);
            downloads.push(folder);
        }
        let attachments = attach_files(&files, self.zip_files.then(|| cx.resolve(&self.zip_name)).as_deref(), cx)?;
        let lookup = |option: &str| Ok(cx.resolve(option));
        self.server.send(self.letter.write(&report, attachments, &lookup, cx)?, &lookup, cx).map(|()| true)
    }
}

impl MailEntry {
    /// The result files to attach.
    fn files(&self, outcome: &Outcome, cx: &EntryContext) -> Result<Vec<Location>> {
        if !self.include_files {
            return Ok(Vec::new());
        }
        let mut files = Vec::new();
        let mut missing = Vec::new();
        for (path, _) in outcome.files.iter().filter(|(_, file)| self.roles.contains(&file.role)) {
            let file = Location::of_result_file(path, cx)?;
            match file.facts() {
                Some(facts) if facts.is_folder => {}
                Some(_) => files.push(file),
                None => missing.push(file),
            }
        }
        let gone = missing.first().map(|file| Error::new(format_args!("the result file {file} is not there")));
        match gone {
            Some(error) if files.is_empty() => cx.refuse(&departures::MISSING_ATTACHMENT, error)?,
            // A file stays among the result files when a later entry packs it and deletes it.
            Some(error) => cx.note(&departures::RESULT_FILE_GONE, error)?,
            None if files.is_empty() => {
                cx.note(&departures::NOTHING_TO_ATTACH, Error::new("no result file is of the kinds to attach"))?
            }
            None => {}
        }
        Ok(files)
    }
}

fn download(file: &Location, folder: &Path) -> Result<PathBuf> {
    let path = folder.join(file.short_name());
    replace_file(&path, |copy| std::io::copy(&mut file.open()?, copy).map(drop).or_explain(|| file.reading()))?;
    Ok(path)
}

fn report(cx: &EntryContext, outcome: &Outcome) -> String {
    let Counts { read, written, input, output, updated, rejected, .. } = outcome.lines;
    let mut lines = vec![
        format!("Job: {}", cx.execution().name()),
        format!("Entry: {}", cx.name()),
        format!(
            "Previous result: {}, with {} errors and exit status {}",
            outcome.success, outcome.errors, outcome.exit_status
        ),
        format!(
            "Lines: {read} read, {written} written, {input} input, {output} output, {updated} updated, {rejected} rejected"
        ),
    ];
    lines.extend(
        outcome.error.iter().map(|error| format!("First error: [{}] {error}", error.step().unwrap_or_default())),
    );
    lines.push("\nEntries so far:".into());
    let entries = cx.execution().entries();
    let latest = entries[entries.len().saturating_sub(REPORTED_ENTRIES)..].iter();
    lines.extend(latest.filter_map(|entry| Some(format!("  {}: {}", entry.name, entry.result?))));
    lines.join("\n")
}
