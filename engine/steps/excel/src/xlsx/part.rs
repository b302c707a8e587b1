//! Changing an XML part of a package as text, so that all else in it stays as it is.

use std::{borrow::Cow, fmt::Write, ops::Range};

use roxmltree::Node;
use samovar_files::xml::parse;
use samovar_runtime::prelude::*;

#[derive(Clone)]
pub struct Part(pub String);

pub fn child<'a>(parent: Node<'a, 'a>, name: &str) -> Option<Node<'a, 'a>> {
    parent.children().find(|node| node.tag_name().name() == name)
}

pub fn elements<'a>(parent: Option<Node<'a, 'a>>) -> impl Iterator<Item = Node<'a, 'a>> {
    parent.into_iter().flat_map(|parent| parent.children()).filter(Node::is_element)
}

/// An element's attributes as they are written, but for some.
pub fn attributes_without(node: Node, names: &[&str]) -> String {
    let kept = node.attributes().filter(|attribute| !names.contains(&attribute.name()));
    kept.flat_map(|attribute| [" ", &node.document().input_text()[attribute.range()]]).collect()
}

/// What stands between an element's tags.
pub fn inside<'a>(node: Node<'a, 'a>) -> &'a str {
    let ends = node.first_child().zip(node.last_child());
    ends.map_or("", |(first, _)| {
        let text = &node.document().input_text()[first.range().start..node.range().end];
        &text[..text.rfind("</").unwrap_or(text.len())]
    })
}

/// Where an element's name ends.
fn after_name(node: Node) -> usize {
    let start = node.range().start;
    start + node.document().input_text()[start..].find(['>', '/', ' ', '\t', '\r', '\n']).unwrap_or(0)
}

/// A text for an element or an attribute. Excel has an escape of its own for what XML cannot hold.
pub fn escaped(text: &str) -> String {
    text.char_indices().fold(String::with_capacity(text.len()), |mut out, (at, letter)| {
        match letter {
            '&' | '<' | '>' | '"' | '\n' | '\t' | '\r' => _ = write!(out, "&#{};", u32::from(letter)),
            '_' if text[at..].starts_with("_x") && text.as_bytes().get(at + 6) == Some(&b'_') => {
                out.push_str("_x005F_")
            }
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => _ = write!(out, "_x{:04X}_", u32::from(letter)),
            _ => out.push(letter),
        }
        out
    })
}

/// A text without Excel's own escapes, such as `_x000D_`.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains("_x") {
        return text.into();
    }
    let mut units = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(letter) = rest.chars().next() {
        let code = rest.strip_prefix("_x").and_then(|after| after.get(..5)?.strip_suffix('_'));
        if let Some(unit) = code.and_then(|code| u16::from_str_radix(code, 16).ok()) {
            units.push(unit);
            rest = &rest["_x000D_".len()..];
        } else {
            units.extend_from_slice(letter.encode_utf16(&mut [0; 2]));
            rest = &rest[letter.len_utf8()..];
        }
    }
    String::from_utf16_lossy(&units).into()
}

impl Part {
    /// What is added has no prefix, so the root's namespace becomes the default one.
    pub fn new(text: String) -> Result<Self> {
        let mut part = Self(text.trim_start_matches('\u{feff}').into());
        let missing = part.read(|root| {
            root.tag_name().namespace().filter(|_| root.default_namespace().is_none()).map(str::to_owned)
        })?;
        missing.map_or(Ok(()), |uri| part.set(|root| Some(root), "xmlns", &uri)).map(|()| part)
    }

    pub fn read<T>(&self, look: impl for<'a> FnOnce(Node<'a, 'a>) -> T) -> Result<T> {
        Ok(look(parse(&self.0)?.root_element()))
    }

    /// Makes the replacements that `find` gives, in the text's order.
    pub fn edit(&mut self, find: impl for<'a> FnOnce(Node<'a, 'a>) -> Vec<(Range<usize>, String)>) -> Result<()> {
        let mut edited = String::with_capacity(self.0.len());
        let mut copied = 0;
        for (range, text) in self.read(find)? {
            edited.extend([&self.0[copied..range.start], &text]);
            copied = range.end;
        }
        self.0 = edited + &self.0[copied..];
        Ok(())
    }

    /// Gives the element that `find` finds an attribute.
    pub fn set(
        &mut self,
        find: impl for<'a> FnOnce(Node<'a, 'a>) -> Option<Node<'a, 'a>>,
        name: &str,
        value: &str,
    ) -> Result<()> {
        let text = format!("{name}=\"{}\"", escaped(value));
        self.edit(|root| {
            Vec::from_iter(find(root).map(|node| match node.attributes().find(|attribute| attribute.name() == name) {
                Some(attribute) => (attribute.range(), text),
                None => (after_name(node)..after_name(node), format!(" {text}")),
            }))
        })
    }

    /// Replaces a child of the root, or adds it where `order`, the names of all possible ones, puts it.
    pub fn put(&mut self, name: &str, element: String, order: &str) -> Result<()> {
        let earlier: Vec<_> = order.split(' ').take_while(|other| *other != name).collect();
        self.edit(|root| {
            let later = elements(Some(root)).find(|node| {
                !earlier.contains(&node.tag_name().name()) && node.tag_name().namespace() == root.tag_name().namespace()
            });
            let end = root.range().start + root.document().input_text()[root.range()].rfind("</").unwrap_or(0);
            let place = later.map_or(end, |later| later.range().start);
            vec![(child(root, name).map_or(place..place, |old| old.range()), element)]
        })
    }

    /// Adds an item to a list below the root, unless the list has it, and gives its place there.
    pub fn add_to(&mut self, list: &str, item: &str, order: &str) -> Result<usize> {
        let (known, count, items) = self.read(|root| {
            let items = || elements(child(root, list));
            let source = root.document().input_text();
            (
                items().position(|node| source[node.range()] == *item),
                items().count(),
                child(root, list).map_or("", inside).to_owned(),
            )
        })?;
        let counted =
            if ["sheets", "hyperlinks"].contains(&list) { String::new() } else { format!(" count=\"{}\"", count + 1) };
        known.map_or_else(
            || self.put(list, format!("<{list}{counted}>{items}{item}</{list}>"), order).map(|()| count),
            Ok,
        )
    }

    /// Adds children after the root's last.
    pub fn append(&mut self, text: &str) {
        if let Some(open) = self.0.trim_end().strip_suffix("/>") {
            let name = open.rsplit('<').next().and_then(|tag| tag.split(' ').next()).unwrap_or_default();
            self.0 = format!("{open}></{name}>");
        }
        self.0.insert_str(self.0.rfind("</").unwrap_or(0), text);
    }
}
