use samovar_runtime::prelude::*;

/// Ends the transformation when more rows arrive than it allows.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Abort {
    /// How many rows may pass.
    #[schemars(extend("start" = "0"))]
    row_threshold: String,
    /// A text for the log.
    message: String,
    /// The rows that pass are logged.
    #[schemars(extend("start" = "Y"))]
    always_log_rows: bool,
    /// How the transformation ends.
    abort_option: Option<Ending>,
    /// Kettle 7's way to choose that; on when the tag is missing.
    #[schemars(skip)]
    abort_with_error: OnByDefault,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Ending {
    /// It stops without an error.
    Abort,
    /// It fails.
    AbortWithError,
    /// Its sources stop, and the rows on their way are finished.
    SafeStop,
}

impl Declared for Abort {
    const ABOUT: About = About::new("Abort", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Stop);
    const USES_VALUES: bool = false;
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }
}

impl TaskStep for Abort {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let threshold: usize = cx.resolve(&self.row_threshold).trim().parse().unwrap_or(0);
        Ok(Task::new(input, move |io| {
            let mut seen = 0;
            while let Some(batch) = io.read()? {
                let allowed = threshold.saturating_sub(seen).min(batch.len());
                for row in batch.rows().take(allowed).filter(|_| self.always_log_rows) {
                    cx.log().minimal(format_args!("Row nr {} : {}", seen + row.index + 1, cx.describe(row)));
                }
                let is_over = (seen..seen + batch.len()).contains(&threshold);
                seen += batch.len();
                if is_over { self.end(batch, allowed, cx, io)? } else { io.push(batch)? }
            }
            Ok(())
        }))
    }
}

impl Abort {
    fn end(&self, batch: Batch, row: usize, cx: &Context, io: &mut Io) -> Result<()> {
        let message = if self.message.is_empty() { "aborting".into() } else { cx.resolve(&self.message) };
        let message = format!("{message}; the row is {}", cx.describe(batch.row(row)));
        let old = if self.abort_with_error.is_on() { Ending::AbortWithError } else { Ending::Abort };
        match self.abort_option.unwrap_or(old) {
            Ending::AbortWithError => return Err(Error::new(message).at_row(row)),
            Ending::SafeStop => {
                cx.stop_sources();
                io.push(batch)?;
            }
            Ending::Abort => {
                io.push(batch.slice(0, row + 1))?;
                io.output.settle()?;
                cx.stop().stop();
            }
        }
        cx.log().minimal(message);
        Ok(())
    }
}
