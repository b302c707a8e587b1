//! Why a value could not be converted or compared.

use std::fmt;

use crate::{Departure, Field, Type};

/// A value in a message is cut here, so that a whole file in one cell does not flood the log.
const SHOWN_CHARS: usize = 200;

/// A value, or a field's settings, that do not fit the type asked for.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueError(Box<Details>);

#[derive(Clone, Debug, PartialEq)]
struct Details {
    field: String,
    value: Option<String>,
    expected: Type,
    mask: String,
    cause: String,
}

impl ValueError {
    #[cold]
    pub fn new(field: &str, value: &str, expected: Type, mask: &str, cause: impl Into<String>) -> Self {
        let mut shown: String = value.chars().take(SHOWN_CHARS).collect();
        if shown.len() < value.len() {
            shown.push('…');
        }
        Self(Box::new(Details {
            field: field.into(),
            value: Some(shown),
            expected,
            mask: mask.into(),
            cause: cause.into(),
        }))
    }

    /// Whether Kettle would have given a wrong value here, and which departure that is.
    pub fn departure(&self) -> Option<&'static Departure> {
        Departure::refused_in(&self.0.cause)
    }

    /// A fault in a field's settings, found before any value.
    pub(crate) fn setting(field: &Field, cause: impl fmt::Display) -> Self {
        let mask = field.mask.clone();
        let cause = cause.to_string();
        Self(Box::new(Details { field: field.name.clone(), value: None, expected: field.kind, mask, cause }))
    }

    pub fn field(&self) -> &str {
        &self.0.field
    }

    pub fn value(&self) -> Option<&str> {
        self.0.value.as_deref()
    }

    pub fn expected(&self) -> Type {
        self.0.expected
    }

    pub fn mask(&self) -> &str {
        &self.0.mask
    }
}

impl fmt::Display for ValueError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { field, value, expected, mask, cause } = &*self.0;
        match value {
            Some(value) => write!(out, "field [{field}]: cannot convert [{value}] to {expected}")?,
            None => write!(out, "field [{field}] of type {expected}")?,
        }
        if !mask.is_empty() {
            write!(out, " with the format [{mask}]")?;
        }
        write!(out, ": {cause}")
    }
}

impl std::error::Error for ValueError {}
