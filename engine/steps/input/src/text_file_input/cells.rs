//! Cutting a line into the texts of its fields.

use std::borrow::Cow;

use samovar_operators::text::utf16_prefix;
use samovar_runtime::{prelude::*, values::Charset};

use super::options::{Shape, TextFileInput, Unit};
use crate::delimited::{Dialect, End};

#[derive(Clone)]
pub enum Cells {
    Delimited {
        dialect: Dialect,
        escape: String,
    },
    /// Each field's position and length, in the bytes of a character set if there is one.
    Fixed {
        places: Vec<(usize, usize)>,
        charset: Option<Charset>,
    },
}

impl Cells {
    pub fn new(step: &TextFileInput, cx: &Context) -> Result<Self> {
        if step.shape == Shape::Delimited {
            let dialect = Dialect { enclosure_ends_field: true, ..Dialect::new(&step.separator, &step.enclosure, cx)? };
            let escape = Some(cx.resolve(&step.escapechar)).filter(|escape| *escape != dialect.enclosure);
            return Ok(Self::Delimited { dialect, escape: escape.unwrap_or_default() });
        }
        let places =
            step.fields.iter().map(|field| (field.position, field.read.options.length.max(0) as usize)).collect();
        let counts_bytes = step.length == Unit::Bytes && !step.encoding.is_empty();
        Ok(Self::Fixed { places, charset: counts_bytes.then(|| cx.charset(&step.encoding)).transpose()? })
    }

    /// Gives `take` each of the first `count` cells, or none where the line has ended. Returns what follows them and
    /// a separator.
    #[inline]
    pub fn cut<'a>(
        &self,
        line: &'a str,
        count: usize,
        scratch: &mut String,
        mut take: impl FnMut(usize, Option<&str>),
    ) -> Option<&'a str> {
        match self {
            Self::Delimited { dialect, escape } => {
                let mut rest = Some(line);
                let is_plain = escape.is_empty() || !line.contains(escape);
                for place in 0..count {
                    let split = rest.map(|rest| {
                        if is_plain {
                            dialect.split_field(rest, scratch)
                        } else {
                            split_escaped(dialect, escape, rest, scratch)
                        }
                    });
                    rest = split.and_then(|(_, rest)| rest);
                    take(place, split.map(|(cell, _)| cell));
                }
                return rest;
            }
            Self::Fixed { places, charset: None } => places.iter().enumerate().for_each(|(place, &(start, length))| {
                take(place, Some(utf16_prefix(&line[utf16_prefix(line, start).len()..], length)));
            }),
            Self::Fixed { places, charset: Some(charset) } => {
                let mut bytes = Vec::new();
                charset.encode(line, &mut bytes);
                for (place, &(start, length)) in places.iter().enumerate() {
                    take(
                        place,
                        Some(&charset.decode(&bytes[start.min(bytes.len())..(start + length).min(bytes.len())])),
                    );
                }
            }
        }
        None
    }

    /// Whether a line has only separators and blanks.
    pub fn is_hollow(&self, line: &str) -> bool {
        match self {
            Self::Delimited { dialect, .. } => dialect.is_hollow(line.as_bytes()),
            Self::Fixed { .. } => !line.is_empty() && line.bytes().all(|byte| byte == b' '),
        }
    }

    /// Whether the line ends inside an enclosure.
    pub fn is_open(&self, line: &str) -> bool {
        let Self::Delimited { dialect, .. } = self else { return false };
        self.has_enclosure(line)
            && dialect.record_end(self.without_escapes(line).as_bytes(), usize::MAX)
                == End::Beyond { inside_enclosure: true }
    }

    pub fn has_enclosure(&self, line: &str) -> bool {
        matches!(self, Self::Delimited { dialect, .. } if !dialect.enclosure.is_empty() && line.contains(&dialect.enclosure))
    }

    /// See [`Dialect::has_stray_enclosure`].
    pub fn has_stray_enclosure(&self, lines: &str) -> bool {
        let Self::Delimited { dialect, .. } = self else { return false };
        dialect.has_stray_enclosure(self.without_escapes(lines).as_bytes())
    }

    /// The line without the enclosures that are escaped.
    fn without_escapes<'a>(&self, line: &'a str) -> Cow<'a, str> {
        match self {
            Self::Delimited { dialect, escape } if !escape.is_empty() => {
                line.replace(&escape.repeat(2), "").replace(&format!("{escape}{}", dialect.enclosure), "").into()
            }
            _ => line.into(),
        }
    }
}

/// The escape counts before a separator outside an enclosure, and before an enclosure or itself inside one.
fn split_escaped<'a: 'b, 'b>(
    dialect: &Dialect,
    escape: &str,
    line: &'a str,
    cell: &'b mut String,
) -> (&'b str, Option<&'a str>) {
    let Dialect { separator, enclosure, .. } = dialect;
    let inside = line.strip_prefix(enclosure).filter(|_| !enclosure.is_empty());
    let mut rest = inside.unwrap_or(line);
    let is_enclosed = inside.is_some();
    cell.clear();
    while let Some(letter) = rest.chars().next() {
        let pair =
            |first: &str, second: &'_ str| Some((rest.strip_prefix(first)?.strip_prefix(second)?, second.to_owned()));
        let quoted = if is_enclosed {
            pair(escape, enclosure).or(pair(escape, escape)).or(pair(enclosure, enclosure))
        } else {
            pair(escape, separator)
        };
        match (quoted, rest.strip_prefix(if is_enclosed { enclosure } else { separator })) {
            (Some((after, text)), _) => {
                cell.push_str(&text);
                rest = after;
            }
            (_, Some(after)) if is_enclosed => return (cell, dialect.split_after_enclosure(after).1),
            (_, Some(after)) => return (cell, Some(after)),
            _ => {
                cell.push(letter);
                rest = &rest[letter.len_utf8()..];
            }
        }
    }
    (cell, None)
}
