//! The repository, scheduler, runs and accounts; knows no HTML.
//!
//! A [`Server`] is a handle on the SQL repository. A [`Session`] is one user with their rights, and its [`subjects`] read
//! and change the repository for them. A [`Daemon`] fires the schedules and runs what is queued. The web role and the
//! daemon meet only in the database.

pub mod accounts;
pub mod alerts;
mod backup;
pub mod consent;
mod daemon;
mod db;
mod demo;
pub mod design;
mod disk;
mod entities;
mod error;
mod health;
pub mod jobs;
pub mod lineage;
pub mod moving;
mod named;
mod network;
pub mod overview;
mod path;
pub mod repository;
pub mod runs;
pub mod schedules;
mod secrets;
pub mod settings;
pub mod slaves;
pub mod subjects;
#[cfg(test)]
mod testing;
mod text;
pub mod texts;
mod time;
pub mod transfer;
mod upgrade;
mod work;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use samovar_runtime::Engine;
use samovar_workers::Workers;
use tokio::sync::Notify;

pub use accounts::{Role, Session};
pub use daemon::{DEFAULT_MAX_RUNS, Daemon, DaemonOptions};
pub use error::{Error, Result};
pub use network::Network;
pub use path::RepoPath;
pub use subjects::Anonymous;
pub use time::Time;
pub use work::tasks;

/// Where a repository is, and how its jobs are run.
#[derive(Default)]
pub struct ServerOptions {
    pub data: PathBuf,
    /// The repository's URL; by default it is the SQLite one in the data folder.
    pub database: Option<String>,
    /// By default it is in the data folder.
    pub secret_key: Option<String>,
    /// The data folder and the repository are added to what these hide.
    pub workers: samovar_workers::Options,
}

/// A handle on one repository; cheap to clone.
#[derive(Clone)]
pub struct Server {
    db: db::Database,
    engine: Engine,
    workers: Workers,
    has_sandbox: bool,
    data: Arc<PathBuf>,
    /// Its folders are made when it is first needed.
    mirror: Arc<OnceLock<daemon::Mirror>>,
    palette: Arc<OnceLock<design::Palette>>,
    key: secrets::Key,
    throttle: Arc<accounts::Throttle>,
    /// Spares a daemon in this process the wait for its next look at the database.
    changed: Arc<Notify>,
    last_write: Arc<health::LastWrite>,
}

impl Server {
    /// Opens the repository, and brings its schema up to date.
    pub async fn open(options: ServerOptions, engine: Engine) -> Result<Self> {
        let ServerOptions { data, database, secret_key, mut workers } = options;
        samovar_databases::choose_tls_provider();
        let data = disk::create_private_folder(&data)?;
        let key = secrets::Key::of(secret_key, &data)?;
        let db = match &database {
            Some(url) => db::Database::connect(url, db::FORMAT).await?,
            None => db::Database::in_file(&data.join("repository.db"), db::FORMAT).await?,
        };
        workers.hidden.extend(work::secret_places(&data, database.as_deref()));
        let server = Self {
            db,
            palette: Arc::default(),
            has_sandbox: workers.has_sandbox,
            workers: Workers::new(&engine, workers),
            engine,
            mirror: Arc::default(),
            data: data.into(),
            key,
            throttle: Arc::default(),
            changed: Arc::default(),
            last_write: Arc::default(),
        };
        // A command that names a database may have made a key of its own just now.
        server.finish_upgrade(database.is_none()).await?;
        server.complete_index().await?;
        Ok(server)
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    pub fn workers(&self) -> &Workers {
        &self.workers
    }

    /// Closes the connections, which lets SQLite fold its journal into the one file.
    pub async fn close(self) {
        self.db.close().await;
    }
}

/// Runs work that would hold up the other tasks on a thread of its own.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::internal)?
}

/// For login providers and alerts. It follows no redirect, which could take a secret elsewhere.
fn http_client() -> Result<reqwest::Client> {
    let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
    client.timeout(std::time::Duration::from_secs(15)).build().map_err(Error::internal)
}

/// A request's failure with its causes, and without its address, which may hold a token.
fn http_failure(error: reqwest::Error) -> String {
    with_causes(&error.without_url())
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

/// Tells a refusal in a list, such as an import's, as its sentence.
fn as_sentences<S: serde::Serializer>(errors: &[Error], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(errors.iter().map(Error::to_string))
}
