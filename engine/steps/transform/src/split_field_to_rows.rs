use samovar_operators::{Pattern, PatternFlags, text};
use samovar_runtime::prelude::*;

/// Makes a row for each part of a text. Null has one empty part.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SplitFieldToRows {
    /// The String field to split.
    #[schemars(extend("control" = Control::Field))]
    splitfield: String,
    /// What stands between the parts.
    delimiter: String,
    /// The delimiter is a Java regular expression.
    delimiter_is_regex: bool,
    /// The new field for a part.
    #[schemars(extend("control" = Control::Field))]
    newfield: String,
    /// The parts are numbered.
    #[schemars(extend("group" = Group::AddedFields))]
    rownum: bool,
    /// The new field for a part's number.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "rownum"))]
    rownum_field: String,
    /// The numbers start again with each text.
    resetrownumber: bool,
}

impl Declared for SplitFieldToRows {
    const ABOUT: About = About::new("SplitFieldToRows3", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        if self.rownum && !self.resetrownumber { Distribution::Whole } else { Distribution::RowWise }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.newfield, [&self.splitfield]);
        flow.creates_if(self.rownum, &self.rownum_field);
    }
}

impl TaskStep for SplitFieldToRows {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let source = text::string_index(input, &cx.resolve(&self.splitfield))?;
        let delimiter = cx.resolve(&self.delimiter);
        let trim = input[source].trim;
        let is_pattern = self.delimiter_is_regex || delimiter.is_empty();
        let pattern = is_pattern.then(|| Pattern::new(&delimiter, PatternFlags::default())).transpose()?;
        let number = self.rownum.then(|| Field::new(cx.resolve(&self.rownum_field), Type::Integer).with_size(10, 0));
        let layout = input.with([Field::new(&self.newfield, Type::String)]).with(number);
        Ok(Task::new(&layout.clone(), move |io| {
            let mut count = 0;
            while let Some(batch) = io.read()? {
                let mut parts = Vec::new();
                for (text, row) in text::strings(batch.column(source)).iter().zip(0u32..) {
                    let text = trim.apply(text.unwrap_or_default());
                    let before = if self.resetrownumber { 0 } else { count + parts.len() as i64 };
                    let part = |(part, number)| (row, part, number);
                    match &pattern {
                        Some(pattern) => parts.extend(pattern.split(text)?.into_iter().zip(before + 1..).map(part)),
                        None => parts.extend(text.split(&delimiter).zip(before + 1..).map(part)),
                    }
                }
                count += parts.len() as i64;
                // Each part repeats its whole row, so long texts go in small batches.
                let rows = (Batch::FULL_BYTES * batch.len() / batch.bytes().max(1)).clamp(1, cx.batch_rows());
                for parts in parts.chunks(rows) {
                    io.push(self.rows(&batch, parts, &layout))?;
                }
            }
            Ok(())
        }))
    }
}

impl SplitFieldToRows {
    fn rows(&self, batch: &Batch, parts: &[(u32, &str, i64)], layout: &Layout) -> Batch {
        let texts = Column::from_values(Type::String, parts.iter().map(|part| part.1));
        let numbers = self.rownum.then(|| Column::from_values(Type::Integer, parts.iter().map(|part| part.2)));
        batch
            .take(parts.iter().map(|part| part.0).collect::<Vec<_>>())
            .extended(layout, [texts].into_iter().chain(numbers))
    }
}
