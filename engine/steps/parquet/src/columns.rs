//! Parquet's types for a field, and writing a column as one.

use parquet::{
    basic::{ConvertedType, Repetition, Type as Physical},
    data_type::{
        BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FloatType, Int32Type, Int64Type, Int96, Int96Type,
    },
    file::writer::SerializedColumnWriter,
    schema::types::Type as Schema,
};
use samovar_operators::{converted, typed_value};
use samovar_runtime::{
    prelude::*,
    values::{NANOS_PER_MILLI, Zone, big_number_text, bigdecimal::RoundingMode, split_nanos, utc_text},
};

use crate::calendar::{DAY_NANOS, JULIAN_1970, to_gregorian};

const NANOS_PER_MICRO: i128 = 1000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ColumnOptions {
    /// The field.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// The column's name in the file; by default the field's.
    #[schemars(extend("inject" = "FIELD_PATH"))]
    path: Option<String>,
    /// How it is stored, by Kettle's number or name; by default as suits the field.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_PARQUET_TYPE"))]
    storage: Option<Storage>,
    /// The digits of a decimal; 20 by default.
    #[schemars(extend("inject" = "FIELD_DECIMAL_PRECISION", "start" = "-1"))]
    precision: u16,
    /// The digits after a decimal's point, to which values are rounded.
    #[schemars(extend("inject" = "FIELD_DECIMAL_SCALE"))]
    scale: Option<u16>,
    /// The column may hold nulls; on when the tag is missing.
    #[schemars(extend("inject" = "FIELD_NULLABLE"))]
    nullable: OnByDefault,
    /// The value for null, in a column that may hold none.
    #[schemars(extend("inject" = "FIELD_IF_NULL"))]
    default: String,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
enum Storage {
    #[serde(rename = "1", alias = "ByteArray")]
    Bytes,
    #[serde(rename = "2", alias = "Boolean")]
    Boolean,
    #[serde(rename = "3", alias = "Double")]
    Double,
    #[serde(rename = "4", alias = "Float")]
    Float,
    #[serde(rename = "5", alias = "Int32")]
    Int32,
    #[serde(rename = "7", alias = "8", alias = "9", alias = "10", alias = "Decimal")]
    Decimal,
    #[serde(rename = "11", alias = "Date")]
    Date,
    #[serde(rename = "15", alias = "Int64")]
    Int64,
    #[serde(rename = "16", alias = "Int96")]
    Int96,
    #[serde(rename = "21", alias = "UTF8")]
    Text,
    #[serde(rename = "23", alias = "TimestampMillis")]
    Millis,
    #[serde(rename = "TimestampMicros")]
    Micros,
}

impl ColumnOptions {
    pub fn of(name: &str) -> Self {
        Self { name: name.into(), ..Default::default() }
    }

    pub fn column_and_field(&self) -> (&str, &str) {
        (self.path.as_deref().unwrap_or(&self.name), &self.name)
    }
}

impl Storage {
    fn of(kind: Type) -> Self {
        match kind {
            Type::None | Type::String => Self::Text,
            Type::Integer => Self::Int64,
            Type::Number => Self::Double,
            Type::BigNumber => Self::Decimal,
            Type::Boolean => Self::Boolean,
            Type::Date => Self::Millis,
            Type::Timestamp => Self::Micros,
            Type::Binary => Self::Bytes,
        }
    }

    /// The type that values are converted to first, and how the file describes them.
    fn types(self) -> (Type, Physical, ConvertedType) {
        match self {
            Self::Bytes => (Type::Binary, Physical::BYTE_ARRAY, ConvertedType::NONE),
            Self::Boolean => (Type::Boolean, Physical::BOOLEAN, ConvertedType::NONE),
            Self::Double => (Type::Number, Physical::DOUBLE, ConvertedType::NONE),
            Self::Float => (Type::Number, Physical::FLOAT, ConvertedType::NONE),
            Self::Int32 => (Type::Integer, Physical::INT32, ConvertedType::NONE),
            Self::Decimal => (Type::BigNumber, Physical::BYTE_ARRAY, ConvertedType::DECIMAL),
            Self::Date => (Type::Date, Physical::INT32, ConvertedType::DATE),
            Self::Int64 => (Type::Integer, Physical::INT64, ConvertedType::NONE),
            Self::Int96 => (Type::Timestamp, Physical::INT96, ConvertedType::NONE),
            Self::Text => (Type::String, Physical::BYTE_ARRAY, ConvertedType::UTF8),
            Self::Millis => (Type::Date, Physical::INT64, ConvertedType::TIMESTAMP_MILLIS),
            Self::Micros => (Type::Timestamp, Physical::INT64, ConvertedType::TIMESTAMP_MICROS),
        }
    }
}

pub struct Written {
    name: String,
    index: usize,
    storage: Storage,
    converter: Converter,
    /// None where null is allowed.
    for_null: Option<Value<'static>>,
    /// A decimal's precision and scale.
    digits: (i32, i32),
    /// Whether the step gives a scale, and so asks for rounding.
    has_scale: bool,
    zone: Zone,
}

impl Written {
    pub fn new(options: &ColumnOptions, input: &Layout, cx: &Context) -> Result<Self> {
        let index = input.index(&options.name)?;
        let storage = options.storage.unwrap_or(Storage::of(input[index].kind));
        // A Timestamp stays one until it is written, so that lost digits are seen.
        let is_timestamp = matches!((storage, input[index].kind), (Storage::Millis, Type::Timestamp));
        let stored = Field::new(&options.name, if is_timestamp { Type::Timestamp } else { storage.types().0 });
        let for_null = (!options.nullable.is_on())
            .then(|| typed_value(&cx.resolve(&options.default), &stored, "", cx.conventions()));
        let digits = match (options.storage, options.precision) {
            (None, 0) => {
                let own_scale = if input[index].precision >= 0 { input[index].precision } else { 10 };
                let scale = options.scale.map_or(own_scale, i32::from);
                (input[index].length.max(scale).max(38), scale)
            }
            (_, precision) => (if precision == 0 { 20 } else { precision.into() }, options.scale.unwrap_or(0).into()),
        };
        let name = options.path.clone().unwrap_or(options.name.clone());
        let converter = Converter::new(&input[index], &stored, cx.conventions())?;
        Ok(Self {
            name,
            index,
            storage,
            converter,
            for_null: for_null.transpose()?,
            digits,
            has_scale: options.scale.is_some(),
            zone: Zone::new(&cx.conventions().zone),
        })
    }

    pub fn schema(&self) -> Result<Schema> {
        let (_, physical, meaning) = self.storage.types();
        let repetition = if self.for_null.is_none() { Repetition::OPTIONAL } else { Repetition::REQUIRED };
        let (precision, scale) = if meaning == ConvertedType::DECIMAL { self.digits } else { (-1, -1) };
        let builder = Schema::primitive_type_builder(&self.name, physical)
            .with_repetition(repetition)
            .with_converted_type(meaning);
        builder.with_precision(precision).with_scale(scale).build().map_err(Error::new)
    }

    pub fn write(&self, batch: &Batch, out: &mut SerializedColumnWriter, cx: &Context) -> Result<()> {
        let column = converted(&self.converter, batch.column(self.index))?;
        if matches!(self.storage, Storage::Decimal | Storage::Millis | Storage::Micros) {
            for text in column.values().filter_map(|value| self.with_lost_digits(&value)) {
                let error = Error::new(format_args!("the column [{}] gets {text}", self.name));
                cx.refuse(&departures::DIGITS_NOT_STORED, error)?;
            }
        }
        match self.storage {
            Storage::Boolean => self.put::<BoolType>(&column, out, |value| Some(*value == true.into())),
            Storage::Double => self.put::<DoubleType>(&column, out, number),
            Storage::Float => self.put::<FloatType>(&column, out, single),
            Storage::Int32 => self.put::<Int32Type>(&column, out, |value| whole(value)?.try_into().ok()),
            Storage::Date => self.put::<Int32Type>(&column, out, |value| {
                let local = i128::from(self.zone.to_local(whole(value)?)) * NANOS_PER_MILLI;
                to_gregorian(local).div_euclid(DAY_NANOS).try_into().ok()
            }),
            Storage::Int64 => self.put::<Int64Type>(&column, out, whole),
            Storage::Millis => self.put::<Int64Type>(&column, out, |value| Some(split_nanos(nanos(value)?).0)),
            Storage::Micros => {
                self.put::<Int64Type>(&column, out, |value| nanos(value)?.div_euclid(NANOS_PER_MICRO).try_into().ok())
            }
            Storage::Int96 => self.put::<Int96Type>(&column, out, old_timestamp),
            Storage::Bytes | Storage::Text | Storage::Decimal => {
                self.put::<ByteArrayType>(&column, out, |value| self.bytes(value))
            }
        }
    }

    /// The text of a value whose last digits the column has no room for.
    fn with_lost_digits(&self, value: &Value) -> Option<String> {
        match (value, self.storage) {
            (Value::Timestamp(nanos), Storage::Millis) if nanos % NANOS_PER_MILLI != 0 => Some(utc_text(*nanos)),
            (Value::Timestamp(nanos), Storage::Micros) if nanos % NANOS_PER_MICRO != 0 => Some(utc_text(*nanos)),
            (Value::BigNumber(number), _) if !self.has_scale && number.with_scale(self.digits.1.into()) != *number => {
                Some(big_number_text(number))
            }
            _ => None,
        }
    }

    /// `store` gives none for a value that does not fit.
    fn put<T: DataType>(
        &self,
        column: &Column,
        out: &mut SerializedColumnWriter,
        store: impl Fn(&Value) -> Option<T::T>,
    ) -> Result<()> {
        let given =
            column.values().filter_map(|value| if value.is_null() { self.for_null.clone() } else { Some(value) });
        let misfit = |value: Value| {
            Error::new(format_args!("the column [{}] cannot hold {value:?}; widen its type, or allow nulls", self.name))
        };
        let values = given
            .map(|value| Some(&value).filter(|value| !value.is_null()).and_then(&store).ok_or_else(|| misfit(value)))
            .collect::<Result<Vec<_>>>()?;
        let levels: Option<Vec<_>> =
            self.for_null.is_none().then(|| (0..column.len()).map(|row| i16::from(!column.is_null(row))).collect());
        out.typed::<T>().write_batch(&values, levels.as_deref(), None).map(drop).map_err(Error::new)
    }

    fn bytes(&self, value: &Value) -> Option<ByteArray> {
        match value {
            Value::Binary(bytes) => Some(bytes.to_vec().into()),
            Value::BigNumber(number) => {
                let number = number.with_scale_round(self.digits.1.into(), RoundingMode::HalfUp);
                (number.digits() <= self.digits.0 as u64)
                    .then(|| number.into_bigint_and_scale().0.to_signed_bytes_be().into())
            }
            other => other.as_str().map(ByteArray::from),
        }
    }
}

fn number(value: &Value) -> Option<f64> {
    if let Value::Number(number) = value { Some(*number) } else { None }
}

/// None beyond the range of a float.
fn single(value: &Value) -> Option<f32> {
    let double = number(value)?;
    Some(double as f32).filter(|single| single.is_finite() || !double.is_finite())
}

/// The nanoseconds since 1970 in Parquet's calendar.
fn nanos(value: &Value) -> Option<i128> {
    match value {
        Value::Date(millis) => Some(to_gregorian(i128::from(*millis) * NANOS_PER_MILLI)),
        Value::Timestamp(nanos) => Some(to_gregorian(*nanos)),
        _ => None,
    }
}

fn whole(value: &Value) -> Option<i64> {
    if let Value::Integer(whole) | Value::Date(whole) = value { Some(*whole) } else { None }
}

fn old_timestamp(value: &Value) -> Option<Int96> {
    let nanos = nanos(value)?;
    let day = nanos.div_euclid(DAY_NANOS) + JULIAN_1970;
    let time = nanos.rem_euclid(DAY_NANOS);
    Some(vec![time as u32, (time >> 32) as u32, day.try_into().ok()?].into())
}
