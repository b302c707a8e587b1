//! Java's and Kettle's rules for blanks, truth and letter case.

use crate::Trim;

/// Java's white space, which has U+3000 but not the spaces that do not break.
#[inline]
pub fn is_blank(letter: char) -> bool {
    match letter {
        '\t'..='\r' | '\u{1c}'..=' ' => true,
        '\0'..='\u{ff}' | '\u{2007}' | '\u{202f}' => false,
        _ => letter.is_whitespace() || letter == '\u{180e}',
    }
}

impl Trim {
    #[inline]
    pub fn apply(self, text: &str) -> &str {
        self.apply_by(text, is_blank)
    }

    /// Trims the characters that `is_blank` picks.
    #[inline]
    pub fn apply_by(self, text: &str, is_blank: impl Fn(char) -> bool) -> &str {
        match self {
            Self::None => text,
            Self::Left => text.trim_start_matches(is_blank),
            Self::Right => text.trim_end_matches(is_blank),
            Self::Both => text.trim_matches(is_blank),
        }
    }
}

/// Whether Kettle reads this text as the Boolean true.
#[inline]
pub fn is_true(text: &str) -> bool {
    ["Y", "true", "yes", "1"].iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The character that stands for this one when Java ignores case.
#[inline]
pub fn fold_case(letter: char) -> char {
    if letter.is_ascii() {
        return letter.to_ascii_lowercase();
    }
    let mut upper = letter.to_uppercase();
    let upper = if upper.len() == 1 { upper.next().unwrap_or(letter) } else { letter };
    upper.to_lowercase().next().unwrap_or(upper)
}

/// What follows `prefix`, if the text starts with it in any letter case.
pub(crate) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let mut rest = text.chars();
    prefix.chars().all(|letter| rest.next().map(fold_case) == Some(fold_case(letter))).then_some(rest.as_str())
}

/// The value of a decimal digit: ASCII, full-width, Arabic, Persian, Devanagari, Bengali or Thai.
#[inline]
pub(crate) fn digit(letter: char) -> Option<u8> {
    const ZEROS: [u32; 7] = [0x30, 0xff10, 0x660, 0x6f0, 0x966, 0x9e6, 0xe50];
    ZEROS.iter().map(|zero| (letter as u32).wrapping_sub(*zero)).find(|value| *value < 10).map(|value| value as u8)
}

/// Writes a number with zeros before it, up to `width` digits.
#[inline]
pub(crate) fn push_padded(value: u64, width: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value);
    (digits.len()..width).for_each(|_| out.push('0'));
    out.push_str(digits);
}
