//! How a run is to be done.

use serde::{Deserialize, Serialize};

/// A called document, a worker and a Spark task get these as a whole. Carte's protocol has a tag for each, in
/// `carte/src/protocol/configuration.rs`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunOptions {
    /// Positional arguments, as on Kitchen's command line.
    pub arguments: Vec<String>,
    /// No departure from Kettle counts as accepted, and a note is an error.
    pub strict: bool,
    /// Departures from Kettle that are accepted beside those in `SAMOVAR_AS_KETTLE`.
    pub accepted: Vec<String>,
    /// Fails a step where streams with different fields meet.
    pub safe_mode: bool,
    /// Steps that write only pass their rows on, here and in what is called, and no log table is kept.
    pub is_preview: bool,
}
