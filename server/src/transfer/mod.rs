//! Files into the repository, and out again.

mod bundle;
mod home;
mod sync;

use std::collections::HashSet;
use std::io::{Cursor, Write};
use std::path::Path;

use serde::Serialize;
use utoipa::ToSchema;

pub use bundle::Bundle;
pub use home::is_kettle_home;
pub use sync::{Difference, Direction, Drift, Synchronise};

use crate::db::prelude::*;
use crate::disk::write_atomically;
use crate::repository::{Kind, SharedKind, Stored, origins, publish_latest, save};
use crate::subjects::Transfer;
use crate::{Error, RepoPath, Result, Role};

/// How much one import or upload may hold.
pub mod limits {
    /// A request's body, a zip or a repository export.
    pub const UPLOAD_BYTES: usize = 128 << 20;
    /// One stored file. MariaDB takes no statement above 16 MiB unless it is told to.
    pub const FILE_BYTES: usize = 10 << 20;
    /// All files together, unpacked.
    pub const TOTAL_BYTES: usize = 512 << 20;
    pub const FILES: usize = 20_000;
}

pub(crate) const DOCUMENTS_PER_READ: usize = 50;

pub struct Import<'a> {
    pub to: RepoPath,
    pub message: &'a str,
    pub publish: bool,
    /// If not, the import fails when a file of its name has other content.
    pub replace: bool,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Imported {
    pub saved: Vec<Saved>,
    /// Why each of the other files was left out.
    #[serde(serialize_with = "crate::as_sentences")]
    #[schema(value_type = Vec<String>)]
    pub refused: Vec<Error>,
    /// The variables that were new or changed.
    pub variables: Vec<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Saved {
    #[serde(skip)]
    pub(crate) id: i64,
    pub path: RepoPath,
    pub kind: Kind,
    pub version: i64,
    /// False when the repository had these bytes already.
    pub changed: bool,
}

impl Saved {
    /// Whether it is a slave server's new version, which nobody has agreed to contact yet.
    pub fn is_new_slave(&self) -> bool {
        self.changed && SharedKind::of(&self.path) == Some(SharedKind::SlaveServer)
    }
}

impl Transfer {
    /// Saves every file that can be read, in one transaction.
    pub async fn import(&self, bundle: Bundle, import: Import<'_>) -> Result<Imported> {
        self.session.require(Role::Editor, &import.to)?;
        let action = if import.publish { "import.publish" } else { "import" };
        self.save_bundle(bundle, import, action).await
    }

    /// Needs the editor's role for each file, and not for the whole folder. `action` is for the audit.
    async fn save_bundle(&self, bundle: Bundle, import: Import<'_>, action: &str) -> Result<Imported> {
        let Import { to, message, publish, replace } = import;
        if bundle.is_empty() {
            return Err(Error::NothingToImport);
        }
        let Bundle { files, mut refused, variables, origin, .. } = bundle;
        let placed = files.into_iter().map(|(path, content)| Ok((to.join(path.as_str())?, content)));
        let drafts = self.session.repository().drafts(sort_out(placed, &mut refused)).await?;
        let drafts = sort_out(drafts, &mut refused);
        let tx = self.server.db.lock(Lock::Repository).await?;
        let saved = save(&tx, drafts, self.session.name(), message).await?;
        if let Some(replaced) = saved.iter().find(|file| !replace && file.changed && file.version > 1) {
            return Err(Error::Exists(replaced.path.to_string()));
        }
        origins::remember(&saved, &to, &origin, &tx).await?;
        let mut published = HashSet::new();
        if publish {
            let ids: Vec<i64> = saved.iter().map(|file| file.id).collect();
            let files = Stored::with_ids(ids.clone(), &tx).await?;
            published.extend(files.into_iter().filter(Stored::is_behind).map(|file| file.id));
            publish_latest(&tx, ids, self.session.name()).await?;
        }
        let written: Vec<&Saved> = saved.iter().filter(|file| file.changed || published.contains(&file.id)).collect();
        self.session.commit_files(tx, action, &to, &written).await?;
        let variables = self.import_variables(&to, variables, &mut refused).await?;
        Ok(Imported { saved, refused, variables })
    }

    /// Writes the latest version of every file under `folder`, byte for byte, and returns how many there are.
    pub async fn export(&self, folder: &Path) -> Result<usize> {
        std::fs::create_dir_all(folder).map_err(Error::disk(folder))?;
        self.each_file(&RepoPath::root(), true, |path, content| write_atomically(&path.under(folder), content, folder))
            .await
    }

    /// A folder as a zip, with placeholders unless an administrator asks for the secrets.
    pub async fn export_zip(&self, folder: &RepoPath, with_secrets: bool) -> Result<Vec<u8>> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let mut bytes = 0;
        let add = |path: &RepoPath, content: &[u8]| {
            bytes += content.len();
            if bytes > limits::TOTAL_BYTES {
                return Err(Error::too_large(folder, limits::TOTAL_BYTES));
            }
            let name = path.as_str().strip_prefix(&folder.prefix()).unwrap_or(path.name());
            zip.start_file(name, zip::write::SimpleFileOptions::default()).map_err(Error::internal)?;
            zip.write_all(content).map_err(Error::internal)
        };
        self.each_file(folder, with_secrets, add).await?;
        Ok(zip.finish().map_err(Error::internal)?.into_inner())
    }

    async fn each_file(
        &self,
        folder: &RepoPath,
        with_secrets: bool,
        mut take: impl FnMut(&RepoPath, &[u8]) -> Result<()>,
    ) -> Result<usize> {
        self.session.require(if with_secrets { Role::Admin } else { Role::Viewer }, folder)?;
        let documents = Stored::within(folder, &self.server.db).await?;
        for some in documents.chunks(DOCUMENTS_PER_READ) {
            for (path, content) in self.server.latest_contents(some).await? {
                take(&path, &if with_secrets { content } else { self.server.key.mask(&path, &content) })?;
            }
        }
        if with_secrets {
            self.session.record("file.export", folder, "with secrets").await?;
        }
        Ok(documents.len())
    }
}

/// Returns the successes, and adds the failures to `refused`.
pub(crate) fn sort_out<T>(results: impl IntoIterator<Item = Result<T>>, refused: &mut Vec<Error>) -> Vec<T> {
    let mut successes = Vec::new();
    for result in results {
        match result {
            Ok(success) => successes.push(success),
            Err(error) => refused.push(error),
        }
    }
    successes
}
