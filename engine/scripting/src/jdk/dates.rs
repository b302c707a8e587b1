//! `Date` and its SQL kin, `TimeZone` and `Locale`.

use std::{cell::Cell, cmp::Ordering};

use samovar_values::{
    Civil, NANOS_PER_MILLI, Value, Zone, find_zone,
    jiff::{Timestamp, tz::TimeZone},
    split_nanos,
};

use super::{
    Calendar, Call, Class, Env, Java, Method, Object, Style, Try, ok, throw,
    time::{self, Temporal, ZoneId},
};

pub(crate) struct Date {
    pub millis: Cell<i64>,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Instant,
    Day,
    /// With the nanoseconds below a millisecond.
    Timestamp(i128),
}

impl Date {
    pub fn at(millis: i64) -> Java {
        Java::object(Self { millis: millis.into(), kind: Kind::Instant })
    }

    pub fn timestamp(nanos: i128) -> Java {
        Java::object(Self {
            millis: split_nanos(nanos).0.into(),
            kind: Kind::Timestamp(nanos.rem_euclid(NANOS_PER_MILLI)),
        })
    }

    /// Whether its text starts with the year, and so sorts as the time does.
    pub fn has_sorting_text(&self) -> bool {
        !matches!(self.kind, Kind::Instant)
    }

    pub fn now() -> i64 {
        Timestamp::now().as_millisecond()
    }

    pub fn to_value(&self) -> Value<'static> {
        match self.kind {
            Kind::Timestamp(_) => Value::Timestamp(self.nanos_since_1970()),
            Kind::Instant | Kind::Day => Value::Date(self.millis.get()),
        }
    }

    fn day(millis: i64) -> Java {
        Java::object(Self { millis: millis.into(), kind: Kind::Day })
    }

    fn nanos_since_1970(&self) -> i128 {
        let rest = if let Kind::Timestamp(rest) = self.kind { rest } else { 0 };
        i128::from(self.millis.get()) * NANOS_PER_MILLI + rest
    }

    fn nanos(&self) -> u32 {
        if let Value::Timestamp(nanos) = self.to_value() { split_nanos(nanos).1 } else { 0 }
    }
}

impl Object for Date {
    fn class(&self) -> &'static Class {
        if matches!(self.kind, Kind::Timestamp(_)) { &TIMESTAMP } else { &DATE }
    }

    fn text(&self, env: &Env) -> String {
        let written = |mask| {
            env.format(&Value::Date(self.millis.get()), Style { locale: "en_US", ..Style::mask(mask) })
                .unwrap_or_default()
        };
        match self.kind {
            Kind::Instant => written("EEE MMM dd HH:mm:ss zzz y"),
            Kind::Day => written("yyyy-MM-dd"),
            Kind::Timestamp(_) => format!(
                "{}.{:0<1}",
                written("yyyy-MM-dd HH:mm:ss"),
                format!("{:09}", self.nanos()).trim_end_matches('0')
            ),
        }
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        Some(self.millis.get().cmp(&other.get::<Self>()?.millis.get()))
    }

    fn hash_code(&self) -> i32 {
        Java::Long(self.millis.get()).hash_code()
    }
}

pub(super) static CLASSES: &[&Class] = &[&DATE, &SQL_DATE, &TIMESTAMP, &TIME_ZONE, &LOCALE];

const METHODS: &[(&str, Method)] = &[
    ("getTime", |call| millis(call).and_then(ok)),
    ("setTime", |call| ok(call.own::<Date>()?.millis.set(call.long(0)?))),
    ("before", |call| ok(millis(call)? < call.millis(0)?)),
    ("after", |call| ok(millis(call)? > call.millis(0)?)),
    ("clone", |call| ok(call.own::<Date>()?.to_value())),
    ("toInstant", |call| ok(Temporal::instant(call.own::<Date>()?.nanos_since_1970())?)),
    ("toLocalDate", |call| to_local(call, time::Kind::Date)),
    ("toLocalDateTime", |call| to_local(call, time::Kind::DateTime)),
    ("getYear", |call| ok(civil(call)?.year_of_era() - 1900)),
    ("getMonth", |call| ok(civil(call)?.month - 1)),
    ("getDate", |call| ok(civil(call)?.day)),
    ("getDay", |call| ok(civil(call)?.weekday())),
    ("getHours", |call| ok(civil(call)?.hour)),
    ("getMinutes", |call| ok(civil(call)?.minute)),
    ("getSeconds", |call| ok(civil(call)?.second)),
    ("getTimezoneOffset", |call| ok((-call.env.zone.offset_at(millis(call)?) / 60_000) as i32)),
    ("setYear", |call| change(call, |civil, year| civil.year = year.saturating_add(1900))),
    ("setMonth", |call| change(call, |civil, month| civil.month = month.saturating_add(1))),
    ("setDate", |call| change(call, |civil, day| civil.day = day)),
    ("setHours", |call| change(call, |civil, hour| civil.hour = hour)),
    ("setMinutes", |call| change(call, |civil, minute| civil.minute = minute)),
    ("setSeconds", |call| change(call, |civil, second| civil.second = second)),
];

static DATE: Class = Class {
    name: "java.util.Date",
    supertypes: &["Comparable"],
    new: Some(|call| match call.args {
        [] => Ok(Date::at(Date::now())),
        _ => millis_of(call).map(Date::at),
    }),
    statics: &[("from", |call| Ok(Date::at(split_nanos(call.object::<Temporal>(0)?.nanos()).0)))],
    methods: METHODS,
    ..Class::EMPTY
};

static SQL_DATE: Class = Class {
    name: "java.sql.Date",
    new: Some(|call| millis_of(call).map(Date::day)),
    statics: &[("valueOf", |call| Ok(Date::day(split_nanos(sql_nanos(call, SQL_DAY)?).0)))],
    ..Class::EMPTY
};

static TIMESTAMP: Class = Class {
    name: "java.sql.Timestamp",
    supertypes: &["Date", "Comparable"],
    new: Some(|call| {
        let nanos = call.int_or(6, 0)?;
        if !(0..1_000_000_000).contains(&nanos) {
            return throw("IllegalArgumentException", format_args!("a second has no nanosecond {nanos}"));
        }
        Ok(Date::timestamp(i128::from(millis_of(call)?) * NANOS_PER_MILLI + i128::from(nanos)))
    }),
    statics: &[
        ("valueOf", |call| sql_nanos(call, SQL_MOMENT).map(Date::timestamp)),
        ("from", |call| Ok(Date::timestamp(call.object::<Temporal>(0)?.nanos()))),
    ],
    methods: &[("getNanos", |call| ok(call.own::<Date>()?.nanos() as i32))],
    inherited: METHODS,
    ..Class::EMPTY
};

/// The texts that `valueOf` takes. A day of up to 31 may run into the next month.
const SQL_DAY: &str = r"(\d{4})-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])";
const SQL_MOMENT: &str = r"\s*(\d{4})-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01]) (\d+):(\d+):(\d+)(?:\.(\d{1,9}))?\s*";

/// The instant of a text, or of a `LocalDate` or `LocalDateTime`, in the run's zone.
fn sql_nanos(call: &Call, pattern: &str) -> Try<i128> {
    let (parts, nanos) = if let Some(Temporal { local, .. }) = call.arg(0)?.get() {
        let parts = [local.month(), local.day(), local.hour(), local.minute(), local.second()].map(i32::from);
        ([&[local.year().into()], &parts[..]].concat(), local.subsec_nanosecond())
    } else {
        let text = call.text(0)?;
        let Some(spans) = call.env.pattern(pattern, true)?.spans_from(&text, 0)? else {
            return throw("IllegalArgumentException", format_args!("[{text}] is not in the format of SQL"));
        };
        let part = |group: usize| spans.get(group).cloned().flatten().map_or("0", |span| &text[span]);
        let parts = (1..=6).map(|group| part(group).parse().unwrap_or(i32::MAX)).collect();
        (parts, format!("{:0<9}", part(7)).parse().unwrap_or_default())
    };
    let civil =
        Civil { hour: parts[3], minute: parts[4], second: parts[5], ..Civil::date(parts[0], parts[1], parts[2]) };
    Ok(i128::from(Calendar::instant(&call.env.zone, &civil)) * NANOS_PER_MILLI + i128::from(nanos))
}

/// From a constructor's arguments: milliseconds, or the year since 1900 and what follows it.
fn millis_of(call: &Call) -> Try<i64> {
    match call.args {
        [only] if only.long().is_some() => call.long(0),
        [_, _, _, ..] => Ok(Calendar::instant(&call.env.zone, &Calendar::civil_of(call, 1900)?)),
        _ => call.unsupported(),
    }
}

fn to_local(call: &Call, kind: time::Kind) -> Try<Java> {
    ok(Temporal::of_civil(kind, &civil(call)?, call.own::<Date>()?.nanos())?)
}

fn millis(call: &Call) -> Try<i64> {
    Ok(call.own::<Date>()?.millis.get())
}

fn civil(call: &Call) -> Try<Civil> {
    Ok(call.env.zone.civil(millis(call)?))
}

fn change(call: &Call, set: fn(&mut Civil, i32)) -> Try<Java> {
    let mut civil = civil(call)?;
    set(&mut civil, call.int(0)?);
    ok(call.own::<Date>()?.millis.set(Calendar::instant(&call.env.zone, &civil)))
}

/// A zone's name; empty for the run's own.
#[derive(Clone, Default)]
pub(super) struct ZoneName(pub String);

impl ZoneName {
    /// Like Java, it takes an unknown name for GMT.
    pub fn zone(&self, env: &Env) -> Zone {
        if self.0.is_empty() { env.zone.clone() } else { Zone::new(&find_zone(&self.0).unwrap_or(TimeZone::UTC)) }
    }
}

impl Object for ZoneName {
    fn class(&self) -> &'static Class {
        &TIME_ZONE
    }

    fn text(&self, env: &Env) -> String {
        if self.0.is_empty() {
            return env.conventions().zone.iana_name().unwrap_or("GMT").into();
        }
        if !self.0.starts_with("GMT+") && !self.0.starts_with("GMT-") {
            return self.0.clone();
        }
        let minutes = self.zone(env).offset_at(0).abs() / 60_000;
        format!("{}{:02}:{:02}", &self.0[..4], minutes / 60, minutes % 60)
    }
}

static TIME_ZONE: Class = Class {
    name: "java.util.TimeZone",
    statics: &[("getTimeZone getDefault", |call| {
        let name = call.optional_text(0)?.unwrap_or_default();
        let is_offset = name.starts_with(['+', '-']) && call.arg(0)?.get::<ZoneId>().is_some();
        Ok(Java::object(ZoneName(if is_offset { format!("GMT{name}") } else { name.into() })))
    })],
    methods: &[
        ("getID", |call| ok(call.this.text(call.env))),
        ("toZoneId", |call| match &*call.own::<ZoneName>()?.0 {
            "" => Ok(Java::object(ZoneId::of_run(call.env))),
            name => Ok(Java::object(ZoneId::of_rules(&find_zone(name).unwrap_or(TimeZone::UTC)))),
        }),
        ("getOffset", |call| match call.count() {
            1 => ok(call.own::<ZoneName>()?.zone(call.env).offset_at(call.long(0)?) as i32),
            _ => call.unsupported(),
        }),
        ("getRawOffset", |call| {
            let zone = call.own::<ZoneName>()?.zone(call.env);
            let half_year = 182 * samovar_values::DAY_MILLIS;
            ok(zone.offset_at(Date::now()).min(zone.offset_at(Date::now() + half_year)) as i32)
        }),
    ],
    ..Class::EMPTY
};

/// Such as `zh_CN`.
pub(super) struct LocaleName(pub String);

impl Object for LocaleName {
    fn class(&self) -> &'static Class {
        &LOCALE
    }

    fn text(&self, _: &Env) -> String {
        self.0.clone()
    }
}

fn locale(tag: &str) -> Try<Java> {
    Ok(Java::object(LocaleName(tag.trim_end_matches('_').into())))
}

static LOCALE: Class = Class {
    name: "java.util.Locale",
    new: Some(|call| {
        locale(&format!(
            "{}_{}",
            call.text(0)?.to_lowercase(),
            call.optional_text(1)?.unwrap_or_default().to_uppercase()
        ))
    }),
    constants: &[
        ("ENGLISH ROOT", |_| locale("en")),
        ("CHINESE", |_| locale("zh")),
        ("JAPANESE", |_| locale("ja")),
        ("GERMAN", |_| locale("de")),
        ("FRENCH", |_| locale("fr")),
        ("ITALIAN", |_| locale("it")),
        ("US", |_| locale("en_US")),
        ("UK", |_| locale("en_GB")),
        ("CHINA SIMPLIFIED_CHINESE PRC", |_| locale("zh_CN")),
        ("TAIWAN TRADITIONAL_CHINESE", |_| locale("zh_TW")),
        ("JAPAN", |_| locale("ja_JP")),
        ("GERMANY", |_| locale("de_DE")),
        ("FRANCE", |_| locale("fr_FR")),
        ("ITALY", |_| locale("it_IT")),
    ],
    statics: &[("getDefault", |call| locale(&call.env.conventions().locale))],
    methods: &[
        ("getLanguage", |call| ok(call.this.text(call.env).split('_').next())),
        ("getCountry", |call| ok(call.this.text(call.env).split('_').nth(1).unwrap_or_default())),
    ],
    ..Class::EMPTY
};
