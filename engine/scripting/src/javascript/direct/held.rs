//! The values of a script that runs directly. They own nothing, so they cost nothing to copy or drop.

use std::borrow::Cow;

use bumpalo::Bump;
use samovar_runtime::prelude::*;
use samovar_values::big_number_to_double;

use crate::jdk::{Date, Java};

/// Up to here a whole number is exact, and is written without an exponent.
pub(super) const PLAIN_WHOLE: f64 = 1e15;

/// A text lies in the row, the script, or the arena of that row.
#[derive(Clone, Copy)]
pub(super) enum Plain<'a> {
    Null,
    Bool(bool),
    Number(f64),
    Text(&'a str),
    Date(i64),
    Timestamp(&'a i128),
}

impl<'a> Plain<'a> {
    #[inline]
    pub fn of_value(value: Value<'a>, arena: &'a Bump) -> Option<Self> {
        Some(match value {
            Value::Null => Self::Null,
            Value::String(Cow::Borrowed(text)) => Self::Text(text),
            Value::String(Cow::Owned(text)) => Self::Text(arena.alloc_str(&text)),
            Value::Integer(number) => Self::Number(number as f64),
            Value::Number(number) => Self::Number(number),
            Value::BigNumber(number) => Self::Number(big_number_to_double(&number)),
            Value::Boolean(flag) => Self::Bool(flag),
            Value::Date(millis) => Self::Date(millis),
            Value::Timestamp(nanos) => Self::Timestamp(arena.alloc(nanos)),
            Value::Binary(_) => return None,
        })
    }

    pub fn of_java(java: &Java, arena: &'a Bump) -> Option<Self> {
        Some(match java {
            Java::Null => Self::Null,
            Java::Bool(flag) => Self::Bool(*flag),
            Java::Int(_) | Java::Long(_) | Java::Double(_) => Self::Number(java.double()?),
            Java::Str(text) => Self::Text(arena.alloc_str(text)),
            other => Self::of_value(other.get::<Date>()?.to_value(), arena)?,
        })
    }

    pub fn to_java(self) -> Java {
        match self {
            Self::Null => Java::Null,
            Self::Bool(flag) => flag.into(),
            Self::Number(number) => number.into(),
            Self::Text(text) => text.into(),
            Self::Date(millis) => Date::at(millis),
            Self::Timestamp(nanos) => Date::timestamp(*nanos),
        }
    }

    #[inline]
    pub fn text(self, arena: &'a Bump) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < PLAIN_WHOLE => {
                Some(arena.alloc_str(itoa::Buffer::new().format(number as i64)))
            }
            Self::Null => Some("null"),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Held<'a> {
    pub plain: Plain<'a>,
    /// As a field's value is in Rhino.
    pub is_object: bool,
}

impl<'a> From<Plain<'a>> for Held<'a> {
    #[inline]
    fn from(plain: Plain<'a>) -> Self {
        Self { plain, is_object: false }
    }
}

impl Held<'_> {
    #[inline]
    pub fn is_true(self) -> bool {
        match self.plain {
            Plain::Null => false,
            _ if self.is_object => true,
            Plain::Bool(flag) => flag,
            Plain::Number(number) => number != 0.0 && !number.is_nan(),
            Plain::Text(text) => !text.is_empty(),
            Plain::Date(_) | Plain::Timestamp(_) => true,
        }
    }
}
