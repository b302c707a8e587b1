mod table;

use samovar_operators::KeyEncoder;
use samovar_runtime::{
    Origin, name_or,
    prelude::*,
    values::{BigDecimal, Conventions},
};
use table::Lookup;

/// Adds fields from the row of another step that has the same keys. Of several such rows the last counts.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StreamLookup {
    /// The step whose rows are looked up.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Lookup))]
    from: String,
    #[serde(rename = "lookup/key")]
    keys: Vec<Key>,
    #[serde(rename = "lookup/value")]
    values: Vec<Returned>,
    /// An empty key and a null one do not match each other, unless `sorted_list` is on.
    #[schemars(extend("inject" = "PRESERVE_MEMORY", "start" = "Y"))]
    preserve_memory: bool,
    /// An empty key and a null one match, even with `preserve_memory`.
    #[schemars(extend("inject" = "SORTED_LIST"))]
    sorted_list: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Key {
    /// The field of the main input. It is converted to the other's type, unless that would drop digits.
    #[schemars(extend("inject" = "KEY_STREAM", "control" = Control::Field))]
    name: String,
    /// The field of the looked-up rows that it must equal.
    #[schemars(extend("inject" = "KEY_LOOKUP", "control" = Control::Field, "stream" = "from"))]
    field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Returned {
    /// The field of the looked-up rows to add.
    #[schemars(extend("inject" = "RETRIEVE_VALUE", "control" = Control::Field, "stream" = "from"))]
    name: String,
    /// The field's new name.
    #[schemars(extend("inject" = "RETRIEVE_VALUE_NAME", "control" = Control::Field))]
    rename: String,
    /// The field's value when no row matches.
    #[schemars(extend("inject" = "RETRIEVE_VALUE_DEFAULT"))]
    default: String,
    /// The type that the default is written in.
    #[serde(rename = "type")]
    #[schemars(extend("inject" = "RETRIEVE_DEFAULT_TYPE"))]
    kind: Type,
}

impl Declared for StreamLookup {
    const ABOUT: About = About::new("StreamLookup", Category::Lookup);
    const FORM: Form = Form::new()
        .icon(Icon::Search)
        .pages(&[Page::new("lookup", &["from", "lookup/key", "lookup/value"])])
        .start(&[("input_sorted", "N"), ("integer_pair", "N")])
        .fills(&[Fill::new("lookup/key", &["name", "field"]), Fill::new("lookup/value", &["name"]).with_type("type")]);
    const KEY_USE: KeyUse = KeyUse::LooksUp;
    const NO_EFFECT: &[&str] = &["input_sorted", "integer_pair"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Lookup
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.keys.iter().map(|key| &key.name));
        flow.uses_in(&self.from, self.keys.iter().map(|key| &key.field));
        for value in &self.values {
            flow.adds_from(name_or(&value.rename, &value.name), vec![Origin::stream(&self.from, &value.name)]);
        }
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.from]
    }
}

impl TaskStep for StreamLookup {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let stream = cx.stream(&self.from)?;
        if input.is_empty() && !self.keys.is_empty() {
            return Ok(self.without_fields(stream));
        }
        let source = self.source_fields(stream.layout(), input)?;
        let keys = source.indexes(self.keys.iter().map(|key| &key.field))?;
        let values = source.indexes(self.values.iter().map(|value| &value.name))?;
        let renamed = |(returned, &index): (&Returned, &usize)| {
            let name = if returned.rename.is_empty() { &source[index].name } else { &returned.rename };
            Field { is_lazy: false, ..source[index].renamed(name) }
        };
        let added: Layout = self.values.iter().zip(&values).map(renamed).collect();
        let mut defaults = Vec::new();
        let mut unreadable_default = None;
        for (returned, field) in self.values.iter().zip(added.iter()) {
            let default = returned.default_value(field, cx)?;
            if default.is_none() {
                unreadable_default
                    .get_or_insert(format!("[{}] is no {} for [{}]", returned.default, field.kind, field.name));
            }
            defaults.push(default.unwrap_or_default());
        }
        let defaults = Batch::from_rows(&added, [defaults]);
        let main_keys = input.indexes(self.keys.iter().map(|key| &key.name))?;
        let mut rules = source.select(&keys);
        for (rule, &main_key) in rules.edit().iter_mut().zip(&main_keys) {
            rule.kind = cx.conventions().comparison_type(rule, &input[main_key]);
        }
        let mut encoder = KeyEncoder::new(&rules, &Vec::from_iter(0..rules.len()), cx.conventions()).exact();
        if self.preserve_memory && !self.sorted_list {
            encoder = encoder.telling_empty_from_null();
        }
        let source_encoder = encoder.matching(&source, &keys, cx.conventions())?;
        let main_encoder = encoder.matching(&unmasked(input), &main_keys, cx.conventions())?;
        let layout = input.with(added.iter().cloned());
        let lookup = Lookup {
            cx,
            stream,
            source_encoder,
            main_encoder,
            values,
            defaults,
            unreadable_default,
            layout: layout.clone(),
        };
        Ok(Task::new(&layout, move |io| {
            if keys.is_empty() && io.read_from(&lookup.stream)?.is_some() {
                return Err(Error::new("no key to look up is listed"));
            }
            lookup.run(io)
        }))
    }
}

impl StreamLookup {
    /// For a main stream that has ended without learning its fields. Only a row would need the keys.
    fn without_fields(&self, stream: Stream) -> Task<'_> {
        Task::new(&Layout::default(), move |io| {
            while io.read_from(&stream)?.is_some() {}
            if let Some(batch) = io.read()? {
                batch.layout().indexes(self.keys.iter().map(|key| &key.name))?;
            }
            Ok(())
        })
    }

    /// A stream that ended without learning its fields has no rows, and is taken to have those that the step names.
    fn source_fields(&self, source: &Layout, input: &Layout) -> Result<Layout> {
        if !source.is_empty() {
            return Ok(source.clone());
        }
        let keys = self.keys.iter().map(|key| Ok(input.field(&key.name)?.renamed(&key.field)));
        keys.chain(self.values.iter().map(|value| Ok(Field::new(&value.name, value.kind.or(Type::String))))).collect()
    }
}

/// A number that is looked up among texts is written plainly, whatever its mask.
fn unmasked(input: &Layout) -> Layout {
    let plain = |field: &Field| match field.kind {
        Type::Integer => Field::new(&field.name, field.kind).with_mask("0"),
        Type::Number | Type::BigNumber => Field::new(&field.name, field.kind),
        _ => field.clone(),
    };
    input.iter().map(plain).collect()
}

impl Returned {
    /// None for a text that is not of the field's type.
    fn default_value(&self, field: &Field, cx: &Context) -> Result<Option<Value<'static>>> {
        let kind = self.kind.or(field.kind).or(Type::String);
        if self.default.is_empty() {
            return Ok(Some((self.kind == Type::Boolean && field.kind == Type::Boolean).then_some(false).into()));
        }
        let converter = Converter::new(&Field::new(&field.name, kind), field, cx.conventions())?;
        let value = parse(&self.default, kind, cx.conventions()).and_then(|value| converter.value(&value).ok());
        Ok(value.or(self.default.trim().eq_ignore_ascii_case("null").then_some(Value::Null)))
    }
}

fn parse(text: &str, kind: Type, conventions: &Conventions) -> Option<Value<'static>> {
    let date = |mask: &str| {
        let parser = Parser::new(&Field::new("", kind).with_mask(mask), conventions).ok()?;
        parser.parse(text).ok().map(Value::into_owned)
    };
    match kind {
        Type::Integer => text.parse::<i64>().ok().map(Value::from),
        Type::Number => text.trim().parse::<f64>().ok().map(Value::from),
        Type::BigNumber => text.parse::<BigDecimal>().ok().map(Value::from),
        Type::Boolean => Some(["true", "y"].contains(&text.to_ascii_lowercase().as_str()).into()),
        // Kettle reads only the first of these.
        Type::Date | Type::Timestamp => {
            ["M/d/yy h:mm a", "", "yyyy/MM/dd HH:mm:ss", "yyyy-MM-dd HH:mm:ss", "yyyy-MM-dd"].into_iter().find_map(date)
        }
        Type::Binary => None,
        Type::None | Type::String => Some(text.to_owned().into()),
    }
}
