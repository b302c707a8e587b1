//! A task step's input and output together.

use std::{
    collections::VecDeque,
    sync::{Arc, atomic::Ordering},
    time::Duration,
};

use samovar_values::{Batch, Layout, Value};

use super::{
    inbox::Polled,
    pool::{self, PARALLEL_ROWS, Pending},
};
use crate::{Context, Input, Map, Output, Rejection, Result, Stream};

/// What a task pulls from and pushes to. The halves are apart for a step that reads and writes on two threads.
pub struct Io<'a> {
    pub input: &'a Input,
    pub output: &'a mut Output,
    pub(super) cx: &'a Context,
}

impl Io<'_> {
    /// The main input's fields.
    pub fn input_layout(&self) -> &Layout {
        self.input.main().layout()
    }

    /// The next batch of the main input; `None` at its end.
    pub fn read(&mut self) -> Result<Option<Batch>> {
        self.read_from(self.input.main())
    }

    /// The next batch of one stream; `None` at its end.
    pub fn read_from(&mut self, stream: &Stream) -> Result<Option<Batch>> {
        if let Polled::Rows(batch) = self.input.poll(stream)? {
            return Ok(Some(batch));
        }
        self.output.flush()?;
        self.input.next_from(stream)
    }

    /// The next batch of the main input, if one is waiting now.
    pub fn try_read(&mut self) -> Result<Option<Batch>> {
        Ok(if let Polled::Rows(batch) = self.input.poll(self.input.main())? { Some(batch) } else { None })
    }

    /// See [`Output::push`].
    pub fn push(&mut self, batch: Batch) -> Result<()> {
        self.output.push(batch)
    }

    /// See [`Output::push_row`].
    pub fn push_row<'v>(&mut self, row: impl IntoIterator<Item = Value<'v>>) -> Result<()> {
        self.output.push_row(row)
    }

    /// See [`Output::reject`].
    pub fn reject(&mut self, input: &Batch, rejections: Vec<Rejection>) -> Result<()> {
        self.output.reject(input, rejections)
    }

    /// Sends what is waiting, and sleeps unless the run is stopped.
    pub fn sleep(&mut self, time: Duration) -> Result<()> {
        self.output.flush()?;
        self.cx.stop().sleep(time)
    }

    /// Applies `map` to the rest of the main input, on all cores: for a step that is pure once it has read something.
    pub fn map_rest(&mut self, map: &Map) -> Result<()> {
        while let Some(batch) = self.read()? {
            self.map(map, batch)?;
        }
        Ok(())
    }

    /// Applies `map` to one batch, on any core.
    pub fn map(&mut self, map: &Map, batch: Batch) -> Result<()> {
        let apply = map.apply.clone();
        self.output.push_with(batch.len(), move |emit| apply(batch, emit))
    }

    /// Runs `prepare` on each batch of the main input, on all cores, and `consume` on the results, here and in order:
    /// for a step that formats rows and then writes them.
    pub fn prepare_in_order<T: Send + 'static>(
        &mut self,
        prepare: impl Fn(&Batch) -> Result<T> + Send + Sync + 'static,
        mut consume: impl FnMut(&mut Self, Batch, T) -> Result<()>,
    ) -> Result<()> {
        let prepare = Arc::new(prepare);
        let mut started = VecDeque::new();
        loop {
            let next = match started.len() {
                0 => self.read()?,
                waiting if waiting < pool::window() => self.try_read()?,
                _ => None,
            };
            if let Some(batch) = next {
                let prepare = prepare.clone();
                let rows = batch.clone();
                let pending = if batch.len() < PARALLEL_ROWS {
                    Pending::Done(prepare(&rows))
                } else {
                    Pending::spawn(move || prepare(&rows))
                };
                started.push_back((self.cx.rows_before(), batch, pending));
                continue;
            }
            let Some((rows_before, batch, pending)) = started.pop_front() else { return Ok(()) };
            self.cx.rows_before.store(rows_before, Ordering::Relaxed);
            consume(self, batch, pending.wait()?)?;
        }
    }
}
