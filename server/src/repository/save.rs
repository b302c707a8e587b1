//! Saving: each change to a path becomes its next version, and is indexed.

use std::collections::{BTreeSet, HashMap, HashSet};

use samovar_document::{Document, Element};
use serde::Deserialize;
use utoipa::ToSchema;

use super::Names;
use super::publish::conflict;
use super::search::words;
use super::{Kind, SharedKind, Stored, find, parse, publish_latest};
use crate::db::prelude::*;
use crate::disk::sha256;
use crate::entities::{call, document, text, version};
use crate::lineage::{self, IndexEntry};
use crate::secrets::has_placeholder;
use crate::subjects::Repository;
use crate::transfer::{Saved, limits};
use crate::{Error, RepoPath, Result, Role, Server, Time, blocking};

/// How many earlier versions a placeholder's password is looked for in.
const VERSIONS_FOR_SECRETS: u64 = 20;
/// Beyond this many files, one query for all heads is cheaper than one for each.
const FEW: usize = 20;

/// A file that has been checked and indexed, before any lock is taken.
pub(crate) struct Draft {
    pub path: RepoPath,
    kind: Kind,
    size: usize,
    pub sha256: String,
    stored: Vec<u8>,
    has_passwords: bool,
    pub(super) names: Names,
    pub(super) words: String,
    lineage: IndexEntry,
}

impl Draft {
    pub fn new(path: RepoPath, content: Vec<u8>, server: &Server) -> Result<Self> {
        if content.len() > limits::FILE_BYTES {
            return Err(Error::too_large(path, limits::FILE_BYTES));
        }
        let document = samovar_document::Kind::of_file(path.name()).map(|_| parse(&path, &content)).transpose()?;
        let kind = kind_of(&path, document.as_ref(), &content)?;
        let check = document.as_ref().map(|document| server.engine.check(document)).unwrap_or_default();
        let located = server.key.locate(&path, &content);
        let shown = Element::parse(&located.masked).ok().filter(|_| kind != Kind::File);
        Ok(Self {
            names: document.map(|document| Names::of(&path, &document, &check)).unwrap_or_default(),
            words: words(&path, shown.as_ref(), &located.masked),
            lineage: IndexEntry::of(&server.engine, shown),
            has_passwords: located.has_passwords(),
            size: content.len(),
            sha256: if kind == Kind::Shared || located.has_passwords() {
                server.key.keyed_hash(&content)
            } else {
                sha256(&content)
            },
            stored: if kind == Kind::Shared {
                server.key.seal(&content)?
            } else {
                server.key.seal_file(content, &located)?
            },
            path,
            kind,
        })
    }
}

fn kind_of(path: &RepoPath, document: Option<&Document>, content: &[u8]) -> Result<Kind> {
    Ok(match (document.map(Document::kind), SharedKind::of(path)) {
        (Some(samovar_document::Kind::Job), _) => Kind::Job,
        (Some(samovar_document::Kind::Transformation), _) => Kind::Transformation,
        (None, Some(shared)) => shared.parse(path, content).map(|_| Kind::Shared)?,
        (None, None) => Kind::File,
    })
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "document::Entity")]
struct Head {
    id: i64,
    path: RepoPath,
    latest_version: i64,
    #[sea_orm(from_expr = "version::Column::Sha256")]
    sha256: String,
}

/// Needs the repository's lock, and drafts whose paths differ. Unchanged content makes no version.
pub(crate) async fn save(tx: &Transaction, drafts: Vec<Draft>, author: &str, message: &str) -> Result<Vec<Saved>> {
    let heads = heads_near(&drafts, tx).await?;
    let heads: HashMap<&RepoPath, &Head> = heads.iter().map(|head| (&head.path, head)).collect();
    refuse_files_as_folders(heads.keys().copied().chain(drafts.iter().map(|draft| &draft.path)).collect())?;
    let now = Time::now();
    let mut saved = Vec::new();
    let mut versions = Vec::new();
    let mut index = Index::default();
    for draft in drafts {
        let head = heads.get(&draft.path).copied();
        let unchanged = head.filter(|head| head.sha256 == draft.sha256);
        let (id, number) = match unchanged {
            Some(head) => (head.id, head.latest_version),
            None => advance(tx, head, &draft).await?,
        };
        index.add(id, draft.names, draft.words, draft.lineage);
        if unchanged.is_none() {
            versions.push(version::Model {
                document_id: id,
                number,
                sha256: draft.sha256,
                size: draft.size as i64,
                author: author.into(),
                message: message.into(),
                created_at: now,
                content: draft.stored,
            });
        }
        saved.push(Saved { id, path: draft.path, kind: draft.kind, version: number, changed: unchanged.is_none() });
    }
    insert_all(version::Entity, versions, tx).await?;
    index.store(tx).await?;
    Ok(saved)
}

/// Those at the drafts' paths, and any that could clash with them as a file or a folder.
async fn heads_near(drafts: &[Draft], tx: &Transaction) -> Result<Vec<Head>> {
    let top = |draft: &Draft| draft.path.ancestors().filter(|folder| *folder != RepoPath::root()).last();
    let tops: BTreeSet<RepoPath> = drafts.iter().map(|draft| top(draft).unwrap_or(draft.path.clone())).collect();
    let mut heads = document::with_latest_version().filter(document::is_live());
    if tops.len() <= FEW {
        heads = heads.filter(in_folders(document::Column::Path, &tops));
    }
    Ok(heads.into_partial_model().all(tx).await?)
}

/// Returns the document's id and the number of its new version.
async fn advance(tx: &Transaction, head: Option<&Head>, draft: &Draft) -> Result<(i64, i64)> {
    let number = head.map_or(1, |head| head.latest_version + 1);
    let mut row = document::ActiveModel { kind: Set(draft.kind), latest_version: Set(number), ..Default::default() };
    if let Some(head) = head {
        document::update(vec![head.id], row, tx).await?;
        return Ok((head.id, number));
    }
    row.path = Set(draft.path.clone());
    Ok((document::Entity::insert(row).exec(tx).await?.last_insert_id, number))
}

/// No file system could hold both.
fn refuse_files_as_folders(paths: HashSet<&RepoPath>) -> Result<()> {
    match paths.iter().flat_map(|path| path.ancestors()).find(|folder| paths.contains(folder)) {
        Some(both) => Err(Error::FileAndFolder(both.to_string())),
        None => Ok(()),
    }
}

/// What calls, search and lineage know of some documents' latest versions.
#[derive(Default)]
struct Index {
    calls: Vec<call::Model>,
    texts: Vec<text::Model>,
    lineage: Vec<(i64, IndexEntry)>,
}

impl Index {
    fn add(&mut self, document_id: i64, names: Names, words: String, lineage: IndexEntry) {
        for call in names.calls {
            self.calls.push(call::Model {
                document_id,
                callee: call.path,
                callee_object_id: call.object_key,
                outside_name: call.outside_name,
            });
        }
        self.texts.push(text::Model { document_id, words });
        self.lineage.push((document_id, lineage));
    }

    /// Replaces what was known of these documents.
    async fn store(self, tx: &Transaction) -> Result<()> {
        let ids: Vec<i64> = self.texts.iter().map(|text| text.document_id).collect();
        call::Entity::delete_many().filter(among(call::Column::DocumentId, ids.clone())).exec(tx).await?;
        text::Entity::delete_many().filter(among(text::Column::DocumentId, ids)).exec(tx).await?;
        insert_all(call::Entity, self.calls, tx).await?;
        insert_all(text::Entity, self.texts, tx).await?;
        lineage::store(self.lineage, tx).await
    }
}

/// One person's change to one file.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    pub path: RepoPath,
    /// The version that was edited; 0 for a new file. If another has been saved since, the answer is a conflict.
    #[serde(default)]
    pub base_version: i64,
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub publish: bool,
}

impl Repository {
    /// Checks the user's rights, and puts passwords back for their placeholders. Each file fails alone.
    pub(crate) async fn drafts(&self, files: Vec<(RepoPath, Vec<u8>)>) -> Result<Vec<Result<Draft>>> {
        let shared = self.server.shared_paths().await?;
        let mut restored = Vec::new();
        for (path, content) in files {
            restored.push(self.with_passwords(&path, content).await.map(|content| (path, content)));
        }
        let daemons_lack_key = self.server.daemons_lack_key().await?;
        let session = self.session.clone();
        let draft = move |file: Result<(RepoPath, Vec<u8>)>| {
            let draft = file.and_then(|(path, content)| Draft::new(path, content, &session.server))?;
            if draft.has_passwords && daemons_lack_key {
                return Err(Error::DaemonsLackKey(draft.path.to_string()));
            }
            session.require_connections(&draft.path, &draft.names.connections, &shared).map(|()| draft)
        };
        let mut drafts: Vec<Result<Draft>> = blocking(move || Ok(restored.into_iter().map(draft).collect())).await?;
        for outcome in &mut drafts {
            if let Ok(draft) = outcome
                && let Err(error) = self.session.require_names(&draft.names, &draft.path).await
            {
                *outcome = Err(error);
            }
        }
        Ok(drafts)
    }

    pub(crate) async fn with_passwords(&self, path: &RepoPath, content: Vec<u8>) -> Result<Vec<u8>> {
        self.session.require(Role::Editor, path)?;
        if !has_placeholder(&content) {
            return Ok(content);
        }
        let earlier: Vec<Vec<u8>> = document::live()
            .inner_join(version::Entity)
            .filter(document::Column::Path.eq(path))
            .order_by_desc(version::Column::Number)
            .limit(VERSIONS_FOR_SECRETS)
            .values_of(version::Column::Content)
            .all(&self.server.db)
            .await?;
        let open = |stored| self.server.open_content(path, stored).ok()?.whole(path).ok();
        let earlier: Vec<Vec<u8>> = earlier.into_iter().filter_map(open).collect();
        self.server.key.unmask(path, &content, &earlier)
    }

    pub async fn save_file(&self, edit: &Edit, content: Vec<u8>) -> Result<Saved> {
        if edit.path == RepoPath::root() {
            return Err(Error::BadPath(edit.path.to_string()));
        }
        let draft = self.drafts(vec![(edit.path.clone(), content)]).await?.remove(0)?;
        let tx = self.server.db.lock(Lock::Repository).await?;
        match Stored::at(&edit.path, &tx).await? {
            Some(head) if head.latest_version != edit.base_version => return Err(conflict(&head, &tx).await?),
            None if edit.base_version != 0 => return Err(Error::NoDocument(edit.path.to_string())),
            _ => {}
        }
        let saved = save(&tx, vec![draft], self.session.name(), &edit.message).await?.remove(0);
        if edit.publish {
            publish_latest(&tx, vec![saved.id], self.session.name()).await?;
        }
        self.session.commit(tx, "file.save", &edit.path, format!("v{}", saved.version)).await?;
        Ok(saved)
    }

    /// Saves an earlier version again, as the latest.
    pub async fn restore_version(&self, path: &RepoPath, version: i64) -> Result<Saved> {
        self.session.require(Role::Editor, path)?;
        let base_version = find(path, &self.server.db).await?.latest_version;
        let message = format!("Restore v{version}");
        let edit = Edit { path: path.clone(), base_version, message, publish: false };
        self.save_file(&edit, self.server.bytes_at(path, Some(version)).await?).await
    }
}
