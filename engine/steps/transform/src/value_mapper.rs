use std::collections::HashMap;

use samovar_runtime::{prelude::*, values::java_double_text};

/// Replaces the values of one field by a fixed list, in place or into a new field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ValueMapper {
    /// The field whose values are looked up.
    #[serde(rename = "field_to_use")]
    #[schemars(extend("inject" = "FIELDNAME", "control" = Control::Field))]
    field: String,
    /// A new String field for the result. Without it, the looked-up field is changed.
    #[schemars(extend("inject" = "TARGET_FIELDNAME", "control" = Control::Field))]
    target_field: String,
    /// The result for a value that is not listed. Null never gets it.
    #[schemars(extend("inject" = "NON_MATCH_DEFAULT"))]
    non_match_default: Option<String>,
    #[serde(rename = "fields/field")]
    pairs: Vec<Pair>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Pair {
    /// The value to find; empty stands for null.
    #[schemars(extend("inject" = "SOURCE", "control" = Control::Field))]
    source_value: String,
    /// What it becomes; empty stands for null.
    #[schemars(extend("inject" = "TARGET", "control" = Control::Field))]
    target_value: String,
}

impl Declared for ValueMapper {
    const ABOUT: About = About::new("ValueMapper", Category::Transform);
    const FORM: Form = Form::new()
        .icon(Icon::Shuffle)
        .pages(&[Page::new("values", &["field_to_use", "target_field", "non_match_default", "fields/field"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.target_field.is_empty() {
            flow.replaces(&self.field, [&self.field]);
        } else {
            flow.adds(&self.target_field, [&self.field]);
        }
    }
}

impl MapStep for ValueMapper {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let source = input.index(&self.field)?;
        let in_place = self.target_field.is_empty();
        let target = if in_place { input[source].clone() } else { self.new_field() };
        let table = self.table(cx, &input[source], &target)?;
        let layout = input.with((!in_place).then_some(target.clone()));
        Ok(Map::new(&layout.clone(), move |batch| {
            let mut mapped = ColumnBuilder::new(target.kind, batch.len());
            for (row, value) in batch.column(source).values().enumerate() {
                match table.find(&value) {
                    Some(found) => mapped.push(found.as_ref().map_err(|error| error.clone().at_row(row))?),
                    None => mapped.push(if in_place { &value } else { &Value::Null }),
                }
            }
            Ok(if in_place {
                batch.replaced(source, mapped.finish())
            } else {
                batch.extended(&layout, [mapped.finish()])
            })
        }))
    }
}

impl ValueMapper {
    fn new_field(&self) -> Field {
        let results = self.pairs.iter().map(|pair| &pair.target_value).chain(&self.non_match_default);
        let longest = results.map(|text| text.encode_utf16().count() as i32).filter(|&length| length > 0).max();
        Field::new(&self.target_field, Type::String).with_size(longest.unwrap_or(-1), -1)
    }

    fn table(&self, cx: &Context, source: &Field, target: &Field) -> Result<Table> {
        if self.pairs.iter().filter(|pair| pair.source_value.is_empty()).count() > 1 {
            return Err(Error::new("only one line of the list may have an empty source value"));
        }
        let converter = Converter::new(&Field::new(&target.name, Type::String), target, cx.conventions())?;
        let result = |text: &str| Ok(converter.value(&Some(text).filter(|text| !text.is_empty()).into())?.into_owned());
        let listed = self.pairs.iter().filter(|pair| !(pair.source_value.is_empty() && pair.target_value.is_empty()));
        let unmasked = Field::new(&source.name, source.kind);
        Ok(Table {
            results: listed.map(|pair| (pair.source_value.clone(), result(&pair.target_value))).collect(),
            default: self.non_match_default.as_deref().map(result),
            formatter: Formatter::new(if source.kind == Type::Date { &unmasked } else { source }, cx.conventions())?,
        })
    }
}

/// A result that does not fit the field's type is an error only for a row that gets it.
struct Table {
    results: HashMap<String, Result<Value<'static>>>,
    default: Option<Result<Value<'static>>>,
    formatter: Formatter,
}

impl Table {
    /// Numbers and dates are looked up by their plain text, whatever their mask.
    fn find(&self, value: &Value) -> Option<&Result<Value<'static>>> {
        let text = match value {
            Value::Integer(number) => number.to_string().into(),
            Value::Number(number) => java_double_text(*number).into(),
            other => self.formatter.cow(other).unwrap_or_default(),
        };
        self.results.get(&*text).or(self.default.as_ref().filter(|_| !text.is_empty()))
    }
}
