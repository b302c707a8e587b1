use std::collections::BTreeSet;

use samovar_operators::{KeyEncoder, RunFinder, Sorted, Sorter, aggregate::run_numbers};
use samovar_runtime::{Role, SortKey, prelude::*};

/// Sorts the rows. Those with equal keys keep their order, and null is less than any value.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SortRows {
    /// Of the rows with equal keys, only the first is passed on.
    #[schemars(extend("inject" = "ONLY_PASS_UNIQUE_ROWS"))]
    unique_rows: bool,
    #[serde(rename = "fields/field")]
    keys: Vec<Key>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The field to sort by.
    #[schemars(extend("inject" = "NAME", "control" = Control::Field))]
    name: String,
    /// Small values first.
    #[schemars(extend("inject" = "SORT_ASCENDING", "start" = "Y"))]
    ascending: bool,
    /// Letter case counts, here and in later groupings and merges. On by default.
    #[schemars(extend("inject" = "IGNORE_CASE", "start" = "Y"))]
    case_sensitive: OnByDefault,
    /// Sort text as the running locale does.
    #[schemars(extend("inject" = "COLLATOR_ENABLED"))]
    collator_enabled: bool,
    /// What the locale's order tells apart: 0 letters, 1 accents too, 2 letter case too, 3 everything.
    #[schemars(extend("inject" = "COLLATOR_STRENGTH"))]
    collator_strength: Strength,
    /// The input is already in this key's order, so only neighbouring rows with one value are sorted together.
    #[schemars(extend("inject" = "PRESORTED"))]
    presorted: bool,
}

/// What the locale's order tells apart.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Strength {
    #[serde(rename = "1")]
    Accents = 1,
    #[serde(rename = "2")]
    Case = 2,
    #[serde(rename = "3")]
    Everything = 3,
    #[default]
    #[serde(rename = "0", other)]
    Letters = 0,
}

impl Key {
    fn collator(&self) -> Option<u8> {
        self.collator_enabled.then_some(self.collator_strength as u8)
    }
}

impl Declared for SortRows {
    const ABOUT: About = About::new("SortRows", Category::Transform).role(Role::Sort);
    const FORM: Form = Form::new()
        .icon(Icon::Sort)
        .pages(&[Page::new("keys", &["fields/field", "unique_rows"])])
        .start(&[
            ("directory", "%%java.io.tmpdir%%"),
            ("prefix", "out"),
            ("sort_size", "1000000"),
            ("free_memory", ""),
            ("compress", "N"),
            ("compress_variable", ""),
        ])
        .fills(&[Fill::new("fields/field", &["name"])]);
    const NO_EFFECT: &[&str] = &["directory", "prefix", "sort_size", "free_memory", "compress", "compress_variable"];
    const IN_BATCHES: InBatches = InBatches::EndsWithBatch;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        if self.keys.is_empty() || self.keys.iter().any(|key| key.presorted) {
            return Distribution::Whole;
        }
        let sort_key = |key: &Key| SortKey {
            name: key.name.clone(),
            descending: !key.ascending,
            ignore_case: !key.case_sensitive.is_on(),
            collator: key.collator(),
        };
        Distribution::Sort(self.keys.iter().map(sort_key).collect())
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.keys.iter().map(|key| &key.name));
    }
}

impl TaskStep for SortRows {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names = || self.keys.iter().map(|key| &key.name);
        let held = held_fields(cx, input, input.indexes(names())?);
        let mut layout = input.select(&held);
        let keys = layout.indexes(names())?;
        let presorted = layout.indexes(self.keys.iter().filter(|key| key.presorted).map(|key| &key.name))?;
        for (key, &index) in self.keys.iter().zip(&keys) {
            let field = &mut layout.edit()[index];
            field.descending = !key.ascending;
            field.ignore_case = !key.case_sensitive.is_on();
            field.collator = key.collator();
        }
        let finder = |indexes: &[usize]| RunFinder::new(KeyEncoder::new(&layout, indexes, cx.conventions()));
        let pieces = finder(&presorted);
        let duplicates = self.unique_rows.then(|| finder(&keys));
        let sort = Sort { cx, layout: layout.clone(), held, keys, duplicates };
        Ok(Task::new(&layout, move |io| if presorted.is_empty() { sort.all(io) } else { sort.piecewise(pieces, io) }))
    }
}

/// The keys, and the fields that a later step looks at.
fn held_fields(cx: &Context, input: &Layout, keys: Vec<usize>) -> Vec<usize> {
    match cx.fields_read_later(input) {
        Some(read) if !keys.is_empty() => BTreeSet::from_iter(read.into_iter().chain(keys)).into_iter().collect(),
        _ => (0..input.len()).collect(),
    }
}

struct Sort<'a> {
    cx: &'a Context,
    layout: Layout,
    /// The positions of its fields in the input.
    held: Vec<usize>,
    keys: Vec<usize>,
    duplicates: Option<RunFinder>,
}

impl Sort<'_> {
    fn read(&self, io: &mut Io) -> Result<Option<Batch>> {
        Ok(io.read()?.map(|batch| batch.select(&self.layout, &self.held)))
    }

    fn all(mut self, io: &mut Io) -> Result<()> {
        let mut sorter = Sorter::by(self.cx, &self.layout, &self.keys);
        while let Some(batch) = self.read(io)? {
            sorter.push(batch)?;
        }
        self.send(sorter.finish()?, io)
    }

    /// A piece's number is the first key, so that all the pieces that end in a batch are sorted at once.
    fn piecewise(mut self, mut pieces: RunFinder, io: &mut Io) -> Result<()> {
        let numbered = self.layout.with([Field::new("piece", Type::Integer)]);
        let mut sorter = Sorter::by(self.cx, &numbered, &[&[self.layout.len()], &self.keys[..]].concat());
        while let Some(batch) = self.read(io)? {
            let starts = pieces.starts(&batch)?;
            let numbers = run_numbers(batch.len(), &starts, true).into_iter().map(i64::from);
            let ended = starts.last().map_or(0, |&start| start as usize);
            let open = batch.slice(ended, batch.len() - ended);
            if !starts.is_empty() {
                sorter.push(batch.extended(&numbered, [Column::Integer(numbers.collect())]).slice(0, ended))?;
                self.send(sorter.finish()?, io)?;
            }
            let first_piece = Column::Integer(vec![0; open.len()].into());
            sorter.push(open.extended(&numbered, [first_piece]))?;
        }
        self.send(sorter.finish()?, io)
    }

    fn send(&mut self, mut sorted: Sorted, io: &mut Io) -> Result<()> {
        let Some(duplicates) = &mut self.duplicates else { return sorted.send(io.output) };
        while let Some(batch) = sorted.read()? {
            io.push(batch.take(duplicates.starts(&batch)?).truncated(&self.layout))?;
        }
        Ok(())
    }
}
