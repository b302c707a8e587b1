//! Jobs and transformations as an operator sees them: each with its rules, schedules and recent runs, a Start and a Stop.

mod rules;
mod switch;

use std::collections::BTreeSet;

use sea_orm::sea_query::SelectStatement;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use rules::{Acceptance, JobChange, Rules};
pub use switch::{Skipped, Start, StartAll, Switched};

use crate::db::prelude::*;
use crate::entities::{document, run, schedule, summary};
use crate::named::named;
use crate::repository::{Kind, Stored};
use crate::runs::Run;
use crate::schedules::{self, Schedule};
use crate::subjects::Jobs;
use crate::{RepoPath, Result, Role, Time};

const RECENT_RUNS: usize = 12;

#[derive(Debug, Serialize, ToSchema)]
pub struct Job {
    #[serde(flatten)]
    pub document: Stored,
    pub tags: Vec<String>,
    pub rules: Rules,
    pub schedules: Vec<Schedule>,
    /// Whether any run is queued or under way, be it older than the recent ones.
    pub active: bool,
    /// Newest first.
    pub recent_runs: Vec<Run>,
}

impl Job {
    pub fn is_scheduled(&self) -> bool {
        self.schedules.iter().any(|schedule| schedule.enabled)
    }

    pub fn next_fire_at(&self) -> Option<Time> {
        self.schedules.iter().filter_map(|schedule| schedule.next_fire_at).min()
    }
}

named! {
    pub enum JobState {
        /// It has failed, and has not recovered.
        Failed = "failed",
        Running = "running",
        Scheduled = "scheduled",
        Unscheduled = "unscheduled",
        /// Its latest version is not published.
        Behind = "behind",
    }
}

impl JobState {
    fn condition(self) -> Expr {
        let is_among = |ids: SelectStatement| document::Column::Id.in_subquery(ids);
        match self {
            Self::Failed => {
                let failing = summary::Entity::find().filter(summary::is_failing());
                is_among(failing.subquery_of(summary::Column::DocumentId))
            }
            Self::Running => {
                let unfinished = run::Entity::find().filter(run::is_unfinished());
                is_among(unfinished.subquery_of(run::Column::DocumentId))
            }
            Self::Scheduled => {
                let enabled = schedule::Entity::find().filter(schedule::Column::Enabled.eq(true));
                is_among(enabled.subquery_of(schedule::Column::DocumentId))
            }
            Self::Unscheduled => not(Self::Scheduled.condition()),
            Self::Behind => document::is_behind(),
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct JobFilter {
    /// Text that the path holds, in any letter case.
    pub q: String,
    /// Without it, both jobs and transformations.
    pub kind: Option<Kind>,
    pub folder: Option<RepoPath>,
    pub tag: Option<String>,
    pub state: Option<JobState>,
    /// Counts from 0.
    pub page: u32,
}

impl JobFilter {
    pub const PAGE_SIZE: u32 = 50;
}

#[derive(Debug, Serialize, ToSchema)]
pub struct JobList {
    pub jobs: Vec<Job>,
    /// How many match, on all pages.
    pub total: u64,
}

/// Tags are stored between commas.
fn split_tags(tags: &str) -> impl Iterator<Item = String> {
    tags.split(',').filter(|tag| !tag.is_empty()).map(str::to_owned)
}

impl Jobs {
    pub async fn jobs(&self, filter: &JobFilter) -> Result<JobList> {
        let size = u64::from(JobFilter::PAGE_SIZE);
        let page = self.matching(filter).order_by_asc(document::Column::Kind).order_by_asc(document::Column::Path);
        let documents =
            page.limit(size).offset(size * u64::from(filter.page)).into_partial_model().all(&self.server.db).await?;
        let total = self.matching(filter).count(&self.server.db).await?;
        Ok(JobList { jobs: self.with_activity(documents).await?, total })
    }

    fn matching(&self, filter: &JobFilter) -> Select<document::Entity> {
        document::live()
            .filter(among(document::Column::Kind, [Kind::Job, Kind::Transformation]))
            .filter(self.session.visible(document::Column::Path))
            .filter(holds_text(document::Column::Path, &filter.q))
            .apply_if(filter.state, |jobs, state| jobs.filter(state.condition()))
            .apply_if(filter.tag.as_ref(), |jobs, tag| {
                jobs.filter(holds_text(document::Column::Tags, &format!(",{tag},")))
            })
            .apply_if(filter.folder.as_ref(), |jobs, folder| jobs.filter(in_folders(document::Column::Path, [folder])))
            .apply_if(filter.kind, |jobs, kind| jobs.filter(document::Column::Kind.eq(kind)))
    }

    pub async fn tags(&self) -> Result<BTreeSet<String>> {
        let tagged =
            document::live().filter(document::Column::Tags.ne("")).filter(self.session.visible(document::Column::Path));
        let lists: Vec<String> = tagged.distinct().values_of(document::Column::Tags).all(&self.server.db).await?;
        Ok(lists.iter().flat_map(|tags| split_tags(tags)).collect())
    }

    pub async fn job(&self, path: &RepoPath) -> Result<Job> {
        self.session.require(Role::Viewer, path)?;
        Ok(self.with_activity(vec![self.server.runnable(path).await?]).await?.remove(0))
    }

    async fn with_activity(&self, documents: Vec<Stored>) -> Result<Vec<Job>> {
        let ids: Vec<i64> = documents.iter().map(|document| document.id).collect();
        let mut runs = self.session.runs().recent_runs(&ids, RECENT_RUNS, Time(0)).await?;
        let rows =
            document::Entity::find().filter(among(document::Column::Id, ids.clone())).all(&self.server.db).await?;
        let unfinished = run::Entity::find().filter(run::is_unfinished()).distinct();
        let active: Vec<i64> = unfinished.values_of(run::Column::DocumentId).all(&self.server.db).await?;
        let mut schedules = self.session.shown_schedules(schedules::of_documents(ids, &self.server.db).await?);
        let mut jobs = Vec::new();
        for document in documents {
            let Some(row) = rows.iter().find(|row| row.id == document.id) else { continue };
            jobs.push(Job {
                tags: split_tags(&row.tags).collect(),
                rules: row.rules.clone(),
                schedules: schedules.extract_if(.., |schedule| schedule.document_id == document.id).collect(),
                recent_runs: runs.extract_if(.., |run| run.document_id == document.id).collect(),
                active: active.contains(&document.id),
                document,
            });
        }
        Ok(jobs)
    }
}
