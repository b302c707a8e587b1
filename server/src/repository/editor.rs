//! Editing a file as text. It keeps its encoding, since the jobs that read it expect that one.

use super::Edit;
use crate::subjects::Repository;
use crate::text::FileEncoding;
use crate::transfer::Saved;
use crate::{Error, RepoPath, Result, Role, blocking};

/// A larger file is edited elsewhere, and uploaded.
const EDITABLE_BYTES: usize = 512 << 10;

pub struct FileText {
    /// With placeholders for passwords.
    pub text: String,
    pub encoding: String,
    /// False if saving the text as it is would give other bytes.
    pub is_exact: bool,
}

impl Repository {
    /// None for a file that is too large to edit, or is not text.
    pub async fn text(&self, path: &RepoPath, version: i64) -> Result<Option<FileText>> {
        self.session.require(Role::Viewer, path)?;
        let content = self.server.content_at(path, Some(version)).await?.readable();
        if content.len() > EDITABLE_BYTES {
            return Ok(None);
        }
        let key = self.server.key.clone();
        let path = path.clone();
        blocking(move || {
            let encoding = FileEncoding::of(&content);
            let masked = key.mask(&path, &content);
            let Some(text) = encoding.decode(&masked) else { return Ok(None) };
            let is_exact = encoding.for_text(&text).encode(&text).is_ok_and(|saved| saved == masked);
            Ok(Some(FileText { text: text.into(), encoding: encoding.name(), is_exact }))
        })
        .await
    }

    /// Saves in the encoding of the latest version. A new file is in UTF-8, unless it is XML that names another.
    pub async fn save_text(&self, edit: &Edit, text: String) -> Result<Saved> {
        self.session.require(Role::Editor, &edit.path)?;
        let latest = match self.server.content_at(&edit.path, None).await {
            Ok(content) => content.readable(),
            Err(Error::NoDocument(_)) => Vec::new(),
            Err(error) => return Err(error),
        };
        let path = edit.path.to_string();
        let content = blocking(move || {
            let earlier = FileEncoding::of(&latest);
            let was_text = earlier.decode(&latest).is_some();
            let encoding = if was_text { earlier } else { FileEncoding::UTF_8 }.for_text(&text);
            encoding.encode(&text).map_err(|character| Error::NotInEncoding {
                path,
                encoding: encoding.name(),
                character,
            })
        });
        self.save_file(edit, content.await?).await
    }
}
