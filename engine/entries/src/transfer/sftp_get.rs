use samovar_operators::folders;
use samovar_remote::SftpServer;
use samovar_runtime::prelude::*;

use crate::shared;

/// Gets files from an SFTP server. A copy takes its name only when it is whole.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SftpGet {
    #[serde(rename = ".")]
    server: SftpServer,
    /// The server's folder.
    sftpdirectory: String,
    /// A regular expression that a file's whole name must match.
    wildcard: String,
    /// The first field of each result row names a file instead.
    copyprevious: bool,
    /// Each file is then deleted on the server.
    remove: bool,
    /// The local folder.
    targetdirectory: String,
    /// The local folder is made if it is missing.
    createtargetfolder: bool,
    /// The files are added to the result; on by default.
    isaddresult: OnByDefault,
}

impl Declared for SftpGet {
    const ABOUT: About = About::new("SFTP", Category::FileTransfer);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for SftpGet {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if self.copyprevious && outcome.row_count() == 0 {
            return Ok(true);
        }
        let local = shared::path(cx, &self.targetdirectory)?;
        folders::require_folder(&local, self.createtargetfolder)?;
        let server = self.server.connect(cx)?;
        let folder = cx.resolve(&self.sftpdirectory);
        outcome.files_retrieved = 0;
        let rows = self.copyprevious.then_some(&*outcome);
        let names = super::chosen(cx, &server, &folder, &self.wildcard, rows)?;
        for [name] in shared::lines(cx, rows, [])? {
            if !name.is_empty() && names.binary_search(&name).is_err() {
                let error = Error::new(format_args!("the server's folder [{folder}] has no file [{name}]"));
                cx.refuse(&departures::MISSING_SOURCE, error)?;
            }
        }
        for name in names {
            super::download(&server, &folder, &name, &local.join(&name))?;
            outcome.files_retrieved += 1;
            if self.isaddresult.is_on() {
                shared::add_result_file(cx, outcome, local.join(&name));
            }
            self.remove.then(|| super::delete(&server, &folder, &name)).transpose()?;
        }
        Ok(true)
    }
}
