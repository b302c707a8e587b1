//! Where the records and fields of a CSV text end.

use std::ops::Range;

use bumpalo::Bump;
use memchr::{memchr, memmem};
use samovar_runtime::prelude::*;

use super::scan::{Sign, first_before, first_counting};

/// The signs that structure a file.
#[derive(Clone, Debug)]
pub struct Dialect {
    /// Not empty.
    pub separator: String,
    /// Empty for none. It counts only as the first thing in a field.
    pub enclosure: String,
    /// Whatever follows a closing enclosure is taken for the separator. Otherwise it belongs to the field.
    pub enclosure_ends_field: bool,
}

/// Where the first record of some bytes ends.
#[derive(Debug, PartialEq)]
pub enum End {
    /// At this line break.
    Break(usize),
    /// Not within the bytes.
    Beyond { inside_enclosure: bool },
}

#[inline]
fn find(sign: &str, bytes: &[u8]) -> Option<usize> {
    if let [byte] = sign.as_bytes() { memchr(*byte, bytes) } else { memmem::find(bytes, sign.as_bytes()) }
}

impl Dialect {
    /// From options that may hold variables.
    pub fn new(separator: &str, enclosure: &str, cx: &Context) -> Result<Self> {
        let separator = cx.resolve(separator);
        let enclosure = cx.resolve(enclosure);
        if separator.is_empty() {
            return Err(Error::new("the separator is empty; write $[09] for a tab"));
        }
        Ok(Self { separator, enclosure, enclosure_ends_field: false })
    }

    /// A line break ends the record only after `least_separators`, and never inside an enclosure.
    #[inline]
    pub fn record_end(&self, bytes: &[u8], least_separators: usize) -> End {
        let enclosure = self.enclosure.as_bytes();
        let opener = enclosure.first().copied().unwrap_or(b'\n');
        let signs = [b'\n', b'\r', opener].map(Sign::new);
        let separator = self.separator.as_bytes();
        // The search counts a separator of one byte on its way. Any other is counted from `counted` on.
        let is_counted_on_the_way = separator.len() == 1 && separator != [opener];
        let mut from = 0;
        let mut counted = 0;
        let mut separators = 0;
        let mut next_field = None;
        while let Some((offset, passed)) = first_counting(signs, Sign::new(separator[0]), &bytes[from..]) {
            let at = from + offset;
            from = at + 1;
            separators += if is_counted_on_the_way { passed } else { 0 };
            let is_break = matches!(bytes[at], b'\n' | b'\r');
            let follows_enclosed = next_field == Some(at) && bytes[at..].starts_with(enclosure);
            if !is_break && !follows_enclosed && !self.opens_field(bytes, at) {
                continue;
            }
            if !is_counted_on_the_way && separators < least_separators {
                separators += memmem::find_iter(&bytes[counted..at], separator).count();
            }
            if !is_break {
                let Some(close) = self.closing(bytes, at + enclosure.len()) else {
                    return End::Beyond { inside_enclosure: true };
                };
                from = close + enclosure.len();
                next_field = self.enclosure_ends_field.then(|| from + self.separator_width(&bytes[from..]));
            } else if separators >= least_separators {
                return End::Break(at);
            }
            counted = from;
        }
        End::Beyond { inside_enclosure: false }
    }

    /// The bytes that as many characters as the separator has take at the start of `text`.
    fn separator_width(&self, text: &[u8]) -> usize {
        let is_continuation = |byte: u8| byte & 0xc0 == 0x80;
        let mut starts = (0..text.len()).filter(|&at| !is_continuation(text[at]));
        starts.nth(self.separator.chars().count()).unwrap_or(text.len())
    }

    /// Cuts what follows a closing enclosure into the rest of that field, and the record after its separator.
    #[inline]
    pub fn split_after_enclosure<'a>(&self, text: &'a str) -> (&'a str, Option<&'a str>) {
        if self.enclosure_ends_field && !text.is_empty() && !text.starts_with(&self.separator) {
            return ("", Some(&text[self.separator_width(text.as_bytes())..]));
        }
        self.split_plain(text)
    }

    fn opens_field(&self, bytes: &[u8], at: usize) -> bool {
        (at == 0 || bytes[..at].ends_with(self.separator.as_bytes()))
            && bytes[at..].starts_with(self.enclosure.as_bytes())
    }

    /// The position of the first enclosure from `from` on that is not doubled.
    fn closing(&self, bytes: &[u8], mut from: usize) -> Option<usize> {
        let width = self.enclosure.len();
        loop {
            let at = from + find(&self.enclosure, &bytes[from..])?;
            if !bytes[at + width..].starts_with(self.enclosure.as_bytes()) {
                return Some(at);
            }
            from = at + 2 * width;
        }
    }

    /// The first field of a record, and the record after its separator. `scratch` holds a field that had to be mended.
    #[inline]
    pub fn split_field<'a: 'b, 'b>(&self, record: &'a str, scratch: &'b mut String) -> (&'b str, Option<&'a str>) {
        let opener = self.enclosure.as_bytes().first();
        if opener.is_some() && record.as_bytes().first() == opener && record.starts_with(&self.enclosure) {
            return self.split_enclosed(&record[self.enclosure.len()..], scratch);
        }
        self.split_plain(record)
    }

    /// Takes the first field off each record in `text`. After its last field a record starts past its end.
    pub fn take_column<'a>(
        &self,
        text: &'a str,
        records: &mut [Range<usize>],
        arena: &'a Bump,
        column: &mut [Option<&'a str>],
    ) {
        let signs = OneByteSigns::of(self);
        for (record, cell) in records.iter_mut().zip(column) {
            *cell = signs
                .and_then(|signs| signs.try_usual_field(text, record))
                .or_else(|| self.take_field(text, record, arena));
        }
    }

    #[inline(never)]
    fn take_field<'a>(&self, text: &str, record: &mut Range<usize>, arena: &'a Bump) -> Option<&'a str> {
        let mut scratch = String::new();
        let (field, rest) = self.split_field(text.get(record.clone())?, &mut scratch);
        record.start = rest.map_or(record.end + 1, |rest| record.end - rest.len());
        Some(arena.alloc_str(field))
    }

    #[inline]
    fn split_plain<'a>(&self, record: &'a str) -> (&'a str, Option<&'a str>) {
        match find(&self.separator, record.as_bytes()) {
            Some(end) => (&record[..end], Some(&record[end + self.separator.len()..])),
            None => (record, None),
        }
    }

    fn split_enclosed<'a: 'b, 'b>(&self, record: &'a str, scratch: &'b mut String) -> (&'b str, Option<&'a str>) {
        let Some(close) = self.closing(record.as_bytes(), 0) else { return (record, None) };
        let mut inside = &record[..close];
        let (after, rest) = self.split_after_enclosure(&record[close + self.enclosure.len()..]);
        if after.is_empty() && find(&self.enclosure, inside.as_bytes()).is_none() {
            return (inside, rest);
        }
        scratch.clear();
        while let Some(at) = find(&self.enclosure, inside.as_bytes()) {
            scratch.push_str(&inside[..at + self.enclosure.len()]);
            inside = &inside[at + 2 * self.enclosure.len()..];
        }
        scratch.extend([inside, after]);
        (scratch, rest)
    }

    /// Whether a record is what a spreadsheet saves for an empty row.
    #[inline]
    pub fn is_hollow(&self, record: &[u8]) -> bool {
        let mut rest = record;
        while let Some(first) = rest.first() {
            let sign = match first {
                b' ' | b'\t' if !rest.starts_with(self.separator.as_bytes()) => &rest[..1],
                _ if *first == self.separator.as_bytes()[0] => self.separator.as_bytes(),
                _ => return false,
            };
            let Some(after) = rest.strip_prefix(sign) else { return false };
            rest = after;
        }
        !record.is_empty()
    }

    /// Whether an enclosed field goes over a line break and is then closed in the middle of a text. That is how a record
    /// looks in which an enclosure was left open, and the next one, rows later, was taken for its end.
    pub fn has_stray_enclosure(&self, record: &[u8]) -> bool {
        let width = self.enclosure.len();
        if width == 0 || memchr::memchr2(b'\n', b'\r', record).is_none() {
            return false;
        }
        let mut from = 0;
        while let Some(open) = find(&self.enclosure, &record[from..]).map(|offset| from + offset) {
            from = open + width;
            if !self.opens_field(record, open) {
                continue;
            }
            let Some(close) = self.closing(record, from) else { return false };
            let has_line_break = memchr::memchr2(b'\n', b'\r', &record[from..close]).is_some();
            from = close + width;
            let after = record[from..].trim_ascii_start();
            let ends_field = after.is_empty()
                || [after, &record[from..]].iter().any(|text| text.starts_with(self.separator.as_bytes()));
            if has_line_break && !ends_field {
                return true;
            }
        }
        false
    }

    pub fn fields(&self, record: &str) -> Vec<String> {
        let mut rest = Some(record);
        let mut scratch = String::new();
        let next = || {
            let (field, after) = self.split_field(rest?, &mut scratch);
            rest = after;
            Some(field.to_owned())
        };
        std::iter::from_fn(next).collect()
    }
}

/// The usual dialects, in which the usual fields take one search.
#[derive(Clone, Copy)]
struct OneByteSigns {
    separator: Sign,
    enclosure: Option<Sign>,
}

impl OneByteSigns {
    fn of(dialect: &Dialect) -> Option<Self> {
        let (separator, enclosure) = match (dialect.separator.as_bytes(), dialect.enclosure.as_bytes()) {
            (&[separator], []) => (separator, None),
            (&[separator], &[enclosure]) if separator != enclosure => (separator, Some(enclosure)),
            _ => return None,
        };
        Some(Self { separator: Sign::new(separator), enclosure: enclosure.map(Sign::new) })
    }

    /// Like [`Dialect::take_field`], but none for a field that must be mended or is missing.
    #[inline]
    fn try_usual_field<'a>(self, text: &'a str, record: &mut Range<usize>) -> Option<&'a str> {
        let start = record.start;
        let length = record.end.checked_sub(record.start)?;
        let bytes = text.as_bytes().get(start..)?;
        let (field, after) = match self.enclosure {
            Some(enclosure) if bytes.first() == Some(&enclosure.byte) => {
                let after = 2 + first_before(enclosure, &bytes[1..], length.checked_sub(1)?);
                (after == length || (after < length && bytes[after] == self.separator.byte)).then_some(())?;
                (start + 1..start + after - 1, after)
            }
            _ => {
                let after = first_before(self.separator, bytes, length);
                (start..start + after, after)
            }
        };
        record.start = start + after + 1;
        text.get(field)
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng, rngs::StdRng};

    use super::*;

    fn dialect(separator: &str, enclosure: &str) -> Dialect {
        Dialect { separator: separator.into(), enclosure: enclosure.into(), enclosure_ends_field: false }
    }

    #[test]
    fn fields_lose_their_enclosures_and_nothing_else() {
        assert_eq!(dialect(",", "\"").fields(r#"7,"a 5"" nail",5" x,"a"b,"#), ["7", "a 5\" nail", "5\" x", "ab", ""]);
        assert_eq!(dialect("，", "~~").fields("~~甲，~~~~~~，乙"), ["甲，~~", "乙"]);
    }

    #[test]
    fn a_closing_enclosure_can_end_its_field_whatever_follows() {
        let dialect = Dialect { enclosure_ends_field: true, ..dialect(";", "\"") };
        assert_eq!(dialect.fields(r#""1","甲"，"a;";b"#), ["1", "甲", "a;", "b"]);
        assert_eq!(dialect.record_end(b"\"1\",\"a;\"\nb", 0), End::Break(8));
    }

    #[test]
    fn fields_taken_from_a_longer_text_are_those_of_the_record_alone() {
        let mut random = StdRng::seed_from_u64(5);
        let arena = Bump::new();
        let parts = ["a", "甲", ",", ",", "\"", "\"a,\"", "，", "~~", "a text of more than thirty-two bytes"];
        for round in 0..8000 {
            let dialect = &[dialect(",", "\""), dialect(",", ""), dialect("，", "~~"), dialect(",", ",")][round % 4];
            let [before, record, after] = [2, 9, 4].map(|most| -> String {
                (0..random.random_range(0..most)).map(|_| parts[random.random_range(0..parts.len())]).collect()
            });
            let text = format!("{before}{record}{after}");
            let mut range = before.len()..before.len() + record.len();
            let take = || {
                let mut column = [None];
                dialect.take_column(&text, std::slice::from_mut(&mut range), &arena, &mut column);
                column[0]
            };
            let taken: Vec<_> = std::iter::from_fn(take).collect();
            assert_eq!(taken, dialect.fields(&record), "{dialect:?}: {before}|{record}|{after}");
        }
    }

    #[test]
    fn a_record_goes_on_inside_an_enclosure_and_until_it_has_its_fields() {
        let csv = dialect(",", "\"");
        assert_eq!(csv.record_end(b"a,\"b\n\"\"\"\nc", 0), End::Break(8));
        assert_eq!(csv.record_end(b"a\"\nb,c\nd", 0), End::Break(2));
        assert_eq!(csv.record_end(b"\",\"\nb,c\nd", 1), End::Break(7));
        assert_eq!(csv.record_end(b"a,\"b\n", 0), End::Beyond { inside_enclosure: true });
    }
}
