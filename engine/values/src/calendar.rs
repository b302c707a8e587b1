//! Java's calendar: Julian until 4 October 1582, Gregorian from the next day, the 15th.

use crate::text::push_padded;

pub const DAY_MILLIS: i64 = 86_400_000;
pub const NANOS_PER_MILLI: i128 = 1_000_000;

/// 15 October 1582, in days since 1970.
const FIRST_GREGORIAN_DAY: i64 = -141_427;
/// Days from 1 March of the year 0 to 1970, in each calendar.
const GREGORIAN_EPOCH: i64 = 719_468;
const JULIAN_EPOCH: i64 = 719_470;

/// A date and time on a wall clock. Fields out of range carry over, so that adding to one is calendar arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    /// 0 is 1 BC.
    pub year: i32,
    /// From 1.
    pub month: i32,
    pub day: i32,
    pub hour: i32,
    pub minute: i32,
    pub second: i32,
    pub milli: i32,
}

impl Civil {
    /// The start of a day.
    pub const fn date(year: i32, month: i32, day: i32) -> Self {
        Self { year, month, day, hour: 0, minute: 0, second: 0, milli: 0 }
    }

    /// The fields of a wall clock that shows `millis` since 1970.
    #[inline]
    pub fn from_millis(millis: i64) -> Self {
        let time = millis.rem_euclid(DAY_MILLIS) as i32;
        let hour = time / 3_600_000;
        let minute = time / 60_000 % 60;
        let second = time / 1000 % 60;
        let milli = time % 1000;
        Self { hour, minute, second, milli, ..Self::from_days(millis.div_euclid(DAY_MILLIS)) }
    }

    /// The start of the day that is `days` after 1 January 1970.
    #[inline]
    pub fn from_days(days: i64) -> Self {
        let (century, in_century) = if days >= FIRST_GREGORIAN_DAY {
            let quarters = 4 * (days + GREGORIAN_EPOCH) + 3;
            (quarters / 146_097, quarters % 146_097 / 4)
        } else {
            (0, days + JULIAN_EPOCH)
        };
        let quarters = 4 * in_century + 3;
        let since_march = quarters.rem_euclid(1461) as i32 / 4;
        let month = (5 * since_march + 2) / 153;
        let year = (century * 100 + quarters.div_euclid(1461)) as i32 + i32::from(month >= 10);
        Self::date(year, (month + 2) % 12 + 1, since_march - (153 * month + 2) / 5 + 1)
    }

    /// Days since 1970.
    #[inline]
    pub fn days(&self) -> i64 {
        let months = i64::from(self.year) * 12 + i64::from(self.month) - 3;
        let year = months.div_euclid(12);
        let month = months.rem_euclid(12);
        let days = year * 365 + year.div_euclid(4) + (153 * month + 2) / 5 + i64::from(self.day) - 1;
        let gregorian = days - year.div_euclid(100) + year.div_euclid(400) - GREGORIAN_EPOCH;
        if gregorian >= FIRST_GREGORIAN_DAY { gregorian } else { days - JULIAN_EPOCH }
    }

    /// Milliseconds since 1970 on the same wall clock.
    #[inline]
    pub fn millis(&self) -> i64 {
        let seconds = (i64::from(self.hour) * 60 + i64::from(self.minute)) * 60 + i64::from(self.second);
        self.days().saturating_mul(DAY_MILLIS).saturating_add(seconds * 1000 + i64::from(self.milli))
    }

    pub fn start_of_day(&self) -> Self {
        Self::date(self.year, self.month, self.day)
    }

    /// 0 for Sunday to 6 for Saturday.
    pub fn weekday(&self) -> i32 {
        weekday(self.days())
    }

    /// From 1.
    pub fn day_of_year(&self) -> i32 {
        (self.days() - Self::date(self.year, 1, 1).days()) as i32 + 1
    }

    pub fn last_day_of_month(&self) -> i32 {
        Self::from_days(Self::date(self.year, self.month.saturating_add(1), 1).days() - 1).day
    }

    /// The same day some months on, or that month's last day.
    pub fn plus_months(&self, months: i64) -> Self {
        let months = (i64::from(self.year) * 12 + i64::from(self.month) - 1).saturating_add(months);
        let moved = Self { year: months.div_euclid(12) as i32, month: months.rem_euclid(12) as i32 + 1, ..*self };
        Self { day: self.day.min(moved.last_day_of_month()), ..moved }
    }

    /// The year as people count it, before Christ too.
    pub fn year_of_era(&self) -> i32 {
        if self.year > 0 { self.year } else { 1 - self.year }
    }
}

fn weekday(days: i64) -> i32 {
    (days + 4).rem_euclid(7) as i32
}

/// How a locale numbers weeks.
#[derive(Clone, Copy, Debug)]
pub struct Weeks {
    /// 0 for Sunday.
    pub first_day: i32,
    /// The days of the year or month that its first week must have.
    pub minimal_days: i32,
}

impl Weeks {
    pub const ISO: Self = Self { first_day: 1, minimal_days: 4 };

    /// The first day of week 1 of the year or month that starts on `start`, both in days since 1970.
    pub(crate) fn first_week(self, start: i64) -> i64 {
        let before = (weekday(start) - self.first_day).rem_euclid(7);
        start - i64::from(before) + if 7 - before < self.minimal_days { 7 } else { 0 }
    }

    /// The year that a date's week belongs to, and the week's number in it.
    pub fn of_year(self, date: &Civil) -> (i32, i32) {
        let since = |year| date.days() - self.first_week(Civil::date(year, 1, 1).days());
        let year = [date.year + 1, date.year].into_iter().find(|year| since(*year) >= 0).unwrap_or(date.year - 1);
        (year, (since(year) / 7) as i32 + 1)
    }

    pub fn of_month(self, date: &Civil) -> i32 {
        (date.days() - self.first_week(Civil::date(date.year, date.month, 1).days())).div_euclid(7) as i32 + 1
    }
}

/// A Timestamp as a Date and the nanoseconds within its second.
#[inline]
pub fn split_nanos(nanos: i128) -> (i64, u32) {
    let (seconds, fraction) = match i64::try_from(nanos) {
        Ok(nanos) => (nanos.div_euclid(1_000_000_000), nanos.rem_euclid(1_000_000_000) as u32),
        Err(_) => (nanos.div_euclid(1_000_000_000) as i64, nanos.rem_euclid(1_000_000_000) as u32),
    };
    (seconds.saturating_mul(1000).saturating_add(i64::from(fraction / 1_000_000)), fraction)
}

/// An instant as `2024-03-05T10:00:00.000000000Z`.
pub fn utc_text(nanos: i128) -> String {
    let (millis, fraction) = split_nanos(nanos);
    let civil = Civil::from_millis(millis);
    let mut text = String::with_capacity(30);
    push_padded(civil.year_of_era() as u64, 4, &mut text);
    for (mark, value) in "--T::".chars().zip([civil.month, civil.day, civil.hour, civil.minute, civil.second]) {
        text.push(mark);
        push_padded(value as u64, 2, &mut text);
    }
    text.push('.');
    push_padded(fraction.into(), 9, &mut text);
    text + "Z"
}
