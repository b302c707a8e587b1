//! Gives MySQL's columns Kettle's types, and reads their values from the server's text.

use std::{borrow::Cow, sync::Arc};

use mysql_async::{
    Column, Row,
    consts::{ColumnFlags, ColumnType::*},
};
use samovar_runtime::{Error, Result, Warnings};
use samovar_values::{Field, Type, Value, departures};

use crate::{
    binding::Storage,
    clock::{Clock, Wall},
    definition::{Definition, Protocol},
    driver::{
        DriverContext, TimeFields,
        collector::{self, Collector, Decoded, decimal_field, integer_field},
    },
};

pub(super) const BINARY_CHARACTER_SET: u16 = 63;

/// Results come in utf8mb4, and the server states their lengths in bytes.
const BYTES_A_CHARACTER: u32 = 4;

/// The driver options that change what is read.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub tiny_is_boolean: bool,
    year_is_date: bool,
    blobs_are_strings: bool,
    computed_blobs_are_strings: bool,
    zero_date: ZeroDate,
}

#[derive(Clone, Copy)]
enum ZeroDate {
    Error,
    Null,
    /// What MariaDB's driver does unasked.
    NullWithNote,
    YearOne,
}

impl Reading {
    pub fn of(definition: &Definition) -> Self {
        let options = &definition.options;
        let zero_date = match options.get("zeroDateTimeBehavior").map(str::to_lowercase).as_deref() {
            Some("converttonull" | "convert_to_null") => ZeroDate::Null,
            Some("exception") => ZeroDate::Error,
            Some("round") => ZeroDate::YearOne,
            _ if definition.protocol == Protocol::Mariadb => ZeroDate::NullWithNote,
            _ => ZeroDate::Error,
        };
        Self {
            tiny_is_boolean: !options.is("tinyInt1isBit", "false"),
            year_is_date: !options.is("yearIsDateType", "false"),
            blobs_are_strings: options.is("blobsAreStrings", "true"),
            computed_blobs_are_strings: options.is("functionsNeverReturnBlobs", "true"),
            zero_date,
        }
    }

    fn field(self, column: &Column, times: &TimeFields) -> Field {
        let name = &*column.name_str();
        let plain = |kind| Field::new(name, kind);
        let length = column.column_length();
        let scale = i32::from(column.decimals());
        let is_signed = !column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
        match column.column_type() {
            MYSQL_TYPE_TINY if length == 1 && self.tiny_is_boolean => plain(Type::Boolean),
            MYSQL_TYPE_BIT if length == 1 => plain(Type::Boolean),
            MYSQL_TYPE_TINY => integer_field(name, 2),
            MYSQL_TYPE_SHORT => integer_field(name, 4),
            MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG => integer_field(name, 9),
            MYSQL_TYPE_LONGLONG if is_signed => integer_field(name, 15),
            MYSQL_TYPE_LONGLONG => plain(Type::BigNumber).with_size(16, 0),
            MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE if scale > 30 || scale >= length as i32 => plain(Type::Number),
            MYSQL_TYPE_FLOAT | MYSQL_TYPE_DOUBLE => {
                let kind = if length > 15 { Type::BigNumber } else { Type::Number };
                plain(kind).with_size(length as i32, if scale == 0 { -1 } else { scale })
            }
            MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
                decimal_field(name, length as i32 - i32::from(is_signed) - i32::from(scale > 0), scale)
            }
            MYSQL_TYPE_YEAR if !self.year_is_date => integer_field(name, 4),
            MYSQL_TYPE_YEAR | MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => collector::date_field(name),
            MYSQL_TYPE_TIME => times.time(name, scale),
            MYSQL_TYPE_DATETIME | MYSQL_TYPE_TIMESTAMP => times.timestamp(name, scale),
            MYSQL_TYPE_NULL => plain(Type::String),
            MYSQL_TYPE_JSON => plain(Type::String).with_size(i32::MAX, -1),
            MYSQL_TYPE_BIT | MYSQL_TYPE_GEOMETRY => plain(Type::Binary),
            _ if self.is_binary(column) => plain(Type::Binary),
            _ => plain(Type::String).with_size((length / BYTES_A_CHARACTER) as i32, -1),
        }
    }

    fn is_binary(self, column: &Column) -> bool {
        let is_text = self.blobs_are_strings || self.computed_blobs_are_strings && column.org_table_ref().is_empty();
        column.character_set() == BINARY_CHARACTER_SET && !is_text
    }
}

pub(super) fn storage(column: &Column) -> Storage {
    let is_text = column.character_set() != BINARY_CHARACTER_SET
        && !column.flags().intersects(ColumnFlags::ENUM_FLAG | ColumnFlags::SET_FLAG);
    match column.column_type() {
        MYSQL_TYPE_YEAR => Storage::Year,
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE | MYSQL_TYPE_TIME => Storage::DateOrTime,
        MYSQL_TYPE_STRING if is_text => Storage::Char,
        _ => Storage::Plain,
    }
}

pub(super) struct Decoder {
    pub rows: Collector,
    zero_date: ZeroDate,
    clock: Clock,
    local_clock: Clock,
    warnings: Arc<Warnings>,
}

impl Decoder {
    pub fn new(columns: &[Column], reading: Reading, around: &DriverContext) -> Self {
        let rows = Collector::new(columns.iter().map(|column| reading.field(column, &around.times)));
        Self {
            rows,
            zero_date: reading.zero_date,
            clock: around.clock.clone(),
            local_clock: around.local_clock.clone(),
            warnings: around.warnings.clone(),
        }
    }

    pub fn push(&mut self, row: &Row) -> Result<()> {
        let mut size = 0;
        for column in 0..self.rows.layout.len() {
            let value = match row.as_ref(column) {
                Some(mysql_async::Value::Bytes(bytes)) => {
                    size += bytes.len();
                    self.decode(bytes, column)
                }
                _ => Ok(Value::Null),
            };
            self.rows.push(column, value)?;
        }
        self.rows.end_row(size);
        Ok(())
    }

    #[inline]
    fn decode<'a>(&self, bytes: &'a [u8], column: usize) -> Decoded<'a> {
        Ok(match self.rows.layout[column].kind {
            Type::Binary => Value::Binary(Cow::Borrowed(bytes)),
            Type::None | Type::String => Value::String(Cow::Borrowed(collector::text(bytes)?)),
            Type::Boolean => Value::Boolean(self.boolean(bytes)?),
            kind @ (Type::Date | Type::Timestamp) => self.time(collector::text(bytes)?, column, kind)?,
            kind => collector::number(collector::text(bytes)?, kind)?,
        })
    }

    fn boolean(&self, bytes: &[u8]) -> Result<bool, String> {
        if !matches!(bytes, [0 | 1 | b'0' | b'1']) {
            collector::refuse(&self.warnings, &departures::NUMBER_AS_BOOLEAN, collector::text(bytes)?)?;
        }
        // As in JDBC, of the negative numbers only -1 is true.
        Ok(bytes == b"-1" || !matches!(bytes, [0 | b'0'] | [b'-', ..]))
    }

    fn time(&self, text: &str, column: usize, kind: Type) -> Decoded<'static> {
        let is_zero = text == "0000" || text.starts_with("0000-00-00");
        let wall = match (is_zero, self.zero_date) {
            (true, ZeroDate::Null) => return Ok(Value::Null),
            (true, ZeroDate::NullWithNote) => {
                let name = &self.rows.layout[column].name;
                let note = Error::new(format_args!("the column [{name}] has [{text}], which is read as null"));
                self.warnings.note(&departures::ZERO_DATE, note).map_err(|error| error.message().to_owned())?;
                return Ok(Value::Null);
            }
            (true, ZeroDate::YearOne) => Wall::parse("0001-01-01"),
            (true, ZeroDate::Error) => {
                return Err(format!(
                    "[{text}] is no date; the option zeroDateTimeBehavior=convertToNull reads it as null"
                ));
            }
            (false, _) => Wall::parse(text),
        };
        let has_date_and_time = text.contains(' ');
        let clock = if has_date_and_time { &self.clock } else { &self.local_clock };
        clock.read(wall.ok_or_else(|| format!("[{text}] is no date"))?, kind)
    }
}
