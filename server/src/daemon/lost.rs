//! Runs that were killed with their daemon: what they had committed, and where they can go on.

use std::sync::Arc;
use std::time::Duration;

use samovar_runtime::{Engine, Stop};
use samovar_workers::{Link, Task};
use serde::{Deserialize, Serialize};

use super::cache::Cache;
use super::checkpoint::checkpoint_rows;
use super::claim::Claimed;
use super::lease::Lease;
use super::order::Order;
use super::published::Published;
use super::{Config, journal};
use crate::db::prelude::*;
use crate::entities::{checkpoint, ending, run};
use crate::jobs::Rules;
use crate::runs::{Commit, Commits, Run, Status};
use crate::work::{Question, Teams};
use crate::{Error, Result, Server, Time};

/// The daemon fires no schedule meanwhile.
const ASSESS_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(DerivePartialModel)]
#[sea_orm(entity = "run::Entity")]
struct Dead {
    id: i64,
    daemon_id: String,
    started_at: Time,
    commits: Option<Commits>,
}

/// Ends them in the record. One whose journal is out of reach stays unsure, until [`assess`] has looked at it.
pub(super) async fn interrupt(ids: &[i64], lease: &Lease, server: &Server, tx: &Transaction) -> Result<()> {
    if ids.is_empty() {
        return Ok(());
    }
    let dead = run::Entity::find().filter(among(run::Column::Id, ids.iter().copied())).into_partial_model::<Dead>();
    let mut by_commits: Vec<(Option<Commits>, Vec<i64>)> = Vec::new();
    let mut checkpoints = Vec::new();
    let mut endings = Vec::new();
    for run in dead.all(tx).await? {
        let has_journal = run.daemon_id == lease.id && run.started_at.0 >= lease.journals.began_ms;
        let has_reported_commits = run.commits.as_ref().is_some_and(|commits| !commits.0.is_empty());
        let done = has_journal.then(|| journal::read(&lease.journals.path(run.id))).flatten();
        let done = done.filter(|done| !done.commits.0.is_empty() || !has_reported_commits);
        endings.push(ending::Model { run_id: run.id, is_unsure: Flag(done.is_none()) });
        if let Some(done) = &done {
            checkpoints.extend(checkpoint_rows(run.id, &done.points, server)?);
        }
        let commits = done.map(|done| done.commits).or(run.commits);
        match by_commits.iter_mut().find(|(known, _)| *known == commits) {
            Some((_, ids)) => ids.push(run.id),
            None => by_commits.push((commits, vec![run.id])),
        }
    }
    // Most have committed nothing, so a restart takes few statements.
    for (commits, ids) in by_commits {
        let interrupted = run::ActiveModel {
            status: Set(Status::Interrupted),
            error: Set(Some("its daemon died".into())),
            ended_at: Set(Some(Time::now())),
            commits: Set(commits),
            ..Default::default()
        };
        run::update_all(ids, interrupted, tx).await?;
    }
    insert_all(checkpoint::Entity, checkpoints, tx).await?;
    insert_all(ending::Entity, endings, tx).await
}

/// Adds all that its documents can append to the commits of each unsure run.
pub(super) async fn assess(server: &Server, cache: &Arc<Cache>, config: &Arc<Config>, teams: &Teams) -> Result<()> {
    let ids = ending::first_runs(true, 50, &server.db).await?;
    let mut assessed = Vec::new();
    for run in Run::with_ids(ids, &server.db).await? {
        let library = Published { cache: cache.clone(), config: config.clone(), publication: run.publication };
        let names = may_append(&run, library, teams, server).await.unwrap_or_else(|_| vec![run.path.to_string()]);
        let mut commits = run.commits.unwrap_or_default();
        commits.make_inexact();
        commits.add(&Commits(names.into_iter().map(Commit::unknown).collect()));
        assessed.push((run.id, commits.shortened()));
    }
    let tx = server.db.lock(Lock::Dispatch).await?;
    for (id, commits) in assessed {
        run::update(id, run::ActiveModel { commits: Set(Some(commits)), ..Default::default() }, &tx).await?;
        ending::Entity::update_many()
            .set(ending::ActiveModel { is_unsure: Set(Flag(false)), ..Default::default() })
            .filter(ending::Column::RunId.eq(id))
            .exec(&tx)
            .await?;
    }
    tx.commit().await
}

async fn may_append(run: &Run, library: Published, teams: &Teams, server: &Server) -> Result<Vec<String>> {
    let claimed = Claimed { run: run.clone(), rules: Rules::default(), checkpoint: None, under_way: None };
    let (order, workplace) = Order::new(&claimed, library, teams, server)?;
    server.perform(&Assessment(order), workplace, ASSESS_TIMEOUT, &Stop::default()).await?.map_err(Error::Remote)
}

/// Finds what a run can add rows to.
#[derive(Serialize, Deserialize)]
pub(super) struct Assessment(Order);

impl Task for Assessment {
    const NAME: &'static str = "assess";

    type Message = Question;
    type Output = Result<Vec<String>, String>;

    fn perform(self, engine: &Engine, link: &Link<Question>) -> Self::Output {
        let redactor = Arc::default();
        let request = self.0.request(link, &redactor, engine).map_err(|error| error.to_string())?;
        Ok(engine.scope(request).execution().may_append().iter().map(|name| redactor.redact(name)).collect())
    }
}
