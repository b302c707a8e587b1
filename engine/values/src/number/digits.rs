//! A number as decimal digits, and Java's own texts for doubles and big numbers.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;
use smallvec::SmallVec;

/// From 2^53 to 2^63, Java 8 writes a double's exact digits, and rounds only the last one or two.
const LONG_WHOLE_NUMBERS: std::ops::Range<f64> = (1u64 << 53) as f64..(1u64 << 63) as f64;

/// The magnitude 0.`digits` × 10^`point`, with no zero at either end of the digits.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Digits {
    pub digits: SmallVec<[u8; 40]>,
    pub point: i64,
}

impl Digits {
    /// Reads unsigned text such as `12.5` or `1e-7`.
    pub fn of_text(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = whole.bytes().chain(fraction.bytes());
        let digits: SmallVec<_> = all.skip_while(|byte| *byte == b'0').collect();
        let point = digits.len() as i64 - fraction.len() as i64 + exponent.parse::<i64>().unwrap_or(0);
        Self { digits, point }.trimmed()
    }

    /// The digits that Java 8 writes for a finite double: mostly the fewest that give it back.
    pub fn of_double(value: f64) -> Self {
        let magnitude = value.abs();
        if LONG_WHOLE_NUMBERS.contains(&magnitude) {
            return Self::of_long_whole_number(magnitude as u64);
        }
        Self::of_text(ryu::Buffer::new().format_finite(magnitude))
    }

    fn of_long_whole_number(whole: u64) -> Self {
        let unit = match whole.ilog2() {
            ..58 => 1,
            58..61 => 10,
            _ => 100,
        };
        Self::of_text(itoa::Buffer::new().format((whole + unit / 2) / unit * unit))
    }

    pub fn of_big_number(value: &BigDecimal) -> Self {
        let (digits, scale) = value.as_bigint_and_scale();
        let digits = match u128::try_from(digits.magnitude()) {
            Ok(small) => Self::of_text(itoa::Buffer::new().format(small)),
            Err(_) => Self::of_text(&digits.magnitude().to_string()),
        };
        digits.shifted(-scale)
    }

    pub fn shifted(mut self, places: i64) -> Self {
        self.point += places;
        self.trimmed()
    }

    fn trimmed(mut self) -> Self {
        while self.digits.last() == Some(&b'0') {
            self.digits.pop();
        }
        if self.digits.is_empty() { Self::default() } else { self }
    }

    /// The digit at a position from the first, which is 0 outside the digits.
    pub fn at(&self, position: i64) -> char {
        usize::try_from(position).ok().and_then(|at| self.digits.get(at)).map_or('0', |byte| char::from(*byte))
    }

    /// Keeps `count` digits, half to even. `double` is the exact value, which decides what only looks like a tie.
    pub fn rounded(mut self, count: i64, double: Option<f64>) -> Self {
        let Ok(kept) = usize::try_from(count) else { return Self::default() };
        let Some(dropped) = self.digits.get(kept..).filter(|dropped| !dropped.is_empty()) else { return self };
        let excess = || double.map_or(Ordering::Equal, |value| self.excess_of(value));
        let is_odd = self.at(count - 1) as u8 % 2 == 1;
        let side = dropped.cmp(b"5").then_with(excess);
        self.digits.truncate(kept);
        if side.is_gt() || (side.is_eq() && is_odd) {
            self.increment();
        }
        self.trimmed()
    }

    /// How a double's exact value compares with these digits.
    fn excess_of(&self, value: f64) -> Ordering {
        let shown = format!("0.{}e{}", String::from_utf8_lossy(&self.digits), self.point).parse::<BigDecimal>();
        BigDecimal::try_from(value.abs()).ok().cmp(&shown.ok())
    }

    fn increment(&mut self) {
        while self.digits.last() == Some(&b'9') {
            self.digits.pop();
        }
        match self.digits.last_mut() {
            Some(last) => *last += 1,
            None => {
                self.digits.push(b'1');
                self.point += 1;
            }
        }
    }

    fn text(&self, positions: std::ops::Range<i64>) -> String {
        positions.map(|position| self.at(position)).collect()
    }
}

/// Whether `double` is not the number `exact`, which has so many whole digits that they are what differs.
pub(crate) fn loses_whole_digits(exact: &BigDecimal, double: f64) -> bool {
    // A double keeps any 15 digits.
    double.abs() >= 1e15 && (double.is_infinite() || Digits::of_big_number(exact) != Digits::of_double(double))
}

/// Java's `Double.toString`: `100.0`, `1.0E7`, `1.0E-4`.
pub fn java_double_text(value: f64) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if !value.is_finite() {
        return if value.is_nan() { "NaN".into() } else { format!("{sign}Infinity") };
    }
    let digits = Digits::of_double(value);
    let count = digits.digits.len() as i64;
    let point = digits.point;
    if (-2..=7).contains(&point) {
        format!("{sign}{}.{}", digits.text((point - 1).min(0)..point), digits.text(point..count.max(point + 1)))
    } else {
        format!("{sign}{}.{}E{}", digits.at(0), digits.text(1..count.max(2)), point - 1)
    }
}

/// Java's `BigDecimal.valueOf`, which has the digits and scale of [`java_double_text`]; none unless finite.
pub fn big_number_from_double(value: f64) -> Option<BigDecimal> {
    java_double_text(value).parse().ok()
}

/// Java's `BigDecimal.toString`: `1.50`, `1E+3`, `1.0E-7`.
pub fn big_number_text(value: &BigDecimal) -> String {
    let (unscaled, scale) = value.as_bigint_and_scale();
    let digits = unscaled.magnitude().to_string();
    let exponent = digits.len() as i64 - 1 - scale;
    if scale >= 0 && exponent >= -6 {
        return value.to_plain_string();
    }
    let sign = if unscaled.sign() == bigdecimal::num_bigint::Sign::Minus { "-" } else { "" };
    let point = if digits.len() > 1 { "." } else { "" };
    format!("{sign}{}{point}{}E{exponent:+}", &digits[..1], &digits[1..])
}
