//! From the parts read in a text to an instant, as Java's calendar decides between them.

use super::{DateFault, DateMask};
use crate::{
    Civil, DAY_MILLIS,
    departures::{IMPOSSIBLE_DATE, SKIPPED_TIME},
};

#[derive(Clone, Copy)]
pub(super) enum Part {
    Era,
    Year,
    WeekYear,
    Month,
    Week,
    WeekOfMonth,
    DayOfYear,
    Day,
    WeekdayInMonth,
    Weekday,
    Half,
    Hour,
    HourOfHalf,
    Minute,
    Second,
    Milli,
    /// Minutes ahead of UTC.
    Offset,
}

const PARTS: usize = Part::Offset as usize + 1;

#[derive(Clone, Default)]
pub(super) struct Parts {
    values: [i32; PARTS],
    /// The order in which the parts were read, from 1; where two disagree the later one counts.
    turns: [u32; PARTS],
    last_turn: u32,
    pub short_year: bool,
    /// The year has neither four digits, nor two that the pattern expects.
    pub has_odd_year: bool,
    pub nanos: u32,
}

impl Parts {
    pub fn set(&mut self, part: Part, value: i32) {
        self.last_turn += 1;
        self.values[part as usize] = value;
        self.turns[part as usize] = self.last_turn;
    }

    pub fn get(&self, part: Part) -> Option<i32> {
        (self.turn(part) > 0).then_some(self.values[part as usize])
    }

    pub fn shift_year(&mut self, years: i32) {
        self.values[Part::Year as usize] += years;
    }

    /// The hour of the day, if the text has one.
    pub fn hour(&self) -> Option<i64> {
        self.get(Part::Hour).or(self.get(Part::HourOfHalf)).map(|_| self.time_millis() / 3_600_000)
    }

    fn clear(&mut self, part: Part) {
        self.turns[part as usize] = 0;
    }

    /// Without the oddities that leave no doubt of the time that is meant: 24:00, a leap second, 13 o'clock under `hh`,
    /// and a weekday beside a whole date.
    fn without_harmless_oddities(&self) -> Self {
        let mut parts = self.clone();
        if let Some(hour) = self.get(Part::HourOfHalf).filter(|_| self.get(Part::Half).is_none()) {
            parts.clear(Part::HourOfHalf);
            parts.set(Part::Hour, hour);
        }
        if parts.get(Part::Hour) == Some(24) && parts.time_millis() == DAY_MILLIS {
            parts.set(Part::Hour, 0);
        }
        if parts.get(Part::Minute) == Some(59) && parts.get(Part::Second) == Some(60) {
            parts.set(Part::Second, 59);
        }
        if parts.get(Part::Day).is_some() {
            parts.clear(Part::Weekday);
        }
        parts
    }

    fn or(&self, part: Part, absent: i32) -> i32 {
        self.get(part).unwrap_or(absent)
    }

    fn turn(&self, part: Part) -> u32 {
        self.turns[part as usize]
    }

    /// When the later of two parts was read, if both were.
    fn pair_turn(&self, one: Part, other: Part) -> u32 {
        if self.turn(one).min(self.turn(other)) == 0 { 0 } else { self.turn(one).max(self.turn(other)) }
    }

    fn has_week_date(&self) -> bool {
        self.turn(Part::WeekYear) > self.turn(Part::Year)
    }

    /// The part that names the day.
    fn deciding_part(&self) -> Part {
        let weekly = [Part::WeekdayInMonth, Part::WeekOfMonth, Part::Week];
        let latest = |turns: &[(u32, Part)]| turns.iter().copied().filter(|turn| turn.0 > 0).max_by_key(|turn| turn.0);
        let [first, second, third] = weekly.map(|part| (self.pair_turn(part, Part::Weekday), part));
        let [day, day_of_year] = [Part::Day, Part::DayOfYear].map(|part| (self.turn(part), part));
        let complete = latest(&[first, second, third, day_of_year, day]);
        let partial = || latest(&weekly.map(|part| (self.turn(part), part)));
        let fallback = if self.turn(Part::Weekday) > 0 { Part::WeekdayInMonth } else { Part::Day };
        complete.or_else(partial).map_or(fallback, |(_, part)| part)
    }

    fn time_millis(&self) -> i64 {
        let get = |part| i64::from(self.or(part, 0));
        let by_half =
            self.turn(Part::Hour) == 0 || self.pair_turn(Part::Half, Part::HourOfHalf) > self.turn(Part::Hour);
        let hour = if by_half { get(Part::Half) * 12 + get(Part::HourOfHalf) } else { get(Part::Hour) };
        ((hour * 60 + get(Part::Minute)) * 60 + get(Part::Second)) * 1000 + get(Part::Milli)
    }
}

impl DateMask {
    pub(super) fn resolve(&self, parts: &Parts, text: &str) -> Result<i64, DateFault> {
        let local = self.local_millis(parts);
        if !self.agrees(parts) {
            if !self.lenient {
                return Err(DateFault::Invalid("there is no such date or time"));
            }
            if !self.agrees(&parts.without_harmless_oddities()) {
                self.refuse(&IMPOSSIBLE_DATE, text)?;
            }
        }
        if let Some(minutes) = parts.get(Part::Offset) {
            return Ok(local.saturating_sub(i64::from(minutes) * 60_000));
        }
        let instant = self.zone.to_instant(local);
        // Without a time in the text, a day whose midnight was skipped starts when its clocks did.
        if parts.hour().is_some() && self.zone.to_local(instant) != local {
            if !self.lenient {
                return Err(DateFault::Invalid("the clocks of the time zone skipped that time"));
            }
            // A date that is written with 00:00:00 means the start of its day too.
            if parts.time_millis() != 0 {
                self.refuse(&SKIPPED_TIME, text)?;
            }
        }
        Ok(instant)
    }

    fn local_millis(&self, parts: &Parts) -> i64 {
        self.day(parts).saturating_mul(DAY_MILLIS).saturating_add(parts.time_millis())
    }

    /// Days since 1970.
    fn day(&self, parts: &Parts) -> i64 {
        let weekday = i64::from(parts.or(Part::Weekday, self.weeks.first_day));
        let in_week = |start: Civil, week: i32| {
            let into_week = (weekday - i64::from(self.weeks.first_day)).rem_euclid(7);
            self.weeks.first_week(start.days()) + (i64::from(week) - 1) * 7 + into_week
        };
        if parts.has_week_date() {
            return in_week(Civil::date(parts.or(Part::WeekYear, 0), 1, 1), parts.or(Part::Week, 1));
        }
        let year = parts.or(Part::Year, 1970);
        let year = if parts.get(Part::Era) == Some(0) { 1i32.saturating_sub(year) } else { year };
        let month = Civil::date(year, parts.or(Part::Month, 1), 1);
        let part = parts.deciding_part();
        let value = parts.or(part, 1);
        match part {
            Part::DayOfYear => Civil::date(year, 1, 1).days() + i64::from(value) - 1,
            Part::Week => in_week(Civil::date(year, 1, 1), value),
            Part::WeekOfMonth => in_week(month, value),
            Part::WeekdayInMonth => {
                month.days() + (weekday - i64::from(month.weekday())).rem_euclid(7) + (i64::from(value) - 1) * 7
            }
            _ => Civil { day: value, ..month }.days(),
        }
    }

    /// Whether the date has every part as it was read.
    fn agrees(&self, parts: &Parts) -> bool {
        let civil = &Civil::from_millis(self.local_millis(parts));
        let same = |&(part, letter): &(Part, u8)| parts.get(part).is_none_or(|read| read == self.number(letter, civil));
        let time = [
            (Part::Hour, b'H'),
            (Part::HourOfHalf, b'K'),
            (Part::Minute, b'm'),
            (Part::Second, b's'),
            (Part::Milli, b'S'),
        ];
        let weekly = [(Part::Week, b'w'), (Part::WeekOfMonth, b'W'), (Part::WeekdayInMonth, b'F')];
        let date = [(Part::Year, b'y'), (Part::Month, b'M'), (Part::Day, b'd'), (Part::DayOfYear, b'D')];
        time.iter().chain(&weekly).all(same)
            && (parts.has_week_date() || date.iter().all(same))
            && parts.get(Part::Weekday).is_none_or(|read| read == civil.weekday())
            && parts.get(Part::Half).is_none_or(|read| read == civil.hour / 12)
    }
}
