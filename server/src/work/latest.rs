//! The latest saved versions, published or not, for trials and previews.

use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use super::{Ask, Found, Library};
use crate::repository::{Kind, SharedKind, Stored};
use crate::runs::Trial;
use crate::{Error, RepoPath, Result, Role, Server, Session};

pub(crate) struct Latest {
    server: Server,
    runtime: Handle,
    /// Whose rights limit what is found.
    user: Option<Session>,
    /// The paths of the shared objects.
    shared: OnceCell<Vec<RepoPath>>,
    /// A trial's own document, with the version that its user saw.
    pinned: Option<(RepoPath, i64)>,
}

impl Latest {
    fn new(server: &Server) -> Self {
        Self { server: server.clone(), runtime: Handle::current(), user: None, shared: OnceCell::new(), pinned: None }
    }

    pub fn for_trial(server: &Server, path: &RepoPath, trial: &Trial) -> Self {
        Self { pinned: trial.version.map(|version| (path.clone(), version)), ..Self::new(server) }
    }

    /// For a preview. What it calls is also held to the user's grants.
    pub fn for_user(user: &Session) -> Self {
        Self { user: Some(user.clone()), ..Self::new(&user.server) }
    }

    async fn shared(&self) -> Result<&Vec<RepoPath>> {
        self.shared.get_or_try_init(|| self.server.shared_paths()).await
    }

    pub async fn load(&self, ask: &Ask) -> Result<Option<Found>> {
        let path = match ask {
            Ask::Path(path) => Some(path.clone()),
            Ask::Object(key) => self.server.path_of_object(key).await?,
            Ask::Shared { kind, name, user } => kind.nearest(name, user, self.shared().await?).cloned(),
        };
        let Some(path) = path else { return Ok(None) };
        match (&self.user, SharedKind::of(&path)) {
            (Some(user), Some(SharedKind::Connection)) => user.require(Role::Connect, &path)?,
            (Some(user), None) => user.require(Role::Viewer, &path)?,
            _ => {}
        }
        let version = self.pinned.as_ref().filter(|(own, _)| *own == path).map(|(_, version)| *version);
        match self.server.bytes_at(&path, version).await {
            Err(Error::NoDocument(_)) => Ok(None),
            content => Ok(Some(Found { path, content: content? })),
        }
    }

    async fn draft(&self, path: &RepoPath) -> Result<Option<Found>> {
        let stored = Stored::at(path, &self.server.db).await?;
        if stored.is_some_and(|file| file.kind == Kind::File && file.is_behind()) {
            return self.load(&Ask::Path(path.clone())).await;
        }
        Ok(None)
    }
}

impl Library for Latest {
    fn find(&self, ask: &Ask) -> Result<Option<Found>> {
        self.runtime.block_on(self.load(ask))
    }

    fn paths_within(&self, folder: &RepoPath) -> Result<Vec<RepoPath>> {
        let all = self.runtime.block_on(Stored::within(folder, &self.server.db))?;
        Ok(all.into_iter().filter(|file| file.kind != Kind::Shared).map(|file| file.path).collect())
    }

    fn shared_paths(&self) -> Result<Vec<RepoPath>> {
        self.runtime.block_on(self.shared()).cloned()
    }

    fn has_drafts(&self) -> bool {
        true
    }

    fn draft_of(&self, path: &RepoPath) -> Result<Option<Found>> {
        self.runtime.block_on(self.draft(path))
    }
}
