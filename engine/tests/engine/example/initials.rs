use samovar_runtime::prelude::*;

/// Adds a field with the first letter of each word of a text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Initials {
    /// The field with the text.
    #[serde(rename = "words_field")]
    #[schemars(extend("inject" = "WORDS_FIELD", "control" = Control::Field))]
    source: String,
    /// The new field.
    #[serde(rename = "initials_field")]
    #[schemars(extend("start" = "initials"))]
    target: String,
    /// The letters become capitals.
    #[schemars(extend("start" = "Y"))]
    capitals: OnByDefault,
}

impl Declared for Initials {
    const ABOUT: About = About::new("Initials", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.target, [&self.source]);
    }
}

impl MapStep for Initials {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let source = input.index(&self.source)?;
        let formatter = Formatter::new(&input[source], cx.conventions())?;
        let output = input.with([Field::new(&self.target, Type::String)]);
        let capitals = self.capitals.is_on();
        Ok(Map::new(&output.clone(), move |batch| {
            let initials = batch.column(source).values().map(|value| {
                let text = formatter.cow(&value).unwrap_or_default();
                let letters: String = text.split_whitespace().filter_map(|word| word.chars().next()).collect();
                Value::from(if capitals { letters.to_uppercase() } else { letters })
            });
            let column = Column::from_values(Type::String, initials);
            Ok(batch.extended(&output, [column]))
        }))
    }
}
