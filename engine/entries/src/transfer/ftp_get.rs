use std::path::{Path, PathBuf};

use samovar_operators::folders;
use samovar_remote::{Ftp, inside};
use samovar_runtime::{files::FileSystem, prelude::*, values::jiff::Timestamp};

use super::ftp_server::FtpServer;
use crate::shared::{self, AtLimit, Stamp, SuccessRule, Tally};

/// Gets files from an FTP server. A copy takes its name only when it is whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtpGet {
    #[serde(rename = ".")]
    server: FtpServer,
    /// Bytes come as they are. Otherwise the line ends of text files are converted.
    binary: bool,
    /// The server's folder.
    #[serde(alias = "FTPSdirectory")]
    ftpdirectory: String,
    /// A regular expression that a file's whole name must match.
    wildcard: String,
    /// The local folder.
    targetdirectory: String,
    #[serde(rename = "./.")]
    stamp: Stamp,
    /// The date goes before the extension.
    #[serde(rename = "AddDateBeforeExtension")]
    #[schemars(extend("group" = Group::FileName))]
    stamps_before_extension: bool,
    /// A local file is not replaced.
    only_new: bool,
    /// What happens to a file whose local namesake is not to be replaced.
    #[serde(rename = "ifFileExists")]
    existing: Existing,
    /// Each file is then deleted on the server.
    remove: bool,
    /// Each file is then moved on the server.
    movefiles: bool,
    /// The server's folder that files are moved to, which may be relative to the one that they are in.
    movetodirectory: String,
    /// The folder to move to is made if it is missing.
    createmovefolder: bool,
    /// The files are added to the result; on by default.
    isaddresult: OnByDefault,
    #[serde(rename = "././.")]
    success: SuccessRule,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Existing {
    #[default]
    #[serde(rename = "ifFileExistsSkip")]
    Skip,
    #[serde(rename = "ifFileExistsCreateUniq")]
    Rename,
    #[serde(rename = "ifFileExistsFail")]
    Fail,
}

impl Declared for FtpGet {
    const ABOUT: About = About::new("FTP", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for FtpGet {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let local = shared::path(cx, &self.targetdirectory)?;
        folders::require_folder(&local, false)?;
        let server = self.server.connect(self.binary, cx)?;
        let folder = cx.resolve(&self.ftpdirectory).replace('\\', "/");
        let names = super::chosen(cx, &server, &folder, &self.wildcard, None)?;
        if names.is_empty() {
            self.server.require_encodable(&self.wildcard, cx)?;
        }
        let moved_to = (self.movefiles && !self.remove).then(|| self.move_folder(&server, &folder, cx)).transpose()?;
        outcome.files_retrieved = 0;
        self.success.apply(cx, outcome, AtLimit::Succeeds, |tally| {
            tally.each(names, |tally, name| {
                let Some(target) = self.target(&local, &name, cx)? else { return Ok(()) };
                super::download(&server, &folder, &name, &target)?;
                self.count(target, tally);
                match &moved_to {
                    Some(other) => server
                        .rename(&inside(&folder, &name), &inside(other, &name))
                        .or_explain(|| format!("cannot move [{name}]")),
                    None if self.remove => super::delete(&server, &folder, &name),
                    None => Ok(()),
                }
            })
        })
    }
}

impl FtpGet {
    fn move_folder(&self, server: &Ftp, from: &str, cx: &EntryContext) -> Result<String> {
        let folder = match cx.resolve(&self.movetodirectory).replace('\\', "/") {
            name if name.is_empty() => return Err(Error::new("the folder to move the files to is not named")),
            name if name.starts_with('/') => name,
            name => inside(from, &name),
        };
        server.require_folder(&folder, self.createmovefolder).map(|()| folder)
    }

    /// None for a file to skip.
    fn target(&self, folder: &Path, name: &str, cx: &EntryContext) -> Result<Option<PathBuf>> {
        let name = shared::stamped(name, &self.stamp.text(cx, Timestamp::now())?, self.stamps_before_extension);
        let target = folder.join(&name);
        match self.existing {
            _ if !self.only_new || !target.exists() => Ok(Some(target)),
            Existing::Skip => Ok(None),
            Existing::Fail => Err(Error::new(format_args!("{} is there already", target.display()))),
            Existing::Rename => {
                let now = cx.time_text("yyyyMMddHHmmssSSS", Timestamp::now())?;
                Ok(Some(folder.join(shared::stamped(&name, &now, true))))
            }
        }
    }

    fn count(&self, file: PathBuf, tally: &mut Tally) {
        tally.done += 1;
        tally.outcome.files_retrieved += 1;
        if self.isaddresult.is_on() {
            tally.add_result_file(file);
        }
    }
}

/// Gets files from an FTP server over TLS. Its certificate must be one that this machine trusts.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtpsGet {
    #[serde(rename = ".")]
    get: FtpGet,
}

impl Declared for FtpsGet {
    const ABOUT: About = About::new("FTPS_GET", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for FtpsGet {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        self.get.run(cx, outcome)
    }
}
