//! Leading a run: one stage after another, and then the sinks' commits.

use std::{fs::File, io::BufReader, sync::Arc};

use samovar_runtime::{
    Distribution, Error, Execution, Log, LogLine, OrExplain, Outcome, Result, Scope, SplitUnit, State,
};

use crate::{
    ALLOW_EFFECTS, Cluster, Flow, Job, Way,
    cut::Cut,
    order::{Order, Packed, Sent, StageOrder, to_json},
    plan::{Inlet, Plan, Spread},
    ranges::{self, Route},
    read_blocks,
    sinks::{self, Staged},
    table_ranges,
    tally::Tally,
    task::is_summary,
};

/// A shuffle has more tasks than cores once each would get more than this.
const TASK_BYTES: usize = 1 << 30;
/// Every task holds a broadcast stream, and so does Spark's driver.
const MAX_BROADCAST_BYTES: usize = 1 << 30;

struct Conductor<'a> {
    scope: &'a Scope,
    plan: &'a Plan<'a>,
    cluster: &'a mut dyn Cluster,
    tally: Tally<'a>,
    /// With their stages.
    sinks: Vec<(usize, Box<dyn Staged>)>,
    outcome: Outcome,
}

pub fn conduct(execution: &Arc<Execution>, cluster: &mut dyn Cluster) -> Result<Outcome> {
    let scope = Scope::new(execution, &execution.name(), &execution.name());
    let plan = Plan::new(&scope)?;
    if let Some(refusal) = plan.refusal(scope.variables().is_on(ALLOW_EFFECTS)) {
        return Err(Error::new(refusal));
    }
    scope.log().basic(format_args!(
        "Dispatching started for transformation [{}]\n{}",
        execution.name(),
        plan.to_string().trim_end()
    ));
    let tally = Tally::new(&scope);
    let sinks = Vec::new();
    let outcome = Outcome::default();
    let mut conductor = Conductor { scope: &scope, plan: &plan, cluster, tally, sinks, outcome };
    let result = conductor.run();
    let Conductor { cluster, mut tally, mut outcome, .. } = conductor;
    cluster.forget();
    tally.end_steps(State::Stopped);
    tally.finish(&mut outcome)?;
    match tally.failure {
        Some(error) => {
            scope.log().error("Errors detected!");
            outcome = Outcome { errors: 1, error: Some(error), success: false, ..outcome };
        }
        None => result.map(|()| outcome.success = true)?,
    }
    Ok(Outcome { lines: execution.lines(), ..outcome })
}

impl Conductor<'_> {
    fn run(&mut self) -> Result<()> {
        for (stage, own) in self.plan.stages.iter().enumerate() {
            if matches!(own.spread, Spread::Here(_)) { self.run_here(stage) } else { self.run_on_spark(stage) }?;
            self.tally.end_steps(State::Finished);
        }
        self.scope.stop().check()?;
        self.sinks.iter().try_for_each(|(stage, sink)| sink.commit(&self.tally.of_stage(*stage), &mut self.outcome))
    }

    fn run_on_spark(&mut self, stage: usize) -> Result<()> {
        let scope = self.scope;
        let plan = self.plan;
        let own = &plan.stages[stage];
        let mut cut = Cut::new(plan, stage, scope.execution().engine().catalog())?;
        let (tasks, flows) = self.flows(stage)?;
        for &index in &own.steps {
            let step = &plan.graph.steps[index];
            let staged = sinks::stage(step.name, &plan.graph.declared[index].distribution, &mut cut, scope)
                .map_err(|error| self.blame(step.name, error))?;
            self.sinks.extend(staged.map(|sink| (stage, sink)));
        }
        let mut ranges = Vec::new();
        let source = plan.graph.steps[own.steps[0]].name;
        let split = matches!(own.spread, Spread::Split(_)).then(|| source.to_owned());
        match &plan.graph.declared[own.steps[0]].distribution {
            _ if split.is_none() => {}
            Distribution::Split(SplitUnit::ByteRange { share }) => share(cut.step(source)),
            Distribution::Split(SplitUnit::KeyRange(query)) => {
                let key = table_ranges::key_of(source, scope).unwrap_or_default();
                ranges = table_ranges::split(cut.step(source), query, &key, tasks, scope)
                    .map_err(|error| self.blame(source, error))?;
            }
            _ => {}
        }
        let order = to_json(&Order::Stage(StageOrder { tasks, split, ranges, ..self.order(stage, cut)? }.into()))?;
        scope.log().basic(format_args!(
            "Stage {} starts, in {tasks} {}",
            stage + 1,
            if tasks == 1 { "task" } else { "tasks" }
        ));
        let job = Job { stage, title: plan.title(stage), order, tasks, flows };
        self.cluster.run(&job, scope, &mut |report| self.tally.hear(report))?;
        match self.tally.of_stage(stage).len() {
            reported if reported == tasks => Ok(()),
            reported => Err(Error::new(format_args!("only {reported} of the stage's {tasks} tasks have reported"))),
        }
    }

    fn blame(&mut self, step: &str, error: Error) -> Error {
        if !error.is_stopped() {
            self.scope.log().about(&format!("{step}.0")).error(&error);
            self.tally.failure = Some(error.in_step(step));
        }
        Error::stopped()
    }

    fn run_here(&mut self, stage: usize) -> Result<()> {
        let order = self.order(stage, Cut::new(self.plan, stage, self.scope.execution().engine().catalog())?)?;
        let file = tempfile::NamedTempFile::new().or_explain(|| "cannot make a temporary file")?;
        let mut blocks = None;
        if !order.inlets.is_empty() {
            let flows = self.flows(stage)?.1;
            self.cluster.fetch(&flows, file.path(), self.scope, &mut |report| self.tally.hear(report))?;
            blocks = Some(read_blocks(BufReader::new(File::open(&file).map_err(Error::new)?))?);
        }
        let mut request = self.scope.request(order.source()?);
        let log = self.scope.log().clone();
        request.previous = self.scope.execution().previous().clone();
        request.log = Log::new(
            move |line: &LogLine| {
                if !is_summary(line) {
                    log.relay(line)
                }
            },
            order.level,
        );
        let run = order.run(request, self.scope, blocks.into_iter().flatten())?;
        self.tally.add(order.report(&run)?)?;
        self.outcome.rows = run.wait().rows.clone();
        self.outcome.files = run.wait().files.clone();
        // An Abort that is no error has stopped it, and a local run would not have written the rest either.
        if run.is_halted() {
            self.sinks.clear();
        }
        Ok(())
    }

    fn order(&self, stage: usize, cut: Cut) -> Result<StageOrder> {
        let plan = self.plan;
        let execution = self.scope.execution();
        let own = &plan.stages[stage];
        let request = execution.request();
        Ok(StageOrder {
            stage,
            tasks: 1,
            inlets: own.inlets.iter().map(|inlet| (cut.inlet_name(&inlet.hop), self.fields(inlet, stage))).collect(),
            outlets: plan
                .outlets(stage)
                .iter()
                .map(|outlet| (cut.hop_name(&outlet.hop), outlet.keys.clone()))
                .collect(),
            xml: cut.into_xml(self.scope)?,
            file: request.source.file.clone(),
            repository_folder: request.source.repository_folder.clone(),
            working_folder: request.working_folder.clone(),
            variables: (*self.scope.variables().all()).clone(),
            options: request.options.clone(),
            level: self.scope.log().level(),
            batch_rows: self.scope.batch_rows(),
            sample_rows: request.sample_rows,
            steps: own.steps.iter().map(|&step| plan.graph.steps[step].name.to_owned()).collect(),
            split: None,
            ranges: Vec::new(),
        })
    }

    /// Where streams meet, the first with a row names the fields, also for a task that gets none of its rows.
    fn fields(&self, inlet: &Inlet, stage: usize) -> Option<Packed> {
        let meets = |other: &&Inlet| {
            let is_main =
                !other.hop.is_stream && !inlet.hop.is_stream && !self.scope.execution().request().options.safe_mode;
            other.hop == inlet.hop || (other.hop.to == inlet.hop.to && is_main)
        };
        let met = self.plan.stages[stage].inlets.iter().filter(meets).flat_map(|other| self.sent(other));
        met.filter(|sent| sent.rows > 0).chain(self.sent(inlet)).find_map(|sent| sent.fields.clone())
    }

    /// The stage and the port that an inlet reads.
    fn port(&self, inlet: &Inlet) -> (usize, usize) {
        let stage = self.plan.stage_of(inlet.hop.from);
        (stage, self.plan.outlets(stage).iter().position(|outlet| outlet.hop == inlet.hop).unwrap_or_default())
    }

    /// By each task.
    fn sent(&self, inlet: &Inlet) -> Vec<&Sent> {
        let (stage, port) = self.port(inlet);
        self.tally.of_stage(stage).into_iter().map(|report| &report.outlets[port]).collect()
    }

    fn bytes(&self, inlet: &Inlet) -> usize {
        self.sent(inlet).iter().map(|sent| sent.bytes).sum()
    }

    /// The number of tasks, and how each inlet reaches them.
    fn flows(&mut self, stage: usize) -> Result<(usize, Vec<Flow>)> {
        let own = &self.plan.stages[stage];
        let cores = self.cluster.parallelism(self.scope)?;
        let shared = || own.inlets.iter().filter(|inlet| !inlet.is_broadcast);
        let wanted = cores.max(shared().map(|inlet| self.bytes(inlet)).sum::<usize>().div_ceil(TASK_BYTES));
        let borders = match own.spread {
            Spread::Ranges => {
                ranges::borders(shared().flat_map(|inlet| self.sent(inlet)), wanted, self.scope.conventions())?
            }
            _ => Vec::new(),
        };
        let mut flows = Vec::new();
        let mut offset = 0;
        for inlet in &own.inlets {
            let way = if inlet.is_broadcast {
                self.check_broadcast(inlet).map(|()| Way::Broadcast)?
            } else if own.spread == Spread::Partitions {
                let next = offset + self.sent(inlet).len();
                Way::Shift { offset: std::mem::replace(&mut offset, next) }
            } else if borders.is_empty() {
                Way::Gather
            } else {
                let variables = (*self.scope.variables().all()).clone();
                Way::Route {
                    order: to_json(&Order::Route(Route {
                        keys: inlet.keys.clone(),
                        borders: borders.clone(),
                        variables,
                    }))?,
                }
            };
            let (stage, port) = self.port(inlet);
            flows.push(Flow { stage, port, way });
        }
        Ok((if matches!(own.spread, Spread::Split(_)) { cores } else { offset.max(borders.len() + 1) }, flows))
    }

    fn check_broadcast(&self, inlet: &Inlet) -> Result<()> {
        if self.bytes(inlet) <= MAX_BROADCAST_BYTES {
            return Ok(());
        }
        let name = self.plan.graph.steps[inlet.hop.from].name;
        let most = MAX_BROADCAST_BYTES >> 30;
        Err(Error::new(format_args!(
            "[{name}] has more than {most} GiB, too much for every task to hold; sort and merge join it"
        )))
    }
}
