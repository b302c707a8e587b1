//! One value as bytes that sort as it does, and that show where they end.

use samovar_runtime::prelude::*;
use samovar_values::{
    BigDecimal,
    arrow_array::Array,
    bigdecimal::{Signed, Zero},
    string_sort_key,
};

/// Below the first byte of any value; inverted, above.
const NULL: u8 = 0;
const PRESENT: u8 = 1;
const SIGN_BIT: u64 = 1 << 63;

/// Appends the value at `row`, and says whether it was one, and not null.
#[inline]
pub(super) fn write(column: &Column, row: usize, rules: &Field, empty_is_null: bool, out: &mut Vec<u8>) -> bool {
    match column {
        Column::String(array) if array.is_valid(row) && !(empty_is_null && array.value(row).is_empty()) => {
            write_text(array.value(row), rules, out);
        }
        Column::Integer(array) | Column::Date(array) if array.is_valid(row) => write_integer(array.value(row), out),
        Column::String(_) | Column::Integer(_) | Column::Date(_) => return write_null(out),
        _ => return write_rarer(&column.get(row), out),
    }
    true
}

fn write_null(out: &mut Vec<u8>) -> bool {
    out.push(NULL);
    false
}

fn write_rarer(value: &Value, out: &mut Vec<u8>) -> bool {
    match value {
        Value::Number(number) => {
            let bits = if number.is_nan() { f64::NAN.abs() } else { *number }.to_bits();
            out.push(PRESENT);
            out.extend(if bits & SIGN_BIT == 0 { bits | SIGN_BIT } else { !bits }.to_be_bytes());
        }
        Value::BigNumber(number) => write_big_number(number, out),
        Value::Boolean(flag) => out.push(PRESENT + u8::from(*flag)),
        Value::Timestamp(nanos) => {
            write_integer((nanos >> 64) as i64, out);
            out.extend((*nanos as u64).to_be_bytes());
        }
        Value::Binary(bytes) => {
            write_integer(bytes.len() as i64, out);
            out.extend(bytes.iter().map(|byte| byte ^ 0x80));
        }
        _ => return write_null(out),
    }
    true
}

/// A byte for sign and size, then only the bytes that matter, so that more of a key fits a sort's prefix.
#[inline]
fn write_integer(value: i64, out: &mut Vec<u8>) {
    let magnitude = if value < 0 { !value } else { value };
    let size = 8 - magnitude.leading_zeros() as usize / 8;
    out.push(if value < 0 { 0x7f - size as u8 } else { 0x80 + size as u8 });
    // Eight bytes and a cut are quicker than a copy of unknown size.
    let end = out.len() + size;
    out.extend_from_slice(&(value as u64).unbounded_shl(64 - 8 * size as u32).to_be_bytes());
    out.truncate(end);
}

/// A zero ends the text, so zeros and ones inside it become two bytes.
#[inline]
fn write_text(text: &str, rules: &Field, out: &mut Vec<u8>) {
    out.push(PRESENT);
    let start = out.len();
    string_sort_key(rules, text, out);
    if out[start..].iter().any(|&byte| byte <= 1) {
        for byte in out.split_off(start) {
            if byte <= 1 { out.extend([1, byte + 1]) } else { out.push(byte) }
        }
    }
    out.push(0);
}

/// The sign, the power of ten, and the digits without the zeros at their end.
fn write_big_number(number: &BigDecimal, out: &mut Vec<u8>) {
    out.push(PRESENT + u8::from(!number.is_negative()) + u8::from(number.is_positive()));
    if number.is_zero() {
        return;
    }
    let start = out.len();
    let (digits, scale) = number.as_bigint_and_scale();
    let digits = digits.magnitude().to_string();
    write_integer(digits.len() as i64 - scale, out);
    out.extend(digits.trim_end_matches('0').bytes().chain([0]));
    if number.is_negative() {
        invert(&mut out[start..]);
    }
}

#[inline]
pub(super) fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}
