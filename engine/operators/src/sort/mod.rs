//! A stable sort of any number of rows within the memory budget.

mod cursor;
mod held;
mod merge;
mod run;

use std::{ops::Range, sync::Arc};

pub use cursor::Cursor;
use held::Held;
pub use merge::Merger;
use rayon::prelude::*;
use run::Run;
use samovar_runtime::{Output, Reservation, Scope, SpillReader, SpillWriter, prelude::*};

use crate::KeyEncoder;

/// How many files one merge reads. More would take descriptors, and make each read too small.
const FAN_IN: usize = 64;
/// All the pieces that one merge holds take the budget divided by this.
const MERGE_SHARE: usize = 8;
/// A run ends with the batch that takes it, with its keys, past this size.
const RUN_BYTES: usize = 4 << 20;

/// Takes batches, and gives their rows in the order of their keys; equal keys stay in their order.
pub struct Sorter<'a> {
    scope: &'a Scope,
    encoder: KeyEncoder,
    /// The batches of the run that is being filled.
    open: Vec<Batch>,
    open_bytes: usize,
    /// Full runs wait until there is one for each core.
    unsorted: Vec<Vec<Batch>>,
    runs: Vec<Run>,
    reservation: Reservation,
    /// Oldest first.
    files: Vec<SortedFile>,
}

struct SortedFile {
    reader: SpillReader,
    /// How many merges its rows have been through.
    level: usize,
}

impl<'a> Sorter<'a> {
    pub fn new(scope: &'a Scope, encoder: KeyEncoder) -> Self {
        let (open, unsorted, runs, files) = Default::default();
        Self { scope, encoder, open, open_bytes: 0, unsorted, runs, reservation: scope.memory().reservation(), files }
    }

    /// Sorts rows of `layout` by the fields at `indexes`.
    pub fn by(scope: &'a Scope, layout: &Layout, indexes: &[usize]) -> Self {
        Self::new(scope, KeyEncoder::new(layout, indexes, scope.conventions()))
    }

    pub fn push(&mut self, batch: Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let bytes = batch.footprint() + self.encoder.bytes(&batch) + batch.len() * Run::ROW_BYTES;
        self.open.push(batch);
        self.open_bytes += bytes;
        if !self.reservation.grow(bytes) {
            return self.spill();
        }
        if self.open_bytes >= RUN_BYTES {
            self.close_run();
        }
        if self.unsorted.len() >= rayon::current_num_threads() { self.sort_runs() } else { Ok(()) }
    }

    fn close_run(&mut self) {
        let batches = std::mem::take(&mut self.open);
        self.open_bytes = 0;
        self.unsorted.extend((!batches.is_empty()).then_some(batches));
    }

    fn sort_runs(&mut self) -> Result<()> {
        let unsorted = std::mem::take(&mut self.unsorted);
        let encoder = &self.encoder;
        let sorted: Result<Vec<_>> = unsorted.into_par_iter().map(|batches| Run::sort(batches, encoder)).collect();
        self.runs.extend(sorted?);
        Ok(())
    }

    /// All rows so far, sorted. The sorter starts again empty.
    pub fn finish(&mut self) -> Result<Sorted<'a>> {
        if self.files.is_empty() {
            return self.sort_held();
        }
        self.spill()?;
        while self.files.len() > FAN_IN {
            self.merge_newest()?;
        }
        let files = std::mem::take(&mut self.files);
        Ok(self.merged(files))
    }

    fn sort_held(&mut self) -> Result<Sorted<'a>> {
        self.close_run();
        self.sort_runs()?;
        let reservation = std::mem::replace(&mut self.reservation, self.scope.memory().reservation());
        let held = Held::new(std::mem::take(&mut self.runs), self.scope.batch_rows(), reservation);
        Ok(Sorted { scope: self.scope, rows: Rows::Held { pieces: 0..held.pieces(), held: Arc::new(held) } })
    }

    fn spill(&mut self) -> Result<()> {
        let reader = self.sort_held()?.into_file()?;
        self.files.extend(reader.map(|reader| SortedFile { reader, level: 0 }));
        while self.files.last_chunk::<FAN_IN>().is_some_and(|newest| newest[0].level == newest[FAN_IN - 1].level) {
            self.merge_newest()?;
        }
        Ok(())
    }

    fn merge_newest(&mut self) -> Result<()> {
        let newest = self.files.split_off(self.files.len() - FAN_IN);
        let level = newest[0].level + 1;
        let reader = self.merged(newest).into_file()?;
        self.files.extend(reader.map(|reader| SortedFile { reader, level }));
        Ok(())
    }

    fn merged(&self, files: Vec<SortedFile>) -> Sorted<'a> {
        let merger = Merger::new(vec![self.encoder.clone(); files.len()], self.scope.batch_rows());
        let readers = files.into_iter().map(|file| file.reader).collect();
        Sorted { scope: self.scope, rows: Rows::Files { merger, readers } }
    }
}

/// The result of a [`Sorter`].
pub struct Sorted<'a> {
    scope: &'a Scope,
    rows: Rows,
}

enum Rows {
    Held { held: Arc<Held>, pieces: Range<usize> },
    Files { merger: Merger, readers: Vec<SpillReader> },
}

impl Sorted<'_> {
    /// The next batch, which is never empty.
    pub fn read(&mut self) -> Result<Option<Batch>> {
        self.scope.stop().check()?;
        match &mut self.rows {
            Rows::Held { held, pieces } => Ok(pieces.next().map(|piece| held.merge(piece))),
            Rows::Files { merger, readers } => merger.next(|file, cursor| cursor.load(readers[file].read()?)),
        }
    }

    /// Pushes all rows with the first fields that `output` has announced. Those in memory are merged on all cores.
    pub fn send(mut self, output: &mut Output) -> Result<()> {
        let layout = output.layout();
        if let Rows::Held { held, pieces } = &mut self.rows {
            for piece in pieces {
                let held = held.clone();
                let layout = layout.clone();
                output.push_with(held.piece_rows(), move |emit| {
                    emit.push(held.merge(piece).truncated(&layout));
                    Ok(())
                })?;
            }
        }
        while let Some(batch) = self.read()? {
            output.push(batch.truncated(&layout))?;
        }
        Ok(())
    }

    fn into_file(mut self) -> Result<Option<SpillReader>> {
        let piece_bytes = self.scope.memory().limit() / MERGE_SHARE / FAN_IN;
        let mut file = None;
        while let Some(batch) = self.read()? {
            let file = match &mut file {
                Some(file) => file,
                None => file.insert(SpillWriter::new(batch.layout())?),
            };
            let pieces = batch.bytes() / piece_bytes.max(1) + 1;
            batch.chunks(batch.len().div_ceil(pieces)).try_for_each(|piece| file.write(&piece))?;
        }
        file.map(SpillWriter::finish).transpose()
    }
}
