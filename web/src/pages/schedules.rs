//! The list of schedules, and the form for one with its ledger and backfill.

use askama::Template;
use axum::extract::Path;
use samovar_server::repository::Parameter;
use samovar_server::runs::Target;
use samovar_server::schedules::{Backfill, Calendar, Fire, Gap, Missed, NewSchedule, Overlap, Schedule};
use samovar_server::subjects::Schedules;
use samovar_server::{RepoPath, Session, Time};
use serde::Deserialize;

use super::{Caller, Query, Ui, has_target, or_empty, render};
use crate::api::inputs::Named;
use crate::failure::{Reply, explain};

const PAGE_SIZE: usize = 50;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Search {
    q: String,
    page: u32,
}

#[derive(Template)]
#[template(path = "schedules.html")]
struct SchedulesPage {
    ui: Ui,
    search: Search,
    schedules: Vec<Schedule>,
    has_more: bool,
}

pub(super) async fn list(Caller(schedules): Caller<Schedules>, ui: Ui, Query(search): Query<Search>) -> Reply {
    let size = PAGE_SIZE as u64;
    let mut schedules = schedules.find_schedules(&search.q, u64::from(search.page) * size, size + 1).await?;
    let has_more = schedules.len() > PAGE_SIZE;
    schedules.truncate(PAGE_SIZE);
    render(SchedulesPage { ui, search, schedules, has_more })
}

/// What a schedule has done, and has left to do.
#[derive(Default)]
struct History {
    fires: Vec<Fire>,
    gaps: Vec<Gap>,
    backfills: Vec<Backfill>,
}

#[derive(Template)]
#[template(path = "schedule.html")]
struct SchedulePage {
    ui: Ui,
    path: RepoPath,
    /// None for a new one.
    schedule: Option<Schedule>,
    parameters: Vec<Parameter>,
    calendars: Vec<Calendar>,
    history: History,
    targets: Vec<Target>,
}

impl SchedulePage {
    /// The schedule's value for one of the form's fields.
    fn value(&self, field: &str) -> String {
        let Some(schedule) = &self.schedule else {
            return if field == "timezone" { self.ui.zone_name().into() } else { String::new() };
        };
        match field {
            "cron" => or_empty(&schedule.cron),
            "every_seconds" => or_empty(&schedule.every_seconds),
            "after" => or_empty(&schedule.after),
            "calendar" => or_empty(&schedule.calendar),
            "target" => or_empty(&schedule.target),
            "missed" => schedule.missed.as_str().into(),
            "overlap" => schedule.overlap.as_str().into(),
            _ => schedule.timezone.clone(),
        }
    }

    fn parameter(&self, name: &str) -> String {
        self.schedule
            .iter()
            .flat_map(|it| it.params.shown())
            .find(|(given, _)| *given == name)
            .map_or_else(String::new, |(_, value)| value.into_owned())
    }
}

async fn page(session: &Session, ui: Ui, path: RepoPath, schedule: Option<Schedule>, history: History) -> Reply {
    let parameters = session.repository().describe_published(&path).await?.parameters;
    let calendars = session.calendars().calendars().await?;
    let targets = session.slaves().targets(&path).await?;
    render(SchedulePage { ui, path, schedule, parameters, calendars, history, targets })
}

pub(super) async fn new(Caller(session): Caller<Session>, ui: Ui, Query(job): Query<Named>) -> Reply {
    page(&session, ui, job.path, None, History::default()).await
}

pub(super) async fn show(Caller(session): Caller<Session>, ui: Ui, Path(id): Path<i64>) -> Reply {
    let schedules = session.schedules();
    let (schedule, fires, gaps, backfills) = tokio::try_join!(
        schedules.schedule(id),
        schedules.fires(id, 100),
        schedules.gaps(Some(id)),
        schedules.backfills(id)
    )?;
    page(&session, ui, schedule.path.clone(), Some(schedule), History { fires, gaps, backfills }).await
}

#[derive(Template)]
#[template(path = "cron_preview.html")]
struct Preview {
    ui: Ui,
    words: String,
    fires: Result<Vec<Time>, String>,
}

pub(super) async fn preview(Caller(schedules): Caller<Schedules>, ui: Ui, Query(new): Query<NewSchedule>) -> Reply {
    let is_blank = new.cron.is_none() && new.every_seconds.is_none();
    let fires = if is_blank { Ok(Vec::new()) } else { schedules.preview_schedule(&new).await };
    let cron = new.cron.filter(|_| fires.is_ok());
    let words = cron.map(|cron| ui.cron_in_words(&cron, new.calendar.as_deref())).unwrap_or_default();
    render(Preview { fires: fires.map_err(|error| explain(&error, ui.language)), words, ui })
}
