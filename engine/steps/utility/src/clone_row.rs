use samovar_operators::converted;
use samovar_runtime::prelude::*;

/// Writes each row, and then a number of copies of it.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CloneRow {
    /// How many copies.
    #[schemars(extend("start" = "0"))]
    nrclones: String,
    /// A field says how many.
    nrcloneinfield: bool,
    /// The field with the number of copies.
    #[schemars(extend("control" = Control::Field))]
    nrclonefield: String,
    /// Copies are marked.
    addcloneflag: bool,
    /// The new field, which is true in a copy.
    #[schemars(extend("control" = Control::Field))]
    cloneflagfield: String,
    /// Copies are numbered.
    addclonenum: bool,
    /// The new field, which is 0 in the row itself.
    #[schemars(extend("control" = Control::Field))]
    clonenumfield: String,
}

impl Declared for CloneRow {
    const ABOUT: About = About::new("CloneRow", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.nrcloneinfield, &self.nrclonefield);
        flow.creates_if(self.addcloneflag, &self.cloneflagfield);
        flow.creates_if(self.addclonenum, &self.clonenumfield);
    }
}

impl TaskStep for CloneRow {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let flag = self.addcloneflag.then(|| Field::new(cx.resolve(&self.cloneflagfield), Type::Boolean));
        let number = self.addclonenum.then(|| Field::new(cx.resolve(&self.clonenumfield), Type::Integer));
        let layout = input.with(flag).with(number);
        let source = self.nrcloneinfield.then(|| input.index(&self.nrclonefield)).transpose()?;
        Ok(Task::new(&layout.clone(), move |io| {
            while let Some(batch) = io.read()? {
                let counts = self.counts(&batch, source, cx)?;
                let mut copies = (counts.into_iter().zip(0u32..))
                    .flat_map(|(count, row)| (0..=count.max(0)).map(move |copy| (row, copy)))
                    .peekable();
                let rows = (Batch::FULL_BYTES * batch.len() / batch.bytes().max(1)).clamp(1, cx.batch_rows());
                while copies.peek().is_some() {
                    io.push(self.copies(&batch, copies.by_ref().take(rows).unzip(), &layout))?;
                }
            }
            Ok(())
        }))
    }
}

impl CloneRow {
    fn counts(&self, batch: &Batch, source: Option<usize>, cx: &Context) -> Result<Vec<i64>> {
        let Some(index) = source else {
            return Ok(vec![cx.resolve_count("the number of copies", &self.nrclones)?; batch.len()]);
        };
        let converter = Converter::new(&batch.layout()[index], &Field::new("", Type::Integer), cx.conventions())?;
        let count = |(row, value)| match value {
            Value::Integer(count) => Ok(count),
            _ => Err(Error::new(format_args!("the number of copies in [{}] is null", self.nrclonefield)).at_row(row)),
        };
        converted(&converter, batch.column(index))?.values().enumerate().map(count).collect()
    }

    fn copies(&self, batch: &Batch, (rows, numbers): (Vec<u32>, Vec<i64>), layout: &Layout) -> Batch {
        let flags = self.addcloneflag.then(|| Column::from_values(Type::Boolean, numbers.iter().map(|copy| *copy > 0)));
        batch
            .take(rows)
            .extended(layout, flags.into_iter().chain(self.addclonenum.then(|| Column::Integer(numbers.into()))))
    }
}
