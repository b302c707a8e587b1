//! Arithmetic on BigNumbers, with the scales that Java gives its results.

use samovar_values::{
    BigDecimal,
    bigdecimal::{RoundingMode, Signed, Zero, num_bigint::BigInt},
};

/// Kettle's precision for a quotient.
const QUOTIENT_DIGITS: u64 = 16;

fn aligned(left: &BigDecimal, right: &BigDecimal) -> (BigInt, BigInt, i64) {
    let scale = left.fractional_digit_count().max(right.fractional_digit_count());
    (left.with_scale(scale).into_bigint_and_scale().0, right.with_scale(scale).into_bigint_and_scale().0, scale)
}

pub fn add(left: &BigDecimal, right: &BigDecimal) -> BigDecimal {
    let (left, right, scale) = aligned(left, right);
    BigDecimal::new(left + right, scale)
}

pub fn subtract(left: &BigDecimal, right: &BigDecimal) -> BigDecimal {
    add(left, &-right)
}

pub fn multiply(left: &BigDecimal, right: &BigDecimal) -> BigDecimal {
    let (left, left_scale) = left.as_bigint_and_scale();
    let (right, right_scale) = right.as_bigint_and_scale();
    BigDecimal::new(&*left * &*right, left_scale + right_scale)
}

/// None for a divisor of zero.
pub fn remainder(left: &BigDecimal, right: &BigDecimal) -> Option<BigDecimal> {
    let (left, right, scale) = aligned(left, right);
    (!right.is_zero()).then(|| BigDecimal::new(left % right, scale))
}

/// Rounded to 16 digits, or to as many as both operands have if either has more. None for a divisor of zero.
pub fn divide(left: &BigDecimal, right: &BigDecimal) -> Option<BigDecimal> {
    let is_long = left.digits().max(right.digits()) > QUOTIENT_DIGITS;
    let precision = if is_long { left.digits() + right.digits() } else { QUOTIENT_DIGITS };
    let (dividend, left_scale) = left.as_bigint_and_scale();
    let (divisor, right_scale) = right.as_bigint_and_scale();
    if divisor.is_zero() {
        return None;
    }
    let natural_scale = left_scale - right_scale;
    let extra = precision + right.digits() + 1;
    let dividend = &*dividend * BigInt::from(10).pow(extra as u32);
    let mut digits = &dividend / &*divisor;
    let mut scale = natural_scale + extra as i64;
    if (dividend % &*divisor).is_zero() {
        while scale > natural_scale && (&digits % 10u8).is_zero() {
            digits /= 10;
            scale -= 1;
        }
    } else {
        // One more digit that is not zero keeps an endless quotient from looking like a tie.
        digits = &digits * 10 + BigInt::from_biguint(digits.sign(), 1u8.into());
        scale += 1;
    }
    let quotient = BigDecimal::new(digits, scale);
    let excess = quotient.digits().saturating_sub(precision) as i64;
    Some(quotient.with_scale_round(scale - excess, RoundingMode::HalfEven))
}

/// A quotient that rounds to `scale` as the exact one does: it has more digits, of which the last is not zero if
/// anything was left over. None for a divisor of zero.
pub fn quotient(left: &BigDecimal, right: &BigDecimal, scale: i64) -> Option<BigDecimal> {
    let (dividend, divisor, _) = aligned(left, right);
    let decimals = scale.max(0) + 1;
    let dividend = Some(dividend * BigInt::from(10).pow(decimals as u32)).filter(|_| !divisor.is_zero())?;
    let sticky = (&dividend % &divisor).signum() * divisor.signum();
    Some(BigDecimal::new(dividend / divisor * 10 + sticky, decimals + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn number(text: &str) -> BigDecimal {
        text.parse().unwrap()
    }

    #[test]
    fn long_operands_lose_no_digits() {
        let product = multiply(&number("12345678901234567890.12"), &number("1000.5"));
        assert_eq!(product, number("12351851740685185174065.06"));
        assert_eq!(divide(&number("99999999999999999999"), &number("2")), Some(number("49999999999999999999.5")));
    }

    #[test]
    fn quotients_have_javas_scale() {
        let quotient = |left, right| divide(&number(left), &number(right)).unwrap().to_plain_string();
        assert_eq!(
            [quotient("-200", "3"), quotient("1.00", "2"), quotient("0", "5")],
            ["-66.66666666666667", "0.50", "0"]
        );
    }
}
