use std::cmp::Ordering;

use samovar_operators::{Cursor, KeyEncoder, same_layout};
use samovar_runtime::prelude::*;

/// So many rows of each stream show the direction in which it is sorted.
const HEAD_ROWS: usize = 10_000;

/// Merges sorted streams, or the copies of one step, into one sorted stream.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SortedMerge {
    #[serde(rename = "fields/field")]
    keys: Vec<Key>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// A field that the streams are sorted on.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// Small values come first. Rows that rise, or that a Sort rows step has ordered, are merged in their own direction.
    #[schemars(extend("inject" = "ASCENDING", "start" = "Y"))]
    ascending: bool,
}

impl Declared for SortedMerge {
    const ABOUT: About = About::new("SortedMerge", Category::Joins);
    const FORM: Form = Form::new().icon(Icon::Sort).fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.keys.iter().map(|key| &key.name));
    }
}

impl TaskStep for SortedMerge {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let streams = cx.copy_streams()?;
        let keys = input.indexes(self.keys.iter().map(|key| &key.name))?;
        let mut layout = input.clone();
        for (key, &index) in self.keys.iter().zip(&keys) {
            layout.edit()[index].descending = !key.ascending;
        }
        let kinds = |layout: &Layout| layout.iter().map(|field| field.kind).collect::<Vec<_>>();
        if streams.iter().any(|stream| kinds(stream.layout()) != kinds(input)) {
            same_layout(&streams)?;
        }
        let as_listed = KeyEncoder::new(&layout, &keys, cx.conventions());
        let as_arriving = KeyEncoder::new(input, &keys, cx.conventions());
        let directions_differ = keys.iter().any(|&index| input[index].descending != layout[index].descending);
        Ok(Task::new(&layout.clone(), move |io| {
            let head_rows = if directions_differ { HEAD_ROWS } else { 0 };
            let heads = streams.iter().map(|stream| head(stream, head_rows, io)).collect::<Result<Vec<_>>>()?;
            // Kettle ignores the listed directions, so many files have the wrong ones.
            let encoder = if are_sorted(&heads, &as_arriving)? { as_arriving } else { as_listed };
            let cursors = vec![encoder; streams.len()].into_iter().map(Cursor::new).collect();
            Merge { cx, streams, heads, cursors, layout }.run(io)
        }))
    }
}

struct Merge<'a> {
    cx: &'a Context,
    streams: Vec<Stream>,
    /// What was read ahead of each stream.
    heads: Vec<Option<Batch>>,
    cursors: Vec<Cursor>,
    layout: Layout,
}

impl Merge<'_> {
    /// Rows with equal keys come in Kettle's order, on which a later Unique rows or a sequence depends.
    fn run(&mut self, io: &mut Io) -> Result<()> {
        // The streams that have rows left, by their next keys.
        let mut waiting = Vec::new();
        for stream in (0..self.streams.len()).rev() {
            self.fill(stream, io)?;
            waiting.extend(self.cursors[stream].key().map(|_| stream));
        }
        waiting.sort_by_key(|&stream| self.cursors[stream].key());
        let mut picks = Vec::new();
        while !waiting.is_empty() {
            let least = waiting.remove(0);
            picks.push((least, self.cursors[least].row));
            self.cursors[least].row += 1;
            if self.cursors[least].needs_batch() || picks.len() == self.cx.batch_rows() {
                io.push(self.rows(&picks))?;
                picks.clear();
                self.fill(least, io)?;
            }
            if self.cursors[least].key().is_some() {
                waiting.insert(self.place_of(least, &waiting), least);
            }
        }
        Ok(())
    }

    fn fill(&mut self, stream: usize, io: &mut Io) -> Result<()> {
        while self.cursors[stream].needs_batch() {
            let batch = match self.heads[stream].take() {
                None => io.read_from(&self.streams[stream])?,
                head => head,
            };
            self.cursors[stream].load_in_order(batch, &self.streams[stream], self.cx)?;
        }
        Ok(())
    }

    /// A binary search that stops at the first equal key that it meets. That of the library may go on to another.
    fn place_of(&self, stream: usize, waiting: &[usize]) -> usize {
        let mut start = 0;
        let mut end = waiting.len();
        while start < end {
            let middle = (start + end - 1) / 2;
            match self.cursors[waiting[middle]].key().cmp(&self.cursors[stream].key()) {
                Ordering::Less => start = middle + 1,
                Ordering::Greater => end = middle,
                Ordering::Equal => return middle,
            }
        }
        start
    }

    /// `picks` has a stream and a row of its current batch for each row.
    fn rows(&self, picks: &[(usize, usize)]) -> Batch {
        let batches: Vec<Batch> = self.cursors.iter().map(|cursor| cursor.batch_or_empty(&self.layout)).collect();
        Batch::interleave(&batches, picks).relabelled(&self.layout)
    }
}

/// A stream's first batches as one, until it has `rows` rows.
fn head(stream: &Stream, rows: usize, io: &mut Io) -> Result<Option<Batch>> {
    let mut batches = Vec::new();
    let mut count = 0;
    while count < rows
        && let Some(batch) = io.read_from(stream)?
    {
        count += batch.len();
        batches.push(batch);
    }
    Ok((count > 0).then(|| Batch::concat(&batches)))
}

fn are_sorted(heads: &[Option<Batch>], encoder: &KeyEncoder) -> Result<bool> {
    for batch in heads.iter().flatten() {
        if !encoder.encode(batch)?.iter().is_sorted() {
            return Ok(false);
        }
    }
    Ok(true)
}
