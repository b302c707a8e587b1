//! The `Value` of Kettle 2, which is what a field is in the JavaScript step's compatibility mode. Its methods change it
//! in place, and return it.

use std::{cell::RefCell, cmp::Ordering};

use samovar_operators::{
    decimal,
    text::{self, utf16_len},
};
use samovar_runtime::prelude::*;
use samovar_values::{
    BigDecimal, Trim, big_number_from_double, big_number_text, big_number_to_double, bigdecimal::RoundingMode, cast,
    fold_case, is_true, java_double_text, java_round, loss_in_cast,
};

use super::rows::{position, type_number};
use crate::jdk::{
    Calendar, Call, Class, Date, Env, Java, Object, Style, Try, USUAL_DATE, USUAL_NUMBER, ok, substring, throw,
    with_ascii_digits,
};

const DATE_MASK: &str = "yyyy/MM/dd HH:mm:ss.SSS";

pub(crate) struct LegacyValue {
    field: RefCell<Field>,
    value: RefCell<Value<'static>>,
}

impl LegacyValue {
    pub fn of(field: &Field, value: Value) -> Java {
        let value = if value.as_str() == Some("") { Value::Null } else { value };
        Java::object(Self { field: field.clone().into(), value: value.into_owned().into() })
    }

    /// Its value in another type, which must hold it.
    pub fn converted(&self, kind: Type, env: &Env) -> Result<Value<'static>> {
        let converted = self.as_kind(kind, env);
        let value = self.value.borrow();
        let departure = match (&*value, kind) {
            (Value::String(text), _) if text.trim().is_empty() => None,
            (Value::String(text), Type::Integer) => whole_in(text).is_none().then_some(&departures::NOT_A_NUMBER),
            (Value::String(text), Type::Number) => text.trim().parse::<f64>().err().map(|_| &departures::NOT_A_NUMBER),
            (Value::Number(number), Type::Integer) if number.is_nan() => Some(&departures::NOT_A_NUMBER),
            _ if converted.is_null() && !value.is_null() => Some(&departures::NOT_A_NUMBER),
            _ => loss_in_cast(&value, &converted),
        };
        if let Some(departure) = departure {
            let shown = Java::from(value.borrowed()).text(env);
            let name = &self.field.borrow().name;
            env.scope.refuse(departure, Error::new(format_args!("[{name}] has [{shown:.200}], which is no {kind}")))?;
        }
        Ok(converted)
    }

    /// For a field that its variable fills.
    pub fn as_output(&self, kind: Type, env: &Env) -> Result<Value<'static>> {
        let wants_zero =
            || env.scope.accepts(&departures::NULL_AS_ZERO, format_args!("[{}] is null", self.field.borrow().name));
        Ok(match (self.converted(kind, env)?, kind) {
            (Value::Null, Type::Integer) if wants_zero() => Value::Integer(0),
            (Value::Null, Type::Number) if wants_zero() => Value::Number(0.0),
            (value, _) => value,
        })
    }

    /// Its value in another type, by the old rules: a text that does not fit is zero or null.
    fn as_kind(&self, kind: Type, env: &Env) -> Value<'static> {
        match (self.value.borrow().clone(), kind) {
            (value, kind) if value.is_null() || value.kind() == kind => value,
            (Value::Integer(number), Type::String) => number.to_string().into(),
            (Value::Number(number), Type::String) => java_double_text(number).into(),
            (Value::BigNumber(number), Type::String) => big_number_text(&number).into(),
            (Value::Boolean(flag), Type::String) => if flag { "Y" } else { "N" }.into(),
            (date @ Value::Date(_), Type::String) => env.format(&date, Style::mask(DATE_MASK)).ok().into(),
            (Value::String(text), Type::Integer) => whole_in(&text).unwrap_or(0).into(),
            (Value::String(text), Type::Number) => text.trim().parse::<f64>().unwrap_or(0.0).into(),
            (Value::String(text), Type::Boolean) => is_true(&text).into(),
            (Value::Number(number), Type::Boolean) => (number != 0.0).into(),
            (Value::BigNumber(number), Type::Boolean) => (number.abs() >= 1).into(),
            (value, kind) => {
                cast(&value, kind).or_else(|| env.convert(value, &Field::new("", kind)).ok()).unwrap_or_default()
            }
        }
    }

    fn kind(&self) -> Type {
        self.field.borrow().kind
    }

    fn set(&self, value: Value) {
        let kind = value.kind().or(self.kind());
        self.field.borrow_mut().kind = kind;
        self.value.replace(value.into_owned());
    }
}

fn whole_in(text: &str) -> Option<i64> {
    with_ascii_digits(text.trim()).parse().ok()
}

impl Object for LegacyValue {
    fn class(&self) -> &'static Class {
        &VALUE
    }

    /// Kettle pads these as it did for fixed-width files.
    fn text(&self, env: &Env) -> String {
        let Field { length, precision, .. } = *self.field.borrow();
        let signed = |digits: String| {
            env.format(&self.value.borrow(), Style::mask(&format!(" {digits};-{digits}"))).unwrap_or_default()
        };
        let zeros = |count: i32| "0".repeat(count.clamp(0, 1000) as usize);
        match &*self.value.borrow() {
            Value::Integer(_) => signed(zeros(length.max(1))),
            Value::Number(_) if length < 1 => signed("0.0########".into()),
            Value::Number(_) => signed(format!("{}.{}", zeros(length - precision.max(0)), zeros(precision))),
            Value::Boolean(flag) => flag.to_string(),
            _ => {
                let text = self.as_kind(Type::String, env).as_str().unwrap_or_default().to_owned();
                let padding = if self.kind() == Type::String && length < 1 << 20 {
                    (length.max(0) as usize).saturating_sub(utf16_len(&text))
                } else {
                    0
                };
                text + &" ".repeat(padding)
            }
        }
    }

    fn compare(&self, other: &Java) -> Option<Ordering> {
        Java::from(self.value.borrow().clone()).compare(&plain(other))
    }
}

/// The fields of the current row.
pub(crate) struct LegacyRow {
    pub layout: Layout,
    pub values: Vec<Java>,
}

impl Object for LegacyRow {
    fn class(&self) -> &'static Class {
        &ROW
    }
}

pub(super) static CLASSES: &[&Class] = &[&VALUE, &ROW];

static ROW: Class = Class {
    name: "org.pentaho.di.compatibility.Row",
    methods: &[
        ("size", |call| ok(call.own::<LegacyRow>()?.values.len())),
        ("getValue searchValue", |call| {
            call.own().and_then(|own: &LegacyRow| {
                ok(position(call, 0, &own.layout).ok().map(|index| own.values[index].clone()))
            })
        }),
        ("searchValueIndex", |call| {
            ok(call.own::<LegacyRow>()?.layout.find(&call.text(0)?).map_or(-1, |index| index as i32))
        }),
    ],
    ..Class::EMPTY
};

static VALUE: Class = Class {
    name: "org.pentaho.di.compatibility.Value",
    methods: &[
        ("getString", |call| get(call, Type::String, ())),
        ("getInteger", |call| get(call, Type::Integer, 0)),
        ("getNumber", |call| get(call, Type::Number, 0)),
        ("getBoolean", |call| get(call, Type::Boolean, false)),
        ("getDate", |call| get(call, Type::Date, ())),
        ("getBigNumber", |call| get(call, Type::BigNumber, ())),
        ("getBytes", |call| get(call, Type::Binary, ())),
        ("getStringLength", |call| ok(utf16_len(&string(call)?.unwrap_or_default()))),
        ("isNull", |call| ok(own(call)?.value.borrow().is_null())),
        ("isEmpty", |call| ok(string(call)?.is_none_or(|text| text.is_empty()))),
        ("isString isInteger isNumber isBigNumber isDate isBoolean isBinary", |call| {
            ok(own(call)?.kind().name() == &call.name[2..])
        }),
        ("isNumeric", |call| ok(own(call)?.kind().is_numeric())),
        ("getName", |call| ok(own(call)?.field.borrow().name.clone())),
        ("getLength", |call| ok(own(call)?.field.borrow().length)),
        ("getPrecision", |call| {
            let own = own(call)?;
            ok(if own.kind() == Type::Integer { 0 } else { own.field.borrow().precision })
        }),
        ("getType", |call| type_number(own(call)?.kind())),
        ("getTypeDesc", |call| ok(own(call)?.kind().name())),
        ("setLength", |call| ok(own(call)?.field.borrow_mut().length = call.int(0)?)),
        ("Clone clone", |call| Ok(LegacyValue::of(&own(call)?.field.borrow(), own(call)?.value.borrow().clone()))),
        ("setValue", |call| replace_value(call, plain(call.arg(0)?))),
        (
            "setNull",
            |call| if call.count() == 0 || call.flag(0) { replace_value(call, ()) } else { ok(call.this.clone()) },
        ),
        ("nvl", |call| {
            if own(call)?.value.borrow().is_null() {
                replace_value(call, plain(call.arg(0)?))
            } else {
                ok(call.this.clone())
            }
        }),
        ("equals", is_equal),
        ("isEqualTo", |call| {
            ok(own(call)?.as_kind(Type::String, call.env).as_str().map(str::to_lowercase)
                == Some(call.text(0)?.to_lowercase())
                || Java::from(own(call)?.as_kind(Type::Number, call.env)).double().unwrap_or(0.0)
                    == call.double(0).unwrap_or(f64::NAN))
        }),
        ("trim", |call| rewrite(call, |text| Ok(Trim::Both.apply(text).into()))),
        ("ltrim", |call| rewrite(call, |text| Ok(Trim::Left.apply(text).into()))),
        ("rtrim", |call| rewrite(call, |text| Ok(Trim::Right.apply(text).into()))),
        ("upper", |call| rewrite(call, |text| Ok(text.to_uppercase()))),
        ("lower", |call| rewrite(call, |text| Ok(text.to_lowercase()))),
        ("initcap", |call| rewrite(call, |own| Ok(text::rewritten(own, text::initial_capitals)))),
        ("replace", |call| rewrite(call, |text| Ok(text.replace(&*call.text(0)?, &call.arg(1)?.text(call.env))))),
        ("substr", |call| {
            rewrite(call, |text| {
                if call.long(0)? < 0 {
                    return Ok(text.into());
                }
                let end = call.int_or(1, -1)?;
                substring(text, call.long(0)?, (end >= 0).then_some(end.into()))
            })
        }),
        ("leftstr", |call| rewrite(call, |text| substring(text, 0, Some(call.long(0)?.min(utf16_len(text) as i64))))),
        ("rightstr", |call| {
            rewrite(call, |text| substring(text, (utf16_len(text) as i64 - call.long(0)?).max(0), None))
        }),
        ("lpad rpad", |call| rewrite(call, |text| pad(call, text))),
        ("length", |call| {
            replace_value(call, string(call)?.map_or(Java::Long(0), |text| Java::Double(utf16_len(&text) as f64)))
        }),
        ("str2num", |call| parse(call, Type::Number, USUAL_NUMBER)),
        ("str2dat", |call| parse(call, Type::Date, USUAL_DATE)),
        ("num2str", |call| format(call, Type::Number, USUAL_NUMBER)),
        ("dat2str", |call| format(call, Type::Date, USUAL_DATE)),
        ("plus minus multiply divide", calculate),
        ("abs", |call| match value(call)? {
            Value::Integer(number) => replace_value(call, number.wrapping_abs()),
            Value::BigNumber(number) => replace_value(call, number.abs()),
            _ => change_number(call, f64::abs),
        }),
        ("ceil", |call| change_number(call, f64::ceil)),
        ("floor", |call| change_number(call, f64::floor)),
        ("round", round),
        ("add_days", |call| shift(call, |calendar| calendar.add("DAY_OF_MONTH", call.int(0)?))),
        ("add_months", |call| shift(call, |calendar| calendar.add("MONTH", call.int(0)?))),
        ("first_day", |call| shift(call, |calendar| calendar.set("DAY_OF_MONTH", 1))),
        ("last_day", |call| shift(call, |calendar| calendar.set("DAY_OF_MONTH", calendar.civil().last_day_of_month()))),
    ],
    ..Class::EMPTY
};

fn own<'a>(call: &Call<'a>) -> Try<&'a LegacyValue> {
    call.own()
}

/// An argument, or what it holds if it is one of these.
fn plain(argument: &Java) -> Java {
    argument.get::<LegacyValue>().map_or_else(|| argument.clone(), |own| own.value.borrow().clone().into())
}

/// The other value is taken in this one's type. Texts are equal whatever their case and their last blanks.
fn is_equal(call: &Call) -> Try<Java> {
    let one = own(call)?;
    let other = call.object::<LegacyValue>(0)?;
    let kind = match one.kind() {
        Type::Integer | Type::Date if other.kind() != one.kind() => Type::Number,
        kind => kind,
    };
    let is_missing = |own: &LegacyValue| own.value.borrow().is_null() || own.value.borrow().as_str() == Some("");
    if is_missing(one) || is_missing(other) {
        return ok(is_missing(one) && is_missing(other));
    }
    let folded = |text: &str| Trim::Right.apply(text).chars().map(fold_case).collect::<String>();
    ok(match (one.as_kind(kind, call.env), other.as_kind(kind, call.env)) {
        (Value::String(one), Value::String(other)) => folded(&one) == folded(&other),
        (Value::Boolean(flag), Value::Null) => !flag,
        (one, other) => Java::from(one).compare(&other.into()) == Some(Ordering::Equal),
    })
}

fn get(call: &Call, kind: Type, for_null: impl Into<Java>) -> Try<Java> {
    Ok(Some(own(call)?.converted(kind, call.env)?).filter(|value| !value.is_null()).map_or(for_null.into(), Java::from))
}

fn string(call: &Call) -> Try<Option<String>> {
    Ok(own(call)?.as_kind(Type::String, call.env).as_str().map(str::to_owned))
}

fn number(call: &Call) -> Try<f64> {
    Ok(get(call, Type::Number, 0)?.double().unwrap_or_default())
}

fn replace_value(call: &Call, value: impl Into<Java>) -> Try<Java> {
    let value = value.into();
    own(call)?.set(value.to_value().map_or_else(|| value.is_no("value of a field"), Ok)?);
    Ok(call.this.clone())
}

fn rewrite(call: &Call, change: impl FnOnce(&str) -> Try<String>) -> Try<Java> {
    replace_value(call, string(call)?.map(|text| change(&text)).transpose()?)
}

/// A longer text is cut to the width, on the side of the padding.
fn pad(call: &Call, text: &str) -> Try<String> {
    let width = call.int(0)?.clamp(0, 1 << 24) as usize;
    let filler = call.optional_text(1)?.unwrap_or(" ".into());
    let padding = filler.repeat(width.saturating_sub(utf16_len(text)).div_ceil(utf16_len(&filler).max(1)));
    let padded = if call.name == "lpad" { padding + text } else { text.to_owned() + &padding };
    let length = utf16_len(&padded) as i64;
    let excess = if width == 0 { 0 } else { (length - width as i64).max(0) };
    if call.name == "lpad" { substring(&padded, excess, None) } else { substring(&padded, 0, Some(length - excess)) }
}

/// The arguments are the mask, and for numbers the decimal, grouping and currency symbols.
fn styled(call: &Call, kind: Type, usual: &str) -> Try<Field> {
    let text = |index| {
        call.optional_text(index)
            .map(|text| text.filter(|_| index == 0 || kind == Type::Number).unwrap_or_default().into_owned())
    };
    let field = Field {
        decimal: text(1)?,
        grouping: text(2)?,
        currency: text(3)?,
        lenient_dates: true,
        lenient_numbers: true,
        ..Field::new("", kind)
    };
    Ok(field.with_mask(call.optional_text(0)?.unwrap_or(usual.into())))
}

fn parse(call: &Call, kind: Type, usual: &str) -> Try<Java> {
    replace_value(
        call,
        Parser::new(&styled(call, kind, usual)?, call.env.conventions())?.parse(&string(call)?.unwrap_or_default())?,
    )
}

fn format(call: &Call, kind: Type, usual: &str) -> Try<Java> {
    replace_value(
        call,
        Formatter::new(&styled(call, kind, usual)?, call.env.conventions())?
            .text(&own(call)?.converted(kind, call.env)?),
    )
}

fn value(call: &Call) -> Try<Value<'static>> {
    Ok(own(call)?.value.borrow().clone())
}

/// Null stays null, and any other value becomes a Number.
fn change_number(call: &Call, change: impl FnOnce(f64) -> f64) -> Try<Java> {
    if value(call)?.is_null() { ok(call.this.clone()) } else { replace_value(call, change(number(call)?)) }
}

/// Halves go up to a whole number, and to the even digit when decimals are given.
fn round(call: &Call) -> Try<Java> {
    if call.count() == 0 {
        return change_number(call, |number| java_round(number) as f64);
    }
    let decimals = call.int(0)?.clamp(-1000, 1000).into();
    let rounded = |number: BigDecimal| number.with_scale_round(decimals, RoundingMode::HalfEven);
    match value(call)? {
        Value::BigNumber(number) => replace_value(call, rounded(number)),
        _ => change_number(call, |number| {
            big_number_from_double(number).map_or(number, |exact| big_number_to_double(&rounded(exact)))
        }),
    }
}

/// A product has the wider type of the two, and any other result the receiver's. Null counts as 0 in a sum, and makes a
/// product or a quotient null.
fn calculate(call: &Call) -> Try<Java> {
    let operand = plain(call.arg(0)?);
    let operand = operand.to_value().map_or_else(|| operand.is_no("value of a field"), Ok)?.into_owned();
    let own = own(call)?;
    let adds = matches!(call.name, "plus" | "minus");
    if call.name == "plus" && matches!(own.kind(), Type::Integer | Type::Number) && value(call)?.is_null() {
        own.set(if own.kind() == Type::Integer { Value::Integer(0) } else { Value::Number(0.0) });
    }
    if value(call)?.is_null() || operand.is_null() {
        return if adds { ok(call.this.clone()) } else { replace_value(call, ()) };
    }
    let kind = match (call.name, own.kind(), operand.kind()) {
        ("multiply", Type::Integer | Type::Number, wider @ (Type::Number | Type::BigNumber)) => wider,
        (_, kind, _) => kind,
    };
    let other = LegacyValue { field: Field::new("", operand.kind()).into(), value: operand.into() };
    let result = match (own.converted(kind, call.env)?, other.converted(kind, call.env)?, call.name) {
        (Value::String(one), Value::String(two), "plus") => Some(Java::from(one.into_owned() + &two)),
        (Value::Integer(one), Value::Integer(two), "plus") => one.checked_add(two).map(Java::Long),
        (Value::Integer(one), Value::Integer(two), "minus") => one.checked_sub(two).map(Java::Long),
        (Value::Integer(one), Value::Integer(two), "multiply") => one.checked_mul(two).map(Java::Long),
        (Value::Integer(one), Value::Integer(two), _) => one.checked_div(two).map(Java::Long),
        (Value::Number(one), Value::Number(two), "plus") => Some((one + two).into()),
        (Value::Number(one), Value::Number(two), "minus") => Some((one - two).into()),
        (Value::Number(one), Value::Number(two), "multiply") => Some((one * two).into()),
        (Value::Number(one), Value::Number(two), _) => Some((one / two).into()),
        (Value::BigNumber(one), Value::BigNumber(two), "plus") => Some(decimal::add(&one, &two).into()),
        (Value::BigNumber(one), Value::BigNumber(two), "minus") => Some(decimal::subtract(&one, &two).into()),
        (Value::BigNumber(one), Value::BigNumber(two), "multiply") => Some(decimal::multiply(&one, &two).into()),
        (Value::BigNumber(one), Value::BigNumber(two), _) => {
            let scale = one.fractional_digit_count();
            decimal::quotient(&one, &two, scale).map(|long| long.with_scale_round(scale, RoundingMode::HalfUp).into())
        }
        _ => None,
    };
    match result {
        Some(result) => replace_value(call, result),
        None => throw("ArithmeticException", format_args!("{} has no {kind} result for these values", call.name)),
    }
}

fn shift(call: &Call, change: impl FnOnce(&Calendar) -> Try<()>) -> Try<Java> {
    let Value::Date(millis) = own(call)?.converted(Type::Date, call.env)? else { return ok(call.this.clone()) };
    let calendar = Calendar::at(millis, call.env);
    change(&calendar).and_then(|()| replace_value(call, Date::at(calendar.millis())))
}
