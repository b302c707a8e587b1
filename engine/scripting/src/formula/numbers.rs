//! Functions of numbers.

use samovar_operators::decimal;
use samovar_runtime::prelude::*;
use samovar_values::{
    BigDecimal,
    bigdecimal::{RoundingMode, Signed, Zero},
};

use super::{
    Arguments, Cell, Function,
    operators::{divide, settled},
};

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    ("VALUE", |all| Ok(all.number(0)?.into())),
    ("N", |all| match all.number(0) {
        Err(error) if error.departure().is_none() && !all.cells.is_empty() => Ok(0.into()),
        number => number.map(Cell::Number),
    }),
    ("ABS", |all| Ok(all.number(0)?.abs().into())),
    ("INT", |all| Ok(settled(all.number(0)?).with_scale_round(0, RoundingMode::Floor).into())),
    ("ROUND", |all| {
        Ok(all.number(0)?.with_scale_round(all.whole_or(1, 0)?.clamp(-1000, 1000), RoundingMode::HalfUp).into())
    }),
    ("EVEN", |all| away_to(all, 0)),
    ("ODD", |all| away_to(all, 1)),
    ("ISEVEN", |all| Ok(is_even(&all.number(0)?).into())),
    ("ISODD", |all| Ok((!is_even(&all.number(0)?)).into())),
    ("MOD", modulus),
    ("SUM", |all| Ok(sum(&numbers(all)?).into())),
    ("AVERAGE", |all| numbers(all).and_then(|numbers| divide(&sum(&numbers), &(numbers.len() as i64).into()))),
    ("MIN", |all| Ok(numbers(all)?.into_iter().min().unwrap_or_default().into())),
    ("MAX", |all| Ok(numbers(all)?.into_iter().max().unwrap_or_default().into())),
    ("VAR", variance),
    ("PI", |_| Cell::real(std::f64::consts::PI)),
    ("POWER", |all| Cell::real(all.real(0)?.powf(all.real(1)?))),
    ("SQRT", |all| Cell::real(all.real(0)?.sqrt())),
    ("EXP", |all| Cell::real(all.real(0)?.exp())),
    ("LN", |all| Cell::real(all.real(0)?.ln())),
    ("LOG10", |all| Cell::real(all.real(0)?.log10())),
    ("LOG", |all| Cell::real(all.real(0)?.log10() / if all.cells.len() > 1 { all.real(1)?.log10() } else { 1.0 })),
    ("SIN", |all| Cell::real(all.real(0)?.sin())),
    ("COS", |all| Cell::real(all.real(0)?.cos())),
    ("TAN", |all| Cell::real(all.real(0)?.tan())),
    ("ASIN", |all| Cell::real(all.real(0)?.asin())),
    ("ACOS", |all| Cell::real(all.real(0)?.acos())),
    ("ATAN", |all| Cell::real(all.real(0)?.atan())),
    ("ATAN2", |all| Cell::real(all.real(1)?.atan2(all.real(0)?))),
];

fn numbers(all: &Arguments) -> Result<Vec<BigDecimal>> {
    (0..all.cells.len()).map(|index| all.number(index)).collect()
}

fn sum(numbers: &[BigDecimal]) -> BigDecimal {
    numbers.iter().fold(BigDecimal::zero(), |sum, number| decimal::add(&sum, number))
}

/// Its fraction does not count.
fn is_even(number: &BigDecimal) -> bool {
    !number.with_scale(0).into_bigint_and_scale().0.bit(0)
}

/// The next whole number away from zero that leaves `rest` when halved.
fn away_to(all: &Arguments, rest: i64) -> Result<Cell> {
    let size = all.real(0)?.abs().ceil() as i64;
    Ok((size.saturating_add(i64::from(size % 2 != rest)) * if all.real(0)? < 0.0 { -1 } else { 1 }).into())
}

/// It has the divisor's sign.
fn modulus(all: &Arguments) -> Result<Cell> {
    let divisor = all.number(1)?;
    let rest = decimal::remainder(&all.number(0)?, &divisor).ok_or_else(|| Error::new("division by zero"))?;
    Ok(if !rest.is_zero() && rest.is_negative() != divisor.is_negative() {
        decimal::add(&rest, &divisor)
    } else {
        rest
    }
    .into())
}

/// A sample's.
fn variance(all: &Arguments) -> Result<Cell> {
    let numbers = numbers(all)?;
    let count = numbers.len() as i64;
    let squares = numbers.iter().map(BigDecimal::square).collect::<Vec<_>>();
    divide(&(sum(&squares) * BigDecimal::from(count) - sum(&numbers).square()), &(count * (count - 1)).into())
}
