use samovar_runtime::{Level, Role, prelude::*};

/// Writes a message and the values of some fields to the log, for each row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct WriteToLog {
    /// The level that shows the lines.
    #[schemars(extend("start" = "log_level_basic", "group" = Group::Log))]
    loglevel: LogLevel,
    /// A text for each row.
    #[schemars(extend("control" = Control::Lines))]
    logmessage: String,
    /// Each value has its field's name before it.
    #[schemars(extend("start" = "Y"))]
    display_header: bool,
    /// Only the first rows are logged.
    limit_rows: bool,
    /// How many rows are logged.
    limit_rows_number: usize,
    /// The fields; all when there are none.
    #[serde(rename = "fields/field/name")]
    #[schemars(extend("control" = Control::Field))]
    fields: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum LogLevel {
    #[serde(rename = "log_level_nothing")]
    Nothing,
    #[serde(rename = "log_level_error")]
    Error,
    #[serde(rename = "log_level_minimal")]
    Minimal,
    #[default]
    #[serde(rename = "log_level_basic")]
    Basic,
    #[serde(rename = "log_level_detailed")]
    Detailed,
    #[serde(rename = "log_level_debug")]
    Debug,
    #[serde(rename = "log_level_rowlevel")]
    Rowlevel,
}

const LEVELS: [Level; 7] =
    [Level::Nothing, Level::Error, Level::Minimal, Level::Basic, Level::Detailed, Level::Debug, Level::Rowlevel];

impl Declared for WriteToLog {
    const ABOUT: About = About::new("WriteToLog", Category::Utility).role(Role::LogRows);
    const FORM: Form = Form::new().icon(Icon::Log).fills(&[Fill::new("fields/field", &["name"])]);
    const USES_VALUES: bool = false;
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(&self.fields);
    }
}

impl TaskStep for WriteToLog {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let indexes = if self.fields.is_empty() { (0..input.len()).collect() } else { input.indexes(&self.fields)? };
        let cell = |index: usize| Ok((index, Formatter::new(&input[index], cx.conventions())?));
        let cells = indexes.into_iter().map(cell).collect::<Result<Vec<_>>>()?;
        let level = LEVELS[self.loglevel as usize];
        let message = cx.resolve(&self.logmessage);
        let limit = if self.limit_rows { self.limit_rows_number.max(1) } else { usize::MAX };
        let mut numbers = 1..=if cx.log().shows(level) { limit } else { 0 };
        Ok(Task::new(input, move |io| {
            while let Some(batch) = io.read()? {
                for (row, number) in batch.rows().zip(&mut numbers) {
                    cx.log().write(level, self.text(row, number, &message, &cells));
                }
                io.push(batch)?;
            }
            Ok(())
        }))
    }
}

impl WriteToLog {
    /// Monitors read this shape.
    fn text(&self, row: Row, number: usize, message: &str, cells: &[(usize, Formatter)]) -> String {
        let mut text = format!("\n------------> Linenr {number}------------------------------\n");
        text.extend([message, if message.is_empty() { "" } else { "\n\n" }]);
        for (index, formatter) in cells {
            if self.display_header {
                text.extend([&row.batch.layout()[*index].name, " = "]);
            }
            text.extend([formatter.cow(&row.get(*index)).as_deref().unwrap_or("null"), "\n"]);
        }
        text + "\n===================="
    }
}
