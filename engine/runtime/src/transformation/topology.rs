//! From a document to the steps that run, their copies, and how their hops join them.

use std::sync::Arc;

use samovar_document::{Element, Partitioning, StepNode, TransformationGraph};

use super::{
    Work,
    remote::{Distribution, RemoteHop},
    router::Spread,
    stand_in::StandIn,
};
use crate::{Error, Execution, KeyUse, Level, Result, Tap};

/// Each copy may have a thread, and more than this is a mistake in a variable.
const MAX_COPIES: usize = 1000;

/// A step that runs.
pub(super) struct Node<'a> {
    pub name: String,
    pub work: Arc<Work>,
    pub copies: usize,
    pub distributes: bool,
    pub partitioning: Option<Partitioning<'a>>,
    /// The number and id of each copy's partition.
    pub partitions: Vec<(usize, String)>,
    pub remote_inputs: Vec<RemoteHop<'a>>,
    pub remote_outputs: Vec<RemoteHop<'a>>,
    /// Its `<step>`, unless it is hidden.
    pub element: Option<&'a Element>,
    pub error_settings: Option<&'a Element>,
    pub streams: Vec<String>,
    pub taps: Vec<Arc<dyn Tap>>,
    /// It stands for a feed, and no user sees it.
    pub is_hidden: bool,
    /// The only fields of its output that anything looks at.
    pub read_later: Option<Vec<String>>,
    /// It, or a step after it, looks at the values in its rows.
    pub values_matter: bool,
    /// A step after it has a connection, or its rows leave the run, where there may be one.
    pub may_feed_database: bool,
    /// It has a connection, or gives its rows to another document.
    may_use_database: bool,
    /// The connections that each of its copies opens.
    connections: Vec<String>,
    pub key_use: KeyUse,
    /// Rows that must meet are dealt to different copies of it.
    pub splits_keys: bool,
    reads_only: Option<Vec<String>>,
    waits_for_steps: bool,
    has_outlets: bool,
}

/// An enabled hop.
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub is_error: bool,
    /// Copy n feeds only copy n.
    pub is_pairwise: bool,
    pub spread: Spread,
    /// Its target runs in its source's thread.
    pub is_fused: bool,
    pub is_elastic: bool,
}

pub(super) struct Topology<'a> {
    pub nodes: Vec<Node<'a>>,
    pub edges: Vec<Edge>,
    /// The positions of the edges that begin or end at each node.
    touching: Vec<Vec<usize>>,
}

impl<'a> Topology<'a> {
    pub fn new(execution: &'a Execution) -> Result<Self> {
        let mut topology = Self::build(execution, |step, error| Err(error.context(format_args!("[{}]", step.name))))?;
        if execution.request.sample_rows == 0 && !execution.log.shows(Level::Rowlevel) {
            topology.find_fields_read_later();
        }
        Ok(topology)
    }

    /// A step that cannot be loaded fails only when it is planned.
    pub fn with_faulty_steps(execution: &'a Execution) -> Result<Self> {
        Self::build(execution, |step, error| {
            Ok(Node::plain(step.name, Work::Map(Box::new(move |_, _| Err(error.clone())))))
        })
    }

    fn build(execution: &'a Execution, faulty: impl Fn(&StepNode<'a>, Error) -> Result<Node<'a>>) -> Result<Self> {
        let graph = execution.document().transformation();
        let mut topology = Self { nodes: Vec::new(), edges: Vec::new(), touching: Vec::new() };
        let mut node_of = vec![None; graph.steps.len()];
        for (index, step) in graph.steps.iter().enumerate().filter(|(_, step)| step.runs) {
            node_of[index] = Some(topology.nodes.len());
            topology.nodes.push(Node::new(step, execution).or_else(|error| faulty(step, error))?);
        }
        for hop in graph.hops.iter().filter(|hop| hop.enabled) {
            let is_error = graph.steps[hop.from].error_hop.is_some_and(|error| error.target == hop.to);
            node_of[hop.from].zip(node_of[hop.to]).inspect(|&(from, to)| topology.join(from, to, is_error));
        }
        topology.add_ports(execution, &graph, &node_of)?;
        topology.find_later_uses()?;
        topology.spread_lookup_streams(execution);
        topology.find_split_keys()?;
        topology.classify_edges(
            execution.request.feeds.len() > 1 || execution.document().root().flag_at("slave_transformation"),
        );
        Ok(topology)
    }

    /// A connection's name for each session that the steps will open.
    pub fn connections(&self) -> Vec<&str> {
        let copies = self.nodes.iter().flat_map(|node| std::iter::repeat_n(&node.connections, node.copies));
        copies.flatten().map(String::as_str).collect()
    }

    fn add_ports(
        &mut self,
        execution: &Execution,
        graph: &TransformationGraph,
        node_of: &[Option<usize>],
    ) -> Result<()> {
        let find = |name: &str| {
            let node = graph.find(name).and_then(|step| node_of[step]);
            node.ok_or_else(|| {
                Error::new(format_args!("its caller names the step [{name}], which is not there or does not run"))
            })
        };
        for (name, tap) in &execution.request.taps {
            self.nodes[find(name)?].taps.push(tap.clone());
        }
        for (name, feed) in &execution.request.feeds {
            self.nodes.push(Node { is_hidden: true, ..Node::plain("", feed.pump()) });
            self.join(self.nodes.len() - 1, find(name)?, false);
        }
        Ok(())
    }

    fn join(&mut self, from: usize, to: usize, is_error: bool) {
        if self.incoming(to).any(|edge| edge.from == from) {
            return;
        }
        let source = &self.nodes[from];
        let target = &self.nodes[to];
        let spread = match target.partitioning.filter(|own| source.partitioning != Some(*own)) {
            None => Spread::Plain,
            Some(Partitioning { method: "Mirror", .. }) => Spread::Mirror,
            Some(Partitioning { field, .. }) => Spread::ByField(field.to_owned()),
        };
        let is_shared_with_others = source.remote_outputs.iter().any(|hop| hop.target().step == target.name);
        let is_pairwise = source.copies == target.copies && spread == Spread::Plain && !is_shared_with_others;
        self.touching.resize(self.nodes.len(), Vec::new());
        self.touching[from].push(self.edges.len());
        self.touching[to].extend((to != from).then_some(self.edges.len()));
        self.edges.push(Edge { from, to, is_error, is_pairwise, spread, is_fused: false, is_elastic: false });
    }

    /// The edges that begin or end at a node, in the order of their hops, each with its position.
    pub fn edges_at(&self, node: usize) -> impl Iterator<Item = (usize, &Edge)> {
        self.touching.get(node).into_iter().flatten().map(|&index| (index, &self.edges[index]))
    }

    pub fn incoming(&self, node: usize) -> impl Iterator<Item = &Edge> {
        self.edges_at(node).map(|(_, edge)| edge).filter(move |edge| edge.to == node)
    }

    pub fn outgoing(&self, node: usize, is_error: bool) -> impl Iterator<Item = &Edge> {
        self.edges_at(node).map(|(_, edge)| edge).filter(move |edge| edge.from == node && edge.is_error == is_error)
    }

    /// Each node after those that lead to it. A loop is an error.
    pub fn in_order(&self) -> Result<Vec<usize>> {
        let mut order = Vec::new();
        let mut waiting_for: Vec<usize> = (0..self.nodes.len()).map(|node| self.incoming(node).count()).collect();
        let mut ready: Vec<usize> = (0..self.nodes.len()).filter(|&node| waiting_for[node] == 0).collect();
        while let Some(node) = ready.pop() {
            order.push(node);
            for (_, edge) in self.edges_at(node).filter(|(_, edge)| edge.from == node) {
                waiting_for[edge.to] -= 1;
                ready.extend((waiting_for[edge.to] == 0).then_some(edge.to));
            }
        }
        match waiting_for.iter().position(|&hops| hops > 0) {
            Some(node) => {
                Err(Error::new(format_args!("the hops that lead to [{}] form a loop", self.nodes[node].name)))
            }
            None => Ok(order),
        }
    }

    /// `joined_outside`: the feeds, or the sockets, may be branches of one stream.
    fn classify_edges(&mut self, joined_outside: bool) {
        let has_hidden_waits = joined_outside || self.nodes.iter().any(|node| node.waits_for_steps);
        let has_copies = self.nodes.iter().any(|node| node.copies > 1);
        for index in 0..self.edges.len() {
            let to = self.edges[index].to;
            let is_map = matches!(*self.nodes[to].work, Work::Map(_));
            self.edges[index].is_fused = is_map && self.is_straight(&self.edges[index]);
            self.edges[index].is_elastic =
                has_hidden_waits || has_copies || (!self.has_one_input(to) && self.rejoins(index));
        }
    }

    fn has_one_input(&self, node: usize) -> bool {
        self.incoming(node).count() == 1 && self.nodes[node].remote_inputs.is_empty()
    }

    /// Whether each copy of its target gets all that one copy of its source writes, and nothing else.
    fn is_straight(&self, edge: &Edge) -> bool {
        let source = &self.nodes[edge.from];
        let has_other_ways_out =
            source.has_outlets || !source.remote_outputs.is_empty() || self.outgoing(edge.from, false).count() > 1;
        edge.is_pairwise && !edge.is_error && !has_other_ways_out && self.has_one_input(edge.to)
    }

    /// Finds what becomes of each step's values. A loop of hops is an error.
    fn find_later_uses(&mut self) -> Result<()> {
        for index in self.in_order()?.into_iter().rev() {
            let node = &self.nodes[index];
            let leaves_run = !node.taps.is_empty() || !node.remote_outputs.is_empty();
            let hops_out = self.edges_at(index).filter(|(_, edge)| edge.from == index);
            let next: Vec<_> = hops_out.map(|(_, edge)| &self.nodes[edge.to]).collect();
            let matter_later = next.iter().any(|next| next.values_matter);
            let reach_database = next.iter().any(|next| next.may_use_database || next.may_feed_database);
            self.nodes[index].values_matter |= leaves_run || matter_later;
            self.nodes[index].may_feed_database = leaves_run || reach_database;
        }
        Ok(())
    }

    fn find_fields_read_later(&mut self) {
        for edge in &self.edges {
            // A rejected row has all its fields.
            let shows_rows = !self.nodes[edge.from].taps.is_empty() || self.nodes[edge.to].error_settings.is_some();
            if !shows_rows && self.is_straight(edge) {
                self.nodes[edge.from].read_later = self.nodes[edge.to].reads_only.clone();
            }
        }
    }

    /// Whether the ends of an edge are also joined another way, along or against other hops.
    fn rejoins(&self, edge: usize) -> bool {
        let mut reached = vec![false; self.nodes.len()];
        let mut next = vec![self.edges[edge].from];
        while let Some(node) = next.pop() {
            if !std::mem::replace(&mut reached[node], true) {
                let others = self.edges_at(node).filter(|(index, _)| *index != edge);
                next.extend(others.flat_map(|(_, other)| [other.from, other.to]));
            }
        }
        reached[self.edges[edge].to]
    }
}

impl<'a> Node<'a> {
    fn plain(name: &str, work: Work) -> Self {
        Self {
            name: name.to_owned(),
            work: Arc::new(work),
            copies: 1,
            distributes: true,
            partitioning: None,
            partitions: Vec::new(),
            remote_inputs: Vec::new(),
            remote_outputs: Vec::new(),
            element: None,
            error_settings: None,
            streams: Vec::new(),
            taps: Vec::new(),
            is_hidden: false,
            read_later: None,
            values_matter: true,
            may_feed_database: false,
            may_use_database: false,
            connections: Vec::new(),
            key_use: KeyUse::None,
            splits_keys: false,
            reads_only: None,
            waits_for_steps: false,
            has_outlets: false,
        }
    }

    fn new(step: &StepNode<'a>, execution: &Execution) -> Result<Self> {
        let kind = execution.engine.catalog().step(step.kind).ok_or_else(|| Error::unsupported(step.kind))?;
        let (facts, work) = (kind.load)(step.element).map_err(Error::unsupported)?;
        let is_left_out = facts.writes && execution.request.options.is_preview;
        let work = if is_left_out { Work::Task(Box::new(StandIn(work))) } else { work };
        let partitions =
            step.partitioning.map(|partitioning| partitions(partitioning.schema, execution)).transpose()?;
        let copies = partitions.as_ref().map_or_else(|| copies(step, execution), |partitions| Ok(partitions.len()))?;
        if !(1..=MAX_COPIES).contains(&copies) {
            return Err(Error::new(format_args!("it would have {copies} copies; a step can have 1 to {MAX_COPIES}")));
        }
        Ok(Self {
            copies,
            distributes: step.distributes,
            partitioning: step.partitioning,
            partitions: partitions.unwrap_or_default(),
            remote_inputs: RemoteHop::of(step, "input"),
            remote_outputs: RemoteHop::of(step, "output"),
            element: Some(step.element),
            error_settings: step.error_hop.map(|hop| hop.element),
            may_use_database: !facts.connections.is_empty() || !facts.calls.is_empty() || facts.exports_rows,
            connections: if facts.opens_connections && !is_left_out { facts.connections } else { Vec::new() },
            key_use: facts.key_use,
            streams: facts.streams,
            values_matter: facts.uses_values,
            reads_only: facts.reads_only,
            waits_for_steps: facts.waits_for_steps,
            has_outlets: facts.has_outlets,
            ..Self::plain(step.name, work)
        })
    }
}

fn copies(step: &StepNode, execution: &Execution) -> Result<usize> {
    match execution.variables().resolve(step.copies).trim() {
        "" => Ok(1),
        text => text
            .parse()
            .map_err(|_| Error::new(format_args!("its number of copies is [{text}], which is not a number"))),
    }
}

/// A slave of a cluster has only some of a schema's partitions.
fn partitions(schema: &str, execution: &Execution) -> Result<Vec<(usize, String)>> {
    let distribution = Distribution::of(execution);
    let server = execution.variables().get("Internal.Slave.Server.Name");
    Ok(match distribution.numbers(&server.unwrap_or_default(), schema) {
        numbers if numbers.is_empty() => partition_ids(schema, execution)?.into_iter().enumerate().collect(),
        numbers => numbers.into_iter().map(|number| (number, distribution.id(schema, number))).collect(),
    })
}

fn partition_ids(schema: &str, execution: &Execution) -> Result<Vec<String>> {
    let schema = execution.definition("partitionschema", schema)?;
    if schema.flag_at("dynamic") {
        let count = execution.variables().resolve(schema.text_at("partitions_per_slave")).trim().parse().unwrap_or(0);
        if count > 0 {
            return Ok((0..usize::min(count, MAX_COPIES + 1)).map(|number| format!("PDyn{number}")).collect());
        }
    }
    Ok(schema.children("partition/id").into_iter().map(|id| id.text().to_owned()).collect())
}
