//! Applying a stylesheet's templates to one document.

use std::{
    cell::{Cell, RefCell},
    cmp::Ordering,
    collections::HashMap,
    rc::Rc,
};

use roxmltree::{Document, NodeType};
use samovar_runtime::{Error, Result, Scope, prelude::*};

use super::{
    Binding, Body, Escaping, Instruction, Sort, Stylesheet, Template, Text,
    compile::namespaces,
    output::{Element, Name, Out, text_of},
};
use crate::xpath::{Environment, Focus, Item, Outcome, XPath};

const MAX_DEPTH: usize = 3000;

type Rank = (u32, Option<usize>);

#[derive(Clone)]
enum Held<'a> {
    Value(Outcome<'a>),
    /// What a variable's body made. An expression sees its text.
    Tree(Rc<Vec<Out>>),
}

type Bindings<'a> = Vec<(&'a str, Held<'a>)>;

struct Run<'a> {
    sheet: &'a Stylesheet,
    scope: &'a Scope,
    root: Item<'a>,
    parameters: &'a HashMap<String, String>,
    /// By mode and node, the best template.
    matches: RefCell<HashMap<(&'a str, Rank), usize>>,
    keys: RefCell<HashMap<(&'a str, String), Vec<Item<'a>>>>,
    /// None while it is being worked out.
    globals: RefCell<HashMap<&'a str, Option<Held<'a>>>>,
    /// An expression cannot fail, so its first fault waits here.
    fault: RefCell<Option<Error>>,
    depth: Cell<usize>,
}

/// The current node, and the variables in scope.
#[derive(Clone)]
struct Place<'a, 'r> {
    run: &'r Run<'a>,
    item: Item<'a>,
    position: usize,
    size: usize,
    locals: Rc<Bindings<'a>>,
}

pub fn transform<'a>(
    sheet: &'a Stylesheet,
    document: &'a Document,
    parameters: &'a HashMap<String, String>,
    scope: &'a Scope,
) -> Result<Vec<Out>> {
    let root = document.root().into();
    let mut out = Vec::new();
    let (matches, keys, globals, fault, depth) = Default::default();
    let run = Run { sheet, scope, root, parameters, matches, keys, globals, fault, depth };
    let top = run.top();
    for key in &sheet.keys {
        for item in top.evaluate(&key.pattern)?.items() {
            for value in (Place { item, ..top.clone() }).evaluate(&key.value)?.texts() {
                run.keys.borrow_mut().entry((&key.name, value)).or_default().push(item);
            }
        }
    }
    for rule in &sheet.rules {
        let items = top.evaluate(&rule.pattern)?.items();
        run.matches.borrow_mut().extend(items.iter().map(|item| ((&*rule.mode, item.rank()), rule.template)));
    }
    top.apply(vec![root], "", &Vec::new(), &mut out).map(|()| out)
}

impl<'a> Run<'a> {
    fn top(&self) -> Place<'a, '_> {
        Place { run: self, item: self.root, position: 1, size: 1, locals: Rc::default() }
    }

    fn global(&self, name: &str) -> Result<Held<'a>> {
        let declared = self.sheet.globals.iter().rfind(|(binding, _)| binding.name == name);
        let (binding, is_parameter) =
            declared.ok_or_else(|| Error::new(format_args!("the variable ${name} is not declared")))?;
        if let Some(text) = self.parameters.get(name).filter(|_| *is_parameter) {
            return Ok(Held::Value(Outcome::Text(text.clone())));
        }
        if let Some(known) = self.globals.borrow().get(name) {
            return known.clone().ok_or_else(|| Error::new(format_args!("the variable ${name} depends on itself")));
        }
        self.globals.borrow_mut().insert(&binding.name, None);
        self.top()
            .bound(binding)
            .inspect(|held| _ = self.globals.borrow_mut().insert(&binding.name, Some(held.clone())))
    }
}

impl<'a> Environment<'a> for Place<'a, '_> {
    fn variable(&self, name: &str) -> Outcome<'a> {
        match self.held(name) {
            Ok(Held::Value(value)) => value,
            Ok(Held::Tree(tree)) => Outcome::Text(text_of(&tree)),
            Err(error) => self.fail(error),
        }
    }

    fn current(&self) -> Item<'a> {
        self.item
    }

    fn key(&self, name: &str, value: String) -> Vec<Item<'a>> {
        let Some(key) = self.run.sheet.keys.iter().find(|key| key.name == name) else {
            return self.fail(Error::new(format_args!("the key [{name}] is not declared"))).items();
        };
        self.run.keys.borrow().get(&(&*key.name, value)).cloned().unwrap_or_default()
    }

    fn format(&self, number: f64, mask: &str) -> Outcome<'a> {
        let english = Conventions::from_variables(|name| (name == "user.language").then(|| "en".into()));
        match Formatter::new(&Field::new("format-number", Type::Number).with_mask(mask), &english) {
            Ok(_) if !number.is_finite() => Outcome::Text(Outcome::Number(number).text()),
            Ok(formatter) => Outcome::Text(formatter.text(&Value::Number(number)).unwrap_or_default()),
            Err(error) => self.fail(error.into()),
        }
    }
}

impl<'a> Place<'a, '_> {
    fn fail(&self, error: Error) -> Outcome<'a> {
        self.run.fault.borrow_mut().get_or_insert(error);
        Outcome::Items(Vec::new())
    }

    fn held(&self, name: &str) -> Result<Held<'a>> {
        self.locals
            .iter()
            .rfind(|(own, _)| *own == name)
            .map_or_else(|| self.run.global(name), |(_, held)| Ok(held.clone()))
    }

    fn evaluate(&self, path: &XPath) -> Result<Outcome<'a>> {
        let Self { item, position, size, .. } = *self;
        let outcome = path.at(Focus { item, position, size, takes_default_namespace: false, environment: Some(self) });
        self.run.fault.take().map_or(Ok(outcome), Err)
    }

    fn select(&self, path: &XPath) -> Result<Held<'a>> {
        path.variable().map_or_else(|| self.evaluate(path).map(Held::Value), |name| self.held(name))
    }

    fn text(&self, text: &Text) -> Result<String> {
        text.iter()
            .map(|part| part.as_ref().map_or_else(|path| Ok(self.evaluate(path)?.text()), |text| Ok(text.clone())))
            .collect()
    }

    fn bound(&self, binding: &'a Binding) -> Result<Held<'a>> {
        binding
            .select
            .as_ref()
            .map_or_else(|| Ok(Held::Tree(self.made(&binding.body)?.into())), |path| self.select(path))
    }

    fn arguments(&self, bindings: &'a [Binding]) -> Result<Bindings<'a>> {
        bindings.iter().map(|binding| Ok((&*binding.name, self.bound(binding)?))).collect()
    }

    fn made(&self, body: &'a Body) -> Result<Vec<Out>> {
        let mut out = Vec::new();
        self.follow(body, &mut out).map(|()| out)
    }

    fn each(&self, items: Vec<Item<'a>>) -> impl Iterator<Item = Self> {
        let size = items.len();
        items.into_iter().zip(1..).map(move |(item, position)| Self { item, position, size, ..self.clone() })
    }

    fn apply(&self, items: Vec<Item<'a>>, mode: &'a str, arguments: &Bindings<'a>, out: &mut Vec<Out>) -> Result<()> {
        for place in self.each(items) {
            let item = place.item;
            let template = self.run.matches.borrow().get(&(mode, place.item.rank())).copied();
            match template {
                Some(template) => place.call(&self.run.sheet.templates[template], arguments, out)?,
                None if item.attribute().is_some() || item.node.is_text() => {
                    out.push(Out::Text(item.text(), Escaping::Usual))
                }
                None => place.apply(item.node.children().map(Item::from).collect(), mode, &Vec::new(), out)?,
            }
        }
        Ok(())
    }

    fn call(&self, template: &'a Template, arguments: &Bindings<'a>, out: &mut Vec<Out>) -> Result<()> {
        if self.run.depth.replace(self.run.depth.get() + 1) > MAX_DEPTH {
            return Err(Error::new(format_args!("templates call one another more than {MAX_DEPTH} deep")));
        }
        let mut place = Self { locals: Rc::default(), ..self.clone() };
        for parameter in &template.parameters {
            let given = arguments.iter().find(|(name, _)| *name == parameter.name);
            let held = given.map_or_else(|| place.bound(parameter), |(_, held)| Ok(held.clone()))?;
            Rc::make_mut(&mut place.locals).push((&parameter.name, held));
        }
        place.follow(&template.body, out).map(|()| self.run.depth.update(|depth| depth - 1))
    }

    fn follow(&self, body: &'a Body, out: &mut Vec<Out>) -> Result<()> {
        self.run.scope.stop().check()?;
        let mut place = self.clone();
        body.iter().try_for_each(|instruction| place.perform(instruction, out))
    }

    fn perform(&mut self, instruction: &'a Instruction, out: &mut Vec<Out>) -> Result<()> {
        match instruction {
            Instruction::Text(text, escaping) => out.push(Out::Text(text.clone(), *escaping)),
            Instruction::ValueOf(path, escaping) => out.push(Out::Text(self.evaluate(path)?.text(), *escaping)),
            Instruction::Literal { name, namespaces, attributes, body } => {
                let attribute = |(name, text): &(Name, Text)| Ok(Out::Attribute(name.clone(), self.text(text)?));
                let mut content = attributes.iter().map(attribute).collect::<Result<_>>()?;
                self.follow(body, &mut content)?;
                out.push(Element::with(name.clone(), namespaces.clone(), content));
            }
            Instruction::Named { is_attribute, name, namespace, scope, body } => {
                let namespace = namespace.as_ref().map(|text| self.text(text)).transpose()?;
                let name = Name::parse(self.text(name)?, namespace, scope, *is_attribute)?;
                let content = self.made(body)?;
                out.push(if *is_attribute {
                    Out::Attribute(name, text_of(&content))
                } else {
                    Element::with(name, Vec::new(), content)
                });
            }
            Instruction::Comment(body) => out.push(Out::Comment(text_of(&self.made(body)?))),
            Instruction::Processing(name, body) => {
                out.push(Out::Instruction(self.text(name)?, text_of(&self.made(body)?)))
            }
            Instruction::Copy(body) => copy(self.item, &|| self.made(body), out)?,
            Instruction::CopyOf(path) => match self.select(path)? {
                Held::Tree(tree) => out.extend(tree.iter().cloned()),
                Held::Value(Outcome::Items(items)) => out.extend(copies(items)?),
                Held::Value(other) => out.push(Out::Text(other.text(), Escaping::Usual)),
            },
            Instruction::Choose(branches) => self.choose(branches, out)?,
            Instruction::ForEach(path, sorts, body) => {
                self.each(self.sorted(path, sorts)?).try_for_each(|place| place.follow(body, out))?
            }
            Instruction::Apply { select, mode, sorts, arguments } => {
                self.apply(self.sorted(select, sorts)?, mode, &self.arguments(arguments)?, out)?
            }
            Instruction::Call(name, arguments) => {
                let template = self.run.sheet.templates.iter().rfind(|template| template.name == *name);
                let template = template.ok_or_else(|| Error::new(format_args!("no template is named [{name}]")))?;
                self.call(template, &self.arguments(arguments)?, out)?;
            }
            Instruction::Variable(binding) => {
                let held = self.bound(binding)?;
                Rc::make_mut(&mut self.locals).push((&binding.name, held));
            }
            Instruction::Message(body, true) => {
                return Err(Error::new(text_of(&self.made(body)?)).context("the stylesheet gave up"));
            }
            Instruction::Message(body, false) => self.run.scope.log().basic(text_of(&self.made(body)?)),
        }
        Ok(())
    }

    fn choose(&self, branches: &'a [(Option<XPath>, Body)], out: &mut Vec<Out>) -> Result<()> {
        for (test, body) in branches {
            if test.as_ref().map_or(Ok(true), |test| self.evaluate(test).map(|outcome| outcome.truth()))? {
                return self.follow(body, out);
            }
        }
        Ok(())
    }

    fn sorted(&self, path: &XPath, sorts: &[Sort]) -> Result<Vec<Item<'a>>> {
        let Outcome::Items(items) = self.evaluate(path)? else {
            return Err(Error::new("a select gives no nodes, but a value"));
        };
        let mut order: Vec<_> = (0..items.len()).collect();
        for sort in sorts.iter().rev() {
            let keys = self
                .each(items.clone())
                .map(|place| Ok(Outcome::Text(place.evaluate(&sort.key)?.text())))
                .collect::<Result<Vec<_>>>()?;
            let is_number = self.text(&sort.is_number)? == "number";
            let descends = self.text(&sort.order)? == "descending";
            order.sort_by(|&one, &other| {
                if descends {
                    compare(&keys[other], &keys[one], is_number)
                } else {
                    compare(&keys[one], &keys[other], is_number)
                }
            });
        }
        Ok(order.into_iter().map(|index| items[index]).collect())
    }
}

/// What is no number comes first. Texts go by their letters, and only then with small ones before capitals.
fn compare(one: &Outcome, other: &Outcome, is_number: bool) -> Ordering {
    if is_number {
        let [one, other] = [one, other].map(|key| Some(key.number()).filter(|number| !number.is_nan()));
        return one.partial_cmp(&other).unwrap_or(Ordering::Equal);
    }
    let one = one.text();
    let other = other.text();
    one.to_lowercase().cmp(&other.to_lowercase()).then(other.cmp(&one))
}

/// Copies a node, with what `content` makes in place of its attributes and children.
fn copy(item: Item, content: &dyn Fn() -> Result<Vec<Out>>, out: &mut Vec<Out>) -> Result<()> {
    match item.node.node_type() {
        _ if item.attribute().is_some() => out.push(Out::Attribute(Name::of(item), item.text())),
        NodeType::Root => out.extend(content()?),
        NodeType::Element => out.push(Element::with(Name::of(item), namespaces(item.node), content()?)),
        NodeType::Text => out.push(Out::Text(item.text(), Escaping::Usual)),
        NodeType::Comment => out.push(Out::Comment(item.text())),
        NodeType::PI => out.push(Out::Instruction(item.node.pi().map_or("", |own| own.target).into(), item.text())),
    }
    Ok(())
}

fn copies(items: Vec<Item>) -> Result<Vec<Out>> {
    let mut out = Vec::new();
    for item in items {
        copy(item, &|| copies(item.attributes().chain(item.node.children().map(Item::from)).collect()), &mut out)?;
    }
    Ok(out)
}
