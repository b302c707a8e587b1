//! A field: a name, a type, and the settings that Kettle carries along with them.

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Charset, Conventions, ValueError};

/// One of Kettle's data types.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("start" = "String"))]
pub enum Type {
    /// Not stated. A column of this type holds strings.
    #[default]
    #[serde(alias = "-")]
    None,
    Number,
    String,
    Date,
    Boolean,
    Integer,
    BigNumber,
    Binary,
    Timestamp,
}

impl Type {
    /// Every type but [`Type::None`].
    pub const STATED: [Self; 8] = [
        Self::Number,
        Self::String,
        Self::Date,
        Self::Boolean,
        Self::Integer,
        Self::BigNumber,
        Self::Binary,
        Self::Timestamp,
    ];

    /// The type that has this name in Kettle, in any letter case.
    pub fn named(name: &str) -> Option<Self> {
        Self::STATED.into_iter().find(|kind| kind.name().eq_ignore_ascii_case(name.trim()))
    }

    /// Kettle's own name for the type.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "None",
            Self::Number => "Number",
            Self::String => "String",
            Self::Date => "Date",
            Self::Boolean => "Boolean",
            Self::Integer => "Integer",
            Self::BigNumber => "BigNumber",
            Self::Binary => "Binary",
            Self::Timestamp => "Timestamp",
        }
    }

    /// This type, or `fallback` when none is stated.
    pub fn or(self, fallback: Self) -> Self {
        if self == Self::None { fallback } else { self }
    }

    /// Whether both are the same type, or both numbers, or both times.
    pub fn is_like(self, other: Self) -> bool {
        self.or(Self::String) == other.or(Self::String)
            || (self.is_numeric() && other.is_numeric())
            || (self.is_temporal() && other.is_temporal())
    }

    /// `other`, if its values have digits that this type would drop.
    pub fn wider(self, other: Self) -> Option<Self> {
        let is_wider =
            matches!((self, other), (Self::Integer, Self::Number | Self::BigNumber) | (Self::Date, Self::Timestamp));
        is_wider.then_some(other)
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Number | Self::Integer | Self::BigNumber)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp)
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(self.name())
    }
}

/// Which ends of a text lose their blanks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Trim {
    #[default]
    None,
    Left,
    Right,
    Both,
}

/// A column's name and type, and how its values are read from text, written as text and compared.
///
/// An empty string stands for a setting that is not given.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub kind: Type,
    /// -1 when not given.
    pub length: i32,
    /// -1 when not given.
    pub precision: i32,
    /// The precision only describes what an input step expects to read. No step has asked to round to it.
    pub is_precision_declared: bool,
    /// Read from a column of times without a date. They count from the start of 1970, and may lie outside that day.
    pub is_time: bool,
    /// A Timestamp that keeps the microseconds of a column which Kettle reads as a Date.
    pub stands_for_date: bool,
    /// A Date that came from a database or a Timestamp. Where no mask applies, Kettle prints it as a Timestamp.
    pub prints_as_timestamp: bool,
    /// Read from a file with lazy conversion, under which Kettle takes an empty cell for a value until it is converted.
    pub is_lazy: bool,
    /// A Java number or date pattern.
    pub mask: String,
    /// Without a mask, a number is filled with zeros to its length. Kettle does so only for fields whose format
    /// a user could give and left empty; see [`Field::with_mask`].
    pub zero_filled: bool,
    pub decimal: String,
    pub grouping: String,
    pub currency: String,
    pub trim: Trim,
    /// Java's name for the character set between String and Binary.
    pub encoding: String,
    /// The zone of the date mask; the running zone when not given.
    pub zone: Option<TimeZone>,
    /// The locale of the date mask, such as `zh_CN`.
    pub locale: String,
    pub lenient_dates: bool,
    pub lenient_numbers: bool,
    /// Set by Sort rows, and obeyed by every later comparison.
    pub ignore_case: bool,
    /// Set by Sort rows, and obeyed by later merges.
    pub descending: bool,
    /// The strength (0 to 3) of the collator that compares this field, if one does.
    pub collator: Option<u8>,
    /// The step that made the field.
    pub origin: String,
    pub comments: String,
}

impl Field {
    pub fn new(name: impl Into<String>, kind: Type) -> Self {
        Self {
            name: name.into(),
            kind,
            length: -1,
            precision: -1,
            is_precision_declared: false,
            is_time: false,
            stands_for_date: false,
            prints_as_timestamp: false,
            is_lazy: false,
            mask: String::new(),
            zero_filled: false,
            decimal: String::new(),
            grouping: String::new(),
            currency: String::new(),
            trim: Trim::None,
            encoding: String::new(),
            zone: None,
            locale: String::new(),
            lenient_dates: false,
            lenient_numbers: false,
            ignore_case: false,
            descending: false,
            collator: None,
            origin: String::new(),
            comments: String::new(),
        }
    }

    pub fn with_size(self, length: i32, precision: i32) -> Self {
        let is_precision_declared = self.is_precision_declared && precision == self.precision;
        Self { length, precision, is_precision_declared, ..self }
    }

    /// For a value that is computed from those of `other`, and that nobody has asked to round.
    pub fn with_size_of(self, other: &Self) -> Self {
        let is_precision_declared = other.is_precision_declared || other.kind == Type::Integer;
        Self { length: other.length, precision: other.effective_precision(), is_precision_declared, ..self }
    }

    /// Kettle's `getPrecision`, which for some types does not depend on what was set.
    pub fn effective_precision(&self) -> i32 {
        match self.kind {
            Type::Integer | Type::Binary => 0,
            Type::String | Type::Boolean => -1,
            _ => self.precision,
        }
    }

    /// Kettle's `setConversionMask`: an empty mask also takes away the type's default, so that the length counts.
    pub fn with_mask(self, mask: impl Into<String>) -> Self {
        Self { mask: mask.into(), zero_filled: true, ..self }
    }

    pub(crate) fn charset(&self, conventions: &Conventions) -> Result<Charset, ValueError> {
        conventions.charset(&self.encoding).map_err(|cause| ValueError::setting(self, cause))
    }

    /// The type that the field has in Kettle, which is the one that a file's author saw.
    pub fn kettles_kind(&self) -> Type {
        if self.stands_for_date && self.kind == Type::Timestamp { Type::Date } else { self.kind.or(Type::String) }
    }

    pub fn renamed(&self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    /// Field names match whatever their letter case.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name
            || self.name.chars().flat_map(char::to_lowercase).eq(name.chars().flat_map(char::to_lowercase))
    }
}
