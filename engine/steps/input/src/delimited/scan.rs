//! Finding signs that are near. A field is so short that calling `memchr` for it costs more than the search.

use wide::u8x16;

const BLOCK_BYTES: usize = 32;

/// A byte to look for.
#[derive(Clone, Copy)]
pub struct Sign {
    pub byte: u8,
    repeated: u8x16,
}

impl Sign {
    #[inline]
    pub fn new(byte: u8) -> Self {
        Self { byte, repeated: u8x16::splat(byte) }
    }
}

/// Some bytes, with zeros past their end.
struct Block {
    halves: [u8x16; 2],
    /// A bit for each byte that is real.
    real: u32,
}

impl Block {
    #[inline]
    fn starting(bytes: &[u8]) -> Self {
        match bytes.first_chunk() {
            Some(full) => Self::new(full, u32::MAX),
            None => Self::new(&padded(bytes), (1 << bytes.len()) - 1),
        }
    }

    #[inline]
    fn new(full: &[u8; BLOCK_BYTES], real: u32) -> Self {
        let halves = full.as_chunks().0;
        Self { halves: [u8x16::from_array(halves[0]), u8x16::from_array(halves[1])], real }
    }

    /// A bit for each byte that is `sign`.
    #[inline]
    fn places(&self, sign: Sign) -> u32 {
        let [low, high] = self.halves.map(|half| half.simd_eq(sign.repeated).to_bitmask());
        (low | high << 16) & self.real
    }
}

#[cold]
fn padded(bytes: &[u8]) -> [u8; BLOCK_BYTES] {
    let mut full = [0; BLOCK_BYTES];
    full[..bytes.len()].copy_from_slice(bytes);
    full
}

/// The position of the first `sign` before `end`, or else `end`. It is quickest when `bytes` go on after that.
#[inline]
pub fn first_before(sign: Sign, bytes: &[u8], end: usize) -> usize {
    let near = Block::starting(bytes).places(sign).trailing_zeros() as usize;
    if near < BLOCK_BYTES || end <= BLOCK_BYTES {
        return near.min(end);
    }
    memchr::memchr(sign.byte, &bytes[..end]).unwrap_or(end)
}

/// The position of the first of `signs`, and how often `counted` comes before it.
#[inline]
pub fn first_counting(signs: [Sign; 3], counted: Sign, bytes: &[u8]) -> Option<(usize, usize)> {
    let mut start = 0;
    let mut count = 0;
    while start < bytes.len() {
        let block = Block::starting(&bytes[start..]);
        let found = block.places(signs[0]) | block.places(signs[1]) | block.places(signs[2]);
        let before = !found & found.wrapping_sub(1);
        count += (block.places(counted) & before).count_ones() as usize;
        if found != 0 {
            return Some((start + found.trailing_zeros() as usize, count));
        }
        start += BLOCK_BYTES;
    }
    None
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn signs_are_found_where_a_plain_search_finds_them() {
        let mut random = StdRng::seed_from_u64(3);
        for _ in 0..5000 {
            let bytes: Vec<u8> = (0..random.random_range(0..130)).map(|_| random.random_range(0..60)).collect();
            let sign = random.random_range(0..4);
            let end = random.random_range(0..=bytes.len());
            let first = bytes[..end].iter().position(|byte| *byte == sign);
            assert_eq!(
                first_before(Sign::new(sign), &bytes, end),
                first.unwrap_or(end),
                "{sign} before {end} in {bytes:?}"
            );
            let signs = [sign, 1, 2];
            let first = bytes.iter().position(|byte| signs.contains(byte));
            let counted = first.map(|at| (at, bytes[..at].iter().filter(|byte| **byte == 0).count()));
            assert_eq!(first_counting(signs.map(Sign::new), Sign::new(0), &bytes), counted, "{sign} in {bytes:?}");
        }
    }
}
