//! The reading side of a task step.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use samovar_values::{Batch, Layout};

use super::{
    conform::{conform, require_same_fields},
    inbox::{Inbox, Polled},
    meter,
};
use crate::{Context, Error, Result, State};

/// The rows that come from one step, or from one of its copies.
#[derive(Clone, Debug)]
pub struct Stream {
    name: String,
    layout: Layout,
    lanes: Vec<usize>,
    /// Each stream numbers its own rows, so that a lookup stream does not shift the numbers in errors.
    rows_read: Arc<AtomicU64>,
}

impl Stream {
    pub(super) fn open(inbox: &Inbox, name: &str, lanes: Vec<usize>) -> Result<Self> {
        let _charge = meter::waiting();
        let layout = inbox.layout(&lanes)?.unwrap_or_default();
        Ok(Self { name: name.to_owned(), layout, lanes, rows_read: Arc::default() })
    }

    /// The step that sends it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// It has no fields when its step ended without rows and without learning them.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }
}

/// Pulls batches, which are never empty. Every method returns [`Error::stopped`] once the run is stopped.
pub struct Input {
    cx: Arc<Context>,
    main: Stream,
}

impl Input {
    pub(super) fn open(cx: &Arc<Context>) -> Result<Self> {
        let lanes = cx.incoming.iter().filter(|incoming| incoming.is_main).flat_map(|incoming| incoming.lanes.clone());
        Ok(Self { cx: cx.clone(), main: Stream::open(&cx.inbox, "", lanes.collect())? })
    }

    /// Every hop that the step has not declared a stream of its own, merged.
    pub fn main(&self) -> &Stream {
        &self.main
    }

    /// The next batch of a stream; `None` at its end.
    pub fn next_from(&self, stream: &Stream) -> Result<Option<Batch>> {
        let _charge = meter::waiting();
        self.cx.inbox.receive(&stream.lanes)?.map(|batch| self.accept(batch, stream)).transpose()
    }

    pub(super) fn poll(&self, stream: &Stream) -> Result<Polled> {
        Ok(match self.cx.inbox.poll(&stream.lanes)? {
            Polled::Rows(batch) => Polled::Rows(self.accept(batch, stream)?),
            other => other,
        })
    }

    fn accept(&self, batch: Batch, stream: &Stream) -> Result<Batch> {
        self.cx.sit_out_pause()?;
        self.cx.watch_input(&batch);
        if self.cx.execution().request.options.safe_mode {
            require_same_fields(batch.layout(), &stream.layout)?;
        }
        self.cx.counters().read.add(batch.len());
        let rows_before = stream.rows_read.fetch_add(batch.len() as u64, Ordering::Relaxed);
        self.cx.rows_before.store(rows_before, Ordering::Relaxed);
        conform(batch, &stream.layout, &self.cx)
    }

    /// Waits until a copy of another step has ended. The step must declare [`crate::Declared::WAITS_FOR_STEPS`].
    pub fn wait_for_step(&self, name: &str, copy: usize) -> Result<()> {
        let Context { signals, inbox, monitor, .. } = &*self.cx;
        let mut steps = self.cx.execution().monitor.steps.get().into_iter().flatten();
        let step = steps.find(|step| step.name.to_lowercase() == name.to_lowercase() && step.copy == copy);
        let step =
            step.ok_or_else(|| Error::new(format_args!("it waits for copy {copy} of [{name}], which does not run")))?;
        if Arc::ptr_eq(step, monitor) {
            return Err(Error::new("a step cannot wait for itself"));
        }
        let _charge = meter::waiting();
        if self.cx.execution().document().transformation().leads_to(self.cx.name(), name) {
            return Err(Error::new(format_args!("it waits for [{name}], which comes after it and so waits for it")));
        }
        inbox.set_starved(true);
        let is_waiting = |_: &mut ()| step.lifetime.state() == State::Running && !self.cx.stop().is_stopped();
        signals.step_ended.wait_while(&mut signals.lock.lock(), is_waiting);
        inbox.set_starved(false);
        self.cx.stop().check()
    }
}
