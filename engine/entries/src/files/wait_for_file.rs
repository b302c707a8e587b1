use std::{
    path::Path,
    time::{Duration, Instant},
};

use samovar_runtime::prelude::*;

use crate::shared;

/// Waits until a file is there.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WaitForFile {
    /// The file.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The most seconds to wait; 0 for no limit.
    #[schemars(extend("start" = "0"))]
    maximum_timeout: String,
    /// The seconds between looks; 60 by default.
    #[schemars(extend("start" = "60"))]
    check_cycle_time: String,
    /// The entry is true even when the time runs out.
    success_on_timeout: bool,
    /// It also waits until the file's size is the same at two looks.
    file_size_check: bool,
    /// The file is added to the result files.
    add_filename_result: bool,
}

impl Declared for WaitForFile {
    const ABOUT: About = About::new("WAIT_FOR_FILE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::Clock);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for WaitForFile {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let seconds = |option, text| {
            Ok::<_, Error>(
                cx.resolve_number(option, text)?.filter(|&time| time > 0).map(|time| Duration::from_secs(time as u64)),
            )
        };
        let limit = seconds("the timeout", &self.maximum_timeout)?.unwrap_or(Duration::MAX);
        let cycle = seconds("the time between looks", &self.check_cycle_time)?.unwrap_or(Duration::from_secs(60));
        let path = shared::path(cx, &self.filename)?;
        let started = Instant::now();
        while !path.exists() {
            let Some(left) = limit.checked_sub(started.elapsed()) else {
                cx.log().basic(format_args!("{} did not come in time", path.display()));
                return Ok(self.success_on_timeout);
            };
            cx.stop().sleep(cycle.min(left))?;
        }
        if self.file_size_check {
            wait_until_steady(cx, &path, cycle)?;
        }
        if self.add_filename_result && path.is_file() {
            shared::add_result_file(cx, outcome, path);
        }
        Ok(true)
    }
}

fn wait_until_steady(cx: &EntryContext, path: &Path, cycle: Duration) -> Result<()> {
    let size = || path.metadata().map(|found| found.len()).or_explain(|| path.display());
    loop {
        let before = size()?;
        cx.stop().sleep(cycle)?;
        if size()? == before {
            return Ok(());
        }
    }
}
