//! Reading the few statements and operators that can be run directly. Anything else gives `None`.

use super::{
    super::{functions, tokens::Tokens},
    held::Plain,
};
use crate::jdk::Method;

/// By how tightly they bind. Of two that start alike, the longer is first.
const OPERATORS: [&[(&str, Operator)]; 6] = [
    &[("||", Operator::Or)],
    &[("&&", Operator::And)],
    &[("==", Operator::Equal), ("!=", Operator::Unequal)],
    &[("<=", Operator::AtMost), (">=", Operator::AtLeast), ("<", Operator::Less), (">", Operator::Greater)],
    &[("+", Operator::Add), ("-", Operator::Subtract)],
    &[("*", Operator::Multiply), ("/", Operator::Divide), ("%", Operator::Remainder)],
];
const MEMBERS: [(&str, Member); 9] = [
    ("substring", Member::Substring),
    ("toUpperCase", Member::Upper),
    ("toLowerCase", Member::Lower),
    ("indexOf", Member::IndexOf),
    ("equals", Member::Equals),
    ("floor", Member::Floor),
    ("ceil", Member::Ceil),
    ("round", Member::Round),
    ("abs", Member::Abs),
];
/// The tree is walked by recursion, and cannot be deeper than this.
const MAX_TOKENS_IN_A_STATEMENT: usize = 400;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    Unequal,
    AtMost,
    AtLeast,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Member {
    Length,
    Substring,
    Upper,
    Lower,
    IndexOf,
    Equals,
    Floor,
    Ceil,
    Round,
    Abs,
}

pub(super) enum Statement {
    Assign(usize, Node),
    Block(Vec<Statement>),
    If(Node, Box<[Statement; 2]>),
}

/// An expression, which changes no variable.
pub(super) enum Node {
    Constant(Plain<'static>),
    Text(Box<str>),
    /// By its position among the names.
    Variable(usize),
    Operation(Box<Operation>),
}

pub(super) enum Operation {
    Choice([Node; 3]),
    Not(Node),
    Binary(Operator, [Node; 2]),
    Function(&'static str, Method, Vec<Node>),
    /// Of the first, with the rest as arguments; or of `Math`.
    Member(Member, Vec<Node>),
}

impl From<Operation> for Node {
    fn from(operation: Operation) -> Self {
        Self::Operation(operation.into())
    }
}

pub(super) struct Reader<'a> {
    tokens: Tokens<'a>,
    next: usize,
    statement_start: usize,
    /// The fields, and then the variables.
    pub names: Vec<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(script: &'a str, fields: Vec<&'a str>) -> Self {
        Self { tokens: Tokens::new(script), next: 0, statement_start: 0, names: fields }
    }

    pub fn script(&mut self) -> Option<Statement> {
        self.statements("")
    }

    fn peek(&self) -> &'a str {
        self.tokens.at(self.next)
    }

    fn take(&mut self, token: &str) -> bool {
        let is_there = self.peek() == token;
        self.next += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.take(token).then_some(())
    }

    /// Each of its signs is a token.
    fn take_operator(&mut self, spelled: &str) -> bool {
        let is_there = (0..spelled.len()).all(|at| self.tokens.at(self.next + at) == &spelled[at..=at]);
        self.next += if is_there { spelled.len() } else { 0 };
        is_there
    }

    fn statements(&mut self, end: &str) -> Option<Statement> {
        let mut all = Vec::new();
        while !self.take(end) {
            all.push(self.statement()?);
        }
        Some(Statement::Block(all))
    }

    fn statement(&mut self) -> Option<Statement> {
        self.statement_start = self.next;
        if self.take("{") {
            return self.statements("}");
        }
        if self.take("if") {
            let test = self.bracketed()?;
            let then = self.statement()?;
            let otherwise = if self.take("else") { self.statement()? } else { Statement::Block(Vec::new()) };
            return Some(Statement::If(test, [then, otherwise].into()));
        }
        let declares = self.take("var") || self.take("const");
        let mut all = Vec::new();
        while self.tokens.is_name(self.next) {
            let name = self.peek();
            self.next += 1;
            if !declares || self.peek() == "=" {
                let value = self.expect("=").and_then(|()| self.expression())?;
                all.push(Statement::Assign(self.slot(name), value));
            }
            if !self.take(",") {
                break;
            }
        }
        let ends = self.take(";") || (!all.is_empty() && ["", "}", "var", "if", "else"].contains(&self.peek()));
        ends.then(|| if all.len() == 1 { all.remove(0) } else { Statement::Block(all) })
    }

    fn slot(&mut self, name: &'a str) -> usize {
        self.known(name).unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }

    pub fn known(&self, name: &str) -> Option<usize> {
        self.names.iter().rposition(|known| *known == name)
    }

    fn bracketed(&mut self) -> Option<Node> {
        let inner = self.expect("(").and_then(|()| self.expression())?;
        self.expect(")").map(|()| inner)
    }

    fn expression(&mut self) -> Option<Node> {
        let test = self.operation(0)?;
        if !self.take("?") {
            return Some(test);
        }
        let then = self.expression()?;
        let otherwise = self.expect(":").and_then(|()| self.expression())?;
        Some(Operation::Choice([test, then, otherwise]).into())
    }

    fn operation(&mut self, level: usize) -> Option<Node> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.operation(level + 1)?;
        while let Some((_, operator)) = operators.iter().find(|(spelled, _)| self.take_operator(spelled)) {
            left = Operation::Binary(*operator, [left, self.operation(level + 1)?]).into();
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Node> {
        (self.next - self.statement_start < MAX_TOKENS_IN_A_STATEMENT).then_some(())?;
        if self.take("!") {
            return Some(Operation::Not(self.operand()?).into());
        }
        if self.take("-") {
            return Some(
                Operation::Binary(Operator::Multiply, [Node::Constant(Plain::Number(-1.0)), self.operand()?]).into(),
            );
        }
        let mut node = if self.peek() == "(" { self.bracketed()? } else { self.word()? };
        while self.take(".") {
            node = if self.take("length") {
                Operation::Member(Member::Length, vec![node]).into()
            } else {
                self.member(Some(node))?
            };
        }
        Some(node)
    }

    fn word(&mut self) -> Option<Node> {
        let word = self.peek();
        self.next += 1;
        let is_plain_number = word.starts_with(|first: char| first.is_ascii_digit())
            && word.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.')
            && (word.len() == 1 || word.starts_with("0.") || !word.starts_with('0'));
        Some(Node::Constant(match word {
            "true" | "false" => Plain::Bool(word == "true"),
            "null" => Plain::Null,
            _ if is_plain_number => Plain::Number(word.parse().ok()?),
            _ if word.starts_with(['"', '\'']) && !word.contains('\\') => {
                return Some(Node::Text(word.get(1..word.len() - 1)?.into()));
            }
            _ if self.known(word).is_some() => return self.known(word).map(Node::Variable),
            "CONTINUE_TRANSFORMATION" => Plain::Number(0.0),
            "SKIP_TRANSFORMATION" => Plain::Number(1.0),
            "Math" => return self.expect(".").and_then(|()| self.member(None)),
            _ => {
                let (name, method) = functions::each().find(|(name, _)| *name == word)?;
                return Some(Operation::Function(name, method, self.arguments()?).into());
            }
        }))
    }

    fn member(&mut self, owner: Option<Node>) -> Option<Node> {
        let (_, member) = *MEMBERS.iter().find(|(name, _)| self.take(name))?;
        let is_of_math = matches!(member, Member::Floor | Member::Ceil | Member::Round | Member::Abs);
        (is_of_math == owner.is_none()).then_some(())?;
        Some(Operation::Member(member, owner.into_iter().chain(self.arguments()?).collect()).into())
    }

    fn arguments(&mut self) -> Option<Vec<Node>> {
        self.expect("(")?;
        let mut all = Vec::new();
        while !self.take(")") {
            (all.is_empty() || self.take(",")).then_some(())?;
            all.push(self.expression()?);
        }
        Some(all)
    }
}
