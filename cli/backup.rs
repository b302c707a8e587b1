//! `samovar backup` and `samovar restore`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::config::Config;
use crate::repository::{Repository, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// The backup. It does not hold the data folder's secret.key
    file: PathBuf,
    #[command(flatten)]
    repository: Repository,
}

pub fn back_up(Arguments { file, repository }: &Arguments, config: &Config) -> ExitCode {
    if let Err(error) = repository.require_existing() {
        return report(&error);
    }
    repository.with_server(config, async |server| {
        println!("Rows written to {}: {}.", file.display(), server.as_system("backup").backups().back_up(file).await?);
        println!("Keep a copy of the secret key too, in another place: stored secrets cannot be read without it.");
        Ok(ExitCode::SUCCESS)
    })
}

pub fn restore(Arguments { file, repository }: &Arguments, config: &Config) -> ExitCode {
    repository.with_server(config, async |server| {
        let session = server.as_system("restore");
        let (rows, key_fits) = session.backups().restore(file).await?;
        println!("Rows restored: {rows}.");
        if !key_fits {
            eprintln!("WARNING: stored secrets cannot be read until the original secret.key is in the data folder");
            list_lacking(&session.backups().lacking_secrets().await?);
        }
        Ok(ExitCode::SUCCESS)
    })
}

pub fn list_lacking(lines: &[String]) {
    for line in lines {
        eprintln!("  missing: {line}");
    }
}
