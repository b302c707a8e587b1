//! Taking a step's rows through its script: in one engine, or in many when the script allows it.

use std::{cell::RefCell, rc::Rc, sync::Arc};

use samovar_runtime::{BatchQueue, Scope, prelude::*};
use samovar_scripting::{
    Env, StepIo, Wiring,
    javascript::{Direct, RowScript, Scripts, Status},
};

use super::{ERROR_CODE, apart::Pass};

/// An engine takes as long to start as a few hundred rows take to run.
const ROWS_WORTH_AN_ENGINE: usize = 1024;

pub(super) struct Planned {
    pub scripts: Scripts,
    pub scope: Scope,
    pub input: Layout,
    pub output: Layout,
}

impl Planned {
    pub fn run(self: &Arc<Self>, cx: &Context, io: &mut Io) -> Result<()> {
        let rows = self.rows(cx.copy());
        let can_share = self.scripts.treats_rows_apart(&self.input);
        self.scripts.with(cx, rows.clone(), |script| {
            while let Some(batch) = io.read()? {
                if can_share && batch.len() >= ROWS_WORTH_AN_ENGINE {
                    // This finds faults of syntax, which a batch that needs no engine would not.
                    script.start().map_err(|error| error.at_row(0))?;
                    let planned = self.clone();
                    let copy = cx.copy();
                    io.output.push_with(batch.len(), move |emit| planned.run_apart(&batch, copy, emit))?;
                    continue;
                }
                let goes_on = rows.process(&batch, script, |rejection| {
                    // The rejected rows of earlier batches come first.
                    if can_share {
                        io.output.settle()?;
                    }
                    io.reject(&batch, vec![rejection])
                })?;
                rows.send(io)?;
                if !goes_on {
                    cx.log().basic("The script ends the transformation");
                    io.output.settle()?;
                    cx.stop().stop();
                }
            }
            script.finish().and_then(|()| rows.send(io))
        })
    }

    fn run_apart(&self, batch: &Batch, copy: usize, emit: &mut Emit) -> Result<()> {
        let mut pass = Pass::new(&self.scripts, batch, &self.output, emit);
        if let Some(mut direct) = Direct::new(&self.scripts, &self.input, &self.output) {
            pass.run_directly(&mut direct, &Env::new(self.scope.fork().into()));
        }
        if pass.is_done() { Ok(()) } else { self.scripts.with(&self.scope, self.rows(copy), |script| pass.run(script)) }
    }

    fn rows(&self, copy: usize) -> Rc<Rows> {
        Rc::new(Rows {
            wiring: Wiring { input: self.input.clone(), output: self.output.clone(), copy, ..Wiring::default() },
            builder: BatchBuilder::new(&self.output).into(),
            full: BatchQueue::new(self.scope.memory()).into(),
            rejected: RefCell::default(),
            batch_rows: self.scope.batch_rows(),
        })
    }
}

/// The output rows, with those that the script puts among them.
struct Rows {
    wiring: Wiring,
    builder: RefCell<BatchBuilder>,
    /// A script may put any number of rows before the step gets to send them.
    full: RefCell<BatchQueue>,
    rejected: RefCell<Vec<(Batch, Rejection)>>,
    batch_rows: usize,
}

impl Rows {
    /// False when the script asks to end the transformation.
    fn process(
        &self,
        batch: &Batch,
        script: &mut RowScript,
        mut reject: impl FnMut(Rejection) -> Result<()>,
    ) -> Result<bool> {
        let mut changes = Vec::new();
        let mut values = Vec::new();
        for row in batch.rows() {
            self.wiring.read.set(self.wiring.read.get() + 1);
            match script.run(row, &mut changes).map_err(|error| error.at_row(row.index))? {
                Ok(Status::Continue) => {
                    values.extend(row.values());
                    values.resize(self.wiring.output.len(), Value::Null);
                    changes.drain(..).for_each(|(index, value)| values[index] = value);
                    self.wiring.written.set(self.wiring.written.get() + 1);
                    self.push(values.drain(..))?;
                }
                Ok(Status::Skip) => {}
                Ok(Status::Abort) => return Ok(false),
                Ok(Status::Error) => return Err(Error::new("the script set ERROR_TRANSFORMATION").at_row(row.index)),
                Err(error) => reject(Rejection::new(row.index, ERROR_CODE, error))?,
            }
        }
        Ok(true)
    }

    fn push<'v>(&self, row: impl IntoIterator<Item = Value<'v>>) -> Result<()> {
        let mut builder = self.builder.borrow_mut();
        builder.push(row);
        if builder.is_full(self.batch_rows) { self.full.borrow_mut().push(builder.finish()) } else { Ok(()) }
    }

    fn send(&self, io: &mut Io) -> Result<()> {
        self.rejected.take().into_iter().try_for_each(|(row, rejection)| io.reject(&row, vec![rejection]))?;
        while let Some(batch) = self.full.borrow_mut().pop()? {
            io.push(batch)?;
        }
        io.push(self.builder.borrow_mut().finish())?;
        if self.wiring.errors.get() > 0 { Err(Error::new("the script called setErrors")) } else { Ok(()) }
    }
}

impl StepIo for Rows {
    fn wiring(&self) -> &Wiring {
        &self.wiring
    }

    fn write(&self, target: Option<&str>, layout: &Layout, row: Vec<Value<'static>>) -> Result<()> {
        if target.is_some() || *layout != self.wiring.output {
            return Err(Error::unsupported("putting rows with other fields, or to one step, from JavaScript"));
        }
        self.push(row)
    }

    fn reject(&self, row: Batch, rejection: Rejection) -> Result<()> {
        self.rejected.borrow_mut().push((row, rejection));
        Ok(())
    }
}
