//! Arithmetic, in one type for all operands.

use samovar_operators::decimal::{add, divide, multiply, remainder, subtract};
use samovar_runtime::{
    prelude::*,
    values::{BigDecimal, big_number_from_double, big_number_to_double, bigdecimal::RoundingMode, java_round},
};

use super::{
    function::Function,
    operation::{Operand, Operation, division_by_zero},
};

/// A text repeated beyond this many bytes is refused.
const MAX_REPEATED_BYTES: usize = 64 << 20;

/// None for a function that is not arithmetic, or that has no meaning for these types.
pub fn operation(function: Function, a: Type, b: Type, cx: &Context) -> Option<Operation> {
    use Function::*;
    let text = Operand::As(Type::String);
    let truth = Operand::As(Type::Boolean);
    let any_true = |values: &[Value]| Ok(values.contains(&true.into()).into());
    Some(match (function, a) {
        (Add, Type::String) => Operation::on_texts(text, a, |texts: [&str; 2]| Ok(texts.concat().into())),
        (Add3, Type::String) => Operation::on_texts(text, a, |texts: [&str; 3]| Ok(texts.concat().into())),
        (Add, Type::Boolean) => Operation::on_values([truth; 2], a, move |values| any_true(&values)),
        (Add3, Type::Boolean) => Operation::on_values([truth; 3], a, move |values| any_true(&values)),
        (Multiply, Type::String) if b.is_numeric() => repetition([text, Operand::As(Type::Integer)]),
        (Multiply, _) if a.is_numeric() && b == Type::String => repetition([Operand::As(Type::Integer), text]),
        (_, Type::Number) => on_numbers(function)?,
        (_, Type::BigNumber) => on_big_numbers(function)?,
        (_, Type::Integer) | (Subtract, _) => on_integers(function, cx)?,
        _ => return Option::None,
    })
}

fn repetition(operands: [Operand; 2]) -> Operation {
    Operation::on_values(operands, Type::String, |values| {
        let ([Value::String(text), Value::Integer(times)] | [Value::Integer(times), Value::String(text)]) = values
        else {
            return Ok(Value::Null);
        };
        let times = usize::try_from(times).unwrap_or(1);
        if text.len().saturating_mul(times) > MAX_REPEATED_BYTES {
            return Err(Error::new(format_args!(
                "a text repeated {times} times would exceed {} MiB",
                MAX_REPEATED_BYTES >> 20
            )));
        }
        Ok(text.repeat(times).into())
    })
}

fn on_numbers(function: Function) -> Option<Operation> {
    use Function::*;
    Some(match function {
        Add => Operation::on_numbers(|[a, b]| a + b),
        Add3 => Operation::on_numbers(|[a, b, c]| a + b + c),
        Subtract => Operation::on_numbers(|[a, b]| a - b),
        Multiply => Operation::on_numbers(|[a, b]| a * b),
        Divide => Operation::on_numbers(|[a, b]| a / b),
        Remainder => Operation::on_numbers(|[a, b]| a % b),
        Square => Operation::on_numbers(|[a]| a * a),
        SquareRoot => Operation::on_numbers(|[a]| a.sqrt()),
        Percent => Operation::on_numbers(|[a, b]| 100.0 * a / b),
        MinusPercent => Operation::on_numbers(|[a, b]| a - a * b / 100.0),
        PlusPercent => Operation::on_numbers(|[a, b]| a + a * b / 100.0),
        AddProduct => Operation::on_numbers(|[a, b, c]| a + b * c),
        Hypotenuse => Operation::on_numbers(|[a, b]| (a * a + b * b).sqrt()),
        Abs => Operation::on_numbers(|[a]| a.abs()),
        // A Number that is beyond the Integers is whole already.
        Round => Operation::on_numbers(|[a]| if a.abs() < i64::MAX as f64 { java_round(a) as f64 } else { a }),
        Ceil => Operation::on_numbers(|[a]| a.ceil()),
        Floor => Operation::on_numbers(|[a]| a.floor()),
        _ => return Option::None,
    })
}

/// `work` has room for any product of two Integers, and gives none for a division by zero.
fn integers<const N: usize>(
    cx: &Context,
    work: impl Fn([i128; N]) -> Option<i128> + Send + Sync + 'static,
) -> Operation {
    let warnings = cx.warnings().clone();
    Operation::try_on_integers([Type::Integer; N], Type::Integer, move |operands| {
        let exact = work(operands.map(i128::from)).ok_or_else(division_by_zero)?;
        if i64::try_from(exact).is_err() {
            warnings.refuse(&departures::INTEGER_OVERFLOW, Error::new(format_args!("the result is {exact}")))?;
        }
        // Java keeps the low 64 bits.
        Ok(exact as i64)
    })
}

fn on_integers(function: Function, cx: &Context) -> Option<Operation> {
    use Function::*;
    Some(match function {
        Add => integers(cx, |[a, b]| Some(a + b)),
        Add3 => integers(cx, |[a, b, c]| Some(a + b + c)),
        Subtract => integers(cx, |[a, b]| Some(a - b)),
        Multiply => integers(cx, |[a, b]| Some(a * b)),
        Divide => integers(cx, |[a, b]| a.checked_div(b)),
        Remainder => integers(cx, |[a, b]| a.checked_rem(b)),
        Square => integers(cx, |[a]| Some(a * a)),
        SquareRoot => integers(cx, |[a]| Some(java_round((a as f64).sqrt()).into())),
        Percent => integers(cx, |[a, b]| (a * 100).checked_div(b)),
        MinusPercent => integers(cx, |[a, b]| Some(a - a * b / 100)),
        PlusPercent => integers(cx, |[a, b]| Some(a + a * b / 100)),
        AddProduct => integers(cx, |[a, b, c]| Some(a + b * c)),
        Hypotenuse => integers(cx, |[a, b]| Some(java_round((a as f64).hypot(b as f64)).into())),
        Abs => integers(cx, |[a]| Some(a.abs())),
        Round | Ceil | Floor => integers(cx, |[a]| Some(a)),
        _ => return Option::None,
    })
}

fn big_numbers<const N: usize>(
    work: impl Fn([&BigDecimal; N]) -> Result<BigDecimal> + Send + Sync + 'static,
) -> Operation {
    Operation::on_values([Operand::As(Type::BigNumber); N], Type::BigNumber, move |values| {
        let numbers = values.each_ref().map(|value| match value {
            Value::BigNumber(number) => number,
            _ => unreachable!("operands are converted first"),
        });
        work(numbers).map(Value::from)
    })
}

fn on_big_numbers(function: Function) -> Option<Operation> {
    use Function::*;
    let quotient = |a: &BigDecimal, b: &BigDecimal| divide(a, b).ok_or_else(division_by_zero);
    let share = move |a: &BigDecimal, b: &BigDecimal| quotient(&multiply(a, b), &100.into());
    let root = |square: f64| {
        big_number_from_double(square.sqrt()).ok_or_else(|| Error::new(format_args!("{square} has no square root")))
    };
    Some(match function {
        Add => big_numbers(|[a, b]| Ok(add(a, b))),
        Add3 => big_numbers(|[a, b, c]| Ok(add(&add(a, b), c))),
        Subtract => big_numbers(|[a, b]| Ok(subtract(a, b))),
        Multiply => big_numbers(|[a, b]| Ok(multiply(a, b))),
        Divide => big_numbers(move |[a, b]| quotient(a, b)),
        Remainder => big_numbers(|[a, b]| remainder(a, b).ok_or_else(division_by_zero)),
        Square => big_numbers(|[a]| Ok(multiply(a, a))),
        SquareRoot => big_numbers(move |[a]| root(big_number_to_double(a))),
        Percent => big_numbers(move |[a, b]| quotient(&multiply(a, &100.into()), b)),
        MinusPercent => big_numbers(move |[a, b]| Ok(subtract(a, &share(a, b)?))),
        PlusPercent => big_numbers(move |[a, b]| Ok(add(a, &share(a, b)?))),
        AddProduct => big_numbers(|[a, b, c]| Ok(add(a, &multiply(b, c)))),
        Hypotenuse => {
            big_numbers(move |[a, b]| root(big_number_to_double(a).powi(2) + big_number_to_double(b).powi(2)))
        }
        Abs => big_numbers(|[a]| Ok(a.abs())),
        Round => big_numbers(|[a]| super::rounding::round_big_number(a, 0, super::rounding::HALF_CEILING)),
        Ceil => big_numbers(|[a]| Ok(a.with_scale_round(0, RoundingMode::Ceiling))),
        Floor => big_numbers(|[a]| Ok(a.with_scale_round(0, RoundingMode::Floor))),
        _ => return Option::None,
    })
}
