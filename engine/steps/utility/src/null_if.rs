use samovar_operators::typed_value;
use samovar_runtime::prelude::*;

/// Replaces a certain value by null.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct NullIf {
    /// The fields.
    #[serde(rename = "fields/field")]
    fields: Vec<Rule>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rule {
    /// The field.
    #[schemars(extend("inject" = "FIELDNAME", "control" = Control::Field))]
    name: String,
    /// The value, in the field's format.
    #[schemars(extend("inject" = "FIELDVALUE", "control" = Control::Field))]
    value: String,
}

impl Declared for NullIf {
    const ABOUT: About = About::new("NullIf", Category::Utility);
    const FORM: Form = Form::new().fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in &self.fields {
            flow.replaces(&field.name, [&field.name]);
        }
    }
}

impl MapStep for NullIf {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let plan = |rule: &Rule| {
            let index = input.index(&rule.name)?;
            let field = input.field(&rule.name)?;
            let value = typed_value(&rule.value, &Field::new(&field.name, field.kind), &field.mask, cx.conventions())?;
            Ok((index, value, Comparator::new(field, field, cx.conventions())?))
        };
        let rules = self.fields.iter().map(plan).collect::<Result<Vec<_>>>()?;
        Ok(Map::new(input, move |batch| {
            Ok(rules.iter().fold(batch, |batch, (index, unwanted, comparator)| {
                let column = batch.column(*index);
                let kept = column
                    .values()
                    .map(|value| Some(value).filter(|value| comparator.compare_alike(value, unwanted).is_ne()));
                let column = Column::from_values(column.kind(), kept);
                batch.replaced(*index, column)
            }))
        }))
    }
}
