//! Whether the repository can be worked with.

use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::Result;
use crate::db::prelude::*;
use crate::db::{FORMAT, timed_out};
use crate::entities::migration;
use crate::subjects::Anonymous;

/// Anyone may ask, so one write answers for this long.
const WRITE_EVERY: Duration = Duration::from_secs(1);
/// A repository that keeps a write waiting for longer holds up every schedule too.
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

/// When a check last wrote to the repository.
pub(crate) type LastWrite = Mutex<Option<Instant>>;

impl Anonymous {
    /// Succeeds when the repository can be read and written, and no later release has upgraded it.
    pub async fn ping(&self) -> Result<()> {
        let format = migration::Entity::find().count(&self.server.db).await?;
        FORMAT.admit("the repository", format as usize)?;
        let Ok(written) = tokio::time::timeout(WRITE_TIMEOUT, self.try_writing()).await else {
            return Err(timed_out(format!("it takes no write within {} seconds", WRITE_TIMEOUT.as_secs())).into());
        };
        written
    }

    async fn try_writing(&self) -> Result<()> {
        let mut last_write = self.server.last_write.lock().await;
        if last_write.is_some_and(|at| at.elapsed() < WRITE_EVERY) {
            return Ok(());
        }
        let tx = self.server.db.begin().await?;
        tx.count_turn(Lock::Accounts).await?;
        tx.commit().await?;
        *last_write = Some(Instant::now());
        Ok(())
    }
}
