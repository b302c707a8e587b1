//! Tells tables of one name apart by the database and schema that they are in.
//!
//! That is worked out for each question and is not stored, since a shared connection or a variable can change while
//! the documents that use it stay the same.

use std::collections::{BTreeSet, HashMap, HashSet};

use samovar_databases::Location;
use samovar_document::Element;

use crate::db::prelude::*;
use crate::entities::{document, own_connection};
use crate::repository::{Kind, SharedKind, Stored};
use crate::settings::KnownVariables;
use crate::{RepoPath, Result, Server};

const ID_LENGTH: usize = 12;

pub(super) struct Locator<'a> {
    server: &'a Server,
    variables: KnownVariables,
    shared: HashMap<RepoPath, Element>,
    /// By document and connection name.
    own: HashMap<(RepoPath, String), Element>,
    loaded: HashSet<RepoPath>,
    /// By document, connection name and schema.
    ids: HashMap<(RepoPath, String, String), String>,
}

impl<'a> Locator<'a> {
    pub async fn new(server: &'a Server) -> Result<Self> {
        let mut objects = Stored::of_kind(Kind::Shared, &server.db).await?;
        objects.retain(|object| SharedKind::of(&object.path) == Some(SharedKind::Connection));
        let mut shared = HashMap::new();
        for (path, content) in server.open_latest(&objects).await? {
            let definition = SharedKind::Connection.parse(&path, content.as_readable())?;
            shared.insert(path, definition);
        }
        let variables = server.known_variables().await?;
        Ok(Self { server, variables, shared, own: HashMap::new(), loaded: HashSet::new(), ids: HashMap::new() })
    }

    /// Reads the connections that these documents define themselves, for [`Self::database`].
    pub async fn load(&mut self, documents: impl IntoIterator<Item = (i64, &RepoPath)>) -> Result<()> {
        let mut ids = BTreeSet::new();
        for (id, path) in documents {
            if !self.loaded.contains(path) {
                self.loaded.insert(path.clone());
                ids.insert(id);
            }
        }
        if ids.is_empty() {
            return Ok(());
        }
        let rows: Vec<(RepoPath, String, String)> = own_connection::Entity::find()
            .inner_join(document::Entity)
            .filter(among(own_connection::Column::DocumentId, ids))
            .select_only()
            .column(document::Column::Path)
            .columns([own_connection::Column::Name, own_connection::Column::Definition])
            .into_tuple()
            .all(&self.server.db)
            .await?;
        for (path, name, xml) in rows {
            if let Ok(definition) = Element::parse(xml.as_bytes()) {
                self.own.insert((path, name), definition);
            }
        }
        Ok(())
    }

    /// An id of the schema that a document means; empty for a file. It is a keyed hash, so it shows no address to
    /// someone who may not see the connection.
    pub fn database(&mut self, user: &RepoPath, connection: &str, schema: &str) -> String {
        if connection.is_empty() {
            return String::new();
        }
        let key = (user.clone(), connection.to_owned(), schema.to_owned());
        if let Some(id) = self.ids.get(&key) {
            return id.clone();
        }
        let mut id = self.server.key.keyed_hash(self.address(user, connection, schema).as_bytes());
        id.truncate(ID_LENGTH);
        self.ids.insert(key, id.clone());
        id
    }

    /// As in a run, the nearest shared connection wins over the document's own.
    fn address(&self, user: &RepoPath, connection: &str, schema: &str) -> String {
        let variables = self.variables.of_job(user);
        let name = variables.resolve(connection);
        let shared = SharedKind::Connection.nearest(&name, user, self.shared.keys()).map(|path| &self.shared[path]);
        let Some(definition) = shared.or_else(|| self.own.get(&(user.clone(), connection.to_owned()))) else {
            return format!("named {}", name.to_lowercase());
        };
        let location = Location::of(definition, &variables, self.server.engine.home());
        let schema = if schema.is_empty() { &location.default_schema } else { schema };
        format!("{}\n{schema}", location.database)
    }
}
