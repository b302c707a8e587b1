use std::{
    collections::VecDeque,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use samovar_operators::{KeyEncoder, KeyTable, Keys, Numbering, RunFinder, Sorted, Sorter};
use samovar_runtime::{
    BatchQueue,
    prelude::{departures::HASH_COLLISION, *},
    values::{java_hash, split_nanos},
};

use crate::duplicates::{DuplicateOptions, compared, reject_others};

/// Keeps the first row with each key, wherever its duplicates are. The rows keep their order.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UniqueRowsByHash {
    #[serde(rename = ".")]
    duplicates: DuplicateOptions,
    /// Values are compared. They are without it too, unless Kettle's result is asked for: then only their 32-bit hashes
    /// are, and among many rows a few different ones are dropped.
    #[schemars(extend("start" = "Y"))]
    store_values: bool,
    /// The fields to compare. With none, whole rows are compared.
    #[serde(rename = "fields/field/name")]
    #[schemars(extend("control" = Control::Field))]
    keys: Vec<String>,
}

impl Declared for UniqueRowsByHash {
    const ABOUT: About = About::new("UniqueRowsByHashSet", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Unique).fills(&[Fill::new("fields/field", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::Groups;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        if self.keys.is_empty() { Distribution::Whole } else { Distribution::FirstByKey(self.keys.clone()) }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_or_all(&self.keys);
    }

    fn departures(&self) -> Vec<Finding> {
        Vec::from_iter((!self.store_values).then(|| Finding::new(&HASH_COLLISION, "<store_values> is off")))
    }
}

impl TaskStep for UniqueRowsByHash {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names: Vec<&str> = self.keys.iter().map(String::as_str).collect();
        // Kettle compares the Java objects here: untrimmed, and an empty string is not null.
        let plain: Layout = input.iter().map(|field| Field::new(&field.name, field.kind)).collect();
        let conventions = Conventions { empty_is_null: false, ..cx.conventions().clone() };
        let indexes = compared(input, &names)?;
        let encoder = KeyEncoder::new(&plain, &indexes, &conventions);
        let compares_hashes = !self.store_values && cx.warnings().is_accepted(&HASH_COLLISION);
        let hashed = compares_hashes.then_some((indexes, conventions));
        let unique = Unique { cx, encoder, hashed, rejection: self.duplicates.rejection(cx, "UNRH001", &names) };
        Ok(Task::new(input, move |io| unique.run(io)))
    }
}

struct Unique<'a> {
    cx: &'a Context,
    encoder: KeyEncoder,
    /// The fields, when only their hash counts.
    hashed: Option<(Vec<usize>, Conventions)>,
    rejection: Option<Rejection>,
}

impl<'a> Unique<'a> {
    fn run(&self, io: &mut Io) -> Result<()> {
        let mut seen = KeyTable::default();
        let mut reservation = self.cx.memory().reservation();
        let mut fingerprints = Vec::new();
        while let Some(batch) = io.read()? {
            let mut next = seen.keys().len() as u32;
            let numbers: Vec<u32> = self.keys(&batch)?.iter().map(|key| seen.add(key)).collect();
            if self.hashed.is_some() {
                self.count_collisions(&batch, &numbers, &mut fingerprints)?;
            }
            let is_new = |row: &u32| (numbers[*row as usize] == next).then(|| next += 1).is_some();
            self.pass(&batch, (0..batch.len() as u32).filter(is_new).collect(), io)?;
            if !reservation.resize(seen.bytes() + 2 * size_of_val(&fingerprints[..])) {
                let (rows, firsts) = self.sort_rest(&seen, io)?;
                return self.pass_firsts(rows, firsts, io);
            }
        }
        Ok(())
    }

    fn keys(&self, batch: &Batch) -> Result<Keys> {
        let Some((indexes, conventions)) = &self.hashed else { return self.encoder.encode(batch) };
        let layout = Layout::from_iter([Field::new("hash", Type::Integer)]);
        let plain = Field::new("", Type::None);
        let of_value = |value: Value| match value {
            Value::Timestamp(nanos) => java_hash(&plain, &Value::Date(split_nanos(nanos).0), conventions),
            Value::Binary(bytes) => fingerprint(&bytes) as i32,
            other => java_hash(&plain, &other, conventions),
        };
        let of_row = |row: Row| {
            indexes.iter().fold(1, |hash: i32, &index| hash.wrapping_mul(31).wrapping_add(of_value(row.get(index))))
        };
        let hashes = Batch::from_rows(&layout, batch.rows().map(|row| [Value::Integer(of_row(row).into())]));
        KeyEncoder::new(&layout, &[0], conventions).encode(&hashes)
    }

    /// `fingerprints` has, for each number, a longer hash of the first row that got it.
    fn count_collisions(&self, batch: &Batch, numbers: &[u32], fingerprints: &mut Vec<u64>) -> Result<()> {
        for (row, (key, &number)) in self.encoder.encode(batch)?.iter().zip(numbers).enumerate() {
            if number as usize == fingerprints.len() {
                fingerprints.push(fingerprint(key));
            }
            if fingerprints[number as usize] != fingerprint(key) {
                let key = self.encoder.describe(batch.row(row), self.cx.conventions());
                self.cx.refuse(&HASH_COLLISION, Error::new(format_args!("[{key}] is no duplicate")).at_row(row))?;
            }
        }
        Ok(())
    }

    fn pass(&self, batch: &Batch, kept: Vec<u32>, io: &mut Io) -> Result<()> {
        reject_others(batch, &kept, self.rejection.as_ref(), io)?;
        io.push(batch.take(kept))
    }

    /// Beyond the budget: the remaining rows, and in order the numbers of those among them that have a new key.
    fn sort_rest(&self, seen: &KeyTable, io: &mut Io) -> Result<(BatchQueue, Sorted<'a>)> {
        let key_layout = Layout::from_iter([Field::new("key", Type::Binary)]);
        let mut numbering = Numbering::new(&key_layout);
        let mut rows = BatchQueue::new(self.cx.memory());
        let mut by_key = Sorter::by(self.cx, numbering.layout(), &[0]);
        while let Some(batch) = io.read()? {
            let keys = self.keys(&batch)?;
            let numbered = numbering.number(Batch::new(key_layout.clone(), vec![keys.to_column()], keys.len()));
            by_key.push(numbered.filter_by(|row| seen.find(keys.get(row)).is_none()))?;
            rows.push(batch)?;
        }
        let number_layout = numbering.layout().select(&[1]);
        let mut runs = RunFinder::new(KeyEncoder::new(&key_layout, &[0], self.cx.conventions()));
        let mut sorted = by_key.finish()?;
        let mut firsts = Sorter::by(self.cx, &number_layout, &[0]);
        while let Some(batch) = sorted.read()? {
            firsts.push(batch.select(&number_layout, &[1]).take(runs.starts(&batch)?))?;
        }
        Ok((rows, firsts.finish()?))
    }

    fn pass_firsts(&self, mut rows: BatchQueue, mut firsts: Sorted, io: &mut Io) -> Result<()> {
        let mut numbers = VecDeque::<i64>::new();
        let mut start = 0;
        while let Some(batch) = rows.pop()? {
            let end = start + batch.len() as i64;
            while numbers.back().is_none_or(|&last| last < end)
                && let Some(more) = firsts.read()?
                && let Column::Integer(more) = more.column(0)
            {
                numbers.extend(more.values().iter());
            }
            let kept = numbers.drain(..numbers.partition_point(|&number| number < end));
            self.pass(&batch, kept.map(|number| (number - start) as u32).collect(), io)?;
            start = end;
        }
        Ok(())
    }
}

fn fingerprint(bytes: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(bytes)
}
