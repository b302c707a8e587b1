//! Rounding to some decimals, which goes by a number's decimal text and not by its binary value.

use samovar_runtime::{
    Scope,
    prelude::*,
    values::{
        BigDecimal, big_number_from_double, big_number_to_double,
        bigdecimal::{RoundingMode, Signed},
        cast,
    },
};

use super::{
    function::Function,
    operation::{Operand, Operation},
};

/// Kettle's own mode; the others are Java's.
pub const HALF_CEILING: i64 = -1;
const HALF_UP: i64 = 4;
const HALF_EVEN: i64 = 6;
const JAVA_MODES: [RoundingMode; 7] = {
    use RoundingMode::*;
    [Up, Down, Ceiling, Floor, HalfUp, HalfDown, HalfEven]
};
/// More decimals than this are refused, since they would only fill the memory with zeros.
const MAX_PLACES: i64 = 10_000;

pub fn operation(function: Function, kind: Type, scope: &Scope) -> Option<Operation> {
    let a = Operand::As(kind);
    let count = Operand::As(Type::Integer);
    let whole = |value: &Value| if let Value::Integer(value) = value { *value } else { 0 };
    let is_even = scope.variables().get("ROUND_2_MODE").is_some_and(|mode| mode == "ROUND_HALF_EVEN");
    let usual = if is_even { HALF_EVEN } else { HALF_CEILING };
    kind.is_numeric().then_some(())?;
    Some(match function {
        Function::RoundTo => Operation::on_values([a, count], kind, move |[a, b]| round(a, whole(&b), usual)),
        Function::RoundStd => Operation::on_values([a], kind, |[a]| round(a, 0, HALF_UP)),
        Function::RoundStdTo => Operation::on_values([a, count], kind, move |[a, b]| round(a, whole(&b), HALF_UP)),
        Function::RoundCustom => Operation::on_values([a, count], kind, move |[a, b]| round(a, 0, whole(&b))),
        Function::RoundCustomTo => {
            Operation::on_values([a, count, count], kind, move |[a, b, c]| round(a, whole(&b), whole(&c)))
        }
        _ => return None,
    })
}

fn round(value: Value, places: i64, mode: i64) -> Result<Value> {
    Ok(match value {
        Value::Number(number) => round_number(number, places, mode)?.into(),
        Value::BigNumber(number) => round_big_number(&number, places, mode)?.into(),
        Value::Integer(number) if places < 0 => {
            cast(&round_big_number(&number.into(), places, mode)?.into(), Type::Integer).unwrap_or_default()
        }
        other => other,
    })
}

fn round_number(number: f64, places: i64, mode: i64) -> Result<f64> {
    // Far from a tie the binary value decides as the text does, and is much faster.
    if (0..=9).contains(&places) && (mode == HALF_CEILING || (HALF_UP..=HALF_EVEN).contains(&mode)) {
        let power = 10f64.powi(places as i32);
        let scaled = number * power;
        if scaled.abs() < 1e11 && (scaled - scaled.round()).abs() < 0.499 {
            return Ok(scaled.round() / power + 0.0);
        }
    }
    let rounded = big_number_from_double(number).map(|exact| round_big_number(&exact, places, mode)).transpose()?;
    Ok(rounded.map_or(number, |rounded| big_number_to_double(&rounded)))
}

pub fn round_big_number(number: &BigDecimal, places: i64, mode: i64) -> Result<BigDecimal> {
    let mode = match mode {
        HALF_CEILING if number.is_negative() => RoundingMode::HalfDown,
        HALF_CEILING => RoundingMode::HalfUp,
        0..=HALF_EVEN => JAVA_MODES[mode as usize],
        _ => return Err(Error::new(format_args!("{mode} is not a rounding mode; they go from -1 to 6"))),
    };
    if !(-MAX_PLACES..=MAX_PLACES).contains(&places) {
        return Err(Error::new(format_args!("cannot round to {places} decimals; the limit is {MAX_PLACES}")));
    }
    Ok(number.with_scale_round(places, mode))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_way_rounds_as_the_text_does() {
        for number in (-3000..3000).map(|thousandths| f64::from(thousandths) / 1000.0) {
            let exact = round_big_number(&big_number_from_double(number).unwrap(), 2, HALF_CEILING).unwrap();
            assert_eq!(
                round_number(number, 2, HALF_CEILING).unwrap().to_bits(),
                big_number_to_double(&exact).to_bits()
            );
        }
        assert_eq!(round_number(1.005, 2, HALF_CEILING), Ok(1.01));
    }
}
