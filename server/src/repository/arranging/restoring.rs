//! Lists the bin, and takes files out of it as they were when they were deleted.

use std::collections::{BTreeMap, HashMap, HashSet};

use samovar_document::Document;
use serde::Serialize;
use utoipa::ToSchema;

use super::MAX_ATTEMPTS;
use super::layout::Layout;
use super::references::Version;
use super::shared_uses::{SharedState, Side, switches};
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{document, published};
use crate::repository::publish::{Mark, publish_paths};
use crate::repository::{Kind, Names, SharedKind, Stored};
use crate::subjects::Repository;
use crate::{Error, RepoPath, Result, Role, Session, Time};

const MAX_LISTED_FILES: usize = 1000;

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "document::Entity")]
pub struct DeletedFile {
    pub id: i64,
    pub path: RepoPath,
    pub kind: Kind,
    #[serde(rename = "binned_at")]
    pub deleted_at: Time,
}

/// Files that were deleted together.
#[derive(Debug, Serialize, ToSchema)]
pub struct DeletedFolder {
    /// That of one of its files.
    pub id: i64,
    pub path: RepoPath,
    pub files: usize,
    #[serde(rename = "binned_at")]
    pub deleted_at: Time,
}

/// Newest first.
#[derive(Debug, Serialize, ToSchema)]
pub struct Bin {
    /// The latest thousand.
    pub files: Vec<DeletedFile>,
    pub folders: Vec<DeletedFolder>,
}

/// The file itself if there is only one, or else the deepest folder that holds them all.
fn common_path<'a>(paths: impl Iterator<Item = &'a RepoPath>) -> RepoPath {
    let widened = |common: RepoPath, path: RepoPath| {
        let mut outwards = std::iter::once(common.clone()).chain(common.ancestors());
        outwards.find(|folder| path.is_within(folder)).unwrap_or_else(RepoPath::root)
    };
    paths.cloned().reduce(widened).unwrap_or_else(RepoPath::root)
}

/// Files on their way out of the bin, each with the version that was published when it was deleted.
struct Restoration {
    path: RepoPath,
    files: Vec<Stored>,
    /// The publication that withdrew them, if any was published.
    withdrawal: Option<i64>,
}

/// Finds the published documents whose shared objects or files differ from those that they last ran with.
struct Comparison {
    session: Session,
    /// By their ids, with the paths that they had then: their folders may have moved since.
    restored: HashMap<i64, RepoPath>,
    /// The id of each file that was published then.
    files_at_deletion: BTreeMap<RepoPath, i64>,
    files_afterwards: HashMap<RepoPath, i64>,
    published_since: HashSet<i64>,
    has_other_shared_changed: bool,
    at_deletion: SharedState,
    now: SharedState,
    afterwards: SharedState,
    effects: Effects,
}

impl Comparison {
    fn add(&mut self, version: Version) -> Result<()> {
        let parsed = version.parse(version.content.as_readable(), &self.session.server)?;
        let Some(parsed) = parsed.filter(|_| version.is_published) else { return Ok(()) };
        let Stored { id, path, .. } = &version.file;
        let former_path = self.restored.get(id);
        let is_restored = former_path.is_some();
        let objects = if is_restored { &self.at_deletion } else { &self.now };
        let before = Side { path: former_path.unwrap_or(path), names: &parsed.shared_names, objects };
        let after = Side { path, objects: &self.afterwards, ..before };
        if let Some((former_path, document)) = former_path.zip(parsed.document.as_ref()) {
            for used in self.lost_files(former_path, path, document) {
                self.effects.add(Risk::Surprising, Effect::LosesFile { path: path.clone(), used });
            }
        }
        for switch in switches(&before, &after) {
            // Otherwise it may have run with another object in between.
            let is_undisturbed = !self.published_since.contains(id) && !self.has_other_shared_changed;
            let only_gets_it_back = !is_restored && switch.from.is_none() && is_undisturbed;
            self.effects.add(if only_gets_it_back { Risk::Expected } else { Risk::Surprising }, switch.effect(path));
        }
        Ok(())
    }

    /// Those that it named when it was deleted, and that have been moved or deleted since.
    fn lost_files(&self, former_path: &RepoPath, path: &RepoPath, document: &Document) -> Vec<RepoPath> {
        let check = self.session.server.engine.check(document);
        let names_now = Names::of(path, document, &check);
        let found: HashSet<&i64> = names_now.paths().filter_map(|used| self.files_afterwards.get(used)).collect();
        let is_lost = |used: &&RepoPath| {
            let is_replaced = former_path == path && self.files_afterwards.contains_key(*used);
            !is_replaced && self.files_at_deletion.get(*used).is_some_and(|id| !found.contains(id))
        };
        Names::of(former_path, document, &check).paths().filter(is_lost).cloned().collect()
    }
}

impl Repository {
    pub async fn bin(&self) -> Result<Bin> {
        let mut files: Vec<DeletedFile> = document::deleted()
            .filter(self.session.visible(document::Column::Path))
            .order_by_desc(document::Column::DeletedAt)
            .order_by_asc(document::Column::Path)
            .into_partial_model()
            .all(&self.server.db)
            .await?;
        let deletions = files.chunk_by(|one, other| one.deleted_at == other.deleted_at);
        let folder = |together: &[DeletedFile]| DeletedFolder {
            id: together[0].id,
            path: common_path(together.iter().map(|file| &file.path)),
            files: together.len(),
            deleted_at: together[0].deleted_at,
        };
        let folders = deletions.filter(|together| together.len() > 1).map(folder).collect();
        files.truncate(MAX_LISTED_FILES);
        Ok(Bin { files, folders })
    }

    /// Restores a file, or with `whole_folder` all that was deleted with it. What was published is published again, and
    /// the schedules stay off. Returns the path of the file or the folder.
    pub async fn restore_from_bin(&self, id: i64, whole_folder: bool, confirm: &Consent) -> Result<RepoPath> {
        for _ in 0..MAX_ATTEMPTS {
            let layout = Layout::of(&self.server).await?;
            let restoration = self.restoration(id, whole_folder).await?;
            for Stored { path, .. } in &restoration.files {
                self.session.require(Role::Editor, path)?;
                let is_taken = layout.has(path) || path.ancestors().any(|outer| layout.has_file(&outer));
                if is_taken || (SharedKind::of(path).is_some() && self.server.shared_namesake(path).await?.is_some()) {
                    return Err(Error::Exists(path.to_string()));
                }
            }
            confirm.require(self.effects_of_restoring(&restoration, &layout).await?)?;
            if let Some(tx) = self.lock_if_unchanged(&layout).await? {
                return self.write_restoration(restoration, tx).await;
            }
        }
        Err(Error::KeepsChanging)
    }

    async fn restoration(&self, id: i64, whole_folder: bool) -> Result<Restoration> {
        let file = document::deleted().filter(document::Column::Id.eq(id)).one(&self.server.db).await?;
        let file = file.ok_or_else(|| Error::Missing(format!("#{id}")))?;
        self.session.require(Role::Editor, &file.path)?;
        let wanted =
            if whole_folder { document::Column::DeletedAt.eq(file.deleted_at) } else { document::Column::Id.eq(id) };
        let wanted = document::deleted().filter(wanted).filter(self.session.visible(document::Column::Path));
        let mut files = Stored::all(wanted, &self.server.db).await?;
        let marks = published::Entity::find()
            .filter(among(published::Column::DocumentId, files.iter().map(|file| file.id)))
            .order_by_asc(published::Column::Publication)
            .all(&self.server.db)
            .await?;
        let last_published: HashMap<i64, i64> =
            marks.iter().filter_map(|mark| Some((mark.document_id, mark.version?))).collect();
        for file in &mut files {
            file.published_version = last_published.get(&file.id).copied();
        }
        let path = common_path(files.iter().map(|file| &file.path));
        Ok(Restoration { path, files, withdrawal: marks.last().map(|mark| mark.publication) })
    }

    async fn effects_of_restoring(&self, restoration: &Restoration, layout: &Layout) -> Result<Effects> {
        let Restoration { path, files, withdrawal } = restoration;
        let mut effects = Effects::default();
        effects.add(Risk::Expected, Effect::Restores { path: path.clone(), files: files.len() });
        let Some(withdrawal) = *withdrawal else { return Ok(effects) };
        let [now, _] = SharedState::published_and_latest(layout);
        let mut afterwards = SharedState(now.0.clone());
        let mut users: BTreeMap<i64, Stored> = BTreeMap::new();
        for file in files.iter().filter(|file| file.published_version.is_some()) {
            users.insert(file.id, file.clone());
            if file.kind == Kind::Shared {
                afterwards.0.insert(file.path.clone(), file.id);
                users.extend(layout.within(&file.path.folder()).map(|user| (user.id, user.clone())));
            }
        }
        let since: Vec<(i64, RepoPath)> = published::Entity::find()
            .filter(published::Column::Publication.gt(withdrawal))
            .distinct()
            .pairs_of(published::Column::DocumentId, published::Column::Path)
            .all(&self.server.db)
            .await?;
        let files_at_deletion = self.published_before(withdrawal).await?;
        let ids: HashSet<i64> = files.iter().map(|file| file.id).collect();
        let restored = files_at_deletion.iter().filter(|(_, id)| ids.contains(id));
        let shared = files_at_deletion.iter().filter(|(path, _)| SharedKind::of(path).is_some());
        let comparison = Comparison {
            session: self.session.clone(),
            restored: restored.map(|(path, id)| (*id, path.clone())).collect(),
            files_afterwards: layout.documents.values().chain(files).map(|it| (it.path.clone(), it.id)).collect(),
            published_since: since.iter().map(|(id, _)| *id).collect(),
            has_other_shared_changed: since.iter().any(|(_, path)| SharedKind::of(path).is_some()),
            at_deletion: SharedState(shared.map(|(path, id)| (path.clone(), *id)).collect()),
            files_at_deletion,
            now,
            afterwards,
            effects,
        };
        let users: Vec<Stored> = users.into_values().filter(|user| user.kind != Kind::File).collect();
        Ok(self.digest_versions(&users, comparison, Comparison::add).await?.effects)
    }

    /// The id of each file.
    async fn published_before(&self, publication: i64) -> Result<BTreeMap<RepoPath, i64>> {
        let marks = published::Entity::find()
            .filter(published::Column::Publication.lt(publication))
            .order_by_asc(published::Column::Publication);
        let mut files = BTreeMap::new();
        for mark in marks.all(&self.server.db).await? {
            match mark.version {
                Some(_) => files.insert(mark.path, mark.document_id),
                None => files.remove(&mark.path),
            };
        }
        Ok(files)
    }

    async fn write_restoration(&self, restoration: Restoration, tx: Transaction) -> Result<RepoPath> {
        let Restoration { path, files, .. } = restoration;
        let mut by_version: BTreeMap<Option<i64>, Vec<i64>> = BTreeMap::new();
        for file in &files {
            by_version.entry(file.published_version).or_default().push(file.id);
        }
        for (version, ids) in by_version {
            let restored = document::ActiveModel {
                deleted_id: Set(0),
                deleted_at: Set(None),
                published_version: Set(version),
                ..Default::default()
            };
            document::update(ids, restored, &tx).await?;
        }
        let published = files.into_iter().filter(|file| file.published_version.is_some());
        let marks =
            published.map(|file| (file.path, Mark { document_id: file.id, version: file.published_version })).collect();
        publish_paths(&tx, marks, self.session.name()).await?;
        self.session.commit(tx, "bin.restore", &path, "").await?;
        Ok(path)
    }
}
