use samovar_operators::{
    GroupFinder, KeyEncoder,
    aggregate::{AggregateOptions, Aggregates, Grouping, Running},
    side_by_side,
};
use samovar_runtime::{BatchQueue, prelude::*};

use crate::grouping;

/// Computes aggregates over neighbouring rows with equal keys. The input must be sorted on them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GroupBy {
    /// Passes every row on, with its group's aggregates added.
    all_rows: bool,
    /// With all rows: adds each row's number in its group.
    add_linenr: bool,
    /// The new field for each row's number in its group.
    #[schemars(extend("control" = Control::Field, "needs" = "add_linenr"))]
    linenr_fieldname: String,
    /// Gives one row even when none arrives.
    give_back_row: bool,
    /// The fields that make a group. With none, all rows are one group.
    #[serde(rename = "group/field/name")]
    #[schemars(extend("inject" = "GROUPFIELD", "control" = Control::Field))]
    keys: Vec<String>,
    #[serde(rename = "fields/field")]
    aggregates: Vec<AggregateOptions>,
}

impl Declared for GroupBy {
    const ABOUT: About = About::new("GroupBy", Category::Statistics);
    const FORM: Form = Form::new()
        .icon(Icon::Sum)
        .pages(&[Page::new(
            "groups",
            &["group/field", "fields/field/aggregate", "fields/field/type", "fields/field/subject"],
        )])
        .start(&[
            ("directory", "%%java.io.tmpdir%%"),
            ("prefix", "grp"),
            ("ignore_aggregate", "N"),
            ("field_ignore", ""),
        ])
        .fills(&[Fill::new("group/field", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::Groups;
    const NO_EFFECT: &[&str] = &["directory", "prefix", "ignore_aggregate", "field_ignore"];
    const IN_BATCHES: InBatches = InBatches::EndsWithBatch;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::of_sorted_groups(&self.keys)
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.all_rows {
            flow.uses(&self.keys);
        } else {
            flow.keeps(&self.keys);
        }
        grouping::trace(&self.aggregates, flow);
        flow.creates_if(self.all_rows && self.add_linenr, &self.linenr_fieldname);
    }

    fn reads_only(&self) -> Option<Vec<&str>> {
        (!self.all_rows).then(|| grouping::named(&self.keys, &self.aggregates).collect())
    }
}

impl TaskStep for GroupBy {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let input = &grouping::input_fields(input, &self.keys, &self.aggregates);
        let keys = input.indexes(&self.keys)?;
        let grouping = if self.all_rows { Grouping::SortedPassingRows } else { Grouping::Sorted };
        let aggregates = Aggregates::new(&self.aggregates, grouping, input, cx)?;
        let finder = GroupFinder::new(KeyEncoder::new(input, &keys, cx.conventions()), cx);
        let groups = Groups { cx, finder, aggregates, is_open: false };
        if self.all_rows { self.passing_rows(groups, input) } else { Ok(self.summing_up(groups, input, keys)) }
    }
}

struct Groups<'a> {
    cx: &'a Context,
    finder: GroupFinder<'a>,
    aggregates: Aggregates<'a>,
    is_open: bool,
}

impl Groups<'_> {
    /// The results of the groups that `batch` closes, and for each the row of the batch before which it ends.
    fn add(&mut self, batch: &Batch) -> Result<(Batch, Vec<u32>)> {
        let starts = self.finder.starts(batch)?;
        let was_open = std::mem::replace(&mut self.is_open, true);
        Ok((self.aggregates.add_runs(batch, &starts, was_open)?, starts[usize::from(!was_open)..].to_vec()))
    }
}

impl GroupBy {
    /// A group shows the keys of its last row, which matters where letter case is ignored.
    fn summing_up<'a>(&'a self, mut groups: Groups<'a>, input: &Layout, keys: Vec<usize>) -> Task<'a> {
        let key_layout = input.select(&keys);
        let layout = Layout::default().with(key_layout.iter().chain(groups.aggregates.layout().iter()).cloned());
        let input = input.clone();
        Task::new(&layout.clone(), move |io| {
            let mut last = Batch::nulls(&key_layout, 1);
            while let Some(batch) = grouping::read(io, &input)? {
                let (results, ends) = groups.add(&batch)?;
                let sources = [last, batch.select(&key_layout, &keys)];
                let before = |&end: &u32| end.checked_sub(1).map_or((0, 0), |row| (1, row as usize));
                let closed = Batch::interleave(&sources, &ends.iter().map(before).collect::<Vec<_>>());
                io.push(side_by_side(&layout, [&closed, &results]))?;
                last = sources[1].slice(batch.len() - 1, 1);
            }
            groups.finder.finish()?;
            if groups.is_open || self.give_back_row {
                io.push(side_by_side(&layout, [&last, &groups.aggregates.take(1)?]))?;
            }
            Ok(())
        })
    }

    fn passing_rows<'a>(&self, mut groups: Groups<'a>, input: &Layout) -> Result<Task<'a>> {
        let cx = groups.cx;
        let results = groups.aggregates.layout();
        let numbers_lines = self.add_linenr && !self.linenr_fieldname.is_empty();
        let line_field = numbers_lines.then(|| Field::new(&self.linenr_fieldname, Type::Integer).with_size(10, 0));
        let layout = input.with(results.iter().cloned().chain(line_field));
        let running =
            self.aggregates.iter().zip(results.iter()).map(|(options, field)| Running::new(options, input, field, cx));
        let running = running.collect::<Result<_>>()?;
        let held = BatchQueue::new(cx.memory());
        let mut rows = Rows { running, numbers_lines, held, line: 0 };
        let input = input.clone();
        Ok(Task::new(&layout, move |io| {
            while let Some(batch) = grouping::read(io, &input)? {
                let (results, ends) = groups.add(&batch)?;
                let closed = ends.last().map_or(0, |&end| end as usize);
                rows.release(&batch.slice(0, closed), &results, &ends, io)?;
                rows.held.push(batch.slice(closed, batch.len() - closed))?;
            }
            groups.finder.finish()?;
            rows.release_held(&groups.aggregates.take(1)?, io)
        }))
    }
}

/// Rows that wait for their group's results.
struct Rows {
    running: Vec<Option<Running>>,
    numbers_lines: bool,
    /// The open group's rows from earlier batches.
    held: BatchQueue,
    line: i64,
}

impl Rows {
    fn release(&mut self, batch: &Batch, results: &Batch, ends: &[u32], io: &mut Io) -> Result<()> {
        if ends.is_empty() {
            return Ok(());
        }
        self.release_held(results, io)?;
        self.send(batch, results, ends, io)?;
        self.line = 0;
        Ok(())
    }

    fn release_held(&mut self, results: &Batch, io: &mut Io) -> Result<()> {
        while let Some(batch) = self.held.pop()? {
            self.send(&batch, results, &[batch.len() as u32], io)?;
        }
        Ok(())
    }

    fn send(&mut self, batch: &Batch, results: &Batch, ends: &[u32], io: &mut Io) -> Result<()> {
        let mut groups = Vec::new();
        let mut lines = Vec::new();
        for (&end, group) in ends.iter().zip(0..) {
            let first = if group == 0 { self.line + 1 } else { 1 };
            lines.extend((first..).take(end as usize - groups.len()));
            groups.resize(end as usize, group);
        }
        self.line = lines.last().copied().unwrap_or_default();
        let mut columns = results.take(groups).into_columns();
        for (column, running) in columns.iter_mut().zip(&mut self.running) {
            if let Some(running) = running {
                *column = running.column(batch, &lines)?;
            }
        }
        columns.extend(self.numbers_lines.then(|| Column::Integer(lines.into())));
        io.push(batch.clone().extended(&io.output.layout(), columns))
    }
}
