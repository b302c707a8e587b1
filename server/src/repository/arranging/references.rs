//! Reads the versions that a change may concern, with what each refers to.

use std::collections::{BTreeSet, HashMap, HashSet};

use samovar_document::{Document, Element};

use super::layout::{Layout, Relocation};
use super::relink::{Targets, has_word, relink};
use super::shared_uses::SharedName;
use crate::consent::{Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{document, schedule, text};
use crate::repository::search::mentioning;
use crate::repository::{Content, Kind, Names, SharedKind, Stored, parse};
use crate::runs::Target;
use crate::subjects::Repository;
use crate::transfer::DOCUMENTS_PER_READ;
use crate::{RepoPath, Result, Server, blocking};

/// The published or the latest version of a file, or one that is both.
pub(super) struct Version {
    pub file: Stored,
    pub is_published: bool,
    pub is_latest: bool,
    pub content: Content,
    /// The slaves that its rules and schedules send it to.
    slaves: Vec<String>,
}

/// A version that is XML.
pub(super) struct Parsed {
    pub root: Element,
    /// None for a shared object.
    pub document: Option<Document>,
    pub shared_names: BTreeSet<SharedName>,
}

impl Version {
    /// Its positions in a pair of what is published and what is latest.
    pub fn states(&self) -> impl Iterator<Item = usize> {
        self.is_published.then_some(0).into_iter().chain(self.is_latest.then_some(1))
    }

    /// None for a side file.
    pub fn parse(&self, content: &[u8], server: &Server) -> Result<Option<Parsed>> {
        let path = &self.file.path;
        let (root, document) = match SharedKind::of(path) {
            Some(kind) => (kind.parse(path, content)?, None),
            None if self.file.kind.is_runnable() => {
                let document = parse(path, content)?;
                (document.root().clone(), Some(document))
            }
            None => return Ok(None),
        };
        let names = document.as_ref().map(|document| Names::of(path, document, &server.engine.check(document)));
        let mut shared_names = SharedName::all_in(&root, &names.unwrap_or_default().connections);
        shared_names.extend(self.slaves.iter().map(|name| SharedName::new(SharedKind::SlaveServer, name)));
        Ok(Some(Parsed { root, document, shared_names }))
    }
}

impl Parsed {
    /// Its tree with the references to files rewritten, and what they referred to.
    pub fn relinked(&self, path: &RepoPath, relocation: &Relocation, layout: &Layout) -> (Element, Targets) {
        let mut root = self.root.clone();
        let document = self.document.as_ref();
        let targets = document.map(|document| relink(&mut root, document, path, relocation, layout));
        (root, targets.unwrap_or_default())
    }
}

impl Repository {
    /// The documents that may refer to `path`, or to a shared object at any of `places`.
    pub(super) async fn possible_users(
        &self,
        path: &RepoPath,
        places: &[&RepoPath],
        layout: &Layout,
    ) -> Result<Vec<Stored>> {
        let mentioning: Vec<i64> = mentioning(path.stem()).values_of(document::Column::Id).all(&self.server.db).await?;
        let mentioning: HashSet<i64> = mentioning.into_iter().collect();
        let shared = places.iter().filter(|place| SharedKind::of(place).is_some());
        let served: Vec<RepoPath> = shared.map(|place| place.folder()).collect();
        // The index knows only the latest versions.
        let may_use = |file: &&Stored| {
            let has_draft = file.published_version.is_some() && file.is_behind();
            mentioning.contains(&file.id) || has_draft || served.iter().any(|folder| file.path.is_within(folder))
        };
        Ok(layout.documents.values().filter(|file| file.kind != Kind::File).filter(may_use).cloned().collect())
    }

    /// Gives each of these files' published and latest versions to `digest`, in that order. Only a few are in memory
    /// at a time.
    pub(super) async fn digest_versions<D: Send + 'static>(
        &self,
        files: &[Stored],
        mut state: D,
        digest: fn(&mut D, Version) -> Result<()>,
    ) -> Result<D> {
        let slaves = self.target_slaves().await?;
        for some in files.chunks(DOCUMENTS_PER_READ) {
            let mut contents: HashMap<RepoPath, Content> = self.server.open_latest(some).await?.into_iter().collect();
            let mut versions = Vec::new();
            for file in some {
                // Someone has just moved it, so the action will be worked out again.
                let Some(latest) = contents.remove(&file.path) else { continue };
                let slaves = slaves.get(&file.id).cloned().unwrap_or_default();
                if let Some(number) = file.published_version.filter(|_| file.is_behind()) {
                    let content = self.server.content_of(&file.path, file.id, number, &self.server.db).await?;
                    let slaves = slaves.clone();
                    versions.push(Version {
                        file: file.clone(),
                        is_published: true,
                        is_latest: false,
                        content,
                        slaves,
                    });
                }
                let is_published = !file.is_behind();
                versions.push(Version { file: file.clone(), is_published, is_latest: true, content: latest, slaves });
            }
            state = blocking(move || {
                versions.into_iter().try_for_each(|version| digest(&mut state, version))?;
                Ok(state)
            })
            .await?;
        }
        Ok(state)
    }

    /// By the ids of the documents that are sent there.
    async fn target_slaves(&self) -> Result<HashMap<i64, Vec<String>>> {
        let with_slaves =
            document::live().filter(holds_text(document::Column::Rules, "slave:")).all(&self.server.db).await?;
        let of_rules = with_slaves.into_iter().map(|document| (document.id, document.rules.target));
        let of_schedules: Vec<(i64, Target)> = schedule::Entity::find()
            .filter(schedule::Column::Target.is_not_null())
            .pairs_of(schedule::Column::DocumentId, schedule::Column::Target)
            .all(&self.server.db)
            .await?;
        let mut slaves: HashMap<i64, Vec<String>> = HashMap::new();
        for (id, target) in of_rules.chain(of_schedules) {
            if let Target::Slave(name) = target {
                slaves.entry(id).or_default().push(name);
            }
        }
        Ok(slaves)
    }

    /// Tells of the side files in and below a file's folder that name it, as a script that starts another does.
    pub(super) async fn warn_of_side_files(&self, file: &RepoPath, effects: &mut Effects) -> Result<()> {
        let texts = mentioning(file.name())
            .filter(document::Column::Kind.eq(Kind::File))
            .filter(in_folders(document::Column::Path, [&file.folder()]))
            .pairs_of::<RepoPath, String>(document::Column::Path, text::Column::Words);
        for (path, words) in texts.all(&self.server.db).await? {
            // The first line is its own path.
            if path != *file && words.split_once('\n').is_some_and(|(_, text)| has_word(text, file.name())) {
                effects.add(Risk::Surprising, Effect::MayUse { path, used: file.clone() });
            }
        }
        Ok(())
    }
}

/// Tells of a script or a variable's name in `user` that holds the name of `used`.
pub(super) fn warn_of_mention(user: &RepoPath, targets: &Targets, used: &RepoPath, effects: &mut Effects) {
    if targets.mention(used.name()) {
        // Far from it, the name more likely means something else.
        let is_near = user.is_within(&used.folder()) && used.name().contains('.');
        let risk = if is_near { Risk::Surprising } else { Risk::Expected };
        effects.add(risk, Effect::MayUse { path: user.clone(), used: used.clone() });
    }
}
