use samovar_operators::converted;
use samovar_runtime::prelude::*;

/// Gives one row of statistics on numeric fields. Nulls are left out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct UnivariateStats {
    /// The fields, and what to work out for each.
    #[serde(rename = "univariate_stats")]
    subjects: Vec<Subject>,
}

/// Each switch is on when its tag is missing.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Subject {
    /// The field.
    #[schemars(extend("control" = Control::Field))]
    source_field_name: String,
    /// The number of values.
    #[serde(rename = "N")]
    count: OnByDefault,
    /// The average of the values.
    mean: OnByDefault,
    /// The sample's standard deviation.
    #[serde(rename = "stdDev")]
    deviation: OnByDefault,
    /// The least value.
    min: OnByDefault,
    /// The greatest value.
    max: OnByDefault,
    /// The median.
    median: OnByDefault,
    /// A percentile, from 0 to 1.
    percentile: Option<f64>,
    /// Percentiles lie between the two nearest values.
    interpolate: OnByDefault,
}

impl Declared for UnivariateStats {
    const ABOUT: About = About::new("UnivariateStats", Category::Statistics);
    const FORM: Form = Form::new().icon(Icon::Sum);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        for subject in &self.subjects {
            for (field, _) in subject.statistics() {
                flow.adds(&field, [&subject.source_field_name]);
            }
        }
    }
}

impl TaskStep for UnivariateStats {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let mut tallies =
            self.subjects.iter().map(|subject| Tally::new(subject, input, cx)).collect::<Result<Vec<_>>>()?;
        let names = tallies.iter_mut().flat_map(Tally::results).map(|(name, _)| Field::new(name, Type::Number));
        Ok(Task::new(&Layout::default().with(names), move |io| {
            let mut pinned = cx.memory().pinned("the values for medians and percentiles");
            let kept_fields = tallies.iter().filter(|tally| tally.values.is_some()).count();
            while let Some(batch) = io.read()? {
                pinned.grow(kept_fields * batch.len() * size_of::<f64>())?;
                for tally in tallies.iter_mut() {
                    tally.add(&batch)?;
                }
            }
            io.push_row(tallies.iter_mut().flat_map(Tally::results).map(|(_, result)| result.into()))
        }))
    }
}

struct Tally<'a> {
    subject: &'a Subject,
    index: usize,
    converter: Converter,
    count: f64,
    sum: f64,
    squares: f64,
    min: f64,
    max: f64,
    /// Kept only for percentiles.
    values: Option<Vec<f64>>,
}

impl<'a> Tally<'a> {
    fn new(subject: &'a Subject, input: &Layout, cx: &Context) -> Result<Self> {
        let index = input.index(&subject.source_field_name)?;
        if !input[index].kind.is_numeric() {
            return Err(Error::new(format_args!("[{}] is not numeric; convert it first", input[index].name)));
        }
        let converter = Converter::new(&input[index], &Field::new("", Type::Number), cx.conventions())?;
        let values = (subject.median.is_on() || subject.share().is_some()).then(Vec::new);
        Ok(Self { subject, index, converter, count: 0.0, sum: 0.0, squares: 0.0, min: f64::NAN, max: f64::NAN, values })
    }

    fn add(&mut self, batch: &Batch) -> Result<()> {
        let Column::Number(numbers) = converted(&self.converter, batch.column(self.index))? else { return Ok(()) };
        for number in numbers.iter().flatten() {
            self.count += 1.0;
            self.sum += number;
            self.squares += number * number;
            self.min = self.min.min(number);
            self.max = self.max.max(number);
        }
        for values in self.values.iter_mut() {
            values.extend(numbers.iter().flatten());
        }
        Ok(())
    }

    /// The wanted statistics, by the names of their fields.
    fn results(&mut self) -> Vec<(String, f64)> {
        for values in self.values.iter_mut() {
            values.sort_by(f64::total_cmp);
        }
        let result = |statistic| match statistic {
            Statistic::Count => self.count,
            Statistic::Mean => self.sum / self.count,
            Statistic::Deviation => self.deviation(),
            Statistic::Min => self.min,
            Statistic::Max => self.max,
            Statistic::Percentile(share) => self.percentile(share),
        };
        self.subject.statistics().into_iter().map(|(field, statistic)| (field, result(statistic))).collect()
    }

    fn deviation(&self) -> f64 {
        match self.count {
            0.0 => f64::NAN,
            1.0 => f64::INFINITY,
            count => ((self.squares - self.sum * self.sum / count) / (count - 1.0)).max(0.0).sqrt(),
        }
    }

    fn percentile(&self, share: f64) -> f64 {
        let Some(values @ [_, ..]) = self.values.as_deref() else { return f64::NAN };
        let ranked = |rank: f64| values[(rank as usize).clamp(1, values.len()) - 1];
        if !self.subject.interpolate.is_on() {
            let rank = share * self.count;
            return (ranked(rank.ceil()) + ranked(rank.floor() + 1.0)) / 2.0;
        }
        let rank = (share * (self.count + 1.0)).clamp(1.0, self.count);
        (1.0 - rank.fract()) * ranked(rank) + rank.fract() * ranked(rank + 1.0)
    }
}

/// What is worked out for a field.
#[derive(Clone, Copy)]
enum Statistic {
    Count,
    Mean,
    Deviation,
    Min,
    Max,
    Percentile(f64),
}

impl Subject {
    /// The statistics that are asked for, each with the name of its field.
    fn statistics(&self) -> Vec<(String, Statistic)> {
        let usual = [
            (self.count, "N", Statistic::Count),
            (self.mean, "mean", Statistic::Mean),
            (self.deviation, "stdDev", Statistic::Deviation),
            (self.min, "min", Statistic::Min),
            (self.max, "max", Statistic::Max),
            (self.median, "median", Statistic::Percentile(0.5)),
        ];
        let field = |name: &str| format!("{}({name})", self.source_field_name);
        let wanted = usual.into_iter().filter(|(flag, ..)| flag.is_on());
        let mut statistics: Vec<_> = wanted.map(|(_, name, statistic)| (field(name), statistic)).collect();
        if let Some(share) = self.share() {
            let name = format!("{}th percentile", (share * 1e4).round() / 100.0);
            statistics.push((field(&name), Statistic::Percentile(share)));
        }
        statistics
    }

    fn share(&self) -> Option<f64> {
        self.percentile.filter(|share| *share >= 0.0)
    }
}
