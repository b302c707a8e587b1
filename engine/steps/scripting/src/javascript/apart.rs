//! One batch through a script that keeps nothing between rows. The fields that it cannot change are not copied.

use samovar_runtime::prelude::*;
use samovar_scripting::{
    Env,
    javascript::{Direct, RowScript, Scripts, Status},
};

use super::ERROR_CODE;

pub(super) struct Pass<'a> {
    scripts: &'a Scripts,
    batch: &'a Batch,
    output: &'a Layout,
    emit: &'a mut Emit,
    /// The positions in `output` of the fields that the script may fill or change, in their order.
    changeable: Vec<usize>,
    /// Those fields, of the kept rows from `unsent` on.
    changed: BatchBuilder,
    unsent: usize,
    /// For each row so far.
    is_kept: Vec<bool>,
}

impl<'a> Pass<'a> {
    pub fn new(scripts: &'a Scripts, batch: &'a Batch, output: &'a Layout, emit: &'a mut Emit) -> Self {
        let mut is_changeable = vec![scripts.is_compatible; output.len()];
        scripts.outputs.iter().for_each(|filled| is_changeable[filled.index] = true);
        let changeable = Vec::from_iter((0..output.len()).filter(|&index| is_changeable[index]));
        let changed = BatchBuilder::new(&output.select(&changeable));
        let is_kept = Vec::with_capacity(batch.len());
        Self { scripts, batch, output, emit, changeable, changed, unsent: 0, is_kept }
    }

    pub fn is_done(&self) -> bool {
        self.is_kept.len() == self.batch.len()
    }

    /// Takes the rows before the first that needs an engine.
    pub fn run_directly(&mut self, direct: &mut Direct, env: &Env) {
        let filling = |index: &usize| self.scripts.outputs.iter().rposition(|filled| filled.index == *index);
        let order: Vec<_> = self.changeable.iter().filter_map(filling).collect();
        for row in self.batch.rows() {
            let take = |values: &[Value]| self.changed.push(order.iter().map(|&output| values[output].borrowed()));
            let Some(status) = direct.run(row, env, take) else { return };
            self.end_row(status == Status::Continue);
        }
    }

    /// Takes the rows that are left.
    pub fn run(mut self, script: &mut RowScript) -> Result<()> {
        let mut changes = Vec::new();
        let mut values = vec![Value::Null; self.output.len()];
        let mut rejections = Vec::new();
        for row in self.batch.rows().skip(self.is_kept.len()) {
            let status = script.run(row, &mut changes).map_err(|error| error.at_row(row.index))?;
            match &status {
                Ok(Status::Continue) => {
                    changes.drain(..).for_each(|(index, value)| values[index] = value);
                    self.changed.push(self.changeable.iter().map(|&index| std::mem::take(&mut values[index])));
                }
                // The proof of independence allows no status but these two.
                Ok(_) => {}
                Err(error) => rejections.push(Rejection::new(row.index, ERROR_CODE, error)),
            }
            self.end_row(matches!(status, Ok(Status::Continue)));
        }
        self.emit.reject(self.batch, rejections);
        Ok(())
    }

    #[inline]
    fn end_row(&mut self, is_kept: bool) {
        self.is_kept.push(is_kept);
        if self.changed.is_full(self.batch.len()) || self.is_done() {
            self.send();
        }
    }

    fn send(&mut self) {
        let changed = self.changed.finish();
        let is_kept = &self.is_kept[self.unsent..];
        let kept = self.batch.slice(self.unsent, is_kept.len()).filter_by(|row| is_kept[row]);
        let mut columns = kept.into_columns();
        let rows = changed.len();
        for (&index, column) in self.changeable.iter().zip(changed.into_columns()) {
            if index < columns.len() { columns[index] = column } else { columns.push(column) }
        }
        self.emit.push(Batch::new(self.output.clone(), columns, rows));
        self.unsent = self.is_kept.len();
    }
}
