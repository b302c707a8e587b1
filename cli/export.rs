//! `samovar export`: the repository as a Kettle file repository.

use std::path::PathBuf;
use std::process::ExitCode;

use samovar_server::Error;

use crate::backup::list_lacking;
use crate::config::Config;
use crate::repository::{Repository, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write; files of the same names are replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    #[command(flatten)]
    repository: Repository,
}

pub fn main(arguments: Arguments, config: &Config) -> ExitCode {
    if let Err(error) = arguments.repository.require_existing() {
        return report(&error);
    }
    arguments.repository.with_server(config, async |server| {
        let session = server.as_system("export");
        let folder = &arguments.folder;
        let lacking = session.backups().lacking_in_files().await?;
        if !lacking.is_empty() {
            eprintln!(
                "WARNING: another secret key has encrypted these, so the files have SAMOVAR-SECRET-MISSING for them"
            );
            list_lacking(&lacking);
            // An earlier export may be the last place that has them.
            if folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
                let cure = "put the original secret.key in the data folder, or export to an empty folder";
                return Err(Error::Setup(format!(
                    "{} has files that would lose their passwords; {cure}",
                    folder.display()
                )));
            }
        }
        println!("Files written to {}: {}.", folder.display(), session.transfer().export(folder).await?);
        Ok(ExitCode::SUCCESS)
    })
}
