//! The list of jobs, and one job's page.

use std::collections::BTreeSet;

use askama::Template;
use samovar_server::RepoPath;
use samovar_server::jobs::{Job, JobFilter, JobList, JobState, Skipped};
use samovar_server::repository::{Description, Kind};
use samovar_server::runs::Target;
use samovar_server::settings::Pool;
use samovar_server::subjects::{Administration, Jobs, Repository, Slaves};

use super::drawing::Drawing;
use super::{Caller, Query, Ui, has_target, or_empty, render, url_encoded};
use crate::api::inputs::Named;
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "jobs.html")]
struct JobsPage {
    ui: Ui,
    filter: JobFilter,
    list: JobList,
    tags: BTreeSet<String>,
    folders: BTreeSet<RepoPath>,
}

impl JobsPage {
    fn address(&self, page: u32) -> String {
        let JobFilter { q, kind, folder, tag, state, .. } = &self.filter;
        let [kind, state] = [kind.map(Kind::as_str), state.map(JobState::as_str)].map(Option::unwrap_or_default);
        let [q, folder, tag] = [q.clone(), or_empty(folder), or_empty(tag)].map(url_encoded);
        format!("jobs?q={q}&kind={kind}&folder={folder}&tag={tag}&state={state}&page={page}")
    }

    fn has_more(&self) -> bool {
        (u64::from(self.filter.page) + 1) * u64::from(JobFilter::PAGE_SIZE) < self.list.total
    }
}

pub(super) async fn list(
    Caller(jobs): Caller<Jobs>,
    Caller(repository): Caller<Repository>,
    ui: Ui,
    Query(filter): Query<JobFilter>,
) -> Reply {
    let folder = filter.folder.clone().unwrap_or_else(RepoPath::root);
    let (list, tags, mut folders) = tokio::try_join!(jobs.jobs(&filter), jobs.tags(), repository.folders_in(&folder))?;
    folders.extend(folder.ancestors().chain([folder]).filter(|folder| *folder != RepoPath::root()));
    render(JobsPage { ui, list, filter, tags, folders })
}

#[derive(Template)]
#[template(path = "job.html")]
struct JobPage {
    ui: Ui,
    job: Job,
    about: Description,
    drawing: Drawing,
    used_by: Vec<RepoPath>,
    pools: Vec<Pool>,
    targets: Vec<Target>,
}

pub(super) async fn show(
    Caller(jobs): Caller<Jobs>,
    Caller(repository): Caller<Repository>,
    Caller(administration): Caller<Administration>,
    Caller(slaves): Caller<Slaves>,
    ui: Ui,
    Query(Named { path }): Query<Named>,
) -> Reply {
    let (job, about, used_by, pools, targets) = tokio::try_join!(
        jobs.job(&path),
        repository.describe_published(&path),
        repository.used_by(&path),
        administration.pools(),
        slaves.targets(&path)
    )?;
    render(JobPage { ui, job, drawing: Drawing::of(&about.graph), about, used_by, pools, targets })
}
