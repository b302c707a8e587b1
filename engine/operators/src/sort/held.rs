//! Sorted runs in memory, cut into pieces by their keys. Each piece is merged by itself, on any core.

use std::ops::Range;

use samovar_runtime::{Reservation, prelude::*};

use super::run::{Entry, Run, sort_entries};

pub(super) struct Held {
    /// Oldest first.
    runs: Vec<Run>,
    /// The first row of each piece.
    starts: Vec<Entry>,
    rows: usize,
    _reservation: Reservation,
}

impl Held {
    /// A piece has about three quarters of a batch's rows, and less than one and a half times as many.
    pub fn new(runs: Vec<Run>, batch_rows: usize, reservation: Reservation) -> Self {
        let rows: usize = runs.iter().map(|run| run.rows.len()).sum();
        let row_bytes = runs.iter().map(|run| run.rows.bytes()).sum::<usize>() / rows.max(1);
        let piece_rows = (batch_rows.min(Batch::FULL_BYTES / (row_bytes + 1)) * 3 / 4).max(1);
        // Each run can add less than one stride to what the samples in a piece stand for.
        let stride = (piece_rows / runs.len().max(1)).max(1);
        let mut samples = Vec::new();
        for (number, run) in runs.iter().enumerate() {
            samples.extend((0..run.rows.len()).step_by(stride).map(|row| run.entry(number, row)));
        }
        sort_entries(&mut samples, |entry| runs[entry.run as usize].tail(entry.row as usize));
        let starts = samples.into_iter().step_by(piece_rows / stride).collect();
        Self { runs, starts, rows, _reservation: reservation }
    }

    pub fn pieces(&self) -> usize {
        self.starts.len()
    }

    /// How many rows a piece has on average.
    pub fn piece_rows(&self) -> usize {
        self.rows / self.pieces().max(1)
    }

    /// The rows of a piece, which is never empty.
    pub fn merge(&self, piece: usize) -> Batch {
        let mut batches = Vec::new();
        let mut entries = Vec::new();
        let mut sources = Vec::new();
        for (number, run) in self.runs.iter().enumerate() {
            let rows = self.rows_of(piece, number);
            if !rows.is_empty() {
                batches.push(run.rows.slice(rows.start, rows.len()));
                sources.push((run, rows.start, entries.len()));
                entries.extend(rows.map(|row| run.entry(sources.len() - 1, row)));
            }
        }
        if batches.len() == 1 {
            return batches.remove(0);
        }
        sort_entries(&mut entries, |entry| sources[entry.run as usize].0.tail(entry.row as usize));
        // Joining reads each run in order, which is quicker than picking rows from memory that is not in the cache.
        let place = |entry: &Entry| {
            let (_, first_row, first_place) = sources[entry.run as usize];
            (first_place + entry.row as usize - first_row) as u32
        };
        Batch::concat(&batches).take(entries.iter().map(place).collect::<Vec<_>>())
    }

    /// The rows of a run that are in a piece.
    fn rows_of(&self, piece: usize, number: usize) -> Range<usize> {
        let run = &self.runs[number];
        let [start, end] = [piece, piece + 1].map(|piece| {
            let first = self.starts.get(piece)?;
            Some((self.runs[first.run as usize].key(first.row as usize), first.run as usize, first.row as usize))
        });
        let is_before = |row, border: &Option<_>| border.is_none_or(|border| (run.key(row), number, row) < border);
        let mut low = 0;
        let mut high = run.rows.len();
        while low < high {
            let middle = low.midpoint(high);
            if is_before(middle, &start) { low = middle + 1 } else { high = middle }
        }
        // These rows are read next, so walking them costs less than a second search.
        low..(low..run.rows.len()).find(|&row| !is_before(row, &end)).unwrap_or(run.rows.len())
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use samovar_runtime::Memory;

    use super::*;
    use crate::KeyEncoder;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_are_a_stable_sort_of_the_runs(
            texts in prop::collection::vec(prop::collection::vec("(a key of 14 ch)?[a-c]{1,3}|a", 1..80), 0..9),
            batch_rows in 1..60usize,
        ) {
            let layout = Layout::from_iter([Field::new("key", Type::String), Field::new("place", Type::Integer)]);
            let encoder = KeyEncoder::new(&layout, &[0], &Conventions::default());
            let mut expected = Vec::new();
            let mut runs = Vec::new();
            for texts in texts {
                let rows: Vec<_> = texts.into_iter().zip(expected.len() as i64..).collect();
                let values = rows.iter().map(|(text, place)| [text.as_str().into(), Value::Integer(*place)]);
                runs.push(Run::sort(Batch::from_rows(&layout, values).chunks(7).collect(), &encoder).unwrap());
                expected.extend(rows);
            }
            expected.sort();
            let held = Held::new(runs, batch_rows, Memory::new(0).reservation());
            let pieces: Vec<_> = (0..held.pieces()).map(|piece| held.merge(piece)).collect();
            prop_assert!(pieces.iter().all(|piece| !piece.is_empty() && 2 * piece.len() <= 3 * batch_rows));
            let places: Vec<_> = pieces.iter().flat_map(|piece| piece.column(1).values()).collect();
            prop_assert_eq!(places, expected.iter().map(|row| Value::Integer(row.1)).collect::<Vec<_>>());
        }
    }
}
