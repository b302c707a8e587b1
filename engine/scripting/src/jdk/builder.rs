//! `StringBuilder` and `StringBuffer`.

use super::{Call, Class, Env, Java, Object, Try, heap::Counted, ok, throw};

/// A runaway loop gets an error, and not the whole machine.
const MAX_UNITS: usize = 1 << 28;

/// Units, and not a `String`, so that the halves of a pair can be appended one at a time.
pub(super) struct Builder(Counted<Vec<u16>>);

impl Object for Builder {
    fn class(&self) -> &'static Class {
        &BUILDER
    }

    fn text(&self, _: &Env) -> String {
        String::from_utf16_lossy(&self.0.borrow())
    }
}

pub(super) static CLASSES: &[&Class] = &[&BUILDER];

static BUILDER: Class = Class {
    name: "java.lang.StringBuilder",
    aliases: &["java.lang.StringBuffer"],
    supertypes: &["CharSequence"],
    new: Some(|call| {
        let first = call.args.first().filter(|first| first.long().is_none());
        Ok(Java::object(Builder(first.map(|text| units(text, call.env)).unwrap_or_default().into())))
    }),
    methods: &[
        ("append", |call| {
            if call.count() == 1 {
                splice(call, length(call)?, length(call)?, call.arg(0)?)
            } else {
                call.unsupported()
            }
        }),
        ("insert", |call| match call.args {
            [_, value] => call.position(0, length(call)? + 1).and_then(|at| splice(call, at, at, value)),
            _ => call.unsupported(),
        }),
        ("replace", |call| {
            splice(call, call.position(0, length(call)? + 1)?, call.position(1, usize::MAX)?, call.arg(2)?)
        }),
        ("delete", |call| {
            splice(call, call.position(0, length(call)? + 1)?, call.position(1, usize::MAX)?, &"".into())
        }),
        ("deleteCharAt", |call| splice(call, call.position(0, length(call)?)?, call.int(0)? as usize + 1, &"".into())),
        ("setCharAt", |call| splice(call, call.position(0, length(call)?)?, call.int(0)? as usize + 1, call.arg(1)?)),
        ("setLength", set_length),
        ("reverse", |call| {
            splice(call, 0, usize::MAX, &call.this.text(call.env).chars().rev().collect::<String>().into())
        }),
        ("length", |call| length(call).and_then(ok)),
        ("charAt", |call| Ok(Java::Char(call.own::<Builder>()?.0.borrow()[call.position(0, length(call)?)?]))),
        ("indexOf lastIndexOf substring", |call| Call { this: &call.this.text(call.env).into(), ..*call }.dispatch()),
    ],
    ..Class::EMPTY
};

fn length(call: &Call) -> Try<usize> {
    Ok(call.own::<Builder>()?.0.borrow().len())
}

fn set_length(call: &Call) -> Try<Java> {
    let units = &call.own::<Builder>()?.0;
    let wanted = call.position(0, MAX_UNITS)?;
    call.env.admit(wanted.saturating_sub(length(call)?) * size_of::<u16>())?;
    units.borrow_mut().resize(wanted, 0);
    ok(units.measure())
}

fn units(value: &Java, env: &Env) -> Vec<u16> {
    if let Java::Char(unit) = value { vec![*unit] } else { value.text(env).encode_utf16().collect() }
}

fn splice(call: &Call, start: usize, end: usize, value: &Java) -> Try<Java> {
    if end < start {
        return throw("StringIndexOutOfBoundsException", format_args!("the start {start} is after the end {end}"));
    }
    let added = units(value, call.env);
    let length = length(call)?;
    if length + added.len() > MAX_UNITS {
        return throw("Error", format_args!("a text cannot have more than {MAX_UNITS} characters"));
    }
    let units = &call.own::<Builder>()?.0;
    units.borrow_mut().splice(start..end.min(length), added);
    units.measure();
    Ok(call.this.clone())
}
