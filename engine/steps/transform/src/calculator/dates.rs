//! Calculations on dates, in the running zone.

use samovar_runtime::{
    prelude::*,
    values::{Civil, DAY_MILLIS, Weeks, Zone, jiff::tz::TimeZone},
};

use super::{
    function::Function,
    operation::{Operand, Operation},
};

pub fn operation(function: Function, has_c: bool, conventions: &Conventions) -> Option<Operation> {
    use Function::*;
    let zone = Zone::new(&conventions.zone);
    let weeks = conventions.symbols().weeks;
    Some(match function {
        YearOfDate => part(zone, |date| date.year_of_era()),
        QuarterOfDate => part(zone, |date| (date.month + 2) / 3),
        MonthOfDate => part(zone, |date| date.month),
        DayOfYear => part(zone, |date| date.day_of_year()),
        DayOfMonth => part(zone, |date| date.day),
        DayOfWeek => part(zone, |date| date.weekday() + 1),
        WeekOfYear => part(zone, move |date| weeks.of_year(&date).1),
        WeekOfYearIso8601 => part(zone, |date| Weeks::ISO.of_year(&date).1),
        YearOfDateIso8601 => part(zone, |date| Weeks::ISO.of_year(&date).0),
        HourOfDay => part(zone, |date| date.hour),
        MinuteOfHour => part(zone, |date| date.minute),
        SecondOfMinute => part(zone, |date| date.second),
        AddTimeToDate => add_time(has_c, conventions.clone()),
        RemoveTimeFromDate => Operation::on_integers([Type::Date], Type::Date, move |[date]| {
            Some(zone.instant(&zone.civil(date).start_of_day()))
        }),
        DateDiff => between(zone, |to, from| to.saturating_sub(from) / DAY_MILLIS),
        DateDiffHr => between(zone, |to, from| to.saturating_sub(from) / 3_600_000),
        DateDiffMn => between(zone, |to, from| to.saturating_sub(from) / 60_000),
        DateDiffSec => between(zone, |to, from| to.saturating_sub(from) / 1000),
        DateDiffMsec => between(zone, |to, from| to.saturating_sub(from)),
        DateWorkingDiff => {
            between(zone, |to, from| if from > to { -working_days(to, from) } else { working_days(from, to) })
        }
        _ => return Option::None,
    })
}

fn part(zone: Zone, pick: impl Fn(Civil) -> i32 + Send + Sync + 'static) -> Operation {
    Operation::on_integers([Type::Date], Type::Integer, move |[date]| Some(pick(zone.civil(date)).into()))
}

/// Measures on the wall clock.
fn between(zone: Zone, measure: impl Fn(i64, i64) -> i64 + Send + Sync + 'static) -> Operation {
    Operation::on_integers([Type::Date; 2], Type::Integer, move |[to, from]| {
        Some(measure(zone.to_local(to), zone.to_local(from)))
    })
}

/// Counts a day each time that the earlier date's time of day comes round.
fn working_days(from: i64, to: i64) -> i64 {
    // 1970 began three days after a Monday.
    let first = from.div_euclid(DAY_MILLIS) + 3;
    let before = |day: i64| day.div_euclid(7) * 5 + day.rem_euclid(7).min(5);
    before(first + to.saturating_sub(from) / DAY_MILLIS + 1) - before(first)
}

fn add_time(has_format: bool, conventions: Conventions) -> Operation {
    let parser = move |mask: &str| {
        Parser::new(
            &Field { zone: Some(TimeZone::UTC), ..Field::new("time", Type::Date).with_mask(mask) },
            &conventions,
        )
    };
    let usual = parser("HH:mm:ss");
    let add = move |date: Value, time: Value, format: Option<&str>| {
        let own = format.filter(|format| !format.is_empty()).map(&parser);
        let parser = own.as_ref().unwrap_or(&usual).as_ref().map_err(Clone::clone)?;
        Ok(match (date, parser.parse(time.as_str().unwrap_or_default())?) {
            (Value::Date(date), Value::Date(time)) => Value::Date(date.saturating_add(time)),
            (date, _) => date.into_owned(),
        })
    };
    let date = Operand::As(Type::Date);
    let text = Operand::As(Type::String);
    if has_format {
        Operation::with_nulls([date, text, text], Type::Date, move |[date, time, format]| {
            add(date, time, format.as_str())
        })
    } else {
        Operation::with_nulls([date, text], Type::Date, move |[date, time]| add(date, time, None))
    }
}
