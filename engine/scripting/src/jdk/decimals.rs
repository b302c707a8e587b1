//! `BigDecimal`, `BigInteger` and their rounding.

use std::cmp::Ordering;

use samovar_operators::decimal;
use samovar_values::{
    BigDecimal, big_number_from_double,
    bigdecimal::{
        FromPrimitive, RoundingMode, Signed, Zero,
        num_bigint::{BigInt, Sign},
    },
};

use super::{
    Call, Class, Constant, Env, Java, Method, Object, Try,
    enums::ENUM_METHODS,
    numbers::{NUMBER_METHODS, not_a_number, with_ascii_digits},
    ok, throw,
};

/// A scale or power beyond this would take minutes.
const MAX_SCALE: i64 = 100_000;
/// Enough digits to tell a quotient that ends from one that does not.
const EXACT_DIGITS: i64 = 200;
/// About 300,000 digits. Arithmetic cannot be interrupted, and takes seconds on longer numbers.
const MAX_BITS: u64 = 1 << 20;
const HALF_UP: i32 = 4;
const HALF_EVEN: i32 = 6;
const UNNECESSARY: i32 = 7;

/// It is kept as a decimal without a fraction.
struct Whole(BigDecimal);

impl Object for Whole {
    fn class(&self) -> &'static Class {
        &BIG_INTEGER
    }

    fn text(&self, _: &Env) -> String {
        self.0.to_plain_string()
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        Some(self.0.cmp(&other.get::<Self>()?.0))
    }

    fn hash_code(&self) -> i32 {
        low_bits(&self.0) as i32
    }

    fn owned_bytes(&self) -> usize {
        bytes(&self.0)
    }
}

pub(super) fn of(value: &Java) -> Option<&BigDecimal> {
    if let Java::Big(number) = value { Some(number) } else { value.get::<Whole>().map(|whole| &whole.0) }
}

fn integer_part(number: &BigDecimal) -> BigInt {
    number.with_scale(0).into_bigint_and_scale().0
}

pub(super) fn low_bits(number: &BigDecimal) -> i64 {
    let bits = integer_part(number).iter_u64_digits().next().unwrap_or_default() as i64;
    if number.is_negative() { bits.wrapping_neg() } else { bits }
}

pub(super) fn in_radix(number: &BigDecimal, radix: i32) -> String {
    integer_part(number).to_str_radix(if (2..=36).contains(&radix) { radix as u32 } else { 10 })
}

fn own<'a>(call: &Call<'a>) -> Try<&'a BigDecimal> {
    of(call.this).map_or_else(|| call.this.is_no("BigDecimal"), Ok)
}

pub(super) fn bytes(number: &BigDecimal) -> usize {
    size_of::<BigDecimal>() + number.as_bigint_and_scale().0.bits() as usize / 8
}

/// Each decimal takes over three bits once the number is added to another.
fn require_bounded(bits: u64, scale: i64) -> Try<()> {
    if bits > MAX_BITS || scale.unsigned_abs() > MAX_BITS / 3 {
        return throw("ArithmeticException", "the result would have more than 300,000 digits");
    }
    Ok(())
}

/// A result of the receiver's class, rounded by the `MathContext` that the call may have.
fn alike(call: &Call, number: BigDecimal) -> Try<Java> {
    let number = in_context(call, number)?;
    require_bounded(number.as_bigint_and_scale().0.bits(), number.fractional_digit_count())?;
    if matches!(call.this, Java::Big(_)) { ok(number) } else { whole(integer_part(&number)) }
}

fn whole(number: BigInt) -> Try<Java> {
    Ok(Java::object(Whole(number.into())))
}

pub(super) static CLASSES: &[&Class] = &[&BIG_DECIMAL, &BIG_INTEGER, &MATH_CONTEXT, &ROUNDING_MODE];

const ARITHMETIC: &[(&str, Method)] = &[
    ("add", |call| alike(call, decimal::add(own(call)?, call.big(0)?))),
    ("subtract", |call| alike(call, decimal::subtract(own(call)?, call.big(0)?))),
    ("multiply", |call| alike(call, decimal::multiply(own(call)?, call.big(0)?))),
    ("divide", divide),
    ("remainder", |call| alike(&Call { args: &[], ..*call }, remainder(call)?)),
    ("mod", |call| {
        if !call.big(0)?.is_positive() {
            return throw("ArithmeticException", "the modulus must be positive");
        }
        alike(
            call,
            remainder(call)
                .and_then(|rest| Ok(if rest.is_negative() { decimal::add(&rest, call.big(0)?) } else { rest }))?,
        )
    }),
    ("pow", power),
    ("round plus", |call| alike(call, own(call)?.clone())),
    ("negate", |call| alike(call, -own(call)?.clone())),
    ("abs", |call| alike(call, own(call)?.abs())),
    ("max", |call| alike(call, call.big(0)?.max(own(call)?).clone())),
    ("min", |call| alike(call, own(call)?.min(call.big(0)?).clone())),
    ("signum", |call| ok(own(call)?.cmp(&BigDecimal::zero()))),
    ("scale", |call| ok(own(call)?.fractional_digit_count() as i32)),
    ("precision", |call| ok(own(call)?.digits() as i32)),
    ("setScale", |call| rounded(own(call)?, scale(call, 0)?, mode(call, 1, UNNECESSARY)?).and_then(ok)),
    ("stripTrailingZeros", |call| ok(own(call)?.normalized())),
    ("movePointLeft", |call| moved(own(call)?, scale(call, 0)?)),
    ("movePointRight", |call| moved(own(call)?, -scale(call, 0)?)),
    ("toPlainString", |call| ok(own(call)?.to_plain_string())),
    ("toBigInteger", |call| whole(integer_part(own(call)?))),
    ("toByteArray", |call| ok(integer_part(own(call)?).to_signed_bytes_be())),
    ("toString", |call| {
        ok(if call.count() == 0 { call.this.text(call.env) } else { in_radix(own(call)?, call.int(0)?) })
    }),
];

const BIG: Class =
    Class { supertypes: &["Number", "Comparable"], methods: ARITHMETIC, inherited: NUMBER_METHODS, ..Class::EMPTY };

pub(super) static BIG_DECIMAL: Class = Class {
    name: "java.math.BigDecimal",
    new: Some(new_decimal),
    constants: &[
        ("ZERO", |_| ok(BigDecimal::from(0))),
        ("ONE", |_| ok(BigDecimal::from(1))),
        ("TEN", |_| ok(BigDecimal::from(10))),
        (
            "ROUND_UP ROUND_DOWN ROUND_CEILING ROUND_FLOOR ROUND_HALF_UP ROUND_HALF_DOWN ROUND_HALF_EVEN ROUND_UNNECESSARY",
            mode_number,
        ),
    ],
    statics: &[("valueOf", |call| match call.args {
        [Java::Double(number)] => big_number_from_double(*number).map_or_else(|| not_a_number("NaN"), ok),
        _ => ok(BigDecimal::new(call.long(0)?.into(), call.int_or(1, 0)?.into())),
    })],
    ..BIG
};

static BIG_INTEGER: Class = Class {
    name: "java.math.BigInteger",
    new: Some(new_integer),
    constants: &[("ZERO", |_| whole(0.into())), ("ONE", |_| whole(1.into())), ("TEN", |_| whole(10.into()))],
    statics: &[("valueOf", |call| whole(call.long(0)?.into()))],
    ..BIG
};

fn new_integer(call: &Call) -> Try<Java> {
    match call.args {
        [Java::Object(_)] if call.bytes(0)?.is_empty() => not_a_number(""),
        [Java::Object(_)] => whole(BigInt::from_signed_bytes_be(&call.bytes(0)?)),
        [_, Java::Object(_)] => {
            whole(BigInt::from_bytes_be(if call.int(0)? < 0 { Sign::Minus } else { Sign::Plus }, &call.bytes(1)?))
        }
        _ => {
            let text = call.text(0)?;
            let radix = call.int_or(1, 10)?;
            if text.contains('_') || !(2..=36).contains(&radix) {
                return not_a_number(&text);
            }
            let number = BigInt::parse_bytes(with_ascii_digits(&text).as_bytes(), radix as u32);
            number.map_or_else(|| not_a_number(&text), whole)
        }
    }
}

/// A count of digits, which is 0 for all, and a rounding mode.
struct MathContext {
    digits: i64,
    mode: i32,
}

impl Object for MathContext {
    fn class(&self) -> &'static Class {
        &MATH_CONTEXT
    }
}

static MATH_CONTEXT: Class = Class {
    name: "java.math.MathContext",
    new: Some(|call| context(call.position(0, MAX_SCALE as usize)? as i64, mode(call, 1, HALF_UP)?)),
    constants: &[
        ("UNLIMITED", |_| context(0, HALF_UP)),
        ("DECIMAL32", |_| context(7, HALF_EVEN)),
        ("DECIMAL64", |_| context(16, HALF_EVEN)),
        ("DECIMAL128", |_| context(34, HALF_EVEN)),
    ],
    ..Class::EMPTY
};

fn context(digits: i64, mode: i32) -> Try<Java> {
    Ok(Java::object(MathContext { digits, mode }))
}

fn context_of<'a>(call: &Call<'a>) -> Option<&'a MathContext> {
    call.args.last()?.get()
}

fn in_context(call: &Call, mut number: BigDecimal) -> Try<BigDecimal> {
    let Some(context) = context_of(call).filter(|context| context.digits > 0) else { return Ok(number) };
    // Rounding 999 up adds a digit, which the second turn takes off.
    while number.digits() as i64 > context.digits {
        let scale = number.fractional_digit_count() - (number.digits() as i64 - context.digits);
        number = rounded(&number, scale, context.mode)?;
    }
    Ok(number)
}

fn new_decimal(call: &Call) -> Try<Java> {
    let number = match call.args[..call.count() - usize::from(context_of(call).is_some())] {
        [Java::Double(number)] => {
            let exact = BigDecimal::from_f64(number).map_or_else(|| not_a_number("NaN"), Ok)?;
            if exact.is_integer() { exact.with_scale(0) } else { exact.normalized() }
        }
        [_] => parse(&call.text(0)?)?,
        [Java::Object(_), _] => BigDecimal::new(integer_part(call.big(0)?), scale(call, 1)?),
        _ => return call.unsupported(),
    };
    ok(in_context(call, number)?)
}

static ROUNDING_MODE: Class = Class {
    name: "java.math.RoundingMode",
    constants: &[("UP DOWN CEILING FLOOR HALF_UP HALF_DOWN HALF_EVEN UNNECESSARY", |call| {
        Constant::named(&ROUNDING_MODE, call.name)
    })],
    statics: &[("valueOf", |call| match call.arg(0)? {
        Java::Str(name) => Constant::named(&ROUNDING_MODE, name),
        _ => ok(Constant::at(&ROUNDING_MODE, mode(call, 0, 0)? as usize)),
    })],
    inherited: ENUM_METHODS,
    ..Class::EMPTY
};

/// `BigDecimal`'s own constants are the positions of those of `RoundingMode`.
fn mode_number(call: &Call) -> Try<Java> {
    let constant = Constant::named(&ROUNDING_MODE, call.name.trim_start_matches("ROUND_"))?;
    ok(constant.get::<Constant>().map(|constant| constant.ordinal))
}

/// A rounding mode's number, from an argument of either kind.
pub(super) fn mode(call: &Call, index: usize, default: i32) -> Try<i32> {
    if let Some(constant) = call.args.get(index).and_then(Java::get::<Constant>) {
        return Ok(constant.ordinal as i32);
    }
    match call.int_or(index, default)? {
        mode @ 0..=UNNECESSARY => Ok(mode),
        other => throw("IllegalArgumentException", format_args!("{other} is no rounding mode")),
    }
}

pub(super) fn rounded(number: &BigDecimal, scale: i64, mode: i32) -> Try<BigDecimal> {
    use RoundingMode::{Ceiling, Down, Floor, HalfDown, HalfEven, HalfUp, Up};
    match [Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven].get(mode as usize) {
        Some(&mode) => Ok(number.with_scale_round(scale, mode)),
        None if number.with_scale(scale) == *number => Ok(number.with_scale(scale)),
        None => throw("ArithmeticException", "the result has more decimals; give a scale and a rounding mode"),
    }
}

fn parse(text: &str) -> Try<BigDecimal> {
    with_ascii_digits(text)
        .parse()
        .ok()
        .filter(|number: &BigDecimal| !text.contains('_') && number.fractional_digit_count().abs() <= MAX_SCALE)
        .map_or_else(|| not_a_number(text), Ok)
}

fn scale(call: &Call, index: usize) -> Try<i64> {
    let scale = call.long(index)?;
    if scale.abs() > MAX_SCALE {
        throw("ArithmeticException", format_args!("a scale or power can be at most {MAX_SCALE}"))
    } else {
        Ok(scale)
    }
}

/// Its scale follows from the whole quotient. A `MathContext` limits that quotient, and rounds nothing.
fn remainder(call: &Call) -> Try<BigDecimal> {
    let dividend = own(call)?;
    let divisor = call.big(0)?;
    let Some(quotient) = decimal::quotient(dividend, divisor, 0) else {
        return throw("ArithmeticException", "division by zero");
    };
    let shortest = quotient.with_scale(0).normalized();
    if context_of(call).is_some_and(|context| (1..shortest.digits() as i64).contains(&context.digits)) {
        return throw("ArithmeticException", "the quotient has more digits than the context");
    }
    let quotient = with_natural_scale(&shortest, dividend, divisor);
    Ok(decimal::subtract(dividend, &decimal::multiply(&quotient, divisor)))
}

/// An exact quotient has the difference of the two scales, or more if it needs them.
fn with_natural_scale(quotient: &BigDecimal, dividend: &BigDecimal, divisor: &BigDecimal) -> BigDecimal {
    let natural_scale = dividend.fractional_digit_count() - divisor.fractional_digit_count();
    let shortest = quotient.normalized();
    let needed = if shortest.is_zero() { natural_scale } else { shortest.fractional_digit_count() };
    shortest.with_scale(needed.max(natural_scale))
}

fn power(call: &Call) -> Try<Java> {
    let (digits, decimals) = own(call)?.as_bigint_and_scale();
    let exponent = scale(call, 0)?;
    if exponent < 0 && context_of(call).is_none_or(|context| context.digits == 0) {
        return throw("ArithmeticException", "the exponent is negative");
    }
    let times = exponent.abs();
    require_bounded(digits.bits() * times as u64, decimals * times)?;
    let power = BigDecimal::new(digits.pow(times as u32), decimals * times);
    if exponent >= 0 {
        return alike(call, power);
    }
    divide(&Call { this: &BigDecimal::from(1).into(), args: &[power.into(), call.arg(1)?.clone()], ..*call })
}

fn moved(number: &BigDecimal, places: i64) -> Try<Java> {
    let (digits, scale) = number.as_bigint_and_exponent();
    ok(BigDecimal::new(digits, scale + places).with_scale((scale + places).max(0)))
}

fn divide(call: &Call) -> Try<Java> {
    let dividend = own(call)?;
    let divisor = call.big(0)?;
    let quotient = |scale, mode| {
        rounded(
            &decimal::quotient(dividend, divisor, scale)
                .map_or_else(|| throw("ArithmeticException", "division by zero"), Ok)?,
            scale,
            mode,
        )
    };
    let natural_scale = dividend.fractional_digit_count() - divisor.fractional_digit_count();
    let exact = |quotient: BigDecimal| with_natural_scale(&quotient, dividend, divisor);
    match call.count() {
        _ if !matches!(call.this, Java::Big(_)) => alike(call, quotient(0, 1)?),
        2 if let Some(context) = context_of(call).filter(|context| context.digits > 0) => {
            let scale = natural_scale + context.digits + divisor.digits() as i64;
            let long = decimal::quotient(dividend, divisor, scale);
            let long = long.map_or_else(|| throw("ArithmeticException", "division by zero"), Ok)?;
            let short = in_context(call, long.clone())?;
            ok(if short == long { in_context(call, exact(short))? } else { short })
        }
        count if count == 1 || context_of(call).is_some() => {
            ok(exact(quotient(natural_scale + EXACT_DIGITS, UNNECESSARY)?))
        }
        2 => quotient(dividend.fractional_digit_count(), mode(call, 1, UNNECESSARY)?).and_then(ok),
        _ => quotient(scale(call, 1)?, mode(call, 2, UNNECESSARY)?).and_then(ok),
    }
}
