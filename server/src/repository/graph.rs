//! A document as boxes and arrows, and what differs between two versions of a file.

use samovar_document::{Document, Element, Follow};
use serde::Serialize;
use similar::{ChangeTag, TextDiff};
use utoipa::ToSchema;

use crate::named::named;
use crate::subjects::Repository;
use crate::text::FileEncoding;
use crate::{RepoPath, Result, blocking};

/// Tags that only place a step on the canvas.
const LOOKS: [&str; 4] = ["GUI", "xloc", "yloc", "draw"];
const MAX_DIFF_LINES: usize = 2000;

named! {
    pub enum NodeChange { Added = "added", Removed = "removed", Changed = "changed" }
}

#[derive(Clone, Debug, Default, Serialize, ToSchema)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub hops: Vec<Hop>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Node {
    pub name: String,
    /// The number of a job entry's shadow copy.
    pub copy: u32,
    pub kind: String,
    pub x: i32,
    pub y: i32,
    #[schema(required)]
    pub change: Option<NodeChange>,
    #[serde(skip)]
    options: Element,
}

#[derive(Clone, Debug, PartialEq, Serialize, ToSchema)]
pub struct Hop {
    /// Positions among the nodes.
    pub from: usize,
    pub to: usize,
    /// `plain`, `true`, `false`, `error` or `disabled`.
    pub kind: &'static str,
    #[schema(required)]
    pub change: Option<NodeChange>,
}

fn node(element: &Element, name: &str, copy: u32, kind: &str, (x, y): (i32, i32)) -> Node {
    let mut options = element.clone();
    for tag in LOOKS.iter() {
        options.remove_children(tag);
    }
    Node { name: name.into(), copy, kind: kind.into(), x, y, change: None, options }
}

fn hop(from: usize, to: usize, enabled: bool, kind: &'static str) -> Hop {
    Hop { from, to, kind: if enabled { kind } else { "disabled" }, change: None }
}

impl Graph {
    pub(crate) fn of(document: &Document) -> Self {
        let flow = document.transformation();
        let job = document.job();
        let steps = flow.steps.iter().map(|step| node(step.element, step.name, 0, step.kind, step.position));
        let entries = job.entries.iter().map(|it| node(it.element, it.name, it.copy, it.kind, it.position));
        let rejects = |from: usize, to| flow.steps[from].error_hop.is_some_and(|error| error.target == to);
        let rows = flow
            .hops
            .iter()
            .map(|it| hop(it.from, it.to, it.enabled, if rejects(it.from, it.to) { "error" } else { "plain" }));
        let when = |follow| match follow {
            Follow::Always => "plain",
            Follow::OnTrue => "true",
            Follow::OnFalse => "false",
        };
        let turns = job.hops.iter().map(|it| hop(it.from, it.to, it.enabled, when(it.follow)));
        Self { nodes: steps.chain(entries).collect(), hops: rows.chain(turns).collect() }
    }

    /// This graph, with what `old` had besides, and each difference marked.
    fn against(mut self, old: Self) -> Self {
        for node in self.nodes.iter_mut() {
            node.change = Some(NodeChange::Added);
        }
        let places: Vec<usize> = old.nodes.into_iter().map(|node| self.place_for(node)).collect();
        let former: Vec<Hop> =
            old.hops.iter().map(|hop| Hop { from: places[hop.from], to: places[hop.to], ..*hop }).collect();
        let gone: Vec<Hop> = former.iter().filter(|hop| !self.hops.contains(hop)).cloned().collect();
        for hop in self.hops.iter_mut().filter(|hop| !former.contains(hop)) {
            hop.change = Some(NodeChange::Added);
        }
        self.hops.extend(gone.into_iter().map(|hop| Hop { change: Some(NodeChange::Removed), ..hop }));
        self
    }

    fn place_for(&mut self, old: Node) -> usize {
        let Some(index) = self.nodes.iter().position(|node| (&node.name, node.copy) == (&old.name, old.copy)) else {
            self.nodes.push(Node { change: Some(NodeChange::Removed), ..old });
            return self.nodes.len() - 1;
        };
        self.nodes[index].change = (self.nodes[index].options != old.options).then_some(NodeChange::Changed);
        index
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Comparison {
    /// Empty for a file that is no job or transformation.
    pub graph: Graph,
    /// The changed lines with those around them, in stretches.
    pub hunks: Vec<Vec<DiffLine>>,
    pub truncated: bool,
    /// Byte for byte. Files without hunks may still differ: in encoding, in the layout of XML, or as they are no text.
    pub identical: bool,
    /// The old one and the new one, if they differ.
    #[schema(required)]
    pub encodings: Option<(String, String)>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DiffLine {
    #[schema(required)]
    pub change: Option<NodeChange>,
    pub text: String,
}

/// One side of a comparison.
#[derive(Default)]
struct Side {
    graph: Graph,
    text: String,
    /// None for a file that is not text.
    encoding: Option<String>,
}

impl Side {
    /// XML is compared in one layout, so that only changes of content show.
    fn of(content: &[u8]) -> Self {
        let encoding = FileEncoding::of(content);
        let Some(text) = encoding.decode(content) else { return Self::default() };
        let encoding = Some(encoding.name());
        match Document::parse(content) {
            Ok(document) => Self { graph: Graph::of(&document), text: document.to_xml(), encoding },
            Err(_) => Self { graph: Graph::default(), text: text.into(), encoding },
        }
    }
}

impl Comparison {
    pub(crate) fn of(old: &[u8], new: &[u8]) -> Self {
        let identical = old == new;
        let old = Side::of(old);
        let new = Side::of(new);
        let diff = TextDiff::configure().timeout(std::time::Duration::from_secs(1)).diff_lines(&old.text, &new.text);
        let mut hunks = Vec::new();
        let mut room = MAX_DIFF_LINES;
        for operations in diff.grouped_ops(3) {
            let changes = operations.iter().flat_map(|operation| diff.iter_changes(operation)).take(room);
            let lines: Vec<DiffLine> = changes.map(|change| line(change.tag(), change.value())).collect();
            room -= lines.len();
            hunks.extend((!lines.is_empty()).then_some(lines));
        }
        let encodings = old.encoding.zip(new.encoding).filter(|(old, new)| old != new);
        Self { graph: new.graph.against(old.graph), hunks, truncated: room == 0, identical, encodings }
    }
}

fn line(tag: ChangeTag, text: &str) -> DiffLine {
    let change = match tag {
        ChangeTag::Equal => None,
        ChangeTag::Delete => Some(NodeChange::Removed),
        ChangeTag::Insert => Some(NodeChange::Added),
    };
    DiffLine { change, text: text.trim_end().into() }
}

impl Repository {
    /// A changed password shows as a changed placeholder.
    pub async fn compare_versions(&self, path: &RepoPath, from: i64, to: i64) -> Result<Comparison> {
        let old = self.content(path, Some(from)).await?;
        let new = self.content(path, Some(to)).await?;
        blocking(move || Ok(Comparison::of(&old, &new))).await
    }
}
