use std::collections::HashMap;

use samovar_operators::{GroupFinder, KeyEncoder, decimal, start_flags, text::PlainText};
use samovar_runtime::{prelude::*, values::cast};

/// Turns the rows of each group into one row, with a field for each key. The rows must be sorted by their group.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Denormaliser {
    /// The field that says where a row's value goes.
    #[schemars(extend("control" = Control::Field))]
    key_field: String,
    /// The fields that make a group. The other fields that stay come from its last row.
    #[serde(rename = "group/field/name")]
    #[schemars(extend("control" = Control::Field))]
    group: Vec<String>,
    /// The new fields.
    #[serde(rename = "fields/field")]
    targets: Vec<Target>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Target {
    /// The new field.
    #[schemars(extend("inject" = "TARGET_NAME", "control" = Control::Field))]
    target_name: String,
    /// The field with the value.
    #[schemars(extend("inject" = "NAME", "control" = Control::Field))]
    field_name: String,
    /// The key of the rows that it takes.
    #[schemars(extend("inject" = "KEY_VALUE", "control" = Control::Field))]
    key_value: String,
    /// The new field's type.
    #[schemars(extend("inject" = "TARGET_TYPE"))]
    target_type: Type,
    /// The format that reads a text as a date.
    #[schemars(extend("inject" = "TARGET_FORMAT", "control" = Control::Mask))]
    target_format: String,
    /// The new field's length.
    #[schemars(extend("inject" = "TARGET_LENGTH", "start" = "-1"))]
    target_length: Option<i32>,
    /// The new field's precision.
    #[schemars(extend("inject" = "TARGET_PRECISION", "start" = "-1"))]
    target_precision: Option<i32>,
    /// The decimal symbol of a text that is read as a number.
    #[schemars(extend("inject" = "TARGET_DECIMAL"))]
    target_decimal_symbol: String,
    /// The grouping symbol of a text that is read as a number.
    #[schemars(extend("inject" = "TARGET_GROUP"))]
    target_grouping_symbol: String,
    /// What becomes of several rows with the same key.
    #[schemars(extend("inject" = "TARGET_AGGREGATION"))]
    target_aggregation_type: Aggregation,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Aggregation {
    /// The last one wins.
    #[default]
    #[serde(rename = "-")]
    Last,
    Sum,
    Average,
    Min,
    Max,
    /// Their number, nulls included.
    CountAll,
    ConcatComma,
}

impl Declared for Denormaliser {
    const ABOUT: About = About::new("Denormaliser", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Shuffle).fills(&[Fill::new("group/field", &["name"])]);
    const KEY_USE: KeyUse = KeyUse::Groups;
    const NO_EFFECT: &[&str] = &["fields/field/target_currency_symbol", "fields/field/target_null_string"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::of_sorted_groups(&self.group)
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(&self.group);
        flow.drops([&self.key_field]);
        flow.drops(self.targets.iter().map(|target| &target.field_name));
        for target in &self.targets {
            flow.adds(&target.target_name, [&target.field_name]);
        }
    }
}

impl TaskStep for Denormaliser {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let key = input.index(&self.key_field)?;
        let keys = PlainText::new(&input[key], cx.conventions())?;
        let mut groups = GroupFinder::new(KeyEncoder::new(input, &input.indexes(&self.group)?, cx.conventions()), cx);
        let mut cells = self.targets.iter().map(|target| Cell::new(target, input, cx)).collect::<Result<Vec<_>>>()?;
        let is_kept = |index: &usize| *index != key && cells.iter().all(|cell| cell.source != *index);
        let kept: Vec<_> = (0..input.len()).filter(is_kept).collect();
        let by_key = self.places_by_key(cx);
        Ok(Task::new(&input.select(&kept).with(self.targets.iter().map(Target::field)), move |io| {
            let finish = |last: Row, cells: &mut [Cell], io: &mut Io| {
                io.push_row(kept.iter().map(|&index| last.get(index)).chain(cells.iter_mut().map(|cell| cell.take())))
            };
            let mut before: Option<Batch> = None;
            while let Some(batch) = io.read()? {
                let mut previous = before.as_ref().and_then(|before| before.rows().next_back());
                for (row, is_first) in batch.rows().zip(start_flags(batch.len(), groups.starts(&batch)?)) {
                    if let Some(last) = previous.replace(row).filter(|_| is_first) {
                        finish(last, &mut cells, io)?;
                    }
                    for &place in keys.text(&row.get(key)).and_then(|key| by_key.get(&*key)).into_iter().flatten() {
                        cells[place].add(row, cx).map_err(|error| error.at_row(row.index))?;
                    }
                }
                before = Some(batch);
            }
            groups.finish()?;
            before.map_or(Ok(()), |batch| finish(batch.row(batch.len() - 1), &mut cells, io))
        }))
    }
}

impl Denormaliser {
    fn places_by_key(&self, cx: &Context) -> HashMap<String, Vec<usize>> {
        let mut places: HashMap<_, Vec<_>> = HashMap::new();
        for (place, target) in self.targets.iter().enumerate().filter(|(_, target)| !target.key_value.is_empty()) {
            places.entry(cx.resolve(&target.key_value)).or_default().push(place);
        }
        places
    }
}

impl Target {
    fn field(&self) -> Field {
        let length = self.target_length.unwrap_or(-1);
        let precision = self.target_precision.unwrap_or(-1);
        Field::new(&self.target_name, self.target_type.or(Type::String)).with_size(length, precision)
    }

    /// The value's field, with the settings that convert it.
    fn reading(&self, source: &Field) -> Field {
        let mut source = source.clone();
        if self.target_type.is_temporal() && !self.target_format.is_empty() {
            source.mask.clone_from(&self.target_format);
        }
        if self.target_type.is_numeric() && self.target_decimal_symbol.len() + self.target_grouping_symbol.len() > 0 {
            source.decimal.clone_from(&self.target_decimal_symbol);
            source.grouping.clone_from(&self.target_grouping_symbol);
        }
        source
    }
}

/// One new field of the current group.
struct Cell {
    source: usize,
    aggregation: Aggregation,
    converter: Converter,
    comparator: Comparator,
    null_is_least: bool,
    for_null: Value<'static>,
    value: Value<'static>,
    count: i64,
}

impl Cell {
    fn new(target: &Target, input: &Layout, cx: &Context) -> Result<Self> {
        let source = input.index(&target.field_name)?;
        let field = target.field();
        let aggregation = target.target_aggregation_type;
        let from = if aggregation == Aggregation::CountAll {
            Field::new("", Type::Integer)
        } else {
            target.reading(&input[source])
        };
        let converter = Converter::new(&from, &field, cx.conventions())?;
        let for_null = match field.kind {
            _ if aggregation == Aggregation::CountAll => converter.value(&0.into())?,
            _ if !cx.variables().is_on("KETTLE_AGGREGATION_ALL_NULLS_ARE_ZERO") => Value::Null,
            Type::String => "".into(),
            kind => cast(&0.into(), kind).filter(|_| kind.is_numeric()).unwrap_or_default(),
        };
        let null_is_least = cx.variables().is_on("KETTLE_AGGREGATION_MIN_NULL_IS_VALUED");
        let comparator = Comparator::new(&field, &field, cx.conventions())?;
        Ok(Self { source, aggregation, converter, comparator, null_is_least, for_null, value: Value::Null, count: 0 })
    }

    fn add(&mut self, row: Row, cx: &Context) -> Result<()> {
        let given =
            if self.aggregation == Aggregation::CountAll { (self.count + 1).into() } else { row.get(self.source) };
        let new = self.converter.value(&given)?.into_owned();
        let old = std::mem::take(&mut self.value);
        self.count += i64::from(!new.is_null());
        let order = || self.comparator.compare_alike(&new, &old);
        self.value = match self.aggregation {
            Aggregation::Last | Aggregation::CountAll => new,
            Aggregation::Min if self.null_is_least && (new.is_null() || old.is_null()) => Value::Null,
            _ if old.is_null() => new,
            Aggregation::ConcatComma if old.kind() == Type::String => {
                [old.as_str().unwrap_or_default(), new.as_str().unwrap_or("null")].join(",").into()
            }
            _ if new.is_null() => old,
            Aggregation::Min => {
                if order().is_lt() {
                    new
                } else {
                    old
                }
            }
            Aggregation::Max => {
                if order().is_gt() {
                    new
                } else {
                    old
                }
            }
            Aggregation::ConcatComma => return Err(Error::new("only a String field can take values joined by commas")),
            Aggregation::Sum | Aggregation::Average => sum(old, new, cx)?,
        };
        Ok(())
    }

    fn take(&mut self) -> Value<'static> {
        let value = std::mem::take(&mut self.value);
        let count = std::mem::take(&mut self.count);
        match (self.aggregation, value) {
            (_, Value::Null) => self.for_null.clone(),
            (Aggregation::Average, Value::Integer(sum)) => (sum / count).into(),
            (Aggregation::Average, Value::Number(sum)) => (sum / count as f64).into(),
            (Aggregation::Average, Value::BigNumber(sum)) => decimal::divide(&sum, &count.into()).into(),
            (Aggregation::Average, _) => Value::Null,
            (_, value) => value,
        }
    }
}

fn sum(left: Value, right: Value, cx: &Context) -> Result<Value<'static>> {
    Ok(match (left, right) {
        (Value::Integer(left), Value::Integer(right)) => {
            let (sum, has_wrapped) = left.overflowing_add(right);
            if has_wrapped {
                cx.refuse(&departures::INTEGER_OVERFLOW, Error::new(format_args!("the sum of {left} and {right}")))?;
            }
            sum.into()
        }
        (Value::Number(left), Value::Number(right)) => (left + right).into(),
        (Value::BigNumber(left), Value::BigNumber(right)) => decimal::add(&left, &right).into(),
        (Value::String(left), Value::String(right)) => [left, right].concat().into(),
        (Value::Boolean(left), Value::Boolean(right)) => (left || right).into(),
        (other, _) => return Err(Error::new(format_args!("values of type {} cannot be summed", other.kind()))),
    })
}
