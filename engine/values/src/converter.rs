//! From one field's type to another's.

use arrow_array::builder::StringBuilder;
use bigdecimal::{BigDecimal, ToPrimitive, Zero, num_bigint::BigInt};

use crate::{
    Charset, Column, ColumnBuilder, Conventions, Departure, Field, Formatter, NANOS_PER_MILLI, Parser, Policy, Trim,
    Type, Value, ValueError, big_number_from_double,
    departures::{INTEGER_OVERFLOW, LONG_NUMBER, UNDECODABLE_BYTES},
    java_double_text,
    number::loses_whole_digits,
    split_nanos,
};

/// A double holds every whole number up to this one.
const MAX_EXACT_WHOLE: u64 = 1 << 53;

/// Converts as Kettle's `to.convertData(from, value)` does: text is read and written by the settings of `from`.
#[derive(Clone, Debug)]
pub struct Converter {
    name: String,
    to: Type,
    way: Way,
    policy: Policy,
}

#[derive(Clone, Debug)]
enum Way {
    Same,
    Write(Formatter),
    Decode(Charset),
    Read(Box<Parser>),
    Cast,
}

impl Converter {
    pub fn new(from: &Field, to: &Field, conventions: &Conventions) -> Result<Self, ValueError> {
        let kind = to.kind.or(Type::String);
        let way = match (from.kind.or(Type::String), kind) {
            (Type::String, Type::String) if from.trim == Trim::None => Way::Same,
            (Type::Binary, Type::String) => Way::Decode(from.charset(conventions)?),
            (_, Type::String) => Way::Write(Formatter::new(from, conventions)?),
            (Type::String, _) => {
                // Only a Timestamp is read by its own mask.
                let settings = if kind == Type::Timestamp && !to.mask.is_empty() { to } else { from };
                let field = Field { name: from.name.clone(), kind, trim: from.trim, ..settings.clone() };
                Way::Read(Parser::new(&field, conventions)?.into())
            }
            (source, _) if source == kind => Way::Same,
            _ => Way::Cast,
        };
        Ok(Self { name: from.name.clone(), to: kind, way, policy: conventions.policy.clone() })
    }

    /// Whether values pass unchanged.
    #[inline]
    pub fn is_identity(&self) -> bool {
        matches!(self.way, Way::Same)
    }

    #[inline]
    pub fn value<'a>(&self, value: &Value<'a>) -> Result<Value<'a>, ValueError> {
        match (&self.way, value) {
            (Way::Same, _) | (_, Value::Null) => Ok(value.clone()),
            (Way::Write(formatter), _) => Ok(formatter.text(value).into()),
            (Way::Read(parser), Value::String(text)) => parser.parse_cow(text),
            (Way::Decode(charset), Value::Binary(bytes)) => {
                let (text, is_damaged) = charset.decode_checked(bytes);
                if is_damaged {
                    self.refuse(&UNDECODABLE_BYTES, &text)?;
                }
                Ok(text.into_owned().into())
            }
            _ => {
                let converted = cast(value, self.to).ok_or_else(|| self.refusal(value))?;
                if let Some(departure) = loss_in_cast(value, &converted) {
                    self.refuse(departure, &shown(value))?;
                }
                Ok(converted)
            }
        }
    }

    fn refuse(&self, departure: &'static Departure, shown: &str) -> Result<(), ValueError> {
        if self.policy.accepts(departure, format_args!("field [{}] has [{shown:.200}]", self.name)) {
            return Ok(());
        }
        Err(ValueError::new(&self.name, shown, self.to, "", departure.refusal()))
    }

    /// The converted column, or the error of its first row that fails.
    pub fn whole_column(&self, column: &Column) -> Result<Column, (usize, ValueError)> {
        let (column, errors) = self.column(column);
        errors.into_iter().next().map_or(Ok(column), Err)
    }

    /// The converted column, in which the rows that failed are null, and those rows with their errors.
    pub fn column(&self, column: &Column) -> (Column, Vec<(usize, ValueError)>) {
        match (&self.way, column) {
            (Way::Same, _) => (column.clone(), Vec::new()),
            (Way::Write(formatter), _) => (write_column(formatter, column), Vec::new()),
            (Way::Read(parser), Column::String(texts)) => {
                self.fill(texts.iter(), |text, builder| parser.append(text.unwrap_or_default(), builder))
            }
            (_, Column::Integer(values))
                if self.to == Type::Number
                    && values.values().iter().all(|value| value.unsigned_abs() <= MAX_EXACT_WHOLE) =>
            {
                (Column::Number(values.unary(|value| value as f64)), Vec::new())
            }
            _ => self.fill(column.values(), |value, builder| self.value(&value).map(|value| builder.push(&value))),
        }
    }

    fn fill<T>(
        &self,
        values: impl ExactSizeIterator<Item = T>,
        append: impl Fn(T, &mut ColumnBuilder) -> Result<(), ValueError>,
    ) -> (Column, Vec<(usize, ValueError)>) {
        let mut builder = ColumnBuilder::new(self.to, values.len());
        let mut failures = Vec::new();
        for (row, value) in values.enumerate() {
            if let Err(error) = append(value, &mut builder) {
                builder.push_null();
                failures.push((row, error));
            }
        }
        (builder.finish(), failures)
    }

    fn refusal(&self, value: &Value) -> ValueError {
        let cause = match value {
            Value::Number(number) if !number.is_finite() => "it is not finite".into(),
            _ => format!("there is no conversion from {}; convert to String first", value.kind()),
        };
        ValueError::new(&self.name, &shown(value), self.to, "", cause)
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::Number(number) => java_double_text(*number),
        Value::BigNumber(number) => number.to_string(),
        _ => {
            let formatter = Formatter::new(&Field::new("", value.kind()), &Conventions::default());
            formatter.ok().and_then(|formatter| formatter.text(value)).unwrap_or_default()
        }
    }
}

/// The departure, if [`cast`] has made another number of a value. Rounding to a whole number is what was asked for.
pub fn loss_in_cast(value: &Value, converted: &Value) -> Option<&'static Departure> {
    let (is_lost, departure) = match (value, converted) {
        (Value::Number(number), Value::Integer(_)) => {
            (!(i64::MIN as f64..=i64::MAX as f64).contains(number), &INTEGER_OVERFLOW)
        }
        (Value::BigNumber(number), Value::Integer(_)) => (number.with_scale(0).to_i64().is_none(), &INTEGER_OVERFLOW),
        (Value::Integer(whole), Value::Number(double)) => {
            (whole.unsigned_abs() > MAX_EXACT_WHOLE && loses_whole_digits(&whole.into(), *double), &LONG_NUMBER)
        }
        (Value::BigNumber(number), Value::Number(double)) => (loses_whole_digits(number, *double), &LONG_NUMBER),
        _ => return None,
    };
    is_lost.then_some(departure)
}

fn write_column(formatter: &Formatter, column: &Column) -> Column {
    let mut builder = StringBuilder::with_capacity(column.len(), column.bytes());
    let mut text = String::new();
    for row in 0..column.len() {
        text.clear();
        builder.append_option(formatter.write_cell(column, row, &mut text).then_some(&text));
    }
    Column::String(builder.finish())
}

/// Converts between types other than String; none where Kettle has no conversion.
pub fn cast(value: &Value, to: Type) -> Option<Value<'static>> {
    Some(match (value, to) {
        _ if value.is_null() || value.kind() == to => value.clone().into_owned(),
        (Value::Date(_) | Value::Timestamp(_), Type::Boolean) | (Value::Boolean(_), Type::Date | Type::Timestamp) => {
            return None;
        }
        (Value::Number(number), Type::Integer) => java_round(*number).into(),
        (Value::Number(number), Type::BigNumber) => big_number_from_double(*number)?.into(),
        (Value::BigNumber(number), Type::Number) => big_number_to_double(number).into(),
        (Value::BigNumber(number), Type::Boolean) => (!number.is_zero()).into(),
        (Value::Date(millis), Type::Timestamp) => Value::Timestamp(i128::from(*millis) * NANOS_PER_MILLI),
        // Kettle's own formula, which counts the milliseconds twice and in the wrong unit.
        (Value::Timestamp(nanos), Type::BigNumber) => {
            let (millis, fraction) = split_nanos(*nanos);
            BigDecimal::from(i128::from(millis) * 1_000_000_000 + i128::from(fraction)).into()
        }
        (_, Type::Integer) => whole(value)?.into(),
        (_, Type::Number) => (whole(value)? as f64).into(),
        (_, Type::BigNumber) => BigDecimal::from(whole(value)?).into(),
        (_, Type::Boolean) => (whole(value)? != 0).into(),
        (_, Type::Date) => Value::Date(whole(value)?),
        (_, Type::Timestamp) => Value::Timestamp(whole(value)?.into()),
        (_, Type::None | Type::String | Type::Binary) => return None,
    })
}

/// Java's `longValue`, which cuts a fraction and keeps the low 64 bits of a BigNumber.
fn whole(value: &Value) -> Option<i64> {
    match value {
        Value::Integer(value) | Value::Date(value) => Some(*value),
        Value::Number(value) => Some(*value as i64),
        Value::Boolean(value) => Some((*value).into()),
        Value::Timestamp(nanos) => Some(split_nanos(*nanos).0),
        Value::BigNumber(value) => {
            (value.with_scale(0).into_bigint_and_scale().0 & BigInt::from(u64::MAX)).to_u64().map(|bits| bits as i64)
        }
        Value::Null | Value::String(_) | Value::Binary(_) => None,
    }
}

/// Java's `Math.round`: to the nearest whole number, and a half upwards.
pub fn java_round(value: f64) -> i64 {
    let floor = value.floor();
    (if value - floor >= 0.5 { floor + 1.0 } else { floor }) as i64
}

/// The nearest double.
pub fn big_number_to_double(value: &BigDecimal) -> f64 {
    let (digits, scale) = value.as_bigint_and_scale();
    format!("{digits}e{}", -scale).parse().unwrap_or(f64::NAN)
}
