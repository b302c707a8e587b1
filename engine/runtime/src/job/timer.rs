//! The timer of the entry at which a job begins. A scheduler may keep it in the entry's place.

use samovar_document::{Document, read_options};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// When a job begins, and whether it begins again.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StartTimer {
    /// The job begins again each time that it ends, until it is stopped.
    pub repeat: bool,
    /// What Start waits for.
    #[serde(rename = "schedulerType")]
    pub timer: Timer,
    /// The interval's seconds.
    pub interval_seconds: u64,
    /// The interval's minutes.
    #[schemars(extend("start" = "60"))]
    pub interval_minutes: u64,
    /// The hour of a daily, weekly or monthly timer.
    #[schemars(extend("start" = "12"))]
    pub hour: i8,
    /// The minute of a daily, weekly or monthly timer.
    pub minutes: i8,
    /// The day of a weekly timer; Sunday is 0.
    #[schemars(extend("start" = "1"))]
    pub week_day: i8,
    /// The day of a monthly timer. A shorter month uses its last day.
    #[serde(rename = "DayOfMonth")]
    #[schemars(extend("start" = "1"))]
    pub day_of_month: i8,
}

/// What a job's start waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Timer {
    /// Nothing.
    #[default]
    #[serde(rename = "0")]
    None,
    /// An interval.
    #[serde(rename = "1")]
    Interval,
    /// A time of day.
    #[serde(rename = "2")]
    Daily,
    /// A time on a day of the week.
    #[serde(rename = "3")]
    Weekly,
    /// A time on a day of the month.
    #[serde(rename = "4")]
    Monthly,
}

impl StartTimer {
    /// `None` for a document without a Start entry, or with one that cannot be read.
    pub fn of(document: &Document) -> Option<Self> {
        let job = document.job();
        read_options(job.entries[job.start()?].element).ok()
    }

    /// The length of an interval, in seconds.
    pub fn interval(&self) -> u64 {
        self.interval_minutes.saturating_mul(60).saturating_add(self.interval_seconds)
    }
}
