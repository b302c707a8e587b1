//! `String.format`.

use samovar_operators::text::{utf16_len, utf16_prefix};
use samovar_values::{Value, big_number_from_double, big_number_to_double, bigdecimal::RoundingMode};

use super::{Call, Date, Env, Java, Style, Thrown, Try, decimals, ok, throw};

const SPECIFIER: &str = r"%(?:(\d+)\$)?([-+ 0,#(<]*)(\d{1,6})?(?:\.(\d{1,4}))?([tT]?.)";

struct Specifier<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    conversion: &'a str,
}

pub(super) fn format(call: &Call) -> Try<Java> {
    // A locale may come first.
    let first = usize::from(matches!(call.arg(0)?, Java::Object(_)));
    let template = call.text(first)?;
    let values = call.rest(first + 1)?;
    let pattern = call.env.pattern(SPECIFIER, false)?;
    let mut out = String::new();
    let mut done = 0;
    let mut next = 0;
    let mut position = 0_usize;
    while let Some(spans) = pattern.spans_from(&template, done)? {
        let part = |group: usize| spans[group].clone().map(|span| &template[span]);
        let number = |group| part(group).and_then(|digits| digits.parse::<usize>().ok());
        let specifier = Specifier {
            flags: part(2).unwrap_or_default(),
            width: number(3).unwrap_or(0),
            precision: number(4),
            conversion: part(5).unwrap_or_default(),
        };
        call.env.admit(out.len().saturating_add(specifier.width))?;
        let whole = spans[0].clone().unwrap_or_default();
        out += &template[done..whole.start];
        done = whole.end;
        match specifier.conversion {
            "%" => out.push('%'),
            "n" => out.push('\n'),
            _ => {
                if !specifier.flags.contains('<') {
                    next += usize::from(number(1).is_none());
                    position = number(1).unwrap_or(next);
                }
                let Some(value) = values.get(position.wrapping_sub(1)) else {
                    return throw(
                        "IllegalArgumentException",
                        format_args!("there is no value for {}", &template[whole]),
                    );
                };
                out += &specifier.padded(specifier.text(value, call.env)?);
            }
        }
    }
    if template[done..].contains('%') {
        return throw("IllegalArgumentException", format_args!("[{template}] ends with a %; write %% for one"));
    }
    ok(out + &template[done..])
}

impl Specifier<'_> {
    fn text(&self, value: &Java, env: &Env) -> Try<String> {
        let text = match (self.conversion.to_lowercase().as_str(), value) {
            ("b", _) => (!matches!(value, Java::Null | Java::Bool(false))).to_string(),
            ("c", Java::Int(code)) => char::from_u32(*code as u32).unwrap_or_default().into(),
            ("s" | "c", _) | (_, Java::Null) => {
                utf16_prefix(&value.text(env), self.precision.unwrap_or(usize::MAX)).to_owned()
            }
            ("d", Java::Float(_) | Java::Double(_) | Java::Big(_)) | ("f" | "e", Java::Int(_) | Java::Long(_)) => {
                let conversion = self.conversion;
                let class = value.class().name;
                return throw("IllegalArgumentException", format_args!("%{conversion} cannot write a {class}"));
            }
            ("e", _) => self.scientific(value, env)?,
            (letters, _) if letters.starts_with('t') => self.time(value, env)?,
            ("d", _) => self.decimal(value, 0, env)?,
            ("f", _) => self.decimal(value, self.precision.unwrap_or(6), env)?,
            ("x", Java::Int(number)) => format!("{number:x}"),
            ("x", Java::Long(number)) => format!("{number:x}"),
            ("x", _) => decimals::in_radix(decimals::of(value).map_or_else(|| value.is_no("whole number"), Ok)?, 16),
            ("a" | "g" | "h" | "o", _) => {
                return Err(Thrown::unsupported(format_args!("%{} in String.format", self.conversion)));
            }
            _ => return throw("IllegalArgumentException", format_args!("%{} is no format", self.conversion)),
        };
        Ok(if self.conversion.starts_with(char::is_uppercase) { text.to_uppercase() } else { text })
    }

    fn scientific(&self, value: &Java, env: &Env) -> Try<String> {
        let Some(exact) = decimals::of(value).cloned().or_else(|| big_number_from_double(value.double()?)) else {
            return Ok(value.text(env));
        };
        let decimals = self.precision.unwrap_or(6);
        let extra_digits = exact.digits() as i64 - decimals as i64 - 1;
        let rounded = exact.with_scale_round(exact.fractional_digit_count() - extra_digits, RoundingMode::HalfUp);
        let text = format!("{:.decimals$e}", big_number_to_double(&rounded));
        let (digits, exponent) = text.split_once('e').unwrap_or_default();
        Ok(format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default()))
    }

    fn time(&self, value: &Java, env: &Env) -> Try<String> {
        let mask = match &self.conversion[1..] {
            "Y" => "yyyy",
            "y" => "yy",
            "m" => "MM",
            "d" => "dd",
            "H" => "HH",
            "M" => "mm",
            "S" => "ss",
            "L" => "SSS",
            "F" => "yyyy-MM-dd",
            "T" => "HH:mm:ss",
            "R" => "HH:mm",
            _ => return Err(Thrown::unsupported(format_args!("%{} in String.format", self.conversion))),
        };
        let millis = value.get::<Date>().map(|date| date.millis.get()).or(value.long());
        let millis = millis.ok_or_else(|| Thrown::unsupported(format_args!("%t of a {}", value.class().name)))?;
        env.format(&Value::Date(millis), Style::mask(mask))
    }

    fn decimal(&self, value: &Java, decimals: usize, env: &Env) -> Try<String> {
        let exact = match value {
            Java::Int(_) | Java::Long(_) => value.long().map(Into::into),
            Java::Float(_) | Java::Double(_) => value.double().and_then(big_number_from_double),
            _ => Some(decimals::of(value).map_or_else(|| value.is_no("number"), Ok)?.clone()),
        };
        let Some(exact) = exact else { return Ok(value.text(env)) };
        let digits = [
            if self.flags.contains(',') { "#,##0" } else { "0" },
            if decimals > 0 { "." } else { "" },
            &"0".repeat(decimals),
        ]
        .concat();
        let sign = ["+", " "].into_iter().find(|sign| self.flags.contains(sign)).unwrap_or_default();
        let mask = if self.flags.contains('(') {
            format!("{sign}{digits};({digits})")
        } else {
            format!("{sign}{digits};-{digits}")
        };
        env.format(&Value::BigNumber(exact.with_scale_round(decimals as i64, RoundingMode::HalfUp)), Style::mask(&mask))
    }

    fn padded(&self, text: String) -> String {
        let missing = self.width.saturating_sub(utf16_len(&text));
        let (sign, digits) = text.split_at(usize::from(text.starts_with(['-', '+'])));
        match self.flags {
            flags if flags.contains('-') => [text.as_str(), &" ".repeat(missing)].concat(),
            flags if flags.contains('0') && digits.starts_with(|letter: char| letter.is_ascii_digit()) => {
                [sign, &"0".repeat(missing), digits].concat()
            }
            _ => " ".repeat(missing) + &text,
        }
    }
}
