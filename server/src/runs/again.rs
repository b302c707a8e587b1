//! Running an ended run's work again, whole or from where it failed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Cause, Commits, Queued, Run, Status, request_stop};
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{checkpoint, run};
use crate::subjects::Runs;
use crate::{Error, Result, Role};

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct Again {
    pub confirm: Consent,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default)]
pub struct Resume {
    /// One of the run's `failed_entries`; the first, if not given.
    pub entry: Option<String>,
    pub confirm: Consent,
}

/// Each entry that a job goes on at, after the entries and rows that lead there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Places(pub Vec<String>);

/// Where an ended job can go on.
#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "checkpoint::Entity")]
pub struct ResumePoint {
    #[serde(skip)]
    pub(crate) id: i64,
    /// The job's own entry.
    pub entry: String,
    pub places: Option<Places>,
    /// What was committed from there on, and would be written again. None when that is not known.
    pub repeats: Option<Commits>,
}

impl ResumePoint {
    pub fn label(&self) -> String {
        self.places.as_ref().map_or_else(|| self.entry.clone(), |places| places.0.join(", "))
    }
}

/// The likeliest first. A resumed run that failed before it did anything can be resumed where it was to begin.
pub(crate) async fn resume_points(run: &Run, on: &impl ConnectionTrait) -> Result<Vec<ResumePoint>> {
    let has_done_nothing = run.status.is_failure() && run.commits.as_ref().is_some_and(|commits| commits.0.is_empty());
    let began_at = run.checkpoint_id.map(|id| checkpoint::Column::Id.eq(id));
    let mut points: Vec<ResumePoint> = checkpoint::Entity::find()
        .filter(any![checkpoint::Column::RunId.eq(run.id)].add_option(began_at))
        .order_by_asc(checkpoint::Column::Id)
        .into_partial_model()
        .all(on)
        .await?;
    let has_own = points.iter().any(|point| Some(point.id) != run.checkpoint_id);
    points.retain(|point| Some(point.id) != run.checkpoint_id || (has_done_nothing && !has_own));
    Ok(points)
}

/// The runs that retry, resume or repeat `run`, and in turn those, oldest first. One that never began is left out.
async fn successors(run: &Run, on: &impl ConnectionTrait) -> Result<Vec<Run>> {
    let later = run::Entity::find()
        .filter(run::Column::DocumentId.eq(run.document_id))
        .filter(run::Column::Id.gt(run.id))
        .filter(run::Column::OriginId.gte(run.id))
        .order_by_asc(run::Column::Id);
    let later = Run::all(later, on).await?;
    let mut ids = vec![run.id];
    let mut successors = Vec::new();
    for other in later {
        if other.origin_id.is_some_and(|origin| ids.contains(&origin)) {
            ids.push(other.id);
            successors.push(other);
        }
    }
    successors.retain(|other| other.status != Status::Stopped || other.started_at.is_some());
    Ok(successors)
}

/// `run` and the runs whose work it went on with.
async fn predecessors(run: &Run, tx: &Transaction) -> Result<Vec<Run>> {
    let mut chain = vec![run.clone()];
    while let Some(origin) = chain.last().filter(|last| last.checkpoint_id.is_some()).and_then(|last| last.origin_id) {
        let Some(earlier) = Run::find(origin, tx).await? else { break };
        chain.push(earlier);
    }
    Ok(chain)
}

fn is_waiting_retry(run: &Run) -> bool {
    run.status == Status::Queued && run.cause == Cause::Retry
}

fn effects_of_again(done: &[Run], successors: &[Run]) -> Effects {
    let mut effects = Effects::default();
    let mut commits = Commits::default();
    for run in done.iter().chain(successors.iter().filter(|other| !other.status.is_unfinished())) {
        match &run.commits {
            Some(own) => commits.add(own),
            None if run.started_at.is_some() => effects.add(Risk::Expected, Effect::WritesUnknownAgain(run.id)),
            None => {}
        }
    }
    // Whoever repeats a run that succeeded knows that it did its work.
    let has_succeeded = done[0].status == Status::Succeeded;
    let risk = if has_succeeded { Risk::Expected } else { Risk::Surprising };
    commits.tell_repeating(risk, &mut effects);
    for other in done[..1].iter().chain(successors) {
        match other.status {
            _ if is_waiting_retry(other) => effects.add(Risk::Expected, Effect::CancelsRetry(other.id)),
            status if status.is_unfinished() => effects.add(Risk::Surprising, Effect::RunsBeside(other.id)),
            Status::Succeeded => effects.add(risk, Effect::DoneAlready(other.id)),
            _ => {}
        }
    }
    effects
}

impl Runs {
    /// The latest run that has taken up this one's work, or waits to.
    pub async fn successor(&self, run: &Run) -> Result<Option<Run>> {
        let latest = successors(run, &self.server.db).await?.pop();
        Ok(self.session.shown_runs(Vec::from_iter(latest)).await?.pop())
    }

    /// Where a run can be resumed, each place once.
    pub async fn resume_points(&self, id: i64) -> Result<Vec<ResumePoint>> {
        let mut distinct: Vec<ResumePoint> = Vec::new();
        for point in resume_points(&self.run(id).await?, &self.server.db).await? {
            if distinct.iter().all(|known| known.label() != point.label()) {
                distinct.push(point);
            }
        }
        Ok(distinct)
    }

    /// Queues what is published now, with the parameters and the planned time of an earlier run.
    pub async fn run_again(&self, id: i64, Again { confirm }: &Again) -> Result<i64> {
        let (run, again) = self.repetition(id).await?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let successors = successors(&run, &tx).await?;
        confirm.require(effects_of_again(&predecessors(&run, &tx).await?, &successors))?;
        self.take_up(&run, &successors, again, tx).await
    }

    /// Like [`Self::run_again`], from where the job failed, with the variables and the results that it had there.
    pub async fn resume_run(&self, id: i64, Resume { entry, confirm }: &Resume) -> Result<i64> {
        let (run, again) = self.repetition(id).await?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let points = resume_points(&run, &tx).await?;
        let point = points.into_iter().find(|point| entry.as_ref().is_none_or(|entry| *entry == point.entry));
        let point = point.ok_or(Error::NotResumable(id))?;
        let successors = successors(&run, &tx).await?;
        if let Some(other) = successors.iter().rfind(|other| !is_waiting_retry(other)) {
            return Err(Error::TakenUp { run: id, by: other.id });
        }
        let mut effects = Effects::default();
        for retry in &successors {
            effects.add(Risk::Expected, Effect::CancelsRetry(retry.id));
        }
        match &point.repeats {
            Some(repeats) => repeats.tell_repeating(Risk::Surprising, &mut effects),
            None => effects.add(Risk::Expected, Effect::WritesUnknownAgain(id)),
        }
        confirm.require(effects)?;
        let resumed = Queued { cause: Cause::Resume, checkpoint_id: Some(point.id), ..again };
        self.take_up(&run, &successors, resumed, tx).await
    }

    /// The run, and another like it.
    async fn repetition(&self, id: i64) -> Result<(Run, Queued)> {
        let (run, path) = self.run_for(Role::Operator, id).await?;
        let document = self.server.runnable(&path).await?;
        let publication = self.publication_for(&path, run.is_trial()).await?;
        let again = Queued { document_id: document.id, ..Queued::like(&run, path, publication) };
        Ok((run, again))
    }

    /// The new run takes the place of a retry, be that queued or still to be.
    async fn take_up(&self, run: &Run, successors: &[Run], new: Queued, tx: Transaction) -> Result<i64> {
        for other in std::iter::once(run).chain(successors) {
            if is_waiting_retry(other) || !other.status.is_unfinished() {
                request_stop(all![run::Column::Id.eq(other.id)], &tx).await?;
            }
        }
        let id = self.queue_by_hand(new, &tx).await?;
        tx.commit().await?;
        self.server.changed.notify_one();
        Ok(id)
    }
}
