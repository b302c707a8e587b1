//! Sorting a few rows, which the processor's cache can hold, so that a later merge reads memory in order.

use samovar_runtime::prelude::*;

use crate::{KeyEncoder, Keys};

const HEAD_BYTES: usize = 16;

/// The start of a key, which decides most comparisons without a look at other memory.
#[derive(Clone, Copy, PartialEq)]
struct Head([u64; 2]);

impl Head {
    #[inline]
    fn of(key: &[u8]) -> Self {
        let mut bytes = [0; HEAD_BYTES];
        let size = key.len().min(HEAD_BYTES);
        bytes[..size].copy_from_slice(&key[..size]);
        let number = u128::from_be_bytes(bytes);
        Self([(number >> 64) as u64, number as u64])
    }

    #[inline]
    fn number(self) -> u128 {
        u128::from(self.0[0]) << 64 | u128::from(self.0[1])
    }
}

/// A row's place, and the head of its key.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    head: Head,
    pub run: u32,
    pub row: u32,
}

/// Equal keys keep their order. `tail` gives what a key has after its head.
pub(super) fn sort_entries<'a>(entries: &mut [Entry], tail: impl Fn(&Entry) -> &'a [u8]) {
    entries.sort_by_key(|entry| entry.head.number());
    // Since no key is the start of another, keys with one head are all longer than it, or equal.
    for alike in entries.chunk_by_mut(|left, right| left.head == right.head) {
        if alike.len() > 1 && !tail(&alike[0]).is_empty() {
            alike.sort_by_key(&tail);
        }
    }
}

/// Rows in the order of their keys.
pub(super) struct Run {
    pub rows: Batch,
    heads: Vec<Head>,
    /// None when every key fits its head.
    tails: Option<Keys>,
}

impl Run {
    /// What a run needs for each row beside its key: a head, and where the tail ends.
    pub const ROW_BYTES: usize = size_of::<Head>() + size_of::<usize>();

    pub fn sort(batches: Vec<Batch>, encoder: &KeyEncoder) -> Result<Self> {
        let rows = Batch::concat(&batches);
        drop(batches);
        let keys = encoder.encode(&rows)?;
        let entry = |(key, row)| Entry { head: Head::of(key), run: 0, row };
        let mut entries: Vec<_> = keys.iter().zip(0..rows.len() as u32).map(entry).collect();
        let tail = |entry: &Entry| keys.get(entry.row as usize).get(HEAD_BYTES..).unwrap_or_default();
        sort_entries(&mut entries, tail);
        Ok(Self {
            rows: rows.take(entries.iter().map(|entry| entry.row).collect::<Vec<_>>()),
            heads: entries.iter().map(|entry| entry.head).collect(),
            tails: keys.iter().any(|key| key.len() > HEAD_BYTES).then(|| entries.iter().map(tail).collect()),
        })
    }

    /// The entry of a row, if this is the run with that number.
    #[inline]
    pub fn entry(&self, run: usize, row: usize) -> Entry {
        Entry { head: self.heads[row], run: run as u32, row: row as u32 }
    }

    #[inline]
    pub fn tail(&self, row: usize) -> &[u8] {
        self.tails.as_ref().map_or(&[], |tails| tails.get(row))
    }

    /// It orders rows as their keys do.
    #[inline]
    pub fn key(&self, row: usize) -> (u128, &[u8]) {
        (self.heads[row].number(), self.tail(row))
    }
}
