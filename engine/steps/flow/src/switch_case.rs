use std::collections::HashMap;

use samovar_operators::{converted, parse_cell};
use samovar_runtime::{Target, prelude::*, values::arrow_buffer::BooleanBuffer};

/// Sends each row to the steps that are listed for the value of one of its fields.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SwitchCase {
    /// The field.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    fieldname: String,
    /// A case fits when the field contains its text, and the first that fits wins.
    #[schemars(extend("inject" = "CONTAINS"))]
    use_contains: bool,
    /// The type that the field and the cases are compared as.
    #[schemars(extend("inject" = "VALUE_TYPE"))]
    case_value_type: Type,
    /// The format of the cases' values.
    #[schemars(extend("inject" = "VALUE_FORMAT", "control" = Control::Mask))]
    case_value_format: String,
    /// The decimal symbol of the cases' values.
    #[schemars(extend("inject" = "VALUE_DECIMAL"))]
    case_value_decimal: String,
    /// The grouping symbol of the cases' values.
    #[schemars(extend("inject" = "VALUE_GROUP"))]
    case_value_group: String,
    /// The cases.
    #[serde(rename = "cases/case")]
    cases: Vec<Case>,
    /// The step for the rows that fit no case; without one they are dropped.
    #[schemars(extend("inject" = "DEFAULT_TARGET_STEP_NAME", "control" = Control::Step, "hop" = HopRole::Otherwise))]
    default_target_step: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Case {
    /// The value; empty for null.
    #[schemars(extend("inject" = "SWITCH_CASE_TARGET.CASE_VALUE", "control" = Control::Field))]
    value: String,
    /// The step that gets its rows.
    #[schemars(extend("inject" = "SWITCH_CASE_TARGET.CASE_TARGET_STEP_NAME"))]
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Case))]
    target_step: String,
}

impl Declared for SwitchCase {
    const ABOUT: About = About::new("SwitchCase", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Split).pages(&[Page::new(
        "cases",
        &["fieldname", "case_value_type", "default_target_step", "use_contains", "cases/case"],
    )]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.fieldname]);
    }
}

impl MapStep for SwitchCase {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let index = input.index(&self.fieldname)?;
        let mut field = self.case_field();
        if field.kind.is_numeric() {
            field.kind = cx.conventions().comparison_type(&field, &input[index]);
        }
        let converter = Converter::new(&input[index], &field, cx.conventions())?;
        let table = self.table(&field, cx)?;
        Ok(Map::emitting(input, move |batch, emit| {
            let column = converted(&converter, batch.column(index))?;
            emit.route(batch, table.routes(&column));
            Ok(())
        }))
    }
}

impl SwitchCase {
    fn case_field(&self) -> Field {
        let kind = if self.use_contains { Type::String } else { self.case_value_type.or(Type::String) };
        let field = Field::new(&self.fieldname, kind).with_mask(&self.case_value_format);
        Field { decimal: self.case_value_decimal.clone(), grouping: self.case_value_group.clone(), ..field }
    }

    fn table(&self, field: &Field, cx: &Context) -> Result<Table> {
        let parser = Parser::new(field, cx.conventions())?;
        let conventions = cx.conventions().clone();
        let mut table = Table { contains: self.use_contains, conventions, ..Table::default() };
        for case in &self.cases {
            let value = parse_cell(&parser, field.kind, &case.value)?;
            let value = if table.conventions.is_null(&value) { Value::Null } else { value.into_owned() };
            let place = table.values.iter().position(|other| *other == value).unwrap_or(table.values.len());
            if place == table.values.len() {
                table.texts.extend(value.as_str().map(|text| (text.to_owned(), place)));
                table.values.push(value);
            }
            table.add(cx.target(&case.target_step)?, Some(place));
        }
        if let Some(target) = cx.find_target(&self.default_target_step) {
            table.add(target, None);
        }
        Ok(table)
    }
}

#[derive(Default)]
struct Table {
    /// The cases' values, each once.
    values: Vec<Value<'static>>,
    /// The places of the Strings among them.
    texts: HashMap<String, usize>,
    /// The places of the values that each target gets; none stands for all other values.
    targets: Vec<(Target, Vec<Option<usize>>)>,
    contains: bool,
    conventions: Conventions,
}

impl Table {
    fn add(&mut self, target: Target, place: Option<usize>) {
        match self.targets.iter_mut().find(|(other, _)| *other == target) {
            Some((_, places)) => places.push(place),
            None => self.targets.push((target, vec![place])),
        }
    }

    fn place(&self, value: Value) -> Option<usize> {
        match value.as_str() {
            _ if self.conventions.is_null(&value) => self.values.iter().position(Value::is_null),
            Some(text) if self.contains => {
                self.values.iter().position(|case| case.as_str().is_some_and(|part| text.contains(part)))
            }
            Some(text) => self.texts.get(text).copied(),
            None => self.values.iter().position(|case| *case == value),
        }
    }

    fn routes(&self, column: &Column) -> Vec<(Target, BooleanBuffer)> {
        let places: Vec<_> = column.values().map(|value| self.place(value)).collect();
        let rows =
            |wanted: &[Option<usize>]| BooleanBuffer::collect_bool(places.len(), |row| wanted.contains(&places[row]));
        self.targets.iter().map(|(target, wanted)| (*target, rows(wanted))).collect()
    }
}
