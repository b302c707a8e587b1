//! A script as tokens.

use std::ops::Range;

/// After these a `/` starts a regular expression, and a `<` an XML literal.
const BEFORE_OPERAND: [&str; 10] = ["return", "typeof", "case", "in", "new", "delete", "void", "throw", "else", "do"];

pub(super) struct Tokens<'a> {
    source: &'a str,
    /// Without blanks and comments.
    pub spans: Vec<Range<usize>>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut tokens = Self { source, spans: Vec::new() };
        let mut start = 0;
        while let Some(first) = source[start..].chars().next() {
            let rest = &source[start..];
            let through = |end: &str| rest[2..].find(end).map_or(rest.len(), |found| 2 + found + end.len());
            let (length, counts) = match first {
                '/' if rest.starts_with("//") => (through("\n"), false),
                '/' if rest.starts_with("/*") => (through("*/"), false),
                '/' if tokens.expects_operand(tokens.spans.len()) => (quoted_length(rest), true),
                '"' | '\'' | '`' => (quoted_length(rest), true),
                _ if first.is_ascii_digit() => {
                    (rest.find(|letter| !is_word(letter) && letter != '.').unwrap_or(rest.len()), true)
                }
                _ if is_word(first) => (rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()), true),
                _ if ["++", "--", "<<", "..."].iter().any(|sign| rest.starts_with(sign)) => {
                    (2 + usize::from(first == '.'), true)
                }
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            tokens.spans.extend(counts.then_some(start..start + length));
            start += length;
        }
        tokens
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn at(&self, index: usize) -> &'a str {
        self.spans.get(index).map_or("", |span| &self.source[span.clone()])
    }

    pub fn are(&self, index: usize, texts: &[&str]) -> bool {
        texts.iter().zip(index..).all(|(text, index)| self.at(index) == *text)
    }

    pub fn is_name(&self, index: usize) -> bool {
        self.at(index).starts_with(|first: char| is_word(first) && !first.is_ascii_digit())
    }

    pub fn expects_operand(&self, index: usize) -> bool {
        let before = self.at(index.wrapping_sub(1));
        BEFORE_OPERAND.contains(&before)
            || (before.len() <= 1 && !before.starts_with(|sign| is_word(sign) || ")]}".contains(sign)))
    }

    /// The position of the bracket that closes the `(` or `[` at `open`.
    pub fn closing(&self, open: usize) -> Option<usize> {
        let [opener, closer] = if self.at(open) == "[" { ["[", "]"] } else { ["(", ")"] };
        let mut depth = 0;
        (open..self.spans.len()).find(|&index| {
            depth += i32::from(self.at(index) == opener) - i32::from(self.at(index) == closer);
            depth == 0
        })
    }

    /// The name at `index`, and those that follow it after dots.
    pub fn path(&self, index: usize) -> Vec<&'a str> {
        let members = (index + 2..).step_by(2).take_while(|&next| self.at(next - 1) == "." && self.is_name(next));
        [index].into_iter().chain(members).map(|index| self.at(index)).collect()
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_' || letter == '$'
}

/// Of a string or regular expression, which its first character also ends.
fn quoted_length(text: &str) -> usize {
    let quote = text.as_bytes()[0];
    let mut is_escaped = false;
    let mut in_class = false;
    let end = text.bytes().skip(1).position(|byte| {
        let was_escaped = std::mem::replace(&mut is_escaped, byte == b'\\');
        is_escaped &= !was_escaped;
        in_class = if was_escaped || quote != b'/' { in_class } else { byte == b'[' || (in_class && byte != b']') };
        !was_escaped && ((byte == quote && !in_class) || (byte == b'\n' && quote != b'`'))
    });
    end.map_or(text.len(), |end| end + 2)
}
