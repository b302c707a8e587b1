//! The times at which a schedule fires.

use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::calendars::Days;
use super::cron::Cron;
use crate::Time;

/// A calendar with no working day for this many fires' days has none.
const MAX_DAYS_SKIPPED: usize = 4000;

pub(super) enum Rhythm {
    Cron(Box<Cron>),
    Every {
        milliseconds: i64,
        from: Time,
    },
    /// The end of another job sets its fires.
    Follows,
}

pub(crate) struct Timetable {
    pub(super) rhythm: Rhythm,
    pub(super) zone: TimeZone,
    pub(super) days: Option<Days>,
}

impl Rhythm {
    fn after(&self, time: Time) -> Option<Time> {
        match self {
            Self::Cron(cron) => cron.after(time),
            Self::Every { milliseconds, .. } => Some(Time(self.at_or_before(time)?.0 + milliseconds)),
            Self::Follows => None,
        }
    }

    fn at_or_before(&self, time: Time) -> Option<Time> {
        match self {
            Self::Cron(cron) => cron.at_or_before(time),
            Self::Every { milliseconds, from } => Some(Time(time.0 - (time.0 - from.0).rem_euclid(*milliseconds))),
            Self::Follows => None,
        }
    }
}

impl Timetable {
    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// The day of `time`, if the calendar has it off.
    pub fn day_off(&self, time: Time) -> Option<Date> {
        let days = self.days.as_ref()?;
        let day = self.zone.to_datetime(time.timestamp()).date();
        (!days.is_working(day)).then_some(day)
    }

    fn just_before(&self, day: Date) -> Option<Time> {
        Some(Time(Time::from(self.zone.to_timestamp(day.into()).ok()?).0 - 1))
    }

    pub fn after(&self, mut time: Time) -> Option<Time> {
        for _ in 0..MAX_DAYS_SKIPPED {
            let fire = self.rhythm.after(time)?;
            let Some(day) = self.day_off(fire) else { return Some(fire) };
            time = self.just_before(day.tomorrow().ok()?)?;
        }
        None
    }

    pub fn at_or_before(&self, mut time: Time) -> Option<Time> {
        for _ in 0..MAX_DAYS_SKIPPED {
            let fire = self.rhythm.at_or_before(time)?;
            let Some(day) = self.day_off(fire) else { return Some(fire) };
            time = self.just_before(day)?;
        }
        None
    }

    /// The fires after `time`, in order.
    pub fn fires(&self, time: Time) -> impl Iterator<Item = Time> {
        std::iter::successors(self.after(time), |fire| self.after(*fire))
    }

    #[cfg(test)]
    pub fn in_utc(expression: &str) -> Self {
        let rhythm = Rhythm::Cron(Cron::parse(expression, &TimeZone::UTC).unwrap().into());
        Self { rhythm, zone: TimeZone::UTC, days: None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Time {
        text.parse::<jiff::Timestamp>().unwrap().into()
    }

    #[test]
    fn a_calendar_skips_holidays_and_adds_make_up_days() {
        let days = Days::parse("2025-01-28,2025-02-04,休\n2025-01-26,班\n2025-02-08,班").unwrap();
        let timetable = Timetable { days: Some(days), ..Timetable::in_utc("0 9 * * *") };
        let fires = timetable.fires(time("2025-01-24T10:00Z")).take(7);
        let days: Vec<String> = fires.map(|fire| fire.timestamp().strftime("%m-%d").to_string()).collect();
        assert_eq!(days, ["01-26", "01-27", "02-05", "02-06", "02-07", "02-08", "02-10"]);
        assert_eq!(timetable.at_or_before(time("2025-02-04T23:00Z")), Some(time("2025-01-27T09:00Z")));
    }

    #[test]
    fn an_interval_keeps_its_beat() {
        let rhythm = Rhythm::Every { milliseconds: 7000, from: Time(1000) };
        assert_eq!(
            [rhythm.after(Time(8000)), rhythm.at_or_before(Time(14_999))],
            [Some(Time(15_000)), Some(Time(8000))]
        );
    }

    #[test]
    fn the_field_reports_hold() {
        let weekdays = Timetable::in_utc("0 0 9 ? * MON-FRI");
        assert_eq!(weekdays.after(time("2026-02-24T10:00Z")), Some(time("2026-02-25T09:00Z")));
        assert_eq!(Timetable::in_utc("0 0 1 * * ?").after(time("2026-02-24T12:00Z")), Some(time("2026-02-25T01:00Z")));
    }
}
