//! Puts files in the bin.

use std::sync::Arc;

use super::layout::{Layout, Relocation};
use super::references::{Version, warn_of_mention};
use super::shared_uses::{SharedState, Side, switches};
use super::{MAX_ATTEMPTS, delete_folders};
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{document, run, schedule};
use crate::repository::calls::{callee, known_calls};
use crate::repository::publish::{Mark, publish_paths};
use crate::schedules::Schedule;
use crate::subjects::Repository;
use crate::{Error, RepoPath, Result, Role, Session, Time, runs, schedules};

/// Finds what the documents that stay would lose.
struct Losses {
    session: Session,
    layout: Arc<Layout>,
    deleted: RepoPath,
    shared_before: [SharedState; 2],
    shared_after: [SharedState; 2],
    effects: Effects,
}

impl Losses {
    fn add(&mut self, version: Version) -> Result<()> {
        let Some(parsed) = version.parse(version.content.as_readable(), &self.session.server)? else { return Ok(()) };
        let path = &version.file.path;
        let (_, targets) = parsed.relinked(path, &Relocation::none(), &self.layout);
        for used in targets.paths.iter().filter(|used| used.is_within(&self.deleted) && self.layout.has(used)) {
            self.effects.add(Risk::Surprising, Effect::LosesFile { path: path.clone(), used: used.clone() });
        }
        warn_of_mention(path, &targets, &self.deleted, &mut self.effects);
        for state in version.states() {
            let before = Side { path, names: &parsed.shared_names, objects: &self.shared_before[state] };
            let after = Side { objects: &self.shared_after[state], ..before };
            for switch in switches(&before, &after) {
                self.effects.add(Risk::Surprising, switch.effect(path));
            }
        }
        Ok(())
    }
}

impl Repository {
    /// Puts a file, or all in a folder, in the bin: it is withdrawn, its runs stop and its schedules go off. Returns
    /// how many files those are.
    pub async fn delete_path(&self, path: &RepoPath, confirm: &Consent) -> Result<usize> {
        self.session.require(Role::Editor, path)?;
        for _ in 0..MAX_ATTEMPTS {
            let layout = Layout::of(&self.server).await?;
            if !layout.has(path) {
                return Err(Error::NoDocument(path.to_string()));
            }
            confirm.require(self.effects_of_deleting(path, &layout).await?)?;
            if let Some(tx) = self.lock_if_unchanged(&layout).await? {
                return self.write_deletion(path, &layout, tx).await;
            }
        }
        Err(Error::KeepsChanging)
    }

    async fn effects_of_deleting(&self, path: &RepoPath, layout: &Arc<Layout>) -> Result<Effects> {
        let mut effects = Effects::default();
        effects.add(Risk::Expected, Effect::Deletes { path: path.clone(), files: layout.within(path).count() });
        self.warn_of_schedules(path, &mut effects).await?;
        for folder in layout.followed.iter().filter(|folder| folder.is_within(path) || path.is_within(folder)) {
            effects.add(Risk::Expected, Effect::ImportGoesOn(folder.clone()));
        }
        // Only the index knows the calls by an object id, a variable, or the place that a file was imported from.
        let mut calls = known_calls(in_folders(callee(), [path]), &self.server.db).await?;
        calls.extend(self.calls_from_outside(layout).await?);
        calls.sort();
        for (caller, used) in calls {
            if used.is_within(path) && !caller.is_within(path) && layout.has_file(&used) {
                effects.add(Risk::Surprising, Effect::LosesFile { path: caller, used });
            }
        }
        if layout.has_file(path) {
            self.warn_of_side_files(path, &mut effects).await?;
        }
        let mut users = self.possible_users(path, &[path], layout).await?;
        users.retain(|user| !user.path.is_within(path));
        let shared_before = SharedState::published_and_latest(layout);
        let losses = Losses {
            session: self.session.clone(),
            layout: layout.clone(),
            deleted: path.clone(),
            shared_after: shared_before.each_ref().map(|objects| objects.without(path)),
            shared_before,
            effects,
        };
        Ok(self.digest_versions(&users, losses, Losses::add).await?.effects)
    }

    async fn warn_of_schedules(&self, deleted: &RepoPath, effects: &mut Effects) -> Result<()> {
        let enabled =
            Schedule::select().filter(schedule::Column::Enabled.eq(true)).order_by_asc(document::Column::Path);
        for Schedule { path, after: leader, .. } in Schedule::all(enabled, &self.server.db).await? {
            if path.is_within(deleted) {
                effects.add(Risk::Expected, Effect::TurnsOff(path));
            } else if let Some(leader) = leader.filter(|leader| leader.is_within(deleted)) {
                effects.add(Risk::Surprising, Effect::LosesLeader { path, leader });
            }
        }
        Ok(())
    }

    async fn write_deletion(&self, path: &RepoPath, layout: &Layout, tx: Transaction) -> Result<usize> {
        delete_folders(path, &tx).await?;
        let published = layout.within(path).filter(|file| file.published_version.is_some());
        let withdrawals = published.map(|file| (file.path.clone(), Mark::withdrawal(file.id))).collect();
        publish_paths(&tx, withdrawals, self.session.name()).await?;
        let ids: Vec<i64> = layout.within(path).map(|file| file.id).collect();
        let deletion = document::ActiveModel {
            deleted_at: Set(Some(Time::now())),
            published_version: Set(None),
            ..Default::default()
        };
        document::Entity::update_many()
            .set(deletion)
            .col_expr(document::Column::DeletedId, document::Column::Id.into_expr())
            .filter(among(document::Column::Id, ids.clone()))
            .exec(&tx)
            .await?;
        runs::request_stop(all![among(run::Column::DocumentId, ids.clone())], &tx).await?;
        let count = ids.len();
        schedules::turn_off(ids, &tx).await?;
        self.session.commit(tx, "delete", path, "").await?;
        Ok(count)
    }
}
