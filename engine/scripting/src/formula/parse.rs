//! From a formula's text to its tree.

use std::{iter::Peekable, vec::IntoIter};

use samovar_runtime::prelude::*;

use super::{Function, LazyFunction, cell::Cell, function, lazy_function};

/// Evaluating recurses over the tree.
const MAX_NESTING: usize = 250;
/// The loosest first. Each level groups from the left.
const LEVELS: [&[&str]; 5] = [&["=", "<>", "<", "<=", ">", ">="], &["&"], &["+", "-"], &["*", "/"], &["^"]];

pub(super) enum Node {
    Constant(Cell),
    Field(usize),
    Operation(&'static str, Box<[Node; 2]>),
    Call(String, Function, Vec<Node>),
    Lazy(LazyFunction, Vec<Node>),
    /// Nothing stands between two semicolons.
    LeftOut,
}

/// Words, numbers, signs, and texts and fields with their marks.
fn tokens(source: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = source.trim().trim_start_matches('=');
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => text_length(rest),
            '[' => rest.find(']').map_or(rest.len(), |end| end + 1),
            _ if ["<>", "<=", ">="].iter().any(|sign| rest.starts_with(sign)) => 2,
            _ if first.is_alphanumeric() || first == '.' => word_length(rest),
            _ => first.len_utf8(),
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    tokens.retain(|token| !token.trim().is_empty());
    tokens
}

/// Two quotes inside a text stand for one.
fn text_length(text: &str) -> usize {
    let mut length = 0;
    while text[length..].starts_with('"') {
        length = text[length + 1..].find('"').map_or(text.len(), |end| length + end + 2);
    }
    length
}

fn word_length(text: &str) -> usize {
    let is_exponent =
        |at: usize| text[..at].ends_with(['e', 'E']) && text.starts_with(|first: char| first.is_ascii_digit());
    let goes_on = |&(at, letter): &(usize, char)| {
        letter.is_alphanumeric() || "._".contains(letter) || ("+-".contains(letter) && is_exponent(at))
    };
    text.char_indices().find(|pair| !goes_on(pair)).map_or(text.len(), |(at, _)| at)
}

/// The names of the functions that it calls, in capitals.
pub(super) fn called(source: &str) -> Vec<String> {
    tokens(source)
        .windows(2)
        .filter(|pair| pair[1] == "(" && pair[0].starts_with(char::is_alphabetic))
        .map(|pair| pair[0].to_uppercase())
        .collect()
}

/// `find` gives a field's position.
pub(super) fn parse(source: &str, find: &dyn Fn(&str) -> Result<usize>) -> Result<Node> {
    let mut parser = Reader { tokens: tokens(source).into_iter().peekable(), find };
    let node = parser.level(0, 0)?;
    parser.tokens.next().map_or(Ok(node), |token| Err(unexpected(token)))
}

fn unexpected(token: &str) -> Error {
    match token {
        "" => Error::new("it ends too early"),
        "," => Error::new("arguments have ; between them, and not a comma"),
        token => Error::new(format_args!("[{token}] is not expected here; a field's name goes in square brackets")),
    }
}

struct Reader<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    find: &'a dyn Fn(&str) -> Result<usize>,
}

impl Reader<'_> {
    fn take(&mut self, sign: &str) -> bool {
        self.tokens.next_if_eq(&sign).is_some()
    }

    fn expect(&mut self, sign: &str) -> Result<()> {
        if self.take(sign) { Ok(()) } else { Err(unexpected(self.tokens.next().unwrap_or_default())) }
    }

    fn level(&mut self, level: usize, mut depth: usize) -> Result<Node> {
        let Some(signs) = LEVELS.get(level) else { return self.signed(depth) };
        let mut node = self.level(level + 1, depth)?;
        while let Some(sign) = signs.iter().find(|sign| self.take(sign)) {
            depth += 1;
            node = Node::Operation(sign, Box::new([node, self.level(level + 1, depth)?]));
        }
        Ok(node)
    }

    fn signed(&mut self, depth: usize) -> Result<Node> {
        let by = |sign, node, number: i64| Node::Operation(sign, Box::new([node, Node::Constant(number.into())]));
        if depth > MAX_NESTING {
            return Err(Error::new(format_args!("it is nested more than {MAX_NESTING} deep")));
        }
        if let Some(sign) = self.tokens.next_if(|token| ["+", "-"].contains(token)) {
            return Ok(by("*", self.signed(depth + 1)?, if sign == "-" { -1 } else { 1 }));
        }
        // A bracket takes several frames of the stack.
        let node = self.operand(depth + 2)?;
        Ok(if self.take("%") { by("/", node, 100) } else { node })
    }

    fn operand(&mut self, depth: usize) -> Result<Node> {
        let token = self.tokens.next().unwrap_or_default();
        let between = |open, close| token.strip_prefix(open)?.strip_suffix(close);
        match token {
            "(" => self.level(0, depth).and_then(|node| self.expect(")").map(|()| node)),
            _ if let Some(text) = between('"', '"') => Ok(Node::Constant(text.replace("\"\"", "\"").into())),
            _ if let Some(name) = between('[', ']') => (self.find)(name.trim_matches('"')).map(Node::Field),
            _ if token.starts_with(char::is_alphabetic) && self.take("(") => self.call(token.to_uppercase(), depth),
            _ => token
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .and_then(|_| token.parse().ok())
                .map(|number| Node::Constant(Cell::Number(number)))
                .ok_or_else(|| unexpected(token)),
        }
    }

    fn call(&mut self, name: String, depth: usize) -> Result<Node> {
        let mut arguments = Vec::new();
        while !self.take(")") {
            if !arguments.is_empty() {
                self.expect(";")?;
            }
            let is_left_out = matches!(self.tokens.peek(), Some(&";" | &")"));
            arguments.push(if is_left_out { Node::LeftOut } else { self.level(0, depth)? });
        }
        arguments.pop_if(|last| matches!(last, Node::LeftOut));
        match function(&name) {
            Some(function) => Ok(Node::Call(name, function, arguments)),
            None if let Some(function) = lazy_function(&name) => Ok(Node::Lazy(function, arguments)),
            None => Err(Error::unsupported(format_args!("the function {name}"))),
        }
    }
}
