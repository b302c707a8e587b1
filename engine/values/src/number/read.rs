//! Reading a number by a pattern.

use bigdecimal::{BigDecimal, ToPrimitive};
use smallvec::SmallVec;

use super::{INFINITY, NAN, NumberMask, POWERS_OF_TEN, loses_whole_digits};
use crate::{
    Departure,
    departures::{FRACTION_IN_INTEGER, INTEGER_OVERFLOW, LONG_NUMBER, MISPLACED_GROUPING},
    text::digit,
};

/// A BigNumber's exponent is refused beyond this, since writing it out would fill the memory.
const MAX_EXPONENT: i64 = 100_000;

/// A number found in a text, spelled as Rust reads it.
type Spelled = SmallVec<[u8; 64]>;

/// The value that Kettle reads in a text.
#[derive(Debug, PartialEq)]
pub(crate) struct Read<T> {
    pub value: T,
    /// Why that value is not what the text says.
    pub departure: Option<&'static Departure>,
}

impl<T> Read<T> {
    #[inline]
    fn exact(value: T) -> Option<Self> {
        Some(Self { value, departure: None })
    }
}

impl NumberMask {
    /// A fraction is cut off, and too many digits stop at the limit. `lenient` ignores what follows the number.
    #[inline]
    pub fn read_integer(&self, text: &str, lenient: bool) -> Option<Read<i64>> {
        if let Some((negative, units, 0)) = self.read_plainly(text) {
            return Read::exact(if negative { -units } else { units });
        }
        let Read { value: spelled, departure } = self.spell(text, lenient)?;
        let spelled = std::str::from_utf8(&spelled).ok()?;
        let whole = if spelled.contains('.') { spelled.trim_end_matches('0').trim_end_matches('.') } else { spelled };
        if let Some(value) = whole.parse().ok().filter(|_| self.shift == 0 && !spelled.contains('e')) {
            return Some(Read { value, departure });
        }
        let read = self.integer_of_decimal(spelled)?;
        Some(Read { departure: departure.or(read.departure), ..read })
    }

    /// For a number with a fraction, an exponent or a multiplier, or with too many digits.
    fn integer_of_decimal(&self, spelled: &str) -> Option<Read<i64>> {
        let double = spelled.parse::<f64>().ok()? / POWERS_OF_TEN[self.shift as usize];
        let inexact = |departure| Some(Read { value: double as i64, departure: Some(departure) });
        // This also keeps a huge exponent from being written out.
        if double.is_nan() || double.abs() > 1e19 {
            return inexact(&INTEGER_OVERFLOW);
        }
        let decimal = spelled.parse().ok().filter(is_within_exponents).map(|decimal| self.unshifted(decimal));
        match decimal.filter(BigDecimal::is_integer).map(|decimal| decimal.to_i64()) {
            Some(Some(value)) => Read::exact(value),
            Some(None) => inexact(&INTEGER_OVERFLOW),
            None => inexact(&FRACTION_IN_INTEGER),
        }
    }

    #[inline]
    pub fn read_double(&self, text: &str, lenient: bool) -> Option<Read<f64>> {
        // Both operands are exact, so the quotient is the nearest double.
        if let Some((negative, units @ ..0x20_0000_0000_0000, scale)) = self.read_plainly(text) {
            let magnitude = units as f64 / POWERS_OF_TEN[scale];
            return Read::exact(if negative { -magnitude } else { magnitude });
        }
        let Read { value: spelled, departure } = self.spell(text, lenient)?;
        let spelled = std::str::from_utf8(&spelled).ok()?;
        let double: f64 = spelled.parse().ok()?;
        // A number with an exponent is a measurement, whose last digits mean little.
        let is_changed = double.abs() >= 1e15
            && !spelled.contains('e')
            && spelled.parse().is_ok_and(|exact| loses_whole_digits(&exact, double));
        let departure = departure.or(is_changed.then_some(&LONG_NUMBER));
        Some(Read { value: double / POWERS_OF_TEN[self.shift as usize], departure })
    }

    /// Keeps the scale of the text, and takes what Java's `BigDecimal` takes when the pattern does not fit.
    pub fn read_big_number(&self, text: &str, lenient: bool) -> Option<Read<BigDecimal>> {
        if let Some((negative, units, scale)) = self.read_plainly(text) {
            return Read::exact(BigDecimal::new(if negative { -units } else { units }.into(), scale as i64));
        }
        let read = match self.spell(text, lenient) {
            Some(Read { value: spelled, departure }) => {
                Read { value: self.unshifted(std::str::from_utf8(&spelled).ok()?.parse().ok()?), departure }
            }
            None => Read::exact(text.parse().ok().filter(|_| !text.contains('_'))?)?,
        };
        is_within_exponents(&read.value).then_some(read)
    }

    /// Undoes `%` or `‰`, keeping the scale where the quotient allows.
    fn unshifted(&self, value: BigDecimal) -> BigDecimal {
        let (digits, scale) = value.into_bigint_and_scale();
        let mut quotient = (digits, scale + i64::from(self.shift));
        while quotient.1 > scale && &quotient.0 % 10 == 0.into() {
            quotient = (quotient.0 / 10, quotient.1 - 1);
        }
        quotient.into()
    }

    /// The sign, digits and scale of text such as `-12.50`, of up to 18 characters.
    #[inline]
    fn read_plainly(&self, text: &str) -> Option<(bool, i64, usize)> {
        let bytes = text.as_bytes();
        let negative = bytes.first() == Some(&b'-');
        let bytes = &bytes[usize::from(negative)..];
        if !self.reads_plainly || bytes.len() > 18 || !bytes.last()?.is_ascii_digit() {
            return None;
        }
        let mut units = 0;
        let mut scale = 0;
        for (index, &byte) in bytes.iter().enumerate() {
            if byte.is_ascii_digit() {
                units = units * 10 + i64::from(byte - b'0');
            } else if byte == self.decimal as u8 && scale == 0 {
                scale = bytes.len() - index - 1;
            } else {
                return None;
            }
        }
        Some((negative, units, scale))
    }

    fn spell(&self, text: &str, lenient: bool) -> Option<Read<Spelled>> {
        if text == NAN {
            return Read::exact(b"NaN"[..].into());
        }
        // Only the longer of two prefixes that match counts; with equal ones the suffix decides.
        let positive = &self.positive;
        let negative = &self.negative;
        let prefix = [&positive.prefix, &negative.prefix]
            .into_iter()
            .filter(|prefix| text.starts_with(*prefix))
            .max_by_key(|prefix| prefix.len())?;
        let mut spelled = Spelled::from(&b"+"[..]);
        let unsigned = &text[prefix.len()..];
        let rest = self.spell_magnitude(unsigned, &mut spelled)?;
        let departure =
            (!self.is_well_grouped(&unsigned[..unsigned.len() - rest.len()])).then_some(&MISPLACED_GROUPING);
        let fitting = [(b'-', negative), (b'+', positive)]
            .into_iter()
            .filter(|(_, affixes)| affixes.prefix == *prefix && rest.starts_with(&affixes.suffix));
        let (sign, affixes) = fitting.max_by_key(|(_, affixes)| affixes.suffix.len())?;
        spelled[0] = sign;
        (lenient || rest.len() == affixes.suffix.len()).then_some(Read { value: spelled, departure })
    }

    /// Whether the grouping symbols in a number stand where they group thousands, or as the pattern has them.
    fn is_well_grouped(&self, magnitude: &str) -> bool {
        let whole = magnitude.split([self.decimal, 'E']).next().unwrap_or_default();
        let Some((first, others)) = whole.split_once(self.grouping) else { return true };
        let size = |group: &str| group.chars().count();
        let mut others = others.rsplit(self.grouping).map(size);
        let last = others.next().unwrap_or(0);
        // In India the groups before the last have two digits.
        (last == 3 || last == self.group_size)
            && others.all(|size| size == last || size == 2)
            && (1..=last).contains(&size(first))
            && (size(first) > 1 || first.chars().next().and_then(digit) != Some(0))
    }

    /// Copies the digits, point and exponent; returns what follows them.
    fn spell_magnitude<'a>(&self, text: &'a str, spelled: &mut Spelled) -> Option<&'a str> {
        if let Some(rest) = text.strip_prefix(INFINITY) {
            spelled.extend(*b"inf");
            return Some(rest);
        }
        let mut end = 0;
        let mut has_point = false;
        let mut has_digit = false;
        for (index, letter) in text.char_indices() {
            match digit(letter) {
                Some(value) => {
                    spelled.push(b'0' + value);
                    has_digit = true;
                }
                None if letter == self.decimal && !has_point => {
                    spelled.push(b'.');
                    has_point = true;
                }
                None if letter == self.grouping && self.group_size > 0 && !has_point => continue,
                None => break,
            }
            end = index + letter.len_utf8();
        }
        has_digit.then(|| spell_exponent(&text[end..], spelled).unwrap_or(&text[end..]))
    }
}

fn spell_exponent<'a>(text: &'a str, spelled: &mut Spelled) -> Option<&'a str> {
    let signed = text.strip_prefix('E')?;
    let unsigned = signed.strip_prefix('-').unwrap_or(signed);
    let rest = unsigned.trim_start_matches(|letter: char| letter.is_ascii_digit());
    (rest.len() < unsigned.len()).then(|| {
        spelled.push(b'e');
        spelled.extend(signed[..signed.len() - rest.len()].bytes());
        rest
    })
}

fn is_within_exponents(value: &BigDecimal) -> bool {
    value.fractional_digit_count().unsigned_abs() <= MAX_EXPONENT as u64
}

/// A number as people and spreadsheets write it, spelled as Java reads it: with no blanks around it, no plus signs,
/// and a capital E.
pub(crate) fn respelled(text: &str) -> String {
    let text = text.trim();
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let text = text.strip_prefix('+').filter(|rest| !rest.starts_with(['-', '+'])).unwrap_or(text);
    match text.rsplit_once(['e', 'E']) {
        Some((mantissa, exponent)) if is_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent)) => {
            format!("{mantissa}E{}", exponent.trim_start_matches('+'))
        }
        _ => text.to_owned(),
    }
}
