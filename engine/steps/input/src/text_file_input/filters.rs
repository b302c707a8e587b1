//! Leaving out lines by a text in them.

use base64::{Engine, prelude::BASE64_STANDARD};
use samovar_runtime::{prelude::*, values::fold_case};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Filter {
    /// The text to look for.
    #[schemars(extend("inject" = "FILTER_STRING"))]
    filter_string: String,
    /// Where it must stand, from 0, in any letter case. Without a position it may stand anywhere, as it is written.
    #[schemars(extend("inject" = "FILTER_POSITION", "start" = "-1"))]
    filter_position: Option<usize>,
    /// A line with it ends the file.
    #[schemars(extend("inject" = "FILTER_LAST_LINE"))]
    filter_is_last_line: bool,
    /// Only lines with it, or with another such text, are kept.
    #[schemars(extend("inject" = "FILTER_POSITIVE"))]
    filter_is_positive: bool,
}

pub enum Verdict {
    Keep,
    Skip,
    End,
}

impl Filter {
    /// Spoon saves the text in Base64.
    pub fn resolved(&self, cx: &Context) -> Self {
        let saved = self
            .filter_string
            .strip_prefix("Base64: ")
            .and_then(|code| BASE64_STANDARD.decode(code.replace(['\r', '\n'], "")).ok());
        let text = saved.as_deref().map_or(self.filter_string.as_str().into(), String::from_utf8_lossy);
        Self { filter_string: cx.resolve(&text), ..*self }
    }

    fn matches(&self, line: &str) -> bool {
        let Some(position) = self.filter_position else { return line.contains(&self.filter_string) };
        let mut letters = line.chars().skip(position).map(fold_case);
        self.filter_string.chars().all(|letter| letters.next() == Some(fold_case(letter)))
    }
}

pub fn judge(filters: &[Filter], line: &str) -> Verdict {
    let matching = || filters.iter().filter(|filter| !filter.filter_string.is_empty() && filter.matches(line));
    match matching().find(|filter| !filter.filter_is_positive) {
        Some(filter) if filter.filter_is_last_line => Verdict::End,
        None if !filters.iter().any(|filter| filter.filter_is_positive) || matching().next().is_some() => Verdict::Keep,
        _ => Verdict::Skip,
    }
}
