//! The working-day calendars, and the days of one that is about to be saved.

use std::collections::BTreeSet;

use askama::Template;
use axum::Form;
use jiff::civil::Date;
use samovar_server::schedules::{Calendar, Days};
use samovar_server::subjects::Calendars;

use super::{Caller, Editing, Query, Ui, render};
use crate::api::inputs::CalendarDraft;
use crate::failure::{Reply, explain};

#[derive(Template)]
#[template(path = "calendars.html")]
struct CalendarsPage {
    ui: Ui,
    calendars: Vec<Calendar>,
    edit: Option<String>,
}

pub(super) async fn list(
    Caller(calendars): Caller<Calendars>,
    ui: Ui,
    Query(Editing { edit }): Query<Editing>,
) -> Reply {
    render(CalendarsPage { ui, calendars: calendars.calendars().await?, edit })
}

#[derive(Template)]
#[template(path = "calendar_preview.html")]
struct Preview {
    ui: Ui,
    /// None while there is no text.
    days: Option<Result<Days, String>>,
}

pub(super) async fn preview(Caller(calendars): Caller<Calendars>, ui: Ui, Form(draft): Form<CalendarDraft>) -> Reply {
    let days = match draft.text.trim() {
        "" => None,
        _ => Some(calendars.preview_calendar(&draft.text).map_err(|error| explain(&error, ui.language))),
    };
    render(Preview { ui, days })
}

/// The days in runs that have no gap, so that a range which was read wrongly stands out.
fn runs(days: &BTreeSet<String>) -> Vec<Vec<Date>> {
    let dates: Vec<Date> = days.iter().filter_map(|day| day.parse().ok()).collect();
    dates.chunk_by(|one, next| one.tomorrow().is_ok_and(|day| day == *next)).map(<[Date]>::to_vec).collect()
}

/// Such as `2026-10-01 Thursday`.
fn with_weekday(ui: &Ui, day: &Date) -> String {
    format!("{day} {}", ui.name("words-day", &day.weekday().to_sunday_zero_offset().to_string()))
}
