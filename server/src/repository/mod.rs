//! Documents and their immutable versions.

mod arranging;
mod browse;
mod calls;
mod connection_settings;
mod connections;
mod contents;
mod editor;
mod graph;
mod letter_case;
mod names;
mod needs;
pub(crate) mod origins;
mod publish;
mod save;
mod search;
mod shared;
#[cfg(test)]
mod tests;

use samovar_document::Document;
use serde::Serialize;
use utoipa::ToSchema;

pub(crate) use arranging::put_folder;
pub use arranging::{Bin, DeletedFile, DeletedFolder, Moved};
pub use browse::Listing;
pub(crate) use calls::{meanings, object_key, own_folder};
pub use connection_settings::ConnectionSettings;
pub(crate) use connections::{
    CELL_CHARACTERS, Connected, DATABASE_TIMEOUT, Definition, ListTables, Query, Test, tasks,
};
pub use connections::{ConnectionTest, Preview, TableName};
pub(crate) use contents::{Content, missing_places};
pub use editor::FileText;
pub use graph::{Comparison, DiffLine, Graph, Hop, Node, NodeChange};
pub(crate) use letter_case::Spellings;
pub(crate) use names::Names;
pub use publish::Publish;
pub(crate) use publish::{latest_publication, publish_latest};
pub use save::Edit;
pub(crate) use save::{Draft, save};
pub use search::Hit;
pub use shared::{SharedKind, SharedObject};

use crate::db::prelude::*;
use crate::entities::{document, version};
use crate::named::named;
use crate::secrets::is_secret_name;
use crate::subjects::Repository;
use crate::{Error, RepoPath, Result, Role, Server, Time, blocking};

named! {
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Kind {
        Job = "job",
        Transformation = "transformation",
        /// A connection, slave server, or partition or cluster schema, in the file that Kettle would keep it in.
        Shared = "shared",
        /// What jobs keep beside them: SQL scripts, properties, small data files.
        File = "file",
    }
}

impl Kind {
    pub fn is_runnable(self) -> bool {
        matches!(self, Self::Job | Self::Transformation)
    }
}

/// A path in the repository, with the numbers of its versions.
#[derive(Clone, Debug, PartialEq, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "document::Entity")]
pub struct Stored {
    #[serde(skip)]
    pub id: i64,
    pub path: RepoPath,
    pub kind: Kind,
    pub latest_version: i64,
    #[schema(required)]
    pub published_version: Option<i64>,
}

impl Stored {
    /// Whether schedules would run something other than the latest version.
    pub fn is_behind(&self) -> bool {
        self.published_version != Some(self.latest_version)
    }

    /// By their paths, after any order that the query has.
    pub(crate) async fn all(query: Select<document::Entity>, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Ok(query.order_by_asc(document::Column::Path).into_partial_model().all(on).await?)
    }

    /// The file at `path`, or all in and below that folder.
    pub(crate) async fn within(path: &RepoPath, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Self::all(document::live().filter(in_folders(document::Column::Path, [path])), on).await
    }

    pub(crate) async fn of_kind(kind: Kind, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Self::all(document::live().filter(document::Column::Kind.eq(kind)), on).await
    }

    pub(crate) async fn with_ids(ids: Vec<i64>, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Self::all(document::live().filter(among(document::Column::Id, ids)), on).await
    }

    pub(crate) async fn at(path: &RepoPath, on: &impl ConnectionTrait) -> Result<Option<Self>> {
        Ok(document::live().filter(document::Column::Path.eq(path)).into_partial_model().one(on).await?)
    }
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "version::Entity")]
pub struct Version {
    pub number: i64,
    pub author: String,
    pub message: String,
    pub size: i64,
    pub created_at: Time,
}

/// What one version of a document says of itself.
#[derive(Debug, Serialize, ToSchema)]
pub struct Description {
    pub description: String,
    pub parameters: Vec<Parameter>,
    /// The steps, entries and options that keep it from running.
    pub unsupported: Vec<String>,
    pub calls: Vec<RepoPath>,
    pub graph: Graph,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Parameter {
    pub name: String,
    pub default: String,
    pub description: String,
    pub secret: bool,
}

pub(crate) fn parse(path: &RepoPath, content: &[u8]) -> Result<Document> {
    Document::parse(content).map_err(|error| Error::unreadable(path, error))
}

pub(crate) async fn find(path: &RepoPath, on: &impl ConnectionTrait) -> Result<Stored> {
    Stored::at(path, on).await?.ok_or_else(|| Error::NoDocument(path.to_string()))
}

impl Server {
    pub(crate) async fn runnable(&self, path: &RepoPath) -> Result<Stored> {
        let document = find(path, &self.db).await?;
        if document.kind.is_runnable() { Ok(document) } else { Err(Error::NotRunnable(path.to_string())) }
    }

    pub(crate) async fn shared_paths(&self) -> Result<Vec<RepoPath>> {
        Ok(Stored::of_kind(Kind::Shared, &self.db).await?.into_iter().map(|object| object.path).collect())
    }
}

impl Repository {
    /// All that the user may see, side files too.
    pub async fn documents(&self) -> Result<Vec<Stored>> {
        Stored::all(document::live().filter(self.session.visible(document::Column::Path)), &self.server.db).await
    }

    pub async fn document(&self, path: &RepoPath) -> Result<Stored> {
        self.session.require(Role::Viewer, path)?;
        find(path, &self.server.db).await
    }

    /// The latest hundred, newest first.
    pub async fn versions(&self, path: &RepoPath) -> Result<Vec<Version>> {
        let versions = version::Entity::find().filter(version::Column::DocumentId.eq(self.document(path).await?.id));
        Ok(versions.order_by_desc(version::Column::Number).limit(100).into_partial_model().all(&self.server.db).await?)
    }

    /// With a placeholder for each password; the latest, unless a version is given.
    pub async fn content(&self, path: &RepoPath, version: Option<i64>) -> Result<Vec<u8>> {
        self.session.require(Role::Viewer, path)?;
        let content = self.server.content_at(path, version).await?.readable();
        let key = self.server.key.clone();
        let path = path.clone();
        blocking(move || Ok(key.mask(&path, &content))).await
    }

    pub async fn content_with_secrets(&self, path: &RepoPath, version: Option<i64>) -> Result<Vec<u8>> {
        self.session.require(Role::Admin, path)?;
        let content = self.server.bytes_at(path, version).await?;
        self.session.record("file.export", path, "with secrets").await?;
        Ok(content)
    }

    /// Of the version that a run would use.
    pub async fn describe_published(&self, path: &RepoPath) -> Result<Description> {
        self.describe(path, self.document(path).await?.published_version).await
    }

    /// Of the latest version, unless one is given.
    pub async fn describe(&self, path: &RepoPath, version: Option<i64>) -> Result<Description> {
        let content = self.content(path, version).await?;
        let calls = self.calls_from(path).await?;
        let path = self.server.runnable(path).await?.path;
        let engine = self.server.engine.clone();
        blocking(move || {
            let document = parse(&path, &content)?;
            Ok(Description {
                description: document.description().into(),
                parameters: document.parameters().into_iter().map(parameter).collect(),
                unsupported: engine.check(&document).unsupported.iter().map(ToString::to_string).collect(),
                calls,
                graph: Graph::of(&document),
            })
        })
        .await
    }
}

fn parameter(declared: samovar_document::Parameter) -> Parameter {
    let secret = is_secret_name(declared.name);
    let mut default = declared.default.to_owned();
    if secret {
        crate::secrets::hide(&mut default);
    }
    Parameter { name: declared.name.into(), default, description: declared.description.into(), secret }
}
