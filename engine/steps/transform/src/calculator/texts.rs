//! Calculations on texts.

use std::fmt::Write;

use samovar_operators::{markup, similarity, text};
use samovar_runtime::{Scope, prelude::*};

use super::{
    function::Function,
    operation::{Operand, Operand::Printed, Operation},
};

pub fn operation(function: Function, scope: &Scope) -> Option<Operation> {
    use Function::*;
    let string = Operand::As(Type::String);
    let variables = scope.variables().clone();
    let code =
        |work: fn(&str) -> Result<Value<'static>>| Operation::on_texts(Printed, Type::String, move |[text]| work(text));
    let score =
        |kind, work: fn(&str, &str) -> Value<'static>| Operation::on_texts(Printed, kind, move |[a, b]| Ok(work(a, b)));
    Some(match function {
        StringLen => Operation::with_nulls([Printed], Type::Integer, |[a]| {
            Ok((a.as_str().map_or(0, text::utf16_len) as i64).into())
        }),
        SubstituteVariable => {
            Operation::on_texts(Printed, Type::String, move |[text]| Ok(variables.resolve(text).into()))
        }
        ByteToHexEncode => Operation::on_texts(string, Type::String, |[text]| Ok(to_hex(text, 2).into())),
        CharToHexEncode => Operation::on_texts(string, Type::String, |[text]| Ok(filled(to_hex(text, 4)))),
        HexToByteDecode => Operation::on_texts(string, Type::String, |[text]| from_hex(text, 2).map(filled)),
        HexToCharDecode => Operation::on_texts(string, Type::String, |[text]| from_hex(text, 4).map(filled)),
        GetOnlyDigits => rewriting(text::only_digits, false),
        RemoveDigits => rewriting(text::without_digits, false),
        LevenshteinDistance => score(Type::Integer, |a, b| (similarity::levenshtein(a, b) as i64).into()),
        DamerauLevenshtein => score(Type::Integer, |a, b| (similarity::damerau_levenshtein(a, b) as i64).into()),
        NeedlemanWunsh => score(Type::Integer, |a, b| similarity::needleman_wunsch(a, b).into()),
        Jaro => score(Type::Number, |a, b| similarity::jaro(a, b).into()),
        JaroWinkler => score(Type::Number, |a, b| similarity::jaro_winkler(a, b).into()),
        Soundex => code(|text| Ok(similarity::soundex(text)?.into())),
        RefinedSoundex => code(|text| Ok(similarity::refined_soundex(text)?.into())),
        Metaphone => code(|text| Ok(similarity::metaphone(text).into())),
        DoubleMetaphone => code(|text| Ok(similarity::double_metaphone(text).into())),
        CheckXmlWellFormed => Operation::with_nulls([string], Type::Boolean, |[a]| {
            Ok(a.as_str().is_some_and(|text| samovar_operators::is_well_formed_xml(text.as_bytes())).into())
        }),
        _ => rewriting(rewrite(function, scope.conventions())?, true),
    })
}

fn rewrite(function: Function, conventions: &Conventions) -> Option<text::Rewrite> {
    use Function::*;
    Some(match function {
        InitCap => text::initial_capitals,
        UpperCase => text::upper_case,
        LowerCase => text::lower_case,
        MaskXml => markup::escape_xml,
        UnescapeXml => markup::unescape_xml,
        UseCdata => markup::cdata,
        EscapeHtml => markup::escape_html,
        UnescapeHtml => markup::unescape_html,
        EscapeSql => markup::escape_sql,
        RemoveCr => text::without_carriage_returns(conventions),
        RemoveLf => text::without::<'\n'>,
        RemoveCrlf => text::without_line_breaks,
        RemoveTab => text::without::<'\t'>,
        _ => return Option::None,
    })
}

/// Without `takes_empty`, an empty text gives null.
fn rewriting(rewrite: text::Rewrite, takes_empty: bool) -> Operation {
    Operation::new(&[Printed], Type::String, move |columns, _| {
        text::map_texts(text::strings(&columns[0]), |_, text, out| {
            rewrite(text, out);
            takes_empty || !text.is_empty()
        })
    })
}

fn filled(text: String) -> Value<'static> {
    (!text.is_empty()).then_some(text).into()
}

/// The last `digits` hex digits of each UTF-16 unit.
fn to_hex(text: &str, digits: usize) -> String {
    text.encode_utf16().fold(String::new(), |mut hex, unit| {
        _ = write!(hex, "{:0digits$X}", unit & (u16::MAX >> (16 - 4 * digits)));
        hex
    })
}

/// Digits are grouped from the end, so the first group may be short.
fn from_hex(hex: &str, digits: usize) -> Result<String> {
    let add_digit = |unit: u16, digit: &u8| Some(unit * 16 + char::from(*digit).to_digit(16)? as u16);
    let units: Option<Vec<u16>> =
        hex.as_bytes().rchunks(digits).rev().map(|group| group.iter().try_fold(0, add_digit)).collect();
    units
        .map(|units| String::from_utf16_lossy(&units))
        .ok_or_else(|| Error::new(format_args!("[{hex}] is not hexadecimal")))
}
