//! Working-day calendars.

use axum::Json;
use samovar_server::schedules::{Calendar, Days};
use samovar_server::subjects::Calendars;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use utoipa_axum::routes;

use super::ApiRouter;
use super::inputs::{CalendarDraft, Name};
use super::replies::Done;
use crate::extract::{Body, Caller, Query};
use crate::failure::Reply;

pub(super) fn router() -> ApiRouter {
    ApiRouter::new().routes(routes!(list_calendars, save_calendar, delete_calendar)).routes(routes!(preview_calendar))
}

#[derive(Deserialize, ToSchema)]
struct CalendarText {
    name: String,
    /// ICS or CSV.
    text: String,
    /// It must not exist yet: if its name is taken, the answer is 409.
    #[serde(default)]
    new: bool,
}

#[derive(Serialize, ToSchema)]
struct CalendarList {
    calendars: Vec<Calendar>,
}

/// The working-day calendars
#[utoipa::path(get, path = "/calendars", responses((status = OK, body = CalendarList)))]
async fn list_calendars(Caller(calendars): Caller<Calendars>) -> Reply<Json<CalendarList>> {
    Ok(Json(CalendarList { calendars: calendars.calendars().await? }))
}

/// Make or replace a calendar, from ICS or CSV
#[utoipa::path(put, path = "/calendars", request_body = CalendarText, responses((status = OK, body = Days)))]
async fn save_calendar(Caller(calendars): Caller<Calendars>, Body(calendar): Body<CalendarText>) -> Reply<Json<Days>> {
    Ok(Json(calendars.save_calendar(&calendar.name, &calendar.text, calendar.new).await?))
}

/// Delete a calendar
#[utoipa::path(delete, path = "/calendars", params(Name), responses((status = OK, body = Done)))]
async fn delete_calendar(Caller(calendars): Caller<Calendars>, Query(old): Query<Name>) -> Reply<Json<Done>> {
    calendars.delete_calendar(&old.name).await?;
    Ok(Json(Done {}))
}

/// The days that a calendar's text gives; nothing is saved
#[utoipa::path(post, path = "/calendars/preview", request_body = CalendarDraft, responses((status = OK, body = Days)))]
async fn preview_calendar(Caller(calendars): Caller<Calendars>, Body(draft): Body<CalendarDraft>) -> Reply<Json<Days>> {
    Ok(Json(calendars.preview_calendar(&draft.text)?))
}
