//! The options of a field that a step reads from text or writes as text.

use samovar_runtime::prelude::*;

/// A field's name and type, and how its text looks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FieldOptions {
    /// The field's name.
    #[schemars(extend("control" = Control::Field))]
    pub name: String,
    /// The field's type.
    #[serde(rename = "type", deserialize_with = "known_type")]
    pub kind: Type,
    /// A Java number or date pattern, such as `#,##0.00` or `yyyy-MM-dd`.
    #[schemars(extend("control" = Control::Mask))]
    pub format: String,
    /// What `¤` in the format stands for.
    pub currency: String,
    /// The decimal symbol; by default the locale's.
    pub decimal: String,
    /// The grouping symbol; by default the locale's.
    pub group: String,
    /// The number of characters or digits; -1 for none.
    #[schemars(extend("start" = "-1"))]
    pub length: i32,
    /// The number of decimals; -1 for none.
    #[schemars(extend("start" = "-1"))]
    pub precision: i32,
    /// Which ends of the text lose their blanks.
    #[serde(alias = "trimtype")]
    pub trim_type: Trim,
}

/// As in Kettle, a name that is none of its types, such as `varchar`, states no type.
fn known_type<'de, D: serde::Deserializer<'de>>(deserializer: D) -> std::result::Result<Type, D::Error> {
    let name = String::deserialize(deserializer)?;
    let is_named = |own: &str| own.eq_ignore_ascii_case(name.trim());
    if is_named("Internet Address") || is_named("Serializable") {
        return Err(serde::de::Error::custom(format_args!("type={name}")));
    }
    Ok(Type::named(&name).unwrap_or_default())
}

impl Default for FieldOptions {
    fn default() -> Self {
        Self {
            name: String::new(),
            kind: Type::None,
            format: String::new(),
            currency: String::new(),
            decimal: String::new(),
            group: String::new(),
            length: -1,
            precision: -1,
            trim_type: Trim::None,
        }
    }
}

impl FieldOptions {
    /// The field that these options describe; a String when they give no type.
    pub fn field(&self) -> Field {
        let field = self.applied_to(Field::new(&self.name, self.kind.or(Type::String)));
        Field { is_precision_declared: true, ..field }
    }

    /// `field` with its name and type, and these options for all else.
    pub fn applied_to(&self, field: Field) -> Field {
        Field {
            currency: self.currency.clone(),
            decimal: self.decimal.clone(),
            grouping: self.group.clone(),
            trim: self.trim_type,
            ..field.with_mask(&self.format).with_size(self.length, self.precision)
        }
    }
}

/// A field whose value is written in the step.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConstantField {
    #[serde(rename = ".")]
    pub options: FieldOptions,
    /// The value, as text. Variables in it are not replaced.
    #[serde(rename = "nullif")]
    pub value: String,
    /// The value is an empty string, and not null.
    pub set_empty_string: bool,
}

impl ConstantField {
    /// The value, for which `parse` reads any text that is not empty.
    pub fn value(&self, parse: impl FnOnce(&str) -> Result<Value>) -> Result<Value<'static>> {
        match self.options.kind.or(Type::String) {
            Type::String if self.set_empty_string => Ok("".into()),
            _ if self.set_empty_string || self.value.is_empty() => Ok(Value::Null),
            _ => parse(&self.value).map(Value::into_owned),
        }
    }
}

/// Reads a text typed into a step's table, where one of only blanks is an empty String or else null.
pub fn parse_cell<'a>(parser: &Parser, kind: Type, text: &'a str) -> Result<Value<'a>> {
    if text.is_empty() || !Trim::Both.apply(text).is_empty() {
        return Ok(parser.parse(text)?);
    }
    Ok(if kind.or(Type::String) == Type::String { "".into() } else { Value::Null })
}
