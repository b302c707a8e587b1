//! The one value behind `LocalDate`, `Instant` and their kin, with its fields and its arithmetic.
//!
//! Fields and units go by the names of their constants in `ChronoField` and `ChronoUnit`.

use std::cmp::Ordering;

use samovar_values::jiff::{
    SignedDuration, Timestamp,
    civil::{Date, DateTime, Time, date},
    tz::{AmbiguousOffset, Offset},
};

use super::{NANOS_PER_DAY, NANOS_PER_SECOND, ZoneId, narrow, temporal_classes, valid, zones::offset_text};
use crate::jdk::{Class, Env, Java, Object, Try, throw};

pub(super) const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Date,
    Time,
    DateTime,
    YearMonth,
    Instant,
    Zoned,
    Offset,
}

/// The parts that its kind lacks are those of the start of 1970 in UTC.
#[derive(Clone)]
pub(crate) struct Temporal {
    pub kind: Kind,
    pub local: DateTime,
    pub offset: Offset,
    pub zone: ZoneId,
}

impl Kind {
    pub(super) fn has_date(self) -> bool {
        matches!(self, Self::Date | Self::DateTime | Self::Zoned | Self::Offset)
    }

    pub(super) fn has_time(self) -> bool {
        matches!(self, Self::Time | Self::DateTime | Self::Zoned | Self::Offset)
    }

    pub(super) fn has_zone(self) -> bool {
        matches!(self, Self::Zoned | Self::Offset)
    }
}

/// The length of a unit up to weeks, or the months in a longer one.
pub(super) enum Length {
    Nanos(i128),
    Months(i128),
}

impl Length {
    pub fn of(unit: &str) -> Try<Self> {
        Ok(match unit {
            "NANOS" => Self::Nanos(1),
            "MICROS" => Self::Nanos(1000),
            "MILLIS" => Self::Nanos(1_000_000),
            "SECONDS" => Self::Nanos(NANOS_PER_SECOND),
            "MINUTES" => Self::Nanos(60 * NANOS_PER_SECOND),
            "HOURS" => Self::Nanos(3600 * NANOS_PER_SECOND),
            "HALF_DAYS" => Self::Nanos(NANOS_PER_DAY / 2),
            "DAYS" => Self::Nanos(NANOS_PER_DAY),
            "WEEKS" => Self::Nanos(7 * NANOS_PER_DAY),
            "MONTHS" => Self::Months(1),
            "YEARS" => Self::Months(12),
            "DECADES" => Self::Months(120),
            "CENTURIES" => Self::Months(1200),
            _ => return throw("IllegalArgumentException", format_args!("{unit} is no unit of time")),
        })
    }

    /// For a unit of a day or less.
    pub fn exact_nanos(unit: &str) -> Try<i128> {
        match Self::of(unit)? {
            Self::Nanos(nanos) if nanos <= NANOS_PER_DAY => Ok(nanos),
            _ => throw("UnsupportedTemporalTypeException", format_args!("{unit} have no exact length")),
        }
    }
}

pub(super) fn local_at(nanos: i128) -> Try<DateTime> {
    let duration = SignedDuration::new(narrow(nanos / NANOS_PER_SECOND)?, (nanos % NANOS_PER_SECOND) as i32);
    valid(EPOCH.checked_add(duration))
}

/// A day that the month lacks becomes its last.
pub(super) fn clamped_date(year: i128, month: i128, day: i8) -> Try<Date> {
    let first = valid(Date::new(narrow(year)?, narrow(month)?, 1))?;
    valid(first.with().day(day.min(first.days_in_month())).build())
}

impl Temporal {
    /// It keeps the parts of `local` that the kind has.
    pub fn local(kind: Kind, local: DateTime) -> Self {
        let local = match kind {
            Kind::Date => local.start_of_day(),
            Kind::YearMonth => local.first_of_month().start_of_day(),
            Kind::Time => EPOCH.date().to_datetime(local.time()),
            _ => local,
        };
        Self { kind, local, offset: Offset::UTC, zone: ZoneId::fixed(Offset::UTC) }
    }

    /// What a clock in the zone shows at an instant, which is in nanoseconds since 1970.
    pub fn at(kind: Kind, nanos: i128, zone: &ZoneId) -> Try<Self> {
        // A `Timestamp` ends a day before 31 December 9999 does, which stands for "no end" in many tables.
        let second: i64 = narrow(nanos.div_euclid(NANOS_PER_SECOND))?;
        let second = valid(Timestamp::from_second(second.min(Timestamp::MAX.as_second())))?;
        let offset = if kind == Kind::Instant { Offset::UTC } else { zone.rules.to_offset(second) };
        let local = local_at(nanos + i128::from(offset.seconds()) * NANOS_PER_SECOND)?;
        Ok(match kind {
            Kind::Zoned => Self { kind, local, offset, zone: zone.clone() },
            Kind::Offset => Self { kind, local, offset, zone: ZoneId::fixed(offset) },
            _ => Self::local(kind, local),
        })
    }

    /// From what a calendar shows, which before 1582 is another day than Java's older classes mean.
    pub fn of_civil(kind: Kind, civil: &samovar_values::Civil, nanos: u32) -> Try<Self> {
        let date = valid(Date::new(narrow(civil.year)?, narrow(civil.month)?, narrow(civil.day)?))?;
        let time = valid(Time::new(narrow(civil.hour)?, narrow(civil.minute)?, narrow(civil.second)?, narrow(nanos)?))?;
        Ok(Self::local(kind, date.to_datetime(time)))
    }

    pub fn instant(nanos: i128) -> Try<Self> {
        Ok(Self::local(Kind::Instant, local_at(nanos)?))
    }

    /// A time that the clocks skip moves forward. One that they repeat has `preferred`, or else its earlier offset.
    pub fn zoned(kind: Kind, local: DateTime, zone: &ZoneId, preferred: Option<Offset>) -> Try<Self> {
        let offset = match zone.rules.to_ambiguous_timestamp(local).offset() {
            AmbiguousOffset::Fold { after, .. } if preferred == Some(after) => after,
            AmbiguousOffset::Fold { before, .. } | AmbiguousOffset::Gap { before, .. } => before,
            AmbiguousOffset::Unambiguous { offset } => offset,
        };
        Self::at(kind, Self { offset, ..Self::local(kind, local) }.nanos(), zone)
    }

    pub(super) fn with_local(&self, local: DateTime) -> Try<Self> {
        if self.kind.has_zone() {
            Self::zoned(self.kind, local, &self.zone, Some(self.offset))
        } else {
            Ok(Self::local(self.kind, local))
        }
    }

    pub(super) fn with_date(&self, date: Date) -> Try<Self> {
        self.require(self.kind.has_date(), "date")?;
        self.with_local(date.to_datetime(self.local.time()))
    }

    pub(super) fn with_time(&self, time: Time) -> Try<Self> {
        self.require(self.kind.has_time(), "time")?;
        self.with_local(self.local.date().to_datetime(time))
    }

    /// The same moment as a kind that has no more parts.
    pub(super) fn converted(&self, kind: Kind) -> Try<Self> {
        let has_parts = match kind {
            _ if kind == self.kind => return Ok(self.clone()),
            Kind::Date | Kind::YearMonth => self.kind.has_date(),
            Kind::Time => self.kind.has_time(),
            Kind::DateTime => self.kind.has_date() && self.kind.has_time(),
            Kind::Instant | Kind::Zoned | Kind::Offset => self.kind.has_zone(),
        };
        self.require(has_parts, temporal_classes::of(kind).name)?;
        Self::at(kind, self.nanos(), &self.zone)
    }

    fn require(&self, has_it: bool, what: &str) -> Try<()> {
        if has_it { Ok(()) } else { self.lacks(what) }
    }

    pub(super) fn lacks<T>(&self, what: &str) -> Try<T> {
        throw("UnsupportedTemporalTypeException", format_args!("a {} has no {what}", self.class().name))
    }

    fn local_nanos(&self) -> i128 {
        self.local.duration_since(EPOCH).as_nanos()
    }

    /// Since 1970; on the wall clock, if it has no zone.
    pub fn nanos(&self) -> i128 {
        self.local_nanos() - i128::from(self.offset.seconds()) * NANOS_PER_SECOND
    }

    fn months(&self) -> i128 {
        i128::from(self.local.year()) * 12 + i128::from(self.local.month()) - 1
    }

    pub(super) fn field(&self, field: &str) -> Try<i64> {
        let local = self.local;
        let has_date = self.kind.has_date();
        let has_month = has_date || self.kind == Kind::YearMonth;
        let has_time = self.kind.has_time();
        let is_instant = self.kind == Kind::Instant;
        let of_day = self.local_nanos().rem_euclid(NANOS_PER_DAY);
        let (has_it, value): (bool, i128) = match field {
            "ERA" => (has_month, (local.year() > 0).into()),
            "YEAR" => (has_month, local.year().into()),
            "YEAR_OF_ERA" => (has_month, local.era_year().0.into()),
            "QUARTER_OF_YEAR" => (has_month, ((local.month() + 2) / 3).into()),
            "MONTH_OF_YEAR" => (has_month, local.month().into()),
            "DAY_OF_MONTH" => (has_date, local.day().into()),
            "DAY_OF_YEAR" => (has_date, local.day_of_year().into()),
            "DAY_OF_WEEK" => (has_date, local.weekday().to_monday_one_offset().into()),
            "ALIGNED_WEEK_OF_MONTH" => (has_date, ((local.day() + 6) / 7).into()),
            "ALIGNED_WEEK_OF_YEAR" => (has_date, ((local.day_of_year() + 6) / 7).into()),
            "EPOCH_DAY" => (has_date, self.local_nanos().div_euclid(NANOS_PER_DAY)),
            "AMPM_OF_DAY" => (has_time, (local.hour() / 12).into()),
            "HOUR_OF_DAY" => (has_time, local.hour().into()),
            "HOUR_OF_AMPM" => (has_time, (local.hour() % 12).into()),
            "CLOCK_HOUR_OF_DAY" => (has_time, ((local.hour() + 23) % 24 + 1).into()),
            "CLOCK_HOUR_OF_AMPM" => (has_time, ((local.hour() + 11) % 12 + 1).into()),
            "MINUTE_OF_HOUR" => (has_time, local.minute().into()),
            "SECOND_OF_MINUTE" => (has_time, local.second().into()),
            "SECOND_OF_DAY" => (has_time, of_day / NANOS_PER_SECOND),
            "NANO_OF_DAY" => (has_time, of_day),
            "MILLI_OF_SECOND" => (has_time || is_instant, local.millisecond().into()),
            "NANO_OF_SECOND" => (has_time || is_instant, local.subsec_nanosecond().into()),
            "INSTANT_SECONDS" => (self.kind.has_zone() || is_instant, self.nanos().div_euclid(NANOS_PER_SECOND)),
            _ => (false, 0),
        };
        self.require(has_it, field)?;
        Ok(value as i64)
    }

    pub(super) fn with_field(&self, field: &str, value: i64) -> Try<Self> {
        let old = self.field(field)?;
        let local = self.local;
        let changed = match field {
            "YEAR" => local.with().date(clamped_date(value.into(), local.month().into(), local.day())?),
            "MONTH_OF_YEAR" => local.with().date(clamped_date(local.year().into(), value.into(), local.day())?),
            "DAY_OF_MONTH" => local.with().day(narrow(value)?),
            "DAY_OF_YEAR" => local.with().day_of_year(narrow(value)?),
            "DAY_OF_WEEK" if (1..=7).contains(&value) => return self.plus((value - old).into(), "DAYS"),
            "DAY_OF_WEEK" => return throw("DateTimeException", format_args!("a week has no day {value}")),
            "HOUR_OF_DAY" => local.with().hour(narrow(value)?),
            "MINUTE_OF_HOUR" => local.with().minute(narrow(value)?),
            "SECOND_OF_MINUTE" => local.with().second(narrow(value)?),
            "MILLI_OF_SECOND" => local.with().subsec_nanosecond(narrow(i128::from(value) * 1_000_000)?),
            "NANO_OF_SECOND" => local.with().subsec_nanosecond(narrow(value)?),
            _ => return Err(crate::jdk::Thrown::unsupported(format_args!("setting ChronoField.{field}"))),
        };
        self.with_local(valid(changed.build())?)
    }

    fn length_of(&self, unit: &str) -> Try<Length> {
        let length = Length::of(unit)?;
        let has_it = match length {
            Length::Nanos(nanos) if self.kind == Kind::Instant => nanos <= NANOS_PER_DAY,
            Length::Nanos(nanos) if nanos < NANOS_PER_DAY => self.kind.has_time(),
            Length::Nanos(_) => self.kind.has_date(),
            Length::Months(_) => self.kind.has_date() || self.kind == Kind::YearMonth,
        };
        self.require(has_it, unit)?;
        Ok(length)
    }

    /// Days and longer units move the wall clock, and shorter ones the instant.
    pub(super) fn plus(&self, amount: i128, unit: &str) -> Try<Self> {
        match self.length_of(unit)? {
            Length::Months(months) => {
                let months = self.months() + amount * months;
                let date = clamped_date(months.div_euclid(12), months.rem_euclid(12) + 1, self.local.day())?;
                self.with_local(date.to_datetime(self.local.time()))
            }
            Length::Nanos(nanos) if self.kind == Kind::Time => {
                self.with_local(local_at((self.nanos() + amount * nanos).rem_euclid(NANOS_PER_DAY))?)
            }
            Length::Nanos(nanos) if nanos < NANOS_PER_DAY => {
                Self::at(self.kind, self.nanos() + amount * nanos, &self.zone)
            }
            Length::Nanos(nanos) => self.with_local(local_at(self.local_nanos() + amount * nanos)?),
        }
    }

    /// The whole units from this to `end`.
    pub(super) fn until(&self, end: &Self, unit: &str) -> Try<i128> {
        let end = Self::at(self.kind, end.converted(self.kind)?.nanos(), &self.zone)?;
        Ok(match self.length_of(unit)? {
            Length::Nanos(nanos) if nanos < NANOS_PER_DAY => (end.nanos() - self.nanos()) / nanos,
            Length::Nanos(nanos) => (end.local_nanos() - self.local_nanos()) / nanos,
            Length::Months(length) => {
                let months = end.months() - self.months();
                let rest = (end.local.day(), end.local.time()).cmp(&(self.local.day(), self.local.time())) as i128;
                let last_is_partial = months.signum() == -rest;
                (if last_is_partial { months + rest } else { months }) / length
            }
        })
    }

    pub(super) fn truncated(&self, unit: &str) -> Try<Self> {
        let nanos = self.local_nanos();
        self.with_local(local_at(nanos - nanos.rem_euclid(Length::exact_nanos(unit)?))?)
    }

    /// What Java's `compareTo` gives: for dates, the difference in the first field that differs.
    pub(super) fn difference(&self, other: &Self) -> i32 {
        let date_fields = |date: Date| [date.year().into(), date.month().into(), i32::from(date.day())];
        let own = date_fields(self.local.date());
        let others = date_fields(other.local.date());
        let by_date = own.iter().zip(others).map(|(own, other)| own - other).find(|difference| *difference != 0);
        let by_clock = by_date.unwrap_or(self.local.time().cmp(&other.local.time()) as i32);
        let is_instant = self.kind.has_zone() || self.kind == Kind::Instant;
        match self.nanos().cmp(&other.nanos()) {
            order if is_instant && order.is_ne() => order as i32,
            _ if by_clock != 0 => by_clock,
            _ => self.zone.id.cmp(&other.zone.id) as i32,
        }
    }

    /// Seconds are left out where they are 0, and decimals come in threes.
    fn time_text(&self) -> String {
        let mut text = self.local.strftime("%H:%M:%S.%9f").to_string();
        for _ in 0..3 {
            text.truncate(text.strip_suffix("000").map_or(text.len(), str::len));
        }
        match text.strip_suffix(":00.") {
            Some(minutes) if self.kind != Kind::Instant => minutes.to_owned(),
            _ => text.trim_end_matches('.').to_owned(),
        }
    }
}

impl Object for Temporal {
    fn class(&self) -> &'static Class {
        temporal_classes::of(self.kind)
    }

    fn text(&self, _: &Env) -> String {
        let year = self.local.year();
        let month = format!("{}{:04}-{:02}", if year < 0 { "-" } else { "" }, year.abs(), self.local.month());
        let date = format!("{month}-{:02}", self.local.day());
        let time = self.time_text();
        match self.kind {
            Kind::YearMonth => month,
            Kind::Date => date,
            Kind::Time => time,
            Kind::DateTime => format!("{date}T{time}"),
            _ if self.zone.is_offset() => format!("{date}T{time}{}", offset_text(self.offset)),
            _ => format!("{date}T{time}{}[{}]", offset_text(self.offset), self.zone.id),
        }
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        other.get::<Self>().filter(|other| other.kind == self.kind).map(|other| self.difference(other).cmp(&0))
    }

    fn hash_code(&self) -> i32 {
        if self.kind != Kind::Date {
            return Java::Long(self.nanos() as i64).hash_code();
        }
        // Java's own, which decides the order of dates in a HashMap.
        let year = i32::from(self.local.year());
        (year & !0x7FF) ^ ((year << 11) + (i32::from(self.local.month()) << 6) + i32::from(self.local.day()))
    }
}
