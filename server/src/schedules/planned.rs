//! The planned time in a schedule's parameters: `${planned}`, `${planned:yyyy-MM-dd}`, `${planned-1d:yyyyMMdd}`.

use std::sync::LazyLock;

use jiff::Span;
use jiff::tz::TimeZone;
use regex::Regex;
use samovar_runtime::values::{Conventions, Field, Formatter, Type, Value};

use crate::runs::Params;
use crate::{Error, Result, Time};

const OPENING: &str = "${planned";
const DEFAULT_MASK: &str = "yyyy-MM-dd HH:mm:ss";

pub(crate) static PLANNED_TIME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{planned([-+ ][^:}]*)?(?::([^}]*))?\}").expect("valid"));

fn shift(text: &str) -> Option<Span> {
    let unit = text.chars().last()?;
    let count = text.strip_suffix(unit)?.parse::<i64>().ok()?;
    let span = Span::new();
    match unit {
        'y' => span.try_years(count).ok(),
        'M' => span.try_months(count).ok(),
        'w' => span.try_weeks(count).ok(),
        'd' => span.try_days(count).ok(),
        'h' => span.try_hours(count).ok(),
        'm' => span.try_minutes(count).ok(),
        's' => span.try_seconds(count).ok(),
        _ => None,
    }
}

/// Days and months move on the calendar of the zone, so `-1d` is the same hour also when the clocks have changed.
fn spelt(shifts: &str, mask: &str, planned: Time, zone: &TimeZone) -> Result<String> {
    let unclear =
        || Error::invalid("params", format!("{shifts:?} is no shift such as -1d; the units are y M w d h m s"));
    let compact = shifts.replace(' ', "");
    let moved = compact
        .split_inclusive(char::is_alphabetic)
        .try_fold(planned.timestamp().to_zoned_datetime(zone.clone()), |time, text| {
            time.checked_add(shift(text)?).ok()
        });
    let field = Field { zone: Some(zone.clone()), ..Field::new("planned", Type::Date).with_mask(mask) };
    let formatter = Formatter::new(&field, &Conventions::from_variables(|_| None));
    let date = Value::Date(moved.ok_or_else(unclear)?.timestamp().as_millisecond());
    Ok(formatter.map_err(|error| Error::invalid("params", error))?.text(&date).unwrap_or_default())
}

pub(super) fn is_in(params: &Params) -> bool {
    params.0.values().any(|value| value.contains(OPENING))
}

pub(crate) fn with_planned_time(params: &Params, planned: Time, zone: &TimeZone) -> Result<Params> {
    let mut params = params.clone();
    for value in params.0.values_mut().filter(|value| value.contains(OPENING)) {
        for found in PLANNED_TIME.captures_iter(&value.clone()) {
            let part = |index, default| found.get(index).map_or(default, |part| part.as_str());
            *value = value.replacen(&found[0], &spelt(part(1, ""), part(2, DEFAULT_MASK), planned, zone)?, 1);
        }
    }
    Ok(params)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_planned_time_is_shifted_in_its_zone() {
        let planned = "2026-02-28T17:00Z".parse::<jiff::Timestamp>().unwrap().into();
        let filled = |text: &str| {
            let params = Params([("A".to_owned(), text.to_owned())].into());
            with_planned_time(&params, planned, &TimeZone::get("Asia/Shanghai").unwrap()).map(|it| it.0["A"].clone())
        };
        assert_eq!(filled("${planned} ${planned_by}").unwrap(), "2026-03-01 01:00:00 ${planned_by}");
        assert_eq!(filled("t_${planned-1d:yyyyMMdd}/${planned+1M-2h:MM-dd HH:mm}").unwrap(), "t_20260228/03-31 23:00");
        assert!(filled("${planned-1x}").is_err() && filled("${planned:qq}").is_err());
    }
}
