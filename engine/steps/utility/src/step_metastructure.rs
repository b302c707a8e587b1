use samovar_runtime::prelude::*;

/// Describes the fields of its input, one a row. Without rows it gives nothing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct StepMetastructure {
    /// The number of input rows is added.
    output_rowcount: bool,
    /// The new field for the number of input rows.
    #[schemars(extend("control" = Control::Field))]
    rowcount_field: String,
}

const FIELDS: [(&str, Type); 7] = [
    ("Position", Type::Integer),
    ("Fieldname", Type::String),
    ("Comments", Type::String),
    ("Type", Type::String),
    ("Length", Type::Integer),
    ("Precision", Type::Integer),
    ("Origin", Type::String),
];

impl Declared for StepMetastructure {
    const ABOUT: About = About::new("StepMetastructure", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.creates(FIELDS.map(|(name, _)| name));
        flow.creates_if(self.output_rowcount, &self.rowcount_field);
    }
}

impl TaskStep for StepMetastructure {
    fn plan<'a>(&'a self, _: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let count = self.output_rowcount.then(|| Field::new(&self.rowcount_field, Type::Integer));
        let layout = Layout::from_iter(FIELDS.map(|(name, kind)| Field::new(name, kind))).with(count);
        let input = input.clone();
        Ok(Task::new(&layout, move |io| {
            let mut rows = 0;
            while let Some(batch) = io.read()? {
                rows += batch.len() as i64;
            }
            input
                .iter()
                .zip(1..)
                .filter(|_| rows > 0)
                .try_for_each(|(field, position)| io.push_row(describe(field, position, rows)))
        }))
    }
}

fn describe(field: &Field, position: i64, rows: i64) -> [Value<'_>; 8] {
    let [name, comments, kind, origin] = [&*field.name, &field.comments, field.kind.name(), &field.origin]
        .map(|text| Some(text).filter(|text| !text.is_empty()).into());
    [
        position.into(),
        name,
        comments,
        kind,
        i64::from(field.length).into(),
        i64::from(field.effective_precision()).into(),
        origin,
        rows.into(),
    ]
}
