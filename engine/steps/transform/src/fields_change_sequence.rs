use samovar_operators::{KeyEncoder, RunFinder, start_flags};
use samovar_runtime::prelude::*;

/// Numbers the rows, and starts again each time that some fields change.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FieldsChangeSequence {
    /// The new field. Without a name none is added.
    #[serde(rename = "resultfieldName")]
    #[schemars(extend("control" = Control::Field))]
    result_field: String,
    /// The first number; 1 by default.
    #[schemars(extend("start" = "1"))]
    start: String,
    /// What is added for each row; 1 by default.
    #[schemars(extend("start" = "1"))]
    increment: String,
    /// The fields to watch; all when there are none.
    #[serde(rename = "fields/field/name")]
    #[schemars(extend("control" = Control::Field))]
    fields: Vec<String>,
}

impl Declared for FieldsChangeSequence {
    const ABOUT: About = About::new("FieldsChangeSequence", Category::Transform);
    const FORM: Form = Form::new().fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_or_all(&self.fields);
        flow.creates([&self.result_field]);
    }
}

impl TaskStep for FieldsChangeSequence {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let keys = if self.fields.is_empty() { (0..input.len()).collect() } else { input.indexes(&self.fields)? };
        let mut runs = RunFinder::new(KeyEncoder::new(input, &keys, cx.conventions()));
        let start = cx.resolve_setting("the first number", &self.start)?.unwrap_or(1);
        let increment = cx.resolve_setting("the increment", &self.increment)?.unwrap_or(1);
        if self.result_field.is_empty() {
            return Ok(Task::new(input, |io| {
                while let Some(batch) = io.read()? {
                    io.push(batch)?;
                }
                Ok(())
            }));
        }
        let layout = input.with([Field::new(&self.result_field, Type::Integer).with_size(10, 0)]);
        Ok(Task::new(&layout.clone(), move |io| {
            let mut number = start;
            while let Some(batch) = io.read()? {
                let numbers = start_flags(batch.len(), runs.starts(&batch)?).map(|is_first| {
                    number = if is_first { start } else { number.wrapping_add(increment) };
                    number
                });
                io.push(batch.extended(&layout, [Column::from_values(Type::Integer, numbers)]))?;
            }
            Ok(())
        }))
    }
}
