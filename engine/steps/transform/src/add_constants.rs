use samovar_operators::{ConstantField, FieldOptions};
use samovar_runtime::{prelude::*, values::ValueError};

/// Adds fields with fixed values to every row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddConstants {
    /// The new fields. A format reads a Number's or a Date's value, and does not stay with the field.
    #[serde(rename = "fields/field")]
    fields: Vec<ConstantField>,
}

impl Declared for AddConstants {
    const ABOUT: About = About::new("Constant", Category::Transform);
    const FORM: Form = Form::new().pages(&[Page::new(
        "constants",
        &[
            "fields/field/name",
            "fields/field/type",
            "fields/field/nullif",
            "fields/field/format",
            "fields/field/set_empty_string",
            "fields/field/length",
            "fields/field/precision",
        ],
    )]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates(self.fields.iter().map(|field| &field.options.name));
    }
}

impl MapStep for AddConstants {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let mut layout = input.clone();
        let mut values = Vec::new();
        // A Date without a format is read by that of the Date before it.
        let mut date_format = "";
        for constant in self.fields.iter().filter(|constant| !constant.options.name.is_empty()) {
            let FieldOptions { name, kind, format, length, precision, .. } = &constant.options;
            if *kind == Type::Date && !format.is_empty() {
                date_format = format;
            }
            values.push((*kind, constant.value(|text| read(text, &constant.options, date_format, cx))?));
            layout.push(Field::new(name, kind.or(Type::String)).with_size(*length, *precision));
        }
        Ok(Map::new(&layout.clone(), move |batch| {
            let rows = batch.len();
            Ok(batch.extended(&layout, values.iter().map(|(kind, value)| Column::repeat(*kind, value, rows))))
        }))
    }
}

/// This step has rules of its own, which are stricter for Integers and laxer for Numbers and Dates.
fn read<'a>(text: &'a str, options: &FieldOptions, date_format: &str, cx: &Context) -> Result<Value<'a>> {
    let conventions = cx.conventions();
    let field = Field { lenient_dates: true, ..options.field() };
    let parse = |field: Field| Parser::new(&field, conventions)?.parse(text);
    let not_plain = || ValueError::new(&field.name, text, field.kind, "", "write it in plain digits");
    let detail = format!("field [{}] has [{text}]", field.name);
    let number = |field: Field| match parse(field.clone()) {
        Err(error) if error.departure().is_none() => {
            let start = parse(Field { lenient_numbers: true, ..field })?;
            cx.refuse(&departures::PARTLY_READ_CONSTANT, Error::new(&detail)).map(|()| start)
        }
        whole => Ok(whole?),
    };
    Ok(match field.kind {
        Type::Number => number(field.clone())?,
        Type::Integer => text.parse::<i64>().map_err(|_| not_plain())?.into(),
        Type::BigNumber => number(Field { decimal: ".".into(), ..Field::new(&field.name, field.kind).with_mask("#") })?,
        // Here Kettle takes only Y and true for true.
        Type::Boolean if ["yes", "1"].contains(&&*text.to_lowercase()) => {
            (!cx.accepts(&departures::UNKNOWN_BOOLEAN, &detail)).into()
        }
        Type::Date if date_format.is_empty() => {
            let short = if conventions.locale.starts_with("zh") { "yy-M-d ah:mm" } else { "M/d/yy h:mm a" };
            parse(field.clone().with_mask(short)).or_else(|_| parse(field))?
        }
        Type::Date => parse(field.with_mask(date_format))?,
        _ => parse(field)?,
    })
}
