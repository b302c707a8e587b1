//! What a file or a folder gets from the folders above it, and so gains or loses by a move: variables, roles and alerts.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{Layout, Relocation};
use crate::consent::{Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{document, text};
use crate::settings::StoredVariable;
use crate::subjects::Repository;
use crate::text::FileEncoding;
use crate::{Error, RepoPath, Result, Role};

/// The engine reads variables whose names begin so, though no file names them.
const ENGINE_PREFIXES: [&str; 3] = ["KETTLE_", "SAMOVAR_", "user."];

/// By their names.
type Inherited<'a> = BTreeMap<&'a str, &'a StoredVariable>;

/// The variables of a job at `path`, when each variable is at the folder beside it.
fn inherited<'a>(path: &RepoPath, variables: &[(RepoPath, &'a StoredVariable)]) -> Inherited<'a> {
    let mut reaching: Vec<_> = variables.iter().filter(|(folder, _)| path.is_within(folder)).collect();
    reaching.sort_by_key(|(folder, _)| folder.as_str().len());
    reaching.into_iter().map(|(_, variable)| (variable.name.as_str(), *variable)).collect()
}

/// Those of `folders` that hold `path` and not `other`.
fn only_above<'a>(folders: &'a [RepoPath], path: &RepoPath, other: &RepoPath) -> BTreeSet<&'a RepoPath> {
    folders.iter().filter(|folder| *folder != path && path.is_within(folder) && !other.is_within(folder)).collect()
}

impl Repository {
    pub(super) async fn compare_variables(
        &self,
        layout: &Layout,
        relocation: &Relocation,
        effects: &mut Effects,
    ) -> Result<()> {
        let before: Vec<_> = layout.variables.iter().map(|it| (it.folder.clone(), it)).collect();
        let after: Vec<_> = layout.variables.iter().map(|it| (relocation.place_of(&it.folder), it)).collect();
        // A deleted folder leaves its variables, so that it can be restored.
        let mut taken = BTreeSet::new();
        for (folder, variable) in &after {
            if !taken.insert((folder, &variable.name)) {
                return Err(Error::Exists(format!("${{{}}} ({folder})", variable.name)));
            }
        }
        let jobs = layout.within(&relocation.from).filter(|file| file.kind.is_runnable());
        let one_for_each_folder: BTreeMap<_, _> = jobs.map(|job| (job.path.folder(), &job.path)).collect();
        let mut changed = BTreeMap::new();
        for path in one_for_each_folder.into_values() {
            let old = inherited(path, &before);
            let new = inherited(&relocation.place_of(path), &after);
            for name in old.keys().chain(new.keys()) {
                let value = |all: &Inherited| all.get(name).map(|variable| self.server.value_of(variable)).transpose();
                if value(&old)? != value(&new)? {
                    changed.insert(*name, new.get(name).map(|variable| variable.folder.clone()));
                }
            }
        }
        for (name, new_folder) in changed {
            let risk = if self.is_variable_used(name, layout).await? { Risk::Surprising } else { Risk::Expected };
            let path = relocation.from.clone();
            let name = name.to_owned();
            match new_folder {
                Some(folder) => effects.add(risk, Effect::ChangesVariable { path, name, folder }),
                None => effects.add(risk, Effect::LosesVariable { path, name }),
            }
        }
        Ok(())
    }

    /// By any file at all, since a job hands its variables to all that it calls.
    async fn is_variable_used(&self, name: &str, layout: &Layout) -> Result<bool> {
        let naming = text::Entity::find().filter(holds_text(text::Column::Words, name));
        let is_of_engine = ENGINE_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        if is_of_engine || naming.exists(&self.server.db).await? {
            return Ok(true);
        }
        // The index knows only the latest versions.
        for file in layout.documents.values().filter(|file| file.is_behind()) {
            let Some(version) = file.published_version else { continue };
            let content = self.server.content_of(&file.path, file.id, version, &self.server.db).await?.readable();
            if FileEncoding::of(&content).decode(&content).is_some_and(|text| text.contains(name)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Also refuses a user who may not take the grants and channels along.
    pub(super) async fn compare_rights(
        &self,
        layout: &Layout,
        relocation: &Relocation,
        effects: &mut Effects,
    ) -> Result<()> {
        let Relocation { from, to } = relocation;
        if layout.grants.iter().chain(&layout.channels).any(|path| path.is_within(from)) {
            // Their holders would get what is above the new place, or what was deleted there.
            let deleted = document::deleted().filter(in_folders(document::Column::Path, [to]));
            if !relocation.is_rename() || deleted.exists(&self.server.db).await? {
                self.session.require(Role::Admin, to)?;
            }
        }
        for folder in only_above(&layout.grants, from, to) {
            effects.add(Risk::Expected, Effect::LosesRoles { path: from.clone(), folder: folder.clone() });
        }
        for folder in only_above(&layout.grants, to, from) {
            effects.add(Risk::Expected, Effect::GainsRoles { path: from.clone(), folder: folder.clone() });
        }
        // A deleted folder leaves its grants, and nothing else shows that they are still there.
        for folder in layout.grants.iter().filter(|folder| folder.is_within(to)) {
            effects.add(Risk::Surprising, Effect::GainsRoles { path: from.clone(), folder: folder.clone() });
        }
        if layout.within(from).any(|file| file.kind.is_runnable()) {
            for folder in only_above(&layout.channels, from, to) {
                effects.add(Risk::Surprising, Effect::LeavesChannel { path: from.clone(), folder: folder.clone() });
            }
        }
        Ok(())
    }
}
