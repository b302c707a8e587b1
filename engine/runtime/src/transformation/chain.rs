//! A step and the map steps fused after it: their work on any core, and then their effects in order.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use samovar_values::{Batch, Layout};

use super::{Work, conform::conform, error_hop::ErrorRoute, router::Router};
use crate::{Context, Emit, Error, Map, Rejection, Result, Target, error::catching};

/// How often a busy step says how far it is. Kettle counts rows for this, which at our speed would flood the log.
const FEEDBACK_EVERY: Duration = Duration::from_secs(10);

/// One step copy in a chain.
pub(super) struct Stage {
    pub cx: Arc<Context>,
    pub work: Arc<Work>,
    pub errors: Option<Mutex<ErrorRoute>>,
}

/// The stages of one thread. The first is the thread's own step; the last one's rows go to `router`.
pub(super) struct Chain {
    pub stages: Vec<Stage>,
    router: Mutex<Router>,
    last_feedback: Mutex<Instant>,
}

/// A chain whose fields are known.
pub(super) struct Planned {
    pub chain: Arc<Chain>,
    pub layout: Layout,
    /// For the stages after the first, as far as the first that could not be planned.
    maps: Vec<Result<Map>>,
}

/// What one stage did with one batch.
#[derive(Default)]
pub(super) struct Effects {
    stage: usize,
    read: usize,
    /// For the first stage, whose reading is counted elsewhere.
    rows_before: Option<u64>,
    input_rows: usize,
    written: usize,
    watched: Vec<Batch>,
    outgoing: Vec<(Option<Target>, Batch)>,
    rejected: Vec<(Batch, Vec<Rejection>)>,
    error: Option<Error>,
}

impl Chain {
    pub fn new(stages: Vec<Stage>, router: Router) -> Arc<Self> {
        Arc::new(Self { stages, router: Mutex::new(router), last_feedback: Mutex::new(Instant::now()) })
    }

    pub fn head(&self) -> &Arc<Context> {
        &self.stages[0].cx
    }

    /// Plans the fused steps for the fields that the first step writes, and tells the steps after them.
    pub fn plan(self: &Arc<Self>, layout: &Layout) -> Result<Planned> {
        let mut maps: Vec<Result<Map>> = Vec::new();
        let layout = &layout.made_by(self.head().name());
        let mut current = Some(layout.clone());
        for (index, stage) in self.stages.iter().enumerate() {
            if let (Work::Map(plan), Some(input), true) = (&*stage.work, &current, index > 0) {
                let map = catching(|| plan(&stage.cx, input));
                let map = map.map(|map| Map { layout: map.layout.made_by(stage.cx.name()), ..map });
                current = map.as_ref().ok().map(|map| map.layout.clone());
                maps.push(map);
            }
            let Some(layout) = &current else { break };
            stage.cx.taps.iter().try_for_each(|tap| tap.layout(layout))?;
        }
        current.inspect(|layout| self.announce_to(None, layout));
        Ok(Planned { chain: self.clone(), layout: layout.clone(), maps })
    }

    /// Counts, logs and sends on. A fault is recorded against its own stage, and comes back as a stop.
    pub fn commit(&self, all: Vec<Effects>) -> Result<()> {
        for effects in all {
            let stage = &self.stages[effects.stage];
            let rows_before = effects.rows_before.unwrap_or_else(|| stage.cx.counters().read.add(effects.read));
            if let Err(error) = self.commit_stage(stage, effects, rows_before) {
                stage.cx.fail(error.after_rows(rows_before));
                return Err(Error::stopped());
            }
        }
        self.give_feedback();
        Ok(())
    }

    fn commit_stage(&self, stage: &Stage, effects: Effects, rows_before: u64) -> Result<()> {
        let cx = &stage.cx;
        cx.stop().check()?;
        cx.counters().input.add(effects.input_rows);
        effects.rejected.iter().try_for_each(|(input, rejections)| stage.reject(input, rejections, rows_before))?;
        effects.error.map_or(Ok(()), Err)?;
        cx.counters().written.add(effects.written);
        effects.watched.iter().try_for_each(|batch| cx.watch(batch))?;
        effects.outgoing.iter().try_for_each(|(target, batch)| self.send_to(*target, batch))
    }

    pub fn announce_to(&self, target: Option<Target>, layout: &Layout) {
        self.router.lock().announce(target, layout);
    }

    pub fn send_to(&self, target: Option<Target>, batch: &Batch) -> Result<()> {
        self.router.lock().send(target, batch)
    }

    fn give_feedback(&self) {
        let mut last = self.last_feedback.lock();
        if last.elapsed() > FEEDBACK_EVERY && self.head().execution().document().settings().flag_at("feedback_shown") {
            *last = Instant::now();
            self.head().log().basic(format_args!("linenr {}", self.head().counters().written.get()));
        }
    }

    /// Ends every stage, and then every hop.
    pub fn close(&self, input: Option<&Layout>, planned: Option<&Planned>) {
        let outputs = planned.into_iter().flat_map(|planned| {
            std::iter::once(&planned.layout).chain(planned.maps.iter().flatten().map(|map| &map.layout))
        });
        let inputs = std::iter::once(input).chain(outputs.map(Some)).chain(std::iter::repeat(None));
        for (stage, input) in self.stages.iter().zip(inputs) {
            stage.cx.finish();
            stage.errors.as_ref().inspect(|errors| errors.lock().close(input));
        }
        self.router.lock().close();
    }
}

impl Stage {
    pub fn reject(&self, input: &Batch, rejections: &[Rejection], rows_before: u64) -> Result<()> {
        match (&self.errors, rejections.first()) {
            (_, None) => Ok(()),
            (Some(errors), _) => errors.lock().send(&self.cx, input, rejections, rows_before),
            (None, Some(first)) => Err(first.to_error()),
        }
    }
}

impl Planned {
    pub fn has_maps(&self) -> bool {
        !self.maps.is_empty()
    }

    /// The fused step that could not be planned, if there is one.
    pub fn unplanned(&self) -> Option<(&Context, &Error)> {
        Some((&self.chain.stages[self.maps.len()].cx, self.maps.last()?.as_ref().err()?))
    }

    /// Runs the first stage's `job`, and takes its rows through the other stages. It has no effect of its own.
    pub fn run(&self, rows_before: u64, job: impl FnOnce(&mut Emit) -> Result<()>) -> Vec<Effects> {
        let mut all = Vec::new();
        self.run_stage(Effects { rows_before: Some(rows_before), ..Effects::default() }, job, &mut all);
        all
    }

    fn run_stage(&self, mut effects: Effects, job: impl FnOnce(&mut Emit) -> Result<()>, all: &mut Vec<Effects>) {
        let index = effects.stage;
        let mut emit = Emit::default();
        let cx = &self.chain.stages[index].cx;
        let _charge = super::meter::working_for(cx);
        effects.error = catching(|| job(&mut emit)).err();
        let fails = effects.error.is_some() || (!emit.rejected.is_empty() && !cx.has_error_hop);
        let layout =
            self.maps[..index].last().and_then(|map| map.as_ref().ok()).map_or(&self.layout, |map| &map.layout);
        let mut outgoing = Vec::new();
        for mut part in std::mem::take(&mut emit.parts).into_iter().filter(|part| !fails && !part.batch.is_empty()) {
            part.batch = match conform(part.batch, layout, cx) {
                Ok(batch) => batch,
                Err(error) => {
                    effects.error = Some(error);
                    outgoing.clear();
                    break;
                }
            };
            effects.watched.extend(cx.is_watched().then(|| part.written()).filter(|written| !written.is_empty()));
            for (target, batch) in part.split() {
                effects.written += batch.len();
                outgoing.extend(batch.chunks(cx.batch_rows()).map(|chunk| (target, chunk)));
            }
        }
        let effects = Effects { rejected: emit.rejected, input_rows: emit.input_rows, ..effects };
        let Some(next) = self.maps.get(index) else { return all.push(Effects { outgoing, ..effects }) };
        all.push(effects);
        for (_, batch) in outgoing {
            let effects = Effects { stage: index + 1, read: batch.len(), ..Effects::default() };
            self.run_map(effects, next, batch, all);
        }
    }

    fn run_map(&self, effects: Effects, map: &Result<Map>, batch: Batch, all: &mut Vec<Effects>) {
        self.chain.stages[effects.stage].cx.watch_input(&batch);
        self.run_stage(effects, |emit| (map.as_ref().map_err(Error::clone)?.apply)(batch, emit), all);
    }
}
