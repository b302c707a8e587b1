use bson::{Bson, Document};
use mongodb::Cursor;
use samovar_files::{StoredConverter, reject_row};
use samovar_remote::Waiter;
use samovar_runtime::{prelude::*, values::big_number_from_double};

use crate::{
    path::{self, Part},
    query::{self, Fields},
    server::{Collection, Server},
};

/// Reads the documents that a query or a pipeline finds, as JSON or as fields. Incoming fields are not passed on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MongoInput {
    #[serde(rename = ".")]
    server: Server,
    /// The query, perhaps as `$query` with `$orderby`; empty for all documents.
    json_query: String,
    /// The query is the stages of an aggregation.
    query_is_pipeline: bool,
    /// The server may spill those stages.
    allow_disk_use: bool,
    /// The projection of a query.
    #[schemars(extend("control" = Control::Field))]
    fields_name: String,
    /// It runs for each row, and `?{name}` stands for a field's value.
    execute_for_each_row: bool,
    /// Each document is one JSON text. On when the tag is missing.
    output_json: OnByDefault,
    /// The new field for a document's JSON text.
    #[schemars(extend("control" = Control::Field))]
    json_field_name: String,
    /// The new fields otherwise.
    #[serde(rename = "mongo_fields/mongo_field")]
    fields: Vec<MongoField>,
    /// The tags of the members to read. Not supported.
    #[serde(rename = "tag_sets/tag_set")]
    tag_sets: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MongoField {
    /// The field's name.
    #[schemars(extend("control" = Control::Field))]
    field_name: String,
    /// The value's place in the document, such as `$.a.b[0]`. With `[*]`, each item of that array or document gives a
    /// row.
    field_path: String,
    /// The field's type.
    field_type: Type,
}

impl Declared for MongoInput {
    const ABOUT: About = About::new("MongoDbInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] = &[Server::NO_EFFECT[0], "mongo_fields/mongo_field/indexed_vals"];

    fn effects(&self) -> Vec<Effect> {
        let stores_result = ["$out", "$merge"].iter().any(|stage| self.json_query.contains(stage));
        Vec::from_iter((self.query_is_pipeline && stores_result).then_some(Effect::Other))
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        if self.gives_json() {
            flow.creates([&self.json_field_name]);
        } else {
            flow.creates(self.fields.iter().map(|field| &field.field_name));
        }
    }

    fn unsupported(&self) -> Vec<String> {
        self.server.unsupported().into_iter().chain((!self.tag_sets.is_empty()).then(|| "tag_sets".into())).collect()
    }
}

impl ExternalStep for MongoInput {
    type Opened = Collection;

    fn open(&self, cx: &Context) -> Result<Collection> {
        self.server.connect(None, cx)
    }

    fn layout(&self, cx: &Context, _: &Layout) -> Result<Option<Layout>> {
        let json = [Field::new(&self.json_field_name, Type::String)];
        let own = self
            .fields
            .iter()
            .map(|field| Field::new(cx.resolve(&field.field_name), field.field_type.or(Type::String)));
        Ok(Some(if self.gives_json() { json.into_iter().collect() } else { own.collect() }))
    }

    fn run(&self, collection: Collection, cx: &Context, io: &mut Io) -> Result<()> {
        let paths = Paths::new(if self.gives_json() { &[] } else { &self.fields }, cx)?;
        let read = |fields: Option<Fields>, io: &mut Io| {
            let mut cursor = self.find(&collection, fields, cx)?;
            let done = self.push_all(&mut cursor, &collection, &paths, cx, io);
            Waiter::release(cursor);
            done
        };
        if !self.execute_for_each_row {
            return read(None, io);
        }
        while let Some(batch) = io.read()? {
            for row in batch.rows() {
                read(Some(&|name| cx.text(row, name)), io).map_err(|error| error.at_row(row.index))?;
            }
        }
        Ok(())
    }
}

impl MongoInput {
    fn gives_json(&self) -> bool {
        self.output_json.is_on() || self.fields.is_empty()
    }

    fn find(&self, collection: &Collection, fields: Option<Fields>, cx: &Context) -> Result<Cursor<Document>> {
        let documents = |text: &str| {
            let values = query::parse(&cx.resolve(text), fields)?.into_iter();
            let values = values.flat_map(|value| if let Bson::Array(items) = value { items } else { vec![value] });
            values
                .map(|value| value.as_document().cloned().ok_or_else(|| Error::new("it is no JSON object")))
                .collect::<Result<Vec<_>>>()
        };
        let mut query = documents(&self.json_query).or_explain(|| "the query")?;
        if self.query_is_pipeline {
            return collection.on(collection.documents.aggregate(query).allow_disk_use(self.allow_disk_use));
        }
        if query.len() > 1 {
            return Err(Error::new("the query has several objects; say that it is a pipeline, or join them in $and"));
        }
        let query = query.pop().unwrap_or_default();
        let projection = documents(&self.fields_name).or_explain(|| "the projection")?.pop();
        let filter = query.get_document("$query").unwrap_or(&query);
        let order = query.get_document("$orderby").cloned();
        collection.on(collection
            .documents
            .find(filter.clone())
            .projection(projection.unwrap_or_default())
            .sort(order.unwrap_or_default()))
    }

    fn push_all(
        &self,
        cursor: &mut Cursor<Document>,
        collection: &Collection,
        paths: &Paths,
        cx: &Context,
        io: &mut Io,
    ) -> Result<()> {
        let mut converters: Vec<_> = io.output.layout().iter().map(StoredConverter::new).collect();
        while collection.on(cursor.advance())? {
            let document = Bson::Document(cursor.deserialize_current().map_err(Error::new)?);
            cx.counters().input.add(1);
            if self.gives_json() {
                io.push_row([document.into_relaxed_extjson().to_string().into()])?;
                continue;
            }
            for found in paths.rows(&document) {
                match found
                    .into_iter()
                    .zip(&mut converters)
                    .map(|(found, own)| value(found, own, cx))
                    .collect::<Result<Vec<_>>>()
                {
                    Ok(values) => io.push_row(values)?,
                    Err(error) => {
                        let id = document.as_document().and_then(|document| document.get("_id")).unwrap_or(&Bson::Null);
                        reject_row([], "MongoDbInput001", error.context(format_args!("document {id}")), cx, io.output)?
                    }
                }
            }
        }
        Ok(())
    }
}

struct Paths {
    /// The array or document whose items give the rows.
    expanded: Option<Vec<Part>>,
    /// For each field, whether its path starts at such an item, and the path.
    fields: Vec<(bool, Vec<Part>)>,
}

impl Paths {
    fn new(fields: &[MongoField], cx: &Context) -> Result<Self> {
        let mut paths = Self { expanded: None, fields: Vec::new() };
        for field in fields {
            let parts = path::parse(&cx.resolve(&field.field_path))?;
            match parts.split(|part| *part == Part::Each).collect::<Vec<_>>()[..] {
                [whole] => paths.fields.push((false, whole.into())),
                [outer, inner] if paths.expanded.get_or_insert_with(|| outer.into()) == outer => {
                    paths.fields.push((true, inner.into()))
                }
                _ => {
                    return Err(Error::new(format_args!(
                        "[{}] expands a second array; only one can be",
                        field.field_path
                    )));
                }
            }
        }
        Ok(paths)
    }

    /// A document with nothing to expand still gives a row.
    fn rows<'a>(&self, document: &'a Bson) -> Vec<Vec<Option<&'a Bson>>> {
        let items: Vec<_> = match self.expanded.as_ref().and_then(|parts| path::get(document, parts)) {
            Some(Bson::Array(items)) if !items.is_empty() => items.iter().collect(),
            Some(Bson::Document(members)) if !members.is_empty() => members.values().collect(),
            _ => vec![&Bson::Null],
        };
        let row = |item| {
            self.fields
                .iter()
                .map(|(is_inner, parts)| path::get(if *is_inner { item } else { document }, parts))
                .collect()
        };
        items.into_iter().map(row).collect()
    }
}

fn value(found: Option<&Bson>, converter: &mut StoredConverter, cx: &Context) -> Result<Value<'static>> {
    let field = converter.field();
    let own = match found.unwrap_or(&Bson::Null) {
        Bson::Null | Bson::Undefined => return Ok(Value::Null),
        Bson::String(text) => text.clone().into(),
        Bson::ObjectId(id) => id.to_hex().into(),
        Bson::Decimal128(number) => number.to_string().into(),
        Bson::Double(number) if field.kind == Type::String => samovar_runtime::values::java_double_text(*number).into(),
        // From a BigNumber a fraction is cut, as Kettle cuts it here, and not rounded.
        Bson::Double(number) if field.kind == Type::Integer => {
            big_number_from_double(*number).map_or(Value::Number(*number), Value::BigNumber)
        }
        Bson::Double(number) => Value::Number(*number),
        Bson::Int32(number) if field.kind != Type::String => Value::Integer((*number).into()),
        Bson::Int64(number) if field.kind != Type::String => Value::Integer(*number),
        Bson::Boolean(flag) if field.kind != Type::String => Value::Boolean(*flag),
        Bson::DateTime(time) => Value::Date(time.timestamp_millis()),
        Bson::Binary(binary) => Value::Binary(binary.bytes.clone().into()),
        other => other.clone().into_relaxed_extjson().to_string().into(),
    };
    match (&own, field.kind) {
        _ if own.kind() == field.kind => Ok(own),
        (Value::String(text), Type::Integer | Type::Number | Type::BigNumber) => {
            let number = text.trim().parse();
            let number = number
                .map_err(|_| Error::new(format_args!("[{text}] is no number, for the field [{}]", field.name)))?;
            converter.convert(Value::BigNumber(number), cx)
        }
        _ => converter.convert(own, cx),
    }
}
