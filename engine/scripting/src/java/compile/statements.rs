//! Statements and declarations.

use tree_sitter::Node;

use super::{Compiler, children, element, line, part, parts};
use crate::{
    java::tree::{Catch, Expression, Literal, Statement},
    jdk::Element,
};

fn nothing() -> Statement {
    Statement::Block(Vec::new())
}

impl<'a> Compiler<'a> {
    pub(super) fn block(&mut self, node: Node) -> Statement {
        self.scoped(|compiler| {
            Statement::Block(children(node).into_iter().map(|child| compiler.statement(child)).collect())
        })
    }

    fn scoped<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.locals.len();
        let built = build(self);
        self.locals.truncate(outer);
        built
    }

    fn statement(&mut self, node: Node) -> Statement {
        self.nested(node, Self::plain_statement, nothing())
    }

    fn child_statement(&mut self, node: Node, field: &str) -> Box<Statement> {
        Box::new(node.child_by_field_name(field).map_or_else(nothing, |child| self.statement(child)))
    }

    fn plain_statement(&mut self, node: Node) -> Statement {
        let first = children(node).first().copied();
        let label = || first.map(|name| self.text(name).to_owned());
        match node.kind() {
            ";" => nothing(),
            "block" => self.block(node),
            "local_variable_declaration" => Statement::Block(self.declarations(node, Self::initialise_local)),
            "expression_statement" => Statement::Evaluate(line(node), self.optional(first, Literal::Null)),
            "return_statement" => Statement::Return(line(node), self.optional(first, Literal::Null)),
            "throw_statement" => Statement::Throw(line(node), self.optional(first, Literal::Null)),
            "break_statement" => Statement::Break(label()),
            "continue_statement" => Statement::Continue(label()),
            "if_statement" => Statement::If(
                self.expression_of(part(node, "condition")),
                self.child_statement(node, "consequence"),
                self.child_statement(node, "alternative"),
            ),
            "while_statement" | "do_statement" | "for_statement" => self.scoped(|compiler| compiler.repetition(node)),
            "enhanced_for_statement" => self.scoped(|compiler| compiler.for_each(node)),
            "switch_expression" => self.scoped(|compiler| compiler.switch(node)),
            "labeled_statement" => Statement::Labelled(
                label().unwrap_or_default(),
                Box::new(children(node).pop().map_or_else(nothing, |body| self.statement(body))),
            ),
            "synchronized_statement" => *self.child_statement(node, "body"),
            "try_statement" => self.attempt(node),
            _ => Statement::Evaluate(line(node), self.expression_of(node)),
        }
    }

    fn optional(&mut self, node: Option<Node>, instead: Literal) -> Expression {
        node.map_or(Expression::Literal(instead), |node| self.expression_of(node))
    }

    /// Has `declare` make each variable, from its name, type and first value.
    pub(super) fn declarations(
        &mut self,
        node: Node,
        declare: fn(&mut Self, &'a str, Element, Expression) -> Statement,
    ) -> Vec<Statement> {
        let item = element(self.text(part(node, "type")).trim_end_matches(['[', ']', ' ']));
        let variable = |declarator: Node| {
            let kind = self.declared_type(node, declarator);
            let value = match declarator.child_by_field_name("value") {
                Some(value) if value.kind() == "array_initializer" => self.array_of(item, value),
                Some(value) => self.expression_of(value),
                None if kind == Element::Reference => Expression::Literal(Literal::Null),
                None => {
                    Expression::Literal(if kind == Element::Boolean { Literal::Bool(false) } else { Literal::Int(0) })
                }
            };
            match declare(self, self.text(part(declarator, "name")), kind, value) {
                Statement::Evaluate(_, assignment) => Statement::Evaluate(line(declarator), assignment),
                other => other,
            }
        };
        parts(node, "declarator").into_iter().map(variable).collect()
    }

    fn initialise_local(&mut self, name: &'a str, element: Element, value: Expression) -> Statement {
        Statement::Evaluate(0, Expression::Assign(self.declare_local(name, element), None, Box::new(value)))
    }

    fn label_of(&self, node: Node) -> Option<String> {
        Some(self.text(node.parent().filter(|parent| parent.kind() == "labeled_statement")?.named_child(0)?).to_owned())
    }

    fn repetition(&mut self, node: Node) -> Statement {
        let mut statements: Vec<_> =
            parts(node, "init").into_iter().filter(Node::is_named).map(|first| self.statement(first)).collect();
        statements.push(Statement::Loop {
            label: self.label_of(node),
            tests_first: node.kind() != "do_statement",
            condition: self.optional(node.child_by_field_name("condition"), Literal::Bool(true)),
            update: parts(node, "update")
                .into_iter()
                .filter(Node::is_named)
                .map(|update| self.expression_of(update))
                .collect(),
            body: self.child_statement(node, "body"),
        });
        Statement::Block(statements)
    }

    fn for_each(&mut self, node: Node) -> Statement {
        let items = self.expression_of(part(node, "value"));
        let kind = self.declared_type(node, node);
        let variable = self.declare_local(self.text(part(node, "name")), kind);
        Statement::ForEach { label: self.label_of(node), variable, items, body: self.child_statement(node, "body") }
    }

    fn switch(&mut self, node: Node) -> Statement {
        let subject = self.expression_of(part(node, "condition"));
        let mut cases = Vec::new();
        let mut body = Vec::new();
        for group in children(part(node, "body")) {
            for member in if group.kind() == "switch_rule" { vec![group] } else { children(group) } {
                match member.kind() {
                    "switch_label" => {
                        cases.push((member.named_child(0).map(|value| self.case_label(value)), body.len()))
                    }
                    _ => body.push(self.statement(member)),
                }
            }
        }
        Statement::Switch { subject, cases, body }
    }

    /// A name that is no variable is the constant of an enum, and stands for itself.
    fn case_label(&mut self, node: Node) -> Expression {
        let name = self.text(node);
        if node.kind() == "identifier" && self.variable(name).is_none() {
            return Expression::Literal(crate::java::tree::Literal::Str(name.into()));
        }
        self.expression_of(node)
    }

    fn attempt(&mut self, node: Node) -> Statement {
        let clauses = |kind: &'static str| children(node).into_iter().filter(move |clause| clause.kind() == kind);
        let body = self.child_statement(node, "body");
        let catches = clauses("catch_clause").map(|clause| self.scoped(|compiler| compiler.catch(clause))).collect();
        let finally =
            clauses("finally_clause").flat_map(children).next().map_or_else(nothing, |block| self.statement(block));
        Statement::Try { body, catches, finally: Box::new(finally) }
    }

    fn catch(&mut self, clause: Node) -> Catch {
        let parameter = children(clause)[0];
        let types = children(parameter).into_iter().filter(|child| child.kind() == "catch_type").flat_map(children);
        let classes = types.map(|class| self.text(class).to_owned()).collect();
        let variable = self.declare_local(self.text(part(parameter, "name")), Element::Reference);
        Catch { classes, variable, body: *self.child_statement(clause, "body") }
    }
}
