use samovar_operators::{
    KeyEncoder, KeyTable, Numbering, RunFinder, Sorted, Sorter,
    aggregate::{AggregateOptions, Aggregates, Grouping},
    side_by_side,
};
use samovar_runtime::{BatchQueue, prelude::*};

use crate::grouping;

/// Computes aggregates over rows with equal keys, wherever they are. Groups come out in the order of their first rows.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MemoryGroupBy {
    /// Gives one row even when none arrives.
    #[schemars(extend("inject" = "ALWAYSGIVINGBACKONEROW"))]
    give_back_row: bool,
    /// The fields that make a group. With none, all rows are one group.
    #[serde(rename = "group/field/name")]
    #[schemars(extend("inject" = "GROUPFIELD", "control" = Control::Field))]
    keys: Vec<String>,
    #[serde(rename = "fields/field")]
    aggregates: Vec<AggregateOptions>,
}

impl Declared for MemoryGroupBy {
    const ABOUT: About = About::new("MemoryGroupBy", Category::Statistics);
    const FORM: Form = Form::new()
        .icon(Icon::Sum)
        .pages(&[Page::new(
            "groups",
            &["group/field", "fields/field/aggregate", "fields/field/type", "fields/field/subject", "give_back_row"],
        )])
        .fills(&[Fill::new("group/field", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::Groups;
    const IN_BATCHES: InBatches = InBatches::EndsWithBatch;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        if self.keys.is_empty() { Distribution::Whole } else { Distribution::ByKey(self.keys.clone()) }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.keeps(&self.keys);
        grouping::trace(&self.aggregates, flow);
    }

    fn reads_only(&self) -> Option<Vec<&str>> {
        Some(grouping::named(&self.keys, &self.aggregates).collect())
    }
}

impl TaskStep for MemoryGroupBy {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let input = grouping::input_fields(input, &self.keys, &self.aggregates);
        let keys = input.indexes(&self.keys)?;
        let aggregates = Aggregates::new(&self.aggregates, Grouping::Hashed, &input, cx)?;
        let key_layout = input.select(&keys);
        let layout = Layout::default().with(key_layout.iter().chain(aggregates.layout().iter()).cloned());
        let encoder = KeyEncoder::new(&input, &keys, cx.conventions()).exact();
        let mut groups = Groups { cx, encoder, keys, key_layout, aggregates, layout: layout.clone() };
        Ok(Task::new(&layout, move |io| {
            let (mut first_rows, mut overflow) = groups.read(&input, io)?;
            if first_rows.is_empty() && self.give_back_row {
                let zero_if_count = |options: &AggregateOptions| options.function.is_count().then_some(0).into();
                io.push_row(self.keys.iter().map(|_| Value::Null).chain(self.aggregates.iter().map(zero_if_count)))?;
            }
            while let Some(keys) = first_rows.pop()? {
                io.push(side_by_side(&groups.layout, [&keys, &groups.aggregates.take(keys.len())?]))?;
            }
            groups.sum_up_sorted(overflow.finish()?, input.len())?.send(io.output)
        }))
    }
}

struct Groups<'a> {
    cx: &'a Context,
    encoder: KeyEncoder,
    keys: Vec<usize>,
    key_layout: Layout,
    aggregates: Aggregates<'a>,
    layout: Layout,
}

impl<'a> Groups<'a> {
    /// Gives the keys of the groups that fitted the budget, and the numbered rows of all later groups.
    fn read(&mut self, input: &Layout, io: &mut Io) -> Result<(BatchQueue, Sorter<'a>)> {
        let mut table = KeyTable::default();
        let mut reservation = self.cx.memory().reservation();
        let mut first_rows = BatchQueue::new(self.cx.memory());
        let mut overflow = Sorter::new(self.cx, self.encoder.clone());
        while reservation.resize(table.bytes() + self.aggregates.bytes())
            && let Some(batch) = grouping::read(io, input)?
        {
            let mut next = table.keys().len() as u32;
            let numbers: Vec<u32> = self.encoder.encode(&batch)?.iter().map(|key| table.add(key)).collect();
            self.aggregates.add(&batch, &numbers)?;
            if table.keys().len() as u32 > next {
                let is_first = |row: usize| (numbers[row] == next).then(|| next += 1).is_some();
                first_rows.push(batch.select(&self.key_layout, &self.keys).filter_by(is_first))?;
            }
        }
        let mut numbering = Numbering::new(input);
        while let Some(batch) = grouping::read(io, input)? {
            let numbers: Vec<_> = self.encoder.encode(&batch)?.iter().map(|key| table.find(key)).collect();
            let known: Vec<u32> = numbers.iter().flatten().copied().collect();
            self.aggregates.add(&batch.filter_by(|row| numbers[row].is_some()), &known)?;
            overflow.push(numbering.number(batch.filter_by(|row| numbers[row].is_none())))?;
        }
        Ok((first_rows, overflow))
    }

    /// Groups rows that are sorted by key, and sorts the results by the number, at `number_index`, of their first row.
    fn sum_up_sorted(&mut self, mut sorted: Sorted, number_index: usize) -> Result<Sorted<'a>> {
        let numbered = Numbering::new(&self.layout);
        let heads = Numbering::new(&self.key_layout);
        let head_indexes = [&self.keys[..], &[number_index]].concat();
        let mut results = Sorter::by(self.cx, numbered.layout(), &[numbered.index()]);
        let joined = |heads: Batch, totals: Batch| {
            let mut columns = heads.into_columns();
            columns.splice(self.keys.len()..self.keys.len(), totals.columns().to_vec());
            Batch::new(numbered.layout().clone(), columns, totals.len())
        };
        let mut runs = RunFinder::new(self.encoder.clone());
        let mut open = Batch::nulls(heads.layout(), 0);
        while let Some(batch) = sorted.read()? {
            let starts = runs.starts(&batch)?;
            let totals = self.aggregates.add_runs(&batch, &starts, !open.is_empty())?;
            let begun = Batch::concat(&[open, batch.select(heads.layout(), &head_indexes).take(starts)]);
            open = begun.slice(totals.len(), 1);
            results.push(joined(begun.slice(0, totals.len()), totals))?;
        }
        let totals = self.aggregates.take(open.len())?;
        results.push(joined(open, totals))?;
        results.finish()
    }
}
