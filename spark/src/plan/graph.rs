//! The steps that run and their hops, with what the plan asks of them.

use samovar_runtime::{
    Distribution, Error, Log, MainInput, Result, Scope,
    document::{StepNode, TransformationGraph},
};

use super::Declared;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hop {
    pub from: usize,
    pub to: usize,
    /// Its target reads it by name, apart from its main input.
    pub is_stream: bool,
}

pub(crate) struct Graph<'a> {
    pub steps: Vec<StepNode<'a>>,
    /// One for each step.
    pub declared: Vec<Declared>,
    pub hops: Vec<Hop>,
    /// The steps that run, each after those that lead to it.
    pub order: Vec<usize>,
}

impl<'a> Graph<'a> {
    pub fn new(scope: &'a Scope) -> Result<Self> {
        let execution = scope.execution();
        let graph = execution.document().transformation();
        let mut request = scope.request(execution.source().clone());
        request.parameters = execution.request().parameters.clone();
        request.log = Log::silent();
        let fields = execution.engine().survey(request, scope.stop())?;
        let enabled = || graph.hops.iter().filter(|hop| hop.enabled);
        let mut declared = Vec::new();
        for (index, step) in graph.steps.iter().enumerate() {
            let input = MainInput {
                is_absent: enabled().all(|hop| hop.to != index),
                layout: fields.get(step.name).and_then(|fields| fields.input.as_ref()),
            };
            declared.push(Declared::of(step, input, execution.engine().catalog()));
        }
        let mut hops = Vec::new();
        for hop in enabled() {
            let target = &declared[hop.to];
            let reads_each_apart = matches!(target.distribution, Distribution::Product { .. });
            let is_stream = reads_each_apart || target.streams.iter().any(|name| graph.find(name) == Some(hop.from));
            let hop = Hop { from: hop.from, to: hop.to, is_stream };
            if !hops.contains(&hop) {
                hops.push(hop);
            }
        }
        Ok(Self { order: in_order(&graph, &hops)?, steps: graph.steps, declared, hops })
    }

    pub fn hops_into(&self, step: usize) -> Vec<Hop> {
        self.hops.iter().filter(|hop| hop.to == step).copied().collect()
    }

    pub fn hops_from(&self, step: usize) -> Vec<Hop> {
        self.hops.iter().filter(|hop| hop.from == step).copied().collect()
    }

    /// Which hop a row takes then depends on how many rows came before it.
    pub fn deals_in_turn(&self, index: usize) -> bool {
        let step = &self.steps[index];
        let plain = self.hops_from(index).into_iter().filter(|hop| step.error_hop.is_none_or(|it| it.target != hop.to));
        let chooses = self.declared[index].target_paths.iter().any(|tag| !step.element.text_at(tag).is_empty());
        step.distributes && !chooses && plain.count() > 1
    }
}

fn in_order(graph: &TransformationGraph, hops: &[Hop]) -> Result<Vec<usize>> {
    let mut waiting: Vec<usize> = (0..graph.steps.len()).filter(|&step| graph.steps[step].runs).collect();
    let mut order = Vec::new();
    while let Some(&first) = waiting.first() {
        let is_ready = |step: &usize| hops.iter().all(|hop| hop.to != *step || order.contains(&hop.from));
        let looped = || Error::new(format_args!("the hops that lead to [{}] form a loop", graph.steps[first].name));
        let ready = waiting.iter().position(is_ready).ok_or_else(looped)?;
        order.push(waiting.remove(ready));
    }
    Ok(order)
}
