use samovar_operators::{GroupFinder, KeyEncoder};
use samovar_runtime::{GroupKey, prelude::*};

use crate::duplicates::{DuplicateOptions, compared, reject_others};

/// Keeps the first of neighbouring rows with equal keys. The input must be sorted on them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UniqueRows {
    /// Adds a field with the number of rows that each one stands for.
    count_rows: bool,
    /// The new field for the number of rows.
    #[schemars(extend("control" = Control::Field, "needs" = "count_rows"))]
    count_field: String,
    #[serde(rename = ".")]
    duplicates: DuplicateOptions,
    /// With none, whole rows are compared.
    #[serde(rename = "fields/field")]
    keys: Vec<Key>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The field to compare.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// Letter case does not count. On by default.
    case_insensitive: OnByDefault,
}

impl Declared for UniqueRows {
    const ABOUT: About = About::new("Unique", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Unique).fills(&[Fill::new("fields/field", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::Groups;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        let group_key = |key: &Key| GroupKey { name: key.name.clone(), ignore_case: key.case_insensitive.is_on() };
        Distribution::AfterSort(self.keys.iter().map(group_key).collect())
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_or_all(self.keys.iter().map(|key| &key.name));
        flow.creates_if(self.count_rows, &self.count_field);
    }
}

impl TaskStep for UniqueRows {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names: Vec<&str> = self.keys.iter().map(|key| key.name.as_str()).collect();
        let keys = compared(input, &names)?;
        let mut layout =
            input.with(self.count_rows.then(|| Field::new(&self.count_field, Type::Integer).with_size(10, 0)));
        for (key, &index) in self.keys.iter().zip(&keys) {
            layout.edit()[index].ignore_case = key.case_insensitive.is_on();
        }
        let mut groups = GroupFinder::new(KeyEncoder::new(&layout, &keys, cx.conventions()), cx);
        let rejection = self.duplicates.rejection(cx, "UNR001", &names);
        Ok(Task::new(&layout.clone(), move |io| {
            let mut counter = Counter::default();
            while let Some(batch) = io.read()? {
                let starts = groups.starts(&batch)?;
                reject_others(&batch, &starts, rejection.as_ref(), io)?;
                if self.count_rows {
                    counter.add(&batch, &starts, io)?;
                } else {
                    io.push(batch.take(starts).relabelled(&layout))?;
                }
            }
            groups.finish()?;
            counter.close(io)
        }))
    }
}

/// Holds a run's first row back until the run's length is known.
#[derive(Default)]
struct Counter {
    open: Option<Batch>,
    length: usize,
}

impl Counter {
    fn add(&mut self, batch: &Batch, starts: &[u32], io: &mut Io) -> Result<()> {
        self.length += starts.first().map_or(batch.len(), |&first| first as usize);
        let Some((&last, ended)) = starts.split_last() else { return Ok(()) };
        self.close(io)?;
        let lengths = starts.windows(2).map(|pair| i64::from(pair[1] - pair[0]));
        io.push(batch.take(ended.to_vec()).extended(&io.output.layout(), [Column::Integer(lengths.collect())]))?;
        *self = Self { open: Some(batch.take(vec![last])), length: batch.len() - last as usize };
        Ok(())
    }

    fn close(&mut self, io: &mut Io) -> Result<()> {
        let length = Column::Integer(vec![self.length as i64].into());
        self.open.take().map_or(Ok(()), |row| io.push(row.extended(&io.output.layout(), [length])))
    }
}
