//! Choosing among the result files.

use std::path::PathBuf;

use samovar_operators::folders::Wildcard;
use samovar_runtime::prelude::*;

use crate::shared;

/// Which result files an entry works on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResultSelection {
    /// Only the result files that the wildcards choose, and not all.
    specify_wildcard: bool,
    /// A regular expression that a file's whole name must match.
    wildcard: String,
    /// A regular expression that a file's whole name must not match.
    wildcardexclude: String,
}

impl ResultSelection {
    pub fn files(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<PathBuf>> {
        let text = |option: &str| cx.resolve(if self.specify_wildcard { option } else { "" });
        shared::result_files(outcome, &Wildcard::excluding(&text(&self.wildcard), &text(&self.wildcardexclude))?)
    }
}
