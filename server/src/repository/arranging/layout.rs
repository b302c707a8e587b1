//! All that has a place in the repository, at one moment.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use crate::db::prelude::*;
use crate::entities::{channel, document, folder, followed, grant};
use crate::repository::Stored;
use crate::settings::StoredVariable;
use crate::{RepoPath, Result, Server};

#[derive(PartialEq)]
pub(super) struct Layout {
    pub documents: BTreeMap<RepoPath, Stored>,
    /// Those that were made by hand. Any other exists through its files.
    pub made_folders: Vec<RepoPath>,
    /// Outer folders first.
    pub variables: Vec<StoredVariable>,
    /// The paths that have a grant, an alert channel, or a repeated import from Kettle.
    pub grants: Vec<RepoPath>,
    pub channels: Vec<RepoPath>,
    pub followed: Vec<RepoPath>,
}

impl Layout {
    pub async fn of(server: &Server) -> Result<Arc<Self>> {
        Ok(Self::load(&server.db.snapshot().await?).await?.into())
    }

    pub async fn load(tx: &Transaction) -> Result<Self> {
        let documents = Stored::all(document::live(), tx).await?;
        let folders = folder::Entity::find().order_by_asc(folder::Column::Path);
        let grants = grant::Entity::find().order_by_asc(grant::Column::Id);
        let channels = channel::Entity::find().order_by_asc(channel::Column::Id);
        let followed = followed::Entity::find().order_by_asc(followed::Column::Folder);
        Ok(Self {
            documents: documents.into_iter().map(|document| (document.path.clone(), document)).collect(),
            made_folders: folders.values_of(folder::Column::Path).all(tx).await?,
            variables: StoredVariable::all(tx).await?,
            grants: grants.values_of(grant::Column::Path).all(tx).await?,
            channels: channels.values_of(channel::Column::Folder).all(tx).await?,
            followed: followed.values_of(followed::Column::Folder).all(tx).await?,
        })
    }

    /// The file at `path`, or all in and below that folder.
    pub fn within(&self, path: &RepoPath) -> impl Iterator<Item = &Stored> + use<'_> {
        self.documents.get(path).into_iter().chain(self.below(path))
    }

    fn below(&self, folder: &RepoPath) -> impl Iterator<Item = &Stored> + use<'_> {
        let prefix = folder.prefix();
        let rest = self.documents.range::<str, _>((Bound::Included(prefix.as_str()), Bound::Unbounded));
        rest.map(|(_, document)| document).take_while(move |document| document.path.as_str().starts_with(&prefix))
    }

    pub fn has_file(&self, path: &RepoPath) -> bool {
        self.documents.contains_key(path)
    }

    pub fn has_folder(&self, path: &RepoPath) -> bool {
        self.below(path).next().is_some() || self.made_folders.iter().any(|folder| folder.is_within(path))
    }

    pub fn has(&self, path: &RepoPath) -> bool {
        self.has_file(path) || self.has_folder(path)
    }
}

/// A file or a folder on its way to another path.
#[derive(Clone)]
pub(super) struct Relocation {
    pub from: RepoPath,
    pub to: RepoPath,
}

impl Relocation {
    /// Nothing moves.
    pub fn none() -> Self {
        Self { from: RepoPath::root(), to: RepoPath::root() }
    }

    /// It fails if the path gets too long.
    pub fn checked_place_of(&self, path: &RepoPath) -> Result<RepoPath> {
        if path.is_within(&self.from) { self.to.join(&path.relative_to(&self.from)) } else { Ok(path.clone()) }
    }

    /// Where `path` is afterwards.
    pub fn place_of(&self, path: &RepoPath) -> RepoPath {
        self.checked_place_of(path).unwrap_or_else(|_| path.clone())
    }

    /// Whether only the name changes.
    pub fn is_rename(&self) -> bool {
        self.from.folder() == self.to.folder()
    }
}
