//! `samovar import`: saves files, or a Kettle repository, in the repository and publishes them.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use samovar_carte::repositories::{self, Storage};
use samovar_engine::{KettleHome, Variables, parse_properties};
use samovar_server::moving::{KettleImport, KettleImported, KettleRequest};
use samovar_server::transfer::{Bundle, Import, Imported, is_kettle_home};
use samovar_server::{Error, RepoPath, Result, Session};

use crate::config::Config;
use crate::repository::{Repository, UNREADABLE, report};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder, a zip, Kettle's XML export of a repository, or a .kettle folder
    #[arg(required_unless_present = "kettle_repository", conflicts_with = "kettle_repository")]
    path: Option<PathBuf>,
    /// Kettle's database repository, at postgres://, mysql://, oracle:// or sqlserver://USER:PASSWORD@HOST:PORT/NAME, at
    /// sqlite:FILE, or at a jdbc: URL. The password may be in SAMOVAR_KETTLE_PASSWORD instead
    #[arg(long, value_name = "URL")]
    kettle_repository: Option<String>,
    /// Which repository of a .kettle folder to take, if it has several
    #[arg(long, value_name = "NAME", conflicts_with = "kettle_repository")]
    rep: Option<String>,
    /// Have the server import a database repository again this often; 0 ends that
    #[arg(long, value_name = "SECONDS")]
    every: Option<i64>,
    /// Take a database repository's files also where they were changed, moved or deleted here
    #[arg(long)]
    overwrite: bool,
    /// The repository folder that the contents go to
    #[arg(long, value_name = "/FOLDER", default_value = "/", value_parser = RepoPath::new)]
    to: RepoPath,
    /// What changed, for the history
    #[arg(long, short, default_value = "")]
    message: String,
    #[command(flatten)]
    repository: Repository,
}

/// What there is to import, read as far as that needs no server.
#[derive(Default)]
struct Sources {
    database: Option<KettleImport>,
    files: Option<Bundle>,
    /// What a `.kettle` folder holds itself.
    home: Option<Bundle>,
}

pub fn main(arguments: Arguments, config: &Config) -> ExitCode {
    match sources(&arguments, config) {
        Ok(sources) => arguments.repository.with_server(config, async |server| {
            Ok(summarise(&import(sources, &arguments, &server.as_system("import")).await?))
        }),
        Err(error) => report(&error),
    }
}

fn sources(arguments: &Arguments, config: &Config) -> Result<Sources> {
    let Arguments { to, message, overwrite, every, .. } = arguments;
    let mut sources = Sources::default();
    let overwrite = *overwrite;
    let every_seconds = *every;
    let storage = match (&arguments.path, arguments.kettle_repository.clone()) {
        (Some(path), _) if is_kettle_home(path) => {
            sources.home = Some(Bundle::read(path)?);
            storage_in(path, arguments.rep.as_deref()).map_err(|error| Error::Setup(error.to_string()))?
        }
        (Some(_), _) if arguments.rep.is_some() => return Err(Error::Setup("--rep needs a .kettle folder".into())),
        (Some(path), _) => Some(Storage::Folder(path.clone())),
        (None, url) => {
            let url = url.unwrap_or_default();
            let password = config.kettle_password.clone().unwrap_or_default();
            let request = KettleRequest { url, password, to: to.clone(), overwrite, every_seconds };
            Some(Storage::Database(KettleImport::try_from(request)?.connection))
        }
    };
    match storage {
        Some(Storage::Database(connection)) => {
            sources.database =
                Some(KettleImport { connection, to: to.clone(), message: message.clone(), overwrite, every_seconds });
        }
        _ if overwrite || every.is_some() => {
            return Err(Error::Setup("--every and --overwrite need a database repository".into()));
        }
        Some(Storage::Folder(path)) => sources.files = Some(Bundle::read(&path)?),
        Some(Storage::Server(_)) => {
            return Err(Error::Setup("that repository is a Samovar; use backup and restore".into()));
        }
        None => {}
    }
    Ok(sources)
}

/// That of the repository which the folder's `repositories.xml` names, if it names any.
fn storage_in(home: &Path, name: Option<&str>) -> samovar_engine::Result<Option<Storage>> {
    let file = home.join("repositories.xml");
    let all = if file.is_file() {
        repositories::Repository::all_in(&file, &KettleHome::from_environment())?
    } else {
        Vec::new()
    };
    let chosen = match (name, &all[..]) {
        (None, []) => return Ok(None),
        (None, [only]) => Some(only),
        (name, _) => all.iter().find(|it| name.is_some_and(|name| name.to_lowercase() == it.name().to_lowercase())),
    };
    let names = all.iter().map(|it| format!("[{}]", it.name())).collect::<Vec<_>>().join(", ");
    let unclear =
        || samovar_engine::Error::new(format_args!("choose a repository with --rep; {} has {names}", file.display()));
    let properties = parse_properties(&std::fs::read(home.join("kettle.properties")).unwrap_or_default())?;
    chosen.ok_or_else(unclear)?.storage(&Variables::from_iter(properties)).map(Some)
}

/// Also returns the variables that were set.
async fn import(sources: Sources, arguments: &Arguments, session: &Session) -> Result<(KettleImported, Vec<String>)> {
    let mut moved = match &sources.database {
        Some(import) => session.onboarding().import_from(import).await?,
        None => KettleImported::default(),
    };
    let mut all_variables = Vec::new();
    let is_alone = sources.database.is_none() && sources.files.is_none();
    for (mut bundle, is_needed) in
        [(sources.files, true), (sources.home, is_alone)].into_iter().filter_map(|(it, needed)| Some((it?, needed)))
    {
        // As in Kettle, a repository's connections win over those of shared.xml.
        let taken: Vec<_> = moved.saved.iter().map(|file| &file.path).chain(&moved.unchanged).cloned().collect();
        bundle.leave_out(&arguments.to, &taken);
        if bundle.is_empty() && !is_needed {
            continue;
        }
        let import = Import { to: arguments.to.clone(), message: &arguments.message, publish: true, replace: true };
        let Imported { saved, refused, variables } = session.transfer().import(bundle, import).await?;
        let (changed, same): (Vec<_>, Vec<_>) = saved.into_iter().partition(|file| file.changed);
        moved.saved.extend(changed);
        moved.unchanged.extend(same.into_iter().map(|file| file.path));
        moved.refused.extend(refused);
        all_variables.extend(variables);
    }
    Ok((moved, all_variables))
}

fn summarise(
    (KettleImported { saved, unchanged, refused, gone, users }, variables): &(KettleImported, Vec<String>),
) -> ExitCode {
    refused.iter().for_each(|error| _ = report(error));
    gone.iter().for_each(|path| println!("No longer in Kettle, and kept here: {path}"));
    let slaves = saved.iter().filter(|file| file.is_new_slave()).map(|file| file.path.to_string()).collect();
    for (title, names) in [
        ("Slave servers that are not contacted until someone tests them or sends them a run", &slaves),
        ("Variables set", variables),
        ("Users added to the group kettle, with no role yet", users),
    ] {
        if !names.is_empty() {
            println!("{title}: {}.", names.join(", "));
        }
    }
    println!("Published: {} new or changed, {} unchanged. Left out: {}.", saved.len(), unchanged.len(), refused.len());
    if refused.is_empty() { ExitCode::SUCCESS } else { UNREADABLE.into() }
}
