use samovar_operators::typed_value;
use samovar_runtime::prelude::*;

use crate::select_values::refuse_repeats;

/// Gives fields a fixed value.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetValueConstant {
    /// Variables in the values are replaced.
    #[schemars(extend("inject" = "USE_VARIABLE"))]
    usevar: bool,
    /// The fields.
    #[serde(rename = "fields/field")]
    fields: Vec<Setting>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Setting {
    /// The field.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// The field's value; empty for null.
    #[schemars(extend("inject" = "REPLACE_VALUE", "control" = Control::Field))]
    value: String,
    /// The format that reads the value; by default the field's.
    #[schemars(extend("inject" = "REPLACE_MASK", "control" = Control::Mask))]
    mask: String,
    /// The value is an empty string.
    #[schemars(extend("inject" = "EMPTY_STRING"))]
    set_empty_string: bool,
}

impl Declared for SetValueConstant {
    const ABOUT: About = About::new("SetValueConstant", Category::Transform);
    const FORM: Form = Form::new().fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in &self.fields {
            flow.uses([&field.name]);
            flow.replaces_from(&field.name, Vec::new());
        }
    }
}

impl MapStep for SetValueConstant {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        refuse_repeats("set", self.fields.iter().map(|setting| &setting.name))?;
        let indexes = input.indexes(self.fields.iter().map(|setting| &setting.name))?;
        let value = |(setting, &index): (&Setting, &usize)| match input[index].kind.or(Type::String) {
            Type::String if setting.set_empty_string => Ok("".into()),
            _ if setting.set_empty_string => Ok(Value::Null),
            _ if self.usevar => {
                typed_value(&cx.resolve(&setting.value), &input[index], &setting.mask, cx.conventions())
            }
            _ => typed_value(&setting.value, &input[index], &setting.mask, cx.conventions()),
        };
        let values: Result<Vec<_>> = self.fields.iter().zip(&indexes).map(value).collect();
        Ok(Map::emitting(input, move |batch, emit| {
            let set = |batch: Batch, (&index, value): (&usize, &Value)| {
                let column = Column::repeat(batch.column(index).kind(), value, batch.len());
                batch.replaced(index, column)
            };
            match &values {
                Ok(values) => emit.push(indexes.iter().zip(values).fold(batch, set)),
                Err(error) => {
                    emit.reject(&batch, (0..batch.len()).map(|row| Rejection::new(row, "SVC001", error)).collect())
                }
            }
            Ok(())
        }))
    }
}
