//! From source to the tree: parsing, names, and what is wrong or unsupported. It goes on after a fault, so that a check
//! can name them all.

mod expressions;
mod literals;
mod statements;

use std::{collections::HashSet, sync::Arc};

use samovar_runtime::prelude::*;
use tree_sitter::{Node, Parser};

use super::tree::{Expression, Function, Literal, Place, Program, Statement};
use crate::jdk::{Class, Element};

/// Compiling and running both recurse over the tree.
const MAX_NESTING: usize = 250;

#[derive(Default)]
pub(super) struct Compiler<'a> {
    source: &'a str,
    program: Program,
    imports: Vec<&'a str>,
    field_names: Vec<&'a str>,
    /// The variables in scope, each with its slot.
    locals: Vec<(&'a str, usize, Element)>,
    slots: usize,
    /// The variables and methods that were last declared as `String`.
    text_variables: HashSet<&'a str>,
    /// For an expression: the fields that it may name, and the positions of those that it does.
    layout: Option<&'a Layout>,
    inputs: Vec<usize>,
    /// As in Java, equal literals are one object.
    texts: HashSet<Arc<str>>,
    nesting: usize,
    errors: Vec<String>,
    unsupported: Vec<String>,
}

pub(super) struct Compiled {
    program: Program,
    inputs: Vec<usize>,
    errors: Vec<String>,
    pub unsupported: Vec<String>,
}

impl Compiled {
    pub fn into_result(self) -> Result<(Program, Vec<usize>)> {
        match (self.unsupported.first(), self.errors.first()) {
            (Some(what), _) => Err(Error::unsupported(what)),
            (_, Some(error)) => Err(Error::new(error)),
            _ => Ok((self.program, self.inputs)),
        }
    }
}

impl<'a> Compiler<'a> {
    pub fn expression(source: &str, layout: &Layout) -> Compiled {
        let source = format!("return {}\n;", source.trim_end().trim_end_matches(';'));
        Compiler { source: &source, layout: Some(layout), ..Compiler::default() }.compile(|compiler, root| {
            let body = compiler.block(root);
            let parameters = vec![Element::Reference; compiler.inputs.len()];
            compiler.program.methods.push(Function {
                name: String::new(),
                slots: parameters.len(),
                parameters,
                result: Element::Reference,
                body,
            });
        })
    }

    pub fn class(source: &str) -> Compiled {
        Compiler { source, ..Compiler::default() }.compile(Compiler::members)
    }

    fn compile(mut self, build: impl FnOnce(&mut Self, Node)) -> Compiled {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_java::LANGUAGE.into()).expect("the grammar is built with this tree-sitter");
        match parser.parse(self.source, None) {
            Some(tree) if tree.root_node().has_error() => self.report_syntax(tree.root_node()),
            Some(tree) => build(&mut self, tree.root_node()),
            None => self.errors.push("the Java cannot be read".into()),
        }
        self.unsupported.sort();
        self.unsupported.dedup();
        Compiled { program: self.program, inputs: self.inputs, errors: self.errors, unsupported: self.unsupported }
    }

    fn report_syntax(&mut self, mut node: Node) {
        while let Some(inner) = node.children(&mut node.walk()).find(Node::has_error) {
            node = inner;
        }
        let near: String =
            self.source[node.start_byte()..].chars().take(30).take_while(|letter| *letter != '\n').collect();
        self.error(
            node,
            if node.is_missing() {
                format!("[{}] is missing", node.kind())
            } else {
                format!("this is not Java: [{near}]")
            },
        );
    }

    fn members(&mut self, root: Node) {
        let members = children(root);
        let empty = || Statement::Block(Vec::new());
        let of_kind = |kind: &'static str| members.iter().copied().filter(move |member| member.kind() == kind);
        self.imports = of_kind("import_declaration")
            .filter_map(|import| import.named_child(0))
            .map(|name| self.text(name))
            .collect();
        self.program.methods.push(Function {
            name: String::new(),
            parameters: Vec::new(),
            result: Element::Reference,
            slots: 0,
            body: empty(),
        });
        of_kind("method_declaration").for_each(|method| self.declare_method(method));
        let mut initial = vec![self.declare_field("first", Element::Boolean, Expression::Literal(Literal::Bool(true)))];
        for member in &members {
            match member.kind() {
                "local_variable_declaration" => initial.extend(self.declarations(*member, Self::declare_field)),
                "block" => initial.push(self.block(*member)),
                "import_declaration" | "method_declaration" => {}
                _ => _ = self.refuse(*member),
            }
        }
        self.define(Program::INITIALISER, Statement::Block(initial));
        of_kind("method_declaration").zip(1..).for_each(|(method, index)| self.define_method(method, index));
    }

    fn declare_field(&mut self, name: &'a str, element: Element, value: Expression) -> Statement {
        self.field_names.push(name);
        self.program.fields.push(element);
        Statement::Evaluate(0, Expression::Assign(Place::Field(self.field_names.len() - 1), None, Box::new(value)))
    }

    fn declare_method(&mut self, method: Node) {
        let name = self.text(part(method, "name"));
        let parameters: Vec<_> = children(part(method, "parameters"))
            .into_iter()
            .map(|parameter| self.declared_type(parameter, parameter))
            .collect();
        if self.program.find(name, parameters.len()).is_some() {
            self.unsupported.push(format!("Java's overloading by type, of {name}()"));
        }
        let result = self.declared_type(method, method);
        self.program.methods.push(Function {
            name: name.into(),
            parameters,
            result,
            slots: 0,
            body: Statement::Block(Vec::new()),
        });
    }

    fn define_method(&mut self, method: Node, index: usize) {
        for parameter in children(part(method, "parameters")) {
            if parameter.kind() == "spread_parameter" {
                self.refuse(parameter);
            }
            let kind = self.declared_type(parameter, parameter);
            self.declare_local(self.text(part(parameter, "name")), kind);
        }
        let body = self.block(part(method, "body"));
        self.define(index, body);
    }

    fn define(&mut self, index: usize, body: Statement) {
        self.locals.clear();
        self.program.methods[index].body = body;
        self.program.methods[index].slots = std::mem::take(&mut self.slots);
    }

    fn declare_local(&mut self, name: &'a str, element: Element) -> Place {
        self.locals.push((name, self.slots, element));
        self.slots += 1;
        Place::Local(self.slots - 1, element)
    }

    /// The type in `declaration`, unless brackets after the name in `declarator` make it an array.
    fn declared_type(&mut self, declaration: Node, declarator: Node) -> Element {
        let name = self.text(part(declarator, "name"));
        if self.text(part(declaration, "type")) == "String" {
            self.text_variables.insert(name);
        } else {
            self.text_variables.remove(name);
        }
        if declarator.child_by_field_name("dimensions").is_some() {
            Element::Reference
        } else {
            element(self.text(part(declaration, "type")))
        }
    }

    fn variable(&mut self, name: &str) -> Option<Place> {
        let local =
            self.locals.iter().rfind(|local| local.0 == name).map(|&(_, slot, element)| Place::Local(slot, element));
        local.or_else(|| self.field_names.iter().rposition(|own| *own == name).map(Place::Field)).or_else(|| {
            let index = self.layout?.iter().position(|field| field.name == name)?;
            self.inputs.extend((!self.inputs.contains(&index)).then_some(index));
            Some(Place::Local(self.inputs.iter().position(|own| *own == index)?, Element::Reference))
        })
    }

    /// The full name of a type, as far as the imports tell it.
    fn full_name(&self, written: &str) -> String {
        let name = written.split('<').next().unwrap_or_default().split_whitespace().collect::<String>();
        self.imports
            .iter()
            .find(|import| import.rsplit('.').next() == Some(&name))
            .map_or(name, |import| (*import).to_owned())
    }

    fn class_named(&self, written: &str) -> Option<(&'static Class, &'static str)> {
        Class::find(&self.full_name(written))
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    fn error(&mut self, node: Node, message: String) -> Expression {
        self.errors.push(format!("line {} of the Java: {message}", line(node)));
        Expression::Literal(Literal::Null)
    }

    fn lacking(&mut self, what: String) -> Expression {
        self.unsupported.push(what);
        Expression::Literal(Literal::Null)
    }

    fn refuse(&mut self, node: Node) -> Expression {
        self.lacking(format!("Java's {}", node.kind().replace('_', " ")))
    }

    fn nested<T>(&mut self, node: Node, build: fn(&mut Self, Node) -> T, too_deep: T) -> T {
        if self.nesting == MAX_NESTING {
            self.error(node, format!("it is nested more than {MAX_NESTING} deep; use a variable"));
            return too_deep;
        }
        self.nesting += 1;
        let built = build(self, node);
        self.nesting -= 1;
        built
    }
}

fn element(name: &str) -> Element {
    use Element::*;
    let primitives = [
        ("boolean", Boolean),
        ("byte", Byte),
        ("short", Short),
        ("char", Char),
        ("int", Int),
        ("long", Long),
        ("float", Float),
        ("double", Double),
    ];
    primitives.iter().find(|(own, _)| *own == name).map_or(Reference, |(_, element)| *element)
}

fn line(node: Node) -> usize {
    node.start_position().row + 1
}

/// Its named children, without comments.
fn children(node: Node) -> Vec<Node> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

fn parts<'t>(node: Node<'t>, field: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(field, &mut node.walk()).collect()
}

/// A child that the grammar promises.
fn part<'t>(node: Node<'t>, field: &str) -> Node<'t> {
    node.child_by_field_name(field).unwrap_or(node)
}
