//! The values of one field in a batch, as an Arrow array.

use std::borrow::Cow;

use arrow_array::{
    Array, BinaryArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, StringArray, UInt32Array,
    cast::AsArray,
};
use arrow_select::filter::FilterPredicate;
use bigdecimal::{BigDecimal, num_bigint::BigInt};

use crate::{ColumnBuilder, Type, Value};

/// Arrow's kernels fail only on mixed types or on 2 GiB of text, and batches are kept far below that.
const ONE_TYPE: &str = "columns of one type and of bounded size";

/// The values of one field. Clones and slices share memory.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    String(StringArray),
    Integer(Int64Array),
    Number(Float64Array),
    /// Each value is its scale (4 bytes) and then its digits, both little-endian: Arrow's decimals have one scale.
    BigNumber(BinaryArray),
    Boolean(BooleanArray),
    /// Milliseconds since 1970.
    Date(Int64Array),
    /// Nanoseconds since 1970; 64 bits would end in 2262.
    Timestamp(Decimal128Array),
    Binary(BinaryArray),
}

impl Column {
    pub fn nulls(kind: Type, rows: usize) -> Self {
        Self::repeat(kind, &Value::Null, rows)
    }

    pub fn repeat(kind: Type, value: &Value, rows: usize) -> Self {
        Self::from_values(kind, std::iter::repeat_n(value.borrowed(), rows))
    }

    /// Every value must be null or of type `kind`.
    pub fn from_values<'a>(kind: Type, values: impl IntoIterator<Item = impl Into<Value<'a>>>) -> Self {
        let values = values.into_iter();
        let mut builder = ColumnBuilder::new(kind, values.size_hint().0);
        values.for_each(|value| builder.push(&value.into()));
        builder.finish()
    }

    #[inline]
    pub fn kind(&self) -> Type {
        match self {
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
    pub fn array(&self) -> &dyn Array {
        match self {
            Self::String(array) => array,
            Self::Integer(array) | Self::Date(array) => array,
            Self::Number(array) => array,
            Self::BigNumber(array) | Self::Binary(array) => array,
            Self::Boolean(array) => array,
            Self::Timestamp(array) => array,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.array().len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the value is null itself; an empty string is not.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.array().is_null(row)
    }

    #[inline]
    pub fn get(&self, row: usize) -> Value<'_> {
        match self {
            Self::String(array) if array.is_valid(row) => Value::String(Cow::Borrowed(array.value(row))),
            Self::Integer(array) if array.is_valid(row) => Value::Integer(array.value(row)),
            Self::Number(array) if array.is_valid(row) => Value::Number(array.value(row)),
            Self::BigNumber(array) if array.is_valid(row) => Value::BigNumber(decode_big_number(array.value(row))),
            Self::Boolean(array) if array.is_valid(row) => Value::Boolean(array.value(row)),
            Self::Date(array) if array.is_valid(row) => Value::Date(array.value(row)),
            Self::Timestamp(array) if array.is_valid(row) => Value::Timestamp(array.value(row)),
            Self::Binary(array) if array.is_valid(row) => Value::Binary(Cow::Borrowed(array.value(row))),
            _ => Value::Null,
        }
    }

    #[inline]
    pub fn values(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The bytes that these rows take, not counting the rest of an array that they were sliced from.
    pub fn bytes(&self) -> usize {
        let span = |offsets: &[i32]| (offsets[offsets.len() - 1] - offsets[0]) as usize + size_of_val(offsets);
        let values = match self {
            Self::String(array) => span(array.value_offsets()),
            Self::BigNumber(array) | Self::Binary(array) => span(array.value_offsets()),
            Self::Boolean(array) => array.len() / 8,
            Self::Timestamp(array) => array.len() * size_of::<i128>(),
            Self::Integer(_) | Self::Date(_) | Self::Number(_) => self.len() * size_of::<i64>(),
        };
        values + self.len() / 8
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        self.like(&self.array().slice(start, rows))
    }

    /// The values at `rows`; a null position gives null.
    pub fn take(&self, rows: &UInt32Array) -> Self {
        self.like(&arrow_select::take::take(self.array(), rows, None).expect(ONE_TYPE))
    }

    pub(crate) fn filter(&self, keep: &FilterPredicate) -> Self {
        self.like(&keep.filter(self.array()).expect(ONE_TYPE))
    }

    /// One or more columns of one type, end to end.
    pub fn concat(columns: &[&Self]) -> Self {
        columns[0].like(&arrow_select::concat::concat(&Self::arrays(columns)).expect(ONE_TYPE))
    }

    /// The values at `(column, row)` positions, from one or more columns of one type.
    pub fn interleave(columns: &[&Self], picks: &[(usize, usize)]) -> Self {
        columns[0].like(&arrow_select::interleave::interleave(&Self::arrays(columns), picks).expect(ONE_TYPE))
    }

    fn arrays<'a>(columns: &[&'a Self]) -> Vec<&'a dyn Array> {
        columns.iter().map(|column| column.array()).collect()
    }

    fn like(&self, array: &dyn Array) -> Self {
        Self::from_array(self.kind(), array)
    }

    /// # Panics
    /// When `array` is not what [`Self::array`] gives for a column of type `kind`.
    pub fn from_array(kind: Type, array: &dyn Array) -> Self {
        match kind {
            Type::None | Type::String => Self::String(array.as_string().clone()),
            Type::Integer => Self::Integer(array.as_primitive().clone()),
            Type::Number => Self::Number(array.as_primitive().clone()),
            Type::BigNumber => Self::BigNumber(array.as_binary().clone()),
            Type::Boolean => Self::Boolean(array.as_boolean().clone()),
            Type::Date => Self::Date(array.as_primitive().clone()),
            Type::Timestamp => Self::Timestamp(array.as_primitive().clone()),
            Type::Binary => Self::Binary(array.as_binary().clone()),
        }
    }
}

pub(crate) fn encode_big_number(value: &BigDecimal) -> Vec<u8> {
    let (digits, scale) = value.as_bigint_and_scale();
    [&(scale as i32).to_le_bytes()[..], &digits.to_signed_bytes_le()].concat()
}

fn decode_big_number(bytes: &[u8]) -> BigDecimal {
    let (scale, digits) = bytes.split_first_chunk().expect("a BigNumber starts with its scale");
    BigDecimal::new(BigInt::from_signed_bytes_le(digits), i32::from_le_bytes(*scale).into())
}
