//! A run may call documents that its reader may not see. Their names and paths are left out of what it shows.

use std::collections::BTreeSet;

use super::{Progress, Run};
use crate::accounts::HiddenPaths;
use crate::db::prelude::*;
use crate::entities::{document, published};
use crate::{RepoPath, Result, Role, Session};

const HIDDEN_NAME: &str = "…";

/// The documents of one run that the user may not see.
#[derive(Default)]
pub(super) struct HiddenParts {
    /// As the run knew them.
    paths: BTreeSet<RepoPath>,
    /// Without any that a visible document of the run has too.
    names: BTreeSet<String>,
}

impl HiddenParts {
    pub fn redact_progress(&self, progress: &mut Progress) {
        for part in &mut progress.parts {
            if part.path.as_ref().is_some_and(|path| self.paths.contains(path)) {
                part.name = HIDDEN_NAME.into();
                part.path = None;
            }
        }
    }

    pub fn redact_name(&self, name: &mut String) {
        if self.names.contains(name) {
            *name = HIDDEN_NAME.into();
        }
    }

    /// A log names a document as the subject of its lines, and when a transformation starts.
    pub fn redact_log(&self, log: &str, mut others: HiddenPaths) -> String {
        for path in &self.paths {
            others.set(path, true);
        }
        let mut log = others.redact(log);
        for name in &self.names {
            log = log.replace(&format!(" - {name} - "), &format!(" - {HIDDEN_NAME} - "));
            log = log.replace(&format!("transformation [{name}]"), &format!("transformation [{HIDDEN_NAME}]"));
        }
        log
    }
}

impl Session {
    pub(super) async fn hidden_parts(&self, run: &Run, progress: &Progress) -> Result<HiddenParts> {
        let mut hidden = HiddenParts::default();
        if self.sees_everything() {
            return Ok(hidden);
        }
        let called: BTreeSet<&RepoPath> = progress.parts.iter().filter_map(|part| part.path.as_ref()).collect();
        for path in called.into_iter().filter(|path| **path != run.path && !self.may(Role::Viewer, path)) {
            // Rights go by where the document is now, and its folder may have been renamed since.
            let moved = published::as_of(path, run.publication).values_of(document::Column::Path);
            let now_at: Option<RepoPath> = moved.one(&self.server.db).await?;
            if !now_at.is_some_and(|now_at| self.may(Role::Viewer, &now_at)) {
                hidden.paths.insert(path.clone());
            }
        }
        let is_hidden = |path: &Option<RepoPath>| path.as_ref().is_some_and(|path| hidden.paths.contains(path));
        let (unseen, seen): (Vec<_>, Vec<_>) = progress.parts.iter().partition(|part| is_hidden(&part.path));
        hidden.names = unseen.into_iter().map(|part| part.name.clone()).collect();
        for part in seen {
            hidden.names.remove(&part.name);
        }
        Ok(hidden)
    }

    /// A run's error may name a document that it called.
    pub(crate) async fn shown_runs(&self, mut runs: Vec<Run>) -> Result<Vec<Run>> {
        let errors = runs.iter_mut().filter_map(|run| run.error.as_mut());
        let errors: Vec<&mut String> = errors.filter(|error| error.contains(['/', '\\'])).collect();
        if !errors.is_empty() {
            let hidden = self.hidden_paths().await?;
            for error in errors {
                *error = hidden.redact(error);
            }
        }
        Ok(runs)
    }
}
