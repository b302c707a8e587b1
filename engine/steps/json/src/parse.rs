//! Reading JSON as leniently as Kettle does: with single quotes, bare words and commas to spare. Comments
//! are passed over.

use std::{borrow::Cow, fmt::Display};

use samovar_runtime::{Error, Result};

use crate::tree::{Json, MAX_DEPTH};

/// What a text has next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ahead {
    Nothing,
    Json,
    OtherText,
}

/// The values of a text, which has more than one if it has an object on each line.
pub struct Values<'a> {
    text: &'a str,
    scanner: Scanner<'a>,
    is_at_start: bool,
}

impl<'a> Values<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, scanner: Scanner { rest: text.trim_start_matches('\u{feff}') }, is_at_start: true }
    }

    /// Only the first value may be other than an array or an object. Stray signs after a value hold no data.
    pub fn ahead(&mut self) -> Ahead {
        loop {
            match self.scanner.peek() {
                None => return Ahead::Nothing,
                Some(b'{' | b'[') => return Ahead::Json,
                Some(b'#') => _ = self.scanner.until(&['\n', '\r']),
                Some(b',' | b';' | b']' | b'}' | ..b' ') if !self.is_at_start => {
                    self.scanner.rest = &self.scanner.rest[1..];
                }
                Some(b'"' | b'\'') if self.is_at_start => return Ahead::Json,
                Some(_) if self.is_at_start && is_literal(self.scanner.rest.trim()) => return Ahead::Json,
                Some(_) => return Ahead::OtherText,
            }
        }
    }

    pub fn read(&mut self) -> Result<Json<'a>> {
        self.is_at_start = false;
        self.scanner.value(0).map_err(|cause| self.error(cause))
    }

    /// The place of what is ahead, and how that starts.
    pub fn quote(&self) -> Error {
        self.error(format_args!("[{:.40}]", self.scanner.rest.lines().next().unwrap_or_default()))
    }

    fn error(&self, cause: impl Display) -> Error {
        let before = &self.text[..self.text.len() - self.scanner.rest.len()];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Error::new(format_args!("line {}, column {column}: {cause}", before.split('\n').count()))
    }
}

fn is_literal(text: &str) -> bool {
    !matches!(word(text), Err(_) | Ok(Json::String(_)))
}

type Parsed<T> = Result<T, &'static str>;

pub struct Scanner<'a> {
    pub rest: &'a str,
}

impl<'a> Scanner<'a> {
    /// The next byte that is neither blank nor in a comment.
    pub fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        if self.rest.starts_with('/') {
            self.skip_comments();
        }
        self.rest.bytes().next()
    }

    #[cold]
    fn skip_comments(&mut self) {
        loop {
            if self.rest.starts_with("//") {
                self.until(&['\n', '\r']);
            } else if let Some((_, after)) = self.rest.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
                self.rest = after;
            } else {
                return;
            }
            self.rest = self.rest.trim_ascii_start();
        }
    }

    pub fn eat(&mut self, sign: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    /// The text up to one of `ends`, without blanks around it.
    pub fn until(&mut self, ends: &[char]) -> &'a str {
        let (word, rest) = self.rest.split_at(self.rest.find(ends).unwrap_or(self.rest.len()));
        self.rest = rest;
        word.trim()
    }

    pub fn value(&mut self, depth: usize) -> Parsed<Json<'a>> {
        match self.peek().ok_or("the JSON ends too early")? {
            b'[' | b'{' if depth == MAX_DEPTH => Err("the JSON is nested too deeply, beyond 256 levels"),
            b'[' => self.list("]", |scanner| scanner.value(depth + 1)).map(Json::Array),
            b'{' => self.list("}", |scanner| scanner.member(depth + 1)).map(Json::Object),
            b'"' | b'\'' => self.string().map(Json::String),
            _ => self.bare_value(),
        }
    }

    /// A comment may follow a number, but a bare text may have slashes of its own.
    fn bare_value(&mut self) -> Parsed<Json<'a>> {
        let start = self.rest;
        let value = word(self.until(&[',', ']', '}', '\n', '"']))?;
        if let Json::String(text) = &value
            && text.contains('/')
            && let Some(end) = start.find('/')
            && (start[end..].starts_with("//") || start[end..].starts_with("/*"))
            && is_literal(start[..end].trim())
        {
            self.rest = &start[end..];
            return word(start[..end].trim());
        }
        Ok(value)
    }

    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.rest = &self.rest[1..];
        while !self.eat(close) {
            if !self.eat(",") {
                items.push(item(self)?);
            }
        }
        Ok(items)
    }

    fn member(&mut self, depth: usize) -> Parsed<(Cow<'a, str>, Json<'a>)> {
        let key = match self.peek().ok_or("the JSON ends too early")? {
            b'"' | b'\'' => self.string()?,
            _ => self.until(&[':', ',', '{', '}', '[', ']', '\n', '"']).into(),
        };
        if self.eat(":") { Ok((key, self.value(depth)?)) } else { Err("a name and a colon are expected") }
    }

    /// What stands between the next character and its like.
    pub fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let quote = self.rest.as_bytes()[0];
        let mut rest = &self.rest[1..];
        let mut text = Cow::Borrowed("");
        loop {
            let end = rest.bytes().position(|byte| byte == quote || byte == b'\\').ok_or("a text is not closed")?;
            text += &rest[..end];
            if rest.as_bytes()[end] == quote {
                self.rest = &rest[end + 1..];
                return Ok(text);
            }
            rest = unescape(&rest[end + 1..], text.to_mut()).ok_or("a backslash is not followed by an escape")?;
        }
    }
}

/// Appends what follows a backslash, and gives the rest.
fn unescape<'a>(text: &'a str, out: &mut String) -> Option<&'a str> {
    let letter = text.chars().next()?;
    let mut rest = &text[letter.len_utf8()..];
    if letter != 'u' {
        // One that escapes nothing, as in a Windows path, is itself.
        if !"bfnrt\"'\\/".contains(letter) {
            out.push('\\');
        }
        out.push("bfnrt".find(letter).map_or(letter, |place| ['\x08', '\x0c', '\n', '\r', '\t'][place]));
        return Some(rest);
    }
    let unit = |text: &str| u16::from_str_radix(text.get(..4)?, 16).ok();
    let first = unit(rest)?;
    let second = rest[4..].strip_prefix("\\u").and_then(unit).filter(|_| (0xd800..0xdc00).contains(&first));
    rest = &rest[if second.is_some() { 10 } else { 4 }..];
    out.extend(
        char::decode_utf16([first].into_iter().chain(second))
            .map(|letter| letter.unwrap_or(char::REPLACEMENT_CHARACTER)),
    );
    Some(rest)
}

pub fn word(word: &str) -> Parsed<Json<'_>> {
    Ok(match word {
        "" => return Err("a value is expected"),
        "null" => Json::Null,
        "true" | "false" => Json::Boolean(word == "true"),
        _ if word.starts_with(|first: char| first == '-' || first.is_ascii_digit()) && word.parse::<f64>().is_ok() => {
            Json::Number(word.into())
        }
        _ => Json::String(word.into()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_as_people_type_it() {
        let text =
            "# top\n/* {0} */ {a: 'x\\ud83d\\ude00/', // one, two\n \"b\": [1.50 /* , */, true // ]\n,], c: 'D:\\d',};";
        let mut values = Values::new(text);
        assert_eq!(values.ahead(), Ahead::Json);
        assert_eq!(values.read().unwrap().text().unwrap(), r#"{"a":"x😀\/","b":[1.5,true],"c":"D:\\d"}"#);
        assert_eq!(values.ahead(), Ahead::Nothing);
    }

    #[test]
    fn faults_have_their_place() {
        let error = |text: &str| Values::new(text).read().unwrap_err();
        assert_eq!(error("{\"a\":\n[1}").message(), "line 2, column 3: a value is expected");
        assert!(error(&"[".repeat(100_000)).message().contains("too deeply"));
    }
}
