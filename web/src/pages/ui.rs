//! What every template knows of its reader: who they are, and their language, theme and time zone.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use samovar_server::consent::Effect;
use samovar_server::runs::Target;
use samovar_server::schedules::Schedule;
use samovar_server::texts::warning_cause;
use samovar_server::{RepoPath, Role, Session, Time};

use crate::Site;
use crate::language::{Language, Say};

pub(crate) struct Ui {
    pub language: Language,
    pub theme: &'static str,
    pub login: Option<Session>,
    pub is_htmx: bool,
    site: Arc<Site>,
    behind_tls_proxy: bool,
    zone: TimeZone,
    path: String,
}

/// A time that may be missing, behind however many references a template has put before it.
pub(crate) trait Moment {
    fn get(&self) -> Option<Time>;
}

impl Moment for Time {
    fn get(&self) -> Option<Time> {
        Some(*self)
    }
}

impl Moment for Option<Time> {
    fn get(&self) -> Option<Time> {
        *self
    }
}

impl<T: Moment> Moment for &T {
    fn get(&self) -> Option<Time> {
        T::get(self)
    }
}

impl<S: Sync> FromRequestParts<S> for Ui {
    type Rejection = Infallible;

    /// The script keeps the reader's choices in cookies.
    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let chosen = |name| cookie(&request.headers, name);
        let accepted = request.headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok());
        Ok(Self {
            language: Language::preferred(chosen("samovar_language").or(accepted).unwrap_or_default()),
            theme: ["light", "dark"].into_iter().find(|theme| chosen("samovar_theme") == Some(theme)).unwrap_or("auto"),
            zone: chosen("samovar_zone").and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(TimeZone::system),
            login: request.extensions.get().cloned(),
            is_htmx: request.headers.contains_key("hx-request"),
            site: request.extensions.get().cloned().unwrap_or_default(),
            behind_tls_proxy: request.headers.get("x-forwarded-proto").is_some_and(|protocol| protocol == "https"),
            path: request.uri.path().into(),
        })
    }
}

impl Ui {
    pub fn t(&self, key: &str) -> String {
        self.language.say(key, &[])
    }

    /// A sentence with one value, `$what`.
    pub fn with(&self, key: &str, what: impl ToString) -> String {
        self.language.say(key, &[("what", &what)])
    }

    /// The name of one of a family of things, such as the statuses.
    pub fn name(&self, family: &str, member: &str) -> String {
        self.t(&format!("{family}-{member}"))
    }

    pub fn target(&self, target: &Target) -> String {
        match target {
            Target::Slave(name) => self.with("target-slave", name),
            Target::Group(name) => self.with("target-group", name),
            other => self.name("target", &other.to_string()),
        }
    }

    pub fn warning_cause(&self, name: &str) -> String {
        warning_cause(name, self.language)
    }

    /// For hiding what would only be refused.
    pub fn may(&self, role: &str, path: &RepoPath) -> bool {
        self.login
            .as_ref()
            .is_some_and(|session| Role::ALL.iter().any(|it| it.as_str() == role && session.may(*it, path)))
    }

    pub fn may_somewhere(&self, role: &str) -> bool {
        self.login
            .as_ref()
            .is_some_and(|session| Role::ALL.iter().any(|it| it.as_str() == role && session.may_somewhere(*it)))
    }

    pub fn is_admin(&self) -> bool {
        self.login.as_ref().is_some_and(Session::is_admin)
    }

    pub fn prefix(&self) -> &str {
        &self.site.prefix
    }

    pub fn cookie(&self, name: &str, value: &str) -> String {
        let secure = if self.behind_tls_proxy || self.site.tls.is_some() { "; Secure" } else { "" };
        format!("{name}={value}; Path={}/; HttpOnly; SameSite=Lax{secure}", self.prefix())
    }

    pub fn is_at(&self, path: &str) -> bool {
        self.path == path
    }

    /// When a schedule fires, in words.
    pub fn timing(&self, schedule: &Schedule) -> String {
        let calendar = schedule.calendar.as_deref();
        let every = schedule.every_seconds.map(|seconds| self.with("every-seconds", seconds));
        let after = |path: &RepoPath| {
            if *path == RepoPath::hidden() { self.t("after-hidden-job") } else { self.with("after-job", path) }
        };
        let other = every.or(schedule.after.as_ref().map(after));
        match &schedule.cron {
            Some(cron) => self.cron_in_words(cron, calendar),
            None => self.on_working_days(other.unwrap_or_default(), calendar),
        }
    }

    pub fn cron_in_words(&self, expression: &str, calendar: Option<&str>) -> String {
        self.on_working_days(super::cron_words::in_words(expression, calendar.is_some(), self.language), calendar)
    }

    fn on_working_days(&self, timing: String, calendar: Option<&str>) -> String {
        let Some(calendar) = calendar else { return timing };
        self.language.say("on-working-days", &[("timing", &timing), ("calendar", &calendar)])
    }

    pub fn effect(&self, effect: &Effect) -> String {
        crate::failure::tell(effect, self.language)
    }

    /// A line of a log whose times are in `zone`, with its time in the reader's.
    pub fn log_line(&self, line: &str, zone: &TimeZone) -> String {
        let converted = line.split_once(" - ").and_then(|(time, rest)| {
            let time = zone.to_timestamp(DateTime::strptime(LOG_TIME, time).ok()?).ok()?;
            Some(format!("{} - {rest}", self.zone.to_datetime(time).strftime(LOG_TIME)))
        });
        converted.unwrap_or_else(|| line.into())
    }

    pub fn assets(&self) -> u64 {
        *crate::assets::VERSION
    }

    /// The value of `aria-current` for a link to the section with these first path segments.
    pub fn current(&self, sections: &str) -> &'static str {
        let section = self.path.split('/').nth(1).unwrap_or_default();
        if sections.split(',').any(|name| name == section) { "page" } else { "false" }
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// As short as it can be: without the date for today, and without the year for this year.
    pub fn time(&self, time: impl Moment) -> String {
        let [day, today] =
            [time.get(), None].map(|time| self.zone.to_datetime(time.unwrap_or_else(Time::now).timestamp()).date());
        match (day == today, day.year() == today.year()) {
            (true, _) => self.time_as(time, "%H:%M:%S"),
            (_, true) => self.time_as(time, "%m-%d %H:%M:%S"),
            _ => self.full_time(time),
        }
    }

    pub fn full_time(&self, time: impl Moment) -> String {
        self.time_as(time, FULL_TIME)
    }

    pub fn time_as(&self, time: impl Moment, format: &str) -> String {
        time.get().map_or("–".into(), |time| self.zone.to_datetime(time.timestamp()).strftime(format).to_string())
    }

    pub fn duration(&self, duration: &Duration) -> String {
        let pair = |key, big: u64| self.language.say(key, &[("big", &(big / 60)), ("small", &(big % 60))]);
        match duration.as_secs() {
            0 => self.with("duration-milliseconds", duration.as_millis()),
            1..60 => self.with("duration-seconds", format!("{:.1}", duration.as_secs_f64())),
            seconds @ 60..3600 => pair("duration-minutes", seconds),
            seconds => pair("duration-hours", seconds / 60),
        }
    }

    pub fn milliseconds(&self, milliseconds: &u64) -> String {
        self.duration(&Duration::from_millis(*milliseconds))
    }

    pub fn count(&self, number: impl ToString) -> String {
        let digits = number.to_string();
        digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
    }
}

const LOG_TIME: &str = "%Y/%m/%d %H:%M:%S";
const FULL_TIME: &str = "%Y-%m-%d %H:%M:%S";

pub(crate) fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    // Other sites on this host may keep cookies that are not ASCII.
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    lines.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

pub(super) fn url_encoded(text: impl ToString) -> String {
    utf8_percent_encode(&text.to_string(), NON_ALPHANUMERIC).to_string()
}
