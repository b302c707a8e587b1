//! A declaration's options as a flat list, for forms, the reference pages and metadata injection.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Control, Declaration, Group, HopRole, ListShape};

/// One tag of a step or entry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionInfo {
    /// The path of the list that it is in, if any.
    pub list: Option<String>,
    /// Its path in the step, or in an item of the list; empty for an item that is just a text.
    pub tag: String,
    pub kind: OptionKind,
    pub description: String,
    /// Kettle's keys for metadata injection.
    pub keys: Vec<String>,
    /// What a file that lacks the tag means. Empty where the description has to say that.
    pub default: String,
    /// What a new step or item has in it.
    pub start: String,
    pub control: Control,
    pub group: Option<Group>,
    /// The path of a flag without which it means nothing.
    pub needs: Option<String>,
    /// The tag that names the step whose fields it is chosen from.
    pub stream: Option<String>,
    pub hop: Option<HopRole>,
    /// The shape of the list that it is in.
    pub shape: ListShape,
    /// It belongs to a list inside an item of [`OptionInfo::list`].
    pub is_in_inner_list: bool,
}

/// What a tag holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OptionKind {
    Text,
    Flag,
    Number,
    Choice(Vec<String>),
    /// Nested elements, such as a condition.
    Tree,
}

impl OptionInfo {
    /// Its path in the step.
    pub fn path(&self) -> String {
        joined(self.list.as_deref().unwrap_or_default(), &self.tag)
    }
}

impl Declaration {
    /// What the step or entry does.
    pub fn description(&self) -> String {
        text(self.schema().as_value(), "description").to_owned()
    }

    /// The paths of the options that name the steps among which it chooses for each row.
    pub fn target_paths(&self) -> Vec<String> {
        let options = self.options();
        options.iter().filter(|option| option.hop.is_some_and(HopRole::is_target)).map(OptionInfo::path).collect()
    }

    /// Every option, in the order of the declaration.
    pub fn options(&self) -> Vec<OptionInfo> {
        let root = self.schema().to_value();
        Walk { root: &root, open: Vec::new() }.properties(&root)
    }
}

struct Walk<'a> {
    root: &'a Value,
    /// The definitions that are being walked.
    open: Vec<&'a Value>,
}

impl<'a> Walk<'a> {
    fn properties(&mut self, object: &'a Value) -> Vec<OptionInfo> {
        self.open.push(object);
        let properties = object.get("properties").and_then(Value::as_object).into_iter().flatten();
        let options = properties.flat_map(|(path, property)| self.property(path, property)).collect();
        self.open.pop();
        options
    }

    fn property(&mut self, path: &str, property: &'a Value) -> Vec<OptionInfo> {
        let outer = self.definition(property);
        let item = outer.get("items").map(|item| self.definition(item));
        let inner = item.unwrap_or(outer);
        let is_struct = inner.get("properties").is_some() && !self.is_recursive(inner);
        let mut options = if is_struct { self.properties(inner) } else { vec![leaf(property, inner)] };
        for option in &mut options {
            let keys =
                property.get("inject").and_then(|keys| if is_struct { keys.get(option.path()) } else { Some(keys) });
            if let Some(keys) = keys {
                let keys = keys.as_array().map_or(std::slice::from_ref(keys), Vec::as_slice);
                option.keys = keys.iter().filter_map(Value::as_str).map(str::to_owned).collect();
            }
            inherit(option, path, property, inner);
            match (item, option.list.take()) {
                (Some(_), inner) => {
                    option.is_in_inner_list = inner.is_some();
                    option.list = Some(joined(path, ""));
                    option.tag = joined(&inner.unwrap_or_default(), &option.tag);
                }
                (None, Some(inner)) => option.list = Some(joined(path, &inner)),
                (None, None) => option.tag = joined(path, &option.tag),
            }
        }
        options
    }

    /// What a schema stands for, past references and "or null".
    fn definition(&self, schema: &'a Value) -> &'a Value {
        let referred = text(schema, "$ref").strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        referred.or(schema.pointer("/anyOf/0")).map_or(schema, |inner| self.definition(inner))
    }

    fn is_recursive(&self, object: &Value) -> bool {
        let members = object.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::values);
        let mut inner = members
            .map(|member| self.definition(member.get("items").unwrap_or(member)))
            .chain(self.open.iter().copied());
        inner.any(|inner| std::ptr::eq(inner, object))
    }
}

fn leaf(property: &Value, definition: &Value) -> OptionInfo {
    let name = definition.pointer("/type/0").or(definition.get("type")).and_then(Value::as_str);
    let kind = match (choices(definition), name) {
        (choices, _) if !choices.is_empty() => OptionKind::Choice(in_order(choices)),
        (_, Some("boolean")) => OptionKind::Flag,
        (_, Some("integer" | "number")) => OptionKind::Number,
        (_, Some("object")) => OptionKind::Tree,
        _ => OptionKind::Text,
    };
    let start = attribute(property, "start").or_else(|| attribute(definition, "start"));
    OptionInfo {
        list: None,
        tag: String::new(),
        description: text(property, "description").to_owned(),
        keys: Vec::new(),
        default: default(property),
        start: start.unwrap_or_else(|| blank(&kind).to_owned()),
        control: attribute(property, "control").unwrap_or_default(),
        group: None,
        needs: None,
        stream: attribute(property, "stream"),
        hop: attribute(property, "hop"),
        shape: ListShape::default(),
        is_in_inner_list: false,
        kind,
    }
}

/// Gives an option what the property at `path`, or that property's struct, says of all that it holds.
fn inherit(option: &mut OptionInfo, path: &str, property: &Value, definition: &Value) {
    if option.group.is_none() {
        option.group = attribute(property, "group").or_else(|| attribute(definition, "group"));
    }
    if let Some(shape) = attribute(property, "shape").or_else(|| attribute(definition, "shape")) {
        option.shape = shape;
    }
    option.needs = match &option.needs {
        Some(flag) => Some(joined(path, flag)),
        None => attribute(property, "needs"),
    };
}

fn attribute<T: DeserializeOwned>(schema: &Value, key: &str) -> Option<T> {
    T::deserialize(schema.get(key)?).ok()
}

fn default(property: &Value) -> String {
    match property.get("default") {
        Some(Value::Bool(true)) => "Y".to_owned(),
        Some(Value::Bool(false)) => "N".to_owned(),
        Some(Value::Number(number)) => number.to_string(),
        Some(Value::String(text)) => text.clone(),
        _ => String::new(),
    }
}

/// The starting value of an option that states none.
fn blank(kind: &OptionKind) -> &str {
    match kind {
        OptionKind::Flag => "N",
        OptionKind::Number => "0",
        OptionKind::Choice(choices) => &choices[0],
        OptionKind::Text | OptionKind::Tree => "",
    }
}

fn choices(schema: &Value) -> Vec<String> {
    let list = |name| schema.get(name).and_then(Value::as_array).into_iter().flatten();
    let own = list("enum").chain(schema.get("const")).filter_map(Value::as_str).map(str::to_owned);
    own.chain(list("oneOf").flat_map(choices)).filter(|choice| !choice.is_empty()).collect()
}

/// Choices that are all numbers go by their values, since serde has the variant for any other value last.
fn in_order(mut choices: Vec<String>) -> Vec<String> {
    if choices.iter().all(|choice| choice.parse::<i32>().is_ok()) {
        choices.sort_by_key(|choice| choice.parse::<i32>().ok());
    }
    choices
}

fn text<'a>(schema: &'a Value, name: &str) -> &'a str {
    schema.get(name).and_then(Value::as_str).unwrap_or_default()
}

fn joined(outer: &str, inner: &str) -> String {
    outer.split('/').chain(inner.split('/')).filter(|name| !["", "."].contains(name)).collect::<Vec<_>>().join("/")
}
