//! Functions of texts and numbers.

use samovar_operators::{
    markup,
    text::{self, rewritten, utf16_len},
};
use samovar_values::{Trim, Type, Value, java_round};

use super::{strict, unless_null};
use crate::jdk::{
    Array, Call, Java, Method, Style, Try, USUAL_NUMBER, index_of, is_long, ok, replace_all, substring, throw,
};

/// A padding longer than this is a mistake.
const MAX_WIDTH: usize = 1 << 26;

pub(super) const FUNCTIONS: &[(&str, Method)] = &[
    ("trim", |call| strict(call, || Ok(Java::from(Trim::Both.apply(&call.text(0)?))))),
    ("ltrim", |call| strict(call, || Ok(Java::from(call.text(0)?.trim_start_matches(is_space))))),
    ("rtrim", |call| strict(call, || Ok(Java::from(call.text(0)?.trim_end_matches(is_space))))),
    ("upper", |call| strict(call, || Ok(call.text(0)?.to_uppercase()))),
    ("lower", |call| strict(call, || Ok(call.text(0)?.to_lowercase()))),
    ("removeCRLF", |call| strict(call, || Ok(rewritten(&call.text(0)?, text::without_line_breaks)))),
    ("initCap", |call| rewrite(call, text::initial_capitals)),
    ("getDigitsOnly", |call| unless_empty(call, (), text::only_digits)),
    ("removeDigits", |call| unless_empty(call, (), text::without_digits)),
    ("escapeXml", |call| rewrite(call, markup::escape_xml)),
    ("unEscapeXml", |call| rewrite(call, markup::unescape_xml)),
    ("escapeHtml", |call| rewrite(call, markup::escape_html)),
    ("unEscapeHtml", |call| rewrite(call, markup::unescape_html)),
    ("escapeSQL", |call| rewrite(call, markup::escape_sql)),
    ("protectXMLCDATA", |call| unless_empty(call, "", markup::cdata)),
    ("lpad", |call| strict(call, || Ok(padding(call)? + &call.text(0)?))),
    ("rpad", |call| strict(call, || Ok(call.text(0)?.into_owned() + &padding(call)?))),
    ("fillString", |call| {
        strict(call, || {
            let text = call.text(0)?;
            let times = call.position(1, MAX_WIDTH)?;
            call.env.admit(text.len().saturating_mul(times))?;
            Ok(text.repeat(times))
        })
    }),
    ("substr", |call| unless_null(call, 1, (), || part(call))),
    ("indexOf", |call| unless_null(call, 3, -1, || Ok(index_of(&call.text(0)?, &call.text(1)?, call.int_or(2, 0)?)))),
    ("getOcuranceString", |call| {
        unless_null(call, 2, 0, || Ok(call.env.pattern(&call.text(1)?, false)?.split(&call.text(0)?)?.len() - 1))
    }),
    ("replace", |call| unless_null(call, 2, (), || replace(call))),
    ("str2RegExp", |call| {
        strict(call, || {
            Ok(call
                .env
                .pattern(&call.text(1)?, true)?
                .captures(&call.text(0)?)?
                .filter(|groups| !groups.is_empty())
                .map(Array::of))
        })
    }),
    ("isRegExp", |call| unless_null(call, 2, (), || first_match(call))),
    ("isEmpty", |call| ok(call.optional_text(0)?.is_none_or(|text| text.is_empty()))),
    ("isMailValid", |call| ok(call.optional_text(0)?.is_some_and(|text| text.contains('@') && text.contains('.')))),
    ("isCodepage", |call| {
        strict(call, || {
            Ok(call
                .charset(1)
                .is_ok_and(|charset| call.text(0).is_ok_and(|text| !charset.decode_checked(text.as_bytes()).1)))
        })
    }),
    ("LuhnCheck", |call| unless_null(call, 1, false, || Ok(passes_luhn(&call.text(0)?)))),
    ("decode", |call| unless_null(call, 2, (), || Ok(decode(call.arg(0)?, &call.args[1..])))),
    ("isNum", |call| strict(call, || Ok(!number(call).is_nan()))),
    ("abs", |call| ok(number(call).abs())),
    ("ceil", |call| ok(number(call).ceil())),
    ("floor", |call| ok(number(call).floor())),
    ("trunc", |call| strict(call, || Ok(call.double(0)?.floor()))),
    ("num2str", |call| strict(call, || styled(call, |style| call.env.format(&exact_number(call)?, style)))),
    ("str2num", |call| {
        unless_null(call, 3, f64::NAN, || {
            styled(call, |style| call.env.parse(Trim::Left.apply(&call.text(0)?), Type::Number, style))
        })
    }),
];

fn is_space(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\u{b}'
}

/// These take null for the word.
fn rewrite(call: &Call, change: fn(&str, &mut String)) -> Try<Java> {
    ok(rewritten(&call.optional_text(0)?.unwrap_or("null".into()), change))
}

fn unless_empty(call: &Call, instead: impl Into<Java>, change: fn(&str, &mut String)) -> Try<Java> {
    if call.optional_text(0)?.is_some_and(|text| text.is_empty()) { ok(instead) } else { rewrite(call, change) }
}

fn padding(call: &Call) -> Try<String> {
    let filler = call.text(1)?;
    let missing = (call.int(2)?.max(0) as usize).saturating_sub(utf16_len(&call.text(0)?));
    if missing > MAX_WIDTH || (missing > 0 && filler.is_empty()) {
        return throw("IllegalArgumentException", format_args!("[{filler}] cannot fill {missing} characters"));
    }
    Ok(filler.repeat(missing.div_ceil(utf16_len(&filler).max(1))))
}

fn part(call: &Call) -> Try<String> {
    let position = |index| if call.arg(index)?.is_null() { Ok(0.0) } else { call.double(index) };
    let text = call.text(0)?;
    let start = java_round(position(1)?);
    let length = (call.count() > 2).then(|| position(2)).transpose()?;
    substring(
        &text,
        start,
        length.map(|length| start.saturating_add(java_round(length).max(0)).min(utf16_len(&text) as i64)),
    )
}

fn replace(call: &Call) -> Try<String> {
    (1..call.count()).step_by(2).try_fold(call.text(0)?.into_owned(), |text, index| {
        replace_all(
            &*call.env.pattern(&call.text(index)?, false)?,
            &text,
            &call.arg(index + 1).and_then(|_| call.optional_text(index + 1))?.unwrap_or("null".into()),
        )
    })
}

fn first_match(call: &Call) -> Try<i32> {
    for index in 1..call.count() {
        if call.env.pattern(&call.text(index)?, true)?.is_match(&call.text(0)?)? {
            return Ok(index as i32);
        }
    }
    Ok(-1)
}

fn passes_luhn(text: &str) -> bool {
    let weighted = |(place, letter): (usize, char)| {
        letter.to_digit(10).map(|digit| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit })
    };
    text.chars().rev().enumerate().map(weighted).sum::<Option<u32>>().is_some_and(|sum| sum % 10 == 0)
}

/// `choices` are pairs of what to find and what to give, and then perhaps a default.
fn decode(value: &Java, choices: &[Java]) -> Java {
    let pairs = choices.chunks_exact(2);
    let default = pairs.remainder().first().unwrap_or(value);
    pairs.into_iter().find(|pair| pair[0].equals(value)).map_or(default, |pair| &pair[1]).clone()
}

/// The first argument as JavaScript reads a number, but for null, which is none.
fn number(call: &Call) -> f64 {
    let read = |text: &str| match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|number| number as f64),
        None if text.is_empty() => Some(0.0),
        None => text.parse().ok().filter(|number: &f64| number.is_finite() || text.ends_with("Infinity")),
    };
    match call.args.first() {
        Some(Java::Bool(flag)) => Some(f64::from(*flag)),
        Some(value) => value.double().or_else(|| read(call.text(0).ok()?.trim())),
        None => None,
    }
    .unwrap_or(f64::NAN)
}

/// The first argument, with all its digits if it is a long number.
fn exact_number(call: &Call) -> Try<Value<'static>> {
    match call.arg(0)?.to_value().filter(is_long) {
        Some(long) => Ok(long.into_owned()),
        None => call.double(0).map(Value::Number),
    }
}

/// By the arguments mask and language.
fn styled<T>(call: &Call, work: impl FnOnce(Style<&str>) -> Try<T>) -> Try<T> {
    let mask = call.optional_text(1)?;
    let locale = call.optional_text(2)?.unwrap_or_default();
    work(Style { locale: &locale.to_lowercase(), ..Style::of_kettle(mask.as_deref().unwrap_or(USUAL_NUMBER)) })
}
