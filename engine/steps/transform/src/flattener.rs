use samovar_runtime::prelude::*;

/// Puts the values that one field has in consecutive rows side by side. The other fields come from the last of them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Flattener {
    /// The field.
    #[schemars(extend("control" = Control::Field))]
    field_name: String,
    /// The new fields, one for each row of a set.
    #[serde(rename = "fields/field/name")]
    #[schemars(extend("control" = Control::Field))]
    targets: Vec<String>,
}

impl Declared for Flattener {
    const ABOUT: About = About::new("Flattener", Category::Transform).also(&["Flatterner"]);
    const FORM: Form = Form::new().icon(Icon::Shuffle);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops([&self.field_name]);
        for target in &self.targets {
            flow.adds(target, [&self.field_name]);
        }
    }
}

impl TaskStep for Flattener {
    fn plan<'a>(&'a self, _: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let source = input.index(&self.field_name)?;
        let kept: Vec<_> = (0..input.len()).filter(|index| *index != source).collect();
        let layout = input.select(&kept).with(self.targets.iter().map(|name| input[source].renamed(name)));
        Ok(Task::new(&layout, move |io| {
            let finish = |row: Row, values: &mut Vec<Value<'static>>, io: &mut Io| {
                io.push_row(
                    kept.iter().map(|&index| row.get(index)).chain(values.drain(..).map(|value| value as Value)),
                )
            };
            let mut values = Vec::new();
            let mut last = None;
            while let Some(batch) = io.read()? {
                for row in batch.rows() {
                    values.push(row.get(source).into_owned());
                    if values.len() >= self.targets.len() {
                        finish(row, &mut values, io)?;
                    }
                }
                last = (!values.is_empty()).then_some(batch);
            }
            last.map_or(Ok(()), |batch| finish(batch.row(batch.len() - 1), &mut values, io))
        }))
    }
}
