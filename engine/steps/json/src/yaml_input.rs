use samovar_files::{Extras, Location, Origin, Reading};
use samovar_runtime::{
    prelude::*,
    values::{Charset, jiff},
};

use crate::{
    json_input::PathField,
    tree::Json,
    value_reader::{ValueReader, push_or_reject},
    yaml::{list_text, load, map_text},
};

/// Makes a row of each document of a YAML file, or of each item if the document is a list. A field's path is a key;
/// a map or a list below it is given as YAML, which another such step can read.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct YamlInput {
    #[serde(rename = ".")]
    extras: Extras,
    /// The incoming rows bring the YAML instead.
    #[serde(rename = "IsInFields")]
    is_in_field: bool,
    /// The field with the YAML.
    #[serde(rename = "YamlField")]
    #[schemars(extend("control" = Control::Field))]
    source_field: String,
    /// The source field names a file.
    #[serde(rename = "IsAFile")]
    is_file: bool,
    /// Finding no file is no error.
    #[serde(rename = "doNotFailIfNoFile")]
    may_be_empty: bool,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<PathField>,
}

impl Declared for YamlInput {
    const ABOUT: About = About::new("YamlInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Braces);
    const NO_EFFECT: &[&str] = &["encoding", "validating"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        self.extras.distribution(self.fields.iter().map(|own| &own.field), input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        let columns = self.fields.iter().map(|own| own.field.column());
        self.extras.trace(self.is_in_field.then_some(&self.source_field), columns, flow);
    }
}

impl YamlInput {
    fn reading(&self, cx: &Context) -> Reading<'_> {
        let origin = Origin::new(self.is_in_field, self.is_file, &self.source_field, self.may_be_empty);
        Reading::new(&self.extras, origin, self.fields.iter().map(|own| &own.field), "YamlInput001", cx)
    }
}

impl ExternalStep for YamlInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        self.reading(cx).files(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let reading = self.reading(cx);
        let mut readers = ValueReader::all(&reading, cx)?;
        let keys: Vec<_> = self.fields.iter().map(|own| cx.resolve(&own.path)).collect();
        reading.run(&files, cx, io, |source, rows| {
            let documents = load(&source.text(Charset::UTF_8, cx)?)?;
            let is_listed = matches!(documents.last(), Some(Json::Array(items)) if items.len() > 1);
            let items = documents.iter().flat_map(|document| {
                if let Json::Array(items) = document { items } else { std::slice::from_ref(document) }
            });
            for (item, number) in items.filter(|item| **item != Json::Null).zip(1..) {
                let is_whole =
                    |key: &str| key.is_empty() || !matches!(item, Json::Object(_)) || (is_listed && keys.len() == 1);
                let values = keys.iter().zip(&mut readers).map(|(key, reader)| match item.member_and_rival(key) {
                    Some((member, has_rival)) => {
                        if has_rival {
                            cx.refuse(&departures::REPEATED_KEY, Error::new(format_args!("the key [{key}]")))?;
                        }
                        value(member, reader, cx)
                    }
                    None => value(if is_whole(key) { item } else { &Json::Null }, reader, cx),
                });
                push_or_reject(values, || format!("item {number}"), source, rows)?;
            }
            Ok(())
        })
    }
}

/// YAML's own dates need no format, and are in UTC unless they say otherwise.
fn value(json: &Json, reader: &mut ValueReader, cx: &Context) -> Result<Value<'static>> {
    let local =
        |text: &str| text.parse::<jiff::civil::DateTime>().and_then(|time| jiff::tz::TimeZone::UTC.to_timestamp(time));
    match json
        .text()
        .filter(|_| reader.kind() == Type::Date)
        .and_then(|text| text.parse().or_else(|_| local(&text)).ok())
    {
        Some(instant) => Ok(Value::Date(jiff::Timestamp::as_millisecond(instant))),
        None if matches!(json, Json::Array(_)) => reader.read(&Json::String(list_text(json).into()), cx),
        None if matches!(json, Json::Object(_)) => reader.read(&Json::String(map_text(json).into()), cx),
        None => reader.read(json, cx),
    }
}
