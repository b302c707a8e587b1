//! Works out what a move does to each document: its new content, and the shared objects that it would get.

use std::collections::BTreeMap;
use std::sync::Arc;

use samovar_document::{Document, Element};

use super::layout::{Layout, Relocation};
use super::references::{Parsed, Version, warn_of_mention};
use super::relink::Targets;
use super::shared_uses::{SharedState, Side, follow_rename, switches};
use crate::consent::{Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::document;
use crate::repository::search::mentioning;
use crate::repository::{Draft, Kind, SharedKind, Stored};
use crate::secrets::has_password;
use crate::{Error, RepoPath, Result, Role, Session};

/// In a transformation, this is the folder of the job that calls it.
const CALLERS_FOLDER: &str = "${Internal.Job.Filename.Directory}";

/// A file that moves, or whose references change.
pub(super) struct Change {
    pub file: Stored,
    pub place: RepoPath,
    /// The published version rewritten, if the file has a draft.
    pub published: Option<Draft>,
    pub latest: Option<Draft>,
    pub is_rewritten: bool,
}

pub(super) struct MovePlan {
    session: Session,
    layout: Arc<Layout>,
    relocation: Relocation,
    shared_before: [SharedState; 2],
    shared_after: [SharedState; 2],
    /// By their paths before the move.
    pub changes: BTreeMap<RepoPath, Change>,
    pub effects: Effects,
}

impl MovePlan {
    pub async fn make(session: &Session, layout: &Arc<Layout>, relocation: &Relocation) -> Result<Self> {
        let Relocation { from, to } = relocation;
        let shared_before = SharedState::published_and_latest(layout);
        let plan = Self {
            session: session.clone(),
            layout: layout.clone(),
            relocation: relocation.clone(),
            shared_after: shared_before.each_ref().map(|objects| objects.after_move(relocation)),
            shared_before,
            changes: BTreeMap::new(),
            effects: Effects::default(),
        };
        let mut files = session.repository().possible_users(from, &[from, to], layout).await?;
        files.retain(|file| !file.path.is_within(from));
        files.extend(layout.within(from).cloned());
        let mut plan = session.repository().digest_versions(&files, plan, Self::add).await?;
        for (former, change) in &plan.changes {
            for draft in change.published.iter().chain(&change.latest) {
                session.require_names(&draft.names, former).await?;
            }
        }
        if layout.has_file(from) {
            session.repository().warn_of_side_files(from, &mut plan.effects).await?;
            plan.warn_of_callees_that_use_its_folder().await?;
        }
        Ok(plan)
    }

    fn add(&mut self, version: Version) -> Result<()> {
        let path = &version.file.path;
        let place = self.relocation.checked_place_of(path)?;
        let parsed = version.parse(version.content.as_readable(), &self.session.server)?;
        let rewritten = parsed.map(|parsed| self.rewrite(&version, &parsed, &place)).transpose()?.flatten();
        if rewritten.is_some() {
            self.session.require(Role::Editor, path)?;
            self.effects.add(Risk::Expected, Effect::Rewrites(path.clone()));
        } else if place == *path && !self.changes.contains_key(path) {
            return Ok(());
        }
        let change = self.changes.entry(path.clone()).or_insert_with(|| Change {
            file: version.file.clone(),
            place: place.clone(),
            published: None,
            latest: None,
            is_rewritten: false,
        });
        change.is_rewritten |= rewritten.is_some();
        // Saved again, a file whose passwords this key cannot read would lose them.
        let content = version.content.whole(path)?;
        let key = &self.session.server.key;
        let is_renamed_side_file = version.file.kind == Kind::File && place.name() != path.name();
        if is_renamed_side_file
            && has_password(path, &content)
            && key.mask(path, &content) != key.mask(&place, &content)
        {
            self.effects.add(Risk::Surprising, Effect::ShowsPassword(path.clone()));
        }
        if version.is_latest {
            change.latest = Some(Draft::new(place, rewritten.unwrap_or(content), &self.session.server)?);
        } else if let Some(content) = rewritten {
            change.published = Some(Draft::new(place, content, &self.session.server)?);
        }
        Ok(())
    }

    /// Returns the new content, if there is any.
    fn rewrite(&mut self, version: &Version, parsed: &Parsed, place: &RepoPath) -> Result<Option<Vec<u8>>> {
        let path = &version.file.path;
        let (mut root, targets) = parsed.relinked(path, &self.relocation, &self.layout);
        self.warn_of_mentions(path, &targets);
        if let Some(state) = version.states().next() {
            let user = Side { path, names: &parsed.shared_names, objects: &self.shared_before[state] };
            follow_rename(&mut root, &user, &self.relocation);
        }
        if parsed.document.is_none() && place.stem() != path.stem() {
            root.child_or_new("name").set_text(place.stem());
        }
        let content = (root != parsed.root).then(|| to_bytes(root, parsed)).transpose()?;
        let reparsed =
            content.as_ref().map(|content| version.parse(content, &self.session.server)).transpose()?.flatten();
        let names_after = &reparsed.as_ref().unwrap_or(parsed).shared_names;
        for state in version.states() {
            let before = Side { path, names: &parsed.shared_names, objects: &self.shared_before[state] };
            let after = Side { path: place, names: names_after, objects: &self.shared_after[state] };
            for switch in switches(&before, &after) {
                if let Some(to) = switch.to.as_ref().filter(|to| SharedKind::of(to) == Some(SharedKind::Connection)) {
                    self.session.require(Role::Connect, to)?;
                }
                self.effects.add(Risk::Surprising, switch.effect(path));
            }
        }
        Ok(content)
    }

    fn warn_of_mentions(&mut self, path: &RepoPath, targets: &Targets) {
        let from = &self.relocation.from;
        if path != from {
            warn_of_mention(path, targets, from, &mut self.effects);
        } else if !self.relocation.is_rename() {
            // A script works in its job's folder, and may name the files there as they are.
            for left_behind in self.layout.within(&from.folder()).filter(|file| file.kind == Kind::File) {
                warn_of_mention(path, targets, &left_behind.path, &mut self.effects);
            }
        }
    }

    async fn warn_of_callees_that_use_its_folder(&mut self) -> Result<()> {
        let from = &self.relocation.from;
        if self.relocation.is_rename() || self.layout.documents[from].kind != Kind::Job {
            return Ok(());
        }
        let users: Vec<RepoPath> = mentioning(CALLERS_FOLDER)
            .filter(document::Column::Kind.eq(Kind::Transformation))
            .values_of(document::Column::Path)
            .all(&self.session.server.db)
            .await?;
        let callees = self.session.repository().calls_from(from).await?;
        for path in users.into_iter().filter(|path| callees.contains(path)) {
            self.effects.add(Risk::Surprising, Effect::MayUse { path, used: from.folder() });
        }
        Ok(())
    }
}

fn to_bytes(root: Element, parsed: &Parsed) -> Result<Vec<u8>> {
    match parsed.document {
        Some(_) => Ok(Document::from_root(root).map_err(Error::internal)?.to_xml().into()),
        None => Ok(root.to_xml().into()),
    }
}
