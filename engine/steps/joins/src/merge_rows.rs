use std::cmp::Ordering;

use samovar_operators::{Cursor, KeyEncoder, Keys, Sides, widened, widest_layout};
use samovar_runtime::{JoinSide, Role, prelude::*};

use crate::missed_matches::MissedMatches;

/// Compares two streams that have the same fields and are sorted on their keys, and flags each row as `identical`,
/// `changed`, `new` or `deleted`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeRows {
    /// The step with the old rows.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Input))]
    reference: String,
    /// The step with the new rows.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Input))]
    compare: String,
    /// The new field for the flag.
    #[schemars(extend("inject" = "FLAG_FIELD", "control" = Control::Field, "start" = "flagfield"))]
    flag_field: String,
    /// The fields by which rows are paired.
    #[serde(rename = "keys/key")]
    #[schemars(extend("inject" = "KEY_FIELDS", "control" = Control::Field, "stream" = "compare"))]
    keys: Vec<String>,
    /// The fields whose difference makes a row `changed`.
    #[serde(rename = "values/value")]
    #[schemars(extend("inject" = "VALUE_FIELDS", "control" = Control::Field, "stream" = "compare"))]
    values: Vec<String>,
}

impl Declared for MergeRows {
    const ABOUT: About = About::new("MergeRows", Category::Joins).role(Role::CompareRows);
    const FORM: Form = Form::new()
        .icon(Icon::Merge)
        .pages(&[Page::new("compare", &["reference", "compare", "flag_field", "keys/key", "values/value"])])
        .fills(&[Fill::new("keys/key", &[""]), Fill::new("values/value", &[""])]);
    const KEY_USE: KeyUse = KeyUse::Joins;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Join(
            [&self.reference, &self.compare].map(|step| JoinSide { step: step.clone(), keys: self.keys.clone() }),
        )
    }

    fn trace(&self, flow: &mut Dataflow) {
        let streams = [&self.reference, &self.compare];
        for step in streams {
            flow.uses_in(step, self.keys.iter().chain(&self.values));
        }
        flow.drops_all();
        flow.unites(streams);
        flow.creates([&self.flag_field]);
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.reference, &self.compare]
    }
}

const OLD: usize = 0;
const NEW: usize = 1;

impl TaskStep for MergeRows {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let streams = [cx.stream(&self.reference)?, cx.stream(&self.compare)?];
        let fields = widest_layout(&streams)?;
        let encoder = |names| Ok::<_, Error>(KeyEncoder::new(&fields, &fields.indexes(names)?, cx.conventions()));
        let keys = encoder(&self.keys)?;
        let keeps_old = cx.variables().is_on("KETTLE_COMPATIBILITY_MERGE_ROWS_USE_REFERENCE_STREAM_WHEN_IDENTICAL");
        let mut diff = Diff {
            cx,
            streams,
            cursors: [Cursor::new(keys.clone()), Cursor::new(keys)],
            values: encoder(&self.values)?,
            compared: Default::default(),
            identical_side: if keeps_old { OLD } else { NEW },
            missed: MissedMatches::new(cx),
            fields: fields.clone(),
        };
        Ok(Task::new(&fields.with([Field::new(&self.flag_field, Type::String)]), move |io| diff.run(io)))
    }
}

struct Diff<'a> {
    cx: &'a Context,
    streams: [Stream; 2],
    cursors: [Cursor; 2],
    values: KeyEncoder,
    /// The value fields of each cursor's batch.
    compared: [Keys; 2],
    identical_side: usize,
    missed: MissedMatches<'a>,
    /// The fields of both streams, in types that hold the values of both.
    fields: Layout,
}

/// The output rows of one round.
#[derive(Default)]
struct Flagged {
    /// The side and the row of each.
    picks: Vec<(usize, usize)>,
    flags: Vec<&'static str>,
}

impl Diff<'_> {
    fn run(&mut self, io: &mut Io) -> Result<()> {
        loop {
            self.fill(OLD, io)?;
            self.fill(NEW, io)?;
            let Flagged { picks, flags } = self.compare()?;
            if picks.is_empty() {
                return self.missed.finish();
            }
            let batches = self.cursors.each_ref().map(|cursor| cursor.batch_or_empty(&self.fields));
            io.push(Batch::interleave(&batches, &picks).extended(&io.output.layout(), [Column::String(flags.into())]))?;
        }
    }

    fn fill(&mut self, side: usize, io: &mut Io) -> Result<()> {
        if !self.cursors[side].needs_batch() {
            return Ok(());
        }
        let batch = io
            .read_from(&self.streams[side])?
            .map(|batch| widened(batch, &self.fields, self.cx.conventions()))
            .transpose()?;
        if let Some(batch) = &batch {
            self.compared[side] = self.values.encode(batch)?;
        }
        self.cursors[side].load(batch)
    }

    /// Flags rows until a batch is used up.
    fn compare(&mut self) -> Result<Flagged> {
        let mut flagged = Flagged::default();
        while !self.cursors.iter().any(Cursor::needs_batch) {
            let [old, new] = &self.cursors;
            let order = match (old.key(), new.key()) {
                (None, None) => break,
                (Some(old), Some(new)) => old.cmp(new),
                (old, new) => new.cmp(&old),
            };
            let is_same = || self.compared[OLD].get(old.row) == self.compared[NEW].get(new.row);
            let (side, flag) = match order {
                Ordering::Less => (OLD, "deleted"),
                Ordering::Greater => (NEW, "new"),
                Ordering::Equal if is_same() => (self.identical_side, "identical"),
                Ordering::Equal => (NEW, "changed"),
            };
            let sides = if order.is_eq() { Sides::Several } else { Sides::One(side as u8) };
            self.missed.check(&self.cursors[side], &self.streams[side], sides)?;
            flagged.picks.push((side, self.cursors[side].row));
            flagged.flags.push(flag);
            self.cursors[OLD].row += usize::from(order.is_le());
            self.cursors[NEW].row += usize::from(order.is_ge());
        }
        Ok(flagged)
    }
}
