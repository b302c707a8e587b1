//! Functions of dates and times.

use samovar_runtime::prelude::*;
use samovar_values::Civil;

use super::{Arguments, Cell, Function};
use crate::jdk::{Calendar, Date};

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    ("NOW", |_| Ok(Cell::Date(Date::now()))),
    ("TODAY", |all| Ok(instant(all, &today(all)))),
    ("YESTERDAY", |all| Ok(instant(all, &Civil::from_days(today(all).days() - 1)))),
    ("DATE", |all| Ok(instant(all, &Civil::date(all.whole(0)? as i32, all.whole(1)? as i32, all.whole(2)? as i32)))),
    ("TIME", |all| {
        Ok(instant(
            all,
            &Civil {
                hour: all.whole(0)? as i32,
                minute: all.whole(1)? as i32,
                second: all.whole(2)? as i32,
                ..Civil::date(1900, 1, 1)
            },
        ))
    }),
    ("DATEVALUE", |all| Ok(instant(all, &all.date(0)?.start_of_day()))),
    ("DATETIMEVALUE", |all| Ok(instant(all, &all.date(0)?))),
    ("YEAR", |all| part(all.date(0)?.year_of_era())),
    ("MONTH", |all| part(all.date(0)?.month)),
    ("DAY", |all| part(all.date(0)?.day)),
    ("HOUR", |all| part(all.date(0)?.hour)),
    ("MINUTE", |all| part(all.date(0)?.minute)),
    ("SECOND", |all| part(all.date(0)?.second)),
    ("WEEKDAY", |all| match (all.whole_or(1, 1)?, all.date(0)?.weekday()) {
        (1, day) => part(day + 1),
        (2, day) => part((day + 6) % 7 + 1),
        (3, day) => part((day + 6) % 7),
        _ => Err(Error::new("the kind of week is 1, 2 or 3")),
    }),
    ("DAYS", |all| Ok((all.date(1)?.days() - all.date(0)?.days()).into())),
    ("DATEDIF", difference),
];

fn part(number: i32) -> Result<Cell> {
    Ok(i64::from(number).into())
}

fn today(all: &Arguments) -> Civil {
    all.env.zone.civil(Date::now()).start_of_day()
}

fn instant(all: &Arguments, fields: &Civil) -> Cell {
    Cell::Date(Calendar::instant(&all.env.zone, fields))
}

/// Whole years, months or days; `ym`, `md` and `yd` are what is left over of the second after the first.
fn difference(all: &Arguments) -> Result<Cell> {
    let one = all.date(0)?.start_of_day();
    let other = all.date(1)?.start_of_day();
    let (start, end, sign) = if one.days() <= other.days() { (one, other, 1) } else { (other, one, -1) };
    let months = i64::from(12 * (end.year - start.year) + end.month - start.month - i32::from(end.day < start.day));
    let days_after = |months| end.days() - start.plus_months(months).days();
    let count = match all.text(2)?.to_lowercase().as_str() {
        "y" => months / 12,
        "m" => months,
        "d" => days_after(0),
        "ym" => months % 12,
        "md" => days_after(months),
        "yd" => days_after(months / 12 * 12),
        other => return Err(Error::new(format_args!("the unit is y, m, d, ym, md or yd, and not [{other}]"))),
    };
    Ok((sign * count).into())
}
