use std::time::Duration;

use samovar_runtime::prelude::*;

/// Waits before it passes on each row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delay {
    /// How long.
    #[schemars(extend("start" = "1"))]
    timeout: String,
    /// The unit of the delay.
    #[schemars(extend("start" = "seconds"))]
    scaletime: Unit,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    Milliseconds = 1,
    #[default]
    Seconds = 1000,
    Minutes = 60_000,
    Hours = 3_600_000,
}

impl Declared for Delay {
    const ABOUT: About = About::new("Delay", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Clock);
    const USES_VALUES: bool = false;
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }
}

impl TaskStep for Delay {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let count: u32 = cx.resolve(&self.timeout).trim().parse().unwrap_or(0);
        if count == 0 {
            return Ok(Map::new(input, Ok).into());
        }
        Ok(Task::new(input, move |io| {
            while let Some(batch) = io.read()? {
                for row in batch.rows() {
                    io.sleep(Duration::from_millis(self.scaletime as u64) * count)?;
                    io.push(row.to_batch())?;
                }
            }
            Ok(())
        }))
    }
}
