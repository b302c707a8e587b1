use samovar_runtime::prelude::*;

/// Marks the last row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DetectLastRow {
    /// The new field, which is true in the last row.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
}

impl Declared for DetectLastRow {
    const ABOUT: About = About::new("DetectLastRow", Category::Flow);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates([&self.resultfieldname]);
    }
}

impl TaskStep for DetectLastRow {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let layout = input.with([Field::new(cx.resolve(&self.resultfieldname), Type::Boolean)]);
        Ok(Task::new(&layout.clone(), move |io| {
            let marked = |batch: Batch, is_last: bool| {
                let marks = Column::repeat(Type::Boolean, &is_last.into(), batch.len());
                batch.extended(&layout, [marks])
            };
            let mut held = None;
            while let Some(batch) = io.read()? {
                let earlier = held.replace(batch.row(batch.len() - 1).to_batch());
                for rows in earlier.into_iter().chain([batch.slice(0, batch.len() - 1)]) {
                    io.push(marked(rows, false))?;
                }
            }
            held.map_or(Ok(()), |last| io.push(marked(last, true)))
        }))
    }
}
