use bson::{Binary, Bson, DateTime, Document, doc, spec::BinarySubtype};
use mongodb::{
    IndexModel,
    options::{Acknowledgment, IndexOptions, WriteConcern},
};
use samovar_runtime::{
    prelude::*,
    values::{NANOS_PER_MILLI, big_number_text, split_nanos, utc_text},
};

use crate::{
    path::{self, Part},
    query,
    server::{Collection, Server, millis},
};

/// Inserts a document for each row, or updates those that it matches, and passes the rows on. Nulls are left out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MongoOutput {
    #[serde(rename = ".")]
    server: Server,
    /// The collection is emptied first.
    truncate: bool,
    /// The most documents in one insert; 100 by default.
    batch_insert_size: String,
    /// The row replaces the document that it matches.
    update: bool,
    /// A row that matches none is inserted.
    upsert: bool,
    /// Only the listed fields change, each by its operation.
    modifier_update: bool,
    /// The listed fields change in every document that matches.
    multi: bool,
    /// How many members must have a write: a number, `majority`, or a tag.
    write_concern: String,
    /// The milliseconds to wait for them.
    w_timeout: String,
    /// A write must be in the journal.
    journaled_writes: bool,
    /// What goes into a document; all fields when the list is empty.
    #[serde(rename = "mongo_fields/mongo_field")]
    fields: Vec<MongoField>,
    /// Indexes to make or drop once the rows are written.
    #[serde(rename = "mongo_indexes/mongo_index")]
    indexes: Vec<Index>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct MongoField {
    /// The incoming field.
    #[schemars(extend("control" = Control::Field))]
    incoming_field_name: String,
    /// The value's place in the document, such as `a.b[0]`.
    mongo_doc_path: String,
    /// The field's name is added to that path.
    #[serde(rename = "use_incoming_field_name_as_mongo_field_name")]
    adds_name: bool,
    /// The field's text is JSON.
    json_field: bool,
    /// A null is written.
    allow_null: bool,
    /// An update finds its documents by this field.
    update_match_field: bool,
    /// `$set`, `$inc`, `$push`, or `N/A` for none.
    modifier_update_operation: String,
    /// Whether the operation is for new documents, old ones, or both.
    modifier_policy: Policy,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Policy {
    #[default]
    #[serde(rename = "Insert&Update")]
    Both,
    Insert,
    Update,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Index {
    /// The index's fields, between commas, each with `:-1` if it descends.
    path_to_fields: String,
    /// The index is dropped, and not made.
    drop: bool,
    /// No two documents have the same values.
    unique: bool,
    /// Documents without the fields are left out.
    sparse: bool,
}

impl Declared for MongoOutput {
    const ABOUT: About = About::new("MongoDbOutput", Category::Output);
    const FORM: Form = Form::new().icon(Icon::File);
    // The driver retries a write itself where that cannot repeat it.
    const NO_EFFECT: &[&str] = &[Server::NO_EFFECT[0], "write_retries", "write_retry_delay"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_or_all(self.fields.iter().map(|field| &field.incoming_field_name));
    }

    fn unsupported(&self) -> Vec<String> {
        self.server.unsupported()
    }

    fn appends_to(&self) -> Option<String> {
        (!self.truncate && !self.updates()).then(|| self.server.collection.clone())
    }
}

impl ExternalStep for MongoOutput {
    type Opened = Collection;

    fn open(&self, cx: &Context) -> Result<Collection> {
        let members = cx.resolve(&self.write_concern);
        let mut concern = WriteConcern::default();
        // The driver always waits for one member, so that no failed write goes unseen.
        concern.w = (!members.is_empty())
            .then(|| members.parse().map_or(members.into(), |count: i32| Acknowledgment::Nodes(count.max(1) as u32)));
        concern.w_timeout = millis(&self.w_timeout, cx)?;
        concern.journal = self.journaled_writes.then_some(true);
        self.server.connect(Some(concern).filter(|concern| *concern != WriteConcern::default()), cx)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, collection: Collection, cx: &Context, io: &mut Io) -> Result<()> {
        let mut next = io.read()?;
        let documents = &collection.documents;
        if next.is_none() {
            return Ok(());
        }
        let columns = self.columns(io.input_layout(), cx)?;
        let size =
            cx.resolve_number("the batch size", &self.batch_insert_size)?.filter(|size| *size > 0).unwrap_or(100);
        if self.truncate {
            collection.on(documents.delete_many(Document::new())).or_explain(|| "cannot empty the collection")?;
        }
        let mode = match () {
            () if self.truncate => WriteMode::Clear,
            () if self.updates() => WriteMode::Update,
            () => WriteMode::Append,
        };
        let destination = cx.commits().to(Store::Table, documents.namespace(), mode);
        while let Some(batch) = next {
            let write = destination.begin();
            let mut inserts = Vec::new();
            let mut is_written = vec![true; batch.len()];
            for row in batch.rows() {
                match self.cells(&columns, row, cx) {
                    Ok(cells) => {
                        self.write(&collection, cells, &mut inserts, cx).map_err(|error| error.at_row(row.index))?
                    }
                    Err(error) => {
                        is_written[row.index] = false;
                        io.reject(&batch, vec![Rejection::new(row.index, "MongoDbOutput001", error)])?;
                    }
                }
            }
            for inserts in inserts.chunks(size as usize) {
                collection.on(documents.insert_many(inserts)).or_explain(|| "MongoDB refuses a document")?;
                cx.counters().output.add(inserts.len());
            }
            write.settle(is_written.iter().filter(|is_written| **is_written).count() as u64);
            io.push(batch.filter_by(|row| is_written[row]))?;
            next = io.read()?;
        }
        self.indexes.iter().try_for_each(|index| index.apply(&collection, cx))
    }
}

struct Column {
    field: MongoField,
    index: usize,
    path: Vec<Part>,
}

/// The columns that have a value in one row.
type Cells<'a> = Vec<(&'a Column, Bson)>;

impl MongoOutput {
    /// Files from before the `update` tag say it with the other two.
    fn updates(&self) -> bool {
        self.update || self.upsert || self.multi
    }

    fn columns(&self, input: &Layout, cx: &Context) -> Result<Vec<Column>> {
        if self.updates() && !self.fields.iter().any(|field| field.update_match_field) {
            return Err(Error::new("an update needs a field to match documents by"));
        }
        let all = input.iter().map(|own| MongoField {
            incoming_field_name: own.name.clone(),
            adds_name: true,
            ..MongoField::default()
        });
        let column = |field: MongoField| {
            let name = cx.resolve(&field.incoming_field_name);
            let mut path = path::parse(&cx.resolve(&field.mongo_doc_path))?;
            let index = input.index(&name)?;
            path.extend(field.adds_name.then_some(Part::Key(name)));
            Ok(Column { field, index, path })
        };
        self.fields.iter().cloned().chain(all.filter(|_| self.fields.is_empty())).map(column).collect()
    }

    fn cells<'a>(&self, columns: &'a [Column], row: Row, cx: &Context) -> Result<Cells<'a>> {
        let mut cells = Vec::new();
        for column in columns {
            let value = column.value(row, cx)?;
            if column.field.allow_null || value != Bson::Null {
                cells.push((column, value));
            } else if self.updates() && column.field.update_match_field {
                let error = Error::new(format_args!("field [{}]", column.field.incoming_field_name));
                cx.refuse(&departures::NULL_MATCH_FIELD, error)?;
            }
        }
        Ok(cells)
    }

    fn write(&self, collection: &Collection, cells: Cells, inserts: &mut Vec<Document>, cx: &Context) -> Result<()> {
        if !self.updates() {
            inserts.extend(document(cells)?);
            return Ok(());
        }
        let filter = filter(&cells);
        let documents = &collection.documents;
        if filter.is_empty() {
            let is_null = !cells.iter().any(|(column, _)| column.field.update_match_field);
            return if is_null { Ok(()) } else { Err(Error::new("the query to match by is empty")) };
        }
        if self.modifier_update {
            let is_new =
                || Ok(collection.on(documents.find_one(filter.clone()).projection(doc! {"_id": 1}))?.is_none());
            let changes = changes(cells, is_new)?;
            match self.multi {
                _ if changes.is_empty() => return Ok(()),
                true => collection.on(documents.update_many(filter, changes).upsert(self.upsert))?,
                false => collection.on(documents.update_one(filter, changes).upsert(self.upsert))?,
            };
        } else if let Some(document) = document(cells)? {
            collection.on(documents.replace_one(filter, document).upsert(self.upsert))?;
        }
        cx.counters().output.add(1);
        Ok(())
    }
}

impl Column {
    fn value(&self, row: Row, cx: &Context) -> Result<Bson> {
        Ok(match row.get(self.index) {
            Value::Null => Bson::Null,
            Value::String(text) if self.field.json_field => {
                let values = query::parse(&text, None)
                    .or_explain(|| format!("the field [{}]", self.field.incoming_field_name))?;
                if values.len() > 1 { values.into() } else { values.into_iter().next().unwrap_or(Bson::Null) }
            }
            Value::String(text) => text.into_owned().into(),
            Value::Integer(number) => number.into(),
            Value::Number(number) => number.into(),
            Value::BigNumber(number) => big_number_text(&number).into(),
            Value::Boolean(flag) => flag.into(),
            Value::Date(millis) => DateTime::from_millis(millis).into(),
            Value::Timestamp(nanos) => {
                if nanos % NANOS_PER_MILLI != 0 {
                    let name = &self.field.incoming_field_name;
                    let error = Error::new(format_args!(
                        "field [{name}] has {}, and MongoDB keeps milliseconds",
                        utc_text(nanos)
                    ));
                    cx.refuse(&departures::DIGITS_NOT_STORED, error)?;
                }
                DateTime::from_millis(split_nanos(nanos).0).into()
            }
            Value::Binary(bytes) => Binary { subtype: BinarySubtype::Generic, bytes: bytes.into() }.into(),
        })
    }
}

/// None when no field has a value.
fn document(cells: Cells) -> Result<Option<Document>> {
    let mut whole = Bson::Null;
    for (column, value) in cells {
        path::set(&mut whole, &column.path, value)?;
    }
    match whole {
        Bson::Null => Ok(None),
        Bson::Document(document) => Ok(Some(document)),
        _ => Err(Error::new("the row makes no document; give each field a path, or use its name")),
    }
}

/// A JSON field without a path is the query itself.
fn filter(cells: &Cells) -> Document {
    let mut filter = Document::new();
    for (column, value) in cells.iter().filter(|(column, _)| column.field.update_match_field) {
        match value {
            Bson::Document(query) if column.path.is_empty() => filter.extend(query.clone()),
            _ => _ = filter.insert(path::dotted(&column.path), value.clone()),
        }
    }
    filter
}

/// Fields below one array make one value together: the item to push, or the whole array to set.
fn changes(mut cells: Cells, is_new: impl Fn() -> Result<bool>) -> Result<Document> {
    cells.retain(|(column, _)| {
        !column.field.update_match_field && column.field.modifier_update_operation.starts_with('$')
    });
    if cells.iter().any(|(column, _)| column.field.modifier_policy != Policy::Both) {
        let other = if is_new()? { Policy::Update } else { Policy::Insert };
        cells.retain(|(column, _)| column.field.modifier_policy != other);
    }
    let mut changes = Bson::Document(Document::new());
    for (Column { field, path, .. }, value) in cells {
        let operation = &field.modifier_update_operation;
        let array = path.iter().position(|part| !matches!(part, Part::Key(_)));
        let (outer, inner) = match (&**operation, array) {
            ("$push", Some(at)) => (&path[..at], &path[at + 1..]),
            ("$set", Some(at)) => path.split_at(at),
            _ => (&path[..], &[][..]),
        };
        path::set(
            &mut changes,
            &[&[Part::Key(operation.clone()), Part::Key(path::dotted(outer))], inner].concat(),
            value,
        )?;
    }
    Ok(changes.as_document().cloned().unwrap_or_default())
}

impl Index {
    fn apply(&self, collection: &Collection, cx: &Context) -> Result<()> {
        let named = cx.resolve(&self.path_to_fields);
        let mut keys = Document::new();
        for key in named.split(',') {
            let (name, direction) = key.split_once(':').unwrap_or((key, "1"));
            keys.insert(path::dotted(&path::parse(name.trim())?), if direction.trim() == "-1" { -1 } else { 1 });
        }
        let done = if self.drop {
            let name: Vec<_> = keys.iter().map(|(name, direction)| format!("{name}_{direction}")).collect();
            collection.on(collection.documents.drop_index(name.join("_")))
        } else {
            let options =
                IndexOptions::builder().unique(self.unique.then_some(true)).sparse(self.sparse.then_some(true));
            collection
                .on(collection
                    .documents
                    .create_index(IndexModel::builder().keys(keys).options(options.build()).build()))
                .map(drop)
        };
        done.or_explain(|| format!("the index on [{named}]"))
    }
}
