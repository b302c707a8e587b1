//! Functions of dates, and between dates and texts.

use samovar_runtime::{Error, prelude::departures};
use samovar_values::{Civil, DAY_MILLIS, Type, Value};

use super::{strict, unless_null};
use crate::jdk::{Calendar, Call, Date, Java, Method, Style, Try, USUAL_DATE, throw};

pub(super) const FUNCTIONS: &[(&str, Method)] = &[
    ("year", |call| part(call, "YEAR")),
    ("month", |call| part(call, "MONTH")),
    ("week", |call| part(call, "WEEK_OF_YEAR")),
    ("quarter", |call| unless_null(call, 1, f64::NAN, || Ok(calendar(call)?.get("MONTH")? / 3 + 1))),
    ("getDayNumber", |call| {
        let field = [("m", "DAY_OF_MONTH"), ("w", "DAY_OF_WEEK"), ("wm", "DAY_OF_WEEK_IN_MONTH")]
            .into_iter()
            .find(|(code, _)| unit(call, 1).is_ok_and(|own| own == *code));
        part(call, field.map_or("DAY_OF_YEAR", |(_, field)| field))
    }),
    ("isDate", |call| strict(call, || Ok(call.millis(0).is_ok()))),
    ("isWorkingDay", |call| strict(call, || Ok(is_working_day(calendar(call)?.civil().days())))),
    ("getNextWorkingDay", |call| changed(call, |calendar| add_working_days(calendar, 1))),
    ("dateAdd", |call| changed(call, |calendar| add(call, calendar, &unit(call, 1)?, call.int(2)?))),
    ("truncDate", |call| changed(call, |calendar| truncate(calendar, call.position(1, 6)?))),
    ("dateDiff", |call| unless_null(call, 3, f64::NAN, || difference(call))),
    ("getFiscalDate", |call| strict(call, || fiscal(call))),
    ("date2str", |call| strict(call, || styled(call, |style| call.env.format(&Value::Date(call.millis(0)?), style)))),
    ("str2date", |call| strict(call, || styled(call, |style| call.env.parse(&call.text(0)?, Type::Date, style)))),
];

fn calendar(call: &Call) -> Try<Calendar> {
    Ok(Calendar::at(call.millis(0)?, call.env))
}

fn unit(call: &Call, index: usize) -> Try<String> {
    Ok(call.text(index)?.to_lowercase())
}

fn part(call: &Call, field: &str) -> Try<Java> {
    unless_null(call, 1, f64::NAN, || calendar(call)?.get(field))
}

fn changed(call: &Call, change: impl FnOnce(&Calendar) -> Try<()>) -> Try<Java> {
    strict(call, || calendar(call).and_then(|calendar| change(&calendar).map(|()| Date::at(calendar.millis()))))
}

/// By the arguments mask, language and zone.
fn styled<T>(call: &Call, work: impl FnOnce(Style<&str>) -> Try<T>) -> Try<T> {
    let mask = call.optional_text(1)?;
    let locale = call.optional_text(2)?.unwrap_or_default();
    let zone = call.optional_text(3)?.unwrap_or_default();
    let style = Style::of_kettle(mask.as_deref().unwrap_or(USUAL_DATE));
    work(Style { locale: &locale.to_lowercase(), zone: &zone, ..style })
}

fn is_working_day(day: i64) -> bool {
    (1..=5).contains(&Civil::from_days(day).weekday())
}

fn add_working_days(calendar: &Calendar, count: i32) -> Try<()> {
    let today = calendar.civil().days();
    let weeks = (count - 1).max(0) / 5;
    let last = (1..).filter(|ahead| is_working_day(today + ahead)).take((count - 5 * weeks).max(0) as usize).last();
    calendar.add("DAY_OF_MONTH", weeks.saturating_mul(7).saturating_add(last.unwrap_or(0) as i32))
}

fn add(call: &Call, calendar: &Calendar, unit: &str, amount: i32) -> Try<()> {
    let fields = [
        ("y", "YEAR"),
        ("m", "MONTH"),
        ("w", "WEEK_OF_YEAR"),
        ("d", "DAY_OF_MONTH"),
        ("hh", "HOUR"),
        ("mi", "MINUTE"),
        ("ss", "SECOND"),
    ];
    match fields.iter().find(|(code, _)| *code == unit) {
        Some((_, field)) => calendar.add(field, amount),
        None if unit == "wd" => add_working_days(calendar, amount),
        None => refuse_unit(call, unit),
    }
}

fn refuse_unit(call: &Call, unit: &str) -> Try<()> {
    let error = Error::new(format_args!("{} gets the unit [{unit}]", call.name));
    Ok(call.env.scope.refuse(&departures::UNKNOWN_DATE_UNIT, error)?)
}

fn truncate(calendar: &Calendar, level: usize) -> Try<()> {
    let fields =
        [("MILLISECOND", 0), ("SECOND", 0), ("MINUTE", 0), ("HOUR_OF_DAY", 0), ("DAY_OF_MONTH", 1), ("MONTH", 0)];
    fields[..=level].iter().try_for_each(|(field, least)| calendar.set(field, *least))
}

fn difference(call: &Call) -> Try<i64> {
    let start = call.env.zone.civil(call.millis(0)?);
    let end = call.env.zone.civil(call.millis(1)?);
    let elapsed = end.millis() - start.millis();
    let years = i64::from(end.year - start.year);
    Ok(match unit(call, 2)?.as_str() {
        "y" => years,
        "m" => 12 * years + i64::from(end.month - start.month),
        "w" => elapsed / (7 * DAY_MILLIS),
        "wd" => {
            let days = (elapsed.abs() + DAY_MILLIS - 1) / DAY_MILLIS;
            days / 7 * 5
                + (0..days % 7).filter(|back| is_working_day(end.days() - back * elapsed.signum())).count() as i64
        }
        "hh" => elapsed / 3_600_000,
        "mi" => elapsed / 60_000,
        "ss" => elapsed / 1000,
        other => {
            // Days are what dd or day is meant for.
            if !other.starts_with('d') {
                refuse_unit(call, other)?;
            }
            elapsed / DAY_MILLIS
        }
    })
}

/// The date as far into next year as it is past the `dd.MM.` on which the fiscal year starts.
fn fiscal(call: &Call) -> Try<Java> {
    let date = calendar(call)?.civil();
    let first_day =
        call.env.parse(&format!("{}{}", call.text(1)?, date.year), Type::Date, Style::mask("dd.MM.yyyy"))?;
    let Some(first_day) = first_day.get::<Date>() else {
        return throw("ParseException", "the fiscal year's start is no date");
    };
    let days = (call.millis(0)? - first_day.millis.get()) / DAY_MILLIS;
    Ok(Date::at(Calendar::instant(&call.env.zone, &Civil::date(date.year + 1, 1, 1 + days as i32))))
}
