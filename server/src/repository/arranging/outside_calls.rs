//! The calls that no text shows: those through a variable, and those to the place that a file was imported from.

use super::layout::{Layout, Relocation};
use crate::consent::{Effect, Effects, Risk};
use crate::repository::origins::{Origins, OutsideCall};
use crate::subjects::Repository;
use crate::{RepoPath, Result};

/// What a name from the top of a repository means. A Kettle repository may have been imported below the top.
fn find_by_name(name: &str, caller: &RepoPath, exists: impl Fn(&RepoPath) -> bool) -> Option<RepoPath> {
    let tops = caller.ancestors().filter(|_| name.starts_with('/'));
    tops.filter_map(|top| top.follow(name)).find(exists)
}

impl Repository {
    pub(super) async fn compare_outside_calls(
        &self,
        layout: &Layout,
        relocation: &Relocation,
        effects: &mut Effects,
    ) -> Result<()> {
        let calls = self.server.outside_calls(None).await?;
        if calls.is_empty() {
            return Ok(());
        }
        let origins_before = Origins::all(&self.server).await?;
        let origins_after = origins_before.moved(|path| relocation.place_of(path));
        let back = Relocation { from: relocation.to.clone(), to: relocation.from.clone() };
        let exists_after = |path: &RepoPath| !path.is_within(&relocation.from) && layout.has_file(&back.place_of(path));
        for OutsideCall { caller, name, had_variable } in calls {
            let place = relocation.place_of(&caller);
            let (before, after) = match find_by_name(&name, &caller, |path| layout.has_file(path)) {
                // The move rewrites it.
                Some(_) if !had_variable => continue,
                Some(callee) => (Some(callee), find_by_name(&name, &place, exists_after)),
                None => (
                    origins_before.document_named(&name, &caller).cloned(),
                    origins_after.document_named(&name, &place).cloned(),
                ),
            };
            let Some(used) = before.filter(|used| Some(relocation.place_of(used)) != after) else { continue };
            match after {
                Some(to) => effects.add(Risk::Surprising, Effect::ChangesShared { path: caller, from: used, to }),
                None => effects.add(Risk::Surprising, Effect::LosesFile { path: caller, used }),
            }
        }
        Ok(())
    }

    /// As pairs of caller and callee.
    pub(super) async fn calls_from_outside(&self, layout: &Layout) -> Result<Vec<(RepoPath, RepoPath)>> {
        let mut calls = self.server.indirect_calls(None, None).await?;
        for call in self.server.outside_calls(None).await?.into_iter().filter(|call| call.had_variable) {
            let callee = find_by_name(&call.name, &call.caller, |path| layout.has_file(path));
            calls.extend(callee.map(|callee| (call.caller, callee)));
        }
        Ok(calls)
    }
}
