//! `samovar lift`: shared connections from those that files carry.

use std::process::ExitCode;

use samovar_server::RepoPath;

use crate::config::Config;
use crate::repository::{Repository, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of the repository
    #[arg(default_value = "/", value_parser = RepoPath::new)]
    folder: RepoPath,
    /// Only say what would be made
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    repository: Repository,
}

pub fn main(Arguments { folder, dry_run, repository }: &Arguments, config: &Config) -> ExitCode {
    if let Err(error) = repository.require_existing() {
        return report(&error);
    }
    repository.with_server(config, async |server| {
        let session = server.as_system("lift");
        let embedded = match dry_run {
            true => session.onboarding().embedded_connections(folder).await?,
            false => session.onboarding().lift_connections(folder).await?,
        };
        embedded.lifts.iter().for_each(|lift| println!("{} serves {} files", lift.path, lift.files.len()));
        for variants in &embedded.differing {
            let files: Vec<&str> = variants.files.iter().map(RepoPath::as_str).collect();
            println!(
                "[{}] does not mean the same to all files in its folder, and stays in {}",
                variants.name,
                files.join(", ")
            );
        }
        println!("Shared connections {}: {}.", if *dry_run { "to make" } else { "made" }, embedded.lifts.len());
        Ok(ExitCode::SUCCESS)
    })
}
