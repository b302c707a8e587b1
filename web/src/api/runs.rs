//! Runs.

use axum::Json;
use axum::extract::Path;
use samovar_server::runs::{Again, Details, JobWarning, Log, NewRun, Progress, Resume, ResumePoint, Run, RunFilter};
use samovar_server::subjects::Runs;
use serde::Serialize;
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::LogPlace;
use super::replies::Created;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(start_run, list_runs))
        .routes(routes!(get_run))
        .routes(routes!(get_run_log))
        .routes(routes!(get_run_progress))
        .routes(routes!(get_run_details))
        .routes(routes!(stop_run))
        .routes(routes!(pause_run))
        .routes(routes!(continue_run))
        .routes(routes!(run_again))
        .routes(routes!(resume_run))
        .routes(routes!(list_resume_points))
        .routes(routes!(list_warnings))
}

#[derive(Serialize, ToSchema)]
struct RunList {
    runs: Vec<Run>,
}

#[derive(Serialize, ToSchema)]
struct ResumePointList {
    points: Vec<ResumePoint>,
}

#[derive(Serialize, ToSchema)]
struct WarningList {
    warnings: Vec<JobWarning>,
}

/// Queue a run of what is published
#[utoipa::path(post, path = "/runs", request_body = NewRun, responses((status = OK, body = Created)))]
async fn start_run(Caller(runs): Caller<Runs>, Body(new): Body<NewRun>) -> Reply<Json<Created>> {
    Ok(Json(Created { id: runs.start_run(new).await? }))
}

/// Runs, newest first
#[utoipa::path(get, path = "/runs", params(RunFilter), responses((status = OK, body = RunList)))]
async fn list_runs(Caller(runs): Caller<Runs>, Query(filter): Query<RunFilter>) -> Reply<Json<RunList>> {
    Ok(Json(RunList { runs: runs.runs(&filter).await? }))
}

/// One run
#[utoipa::path(get, path = "/runs/{id}", responses((status = OK, body = Run)))]
async fn get_run(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<Run>> {
    Ok(Json(runs.run(id).await?))
}

/// A run's log, from a place on
#[utoipa::path(get, path = "/runs/{id}/log", params(LogPlace), responses((status = OK, body = Log)))]
async fn get_run_log(
    Caller(runs): Caller<Runs>,
    Path(id): Path<i64>,
    Query(place): Query<LogPlace>,
) -> Reply<Json<Log>> {
    Ok(Json(runs.log(id, place.from).await?))
}

/// A run's entries and step counters
#[utoipa::path(get, path = "/runs/{id}/progress", responses((status = OK, body = Progress)))]
async fn get_run_progress(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<Progress>> {
    Ok(Json(runs.progress(id).await?))
}

/// An ended run's variables, rejected rows and failed entries
#[utoipa::path(get, path = "/runs/{id}/details", responses((status = OK, body = Details)))]
async fn get_run_details(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<Details>> {
    Ok(Json(runs.details(id).await?))
}

/// Stop a run; its schedule stays on
#[utoipa::path(post, path = "/runs/{id}/stop", responses((status = OK, body = Run)))]
async fn stop_run(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<Run>> {
    runs.stop_run(id).await?;
    Ok(Json(runs.run(id).await?))
}

/// Hold a run's rows and entries back
#[utoipa::path(post, path = "/runs/{id}/pause", responses((status = OK, body = Run)))]
async fn pause_run(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<Run>> {
    runs.pause_run(id, true).await?;
    Ok(Json(runs.run(id).await?))
}

/// End a pause
#[utoipa::path(post, path = "/runs/{id}/continue", responses((status = OK, body = Run)))]
async fn continue_run(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<Run>> {
    runs.pause_run(id, false).await?;
    Ok(Json(runs.run(id).await?))
}

/// Run again with the same parameters
#[utoipa::path(post, path = "/runs/{id}/again", request_body = Again, responses((status = OK, body = Created)))]
async fn run_again(Caller(runs): Caller<Runs>, Path(id): Path<i64>, Body(again): Body<Again>) -> Reply<Json<Created>> {
    Ok(Json(Created { id: runs.run_again(id, &again).await? }))
}

/// Run again from an entry that failed
#[utoipa::path(post, path = "/runs/{id}/resume", request_body = Resume, responses((status = OK, body = Created)))]
async fn resume_run(
    Caller(runs): Caller<Runs>,
    Path(id): Path<i64>,
    Body(resume): Body<Resume>,
) -> Reply<Json<Created>> {
    Ok(Json(Created { id: runs.resume_run(id, &resume).await? }))
}

/// Where a run can be resumed, and what that would repeat
#[utoipa::path(get, path = "/runs/{id}/resume-points", responses((status = OK, body = ResumePointList)))]
async fn list_resume_points(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply<Json<ResumePointList>> {
    Ok(Json(ResumePointList { points: runs.resume_points(id).await? }))
}

/// Each job's warnings, by name
#[utoipa::path(get, path = "/warnings", responses((status = OK, body = WarningList)))]
async fn list_warnings(Caller(runs): Caller<Runs>) -> Reply<Json<WarningList>> {
    Ok(Json(WarningList { warnings: runs.warnings().await? }))
}
