use samovar_runtime::prelude::*;

/// Names the range that a number is in. The names of overlapping ranges are joined by commas.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct NumberRange {
    /// The field with the number.
    #[schemars(extend("control" = Control::Field))]
    input_field: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    output_field: String,
    /// The name for null, and for a number that is in no range.
    #[schemars(extend("control" = Control::Field))]
    fall_back_value: Option<String>,
    /// The ranges.
    #[serde(rename = "rules/rule")]
    rules: Vec<Rule>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Rule {
    /// The least number in the range.
    lower_bound: Option<f64>,
    /// The first number beyond it.
    upper_bound: Option<f64>,
    /// The range's name.
    #[schemars(extend("control" = Control::Field))]
    value: String,
}

impl Declared for NumberRange {
    const ABOUT: About = About::new("NumberRange", Category::Transform);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.output_field, [&self.input_field]);
    }
}

impl MapStep for NumberRange {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let source = input.index(&self.input_field)?;
        // The bounds are Numbers, so the last digits of a longer value do not count.
        let conventions = cx.conventions().requesting(&[&departures::LONG_NUMBER]);
        let converter = Converter::new(&input[source], &Field::new("", Type::Number), &conventions)?;
        let rules = self.rules.clone();
        let fallback = self.fall_back_value.clone();
        let layout = input.with([Field::new(&self.output_field, Type::String).with_size(255, -1)]);
        Ok(Map::emitting(&layout.clone(), move |batch, emit| {
            let (numbers, failures) = converter.column(batch.column(source));
            let mut names = ColumnBuilder::new(Type::String, batch.len());
            let mut joined = String::new();
            for number in numbers.values() {
                joined.clear();
                for rule in rules.iter().filter(|rule| rule.holds(&number)) {
                    joined.extend([if joined.is_empty() { "" } else { "," }, &rule.value]);
                }
                names.push(&if joined.is_empty() { fallback.as_deref() } else { Some(&*joined) }.into());
            }
            let rejections = failures.iter().map(|(row, error)| Rejection::new(*row, "NumberRange001", error));
            emit.push_rest(&batch, batch.clone().extended(&layout, [names.finish()]), rejections.collect());
            Ok(())
        }))
    }
}

impl Rule {
    fn holds(&self, value: &Value) -> bool {
        let range = self.lower_bound.unwrap_or(f64::MIN)..self.upper_bound.unwrap_or(f64::MAX);
        matches!(value, Value::Number(number) if range.contains(number) && !self.value.is_empty())
    }
}
