//! Cutting a transformation into stages.

mod declared;
mod describe;
mod graph;
mod nature;
mod placing;

use std::collections::BTreeMap;

pub(crate) use declared::Declared;
pub use describe::explain;
pub(crate) use graph::{Graph, Hop};
pub(crate) use nature::Nature;
use nature::{Position, nature};
use samovar_runtime::{Distribution, Result, Scope, SortKey, document::StepNode};

pub(crate) struct Plan<'a> {
    pub graph: Graph<'a>,
    /// Each after those that it reads. A stage that runs here is the last.
    pub stages: Vec<Stage>,
    pub natures: BTreeMap<usize, Nature>,
}

#[derive(Debug)]
pub(crate) struct Stage {
    pub steps: Vec<usize>,
    pub spread: Spread,
    /// The hops from other stages. Those that every task gets whole are first.
    pub inlets: Vec<Inlet>,
}

/// How a stage's rows are shared among tasks.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Spread {
    /// Its first step is a source that is split by this unit.
    Split(&'static str),
    /// One task for each of its inputs' tasks.
    Partitions,
    /// By ranges of its inlets' keys.
    Ranges,
    /// With the reason.
    OneTask(String),
    Here(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Inlet {
    pub hop: Hop,
    pub is_broadcast: bool,
    pub keys: Vec<SortKey>,
}

impl<'a> Plan<'a> {
    pub fn new(scope: &'a Scope) -> Result<Self> {
        let mut plan = Self { graph: Graph::new(scope)?, stages: Vec::new(), natures: BTreeMap::new() };
        plan.find_natures(scope);
        let reason = plan.reason_to_keep_whole(scope).or_else(|| {
            plan.stages = placing::stages(&plan.graph, &plan.natures, |step| plan.order_matters(step));
            plan.stages.iter().find_map(|stage| plan.stream_named_twice(stage))
        });
        if let Some(reason) = reason {
            plan.stages =
                vec![Stage { steps: plan.graph.order.clone(), spread: Spread::Here(reason), inlets: Vec::new() }];
        }
        Ok(plan)
    }

    /// From the last step back, since a step's freedom depends on those after it.
    fn find_natures(&mut self, scope: &Scope) {
        for &step in self.graph.order.iter().rev() {
            let position = Position {
                is_source: self.graph.hops_into(step).is_empty(),
                is_last: self.graph.hops_from(step).is_empty(),
                order_matters: self.order_matters(step),
            };
            let nature = match nature(&self.graph.steps[step], &self.graph.declared[step], &position, scope) {
                kept @ (Nature::Here(_) | Nature::Effect | Nature::OneTask(_)) => kept,
                _ if self.graph.deals_in_turn(step) => Nature::OneTask("it deals its rows over several hops in turn"),
                Nature::RowWise | Nature::Lookup if position.is_source => Nature::OneTask("it has no input to split"),
                other => other,
            };
            self.natures.insert(step, nature);
        }
    }

    /// It does not when all that follows takes row by row into tables.
    fn order_matters(&self, step: usize) -> bool {
        let mut next = vec![step];
        let mut seen = vec![false; self.graph.steps.len()];
        while let Some(at) = next.pop() {
            let hops = self.graph.hops_from(at);
            let is_row_wise = at == step || matches!(self.natures[&at], Nature::RowWise | Nature::Lookup);
            if !is_row_wise
                || hops.iter().any(|hop| hop.is_stream)
                || (hops.is_empty() && !matches!(self.graph.declared[at].distribution, Distribution::Table(_)))
            {
                return true;
            }
            for hop in hops {
                if !seen[hop.to] {
                    seen[hop.to] = true;
                    next.push(hop.to);
                }
            }
        }
        false
    }

    fn reason_to_keep_whole(&self, scope: &Scope) -> Option<String> {
        let document = scope.execution().document();
        if document.settings().flag_at("unique_connections") {
            return Some("the transformation is one database transaction".into());
        }
        self.natures.iter().find_map(|(&index, nature)| {
            let StepNode { name, copies, partitioning, element, .. } = self.graph.steps[index];
            let Declared { distribution, reads_a_share, .. } = &self.graph.declared[index];
            let shares_its_file = *reads_a_share && matches!(nature, Nature::Split(_));
            let names_its_copy =
                matches!(distribution, Distribution::TextFile(_)) || element.to_xml().contains("Internal.Step.");
            let is_inseparable = matches!(distribution, Distribution::Inseparable | Distribution::WatchesSteps);
            let copies_change_nothing =
                shares_its_file || matches!(nature, Nature::RowWise | Nature::Lookup) && !names_its_copy;
            let reason = match nature {
                _ if is_inseparable => "works with other steps or files in ways that cannot be cut",
                _ if partitioning.is_some() => "is partitioned",
                _ if !["", "1"].contains(&scope.resolve(copies).trim()) && !copies_change_nothing => {
                    "has copies, which each see a part"
                }
                Nature::Effect if self.graph.hops_into(index).is_empty() => {
                    "has a side effect that must come before the other steps' rows"
                }
                _ => return None,
            };
            Some(format!("[{name}] {reason}"))
        })
    }

    /// A stream keeps its step's name in a later stage, and a name stands for one step only.
    fn stream_named_twice(&self, stage: &Stage) -> Option<String> {
        let streams: Vec<_> =
            stage.inlets.iter().filter(|inlet| inlet.hop.is_stream).map(|inlet| inlet.hop.from).collect();
        let twice = streams.iter().find(|step| streams.iter().filter(|other| other == step).count() > 1)?;
        Some(format!("several steps of one stage read [{}] by name", self.graph.steps[*twice].name))
    }

    /// The stage that a step is in.
    pub fn stage_of(&self, step: usize) -> usize {
        self.stages.iter().position(|stage| stage.steps.contains(&step)).expect("every step that runs has a stage")
    }

    /// The hops that leave a stage; a hop's position is its port.
    pub fn outlets(&self, stage: usize) -> Vec<&Inlet> {
        let inlets = self.stages.iter().flat_map(|later| &later.inlets);
        inlets.filter(|inlet| self.stages[stage].steps.contains(&inlet.hop.from)).collect()
    }

    /// The steps that run only if the user allows it.
    pub fn effects(&self) -> Vec<&str> {
        let here =
            self.stages.iter().filter(|stage| matches!(stage.spread, Spread::Here(_))).flat_map(|stage| &stage.steps);
        here.filter(|step| self.natures[step] == Nature::Effect).map(|&step| self.graph.steps[step].name).collect()
    }
}
