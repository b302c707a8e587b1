//! What a user asks of one aggregate, and the field and accumulator that follow from it.

use samovar_runtime::prelude::*;
use samovar_values::cast;

use super::{
    Accumulator, Aggregate,
    folds::{Average, Concatenation, Count, Deviation, Extreme, Nothing, Pick, Skipped, Sum, folding},
    ranked::{Ranked, Statistic},
};

/// Kettle's length for a count.
const COUNT_DIGITS: i32 = 10;
/// It writes a whole average as Kettle writes its Integer.
const INTEGER_AVERAGE_MASK: &str = "0.##########";

/// One computed field.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AggregateOptions {
    /// The new field's name.
    #[serde(rename = "aggregate")]
    #[schemars(extend("inject" = "AGGREGATEFIELD"))]
    pub name: String,
    /// The field that it is computed from.
    #[schemars(extend("inject" = "SUBJECTFIELD", "control" = Control::Field))]
    pub subject: String,
    /// What is computed.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "AGGREGATETYPE"))]
    pub function: Function,
    /// The separator of `CONCAT_STRING`, or the percentage of a percentile.
    #[serde(rename = "valuefield")]
    #[schemars(extend("inject" = "VALUEFIELD", "control" = Control::Field))]
    pub argument: String,
}

/// `COUNT_ALL` counts values that are not null, and `COUNT_ANY` rows. `STD_DEV` is the population's. `PERCENTILE` may
/// lie between two values, and `PERCENTILE_NEAREST_RANK` is one of them. `CUM_SUM` and `CUM_AVG` need Group by to pass
/// all rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Function {
    #[default]
    #[serde(rename = "-")]
    Unchosen,
    Sum,
    Average,
    Median,
    Percentile,
    #[serde(alias = "Minimum")]
    Min,
    #[serde(alias = "Maximum")]
    Max,
    CountAll,
    ConcatComma,
    First,
    Last,
    FirstInclNull,
    LastInclNull,
    CumSum,
    CumAvg,
    StdDev,
    ConcatString,
    CountDistinct,
    CountAny,
    StdDevSample,
    PercentileNearestRank,
}

/// Kettle's ways to group, which differ in small things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    Sorted,
    SortedPassingRows,
    Hashed,
}

impl Function {
    pub fn is_count(self) -> bool {
        matches!(self, Self::CountAll | Self::CountAny | Self::CountDistinct)
    }

    fn picks_a_value(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::First | Self::Last | Self::FirstInclNull | Self::LastInclNull)
    }

    fn computes(self) -> bool {
        !(self.is_count() || self.picks_a_value() || matches!(self, Self::ConcatComma | Self::ConcatString))
    }
}

/// The format that an aggregate takes over from its subject. With none, a count is filled with zeros.
fn inherited_mask(subject: &Field, result: Type, cx: &Context) -> String {
    let is_for_dates = subject.kind.is_temporal() || subject.mask.contains(['y', 'M', 'd', 'H']);
    match subject.mask.as_str() {
        "" if subject.kind.is_numeric() && !subject.zero_filled => cx.conventions().default_mask(subject.kind).into(),
        "" => String::new(),
        _ if is_for_dates && result.is_numeric() => cx.conventions().default_mask(result).into(),
        mask => mask.into(),
    }
}

impl AggregateOptions {
    pub(super) fn plan<'a>(
        &self,
        grouping: Grouping,
        input: &Layout,
        cx: &'a Context,
    ) -> Result<(Field, Aggregate<'a>)> {
        let index = (self.function != Function::CountAny).then(|| input.index(&self.subject)).transpose()?;
        let subject = index.map_or_else(|| Field::new("", Type::Integer), |index| input[index].clone());
        let mut field = self.field(grouping, &subject, cx);
        if self.function.is_count()
            && grouping != Grouping::Sorted
            && let Ok(counted) = input.field(&self.subject)
        {
            field = field.with_mask(inherited_mask(counted, Type::Integer, cx));
        }
        let is_converted = self.function.computes() && subject.kind != field.kind;
        // A statistic in Numbers is not exact in any case.
        let conventions = cx.conventions().requesting(&[&departures::LONG_NUMBER]);
        let converter = is_converted.then(|| Converter::new(&subject, &field, &conventions)).transpose()?;
        let zero = match field.kind {
            _ if !cx.variables().is_on("KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO") => Value::Null,
            Type::String => "".into(),
            kind => cast(&Value::Integer(0), kind).filter(|_| kind.is_numeric()).unwrap_or_default(),
        };
        let accumulator = self.accumulator(grouping, &subject, cx)?;
        Ok((field, Aggregate { subject: index, converter, accumulator, zero }))
    }

    fn field(&self, grouping: Grouping, subject: &Field, cx: &Context) -> Field {
        let field = Field::new(&self.name, self.kind(grouping, subject.kind, cx));
        let detail = format_args!("[{}] is computed from the Integers of [{}]", self.name, subject.name);
        let averages_integers = self.function == Function::Average && field.kind == Type::Integer;
        match grouping {
            _ if averages_integers && !cx.accepts(&departures::INTEGER_AVERAGE, detail) => {
                Field::new(&self.name, Type::Number).with_mask(INTEGER_AVERAGE_MASK)
            }
            Grouping::Sorted if self.function.is_count() => field,
            _ if self.function.is_count() => field.with_size(COUNT_DIGITS, 0),
            Grouping::Sorted if self.function.picks_a_value() => subject.renamed(&self.name),
            Grouping::Sorted => field.with_size_of(subject),
            _ => {
                let mask = inherited_mask(subject, field.kind, cx);
                // Nobody chose the default mask of Integers, and it would round the fraction away.
                let would_round = subject.kind == Type::Integer && field.kind == Type::Number && mask != subject.mask;
                let keeps_fraction = would_round && !cx.accepts(&departures::INTEGER_AVERAGE, detail);
                field.with_mask(if keeps_fraction { INTEGER_AVERAGE_MASK } else { &mask })
            }
        }
    }

    fn kind(&self, grouping: Grouping, subject: Type, cx: &Context) -> Type {
        let always_number = grouping == Grouping::Hashed
            && cx.variables().is_on("KETTLE_COMPATIBILITY_MEMORY_GROUP_BY_SUM_AVERAGE_RETURN_NUMBER_TYPE");
        match self.function {
            function if function.is_count() => Type::Integer,
            function if function.picks_a_value() => subject,
            Function::ConcatComma | Function::ConcatString => Type::String,
            Function::CumAvg if subject == Type::Integer => Type::Number,
            Function::Sum | Function::Average | Function::CumSum | Function::CumAvg
                if subject.is_numeric() && !always_number =>
            {
                subject
            }
            _ => Type::Number,
        }
    }

    fn accumulator<'a>(
        &self,
        grouping: Grouping,
        subject: &Field,
        cx: &'a Context,
    ) -> Result<Box<dyn Accumulator + 'a>> {
        let conventions = cx.conventions();
        let null_is_least = conventions.kettle7 || cx.variables().is_on("KETTLE_AGGREGATION_MIN_NULL_IS_VALUED");
        // In Kettle only Memory group by takes an empty text for null, in the minimum and the last value.
        let skips_empty = grouping == Grouping::Hashed && conventions.empty_is_null;
        let missing = if skips_empty { Skipped::NullOrEmpty } else { Skipped::Null };
        let extreme = |wanted, skipped| {
            Ok::<_, Error>(folding(Extreme { order: Comparator::new(subject, subject, conventions)?, wanted, skipped }))
        };
        let joined = |separator| {
            Ok::<_, Error>(folding(Concatenation { mask: Formatter::new(subject, conventions)?, separator }))
        };
        let ranked = |kind, statistic| Box::new(Ranked::new(cx, kind, statistic));
        Ok(match self.function {
            Function::Unchosen => return Err(Error::new(format_args!("no function is chosen for [{}]", self.name))),
            Function::Sum => folding(Sum),
            Function::Average => folding(Average),
            Function::StdDev => folding(Deviation { is_of_sample: false }),
            Function::StdDevSample => folding(Deviation { is_of_sample: true }),
            Function::CountAll | Function::CountAny => folding(Count { conventions: conventions.clone() }),
            Function::Min => extreme(std::cmp::Ordering::Less, if null_is_least { Skipped::Nothing } else { missing })?,
            Function::Max => extreme(std::cmp::Ordering::Greater, Skipped::Nothing)?,
            Function::First => folding(Pick { is_last: false, skipped: Skipped::Null }),
            Function::Last => folding(Pick { is_last: true, skipped: missing }),
            Function::FirstInclNull => folding(Pick { is_last: false, skipped: Skipped::Nothing }),
            Function::LastInclNull => folding(Pick { is_last: true, skipped: Skipped::Nothing }),
            Function::ConcatComma => joined(", ".into())?,
            Function::ConcatString => joined(cx.resolve(&self.argument))?,
            Function::CumSum | Function::CumAvg => folding(Nothing),
            Function::Median => ranked(Type::Number, Statistic::Percentile(50.0)),
            Function::Percentile => ranked(Type::Number, Statistic::Percentile(self.percentage(cx)?)),
            Function::PercentileNearestRank => ranked(Type::Number, Statistic::NearestRank(self.percentage(cx)?)),
            Function::CountDistinct => {
                ranked(subject.kind, Statistic::Distinct { none_is_zero: grouping == Grouping::Hashed })
            }
        })
    }

    fn percentage(&self, cx: &Context) -> Result<f64> {
        let text = cx.resolve(&self.argument);
        text.trim().parse().ok().filter(|percentage| *percentage > 0.0 && *percentage <= 100.0).ok_or_else(|| {
            Error::new(format_args!(
                "the percentile of [{}] must be above 0 and at most 100, and is [{text}]",
                self.name
            ))
        })
    }
}
