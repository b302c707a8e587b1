//! Working an XPath's tree out at one place of a document.

use samovar_runtime::Stop;

use super::{Expression, Item, Outcome, Step};

/// What a stylesheet adds to an expression's world.
pub trait Environment<'a> {
    fn variable(&self, name: &str) -> Outcome<'a>;
    fn current(&self) -> Item<'a>;
    fn key(&self, name: &str, value: String) -> Vec<Item<'a>>;
    fn format(&self, number: f64, mask: &str) -> Outcome<'a>;
}

#[derive(Clone, Copy)]
pub struct Focus<'a, 's> {
    pub item: Item<'a>,
    /// From 1, among `size` items.
    pub position: usize,
    pub size: usize,
    pub takes_default_namespace: bool,
    pub environment: Option<&'s dyn Environment<'a>>,
}

impl<'a> Focus<'a, '_> {
    /// Only an expression in a stylesheet is parsed into what needs this.
    pub(super) fn ask(self, question: impl FnOnce(&dyn Environment<'a>) -> Outcome<'a>) -> Outcome<'a> {
        self.environment.map_or(Outcome::Items(Vec::new()), question)
    }

    pub(super) fn evaluate(self, expression: &Expression) -> Outcome<'a> {
        match expression {
            Expression::Text(text) => Outcome::Text(text.clone()),
            Expression::Number(number) => Outcome::Number(*number),
            Expression::Negative(inner) => Outcome::Number(-self.evaluate(inner).number()),
            Expression::Binary(left, sign, right) => self.combine(self.evaluate(left), sign, right),
            Expression::Call(function, arguments) => {
                let given: Vec<_> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
                function(self, &if given.is_empty() { vec![Outcome::Items(vec![self.item])] } else { given })
            }
            Expression::Variable(name) => self.ask(|around| around.variable(name)),
            Expression::Root => Outcome::Items(vec![self.item.node.document().root().into()]),
            Expression::Own => Outcome::Items(vec![self.item]),
            Expression::Filtered(inner, predicates) if predicates.is_empty() => self.evaluate(inner),
            Expression::Filtered(inner, predicates) => {
                Outcome::Items(self.filter(self.evaluate(inner).items(), predicates))
            }
            Expression::Step(from, step) => {
                in_order(self.evaluate(from).items().into_iter().flat_map(|item| self.step(item, step)).collect())
            }
        }
    }

    fn step(self, item: Item<'a>, step: &Step) -> Vec<Item<'a>> {
        // Nested paths can take hours. A stopped run uses no result.
        if Stop::check_current().is_err() {
            return Vec::new();
        }
        let found = item.along(step.axis).filter(|item| item.fits(&step.test, self.takes_default_namespace));
        // With a position to find, a long axis need not be followed to its end.
        let needed = step.predicates.first().and_then(Expression::constant).unwrap_or(usize::MAX);
        self.filter(found.take(needed).collect(), &step.predicates)
    }

    fn filter(self, items: Vec<Item<'a>>, predicates: &[Expression]) -> Vec<Item<'a>> {
        predicates.iter().fold(items, |items, predicate| {
            let size = items.len();
            let passes = |&(item, position): &(Item<'a>, usize)| match (Self { item, position, size, ..self })
                .evaluate(predicate)
            {
                Outcome::Number(wanted) => wanted == position as f64,
                other => other.truth(),
            };
            items.into_iter().zip(1..).filter(passes).map(|(item, _)| item).collect()
        })
    }

    fn combine(self, left: Outcome<'a>, sign: &str, right: &Expression) -> Outcome<'a> {
        let right = || self.evaluate(right);
        match sign {
            "or" => Outcome::Truth(left.truth() || right().truth()),
            "and" => Outcome::Truth(left.truth() && right().truth()),
            "|" => in_order([left.items(), right().items()].concat()),
            "+" => Outcome::Number(left.number() + right().number()),
            "-" => Outcome::Number(left.number() - right().number()),
            "*" => Outcome::Number(left.number() * right().number()),
            "div" => Outcome::Number(left.number() / right().number()),
            "mod" => Outcome::Number(left.number() % right().number()),
            _ => Outcome::Truth(compare(&left, sign, &right())),
        }
    }
}

impl Expression {
    fn constant(&self) -> Option<usize> {
        let Self::Filtered(inner, _) = self else { return None };
        if let Self::Number(position) = **inner { Some(position as usize) } else { None }
    }
}

pub(super) fn in_order(mut items: Vec<Item>) -> Outcome {
    items.sort_by_key(Item::rank);
    items.dedup();
    Outcome::Items(items)
}

/// Found items pass when any one of them does.
fn compare(left: &Outcome, sign: &str, right: &Outcome) -> bool {
    let is_equality = matches!(sign, "=" | "!=");
    match (left, right) {
        (Outcome::Truth(_), _) | (_, Outcome::Truth(_)) if is_equality => {
            (left.truth() == right.truth()) == (sign == "=")
        }
        (Outcome::Items(items), _) => items.iter().any(|item| compare(&Outcome::Text(item.text()), sign, right)),
        (_, Outcome::Items(items)) => items.iter().any(|item| compare(left, sign, &Outcome::Text(item.text()))),
        (Outcome::Text(left), Outcome::Text(right)) if is_equality => (left == right) == (sign == "="),
        _ => match (left.number(), sign, right.number()) {
            (left, "<", right) => left < right,
            (left, "<=", right) => left <= right,
            (left, ">", right) => left > right,
            (left, ">=", right) => left >= right,
            (left, _, right) => (left == right) == (sign == "="),
        },
    }
}
