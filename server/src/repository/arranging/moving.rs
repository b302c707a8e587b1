//! Moves or renames a file or a folder, with all that belongs to it.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use sea_orm::sea_query::CaseStatement;
use serde::Serialize;
use utoipa::ToSchema;
use walkdir::WalkDir;

use super::layout::{Layout, Relocation};
use super::move_plan::{Change, MovePlan};
use super::{MAX_ATTEMPTS, delete_folders, put_folder};
use crate::accounts::record_change;
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{channel, document, followed, grant, imported, run, slave_check, variable};
use crate::jobs::Rules;
use crate::repository::publish::{Mark, Marks, publish_paths};
use crate::repository::{Draft, SharedKind, save};
use crate::subjects::Repository;
use crate::{Error, RepoPath, Result, Role, Time, blocking};

const PATHS_PER_UPDATE: usize = 200;
/// A folder whose jobs fire every second is never without a run, so only a longer one holds up a script's move.
const LONG_RUN_SECONDS: i64 = 10;

#[derive(Debug, Serialize, ToSchema)]
pub struct Moved {
    /// Where it is now.
    pub path: RepoPath,
    /// The files whose references were rewritten.
    pub rewritten: Vec<RepoPath>,
}

/// A file that is moved to a folder keeps its name.
fn relocation(from: &RepoPath, to: &RepoPath, layout: &Layout) -> Result<Relocation> {
    if !layout.has(from) {
        return Err(Error::NoDocument(from.to_string()));
    }
    let to = if layout.has_file(from) && layout.has_folder(to) { to.join(from.name())? } else { to.clone() };
    if to.is_within(from) {
        return Err(Error::MovesIntoItself(from.to_string()));
    }
    if layout.has_file(&to) {
        return Err(Error::Exists(to.to_string()));
    }
    if layout.has_folder(&to) {
        return Err(Error::FolderExists { folder: to.to_string(), inside: to.join(from.name())?.to_string() });
    }
    if let Some(file) = to.ancestors().find(|outer| layout.has_file(outer)) {
        return Err(Error::FileAndFolder(file.to_string()));
    }
    let kind = |path: &RepoPath| (samovar_document::Kind::of_file(path.name()), SharedKind::of(path));
    if layout.has_file(from) && kind(from) != kind(&to) {
        return Err(Error::ExtensionChanges { from: from.to_string(), to: to.to_string() });
    }
    Ok(Relocation { from: from.clone(), to })
}

impl Repository {
    /// What was published is published at its new place in the same transaction.
    pub async fn move_path(&self, from: &RepoPath, to: &RepoPath, confirm: &Consent) -> Result<Moved> {
        self.session.require(Role::Editor, from)?;
        self.session.require(Role::Editor, to)?;
        for _ in 0..MAX_ATTEMPTS {
            let layout = Layout::of(&self.server).await?;
            let relocation = relocation(from, to, &layout)?;
            let (changes, effects) = self.plan_move(&layout, &relocation).await?;
            confirm.require(effects)?;
            if let Some(tx) = self.lock_if_unchanged(&layout).await? {
                return self.write_move(changes, &layout, &relocation, tx).await;
            }
        }
        Err(Error::KeepsChanging)
    }

    async fn plan_move(&self, layout: &Arc<Layout>, relocation: &Relocation) -> Result<(Vec<Change>, Effects)> {
        let Relocation { from, to } = relocation;
        if layout.has_file(from) && self.server.shared_namesake(to).await?.is_some_and(|other| other != *from) {
            return Err(Error::NameTaken(to.stem().into()));
        }
        let mut effects = Effects::default();
        let files = layout.within(from).count();
        effects.add(Risk::Expected, Effect::Moves { from: from.clone(), to: to.clone(), files });
        self.compare_rights(layout, relocation, &mut effects).await?;
        self.compare_variables(layout, relocation, &mut effects).await?;
        self.compare_outside_calls(layout, relocation, &mut effects).await?;
        for folder in layout.followed.iter().filter(|folder| from.is_within(folder) && *folder != from) {
            effects.add(Risk::Surprising, Effect::ImportGoesOn(folder.clone()));
        }
        if layout.has_folder(from) {
            self.warn_of_runs_in(from, layout, &mut effects).await?;
        }
        let plan = MovePlan::make(&self.session, layout, relocation).await?;
        effects.extend(plan.effects);
        Ok((plan.changes.into_values().collect(), effects))
    }

    /// Runs work in the folder's copy on disk, and only the published files move there.
    async fn warn_of_runs_in(&self, folder: &RepoPath, layout: &Arc<Layout>, effects: &mut Effects) -> Result<()> {
        let running = run::Entity::find()
            .filter(run::is_under_way())
            .filter(in_folders(run::Column::Path, [folder]))
            .order_by_asc(run::Column::Path)
            .order_by_asc(run::Column::StartedAt)
            .pairs_of::<RepoPath, Time>(run::Column::Path, run::Column::StartedAt);
        for (path, started_at) in running.all(&self.server.db).await? {
            let is_long = started_at < Time::now().plus_seconds(-LONG_RUN_SECONDS);
            effects.add(if is_long { Risk::Surprising } else { Risk::Expected }, Effect::IsRunning(path));
        }
        let mirror = self.server.mirror()?.clone();
        let location = mirror.location(folder);
        let layout = layout.clone();
        let has_outputs = blocking(move || {
            let files = WalkDir::new(location).into_iter().flatten().filter(|entry| entry.file_type().is_file());
            Ok(files.filter_map(|file| mirror.path_at(file.path())).any(|path| !layout.has_file(&path)))
        });
        if has_outputs.await? {
            effects.add(Risk::Expected, Effect::LeavesOutputs(folder.clone()));
        }
        Ok(())
    }

    async fn write_move(
        &self,
        changes: Vec<Change>,
        layout: &Layout,
        relocation: &Relocation,
        tx: Transaction,
    ) -> Result<Moved> {
        let Relocation { from, to } = relocation;
        let rewritten = changes.iter().filter(|it| it.is_rewritten).map(|it| it.place.clone()).collect();
        set_paths(&changes, &tx).await?;
        self.save_changes(changes, &format!("Follow the move of {from}"), &tx).await?;
        delete_folders(from, &tx).await?;
        for folder in layout.made_folders.iter().filter(|folder| folder.is_within(from)) {
            put_folder(&relocation.checked_place_of(folder)?, &tx).await?;
        }
        if !layout.has_file(from) {
            // What is left there is in the bin. Restored, it needs the folder's variables and connections.
            move_column::<document::Entity>(document::Column::Path, relocation, &tx).await?;
        }
        move_settings(relocation, &tx).await?;
        move_imports(layout, relocation, &tx).await?;
        move_used_folders(relocation, &tx).await?;
        if !relocation.is_rename() {
            record_change(self.session.name(), "move", from, format!("to {to}"), &tx).await?;
        }
        self.session.commit(tx, "move", to, format!("from {from}")).await?;
        Ok(Moved { path: to.clone(), rewritten })
    }

    /// A draft must stay unpublished, so the published version is rewritten apart, and the draft saved again on top.
    async fn save_changes(&self, mut changes: Vec<Change>, message: &str, tx: &Transaction) -> Result<()> {
        let mut published = Vec::new();
        let mut latest = Vec::new();
        for change in &mut changes {
            published.extend(change.published.take());
            latest.extend(change.latest.take());
        }
        let published = self.save_moved(published, message, tx).await?;
        let latest = self.save_moved(latest, message, tx).await?;
        let mut marks = Marks::new();
        for Change { file, place, .. } in changes {
            let saved = if file.is_behind() { &published } else { &latest };
            let version = saved.get(&file.id).copied().or(file.published_version);
            if version != file.published_version {
                let change = document::ActiveModel { published_version: Set(version), ..Default::default() };
                document::update(vec![file.id], change, tx).await?;
            }
            if SharedKind::of(&place) == Some(SharedKind::SlaveServer) {
                document::Entity::update_many()
                    .col_expr(document::Column::AgreedVersion, document::Column::LatestVersion.into_expr())
                    .filter(document::Column::Id.eq(file.id))
                    .filter(document::Column::AgreedVersion.eq(file.latest_version))
                    .exec(tx)
                    .await?;
            }
            if version.is_some() && (version != file.published_version || place != file.path) {
                marks.insert(file.path, Mark::withdrawal(file.id));
                marks.insert(place, Mark { document_id: file.id, version });
            }
        }
        publish_paths(tx, marks, self.session.name()).await
    }

    /// Returns the latest version of each, by its id.
    async fn save_moved(&self, drafts: Vec<Draft>, message: &str, tx: &Transaction) -> Result<HashMap<i64, i64>> {
        let saved = save(tx, drafts, self.session.name(), message).await?;
        Ok(saved.into_iter().map(|file| (file.id, file.version)).collect())
    }
}

async fn set_paths(changes: &[Change], tx: &Transaction) -> Result<()> {
    let moved: Vec<&Change> = changes.iter().filter(|change| change.place != change.file.path).collect();
    for some in moved.chunks(PATHS_PER_UPDATE) {
        let mut places = CaseStatement::new();
        for change in some {
            places = places.case(document::Column::Id.eq(change.file.id), &change.place);
        }
        document::Entity::update_many()
            .col_expr(document::Column::Path, places.into())
            .filter(among(document::Column::Id, some.iter().map(|change| change.file.id)))
            .exec(tx)
            .await?;
    }
    Ok(())
}

/// Gives each path in a column its new place.
async fn move_column<E: EntityTrait>(column: E::Column, relocation: &Relocation, tx: &Transaction) -> Result<()> {
    let paths = E::find().filter(in_folders(column, [&relocation.from])).distinct().values_of::<RepoPath>(column);
    for path in paths.all(tx).await? {
        let place = relocation.checked_place_of(&path)?;
        E::update_many().col_expr(column, place.into()).filter(column.eq(path)).exec(tx).await?;
    }
    Ok(())
}

async fn move_settings(relocation: &Relocation, tx: &Transaction) -> Result<()> {
    slave_check::Entity::delete_many().filter(in_folders(slave_check::Column::Path, [&relocation.to])).exec(tx).await?;
    move_column::<grant::Entity>(grant::Column::Path, relocation, tx).await?;
    move_column::<variable::Entity>(variable::Column::Folder, relocation, tx).await?;
    move_column::<channel::Entity>(channel::Column::Folder, relocation, tx).await?;
    move_column::<slave_check::Entity>(slave_check::Column::Path, relocation, tx).await
}

/// A repeated import from Kettle goes with its folder, and so does what it knows of each file.
async fn move_imports(layout: &Layout, relocation: &Relocation, tx: &Transaction) -> Result<()> {
    let followed = layout.followed.iter().filter(|folder| folder.is_within(&relocation.from));
    let places: BTreeMap<&RepoPath, RepoPath> = followed.map(|folder| (folder, relocation.place_of(folder))).collect();
    if let Some(taken) = places.values().find(|place| layout.followed.contains(place)) {
        return Err(Error::Exists(taken.to_string()));
    }
    imported::Entity::delete_many().filter(in_folders(imported::Column::Path, places.values())).exec(tx).await?;
    for (from, to) in places {
        move_column::<imported::Entity>(imported::Column::Path, &Relocation { from: from.clone(), to }, tx).await?;
    }
    move_column::<followed::Entity>(followed::Column::Folder, relocation, tx).await
}

/// The folders in the jobs' rule `uses`.
async fn move_used_folders(relocation: &Relocation, tx: &Transaction) -> Result<()> {
    let with_folders = document::Entity::find().filter(holds_text(document::Column::Rules, r#""uses":[""#));
    for document::Model { id, rules, .. } in with_folders.all(tx).await? {
        let uses: Vec<RepoPath> = rules.uses.iter().map(|folder| relocation.place_of(folder)).collect();
        if uses != rules.uses {
            let change = document::ActiveModel { rules: Set(Rules { uses, ..rules }), ..Default::default() };
            document::update(vec![id], change, tx).await?;
        }
    }
    Ok(())
}
