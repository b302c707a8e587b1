//! Working-day calendars: Monday to Friday, less the holidays, plus the make-up working days.

mod columns;
mod fault;
mod ics;
mod notice;
mod rows;
mod spans;
mod table;
#[cfg(test)]
mod tests;
mod words;

use std::collections::BTreeSet;

pub use fault::CalendarFault;
use jiff::civil::{Date, Weekday};
use serde::{Deserialize, Serialize};
use spans::Span;
use unicode_normalization::UnicodeNormalization;
use utoipa::ToSchema;
use words::DayType;

use super::Schedule;
use crate::db::prelude::*;
use crate::entities::{calendar, schedule};
use crate::error::checked_name;
use crate::settings::refuse_taken_name;
use crate::subjects::Calendars;
use crate::{Error, RepoPath, Result};

const MAX_DAYS: usize = 20_000;

/// As `2026-10-01`, which sorts as the days do.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Days {
    pub holidays: BTreeSet<String>,
    pub workdays: BTreeSet<String>,
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "calendar::Entity")]
pub struct Calendar {
    pub name: String,
    #[serde(flatten)]
    pub days: Days,
}

fn is_weekend(day: Date) -> bool {
    matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
}

impl Days {
    pub(super) fn is_working(&self, day: Date) -> bool {
        let text = day.to_string();
        self.workdays.contains(&text) || !(is_weekend(day) || self.holidays.contains(&text))
    }

    /// Reads ICS, a table such as CSV, or the text of the State Council's notice.
    pub(super) fn parse(text: &str) -> Result<Self> {
        // This also makes full-width digits, commas and brackets plain ones.
        let text: String = text.trim_start_matches('\u{feff}').nfkc().collect();
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        if let Some(index) = text.lines().position(|line| line.contains(['\u{fffd}', '\0'])) {
            return Err(CalendarFault::NotUtf8.about("").on_line(index + 1));
        }
        let mut days = Self::default();
        if text.trim_start().starts_with("BEGIN:VCALENDAR") {
            ics::read(&text, &mut days)?;
        } else if text.trim_start().starts_with(['{', '[']) {
            return Err(CalendarFault::Json.about("").on_line(1));
        } else if notice::is_notice(&text) {
            notice::read(&text, &mut days)?;
        } else {
            table::read(&text, &mut days)?;
        }
        if days == Self::default() {
            return Err(CalendarFault::Empty.about("").on_line(1));
        }
        Ok(days)
    }

    fn add(&mut self, span: Span, day_type: DayType) -> fault::Read<()> {
        let (own, other) = match day_type {
            DayType::Holiday => (&mut self.holidays, &self.workdays),
            DayType::Workday => (&mut self.workdays, &self.holidays),
        };
        for day in span.days().map(|day| day.to_string()) {
            if other.contains(&day) {
                return Err(CalendarFault::BothTypes.about(day));
            }
            own.insert(day);
        }
        if own.len() + other.len() > MAX_DAYS {
            return Err(CalendarFault::TooManyDays.about(MAX_DAYS));
        }
        Ok(())
    }
}

impl Calendars {
    pub async fn calendars(&self) -> Result<Vec<Calendar>> {
        Ok(calendar::Entity::find()
            .order_by_asc(calendar::Column::Name)
            .into_partial_model()
            .all(&self.server.db)
            .await?)
    }

    /// The days that [`Self::save_calendar`] would save.
    pub fn preview_calendar(&self, text: &str) -> Result<Days> {
        self.session.require_admin()?;
        Days::parse(text)
    }

    /// Makes or replaces a calendar, and plans its schedules anew.
    pub async fn save_calendar(&self, name: &str, text: &str, must_be_new: bool) -> Result<Days> {
        self.session.require_admin()?;
        let name = checked_name("name", name)?;
        let days = Days::parse(text)?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        if must_be_new {
            refuse_taken_name::<calendar::Entity>(calendar::Column::Name, name, &tx).await?;
        }
        upsert(calendar::Entity, calendar::Model { name: name.into(), days: days.clone() }, &tx).await?;
        let users =
            Schedule::select().filter(schedule::Column::Calendar.eq(name)).filter(schedule::Column::Enabled.eq(true));
        for schedule in Schedule::all(users, &tx).await?.iter().filter(|schedule| !schedule.is_due()) {
            schedule.plan(true, &tx).await?;
        }
        self.session.commit(tx, "calendar.save", &RepoPath::root(), name).await?;
        Ok(days)
    }

    pub async fn delete_calendar(&self, name: &str) -> Result<()> {
        self.session.require_admin()?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let users = Schedule::select().filter(schedule::Column::Calendar.eq(name));
        if let Some(user) = Schedule::all(users, &tx).await?.pop() {
            return Err(Error::InUse { name: name.into(), by: user.path.to_string() });
        }
        require_found(calendar::Entity::delete_by_id(name).exec(&tx).await?, name)?;
        self.session.commit(tx, "calendar.delete", &RepoPath::root(), name).await
    }
}
