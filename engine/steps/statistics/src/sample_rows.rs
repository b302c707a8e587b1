use std::ops::RangeInclusive;

use samovar_runtime::prelude::{departures::UNREADABLE_RANGE, *};

/// Passes on the rows with certain numbers.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SampleRows {
    /// The numbers, from 1, such as `1,5..9`.
    linesrange: String,
    /// A new field for the number.
    #[schemars(extend("control" = Control::Field))]
    linenumfield: String,
}

impl Declared for SampleRows {
    const ABOUT: About = About::new("SampleRows", Category::Statistics);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates([&self.linenumfield]);
    }
}

impl TaskStep for SampleRows {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let ranges = self.ranges(cx)?;
        let name = cx.resolve(&self.linenumfield);
        let layout = input.with((!name.is_empty()).then(|| Field::new(&name, Type::Integer).with_size(10, 0)));
        Ok(Task::new(&layout.clone(), move |io| {
            let mut first = 1;
            while let Some(batch) = io.read()? {
                let is_wanted = |number: &i64| ranges.iter().any(|range| range.contains(number));
                let numbers: Vec<_> = (first..first + batch.len() as i64).filter(is_wanted).collect();
                let rows = batch.take(numbers.iter().map(|number| (number - first) as u32).collect::<Vec<_>>());
                io.push(rows.extended(&layout, (!name.is_empty()).then(|| Column::Integer(numbers.into()))))?;
                first += batch.len() as i64;
            }
            Ok(())
        }))
    }
}

impl SampleRows {
    fn ranges(&self, cx: &Context) -> Result<Vec<RangeInclusive<i64>>> {
        let mut ranges = Vec::new();
        for part in cx.resolve(&self.linesrange).split_terminator(',') {
            let detail = format!("the range [{part}]");
            match range(part) {
                Some(_) if part.contains(' ') && cx.accepts(&UNREADABLE_RANGE, &detail) => {}
                Some(range) => ranges.push(range),
                None if part.trim().is_empty() => {}
                None => cx.refuse(&UNREADABLE_RANGE, Error::new(detail))?,
            }
        }
        Ok(ranges)
    }
}

fn range(text: &str) -> Option<RangeInclusive<i64>> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?)
}
