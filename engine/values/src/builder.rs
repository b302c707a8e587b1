//! Building columns and batches a value at a time.

use arrow_array::builder::{
    BinaryBuilder, BooleanBuilder, Decimal128Builder, Float64Builder, Int64Builder, StringBuilder,
};

use crate::{Batch, Column, Layout, Type, Value, column::encode_big_number};

/// A first guess at a text's size; the buffer grows when it is wrong.
const TYPICAL_TEXT_BYTES: usize = 12;

/// A column being filled. Hot code matches on the variant once, and appends to Arrow's builder.
#[derive(Debug)]
pub enum ColumnBuilder {
    String(StringBuilder),
    Integer(Int64Builder),
    Number(Float64Builder),
    BigNumber(BinaryBuilder),
    Boolean(BooleanBuilder),
    Date(Int64Builder),
    Timestamp(Decimal128Builder),
    Binary(BinaryBuilder),
}

impl ColumnBuilder {
    pub fn new(kind: Type, rows: usize) -> Self {
        let bytes = rows * TYPICAL_TEXT_BYTES;
        match kind {
            Type::None | Type::String => Self::String(StringBuilder::with_capacity(rows, bytes)),
            Type::Integer => Self::Integer(Int64Builder::with_capacity(rows)),
            Type::Number => Self::Number(Float64Builder::with_capacity(rows)),
            Type::BigNumber => Self::BigNumber(BinaryBuilder::with_capacity(rows, bytes)),
            Type::Boolean => Self::Boolean(BooleanBuilder::with_capacity(rows)),
            Type::Date => Self::Date(Int64Builder::with_capacity(rows)),
            Type::Timestamp => Self::Timestamp(Decimal128Builder::with_capacity(rows)),
            Type::Binary => Self::Binary(BinaryBuilder::with_capacity(rows, bytes)),
        }
    }

    /// # Panics
    /// When the value is neither null nor of the column's type: convert it first.
    #[inline]
    pub fn push(&mut self, value: &Value) {
        match (self, value) {
            (builder, Value::Null) => builder.push_null(),
            (Self::String(builder), Value::String(text)) => builder.append_value(text),
            (Self::Integer(builder), Value::Integer(value)) | (Self::Date(builder), Value::Date(value)) => {
                builder.append_value(*value);
            }
            (Self::Number(builder), Value::Number(value)) => builder.append_value(*value),
            (Self::BigNumber(builder), Value::BigNumber(value)) => builder.append_value(encode_big_number(value)),
            (Self::Boolean(builder), Value::Boolean(value)) => builder.append_value(*value),
            (Self::Timestamp(builder), Value::Timestamp(value)) => builder.append_value(*value),
            (Self::Binary(builder), Value::Binary(bytes)) => builder.append_value(bytes),
            (builder, value) => panic!("a {} value was put in a {} column", value.kind(), builder.finish().kind()),
        }
    }

    #[inline]
    pub fn push_null(&mut self) {
        match self {
            Self::String(builder) => builder.append_null(),
            Self::Integer(builder) | Self::Date(builder) => builder.append_null(),
            Self::Number(builder) => builder.append_null(),
            Self::BigNumber(builder) | Self::Binary(builder) => builder.append_null(),
            Self::Boolean(builder) => builder.append_null(),
            Self::Timestamp(builder) => builder.append_null(),
        }
    }

    /// The values so far; the builder starts again empty.
    pub fn finish(&mut self) -> Column {
        match self {
            Self::String(builder) => Column::String(builder.finish()),
            Self::Integer(builder) => Column::Integer(builder.finish()),
            Self::Number(builder) => Column::Number(builder.finish()),
            Self::BigNumber(builder) => Column::BigNumber(builder.finish()),
            Self::Boolean(builder) => Column::Boolean(builder.finish()),
            Self::Date(builder) => Column::Date(builder.finish()),
            Self::Timestamp(builder) => Column::Timestamp(builder.finish()),
            Self::Binary(builder) => Column::Binary(builder.finish()),
        }
    }
}

/// A batch being filled a row at a time.
#[derive(Debug)]
pub struct BatchBuilder {
    layout: Layout,
    columns: Vec<ColumnBuilder>,
    rows: usize,
    text_bytes: usize,
}

impl BatchBuilder {
    pub fn new(layout: &Layout) -> Self {
        let columns = layout.iter().map(|field| ColumnBuilder::new(field.kind, 0)).collect();
        Self { layout: layout.clone(), columns, rows: 0, text_bytes: 0 }
    }

    /// Appends a row. Fields beyond the last value are null.
    #[inline]
    pub fn push<'a>(&mut self, row: impl IntoIterator<Item = Value<'a>>) {
        let mut row = row.into_iter();
        for column in &mut self.columns {
            let value = row.next().unwrap_or_default();
            self.text_bytes += match &value {
                Value::String(text) => text.len(),
                Value::Binary(bytes) => bytes.len(),
                _ => 0,
            };
            column.push(&value);
        }
        self.rows += 1;
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Whether the batch has `rows` rows, or as much text as a batch should hold.
    #[inline]
    pub fn is_full(&self, rows: usize) -> bool {
        self.rows >= rows || self.text_bytes >= Batch::FULL_BYTES
    }

    /// The rows so far; the builder starts again empty.
    pub fn finish(&mut self) -> Batch {
        self.text_bytes = 0;
        let columns = self.columns.iter_mut().map(ColumnBuilder::finish).collect();
        Batch::new(self.layout.clone(), columns, std::mem::take(&mut self.rows))
    }
}
