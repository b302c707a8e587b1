//! Gathers the values that a driver decodes into batches, and types columns by the rules that Kettle shares.

use samovar_runtime::{Error, Result, Warnings};
use samovar_values::{Batch, BigDecimal, ColumnBuilder, Departure, Field, Layout, Type, Value};

pub(super) struct Collector {
    pub layout: Layout,
    columns: Vec<ColumnBuilder>,
    rows: usize,
    bytes: usize,
    earlier_rows: usize,
}

impl Collector {
    /// Repeated names get `_1`, `_2`.
    pub fn new(fields: impl IntoIterator<Item = Field>) -> Self {
        let layout = Layout::default().with(fields);
        let columns = layout.iter().map(|field| ColumnBuilder::new(field.kind, 0)).collect();
        Self { layout, columns, rows: 0, bytes: 0, earlier_rows: 0 }
    }

    #[inline]
    pub fn push(&mut self, column: usize, value: Decoded) -> Result<()> {
        match value {
            Ok(value) => self.columns[column].push(&value),
            Err(cause) => {
                let row = self.earlier_rows + self.rows + 1;
                let name = &self.layout[column].name;
                return Err(Error::new(format!("row {row} of the result, column [{name}]: {cause}")));
            }
        }
        Ok(())
    }

    pub fn end_row(&mut self, bytes: usize) {
        self.rows += 1;
        self.bytes += bytes;
    }

    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn is_full(&self, rows: usize) -> bool {
        self.rows >= rows || self.bytes >= Batch::FULL_BYTES
    }

    pub fn finish(&mut self) -> Batch {
        let rows = std::mem::take(&mut self.rows);
        self.bytes = 0;
        self.earlier_rows += rows;
        Batch::new(self.layout.clone(), self.columns.iter_mut().map(ColumnBuilder::finish).collect(), rows)
    }
}

/// A value, or why the server's bytes are none.
pub(super) type Decoded<'a> = Result<Value<'a>, String>;

/// An integer column of `digits`, as Kettle counts them.
pub(super) fn integer_field(name: &str, digits: i32) -> Field {
    Field::new(name, Type::Integer).with_size(digits, 0)
}

/// A column that is read as a Date.
pub(super) fn date_field(name: &str) -> Field {
    Field { prints_as_timestamp: true, ..Field::new(name, Type::Date) }
}

/// An exact numeric column; a precision of 0 is one that the column does not state.
pub(super) fn decimal_field(name: &str, precision: i32, scale: i32) -> Field {
    let kind = match (precision, scale) {
        (..=0, _) => return Field::new(name, Type::BigNumber),
        (..=18, 0) => Type::Integer,
        (..=15, 1..=15) => Type::Number,
        _ => Type::BigNumber,
    };
    let stated = |size| if size < 126 { size } else { -1 };
    Field::new(name, kind).with_size(stated(precision), stated(scale))
}

/// Gives fields to columns with times. They get Kettle's type, unless that would cut digits which the column holds.
#[derive(Clone, Default)]
pub(crate) struct TimeFields {
    /// The connection says that its database has timestamps.
    pub has_timestamps: bool,
    /// The run wants Kettle's Date all the same.
    pub keeps_dates: bool,
    /// A Timestamp in place of a Date is written as text just as the Date would be.
    pub date_mask: String,
}

impl TimeFields {
    pub fn timestamp(&self, name: &str, decimals: i32) -> Field {
        let field = if self.has_timestamps { Field::new(name, Type::Timestamp) } else { self.date(name, decimals) };
        field.with_size(decimals, -1)
    }

    /// For a time without a date.
    pub fn time(&self, name: &str, decimals: i32) -> Field {
        Field { is_time: true, ..self.date(name, decimals) }
    }

    /// For a column that Kettle always reads as a Date.
    pub fn date(&self, name: &str, decimals: i32) -> Field {
        if decimals <= 3 || self.keeps_dates {
            return date_field(name);
        }
        Field { mask: self.date_mask.clone(), stands_for_date: true, ..Field::new(name, Type::Timestamp) }
    }
}

/// Refuses a value that Kettle would change as it reads it, unless the run wants that.
#[cold]
pub(super) fn refuse(warnings: &Warnings, departure: &'static Departure, value: &str) -> Result<(), String> {
    let error = Error::new(format_args!("the database has [{value:.200}]"));
    warnings.refuse(departure, error).map_err(|error| error.message().to_owned())
}

/// A whole or decimal number as a Number, which must not change it.
pub(super) fn exact_number(text: &str, warnings: &Warnings) -> Decoded<'static> {
    let value = number(text, Type::Number)?;
    if let Value::Number(double) = value
        && text.len() > 15
        && samovar_values::big_number_from_double(double) != text.parse().ok()
    {
        refuse(warnings, &samovar_values::departures::LONG_NUMBER, text)?;
    }
    Ok(value)
}

#[inline]
pub(super) fn text(bytes: &[u8]) -> Result<&str, String> {
    std::str::from_utf8(bytes).map_err(|_| "the server sent text that is not UTF-8; check its character set".into())
}

/// A number in the server's decimal text, as a value of a numeric type.
#[inline]
pub(super) fn number(text: &str, kind: Type) -> Decoded<'static> {
    let value = match kind {
        Type::Integer => text.parse().ok().map(Value::Integer),
        Type::Number => text.parse().ok().map(Value::Number),
        _ => text.parse::<BigDecimal>().ok().map(Value::BigNumber),
    };
    value.ok_or_else(|| format!("[{text}] cannot be held by the type {kind}; cast the column in the query"))
}
