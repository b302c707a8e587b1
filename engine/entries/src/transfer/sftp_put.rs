use samovar_files::Location;
use samovar_operators::folders::{self, Wildcard};
use samovar_remote::{AfterPut, SftpServer};
use samovar_runtime::{files::FileSystem, prelude::*};

use crate::shared;

/// Sends files to an SFTP server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SftpPut {
    #[serde(rename = ".")]
    server: SftpServer,
    /// The local folder.
    localdirectory: String,
    /// A regular expression that a file's whole name must match.
    wildcard: String,
    /// The first field of each result row names a file instead.
    copyprevious: bool,
    /// The result files are sent instead.
    copypreviousfiles: bool,
    /// A folder without any file is no error.
    #[serde(rename = "successWhenNoFile")]
    allows_none: bool,
    /// The server's folder.
    sftpdirectory: String,
    /// The server's folder is made if it is missing.
    #[serde(rename = "createRemoteFolder")]
    makes_folder: bool,
    /// What happens to a file once it is sent.
    aftersftpput: AfterPut,
    /// The folder that it moves to.
    destinationfolder: String,
    /// The folder to move to is made if it is missing.
    createdestinationfolder: bool,
    /// A file that stays is added to the result.
    #[serde(rename = "addFilenameResut")]
    adds_to_result: bool,
    /// Kettle 4's way to delete it.
    #[schemars(skip)]
    remove: bool,
}

impl Declared for SftpPut {
    const ABOUT: About = About::new("SFTPPUT", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for SftpPut {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if (self.copyprevious && outcome.row_count() == 0) || (self.copypreviousfiles && outcome.files.is_empty()) {
            return Ok(true);
        }
        let moved_to =
            (self.aftersftpput == AfterPut::Move).then(|| shared::path(cx, &self.destinationfolder)).transpose()?;
        for folder in moved_to.iter() {
            folders::require_folder(folder, self.createdestinationfolder)?;
        }
        let server = self.server.connect(cx)?;
        let folder = cx.resolve(&self.sftpdirectory);
        server.require_folder(&folder, self.makes_folder)?;
        for file in self.files(cx, outcome)? {
            super::upload(&server, &folder, &file, cx)?;
            match &moved_to {
                Some(folder) => folders::move_file(file.path(), &folder.join(file.short_name()))?,
                None if self.aftersftpput == AfterPut::Delete || self.remove => file.delete_file()?,
                None if self.adds_to_result => shared::add_result_file(cx, outcome, file.path().into()),
                None => {}
            }
        }
        Ok(true)
    }
}

impl SftpPut {
    fn files(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<Location>> {
        let is_named = self.copyprevious || self.copypreviousfiles;
        let mut files =
            if is_named { self.named(cx, outcome)? } else { shared::locate(cx, &self.localdirectory)?.children()? };
        files.retain(|file| file.facts().is_some_and(|facts| !facts.is_folder));
        if files.is_empty() && !self.allows_none {
            return Err(Error::new("there is no file to send"));
        }
        let wildcard = Wildcard::new(&if is_named { String::new() } else { cx.resolve(&self.wildcard) })?;
        let mut chosen = Vec::new();
        for file in files {
            chosen.extend(wildcard.matches(&file.short_name())?.then_some(file));
        }
        chosen.sort();
        chosen.dedup();
        Ok(chosen)
    }

    fn named(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<Location>> {
        let missing = |file: &Location| Error::new(format_args!("{file} is not there"));
        let mut files = Vec::new();
        for [name] in shared::lines(cx, self.copyprevious.then_some(outcome), [])? {
            if name.is_empty() {
                continue;
            }
            let file = cx.locate(&name)?;
            match file.facts() {
                Some(_) => files.push(file),
                None if self.allows_none => cx.note(&departures::IGNORED_ERROR, missing(&file))?,
                None => cx.refuse(&departures::MISSING_SOURCE, missing(&file))?,
            }
        }
        // A file stays among the result files when a later entry packs it and deletes it.
        for path in outcome.files.keys().filter(|_| self.copypreviousfiles) {
            let file = Location::of_result_file(path, cx)?;
            match file.facts() {
                Some(_) => files.push(file),
                None => cx.note(&departures::RESULT_FILE_GONE, missing(&file))?,
            }
        }
        Ok(files)
    }
}
