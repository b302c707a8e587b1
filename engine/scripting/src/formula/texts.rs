//! Functions of texts. Positions count from 1.

use samovar_operators::text::utf16_len;
use samovar_runtime::prelude::*;
use samovar_values::{fold_case, is_blank};

use super::{Arguments, Cell, Function};
use crate::jdk::{Style, index_of};

const MAX_TEXT_BYTES: usize = 1 << 28;

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    ("TEXT", text),
    ("T", |all| Ok(if matches!(all.get(0)?, Cell::Text(_)) { all.text(0)? } else { String::new() }.into())),
    ("LEN", |all| Ok((utf16_len(&all.text(0)?) as i64).into())),
    ("UPPER", |all| Ok(all.text(0)?.to_uppercase().into())),
    ("LOWER", |all| Ok(all.text(0)?.to_lowercase().into())),
    ("PROPER", |all| Ok(with_capitals(&all.text(0)?).into())),
    ("TRIM", |all| Ok(with_single_blanks(&all.text(0)?).into())),
    ("CLEAN", |all| Ok(all.text(0)?.replace(char::is_control, "").into())),
    ("CONCATENATE", |all| {
        (0..all.cells.len()).map(|index| all.text(index)).collect::<Result<String>>().map(Cell::Text)
    }),
    ("LEFT", |all| Ok(part(&all.text(0)?, 0, count(all, 1)?).into())),
    ("RIGHT", |all| {
        all.text(0).and_then(|text| Ok(part(&text, utf16_len(&text).saturating_sub(count(all, 1)?), usize::MAX).into()))
    }),
    ("MID", |all| Ok(part(&all.text(0)?, skipped(all, 1)?, count(all, 2)?).into())),
    ("REPLACE", |all| {
        Ok((part(&all.text(0)?, 0, skipped(all, 1)?)
            + &all.text(3)?
            + &part(&all.text(0)?, skipped(all, 1)? + count(all, 2)?, usize::MAX))
            .into())
    }),
    ("SUBSTITUTE", substitute),
    ("REPT", |all| {
        let text = all.text(0)?;
        let times = count(all, 1)?;
        check_length(text.len().saturating_mul(times)).map(|()| text.repeat(times).into())
    }),
    ("FIND", |all| find(all, |letter| letter)),
    ("SEARCH", |all| find(all, fold_case)),
    ("EXACT", |all| Ok((all.text(0)? == all.text(1)?).into())),
    ("BEGINSWITH", |all| Ok(all.text(0)?.starts_with(&all.text(1)?).into())),
    ("ENDSWITH", |all| Ok(all.text(0)?.ends_with(&all.text(1)?).into())),
    ("CONTAINS", |all| Ok(all.text(0)?.contains(&all.text(1)?).into())),
    ("STRINGCOUNT", count_occurrences),
    ("CHAR", character),
    ("UNICHAR", character),
    ("CODE", code),
    ("UNICODE", code),
];

fn text(all: &Arguments) -> Result<Cell> {
    if all.cells.len() < 2 {
        return all.text(0).map(Cell::Text);
    }
    let value = if let Cell::Date(millis) = all.get(0)? { Value::Date(*millis) } else { all.number(0)?.into() };
    all.env.format(&value, Style::of_kettle(&all.text(1)?)).map(Cell::Text).map_err(|thrown| thrown.into_error(all.env))
}

/// 1 when it is left out.
fn count(all: &Arguments, index: usize) -> Result<usize> {
    usize::try_from(all.whole_or(index, 1)?).map_err(|_| Error::new("a count is negative"))
}

fn skipped(all: &Arguments, index: usize) -> Result<usize> {
    count(all, index)?.checked_sub(1).ok_or_else(|| Error::new("positions count from 1"))
}

fn part(text: &str, skipped: usize, count: usize) -> String {
    String::from_utf16_lossy(&text.encode_utf16().skip(skipped).take(count).collect::<Vec<_>>())
}

/// Of the blanks between two words the first stays, which may be a line break or a full-width one.
fn with_single_blanks(text: &str) -> String {
    let mut letters: Vec<_> = text.trim_matches(is_blank).chars().collect();
    letters.dedup_by(|next, kept| is_blank(*next) && is_blank(*kept));
    letters.into_iter().collect()
}

/// As in Kettle, and unlike a spreadsheet, the letters inside a word keep their case.
fn with_capitals(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let mut in_word = false;
    for letter in text.chars() {
        if in_word || letter.to_uppercase().len() > 1 {
            result.push(letter);
        } else {
            result.extend(letter.to_uppercase());
        }
        in_word = letter.is_alphabetic();
    }
    result
}

fn count_occurrences(all: &Arguments) -> Result<Cell> {
    let sought = all.text(1)?;
    Ok(if sought.is_empty() { 0 } else { all.text(0)?.matches(&sought).count() as i64 }.into())
}

fn check_length(bytes: usize) -> Result<()> {
    let too_long = || Error::new(format_args!("the text would be longer than {} MiB", MAX_TEXT_BYTES >> 20));
    (bytes <= MAX_TEXT_BYTES).then_some(()).ok_or_else(too_long)
}

/// A fourth argument picks one occurrence.
fn substitute(all: &Arguments) -> Result<Cell> {
    let text = all.text(0)?;
    let old = all.text(1)?;
    let new = all.text(2)?;
    Ok(match all.cells.len() {
        _ if old.is_empty() => text,
        3 => {
            check_length(text.matches(&old).count().saturating_mul(new.len()))?;
            text.replace(&old, &new)
        }
        _ => text
            .match_indices(&old)
            .nth(skipped(all, 3)?)
            .map_or(text.clone(), |(at, _)| [&text[..at], &new, &text[at + old.len()..]].concat()),
    }
    .into())
}

fn find(all: &Arguments, fold: fn(char) -> char) -> Result<Cell> {
    let folded = |index| all.text(index).map(|text| text.chars().map(fold).collect::<String>());
    let start = skipped(all, 2)? as i32;
    match index_of(&folded(1)?, &folded(0)?, start) {
        found if found >= start => Ok(i64::from(found + 1).into()),
        _ => Err(Error::new(format_args!("[{}] is not in [{}]", all.text(0)?, all.text(1)?))),
    }
}

fn character(all: &Arguments) -> Result<Cell> {
    char::from_u32(count(all, 0)? as u32)
        .map(|letter| letter.to_string().into())
        .ok_or_else(|| Error::new("no character has that number"))
}

fn code(all: &Arguments) -> Result<Cell> {
    all.text(0)?.chars().next().map(|letter| (letter as i64).into()).ok_or_else(|| Error::new("the text is empty"))
}
