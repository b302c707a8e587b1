//! Finds the statements, comments and question marks in SQL text, without parsing it.

use samovar_runtime::{Error, Result};

/// How a dialect writes the things inside which `;` and `?` mean nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Syntax {
    pub backslash_escapes: bool,
    /// `$tag$…$tag$`, `E'…'` and nested comments.
    pub postgresql: bool,
    /// `#` comments.
    pub mysql: bool,
    /// `q'[…]'`, and `#` in names.
    pub oracle: bool,
    /// `[…]` and nested comments.
    pub sql_server: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Code,
    Quoted,
    Comment,
}

impl Syntax {
    /// The statements of a script, trimmed and without their comments.
    pub fn statements(self, script: &str) -> Vec<String> {
        let mut statements = self.split(script, ';', true);
        statements.retain(|statement| !statement.trim().is_empty());
        statements.iter().map(|statement| statement.trim().to_owned()).collect()
    }

    /// The same with their comments, which a server or a proxy may read as hints.
    pub fn statements_as_written(self, script: &str) -> Vec<String> {
        let statements = self.split(script, ';', false).into_iter();
        statements.filter(|it| !self.without_comments(it).is_empty()).map(|it| it.trim().to_owned()).collect()
    }

    pub fn without_comments(self, sql: &str) -> String {
        let kept = self.pieces(sql).map(|(piece, text)| if piece == Piece::Comment { " " } else { text });
        kept.collect::<String>().trim().to_owned()
    }

    /// The text before, between and after the parameters, of which there must be `count`.
    pub fn around_parameters(self, sql: &str, count: usize) -> Result<Vec<String>> {
        let parts = if count == 0 { vec![sql.to_owned()] } else { self.split(sql, '?', false) };
        if parts.len() != count + 1 {
            let marks = parts.len() - 1;
            return Err(Error::new(format!(
                "the SQL has {marks} question marks, but there are {count} values to fill them"
            )));
        }
        Ok(parts)
    }

    fn split(self, sql: &str, separator: char, drop_comments: bool) -> Vec<String> {
        let mut parts = Vec::new();
        let mut part = String::new();
        for (piece, text) in self.pieces(sql) {
            match piece {
                Piece::Code if text.starts_with(separator) => parts.push(std::mem::take(&mut part)),
                // JDBC's way to write PostgreSQL's own `?` operator.
                Piece::Quoted if text == "??" && separator == '?' => part.push('?'),
                Piece::Comment if drop_comments => part.push(' '),
                _ => part.push_str(text),
            }
        }
        parts.push(part);
        parts
    }

    fn pieces(self, mut rest: &str) -> impl Iterator<Item = (Piece, &str)> {
        std::iter::from_fn(move || {
            let (piece, length) = self.piece(rest, rest.chars().next()?);
            let (text, after) = rest.split_at(length);
            rest = after;
            Some((piece, text))
        })
    }

    fn piece(self, text: &str, first: char) -> (Piece, usize) {
        let line = || text.find(['\n', '\r']).unwrap_or(text.len());
        let after = &text[first.len_utf8()..];
        match first {
            '\'' | '"' => (Piece::Quoted, quoted_length(text, self.backslash_escapes)),
            '`' if !self.postgresql => (Piece::Quoted, quoted_length(text, false)),
            '[' if self.sql_server => (Piece::Quoted, text.find(']').map_or(text.len(), |end| end + 1)),
            'q' | 'Q' if self.oracle && after.starts_with('\'') => {
                (Piece::Quoted, bracketed_length(text).unwrap_or(text.len()))
            }
            'e' | 'E' if self.postgresql && after.starts_with('\'') => (Piece::Quoted, 1 + quoted_length(after, true)),
            '?' if self.postgresql && after.starts_with('?') => (Piece::Quoted, 2),
            '$' if self.postgresql => dollar_quoted_length(text).map_or((Piece::Code, 1), |end| (Piece::Quoted, end)),
            '#' if self.mysql => (Piece::Comment, line()),
            '-' if after.starts_with('-') => (Piece::Comment, line()),
            '/' if after.starts_with('*') => {
                let is_hint = after[1..].starts_with('+');
                (if is_hint { Piece::Quoted } else { Piece::Comment }, self.comment_length(text))
            }
            _ if is_word(first) => (Piece::Code, text.find(|c| !is_word(c) && c != '$').unwrap_or(text.len())),
            _ => (Piece::Code, first.len_utf8()),
        }
    }

    fn comment_length(self, text: &str) -> usize {
        let mut depth = 1;
        let mut at = 2;
        while depth > 0 && at < text.len() {
            match &text.as_bytes()[at..] {
                [b'*', b'/', ..] => (depth, at) = (depth - 1, at + 2),
                [b'/', b'*', ..] if self.postgresql || self.sql_server => (depth, at) = (depth + 1, at + 2),
                _ => at += 1,
            }
        }
        at
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn quoted_length(text: &str, backslash_escapes: bool) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() {
        match bytes[at] {
            b'\\' if backslash_escapes => at += 2,
            byte if byte == bytes[0] && bytes.get(at + 1) == Some(&byte) => at += 2,
            byte if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}

/// The length of Oracle's `q'[…]'`, whose delimiter may be any character.
fn bracketed_length(text: &str) -> Option<usize> {
    let open = text[2..].chars().next()?;
    let close = "[](){}<>".find(open).filter(|at| at % 2 == 0).map_or(open, |at| char::from(b"[](){}<>"[at + 1]));
    let start = 2 + open.len_utf8();
    let end = format!("{close}'");
    Some(start + text[start..].find(&end)? + end.len())
}

/// Oracle wants a semicolon only at the end of a block.
pub(crate) fn without_last_semicolon(sql: &str) -> &str {
    let code = Syntax { oracle: true, ..Syntax::default() }.without_comments(sql).to_uppercase();
    let mut words = code
        .split_whitespace()
        .filter(|word| !["CREATE", "OR", "REPLACE", "EDITIONABLE", "NONEDITIONABLE"].contains(word));
    let blocks = ["BEGIN", "DECLARE", "<<", "PROCEDURE", "FUNCTION", "PACKAGE", "TRIGGER", "TYPE"];
    let is_block = words.next().is_some_and(|first| blocks.iter().any(|block| first.starts_with(block)));
    if is_block { sql } else { sql.trim_end().trim_end_matches(';') }
}

/// The name and the arguments in JDBC's `{call name(arguments)}`.
pub(crate) fn escaped_call(sql: &str) -> Option<(&str, &str)> {
    let inner = sql.trim_end_matches(';').strip_prefix('{')?.strip_suffix('}')?.trim();
    let call = begins_with(inner, "call ").then(|| inner[5..].trim())?;
    Some(call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or((call, "")))
}

fn dollar_quoted_length(text: &str) -> Option<usize> {
    let tag_end = 1 + text[1..].find(|character| !is_word(character))?;
    let tag = text[tag_end..].starts_with('$').then(|| &text[..=tag_end])?;
    Some(text[tag.len()..].find(tag)? + 2 * tag.len())
}

/// Whether a statement begins with `keyword`, in any letter case.
pub fn begins_with(sql: &str, keyword: &str) -> bool {
    sql.get(..keyword.len()).is_some_and(|start| start.eq_ignore_ascii_case(keyword))
}

/// `parts` with `parameter(0)`, `parameter(1)`… between them.
pub(crate) fn fill(parts: &[String], parameter: impl Fn(usize) -> String) -> String {
    let rest = parts[1..].iter().enumerate().map(|(index, part)| parameter(index) + part);
    std::iter::once(parts[0].clone()).chain(rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const POSTGRESQL: Syntax =
        Syntax { backslash_escapes: false, postgresql: true, mysql: false, oracle: false, sql_server: false };
    const MYSQL: Syntax = Syntax { backslash_escapes: true, postgresql: false, mysql: true, ..POSTGRESQL };

    #[test]
    fn semicolons_in_quotes_and_comments_end_nothing() {
        let script = "a ';' -- b;\n; do $f$ x; $f$; /* c; /* d */ ; */ e'\\';' \"中;\";;";
        assert_eq!(POSTGRESQL.statements(script), ["a ';'", "do $f$ x; $f$", "e'\\';' \"中;\""]);
        assert_eq!(MYSQL.statements("a '\\';' `;`; # it's\nb /*+ h */"), ["a '\\';' `;`", "b /*+ h */"]);
        assert_eq!(POSTGRESQL.statements("a 'c:\\'; b 'open"), ["a 'c:\\'", "b 'open"]);
    }

    #[test]
    fn oracle_and_sql_server_quote_in_ways_of_their_own() {
        let oracle = Syntax { oracle: true, ..Syntax::default() };
        assert_eq!(oracle.statements("a q'[it's;]'; b Q'!;'!'"), ["a q'[it's;]'", "b Q'!;'!'"]);
        assert_eq!(Syntax { sql_server: true, ..Syntax::default() }.statements("a [it's;]; b"), ["a [it's;]", "b"]);
        assert_eq!(without_last_semicolon("select 1 from dual; "), "select 1 from dual");
        for block in ["/* c */ begin p; end;", "create or replace procedure p as begin null; end;"] {
            assert_eq!(without_last_semicolon(block), block);
        }
        assert_eq!(escaped_call("{ CALL p.q(1, f(?)) }"), Some(("p.q", "1, f(?)")));
    }

    #[test]
    fn only_bare_question_marks_are_parameters() {
        let parts = POSTGRESQL.around_parameters("j ?? '?' and a = ? /* ? */ or b$c$ = ?", 2).unwrap();
        assert_eq!(fill(&parts, |index| format!("${index}")), "j ? '?' and a = $0 /* ? */ or b$c$ = $1");
        assert!(MYSQL.around_parameters("a = ?", 2).unwrap_err().to_string().contains("1 question marks"));
    }
}
