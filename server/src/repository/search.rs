//! Full-text search, in an index that holds no password.

use std::collections::BTreeSet;

use samovar_document::Element;
use serde::Serialize;
use utoipa::ToSchema;

use super::Kind;
use crate::db::prelude::*;
use crate::entities::{document, text, version};
use crate::lineage::{self, IndexEntry};
use crate::subjects::Repository;
use crate::text::FileEncoding;
use crate::transfer::DOCUMENTS_PER_READ;
use crate::{RepoPath, Result, Role, Server, blocking};

/// How much of a file is searched.
const SEARCHED_BYTES: usize = 256 << 10;
const MAX_HITS: u64 = 100;
const EXCERPT_BYTES: usize = 80;

#[derive(Debug, Serialize, ToSchema)]
pub struct Hit {
    pub path: RepoPath,
    pub kind: Kind,
    /// The text around the first match.
    pub excerpt: String,
}

fn excerpt(words: &str, wanted: &str) -> String {
    let found = words.lines().find_map(|line| Some((line, line.to_lowercase().find(wanted)?)));
    let (line, at) = found.unwrap_or_default();
    let [start, end] = [at.saturating_sub(EXCERPT_BYTES), at + wanted.len() + EXCERPT_BYTES];
    line[line.floor_char_boundary(start)..line.floor_char_boundary(end)].trim().into()
}

/// Guessing the encoding of the rest of a large file would only slow its upload down.
fn searched_part(content: &[u8]) -> &[u8] {
    // UTF-16 takes two bytes for a letter that the index holds in one.
    let Some(start) = content.get(..2 * SEARCHED_BYTES) else { return content };
    // A character that is cut in two would rule its encoding out. In UTF-8 and GBK, none has a byte below the digits.
    let end = start.iter().rposition(|byte| *byte < b'0');
    end.map_or(content, |end| &start[..end])
}

/// What search looks in: the path, and each distinct value of an XML file or the text of any other.
pub(super) fn words(path: &RepoPath, root: Option<&Element>, masked: &[u8]) -> String {
    let searched = searched_part(masked);
    let text = if root.is_none() { FileEncoding::of(searched).decode(searched) } else { None };
    let mut values = BTreeSet::from_iter(text.as_deref());
    let mut pending = Vec::from_iter(root);
    while let Some(element) = pending.pop() {
        values.insert(element.text().trim());
        pending.extend(element.elements());
    }
    let words = std::iter::once(path.as_str()).chain(values).collect::<Vec<_>>().join("\n");
    words[..words.floor_char_boundary(SEARCHED_BYTES)].into()
}

/// The documents whose path or latest version holds a text, by their paths.
pub(super) fn mentioning(words: &str) -> Select<document::Entity> {
    document::live()
        .inner_join(text::Entity)
        .filter(holds_text(text::Column::Words, words))
        .order_by_asc(document::Column::Path)
}

fn is_unindexed() -> Expr {
    not(exists(text::Entity::find().filter(same(text::Column::DocumentId, document::Column::Id))))
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "document::Entity")]
struct Unindexed {
    id: i64,
    path: RepoPath,
    kind: Kind,
    #[sea_orm(from_expr = "version::Column::Content")]
    content: Vec<u8>,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "document::Entity")]
struct Match {
    path: RepoPath,
    kind: Kind,
    #[sea_orm(from_expr = "text::Column::Words")]
    words: String,
}

impl Server {
    /// Indexes the files that have no entry, for search and lineage. A migration empties the index to have it rebuilt.
    pub(crate) async fn complete_index(&self) -> Result<()> {
        let unindexed = document::Entity::find().filter(is_unindexed());
        let ids: Vec<i64> = unindexed.values_of(document::Column::Id).all(&self.db).await?;
        for some in ids.chunks(DOCUMENTS_PER_READ) {
            let tx = self.db.lock(Lock::Repository).await?;
            let files: Vec<Unindexed> = document::with_latest_version()
                .filter(among(document::Column::Id, some.iter().copied()))
                .filter(is_unindexed())
                .into_partial_model()
                .all(&tx)
                .await?;
            let server = self.clone();
            let entries = blocking(move || Ok(files.into_iter().filter_map(|file| server.index_entry(file)).collect()));
            let (texts, lineage): (Vec<_>, Vec<_>) = entries.await?;
            insert_all(text::Entity, texts, &tx).await?;
            lineage::store(lineage, &tx).await?;
            tx.commit().await?;
        }
        Ok(())
    }

    /// None for a file that this key cannot open. It waits for a start with the right key.
    fn index_entry(&self, file: Unindexed) -> Option<(text::Model, (i64, IndexEntry))> {
        let Unindexed { id, path, kind, content } = file;
        let masked = self.key.mask(&path, &self.open_content(&path, content).ok()?.whole(&path).ok()?);
        let root = if kind == Kind::File { None } else { Element::parse(&masked).ok() };
        let text = text::Model { document_id: id, words: words(&path, root.as_ref(), &masked) };
        Some((text, (id, IndexEntry::of(&self.engine, root))))
    }
}

impl Repository {
    /// The first hundred files whose path or latest version holds `text`, in any letter case. Passwords are not searched.
    pub async fn search(&self, text: &str) -> Result<Vec<Hit>> {
        if text.trim().is_empty() || !self.session.may_somewhere(Role::Viewer) {
            return Ok(Vec::new());
        }
        let visible = mentioning(text).filter(self.session.visible(document::Column::Path));
        let matches: Vec<Match> = visible.limit(MAX_HITS).into_partial_model().all(&self.server.db).await?;
        let wanted = text.trim().to_lowercase();
        let hit = |Match { path, kind, words }| Hit { path, kind, excerpt: excerpt(&words, &wanted) };
        Ok(matches.into_iter().map(hit).collect())
    }
}
