//! What an XPath finds and works out.

use roxmltree::{Attribute, Node};

use super::{Axis, Test};

/// A node, or one of an element's attributes.
#[derive(Clone, Copy, PartialEq)]
pub struct Item<'a> {
    pub node: Node<'a, 'a>,
    place: Option<usize>,
}

impl<'a> From<Node<'a, 'a>> for Item<'a> {
    fn from(node: Node<'a, 'a>) -> Self {
        Self { node, place: None }
    }
}

impl<'a> Item<'a> {
    pub fn attribute(self) -> Option<Attribute<'a, 'a>> {
        self.node.attributes().nth(self.place?)
    }

    /// Sorts in the document's order.
    pub fn rank(&self) -> (u32, Option<usize>) {
        (self.node.id().get(), self.place)
    }

    pub fn text(self) -> String {
        match self.attribute() {
            Some(attribute) => attribute.value().into(),
            None if self.node.has_children() => {
                self.node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
            }
            None => {
                self.node.text().or(self.node.pi().and_then(|instruction| instruction.value)).unwrap_or_default().into()
            }
        }
    }

    pub fn local_name(self) -> &'a str {
        self.attribute().map_or(self.node.tag_name().name(), |attribute| attribute.name())
    }

    pub fn namespace(self) -> Option<&'a str> {
        self.attribute()
            .map_or(self.node.tag_name().namespace(), |attribute| attribute.namespace())
            .filter(|uri| !uri.is_empty())
    }

    /// The name as it is written, with its prefix.
    pub fn name(self) -> &'a str {
        let source = self.node.document().input_text();
        match self.attribute() {
            Some(attribute) => &source[attribute.range_qname()],
            None if self.node.is_element() => source[self.node.range().start + 1..]
                .split(['>', '/', ' ', '\t', '\r', '\n'])
                .next()
                .unwrap_or_default(),
            None => "",
        }
    }

    pub fn attributes(self) -> impl Iterator<Item = Self> {
        (0..self.node.attributes().len())
            .filter(move |_| self.place.is_none())
            .map(move |place| Self { place: Some(place), ..self })
    }

    /// From the nearest on.
    pub(super) fn along(self, axis: Axis) -> Box<dyn Iterator<Item = Self> + 'a> {
        fn nodes<'a>(nodes: impl Iterator<Item = Node<'a, 'a>> + 'a) -> Box<dyn Iterator<Item = Item<'a>> + 'a> {
            Box::new(nodes.map(Item::from))
        }
        let node = self.node;
        let is_node = self.place.is_none();
        match axis {
            Axis::Own => Box::new([self].into_iter()),
            Axis::Attribute => Box::new(self.attributes()),
            Axis::Parent => nodes(node.ancestors().skip(is_node.into()).take(1)),
            Axis::Ancestor => nodes(node.ancestors().skip(is_node.into())),
            Axis::AncestorOrOwn => Box::new([self].into_iter().chain(self.along(Axis::Ancestor))),
            Axis::DescendantOrOwn => Box::new([self].into_iter().chain(self.along(Axis::Descendant))),
            Axis::Following => nodes(
                node.ancestors().flat_map(|above| above.next_siblings().skip(1)).flat_map(|later| later.descendants()),
            ),
            Axis::Preceding => nodes(
                node.ancestors()
                    .flat_map(|above| above.prev_siblings().skip(1))
                    .flat_map(|earlier| earlier.descendants().rev()),
            ),
            _ if !is_node => nodes(std::iter::empty()),
            Axis::Child => nodes(node.children()),
            Axis::Descendant => nodes(node.descendants().skip(1)),
            Axis::FollowingSibling => nodes(node.next_siblings().skip(1)),
            Axis::PrecedingSibling => nodes(node.prev_siblings().skip(1)),
        }
    }

    /// A prefix means what it does at the node itself.
    pub(super) fn fits(self, test: &Test, takes_default_namespace: bool) -> bool {
        match test {
            Test::Node => true,
            Test::Text => self.node.is_text(),
            Test::Comment => self.node.is_comment(),
            Test::Instruction => self.node.is_pi(),
            Test::Qualified { namespace, local } => {
                self.namespace() == Some(namespace) && (local == "*" || local == self.local_name())
            }
            Test::Name { local, .. } if !self.node.is_element() || (local != "*" && local != self.local_name()) => {
                false
            }
            Test::Name { prefix: Some(prefix), .. } if prefix == "xml" => {
                self.namespace() == Some(roxmltree::NS_XML_URI)
            }
            Test::Name { prefix: Some(prefix), .. } => {
                self.namespace().is_some_and(|own| self.node.lookup_namespace_uri(Some(prefix)) == Some(own))
            }
            Test::Name { local, .. } => {
                local == "*" || self.namespace().is_none() || (takes_default_namespace && !self.name().contains(':'))
            }
        }
    }
}

#[derive(Clone)]
pub enum Outcome<'a> {
    Items(Vec<Item<'a>>),
    Text(String),
    Number(f64),
    Truth(bool),
}

impl<'a> Outcome<'a> {
    pub fn items(self) -> Vec<Item<'a>> {
        if let Self::Items(items) = self { items } else { Vec::new() }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Items(items) => items.first().map(|item| item.text()).unwrap_or_default(),
            Self::Text(text) => text.clone(),
            Self::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity"),
            Self::Truth(truth) => truth.to_string(),
        }
    }

    /// One for each item.
    pub fn texts(&self) -> Vec<String> {
        if let Self::Items(items) = self { items.iter().map(|item| item.text()).collect() } else { vec![self.text()] }
    }

    pub fn number(&self) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Truth(truth) => u8::from(*truth).into(),
            _ => self.text().trim().parse().unwrap_or(f64::NAN),
        }
    }

    pub fn truth(&self) -> bool {
        match self {
            Self::Items(items) => !items.is_empty(),
            Self::Text(text) => !text.is_empty(),
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::Truth(truth) => *truth,
        }
    }
}
