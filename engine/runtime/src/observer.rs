//! Taking part in every run, from outside its steps and entries.

use std::sync::Arc;

use samovar_document::{Document, Element};

use crate::{Execution, Outcome, Result};

/// Something that takes part in every run, such as Kettle's log tables.
pub trait Observer: Send + Sync {
    /// The document's own settings that it cannot honour.
    fn unsupported(&self, _document: &Document) -> Vec<String> {
        Vec::new()
    }

    /// What it cannot do with a `<connection>` that a step or entry uses.
    fn unsupported_connection(&self, _connection: &Element) -> Vec<String> {
        Vec::new()
    }

    /// Called before any step opens or entry runs; an error fails the run.
    fn started(&self, _execution: &Arc<Execution>) -> Result<()> {
        Ok(())
    }

    /// Called just before the steps of a transformation open, also in a preview. `connections` has a name for each
    /// session that a step's copy will open. It may wait, and an error fails the run.
    fn opening(&self, _execution: &Arc<Execution>, _connections: &[&str]) -> Result<()> {
        Ok(())
    }

    /// Called when all steps of a transformation have opened, or have failed to.
    fn opened(&self, _execution: &Execution) {}

    fn entry_finished(&self, _execution: &Execution, _entry: &str, _outcome: &Outcome) {}

    /// Called last, if `started` succeeded; an error fails the run.
    fn finished(&self, _execution: &Arc<Execution>, _outcome: &Outcome) -> Result<()> {
        Ok(())
    }
}
