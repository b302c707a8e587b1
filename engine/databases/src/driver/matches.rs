//! The results of one query for many rows of parameters.

use std::ops::Range;

use samovar_runtime::Result;
use samovar_values::{Batch, Conventions, Row};

use crate::values;

/// The results, end to end.
#[derive(Clone, Debug, Default)]
pub struct Matches {
    pub rows: Batch,
    ends: Vec<usize>,
}

impl Matches {
    pub(crate) fn from_counts(rows: Batch, counts: impl IntoIterator<Item = u64>) -> Self {
        let mut end = 0;
        let ends = counts.into_iter().map(|count| {
            end += count as usize;
            end
        });
        Self { ends: ends.collect(), rows }
    }

    /// From rows whose last column says which of `asked` rows they answer, counted from 0. Each keeps up to `limit`, or
    /// all for 0. It also says whether any had several.
    pub(crate) fn from_numbered(found: &Batch, asked: usize, limit: usize) -> (Self, bool) {
        let last = found.layout().len() - 1;
        let number = |row: &usize| values::integer(&found.column(last).get(*row)).unwrap_or(0) as usize;
        let mut rows = Vec::from_iter(0..found.len());
        let mut counts = vec![0; asked];
        let mut has_several = false;
        rows.sort_by_cached_key(number);
        rows.retain(|row| {
            let count = &mut counts[number(row)];
            let is_kept = limit == 0 || *count < limit as u64;
            has_several |= *count > 0;
            *count += u64::from(is_kept);
            is_kept
        });
        let kept = values::pick(&values::columns(found, &Vec::from_iter(0..last)), &rows);
        (Self::from_counts(kept, counts), has_several)
    }

    /// Deals the results of two queries into one order: `is_second` says which one each row of parameters went to.
    pub(crate) fn merged(parts: [Self; 2], is_second: &[bool], conventions: &Conventions) -> Result<Self> {
        let mut places = [0, 0];
        let mut picks = Vec::new();
        let mut counts = Vec::new();
        for part in is_second.iter().map(|is_second| usize::from(*is_second)) {
            let rows = parts[part].of(places[part]);
            counts.push(rows.len() as u64);
            picks.extend(rows.map(|row| (part, row)));
            places[part] += 1;
        }
        let second = values::conformed(&parts[1].rows, parts[0].rows.layout(), conventions)?;
        Ok(Self::from_counts(Batch::interleave(&[parts[0].rows.clone(), second], &picks), counts))
    }

    /// Where in `rows` the result for one row of parameters is.
    pub fn of(&self, asked: usize) -> Range<usize> {
        asked.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[asked]
    }

    /// The number of rows in all results.
    pub fn count(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    pub fn first(&self, asked: usize) -> Option<Row<'_>> {
        self.of(asked).next().map(|row| self.rows.row(row))
    }
}
