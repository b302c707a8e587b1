//! `String` and `Character`. Positions count UTF-16 units, as Java's do.

use samovar_operators::text::utf16_len;
use samovar_values::{fold_case, is_blank};

use super::{
    Array, Bytes, Call, Class, Element, Java, Try, nesting::joined, ok, printf, regex, throw, with_ascii_digits,
};

const UNCOUNTED_BYTES: usize = 1 << 20;

pub(super) static CLASSES: &[&Class] = &[&STRING, &CHARACTER];

pub(super) static STRING: Class = Class {
    name: "java.lang.String",
    supertypes: &["CharSequence", "Comparable"],
    new: Some(new_string),
    statics: &[
        ("valueOf copyValueOf", |call| match call.args {
            [only] if only.get::<Array>().is_none() => ok(only.text(call.env)),
            _ => new_string(call),
        }),
        ("format", printf::format),
        ("join", |call| ok(joined(call.rest(1)?.iter().map(|item| item.text(call.env)), &call.text(0)?))),
    ],
    methods: &[
        ("length", |call| ok(utf16_len(own(call)))),
        ("isEmpty", |call| ok(own(call).is_empty())),
        ("intern", |call| ok(call.this.clone())),
        ("trim", |call| ok(own(call).trim_matches(|letter| letter <= ' '))),
        ("toUpperCase", |call| ok(own(call).to_uppercase())),
        ("toLowerCase", |call| ok(own(call).to_lowercase())),
        ("concat", |call| ok([own(call), &call.text(0)?].concat())),
        ("contains", |call| ok(own(call).contains(&*call.text(0)?))),
        ("startsWith", |call| {
            let start = call.text(0)?;
            ok(substring(own(call), call.int_or(1, 0)?.into(), None).is_ok_and(|rest| rest.starts_with(&*start)))
        }),
        ("endsWith", |call| ok(own(call).ends_with(&*call.text(0)?))),
        ("contentEquals", |call| ok(own(call) == call.text(0)?)),
        ("equalsIgnoreCase", |call| {
            ok(call.optional_text(0)?.is_some_and(|other| folded(own(call)) == folded(&other)))
        }),
        ("compareTo", |call| ok(difference(own(call), &call.text(0)?))),
        ("compareToIgnoreCase", |call| ok(difference(&folded(own(call)), &folded(&call.text(0)?)))),
        ("charAt", |call| unit_at(call).map(Java::Char)),
        ("codePointAt", |call| {
            unit_at(call)?;
            ok(substring(own(call), call.long(0)?, None)?.chars().next().map_or(-1, |letter| letter as i32))
        }),
        ("substring subSequence", |call| {
            substring(own(call), call.long(0)?, (call.count() > 1).then(|| call.long(1)).transpose()?).and_then(ok)
        }),
        ("indexOf", |call| ok(index_of(own(call), &sought(call)?, call.int_or(1, 0)?))),
        ("lastIndexOf", last_index_of),
        ("replace", replace),
        ("replaceAll replaceFirst", |call| regex::replace(call, &*call.env.pattern(&call.text(0)?, false)?, own(call))),
        ("matches", |call| ok(call.env.pattern(&call.text(0)?, true)?.is_match(own(call))?)),
        ("split", |call| regex::split(&*call.env.pattern(&call.text(0)?, false)?, own(call), call.int_or(1, 0)?)),
        ("getBytes", |call| ok(call.charset(0)?.encode_all(own(call)).into_owned())),
        ("toCharArray", |call| Array::typed(Element::Char, own(call).encode_utf16().map(Java::Char).collect())),
    ],
    ..Class::EMPTY
};

pub(super) static CHARACTER: Class = Class {
    name: "java.lang.Character",
    new: Some(|call| Element::Char.coerce(call.arg(0)?.clone())),
    statics: &[
        ("valueOf", |call| Element::Char.coerce(call.arg(0)?.clone())),
        ("toString", |call| ok(letter(call)?.to_string())),
        ("isDigit", |call| ok(samovar_operators::text::is_digit(letter(call)?))),
        ("isLetter isAlphabetic", |call| ok(letter(call)?.is_alphabetic())),
        ("isLetterOrDigit", |call| ok(letter(call)?.is_alphanumeric())),
        ("isWhitespace", |call| ok(is_blank(letter(call)?))),
        ("isUpperCase", |call| ok(letter(call)?.is_uppercase())),
        ("isLowerCase", |call| ok(letter(call)?.is_lowercase())),
        ("toUpperCase", |call| in_case(call, letter(call)?.to_uppercase())),
        ("toLowerCase", |call| in_case(call, letter(call)?.to_lowercase())),
        ("getNumericValue digit", digit),
    ],
    methods: &[("charValue", |call| ok(call.this.clone()))],
    ..Class::EMPTY
};

fn own<'a>(call: &Call<'a>) -> &'a str {
    if let Java::Str(text) = call.this { text } else { "" }
}

fn letter(call: &Call) -> Try<char> {
    Ok(sought(call)?.chars().next().unwrap_or_default())
}

fn digit(call: &Call) -> Try<Java> {
    let radix = call.int_or(1, 36)?;
    let ascii = with_ascii_digits(&sought(call)?).chars().next().filter(|_| (2..=36).contains(&radix));
    ok(ascii.and_then(|letter| letter.to_digit(radix as u32)).map_or(-1, |digit| digit as i32))
}

/// A letter whose other case has several, such as ß, stays as it is. A character's number gives a number.
fn in_case(call: &Call, mut letters: impl ExactSizeIterator<Item = char>) -> Try<Java> {
    let is_single = letters.len() == 1;
    let changed = letters.next().filter(|_| is_single).unwrap_or(letter(call)?);
    match call.arg(0)? {
        Java::Int(_) | Java::Double(_) if changed == char::MAX => ok(call.int(0)?),
        Java::Int(_) => ok(changed as i32),
        _ => Ok(Java::Char(changed as u16)),
    }
}

/// The first argument as a text, which may come as a character's number.
fn sought(call: &Call) -> Try<String> {
    Ok(match call.arg(0)? {
        Java::Int(_) | Java::Double(_) => char::from_u32(call.int(0)? as u32).unwrap_or(char::MAX).into(),
        _ => call.text(0)?.into_owned(),
    })
}

fn new_string(call: &Call) -> Try<Java> {
    let Some(first) = call.args.first() else { return ok("") };
    match (first.get::<Bytes>().map(|bytes| bytes.0.borrow()), call.count()) {
        (Some(bytes), 1 | 2) => ok(&*call.charset(1)?.decode(&bytes)),
        (Some(bytes), _) => {
            let rest = &bytes[call.position(1, bytes.len() + 1)?..];
            ok(&*call.charset(3)?.decode(&rest[..call.position(2, rest.len() + 1)?]))
        }
        (None, 1) => ok(&*call.letters(0)?),
        (None, _) => substring(&call.letters(0)?, call.long(1)?, Some(call.long(1)? + call.long(2)?)).and_then(ok),
    }
}

fn replace(call: &Call) -> Try<Java> {
    let old = call.text(0)?;
    let new = call.text(1)?;
    // Counting is worth its time only when the text could grow much.
    if own(call).len().saturating_mul(new.len()) > UNCOUNTED_BYTES {
        call.env.admit(own(call).matches(&*old).count().saturating_mul(new.len()))?;
    }
    ok(own(call).replace(&*old, &new))
}

fn folded(text: &str) -> String {
    text.chars().map(fold_case).collect()
}

fn difference(left: &str, right: &str) -> i32 {
    let differing = left.encode_utf16().zip(right.encode_utf16()).find(|(left, right)| left != right);
    differing
        .map_or(utf16_len(left) as i32 - utf16_len(right) as i32, |(left, right)| i32::from(left) - i32::from(right))
}

fn out_of_range<T>(text: &str, index: i64) -> Try<T> {
    throw(
        "StringIndexOutOfBoundsException",
        format_args!("position {index} is outside a text of {} characters", utf16_len(text)),
    )
}

fn unit_at(call: &Call) -> Try<u16> {
    let text = own(call);
    let index = call.long(0)?;
    usize::try_from(index)
        .ok()
        .and_then(|index| text.encode_utf16().nth(index))
        .map_or_else(|| out_of_range(text, index), Ok)
}

pub(crate) fn substring(text: &str, start: i64, end: Option<i64>) -> Try<String> {
    let length = utf16_len(text) as i64;
    let end = end.unwrap_or(length);
    if start < 0 || start > end || end > length {
        return out_of_range(text, if (0..=length).contains(&start) { end } else { start });
    }
    let range = start as usize..end as usize;
    Ok(if text.is_ascii() {
        text[range].to_owned()
    } else {
        String::from_utf16_lossy(&text.encode_utf16().collect::<Vec<_>>()[range])
    })
}

pub(crate) fn index_of(text: &str, sought: &str, from: i32) -> i32 {
    let skipped = samovar_operators::text::utf16_prefix(text, from.max(0) as usize).len();
    text[skipped..].find(sought).map_or(-1, |found| utf16_len(&text[..skipped + found]) as i32)
}

fn last_index_of(call: &Call) -> Try<Java> {
    let text = own(call);
    let sought = sought(call)?;
    let Ok(from) = usize::try_from(call.int_or(1, i32::MAX)?) else { return ok(-1) };
    let searched = samovar_operators::text::utf16_prefix(text, from + utf16_len(&sought));
    ok(searched.rfind(&sought).map_or(-1, |found| utf16_len(&text[..found]) as i32))
}
