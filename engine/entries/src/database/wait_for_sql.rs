use std::time::{Duration, Instant};

use samovar_databases::Database;
use samovar_runtime::prelude::*;

use super::row_count::RowCount;

/// Waits until the number of rows in a table, or from a query, compares with a limit as it should.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WaitForSql {
    #[serde(rename = ".")]
    test: RowCount,
    /// The most seconds to wait; 0 waits for ever. It may hold variables.
    #[schemars(extend("start" = "0"))]
    maximum_timeout: String,
    /// The seconds between two checks; by default 60. It may hold variables.
    #[schemars(extend("start" = "60"))]
    check_cycle_time: String,
    /// Is true when the time is up. Otherwise that is an error, and so is a last check that fails.
    success_on_timeout: bool,
}

impl Declared for WaitForSql {
    const ABOUT: About = About::new("WAIT_FOR_SQL", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Clock).spellings(&[("limit", "rows_count_value")]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.test.trace(flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.test.connection]
    }
}

impl Entry for WaitForSql {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        self.test.clear_rows(outcome);
        self.test.check(cx)?;
        let seconds =
            |text| cx.resolve(text).trim().parse().ok().filter(|seconds| *seconds > 0).map(Duration::from_secs);
        let timeout = seconds(&self.maximum_timeout);
        let cycle = seconds(&self.check_cycle_time).unwrap_or(Duration::from_secs(60));
        let since = Instant::now();
        let mut first = Some(Database::connect(cx, &self.test.connection)?);
        loop {
            // Each check connects anew, so that the wait outlasts a restart of the server or a table that is not there yet.
            let database = first.take().map_or_else(|| Database::connect(cx, &self.test.connection), Ok);
            let failure = match database.and_then(|database| self.test.count(cx, &database)) {
                Ok(counted) if counted.passes => {
                    outcome.rows.extend(counted.rows);
                    return Ok(true);
                }
                Ok(_) => None,
                Err(error) => {
                    cx.stop().check()?;
                    cx.note(&departures::IGNORED_ERROR, error.clone())?;
                    Some(error)
                }
            };
            match timeout.map_or(Some(cycle), |timeout| timeout.checked_sub(since.elapsed())) {
                Some(left) => cx.stop().sleep(left.min(cycle))?,
                // A query that fails has not shown that there is nothing to wait for.
                None if self.success_on_timeout => return failure.map_or(Ok(true), Err),
                None => {
                    return Err(Error::new(format_args!(
                        "the condition was not met in {} seconds",
                        since.elapsed().as_secs()
                    )));
                }
            }
        }
    }
}
