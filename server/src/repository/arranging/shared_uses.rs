//! Which shared objects a document uses, and whether it would get others after a change.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use samovar_document::Element;
use samovar_runtime::has_variable;

use super::layout::{Layout, Relocation};
use crate::RepoPath;
use crate::consent::Effect;
use crate::repository::{Kind, SharedKind, Stored};

/// The tags by which steps and entries name the shared objects that are no connections.
const NAMING_TAGS: [(&str, SharedKind); 3] = [
    ("entries/entry/slave_server_name", SharedKind::SlaveServer),
    ("step/cluster_schema", SharedKind::ClusterSchema),
    ("step/partitioning/schema_name", SharedKind::PartitionSchema),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SharedName {
    kind: SharedKind,
    /// In lower case.
    name: String,
}

impl SharedName {
    pub fn new(kind: SharedKind, name: &str) -> Self {
        Self { kind, name: name.to_lowercase() }
    }

    fn of_object(path: &RepoPath) -> Option<Self> {
        Some(Self::new(SharedKind::of(path)?, path.stem()))
    }

    /// All that a document names. `connections` are those that its steps and log tables use.
    pub fn all_in(root: &Element, connections: &[String]) -> BTreeSet<Self> {
        let mut names: BTreeSet<Self> = connections.iter().map(|it| Self::new(SharedKind::Connection, it)).collect();
        for (tags, kind) in NAMING_TAGS {
            names.extend(root.children(tags).into_iter().map(|tag| Self::new(kind, tag.text())));
        }
        gather_from_scripts(root, &mut names);
        if root.is_named(SharedKind::ClusterSchema.as_str()) {
            let slaves = root.children("slaveservers/name").into_iter();
            names.extend(slaves.map(|tag| Self::new(SharedKind::SlaveServer, tag.text())));
        }
        names
    }
}

/// The connections that scripts open. A name that a script works out could be any, like one with a variable.
fn gather_from_scripts(element: &Element, names: &mut BTreeSet<SharedName>) {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(?:fireToDB|findDatabase)\s*\(\s*(?:["']([^"']*)["']\s*[,)])?"#).expect("a valid pattern")
    });
    for found in OPENING.captures_iter(element.text()) {
        names.insert(SharedName::new(SharedKind::Connection, found.get(1).map_or("${any}", |name| name.as_str())));
    }
    for child in element.elements() {
        gather_from_scripts(child, names);
    }
}

/// The shared objects of one state of the repository, each with its document's id.
#[derive(Default)]
pub(super) struct SharedState(pub BTreeMap<RepoPath, i64>);

impl SharedState {
    fn among<'a>(documents: impl Iterator<Item = &'a Stored>) -> Self {
        Self(documents.filter(|it| it.kind == Kind::Shared).map(|it| (it.path.clone(), it.id)).collect())
    }

    /// Those that runs get, and those that trials and drafts get.
    pub fn published_and_latest(layout: &Layout) -> [Self; 2] {
        let published = layout.documents.values().filter(|document| document.published_version.is_some());
        [Self::among(published), Self::among(layout.documents.values())]
    }

    pub fn after_move(&self, relocation: &Relocation) -> Self {
        Self(self.0.iter().map(|(path, id)| (relocation.place_of(path), *id)).collect())
    }

    pub fn without(&self, deleted: &RepoPath) -> Self {
        Self(self.0.iter().filter(|(path, _)| !path.is_within(deleted)).map(|(path, id)| (path.clone(), *id)).collect())
    }

    fn meant(&self, SharedName { kind, name }: &SharedName, user: &RepoPath) -> Option<&RepoPath> {
        kind.nearest(name, user, self.0.keys())
    }
}

/// A document on one side of a change.
pub(super) struct Side<'a> {
    pub path: &'a RepoPath,
    pub names: &'a BTreeSet<SharedName>,
    pub objects: &'a SharedState,
}

impl Side<'_> {
    /// A name with a variable in it could mean any object within reach.
    fn names_with_all_that_variables_mean(&self) -> BTreeSet<SharedName> {
        let mut names = self.names.clone();
        for open in self.names.iter().filter(|name| has_variable(&name.name)) {
            let reached = self.objects.0.keys().filter(|path| open.kind.reaches(path, self.path));
            names.extend(reached.filter_map(SharedName::of_object));
        }
        names
    }
}

/// A name that means another object afterwards. Without one, the document's own definition counts, if it has any.
pub(super) struct Switch {
    pub from: Option<RepoPath>,
    pub to: Option<RepoPath>,
}

impl Switch {
    pub fn effect(self, user: &RepoPath) -> Effect {
        let path = user.clone();
        match (self.from, self.to) {
            (Some(from), Some(to)) => Effect::ChangesShared { path, from, to },
            (Some(shared), None) => Effect::LosesShared { path, shared },
            (None, to) => Effect::BeginsToUse { path, shared: to.unwrap_or_else(RepoPath::hidden) },
        }
    }
}

pub(super) fn switches(before: &Side, after: &Side) -> Vec<Switch> {
    let names_before = before.names_with_all_that_variables_mean();
    let names_after = after.names_with_all_that_variables_mean();
    // A name that is written on one side only was rewritten, to follow its object's new name.
    let is_rewritten = |name: &SharedName| before.names.contains(name) != after.names.contains(name);
    let mut switches = Vec::new();
    for name in names_before.union(&names_after).filter(|name| !is_rewritten(name)) {
        let from = before.objects.meant(name, before.path);
        let to = after.objects.meant(name, after.path);
        if from.map(|path| before.objects.0[path]) != to.map(|path| after.objects.0[path]) {
            switches.push(Switch { from: from.cloned(), to: to.cloned() });
        }
    }
    switches
}

/// Gives a shared object's new name to the tags of a document that use it. The document stays as it is if it could not
/// reach the object by that name, or if it means something else by that name already.
pub(super) fn follow_rename(root: &mut Element, user: &Side, relocation: &Relocation) {
    let (Some(old), Some(new)) = (SharedName::of_object(&relocation.from), SharedName::of_object(&relocation.to))
    else {
        return;
    };
    let uses_it = user.names.contains(&old) && user.objects.meant(&old, user.path) == Some(&relocation.from);
    let would_find_it = user.objects.after_move(relocation).meant(&new, user.path) == Some(&relocation.to);
    if uses_it && would_find_it && !user.names.contains(&new) {
        rename_in(root, &old, relocation.to.stem());
    }
}

fn rename_in(parent: &mut Element, old: &SharedName, new_name: &str) {
    // A document carries its own definition of each object, and a cluster lists its slaves by name.
    let is_definition = parent.name().starts_with(old.kind.as_str());
    for element in parent.elements_mut() {
        let tag = element.name().to_lowercase();
        let names_the_kind = match old.kind {
            SharedKind::Connection => tag.contains("connection"),
            kind => NAMING_TAGS.iter().any(|(tags, named)| *named == kind && tags.rsplit('/').next() == Some(&tag)),
        };
        if (names_the_kind || (is_definition && tag == "name")) && element.text().to_lowercase() == old.name {
            element.set_text(new_name);
        }
        rename_in(element, old, new_name);
    }
}
