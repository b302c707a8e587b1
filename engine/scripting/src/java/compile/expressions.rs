//! Expressions, and what the names in them stand for.

use samovar_values::{Layout, Type};
use tree_sitter::Node;

use super::{Compiler, children, element, part, parts};
use crate::{
    java::tree::{Expression, Literal, Operator, Place},
    jdk::{Class, Element, REMOVE_ITEM, lacking_algorithm},
};

/// What a class of the step has beside `this`.
const STEP_NAMES: [&str; 3] = ["data", "meta", "parent"];
/// A cast to another class is not checked, since one class of the library may stand for several.
const CHECKED_CASTS: [&str; 6] = ["String", "Long", "Integer", "Double", "Boolean", "BigDecimal"];

/// The numeric types, from the narrowest.
const WIDTHS: [Element; 5] = [Element::Char, Element::Int, Element::Long, Element::Float, Element::Double];
/// The library's methods that give a text or null.
const TEXT_METHODS: [&str; 5] = ["getString", "getVariable", "getParameter", "getProperty", "group"];

fn literal(value: Literal) -> Box<Expression> {
    Box::new(Expression::Literal(value))
}

/// Whether the source shows that it is no primitive. A list takes a boxed number for an item, and not for a position.
fn is_object(expression: &Expression) -> bool {
    match expression {
        Expression::Cast(..) => true,
        Expression::Coerce(kind, _) | Expression::Read(Place::Local(_, kind)) => *kind == Element::Reference,
        Expression::Library(_, name, _) => name == "valueOf" || name.starts_with("java.lang."),
        Expression::Invoke(_, name, _) => name == "get" || name == "next",
        _ => false,
    }
}

impl Compiler<'_> {
    pub(super) fn expression_of(&mut self, node: Node) -> Expression {
        self.nested(node, Self::plain_expression, Expression::Literal(Literal::Null))
    }

    fn operand(&mut self, node: Node, field: &str) -> Box<Expression> {
        Box::new(self.expression_of(part(node, field)))
    }

    fn plain_expression(&mut self, node: Node) -> Expression {
        match node.kind() {
            "this" | "super" => Expression::This,
            "parenthesized_expression" => self.expression_of(children(node)[0]),
            "identifier" | "field_access" | "array_access" => self.read(node),
            "assignment_expression" => self.assignment(node),
            "update_expression" => self.update(node),
            "unary_expression" => self.unary(node),
            "binary_expression" => self.binary(node),
            "ternary_expression" => self.choice(node),
            "cast_expression" => self.cast(node),
            "instanceof_expression" => {
                Expression::InstanceOf(self.full_name(self.text(part(node, "right"))), self.operand(node, "left"))
            }
            // A class stands for its name, which is all that the library asks of one.
            "class_literal" => *literal(Literal::Str(self.full_name(self.text(children(node)[0])).into())),
            "method_invocation" => self.invocation(node),
            "object_creation_expression" => self.creation(node),
            "array_creation_expression" => self.new_array(node),
            _ => self.literal(node).map_or_else(|| self.refuse(node), Expression::Literal),
        }
    }

    fn place(&mut self, node: Node) -> Option<Place> {
        match node.kind() {
            "identifier" => self.variable(self.text(node)),
            "array_access" => Some(Place::Item(self.operand(node, "array"), self.operand(node, "index"))),
            "field_access" if part(node, "object").kind() == "this" => {
                self.field_names.iter().rposition(|own| *own == self.text(part(node, "field"))).map(Place::Field)
            }
            _ => None,
        }
    }

    fn read(&mut self, node: Node) -> Expression {
        let name = self.text(part(node, "field"));
        match self.place(node) {
            Some(place) => Expression::Read(place),
            None if node.kind() == "identifier" && self.layout.is_none() && STEP_NAMES.contains(&name) => {
                Expression::This
            }
            None if node.kind() == "identifier" => self.error(node, format!("there is no variable or field [{name}]")),
            None => match self.class_at(part(node, "object")) {
                Some(Ok((class, full))) => class.constant(name).map_or_else(
                    || self.lacking(format!("{full}.{name}")),
                    |read| Expression::Library(read, name.into(), Vec::new()),
                ),
                Some(Err(missing)) => self.lacking(missing),
                None => Expression::Member(self.operand(node, "object"), name.into()),
            },
        }
    }

    /// The class that a name or a dotted path stands for, or the name of one that the library lacks. None for a value.
    fn class_at(&mut self, node: Node) -> Option<Result<(&'static Class, &'static str), String>> {
        let text = self.text(node);
        let names: Vec<_> = text.split('.').map(str::trim).collect();
        let is_path = names.iter().all(|name| name.chars().all(|letter| letter.is_alphanumeric() || letter == '_'))
            && node.kind() != "this";
        let (last, packages) = names.split_last()?;
        let is_shaped =
            last.starts_with(char::is_uppercase) && packages.iter().all(|name| name.starts_with(char::is_lowercase));
        if !is_path || !is_shaped || names[0] == "this" || self.variable(names[0]).is_some() {
            return None;
        }
        // A check knows no fields, and a field's name may start with a capital.
        let may_be_field = self.layout.is_some() && packages.is_empty();
        self.class_named(text).map(Ok).or_else(|| (!may_be_field).then(|| Err(self.full_name(text))))
    }

    fn assignment(&mut self, node: Node) -> Expression {
        let operator = self.text(part(node, "operator")).strip_suffix('=').and_then(Operator::written);
        let joins = operator == Some(Operator::Add) && self.is_text(part(node, "left"));
        let operator = if joins { Some(Operator::Join) } else { operator };
        let value = self.operand(node, "right");
        self.assigning(part(node, "left"), |place| Expression::Assign(place, operator, value))
    }

    fn assigning(&mut self, target: Node, build: impl FnOnce(Place) -> Expression) -> Expression {
        match self.place(target) {
            Some(place) => build(place),
            None if target.kind() == "identifier" => self.read(target),
            None => self.lacking(format!("assigning to {}", self.text(target))),
        }
    }

    fn update(&mut self, node: Node) -> Expression {
        let target = children(node)[0];
        let is_after = target.start_byte() == node.start_byte();
        let adds = if is_after { self.text(node).ends_with('+') } else { self.text(node).starts_with('+') };
        let operator = if adds { Operator::Add } else { Operator::Subtract };
        self.assigning(target, |place| {
            if is_after {
                Expression::Bump(place, operator)
            } else {
                Expression::Assign(place, Some(operator), literal(Literal::Int(1)))
            }
        })
    }

    fn unary(&mut self, node: Node) -> Expression {
        let (operator, other) = match self.text(part(node, "operator")) {
            "!" => (Operator::Xor, Literal::Bool(true)),
            "~" => (Operator::Xor, Literal::Int(-1)),
            "-" => (Operator::Multiply, Literal::Int(-1)),
            _ => (Operator::Multiply, Literal::Int(1)),
        };
        Expression::Binary(operator, self.operand(node, "operand"), literal(other))
    }

    fn binary(&mut self, node: Node) -> Expression {
        let left = self.operand(node, "left");
        let right = self.operand(node, "right");
        let sign = self.text(part(node, "operator"));
        match Operator::written(sign) {
            Some(Operator::Add) if self.is_text(part(node, "left")) || self.is_text(part(node, "right")) => {
                Expression::Binary(Operator::Join, left, right)
            }
            // Unboxing fails on a null, where two nulls of unknown types would be joined.
            Some(Operator::Add) if let (Some(width), Some(_)) = (self.width(&left), self.width(&right)) => {
                let is_boxed = self.layout.is_some() && matches!(*left, Expression::Read(_));
                let left = if is_boxed { Box::new(Expression::Coerce(WIDTHS[width], left)) } else { left };
                Expression::Binary(Operator::Add, left, right)
            }
            Some(operator) => Expression::Binary(operator, left, right),
            None if sign == "&&" => Expression::Choose(left, right, literal(Literal::Bool(false))),
            None => Expression::Choose(left, literal(Literal::Bool(true)), right),
        }
    }

    /// Whether it is declared as a `String`, so that `+` joins it even when it is null.
    fn is_text(&self, node: Node) -> bool {
        let name = self.text(part(node, "name"));
        let is_text_field = |layout: &Layout| layout.find(name).is_some_and(|index| layout[index].kind == Type::String);
        match node.kind() {
            "identifier" => self.text_variables.contains(name) || self.layout.is_some_and(is_text_field),
            "method_invocation" => self.text_variables.contains(name) || TEXT_METHODS.contains(&name),
            "cast_expression" => self.text(part(node, "type")) == "String",
            _ => false,
        }
    }

    /// Where the branches are numbers of two types, Java widens the narrower.
    fn choice(&mut self, node: Node) -> Expression {
        let condition = self.operand(node, "condition");
        let then = self.operand(node, "consequence");
        let otherwise = self.operand(node, "alternative");
        let widths = (self.width(&then), self.width(&otherwise));
        let choice = Expression::Choose(condition, then, otherwise);
        match widths {
            (Some(one), Some(other)) if one != other => Expression::Coerce(WIDTHS[one.max(other)], Box::new(choice)),
            _ => choice,
        }
    }

    /// The position of an expression's type in `WIDTHS`, where the source shows it.
    fn width(&self, expression: &Expression) -> Option<usize> {
        use Operator::{Add, Divide, Multiply, Remainder, Subtract};
        let kind = match expression {
            Expression::Literal(Literal::Char(_)) => Element::Char,
            Expression::Literal(Literal::Int(_)) => Element::Int,
            Expression::Literal(Literal::Long(_)) => Element::Long,
            Expression::Literal(Literal::Double(_)) => Element::Double,
            Expression::Read(Place::Local(slot, _)) if let Some(layout) = self.layout => {
                match layout[*self.inputs.get(*slot)?].kind {
                    Type::Integer => Element::Long,
                    Type::Number => Element::Double,
                    _ => return None,
                }
            }
            Expression::Read(Place::Local(_, kind)) | Expression::Coerce(kind, _) => *kind,
            Expression::Read(Place::Field(index)) => self.program.fields[*index],
            Expression::Invoke(_, name, _) if name == "charAt" => Element::Char,
            Expression::Invoke(_, name, _) => element(name.strip_suffix("Value")?),
            Expression::Binary(Add | Subtract | Multiply | Divide | Remainder, left, right) => {
                // Arithmetic on characters gives an `int`.
                return Some(self.width(left)?.max(self.width(right)?).max(1));
            }
            _ => return None,
        };
        WIDTHS.iter().position(|own| *own == kind)
    }

    fn cast(&mut self, node: Node) -> Expression {
        match (self.text(part(node, "type")), self.operand(node, "value")) {
            (class, value) if CHECKED_CASTS.contains(&class) => Expression::Cast(class.into(), value),
            (name, value) => Expression::Coerce(element(name), value),
        }
    }

    fn arguments(&mut self, node: Node) -> Vec<Expression> {
        children(part(node, "arguments")).into_iter().map(|argument| self.expression_of(argument)).collect()
    }

    fn invocation(&mut self, node: Node) -> Expression {
        let name = self.text(part(node, "name"));
        let object = node.child_by_field_name("object");
        let arguments = self.arguments(node);
        if let Some(own) =
            self.program.find(name, arguments.len()).filter(|_| object.is_none_or(|object| object.kind() == "this"))
        {
            return Expression::Own(own, arguments);
        }
        // A check knows no fields, and one may be named like a class, such as `Date`.
        let may_be_field = self.layout.is_some_and(|layout| layout.is_empty())
            && object.is_some_and(|object| object.kind() == "identifier")
            && Class::any_has(name);
        match object.filter(|_| !may_be_field).and_then(|object| self.class_at(object)) {
            Some(Ok((class, _)))
                if let ("getInstance", [Expression::Literal(Literal::Str(algorithm)), ..]) = (name, &arguments[..])
                    && let Some(missing) = lacking_algorithm(class, algorithm) =>
            {
                self.lacking(missing)
            }
            Some(Ok((class, full))) => class.static_method(name).map_or_else(
                || self.lacking(format!("{full}.{name}()")),
                |method| Expression::Library(method, name.into(), arguments),
            ),
            Some(Err(missing)) => self.lacking(missing),
            None => {
                let object = Box::new(object.map_or(Expression::This, |object| self.expression_of(object)));
                if name == "remove" && matches!(&arguments[..], [only] if is_object(only)) {
                    Expression::Invoke(object, REMOVE_ITEM.into(), arguments)
                } else if Class::any_has(name) {
                    Expression::Invoke(object, name.into(), arguments)
                } else {
                    self.lacking(format!(".{name}()"))
                }
            }
        }
    }

    fn creation(&mut self, node: Node) -> Expression {
        let written = self.text(part(node, "type"));
        let arguments = self.arguments(node);
        if children(node).iter().any(|child| child.kind() == "class_body") {
            return self.lacking("Java's anonymous classes".into());
        }
        match self.class_named(written).and_then(|(class, full)| Some((class.new?, full))) {
            Some((new, full)) => Expression::Library(new, full.into(), arguments),
            None => self.lacking(self.full_name(written)),
        }
    }

    fn new_array(&mut self, node: Node) -> Expression {
        let item = element(self.text(part(node, "type")));
        let dimensions = parts(node, "dimensions");
        if let Some(values) = node.child_by_field_name("value") {
            return self.array_of(item, values);
        }
        let sized: Vec<_> = dimensions
            .iter()
            .filter(|dimension| dimension.kind() == "dimensions_expr")
            .flat_map(|size| children(*size))
            .collect();
        let item = if sized.len() < dimensions.len() { Element::Reference } else { item };
        Expression::NewArray(item, sized.into_iter().map(|size| self.expression_of(size)).collect())
    }

    pub(super) fn array_of(&mut self, item: Element, node: Node) -> Expression {
        let is_nested = |value: &Node| value.kind() == "array_initializer";
        let own = if children(node).iter().any(is_nested) { Element::Reference } else { item };
        let value = |value: Node| {
            if is_nested(&value) && self.nesting < super::MAX_NESTING {
                self.inner_array(item, value)
            } else {
                self.expression_of(value)
            }
        };
        Expression::ArrayOf(own, children(node).into_iter().map(value).collect())
    }

    fn inner_array(&mut self, item: Element, node: Node) -> Expression {
        self.nesting += 1;
        let array = self.array_of(item, node);
        self.nesting -= 1;
        array
    }
}
