//! Which unpublished files a document needs in order to run.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::calls::{callee, places, resolved_calls};
use super::{Draft, Kind, Stored};
use crate::db::prelude::*;
use crate::entities::{document, text};
use crate::{RepoPath, Result, Server};

/// Which version of a document that has a draft is meant.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Versions {
    Published,
    Latest,
}

/// What one version of a job or transformation refers to.
#[derive(Default)]
struct Outline {
    /// None stands for a call whose name only a run knows.
    callees: Vec<Option<RepoPath>>,
    /// Its distinct values, a line each, in lower case.
    words: String,
    /// The files and folders that it names by its own folder, as far as their names hold no other variable.
    places: Vec<RepoPath>,
}

impl Outline {
    fn new(path: &RepoPath, callees: Vec<Option<RepoPath>>, words: &str) -> Self {
        Self { callees, words: words.to_lowercase(), places: places(path, words.lines()) }
    }

    fn mentions(&self, file: &RepoPath) -> bool {
        self.words.contains(&file.name().to_lowercase())
    }

    fn names(&self, shared: &RepoPath) -> bool {
        let name = shared.stem().to_lowercase();
        self.words.lines().any(|line| line.replace(['/', '\\'], "_") == name)
    }
}

/// The whole repository, without its contents.
pub(super) struct Needs<'a> {
    server: &'a Server,
    documents: HashMap<RepoPath, Stored>,
    /// Of the latest versions.
    callees: HashMap<RepoPath, Vec<Option<RepoPath>>>,
    /// Those of them that are called by the places that they were imported from, or in another letter case.
    by_origin: HashMap<RepoPath, Vec<Option<RepoPath>>>,
    /// The folders that hold jobs or transformations, each with whether any of those is published.
    projects: HashMap<RepoPath, bool>,
}

impl<'a> Needs<'a> {
    pub async fn load(server: &'a Server) -> Result<Self> {
        let documents = Stored::all(document::live(), &server.db).await?;
        let calls = resolved_calls().pairs_of(document::Column::Path, callee());
        let mut callees: HashMap<RepoPath, Vec<Option<RepoPath>>> = HashMap::new();
        for (caller, callee) in calls.all(&server.db).await? {
            callees.entry(caller).or_default().push(callee);
        }
        let mut by_origin: HashMap<RepoPath, Vec<Option<RepoPath>>> = HashMap::new();
        for (caller, callee) in server.indirect_calls(None, None).await? {
            callees.entry(caller.clone()).or_default().push(Some(callee.clone()));
            by_origin.entry(caller).or_default().push(Some(callee));
        }
        let mut projects: HashMap<RepoPath, bool> = HashMap::new();
        for document in documents.iter().filter(|document| document.kind.is_runnable()) {
            *projects.entry(document.path.folder()).or_default() |= document.published_version.is_some();
        }
        let documents = documents.into_iter().map(|document| (document.path.clone(), document)).collect();
        Ok(Self { server, documents, callees, by_origin, projects })
    }

    /// The files that must be published for `top` to run in these versions, by their paths. With
    /// [`Versions::Published`] they are only those that never were.
    pub async fn of(&self, top: &RepoPath, versions: Versions) -> Result<Vec<Stored>> {
        let is_candidate = |file: &&Stored| match versions {
            Versions::Published => file.published_version.is_none(),
            Versions::Latest => file.is_behind(),
        };
        let candidates: Vec<&Stored> = self.documents.values().filter(is_candidate).collect();
        let mut seen = BTreeSet::from([top]);
        let mut level: Vec<&Stored> = Vec::from_iter(self.documents.get(top).filter(|top| top.kind.is_runnable()));
        while !level.is_empty() {
            let mut next = Vec::new();
            for (document, outline) in self.outlines(&level, versions).await? {
                // A version that is published has run without the files that merely lie near it.
                let is_new = versions == Versions::Latest || document.published_version.is_none();
                let called = outline.callees.iter().flatten().filter_map(|callee| self.documents.get(callee));
                let read = candidates.iter().copied().filter(|file| self.may_read(document, &outline, is_new, file));
                for file in called.chain(read) {
                    if seen.insert(&file.path) && file.kind.is_runnable() {
                        next.push(file);
                    }
                }
            }
            level = next;
        }
        Ok(seen.into_iter().filter_map(|path| self.documents.get(path)).filter(is_candidate).cloned().collect())
    }

    /// Side files, shared objects and calls through variables are not indexed, so names and nearness must tell.
    fn may_read(&self, document: &Stored, outline: &Outline, is_new: bool, file: &Stored) -> bool {
        let folder = document.path.folder();
        let is_first_version = file.published_version.is_none();
        match file.kind {
            Kind::Shared if !folder.is_within(&file.path.folder()) => false,
            Kind::Shared => is_new && (is_first_version || outline.names(&file.path) || names_openly(outline)),
            Kind::File if outline.places.contains(&file.path) => true,
            Kind::File if outline.mentions(&file.path) => is_new || file.path.is_within(&folder),
            Kind::File => {
                let is_in_named_folder = outline.places.iter().any(|place| file.path.is_within(place));
                let is_in_new_project = self.project_of(&file.path).is_some_and(|own| own == (&folder, &false));
                is_new && (is_in_named_folder || is_in_new_project)
            }
            Kind::Job | Kind::Transformation => {
                let is_near = is_first_version || file.path.is_within(&folder);
                outline.callees.contains(&None) && if is_new { is_near } else { outline.mentions(&file.path) }
            }
        }
    }

    /// The nearest folder above a file that holds jobs or transformations, with whether any of those is published.
    fn project_of(&self, file: &RepoPath) -> Option<(&RepoPath, &bool)> {
        file.ancestors().find_map(|folder| self.projects.get_key_value(&folder))
    }

    /// The published documents for which a shared object that is not yet published would stand in.
    pub async fn published_users(&self, shared: &RepoPath) -> Result<Vec<RepoPath>> {
        let folder = shared.folder();
        let mut reached: Vec<&Stored> = self.documents.values().collect();
        reached.retain(|it| it.kind.is_runnable() && it.published_version.is_some() && it.path.is_within(&folder));
        reached.sort_by_key(|document| &document.path);
        let nearer = |user: &Stored| {
            let own = user.path.ancestors().take_while(|inner| *inner != folder);
            let mut objects = own.filter_map(|inner| self.documents.get(&inner.join(shared.name()).ok()?));
            objects.any(|object| object.published_version.is_some())
        };
        let outlines = self.outlines(&reached, Versions::Published).await?.into_iter();
        let users = outlines.filter(|(document, outline)| outline.names(shared) && !nearer(document));
        Ok(users.map(|(document, _)| document.path.clone()).collect())
    }

    /// Whether any of these documents names a shared object in its latest version.
    pub async fn is_named_by(&self, shared: &RepoPath, documents: &[Stored]) -> Result<bool> {
        let documents: Vec<&Stored> = documents.iter().filter(|document| document.kind.is_runnable()).collect();
        Ok(self.outlines(&documents, Versions::Latest).await?.iter().any(|(_, outline)| outline.names(shared)))
    }

    /// All that the latest versions of these documents call, at any depth.
    pub fn called_by(&self, callers: &[RepoPath]) -> HashSet<RepoPath> {
        let mut called = HashSet::new();
        for first in callers {
            let mut seen = HashSet::from([first]);
            let mut pending = vec![first];
            while let Some(caller) = pending.pop() {
                for callee in self.callees.get(caller).into_iter().flatten().flatten() {
                    if seen.insert(callee) {
                        pending.push(callee);
                    }
                }
            }
            called.extend(seen.into_iter().filter(|path| *path != first).cloned());
        }
        called
    }

    /// The indexes know only the latest versions, so a published one that has a draft is read.
    async fn outlines<'d>(&self, documents: &[&'d Stored], versions: Versions) -> Result<Vec<(&'d Stored, Outline)>> {
        let ids = documents.iter().map(|document| document.id);
        let texts = text::Entity::find().filter(among(text::Column::DocumentId, ids)).all(&self.server.db).await?;
        let texts: HashMap<i64, String> = texts.into_iter().map(|text| (text.document_id, text.words)).collect();
        let mut outlines = Vec::new();
        for &document in documents {
            let outline = match document.published_version {
                Some(version) if versions == Versions::Published && document.is_behind() => {
                    self.read_outline(document, version).await?
                }
                _ => {
                    let callees = self.callees.get(&document.path).cloned().unwrap_or_default();
                    Outline::new(&document.path, callees, texts.get(&document.id).map_or("", String::as_str))
                }
            };
            outlines.push((document, outline));
        }
        Ok(outlines)
    }

    async fn read_outline(&self, document: &Stored, version: i64) -> Result<Outline> {
        let content = self.server.bytes(&document.path, document.id, version, &self.server.db).await?;
        let read = Draft::new(document.path.clone(), content, self.server)?;
        let mut callees: Vec<Option<RepoPath>> = read.names.calls.iter().map(|call| call.path.clone()).collect();
        callees.extend(self.by_origin.get(&document.path).into_iter().flatten().cloned());
        Ok(Outline::new(&document.path, callees, &read.words))
    }
}

/// A value that is only a variable may name any shared object.
fn names_openly(outline: &Outline) -> bool {
    outline.words.lines().any(|line| line.starts_with("${") && line.ends_with('}') && !line.contains('/'))
}
