//! Folders, moving and renaming, and the bin.
//!
//! Each action is worked out from a [`Layout`] with no lock held, because that reads many documents and the scheduler
//! must not wait for it. Its effects are put to the caller. It is then written in one short transaction, if the layout
//! is still the same.

mod deleting;
mod inheritance;
mod layout;
mod move_plan;
mod moving;
mod outside_calls;
mod references;
mod relink;
mod restoring;
mod shared_uses;

pub use moving::Moved;
pub use restoring::{Bin, DeletedFile, DeletedFolder};

use super::find;
use crate::db::prelude::*;
use crate::entities::folder;
use crate::subjects::Repository;
use crate::{Error, RepoPath, Result, Role};
use layout::Layout;

/// How often an action is worked out, while others keep changing the repository.
const MAX_ATTEMPTS: usize = 5;

pub(crate) async fn put_folder(path: &RepoPath, tx: &Transaction) -> Result<()> {
    upsert(folder::Entity, folder::Model { path: path.clone() }, tx).await
}

/// Those that were made by hand, at and below `path`.
async fn delete_folders(path: &RepoPath, tx: &Transaction) -> Result<()> {
    folder::Entity::delete_many().filter(in_folders(folder::Column::Path, [path])).exec(tx).await?;
    Ok(())
}

impl Repository {
    pub async fn make_folder(&self, path: &RepoPath) -> Result<()> {
        self.session.require(Role::Editor, path)?;
        let tx = self.server.db.lock(Lock::Repository).await?;
        for outer in path.ancestors().chain([path.clone()]) {
            if find(&outer, &tx).await.is_ok() {
                return Err(Error::FileAndFolder(outer.to_string()));
            }
        }
        put_folder(path, &tx).await?;
        self.session.commit(tx, "folder.add", path, "").await
    }

    /// Begins the transaction of an action that was worked out from `layout`. None if that is out of date.
    async fn lock_if_unchanged(&self, layout: &Layout) -> Result<Option<Transaction>> {
        let tx = self.server.db.lock(Lock::Repository).await?;
        // A fire must not pair a path with a publication from the other side of the change.
        tx.take(Lock::Dispatch).await?;
        tx.take(Lock::Accounts).await?;
        tx.take(Lock::Settings).await?;
        let is_unchanged = Layout::load(&tx).await? == *layout;
        Ok(is_unchanged.then_some(tx))
    }
}
