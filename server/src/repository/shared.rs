//! Shared objects. Each is a file, as in Kettle's file repository, and serves the documents in and below its folder.

use std::collections::BTreeMap;

use samovar_document::Element;
use samovar_runtime::{encrypt_password, has_variable};
use serde::Serialize;
use utoipa::ToSchema;

use super::{ConnectionSettings, Edit, Kind, Stored};
use crate::named::named;
use crate::secrets::{HIDDEN, has_placeholder, is_secret_name};
use crate::subjects::SharedObjects;
use crate::transfer::Saved;
use crate::{Error, RepoPath, Result, Role, Server, Session};

named! {
    /// By the tag at the top of its file.
    #[derive(PartialOrd, Ord)]
    pub enum SharedKind {
        Connection = "connection",
        SlaveServer = "slaveserver",
        PartitionSchema = "partitionschema",
        ClusterSchema = "clusterschema",
    }
}

impl SharedKind {
    pub fn of(path: &RepoPath) -> Option<Self> {
        match path.name().rsplit_once('.')?.1 {
            "kdb" => Some(Self::Connection),
            "ksl" => Some(Self::SlaveServer),
            "kps" => Some(Self::PartitionSchema),
            "kcs" => Some(Self::ClusterSchema),
            _ => None,
        }
    }

    pub(crate) fn parse(self, path: &RepoPath, content: &[u8]) -> Result<Element> {
        let root = Element::parse(content).map_err(|error| Error::unreadable(path, error))?;
        let cause = format!("the root tag is <{}>, not <{}>", root.name(), self.as_str());
        if root.is_named(self.as_str()) { Ok(root) } else { Err(Error::unreadable(path, cause)) }
    }

    /// Of the objects at `paths`, the one that `name` means to the document at `user`: the nearest above it.
    pub(crate) fn nearest<'a>(
        self,
        name: &str,
        user: &RepoPath,
        paths: impl IntoIterator<Item = &'a RepoPath>,
    ) -> Option<&'a RepoPath> {
        let stem = name.replace(['/', '\\'], "_").to_lowercase();
        let named = paths.into_iter().filter(|path| self.reaches(path, user) && path.stem().to_lowercase() == stem);
        named.max_by_key(|path| path.as_str().len())
    }

    pub(crate) fn reaches(self, path: &RepoPath, user: &RepoPath) -> bool {
        Self::of(path) == Some(self) && user.is_within(&path.folder())
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct SharedObject {
    pub path: RepoPath,
    pub kind: SharedKind,
    pub version: i64,
    /// Its plain tags, with passwords hidden. The file has the rest.
    pub fields: BTreeMap<String, String>,
    /// Only a database connection has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub settings: Option<ConnectionSettings>,
}

fn set_field(root: &mut Element, tag: &str, value: &str) -> Result<()> {
    if tag.is_empty() || !tag.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_') {
        return Err(Error::invalid("fields", format!("{tag:?} is not a tag")));
    }
    let is_plain_password = is_secret_name(tag) && !["${", "%%", "Encrypted "].iter().any(|mark| value.contains(mark));
    match value {
        HIDDEN => {}
        _ if is_plain_password => root.child_or_new(tag).set_text(&encrypt_password(value)),
        _ => root.child_or_new(tag).set_text(value),
    }
    Ok(())
}

impl Session {
    /// A name with a variable in it could mean any connection within reach. To change one is to use it, too.
    pub(crate) fn require_connections(&self, user: &RepoPath, names: &[String], shared: &[RepoPath]) -> Result<()> {
        let kind = SharedKind::Connection;
        let open = names.iter().any(|name| has_variable(name));
        let named = names.iter().filter_map(|name| kind.nearest(name, user, shared));
        let mut used = named.chain(shared.iter().filter(|path| (open || *path == user) && kind.reaches(path, user)));
        used.try_for_each(|path| self.require(Role::Connect, path))
    }
}

impl SharedObjects {
    /// Those that the user may see or use.
    pub async fn shared_objects(&self) -> Result<Vec<SharedObject>> {
        let mut objects = Vec::new();
        for Stored { id, path, latest_version: version, .. } in Stored::of_kind(Kind::Shared, &self.server.db).await? {
            let allowed = self.session.may(Role::Viewer, &path) || self.session.may(Role::Connect, &path);
            let Some(kind) = SharedKind::of(&path).filter(|_| allowed) else { continue };
            let content = self.server.content_of(&path, id, version, &self.server.db).await?.readable();
            let root = kind.parse(&path, &self.server.key.mask(&path, &content))?;
            let shown = |text: &str| if has_placeholder(text.as_bytes()) { HIDDEN.into() } else { text.to_owned() };
            let plain = root.elements().filter(|tag| tag.elements().next().is_none() && tag.text() != "Encrypted ");
            objects.push(SharedObject {
                fields: plain.map(|tag| (tag.name().into(), shown(tag.text()))).collect(),
                settings: (kind == SharedKind::Connection).then(|| ConnectionSettings::of(&root)),
                path,
                kind,
                version,
            });
        }
        Ok(objects)
    }

    /// Sets plain tags of a new or present object, and publishes it.
    pub async fn save_shared(
        &self,
        path: RepoPath,
        base_version: i64,
        fields: &BTreeMap<String, String>,
        settings: &ConnectionSettings,
    ) -> Result<Saved> {
        self.session.require(Role::Editor, &path)?;
        let kind =
            SharedKind::of(&path).ok_or_else(|| Error::invalid("path", "it must end in .kdb, .ksl, .kps or .kcs"))?;
        if base_version == 0
            && let Some(other) = self.server.shared_namesake(&path).await?
        {
            return Err(Error::NameTaken(other.stem().into()));
        }
        let mut root = match base_version {
            0 => Element::new(kind.as_str(), ""),
            version => kind.parse(&path, &self.server.content_at(&path, Some(version)).await?.readable())?,
        };
        root.child_or_new("name").set_text(path.stem());
        if kind == SharedKind::Connection && root.text_at("access").is_empty() {
            root.child_or_new("access").set_text("Native");
        }
        fields.iter().try_for_each(|(tag, value)| set_field(&mut root, tag, value))?;
        if kind == SharedKind::Connection {
            settings.write(&mut root, base_version == 0)?;
        }
        if let Some(port) = fields.get("port") {
            // Kettle keeps the port twice, and believes this one.
            let attributes =
                root.elements_mut().filter(|tag| tag.is_named("attributes")).flat_map(Element::elements_mut);
            let copies = attributes.filter(|attribute| attribute.text_at("code") == "PORT_NUMBER");
            for attribute in copies {
                attribute.child_or_new("attribute").set_text(port);
            }
        }
        let edit = Edit { path, base_version, message: String::new(), publish: true };
        let saved = self.session.repository().save_file(&edit, root.to_xml().into()).await?;
        if kind == SharedKind::SlaveServer {
            self.server.agree_to_contact(saved.id, saved.version).await?;
        }
        Ok(saved)
    }
}

impl Server {
    /// The object in the same folder that documents would mean by this name. They ignore letter case.
    pub(crate) async fn shared_namesake(&self, path: &RepoPath) -> Result<Option<RepoPath>> {
        let shared = self.shared_paths().await?;
        let beside = shared.iter().filter(|other| other.folder() == path.folder());
        Ok(SharedKind::of(path).and_then(|kind| kind.nearest(path.stem(), path, beside)).cloned())
    }
}
