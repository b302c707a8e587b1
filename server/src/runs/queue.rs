//! Queueing runs, and asking them to stop.

use sea_orm::{DeriveIntoActiveModel, IntoActiveModel};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{Cause, Params, Run, RunOptions, Status};
use crate::accounts::record_change;
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{ending, run};
use crate::repository::latest_publication;
use crate::subjects::Runs;
use crate::{RepoPath, Result, Role, Time};

#[derive(Deserialize, ToSchema)]
pub struct NewRun {
    pub path: RepoPath,
    #[serde(default)]
    pub params: Params,
    /// Runs a job once and now, whatever timer its Start entry has.
    #[serde(default)]
    pub now: bool,
    #[serde(default)]
    pub options: RunOptions,
    #[serde(default)]
    pub confirm: Consent,
}

/// A run on its way into the queue.
#[derive(DeriveIntoActiveModel)]
#[sea_orm(active_model = "run::ActiveModel")]
pub(crate) struct Queued {
    pub document_id: i64,
    pub path: RepoPath,
    pub publication: i64,
    pub status: Status,
    pub cause: Cause,
    pub attempt: i64,
    pub origin_id: Option<i64>,
    pub checkpoint_id: Option<i64>,
    pub params: Params,
    pub options: Option<RunOptions>,
    pub skips_timer: Flag,
    pub schedule_id: Option<i64>,
    pub backfill_id: Option<i64>,
    pub lane: Option<i64>,
    pub started_by: Option<String>,
    pub queued_at: Time,
    pub not_before: Time,
    pub planned_at: Option<Time>,
}

impl Queued {
    pub fn new(document_id: i64, path: RepoPath, publication: i64) -> Self {
        let now = Time::now();
        Self {
            document_id,
            path,
            publication,
            status: Status::Queued,
            cause: Cause::Manual,
            attempt: 1,
            origin_id: None,
            checkpoint_id: None,
            params: Params::default(),
            options: None,
            skips_timer: Flag(true),
            schedule_id: None,
            backfill_id: None,
            lane: None,
            started_by: None,
            queued_at: now,
            not_before: now,
            planned_at: None,
        }
    }

    /// The work of an earlier run: its parameters, its options and its planned time.
    pub fn like(run: &Run, path: RepoPath, publication: i64) -> Self {
        Self {
            origin_id: Some(run.id),
            params: run.params.clone(),
            options: run.options.clone(),
            schedule_id: run.schedule_id,
            backfill_id: run.backfill_id,
            planned_at: run.planned_at,
            ..Self::new(run.document_id, path, publication)
        }
    }

    /// The same work again, from the same publication: at a checkpoint, or else from the start.
    pub fn retry(run: &Run, checkpoint_id: Option<i64>, delay_seconds: i64) -> Self {
        let again = Self::like(run, run.path.clone(), run.publication);
        Self {
            cause: Cause::Retry,
            attempt: run.attempt + 1,
            checkpoint_id,
            skips_timer: Flag(run.skips_timer),
            lane: run.lane,
            started_by: run.started_by.clone(),
            not_before: again.queued_at.plus_seconds(delay_seconds),
            ..again
        }
    }
}

pub(crate) async fn queue(runs: Vec<Queued>, tx: &Transaction) -> Result<()> {
    insert_all(run::Entity, runs, tx).await
}

/// The oldest of a document's runs that are queued or under way.
pub(crate) async fn unfinished_run(document_id: i64, on: &impl ConnectionTrait) -> Result<Option<i64>> {
    let unfinished = run::Entity::find().filter(run::is_unfinished()).filter(run::Column::DocumentId.eq(document_id));
    Ok(unfinished.values_of(run::Column::Id.min()).require_one(on).await?)
}

/// Ends the queued runs that meet `condition`, and asks the daemons to end the others. Returns how many were queued.
/// Needs the dispatch lock.
pub(crate) async fn request_stop(condition: Condition, tx: &Transaction) -> Result<u64> {
    let update = |change: run::ActiveModel, state: Expr| {
        run::Entity::update_many().set(change).filter(state).filter(condition.clone())
    };
    let stopped =
        run::ActiveModel { status: Set(Status::Stopped), ended_at: Set(Some(Time::now())), ..Default::default() };
    let were_queued = update(stopped, run::has_status(Status::Queued)).exec(tx).await?.rows_affected;
    let requested = run::ActiveModel { stop_requested: Set(Flag(true)), ..Default::default() };
    update(requested.clone(), run::is_unfinished()).exec(tx).await?;
    // One that has just failed must not be retried.
    let has_just_ended = run::Column::Id.in_subquery(ending::Entity::find().subquery_of(ending::Column::RunId));
    update(requested, has_just_ended).exec(tx).await?;
    Ok(were_queued)
}

impl Runs {
    /// Queues one run of what is published. A file that never was is published first.
    pub async fn start_run(&self, NewRun { path, params, now, mut options, confirm }: NewRun) -> Result<i64> {
        self.session.require(Role::Operator, &path)?;
        let document = self.server.runnable(&path).await?;
        if let Some(trial) = &mut options.trial {
            let version = *trial.version.get_or_insert(document.latest_version);
            crate::error::within("version", version, 1..=document.latest_version)?;
        }
        let mut effects = Effects::default();
        if let Some(id) = unfinished_run(document.id, &self.server.db).await? {
            effects.add(Risk::Expected, Effect::RunsBeside(id));
        }
        confirm.require(effects)?;
        let publication = self.publication_for(&path, options.trial.is_some()).await?;
        let options = Some(options).filter(|options| *options != RunOptions::default());
        let run = Queued { params, options, skips_timer: Flag(now), ..Queued::new(document.id, path, publication) };
        let tx = self.server.db.begin().await?;
        let id = self.queue_by_hand(run, &tx).await?;
        tx.commit().await?;
        self.server.changed.notify_one();
        Ok(id)
    }

    pub(super) async fn publication_for(&self, path: &RepoPath, is_trial: bool) -> Result<i64> {
        if is_trial {
            latest_publication(&self.server.db).await
        } else {
            self.session.repository().publish_first_versions(path).await
        }
    }

    /// Queues a run in the user's name, with its audit record.
    pub(crate) async fn queue_by_hand(&self, run: Queued, tx: &Transaction) -> Result<i64> {
        let run = Queued {
            started_by: Some(self.session.name().into()),
            params: run.params.sealed(&self.server.key)?,
            ..run
        };
        let path = run.path.clone();
        let id = run::Entity::insert(run.into_active_model()).exec(tx).await?.last_insert_id;
        record_change(self.session.name(), "run.start", &path, format!("#{id}"), tx).await?;
        Ok(id)
    }

    /// In a pause no rows move and no entry starts. A run that is not under way stays as it is.
    pub async fn pause_run(&self, id: i64, paused: bool) -> Result<()> {
        let (_, path) = self.run_for(Role::Operator, id).await?;
        let (status, action) = if paused { (Status::Paused, "run.pause") } else { (Status::Running, "run.continue") };
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        run::Entity::update_many()
            .set(run::ActiveModel { status: Set(status), watched_at: Set(Some(Time::now())), ..Default::default() })
            .filter(run::Column::Id.eq(id))
            .filter(run::is_under_way())
            .exec(&tx)
            .await?;
        self.session.commit(tx, action, &path, format!("#{id}")).await
    }

    /// Leaves its schedule on, and a run that has ended as it is.
    pub async fn stop_run(&self, id: i64) -> Result<()> {
        let (_, path) = self.run_for(Role::Operator, id).await?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        request_stop(all![run::Column::Id.eq(id)], &tx).await?;
        self.session.commit(tx, "run.stop", &path, format!("#{id}")).await
    }
}
