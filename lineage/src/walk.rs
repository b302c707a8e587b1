//! Visits a job's entries, and a transformation's steps in the order of their hops.

use std::collections::VecDeque;

use samovar_runtime::{
    Catalog,
    document::{Document, Element, TransformationGraph},
};

use crate::{
    Footprint,
    fields::{Fields, Sources},
    findings::Findings,
    place::connection_name,
    replay::{Inputs, Replay},
};

/// The settings of an error hop that name the fields which it adds.
const ERROR_FIELDS: [&str; 4] = ["nr_valuename", "descriptions_valuename", "fields_valuename", "codes_valuename"];

struct Walk<'a> {
    catalog: &'a Catalog,
    document: &'a Document,
    findings: Findings,
}

/// The fields that leave a step.
#[derive(Clone, Default)]
struct Outputs {
    main: Fields,
    rejected: Fields,
}

pub(crate) fn footprint(catalog: &Catalog, document: &Document) -> Footprint {
    let mut walk = Walk { catalog, document, findings: Findings::default() };
    for entry in document.job().entries {
        walk.visit(entry.element, Vec::new());
    }
    walk.visit_steps(&document.transformation());
    walk.findings.finish()
}

impl Walk<'_> {
    fn visit_steps(&mut self, graph: &TransformationGraph) {
        let mut sources = vec![Vec::new(); graph.steps.len()];
        let mut targets = vec![Vec::new(); graph.steps.len()];
        for hop in graph.hops.iter().filter(|hop| hop.enabled) {
            sources[hop.to].push(hop.from);
            targets[hop.from].push(hop.to);
        }
        let mut outputs = vec![Outputs::default(); graph.steps.len()];
        for index in in_order(&sources, &targets).into_iter().filter(|&index| graph.steps[index].runs) {
            let hop = |&from: &usize| {
                let is_error_hop = graph.steps[from].error_hop.is_some_and(|hop| hop.target == index);
                let fields = if is_error_hop { &outputs[from].rejected } else { &outputs[from].main };
                (graph.steps[from].name, fields)
            };
            let step = &graph.steps[index];
            let (input, main) = self.visit(step.element, sources[index].iter().map(hop).collect());
            let rejected = step.error_hop.map(|hop| with_error_fields(input, hop.element)).unwrap_or_default();
            outputs[index] = Outputs { main, rejected };
        }
    }

    /// Returns the fields of the main input, and those that leave the step. `hops` has each with its step's name.
    fn visit(&mut self, element: &Element, hops: Vec<(&str, &Fields)>) -> (Fields, Fields) {
        let step = element.text_at("name");
        let Some(instance) = self.catalog.read(self.document.kind(), element) else {
            // Kettle's plugins too keep their connection in this tag.
            self.add_connections([element.text_at("connection").to_owned()], step);
            let input = Inputs::new(hops, &[]).main;
            let mut output = input.clone();
            output.make_unknown();
            return (input, output);
        };
        self.add_connections(instance.connections(), step);
        let inputs = Inputs::new(hops, &instance.streams());
        let mut replay = Replay {
            step,
            document: self.document,
            inputs: &inputs,
            fields: inputs.main.clone(),
            findings: &mut self.findings,
        };
        for operation in &instance.dataflow().operations {
            replay.apply(operation);
        }
        let output = replay.fields;
        (inputs.main, output)
    }

    fn add_connections(&mut self, names: impl IntoIterator<Item = String>, step: &str) {
        for name in names.into_iter().filter(|name| !name.is_empty()) {
            self.findings.connection(connection_name(&name, self.document), step);
        }
    }
}

/// Each step after those that lead to it. Steps in or after a loop cannot run, and are left out.
fn in_order(sources: &[Vec<usize>], targets: &[Vec<usize>]) -> Vec<usize> {
    let mut awaited: Vec<usize> = sources.iter().map(Vec::len).collect();
    let mut ready: VecDeque<usize> = (0..sources.len()).filter(|&step| awaited[step] == 0).collect();
    let mut order = Vec::new();
    while let Some(step) = ready.pop_front() {
        order.push(step);
        for &target in &targets[step] {
            awaited[target] -= 1;
            if awaited[target] == 0 {
                ready.push_back(target);
            }
        }
    }
    order
}

fn with_error_fields(mut input: Fields, settings: &Element) -> Fields {
    for name in ERROR_FIELDS.map(|tag| settings.text_at(tag)).into_iter().filter(|name| !name.is_empty()) {
        input.add(name, Sources::new());
    }
    input
}
