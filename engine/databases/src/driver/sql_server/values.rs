//! Gives SQL Server's columns Kettle's types, and turns values from and into the driver's.

use std::borrow::Cow;

use samovar_runtime::{Error, Result};
use samovar_values::{
    BigDecimal, Field, Type, Value,
    bigdecimal::{RoundingMode, ToPrimitive},
};
use tiberius::{
    Column, ColumnData, ColumnType, Row, ToSql,
    numeric::Numeric,
    time::{Date, DateTime, DateTime2, Time},
};

use crate::{
    clock::{Clock, Wall},
    driver::{
        TimeFields,
        collector::{self, Collector, Decoded, decimal_field, integer_field},
    },
};

/// The days from the years 1 and 1900 to 1970, and from the year 1 to the end of 9999.
const SINCE_YEAR_1: i64 = 719_162;
const SINCE_1900: i64 = 25_567;
const LAST_DAY: i64 = 3_652_058;

/// The first day of a `datetime`, 1 January 1753, counted from 1900. It counts time in 300ths of a second.
const FIRST_OLD_DAY: i64 = -53_690;
const TICKS: i64 = 300;

const DIGITS: i64 = 38;

/// The driver gives money as a double, which from here on cannot tell its four decimals.
const INEXACT_MONEY: f64 = (1_u64 << 39) as f64;

/// What the server says of a column when asked; its results do not tell the driver.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// -1 for `max`.
    pub bytes: i32,
    pub precision: i32,
    pub scale: i32,
}

pub(super) fn collector(columns: &[Column], sizes: &[Size], times: &TimeFields) -> Collector {
    let size = |index| sizes.get(index).copied().filter(|_| sizes.len() == columns.len());
    Collector::new(columns.iter().enumerate().map(|(index, it)| field(it.name(), it.column_type(), size(index), times)))
}

fn field(name: &str, kind: ColumnType, size: Option<Size>, times: &TimeFields) -> Field {
    let plain = |kind| Field::new(name, kind);
    let length = |width| size.map_or(-1, |size| if size.bytes < 0 { i32::MAX } else { size.bytes / width });
    let Size { precision, scale, .. } = size.unwrap_or_default();
    let decimals = size.map_or(7, |size| size.scale);
    match kind {
        ColumnType::Bit | ColumnType::Bitn => plain(Type::Boolean),
        ColumnType::Int1 => integer_field(name, 2),
        ColumnType::Int2 => integer_field(name, 4),
        ColumnType::Int4 | ColumnType::Null => integer_field(name, 9),
        ColumnType::Int8 | ColumnType::Intn => integer_field(name, 15),
        ColumnType::Float4 | ColumnType::Float8 | ColumnType::Floatn => plain(Type::Number),
        ColumnType::Money4 => decimal_field(name, 10, 4),
        ColumnType::Money => decimal_field(name, if precision == 10 { 10 } else { 19 }, 4),
        ColumnType::Decimaln | ColumnType::Numericn => decimal_field(name, precision, scale),
        ColumnType::Daten => times.date(name, 0),
        ColumnType::Timen => times.time(name, decimals),
        ColumnType::Datetime | ColumnType::Datetime4 | ColumnType::Datetimen => times.timestamp(name, scale),
        ColumnType::Datetime2 => times.timestamp(name, decimals),
        ColumnType::BigVarBin | ColumnType::BigBinary | ColumnType::Image | ColumnType::Udt => plain(Type::Binary),
        ColumnType::BigVarChar | ColumnType::BigChar => plain(Type::String).with_size(length(1), -1),
        ColumnType::NVarchar | ColumnType::NChar => plain(Type::String).with_size(length(2), -1),
        ColumnType::Text | ColumnType::NText | ColumnType::Xml => plain(Type::String).with_size(i32::MAX, -1),
        ColumnType::Guid => plain(Type::String).with_size(36, -1),
        ColumnType::DatetimeOffsetn | ColumnType::SSVariant => plain(Type::String),
    }
}

pub(super) fn push(rows: &mut Collector, row: &Row, clock: &Clock) -> Result<()> {
    if row.len() != rows.layout.len() {
        return Err(Error::new("the results of the query differ in their columns"));
    }
    let mut size = 0;
    for (column, (_, cell)) in row.cells().enumerate() {
        size += match cell {
            ColumnData::String(Some(text)) => text.len(),
            ColumnData::Binary(Some(bytes)) => bytes.len(),
            _ => 0,
        };
        rows.push(column, decode(cell, rows.layout[column].kind, clock))?;
    }
    rows.end_row(size);
    Ok(())
}

fn decode<'a>(cell: &'a ColumnData, kind: Type, clock: &Clock) -> Decoded<'a> {
    let number = |text: String| if kind.is_numeric() { collector::number(&text, kind) } else { Ok(text.into()) };
    let time = |wall: Wall| if kind.is_temporal() { clock.read(wall, kind) } else { Ok(wall.text().into()) };
    let value = match cell {
        ColumnData::U8(Some(value)) => number(value.to_string())?,
        ColumnData::I16(Some(value)) => number(value.to_string())?,
        ColumnData::I32(Some(value)) if kind == Type::Integer => i64::from(*value).into(),
        ColumnData::I64(Some(value)) if kind == Type::Integer => (*value).into(),
        ColumnData::I32(Some(value)) => number(value.to_string())?,
        ColumnData::I64(Some(value)) => number(value.to_string())?,
        ColumnData::F32(Some(value)) => number(value.to_string())?,
        ColumnData::F64(Some(value)) if kind == Type::Number => (*value).into(),
        ColumnData::F64(Some(value)) if kind == Type::BigNumber && value.abs() >= INEXACT_MONEY => {
            return Err(format!(
                "the money value {value:.0} has too many digits; cast it to decimal(19, 4) in the query"
            ));
        }
        ColumnData::F64(Some(value)) if kind == Type::BigNumber => number(format!("{value:.4}"))?,
        ColumnData::F64(Some(value)) => number(value.to_string())?,
        ColumnData::Numeric(Some(value)) => {
            number(BigDecimal::new(value.value().into(), value.scale().into()).to_plain_string())?
        }
        ColumnData::Bit(Some(flag)) if kind == Type::Boolean => (*flag).into(),
        ColumnData::Bit(Some(flag)) => number(u8::from(*flag).to_string())?,
        ColumnData::String(Some(text)) => Value::String(Cow::Borrowed(text)),
        ColumnData::Guid(Some(id)) => id.to_string().to_uppercase().into(),
        ColumnData::Xml(Some(xml)) => xml.to_string().into(),
        ColumnData::Binary(Some(bytes)) if kind == Type::Binary => Value::Binary(Cow::Borrowed(bytes)),
        ColumnData::Binary(Some(bytes)) => hex::encode_upper(bytes).into(),
        ColumnData::DateTime(Some(it)) => {
            let millis = (i64::from(it.seconds_fragments()) * 1000 + TICKS / 2) / TICKS;
            time(Wall::from_micros(((i64::from(it.days()) - SINCE_1900) * Wall::DAY * 1000 + millis) * 1000))?
        }
        ColumnData::SmallDateTime(Some(it)) => time(Wall {
            seconds: (i64::from(it.days()) - SINCE_1900) * Wall::DAY + i64::from(it.seconds_fragments()) * 60,
            nanos: 0,
        })?,
        ColumnData::Date(Some(date)) => time(wall(Some(*date), Time::new(0, 0)))?,
        ColumnData::Time(Some(of_day)) => time(wall(None, *of_day))?,
        ColumnData::DateTime2(Some(it)) => time(wall(Some(it.date()), it.time()))?,
        ColumnData::DateTimeOffset(Some(it)) => {
            let utc = wall(Some(it.datetime2().date()), it.datetime2().time());
            let minutes = i64::from(it.offset());
            let local = Wall { seconds: utc.seconds + minutes * 60, ..utc }.text();
            format!(
                "{local} {}{:02}:{:02}",
                if minutes < 0 { '-' } else { '+' },
                minutes.abs() / 60,
                minutes.abs() % 60
            )
            .into()
        }
        _ => Value::Null,
    };
    if value.is_null() || value.kind() == kind {
        Ok(value)
    } else {
        Err(format!("a {} came where the first result had a {kind}", value.kind()))
    }
}

fn wall(date: Option<Date>, time: Time) -> Wall {
    let nanos = time.increments() * 10_u64.pow(9 - u32::from(time.scale().min(9)));
    let days = date.map_or(0, |date| i64::from(date.days()) - SINCE_YEAR_1);
    Wall { seconds: days * Wall::DAY + (nanos / 1_000_000_000) as i64, nanos: (nanos % 1_000_000_000) as u32 }
}

pub(super) struct Parameter<'a>(ColumnData<'a>);

impl ToSql for Parameter<'_> {
    fn to_sql(&self) -> ColumnData<'_> {
        self.0.clone()
    }
}

/// `old_dates` sends a `datetime` where that can hold the value, as jTDS does, and not a `datetime2`.
pub(super) fn parameter<'a>(
    value: Value<'a>,
    kind: Type,
    clock: &Clock,
    old_dates: bool,
) -> Result<Parameter<'a>, String> {
    Ok(Parameter(match value {
        Value::String(text) => ColumnData::String(Some(text)),
        Value::Binary(bytes) => ColumnData::Binary(Some(bytes)),
        Value::Integer(number) => ColumnData::I64(Some(number)),
        Value::Number(number) if number.is_finite() => ColumnData::F64(Some(number)),
        Value::Number(number) => return Err(format!("SQL Server has no number {number}")),
        Value::BigNumber(number) => ColumnData::Numeric(Some(numeric(&number)?)),
        Value::Boolean(flag) => ColumnData::Bit(Some(flag)),
        Value::Date(_) | Value::Timestamp(_) => time(clock.write(&value).0, old_dates)?,
        Value::Null => match kind {
            Type::None | Type::String => ColumnData::String(None),
            Type::Binary => ColumnData::Binary(None),
            Type::Integer => ColumnData::I64(None),
            Type::Number => ColumnData::F64(None),
            Type::BigNumber => ColumnData::Numeric(None),
            Type::Boolean => ColumnData::Bit(None),
            Type::Date | Type::Timestamp if old_dates => ColumnData::DateTime(None),
            Type::Date | Type::Timestamp => ColumnData::DateTime2(None),
        },
    }))
}

fn numeric(number: &BigDecimal) -> Result<Numeric, String> {
    let whole_digits = (number.digits() as i64 - number.fractional_digit_count()).max(1);
    let scale = number.fractional_digit_count().min(DIGITS - whole_digits).max(0);
    let digits = (whole_digits <= DIGITS)
        .then(|| number.with_scale_round(scale, RoundingMode::HalfUp).into_bigint_and_scale().0.to_i128());
    let digits = digits.flatten().filter(|digits| digits.unsigned_abs() < 10_u128.pow(DIGITS as u32));
    digits
        .map(|digits| Numeric::new_with_scale(digits, scale as u8))
        .ok_or_else(|| format!("{number} is too large for SQL Server"))
}

fn time(wall: Wall, old_dates: bool) -> Result<ColumnData<'static>, String> {
    let days = wall.seconds.div_euclid(Wall::DAY);
    let seconds = wall.seconds.rem_euclid(Wall::DAY);
    if !(0..=LAST_DAY).contains(&(days + SINCE_YEAR_1)) {
        return Err(format!("the year {} is out of range", wall.civil().year));
    }
    let ticks = seconds * TICKS + (i64::from(wall.nanos) * TICKS + 500_000_000) / 1_000_000_000;
    if old_dates
        && days + SINCE_1900 >= FIRST_OLD_DAY
        && wall.nanos.is_multiple_of(1_000_000)
        && ticks < Wall::DAY * TICKS
    {
        return Ok(ColumnData::DateTime(Some(DateTime::new((days + SINCE_1900) as i32, ticks as u32))));
    }
    let of_day = Time::new(seconds as u64 * 10_000_000 + u64::from(wall.nanos / 100), 7);
    Ok(ColumnData::DateTime2(Some(DateTime2::new(Date::new((days + SINCE_YEAR_1) as u32), of_day))))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent_and_read(value: Value<'static>, old_dates: bool) -> Value<'static> {
        let clock = Clock::named("Asia/Shanghai");
        let kind = value.kind();
        decode(&parameter(value, kind, &clock, old_dates).unwrap().0, kind, &clock).unwrap().into_owned()
    }

    #[test]
    fn values_come_back_as_they_were_sent() {
        let big = |text: &str| Value::BigNumber(text.parse().unwrap());
        for value in [
            Value::Date(1_709_600_400_003),
            Value::Date(-30_000_000_000_000),
            Value::Timestamp(1_709_600_400_123_456_700),
            big("-12345678901234567890.120"),
            big("0.001"),
        ] {
            assert_eq!(sent_and_read(value.clone(), true), value);
            assert_eq!(sent_and_read(value.clone(), false), value);
        }
        assert_eq!(sent_and_read(big(&format!("1.{}", "6".repeat(50))), false), big(&format!("1.{}7", "6".repeat(36))));
        assert!(numeric(&"1e38".parse().unwrap()).unwrap_err().contains("too large"));
    }

    #[test]
    fn days_count_from_the_servers_own_epochs() {
        let wall = Wall::parse("2024-03-05 10:00:00").unwrap();
        assert_eq!(time(wall, true).unwrap(), ColumnData::DateTime(Some(DateTime::new(45_354, 10_800_000))));
        let newer = DateTime2::new(Date::new(738_949), Time::new(360_000_000_000, 7));
        assert_eq!(time(wall, false).unwrap(), ColumnData::DateTime2(Some(newer)));
    }
}
