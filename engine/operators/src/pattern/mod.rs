//! Java's regular expressions and replacement texts.

mod translate;

use std::{
    ops::Range,
    sync::{Arc, OnceLock},
};

use fancy_regex::{Regex, RegexBuilder};
use samovar_runtime::{Error, OrExplain, Result, Stop};

/// A match that needs more backtracking than this is an error, and not a run that never ends.
const BACKTRACK_LIMIT: usize = 10_000_000;
/// A match cannot be interrupted, so past this much backtracking, which takes about a millisecond, it starts again on a
/// thread that a stopped run does not wait for.
const INLINE_BACKTRACK_LIMIT: usize = 50_000;
/// Replacing may add this much to a text.
const MAX_ADDED_BYTES: usize = 256 << 20;

/// Where a match is, and then each of its groups.
type Spans = Vec<Option<Range<usize>>>;

/// The flags of `java.util.regex.Pattern`.
#[derive(Clone, Copy, Debug, Default)]
pub struct PatternFlags {
    /// For ASCII letters only, unless `unicode_case` is on too.
    pub ignore_case: bool,
    pub unicode_case: bool,
    /// `\w`, `\d` and `\s` cover all of Unicode. Implies `unicode_case`.
    pub unicode_classes: bool,
    pub dot_all: bool,
    pub multiline: bool,
    pub comments: bool,
    pub unix_lines: bool,
}

/// A compiled expression in Java's syntax. Matching ends when the thread's [run](Stop::current) is stopped.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    regex: Regex,
    /// The same with the full limit on backtracking, made when it is first needed.
    slow_regex: OnceLock<Result<Arc<Regex>>>,
}

impl Pattern {
    /// An expression that may match anywhere in a text.
    pub fn new(source: &str, flags: PatternFlags) -> Result<Self> {
        Self::compile(source, flags, ("", ""))
    }

    /// An expression that must match all of a text, as for Java's `matches`.
    pub fn whole(source: &str, flags: PatternFlags) -> Result<Self> {
        Self::compile(source, flags, (r"\A(?:", r")\z"))
    }

    /// The expression that matches `text` itself.
    pub fn quote(text: &str) -> String {
        format!(r"\Q{}\E", text.replace(r"\E", r"\E\\E\Q"))
    }

    fn compile(source: &str, flags: PatternFlags, (before, after): (&str, &str)) -> Result<Self> {
        let doing = || format!("[{source}] is not a valid regular expression");
        let translated = format!("{before}{}{after}", translate::translate(source, flags).or_explain(doing)?);
        let regex = build(&translated, INLINE_BACKTRACK_LIMIT).or_explain(doing)?;
        Ok(Self { source: source.into(), regex, slow_regex: OnceLock::new() })
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        Stop::check_current()?;
        self.regex.is_match(text).or_else(|_| Ok(self.search_slowly(text, 0)?.is_some()))
    }

    /// The number of capturing groups.
    pub fn groups(&self) -> usize {
        self.regex.captures_len() - 1
    }

    /// The text of each capturing group in the first match.
    pub fn captures<'a>(&self, text: &'a str) -> Result<Option<Vec<Option<&'a str>>>> {
        Stop::check_current()?;
        Ok(match self.regex.captures(text) {
            Ok(found) => {
                found.map(|groups| groups.iter().skip(1).map(|group| group.map(|group| group.as_str())).collect())
            }
            Err(_) => {
                let found = self.search_slowly(text, 0)?;
                found.map(|spans| spans.into_iter().skip(1).map(|span| span.map(|span| &text[span])).collect())
            }
        })
    }

    /// Where the first match from byte `start` on is, and then each of its groups.
    pub fn spans_from(&self, text: &str, start: usize) -> Result<Option<Spans>> {
        Stop::check_current()?;
        spans(&self.regex, text, start).or_else(|_| self.search_slowly(text, start))
    }

    fn find_from(&self, text: &str, start: usize) -> Result<Option<Range<usize>>> {
        Stop::check_current()?;
        match self.regex.find_from_pos(text, start) {
            Ok(found) => Ok(found.map(|found| found.range())),
            Err(_) => Ok(self.search_slowly(text, start)?.and_then(|spans| spans[0].clone())),
        }
    }

    #[cold]
    fn search_slowly(&self, text: &str, start: usize) -> Result<Option<Spans>> {
        let regex =
            self.slow_regex.get_or_init(|| build(self.regex.as_str(), BACKTRACK_LIMIT).map(Arc::new)).clone()?;
        let text = text.to_owned();
        let search = move || spans(&regex, &text, start);
        Stop::current().abandoning(search).or_explain(|| format!("matching the regular expression [{}]", self.source))
    }

    /// Java's `split` with a negative limit: empty parts at the end are kept.
    pub fn split<'a>(&self, text: &'a str) -> Result<Vec<&'a str>> {
        let mut parts = Vec::new();
        let mut start = 0;
        self.each_match(text, false, |found, _| {
            if found.end > 0 {
                parts.push(&text[start..found.start]);
                start = found.end;
            }
            Ok(())
        })?;
        parts.push(&text[start..]);
        Ok(parts)
    }

    /// Appends `text` with every match replaced.
    pub fn replace_all(&self, text: &str, replacement: &Replacement, out: &mut String) -> Result<()> {
        let has_groups = replacement.0.iter().any(|piece| matches!(piece, Piece::Group(_)));
        let max_bytes = out.len() + text.len() + MAX_ADDED_BYTES;
        let mut copied = 0;
        self.each_match(text, has_groups, |found, groups| {
            out.push_str(&text[copied..found.start]);
            out.extend(replacement.0.iter().map(|piece| match piece {
                Piece::Text(text) => text,
                Piece::Group(index) => groups.get(*index).cloned().flatten().map_or("", |span| &text[span]),
            }));
            copied = found.end;
            if out.len() > max_bytes {
                let limit = MAX_ADDED_BYTES >> 20;
                return Err(Error::new(format_args!("replacing [{}] adds over {limit} MiB to a text", self.source)));
            }
            Ok(())
        })?;
        out.push_str(&text[copied..]);
        Ok(())
    }

    /// Unlike Rust's iterators, Java also finds an empty match just after another match.
    fn each_match(
        &self,
        text: &str,
        with_groups: bool,
        mut visit: impl FnMut(Range<usize>, &Spans) -> Result<()>,
    ) -> Result<()> {
        let mut from = 0;
        while from <= text.len() {
            let Some(found) = self.find_from(text, from)? else { break };
            let groups = if with_groups { self.spans_from(text, found.start)? } else { None };
            visit(found.clone(), &groups.unwrap_or_default())?;
            let next_letter = || text[found.end..].chars().next().map_or(1, char::len_utf8);
            from = found.end + if found.is_empty() { next_letter() } else { 0 };
        }
        Ok(())
    }

    /// Reads a replacement, in which `$1` and `${name}` are groups and `\` quotes the next character.
    ///
    /// Where Java would fail, `lenient` takes a `$` or a last `\` as itself.
    pub fn replacement(&self, template: &str, lenient: bool) -> Result<Replacement> {
        let mut pieces = Vec::new();
        let mut rest = template;
        while let Some(at) = rest.find(['$', '\\']) {
            pieces.push(Piece::Text(rest[..at].into()));
            let (mark, after) = rest[at..].split_at(1);
            let quoted =
                || after.chars().next().map(|letter| (Piece::Text(letter.into()), &after[letter.len_utf8()..]));
            let read = if mark == "$" { self.group_reference(after) } else { quoted() };
            let Some((piece, after)) = read.or_else(|| lenient.then(|| (Piece::Text(mark.into()), after))) else {
                return Err(Error::new(format_args!(
                    "the replacement [{template}] has a {mark} that names no group or character; write \\{mark} for the sign itself"
                )));
            };
            pieces.push(piece);
            rest = after;
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(Replacement(pieces))
    }

    fn group_reference<'a>(&self, text: &'a str) -> Option<(Piece, &'a str)> {
        if let Some((name, rest)) = text.strip_prefix('{').and_then(|text| text.split_once('}')) {
            return Some((Piece::Group(self.regex.capture_names().position(|other| other == Some(name))?), rest));
        }
        let group = |digits: usize| text[..digits].parse().ok().filter(|index| *index <= self.groups());
        let longest = text.bytes().take_while(u8::is_ascii_digit).count();
        (1..=longest).rev().find_map(|digits| Some((Piece::Group(group(digits)?), &text[digits..])))
    }
}

fn build(translated: &str, backtrack_limit: usize) -> Result<Regex> {
    RegexBuilder::new(translated).backtrack_limit(backtrack_limit).build().map_err(Error::new)
}

fn spans(regex: &Regex, text: &str, start: usize) -> Result<Option<Spans>> {
    let found = regex.captures_from_pos(text, start).map_err(Error::new)?;
    Ok(found.map(|groups| groups.iter().map(|group| group.map(|group| group.range())).collect()))
}

/// What [`Pattern::replace_all`] puts in place of a match.
#[derive(Clone, Debug)]
pub struct Replacement(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Group(usize),
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replaced(pattern: &str, template: &str, text: &str) -> String {
        let pattern = Pattern::new(pattern, PatternFlags::default()).unwrap();
        let mut out = String::new();
        pattern.replace_all(text, &pattern.replacement(template, true).unwrap(), &mut out).unwrap();
        out
    }

    #[test]
    fn expressions_mean_what_they_do_in_java() {
        for (pattern, text, expected) in [
            (r"\w+", "a1汉é", "#汉é"),
            (r"(?U)\w+", "a1汉é", "#"),
            (r"(?i)[a-cé]", "AÉéd", "#É#d"),
            (r"(?iu)é", "É", "#"),
            (r"[\u4e00-\u9fa5]+", "a汉字", "a#"),
            (r"\p{Alpha}\p{IsHan}", "a汉é汉", "#é汉"),
            (r"\Q.*\E\<", ".*<", "#"),
            ("b*", "abc", "#a##c#"),
            ("c$", "c\n", "#\n"),
            (".+", "a\rb", "#\r#"),
            (r"[\w-.]+", "a-b.c", "#"),
            ("[a-z&&[^b]]", "ab", "#b"),
            ("(?x) a b # c", "ab", "#"),
            (r"(?<=a)(b)\1", "abb", "a#"),
            ("[]~~]", "]~", "##"),
            (r"[\ud83d\ude00-\ud83d\ude4f]", "😀a", "#a"),
        ] {
            assert_eq!(replaced(pattern, "#", text), expected, "{pattern}");
        }
    }

    #[test]
    fn a_match_that_backtracks_for_long_is_still_found() {
        let filler = "ab".repeat(INLINE_BACKTRACK_LIMIT);
        let text = format!("{filler}xx.");
        assert_eq!(replaced(r"([a-z])\1", "<$1>", &text), format!("{filler}<x>."));
        let pattern = Pattern::new(r"([a-z])\1", PatternFlags::default()).unwrap();
        assert!(pattern.is_match(&text).unwrap());
        assert_eq!(pattern.captures(&text).unwrap(), Some(vec![Some("x")]));
    }

    #[test]
    fn a_dollar_that_names_no_group_is_itself_or_an_error() {
        assert_eq!(replaced("(?<n>a)", r"$10${n}\$ $", "a"), "a0a$ $");
        assert!(Pattern::new("a", PatternFlags::default()).unwrap().replacement("$1", false).is_err());
    }
}
