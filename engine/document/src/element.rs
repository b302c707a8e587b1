//! One XML element with all that it holds.

/// The name of a child that stands for a comment.
pub(crate) const COMMENT: &str = "#comment";
/// The name of a child that stands for text between elements.
pub(crate) const TEXT: &str = "#text";

/// An element. Only the indentation between child elements is dropped.
///
/// Tag names match in any letter case, as in Kettle. A path is tag names joined by `/`.
#[derive(Clone, Debug, Default, serde::Serialize, utoipa::ToSchema)]
pub struct Element {
    /// `#comment` and `#text` stand for what lies between elements.
    #[schema(value_type = String)]
    pub(crate) name: Box<str>,
    #[schema(value_type = String)]
    pub(crate) text: Box<str>,
    #[schema(value_type = Vec<(String, String)>)]
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub(crate) attributes: Box<[(String, String)]>,
    #[schema(no_recursion)]
    pub(crate) children: Vec<Element>,
    #[serde(skip)]
    pub(crate) line: u32,
}

impl Element {
    pub fn new(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: text.into(), ..Self::default() }
    }

    pub fn holding(name: &str, children: impl IntoIterator<Item = Self>) -> Self {
        Self { name: name.into(), children: children.into_iter().collect(), ..Self::default() }
    }

    /// A tag that says `Y` or `N`.
    pub fn flag(name: &str, is_on: bool) -> Self {
        Self::new(name, if is_on { "Y" } else { "N" })
    }

    pub fn with_attribute(self, name: &str, value: &str) -> Self {
        Self { attributes: self.attributes.into_iter().chain([(name.into(), value.into())]).collect(), ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The element's text; empty when it has child elements.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line of its start tag, or 0 when it was not read from a file.
    pub fn line(&self) -> u32 {
        self.line
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn elements(&self) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(|child| !child.name.starts_with('#'))
    }

    pub fn elements_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        self.children.iter_mut().filter(|child| !child.name.starts_with('#'))
    }

    pub fn is_named(&self, name: &str) -> bool {
        match name.strip_suffix('#') {
            Some(stem) => {
                let numberless = self.name.trim_end_matches(|letter: char| letter.is_ascii_digit());
                numberless.len() < self.name.len() && numberless.eq_ignore_ascii_case(stem)
            }
            None => self.name.eq_ignore_ascii_case(name),
        }
    }

    /// Every element at `path`, in the file's order. `.` is the element itself, and `argument#` matches `argument0`,
    /// `argument1` and so on.
    pub fn children(&self, path: &str) -> Vec<&Self> {
        let mut found = vec![self];
        for name in segments(path) {
            found = found.into_iter().flat_map(Self::elements).filter(|child| child.is_named(name)).collect();
        }
        found
    }

    /// The first element at `path`.
    pub fn child(&self, path: &str) -> Option<&Self> {
        segments(path).try_fold(self, |parent, name| parent.elements().find(|child| child.is_named(name)))
    }

    /// The text at `path`; empty when the tag is missing, since Kettle does not tell the two apart.
    pub fn text_at(&self, path: &str) -> &str {
        self.child(path).map_or("", Self::text)
    }

    /// Whether the text at `path` is one of Kettle's spellings of true.
    pub fn flag_at(&self, path: &str) -> bool {
        is_true(self.text_at(path))
    }

    /// The first element at `path`, made if it is missing.
    pub fn child_or_new(&mut self, path: &str) -> &mut Self {
        segments(path).fold(self, |parent, name| {
            let found = parent.children.iter().position(|child| child.is_named(name));
            let index = found.unwrap_or_else(|| {
                parent.push(Self::new(name, ""));
                parent.children.len() - 1
            });
            &mut parent.children[index]
        })
    }

    /// The element at position `index` among those at `path`; it and those before it are made if they are missing.
    pub fn item_or_new(&mut self, path: &str, index: usize) -> &mut Self {
        let (outer, name) = path.rsplit_once('/').unwrap_or((".", path));
        let parent = self.child_or_new(outer);
        for number in parent.children(name).len()..=index {
            parent.push(Self::new(&name.replace('#', &number.to_string()), ""));
        }
        parent.children.iter_mut().filter(|child| child.is_named(name)).nth(index).expect("it has just been made")
    }

    pub fn set_text(&mut self, text: &str) {
        self.text = text.into();
    }

    pub fn push(&mut self, child: Self) {
        if self.text.trim().is_empty() {
            self.text = Box::default();
        }
        self.children.push(child);
    }

    pub fn remove_children(&mut self, name: &str) {
        self.children.retain(|child| !child.is_named(name));
    }

    pub fn retain_children(&mut self, keep: impl FnMut(&Self) -> bool) {
        self.children.retain(keep);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty() && self.children.is_empty()
    }
}

/// Equal trees, wherever in a file they stood.
impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        (&self.name, &self.text, &self.attributes, &self.children)
            == (&other.name, &other.text, &other.attributes, &other.children)
    }
}

pub(crate) fn is_true(text: &str) -> bool {
    ["Y", "T", "true", "yes"].iter().any(|yes| text.trim().eq_ignore_ascii_case(yes))
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| *name != ".")
}
