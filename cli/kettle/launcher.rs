//! Pan and Kitchen, as far as finding what to run. Their exit codes are Kettle's, odd ones included.

use std::{fs::File, path::PathBuf, sync::Arc};

use samovar_carte::{
    Unpacked,
    protocol::words,
    repositories::{Opened, Repository},
};
use samovar_engine::{
    Documents, Engine, Error, Files, Level, Log, Result, Variables, decrypt_password, document::Kind, files,
};

use super::{
    USAGE, listing, logging,
    options::{Options, usage},
    running, without_initial_folder,
};
use crate::{
    config::Config,
    progress::Display,
    settings::{EngineSettings, without_flags},
};

pub const FAILED: u8 = 1;
const UNEXPECTED: u8 = 2;
const ONLY_THE_VERSION: u8 = 6;
pub const NOTHING_RAN: u8 = 7;

/// One call of Pan or Kitchen.
pub struct Launch {
    pub kind: Kind,
    pub options: Options,
    pub engine: Engine,
    pub variables: Variables,
    /// Where the command was typed.
    pub folder: PathBuf,
    pub display: Display,
    pub log: Log,
    pub log_file: Option<File>,
}

pub fn main(kind: Kind, words: &[String], config: &Config) -> u8 {
    if without_initial_folder(words).iter().all(|word| word == "--help") {
        println!("{}", usage(kind));
        return USAGE;
    }
    let program = if kind == Kind::Job { "Kitchen" } else { "Pan" };
    let launch = match Launch::new(kind, program, Options::parse(words), config) {
        Ok(launch) => launch,
        Err(error) => {
            Log::console(Level::Error).about(program).error(error);
            return UNEXPECTED;
        }
    };
    if launch.options.get("level").is_some() {
        launch.log.minimal(format_args!("Logging is at level : {:?}", launch.log.level()));
    }
    if launch.options.is_on("version") {
        let version = concat!("Kettle version 8.1.0.0, build Samovar ", env!("CARGO_PKG_VERSION"));
        launch.log.at_level(Level::Basic).basic(version);
        if words.len() == 1 {
            return ONLY_THE_VERSION;
        }
    }
    launch.log.minimal("Start of run.");
    launch.go().unwrap_or_else(|(code, error)| {
        launch.log.at_level(Level::Error).error(error);
        code
    })
}

impl Launch {
    fn new(kind: Kind, program: &str, options: Options, config: &Config) -> Result<Self> {
        let here = std::env::current_dir().unwrap_or_default();
        let engine = without_flags::<EngineSettings>(config)?.engine(config);
        let folder = options.get("initialDir").map_or(here.clone(), |initial| here.join(initial));
        let log_file = logging::log_file(&options, &folder)?;
        let display = Display::new();
        let log = logging::open(&options, &display, log_file.as_ref()).about(program);
        Ok(Self { kind, variables: engine.home().variables()?, options, engine, folder, display, log, log_file })
    }

    /// Kitchen says that nothing ran where Pan says that it failed, or that all is well.
    fn by_program(&self, pan: u8) -> u8 {
        if self.kind == Kind::Job { NOTHING_RAN } else { pan }
    }

    /// An error comes with its exit code.
    fn go(&self) -> Result<u8, (u8, Error)> {
        let nothing_ran = |error| (NOTHING_RAN, error);
        let unloadable = |error| (self.by_program(FAILED), error);
        if self.options.is_on("listrep") {
            return listing::repositories(self).map(|()| self.by_program(0)).map_err(nothing_ran);
        }
        let repository = self.repository().map_err(nothing_ran)?;
        let folder = self.options.get("dir").unwrap_or("/");
        if let Some(repository) = &repository
            && listing::contents(self, repository, folder).map_err(nothing_ran)?
        {
            return Ok(self.by_program(0));
        }
        let short = words(self.kind).short;
        let path = self.options.get(short).map(|name| format!("{}/{name}", folder.trim_end_matches('/')));
        match (repository, path, self.options.get("file")) {
            (Some(Opened::Server(server)), Some(path), _) => {
                running::on_server(self, &server, &path).map_err(nothing_ran)
            }
            (Some(Opened::Local(files)), Some(_), None) if !files.has_folder(folder) => {
                Err(nothing_ran(Error::new(format_args!("the repository has no folder [{folder}]"))))
            }
            (Some(Opened::Local(files)), Some(path), file)
                if file.is_none() || files.open(self.kind, &path).is_ok() =>
            {
                running::here(self, files.open(self.kind, &path).map_err(unloadable)?, files).map_err(unloadable)
            }
            (repository, _, Some(file)) => {
                let (source, _package) =
                    Unpacked::read(&files::mapped(file, &self.variables), &self.folder).map_err(unloadable)?;
                let documents: Arc<dyn Documents> =
                    if let Some(Opened::Local(files)) = repository { files } else { Arc::new(Files) };
                running::here(self, source, documents).map_err(unloadable)
            }
            _ => Err(nothing_ran(Error::new(format_args!(
                "there is nothing to run; give -file, or -rep with -dir and -{short}"
            )))),
        }
    }

    fn repository(&self) -> Result<Option<Opened>> {
        let setting = |option, variable| {
            let given = self.options.get(option).map(String::from).or_else(|| self.variables.get(variable));
            given.or_else(|| std::env::var(variable).ok()).unwrap_or_default()
        };
        let name = setting("rep", "KETTLE_REPOSITORY");
        if name.is_empty() || self.options.is_on("norep") {
            return Ok(None);
        }
        let user = setting("user", "KETTLE_USER");
        let password = decrypt_password(&setting("pass", "KETTLE_PASSWORD"));
        match Repository::named(&name, self.engine.home()) {
            Err(error) if self.options.get("file").is_some() => {
                self.log.warning(format_args!("{error}; the file runs without one"));
                Ok(None)
            }
            found => {
                // The entry that checks the repository reads these.
                self.variables.set("KETTLE_REPOSITORY", &name);
                if !user.is_empty() {
                    self.variables.set("KETTLE_USER", &user);
                }
                found?.open(&user, &password, &self.variables).map(Some)
            }
        }
    }
}
