//! Reading a number pattern.

use std::{iter::Peekable, str::Chars};

use super::{Affixes, NumberMask};
use crate::{Conventions, Field, ValueError};

struct Scanner<'a> {
    letters: Peekable<Chars<'a>>,
    currency: &'a str,
    currency_code: &'a str,
    shift: u32,
}

impl NumberMask {
    /// `field` gives the symbols; those that it leaves out are the running locale's.
    pub fn new(pattern: &str, field: &Field, conventions: &Conventions) -> Result<Self, ValueError> {
        let locale = conventions.symbols();
        let currency = if field.currency.is_empty() { locale.currency } else { &field.currency };
        let letters = pattern.chars().peekable();
        let mut scanner = Scanner { letters, currency, currency_code: locale.currency_code, shift: 0 };
        let mut mask = scanner.mask().map_err(|cause| ValueError::setting(field, cause))?;
        mask.decimal = field.decimal.chars().next().unwrap_or(locale.decimal);
        mask.grouping = field.grouping.chars().next().unwrap_or(locale.grouping);
        let is_bare =
            mask.positive == Affixes::default() && mask.negative.prefix == "-" && mask.negative.suffix.is_empty();
        mask.reads_plainly = is_bare && mask.shift == 0 && mask.decimal.is_ascii_punctuation() && mask.decimal != '-';
        mask.writes_plainly =
            mask.shift == 0 && mask.group_size == 0 && mask.exponent_digits == 0 && !mask.always_point;
        Ok(mask)
    }
}

impl Scanner<'_> {
    fn mask(&mut self) -> Result<NumberMask, &'static str> {
        let prefix = self.affix()?;
        let mut mask = self.digits()?;
        mask.positive = Affixes { prefix, suffix: self.suffix()? };
        mask.shift = self.shift;
        if self.letters.next_if_eq(&';').is_some() && self.letters.peek().is_some() {
            let prefix = self.affix()?;
            while self.letters.next_if(|letter| "#0,.E".contains(*letter)).is_some() {}
            mask.negative = Affixes { prefix, suffix: self.suffix()? };
        } else {
            mask.negative = mask.positive.clone();
        }
        if mask.negative == mask.positive {
            mask.negative.prefix.insert(0, '-');
        }
        Ok(mask)
    }

    /// Java drops digit signs that stand after the suffix has begun, as in `# ##0`.
    fn suffix(&mut self) -> Result<String, &'static str> {
        let mut suffix = self.affix()?;
        while self.letters.next_if(|letter| *letter != ';').is_some() {
            suffix += &self.affix()?;
        }
        Ok(suffix)
    }

    fn affix(&mut self) -> Result<String, &'static str> {
        let mut text = String::new();
        let mut quoted = false;
        while let Some(letter) = self.letters.next_if(|letter| quoted || !"#0,.;".contains(*letter)) {
            match letter {
                '\'' if self.letters.next_if_eq(&'\'').is_none() => quoted = !quoted,
                '¤' if !quoted && self.letters.next_if_eq(&'¤').is_some() => text += self.currency_code,
                '¤' if !quoted => text += self.currency,
                '%' | '‰' if !quoted => {
                    self.shift = if letter == '%' { 2 } else { 3 };
                    text.push(letter);
                }
                _ => text.push(letter),
            }
        }
        if quoted { Err("a single quote is not closed") } else { Ok(text) }
    }

    fn digits(&mut self) -> Result<NumberMask, &'static str> {
        let body: String = std::iter::from_fn(|| self.letters.next_if(|letter| "#0,.".contains(*letter))).collect();
        let (whole, fraction) = body.split_once('.').unwrap_or((&body, ""));
        let group_size = whole.rsplit_once(',').map(|(_, last)| last.len());
        let whole = whole.replace(',', "");
        let fraction = fraction.replace(',', "");
        if fraction.contains('.') || whole.contains("0#") || fraction.contains("#0") || group_size == Some(0) {
            return Err(
                "this is not a number format; one looks like #,##0.00 whatever the decimal and grouping symbols",
            );
        }
        let zeros = |digits: &str| digits.matches('0').count();
        let has_point = body.contains('.');
        let mut mask = NumberMask {
            min_whole: zeros(&whole),
            max_whole: whole.len(),
            min_fraction: zeros(&fraction),
            max_fraction: fraction.len(),
            group_size: group_size.unwrap_or(0),
            always_point: has_point && (whole.is_empty() || fraction.is_empty()),
            ..NumberMask::default()
        };
        // Java reads `#.##` as `0.##`, and `.##` as `.0#`.
        if has_point && zeros(&body) == 0 {
            *if whole.is_empty() { &mut mask.min_fraction } else { &mut mask.min_whole } = usize::from(body.len() > 1);
        }
        if !body.is_empty() && self.letters.next_if_eq(&'E').is_some() {
            mask.exponent_digits = std::iter::from_fn(|| self.letters.next_if_eq(&'0')).count();
            if mask.exponent_digits == 0 {
                return Err("an exponent needs a 0 after its E");
            }
        }
        Ok(mask)
    }
}
