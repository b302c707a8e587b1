//! What a job or transformation names in so many words. Its runs may use that, so saving a name takes the right to it.

use std::collections::BTreeSet;

use samovar_document::{Document, Element};
use samovar_runtime::{Check, has_variable};

use super::calls::{self, Call};
use super::{SharedKind, Spellings, parse};
use crate::db::prelude::*;
use crate::entities::document;
use crate::work::Ask;
use crate::{Error, RepoPath, Result, Role, Session};

#[derive(Default)]
pub(crate) struct Names {
    pub(super) calls: BTreeSet<Call>,
    /// The files and folders that it names by its own folder.
    places: Vec<RepoPath>,
    pub(super) connections: Vec<String>,
}

impl Names {
    pub fn of(path: &RepoPath, document: &Document, check: &Check) -> Self {
        let mut values = Vec::new();
        let mut connections = check.connections.clone();
        let mut pending: Vec<&Element> = vec![document.root()];
        while let Some(element) = pending.pop() {
            values.push(element.text().trim());
            pending.extend(element.elements());
            let for_logs = match element.name() {
                "logconnection" => element.text(),
                tag if tag == "log" || tag.ends_with("-log-table") => element.text_at("connection"),
                _ => "",
            };
            if !for_logs.is_empty() && !has_variable(for_logs) {
                connections.push(for_logs.into());
            }
        }
        let places = calls::places(path, values.into_iter().flat_map(str::lines));
        Self { calls: calls::callees(&check.calls, path, document), places, connections }
    }

    /// Each name that only one path fits gets the letter case of that path.
    pub fn respelled(self, spellings: &Spellings) -> Self {
        let respell = |call: Call| Call { path: call.path.map(|path| spellings.respell(&path)), ..call };
        Self {
            calls: self.calls.into_iter().map(respell).collect(),
            places: self.places.iter().map(|place| spellings.respell(place)).collect(),
            connections: self.connections,
        }
    }

    /// Whether it calls the document that was found at `path`.
    pub fn calls(&self, path: &RepoPath, asked: &Ask) -> bool {
        self.calls.iter().any(|call| match asked {
            Ask::Object(key) if call.object_key.as_ref() == Some(key) => true,
            _ => call.path.as_ref() == Some(path),
        })
    }

    /// All the paths that it may mean.
    pub fn paths(&self) -> impl Iterator<Item = &RepoPath> {
        self.calls.iter().filter_map(|call| call.path.as_ref()).chain(&self.places)
    }

    pub fn uses(&self, file: &RepoPath) -> bool {
        self.places.iter().any(|place| file.is_within(place))
    }

    /// A name with a variable in it could mean any connection.
    pub fn connects(&self, connection: &RepoPath) -> bool {
        let beside = connection.folder();
        let means = |name: &str| SharedKind::Connection.nearest(name, &beside, [connection]).is_some();
        self.connections.iter().any(|name| has_variable(name) || means(name))
    }
}

impl Session {
    /// Refuses a document for `path` that newly names what the user may not see. The names of the latest version at
    /// `former` stay allowed, since someone with the right has saved them.
    pub(crate) async fn require_names(&self, names: &Names, former: &RepoPath) -> Result<()> {
        if self.may(Role::Viewer, &RepoPath::root()) {
            return Ok(());
        }
        let hidden = self.hidden_among(names).await?;
        if hidden.is_empty() {
            return Ok(());
        }
        let allowed = match self.server.content_at(former, None).await {
            Err(Error::NoDocument(_)) => BTreeSet::new(),
            content => {
                let document = parse(former, &content?.readable())?;
                self.hidden_among(&Names::of(former, &document, &self.server.engine.check(&document))).await?
            }
        };
        hidden.difference(&allowed).try_for_each(|path| self.require(Role::Viewer, path))
    }

    /// A name that leads to nothing in the repository may mean an ordinary file.
    async fn hidden_among(&self, names: &Names) -> Result<BTreeSet<RepoPath>> {
        let mut named: BTreeSet<RepoPath> = names.places.iter().cloned().collect();
        for Call { path, object_key, .. } in &names.calls {
            named.extend(path.clone());
            if let Some(key) = object_key {
                named.extend(self.server.path_of_object(key).await?);
            }
        }
        let spellings = Spellings::with_folders(&self.server.all_paths().await?);
        let mut hidden = BTreeSet::new();
        for written in named {
            let path = spellings.respell(&written);
            if self.may(Role::Viewer, &path) {
                continue;
            }
            if document::live().filter(in_folders(document::Column::Path, [&path])).exists(&self.server.db).await? {
                // The refusal repeats the user's own spelling, unless that is of a folder which they may see.
                hidden.insert(if self.may(Role::Viewer, &written) { path } else { written });
            }
        }
        Ok(hidden)
    }
}
