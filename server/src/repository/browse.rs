//! What a folder holds.

use std::collections::BTreeSet;

use serde::Serialize;
use utoipa::ToSchema;

use super::Stored;
use crate::db::prelude::*;
use crate::entities::{document, folder};
use crate::subjects::Repository;
use crate::{RepoPath, Result};

#[derive(Debug, Serialize, ToSchema)]
pub struct Listing {
    pub folders: BTreeSet<RepoPath>,
    pub files: Vec<Stored>,
}

impl Repository {
    /// The visible documents below a folder, at any depth.
    fn below(&self, folder: &RepoPath) -> Select<document::Entity> {
        document::live()
            .filter(in_folders(document::Column::Path, [folder]))
            .filter(self.session.visible(document::Column::Path))
    }

    /// The name of the subfolder that holds a document, with its slash. It is empty for one directly in `folder`.
    fn subfolder(&self, folder: &RepoPath) -> Expr {
        let start = constant(folder.prefix().chars().count() as i64 + 1);
        let rest = substring(document::Column::Path.into_expr(), start, constant(RepoPath::MAX_CHARACTERS as i64));
        let slash = position(rest.clone(), constant("/"), &self.server.db);
        substring(rest, constant(1), slash)
    }

    /// A folder shows as soon as the user may see anything in it.
    pub async fn folders_in(&self, folder: &RepoPath) -> Result<BTreeSet<RepoPath>> {
        let names: Vec<String> =
            self.below(folder).distinct().values_of(self.subfolder(folder)).all(&self.server.db).await?;
        let made = folder::Entity::find()
            .filter(in_folders(folder::Column::Path, [folder]))
            .filter(self.session.visible(folder::Column::Path))
            .all(&self.server.db)
            .await?;
        let made = made.into_iter().flat_map(|made| made.path.ancestors().chain([made.path]));
        let folders = made.chain(names.iter().filter_map(|name| folder.join(name).ok()));
        Ok(folders.filter(|inner| inner != folder && inner.folder() == *folder).collect())
    }

    pub async fn list(&self, folder: &RepoPath) -> Result<Listing> {
        let directly_in = self.below(folder).filter(same(self.subfolder(folder), constant("")));
        Ok(Listing { folders: self.folders_in(folder).await?, files: Stored::all(directly_in, &self.server.db).await? })
    }
}
