//! Comparing the file repository with what is published, and evening them out by hand in either direction.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use walkdir::WalkDir;

use super::{Bundle, Import, limits};
use crate::daemon::Mirror;
use crate::db::prelude::*;
use crate::entities::{document, version};
use crate::named::named;
use crate::repository::{Comparison, find};
use crate::secrets::Key;
use crate::subjects::Transfer;
use crate::{Error, RepoPath, Result, Role, blocking};

named! {
    pub enum Drift {
        /// The file is not what was published.
        Differs = "differs",
        Missing = "missing",
        /// Nothing is published at its path. A job's output is like this.
        OnlyOnDisk = "only-on-disk",
    }
}

named! {
    pub enum Direction {
        /// Writes what is published. A file that differs is kept under `replaced/`.
        ToFiles = "to-files",
        /// Saves the files as new versions, without publishing them.
        ToRepository = "to-repository",
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Difference {
    pub path: RepoPath,
    pub drift: Drift,
}

#[derive(Deserialize, ToSchema)]
pub struct Synchronise {
    pub direction: Direction,
    /// Files or folders, from the preview.
    pub paths: Vec<RepoPath>,
}

fn compare(mirror: &Mirror, published: BTreeMap<RepoPath, String>, key: &Key) -> Vec<Difference> {
    let files = WalkDir::new(&mirror.folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let on_disk: BTreeSet<RepoPath> = files.filter_map(|entry| mirror.path_at(entry.path())).collect();
    let difference = |path: &RepoPath| {
        let drift = match published.get(path) {
            None => Drift::OnlyOnDisk,
            Some(_) if !on_disk.contains(path) => Drift::Missing,
            Some(hash) if mirror.read(path).is_ok_and(|it| key.is_hash_of(hash, &it)) => return None,
            Some(_) => Drift::Differs,
        };
        Some(Difference { path: path.clone(), drift })
    };
    on_disk.iter().chain(published.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(difference).collect()
}

impl Transfer {
    /// Of this process's data folder, in the folders that the user may edit.
    pub async fn differences(&self) -> Result<Vec<Difference>> {
        self.session.require_somewhere(Role::Editor)?;
        let published = document::live()
            .inner_join(version::Entity)
            .filter(same(version::Column::Number, document::Column::PublishedVersion))
            .pairs_of(document::Column::Path, version::Column::Sha256);
        let published = published.all(&self.server.db).await?.into_iter().collect();
        let mirror = self.server.mirror()?.clone();
        let key = self.server.key.clone();
        let all = blocking(move || Ok(compare(&mirror, published, &key))).await?;
        Ok(all.into_iter().filter(|difference| self.session.may(Role::Editor, &difference.path)).collect())
    }

    /// From what is published to what is on disk.
    pub async fn compare_with_disk(&self, path: &RepoPath) -> Result<Comparison> {
        self.session.require(Role::Editor, path)?;
        let published =
            self.session.repository().content(path, find(path, &self.server.db).await?.published_version).await?;
        let mirror = self.server.mirror()?.clone();
        let key = self.server.key.clone();
        let path = path.clone();
        blocking(move || {
            let cause = "it is missing from the disk, or is too large";
            let on_disk = mirror.read(&path).map_err(|_| Error::unreadable(&path, cause))?;
            Ok(Comparison::of(&published, &key.mask(&path, &on_disk)))
        })
        .await
    }

    /// Returns how many files were written or saved.
    pub async fn synchronise(&self, Synchronise { direction, paths }: &Synchronise) -> Result<usize> {
        paths.iter().try_for_each(|path| self.session.require(Role::Editor, path))?;
        let useless = if *direction == Direction::ToFiles { Drift::OnlyOnDisk } else { Drift::Missing };
        let mut chosen = self.differences().await?;
        chosen.retain(|it| it.drift != useless && paths.iter().any(|folder| it.path.is_within(folder)));
        match direction {
            _ if chosen.is_empty() => {}
            Direction::ToFiles => self.write_files(&chosen).await?,
            Direction::ToRepository => self.save_files(&chosen).await?,
        }
        Ok(chosen.len())
    }

    async fn write_files(&self, chosen: &[Difference]) -> Result<()> {
        let mirror = self.server.mirror()?.clone();
        for Difference { path, .. } in chosen {
            let content = self.server.bytes_at(path, find(path, &self.server.db).await?.published_version).await?;
            let kept = mirror.replace(path, Some(&content), |_| false)?;
            let detail = kept.map(|copy| format!("the changed file is now {}", copy.display())).unwrap_or_default();
            self.session.record("sync.write", path, detail).await?;
        }
        Ok(())
    }

    async fn save_files(&self, chosen: &[Difference]) -> Result<()> {
        let mirror = self.server.mirror()?.clone();
        let mut bundle = Bundle::default();
        for Difference { path, .. } in chosen {
            let content = mirror.read(path).map_err(|error| match error.kind() {
                std::io::ErrorKind::FileTooLarge => Error::too_large(path, limits::FILE_BYTES),
                _ => Error::disk(&mirror.location(path))(error),
            });
            bundle.add(path.as_str(), content?.as_slice())?;
        }
        let import =
            Import { to: RepoPath::root(), message: "Taken from the file repository", publish: false, replace: true };
        self.save_bundle(bundle, import, "sync.save").await?.refused.into_iter().next().map_or(Ok(()), Err)
    }
}
