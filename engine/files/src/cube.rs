//! Kettle's serialised rows: a description of the fields, and then the values, all big-endian.

use std::io::{BufRead, BufReader, Read};

use samovar_runtime::{
    files::{Bytes, MAX_WHOLE_BYTES},
    prelude::*,
    values::{big_number_text, find_zone, split_nanos},
};

/// By Kettle's numbers for them.
const TYPES: [Type; 10] = {
    use Type::*;
    [None, Number, String, Date, Boolean, Integer, BigNumber, None, Binary, Timestamp]
};
const TRIMS: [Trim; 4] = [Trim::None, Trim::Left, Trim::Right, Trim::Both];

fn put_number(number: usize, out: &mut Vec<u8>) {
    out.extend((number as i32).to_be_bytes());
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    put_number(bytes.len(), out);
    out.extend_from_slice(bytes);
}

/// An empty setting is written as null.
fn put_settings<const N: usize>(settings: [&str; N], out: &mut Vec<u8>) {
    for text in settings {
        if text.is_empty() { out.extend((-1i32).to_be_bytes()) } else { put_bytes(text.as_bytes(), out) }
    }
}

pub fn write_layout(layout: &Layout, out: &mut Vec<u8>) {
    put_number(layout.len(), out);
    for field in layout.iter() {
        put_number(TYPES.iter().position(|kind| *kind == field.kind.or(Type::String)).unwrap_or(0), out);
        put_number(0, out);
        put_settings([&field.name], out);
        let precision = if matches!(field.kind, Type::Integer | Type::Boolean) { 0 } else { field.precision };
        out.extend([field.length, precision].into_iter().flat_map(i32::to_be_bytes));
        put_settings(
            [&field.origin, &field.comments, &field.mask, &field.decimal, &field.grouping, &field.currency],
            out,
        );
        put_number(field.trim as usize, out);
        out.push(field.ignore_case.into());
        put_settings(["en-US"], out);
        out.push(field.collator.is_none().into());
        put_number(field.collator.unwrap_or(0).into(), out);
        out.extend([0, 0, field.lenient_dates.into()]);
        put_settings([&field.locale, field.zone.as_ref().and_then(|zone| zone.iana_name()).unwrap_or_default()], out);
        out.push(field.lenient_numbers.into());
    }
}

pub fn write_row(row: Row, out: &mut Vec<u8>) {
    out.extend(row.batch.layout().is_empty().then_some(1));
    for value in row.values() {
        out.push(value.is_null().into());
        match value {
            Value::Null => {}
            Value::String(text) => put_bytes(text.as_bytes(), out),
            Value::Integer(whole) | Value::Date(whole) => out.extend(whole.to_be_bytes()),
            Value::Number(number) => out.extend(number.to_be_bytes()),
            Value::BigNumber(number) => put_bytes(big_number_text(&number).as_bytes(), out),
            Value::Boolean(truth) => out.push(truth.into()),
            Value::Binary(bytes) => put_bytes(&bytes, out),
            Value::Timestamp(nanos) => {
                let (millis, fraction) = split_nanos(nanos);
                out.extend(millis.to_be_bytes().into_iter().chain(fraction.to_be_bytes()));
            }
        }
    }
}

pub struct CubeReader {
    input: Input,
    /// Each field, with a parser if Kettle read it lazily and left it as text.
    fields: Vec<(Field, Option<Parser>)>,
}

impl CubeReader {
    pub fn new(bytes: BufReader<Bytes>, conventions: &Conventions) -> Result<Self> {
        let mut input = Input(bytes);
        let count = if input.is_at_end()? { 0 } else { input.number()? };
        let fields = (0..count).map(|_| input.field(true, conventions)).collect::<Result<_>>()?;
        Ok(Self { input, fields })
    }

    pub fn layout(&self) -> Layout {
        self.fields.iter().map(|(field, _)| field.clone()).collect()
    }

    pub fn row(&mut self) -> Result<Option<Vec<Value<'static>>>> {
        if self.input.is_at_end()? {
            return Ok(None);
        }
        self.fields.is_empty().then(|| self.input.flag()).transpose()?;
        self.fields
            .iter()
            .map(|(field, parser)| self.input.value(field.kind, parser.as_ref()))
            .collect::<Result<_>>()
            .map(Some)
    }
}

struct Input(BufReader<Bytes>);

fn foreign() -> Error {
    Error::new("it is damaged, or was not written by Samovar or by Kettle 7 to 9")
}

impl Input {
    fn is_at_end(&mut self) -> Result<bool> {
        self.0.fill_buf().map(<[u8]>::is_empty).map_err(Error::new)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes).map_err(|_| foreign())
    }

    fn number(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    fn flag(&mut self) -> Result<bool> {
        self.array().and_then(|[byte]| if byte <= 1 { Ok(byte == 1) } else { Err(foreign()) })
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.number()?.max(0) as u64;
        let mut bytes = Vec::new();
        let read = self.0.by_ref().take(length.min(MAX_WHOLE_BYTES)).read_to_end(&mut bytes).map_err(Error::new)?;
        if read as u64 == length { Ok(bytes) } else { Err(foreign()) }
    }

    fn text(&mut self) -> Result<String> {
        self.bytes().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn choice<T: Copy>(&mut self, all: &[T]) -> Result<T> {
        all.get(self.number()? as usize).copied().ok_or_else(foreign)
    }

    fn field(&mut self, may_be_lazy: bool, conventions: &Conventions) -> Result<(Field, Option<Parser>)> {
        let kind = self.choice(&TYPES)?.or(Type::String);
        let is_lazy = self.choice(&[false, true])? && may_be_lazy;
        let stored = (is_lazy && self.flag()?).then(|| self.field(false, conventions)).transpose()?;
        let mut field = Field::new(self.text()?, kind).with_size(self.number()?, self.number()?);
        for setting in [
            &mut field.origin,
            &mut field.comments,
            &mut field.mask,
            &mut field.decimal,
            &mut field.grouping,
            &mut field.currency,
        ] {
            *setting = self.text()?;
        }
        field.trim = self.choice(&TRIMS)?;
        field.ignore_case = self.flag()?;
        let _ = self.text()?;
        let is_plain = self.flag()?;
        let strength = self.choice(&[0, 1, 2, 3])?;
        field.collator = (!is_plain).then_some(strength);
        field.lenient_dates = self.array::<3>()?[2] == 1;
        field.locale = self.text()?;
        field.zone = find_zone(&self.text()?);
        field.lenient_numbers = self.flag()?;
        let reading = Field { kind, ..stored.map_or(field.clone(), |(stored, _)| stored) };
        Ok((field, is_lazy.then(|| Parser::new(&reading, conventions)).transpose()?))
    }

    fn value(&mut self, kind: Type, lazy: Option<&Parser>) -> Result<Value<'static>> {
        Ok(match (self.flag()?, lazy, kind) {
            (true, ..) => Value::Null,
            (_, Some(parser), _) => parser.parse(&self.text()?)?.into_owned(),
            (.., Type::None | Type::String) => self.text()?.into(),
            (.., Type::Integer) => i64::from_be_bytes(self.array()?).into(),
            (.., Type::Date) => Value::Date(i64::from_be_bytes(self.array()?)),
            (.., Type::Number) => f64::from_be_bytes(self.array()?).into(),
            (.., Type::BigNumber) => Value::BigNumber(self.text()?.parse().map_err(|_| foreign())?),
            (.., Type::Boolean) => self.flag()?.into(),
            (.., Type::Binary) => Value::Binary(self.bytes()?.into()),
            (.., Type::Timestamp) => {
                let seconds = i64::from_be_bytes(self.array()?).div_euclid(1000);
                Value::Timestamp(i128::from(seconds) * 1_000_000_000 + i128::from(self.number()?))
            }
        })
    }
}
