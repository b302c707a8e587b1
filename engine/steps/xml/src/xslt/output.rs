//! The tree that a stylesheet makes, and its text as XML, HTML or plain text.

use roxmltree::NS_XML_URI;
use samovar_runtime::{prelude::*, values::Charset};

use super::{Escaping, Namespaces};
use crate::{
    writing::{attribute, checked_name, escape},
    xpath::Item,
};

const EMPTY_IN_HTML: [&str; 10] = ["area", "base", "br", "col", "frame", "hr", "img", "input", "link", "meta"];

#[derive(Clone)]
pub struct Name {
    /// With its prefix.
    written: String,
    namespace: String,
}

impl Name {
    pub fn of(item: Item) -> Self {
        Self { written: item.name().into(), namespace: item.namespace().unwrap_or_default().into() }
    }

    pub fn parse(written: String, namespace: Option<String>, scope: &Namespaces, is_attribute: bool) -> Result<Self> {
        let name = Self { written: checked_name(&written)?.into(), namespace: String::new() };
        let namespace = match (namespace, name.prefix(), scope.iter().find(|(prefix, _)| prefix == name.prefix())) {
            (Some(given), ..) => given,
            (_, "xml", _) => NS_XML_URI.into(),
            (_, "", found) if is_attribute || found.is_none() => String::new(),
            (.., found) => {
                found.ok_or_else(|| Error::new(format_args!("the prefix of [{written}] is not declared")))?.1.clone()
            }
        };
        Ok(Self { written: if namespace.is_empty() { name.local().into() } else { written }, namespace })
    }

    fn prefix(&self) -> &str {
        self.written.split_once(':').map_or("", |(prefix, _)| prefix)
    }

    fn local(&self) -> &str {
        self.written.rsplit(':').next().unwrap_or_default()
    }
}

#[derive(Clone)]
pub enum Out {
    Element(Element),
    Attribute(Name, String),
    Text(String, Escaping),
    Comment(String),
    Instruction(String, String),
}

#[derive(Clone)]
pub struct Element {
    name: Name,
    namespaces: Namespaces,
    attributes: Vec<(Name, String)>,
    children: Vec<Out>,
}

impl Element {
    /// A later attribute takes the place of one with its name.
    pub fn with(name: Name, namespaces: Namespaces, content: Vec<Out>) -> Out {
        let mut element = Self { name, namespaces, attributes: Vec::new(), children: Vec::new() };
        for part in content {
            match part {
                Out::Attribute(name, value) => {
                    match element
                        .attributes
                        .iter_mut()
                        .find(|(own, _)| own.local() == name.local() && own.namespace == name.namespace)
                    {
                        Some(own) => own.1 = value,
                        None => element.attributes.push((name, value)),
                    }
                }
                Out::Text(text, _) if text.is_empty() => {}
                child => element.children.push(child),
            }
        }
        Out::Element(element)
    }
}

pub fn text_of(parts: &[Out]) -> String {
    let text = |part: &Out| match part {
        Out::Element(element) => text_of(&element.children),
        Out::Text(text, _) => text.clone(),
        _ => String::new(),
    };
    parts.iter().map(text).collect()
}

/// What `xsl:output` says.
#[derive(Default)]
pub struct Settings {
    method: String,
    encoding: String,
    indents: bool,
    omits_declaration: bool,
    standalone: String,
    public_type: String,
    system_type: String,
    cdata_elements: String,
}

impl Settings {
    pub fn set(&mut self, name: &str, value: &str) -> Result<()> {
        match name {
            "method" if ["xml", "html", "text"].contains(&value) => self.method = value.into(),
            "encoding" => self.encoding = value.into(),
            "indent" => self.indents = value == "yes",
            "omit-xml-declaration" => self.omits_declaration = value == "yes",
            "standalone" => self.standalone = format!(" standalone=\"{value}\""),
            "doctype-public" => self.public_type = value.into(),
            "doctype-system" => self.system_type = value.into(),
            "cdata-section-elements" => self.cdata_elements += &format!(" {value}"),
            _ if ["version", "media-type"].contains(&name) || name.ends_with("indent-amount") => {}
            _ => return Err(Error::unsupported(format_args!("the output property {name}={value}"))),
        }
        Ok(())
    }

    fn encoding(&self) -> &str {
        if self.encoding.is_empty() { "UTF-8" } else { &self.encoding }
    }

    pub fn charset(&self) -> Result<Charset> {
        Charset::named(self.encoding()).map_err(Error::new)
    }

    pub(super) fn write(&self, parts: &[Out]) -> Result<String> {
        if self.method == "text" {
            return Ok(text_of(parts));
        }
        let root = parts.iter().find_map(|part| if let Out::Element(root) = part { Some(&root.name) } else { None });
        let looks_like_html =
            root.is_some_and(|name| name.namespace.is_empty() && name.written.eq_ignore_ascii_case("html"));
        let is_html = self.method == "html" || (self.method.is_empty() && looks_like_html);
        let mut writer =
            Writer { settings: self, charset: self.charset()?, is_html, scope: Vec::new(), out: String::new() };
        if !is_html && !self.omits_declaration {
            writer.out = format!("<?xml version=\"1.0\" encoding=\"{}\"{}?>", self.encoding(), self.standalone);
        }
        let identifiers = match (&*self.public_type, &*self.system_type) {
            ("", "") => None,
            ("", system) => Some(format!("SYSTEM \"{system}\"")),
            (public, "") => is_html.then(|| format!("PUBLIC \"{public}\"")),
            (public, system) => Some(format!("PUBLIC \"{public}\" \"{system}\"")),
        };
        writer.out.extend(
            root.zip(identifiers).map(|(root, identifiers)| format!("<!DOCTYPE {} {identifiers}>", root.written)),
        );
        writer.children(parts, None, Some(0)).map(|()| writer.out)
    }
}

struct Writer<'a> {
    settings: &'a Settings,
    charset: Charset,
    is_html: bool,
    /// The namespaces that have been declared around this place.
    scope: Namespaces,
    out: String,
}

impl Writer<'_> {
    /// `depth` is none inside text, where white space would change the content.
    fn children(&mut self, parts: &[Out], parent: Option<&Name>, depth: Option<usize>) -> Result<()> {
        let has_text = parts.iter().any(|part| matches!(part, Out::Text(text, _) if !text.is_empty()));
        let depth = depth.filter(|_| self.settings.indents && !has_text && !parts.is_empty());
        let parent_is = |names: &str| {
            parent.is_some_and(|name| names.split(' ').any(|own| own.eq_ignore_ascii_case(&name.written)))
        };
        let is_raw = self.is_html && parent_is("script style");
        let is_cdata = !self.is_html && parent_is(&self.settings.cdata_elements);
        for part in parts {
            self.new_line(depth);
            match part {
                Out::Element(element) => self.element(element, depth.map(|depth| depth + 1))?,
                Out::Attribute(name, _) => {
                    return Err(Error::new(format_args!("the attribute [{}] has no element", name.written)));
                }
                Out::Text(text, escaping) if is_raw || *escaping == Escaping::Disabled => self.out += text,
                Out::Text(text, _) if is_cdata => {
                    self.out.extend(["<![CDATA[", &text.replace("]]>", "]]]]><![CDATA[>"), "]]>"])
                }
                Out::Text(text, _) => escape(text, false, self.charset, &mut self.out)?,
                Out::Comment(text) => self.out.extend([
                    "<!--",
                    &text.replace("--", "- -"),
                    if text.ends_with('-') { " -->" } else { "-->" },
                ]),
                Out::Instruction(name, text) => {
                    self.out.extend(["<?", checked_name(name)?, " ", &text.replace("?>", "? >"), "?>"])
                }
            }
        }
        self.new_line(depth.map(|depth| depth.saturating_sub(1)));
        Ok(())
    }

    fn new_line(&mut self, depth: Option<usize>) {
        let is_first = self.out.is_empty();
        self.out.extend(depth.filter(|_| !is_first).map(|depth| format!("\n{}", "  ".repeat(depth))));
    }

    fn element(&mut self, element: &Element, depth: Option<usize>) -> Result<()> {
        let name = &element.name;
        let outer = self.scope.len();
        self.out.extend(["<", &name.written]);
        self.declare(name.prefix(), &name.namespace)?;
        for (prefix, namespace) in element.namespaces.iter().filter(|(prefix, _)| prefix != name.prefix()) {
            self.declare(prefix, namespace)?;
        }
        for (own, value) in &element.attributes {
            let is_taken =
                |(prefix, namespace): &(String, String)| prefix == own.prefix() && *namespace != own.namespace;
            let needs_prefix =
                !own.namespace.is_empty() && (own.prefix().is_empty() || self.scope.iter().any(is_taken));
            let written =
                if needs_prefix { format!("ns{}:{}", self.scope.len(), own.local()) } else { own.written.clone() };
            written.split_once(':').map_or(Ok(()), |(prefix, _)| self.declare(prefix, &own.namespace))?;
            attribute(&written, value, self.charset, &mut self.out)?;
        }
        let is_html = self.is_html && name.namespace.is_empty();
        match element.children.is_empty() {
            true if !is_html => self.out += "/>",
            true if EMPTY_IN_HTML.contains(&&*name.written.to_lowercase()) => self.out += ">",
            _ => {
                self.out += ">";
                if is_html && name.written.eq_ignore_ascii_case("head") {
                    self.out += &format!(
                        "<META http-equiv=\"Content-Type\" content=\"text/html; charset={}\">",
                        self.settings.encoding()
                    );
                }
                self.children(&element.children, Some(name), depth)?;
                self.out.extend(["</", &name.written, ">"]);
            }
        }
        self.scope.truncate(outer);
        Ok(())
    }

    fn declare(&mut self, prefix: &str, namespace: &str) -> Result<()> {
        let known = self.scope.iter().rfind(|(own, _)| own == prefix).map_or("", |(_, namespace)| namespace);
        if known == namespace || prefix == "xml" {
            return Ok(());
        }
        self.scope.push((prefix.into(), namespace.into()));
        attribute(format!("xmlns:{prefix}").trim_end_matches(':'), namespace, self.charset, &mut self.out)
    }
}
