//! What both steps that remove duplicates do with them.

use samovar_runtime::prelude::*;

/// Whether duplicates go to the error hop, and with what text.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DuplicateOptions {
    /// Duplicates go to the error hop, if there is one.
    reject_duplicate_row: bool,
    /// The description in their error field.
    #[schemars(extend("group" = Group::Faults))]
    error_description: String,
}

impl DuplicateOptions {
    /// What each duplicate is rejected with; none when they are just dropped.
    pub fn rejection(&self, cx: &Context, code: &str, keys: &[&str]) -> Option<Rejection> {
        let rejection = || Rejection::new(0, code, cx.resolve(&self.error_description)).in_field(&keys.join(","));
        (self.reject_duplicate_row && cx.has_error_hop()).then(rejection)
    }
}

/// Rejects the rows of `batch` that are not among `kept`, which rises.
pub fn reject_others(batch: &Batch, kept: &[u32], like: Option<&Rejection>, io: &mut Io) -> Result<()> {
    let Some(like) = like.filter(|_| kept.len() < batch.len()) else { return Ok(()) };
    let others = (0..batch.len()).filter(|&row| kept.binary_search(&(row as u32)).is_err());
    io.reject(batch, others.map(|row| Rejection { row, ..like.clone() }).collect())
}

/// The positions of the named fields, or of all when none is named.
pub fn compared(input: &Layout, names: &[&str]) -> Result<Vec<usize>> {
    Ok(if names.is_empty() { (0..input.len()).collect() } else { input.indexes(names)? })
}
