//! Moving in from Kettle: its database repository, once or again and again; connections that files carry; and what
//! will run here.

mod following;
mod import;
mod lift;
mod readiness;

pub use following::Followed;
pub(crate) use following::follow_for_ever;
pub use import::{KettleImport, KettleImported, KettleRequest};
pub use lift::{Embedded, Lift, Variants};
pub use readiness::{Blocker, Cause, Departure, DepartureInFile, JobReadiness, Obstacle, Readiness};

use std::collections::BTreeMap;
use std::sync::Arc;

use samovar_document::Document;

use crate::repository::{Stored, parse};
use crate::subjects::Onboarding;
use crate::transfer::DOCUMENTS_PER_READ;
use crate::{RepoPath, Result, blocking};

impl Onboarding {
    /// What `digest` makes of the latest version of every job and transformation in `folder`, whatever the user's
    /// rights. Only a few are in memory at a time.
    async fn digest_documents<T: Send + 'static>(
        &self,
        folder: &RepoPath,
        digest: impl Fn(&RepoPath, Document) -> T + Send + Sync + 'static,
    ) -> Result<BTreeMap<RepoPath, T>> {
        let mut documents = Stored::within(folder, &self.server.db).await?;
        documents.retain(|document| document.kind.is_runnable());
        let digest = Arc::new(digest);
        let mut all = BTreeMap::new();
        for some in documents.chunks(DOCUMENTS_PER_READ) {
            let contents = self.server.latest_contents(some).await?;
            let digest = digest.clone();
            let one =
                move |(path, content): (RepoPath, Vec<u8>)| Ok((path.clone(), digest(&path, parse(&path, &content)?)));
            all.extend(blocking(move || contents.into_iter().map(one).collect::<Result<Vec<_>>>()).await?);
        }
        Ok(all)
    }
}
