//! Outputs that take effect once, however often Spark tries a task.
//!
//! Each try writes apart, under its own word. When every stage has succeeded, one try of each task is put in place.

mod file;
mod table;

use samovar_runtime::{Distribution, Outcome, Result, Scope};

use crate::{cut::Cut, order::Report};

pub(crate) use table::ATTEMPT_COLUMN;

/// Dropping it removes what the tasks wrote.
pub(crate) trait Staged {
    /// `reports` has one for each task, in their order.
    fn commit(&self, reports: &[&Report], outcome: &mut Outcome) -> Result<()>;
}

pub(crate) fn can_stage(distribution: &Distribution, scope: &Scope) -> bool {
    match distribution {
        Distribution::Table(_) => true,
        Distribution::TextFile(sink) => file::target(sink, scope).is_some(),
        _ => false,
    }
}

/// Sends the step's output aside, if it is a sink.
pub(crate) fn stage(
    step: &str,
    distribution: &Distribution,
    cut: &mut Cut,
    scope: &Scope,
) -> Result<Option<Box<dyn Staged>>> {
    let scope = Scope::new(scope.execution(), step, step);
    Ok(match distribution {
        Distribution::Table(sink) => Some(Box::new(table::StagedTable::new(step, sink, cut, scope)?)),
        Distribution::TextFile(sink) => Some(Box::new(file::StagedFile::new(cut.step(step), sink, scope)?)),
        _ => None,
    })
}
