//! Kettle's order of values.

use std::cmp::Ordering;

use crate::{
    Conventions, Converter, Field, Type, Value, ValueError, collation, conventions::is_null, departures::LONG_NUMBER,
    text::fold_case,
};

/// Compares one field's values with another's, by the settings of the left one. Nulls come first.
#[derive(Clone, Debug)]
pub struct Comparator {
    /// The field whose type and settings decide.
    field: Field,
    left: Option<Converter>,
    right: Option<Converter>,
    empty_is_null: bool,
}

impl Comparator {
    pub fn new(left: &Field, right: &Field, conventions: &Conventions) -> Result<Self, ValueError> {
        let field = if conventions.ordering_type(left, right) == left.kind { left } else { right };
        // A Number's last digits mean little, so nothing is lost in comparing as Numbers.
        let converter = |from: &Field| {
            let differs = from.kind.or(Type::String) != field.kind.or(Type::String);
            differs.then(|| Converter::new(from, field, &conventions.requesting(&[&LONG_NUMBER]))).transpose()
        };
        Ok(Self {
            field: field.clone(),
            left: converter(left)?,
            right: converter(right)?,
            empty_is_null: conventions.empty_is_null,
        })
    }

    /// The type that both sides are compared as.
    #[inline]
    pub fn kind(&self) -> Type {
        self.field.kind.or(Type::String)
    }

    /// Fails only when a value cannot be converted to the other's type.
    #[inline]
    pub fn compare(&self, left: &Value, right: &Value) -> Result<Ordering, ValueError> {
        Ok(match (&self.left, &self.right) {
            (Some(converter), _) => self.compare_alike(&converter.value(left)?, right),
            (_, Some(converter)) => self.compare_alike(left, &converter.value(right)?),
            _ => self.compare_alike(left, right),
        })
    }

    /// Compares values that are both null or of [`Comparator::kind`].
    #[inline]
    pub fn compare_alike(&self, left: &Value, right: &Value) -> Ordering {
        let left_null = is_null(left, self.empty_is_null);
        let right_null = is_null(right, self.empty_is_null);
        match (left, right) {
            _ if left_null || right_null => right_null.cmp(&left_null),
            (Value::String(left), Value::String(right)) => compare_strings(&self.field, left, right),
            (Value::Integer(left), Value::Integer(right)) | (Value::Date(left), Value::Date(right)) => left.cmp(right),
            (Value::Number(left), Value::Number(right)) => compare_doubles(*left, *right),
            (Value::BigNumber(left), Value::BigNumber(right)) => left.cmp(right),
            (Value::Boolean(left), Value::Boolean(right)) => left.cmp(right),
            (Value::Timestamp(left), Value::Timestamp(right)) => left.cmp(right),
            (Value::Binary(left), Value::Binary(right)) => {
                let signed = |byte: &u8| *byte as i8;
                left.len().cmp(&right.len()).then_with(|| left.iter().map(signed).cmp(right.iter().map(signed)))
            }
            _ => panic!("a {} was compared with a {} without a conversion", left.kind(), right.kind()),
        }
    }
}

/// Java's order: -0.0 before 0.0, and every NaN last.
#[inline]
pub fn compare_doubles(left: f64, right: f64) -> Ordering {
    if left.is_nan() || right.is_nan() { left.is_nan().cmp(&right.is_nan()) } else { left.total_cmp(&right) }
}

/// Compares by the field's trim type, letter case and collator.
#[inline]
pub fn compare_strings(field: &Field, left: &str, right: &str) -> Ordering {
    if field.collator.is_some() || field.ignore_case {
        let [left, right] = [left, right].map(|text| {
            let mut key = Vec::new();
            string_sort_key(field, text, &mut key);
            key
        });
        return left.cmp(&right);
    }
    let left = field.trim.apply(left);
    let right = field.trim.apply(right);
    match left.bytes().zip(right.bytes()).find(|(left, right)| left != right) {
        Some((left, right)) => utf16_rank(left).cmp(&utf16_rank(right)),
        None => left.len().cmp(&right.len()),
    }
}

/// Appends bytes that sort as [`compare_strings`] does. They have no end mark, and a 0 only for a NUL in the text.
#[inline]
pub fn string_sort_key(field: &Field, text: &str, out: &mut Vec<u8>) {
    let text = field.trim.apply(text);
    if let Some(strength) = field.collator {
        collation::write_key(text, strength, out);
    } else if field.ignore_case {
        for letter in text.chars() {
            out.extend(fold_case(letter).encode_utf8(&mut [0; 4]).bytes().map(utf16_rank));
        }
    } else {
        out.extend(text.bytes().map(utf16_rank));
    }
}

/// UTF-8 sorts as UTF-16 does once the first bytes of U+E000 to U+FFFF come after those of the higher planes.
#[inline]
fn utf16_rank(byte: u8) -> u8 {
    if byte & 0xfe == 0xee { byte + 0x0a } else { byte }
}
