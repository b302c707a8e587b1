//! `Pattern` and `Matcher`.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    rc::Rc,
    sync::Arc,
};

use samovar_operators::{Pattern, text::utf16_len};

use super::{Array, Call, Class, Env, Java, Object, Try, ok, throw};

type Spans = Vec<Option<Range<usize>>>;

/// Its flags are at the start of its source.
struct Compiled(Arc<str>);

struct Matcher {
    source: Arc<str>,
    text: RefCell<Arc<str>>,
    found: RefCell<Option<Spans>>,
    /// Where the next search starts, in bytes.
    next: Cell<usize>,
    /// How far `appendReplacement` has come.
    appended: Cell<usize>,
}

impl Object for Compiled {
    fn class(&self) -> &'static Class {
        &PATTERN
    }

    fn text(&self, _: &Env) -> String {
        self.0.to_string()
    }
}

impl Object for Matcher {
    fn class(&self) -> &'static Class {
        &MATCHER
    }
}

pub(super) static CLASSES: &[&Class] = &[&PATTERN, &MATCHER];

const FLAGS: [(&str, i32, char); 6] = [
    ("UNIX_LINES", 1, 'd'),
    ("CASE_INSENSITIVE", 2, 'i'),
    ("COMMENTS", 4, 'x'),
    ("MULTILINE", 8, 'm'),
    ("DOTALL", 32, 's'),
    ("UNICODE_CASE", 64, 'u'),
];

static PATTERN: Class = Class {
    name: "java.util.regex.Pattern",
    constants: &[("UNIX_LINES CASE_INSENSITIVE COMMENTS MULTILINE DOTALL UNICODE_CASE", |call| {
        ok(FLAGS.iter().find(|flag| flag.0 == call.name).map(|flag| flag.1))
    })],
    statics: &[
        ("compile", compile),
        ("matches", |call| ok(call.env.pattern(&call.text(0)?, true)?.is_match(&call.text(1)?)?)),
        ("quote", |call| ok(Pattern::quote(&call.text(0)?))),
    ],
    methods: &[
        ("pattern", |call| ok(call.this.text(call.env))),
        ("split", |call| {
            split(&*call.env.pattern(&call.own::<Compiled>()?.0, false)?, &call.text(0)?, call.int_or(1, 0)?)
        }),
        ("matcher", |call| {
            let source = call.own::<Compiled>()?.0.clone();
            let text = RefCell::new(call.text(0)?.into());
            Ok(Java::object(Matcher {
                source,
                text,
                found: RefCell::default(),
                next: Cell::default(),
                appended: Cell::default(),
            }))
        }),
    ],
    ..Class::EMPTY
};

static MATCHER: Class = Class {
    name: "java.util.regex.Matcher",
    statics: &[("quoteReplacement", |call| ok(call.text(0)?.replace('\\', "\\\\").replace('$', "\\$")))],
    methods: &[
        ("matches", |call| search(call, true, 0).and_then(ok)),
        ("lookingAt", |call| ok(search(call, false, 0)? && span(call, 0)?.is_some_and(|whole| whole.start == 0))),
        ("find", |call| {
            let from = if call.count() == 0 {
                own(call)?.next.get()
            } else {
                super::substring(&text(call)?, 0, Some(call.long(0)?))?.len()
            };
            search(call, false, from).and_then(ok)
        }),
        ("group", |call| {
            ok(span(call, call.int_or(0, 0)?)?.map(|span| text(call).map(|text| text[span].to_owned())).transpose()?)
        }),
        ("start", |call| offset(call, |span| span.start)),
        ("end", |call| offset(call, |span| span.end)),
        ("groupCount", |call| ok(pattern(call)?.groups())),
        ("replaceAll replaceFirst", |call| replace(call, &*pattern(call)?, &text(call)?)),
        ("reset", reset),
        ("appendReplacement", append_replacement),
        ("appendTail", |call| append(call, &text(call)?[own(call)?.appended.get()..])),
    ],
    ..Class::EMPTY
};

fn compile(call: &Call) -> Try<Java> {
    let bits = call.int_or(1, 0)?;
    let letters: String = FLAGS.iter().filter(|flag| bits & flag.1 != 0).map(|flag| flag.2).collect();
    let source = if letters.is_empty() { call.text(0)?.into_owned() } else { format!("(?{letters}){}", call.text(0)?) };
    call.env.pattern(&source, false).map(|_| Java::object(Compiled(source.into())))
}

fn own<'a>(call: &Call<'a>) -> Try<&'a Matcher> {
    call.own()
}

fn text(call: &Call) -> Try<Arc<str>> {
    Ok(own(call)?.text.borrow().clone())
}

fn pattern(call: &Call) -> Try<Rc<Pattern>> {
    call.env.pattern(&own(call)?.source, false)
}

fn search(call: &Call, whole: bool, from: usize) -> Try<bool> {
    let own = own(call)?;
    let text = text(call)?;
    let found = if from > text.len() { None } else { call.env.pattern(&own.source, whole)?.spans_from(&text, from)? };
    // After an empty match the search moves on by a character.
    let after = |whole: Range<usize>| {
        whole.end + if whole.is_empty() { text[whole.end..].chars().next().map_or(1, char::len_utf8) } else { 0 }
    };
    own.next.set(found.as_ref().and_then(|spans| spans[0].clone()).map_or(from, after));
    own.found.replace(found);
    Ok(own.found.borrow().is_some())
}

fn spans(call: &Call) -> Try<Spans> {
    own(call)?.found.borrow().clone().map_or_else(|| throw("IllegalStateException", "there is no match"), Ok)
}

fn span(call: &Call, group: i32) -> Try<Option<Range<usize>>> {
    spans(call)?
        .get(group as usize)
        .cloned()
        .map_or_else(|| throw("IndexOutOfBoundsException", format_args!("there is no group {group}")), Ok)
}

fn offset(call: &Call, end: fn(Range<usize>) -> usize) -> Try<Java> {
    let text = text(call)?;
    ok(span(call, call.int_or(0, 0)?)?.map_or(-1, |span| utf16_len(&text[..end(span)]) as i32))
}

fn reset(call: &Call) -> Try<Java> {
    let own = own(call)?;
    call.optional_text(0)?.inspect(|text| _ = own.text.replace((**text).into()));
    own.found.take();
    own.next.set(0);
    own.appended.set(0);
    Ok(call.this.clone())
}

fn append(call: &Call, text: &str) -> Try<Java> {
    Call { this: call.arg(0)?, name: "append", args: &[text.into()], ..*call }.dispatch()
}

fn append_replacement(call: &Call) -> Try<Java> {
    let text = text(call)?;
    let spans = spans(call)?;
    let whole = spans[0].clone().unwrap_or_default();
    let before = text.get(own(call)?.appended.replace(whole.end)..whole.start).unwrap_or_default();
    append(call, &[before, &expanded(&call.text(1)?, &text, &spans)].concat()).map(|_| call.this.clone())
}

/// A replacement with its `$1` and `\$` worked out.
fn expanded(template: &str, text: &str, spans: &Spans) -> String {
    let mut out = String::new();
    let mut letters = template.chars().peekable();
    while let Some(letter) = letters.next() {
        match (letter, letters.peek().and_then(|next| spans.get(next.to_digit(10)? as usize))) {
            ('\\', _) => out.extend(letters.next()),
            ('$', Some(span)) => {
                out += span.clone().map_or("", |span| &text[span]);
                letters.next();
            }
            _ => out.push(letter),
        }
    }
    out
}

pub(crate) fn replace_all(pattern: &Pattern, text: &str, template: &str) -> Try<String> {
    let mut out = String::new();
    pattern.replace_all(text, &pattern.replacement(template, true)?, &mut out)?;
    Ok(out)
}

/// The replacement is the call's last argument. Java's `replaceAll` finds fault with it only if there is a match.
pub(super) fn replace(call: &Call, pattern: &Pattern, text: &str) -> Try<Java> {
    let apply = if call.name == "replaceAll" { replace_all } else { replace_first };
    match call.text(call.count().saturating_sub(1)).and_then(|template| apply(pattern, text, &template)) {
        Err(_) if call.name == "replaceAll" && pattern.spans_from(text, 0)?.is_none() => ok(text),
        replaced => replaced.and_then(ok),
    }
}

fn replace_first(pattern: &Pattern, text: &str, template: &str) -> Try<String> {
    let Some(spans) = pattern.spans_from(text, 0)? else { return Ok(text.to_owned()) };
    let whole = spans[0].clone().unwrap_or_default();
    Ok([&text[..whole.start], &expanded(template, text, &spans), &text[whole.end..]].concat())
}

/// With a limit of 0 the empty parts at the end are dropped, and with a positive one the last part has all the rest.
pub(super) fn split(pattern: &Pattern, text: &str, limit: i32) -> Try<Java> {
    let mut parts = pattern.split(text)?;
    if limit > 0 && parts.len() > limit as usize {
        let start = parts[limit as usize - 1].as_ptr() as usize - text.as_ptr() as usize;
        parts.splice(limit as usize - 1.., [&text[start..]]);
    }
    while limit == 0 && !text.is_empty() && parts.pop_if(|last| last.is_empty()).is_some() {}
    Ok(Array::of(parts))
}
