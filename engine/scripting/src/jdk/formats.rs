//! `SimpleDateFormat` and `DecimalFormat`, on the masks that fields use.

use std::cell::{Cell, RefCell};

use samovar_values::{BigDecimal, Type, Value, bigdecimal::FromPrimitive};

use super::{
    Call, Class, Date, Java, Object, Style, Thrown, Try,
    dates::{LocaleName, ZoneName},
    decimals, ok, throw,
};

pub(crate) const USUAL_DATE: &str = "M/d/yy h:mm a";
pub(crate) const USUAL_NUMBER: &str = "#,##0.###";

/// Java 8's full, long, medium and short dates, by language.
const DATE_STYLES: &[(&str, [&str; 4])] = &[
    ("en", ["EEEE, MMMM d, yyyy", "MMMM d, yyyy", "MMM d, yyyy", "M/d/yy"]),
    ("zh", ["yyyy'年'M'月'd'日' EEEE", "yyyy'年'M'月'd'日'", "yyyy-M-d", "yy-M-d"]),
    ("de", ["EEEE, d. MMMM yyyy", "d. MMMM yyyy", "dd.MM.yyyy", "dd.MM.yy"]),
    ("fr", ["EEEE d MMMM yyyy", "d MMMM yyyy", "d MMM yyyy", "dd/MM/yy"]),
    ("it", ["EEEE d MMMM yyyy", "d MMMM yyyy", "d-MMM-yyyy", "dd/MM/yy"]),
    ("nl", ["EEEE d MMMM yyyy", "d MMMM yyyy", "d-MMM-yyyy", "d-M-yy"]),
    ("es", ["EEEE d' de 'MMMM' de 'yyyy", "d' de 'MMMM' de 'yyyy", "dd-MMM-yyyy", "d/MM/yy"]),
    ("pt_BR", ["EEEE, d' de 'MMMM' de 'yyyy", "d' de 'MMMM' de 'yyyy", "dd/MM/yyyy", "dd/MM/yy"]),
];

/// Java 8's times in the same styles.
const TIME_STYLES: &[(&str, [&str; 4])] = &[
    ("en", ["h:mm:ss a z", "h:mm:ss a z", "h:mm:ss a", "h:mm a"]),
    ("zh", ["ahh'时'mm'分'ss'秒' z", "ahh'时'mm'分'ss'秒'", "H:mm:ss", "ah:mm"]),
    ("de", ["HH:mm' Uhr 'z", "HH:mm:ss z", "HH:mm:ss", "HH:mm"]),
    ("fr", ["HH' h 'mm z", "HH:mm:ss z", "HH:mm:ss", "HH:mm"]),
];

struct Format {
    kind: Type,
    style: RefCell<Style<String>>,
    /// Other than to the even digit.
    rounding: Cell<Option<i32>>,
}

impl Object for Format {
    fn class(&self) -> &'static Class {
        if self.kind == Type::Date { &DATE_FORMAT } else { &NUMBER_FORMAT }
    }
}

pub(super) static CLASSES: &[&Class] = &[&DATE_FORMAT, &NUMBER_FORMAT, &DATATYPE_CONVERTER];

static DATE_FORMAT: Class = Class {
    name: "java.text.SimpleDateFormat",
    aliases: &["java.text.DateFormat"],
    new: Some(|call| new_format(call, Type::Date, &call.optional_text(0)?.unwrap_or(USUAL_DATE.into()))),
    constants: &[("FULL", |_| ok(0)), ("LONG", |_| ok(1)), ("MEDIUM DEFAULT", |_| ok(2)), ("SHORT", |_| ok(3))],
    statics: &[("getDateInstance getTimeInstance getDateTimeInstance", date_instance)],
    methods: &[
        ("format", |call| format(call, &Value::Date(call.arg(0)?.long().map_or_else(|| call.millis(0), Ok)?))),
        ("parse parseObject", parse),
        ("applyPattern", |call| change(call, |style| Ok(style.mask = call.text(0)?.into()))),
        ("toPattern", |call| ok(call.own::<Format>()?.style.borrow().mask.clone())),
        ("setLenient", |call| change(call, |style| Ok(style.is_strict = !call.flag(0)))),
        ("setTimeZone", |call| change(call, |style| Ok(style.zone.clone_from(&call.object::<ZoneName>(0)?.0)))),
    ],
    ..Class::EMPTY
};

static NUMBER_FORMAT: Class = Class {
    name: "java.text.DecimalFormat",
    aliases: &["java.text.NumberFormat"],
    new: Some(|call| new_format(call, Type::Number, &call.optional_text(0)?.unwrap_or(USUAL_NUMBER.into()))),
    statics: &[("getInstance getNumberInstance", |call| new_format(call, Type::Number, USUAL_NUMBER))],
    methods: &[
        ("format", format_number),
        ("parse", |call| {
            parse(call).map(|number| {
                number.long().filter(|&whole| Some(whole as f64) == number.double()).map_or(number, Java::Long)
            })
        }),
        ("applyPattern", |call| change(call, |style| Ok(style.mask = call.text(0)?.into()))),
        ("setRoundingMode", |call| ok(call.own::<Format>()?.rounding.set(Some(decimals::mode(call, 0, 0)?)))),
    ],
    ..Class::EMPTY
};

static DATATYPE_CONVERTER: Class = Class {
    name: "javax.xml.bind.DatatypeConverter",
    statics: &[
        ("parseDateTime parseDate", parse_xml_time),
        ("printHexBinary", |call| ok(hex::encode_upper(call.bytes(0)?))),
        ("printBase64Binary", super::codecs::encode_base64_text),
        ("parseBase64Binary", super::codecs::decode_base64),
    ],
    ..Class::EMPTY
};

fn locale(call: &Call) -> Option<String> {
    call.args.iter().find_map(Java::get::<LocaleName>).map(|name| name.0.clone())
}

fn new_format(call: &Call, kind: Type, mask: &str) -> Try<Java> {
    let style = Style { mask: mask.into(), locale: locale(call).unwrap_or_default(), ..Style::default() };
    Ok(Java::object(Format { kind, style: style.into(), rounding: Cell::default() }))
}

fn date_instance(call: &Call) -> Try<Java> {
    let locale = locale(call).unwrap_or_else(|| call.env.conventions().locale.clone());
    let mask = |styles: &[(&str, [&'static str; 4])], argument: usize| -> Try<&str> {
        let masks = styles.iter().find(|(tag, _)| locale.starts_with(tag));
        let (_, masks) =
            masks.ok_or_else(|| Thrown::unsupported(format_args!("DateFormat's styles for the locale {locale}")))?;
        Ok(masks[if call.count() == 0 { 2 } else { call.position(argument, masks.len())? }])
    };
    let mask = match call.name {
        "getDateInstance" => mask(DATE_STYLES, 0)?.to_owned(),
        "getTimeInstance" => mask(TIME_STYLES, 0)?.to_owned(),
        _ => format!("{} {}", mask(DATE_STYLES, 0)?, mask(TIME_STYLES, 1)?),
    };
    new_format(call, Type::Date, &mask)
}

fn change(call: &Call, change: impl FnOnce(&mut Style<String>) -> Try<()>) -> Try<Java> {
    change(&mut call.own::<Format>()?.style.borrow_mut()).and_then(ok)
}

fn format(call: &Call, value: &Value) -> Try<Java> {
    call.env.format(value, call.own::<Format>()?.style.borrow().borrowed()).and_then(ok)
}

fn parse(call: &Call) -> Try<Java> {
    let own = call.own::<Format>()?;
    call.env.parse(&call.text(0)?, own.kind, own.style.borrow().borrowed())
}

fn format_number(call: &Call) -> Try<Java> {
    let own = call.own::<Format>()?;
    let argument = call.arg(0)?;
    let value =
        argument.to_value().filter(|value| value.kind().is_numeric()).map_or_else(|| argument.is_no("number"), Ok)?;
    let exact =
        if let Value::Number(number) = value { BigDecimal::from_f64(number) } else { decimals::of(argument).cloned() };
    let Some((mode, exact)) = own.rounding.get().zip(exact) else { return format(call, &value) };
    let mask = own.style.borrow().mask.clone();
    let decimals =
        mask.split_once('.').map_or(0, |(_, rest)| rest.chars().take_while(|digit| "0#".contains(*digit)).count());
    format(call, &decimals::rounded(&exact, (decimals + 2 * mask.matches('%').count().min(1)) as i64, mode)?.into())
}

fn parse_xml_time(call: &Call) -> Try<Java> {
    let text = call.text(0)?;
    let pattern = call.env.pattern(r"(\d+-\d\d-\d\d)(?:T(\d\d:\d\d:\d\d)(?:\.(\d+))?)?(Z|[-+]\d\d:\d\d)?", true)?;
    let Some(parts) = pattern.spans_from(text.trim(), 0)? else {
        return throw("IllegalArgumentException", format_args!("[{text}] is no XML date"));
    };
    let part = |group: usize| parts[group].clone().map(|span| &text.trim()[span]);
    let whole = format!(
        "{} {}.{:0<3.3}{}",
        part(1).unwrap_or_default(),
        part(2).unwrap_or("00:00:00"),
        part(3).unwrap_or_default(),
        part(4).unwrap_or_default()
    );
    let mask = if part(4).is_some() { "yyyy-MM-dd HH:mm:ss.SSSXXX" } else { "yyyy-MM-dd HH:mm:ss.SSS" };
    let millis = call
        .env
        .parse(&whole, Type::Date, Style { is_strict: true, ..Style::mask(mask) })?
        .get::<Date>()
        .map(|date| date.millis.get());
    Ok(Java::object(super::Calendar::at(millis.unwrap_or_default(), call.env)))
}
