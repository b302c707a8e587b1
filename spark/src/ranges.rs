//! Shuffling by ranges of keys, which compare as Kettle compares their fields.

use std::collections::BTreeMap;

use samovar_operators::KeyEncoder;
use samovar_runtime::{SortKey, decode_batch, encode_batch, prelude::*};

use crate::{
    Block,
    order::{Packed, Sent},
};

/// A task keeps between this many samples and twice as many, for each outlet.
const SAMPLES: usize = 64;
/// Dealt rows wait until there are this many bytes, so that many tasks do not mean tiny blocks.
const WAITING_BYTES: usize = 64 << 20;

/// The key fields alone, set to compare by their rules.
fn key_columns(batch: &Batch, rules: &[SortKey]) -> Result<Batch> {
    let indexes = batch.layout().indexes(rules.iter().map(|rule| &rule.name))?;
    let mut layout = batch.layout().select(&indexes);
    for (field, rule) in layout.edit().iter_mut().zip(rules) {
        field.descending = rule.descending;
        field.ignore_case = rule.ignore_case;
        field.collator = rule.collator;
    }
    Ok(batch.select(&layout, &indexes))
}

fn encoded(keys: &Batch, conventions: &Conventions) -> Result<samovar_operators::Keys> {
    KeyEncoder::new(keys.layout(), &Vec::from_iter(0..keys.layout().len()), conventions).encode(keys)
}

/// The keys of every so many rows; that number doubles as the rows go on.
#[derive(Default)]
pub(crate) struct Sampler {
    doublings: u32,
    seen: usize,
    kept: Vec<Batch>,
}

impl Sampler {
    /// Rows that lack a key give no sample; the step that needs it will say so.
    pub fn add(&mut self, batch: &Batch, rules: &[SortKey]) {
        let Some(keys) = key_columns(batch, rules).ok().filter(|_| !rules.is_empty()) else { return };
        let mut row = self.seen.next_multiple_of(1 << self.doublings);
        while row < self.seen + batch.len() {
            self.kept.push(keys.take(vec![(row - self.seen) as u32]));
            if self.kept.len() == 2 * SAMPLES {
                self.kept = self.kept.iter().step_by(2).cloned().collect();
                self.doublings += 1;
            }
            row = (row + 1).next_multiple_of(1 << self.doublings);
        }
        self.seen += batch.len();
    }

    pub fn finish(&self) -> Result<Vec<Packed>> {
        (!self.kept.is_empty()).then(|| Packed::new(&Batch::concat(&self.kept))).into_iter().collect()
    }
}

/// The least key of each range but the first, for at most `ranges` of about one size. No range is empty. There is one
/// range alone where the streams' keys differ in how they compare, as an Integer and a text do.
pub(crate) fn borders<'a>(
    sent: impl Iterator<Item = &'a Sent>,
    ranges: usize,
    conventions: &Conventions,
) -> Result<Vec<Vec<u8>>> {
    let mut weights = BTreeMap::<Vec<u8>, usize>::new();
    let mut total = 0;
    let mut kinds = None;
    for sent in sent.filter(|sent| sent.rows > 0) {
        let Some(keys) = sent.keys.first().map(Packed::batch).transpose()? else { return Ok(Vec::new()) };
        let own: Vec<_> =
            keys.layout().iter().map(|it| (it.kind, it.trim, it.descending, it.ignore_case, it.collator)).collect();
        if *kinds.get_or_insert_with(|| own.clone()) != own {
            return Ok(Vec::new());
        }
        let weight = sent.rows / keys.len();
        for key in encoded(&keys, conventions)?.iter() {
            *weights.entry(key.to_vec()).or_default() += weight;
        }
        total += weight * keys.len();
    }
    let mut borders = Vec::new();
    let mut before = 0;
    for (key, weight) in weights {
        if before * ranges >= total * (borders.len() + 1) {
            borders.push(key);
        }
        before += weight;
    }
    Ok(borders)
}

/// The order for a task that deals rows out.
#[derive(Serialize, Deserialize)]
pub(crate) struct Route {
    pub keys: Vec<SortKey>,
    pub borders: Vec<Vec<u8>>,
    pub variables: BTreeMap<String, String>,
}

impl Route {
    /// The blocks are those of one source, in their order.
    pub fn deal(
        &self,
        blocks: impl Iterator<Item = Result<Block>>,
        mut send: impl FnMut(&Block) -> Result<()>,
    ) -> Result<()> {
        let conventions = Conventions::from_variables(|name| self.variables.get(name).cloned());
        let mut blocks = blocks.peekable();
        let mut waiting = Vec::new();
        let mut bytes = 0;
        let mut number = 0;
        while let Some(block) = blocks.next().transpose()? {
            bytes += block.data.len();
            waiting.push(decode_batch(&block.data)?);
            if bytes < WAITING_BYTES && blocks.peek().is_some() {
                continue;
            }
            let full_rows = waiting.iter().map(Batch::len).max().unwrap_or(1);
            for (task, picks) in self.picks(&waiting, &conventions)?.into_iter().enumerate() {
                for picks in picks.chunks(full_rows) {
                    let data = encode_batch(&Batch::interleave(&waiting, picks))?;
                    send(&Block { port: block.port, task: task as i64, source: block.source, number, data })?;
                    number += 1;
                }
            }
            waiting = Vec::new();
            bytes = 0;
        }
        Ok(())
    }

    /// For each range, the batch and the index of each of its rows.
    fn picks(&self, batches: &[Batch], conventions: &Conventions) -> Result<Vec<Vec<(usize, usize)>>> {
        let mut picks = vec![Vec::new(); self.borders.len() + 1];
        for (index, batch) in batches.iter().enumerate() {
            for (row, key) in encoded(&key_columns(batch, &self.keys)?, conventions)?.iter().enumerate() {
                picks[self.borders.partition_point(|border| &border[..] <= key)].push((index, row));
            }
        }
        Ok(picks)
    }
}
