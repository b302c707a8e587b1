//! Writing a number by a pattern.

use bigdecimal::{BigDecimal, Signed};

use super::{INFINITY, NAN, NumberMask, POWERS_OF_TEN, digits::Digits};
use crate::text::push_padded;

/// Below this every whole double is its own shortest text.
const EXACT_UNITS: f64 = 1e15;

impl NumberMask {
    #[inline]
    pub fn write_integer(&self, value: i64, out: &mut String) {
        self.between_affixes(value < 0, out, |out| {
            if self.writes_plainly {
                self.write_units(value.unsigned_abs(), 0, out);
            } else {
                let digits = Digits::of_text(itoa::Buffer::new().format(value.unsigned_abs()));
                self.write_digits(digits.shifted(self.shift.into()), None, out);
            }
        });
    }

    #[inline]
    pub fn write_double(&self, value: f64, out: &mut String) {
        if value.is_nan() {
            return out.push_str(NAN);
        }
        self.between_affixes(value.is_sign_negative(), out, |out| {
            if let Some(units) = self.units(value.abs()) {
                return self.write_units(units, self.max_fraction, out);
            }
            let value = value * POWERS_OF_TEN[self.shift as usize];
            if value.is_infinite() {
                out.push_str(INFINITY)
            } else {
                self.write_digits(Digits::of_double(value), Some(value), out)
            }
        });
    }

    pub fn write_big_number(&self, value: &BigDecimal, out: &mut String) {
        let digits = Digits::of_big_number(value).shifted(self.shift.into());
        self.between_affixes(value.is_negative(), out, |out| self.write_digits(digits, None, out));
    }

    #[inline]
    fn between_affixes(&self, negative: bool, out: &mut String, write: impl FnOnce(&mut String)) {
        let affixes = self.affixes(negative);
        if !affixes.prefix.is_empty() {
            out.push_str(&affixes.prefix);
        }
        write(out);
        if !affixes.suffix.is_empty() {
            out.push_str(&affixes.suffix);
        }
    }

    /// The magnitude in units of the last decimal, rounded half to even by its exact value, if the fast path applies.
    #[inline]
    fn units(&self, magnitude: f64) -> Option<u64> {
        let power = *POWERS_OF_TEN.get(self.max_fraction).filter(|_| self.writes_plainly)?;
        let scaled = Some(magnitude * power).filter(|scaled| *scaled < EXACT_UNITS)?;
        let floor = scaled as i64;
        let rest = scaled - floor as f64;
        if rest != 0.5 {
            return Some(floor as u64 + u64::from(rest > 0.5));
        }
        // What the product lost in rounding tells a true tie from a near one.
        let lost = magnitude.mul_add(power, -scaled);
        Some(floor as u64 + u64::from(lost > 0.0 || (lost == 0.0 && floor % 2 == 1)))
    }

    /// Writes `units` × 10^-`scale`.
    #[inline]
    fn write_units(&self, mut units: u64, mut scale: usize, out: &mut String) {
        while scale > self.min_fraction && units.is_multiple_of(10) {
            units /= 10;
            scale -= 1;
        }
        let mut buffer = itoa::Buffer::new();
        let digits = if units == 0 { "" } else { buffer.format(units) };
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
        let has_fraction = scale.max(self.min_fraction) > 0;
        (whole.len()..self.min_whole.max(usize::from(!has_fraction))).for_each(|_| out.push('0'));
        out.push_str(whole);
        if has_fraction {
            out.push(self.decimal);
            (fraction.len()..scale).for_each(|_| out.push('0'));
            out.push_str(fraction);
            (scale..self.min_fraction).for_each(|_| out.push('0'));
        }
    }

    fn write_digits(&self, digits: Digits, double: Option<f64>, out: &mut String) {
        if self.exponent_digits > 0 {
            return self.write_scientific(&digits.rounded((self.max_whole + self.max_fraction) as i64, double), out);
        }
        let kept = digits.point + self.max_fraction as i64;
        let digits = digits.rounded(kept, double);
        let fraction = (digits.digits.len() as i64 - digits.point).max(self.min_fraction as i64);
        let whole = digits.point.max(self.min_whole as i64).max(i64::from(fraction == 0));
        for place in (0..whole).rev() {
            out.push(digits.at(digits.point - 1 - place));
            if place > 0 && self.group_size > 0 && place % self.group_size as i64 == 0 {
                out.push(self.grouping);
            }
        }
        if fraction > 0 || self.always_point {
            out.push(self.decimal);
        }
        out.extend((0..fraction).map(|place| digits.at(digits.point + place)));
    }

    fn write_scientific(&self, digits: &Digits, out: &mut String) {
        let is_zero = digits.digits.is_empty();
        let step = self.max_whole as i64;
        // A pattern such as `##0.#E0` keeps the exponent a multiple of its whole digits.
        let is_stepped = step > 1 && self.max_whole > self.min_whole;
        let whole = match (is_stepped, is_zero) {
            (true, true) => 1,
            (true, false) => (digits.point - 1).rem_euclid(step) + 1,
            (false, _) => self.min_whole as i64,
        };
        let count = digits.digits.len().max(self.min_whole + self.min_fraction) as i64;
        out.extend((0..whole).map(|position| digits.at(position)));
        if count > whole || self.always_point {
            out.push(self.decimal);
        }
        out.extend((whole..count).map(|position| digits.at(position)));
        let exponent = if is_zero { 0 } else { digits.point - whole };
        out.push_str(if exponent < 0 { "E-" } else { "E" });
        push_padded(exponent.unsigned_abs(), self.exponent_digits, out);
    }
}
