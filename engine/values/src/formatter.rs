//! From a field's values to text.

use std::borrow::Cow;

use crate::{Charset, Column, Conventions, Field, Trim, Type, Value, ValueError, date::DateMask, number::NumberMask};

/// Writes one field's values as text, as Kettle's `getString` does.
#[derive(Clone, Debug)]
pub struct Formatter(Writing);

#[derive(Clone, Debug)]
enum Writing {
    String(Trim),
    /// The words for false and true.
    Boolean([&'static str; 2]),
    Binary(Charset),
    Number(NumberMask),
    Date(Box<DateMask>),
}

impl Formatter {
    pub fn new(field: &Field, conventions: &Conventions) -> Result<Self, ValueError> {
        let mask = mask_of(field, conventions);
        Ok(Self(match field.kind {
            Type::None | Type::String => Writing::String(field.trim),
            Type::Boolean => Writing::Boolean(if field.length >= 3 { ["false", "true"] } else { ["N", "Y"] }),
            Type::Binary => Writing::Binary(field.charset(conventions)?),
            Type::Integer | Type::Number | Type::BigNumber => {
                Writing::Number(NumberMask::new(&mask, field, conventions)?)
            }
            Type::Date | Type::Timestamp => Writing::Date(DateMask::for_writing(&mask, field, conventions)?.into()),
        }))
    }

    /// Appends the value's text; nothing for null.
    ///
    /// # Panics
    /// When the value is not of the field's kind of type.
    #[inline]
    pub fn write(&self, value: &Value, out: &mut String) {
        match (&self.0, value) {
            (_, Value::Null) => {}
            (Writing::String(trim), Value::String(text)) => out.push_str(trim.apply(text)),
            (Writing::Number(mask), Value::Integer(value)) => mask.write_integer(*value, out),
            (Writing::Number(mask), Value::Number(value)) => mask.write_double(*value, out),
            (Writing::Number(mask), Value::BigNumber(value)) => mask.write_big_number(value, out),
            (Writing::Date(mask), Value::Date(millis)) => mask.write_date(*millis, out),
            (Writing::Date(mask), Value::Timestamp(nanos)) => mask.write_timestamp(*nanos, out),
            (Writing::Boolean(words), Value::Boolean(value)) => out.push_str(words[usize::from(*value)]),
            (Writing::Binary(charset), Value::Binary(bytes)) => out.push_str(&charset.decode(bytes)),
            (_, value) => panic!("a {} value was given to the formatter of another type", value.kind()),
        }
    }

    /// Like [`Formatter::write`] for a value in a column, but faster; false for null.
    #[inline]
    pub fn write_cell(&self, column: &Column, row: usize, out: &mut String) -> bool {
        use arrow_array::Array;
        match (&self.0, column) {
            (Writing::String(trim), Column::String(array)) if array.is_valid(row) => {
                out.push_str(trim.apply(array.value(row)))
            }
            (Writing::Number(mask), Column::Integer(array)) if array.is_valid(row) => {
                mask.write_integer(array.value(row), out)
            }
            (Writing::Number(mask), Column::Number(array)) if array.is_valid(row) => {
                mask.write_double(array.value(row), out)
            }
            (Writing::Date(mask), Column::Date(array)) if array.is_valid(row) => mask.write_date(array.value(row), out),
            _ if column.is_null(row) => return false,
            _ => self.write(&column.get(row), out),
        }
        true
    }

    /// The value's text; none for null.
    #[inline]
    pub fn text(&self, value: &Value) -> Option<String> {
        self.cow(value).map(Cow::into_owned)
    }

    /// Like [`Formatter::text`], without copying a String.
    #[inline]
    pub fn cow<'a>(&self, value: &'a Value) -> Option<Cow<'a, str>> {
        match (&self.0, value) {
            (_, Value::Null) => None,
            (Writing::String(trim), Value::String(text)) => Some(trim.apply(text).into()),
            _ => {
                let mut text = String::new();
                self.write(value, &mut text);
                Some(text.into())
            }
        }
    }
}

fn mask_of<'a>(field: &'a Field, conventions: &'a Conventions) -> Cow<'a, str> {
    if !field.mask.is_empty() {
        return Cow::Borrowed(&field.mask);
    }
    if !(field.zero_filled && field.kind.is_numeric() && (1..=MAX_FILLED_LENGTH).contains(&field.length)) {
        return conventions.default_mask(field.kind).into();
    }
    let zeros = |count: i32| "0".repeat(count as usize);
    let digits = match (field.kind, field.precision) {
        (Type::Integer, _) => zeros(field.length),
        (_, ..0) => zeros(field.length) + ".00",
        (_, precision) if precision <= field.length => {
            format!("{}.{}", zeros(field.length - precision), zeros(precision))
        }
        _ => zeros(field.length + 1),
    };
    format!(" {digits};-{digits}").into()
}

/// A greater length stands for "no limit", and is not filled with zeros.
const MAX_FILLED_LENGTH: i32 = 1000;
