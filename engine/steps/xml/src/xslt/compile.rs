//! From a stylesheet's XML to its instructions.

use roxmltree::{NS_XML_URI, Node};
use samovar_runtime::prelude::*;

use super::{Binding, Body, Escaping, Instruction, Key, Name, Namespaces, Rule, Sort, Stylesheet, Template, Text};
use crate::xpath::{Item, XPath};

const XSL: &str = "http://www.w3.org/1999/XSL/Transform";

pub fn stylesheet(root: Node) -> Result<Stylesheet> {
    if !matches!(xsl_name(root), Some("stylesheet" | "transform")) {
        return Err(Error::new("its root is not xsl:stylesheet"));
    }
    refuse_attribute(root, "extension-element-prefixes")?;
    let mut sheet =
        Stylesheet { is_later_version: !optional(root, "version").starts_with('1'), ..Stylesheet::default() };
    let mut spaces = Vec::new();
    for (node, name) in root.children().filter_map(|node| Some((node, xsl_name(node)?))) {
        match name {
            "template" => add_template(&mut sheet, node)?,
            "variable" | "param" => sheet.globals.push((binding(node)?, name == "param")),
            "output" => node.attributes().try_for_each(|own| sheet.output.set(own.name(), own.value()))?,
            "key" => {
                for (pattern, _) in patterns(node, required(node, "match")?)? {
                    sheet.keys.push(Key { name: required(node, "name")?.into(), pattern, value: path(node, "use")? });
                }
            }
            "strip-space" | "preserve-space" => {
                let names = required(node, "elements")?.split_ascii_whitespace().collect::<Vec<_>>().join("|");
                spaces.extend(
                    patterns(node, &names)?.into_iter().map(|(pattern, rank)| (rank, pattern, name == "strip-space")),
                );
            }
            _ => return Err(unsupported(node, "")),
        }
    }
    spaces.sort_by(|one, other| one.0.total_cmp(&other.0));
    sheet.spaces = spaces.into_iter().map(|(_, pattern, is_stripped)| (pattern, is_stripped)).collect();
    sheet.rules.sort_by(|one, other| one.priority.total_cmp(&other.priority));
    Ok(sheet)
}

fn add_template(sheet: &mut Stylesheet, node: Node) -> Result<()> {
    for (pattern, usual) in node.attribute("match").map(|text| patterns(node, text)).transpose()?.unwrap_or_default() {
        let mode = optional(node, "mode").into();
        let priority = optional(node, "priority").parse().unwrap_or(usual);
        sheet.rules.push(Rule { pattern, mode, priority, template: sheet.templates.len() });
    }
    let template =
        Template { name: optional(node, "name").into(), parameters: each(node, "param", binding)?, body: body(node)? };
    sheet.templates.push(template);
    Ok(())
}

/// A pattern's alternatives, each as an expression for all that it matches, and with its usual priority.
fn patterns(node: Node, text: &str) -> Result<Vec<(XPath, f64)>> {
    let mut depth = 0;
    let mut quote = None;
    let is_bar = |letter: char| {
        match (letter, quote) {
            (_, Some(open)) => quote = quote.filter(|_| letter != open),
            ('\'' | '"', _) => quote = Some(letter),
            ('[' | '(', _) => depth += 1,
            (']' | ')', _) => depth -= 1,
            _ => {}
        }
        letter == '|' && depth == 0 && quote.is_none()
    };
    let alternative = |text: &str| {
        let priority = match text.trim_start_matches('@') {
            _ if text.contains(['/', '[']) || text.starts_with("key(") => 0.5,
            test if test.ends_with(":*") && !test.ends_with("::*") => -0.25,
            test if test.ends_with(['*', ')']) => -0.5,
            _ => 0.0,
        };
        let start = if text.starts_with('/') || text.starts_with("key(") { "" } else { "//" };
        Ok((expression(node, &format!("{start}{text}"))?, priority))
    };
    text.split(is_bar).map(str::trim).map(alternative).collect()
}

fn body(parent: Node) -> Result<Body> {
    let is_own = |node: &Node| match xsl_name(*node) {
        Some("param") => xsl_name(parent) != Some("template"),
        Some("sort") => xsl_name(parent) != Some("for-each"),
        Some("fallback") => false,
        _ => node.is_element() || (node.is_text() && !is_spare_space(*node)),
    };
    parent.children().filter(is_own).map(instruction).collect()
}

fn instruction(node: Node) -> Result<Instruction> {
    if node.is_text() {
        return Ok(Instruction::Text(node.text().unwrap_or_default().into(), Escaping::Usual));
    }
    refuse_attribute(node, "use-attribute-sets")?;
    let Some(name) = xsl_name(node) else { return literal(node) };
    let escaping =
        if optional(node, "disable-output-escaping") == "yes" { Escaping::Disabled } else { Escaping::Usual };
    let sorts = || each(node, "sort", sort);
    let arguments = || each(node, "with-param", binding);
    Ok(match name {
        "text" => Instruction::Text(Item::from(node).text(), escaping),
        "value-of" => {
            Instruction::ValueOf(refuse_attribute(node, "separator").and_then(|()| path(node, "select"))?, escaping)
        }
        "element" | "attribute" => Instruction::Named {
            is_attribute: name == "attribute",
            name: text(node, required(node, "name")?)?,
            namespace: node.attribute("namespace").map(|own| text(node, own)).transpose()?,
            scope: namespaces(node),
            body: refuse_attribute(node, "select").and_then(|()| body(node))?,
        },
        "comment" => Instruction::Comment(body(node)?),
        "processing-instruction" => Instruction::Processing(text(node, required(node, "name")?)?, body(node)?),
        "copy" => Instruction::Copy(body(node)?),
        "copy-of" => Instruction::CopyOf(path(node, "select")?),
        "if" => Instruction::Choose(vec![branch(node)?]),
        "choose" => Instruction::Choose(node.children().filter(Node::is_element).map(branch).collect::<Result<_>>()?),
        "for-each" => Instruction::ForEach(path(node, "select")?, sorts()?, body(node)?),
        "apply-templates" => Instruction::Apply {
            select: expression(node, node.attribute("select").unwrap_or("node()"))?,
            mode: optional(node, "mode").into(),
            sorts: sorts()?,
            arguments: arguments()?,
        },
        "call-template" => Instruction::Call(required(node, "name")?.into(), arguments()?),
        "variable" => Instruction::Variable(binding(node)?),
        "message" => Instruction::Message(body(node)?, optional(node, "terminate") == "yes"),
        _ => return Err(unsupported(node, "")),
    })
}

fn literal(node: Node) -> Result<Instruction> {
    let lists = node.ancestors().filter_map(|above| match xsl_name(above) {
        Some(_) => above.attribute("exclude-result-prefixes"),
        None => above.attribute((XSL, "exclude-result-prefixes")),
    });
    let excluded: Vec<_> =
        lists.flat_map(str::split_ascii_whitespace).map(|prefix| prefix.trim_start_matches("#default")).collect();
    let mut namespaces = namespaces(node);
    namespaces.retain(|(prefix, uri)| uri != XSL && !excluded.contains(&&**prefix));
    let own = Item::from(node).attributes().filter(|attribute| attribute.namespace() != Some(XSL));
    let attributes =
        own.map(|attribute| Ok((Name::of(attribute), text(node, &attribute.text())?))).collect::<Result<_>>()?;
    Ok(Instruction::Literal { name: Name::of(node.into()), namespaces, attributes, body: body(node)? })
}

fn branch(node: Node) -> Result<(Option<XPath>, Body)> {
    Ok(((xsl_name(node) != Some("otherwise")).then(|| path(node, "test")).transpose()?, body(node)?))
}

fn binding(node: Node) -> Result<Binding> {
    let select = node.attribute("select").map(|source| expression(node, source)).transpose()?;
    Ok(Binding { name: required(node, "name")?.into(), select, body: body(node)? })
}

fn sort(node: Node) -> Result<Sort> {
    let key = expression(node, node.attribute("select").unwrap_or("."))?;
    Ok(Sort { key, is_number: text(node, optional(node, "data-type"))?, order: text(node, optional(node, "order"))? })
}

fn text(node: Node, mut source: &str) -> Result<Text> {
    let mut parts = Vec::new();
    while let Some(at) = source.find(['{', '}']) {
        let before = &source[..at];
        let brace = &source[at..=at];
        let rest = &source[at + 1..];
        if let Some(rest) = rest.strip_prefix(brace) {
            parts.push(Ok(format!("{before}{brace}")));
            source = rest;
            continue;
        }
        let mut quote = None;
        let closes = |letter: char| {
            quote = if quote == Some(letter) { None } else { quote.or(matches!(letter, '\'' | '"').then_some(letter)) };
            letter == '}' && quote.is_none()
        };
        let (inner, rest) = rest
            .split_once(closes)
            .filter(|_| brace == "{")
            .ok_or_else(|| at_line(node, Error::new("a brace has no partner")))?;
        parts.extend([Ok(before.into()), Err(expression(node, inner)?)]);
        source = rest;
    }
    parts.push(Ok(source.into()));
    Ok(parts)
}

fn each<T>(parent: Node, name: &str, read: impl Fn(Node) -> Result<T>) -> Result<Vec<T>> {
    parent.children().filter(|node| xsl_name(*node) == Some(name)).map(read).collect()
}

fn path(node: Node, attribute: &str) -> Result<XPath> {
    expression(node, required(node, attribute)?)
}

fn expression(node: Node, source: &str) -> Result<XPath> {
    XPath::in_stylesheet(source, &namespaces(node)).map_err(|error| at_line(node, error))
}

pub fn namespaces(node: Node) -> Namespaces {
    node.namespaces().map(|own| (own.name().unwrap_or_default().into(), own.uri().into())).collect()
}

/// Whether a text is only white space that no `xml:space` keeps.
pub fn is_spare_space(node: Node) -> bool {
    node.text().unwrap_or_default().trim_matches([' ', '\t', '\r', '\n']).is_empty()
        && node.ancestors().find_map(|above| above.attribute((NS_XML_URI, "space"))) != Some("preserve")
}

fn xsl_name<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    (node.tag_name().namespace() == Some(XSL)).then(|| node.tag_name().name())
}

fn optional<'a>(node: Node<'a, '_>, attribute: &str) -> &'a str {
    node.attribute(attribute).unwrap_or_default()
}

fn required<'a>(node: Node<'a, '_>, attribute: &str) -> Result<&'a str> {
    let missing = || at_line(node, Error::new(format_args!("xsl:{} needs {attribute}", node.tag_name().name())));
    node.attribute(attribute).ok_or_else(missing)
}

fn refuse_attribute(node: Node, name: &str) -> Result<()> {
    let is_there = if xsl_name(node).is_some() { node.has_attribute(name) } else { node.has_attribute((XSL, name)) };
    if is_there { Err(unsupported(node, &format!(" with {name}"))) } else { Ok(()) }
}

fn unsupported(node: Node, detail: &str) -> Error {
    at_line(node, Error::unsupported(format_args!("{}{detail}", Item::from(node).name())))
}

fn at_line(node: Node, error: Error) -> Error {
    error.context(format_args!("line {}", node.document().text_pos_at(node.range().start).row))
}
