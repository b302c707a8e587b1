//! A transformation's steps and hops.

use std::collections::{HashMap, HashSet};

use crate::{
    Diagnostic, Element,
    document::{is_enabled, position},
};

/// One `<step>`, with the settings that every type has.
#[derive(Clone, Debug)]
pub struct StepNode<'a> {
    pub element: &'a Element,
    pub name: &'a str,
    /// Kettle's id for the type, such as `CsvInput`.
    pub kind: &'a str,
    /// A number or a variable.
    pub copies: &'a str,
    /// Rows are dealt over the outgoing hops, not copied to each.
    pub distributes: bool,
    pub partitioning: Option<Partitioning<'a>>,
    pub error_hop: Option<ErrorHop<'a>>,
    pub position: (i32, i32),
    /// It has an enabled hop, or is on the canvas with no hop at all.
    pub runs: bool,
}

/// How rows are spread over a partitioned step's copies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Partitioning<'a> {
    /// `ModPartitioner`, `Mirror`, or a plugin's id.
    pub method: &'a str,
    pub schema: &'a str,
    pub field: &'a str,
}

/// Where a step's rejected rows go.
#[derive(Clone, Copy, Debug)]
pub struct ErrorHop<'a> {
    pub target: usize,
    /// The `<error>` element, with the field names and limits.
    pub element: &'a Element,
}

/// A hop between two steps, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hop {
    pub from: usize,
    pub to: usize,
    pub enabled: bool,
}

/// A view of a transformation. Hops to missing steps are left out, and noted.
#[derive(Clone, Debug, Default)]
pub struct TransformationGraph<'a> {
    pub steps: Vec<StepNode<'a>>,
    pub hops: Vec<Hop>,
    pub diagnostics: Vec<Diagnostic>,
    by_name: HashMap<String, usize>,
}

impl<'a> TransformationGraph<'a> {
    pub(crate) fn new(root: &'a Element) -> Self {
        let mut graph = Self::default();
        root.children("step").into_iter().for_each(|step| graph.add_step(step));
        let mut joined = HashSet::new();
        root.children("order/hop").into_iter().for_each(|hop| graph.add_hop(hop, &mut joined));
        root.children("step_error_handling/error").into_iter().for_each(|error| graph.add_error_hop(error));
        for enabled in [false, true] {
            for hop in graph.hops.iter().filter(|hop| hop.enabled == enabled) {
                graph.steps[hop.from].runs = enabled;
                graph.steps[hop.to].runs = enabled;
            }
        }
        graph
    }

    /// The position of the step with this name, in any letter case.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).or_else(|| self.by_name.get(&name.to_lowercase())).copied()
    }

    /// Whether rows can get from one step to another along enabled hops.
    pub fn leads_to(&self, from: &str, to: &str) -> bool {
        let mut reached = vec![false; self.steps.len()];
        let mut next = Vec::from_iter(self.find(from));
        while let Some(step) = next.pop() {
            let targets = self.hops.iter().filter(|hop| hop.enabled && hop.from == step).map(|hop| hop.to);
            next.extend(targets.filter(|&target| !std::mem::replace(&mut reached[target], true)));
        }
        self.find(to).is_some_and(|to| reached[to])
    }

    fn add_step(&mut self, element: &'a Element) {
        let name = element.text_at("name");
        let method = element.text_at("partitioning/method");
        let partitioning = Partitioning {
            method,
            schema: element.text_at("partitioning/schema_name"),
            field: element.text_at("partitioning/field_name"),
        };
        let step = StepNode {
            element,
            name,
            kind: element.text_at("type"),
            copies: element.text_at("copies"),
            distributes: element.text_at("distribute").is_empty() || element.flag_at("distribute"),
            partitioning: Some(partitioning).filter(|_| !method.is_empty() && !method.eq_ignore_ascii_case("none")),
            error_hop: None,
            position: position(element.child("GUI")),
            runs: element.text_at("GUI/draw").is_empty() || element.flag_at("GUI/draw"),
        };
        if let Some(&earlier) = self.by_name.get(name).filter(|&&earlier| self.steps[earlier].name == name) {
            self.note(element, format!("a second step is named [{name}], and takes the place of the first"));
            self.steps[earlier] = step;
            return;
        }
        self.by_name.insert(name.to_owned(), self.steps.len());
        self.by_name.entry(name.to_lowercase()).or_insert(self.steps.len());
        self.steps.push(step);
    }

    /// `joined` has the ends of the enabled hops so far.
    fn add_hop(&mut self, element: &'a Element, joined: &mut HashSet<(&'a str, &'a str)>) {
        let from = element.text_at("from");
        let to = element.text_at("to");
        if is_enabled(element) && !joined.insert((from, to)) {
            self.note(
                element,
                format!("the hop from [{from}] to [{to}] is there twice; Kettle uses both, and Samovar one"),
            );
        }
        match self.find(from).zip(self.find(to)) {
            Some((from, to)) => self.hops.push(Hop { from, to, enabled: is_enabled(element) }),
            None => self.note(element, format!("the hop from [{from}] to [{to}] names a step that is not there")),
        }
    }

    fn add_error_hop(&mut self, element: &'a Element) {
        let ends = self.find(element.text_at("source_step")).zip(self.find(element.text_at("target_step")));
        if let Some((source, target)) = ends.filter(|_| element.flag_at("is_enabled")) {
            self.steps[source].error_hop = Some(ErrorHop { target, element });
        }
    }

    fn note(&mut self, element: &Element, message: String) {
        self.diagnostics.push(Diagnostic { line: element.line(), message });
    }
}
