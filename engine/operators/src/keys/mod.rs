//! The key fields of a row as bytes that compare as Kettle compares the fields, so that sorts, merges and hash tables
//! need to know no types.

mod encode;
mod history;
mod runs;
mod table;

pub use history::{KeyHistory, Sides};
pub use runs::{GroupFinder, RunFinder, start_flags};
use samovar_runtime::prelude::*;
pub use table::KeyTable;

/// The keys of some rows. No key is the start of another.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Keys {
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.bytes[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The keys as a Binary column, to sort them apart from their rows.
    pub fn to_column(&self) -> Column {
        Column::from_values(Type::Binary, self.iter().map(|key| Value::Binary(key.into())))
    }

    fn push(&mut self, key: &[u8]) {
        self.bytes.extend_from_slice(key);
        self.ends.push(self.bytes.len());
    }
}

impl<'a> FromIterator<&'a [u8]> for Keys {
    fn from_iter<I: IntoIterator<Item = &'a [u8]>>(all: I) -> Self {
        let mut keys = Self::default();
        all.into_iter().for_each(|key| keys.push(key));
        keys.bytes.shrink_to_fit();
        keys.ends.shrink_to_fit();
        keys
    }
}

/// Makes the [`Keys`] of batches.
#[derive(Clone, Debug)]
pub struct KeyEncoder {
    parts: Vec<Part>,
    empty_is_null: bool,
    nulls_always_first: bool,
}

#[derive(Clone, Debug)]
struct Part {
    index: usize,
    /// Its type, direction, trim type, letter case and collator decide.
    rules: Field,
    converter: Option<Converter>,
}

impl KeyEncoder {
    /// Keys of the fields at `indexes`, each by its own settings.
    pub fn new(layout: &Layout, indexes: &[usize], conventions: &Conventions) -> Self {
        let parts = indexes.iter().map(|&index| Part { index, rules: layout[index].clone(), converter: None });
        Self {
            parts: parts.collect(),
            empty_is_null: conventions.empty_is_null,
            nulls_always_first: conventions.kettle7,
        }
    }

    /// Keys of another stream that can be compared with these: its values are converted to our types.
    pub fn matching(&self, layout: &Layout, indexes: &[usize], conventions: &Conventions) -> Result<Self> {
        let part = |(own, &index): (&Part, &usize)| {
            let differs = layout[index].kind.or(Type::String) != own.rules.kind.or(Type::String);
            let converter = differs.then(|| Converter::new(&layout[index], &own.rules, conventions)).transpose()?;
            Ok(Part { index, rules: own.rules.clone(), converter })
        };
        Ok(Self { parts: self.parts.iter().zip(indexes).map(part).collect::<Result<_>>()?, ..self.clone() })
    }

    /// An encoder for each stream's named keys, all by the settings of the first, in types that hold the digits of
    /// all. A stream that never learned its fields has no rows, and needs no keys.
    pub fn aligned(streams: &[(&Stream, Vec<&str>)], conventions: &Conventions) -> Result<Vec<Self>> {
        let find = |(stream, names): &(&Stream, Vec<&str>)| match stream.layout() {
            layout if layout.is_empty() => Ok(Vec::new()),
            layout => layout
                .indexes(names)
                .map_err(|missing| Error::from(missing).context(format_args!("[{}]", stream.name()))),
        };
        let indexes = streams.iter().map(find).collect::<Result<Vec<_>>>()?;
        let sides = || streams.iter().map(|(stream, _)| stream.layout()).zip(&indexes);
        let mut keys = sides().map(|(layout, indexes)| layout.select(indexes)).filter(|keys| !keys.is_empty());
        let mut rules = keys.next().unwrap_or_default();
        for other in keys {
            for (own, other) in rules.edit().iter_mut().zip(other.iter()) {
                own.kind = conventions.ordering_type(own, other);
            }
        }
        let first = Self::new(&rules, &(0..rules.len()).collect::<Vec<_>>(), conventions);
        sides().map(|(layout, indexes)| first.matching(layout, indexes, conventions)).collect()
    }

    /// For Kettle's hash tables, which tell letter cases apart whatever an earlier sort said.
    pub fn exact(mut self) -> Self {
        for Part { rules, .. } in &mut self.parts {
            rules.ignore_case = false;
            rules.collator = None;
            rules.descending = false;
        }
        self
    }

    /// An empty text is another key than null, even in a run that takes them for the same.
    pub fn telling_empty_from_null(self) -> Self {
        Self { empty_is_null: false, ..self }
    }

    /// Fails only when a value cannot be converted for [`Self::matching`].
    pub fn encode(&self, batch: &Batch) -> Result<Keys> {
        let columns = self.parts.iter().map(|part| part.column(batch)).collect::<Result<Vec<_>>>()?;
        let mut keys = Keys { bytes: Vec::with_capacity(self.bytes(batch)), ends: Vec::with_capacity(batch.len()) };
        for row in 0..batch.len() {
            for (part, column) in self.parts.iter().zip(&columns) {
                let start = keys.bytes.len();
                let is_value = encode::write(column, row, &part.rules, self.empty_is_null, &mut keys.bytes);
                if part.rules.descending && (is_value || !self.nulls_always_first) {
                    encode::invert(&mut keys.bytes[start..]);
                }
            }
            keys.ends.push(keys.bytes.len());
        }
        Ok(keys)
    }

    /// About how many bytes the keys of `batch` have.
    pub fn bytes(&self, batch: &Batch) -> usize {
        self.parts.iter().map(|part| batch.column(part.index).bytes()).sum()
    }

    /// A row's key for a message: `city = Paris, id = 3`.
    pub fn describe(&self, row: Row, conventions: &Conventions) -> String {
        let describe = |part: &Part| {
            let field = &row.batch.layout()[part.index];
            let text = Formatter::new(field, conventions).ok().and_then(|mask| mask.text(&row.get(part.index)));
            format!("{} = {}", field.name, text.as_deref().unwrap_or("null"))
        };
        self.parts.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}

impl Part {
    fn column(&self, batch: &Batch) -> Result<Column> {
        let Some(converter) = &self.converter else { return Ok(batch.column(self.index).clone()) };
        Ok(converter.whole_column(batch.column(self.index))?)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};
    use samovar_values::BigDecimal;

    use super::*;

    fn pair<T: Strategy<Value = Value<'static>> + Clone>(one: T) -> impl Strategy<Value = [Value<'static>; 2]> {
        let or_null = prop_oneof![1 => Just(Value::Null), 9 => one];
        [or_null.clone(), or_null]
    }

    fn two_of_a_type() -> impl Strategy<Value = [Value<'static>; 2]> {
        let big = |(digits, scale): (i64, i64)| BigDecimal::new(digits.into(), scale).into();
        prop_oneof![
            pair("[\0\u{1}aAb é中\u{ff5e}😀]{0,3}".prop_map(Value::from).boxed()),
            pair((any::<i64>(), 0..64u32).prop_map(|(bits, shift)| Value::Integer(bits >> shift))),
            pair(prop_oneof![proptest::num::f64::ANY, Just(0.0), Just(-0.0)].prop_map(Value::Number)),
            pair((-120..120i64, -2..3i64).prop_map(big)),
            pair(any::<i128>().prop_map(Value::Timestamp)),
            pair(any::<bool>().prop_map(Value::Boolean)),
            pair(prop::collection::vec(any::<u8>(), 0..3).prop_map(|bytes| Value::Binary(bytes.into()))),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn keys_compare_as_their_values_do(
            values in two_of_a_type(), descending: bool, ignore_case: bool, collator in prop::option::of(0..4u8),
        ) {
            let kind = values[0].kind().or(values[1].kind());
            let field = Field { descending, ignore_case, collator, ..Field::new("key", kind) };
            let layout = Layout::from_iter([field.clone()]);
            let conventions = Conventions::default();
            let batch = Batch::from_rows(&layout, values.iter().map(|value| [value.clone()]));
            let keys = KeyEncoder::new(&layout, &[0], &conventions).encode(&batch).unwrap();
            let order = Comparator::new(&field, &field, &conventions).unwrap().compare_alike(&values[0], &values[1]);
            prop_assert_eq!(keys.get(0).cmp(keys.get(1)), if descending { order.reverse() } else { order });
            prop_assert!(order.is_eq() || !keys.get(0).starts_with(keys.get(1)));
        }
    }
}
