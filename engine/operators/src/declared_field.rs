//! A field that a step says it will be given.

use samovar_runtime::prelude::*;

/// The name, type and size of a field whose rows come from elsewhere.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeclaredField {
    /// The field's name.
    #[schemars(extend("control" = Control::Field))]
    pub name: String,
    /// The field's type.
    #[serde(rename = "type")]
    kind: Type,
    /// The number of characters or digits.
    #[schemars(extend("start" = "-1"))]
    length: Option<i32>,
    /// The number of decimals.
    #[schemars(extend("start" = "-1"))]
    precision: Option<i32>,
}

impl DeclaredField {
    pub fn layout(fields: &[Self]) -> Layout {
        let field = |own: &Self| {
            Field::new(&own.name, own.kind.or(Type::String))
                .with_size(own.length.unwrap_or(-1), own.precision.unwrap_or(-1))
        };
        fields.iter().filter(|own| !own.name.is_empty()).map(field).collect()
    }
}
