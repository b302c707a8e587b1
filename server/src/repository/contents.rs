//! Reading a version's bytes. A shared object is stored encrypted as a whole, and any other file only in its passwords.

use samovar_document::Element;

use super::{SharedKind, Stored, find};
use crate::db::prelude::*;
use crate::entities::{daemon, document, version};
use crate::secrets::{MISSING, SealedFile};
use crate::text::FileEncoding;
use crate::{Error, RepoPath, Result, Server};

/// What this process's key can read of a version.
pub(crate) enum Content {
    Whole(Vec<u8>),
    /// It has [`MISSING`] for each password. Of a shared object only the name is left.
    Lacking(Vec<u8>),
}

impl Content {
    /// For whatever runs, publishes or stores the file.
    pub fn whole(self, path: &RepoPath) -> Result<Vec<u8>> {
        match self {
            Self::Whole(content) => Ok(content),
            Self::Lacking(_) if SharedKind::of(path).is_some() => Err(Error::LacksSecret(path.to_string())),
            Self::Lacking(content) => {
                Err(Error::LacksSecret(format!("{path} ({})", missing_places(&content).join("; "))))
            }
        }
    }

    pub fn as_readable(&self) -> &[u8] {
        let (Self::Whole(content) | Self::Lacking(content)) = self;
        content
    }

    /// For whatever only shows or exports the file.
    pub fn readable(self) -> Vec<u8> {
        let (Self::Whole(content) | Self::Lacking(content)) = self;
        content
    }
}

/// Names each missing password: in XML by its tag and the named part around it, and elsewhere by its line.
pub(crate) fn missing_places(content: &[u8]) -> Vec<String> {
    let mut places = Vec::new();
    if let Ok(root) = Element::parse(content) {
        gather_missing(&root, "", &mut places);
    }
    if places.is_empty() {
        let text = FileEncoding::of(content).decode(content).unwrap_or_else(|| String::from_utf8_lossy(content));
        let lines = text.lines().zip(1..).filter(|(line, _)| line.contains(MISSING));
        places.extend(lines.map(|(_, number): (_, usize)| format!("line {number}")));
    }
    places
}

fn gather_missing(element: &Element, owner: &str, places: &mut Vec<String>) {
    if element.text().contains(MISSING) {
        places.push(format!("<{}>{owner}", element.name()));
    }
    let owner = match element.text_at("name") {
        "" => owner.to_owned(),
        name => format!(" of the {} [{name}]", element.name()),
    };
    for child in element.elements() {
        gather_missing(child, &owner, places);
    }
}

fn empty_object(kind: SharedKind, name: &str) -> Vec<u8> {
    let mut root = Element::holding(kind.as_str(), [Element::new("name", name)]);
    if matches!(kind, SharedKind::Connection | SharedKind::SlaveServer) {
        root.push(Element::new("password", MISSING));
    }
    root.to_xml().into()
}

impl Server {
    /// Whether no daemon could read what this process encrypts, as after an import from another data folder.
    pub(super) async fn daemons_lack_key(&self) -> Result<bool> {
        let daemons = daemon::Entity::find().all(&self.db).await?;
        let marks: Vec<String> = daemons.into_iter().filter_map(|daemon| daemon.key_mark).collect();
        Ok(!marks.is_empty() && !marks.contains(&self.key.mark()))
    }

    /// `stored` is the column `content` of a version.
    pub(crate) fn open_content(&self, path: &RepoPath, stored: Vec<u8>) -> Result<Content> {
        if let Some(kind) = SharedKind::of(path) {
            let lacking = |_| Content::Lacking(empty_object(kind, path.stem()));
            return Ok(self.key.open(&stored).map_or_else(lacking, Content::Whole));
        }
        Ok(match SealedFile::read(&stored)? {
            Some(file) => {
                file.open(&self.key).map_or_else(|| Content::Lacking(file.without_passwords()), Content::Whole)
            }
            None => Content::Whole(stored),
        })
    }

    /// A stored version for showing or exporting, with [`MISSING`] for each password that the key cannot read.
    pub(crate) fn unsealed(&self, path: &RepoPath, stored: Vec<u8>) -> Result<Vec<u8>> {
        self.open_content(path, stored).map(Content::readable)
    }

    pub(crate) async fn content_of(
        &self,
        path: &RepoPath,
        id: i64,
        version: i64,
        on: &impl ConnectionTrait,
    ) -> Result<Content> {
        let stored = version::Entity::find_by_id((id, version)).values_of(version::Column::Content).one(on).await?;
        let stored = stored.ok_or_else(|| Error::NoDocument(format!("{path} v{version}")))?;
        self.open_content(path, stored)
    }

    /// The latest versions, by their paths.
    pub(crate) async fn open_latest(&self, documents: &[Stored]) -> Result<Vec<(RepoPath, Content)>> {
        let versions = document::with_latest_version()
            .filter(among(document::Column::Id, documents.iter().map(|document| document.id)))
            .pairs_of::<RepoPath, Vec<u8>>(document::Column::Path, version::Column::Content);
        let mut contents = Vec::new();
        for (path, stored) in versions.all(&self.db).await? {
            let content = self.open_content(&path, stored)?;
            contents.push((path, content));
        }
        contents.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(contents)
    }

    /// The latest versions, with the passwords that the key can read.
    pub(crate) async fn latest_contents(&self, documents: &[Stored]) -> Result<Vec<(RepoPath, Vec<u8>)>> {
        let contents = self.open_latest(documents).await?;
        Ok(contents.into_iter().map(|(path, content)| (path, content.readable())).collect())
    }

    /// Of the latest version, unless one is given.
    pub(crate) async fn content_at(&self, path: &RepoPath, version: Option<i64>) -> Result<Content> {
        let document = find(path, &self.db).await?;
        self.content_of(path, document.id, version.unwrap_or(document.latest_version), &self.db).await
    }

    /// A version's bytes as they were saved, with their passwords.
    pub(crate) async fn bytes(
        &self,
        path: &RepoPath,
        id: i64,
        version: i64,
        on: &impl ConnectionTrait,
    ) -> Result<Vec<u8>> {
        self.content_of(path, id, version, on).await?.whole(path)
    }

    pub(crate) async fn bytes_at(&self, path: &RepoPath, version: Option<i64>) -> Result<Vec<u8>> {
        self.content_at(path, version).await?.whole(path)
    }
}
