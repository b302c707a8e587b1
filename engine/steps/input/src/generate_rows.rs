use std::time::Duration;

use samovar_operators::ConstantField;
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

/// Makes the same row a number of times, or for ever at an interval.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GenerateRows {
    /// The row's fields and values.
    #[serde(rename = "fields/field")]
    fields: Vec<ConstantField>,
    /// How many rows.
    #[schemars(extend("start" = "10"))]
    limit: String,
    /// Makes rows until the transformation is stopped.
    never_ending: bool,
    /// The milliseconds between such rows.
    #[schemars(extend("start" = "5000"))]
    interval_in_ms: String,
    /// A new field for the time of such a row.
    #[schemars(extend("control" = Control::Field, "start" = "now"))]
    row_time_field: String,
    /// A new field for the time of the row before.
    #[schemars(extend("control" = Control::Field, "start" = "FiveSecondsAgo"))]
    last_time_field: String,
}

impl Declared for GenerateRows {
    const ABOUT: About = About::new("RowGenerator", Category::Input);
    const FORM: Form = Form::new().pages(&[
        Page::new(
            "rows",
            &[
                "limit",
                "fields/field/name",
                "fields/field/type",
                "fields/field/nullif",
                "fields/field/format",
                "fields/field/set_empty_string",
                "fields/field/length",
                "fields/field/precision",
            ],
        ),
        Page::new("without-end", &["never_ending", "interval_in_ms", "row_time_field", "last_time_field"]),
    ]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.creates_if(self.never_ending, &self.row_time_field);
        flow.creates_if(self.never_ending, &self.last_time_field);
        flow.creates(self.fields.iter().map(|field| &field.options.name));
    }
}

impl TaskStep for GenerateRows {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let clocks = self.clocks().map(|(_, name)| Field::new(name, Type::Date));
        let mut layout = Layout::default().with(clocks);
        let mut row = Vec::new();
        for constant in self.fields.iter().filter(|constant| !constant.options.name.is_empty()) {
            let field = constant.options.field();
            row.push(constant.value(|text| Ok(Parser::new(&field, cx.conventions())?.parse(text)?))?);
            layout.push(field);
        }
        Ok(Task::new(&layout, move |io| {
            // A hop into this step makes it wait for that step's first row.
            io.read()?;
            if self.never_ending { self.tick(&row, cx, io) } else { self.repeat(&row, cx, io) }
        }))
    }
}

impl GenerateRows {
    /// The time fields in use, each with its place among this row's time and the last one's.
    fn clocks(&self) -> impl Iterator<Item = (usize, &String)> {
        [&self.row_time_field, &self.last_time_field]
            .into_iter()
            .enumerate()
            .filter(|(_, name)| self.never_ending && !name.is_empty())
    }

    fn repeat(&self, row: &[Value], cx: &Context, io: &mut Io) -> Result<()> {
        let limit = cx.resolve_number("the limit", &self.limit)?.and_then(|limit| usize::try_from(limit).ok());
        let limit = limit.ok_or_else(|| Error::new("the limit must be a number of rows, 0 or more"))?;
        let mut builder = BatchBuilder::new(&io.output.layout());
        while !builder.is_full(limit.min(cx.batch_rows())) {
            builder.push(row.iter().map(Value::borrowed));
        }
        let full = builder.finish();
        (0..limit).step_by(full.len().max(1)).try_for_each(|made| io.push(full.slice(0, full.len().min(limit - made))))
    }

    fn tick(&self, row: &[Value], cx: &Context, io: &mut Io) -> Result<()> {
        let interval = cx.resolve_number("the interval", &self.interval_in_ms)?.unwrap_or(0);
        let mut times = [Value::Null, Value::Null];
        loop {
            times = [Value::Date(Timestamp::now().as_millisecond()), times[0].clone()];
            io.push_row(self.clocks().map(|(place, _)| times[place].clone()).chain(row.iter().map(Value::borrowed)))?;
            if interval > 0 {
                io.sleep(Duration::from_millis(interval.unsigned_abs()))?;
            }
        }
    }
}
