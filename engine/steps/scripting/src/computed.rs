//! A list of fields that are computed one after the other, each seeing those before it.

use std::sync::Arc;

use samovar_runtime::{Origin, prelude::*};
use samovar_scripting::Env;

/// One computed field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Computed {
    /// The new field's name.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    field_name: String,
    /// What gives its value.
    #[serde(rename = "formula_string")]
    #[schemars(extend("inject" = "FIELD_FORMULA"))]
    pub source: String,
    /// The field's type.
    #[schemars(extend("inject" = "VALUE_TYPE"))]
    value_type: Type,
    /// The number of characters or digits.
    #[schemars(extend("inject" = "VALUE_LENGTH", "start" = "-1"))]
    value_length: Option<i32>,
    /// The number of decimals.
    #[schemars(extend("inject" = "VALUE_PRECISION", "start" = "-1"))]
    value_precision: Option<i32>,
    /// A field that gets the value, in place of a new one.
    #[schemars(extend("inject" = "REPLACE_FIELD", "control" = Control::Field))]
    replace_field: String,
}

/// How a language compiles a text for a layout, and evaluates it for a row and a field.
pub struct Language<T> {
    pub compile: fn(&str, &Layout) -> Result<T>,
    pub evaluate: fn(&T, &Env, Row, &Field) -> Result<Value<'static>>,
    /// Kettle's code for a row that fails.
    pub error_code: &'static str,
}

struct Stage<T> {
    compiled: T,
    index: usize,
    layout: Layout,
}

impl Computed {
    /// Changes `layout`, and gives the field's position.
    fn place_in(&self, layout: &mut Layout) -> Result<usize> {
        let length = self.value_length.unwrap_or(-1);
        let precision = self.value_precision.unwrap_or(-1);
        if self.replace_field.is_empty() {
            return Ok(layout
                .push(Field::new(&self.field_name, self.value_type.or(Type::String)).with_size(length, precision)));
        }
        let index = layout.index(&self.replace_field)?;
        layout.edit()[index] = layout[index].clone().with_size(length, precision);
        Ok(index)
    }

    pub fn trace(&self, from: Vec<Origin>, flow: &mut Dataflow) {
        if self.replace_field.is_empty() {
            flow.adds_from(&self.field_name, from);
        } else {
            flow.replaces_from(&self.replace_field, from);
        }
    }
}

pub fn plan<T: Send + Sync + 'static>(
    fields: &[Computed],
    language: Language<T>,
    cx: &Context,
    input: &Layout,
) -> Result<Map> {
    let mut layout = input.clone();
    let mut stages = Vec::new();
    let scope = Arc::new(cx.fork());
    for field in fields {
        let compiled = (language.compile)(&field.source, &layout).or_explain(|| format!("[{}]", field.field_name))?;
        stages.push(Stage { compiled, index: field.place_in(&mut layout)?, layout: layout.clone() });
    }
    Ok(Map::emitting(&layout, move |input, emit| {
        let env = Env::new(scope.clone());
        let mut batch = input.clone();
        let mut rejections = Vec::new();
        for Stage { compiled, index, layout } in &stages {
            let field = &layout[*index];
            let mut reject = |row: Row, error| {
                rejections.push(
                    Rejection::new(row.index, language.error_code, format_args!("[{}]: {error}", field.name))
                        .in_field(&field.name),
                )
            };
            let values = batch.rows().map(|row| {
                (language.evaluate)(compiled, &env, row, field).map_err(|error| reject(row, error)).unwrap_or_default()
            });
            let column = Column::from_values(field.kind, values);
            batch = if *index < batch.layout().len() {
                batch.replaced(*index, column).relabelled(layout)
            } else {
                batch.extended(layout, [column])
            };
        }
        scope.stop().check().map(|()| emit.push_rest(&input, batch, rejections))
    }))
}
