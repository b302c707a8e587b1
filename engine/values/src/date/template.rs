//! The fast path for date patterns whose every digit has a fixed place, such as `yyyy-MM-dd HH:mm:ss`.

use super::Token;
use crate::Civil;

const MAX_BYTES: usize = 48;
/// The letters that a template can hold, in the order of their values.
const SLOTS: &[u8; 7] = b"yMdHmsS";

#[derive(Clone, Debug)]
pub(super) struct Template {
    /// The text, with zeros for digits.
    text: [u8; MAX_BYTES],
    /// How far each byte may exceed the one in `text`: 9 for a digit, 0 for a literal.
    slack: [u8; MAX_BYTES],
    len: usize,
    /// The start and the width of each of [`SLOTS`]; an absent one has no width.
    places: [(usize, usize); 7],
    /// Nanoseconds in a unit of the last digit of `S`.
    fraction_unit: u32,
}

impl Template {
    pub fn new(tokens: &[Token], fractions: bool) -> Option<Self> {
        let mut text = [0; MAX_BYTES];
        let mut slack = [0; MAX_BYTES];
        let mut places = [(0, 0); 7];
        let mut len = 0;
        for token in tokens {
            let width = match *token {
                Token::Literal(ref literal) if !literal.chars().any(char::is_numeric) => {
                    text.get_mut(len..len + literal.len())?.copy_from_slice(literal.as_bytes());
                    literal.len()
                }
                Token::Letter(letter, count) if has_fixed_width(letter, count, fractions) => {
                    let place = &mut places[SLOTS.iter().position(|slot| *slot == letter)?];
                    (std::mem::replace(place, (len, count)).1 == 0).then_some(())?;
                    text.get_mut(len..len + count)?.fill(b'0');
                    slack[len..len + count].fill(9);
                    count
                }
                _ => return None,
            };
            len += width;
        }
        Some(Self { text, slack, len, places, fraction_unit: 10u32.pow(9 - places[6].1 as u32) })
    }

    /// The wall-clock milliseconds and the nanoseconds beyond them, for a valid date that fits exactly.
    #[inline]
    pub fn read(&self, text: &[u8]) -> Option<(i64, u32)> {
        let expected = self.text.iter().zip(&self.slack);
        let fits = |all, (byte, (base, slack)): (&u8, (&u8, &u8))| all & (byte.wrapping_sub(*base) <= *slack);
        if text.len() != self.len || !text.iter().zip(expected).fold(true, fits) {
            return None;
        }
        let value = |slot: usize, absent| match self.places[slot] {
            (_, 0) => absent,
            (start, 2) => i32::from(text[start] & 15) * 10 + i32::from(text[start + 1] & 15),
            (start, width) => text[start..start + width].iter().fold(0, |sum, byte| sum * 10 + i32::from(byte & 15)),
        };
        let nanos = value(6, 0) as u32 * self.fraction_unit;
        let hour = value(3, 0);
        let minute = value(4, 0);
        let second = value(5, 0);
        let milli = (nanos / 1_000_000) as i32;
        let civil = Civil { year: value(0, 1970), month: value(1, 1), day: value(2, 1), hour, minute, second, milli };
        let has_day = (1..=28).contains(&civil.day) || (29..=civil.last_day_of_month()).contains(&civil.day);
        let is_date = civil.year > 1582 && (1..=12).contains(&civil.month) && has_day;
        (is_date && hour < 24 && minute < 60 && second < 60).then(|| (civil.millis(), nanos % 1_000_000))
    }

    #[inline]
    pub fn write(&self, civil: &Civil, fraction: u32, out: &mut String) {
        let mut text = self.text;
        let fraction = (fraction / self.fraction_unit) as i32;
        let values = [civil.year, civil.month, civil.day, civil.hour, civil.minute, civil.second, fraction];
        for (&(start, width), value) in self.places.iter().zip(values) {
            let mut value = value as u32;
            for byte in text[start..start + width].iter_mut().rev() {
                *byte = b'0' + (value % 10) as u8;
                value /= 10;
            }
        }
        out.push_str(std::str::from_utf8(&text[..self.len]).expect("digits among whole characters"));
    }
}

fn has_fixed_width(letter: u8, count: usize, fractions: bool) -> bool {
    match letter {
        b'y' => count == 4,
        b'S' => count == 3 || (fractions && count <= 9),
        _ => count == 2,
    }
}
