//! A position in a sorted stream.

use samovar_runtime::prelude::*;

use crate::{KeyEncoder, Keys};

/// The batch of a stream that is being read, with its keys.
pub struct Cursor {
    encoder: KeyEncoder,
    batch: Batch,
    keys: Keys,
    /// The current row.
    pub row: usize,
    rows_before: usize,
    has_ended: bool,
}

impl Cursor {
    pub fn new(encoder: KeyEncoder) -> Self {
        Self { encoder, batch: Batch::default(), keys: Keys::default(), row: 0, rows_before: 0, has_ended: false }
    }

    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// The current row's key; none past the batch's end.
    #[inline]
    pub fn key(&self) -> Option<&[u8]> {
        (self.row < self.batch.len()).then(|| self.keys.get(self.row))
    }

    /// Whether the batch is used up, and the stream may have another.
    #[inline]
    pub fn needs_batch(&self) -> bool {
        self.row >= self.batch.len() && !self.has_ended
    }

    /// How many rows of the batch, from the current one on, have `key`.
    #[inline]
    pub fn run_of(&self, key: &[u8]) -> usize {
        (self.row..self.batch.len()).take_while(|&row| self.keys.get(row) == key).count()
    }

    /// Moves to the stream's next batch, or to its end.
    pub fn load(&mut self, batch: Option<Batch>) -> Result<()> {
        let Some(batch) = batch else {
            self.has_ended = true;
            return Ok(());
        };
        self.rows_before += self.batch.len();
        self.keys = self.encoder.encode(&batch)?;
        self.batch = batch;
        self.row = 0;
        Ok(())
    }

    /// Moves to the next batch of a step's input if it is due.
    pub fn fill(&mut self, stream: &Stream, io: &mut Io) -> Result<()> {
        if self.needs_batch() { self.load(io.read_from(stream)?) } else { Ok(()) }
    }

    /// Like [`Self::load`], and notes a row that is out of order.
    pub fn load_in_order(&mut self, batch: Option<Batch>, stream: &Stream, cx: &Context) -> Result<()> {
        let last = self.keys.len().checked_sub(1).map(|row| self.keys.get(row).to_vec()).unwrap_or_default();
        self.load(batch)?;
        let before = std::iter::once(&last[..]).chain(self.keys.iter());
        match self.keys.iter().zip(before).position(|(key, before)| key < before).filter(|_| !self.has_ended) {
            Some(row) => cx.note(&departures::UNSORTED_MERGE, self.blame_row(row, stream, cx).context("not sorted")),
            None => Ok(()),
        }
    }

    /// Names the current row and its key.
    pub fn blame(&self, stream: &Stream, cx: &Context) -> Error {
        self.blame_row(self.row, stream, cx)
    }

    fn blame_row(&self, row: usize, stream: &Stream, cx: &Context) -> Error {
        let key = self.encoder.describe(self.batch.row(row), cx.conventions());
        Error::new(format_args!("[{key}] from [{}]", stream.name())).at_row_number((self.rows_before + row + 1) as u64)
    }

    /// The current batch, or an empty one with these fields for a stream that has had no row.
    pub fn batch_or_empty(&self, layout: &Layout) -> Batch {
        if self.batch.is_empty() { Batch::nulls(layout, 0) } else { self.batch.clone() }
    }
}
