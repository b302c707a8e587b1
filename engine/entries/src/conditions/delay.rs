use std::time::Duration;

use samovar_runtime::prelude::*;

/// Waits for a time.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Delay {
    /// How long; with 0 it waits until the job is stopped.
    #[serde(rename = "maximumTimeout")]
    time: String,
    /// The unit: 0 seconds, 1 minutes, 2 hours.
    scaletime: Unit,
}

/// Each is so many seconds.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Unit {
    #[serde(rename = "1")]
    Minutes = 60,
    #[serde(rename = "2")]
    Hours = 3600,
    #[default]
    #[serde(rename = "0", other)]
    Seconds = 1,
}

impl Declared for Delay {
    const ABOUT: About = About::new("DELAY", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Clock);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for Delay {
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let Some(time @ 1..) = cx.resolve_number("the time to wait", &self.time)? else {
            cx.note(
                &departures::ENDLESS_WAIT,
                Error::new("the time to wait is 0, which waits until the job is stopped"),
            )?;
            loop {
                cx.stop().sleep(Duration::from_secs(3600))?;
            }
        };
        cx.stop().sleep(Duration::from_secs(time.min(u32::MAX.into()) as u64 * self.scaletime as u64))?;
        Ok(true)
    }
}
