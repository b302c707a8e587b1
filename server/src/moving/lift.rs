//! Making one shared connection of those that many files define alike.
//!
//! A shared connection takes the place of a file's own, so no file is rewritten. One is made only in a folder where
//! every file that uses the name means the same by it, so no run changes.

use std::collections::{BTreeMap, BTreeSet};

use samovar_document::{Document, Element};
use samovar_kettle_repository::file_name;
use samovar_runtime::{decrypt_password, has_variable};
use serde::Serialize;
use utoipa::ToSchema;

use crate::repository::SharedKind;
use crate::subjects::Onboarding;
use crate::transfer::{Bundle, Import};
use crate::{RepoPath, Result, Role};

/// Fewer files are no reason to share.
const SEVERAL: usize = 2;

#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Embedded {
    pub lifts: Vec<Lift>,
    /// The names that several files use and that cannot be shared for them.
    pub differing: Vec<Variants>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Lift {
    /// Of the new shared connection.
    pub path: RepoPath,
    pub files: Vec<RepoPath>,
    #[serde(skip)]
    xml: String,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Variants {
    pub name: String,
    pub files: Vec<RepoPath>,
}

/// A file that uses a name, with its own definition if it has one.
type User<'a> = (&'a RepoPath, Option<&'a Element>);

/// By their names in lower case.
fn connections_of(document: &Document) -> BTreeMap<String, Option<Element>> {
    let (definitions, mut pending): (Vec<_>, Vec<_>) =
        document.root().elements().partition(|it| it.is_named("connection"));
    let mut names = BTreeSet::new();
    while let Some(element) = pending.pop() {
        if element.name().to_lowercase().contains("connection") && !element.is_named("unique_connections") {
            names.extend([element.text(), element.text_at("name")].map(str::to_lowercase));
        }
        pending.extend(element.elements());
    }
    // A variable may name any of them.
    if names.iter().any(|name| has_variable(name)) {
        names.extend(definitions.iter().map(|definition| definition.text_at("name").to_lowercase()));
    }
    names
        .into_iter()
        .filter(|name| !name.is_empty())
        .map(|name| (name.clone(), document.connection(&name).cloned()))
        .collect()
}

/// What a definition says, however Spoon ordered it and disguised its password.
fn meaning(connection: &Element) -> BTreeMap<&str, String> {
    let tags = connection.elements().filter(|tag| !tag.is_named("name")).map(|tag| (tag.name(), tag.text()));
    let attributes = connection.children("attributes/attribute").into_iter();
    let all = tags.chain(attributes.map(|attribute| (attribute.text_at("code"), attribute.text_at("attribute"))));
    all.map(|(name, value)| (name, decrypt_password(value))).filter(|(_, value)| !value.trim().is_empty()).collect()
}

/// The deepest folder that holds them all.
fn common_folder(users: &[User]) -> RepoPath {
    let holds_all = |folder: &RepoPath| users.iter().all(|(path, _)| path.is_within(folder));
    users[0].0.ancestors().find(holds_all).unwrap_or_else(RepoPath::root)
}

/// Where they differ, the folders below are tried one by one.
fn lifts(users: &[User]) -> Vec<Lift> {
    if users.len() < SEVERAL {
        return Vec::new();
    }
    let folder = common_folder(users);
    let first = users[0].1;
    if let Some(first) = first.filter(|first| users.iter().all(|(_, own)| own.map(meaning) == Some(meaning(first)))) {
        let files = users.iter().map(|(path, _)| (*path).clone()).collect();
        let path = folder.join(&file_name(first.text_at("name"), "kdb"));
        return Vec::from_iter(path.map(|path| Lift { path, files, xml: first.to_xml() }));
    }
    let mut below: BTreeMap<RepoPath, Vec<User>> = BTreeMap::new();
    for user in users {
        let child = user.0.ancestors().take_while(|above| *above != folder).last();
        if let Some(child) = child {
            below.entry(child).or_default().push(*user);
        }
    }
    below.values().flat_map(|users| lifts(users)).collect()
}

impl Onboarding {
    /// What [`Self::lift_connections`] would do.
    pub async fn embedded_connections(&self, folder: &RepoPath) -> Result<Embedded> {
        self.session.require(Role::Admin, folder)?;
        let documents = self.digest_documents(folder, |_, document| connections_of(&document)).await?;
        let shared = self.server.shared_paths().await?;
        let mut by_name = BTreeMap::<_, Vec<User>>::new();
        for (path, connections) in &documents {
            let unshared =
                connections.iter().filter(|(name, _)| SharedKind::Connection.nearest(name, path, &shared).is_none());
            for (name, own) in unshared {
                by_name.entry(name).or_default().push((path, own.as_ref()));
            }
        }
        let mut embedded = Embedded::default();
        for users in by_name.into_values() {
            let lifts = lifts(&users);
            let rest =
                users.iter().filter(|(path, own)| own.is_some() && !lifts.iter().any(|it| it.files.contains(path)));
            let files: Vec<RepoPath> = rest.map(|(path, _)| (*path).clone()).collect();
            let name = users.iter().find_map(|(_, own)| *own).filter(|_| files.len() >= SEVERAL);
            embedded.differing.extend(name.map(|own| Variants { name: own.text_at("name").into(), files }));
            embedded.lifts.extend(lifts);
        }
        Ok(embedded)
    }

    /// Saves and publishes the shared connections.
    pub async fn lift_connections(&self, folder: &RepoPath) -> Result<Embedded> {
        let embedded = self.embedded_connections(folder).await?;
        let mut bundle = Bundle::default();
        for Lift { path, xml, .. } in &embedded.lifts {
            bundle.add(&path.relative_to(folder), xml.as_bytes())?;
        }
        if bundle.is_empty() {
            return Ok(embedded);
        }
        let import =
            Import { to: folder.clone(), message: "Lifted from the files that use it", publish: true, replace: true };
        self.session.transfer().import(bundle, import).await?.refused.into_iter().next().map_or(Ok(embedded), Err)
    }
}
