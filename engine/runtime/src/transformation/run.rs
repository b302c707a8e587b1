//! Running a transformation: every chain opens on its own thread, and when all have, rows move.

use std::{
    sync::{Arc, mpsc},
    thread,
};

use parking_lot::RwLock;
use samovar_values::Layout;

use super::{Work, chain::Chain, context::Signals, remote::Pump, step::Planner, topology::Topology, wiring::Wiring};
use crate::{Context, Counts, Error, Execution, Input, Io, Outcome, Output, Result, error::catching};

/// Scripts and regular expressions recurse.
const STEP_STACK_BYTES: usize = 8 << 20;

pub(crate) fn run(execution: &Arc<Execution>) -> Result<Outcome> {
    let topology = Topology::new(execution)?;
    let connections = topology.connections();
    for observer in &execution.engine.catalog().observers {
        observer.opening(execution, &connections)?;
    }
    let signals = Arc::new(Signals::default());
    let wiring = Wiring::new(&topology, execution, &signals);
    _ = execution.monitor.steps.set(wiring.monitors());
    let _wake_on_stop = execution.stop.on_stop(move || signals.wake());
    execution.log.basic(format_args!("Dispatching started for transformation [{}]", execution.name()));
    run_chains(&wiring.chains(), wiring.pumps(), execution);

    let mut outcome = std::mem::take(&mut *execution.produced.lock());
    outcome.success = outcome.errors == 0;
    outcome.lines = logged_lines(execution);
    if outcome.errors > 0 {
        execution.log.error("Errors detected!");
        execution.log.minimal("Transformation detected one or more steps with errors.");
    }
    Ok(outcome)
}

fn run_chains(chains: &[Arc<Chain>], pumps: Vec<Pump>, execution: &Execution) {
    let gate = RwLock::new(());
    let closed = gate.write();
    let (opening, all_opened) = mpsc::channel::<()>();
    thread::scope(|scope| {
        for chain in chains {
            let opening = opening.clone();
            let gate = &gate;
            let work = move || {
                run_chain(chain, || {
                    drop(opening);
                    drop(gate.read());
                });
            };
            if let Err(error) = thread::Builder::new().stack_size(STEP_STACK_BYTES).spawn_scoped(scope, work) {
                chain.head().fail(Error::new(error).context("cannot start a thread"));
                chain.close(None, None);
            }
        }
        drop(opening);
        _ = all_opened.recv();
        for observer in &execution.engine.catalog().observers {
            observer.opened(execution);
        }
        execution.monitor.starting_line.reach(execution.request.held, &execution.stop);
        drop(closed);
        for pump in pumps {
            let cx = pump.cx.clone();
            let blamed = pump.cx.clone();
            let work = move || catching(|| pump.run()).unwrap_or_else(|error| cx.fail(error));
            if let Err(error) = thread::Builder::new().spawn_scoped(scope, work) {
                blamed.fail(Error::new(error).context("cannot start a thread"));
            }
        }
    });
}

fn run_chain(chain: &Arc<Chain>, wait_for_the_others: impl FnOnce()) {
    let cx = chain.head();
    let work = &chain.stages[0].work;
    let opening = super::meter::working_for(cx);
    let planner = cx.require_whole_keys().and_then(|()| catching(|| work.open(cx))).map_err(|error| cx.fail(error));
    drop(opening);
    wait_for_the_others();
    let mut output = Output::new(chain.clone());
    let mut input_layout = None;
    let result = catching(|| {
        let Ok(planner) = planner else { return Ok(()) };
        let _charge = super::meter::working_for(cx);
        cx.stop().check()?;
        let input = Input::open(cx)?;
        input_layout = Some(input.main().layout().clone());
        run_task(planner, work, &mut Io { input: &input, output: &mut output, cx })
    });
    // A stop that the run has not been given is a source ending early.
    if let Some(error) = result.err().filter(|error| !error.is_stopped()) {
        cx.fail(error.after_rows(cx.rows_before()));
    }
    cx.inbox.abandon();
    output.close(input_layout.as_ref());
}

fn run_task(planner: Planner, work: &Work, io: &mut Io) -> Result<()> {
    let task = match planner(io.input_layout()) {
        Err(error) if error.is_missing_field() || matches!(work, Work::Map(_)) => {
            return fail_on_a_row(error, io.cx, io.input_layout());
        }
        planned => planned?,
    };
    task.layout.map_or(Ok(()), |layout| io.output.announce(&layout))?;
    (task.body)(io)?;
    io.output.flush()
}

/// Kettle looks for fields when the first row comes, so a branch that gets none cannot fail a run.
fn fail_on_a_row(error: Error, cx: &Context, input: &Layout) -> Result<()> {
    let lanes: Vec<usize> = cx.incoming.iter().flat_map(|incoming| incoming.lanes.clone()).collect();
    if error.is_stopped() || cx.inbox.ready_lane(&lanes)?.is_some() {
        return Err(error);
    }
    if !input.is_empty() {
        cx.note_unused_fault(error)?;
    }
    Ok(())
}

/// A transformation's own line counts are those of the steps that its log table settings name.
pub(crate) fn logged_lines(execution: &Execution) -> Counts {
    let fields = execution.document().settings().children("log/trans-log-table/field");
    let steps = execution.steps();
    let of = |id: &str| {
        let subject = fields.iter().find(|field| field.text_at("id") == id).map(|field| field.text_at("subject"));
        let mut sum = Counts::default();
        steps.iter().filter(|step| Some(step.name.as_str()) == subject).for_each(|step| sum += step.counts);
        sum
    };
    Counts {
        read: of("LINES_READ").read,
        written: of("LINES_WRITTEN").written,
        input: of("LINES_INPUT").input,
        output: of("LINES_OUTPUT").output,
        updated: of("LINES_UPDATED").updated,
        rejected: of("LINES_REJECTED").rejected,
        ..Counts::default()
    }
}
