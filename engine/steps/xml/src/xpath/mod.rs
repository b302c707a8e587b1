//! XPath 1.0 on a parsed document.

mod evaluate;
mod functions;
mod item;
mod parse;

use roxmltree::Node;
use samovar_runtime::{Error, Result};

pub use self::{
    evaluate::{Environment, Focus},
    item::{Item, Outcome},
};

pub struct XPath {
    root: Expression,
    /// A name without a prefix also fits an element in the default namespace.
    takes_default_namespace: bool,
}

enum Expression {
    Text(String),
    Number(f64),
    Negative(Box<Expression>),
    Binary(Box<Expression>, &'static str, Box<Expression>),
    Call(functions::Function, Vec<Expression>),
    Variable(String),
    Root,
    Own,
    Filtered(Box<Expression>, Vec<Expression>),
    Step(Box<Expression>, Step),
}

struct Step {
    axis: Axis,
    test: Test,
    predicates: Vec<Expression>,
}

#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Child,
    Attribute,
    Own,
    Parent,
    Descendant,
    DescendantOrOwn,
    Ancestor,
    AncestorOrOwn,
    FollowingSibling,
    PrecedingSibling,
    Following,
    Preceding,
}

enum Test {
    /// A name of `*` fits any.
    Name {
        prefix: Option<String>,
        local: String,
    },
    /// A name whose prefix a stylesheet has declared.
    Qualified {
        namespace: String,
        local: String,
    },
    Node,
    Text,
    Comment,
    Instruction,
}

impl XPath {
    pub fn new(source: &str, takes_default_namespace: bool) -> Result<Self> {
        Ok(Self { root: Self::parse(source, None)?, takes_default_namespace })
    }

    /// With variables, XSLT's functions, and these prefixes and their namespaces.
    pub fn in_stylesheet(source: &str, namespaces: &[(String, String)]) -> Result<Self> {
        Ok(Self { root: Self::parse(source, Some(namespaces))?, takes_default_namespace: false })
    }

    fn parse(source: &str, namespaces: Option<&[(String, String)]>) -> Result<Expression> {
        parse::parse(source, namespaces)
            .map_err(|cause| Error::new(format_args!("[{source}] is not an XPath: {cause}")))
    }

    /// The variable's name, if that is all there is.
    pub fn variable(&self) -> Option<&str> {
        let Expression::Filtered(inner, predicates) = &self.root else { return None };
        if let (Expression::Variable(name), []) = (&**inner, &predicates[..]) { Some(name) } else { None }
    }

    pub fn at<'a>(&self, focus: Focus<'a, '_>) -> Outcome<'a> {
        focus.evaluate(&self.root)
    }

    fn evaluate<'a>(&self, item: Item<'a>) -> Outcome<'a> {
        self.evaluate_with(item, self.takes_default_namespace)
    }

    /// With `takes_default_namespace`, a name without a prefix also fits an element in a default namespace.
    pub fn evaluate_with<'a>(&self, item: Item<'a>, takes_default_namespace: bool) -> Outcome<'a> {
        self.at(Focus { item, position: 1, size: 1, takes_default_namespace, environment: None })
    }

    /// What it finds, in the document's order.
    pub fn select<'a>(&self, item: Item<'a>) -> Vec<Item<'a>> {
        self.evaluate(item).items()
    }

    pub fn first_element<'a>(&self, root: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
        self.select(root.into()).first().map(|item| item.node).filter(Node::is_element)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expressions_mean_what_the_standard_says() {
        let xml = r#"<r xmlns:p="u"><a id="1">x<b>2</b></a><a id="2" p:k="v"><b>3.5</b><p:c> d  e </p:c></a><div>8</div><名>甲</名></r>"#;
        let document = roxmltree::Document::parse(xml).unwrap();
        for (source, expected) in [
            ("/r/a", "x2"),
            ("a[last()]/@id", "2"),
            ("//b[. > 3]/../@p:k", "v"),
            ("sum(//b) * 2 - -1", "12"),
            ("div div 4 mod 3", "2"),
            ("count(a | a[1] | //@id)", "4"),
            ("normalize-space(.//p:*)", "d e"),
            ("name(a[2]/*[2])", "p:c"),
            ("名/preceding-sibling::*[2]/@id", "2"),
            ("(//b)[2]/ancestor::*[1]/@id", "2"),
            ("count(//b[1])", "2"),
            ("concat(substring('12345', 1.5, 2.6), translate('ab', 'ab', 'X'), substring-after(名, ''))", "234X甲"),
            ("a[not(@id = '1') and b != 9]/b/text()", "3.5"),
            ("a/b = 3.5", "true"),
            ("round(1 div 0)", "Infinity"),
            ("count(a[1]/following::*) + count(div/preceding::b)", "7"),
        ] {
            assert_eq!(
                XPath::new(source, false).unwrap().evaluate(document.root_element().into()).text(),
                expected,
                "{source}"
            );
        }
    }

    #[test]
    fn a_fault_is_named() {
        let fault = |source: &str| XPath::new(source, false).err().unwrap().to_string();
        assert!(fault("document('a')").contains("the function document()"));
        assert!(fault("a[1").contains("] is expected"));
        assert!(fault(&"(".repeat(10_000)).contains("too long"));
    }
}
