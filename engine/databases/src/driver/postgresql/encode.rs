//! Writes Kettle's values for PostgreSQL: as text for parameters and arrays, and in binary for `COPY`.

use std::fmt::Write;

use bytes::{BufMut, BytesMut};
use samovar_values::{BigDecimal, Column, Type, Value};

use super::{EPOCH, oid};
use crate::{
    clock::{Clock, Wall},
    values::push_number,
};

/// The type that JDBC states for a parameter; 0 leaves it to the server.
pub(super) fn parameter_type(kind: Type, untyped_strings: bool) -> u32 {
    match kind {
        Type::None => 0,
        Type::String if untyped_strings => 0,
        Type::String => oid::VARCHAR,
        Type::Integer => oid::INT8,
        Type::Number => oid::FLOAT8,
        Type::BigNumber => oid::NUMERIC,
        Type::Boolean => oid::BOOL,
        Type::Binary => oid::BYTEA,
        Type::Date | Type::Timestamp => 0,
    }
}

pub(super) fn push_text(out: &mut String, value: &Value, clock: &Clock) {
    match value {
        Value::Null => {}
        Value::String(text) => out.push_str(text),
        Value::Boolean(value) => out.push(if *value { 't' } else { 'f' }),
        Value::Binary(bytes) => out.extend(["\\x", &hex::encode(bytes)]),
        Value::Date(_) | Value::Timestamp(_) => push_time(out, value, clock),
        number => push_number(out, number),
    }
}

/// Local time with its offset, which a column without a zone ignores.
fn push_time(out: &mut String, value: &Value, clock: &Clock) {
    if let Some(future) = Wall::of(value).infinite() {
        return out.push_str(if future { "infinity" } else { "-infinity" });
    }
    let (wall, offset) = clock.write(value);
    let is_before_christ = wall.push_text(out);
    let sign = if offset < 0 { '-' } else { '+' };
    let offset = offset.abs();
    _ = write!(out, "{sign}{:02}:{:02}:{:02}", offset / 3600, offset / 60 % 60, offset % 60);
    if is_before_christ {
        out.push_str(" BC");
    }
}

/// A whole column as the text of an array.
pub(super) fn array(column: &Column, clock: &Clock) -> String {
    let mut out = String::from("{");
    let mut element = String::new();
    for (row, value) in column.values().enumerate() {
        if row > 0 {
            out.push(',');
        }
        if value.is_null() {
            out.push_str("NULL");
            continue;
        }
        element.clear();
        push_text(&mut element, &value, clock);
        if element.contains(['"', '\\']) {
            element = element.replace('\\', "\\\\").replace('"', "\\\"");
        }
        out.extend(["\"", &element, "\""]);
    }
    out + "}"
}

/// Whether [`push_binary`] stores in a column of type `id` just what an `INSERT` of this column would.
pub(super) fn can_copy(column: &Column, id: u32) -> bool {
    let all_within = |low: i64, high: i64| matches!(column, Column::Integer(array) if array.iter().flatten().all(|value| (low..=high).contains(&value)));
    match (column.kind(), id) {
        (Type::Integer, oid::INT4) => all_within(i32::MIN.into(), i32::MAX.into()),
        (Type::Integer, oid::INT2) => all_within(i16::MIN.into(), i16::MAX.into()),
        (Type::Integer, oid::INT8 | oid::FLOAT8 | oid::NUMERIC)
        | (Type::Number, oid::FLOAT8)
        | (Type::BigNumber, oid::NUMERIC)
        | (Type::String, oid::TEXT | oid::VARCHAR | oid::BPCHAR)
        | (Type::Boolean, oid::BOOL)
        | (Type::Binary, oid::BYTEA)
        | (Type::Date | Type::Timestamp, oid::TIMESTAMP | oid::TIMESTAMPTZ | oid::DATE) => true,
        _ => false,
    }
}

#[inline]
pub(super) fn push_binary(out: &mut BytesMut, value: &Value, id: u32, clock: &Clock) {
    match (value, id) {
        (Value::Null, _) => out.put_i32(-1),
        (Value::String(text), _) => push_sized(out, text.as_bytes()),
        (Value::Binary(bytes), _) => push_sized(out, bytes),
        (Value::Boolean(value), _) => push_sized(out, &[(*value).into()]),
        (Value::Number(value), _) => push_sized(out, &value.to_be_bytes()),
        (Value::BigNumber(value), _) => push_numeric(out, value),
        (Value::Integer(value), oid::INT8) => push_sized(out, &value.to_be_bytes()),
        (Value::Integer(value), oid::INT4) => push_sized(out, &(*value as i32).to_be_bytes()),
        (Value::Integer(value), oid::INT2) => push_sized(out, &(*value as i16).to_be_bytes()),
        (Value::Integer(value), oid::FLOAT8) => push_sized(out, &(*value as f64).to_be_bytes()),
        (Value::Integer(value), _) => push_numeric(out, &BigDecimal::from(*value)),
        (Value::Date(_) | Value::Timestamp(_), _) => push_binary_time(out, value, id, clock),
    }
}

#[inline]
fn push_sized(out: &mut BytesMut, bytes: &[u8]) {
    out.put_i32(bytes.len() as i32);
    out.put_slice(bytes);
}

fn push_binary_time(out: &mut BytesMut, value: &Value, id: u32, clock: &Clock) {
    let infinite = Wall::of(value).infinite();
    let (wall, offset) = if infinite.is_some() { (Wall::default(), 0) } else { clock.write(value) };
    let seconds = wall.seconds - EPOCH - if id == oid::TIMESTAMPTZ { offset.into() } else { 0 };
    // The very ends stand for infinity. The server refuses the values next to them as out of range.
    if id == oid::DATE {
        let days = seconds.div_euclid(Wall::DAY).clamp(i64::from(i32::MIN) + 1, i64::from(i32::MAX) - 1) as i32;
        push_sized(out, &infinite.map_or(days, |future| if future { i32::MAX } else { i32::MIN }).to_be_bytes());
    } else {
        let micros =
            seconds.saturating_mul(1_000_000).saturating_add((f64::from(wall.nanos) / 1e3).round_ties_even() as i64);
        let micros = micros.clamp(i64::MIN + 1, i64::MAX - 1);
        push_sized(out, &infinite.map_or(micros, |future| if future { i64::MAX } else { i64::MIN }).to_be_bytes());
    }
}

/// Digits in base 10,000, after their count, the weight of the first, the sign and the scale.
fn push_numeric(out: &mut BytesMut, value: &BigDecimal) {
    let text = value.abs().to_plain_string();
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    let before = whole.len().next_multiple_of(4);
    let after = fraction.len().next_multiple_of(4);
    let digits = format!("{whole:0>before$}{fraction:0<after$}");
    out.put_i32((8 + digits.len() / 2) as i32);
    out.put_u16((digits.len() / 4) as u16);
    out.put_i16((before / 4) as i16 - 1);
    out.put_u16(if *value < 0 { 0x4000 } else { 0 });
    out.put_u16(fraction.len() as u16);
    for group in digits.as_bytes().chunks(4) {
        out.put_u16(group.iter().fold(0, |sum, digit| sum * 10 + u16::from(digit - b'0')));
    }
}
