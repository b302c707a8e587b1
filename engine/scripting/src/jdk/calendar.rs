//! `Calendar` and `GregorianCalendar`.

use std::{
    cell::{Cell, RefCell},
    cmp::Ordering,
};

use samovar_values::{Civil, DAY_MILLIS, Locale, NANOS_PER_MILLI, Value, Weeks, Zone};

use super::{
    Call, Class, Date, Env, Java, Object, Style, Thrown, Try,
    dates::{LocaleName, ZoneName},
    ok, throw,
    time::Temporal,
};

/// Java's names for the fields, in the order of their numbers.
const FIELDS: [&str; 15] = [
    "ERA",
    "YEAR",
    "MONTH",
    "WEEK_OF_YEAR",
    "WEEK_OF_MONTH",
    "DAY_OF_MONTH",
    "DAY_OF_YEAR",
    "DAY_OF_WEEK",
    "DAY_OF_WEEK_IN_MONTH",
    "AM_PM",
    "HOUR",
    "HOUR_OF_DAY",
    "MINUTE",
    "SECOND",
    "MILLISECOND",
];
const MONTHS: &str = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER";
const WEEKDAYS: &str = "SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY";
/// The styles of a field's name.
const SHORT: i32 = 1;
const LONG: i32 = 2;
/// Far beyond any real date, and far from overflowing.
const MAX_YEAR: i32 = 1_000_000;

#[derive(Clone)]
pub(crate) struct Calendar {
    millis: Cell<i64>,
    /// Fields that were set and not yet read: as in Java, the 31st may be put into February and then mended.
    pending: Cell<Option<Civil>>,
    week: Cell<Week>,
    zone: RefCell<Zone>,
    weeks: Cell<Weeks>,
}

/// Java uses a weekday only together with a week. A calendar that was made from a date has none until it is read.
#[derive(Clone, Copy)]
enum Week {
    Known,
    Unknown { weekday: Option<i32>, week: Option<(&'static str, i32)> },
}

impl Calendar {
    pub fn at(millis: i64, env: &Env) -> Self {
        let weeks = env.conventions().symbols().weeks.into();
        let week = Week::Known.into();
        Self { millis: millis.into(), pending: Cell::default(), week, zone: env.zone.clone().into(), weeks }
    }

    /// The instant of fields that may be out of their ranges.
    pub fn instant(zone: &Zone, fields: &Civil) -> i64 {
        let months = i64::from(fields.month.clamp(-MAX_YEAR, MAX_YEAR)) - 1;
        let month = Civil::date(fields.year.clamp(-MAX_YEAR, MAX_YEAR), 1, 1).plus_months(months);
        let parts = [
            (fields.day.saturating_sub(1), DAY_MILLIS),
            (fields.hour, 3_600_000),
            (fields.minute, 60_000),
            (fields.second, 1000),
            (fields.milli, 1),
        ];
        zone.to_instant(month.millis() + parts.iter().map(|(count, unit)| i64::from(*count) * unit).sum::<i64>())
    }

    /// From arguments that give the year since `era`, the month from 0, the day, and perhaps the time.
    pub fn civil_of(call: &Call, era: i32) -> Try<Civil> {
        let day = Civil::date(call.int(0)?.saturating_add(era), call.int(1)?.saturating_add(1), call.int(2)?);
        Ok(Civil { hour: call.int_or(3, 0)?, minute: call.int_or(4, 0)?, second: call.int_or(5, 0)?, ..day })
    }

    pub fn millis(&self) -> i64 {
        self.week.set(Week::Known);
        self.pending.take().inspect(|fields| self.millis.set(Self::instant(&self.zone.borrow(), fields)));
        self.millis.get()
    }

    pub fn civil(&self) -> Civil {
        let millis = self.millis();
        self.zone.borrow().civil(millis)
    }

    fn set_millis(&self, millis: i64) {
        self.week.set(Week::Known);
        self.pending.set(None);
        self.millis.set(millis);
    }

    pub fn get(&self, field: &str) -> Try<i32> {
        let civil = self.civil();
        Ok(match field {
            "ERA" => i32::from(civil.year > 0),
            "YEAR" => civil.year_of_era(),
            "MONTH" => civil.month - 1,
            "WEEK_OF_YEAR" => self.weeks.get().of_year(&civil).1,
            "WEEK_OF_MONTH" => self.weeks.get().of_month(&civil),
            "DAY_OF_MONTH" => civil.day,
            "DAY_OF_YEAR" => civil.day_of_year(),
            "DAY_OF_WEEK" => civil.weekday() + 1,
            "DAY_OF_WEEK_IN_MONTH" => (civil.day - 1) / 7 + 1,
            "AM_PM" => civil.hour / 12,
            "HOUR" => civil.hour % 12,
            "HOUR_OF_DAY" => civil.hour,
            "MINUTE" => civil.minute,
            "SECOND" => civil.second,
            "MILLISECOND" => civil.milli,
            other => return Err(Thrown::unsupported(format_args!("Calendar.{other} here"))),
        })
    }

    /// Keeps a week or a weekday until the other is there too.
    fn set_in_unknown_week(&self, weekday: Option<i32>, week: Option<(&'static str, i32)>) -> Try<()> {
        let (Some(weekday), Some((field, number))) = (weekday, week) else {
            self.week.set(Week::Unknown { weekday, week });
            return Ok(());
        };
        self.week.set(Week::Known);
        self.set(field, number)?;
        self.set("DAY_OF_WEEK", weekday)
    }

    pub fn set(&self, field: &'static str, value: i32) -> Try<()> {
        match (field, self.week.get()) {
            ("DAY_OF_WEEK", Week::Unknown { week, .. }) => return self.set_in_unknown_week(Some(value), week),
            ("WEEK_OF_YEAR" | "WEEK_OF_MONTH" | "DAY_OF_WEEK_IN_MONTH", Week::Unknown { weekday, .. }) => {
                return self.set_in_unknown_week(weekday, Some((field, value)));
            }
            _ => {}
        }
        let mut fields = self.pending.get().unwrap_or_else(|| self.civil());
        match field {
            "YEAR" => fields.year = value,
            "MONTH" => fields.month = value.saturating_add(1),
            "DAY_OF_MONTH" => fields.day = value,
            "DAY_OF_YEAR" => (fields.month, fields.day) = (1, value),
            "HOUR" => fields.hour = value.saturating_add(fields.hour / 12 * 12),
            "HOUR_OF_DAY" => fields.hour = value,
            "MINUTE" => fields.minute = value,
            "SECOND" => fields.second = value,
            "MILLISECOND" => fields.milli = value,
            "DAY_OF_WEEK" => {
                let in_week = |day: i32| (day % 7 - 1 - self.weeks.get().first_day).rem_euclid(7);
                return self.add(field, in_week(value) - in_week(self.get(field)?));
            }
            _ => return self.add(field, value.saturating_sub(self.get(field)?)),
        }
        self.pending.set(Some(fields));
        Ok(())
    }

    pub fn add(&self, field: &str, amount: i32) -> Try<()> {
        let civil = self.civil();
        let amount = i64::from(amount);
        let months = |count: i64| {
            self.zone.borrow().instant(&civil.plus_months(count.clamp(-i64::from(MAX_YEAR), MAX_YEAR.into())))
        };
        let days = |count: i64| self.zone.borrow().to_instant(civil.millis() + count * DAY_MILLIS);
        self.set_millis(match field {
            "YEAR" => months(12 * amount),
            "MONTH" => months(amount),
            "WEEK_OF_YEAR" | "WEEK_OF_MONTH" | "DAY_OF_WEEK_IN_MONTH" => days(7 * amount),
            "DAY_OF_MONTH" | "DAY_OF_YEAR" | "DAY_OF_WEEK" => days(amount),
            "AM_PM" => self.millis() + amount * DAY_MILLIS / 2,
            "HOUR" | "HOUR_OF_DAY" => self.millis() + amount * 3_600_000,
            "MINUTE" => self.millis() + amount * 60_000,
            "SECOND" => self.millis() + amount * 1000,
            "MILLISECOND" => self.millis() + amount,
            other => return Err(Thrown::unsupported(format_args!("adding to Calendar.{other}"))),
        });
        Ok(())
    }

    fn maximum(&self, field: &str) -> Try<i32> {
        let civil = self.civil();
        Ok(match field {
            "DAY_OF_MONTH" => civil.last_day_of_month(),
            "DAY_OF_YEAR" => Civil::date(civil.year, 12, 31).day_of_year(),
            "WEEK_OF_MONTH" => {
                self.weeks.get().of_month(&Civil::date(civil.year, civil.month, civil.last_day_of_month()))
            }
            "WEEK_OF_YEAR" => {
                let week_of = |day| self.weeks.get().of_year(&Civil::date(civil.year, 12, day)).1;
                week_of(31).max(week_of(24))
            }
            "DAY_OF_WEEK" => 7,
            "ERA" | "AM_PM" => 1,
            "MONTH" | "HOUR" => 11,
            "HOUR_OF_DAY" => 23,
            "MINUTE" | "SECOND" => 59,
            "MILLISECOND" => 999,
            other => return Err(Thrown::unsupported(format_args!("the maximum of Calendar.{other}"))),
        })
    }
}

impl Object for Calendar {
    fn class(&self) -> &'static Class {
        &CALENDAR
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        Some(self.millis().cmp(&other.get::<Self>()?.millis()))
    }
}

pub(super) static CLASSES: &[&Class] = &[&CALENDAR];

static CALENDAR: Class = Class {
    name: "java.util.GregorianCalendar",
    aliases: &["java.util.Calendar"],
    new: Some(new_calendar),
    constants: &[
        (
            "ERA YEAR MONTH WEEK_OF_YEAR WEEK_OF_MONTH DAY_OF_MONTH DAY_OF_YEAR DAY_OF_WEEK DAY_OF_WEEK_IN_MONTH",
            field_number,
        ),
        ("AM_PM HOUR HOUR_OF_DAY MINUTE SECOND MILLISECOND DATE", field_number),
        (MONTHS, |call| ok(MONTHS.split(' ').position(|name| name == call.name))),
        (WEEKDAYS, |call| ok(WEEKDAYS.split(' ').position(|name| name == call.name).map(|day| day + 1))),
        ("SHORT SHORT_FORMAT", |_| ok(SHORT)),
        ("LONG LONG_FORMAT", |_| ok(LONG)),
        ("AM PM", |call| ok(i32::from(call.name == "PM"))),
    ],
    statics: &[("getInstance", new_calendar)],
    methods: &[
        ("getTime", |call| Ok(Date::at(own(call)?.millis()))),
        ("setTime", |call| ok(own(call)?.set_millis(call.millis(0)?))),
        ("toInstant", |call| ok(Temporal::instant(i128::from(own(call)?.millis()) * NANOS_PER_MILLI)?)),
        ("getTimeInMillis", |call| ok(own(call)?.millis())),
        ("setTimeInMillis", |call| ok(own(call)?.set_millis(call.long(0)?))),
        ("get", |call| own(call)?.get(field(call)?).and_then(ok)),
        ("getDisplayName", display_name),
        ("set", set),
        ("add", |call| own(call)?.add(field(call)?, call.int(1)?).and_then(ok)),
        ("clear", |call| {
            if call.count() == 0 {
                ok(own(call)?.pending.set(Some(Civil::date(1970, 1, 1))))
            } else {
                match field(call)? {
                    "YEAR" => own(call)?.set("YEAR", 1970).and_then(ok),
                    field @ ("MONTH" | "MINUTE" | "SECOND" | "MILLISECOND") => own(call)?.set(field, 0).and_then(ok),
                    // Java works a day or an hour out again from the other fields that tell it.
                    _ => ok(()),
                }
            }
        }),
        ("getActualMaximum", |call| own(call)?.maximum(field(call)?).and_then(ok)),
        ("getActualMinimum", |call| {
            let field = field(call)?;
            ok(i32::from(["YEAR", "DAY_OF", "WEEK_OF_YEAR"].iter().any(|start| field.starts_with(start))))
        }),
        ("getFirstDayOfWeek", |call| ok(own(call)?.weeks.get().first_day + 1)),
        ("setFirstDayOfWeek", |call| {
            ok(own(call)?.weeks.set(Weeks { first_day: call.int(0)?.clamp(1, 7) - 1, ..own(call)?.weeks.get() }))
        }),
        ("setMinimalDaysInFirstWeek", |call| {
            ok(own(call)?.weeks.set(Weeks { minimal_days: call.int(0)?.clamp(1, 7), ..own(call)?.weeks.get() }))
        }),
        ("setTimeZone", |call| ok(drop(own(call)?.zone.replace(call.object::<ZoneName>(0)?.zone(call.env))))),
        ("before", |call| ok(call.this.compare(call.arg(0)?) == Some(Ordering::Less))),
        ("after", |call| ok(call.this.compare(call.arg(0)?) == Some(Ordering::Greater))),
        ("clone", |call| Ok(Java::object(own(call)?.clone()))),
    ],
    ..Class::EMPTY
};

fn own<'a>(call: &Call<'a>) -> Try<&'a Calendar> {
    call.own()
}

fn field_number(call: &Call) -> Try<Java> {
    ok(FIELDS.iter().position(|name| *name == call.name).unwrap_or(5))
}

fn field(call: &Call) -> Try<&'static str> {
    Ok(FIELDS[call.position(0, FIELDS.len())?])
}

/// Null for a field whose values have no names.
fn display_name(call: &Call) -> Try<Java> {
    let mask = match (field(call)?, call.int(1)?) {
        (_, style) if style < SHORT => return throw("IllegalArgumentException", format_args!("{style} is no style")),
        (field, _) if !["MONTH", "DAY_OF_WEEK", "AM_PM", "ERA"].contains(&field) => return Ok(Java::Null),
        (_, style) if style > LONG => {
            return throw("IllegalArgumentException", "the style is Calendar.SHORT or Calendar.LONG");
        }
        ("MONTH", SHORT) => "MMM",
        ("MONTH", _) => "MMMM",
        ("DAY_OF_WEEK", SHORT) => "EEE",
        ("DAY_OF_WEEK", _) => "EEEE",
        ("AM_PM", _) => "a",
        _ => "G",
    };
    let style = Style { locale: call.object::<LocaleName>(2)?.0.as_str(), zone: "UTC", ..Style::mask(mask) };
    call.env.format(&Value::Date(own(call)?.civil().millis()), style).and_then(ok)
}

fn new_calendar(call: &Call) -> Try<Java> {
    let calendar = Calendar::at(Date::now(), call.env);
    for argument in call.args {
        argument.get::<ZoneName>().inspect(|name| _ = calendar.zone.replace(name.zone(call.env)));
        argument.get::<LocaleName>().inspect(|name| calendar.weeks.set(Locale::of(&name.0).weeks));
    }
    if call.count() >= 3 {
        calendar.pending.set(Some(Calendar::civil_of(call, 0)?));
        calendar.week.set(Week::Unknown { weekday: None, week: None });
    }
    Ok(Java::object(calendar))
}

fn set(call: &Call) -> Try<Java> {
    if call.count() == 2 {
        return own(call)?.set(field(call)?, call.int(1)?).and_then(ok);
    }
    let fields = ["YEAR", "MONTH", "DAY_OF_MONTH", "HOUR_OF_DAY", "MINUTE", "SECOND"].into_iter().take(call.count());
    fields.enumerate().try_for_each(|(index, field)| own(call)?.set(field, call.int(index)?)).and_then(ok)
}
