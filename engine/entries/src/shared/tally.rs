//! Counting the files that an entry could and could not handle, and judging by the counts.

use samovar_runtime::prelude::*;

/// When an entry that handles many files is true.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SuccessRule {
    /// With no error, with at least the limit of files done, or with fewer errors than the limit.
    #[schemars(extend("group" = Group::Faults))]
    success_condition: Condition,
    /// The limit of files done, or of errors, in the success condition; 10 by default.
    #[serde(rename = "nr_errors_less_than", alias = "limit_folders", alias = "nr_limit", alias = "nr_limit_success")]
    #[schemars(extend("group" = Group::Faults))]
    limit: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Condition {
    #[default]
    #[serde(rename = "success_if_no_errors", alias = "success_is_all_files_downloaded")]
    NoErrors,
    #[serde(rename = "success_when_at_least")]
    AtLeast,
    #[serde(
        rename = "success_if_errors_less",
        alias = "success_if_error_files_less",
        alias = "success_if_bad_formed_files_less"
    )]
    FewErrors,
}

/// What exactly as many errors as the limit mean. Kettle's entries differ in that.
#[derive(Clone, Copy, PartialEq)]
pub enum AtLimit {
    Succeeds,
    Fails,
}

impl SuccessRule {
    /// Runs `work`, and judges by what it has counted.
    pub fn apply(
        &self,
        cx: &EntryContext,
        outcome: &mut Outcome,
        at_limit: AtLimit,
        work: impl FnOnce(&mut Tally) -> Result<()>,
    ) -> Result<bool> {
        let limit = cx.resolve_setting("the limit", &self.limit)?.unwrap_or(10).max(0) as u64;
        let fatal_errors = match self.success_condition {
            Condition::NoErrors => 1,
            Condition::AtLeast => u64::MAX,
            Condition::FewErrors => limit,
        };
        let mut tally = Tally { cx, outcome, done: 0, fatal_errors };
        work(&mut tally)?;
        let done = tally.done;
        let errors = outcome.errors;
        outcome.lines.written = done;
        Ok(match self.success_condition {
            Condition::NoErrors => errors == 0,
            Condition::AtLeast => done >= limit,
            Condition::FewErrors => errors < limit || (errors == limit && at_limit == AtLimit::Succeeds),
        })
    }
}

/// The counts so far.
pub struct Tally<'a> {
    cx: &'a EntryContext,
    pub outcome: &'a mut Outcome,
    pub done: u64,
    fatal_errors: u64,
}

impl Tally<'_> {
    /// Does `work` for each item. An error is logged and counted, and the rest go on until there are too many.
    pub fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut work: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<()> {
        for item in items {
            self.cx.stop().check()?;
            match work(self, item) {
                Err(error) if error.is_stopped() => return Err(error),
                Err(error) => {
                    self.cx.log().error(&error);
                    self.outcome.fail(error);
                }
                Ok(()) => {}
            }
            if self.outcome.errors >= self.fatal_errors.max(1) {
                break;
            }
        }
        Ok(())
    }

    pub fn add_result_file(&mut self, path: std::path::PathBuf) {
        super::add_result_file(self.cx, self.outcome, path);
    }
}
