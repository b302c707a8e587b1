//! Writing texts and parsed nodes as XML.

use std::{collections::HashMap, fmt::Write};

use roxmltree::{Node, NodeId, NodeType};
use samovar_runtime::{prelude::*, values::Charset};

use crate::xpath::Item;

/// How the number of a character is written, where the character itself cannot be.
#[derive(Clone, Copy)]
pub enum References {
    Decimal,
    Hexadecimal,
}

impl References {
    /// Appends a text, with entities for what would otherwise change its meaning or is missing from `charset`.
    pub fn escape(self, text: &str, is_attribute: bool, charset: Charset, out: &mut String) -> Result<()> {
        let is_foreign = |letter: char| {
            charset != Charset::UTF_8 && charset.encode(letter.encode_utf8(&mut [0; 4]), &mut Vec::new())
        };
        for letter in text.chars() {
            match letter {
                '&' => out.push_str("&amp;"),
                '<' => out.push_str("&lt;"),
                '>' => out.push_str("&gt;"),
                '"' if is_attribute => out.push_str("&quot;"),
                '\n' | '\t' if !is_attribute => out.push(letter),
                '\n' | '\t' | '\r' => self.refer_to(letter, out),
                '\0'..' ' | '\u{fffe}' | '\u{ffff}' => {
                    return Err(Error::new(format_args!(
                        "XML cannot hold the control character {:#04x}; remove it first",
                        u32::from(letter)
                    )));
                }
                '\u{80}'.. if is_foreign(letter) => self.refer_to(letter, out),
                _ => out.push(letter),
            }
        }
        Ok(())
    }

    pub fn attribute(self, name: &str, value: &str, charset: Charset, out: &mut String) -> Result<()> {
        out.extend([" ", name, "=\""]);
        self.escape(value, true, charset, out)?;
        out.push('"');
        Ok(())
    }

    fn refer_to(self, letter: char, out: &mut String) {
        let number = u32::from(letter);
        _ = match self {
            Self::Decimal => write!(out, "&#{number};"),
            Self::Hexadecimal => write!(out, "&#x{number:x};"),
        };
    }
}

pub fn escape(text: &str, is_attribute: bool, charset: Charset, out: &mut String) -> Result<()> {
    References::Decimal.escape(text, is_attribute, charset, out)
}

pub fn attribute(name: &str, value: &str, charset: Charset, out: &mut String) -> Result<()> {
    References::Decimal.attribute(name, value, charset, out)
}

/// Whether XML 1.0 allows a name.
pub fn is_name(name: &str) -> bool {
    let is_first = |letter: char| {
        matches!(letter, ':' | '_' | 'A'..='Z' | 'a'..='z' | '\u{c0}'..='\u{2ff}' if !"×÷".contains(letter))
            || matches!(u32::from(letter), 0x370..=0x37d | 0x37f..=0x1fff | 0x200c | 0x200d | 0x2070..=0x218f)
            || matches!(u32::from(letter), 0x2c00..=0x2fef | 0x3001..=0xd7ff | 0xf900..=0xfdcf)
            || matches!(u32::from(letter), 0xfdf0..=0xfffd | 0x1_0000..=0xe_ffff)
    };
    let is_later = |letter: char| {
        is_first(letter) || matches!(letter, '-' | '.' | '0'..='9' | '·' | '\u{300}'..='\u{36f}' | '‿' | '⁀')
    };
    name.starts_with(is_first) && name.chars().all(is_later)
}

/// The name, if XML allows it.
pub fn checked_name(name: &str) -> Result<&str> {
    if !is_name(name) {
        return Err(Error::new(format_args!("[{name}] cannot be a name in XML; give the element another")));
    }
    Ok(name)
}

/// What Java writes before a document.
pub fn declaration(encoding: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="{}" standalone="no"?>"#,
        if encoding.is_empty() { "UTF-8" } else { encoding }
    )
}

/// Writes nodes again.
#[derive(Default)]
pub struct Printer {
    pub sorts_attributes: bool,
    pub drops_comments: bool,
    /// Elements without attributes and content are left out.
    pub drops_empty: bool,
    /// XML to add at the end of some elements.
    pub additions: HashMap<NodeId, String>,
}

impl Printer {
    pub fn text(&self, item: Item) -> Result<String> {
        let mut text = String::new();
        match item.attribute() {
            Some(own) => {
                attribute(item.name(), own.value(), Charset::UTF_8, &mut text).map(|()| text.trim_start().into())
            }
            None => self.node(item.node, true, &mut text).map(|()| text),
        }
    }

    fn node(&self, node: Node, is_top: bool, out: &mut String) -> Result<()> {
        match (node.node_type(), node.pi()) {
            (NodeType::Root, _) => node.children().try_for_each(|child| self.node(child, false, out))?,
            (NodeType::Element, _) => self.element(node, is_top, out)?,
            (NodeType::Text, _) => escape(node.text().unwrap_or_default(), false, Charset::UTF_8, out)?,
            (NodeType::Comment, _) if !self.drops_comments => {
                out.extend(["<!--", node.text().unwrap_or_default(), "-->"])
            }
            (_, Some(instruction)) => {
                out.extend(["<?", instruction.target, " ", instruction.value.unwrap_or_default(), "?>"])
            }
            _ => {}
        }
        Ok(())
    }

    fn element(&self, node: Node, is_top: bool, out: &mut String) -> Result<()> {
        let name = Item::from(node).name();
        let start = out.len();
        out.extend(["<", name]);
        self.attributes(node, is_top, out)?;
        let is_bare = out.len() == start + 1 + name.len();
        let inside = out.len() + 1;
        out.push('>');
        node.children().try_for_each(|child| self.node(child, false, out))?;
        out.extend(self.additions.get(&node.id()).map(String::as_str));
        match out.len() == inside {
            true if is_bare && self.drops_empty => out.truncate(start),
            true => out.insert(inside - 1, '/'),
            false => out.extend(["</", name, ">"]),
        }
        Ok(())
    }

    /// An element that is written alone also declares the inherited namespaces that it needs.
    fn attributes(&self, node: Node, is_top: bool, out: &mut String) -> Result<()> {
        let inherited: Vec<_> = node.parent().iter().flat_map(Node::namespaces).collect();
        let is_used = |uri| {
            node.descendants()
                .map(Item::from)
                .flat_map(|item| item.attributes().chain([item]))
                .any(|item| item.namespace() == Some(uri))
        };
        for space in node.namespaces().filter(|space| !inherited.contains(space) || (is_top && is_used(space.uri()))) {
            attribute(
                &space.name().map_or("xmlns".into(), |prefix| format!("xmlns:{prefix}")),
                space.uri(),
                Charset::UTF_8,
                out,
            )?;
        }
        let mut items: Vec<_> = Item::from(node).attributes().collect();
        items.sort_by_key(|item| self.sorts_attributes.then(|| item.name()));
        items.into_iter().try_for_each(|item| attribute(item.name(), &item.text(), Charset::UTF_8, out))
    }
}
