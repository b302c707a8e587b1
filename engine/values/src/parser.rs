//! From text to a field's type.

use std::borrow::Cow;

use crate::{
    Charset, ColumnBuilder, Conventions, Departure, Field, Policy, Trim, Type, Value, ValueError, boolean,
    conventions::{DATE_MASK, TIMESTAMP_MASK},
    date::{DateFault, DateMask},
    departures::{NUMBER_SPELLING, UNENCODABLE_CHARACTER, UNKNOWN_BOOLEAN},
    number::{NumberMask, Read, respelled},
    text::is_true,
};

/// Java's pattern for a locale's ordinary numbers, which reads a text that has no mask.
const ORDINARY_NUMBER: &str = "#,##0.###";
/// What `java.sql.Timestamp` reads, which Kettle tries before a Timestamp's mask.
const JDBC_FRACTION: &str = "yyyy-MM-dd HH:mm:ss.SSSSSSSSS";
const JDBC_SECONDS: &str = "yyyy-MM-dd HH:mm:ss";

/// Reads texts as one field's values.
#[derive(Clone, Debug)]
pub struct Parser {
    field: Field,
    reading: Reading,
    lenient: bool,
    empty_is_null: bool,
    policy: Policy,
}

#[derive(Clone, Debug)]
enum Reading {
    String,
    Boolean,
    Binary(Charset),
    Integer(NumberMask),
    Number(NumberMask),
    BigNumber(NumberMask),
    Date(Box<DateMask>),
    /// JDBC's form with and without a fraction, then the field's.
    Timestamp(Box<[DateMask; 3]>),
}

impl Parser {
    pub fn new(field: &Field, conventions: &Conventions) -> Result<Self, ValueError> {
        let mut field = field.clone();
        if field.mask.is_empty() && field.kind.is_temporal() {
            field.mask = if field.kind == Type::Date { DATE_MASK } else { TIMESTAMP_MASK }.into();
        }
        let number =
            || NumberMask::new(if field.mask.is_empty() { ORDINARY_NUMBER } else { &field.mask }, &field, conventions);
        let date = |mask: &str, field: &Field| DateMask::for_reading(mask, field, conventions);
        let reading = match field.kind {
            Type::None | Type::String => Reading::String,
            Type::Boolean => Reading::Boolean,
            Type::Binary => Reading::Binary(field.charset(conventions)?),
            Type::Integer => Reading::Integer(number()?),
            Type::Number => Reading::Number(number()?),
            Type::BigNumber => Reading::BigNumber(number()?),
            Type::Date => Reading::Date(date(&field.mask, &field)?.into()),
            Type::Timestamp => {
                let jdbc = Field { lenient_dates: true, ..field.clone() };
                Reading::Timestamp(
                    [date(JDBC_FRACTION, &jdbc)?, date(JDBC_SECONDS, &jdbc)?, date(&field.mask, &field)?].into(),
                )
            }
        };
        let lenient = field.lenient_numbers || conventions.lenient_numbers;
        Ok(Self {
            field,
            reading,
            lenient,
            empty_is_null: conventions.empty_is_null,
            policy: conventions.policy.clone(),
        })
    }

    /// An empty text is null. One that trimming empties is null too, unless the field is a String.
    #[inline]
    pub fn parse<'a>(&self, text: &'a str) -> Result<Value<'a>, ValueError> {
        let trimmed = self.field.trim.apply(text);
        Ok(match &self.reading {
            Reading::String if text.is_empty() && self.empty_is_null => Value::Null,
            Reading::String => trimmed.into(),
            Reading::Binary(charset) if !text.is_empty() => self.bytes(text, *charset)?,
            _ if trimmed.is_empty() => Value::Null,
            Reading::Boolean | Reading::Binary(_) => self.boolean(trimmed)?.into(),
            Reading::Integer(mask) => self.number(trimmed, |text| mask.read_integer(text, self.lenient))?.into(),
            Reading::Number(mask) => self.number(trimmed, |text| mask.read_double(text, self.lenient))?.into(),
            Reading::BigNumber(mask) => self.number(trimmed, |text| mask.read_big_number(text, self.lenient))?.into(),
            Reading::Date(mask) => Value::Date(mask.read(trimmed).map_err(|fault| self.date_error(text, fault))?.0),
            Reading::Timestamp(masks) => {
                let mask = &masks[jdbc_form(trimmed).unwrap_or(2)];
                Value::Timestamp(mask.read_timestamp(trimmed).map_err(|fault| self.date_error(text, fault))?)
            }
        })
    }

    /// Like [`Parser::parse`], straight into a column of the field's type. After an error nothing was appended.
    #[inline]
    pub fn append(&self, text: &str, column: &mut ColumnBuilder) -> Result<(), ValueError> {
        let trimmed = if self.field.trim == Trim::None { text } else { self.field.trim.apply(text) };
        match (&self.reading, column) {
            (_, column) if trimmed.is_empty() => column.push(&self.parse(text)?),
            (Reading::String, ColumnBuilder::String(column)) => column.append_value(trimmed),
            (Reading::Integer(mask), ColumnBuilder::Integer(column)) => {
                column.append_option(self.number(trimmed, |text| mask.read_integer(text, self.lenient))?);
            }
            (Reading::Number(mask), ColumnBuilder::Number(column)) => {
                column.append_option(self.number(trimmed, |text| mask.read_double(text, self.lenient))?);
            }
            (Reading::Date(mask), ColumnBuilder::Date(column)) => {
                column.append_value(mask.read(trimmed).map_err(|fault| self.date_error(text, fault))?.0);
            }
            (_, column) => column.push(&self.parse(text)?),
        }
        Ok(())
    }

    /// Like [`Parser::parse`], for a text that may be owned.
    #[inline]
    pub fn parse_cow<'a>(&self, text: &Cow<'a, str>) -> Result<Value<'a>, ValueError> {
        match text {
            Cow::Borrowed(text) => self.parse(text),
            Cow::Owned(text) => self.parse(text).map(Value::into_owned),
        }
    }

    /// None for a text of only blanks.
    #[inline]
    fn number<T>(&self, text: &str, read: impl Fn(&str) -> Option<Read<T>>) -> Result<Option<T>, ValueError> {
        match read(text) {
            Some(Read { value, departure: None }) => Ok(Some(value)),
            Some(doubtful) => self.judged(text, doubtful).map(Some),
            None => self.respelled_number(text, &read),
        }
    }

    #[cold]
    fn judged<T>(&self, text: &str, read: Read<T>) -> Result<T, ValueError> {
        match read.departure {
            Some(departure) if !self.accepts(departure, text) => Err(self.error(text, &departure.refusal())),
            _ => Ok(read.value),
        }
    }

    #[cold]
    fn respelled_number<T>(&self, text: &str, read: &dyn Fn(&str) -> Option<Read<T>>) -> Result<Option<T>, ValueError> {
        let plain = respelled(text);
        if self.field.kind == Type::Integer && is_shortened(&plain) {
            return Err(self.error(text, SHORTENED));
        }
        let read = read(&plain);
        if (read.is_none() && !plain.is_empty()) || self.accepts(&NUMBER_SPELLING, text) {
            return Err(self.error(text, number_advice(text)));
        }
        read.map(|read| self.judged(text, read)).transpose()
    }

    /// None for a text of only blanks.
    fn boolean(&self, text: &str) -> Result<Option<bool>, ValueError> {
        if is_true(text) {
            return Ok(Some(true));
        }
        let meaning = boolean::meaning(text);
        if meaning == Some(false) || self.accepts(&UNKNOWN_BOOLEAN, text) {
            return Ok(Some(false));
        }
        if meaning.is_none() && !Trim::Both.apply(text).is_empty() {
            return Err(self.error(text, &UNKNOWN_BOOLEAN.refusal()));
        }
        Ok(meaning)
    }

    fn bytes<'a>(&self, text: &'a str, charset: Charset) -> Result<Value<'a>, ValueError> {
        let (value, has_lost) = charset.encode_all_checked(text);
        self.judged(text, Read { value, departure: has_lost.then_some(&UNENCODABLE_CHARACTER) }).map(Value::Binary)
    }

    fn accepts(&self, departure: &'static Departure, text: &str) -> bool {
        self.policy.accepts(departure, format_args!("field [{}] has [{text:.200}]", self.field.name))
    }

    #[cold]
    fn date_error(&self, text: &str, fault: DateFault) -> ValueError {
        match fault {
            DateFault::Invalid(cause) => self.error(text, cause),
            DateFault::Refused(departure) => self.error(text, &departure.refusal()),
        }
    }

    #[cold]
    fn error(&self, text: &str, cause: &str) -> ValueError {
        ValueError::new(&self.field.name, text, self.field.kind, &self.field.mask, cause)
    }
}

const SHORTENED: &str = "a spreadsheet has dropped its last digits; format the column as text and save it again, or make the field a Number";

/// A spreadsheet saves a number of twelve digits or more as it shows it, so that a card number becomes 6.22202E+18.
fn is_shortened(plain: &str) -> bool {
    let Some((mantissa, exponent)) = plain.split_once('E') else { return false };
    let decimals = mantissa.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    exponent.parse::<usize>().is_ok_and(|exponent| exponent >= 11 && (1..exponent).contains(&decimals))
}

#[cold]
fn number_advice(text: &str) -> &'static str {
    if text.contains([',', '.']) && text.contains(|letter: char| letter.is_ascii_digit()) {
        "it is not a number of that form; check the field's format and its decimal and grouping symbols"
    } else if Trim::Both.apply(text) != text {
        "it is not a number of that form; check the field's format and trim type"
    } else {
        "it is not a number of that form"
    }
}

/// 0 for JDBC's form with a fraction, 1 for the one without.
fn jdbc_form(text: &str) -> Option<usize> {
    let (whole, fraction) = text.split_once('.').map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
    let is_digits =
        |part: &str, most| (1..=most).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_digit());
    let (date, time) = whole.split_once(' ')?;
    let (year, month_and_day) = date.split_once('-')?;
    let (month, day) = month_and_day.split_once('-')?;
    let within =
        |part: &str, most| is_digits(part, 2) && part.parse().is_ok_and(|value: u8| (1..=most).contains(&value));
    let is_date = year.len() == 4 && is_digits(year, 4) && within(month, 12) && within(day, 31);
    let is_time = time.split(':').count() == 3 && time.split(':').all(|part| is_digits(part, 2));
    (is_date && is_time && fraction.is_none_or(|digits| is_digits(digits, 9)))
        .then_some(usize::from(fraction.is_none()))
}
