//! A job's entries and hops.

use std::collections::HashMap;

use crate::{
    Diagnostic, Element,
    document::{is_enabled, position},
};

/// One `<entry>`. A shadow copy has the name and options of its original, and its own number and hops.
#[derive(Clone, Debug)]
pub struct EntryNode<'a> {
    /// The element that holds the options: the original's, for a shadow copy.
    pub element: &'a Element,
    pub name: &'a str,
    /// Kettle's id for the type, such as `TRANS`.
    pub kind: &'a str,
    pub copy: u32,
    /// The entries after it start together.
    pub parallel: bool,
    pub position: (i32, i32),
}

impl EntryNode<'_> {
    pub fn is_start(&self) -> bool {
        self.kind.eq_ignore_ascii_case("SPECIAL") && self.element.flag_at("start")
    }
}

/// When a job hop is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    Always,
    OnTrue,
    OnFalse,
}

/// A hop between two entries, by their positions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobHop {
    pub from: usize,
    pub to: usize,
    pub enabled: bool,
    pub follow: Follow,
}

/// A view of a job. Hops to missing entries are left out, and noted.
#[derive(Clone, Debug, Default)]
pub struct JobGraph<'a> {
    pub entries: Vec<EntryNode<'a>>,
    pub hops: Vec<JobHop>,
    pub diagnostics: Vec<Diagnostic>,
    by_name: HashMap<(String, u32), usize>,
}

impl<'a> JobGraph<'a> {
    pub(crate) fn new(root: &'a Element) -> Self {
        let mut graph = Self::default();
        root.children("entries/entry").into_iter().for_each(|entry| graph.add_entry(entry));
        root.children("hops/hop").into_iter().for_each(|hop| graph.add_hop(hop));
        if graph.start().is_none() {
            graph.diagnostics.push(Diagnostic { line: root.line(), message: "the job has no Start entry".into() });
        }
        graph
    }

    pub fn start(&self) -> Option<usize> {
        self.entries.iter().position(EntryNode::is_start)
    }

    /// The position of an entry. The exact name wins over one in another letter case.
    pub fn find(&self, name: &str, copy: u32) -> Option<usize> {
        [name.to_owned(), name.to_lowercase()].into_iter().find_map(|name| self.by_name.get(&(name, copy)).copied())
    }

    /// For each entry, the enabled hops that leave it, in the file's order.
    pub fn outgoing(&self) -> Vec<Vec<JobHop>> {
        let mut outgoing = vec![Vec::new(); self.entries.len()];
        self.hops.iter().filter(|hop| hop.enabled).for_each(|hop| outgoing[hop.from].push(*hop));
        outgoing
    }

    /// For each entry, whether enabled hops lead to it from Start.
    pub fn reachable(&self) -> Vec<bool> {
        let outgoing = self.outgoing();
        let mut reached = vec![false; self.entries.len()];
        let mut next = Vec::from_iter(self.start());
        while let Some(entry) = next.pop() {
            if !std::mem::replace(&mut reached[entry], true) {
                next.extend(outgoing[entry].iter().map(|hop| hop.to));
            }
        }
        reached
    }

    fn add_entry(&mut self, own: &'a Element) {
        let name = own.text_at("name");
        let copy = number(own, "nr");
        let original = self.find(name, 0).filter(|_| copy > 0);
        let element = original.map_or(own, |original| self.entries[original].element);
        self.by_name.insert((name.to_owned(), copy), self.entries.len());
        self.by_name.entry((name.to_lowercase(), copy)).or_insert(self.entries.len());
        let kind = element.text_at("type");
        let parallel = own.flag_at("parallel");
        self.entries.push(EntryNode { element, name, kind, copy, parallel, position: position(Some(own)) });
    }

    fn add_hop(&mut self, element: &Element) {
        let from = element.text_at("from");
        let to = element.text_at("to");
        let Some((from, to)) = self.find(from, number(element, "from_nr")).zip(self.find(to, number(element, "to_nr")))
        else {
            let message = format!("the hop from [{from}] to [{to}] names an entry that is not there");
            return self.diagnostics.push(Diagnostic { line: element.line(), message });
        };
        let follow = if element.flag_at("unconditional") {
            Follow::Always
        } else if element.text_at("evaluation").is_empty() || element.flag_at("evaluation") {
            Follow::OnTrue
        } else {
            Follow::OnFalse
        };
        self.hops.push(JobHop { from, to, enabled: is_enabled(element), follow });
    }
}

fn number(element: &Element, tag: &str) -> u32 {
    element.text_at(tag).trim().parse().unwrap_or(0)
}
