//! Numbers, characters and texts as they are written.

use std::sync::Arc;

use tree_sitter::Node;

use super::Compiler;
use crate::java::tree::Literal;

impl Compiler<'_> {
    /// None for a node that is no literal, or one that Java 8 does not have.
    pub(super) fn literal(&mut self, node: Node) -> Option<Literal> {
        let text = self.text(node);
        Some(match node.kind() {
            "null_literal" => Literal::Null,
            "true" | "false" => Literal::Bool(text == "true"),
            "character_literal" => Literal::Char(*unescaped(text).first()?),
            "string_literal" if !text.starts_with("\"\"\"") => {
                let text: Arc<str> = String::from_utf16_lossy(&unescaped(text)).into();
                self.texts.insert(self.texts.get(&text).unwrap_or(&text).clone());
                Literal::Str(self.texts.get(&text)?.clone())
            }
            "decimal_integer_literal" => whole(text, 10)?,
            "hex_integer_literal" => whole(&text[2..], 16)?,
            "octal_integer_literal" => whole(text, 8)?,
            "binary_integer_literal" => whole(&text[2..], 2)?,
            "decimal_floating_point_literal" => real(&text.replace('_', ""))?,
            _ => return None,
        })
    }
}

fn whole(text: &str, radix: u32) -> Option<Literal> {
    let bits = u64::from_str_radix(&text.trim_end_matches(['l', 'L']).replace('_', ""), radix).ok()?;
    Some(if text.ends_with(['l', 'L']) {
        Literal::Long(bits as i64)
    } else {
        Literal::Int(u32::try_from(bits).ok()? as i32)
    })
}

fn real(text: &str) -> Option<Literal> {
    match text.strip_suffix(['f', 'F']) {
        Some(digits) => digits.parse().ok().map(Literal::Float),
        None => text.trim_end_matches(['d', 'D']).parse().ok().map(Literal::Double),
    }
}

/// The units between a literal's quotes.
fn unescaped(quoted: &str) -> Vec<u16> {
    let mut rest = &quoted[1..quoted.len() - 1];
    let mut units = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let octal = escape.bytes().take(3).take_while(|digit| (b'0'..=b'7').contains(digit)).count();
        let number = |digits: Option<&str>, radix| {
            digits.and_then(|digits| u16::from_str_radix(digits, radix).ok()).unwrap_or(0xfffd)
        };
        let (unit, length) = match escape.chars().next().unwrap_or('\\') {
            'u' => (number(escape.get(1..5), 16), 5),
            '0'..='7' => (number(escape.get(..octal), 8), octal),
            letter => {
                ("btnfr".find(letter).map_or(letter as u16, |index| [8, 9, 10, 12, 13][index]), letter.len_utf8())
            }
        };
        units.extend(plain.encode_utf16().chain([unit]));
        rest = escape.get(length..).unwrap_or_default();
    }
    units.extend(rest.encode_utf16());
    units
}
