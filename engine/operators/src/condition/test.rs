//! One comparison of a field with a constant or with another field.

use std::{cmp::Ordering, collections::HashSet};

use samovar_runtime::prelude::*;
use samovar_values::{
    BigDecimal,
    arrow_array::{Array, ArrowPrimitiveType, PrimitiveArray},
    arrow_buffer::{BooleanBuffer, BooleanBufferBuilder},
    compare_doubles,
};

use super::{Condition, Function};
use crate::{Pattern, PatternFlags, text::PlainText};

pub(super) struct Test {
    left: usize,
    right: Operand,
    check: Check,
    /// Kettle orders a text and a number as texts, so that 10 is less than 9. This orders them as numbers.
    as_numbers: Option<Comparator>,
    conventions: Conventions,
}

enum Operand {
    Constant(Value<'static>),
    Field(usize),
}

enum Check {
    Always(bool),
    Null(bool),
    /// Whether each of less, equal and greater passes, and whether a null on the left can.
    Order {
        comparator: Box<Comparator>,
        passes: [bool; 3],
        null_can_pass: bool,
    },
    /// The matcher is made once when the right side is a constant.
    Text {
        function: Function,
        left: Box<PlainText>,
        right: Box<PlainText>,
        matcher: Option<Matcher>,
    },
}

impl Test {
    pub fn new(condition: &Condition, layout: &Layout, conventions: &Conventions) -> Result<Self> {
        let test = |left, right, check| Self { left, right, check, as_numbers: None, conventions: conventions.clone() };
        let function = condition.function;
        let nothing = Operand::Constant(Value::Null);
        if function == Function::True || condition.left.is_empty() {
            return Ok(test(0, nothing, Check::Always(function == Function::True)));
        }
        let left = layout.index(&condition.left)?;
        if matches!(function, Function::IsNull | Function::IsNotNull) {
            return Ok(test(left, nothing, Check::Null(function == Function::IsNull)));
        }
        let (right_field, right) = right_side(condition, layout, conventions)?;
        let check = Check::new(function, &layout[left], (&right_field, &right), conventions)?;
        let is_order = matches!(function, Function::Less | Function::AtMost | Function::Greater | Function::AtLeast);
        let mut test = test(left, right, check);
        if is_order && layout[left].kind == Type::String && right_field.kind.is_numeric() {
            test.as_numbers =
                Some(Comparator::new(&Field::new(&right_field.name, Type::BigNumber), &right_field, conventions)?);
        }
        Ok(test)
    }

    pub fn evaluate(&self, batch: &Batch, open: &BooleanBuffer) -> Result<BooleanBuffer> {
        if let Check::Always(met) = self.check {
            return Ok(BooleanBuffer::collect_bool(batch.len(), |_| met));
        }
        let column = batch.column(self.left);
        if let Some(met) = self.on_numbers(column) {
            return Ok(met);
        }
        let mut met = BooleanBufferBuilder::new(batch.len());
        for (row, is_open) in open.iter().enumerate() {
            met.append(is_open && self.on_row(batch.row(row)).map_err(|error| error.at_row(row))?);
        }
        Ok(met.finish())
    }

    /// The fast path, for numbers and dates against a constant.
    fn on_numbers(&self, column: &Column) -> Option<BooleanBuffer> {
        let (Check::Order { passes, null_can_pass, .. }, Operand::Constant(constant)) = (&self.check, &self.right)
        else {
            return None;
        };
        let outcomes = (*passes, *null_can_pass && passes[0]);
        match (column, constant) {
            (Column::Integer(array), Value::Integer(right)) | (Column::Date(array), Value::Date(right)) => {
                Some(ordered(array, outcomes, |left| left.cmp(right)))
            }
            (Column::Number(array), Value::Number(right)) => {
                Some(ordered(array, outcomes, |left| compare_doubles(left, *right)))
            }
            (Column::Number(array), Value::Integer(right)) => {
                Some(ordered(array, outcomes, |left| compare_doubles(left, *right as f64)))
            }
            _ => None,
        }
    }

    /// None unless the left side is a text that holds a plain number.
    fn numeric_order(&self, left: &Value, right: &Value) -> Option<Ordering> {
        let comparator = self.as_numbers.as_ref()?;
        let text = left.as_str()?.trim();
        let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
        let number: BigDecimal = text.parse().ok().filter(|_| is_plain)?;
        comparator.compare(&number.into(), right).ok()
    }

    fn on_row(&self, row: Row) -> Result<bool> {
        let left = row.get(self.left);
        let right = match &self.right {
            Operand::Constant(value) => value.borrowed(),
            Operand::Field(index) => row.get(*index),
        };
        let is_null = self.conventions.is_null(&left);
        match &self.check {
            Check::Always(met) => Ok(*met),
            Check::Null(wanted) => Ok(is_null == *wanted),
            Check::Order { null_can_pass: false, .. } if is_null => Ok(false),
            Check::Order { comparator, passes, .. } => {
                let is_met = passes[rank(comparator.compare(&left, &right)?)];
                match self.numeric_order(&left, &right) {
                    Some(order) if passes[rank(order)] != is_met => {
                        let detail =
                            format_args!("the text [{}] is compared with a number", left.as_str().unwrap_or_default());
                        Ok(if self.conventions.policy.accepts(&departures::NARROW_OPERAND, detail) {
                            is_met
                        } else {
                            !is_met
                        })
                    }
                    _ => Ok(is_met),
                }
            }
            Check::Text { function: Function::Regexp | Function::Like, .. } if is_null => Ok(false),
            Check::Text { function, left: left_text, right: right_text, matcher } => {
                let Some(text) = left_text.text(&left) else { return Ok(false) };
                match matcher {
                    Some(matcher) => matcher.matches(&text),
                    None => Matcher::new(*function, right_text, &right)?.matches(&text),
                }
            }
        }
    }
}

fn right_side(condition: &Condition, layout: &Layout, conventions: &Conventions) -> Result<(Field, Operand)> {
    match condition.value.as_ref().map(|constant| constant.read(conventions)).transpose()? {
        Some((field, value)) if !value.is_null() || condition.right.is_empty() => Ok((field, Operand::Constant(value))),
        None if condition.right.is_empty() => {
            Err(Error::new(format_args!("the condition on [{}] has no field or value to compare with", condition.left)))
        }
        _ => layout
            .index(&condition.right)
            .map(|index| (layout[index].clone(), Operand::Field(index)))
            .map_err(Error::from),
    }
}

fn rank(order: Ordering) -> usize {
    (order as i8 + 1) as usize
}

fn ordered<T: ArrowPrimitiveType>(
    array: &PrimitiveArray<T>,
    (passes, null_passes): ([bool; 3], bool),
    compare: impl Fn(T::Native) -> Ordering,
) -> BooleanBuffer {
    let values = array.values();
    let met = BooleanBuffer::collect_bool(values.len(), |row| passes[rank(compare(values[row]))]);
    match array.nulls() {
        Some(valid) if null_passes => &met | &!valid.inner(),
        Some(valid) => &met & valid.inner(),
        None => met,
    }
}

impl Check {
    fn new(
        function: Function,
        left: &Field,
        (right, operand): (&Field, &Operand),
        conventions: &Conventions,
    ) -> Result<Self> {
        let passes = match function {
            Function::Equal => [false, true, false],
            Function::NotEqual => [true, false, true],
            Function::Less => [true, false, false],
            Function::AtMost => [true, true, false],
            Function::Greater => [false, false, true],
            Function::AtLeast => [false, true, true],
            _ => {
                let left = PlainText::new(left, conventions)?;
                let right = PlainText::new(right, conventions)?;
                let matcher = if let Operand::Constant(value) = operand {
                    Some(Matcher::new(function, &right, value)?)
                } else {
                    None
                };
                return Ok(Self::Text { function, left: left.into(), right: right.into(), matcher });
            }
        };
        let null_can_pass = conventions.kettle7 || !matches!(function, Function::Less | Function::AtMost);
        Ok(Self::Order { comparator: Comparator::new(left, right, conventions)?.into(), passes, null_can_pass })
    }
}

enum Matcher {
    Never,
    Pattern(Pattern),
    List(HashSet<String>),
    Contains(String),
    StartsWith(String),
    EndsWith(String),
}

impl Matcher {
    fn new(function: Function, formatter: &PlainText, right: &Value) -> Result<Self> {
        let Some(text) = formatter.text(right) else { return Ok(Self::Never) };
        let pattern = |source: &str| Pattern::whole(source, PatternFlags::default()).map(Self::Pattern);
        Ok(match function {
            Function::Regexp => pattern(&text)?,
            Function::Like => pattern(&text.replace('%', ".*").replace('?', "."))?,
            Function::InList => Self::List(list_items(&text)),
            Function::StartsWith => Self::StartsWith(text.into()),
            Function::EndsWith => Self::EndsWith(text.into()),
            _ => Self::Contains(text.into()),
        })
    }

    fn matches(&self, text: &str) -> Result<bool> {
        Ok(match self {
            Self::Never => false,
            Self::Pattern(pattern) => pattern.is_match(text)?,
            Self::List(items) => items.contains(text),
            Self::Contains(part) => text.contains(part),
            Self::StartsWith(start) => text.starts_with(start),
            Self::EndsWith(end) => !text.is_empty() && text.ends_with(end),
        })
    }
}

/// The texts between `;`. A `\` keeps the `;` after it, and is itself dropped.
fn list_items(list: &str) -> HashSet<String> {
    let mut previous = ';';
    let is_separator = |letter| std::mem::replace(&mut previous, letter) != '\\' && letter == ';';
    list.split_terminator(is_separator).map(|item| item.replace('\\', "")).collect()
}
