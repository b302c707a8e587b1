//! Schedules, with their ledgers, backfills and gaps.

use axum::Json;
use axum::extract::Path;
use samovar_server::Time;
use samovar_server::schedules::{Backfill, Backfilled, Fire, Gap, NewBackfill, NewSchedule, Schedule};
use samovar_server::subjects::Schedules;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::AnyPath;
use super::replies::{Created, Done};
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new()
        .routes(routes!(add_schedule, list_schedules))
        .routes(routes!(preview_schedule))
        .routes(routes!(get_schedule, change_schedule, delete_schedule))
        .routes(routes!(enable_schedule))
        .routes(routes!(disable_schedule))
        .routes(routes!(list_fires))
        .routes(routes!(start_backfill))
        .routes(routes!(list_backfills))
        .routes(routes!(cancel_backfill))
        .routes(routes!(list_gaps))
        .routes(routes!(dismiss_gaps))
}

#[derive(Deserialize, IntoParams)]
struct Limit {
    limit: Option<u16>,
}

#[derive(Serialize, ToSchema)]
struct ScheduleList {
    schedules: Vec<Schedule>,
}

#[derive(Serialize, ToSchema)]
struct NextFires {
    fires: Vec<Time>,
}

#[derive(Serialize, ToSchema)]
struct FireList {
    fires: Vec<Fire>,
}

#[derive(Serialize, ToSchema)]
struct BackfillList {
    backfills: Vec<Backfill>,
}

#[derive(Serialize, ToSchema)]
struct RunCount {
    runs: u64,
}

#[derive(Serialize, ToSchema)]
struct GapList {
    gaps: Vec<Gap>,
}

/// Schedule a document
#[utoipa::path(post, path = "/schedules", request_body = NewSchedule, responses((status = OK, body = Created)))]
async fn add_schedule(Caller(schedules): Caller<Schedules>, Body(new): Body<NewSchedule>) -> Reply<Json<Created>> {
    Ok(Json(Created { id: schedules.add_schedule(new).await? }))
}

/// The schedules, or those of one job
#[utoipa::path(get, path = "/schedules", params(AnyPath), responses((status = OK, body = ScheduleList)))]
async fn list_schedules(Caller(schedules): Caller<Schedules>, Query(job): Query<AnyPath>) -> Reply<Json<ScheduleList>> {
    Ok(Json(ScheduleList { schedules: schedules.schedules(job.path.as_ref()).await? }))
}

/// The next five fires that a schedule would have
#[utoipa::path(
    post,
    path = "/schedules/preview",
    request_body = NewSchedule,
    responses((status = OK, body = NextFires))
)]
async fn preview_schedule(
    Caller(schedules): Caller<Schedules>,
    Body(new): Body<NewSchedule>,
) -> Reply<Json<NextFires>> {
    Ok(Json(NextFires { fires: schedules.preview_schedule(&new).await? }))
}

/// One schedule
#[utoipa::path(get, path = "/schedules/{id}", responses((status = OK, body = Schedule)))]
async fn get_schedule(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<Schedule>> {
    Ok(Json(schedules.schedule(id).await?))
}

/// Change a schedule
#[utoipa::path(put, path = "/schedules/{id}", request_body = NewSchedule, responses((status = OK, body = Done)))]
async fn change_schedule(
    Caller(schedules): Caller<Schedules>,
    Path(id): Path<i64>,
    Body(new): Body<NewSchedule>,
) -> Reply<Json<Done>> {
    schedules.change_schedule(id, new).await?;
    Ok(Json(Done {}))
}

/// Delete a schedule and its ledger
#[utoipa::path(delete, path = "/schedules/{id}", responses((status = OK, body = Done)))]
async fn delete_schedule(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<Done>> {
    schedules.delete_schedule(id).await?;
    Ok(Json(Done {}))
}

/// Turn a schedule on, from now
#[utoipa::path(post, path = "/schedules/{id}/enable", responses((status = OK, body = Done)))]
async fn enable_schedule(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<Done>> {
    schedules.switch_schedule(id, true).await?;
    Ok(Json(Done {}))
}

/// Turn a schedule off
#[utoipa::path(post, path = "/schedules/{id}/disable", responses((status = OK, body = Done)))]
async fn disable_schedule(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<Done>> {
    schedules.switch_schedule(id, false).await?;
    Ok(Json(Done {}))
}

/// What became of each planned fire, newest first
#[utoipa::path(get, path = "/schedules/{id}/fires", params(Limit), responses((status = OK, body = FireList)))]
async fn list_fires(
    Caller(schedules): Caller<Schedules>,
    Path(id): Path<i64>,
    Query(most): Query<Limit>,
) -> Reply<Json<FireList>> {
    Ok(Json(FireList { fires: schedules.fires(id, most.limit.unwrap_or(100)).await? }))
}

/// Queue a run for each fire in a past range
#[utoipa::path(
    post,
    path = "/schedules/{id}/backfill",
    request_body = NewBackfill,
    responses((status = OK, body = Backfilled))
)]
async fn start_backfill(
    Caller(schedules): Caller<Schedules>,
    Path(id): Path<i64>,
    Body(range): Body<NewBackfill>,
) -> Reply<Json<Backfilled>> {
    Ok(Json(schedules.backfill(id, &range).await?))
}

/// A schedule's backfills that have not ended
#[utoipa::path(get, path = "/schedules/{id}/backfills", responses((status = OK, body = BackfillList)))]
async fn list_backfills(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<BackfillList>> {
    Ok(Json(BackfillList { backfills: schedules.backfills(id).await? }))
}

/// End a backfill's queued runs
#[utoipa::path(post, path = "/backfills/{id}/cancel", responses((status = OK, body = RunCount)))]
async fn cancel_backfill(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<RunCount>> {
    Ok(Json(RunCount { runs: schedules.cancel_backfill(id).await? }))
}

/// Fires whose own work is still to be done
#[utoipa::path(get, path = "/gaps", responses((status = OK, body = GapList)))]
async fn list_gaps(Caller(schedules): Caller<Schedules>) -> Reply<Json<GapList>> {
    Ok(Json(GapList { gaps: schedules.gaps(None).await? }))
}

/// Take a schedule's gaps as dealt with
#[utoipa::path(delete, path = "/schedules/{id}/gaps", responses((status = OK, body = Done)))]
async fn dismiss_gaps(Caller(schedules): Caller<Schedules>, Path(id): Path<i64>) -> Reply<Json<Done>> {
    schedules.dismiss_gaps(id).await?;
    Ok(Json(Done {}))
}
