//! XSLT 1.0 on our XPath. A stylesheet is compiled whole, so what it lacks is named before any document is read.

mod compile;
mod output;
mod run;

use std::collections::HashMap;

use samovar_files::xml::{parse, reserve};
use samovar_runtime::{Scope, prelude::*};

use self::output::Name;
pub use self::output::Settings;
use crate::xpath::XPath;

/// Templates call themselves in place of loops, so they get a stack of their own.
const STACK_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Stylesheet {
    pub output: Settings,
    /// It says that it is XSLT 2.0 or later.
    pub is_later_version: bool,
    templates: Vec<Template>,
    /// The best last.
    rules: Vec<Rule>,
    globals: Vec<(Binding, bool)>,
    keys: Vec<Key>,
    /// Patterns of elements, and whether white space in them is stripped; the best last.
    spaces: Vec<(XPath, bool)>,
}

struct Template {
    name: String,
    parameters: Vec<Binding>,
    body: Body,
}

struct Rule {
    /// Selects, from the root, all that the rule matches.
    pattern: XPath,
    mode: String,
    priority: f64,
    template: usize,
}

struct Key {
    name: String,
    pattern: XPath,
    value: XPath,
}

struct Binding {
    name: String,
    select: Option<XPath>,
    body: Body,
}

struct Sort {
    key: XPath,
    is_number: Text,
    order: Text,
}

type Body = Vec<Instruction>;
/// An attribute's text, where `{…}` is an expression.
type Text = Vec<Result<String, XPath>>;
/// Prefixes and their namespaces.
type Namespaces = Vec<(String, String)>;

enum Instruction {
    Text(String, Escaping),
    ValueOf(XPath, Escaping),
    Literal { name: Name, namespaces: Namespaces, attributes: Vec<(Name, Text)>, body: Body },
    Named { is_attribute: bool, name: Text, namespace: Option<Text>, scope: Namespaces, body: Body },
    Comment(Body),
    Processing(Text, Body),
    Copy(Body),
    CopyOf(XPath),
    Choose(Vec<(Option<XPath>, Body)>),
    ForEach(XPath, Vec<Sort>, Body),
    Apply { select: XPath, mode: String, sorts: Vec<Sort>, arguments: Vec<Binding> },
    Call(String, Vec<Binding>),
    Variable(Binding),
    Message(Body, bool),
}

#[derive(Clone, Copy, PartialEq)]
enum Escaping {
    Usual,
    Disabled,
}

impl Stylesheet {
    pub fn new(text: &str) -> Result<Self> {
        parse(text).and_then(|document| compile::stylesheet(document.root_element())).or_explain(|| "the stylesheet")
    }

    pub fn transform(&self, xml: &str, parameters: &HashMap<String, String>, scope: &Scope) -> Result<String> {
        let _tree = reserve(xml, scope.memory())?;
        let work = || {
            let _current = scope.stop().enter();
            let stripped = (!self.spaces.is_empty()).then(|| self.stripped(xml)).transpose()?;
            let document = parse(stripped.as_deref().unwrap_or(xml))?;
            let result = run::transform(self, &document, parameters, scope);
            scope.stop().check()?;
            self.output.write(&result?)
        };
        std::thread::scope(|threads| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, work);
            thread
                .or_explain(|| "cannot start a thread")?
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// A parsed document cannot be changed, so the white space is cut from its text.
    fn stripped(&self, xml: &str) -> Result<String> {
        let document = parse(xml)?;
        let mut strips = HashMap::new();
        for (pattern, is_stripped) in &self.spaces {
            strips.extend(pattern.select(document.root().into()).iter().map(|item| (item.node.id(), *is_stripped)));
        }
        let mut kept = String::new();
        let mut from = 0;
        for node in document.descendants().filter(|node| node.is_text() && compile::is_spare_space(*node)) {
            let range = node.range();
            if range.start >= from
                && xml[range.clone()].trim().is_empty()
                && node.parent().is_some_and(|parent| strips.get(&parent.id()) == Some(&true))
            {
                kept += &xml[std::mem::replace(&mut from, range.end)..range.start];
            }
        }
        Ok(kept + &xml[from..])
    }
}
