//! Reading the parts of a date from text, by any pattern.

use std::sync::LazyLock;

use super::{
    DateFault, DateMask, Names, Token, follows_point,
    resolve::{Part, Parts},
    zone_names,
};
use crate::{
    Civil,
    departures::{IGNORED_HALF_OF_DAY, IGNORED_ZONE, SECOND_FRACTION, SHORT_YEAR},
    text::{digit, strip_prefix_ignoring_case},
};

const MISFIT: &str = "the text does not have that form";

/// The words for before and after noon that count in any locale.
const HALVES: [[&str; 2]; 2] = [["AM", "上午"], ["PM", "下午"]];

/// Two-digit years fall in the hundred years that start 80 years ago.
static CENTURY_START: LazyLock<Civil> =
    LazyLock::new(|| Civil::from_millis(jiff::Timestamp::now().as_millisecond()).plus_months(-80 * 12));

impl DateMask {
    /// Text after the pattern is ignored, as in Kettle.
    pub(super) fn read_tokens(&self, text: &str) -> Result<(i64, u32), DateFault> {
        let mut parts = Parts::default();
        let mut rest = text;
        for (place, token) in self.tokens.iter().enumerate() {
            let after = match *token {
                Token::Literal(ref literal) => rest.strip_prefix(literal),
                Token::Letter(b'S', count) if self.is_fraction_of_date(place, count, rest, text) => {
                    read_fraction(rest, 9, &mut parts)
                }
                Token::Letter(letter, count) => {
                    let touches_next = matches!(self.tokens.get(place + 1), Some(Token::Letter(..)));
                    self.read_letter(rest, letter, count, touches_next, &mut parts)
                }
            };
            rest = after.ok_or(DateFault::Invalid(MISFIT))?;
        }
        if parts.has_odd_year && parts.get(Part::Era).is_none() {
            self.refuse(&SHORT_YEAR, text)?;
        }
        if self.contradicts_hour(rest, &parts) {
            self.refuse(&IGNORED_HALF_OF_DAY, text)?;
        }
        let mut instant = self.resolve(&parts, text)?;
        if parts.short_year && parts.get(Part::Year) == Some(CENTURY_START.year) && instant < CENTURY_START.millis() {
            parts.shift_year(100);
            instant = self.resolve(&parts, text)?;
        }
        if !rest.is_empty() && self.contradicts_zone(rest, &parts, instant) {
            self.refuse(&IGNORED_ZONE, text)?;
        }
        Ok((instant, parts.nanos))
    }

    /// Whether the digits that `rest` starts with are read as a fraction, where Java would count milliseconds.
    fn is_fraction_of_date(&self, place: usize, count: usize, rest: &str, text: &str) -> bool {
        let digits = &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()];
        // Java itself writes 5 ms as `.5` by a pattern with fewer than three S.
        let is_other_value = digits.len() > 3 || (digits.len() < 3 && count >= 3);
        !self.fractions
            && is_other_value
            && digits.bytes().any(|digit| digit != b'0')
            && follows_point(&self.tokens, place)
            && !self.accepts(&SECOND_FRACTION, text)
    }

    /// Whether the text that follows the pattern ends in an AM or PM that the hour does not fit.
    fn contradicts_hour(&self, rest: &str, parts: &Parts) -> bool {
        let Some(hour) = parts.hour().filter(|_| !rest.is_empty() && parts.get(Part::Half).is_none()) else {
            return false;
        };
        let last_word = rest.trim_end().rsplit(|letter: char| !letter.is_alphabetic()).next().unwrap_or_default();
        let is_half = |half: usize| {
            last_word == self.halves.long[half] || HALVES[half].iter().any(|word| word.eq_ignore_ascii_case(last_word))
        };
        (is_half(0) && hour == 12) || (is_half(1) && hour < 12)
    }

    /// Whether the text that follows the pattern ends in another offset than the one that the time was read with.
    fn contradicts_zone(&self, rest: &str, parts: &Parts, instant: i64) -> bool {
        if parts.hour().is_none() || parts.get(Part::Offset).is_some() {
            return false;
        }
        let zone = rest.trim_start_matches(|letter: char| letter.is_ascii_digit() || ".,:".contains(letter)).trim();
        let offset = zone.trim_start_matches("UTC").trim_start_matches("GMT");
        let whole_offset = |style| zone_names::read_offset(offset, style).filter(|(_, after)| after.is_empty());
        let minutes = match zone {
            "Z" | "UTC" | "GMT" => Some(0),
            // As in 09:00-11:00, which is a span of time.
            _ if rest.trim_start().starts_with('-') && parts.get(Part::Second).is_none() => None,
            _ => (1..=3).find_map(whole_offset).map(|(minutes, _)| minutes),
        };
        minutes.is_some_and(|minutes| i64::from(minutes) * 60_000 != self.zone.offset_at(instant))
    }

    fn read_letter<'a>(
        &self,
        text: &'a str,
        letter: u8,
        count: usize,
        touches_next: bool,
        parts: &mut Parts,
    ) -> Option<&'a str> {
        let start = text.trim_start_matches([' ', '\t']);
        let (part, (value, rest)) = match (letter, count) {
            (b'G', _) => (Part::Era, self.eras.read(start)?),
            (b'M' | b'L', 3..) => (Part::Month, self.months.read(start).map(|(index, rest)| (index + 1, rest))?),
            (b'E', _) => (Part::Weekday, self.weekdays.read(start)?),
            (b'a', _) => (Part::Half, self.halves.read(start)?),
            (b'z' | b'Z', _) => (Part::Offset, zone_names::read_zone(start, &self.zone)?),
            (b'X', _) if start.starts_with('Z') => (Part::Offset, (0, &start[1..])),
            (b'X', _) => (Part::Offset, zone_names::read_offset(start, count)?),
            (b'S', _) if self.fractions => return read_fraction(start, count, parts),
            _ => {
                // Skipped blanks count towards the width of a number that touches the next one.
                let width = if touches_next { count.checked_sub(text.len() - start.len())? } else { usize::MAX };
                let (value, digits, rest) = read_integer(start, width)?;
                let is_short_year = matches!(letter, b'y' | b'Y') && count <= 2 && digits == 2 && value >= 0;
                parts.short_year |= is_short_year;
                parts.has_odd_year |= matches!(letter, b'y' | b'Y') && !is_short_year && digits != 4;
                let (part, value) = self.part_of(letter, if is_short_year { in_century(value) } else { value })?;
                (part, (value, rest))
            }
        };
        parts.set(part, value);
        Some(rest)
    }

    fn part_of(&self, letter: u8, value: i32) -> Option<(Part, i32)> {
        let wrapped =
            |last| (self.lenient || (1..=last).contains(&value)).then_some(if value == last { 0 } else { value });
        Some(match letter {
            b'y' => (Part::Year, value),
            b'Y' => (Part::WeekYear, value),
            b'M' | b'L' => (Part::Month, value),
            b'w' => (Part::Week, value),
            b'W' => (Part::WeekOfMonth, value),
            b'D' => (Part::DayOfYear, value),
            b'd' => (Part::Day, value),
            b'F' => (Part::WeekdayInMonth, value),
            b'u' => (Part::Weekday, wrapped(7)?),
            b'H' => (Part::Hour, value),
            b'k' => (Part::Hour, wrapped(24)?),
            b'K' => (Part::HourOfHalf, value),
            b'h' => (Part::HourOfHalf, wrapped(12)?),
            b'm' => (Part::Minute, value),
            b's' => (Part::Second, value),
            _ => (Part::Milli, value),
        })
    }
}

fn in_century(year: i32) -> i32 {
    CENTURY_START.year + (year - CENTURY_START.year).rem_euclid(100)
}

/// Reads at most `width` characters; gives the value, the number of digits and the rest.
fn read_integer(text: &str, width: usize) -> Option<(i32, usize, &str)> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let sign_width = text.len() - unsigned.len();
    let mut value = 0i32;
    let mut digits = 0;
    let mut bytes = 0;
    for letter in unsigned.chars().take(width.saturating_sub(sign_width)) {
        let Some(digit) = digit(letter) else { break };
        value = value.checked_mul(10)?.checked_add(digit.into())?;
        digits += 1;
        bytes += letter.len_utf8();
    }
    (digits > 0).then(|| (if sign_width > 0 { -value } else { value }, digits, &unsigned[bytes..]))
}

fn read_fraction<'a>(text: &'a str, count: usize, parts: &mut Parts) -> Option<&'a str> {
    let (value, digits, rest) = read_integer(text, count.min(9))?;
    let nanos = u32::try_from(value).ok()? * 10u32.pow(9 - digits as u32);
    parts.set(Part::Milli, (nanos / 1_000_000) as i32);
    parts.nanos = nanos % 1_000_000;
    Some(rest)
}

impl Names {
    /// The position of the longest name that the text starts with, and the rest.
    fn read<'a>(&self, text: &'a str) -> Option<(i32, &'a str)> {
        let names = (0..).zip(&self.long).chain((0..).zip(&self.short));
        let matches = names.filter_map(|(index, name)| Some((index, strip_prefix_ignoring_case(text, name)?)));
        matches.min_by_key(|(_, rest)| rest.len())
    }
}
