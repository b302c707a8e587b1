//! The boxed numbers and Booleans, and `Math`.

use samovar_values::{compare_doubles, java_round};

use super::{Call, Class, Element, Java, Method, Try, decimals, ok, throw};

pub(super) static CLASSES: &[&Class] = &[&BOOLEAN, &INTEGER, &LONG, &FLOAT, &DOUBLE, &SHORT, &BYTE, &MATH];

pub(super) const NUMBER_METHODS: &[(&str, Method)] = &[
    ("byteValue", |call| Element::Byte.coerce(call.this.clone())),
    ("shortValue", |call| Element::Short.coerce(call.this.clone())),
    ("intValue", |call| Element::Int.coerce(call.this.clone())),
    ("longValue", |call| Element::Long.coerce(call.this.clone())),
    ("floatValue", |call| Element::Float.coerce(call.this.clone())),
    ("doubleValue", |call| Element::Double.coerce(call.this.clone())),
    ("isNaN", |call| ok(call.this.double().is_some_and(f64::is_nan))),
    ("isInfinite", |call| ok(call.this.double().is_some_and(f64::is_infinite))),
];

const NUMBER: Class = Class { supertypes: &["Number", "Comparable"], inherited: NUMBER_METHODS, ..Class::EMPTY };

pub(super) static BOOLEAN: Class = Class {
    name: "java.lang.Boolean",
    new: Some(boolean),
    constants: &[("TRUE", |_| ok(true)), ("FALSE", |_| ok(false))],
    statics: &[("valueOf parseBoolean", boolean), ("toString", |call| ok(call.flag(0).to_string()))],
    methods: &[("booleanValue", |call| ok(call.this.clone()))],
    ..Class::EMPTY
};

pub(super) static INTEGER: Class = Class {
    name: "java.lang.Integer",
    new: Some(int_within::<i32>),
    constants: &[("MAX_VALUE", |_| ok(i32::MAX)), ("MIN_VALUE", |_| ok(i32::MIN))],
    statics: &[
        ("valueOf parseInt", int_within::<i32>),
        ("toString", whole_text),
        ("toHexString", |call| ok(format!("{:x}", call.int(0)?))),
        ("toOctalString", |call| ok(format!("{:o}", call.int(0)?))),
        ("toBinaryString", |call| ok(format!("{:b}", call.int(0)?))),
        ("compare", |call| ok(call.int(0)?.cmp(&call.int(1)?))),
    ],
    ..NUMBER
};

static SHORT: Class = Class {
    name: "java.lang.Short",
    new: Some(int_within::<i16>),
    constants: &[("MAX_VALUE", |_| ok(i32::from(i16::MAX))), ("MIN_VALUE", |_| ok(i32::from(i16::MIN)))],
    statics: &[("valueOf parseShort", int_within::<i16>), ("toString", whole_text)],
    ..Class::EMPTY
};

static BYTE: Class = Class {
    name: "java.lang.Byte",
    constants: &[("MAX_VALUE", |_| ok(i32::from(i8::MAX))), ("MIN_VALUE", |_| ok(i32::from(i8::MIN)))],
    statics: &[("valueOf parseByte", int_within::<i8>), ("toString", whole_text)],
    ..Class::EMPTY
};

pub(super) static LONG: Class = Class {
    name: "java.lang.Long",
    new: Some(|call| whole(call).and_then(ok)),
    constants: &[("MAX_VALUE", |_| ok(i64::MAX)), ("MIN_VALUE", |_| ok(i64::MIN))],
    statics: &[
        ("valueOf parseLong", |call| whole(call).and_then(ok)),
        ("toString", whole_text),
        ("toHexString", |call| ok(format!("{:x}", call.long(0)?))),
        ("toBinaryString", |call| ok(format!("{:b}", call.long(0)?))),
        ("compare", |call| ok(call.long(0)?.cmp(&call.long(1)?))),
    ],
    ..NUMBER
};

pub(super) static FLOAT: Class = Class {
    name: "java.lang.Float",
    new: Some(|call| Element::Float.coerce(double(call)?)),
    statics: &[
        ("valueOf parseFloat", |call| Element::Float.coerce(double(call)?)),
        ("toString", |call| ok(call.arg(0)?.text(call.env))),
    ],
    ..NUMBER
};

pub(super) static DOUBLE: Class = Class {
    name: "java.lang.Double",
    new: Some(double),
    constants: &[
        ("MAX_VALUE", |_| ok(f64::MAX)),
        ("MIN_VALUE", |_| ok(f64::from_bits(1))),
        ("NaN", |_| ok(f64::NAN)),
        ("POSITIVE_INFINITY", |_| ok(f64::INFINITY)),
        ("NEGATIVE_INFINITY", |_| ok(f64::NEG_INFINITY)),
    ],
    statics: &[
        ("valueOf parseDouble", double),
        ("toString", |call| ok(double(call)?.text(call.env))),
        ("isNaN", |call| ok(call.double(0)?.is_nan())),
        ("isInfinite", |call| ok(call.double(0)?.is_infinite())),
        ("compare", |call| ok(compare_doubles(call.double(0)?, call.double(1)?))),
    ],
    ..NUMBER
};

fn boolean(call: &Call) -> Try<Java> {
    ok(call.optional_text(0)?.is_some_and(|text| text.eq_ignore_ascii_case("true")))
}

pub(super) fn not_a_number<T>(text: &str) -> Try<T> {
    throw("NumberFormatException", format_args!("[{text}] is no number of this type"))
}

/// Java reads full-width digits as numbers too.
pub(crate) fn with_ascii_digits(text: &str) -> std::borrow::Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    let ascii =
        |letter| ('０'..='９').position(|digit| digit == letter).map_or(letter, |digit| (b'0' + digit as u8).into());
    text.chars().map(ascii).collect::<String>().into()
}

fn whole(call: &Call) -> Try<i64> {
    if let Some(number) = call.arg(0)?.long() {
        return Ok(number);
    }
    let text = call.arg(0)?.text(call.env);
    let radix = call.int_or(1, 10)?;
    if call.arg(0)?.is_null() || !(2..=36).contains(&radix) {
        return not_a_number(&text);
    }
    i64::from_str_radix(&with_ascii_digits(&text), radix as u32).or_else(|_| not_a_number(&text))
}

fn int_within<T: TryFrom<i64> + Into<i32>>(call: &Call) -> Try<Java> {
    let number = whole(call)?;
    T::try_from(number).map_or_else(|_| not_a_number(&number.to_string()), |number| ok(number.into()))
}

fn whole_text(call: &Call) -> Try<Java> {
    ok(decimals::in_radix(&call.long(0)?.into(), call.int_or(1, 10)?))
}

fn double(call: &Call) -> Try<Java> {
    if let Some(number) = call.arg(0)?.double() {
        return ok(number);
    }
    let text = call.text(0)?;
    let digits = text.trim().trim_end_matches(['d', 'D', 'f', 'F']);
    let is_java =
        digits.contains(|letter: char| letter.is_ascii_digit()) || digits.ends_with("Infinity") || digits == "NaN";
    digits.parse::<f64>().ok().filter(|_| is_java).map_or_else(|| not_a_number(&text), ok)
}

static MATH: Class = Class {
    name: "java.lang.Math",
    aliases: &["java.lang.StrictMath"],
    constants: &[("PI", |_| ok(std::f64::consts::PI)), ("E", |_| ok(std::f64::consts::E))],
    statics: &[
        ("abs", |call| keeping_type(call, |[number, _]| number.wrapping_abs(), |[number, _]| number.abs())),
        ("max", |call| {
            keeping_type(
                call,
                |[one, two]| one.max(two),
                |[one, two]| if one.is_nan() || one > two { one } else { two },
            )
        }),
        ("min", |call| {
            keeping_type(
                call,
                |[one, two]| one.min(two),
                |[one, two]| if one.is_nan() || one < two { one } else { two },
            )
        }),
        ("round", |call| match java_round(call.double(0)?) {
            whole if matches!(call.args, [Java::Float(_) | Java::Int(_) | Java::Long(_)]) => ok(whole as f64 as i32),
            whole => ok(whole),
        }),
        ("floorDiv floorMod", floor_division),
        ("floor", |call| ok(call.double(0)?.floor())),
        ("ceil", |call| ok(call.double(0)?.ceil())),
        ("rint", |call| ok(call.double(0)?.round_ties_even())),
        ("signum", |call| ok(if call.double(0)? == 0.0 { 0.0 } else { call.double(0)?.signum() })),
        ("pow", |call| ok(call.double(0)?.powf(call.double(1)?))),
        ("sqrt", |call| ok(call.double(0)?.sqrt())),
        ("cbrt", |call| ok(call.double(0)?.cbrt())),
        ("exp", |call| ok(call.double(0)?.exp())),
        ("log", |call| ok(call.double(0)?.ln())),
        ("log10", |call| ok(call.double(0)?.log10())),
        ("sin", |call| ok(call.double(0)?.sin())),
        ("cos", |call| ok(call.double(0)?.cos())),
        ("tan", |call| ok(call.double(0)?.tan())),
        ("asin", |call| ok(call.double(0)?.asin())),
        ("acos", |call| ok(call.double(0)?.acos())),
        ("atan", |call| ok(call.double(0)?.atan())),
        ("atan2", |call| ok(call.double(0)?.atan2(call.double(1)?))),
        ("hypot", |call| ok(call.double(0)?.hypot(call.double(1)?))),
        ("toRadians", |call| ok(call.double(0)? / 180.0 * std::f64::consts::PI)),
        ("toDegrees", |call| ok(call.double(0)? * 180.0 / std::f64::consts::PI)),
        ("random", |_| ok(rand::random::<f64>())),
    ],
    ..Class::EMPTY
};

/// Works in the widest type among one or two arguments.
fn keeping_type(call: &Call, whole: fn([i64; 2]) -> i64, real: fn([f64; 2]) -> f64) -> Try<Java> {
    let last = call.count().saturating_sub(1);
    match call.args {
        all if all.iter().all(|value| matches!(value, Java::Int(_))) => {
            ok(whole([call.long(0)?, call.long(last)?]) as i32)
        }
        all if all.iter().all(|value| matches!(value, Java::Int(_) | Java::Long(_))) => {
            ok(whole([call.long(0)?, call.long(last)?]))
        }
        all if all.iter().all(|value| matches!(value, Java::Int(_) | Java::Long(_) | Java::Float(_))) => {
            Ok(Java::Float(real([call.double(0)?, call.double(last)?]) as f32))
        }
        _ => ok(real([call.double(0)?, call.double(last)?])),
    }
}

fn floor_division(call: &Call) -> Try<Java> {
    if call.long(1)? == 0 {
        return throw("ArithmeticException", "division by zero");
    }
    let dividend = call.long(0)?;
    let divisor = call.long(1)?;
    let is_rounded_up = dividend.wrapping_rem(divisor) != 0 && (dividend < 0) != (divisor < 0);
    let quotient = dividend.wrapping_div(divisor) - i64::from(is_rounded_up);
    let result = if call.name == "floorDiv" { quotient } else { dividend.wrapping_sub(quotient.wrapping_mul(divisor)) };
    if matches!(call.args, [Java::Int(_), Java::Int(_)]) { ok(result as i32) } else { ok(result) }
}
