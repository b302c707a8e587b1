mod machine;
mod periods;

use samovar_operators::{appending, typed_value};
use samovar_runtime::{Period, prelude::*, values::jiff::Timestamp};

/// Adds fields with dates and with facts about the run and the machine, or makes one row of them when no hop leads in.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SystemInfo {
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<InfoField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct InfoField {
    /// The field's name.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// What it holds, by Kettle's code: `system date (variable)`, `system date (fixed)`, `yesterday start`,
    /// `last month end`, `this week start`, `transformation name`, `Hostname`, `command line argument 1`,
    /// `previous result nr errors` and the like.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "FIELD_TYPE"))]
    code: String,
}

/// A type, and how its value is found.
type Fact = (Type, Box<dyn Fn(&Context) -> Value<'static>>);

fn fact(kind: Type, find: impl Fn(&Context) -> Value<'static> + 'static) -> Option<Fact> {
    Some((kind, Box::new(find)))
}

const NOW: &str = "system date (variable)";

impl Declared for SystemInfo {
    const ABOUT: About = About::new("SystemInfo", Category::Input);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates(self.fields.iter().map(|field| &field.name));
    }

    fn unsupported(&self) -> Vec<String> {
        let unknown = self.fields.iter().filter(|field| field.fact().is_none());
        unknown.map(|field| format!("fields/field/type={}", field.code)).collect()
    }
}

impl TaskStep for SystemInfo {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let mut layout = input.clone();
        let mut values = Vec::new();
        for (field, (kind, find)) in self.fields.iter().filter_map(|field| Some((field, field.fact()?))) {
            let (length, precision) = if kind == Type::Integer { (10, 0) } else { (-1, -1) };
            layout.push(Field::new(&field.name, kind).with_size(length, precision));
            values.push((kind, (!field.code.eq_ignore_ascii_case(NOW)).then(|| find(cx))));
        }
        Ok(appending(cx, layout, move |rows| {
            let now = Value::Date(Timestamp::now().as_millisecond());
            Ok(values.iter().map(|(kind, value)| Column::repeat(*kind, value.as_ref().unwrap_or(&now), rows)).collect())
        }))
    }
}

impl InfoField {
    fn fact(&self) -> Option<Fact> {
        let code = self.code.to_lowercase();
        if let Some(number) = code.strip_prefix("command line argument ") {
            let index = number.parse::<usize>().ok()?.checked_sub(1)?;
            return fact(Type::String, move |cx| cx.execution().arguments().get(index).cloned().into());
        }
        if let Some(border) = periods::Border::named(&code) {
            return fact(Type::Date, move |cx| {
                Value::Date(border.around(Timestamp::now().as_millisecond(), cx.conventions()))
            });
        }
        code.strip_prefix("previous result ").map_or_else(|| of_run(&code).or_else(|| machine::find(&code)), of_result)
    }
}

fn of_run(code: &str) -> Option<Fact> {
    let job = |cx: &Context| cx.execution().parent().map(|job| Period::of(job));
    let setting = |cx: &Context, tag| cx.execution().document().settings().text_at(tag).to_owned();
    match code {
        "" => fact(Type::String, |_| Value::Null),
        NOW | "system date (fixed)" => fact(Type::Date, |cx| Value::Date(cx.execution().started().as_millisecond())),
        "start date range" => fact(Type::Date, |cx| Value::Date(Period::of(cx.execution()).start)),
        "end date range" => fact(Type::Date, |cx| Value::Date(Period::of(cx.execution()).end)),
        "job start date range" => fact(Type::Date, move |cx| job(cx).map(|job| Value::Date(job.start)).into()),
        "job end date range" => fact(Type::Date, move |cx| job(cx).map(|job| Value::Date(job.end)).into()),
        "batch id" => fact(Type::Integer, |cx| Period::of(cx.execution()).batch_id.into()),
        "job batch id" => fact(Type::Integer, move |cx| job(cx).map_or(0, |job| job.batch_id).into()),
        "copy of step" => fact(Type::Integer, |cx| (cx.copy() as i64).into()),
        "transformation name" => fact(Type::String, |cx| cx.execution().name().into()),
        "transformation file name" => {
            fact(Type::String, |cx| cx.execution().source().file.display().to_string().into())
        }
        "user modified" => fact(Type::String, move |cx| setting(cx, "modified_user").into()),
        "date modified" => fact(Type::Date, move |cx| {
            typed_value(&setting(cx, "modified_date"), &Field::new("", Type::Date), "", cx.conventions())
                .unwrap_or_default()
        }),
        _ => None,
    }
}

fn of_result(code: &str) -> Option<Fact> {
    let count: fn(&Outcome) -> i64 = match code {
        "result" => return fact(Type::Boolean, |cx| cx.execution().previous().success.into()),
        "is stopped" => return fact(Type::Boolean, |cx| cx.execution().previous().stopped.into()),
        "log text" => {
            return fact(Type::String, |cx| cx.execution().previous().error.as_ref().map(Error::to_string).into());
        }
        "exist status" => |result| result.exit_status.into(),
        "entry nr" => |result| result.entry_number as i64,
        "nr errors" => |result| result.errors as i64,
        "nr lines input" => |result| result.lines.input as i64,
        "nr lines output" => |result| result.lines.output as i64,
        "nr lines read" => |result| result.lines.read as i64,
        "nr lines updated" => |result| result.lines.updated as i64,
        "nr lines written" => |result| result.lines.written as i64,
        "nr lines deleted" => |result| result.lines.deleted as i64,
        "nr lines rejeted" => |result| result.lines.rejected as i64,
        "nr rows" => |result| result.row_count() as i64,
        "nr files" => |result| result.files.len() as i64,
        "nr files retrieved" => |result| result.files_retrieved as i64,
        _ => return None,
    };
    fact(Type::Integer, move |cx| count(cx.execution().previous()).into())
}
