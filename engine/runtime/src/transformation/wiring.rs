//! From a topology to the chains that threads run: a context and an inbox for each copy, and a lane for each pair.

use std::{collections::HashMap, ops::Range, sync::Arc};

use parking_lot::Mutex;

use super::{
    chain::{Chain, Stage},
    context::{Incoming, Signals},
    error_hop::ErrorRoute,
    inbox::Inbox,
    remote::{Distribution, Pump, RemoteHop},
    router::{Route, Router, Sender, Spread},
    topology::{Edge, Node, Topology},
};
use crate::{Context, Error, Execution, Level, Scope, progress::StepMonitor};

pub(super) struct Wiring<'a> {
    topology: &'a Topology<'a>,
    /// By node, and then by copy.
    contexts: Vec<Vec<Arc<Context>>>,
    /// Where rows wait for a socket, by node and then by the position among its remote outputs.
    outboxes: HashMap<(usize, usize), Arc<Inbox>>,
}

impl<'a> Wiring<'a> {
    pub fn new(topology: &'a Topology<'a>, execution: &Arc<Execution>, signals: &Arc<Signals>) -> Self {
        let mut wiring = Self { topology, contexts: Vec::new(), outboxes: HashMap::new() };
        for (index, node) in topology.nodes.iter().enumerate() {
            let copies = (0..node.copies).map(|copy| Arc::new(wiring.context(index, copy, execution, signals)));
            let copies: Vec<_> = copies.collect();
            let outboxes = (0..node.remote_outputs.len()).map(|hop| ((index, hop), Inbox::new(&copies[0], &[false])));
            wiring.outboxes.extend(outboxes);
            wiring.contexts.push(copies);
        }
        wiring
    }

    /// What watchers see: every copy of every step of the document.
    pub fn monitors(&self) -> Vec<Arc<StepMonitor>> {
        let visible = self.topology.nodes.iter().zip(&self.contexts).filter(|(node, _)| !node.is_hidden);
        visible.flat_map(|(_, copies)| copies).map(|cx| cx.monitor.clone()).collect()
    }

    pub fn first_copy(&self, node: usize) -> &Context {
        &self.contexts[node][0]
    }

    pub fn chains(&self) -> Vec<Arc<Chain>> {
        let heads = (0..self.contexts.len()).filter(|&node| self.topology.incoming(node).all(|edge| !edge.is_fused));
        heads.flat_map(|head| (0..self.contexts[head].len()).map(move |copy| self.chain(head, copy))).collect()
    }

    /// Takes the ports. A step whose port cannot be had fails.
    pub fn pumps(&self) -> Vec<Pump> {
        let mut pumps = Vec::new();
        for (index, node) in self.topology.nodes.iter().enumerate() {
            for (copy, cx) in self.contexts[index].iter().enumerate() {
                let inward = self.remote_lanes(index, copy).map(|(hop, lane)| Pump::inward(hop, cx, lane));
                let outward = self.remote_senders(index, copy).map(|(hop, to)| Pump::outward(hop, cx, to.inbox));
                pumps.extend(inward.chain(outward).filter_map(|pump| pump.map_err(|error| cx.fail(error)).ok()));
            }
            let mut copies = node
                .remote_inputs
                .iter()
                .map(|hop| hop.target().copy)
                .chain(node.remote_outputs.iter().map(|hop| hop.source().copy));
            if let Some(copy) = copies.find(|copy| *copy >= node.copies) {
                self.contexts[index][0]
                    .fail(Error::new(format_args!("a socket names its copy {copy}, which does not run")));
            }
        }
        pumps
    }

    fn chain(&self, head: usize, copy: usize) -> Arc<Chain> {
        let fused_after =
            |&node: &usize| self.topology.outgoing(node, false).find(|edge| edge.is_fused).map(|edge| edge.to);
        let nodes: Vec<usize> = std::iter::successors(Some(head), fused_after).collect();
        let stages = nodes.iter().map(|&node| self.stage(node, copy)).collect();
        Chain::new(stages, self.router(nodes[nodes.len() - 1], copy, false))
    }

    fn stage(&self, index: usize, copy: usize) -> Stage {
        let node = &self.topology.nodes[index];
        let cx = &self.contexts[index][copy];
        let errors = node.error_settings.map(|settings| ErrorRoute::new(settings, self.router(index, copy, true), cx));
        Stage { cx: cx.clone(), work: node.work.clone(), errors: errors.map(Mutex::new) }
    }

    fn router(&self, node: usize, copy: usize, is_error: bool) -> Router {
        let mut routes: Vec<Route> =
            self.topology.outgoing(node, is_error).map(|edge| self.route(edge, copy)).collect();
        if !is_error {
            self.add_remote_routes(node, copy, &mut routes);
        }
        Router::new(routes, is_error || self.topology.nodes[node].distributes, self.contexts[node][copy].conventions())
    }

    fn route(&self, edge: &Edge, copy: usize) -> Route {
        let first_lane =
            self.lanes(edge.to).find(|(incoming, _)| incoming.from == edge.from).map_or(0, |(_, lanes)| lanes.start);
        let targets = &self.contexts[edge.to];
        let (targets, lane) =
            if edge.is_pairwise { (&targets[copy..=copy], first_lane) } else { (&targets[..], first_lane + copy) };
        let senders = targets.iter().map(|target| Sender { inbox: target.inbox.clone(), lane }).collect();
        Route { senders, spread: edge.spread.clone(), dealt: 0 }
    }

    /// Puts the copies on other servers beside those here, in the order of their partitions.
    fn add_remote_routes(&self, node: usize, copy: usize, routes: &mut Vec<Route>) {
        let (cx, Some(step)) = (&self.contexts[node][copy], self.topology.nodes[node].element) else { return };
        routes.resize_with(cx.targets.len(), || Route { senders: Vec::new(), spread: Spread::Plain, dealt: 0 });
        let distribution = Distribution::of(cx.execution());
        for (route, target) in routes.iter_mut().zip(&cx.targets) {
            let remote: Vec<_> =
                self.remote_senders(node, copy).filter(|(hop, _)| hop.target().step == target).collect();
            let Some(&(first, _)) = remote.first() else { continue };
            let (spread, schema) = first.spread(step);
            let number = |server, copy: usize| distribution.numbers(server, schema).get(copy).copied().unwrap_or(copy);
            let here = route.senders.drain(..).enumerate().map(|(copy, to)| (number(first.source().server, copy), to));
            let there = remote.into_iter().map(|(hop, to)| (number(hop.target().server, hop.target().copy), to));
            let mut all: Vec<_> = here.chain(there).collect();
            all.sort_by_key(|(number, _)| *number);
            route.senders = all.into_iter().map(|(_, to)| to).collect();
            route.spread = spread;
        }
    }

    fn remote_senders(&self, node: usize, copy: usize) -> impl Iterator<Item = (RemoteHop<'a>, Sender)> {
        let hops = self.topology.nodes[node].remote_outputs.iter().enumerate();
        hops.filter(move |(_, hop)| hop.source().copy == copy)
            .map(move |(index, hop)| (*hop, Sender { inbox: self.outboxes[&(node, index)].clone(), lane: 0 }))
    }

    /// The sockets into a copy, each with its lane. They come after the lanes of the hops.
    fn remote_lanes(&self, node: usize, copy: usize) -> impl Iterator<Item = (RemoteHop<'a>, usize)> {
        let first = self.lanes(node).last().map_or(0, |(_, lanes)| lanes.end);
        let hops = self.topology.nodes[node].remote_inputs.iter().copied();
        hops.filter(move |hop| hop.target().copy == copy).zip(first..)
    }

    fn incoming(&self, node: usize, copy: usize) -> Vec<Incoming> {
        let nodes = &self.topology.nodes;
        let from = |name: &str, lanes| {
            let is_main = nodes[node].streams.iter().all(|stream| stream.to_lowercase() != name.to_lowercase());
            Incoming { name: name.to_owned(), lanes, is_main }
        };
        let mut all: Vec<_> =
            self.lanes(node).map(|(edge, lanes)| from(&nodes[edge.from].name, lanes.collect())).collect();
        for (hop, lane) in self.remote_lanes(node, copy) {
            match all.iter_mut().find(|incoming| incoming.name == hop.source().step) {
                Some(incoming) => incoming.lanes.push(lane),
                None => all.push(from(hop.source().step, vec![lane])),
            }
        }
        all
    }

    fn targets(&self, node: usize, copy: usize) -> Vec<String> {
        let nodes = &self.topology.nodes;
        let mut names: Vec<_> = self.topology.outgoing(node, false).map(|edge| nodes[edge.to].name.clone()).collect();
        for hop in nodes[node].remote_outputs.iter().filter(|hop| hop.source().copy == copy) {
            if names.iter().all(|name| name != hop.target().step) {
                names.push(hop.target().step.to_owned());
            }
        }
        names
    }

    /// The hops into a node, each with its lanes in the inbox of any one copy.
    fn lanes(&self, node: usize) -> impl Iterator<Item = (&'a Edge, Range<usize>)> {
        self.topology.incoming(node).scan(0, |next, edge| {
            let start = *next;
            *next += if edge.is_pairwise { 1 } else { self.topology.nodes[edge.from].copies };
            Some((edge, start..*next))
        })
    }

    fn context(&self, index: usize, copy: usize, execution: &Arc<Execution>, signals: &Arc<Signals>) -> Context {
        let node = &self.topology.nodes[index];
        let share = share(node, copy, execution);
        let scope = scope(node, copy, share, execution);
        let local = self.lanes(index).flat_map(|(edge, lanes)| lanes.map(|_| edge.is_elastic));
        let elastic: Vec<bool> = local.chain(self.remote_lanes(index, copy).map(|_| true)).collect();
        Context {
            inbox: Inbox::new(&scope, &elastic),
            scope,
            monitor: Arc::new(StepMonitor::new(&node.name, copy)),
            share,
            copies: node.copies,
            partition: node.partitions.get(copy).map(|(_, id)| id.clone()),
            incoming: self.incoming(index, copy),
            targets: self.targets(index, copy),
            has_error_hop: node.error_settings.is_some(),
            read_later: node.read_later.clone(),
            values_matter: node.values_matter,
            splits_keys: node.splits_keys,
            taps: node.taps.clone(),
            signals: signals.clone(),
            rows_before: 0.into(),
        }
    }
}

fn share(node: &Node, copy: usize, execution: &Execution) -> (usize, usize) {
    if let Some(part) = execution.request.part.as_ref().filter(|part| part.step == node.name) {
        return (part.number, part.of);
    }
    let variables = execution.variables();
    let number = |name| variables.get(name)?.parse::<usize>().ok();
    let is_slave =
        execution.document().root().flag_at("slave_transformation") && !variables.is_on("Internal.Cluster.Master");
    match number("Internal.Slave.Transformation.Number").zip(number("Internal.Cluster.Size")) {
        Some((slave, slaves)) if is_slave && slave < slaves => (slave * node.copies + copy, slaves * node.copies),
        _ => (copy, node.copies),
    }
}

fn scope(node: &Node, copy: usize, share: (usize, usize), execution: &Arc<Execution>) -> Scope {
    let mut scope = Scope::new(execution, &node.name, &format!("{}.{copy}", node.name));
    scope.may_feed_database = node.may_feed_database;
    if node.is_hidden {
        return scope.at_level(Level::Error);
    }
    let numbers = [("CopyNr", copy), ("Unique.Number", share.0), ("Unique.Count", share.1)];
    scope.variables().extend(numbers.map(|(name, number)| (format!("Internal.Step.{name}"), number.to_string())));
    scope.variables().set("Internal.Step.Name", &node.name);
    if let Some((number, partition)) = node.partitions.get(copy) {
        scope.variables().set("Internal.Step.Partition.ID", partition);
        scope.variables().set("Internal.Step.Partition.Number", format!("{number:02}"));
    }
    scope
}
