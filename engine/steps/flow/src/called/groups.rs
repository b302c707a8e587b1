//! Cutting a step's input into the groups that a called document runs for.

use std::time::{Duration, Instant};

use samovar_operators::RunFinder;
use samovar_runtime::{Memory, prelude::*};

/// Ends a group at whichever of its limits comes first; with none, the whole input is one group.
#[derive(Default)]
pub struct Groups {
    pub rows: Option<usize>,
    /// It is checked when rows arrive.
    pub time: Option<Duration>,
    pub changes: Option<RunFinder>,
}

impl Groups {
    /// Gives `visit` each group, which is never empty.
    pub fn each(
        mut self,
        io: &mut Io,
        memory: &Memory,
        mut visit: impl FnMut(Vec<Batch>, &mut Io) -> Result<()>,
    ) -> Result<()> {
        let mut group = Vec::new();
        let mut held = 0;
        let mut since = Instant::now();
        while let Some(batch) = io.read()? {
            let mut start = 0;
            for end in self.ends(&batch, held, since)? {
                group.extend((end > start).then(|| batch.slice(start, end - start)));
                if !group.is_empty() {
                    visit(std::mem::take(&mut group), io)?;
                }
                start = end;
                held = 0;
                since = Instant::now();
            }
            if start < batch.len() {
                group.push(memory.pin_rows(batch.slice(start, batch.len() - start), "the rows of one group")?);
            }
            held += batch.len() - start;
        }
        if group.is_empty() { Ok(()) } else { visit(group, io) }
    }

    /// The rows of `batch` before which a group ends.
    fn ends(&mut self, batch: &Batch, held: usize, since: Instant) -> Result<Vec<usize>> {
        if let Some(changes) = &mut self.changes {
            return Ok(changes.starts(batch)?.into_iter().map(|start| start as usize).collect());
        }
        let is_due = self.time.is_some_and(|time| since.elapsed() >= time);
        let rows = self.rows.unwrap_or(usize::MAX);
        Ok((if is_due { 0 } else { rows - held }..=batch.len()).step_by(rows).collect())
    }
}
