//! Jobs, with their rules, their Start and their Stop.

use axum::Json;
use samovar_server::RepoPath;
use samovar_server::jobs::{Acceptance, Job, JobChange, JobFilter, JobList, Start, StartAll, Switched};
use samovar_server::repository::Description;
use samovar_server::subjects::{Jobs, Repository};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::Named;
use super::replies::Done;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(list_jobs))
        .routes(routes!(start_jobs))
        .routes(routes!(stop_jobs))
        .routes(routes!(get_job, change_job))
        .routes(routes!(accept_departure))
        .routes(routes!(start_job))
        .routes(routes!(stop_job))
}

#[derive(Deserialize, ToSchema)]
struct Several {
    paths: Vec<RepoPath>,
}

#[derive(Serialize, ToSchema)]
struct DescribedJob {
    job: Job,
    about: Description,
}

#[derive(Serialize, ToSchema)]
struct Started {
    /// Null if its schedules were turned on instead.
    run_id: Option<i64>,
}

/// Fifty jobs and transformations, with schedules and recent runs
#[utoipa::path(get, path = "/jobs", params(JobFilter), responses((status = OK, body = JobList)))]
async fn list_jobs(Caller(jobs): Caller<Jobs>, Query(filter): Query<JobFilter>) -> Reply<Json<JobList>> {
    Ok(Json(jobs.jobs(&filter).await?))
}

/// Start several jobs
#[utoipa::path(post, path = "/jobs/start", request_body = StartAll, responses((status = OK, body = Switched)))]
async fn start_jobs(Caller(jobs): Caller<Jobs>, Body(chosen): Body<StartAll>) -> Reply<Json<Switched>> {
    Ok(Json(jobs.start_jobs(chosen).await?))
}

/// Stop several jobs
#[utoipa::path(post, path = "/jobs/stop", request_body = Several, responses((status = OK, body = Switched)))]
async fn stop_jobs(Caller(jobs): Caller<Jobs>, Body(chosen): Body<Several>) -> Reply<Json<Switched>> {
    Ok(Json(jobs.stop_jobs(&chosen.paths).await?))
}

/// One job, with its parameters, calls and graph
#[utoipa::path(get, path = "/job", params(Named), responses((status = OK, body = DescribedJob)))]
async fn get_job(
    Caller(jobs): Caller<Jobs>,
    Caller(repository): Caller<Repository>,
    Query(named): Query<Named>,
) -> Reply<Json<DescribedJob>> {
    let job = jobs.job(&named.path).await?;
    let about = repository.describe(&named.path, None).await?;
    Ok(Json(DescribedJob { job, about }))
}

/// Set a job's rules, tags or object id
#[utoipa::path(put, path = "/job", request_body = JobChange, responses((status = OK, body = Done)))]
async fn change_job(Caller(jobs): Caller<Jobs>, Body(change): Body<JobChange>) -> Reply<Json<Done>> {
    jobs.change_job(&change).await?;
    Ok(Json(Done {}))
}

/// Let a job give Kettle's result in one departure
#[utoipa::path(post, path = "/job/accept", request_body = Acceptance, responses((status = OK, body = Done)))]
async fn accept_departure(Caller(jobs): Caller<Jobs>, Body(acceptance): Body<Acceptance>) -> Reply<Json<Done>> {
    jobs.accept_departure(&acceptance).await?;
    Ok(Json(Done {}))
}

/// Turn a job's schedules on; without any, run it
#[utoipa::path(post, path = "/job/start", request_body = Start, responses((status = OK, body = Started)))]
async fn start_job(Caller(jobs): Caller<Jobs>, Body(start): Body<Start>) -> Reply<Json<Started>> {
    Ok(Json(Started { run_id: jobs.start_job(start).await? }))
}

/// Stop a job's runs and turn its schedules off
#[utoipa::path(post, path = "/job/stop", request_body = Named, responses((status = OK, body = Done)))]
async fn stop_job(Caller(jobs): Caller<Jobs>, Body(job): Body<Named>) -> Reply<Json<Done>> {
    jobs.stop_job(&job.path).await?;
    Ok(Json(Done {}))
}
