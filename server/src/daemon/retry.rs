//! Whether a run that failed is tried again, and from where.

use crate::Result;
use crate::db::prelude::*;
use crate::jobs::Rules;
use crate::runs::{self, Commit, Commits, Queued, ResumePoint, Run};

pub(super) enum Retry {
    None,
    Queue(Box<Queued>),
    /// It would add these rows a second time.
    Refuse(Commits),
}

pub(super) async fn plan(run: &Run, rules: &Rules, tx: &Transaction) -> Result<Retry> {
    let delay = rules.retry_delay(run.attempt).filter(|_| run.status.is_failure() && !run.stop_requested);
    let Some(delay) = delay else { return Ok(Retry::None) };
    let point = runs::resume_points(run, tx).await?.into_iter().next();
    let (checkpoint_id, repeats) = match point {
        Some(ResumePoint { id, repeats, .. }) => (Some(id), repeats),
        // It then does again all that this run did.
        None => (run.checkpoint_id, run.commits.clone()),
    };
    let unknown = Commit::unknown(run.path.to_string());
    let appended = repeats.map_or(Commits(vec![unknown]), |repeats| repeats.appended());
    Ok(if appended.0.is_empty() {
        Retry::Queue(Queued::retry(run, checkpoint_id, delay).into())
    } else if rules.repeatable {
        // What makes a job repeatable, such as emptying its table, may come before the entry that failed.
        Retry::Queue(Queued::retry(run, None, delay).into())
    } else {
        Retry::Refuse(appended)
    })
}
