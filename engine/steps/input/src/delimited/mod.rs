//! What the steps that read delimited text share: their syntax, their limits, and their advice on files that do not fit.

mod dialect;
mod header;
mod scan;

use samovar_runtime::values::Charset;

pub use self::{
    dialect::{Dialect, End},
    header::{fields_of_columns, misfit},
};

/// Small enough for a start-up of one row, and for the processor's cache.
pub const READ_BYTES: usize = 256 << 10;
/// A longer record is refused: it is nearly always an enclosure that was never closed.
pub const MAX_RECORD_BYTES: usize = 64 << 20;
/// A title above the header is looked for among this many records.
pub const TITLE_RECORDS: usize = 10;
/// A decimal comma is looked for among this many records.
pub const SAMPLE_RECORDS: usize = 100;
pub const ONLY_SEPARATORS: &str = "it has only separators or blanks, and gives a row of nulls; filter such rows out";

pub fn damage(charset: Charset) -> String {
    format!("it has bytes that are not {}, which became \u{fffd}; check the step's encoding", charset.name())
}

pub fn header_as_data(has_header: bool) -> String {
    let advice = if has_header { "remove the title above it" } else { "tick the step's header option" };
    format!("this looks like the header, but is read as data; {advice}")
}
