//! One value of any of Kettle's types.

use std::borrow::Cow;

use bigdecimal::BigDecimal;

use crate::Type;

/// One value. Read from a column it borrows its text; `Value<'static>` owns it.
///
/// `==` is structural. Kettle's own comparison depends on the field.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value<'a> {
    #[default]
    Null,
    String(Cow<'a, str>),
    Integer(i64),
    Number(f64),
    BigNumber(BigDecimal),
    Boolean(bool),
    /// Milliseconds since 1970.
    Date(i64),
    /// Nanoseconds since 1970.
    Timestamp(i128),
    Binary(Cow<'a, [u8]>),
}

impl Value<'_> {
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The value's type; [`Type::None`] for null.
    #[inline]
    pub fn kind(&self) -> Type {
        match self {
            Self::Null => Type::None,
            Self::String(_) => Type::String,
            Self::Integer(_) => Type::Integer,
            Self::Number(_) => Type::Number,
            Self::BigNumber(_) => Type::BigNumber,
            Self::Boolean(_) => Type::Boolean,
            Self::Date(_) => Type::Date,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Binary(_) => Type::Binary,
        }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    #[inline]
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null => Value::Null,
            Self::String(text) => Value::String(Cow::Owned(text.into_owned())),
            Self::Integer(value) => Value::Integer(value),
            Self::Number(value) => Value::Number(value),
            Self::BigNumber(value) => Value::BigNumber(value),
            Self::Boolean(value) => Value::Boolean(value),
            Self::Date(value) => Value::Date(value),
            Self::Timestamp(value) => Value::Timestamp(value),
            Self::Binary(bytes) => Value::Binary(Cow::Owned(bytes.into_owned())),
        }
    }

    /// The same value without a copy of its text.
    #[inline]
    pub fn borrowed(&self) -> Value<'_> {
        match self {
            Self::String(text) => Value::String(Cow::Borrowed(text)),
            Self::Binary(bytes) => Value::Binary(Cow::Borrowed(bytes)),
            other => other.clone(),
        }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Self::String(Cow::Borrowed(text))
    }
}

impl<'a> From<Cow<'a, str>> for Value<'a> {
    #[inline]
    fn from(text: Cow<'a, str>) -> Self {
        Self::String(text)
    }
}

impl From<String> for Value<'_> {
    #[inline]
    fn from(text: String) -> Self {
        Self::String(Cow::Owned(text))
    }
}

impl From<i64> for Value<'_> {
    #[inline]
    fn from(value: i64) -> Self {
        Self::Integer(value)
    }
}

impl From<f64> for Value<'_> {
    #[inline]
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<bool> for Value<'_> {
    #[inline]
    fn from(value: bool) -> Self {
        Self::Boolean(value)
    }
}

impl From<BigDecimal> for Value<'_> {
    #[inline]
    fn from(value: BigDecimal) -> Self {
        Self::BigNumber(value)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    #[inline]
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
