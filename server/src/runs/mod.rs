//! Runs as the repository records them: finding them, and reading their counters and logs.

mod again;
mod commits;
mod hidden;
mod options;
mod params;
mod progress;
mod queue;
mod warnings;

use std::time::Duration;

use sea_orm::sea_query::{Query, SelectStatement, UnionType};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub(crate) use again::resume_points;
pub use again::{Again, Places, Resume, ResumePoint};
pub use commits::{Commit, Commits, Destination};
pub use options::{Breakpoint, RunOptions, Target, Trial};
pub use params::Params;
pub use progress::{
    Details, EntryProgress, Halt, Origin, Part, Progress, Rejected, RunVariable, Sampled, StepProgress,
};
pub use queue::NewRun;
pub(crate) use queue::{Queued, queue, request_stop, unfinished_run};
pub(crate) use warnings::sum_up_warnings;
pub use warnings::{JobWarning, Warnings};

use crate::db::prelude::*;
use crate::entities::{document, fire, log_chunk, published, run};
use crate::named::named;
use crate::repository::{Graph, parse};
use crate::schedules::FireOutcome;
use crate::subjects::Runs;
use crate::{Error, RepoPath, Result, Role, Session, Time};

const MAX_LISTED: u32 = 1000;
const NOTE_WATCHING_EVERY: Duration = Duration::from_secs(10);

/// The condition for an unfinished run because of which its schedule has skipped a fire before `time`.
pub(crate) fn blocks_its_schedule(time: Time) -> Condition {
    let skipped = fire::Entity::find()
        .filter(same(fire::Column::ScheduleId, run::Column::Lane))
        .filter(fire::Column::Outcome.eq(FireOutcome::Overlapped))
        .filter(greater(fire::Column::PlannedAt, run::Column::PlannedAt))
        .filter(fire::Column::PlannedAt.lte(time));
    all![run::Column::Lane.gt(0), exists(skipped)]
}

named! {
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Status {
        Queued = "queued",
        Running = "running",
        Paused = "paused",
        Succeeded = "succeeded",
        Failed = "failed",
        Stopped = "stopped",
        /// Its daemon died.
        Interrupted = "interrupted",
    }
}

impl Status {
    pub fn is_unfinished(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Paused)
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Interrupted)
    }
}

named! {
    /// Why a run was queued.
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Cause {
        Manual = "manual",
        Schedule = "schedule",
        After = "after",
        Backfill = "backfill",
        Retry = "retry",
        Resume = "resume",
    }
}

#[derive(Clone, Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "run::Entity")]
pub struct Run {
    pub id: i64,
    #[serde(skip)]
    pub(crate) document_id: i64,
    pub path: RepoPath,
    pub status: Status,
    pub planned_at: Option<Time>,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    pub queued_at: Time,
    /// A retry waits in the queue until then.
    pub not_before: Time,
    pub cause: Cause,
    /// Counts from 1, through the retries.
    pub attempt: i64,
    /// The run that this one retries, resumes or repeats.
    pub origin_id: Option<i64>,
    /// Every file that the run calls is read as of this publication.
    pub publication: i64,
    pub params: Params,
    pub options: Option<RunOptions>,
    /// The slave servers that it was sent to.
    pub place: Option<String>,
    pub schedule_id: Option<i64>,
    pub started_by: Option<String>,
    #[sea_orm(from_expr = "is_set(run::Column::StopRequested)")]
    pub stop_requested: bool,
    #[sea_orm(from_expr = "is_set(run::Column::TimedOut)")]
    pub timed_out: bool,
    /// The first error.
    pub error: Option<String>,
    pub error_step: Option<String>,
    /// The departure from Kettle that the first error rests on.
    pub departure: Option<String>,
    #[sea_orm(from_expr = "run::Column::Warnings.if_null(Warnings::default())")]
    pub warnings: Warnings,
    /// The entry that a job ended on, if that was false and had no error.
    pub false_entry: Option<String>,
    /// What it has committed. None until it has begun, and when that is not known.
    pub commits: Option<Commits>,
    /// The rows that a retry would have added again, and for which none was made.
    pub retry_refused_for: Option<Commits>,
    pub backfill_id: Option<i64>,
    /// The time zone of the times in its log.
    pub log_zone: Option<String>,
    #[serde(skip)]
    pub(crate) lane: Option<i64>,
    #[serde(skip)]
    #[sea_orm(from_expr = "is_set(run::Column::SkipsTimer)")]
    pub(crate) skips_timer: bool,
    #[serde(skip)]
    pub(crate) checkpoint_id: Option<i64>,
}

impl Run {
    pub fn is_trial(&self) -> bool {
        self.trial().is_some()
    }

    pub(crate) fn trial(&self) -> Option<&Trial> {
        self.options.as_ref()?.trial.as_ref()
    }

    /// How long it took, or has taken so far.
    pub fn duration(&self) -> Option<Duration> {
        Some(self.ended_at.unwrap_or_else(Time::now).since(self.started_at?))
    }

    pub(crate) async fn all(query: Select<run::Entity>, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Ok(query.into_partial_model().all(on).await?)
    }

    pub(crate) async fn find(id: i64, on: &impl ConnectionTrait) -> Result<Option<Self>> {
        Ok(run::Entity::find_by_id(id).into_partial_model().one(on).await?)
    }

    /// Newest first.
    pub(crate) async fn with_ids(ids: Vec<i64>, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Self::all(run::Entity::find().filter(among(run::Column::Id, ids)).order_by_desc(run::Column::Id), on).await
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
pub struct RunFilter {
    pub path: Option<RepoPath>,
    pub status: Option<Status>,
    /// Only runs older than the one with this id.
    pub before: Option<i64>,
    /// 100, unless it is given; 1,000 at most.
    pub limit: Option<u32>,
}

/// A stretch of a run's log.
#[derive(Debug, Serialize, ToSchema)]
pub struct Log {
    pub text: String,
    /// Where to read on from.
    pub next: i64,
    /// Whether the run had ended, so that no more will come.
    pub complete: bool,
}

/// The ids of a document's latest `count` runs, without those that had ended by `since`.
fn recent_ids(document_id: i64, count: usize, since: Time) -> SelectStatement {
    use sea_orm::ExprTrait;

    let latest =
        run::latest_of(document_id).limit(count as u64).select_only().columns([run::Column::Id, run::Column::EndedAt]);
    let ended_at = Expr::col(run::Column::EndedAt);
    let mut ids = Query::select();
    ids.column(run::Column::Id)
        .from_subquery(latest.into_query(), "latest")
        .cond_where(any![ended_at.clone().is_null(), ended_at.gt(since)]);
    ids
}

impl Session {
    /// The condition that the user may see a run. It suits a query that finds many runs.
    fn visible_runs(&self) -> Condition {
        if self.sees_everything() {
            return Condition::all();
        }
        let visible = document::Entity::find().filter(self.visible(document::Column::Path));
        all![run::Column::DocumentId.in_subquery(visible.subquery_of(document::Column::Id))]
    }

    /// The runs that meet a condition and that the user may see. It suits a condition that few runs meet: it looks up
    /// their documents, and not the reverse.
    pub(crate) fn few_runs(&self, condition: Expr) -> Select<run::Entity> {
        let own = document::Entity::find().filter(same(document::Column::Id, run::Column::DocumentId));
        let path = Expr::from(own.subquery_of(document::Column::Path));
        run::Entity::find().filter(condition).filter(self.visible(path))
    }
}

impl Runs {
    pub async fn run(&self, id: i64) -> Result<Run> {
        self.run_for(Role::Viewer, id).await.map(|(run, _)| run)
    }

    /// With the path that its document has now, which is the one that rights go by.
    pub async fn run_for(&self, role: Role, id: i64) -> Result<(Run, RepoPath)> {
        let run = Run::find(id, &self.server.db).await?.ok_or(Error::NoRun(id))?;
        let path = document::path_of(run.document_id, &self.server.db).await?;
        self.session.require(role, &path)?;
        Ok((self.session.shown_runs(vec![run]).await?.remove(0), path))
    }

    /// Newest first.
    pub async fn runs(&self, filter: &RunFilter) -> Result<Vec<Run>> {
        let mut query = match filter.status {
            Some(status) if status.is_unfinished() => self.session.few_runs(run::has_status(status)),
            Some(status) => run::Entity::find().filter(run::has_status(status)).filter(self.session.visible_runs()),
            None => run::Entity::find().filter(self.session.visible_runs()),
        };
        if let Some(path) = &filter.path {
            let document = document::live().filter(document::Column::Path.eq(path));
            query = query
                .filter(same(run::Column::DocumentId, Expr::from(document.subquery_of(document::Column::Id.max()))));
        }
        // The ids are found first, so that the database sorts no whole rows.
        let ids = query
            .apply_if(filter.before, |runs, id| runs.filter(run::Column::Id.lt(id)))
            .order_by_desc(run::Column::Id)
            .limit(u64::from(filter.limit.unwrap_or(100).min(MAX_LISTED)))
            .values_of(run::Column::Id)
            .all(&self.server.db)
            .await?;
        self.session.shown_runs(Run::with_ids(ids, &self.server.db).await?).await
    }

    /// The latest `count` runs of each document that had not ended by `since`, newest first: one short index scan for
    /// each, however long its history.
    pub(crate) async fn recent_runs(&self, document_ids: &[i64], count: usize, since: Time) -> Result<Vec<Run>> {
        let Some((first, others)) = document_ids.split_first() else { return Ok(Vec::new()) };
        let mut scans = recent_ids(*first, count, since);
        for id in others {
            scans.union(UnionType::All, recent_ids(*id, count, since));
        }
        let rows = self.server.db.query_all(&scans).await?;
        let ids = rows.iter().map(|row| row.try_get("", "id")).collect::<Result<_, _>>()?;
        self.session.shown_runs(Run::with_ids(ids, &self.server.db).await?).await
    }

    /// Asking for it also tells that someone still watches a paused trial.
    pub async fn progress(&self, id: i64) -> Result<Progress> {
        let run = self.run(id).await?;
        if run.is_trial() && run.status == Status::Paused {
            let now = Time::now();
            let noted_at = run::Column::WatchedAt;
            run::Entity::update_many()
                .set(run::ActiveModel { watched_at: Set(Some(now)), ..Default::default() })
                .filter(run::Column::Id.eq(id))
                .filter(any![noted_at.is_null(), noted_at.lt(now.minus(NOTE_WATCHING_EVERY))])
                .exec(&self.server.db)
                .await?;
        }
        let mut progress = self.stored_progress(id).await?;
        self.session.hidden_parts(&run, &progress).await?.redact_progress(&mut progress);
        if !run.status.is_unfinished() {
            progress.end_with(run.status);
        }
        Ok(progress)
    }

    async fn stored_progress(&self, id: i64) -> Result<Progress> {
        let stored: Option<Progress> =
            run::Entity::find_by_id(id).values_of(run::Column::Progress).require_one(&self.server.db).await?;
        Ok(stored.unwrap_or_default())
    }

    /// Empty until the run has ended.
    pub async fn details(&self, id: i64) -> Result<Details> {
        let run = self.run(id).await?;
        let stored: Option<Details> =
            run::Entity::find_by_id(id).values_of(run::Column::Details).require_one(&self.server.db).await?;
        let failed_entries = resume_points(&run, &self.server.db).await?.into_iter().map(|point| point.entry).collect();
        let mut details = Details { failed_entries, ..stored.unwrap_or_default() };
        if !details.rejected.is_empty() {
            let hidden = self.session.hidden_parts(&run, &self.stored_progress(id).await?).await?;
            for rejected in &mut details.rejected {
                hidden.redact_name(&mut rejected.transformation);
            }
        }
        Ok(details)
    }

    /// The picture of a document as `run` had it. Empty if the user may not see that document.
    pub async fn graph_in(&self, run: &Run, path: &RepoPath) -> Result<Graph> {
        if let Some(trial) = run.trial() {
            let content = self.session.repository().content(path, trial.version.filter(|_| *path == run.path)).await;
            return Ok(content.and_then(|content| parse(path, &content)).map(|it| Graph::of(&it)).unwrap_or_default());
        }
        let mark = published::as_of(path, run.publication).one(&self.server.db).await?;
        let Some(published::Model { document_id, version: Some(version), .. }) = mark else {
            return Ok(Graph::default());
        };
        if !self.session.may(Role::Viewer, &document::path_of(document_id, &self.server.db).await?) {
            return Ok(Graph::default());
        }
        let content = self.server.content_of(path, document_id, version, &self.server.db).await?.readable();
        Ok(Graph::of(&parse(path, &content)?))
    }

    /// Reads on from 0, or from the `next` of an earlier call.
    pub async fn log(&self, id: i64, from: i64) -> Result<Log> {
        // The status is read first: a run's last lines are stored together with its end.
        let run = self.run(id).await?;
        let complete = !run.status.is_unfinished();
        let chunks = log_chunk::Entity::find()
            .filter(log_chunk::Column::RunId.eq(id))
            .filter(log_chunk::Column::Number.gte(from))
            .order_by_asc(log_chunk::Column::Number)
            .all(&self.server.db)
            .await?;
        let mut text: String = chunks.iter().map(|chunk| String::from_utf8_lossy(&chunk.content)).collect();
        if !text.is_empty() && !self.session.sees_everything() {
            let hidden = self.session.hidden_parts(&run, &self.stored_progress(id).await?).await?;
            text = hidden.redact_log(&text, self.session.hidden_paths().await?);
        }
        Ok(Log { text, next: chunks.last().map_or(from, |chunk| chunk.number + 1), complete })
    }
}
