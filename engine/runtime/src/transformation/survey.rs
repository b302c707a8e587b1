//! Planning every step in turn, without rows: the fields and faults that the designer shows.

use std::{collections::BTreeMap, sync::Arc};

use samovar_values::{Formatter, Layout};

use super::{error_hop::error_fields, topology::Topology, wiring::Wiring};
use crate::{Context, Error, Execution, Finding, Result, error::catching};

/// A layout is `None` where only running shows it, and after a step with a fault.
#[derive(Clone, Debug, Default)]
pub struct StepFields {
    /// Of the main input.
    pub input: Option<Layout>,
    pub output: Option<Layout>,
    pub fault: Option<Error>,
    /// The departures from Kettle that planning has met.
    pub findings: Vec<Finding>,
}

pub(crate) fn survey(execution: &Arc<Execution>) -> Result<BTreeMap<String, StepFields>> {
    let topology = Topology::with_faulty_steps(execution)?;
    let wiring = Wiring::new(&topology, execution, &Arc::default());
    let mut found = vec![StepFields::default(); topology.nodes.len()];
    for index in topology.in_order()? {
        execution.stop.check()?;
        let sent = topology.incoming(index).map(|edge| match topology.nodes[edge.from].error_settings {
            Some(settings) if edge.is_error => {
                Some(found[edge.from].input.as_ref()?.with(error_fields(settings, wiring.first_copy(edge.from))))
            }
            _ => found[edge.from].output.clone(),
        });
        let cx = wiring.first_copy(index);
        let sent = sent.collect::<Vec<_>>();
        let input = announce(cx, &sent);
        let plannable = input.as_ref().filter(|_| sent.iter().all(Option::is_some));
        let planned = plannable.map_or(Ok(None), |input| catching(|| topology.nodes[index].work.fields(cx, input)));
        let fault = planned.clone().err();
        let output = planned.ok().flatten();
        if let Some((input, output)) = input.as_ref().zip(output.as_ref()) {
            try_new_date_formats(cx, input, output);
        }
        // It only adds to the findings, since the step's fields are known all the same.
        _ = cx.require_whole_keys();
        found[index] = StepFields { input, output, fault, findings: cx.warnings().findings() };
    }
    Ok(topology.nodes.iter().map(|node| node.name.clone()).zip(found).collect())
}

/// Many steps compile their formats only when they run. Compiling one shows the departures that it meets.
fn try_new_date_formats(cx: &Context, input: &Layout, output: &Layout) {
    for field in output.iter().filter(|field| field.kind.is_temporal()) {
        if !input.field(&field.name).is_ok_and(|before| before.mask == field.mask) {
            _ = Formatter::new(field, cx.conventions());
        }
    }
}

/// Tells a step what each of its hops brings, and returns the main input's fields.
fn announce(cx: &Context, sent: &[Option<Layout>]) -> Option<Layout> {
    for (incoming, layout) in cx.incoming.iter().zip(sent) {
        layout.iter().for_each(|layout| incoming.lanes.iter().for_each(|&lane| cx.inbox.announce(lane, layout)));
    }
    cx.incoming.iter().flat_map(|incoming| &incoming.lanes).for_each(|&lane| cx.inbox.close(lane));
    let main = cx.incoming.iter().zip(sent).find(|(incoming, _)| incoming.is_main);
    main.map_or(Some(Layout::default()), |(_, layout)| layout.clone())
}
