//! Gives PostgreSQL's columns Kettle's types, and reads their values: in binary where that is cheaper, else as text.

use std::{borrow::Cow, sync::Arc};

use fallible_iterator::FallibleIterator;
use postgres_protocol::message::backend::{DataRowBody, RowDescriptionBody};
use samovar_runtime::{Result, Warnings};
use samovar_values::{Field, Type, Value};

use super::{oid, unreadable};
use crate::{
    clock::{Clock, Wall},
    driver::{
        DriverContext, TimeFields,
        collector::{self, Collector, Decoded, decimal_field, integer_field},
    },
};

/// The size of the header that PostgreSQL adds to the declared length of a type.
const MODIFIER_OFFSET: i32 = 4;

pub(super) struct Decoder {
    pub types: Vec<u32>,
    pub rows: Collector,
    clock: Clock,
    warnings: Arc<Warnings>,
}

impl Decoder {
    pub fn new(description: Option<&RowDescriptionBody>, around: &DriverContext) -> Result<Self> {
        let columns: Vec<_> = description.map_or(Ok(Vec::new()), |body| body.fields().collect()).map_err(unreadable)?;
        let fields = columns.iter().map(|it| field(it.name(), it.type_oid(), it.type_modifier(), &around.times));
        let types = columns.iter().map(|column| column.type_oid()).collect();
        Ok(Self { rows: Collector::new(fields), types, clock: around.clock.clone(), warnings: around.warnings.clone() })
    }

    /// Whether rows of this description can be read. A table may change between a statement's inspection and its run.
    pub fn suits(&self, description: &RowDescriptionBody) -> bool {
        let types = description.fields().map(|column| Ok(column.type_oid())).collect::<Vec<_>>();
        types.is_ok_and(|types| types == self.types)
    }

    /// For each column, 1 if it is wanted in binary.
    pub fn formats(&self) -> Vec<i16> {
        use oid::*;
        let is_binary = |id| {
            matches!(
                id,
                BOOL | BYTEA | INT2 | INT4 | INT8 | FLOAT4 | FLOAT8 | DATE | TIME | TIMETZ | TIMESTAMP | TIMESTAMPTZ
            )
        };
        self.types.iter().map(|&id| is_binary(id).into()).collect()
    }

    pub fn push(&mut self, row: &DataRowBody) -> Result<()> {
        let mut ranges = row.ranges();
        for (column, &id) in self.types.iter().enumerate() {
            let value = match ranges.next().map_err(unreadable)?.flatten() {
                Some(range) => {
                    decode(&row.buffer()[range], id, self.rows.layout[column].kind, &self.clock, &self.warnings)
                }
                None => Ok(Value::Null),
            };
            self.rows.push(column, value)?;
        }
        self.rows.end_row(row.buffer().len());
        Ok(())
    }
}

fn field(name: &str, id: u32, modifier: i32, times: &TimeFields) -> Field {
    let plain = |kind| Field::new(name, kind);
    let size = modifier - MODIFIER_OFFSET;
    let decimals = if modifier < 0 { 6 } else { modifier };
    match id {
        oid::BOOL => plain(Type::Boolean),
        oid::BIT if modifier == 1 => plain(Type::Boolean),
        oid::BYTEA => plain(Type::Binary),
        oid::INT2 => integer_field(name, 4),
        oid::INT4 => integer_field(name, 9),
        oid::INT8 | oid::OID => integer_field(name, 15),
        oid::FLOAT4 | oid::FLOAT8 | oid::MONEY => plain(Type::Number),
        oid::NUMERIC => decimal_field(name, size.max(0) >> 16, size & 0xffff),
        oid::DATE => times.date(name, 0),
        oid::TIME => times.time(name, decimals),
        oid::TIMETZ => times.date(name, decimals),
        oid::TIMESTAMP | oid::TIMESTAMPTZ => times.timestamp(name, decimals),
        oid::VARCHAR | oid::BPCHAR if size > 0 => plain(Type::String).with_size(size, -1),
        oid::VARCHAR | oid::BPCHAR | oid::TEXT | oid::NAME => plain(Type::String).with_size(i32::MAX, -1),
        _ => plain(Type::String),
    }
}

#[inline]
fn decode<'a>(bytes: &'a [u8], id: u32, kind: Type, clock: &Clock, warnings: &Warnings) -> Decoded<'a> {
    let long = |bytes| sized(bytes).map(i64::from_be_bytes);
    let int = |bytes| sized(bytes).map(i32::from_be_bytes);
    Ok(match id {
        oid::INT8 => Value::Integer(long(bytes)?),
        oid::INT4 => Value::Integer(int(bytes)?.into()),
        oid::INT2 => Value::Integer(i16::from_be_bytes(sized(bytes)?).into()),
        oid::FLOAT8 => Value::Number(f64::from_be_bytes(sized(bytes)?)),
        // Through its shortest text, so that 0.1 stays 0.1.
        oid::FLOAT4 => collector::number(&f32::from_be_bytes(sized(bytes)?).to_string(), kind)?,
        oid::BOOL => Value::Boolean(bytes == [1]),
        oid::BYTEA => Value::Binary(Cow::Borrowed(bytes)),
        oid::TIMESTAMP | oid::TIMESTAMPTZ => match long(bytes)? {
            micros @ (i64::MIN | i64::MAX) => Wall::infinity(micros > 0).as_utc(kind),
            micros if id == oid::TIMESTAMP => clock.read(since_2000(micros), kind)?,
            micros => clock.read_instant(since_2000(micros), kind)?,
        },
        oid::DATE => match int(bytes)? {
            days @ (i32::MIN | i32::MAX) => Wall::infinity(days > 0).as_utc(kind),
            days => clock.read(Wall { seconds: i64::from(days) * Wall::DAY + super::EPOCH, nanos: 0 }, kind)?,
        },
        oid::TIME => clock.read(Wall::from_micros(long(bytes)?), kind)?,
        oid::TIMETZ => {
            let seconds_west = int(bytes.get(8..).unwrap_or_default())?;
            clock.read_instant(Wall::from_micros(long(bytes)? + i64::from(seconds_west) * 1_000_000), kind)?
        }
        _ if kind == Type::String => Value::String(Cow::Borrowed(collector::text(bytes)?)),
        oid::BIT => Value::Boolean(bytes == b"1"),
        oid::MONEY => collector::exact_number(&money(collector::text(bytes)?), warnings)?,
        _ => collector::number(collector::text(bytes)?, kind)?,
    })
}

#[inline]
fn sized<const N: usize>(bytes: &[u8]) -> Result<[u8; N], String> {
    bytes.first_chunk().copied().ok_or_else(|| "the server sent too few bytes for its type".into())
}

fn since_2000(micros: i64) -> Wall {
    let wall = Wall::from_micros(micros);
    Wall { seconds: wall.seconds + super::EPOCH, ..wall }
}

/// Money comes in the server's locale. A last separator with one or two digits after it is the decimal one.
fn money(text: &str) -> String {
    let digits = |part: &str| part.chars().filter(char::is_ascii_digit).collect::<String>();
    let decimal = text.rsplit_once(['.', ',']).filter(|(_, cents)| digits(cents).len() < 3);
    let (whole, cents) = decimal.unwrap_or((text, ""));
    let sign = if text.contains(['-', '(']) { "-" } else { "" };
    format!("{sign}{}.{:0<1}", digits(whole), digits(cents))
}
