//! `samovar readiness`: which jobs run here, and what stops the others.

use std::io::{self, Write};
use std::process::ExitCode;

use samovar_server::moving::{Blocker, Departure, DepartureInFile, Obstacle, Readiness};
use samovar_server::{Error, RepoPath};

use crate::config::Config;
use crate::repository::{Repository, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder or a job of the repository
    #[arg(default_value = "/", value_parser = RepoPath::new)]
    path: RepoPath,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    repository: Repository,
}

pub fn main(Arguments { path, json, repository }: &Arguments, config: &Config) -> ExitCode {
    if let Err(error) = repository.require_existing() {
        return report(&error);
    }
    repository.with_server(config, async |server| {
        let readiness = server.as_system("readiness").onboarding().readiness(path).await?;
        if readiness.jobs.is_empty() {
            return Err(Error::NoDocument(format!("job or transformation at {path}")));
        }
        let out = &mut io::stdout().lock();
        // A reader that has seen enough, such as `head`, does not change the answer.
        _ = if *json { writeln!(out, "{}", serde_json::json!(readiness)) } else { print(&readiness, out) };
        Ok(u8::from(readiness.ready < readiness.jobs.len()).into())
    })
}

fn print(Readiness { ready, blockers, jobs }: &Readiness, out: &mut impl Write) -> io::Result<()> {
    for job in jobs {
        writeln!(out, "{:<9}{}", if job.ready { "ready" } else { "blocked" }, job.path)?;
        for Obstacle { cause, what, file, place } in &job.obstacles {
            let place = if place.is_empty() { String::new() } else { format!(" [{place}]") };
            writeln!(out, "           {} {what}, in {file}{place}", cause.as_str())?;
        }
        for DepartureInFile { file, departure } in &job.departures {
            let Departure { name, place, detail, .. } = departure;
            writeln!(out, "           departs from Kettle: {name}, in {file} [{place}]: {detail}")?;
        }
        job.unfollowed.iter().try_for_each(|call| writeln!(out, "           not followed: {call}"))?;
    }
    if !blockers.is_empty() {
        writeln!(out, "\nBlocks  Alone  Cause")?;
    }
    for Blocker { cause, what, jobs, alone } in blockers {
        writeln!(out, "{jobs:>6} {alone:>6}  {:<11}{what}", cause.as_str())?;
    }
    writeln!(out, "\n{ready} of {} run natively", jobs.len())
}
