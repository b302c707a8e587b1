//! JavaScript's operators and methods, for those values that need none of its conversions.

use bumpalo::Bump;

use super::{
    held::{
        Held, PLAIN_WHOLE,
        Plain::{self, Bool, Null, Number, Text},
    },
    parse::{Member, Operator},
};

#[inline]
pub(super) fn binary<'a>(operator: Operator, left: Held<'a>, right: Held<'a>, arena: &'a Bump) -> Option<Plain<'a>> {
    match (operator, left.plain, right.plain) {
        (Operator::Equal | Operator::Unequal, ..) => {
            Some(Bool(are_equal(left, right)? == (operator == Operator::Equal)))
        }
        (Operator::Add, one @ Text(_), other) | (Operator::Add, one, other @ Text(_)) => {
            Some(Text(joined(one.text(arena)?, other.text(arena)?, arena)))
        }
        (_, left, right) => of_numbers(operator, number(left)?, number(right)?),
    }
}

fn joined<'a>(one: &str, other: &str, arena: &'a Bump) -> &'a str {
    let mut both = bumpalo::collections::String::with_capacity_in(one.len() + other.len(), arena);
    both.push_str(one);
    both.push_str(other);
    both.into_bump_str()
}

fn number(plain: Plain) -> Option<f64> {
    match plain {
        Number(number) => Some(number),
        Null => Some(0.0),
        _ => None,
    }
}

fn are_equal(left: Held, right: Held) -> Option<bool> {
    match (left.plain, right.plain) {
        (Null, other) | (other, Null) => Some(matches!(other, Null)),
        // Two objects are equal only when they are one.
        _ if left.is_object && right.is_object => None,
        (Number(left), Number(right)) => Some(left == right),
        (Text(left), Text(right)) => Some(left == right),
        (Bool(left), Bool(right)) => Some(left == right),
        _ => None,
    }
}

#[inline]
fn of_numbers(operator: Operator, left: f64, right: f64) -> Option<Plain<'static>> {
    Some(match operator {
        Operator::AtMost => Bool(left <= right),
        Operator::AtLeast => Bool(left >= right),
        Operator::Less => Bool(left < right),
        Operator::Greater => Bool(left > right),
        Operator::Add => Number(left + right),
        Operator::Subtract => Number(left - right),
        Operator::Multiply => Number(left * right),
        Operator::Divide => Number(left / right),
        Operator::Remainder => Number(left % right),
        Operator::Or | Operator::And | Operator::Equal | Operator::Unequal => return None,
    })
}

pub(super) fn member<'a>(member: Member, operands: &[Plain<'a>], arena: &'a Bump) -> Option<Plain<'a>> {
    match (member, operands) {
        (Member::Floor, [Number(number)]) => Some(Number(number.floor())),
        (Member::Ceil, [Number(number)]) => Some(Number(number.ceil())),
        (Member::Abs, [Number(number)]) => Some(Number(number.abs())),
        (Member::Round, [Number(number)]) if (0.5..PLAIN_WHOLE).contains(&number.abs()) && *number != -0.5 => {
            Some(Number((number + 0.5).floor()))
        }
        // JavaScript counts in UTF-16, where only these characters are one unit each.
        (_, [Text(own), rest @ ..]) if own.is_ascii() || own.bytes().all(|byte| byte < 0xf0) => {
            of_text(member, own, rest, arena)
        }
        _ => None,
    }
}

fn of_text<'a>(member: Member, own: &'a str, arguments: &[Plain], arena: &'a Bump) -> Option<Plain<'a>> {
    let byte_of = |place: f64| own.char_indices().nth(place as usize).map_or(own.len(), |(byte, _)| byte);
    let has_plain_case = || own.chars().all(|letter| letter.is_ascii() || ('\u{3000}'..='\u{9fff}').contains(&letter));
    let changed = |change: fn(&mut str)| {
        let copy = arena.alloc_str(own);
        change(copy);
        Text(copy)
    };
    Some(match (member, arguments) {
        (Member::Length, []) => Number(own.chars().count() as f64),
        (Member::Upper, []) if has_plain_case() => changed(str::make_ascii_uppercase),
        (Member::Lower, []) if has_plain_case() => changed(str::make_ascii_lowercase),
        (Member::Substring, &[Number(start)]) => Text(&own[byte_of(start)..]),
        (Member::Substring, &[Number(start), Number(end)]) => Text(own.get(byte_of(start)..byte_of(end))?),
        (Member::IndexOf, [Text(part)]) => Number(own.find(part).map_or(-1.0, |at| own[..at].chars().count() as f64)),
        (Member::Equals, [Text(other)]) => Bool(own == *other),
        _ => return None,
    })
}
