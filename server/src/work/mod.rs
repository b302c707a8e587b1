//! What a server gives to its workers: all that runs a user's document or connects to their database.
//!
//! A worker has neither the repository nor the key. It asks a [`Librarian`] in the server for each document, shared
//! object and folder, and gets what is within its task's [`Reach`].

mod documents;
mod latest;
mod librarian;
mod library;
mod reach;
mod teams;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use samovar_runtime::Stop;
use samovar_workers::{Failure, Handle, Host, Reply, STOP_GRACE, Sandbox, Task, TaskKind, View};
use serde::{Deserialize, Serialize};
use sqlx::sqlite::SqliteConnectOptions;
use tokio::sync::oneshot;

pub(crate) use documents::RunDocuments;
pub(crate) use latest::Latest;
pub(crate) use librarian::{Librarian, Question};
pub(crate) use library::{Ask, Found, Library};
pub(crate) use reach::Reach;
pub(crate) use teams::Teams;

use crate::daemon::Mirror;
use crate::entities::daemon;
use crate::subjects::Administration;
use crate::{Error, RepoPath, Result, Server};

/// What Samovar keeps in folders of the data folder. Any other folder there is its user's.
const OWN_FOLDERS: [&str; 4] = ["files", "files.tmp", "replaced", "journals"];

/// Every kind of task that a server gives to its workers.
pub fn tasks() -> Vec<TaskKind> {
    [crate::daemon::tasks(), crate::design::tasks(), crate::repository::tasks()].concat()
}

/// What jobs must not see. Parts of the data folder may be links to other places.
pub(crate) fn secret_places(data: &Path, database: Option<&str>) -> Vec<PathBuf> {
    let named =
        database.and_then(|url| url.parse::<SqliteConnectOptions>().ok().filter(|_| url.starts_with("sqlite:")));
    let repository = named.map_or(data.join("repository.db"), |options| options.get_filename().to_owned());
    let repository = dunce::canonicalize(&repository).unwrap_or(repository);
    let mut places = vec![data.to_owned(), data.join("secret.key")];
    places.extend(OWN_FOLDERS.map(|name| data.join(name)));
    places.extend(["", "-wal", "-shm"].map(|ending| format!("{}{ending}", repository.display()).into()));
    places
}

/// Where a task finds the file repository, and what it sees of the data folder from its start.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct WorkerContext {
    pub files: PathBuf,
    data: PathBuf,
    visible: Vec<PathBuf>,
    /// It reads the latest versions of side files, published or not.
    reads_drafts: bool,
    pub no_shell: bool,
}

impl WorkerContext {
    fn is_hidden(&self, file: &Path) -> bool {
        let is_inside = file.starts_with(&self.data) || file.starts_with(&self.files);
        is_inside && !self.visible.iter().any(|folder| file.starts_with(folder))
    }
}

/// All that a task needs beside its own order.
pub(crate) struct Workplace {
    pub context: WorkerContext,
    pub view: View,
    pub librarian: Librarian,
}

impl Server {
    /// For a task about the document at `path`.
    pub(crate) fn workplace(
        &self,
        path: &RepoPath,
        reach: Reach,
        library: impl Library + 'static,
    ) -> Result<Workplace> {
        let mirror = self.mirror()?;
        let mut visible = self.foreign_folders();
        for folder in reach.own_folders().chain([&path.folder()]) {
            if !mirror.location(folder).is_dir() {
                mirror.make_folder(folder)?;
            }
        }
        visible.extend(reach.own_folders().map(|folder| mirror.location(folder)));
        if self.workers.has_fixed_views() {
            visible.extend(reach.editable_folders().map(|folder| mirror.location(folder)));
        }
        let view = View::new(&reach.owner(), visible.clone());
        if !self.has_sandbox {
            visible = vec![self.data.to_path_buf(), mirror.folder.clone()];
        }
        let context = WorkerContext {
            files: mirror.folder.clone(),
            data: self.data.to_path_buf(),
            visible,
            reads_drafts: library.has_drafts(),
            no_shell: false,
        };
        Ok(Workplace { context, view, librarian: Librarian::new(self, mirror.clone(), reach, Box::new(library)) })
    }

    pub(crate) fn mirror(&self) -> Result<&Mirror> {
        if let Some(mirror) = self.mirror.get() {
            return Ok(mirror);
        }
        let mirror = Mirror::of(&self.data)?;
        Ok(self.mirror.get_or_init(|| mirror))
    }

    /// The data folder may be its user's home too, with `.kettle`, `.ssh` and folders of data in it.
    pub fn foreign_folders(&self) -> Vec<PathBuf> {
        let entries = std::fs::read_dir(&*self.data).into_iter().flatten().flatten();
        let foreign = entries.filter(|entry| {
            let is_own = OWN_FOLDERS.iter().any(|name| entry.file_name() == *name);
            !is_own && entry.file_type().is_ok_and(|kind| !kind.is_file())
        });
        let mut folders: Vec<PathBuf> = foreign.map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        folders.sort();
        folders
    }

    /// Gets the workers ready. Returns why they can read the key and the repository, if they can.
    pub async fn prepare_workers(&self) -> Result<Option<String>> {
        let workers = self.workers.clone();
        // This makes `.kettle`, which a worker could not do in the data folder.
        _ = self.engine.home().variables();
        let unable = |error| Error::Setup(format!("cannot start a worker process: {error}"));
        crate::blocking(move || workers.prepare().map_err(unable)).await
    }

    /// Has a worker do a task whose output is awaited. It is stopped at `stop`, and when nobody waits any more.
    pub(crate) async fn perform<T: Task<Message = Question, Output: Send>>(
        &self,
        task: &T,
        Workplace { view, librarian, .. }: Workplace,
        timeout: Duration,
        stop: &Stop,
    ) -> Result<T::Output> {
        let (sender, output) = oneshot::channel();
        let handle = self.workers.start(task, view, Awaited { librarian, sender });
        let _abandoned = StopsOnDrop(handle.clone());
        let _stopper = stop.on_stop(move || handle.stop(STOP_GRACE));
        let output = tokio::time::timeout(timeout, output).await;
        let too_slow = |_| Error::Remote(format!("there was no answer within {} seconds", timeout.as_secs()));
        output.map_err(too_slow)?.map_err(Error::internal)?.map_err(|failure| Error::Remote(failure.to_string()))
    }
}

impl Administration {
    /// Why previews here, or the jobs of a living daemon, can read the key and the repository.
    pub async fn exposures(&self) -> Result<BTreeSet<String>> {
        self.session.require_admin()?;
        let daemons = daemon::alive().all(&self.server.db).await?;
        let mut reasons: BTreeSet<String> = daemons.into_iter().filter_map(|daemon| daemon.exposure).collect();
        reasons.extend(self.server.prepare_workers().await?);
        Ok(reasons)
    }
}

struct StopsOnDrop(Handle);

impl Drop for StopsOnDrop {
    fn drop(&mut self) {
        self.0.stop(STOP_GRACE);
    }
}

struct Awaited<T> {
    librarian: Librarian,
    sender: oneshot::Sender<Result<T, Failure>>,
}

impl<T: Task<Message = Question, Output: Send>> Host<T> for Awaited<T::Output> {
    fn receive(&mut self, question: Question, sandbox: &Sandbox) -> Reply {
        self.librarian.answer(question, sandbox)
    }

    fn end(self, output: Result<T::Output, Failure>) {
        _ = self.sender.send(output);
    }
}
