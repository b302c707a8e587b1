//! `samovar sync`: the file repository against what is published.

use std::process::ExitCode;

use samovar_server::RepoPath;
use samovar_server::transfer::{Direction, Synchronise};

use crate::config::Config;
use crate::repository::{Repository, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders of the repository
    #[arg(default_value = "/", value_parser = RepoPath::new)]
    paths: Vec<RepoPath>,
    /// Write what is published; a file that was changed is kept under replaced/
    #[arg(long, conflicts_with = "to_repository")]
    to_files: bool,
    /// Save the files as new versions, without publishing them
    #[arg(long)]
    to_repository: bool,
    #[command(flatten)]
    repository: Repository,
}

pub fn main(Arguments { paths, to_files, to_repository, repository }: Arguments, config: &Config) -> ExitCode {
    if let Err(error) = repository.require_existing() {
        return report(&error);
    }
    repository.with_server(config, async |server| {
        let session = server.as_system("sync");
        let differences = session.transfer().differences().await?;
        for difference in differences.iter().filter(|it| paths.iter().any(|path| it.path.is_within(path))) {
            println!("{:<13}{}", difference.drift.as_str(), difference.path);
        }
        if to_files || to_repository {
            let direction = if to_files { Direction::ToFiles } else { Direction::ToRepository };
            println!("Files evened out: {}.", session.transfer().synchronise(&Synchronise { direction, paths }).await?);
        }
        Ok(ExitCode::SUCCESS)
    })
}
