//! The first and last instants of the days, weeks, months, quarters and years around now.

use samovar_runtime::values::{Civil, Conventions, Zone};

#[derive(Clone, Copy)]
pub struct Border {
    unit: Unit,
    /// Periods from the current one; an end is the instant before the next start.
    shift: i32,
    is_end: bool,
    /// Days that an open week lacks at its end.
    closed_days: i32,
}

#[derive(Clone, Copy)]
enum Unit {
    Day,
    /// The day that it starts on, if not the locale's.
    Week(Option<i32>),
    Months(i32),
}

impl Border {
    /// Reads a code such as `yesterday end` or `last week start us`.
    pub fn named(code: &str) -> Option<Self> {
        let code = code.replace("yesterday", "last day").replace("today", "this day").replace("tomorrow", "next day");
        let [which, unit, edge @ ..] = &code.split(' ').collect::<Vec<_>>()[..] else { return None };
        let shift = ["last", "this", "next"].iter().position(|word| *word == which.replace("prev", "last"))? as i32 - 1;
        let unit = match (*unit, edge) {
            ("week", ["start" | "end", "us"] | ["open", "end"]) => Unit::Week(Some(0)),
            (_, [] | [_, _, ..]) => return None,
            ("day", _) => Unit::Day,
            ("week", _) => Unit::Week(None),
            ("month", _) => Unit::Months(1),
            ("quarter", _) => Unit::Months(3),
            ("year", _) => Unit::Months(12),
            _ => return None,
        };
        let is_end = edge.contains(&"end");
        let closed_days = i32::from(edge[0] == "open");
        (is_end || edge[0] == "start").then_some(Self { unit, shift: shift + i32::from(is_end), is_end, closed_days })
    }

    pub fn around(self, now: i64, conventions: &Conventions) -> i64 {
        let zone = Zone::new(&conventions.zone);
        let today @ Civil { year, month, day, .. } = zone.civil(now);
        let start = match self.unit {
            Unit::Day => Civil::date(year, month, day + self.shift),
            Unit::Week(first_day) => {
                let into_week =
                    (today.weekday() - first_day.unwrap_or(conventions.symbols().weeks.first_day)).rem_euclid(7);
                Civil::date(year, month, day - into_week + 7 * self.shift - self.closed_days)
            }
            Unit::Months(count) => Civil::date(year, month - (month - 1) % count + count * self.shift, 1),
        };
        zone.instant(&start) - i64::from(self.is_end)
    }
}

#[cfg(test)]
mod tests {
    use samovar_runtime::values::{NANOS_PER_MILLI, utc_text};

    use super::*;

    #[test]
    fn borders_of_wednesday_31_january() {
        let now = Civil { hour: 15, ..Civil::date(2024, 1, 31) }.millis();
        for (code, expected) in [
            ("tomorrow start", "2024-02-01T00:00:00.000"),
            ("next month end", "2024-02-29T23:59:59.999"),
            ("prev quarter start", "2023-10-01T00:00:00.000"),
            ("this year end", "2024-12-31T23:59:59.999"),
            ("last week start us", "2024-01-21T00:00:00.000"),
            ("this week open end", "2024-02-02T23:59:59.999"),
        ] {
            let instant = Border::named(code).unwrap().around(now, &Conventions::default());
            assert_eq!(&utc_text(i128::from(instant) * NANOS_PER_MILLI)[..23], expected, "{code}");
        }
    }
}
