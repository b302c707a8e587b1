//! Calls that name a document in another letter case than it has, as files from Windows often do.

use std::collections::{BTreeSet, HashMap};

use super::calls::{has_callee, known_calls};
use crate::db::prelude::*;
use crate::entities::document;
use crate::{RepoPath, Result, Server};

/// Paths by their lower case.
pub(crate) struct Spellings(HashMap<String, Vec<RepoPath>>);

impl Spellings {
    pub fn of<'a>(paths: impl IntoIterator<Item = &'a RepoPath>) -> Self {
        let mut spellings: HashMap<String, Vec<RepoPath>> = HashMap::new();
        for path in paths {
            spellings.entry(path.as_str().to_lowercase()).or_default().push(path.clone());
        }
        Self(spellings)
    }

    /// Of these files, and of the folders that hold them.
    pub fn with_folders(files: &[RepoPath]) -> Self {
        let mut paths: BTreeSet<RepoPath> = files.iter().flat_map(RepoPath::ancestors).collect();
        paths.extend(files.iter().cloned());
        Self::of(&paths)
    }

    /// The one path that `path` means, or else `path` itself.
    pub fn respell(&self, path: &RepoPath) -> RepoPath {
        match self.fitting(std::slice::from_ref(path)) {
            [only] => only.clone(),
            _ => path.clone(),
        }
    }

    /// What a name means, given the paths that it may stand for. An exact one wins. Several are an error in a run.
    pub fn fitting(&self, meanings: &[RepoPath]) -> &[RepoPath] {
        let all = || meanings.iter().filter_map(|path| Some((path, self.0.get(&path.as_str().to_lowercase())?)));
        match all().find_map(|(path, known)| known.iter().find(|own| *own == path)) {
            Some(exact) => std::slice::from_ref(exact),
            None => all().next().map_or(&[], |(_, known)| known),
        }
    }
}

impl Server {
    /// The calls that the index does not give by an exact path, as pairs of caller and callee. Either may be given.
    pub(crate) async fn indirect_calls(
        &self,
        caller: Option<&RepoPath>,
        callee: Option<&RepoPath>,
    ) -> Result<Vec<(RepoPath, RepoPath)>> {
        let mut calls = self.calls_in_another_case(caller).await?;
        calls.retain(|(_, found)| callee.is_none_or(|wanted| wanted == found));
        calls.extend(self.calls_by_origin(caller, callee).await?);
        Ok(calls)
    }

    pub(super) async fn all_paths(&self) -> Result<Vec<RepoPath>> {
        Ok(document::live().values_of(document::Column::Path).all(&self.db).await?)
    }

    async fn calls_in_another_case(&self, caller: Option<&RepoPath>) -> Result<Vec<(RepoPath, RepoPath)>> {
        let of_caller = caller.map(|caller| document::Column::Path.eq(caller));
        let unmatched = known_calls(all![not(has_callee())].add_option(of_caller), &self.db).await?;
        if unmatched.is_empty() {
            return Ok(unmatched);
        }
        let spellings = Spellings::of(&self.all_paths().await?);
        let respelled = |(caller, callee)| match spellings.fitting(&[callee]) {
            [only] => Some((caller, only.clone())),
            _ => None,
        };
        Ok(unmatched.into_iter().filter_map(respelled).collect())
    }
}
