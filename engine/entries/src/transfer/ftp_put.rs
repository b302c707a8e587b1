use samovar_operators::folders::{self, Wildcard};
use samovar_runtime::{files::FileSystem, prelude::*};

use super::ftp_server::FtpServer;
use crate::shared;

/// Sends the files of a folder to an FTP server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtpPut {
    #[serde(rename = ".")]
    server: FtpServer,
    /// Bytes go as they are. Otherwise the line ends of text files are converted.
    binary: bool,
    /// The local folder.
    #[serde(rename = "localDirectory")]
    local_folder: String,
    /// A regular expression that a file's whole name must match.
    wildcard: String,
    /// The server's folder.
    #[serde(rename = "remoteDirectory")]
    remote_folder: String,
    /// A file that the server has is skipped.
    only_new: bool,
    /// Each file that was sent is deleted.
    remove: bool,
}

impl Declared for FtpPut {
    const ABOUT: About = About::new("FTP_PUT", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for FtpPut {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let server = self.server.connect(self.binary, cx)?;
        let folder = cx.resolve(&self.remote_folder).replace('\\', "/");
        server.require_folder(&folder, false)?;
        let local = shared::input_path(cx, &self.local_folder)?;
        if !local.is_dir() {
            cx.refuse(&departures::MISSING_SOURCE, Error::new(format_args!("there is no folder {}", local.display())))?;
            return Ok(true);
        }
        let there = if self.only_new { super::chosen(cx, &server, &folder, "", None)? } else { Vec::new() };
        for file in Wildcard::new(&cx.resolve(&self.wildcard))?.files(&local, false)? {
            if there.binary_search(&folders::file_name(&file)).is_err() {
                super::upload(&server, &folder, &file.clone().into(), cx)?;
                if self.remove {
                    folders::delete_file(&file)?;
                }
            }
        }
        Ok(true)
    }
}

/// Sends the files of a folder to an FTP server over TLS. Its certificate must be one that this machine trusts.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtpsPut {
    #[serde(rename = ".")]
    put: FtpPut,
}

impl Declared for FtpsPut {
    const ABOUT: About = About::new("FTPS_PUT", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for FtpsPut {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        self.put.run(cx, outcome)
    }
}
