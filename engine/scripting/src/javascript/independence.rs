//! Proving that a script treats each row by itself, so that several engines can share the rows.
//!
//! All rows run in one scope, so a variable that one row sets and a later one reads carries state. The proof follows
//! assignments through blocks and `if`s, and gives up on all that it does not know.

use std::collections::BTreeSet;

use super::{functions, tokens::Tokens};

const STATUS: &str = "trans_Status";
const HARMLESS_STATUSES: [&str; 2] = ["CONTINUE_TRANSFORMATION", "SKIP_TRANSFORMATION"];
/// Loops and functions are not here: a script that may never end must not hold a core of the shared pool.
const HARMLESS_NAMES: &str = "true false null undefined NaN Infinity new typeof instanceof Math Number String Boolean \
    Date JSON parseInt parseFloat isNaN isFinite encodeURI encodeURIComponent decodeURI decodeURIComponent";
/// Through these a script could change the built-in objects.
const REFLECTION: [&str; 5] = ["call", "apply", "bind", "constructor", "prototype"];
/// A line break before these ends a statement.
const STATEMENT_WORDS: [&str; 4] = ["var", "const", "if", "else"];
const MAX_NESTING: usize = 64;

/// The names that surely have this row's value.
type Known<'a> = BTreeSet<&'a str>;

/// Whether what `script` leaves in `outputs` depends on nothing but the row's `fields`, and it does nothing else.
pub(super) fn is_independent<'a>(
    script: &'a str,
    fields: impl Iterator<Item = &'a str>,
    mut outputs: impl Iterator<Item = &'a str>,
) -> bool {
    let mut proof = Proof { tokens: Tokens::new(script), next: 0 };
    let mut known = fields.collect();
    while proof.next < proof.tokens.len() {
        if proof.statement(&mut known, 0).is_none() {
            return false;
        }
    }
    let sets_status = (0..proof.tokens.len()).any(|index| proof.tokens.at(index) == STATUS);
    outputs.all(|name| known.contains(name)) && (!sets_status || known.contains(STATUS))
}

struct Proof<'a> {
    tokens: Tokens<'a>,
    next: usize,
}

impl<'a> Proof<'a> {
    fn take(&mut self, token: &str) -> bool {
        let is_there = self.tokens.at(self.next) == token;
        self.next += usize::from(is_there);
        is_there
    }

    fn statement(&mut self, known: &mut Known<'a>, depth: usize) -> Option<()> {
        let start = self.next;
        if depth > MAX_NESTING {
            return None;
        } else if self.take("{") {
            while !self.take("}") {
                self.statement(known, depth + 1)?;
            }
        } else if self.take("if") {
            self.choice(known, depth + 1)?;
        } else {
            let declares = self.take("var") || self.take("const");
            self.assignment(known, declares)?;
            while self.take(",") {
                self.assignment(known, declares)?;
            }
            self.take(";");
        }
        (self.next > start).then_some(())
    }

    fn choice(&mut self, known: &mut Known<'a>, depth: usize) -> Option<()> {
        let end = self.tokens.closing(self.next)?;
        (self.next..end).try_for_each(|index| self.read(index, known))?;
        self.next = end + 1;
        let mut otherwise = known.clone();
        self.statement(known, depth)?;
        if self.take("else") {
            self.statement(&mut otherwise, depth)?;
        }
        known.retain(|name| otherwise.contains(name));
        Some(())
    }

    /// `name = value`, a declaration without a value, or any other expression.
    fn assignment(&mut self, known: &mut Known<'a>, declares: bool) -> Option<()> {
        let start = self.next;
        let end = self.end_of_expression();
        let name = self.tokens.at(start);
        self.next = end;
        if declares && end == start + 1 {
            return Some(());
        }
        if !(self.tokens.is_name(start) && self.tokens.at(start + 1) == "=" && self.tokens.at(start + 2) != "=") {
            return (start..end).try_for_each(|index| self.read(index, known));
        }
        if name == STATUS {
            (end == start + 3 && HARMLESS_STATUSES.contains(&self.tokens.at(start + 2))).then_some(())?;
        } else {
            (known.contains(name) || !is_built_in(name)).then_some(())?;
            (start + 2..end).try_for_each(|index| self.read(index, known))?;
        }
        known.insert(name);
        Some(())
    }

    fn end_of_expression(&self) -> usize {
        let mut depth = 0;
        let ends = |&index: &usize| {
            let token = self.tokens.at(index);
            let ends = depth == 0 && ([",", ";", "}"].contains(&token) || STATEMENT_WORDS.contains(&token));
            depth += i32::from(["(", "[", "{"].contains(&token)) - i32::from([")", "]", "}"].contains(&token));
            ends
        };
        (self.next..self.tokens.len()).find(ends).unwrap_or(self.tokens.len())
    }

    /// Accepts a token of an expression.
    fn read(&self, index: usize, known: &Known) -> Option<()> {
        let at = |offset: isize| self.tokens.at(index.wrapping_add_signed(offset));
        let is_member = self.tokens.is_name(index) && at(-1) == ".";
        let is_harmless = match at(0) {
            "=" => at(1) != ">",
            "++" | "--" => known.contains(at(-1)) && at(-2) != "." && !self.tokens.is_name(index + 1),
            "]" => !self.is_changed(index),
            name if is_member => !self.is_changed(index) && !REFLECTION.contains(&name) && !name.starts_with("__"),
            STATUS => false,
            name if known.contains(name) => true,
            name if self.tokens.is_name(index) => is_built_in(name) && !self.is_changed(index),
            other => !other.starts_with('`'),
        };
        is_harmless.then_some(())
    }

    /// Whether `=`, `+=` or the like follows, past any closing brackets.
    fn is_changed(&self, index: usize) -> bool {
        let following = (index + 1..self.tokens.len()).map(|index| self.tokens.at(index));
        let is_sign = |token: &&str| token.chars().all(|sign| "=+-*/%&|^<>?".contains(sign));
        let operator: String = following.skip_while(|token| *token == ")").take_while(is_sign).collect();
        operator.contains('=') && !["==", "<=", ">="].iter().any(|comparison| operator.starts_with(comparison))
    }
}

fn is_built_in(name: &str) -> bool {
    HARMLESS_NAMES.split(' ').chain(HARMLESS_STATUSES).chain(functions::pure_names()).any(|known| known == name)
}

#[cfg(test)]
mod tests {
    fn is_independent(script: &str) -> bool {
        super::is_independent(script, ["a", "名"].into_iter(), ["out"].into_iter())
    }

    #[test]
    fn scripts_that_look_at_their_row_alone() {
        for script in [
            "var t = a * 2, out = t > 5 ? trim(名).substring(0, 3) : 'x' // out++",
            "var out; if (a >= 1) { out = 1 } else if (名.length <= 2) out = 2; else { var b = a; b++; out = b }",
            "var t = [a, 1]\nvar out = Math.max(t[0], t[1]) == a; out += /x=/.test(名)",
            "var out = a; if (a == 1) trans_Status = SKIP_TRANSFORMATION; else trans_Status = CONTINUE_TRANSFORMATION",
        ] {
            assert!(is_independent(script), "{script}");
        }
    }

    #[test]
    fn scripts_that_keep_state_or_have_effects() {
        for script in [
            "var out; if (a > 1) out = a",
            "var sum; sum = (sum || 0) + a; var out = sum",
            "var out = last; var last = a",
            "var out; a > 1 && (out = a)",
            "var out; out += a",
            "if (a > 1) { var t = 1 } else { var u = 1 } var out = t",
            "var m = Math; m.count = (m.count || 0) + 1; var out = m.count",
            "var m = Math; ++m.count; var out = m.count",
            "var m = Math; (m['count']) += 1; var out = m.count",
            "var out = year; year = a",
            "var out = [].push.call(Math, a)",
            "var out = a; writeToLog(a)",
            "var out = _step_.getLinesRead()",
            "var out = `${last}`",
            "var out = (() => 1)()",
            "var out = a; while (true) {}",
            "var out = a; if (a == 1) trans_Status = SKIP_TRANSFORMATION",
            "var out = a; trans_Status = ABORT_TRANSFORMATION",
            "var out = a; {",
            "}",
        ] {
            assert!(!is_independent(script), "{script}");
        }
    }
}
