//! What each publication holds, and the file repository that follows the latest.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use parking_lot::RwLock;
use tokio::runtime::Handle;

use super::Mirror;
use crate::accounts::record_change;
use crate::db::prelude::*;
use crate::entities::{daemon, published, version};
use crate::repository::SharedKind;
use crate::{Error, RepoPath, Result, Server, blocking};

const FILES_PER_READ: usize = 200;
const WRITE_AGAIN_AFTER: Duration = Duration::from_secs(2);

/// What one publication did to a path. Without a version, it withdrew it.
#[derive(Clone, DerivePartialModel)]
#[sea_orm(entity = "published::Entity")]
pub(super) struct Mark {
    publication: i64,
    pub path: RepoPath,
    document_id: i64,
    version: Option<i64>,
    #[sea_orm(from_expr = "version::Column::Sha256")]
    sha256: Option<String>,
}

pub(super) struct Cache {
    server: Server,
    runtime: Handle,
    daemon_id: String,
    pub mirror: Mirror,
    state: RwLock<State>,
}

#[derive(Default)]
struct State {
    /// The last publication that runs may use: it is in `history` and in the file repository.
    publication: i64,
    /// Each path's marks, oldest first.
    history: HashMap<RepoPath, Vec<Mark>>,
    /// The paths that have ever had a shared object.
    shared: BTreeSet<RepoPath>,
    /// The files that could not be written. They are tried again, also after a restart.
    unwritten: BTreeSet<RepoPath>,
    write_again_at: Option<Instant>,
}

/// A file to write or remove, with the hashes of what earlier publications put there.
type Wanted = (Mark, Vec<String>);

impl State {
    fn remember(&mut self, mark: Mark) {
        self.shared.extend(SharedKind::of(&mark.path).map(|_| mark.path.clone()));
        let marks = self.history.entry(mark.path.clone()).or_default();
        // After a failed attempt the same news come again.
        if marks.last().is_none_or(|last| last.publication < mark.publication) {
            marks.push(mark);
        }
    }

    /// Removals first, since a file may take the place of a folder.
    fn wanted(&self, needs_writing: impl Fn(&Mark) -> bool) -> Vec<Wanted> {
        let latest =
            self.history.values().filter_map(|marks| marks.split_last()).filter(|(mark, _)| needs_writing(mark));
        let hashes = |earlier: &[Mark]| earlier.iter().filter_map(|mark| mark.sha256.clone()).collect();
        let mut wanted: Vec<Wanted> = latest.map(|(mark, earlier)| (mark.clone(), hashes(earlier))).collect();
        wanted.sort_by_key(|(mark, _)| mark.version.is_some());
        wanted
    }

    fn as_of(&self, path: &RepoPath, publication: i64) -> Option<&Mark> {
        self.history
            .get(path)?
            .iter()
            .rfind(|mark| mark.publication <= publication)
            .filter(|mark| mark.version.is_some())
    }
}

impl Cache {
    /// Reads no document, and writes only the files that are missing or behind, so a restart is quick at any size.
    pub async fn open(server: &Server, daemon_id: &str) -> Result<Self> {
        let mirror = server.mirror()?.clone();
        mirror.tidy();
        let mirrored = daemon::Entity::find_by_id(daemon_id).require_one(&server.db).await?.mirrored;
        let server = server.clone();
        let daemon_id = daemon_id.into();
        let cache = Self { server, runtime: Handle::current(), daemon_id, mirror, state: RwLock::default() };
        cache.advance(mirrored, true).await?;
        Ok(cache)
    }

    pub fn publication(&self) -> i64 {
        self.state.read().publication
    }

    pub async fn catch_up(&self, latest: i64) -> Result<()> {
        let known = self.publication();
        let is_due = self.state.read().write_again_at.is_some_and(|at| at <= Instant::now());
        if latest > known || is_due { self.advance(known, false).await } else { Ok(()) }
    }

    pub fn unwritten_within(&self, folder: &RepoPath) -> Vec<RepoPath> {
        self.state.read().unwritten.iter().filter(|path| path.is_within(folder)).cloned().collect()
    }

    async fn advance(&self, mirrored: i64, restore_missing: bool) -> Result<()> {
        let to_version = published::Entity::belongs_to(version::Entity)
            .from((published::Column::DocumentId, published::Column::Version))
            .to((version::Column::DocumentId, version::Column::Number));
        let news: Vec<Mark> = published::Entity::find()
            .join(JoinType::LeftJoin, to_version.into())
            .filter(published::Column::Publication.gt(self.publication()))
            .order_by_asc(published::Column::Publication)
            .into_partial_model()
            .all(&self.server.db)
            .await?;
        let latest = news.last().map_or(self.publication(), |mark| mark.publication);
        let began = Instant::now();
        for mark in news {
            self.state.write().remember(mark);
        }
        let missing =
            |mark: &Mark| restore_missing && mark.version.is_some() && !self.mirror.location(&mark.path).exists();
        let unwritten = self.state.read().unwritten.clone();
        let needs_writing =
            |mark: &Mark| mark.publication > mirrored || unwritten.contains(&mark.path) || missing(mark);
        let wanted = self.state.read().wanted(needs_writing);
        for some in wanted.chunks(FILES_PER_READ) {
            self.write(some.to_vec()).await?;
        }
        let is_whole = self.state.read().unwritten.is_empty();
        if is_whole {
            let change = daemon::ActiveModel { mirrored: Set(latest), ..Default::default() };
            daemon::update(&self.daemon_id, change, &self.server.db).await?;
        }
        // However many files wait, they take a small part of the daemon's time.
        let again = (!is_whole).then(|| Instant::now() + WRITE_AGAIN_AFTER + 10 * began.elapsed());
        let mut state = self.state.write();
        state.publication = latest;
        state.write_again_at = again;
        Ok(())
    }

    /// A file that cannot be written is reported, and holds up no other job.
    async fn write(&self, wanted: Vec<Wanted>) -> Result<()> {
        let mut contents = self.contents(&wanted).await?;
        let server = self.server.clone();
        let mirror = self.mirror.clone();
        let write = move |(mark, earlier): Wanted| {
            let stored = mark.version.map(|_| contents.remove(&mark.document_id).unwrap_or_default());
            let content = stored.map(|stored| server.open_content(&mark.path, stored)?.whole(&mark.path)).transpose();
            let was_published = |present: &[u8]| earlier.iter().any(|hash| server.key.is_hash_of(hash, present));
            (content.and_then(|content| mirror.replace(&mark.path, content.as_deref(), was_published)), mark.path)
        };
        for (outcome, path) in blocking(move || Ok(wanted.into_iter().map(write).collect::<Vec<_>>())).await? {
            if outcome.is_ok() {
                self.state.write().unwritten.remove(&path);
            }
            match outcome {
                Ok(None) => {}
                Ok(Some(copy)) => {
                    let message = format!("{path} was changed on disk; that copy is now {}", copy.display());
                    tracing::warn!("{message}");
                    record_change("daemon", "sync.replace", &path, message, &self.server.db).await?;
                }
                Err(error) => {
                    if self.state.write().unwritten.insert(path.clone()) {
                        tracing::error!("cannot write {path} to the file repository: {error}; trying again");
                    }
                }
            }
        }
        Ok(())
    }

    async fn contents(&self, wanted: &[Wanted]) -> Result<HashMap<i64, Vec<u8>>> {
        let mut versions = Condition::any();
        for (mark, _) in wanted {
            let number = mark.version.unwrap_or(0);
            versions = versions
                .add(all![version::Column::DocumentId.eq(mark.document_id), version::Column::Number.eq(number)]);
        }
        // The list of ids lets each database use the table's key.
        let contents = version::Entity::find()
            .filter(among(version::Column::DocumentId, wanted.iter().map(|(mark, _)| mark.document_id)))
            .filter(versions)
            .pairs_of(version::Column::DocumentId, version::Column::Content);
        Ok(contents.all(&self.server.db).await?.into_iter().collect())
    }

    /// It is an error if only a later publication has the path, for then the file on disk must not stand in.
    pub fn mark(&self, path: &RepoPath, publication: i64) -> Result<Option<Mark>> {
        let state = self.state.read();
        match state.as_of(path, publication) {
            None if state.as_of(path, i64::MAX).is_some() => {
                Err(Error::NoDocument(format!("{path} as of publication {publication}")))
            }
            found => Ok(found.cloned()),
        }
    }

    pub fn shared_paths(&self, publication: i64) -> Vec<RepoPath> {
        let state = self.state.read();
        state.shared.iter().filter(|path| state.as_of(path, publication).is_some()).cloned().collect()
    }

    /// All but the shared objects, in and below a folder.
    pub fn paths_within(&self, folder: &RepoPath, publication: i64) -> Vec<RepoPath> {
        let state = self.state.read();
        let within = state.history.keys().filter(|path| path.is_within(folder) && SharedKind::of(path).is_none());
        within.filter(|path| state.as_of(path, publication).is_some()).cloned().collect()
    }

    pub fn shared(&self, kind: SharedKind, name: &str, user: &RepoPath, publication: i64) -> Option<Mark> {
        let state = self.state.read();
        let present = state.shared.iter().filter(|path| state.as_of(path, publication).is_some());
        state.as_of(kind.nearest(name, user, present)?, publication).cloned()
    }

    /// The file on disk spares a query, but only if it is exactly what was published. It blocks.
    pub fn content(&self, Mark { path, document_id, version, sha256: hash, .. }: &Mark) -> Result<Vec<u8>> {
        match self.mirror.read(path) {
            Ok(content) if hash.as_ref().is_some_and(|hash| self.server.key.is_hash_of(hash, &content)) => Ok(content),
            _ => self.runtime.block_on(self.server.bytes(path, *document_id, version.unwrap_or(0), &self.server.db)),
        }
    }
}
