use samovar_files::{Extras, Location, Origin, Reading, RepeatField, Rows, Source};
use samovar_runtime::{FileFormat, prelude::*, values::Charset};

use crate::{
    parse::{Ahead, Values},
    path::{Found, Path},
    tree::{Json, reserve},
    value_reader::{ValueReader, push_or_reject},
};

/// Makes rows of what paths find in JSON files or texts: the first finds of all paths are the first row, and so on.
/// A file is read whole, in UTF-8, and may have up to 1 GiB. It may have one object on each line.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct JsonInput {
    #[serde(rename = ".")]
    extras: Extras,
    /// The incoming rows bring the JSON instead.
    #[serde(rename = "IsInFields")]
    #[schemars(extend("inject" = "SOURCE_IN_FIELD"))]
    is_in_field: bool,
    /// The field with the JSON.
    #[schemars(extend("inject" = "SOURCE_FIELD_NAME", "control" = Control::Field))]
    value_field: String,
    /// The source field names a file.
    #[serde(rename = "IsAFile")]
    #[schemars(extend("inject" = "SOURCE_FIELD_IS_FILENAME"))]
    is_file: bool,
    /// The source field holds a web address.
    #[schemars(extend("inject" = "READ_SOURCE_AS_URL"))]
    readurl: bool,
    /// The source field is removed.
    #[schemars(extend("inject" = "REMOVE_SOURCE_FIELDS"))]
    remove_source_field: bool,
    /// Finding no file is no error.
    #[schemars(extend("inject" = "DO_NOT_FAIL_IF_NO_FILE"))]
    do_not_fail_if_no_file: bool,
    /// A path that finds nothing, or only nulls, is no error.
    #[schemars(extend("inject" = "IGNORE_MISSING_PATH", "start" = "Y"))]
    ignore_missing_path: bool,
    /// A missing last member of a path is null, and not left out. On when the tag is missing.
    #[schemars(extend("start" = "Y"))]
    default_path_leaf_to_null: OnByDefault,
    /// Rows of only nulls are kept.
    include_nulls: bool,
    /// The new fields.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "FIELD_NAME", "path": "FIELD_PATH", "type": "FIELD_TYPE", "format": "FIELD_FORMAT",
        "currency": "FIELD_CURRENCY", "decimal": "FIELD_DECIMAL", "group": "FIELD_GROUP", "length": "FIELD_LENGTH",
        "precision": "FIELD_PRECISION", "trim_type": "FIELD_TRIM_TYPE", "repeat": "FIELD_REPEAT",
    }))]
    fields: Vec<PathField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PathField {
    #[serde(rename = ".")]
    pub field: RepeatField,
    /// Where its values are.
    pub path: String,
}

impl Declared for JsonInput {
    const ABOUT: About = About::new("JsonInput", Category::Input);
    const FORM: Form = Form::new()
        .icon(Icon::Braces)
        .pages(&[
            Page::new("source", &["file", "IsInFields", "valueField", "IsAFile", "removeSourceField"]),
            Page::new(
                "fields",
                &["fields/field/name", "fields/field/path", "fields/field/type", "fields/field/format"],
            ),
        ])
        .reads(FileFormat::Json);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        self.extras.distribution(self.fields.iter().map(|own| &own.field), input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops((self.is_in_field && self.remove_source_field).then_some(&self.value_field));
        let columns = self.fields.iter().map(|own| own.field.column());
        self.extras.trace(self.is_in_field.then_some(&self.value_field), columns, flow);
    }
}

impl ExternalStep for JsonInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        self.reading(cx).files(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let reading = self.reading(cx);
        let paths = self.fields.iter().map(|own| Path::new(&cx.variables().resolve_names(&own.path)));
        let mut extractor = Extractor {
            step: self,
            cx,
            paths: paths.collect::<Result<_>>()?,
            readers: ValueReader::all(&reading, cx)?,
        };
        reading.run(&files, cx, io, |source, rows| extractor.read(source, rows))
    }
}

impl JsonInput {
    fn reading(&self, cx: &Context) -> Reading<'_> {
        let origin =
            Origin::new(self.is_in_field, self.is_file || self.readurl, &self.value_field, self.do_not_fail_if_no_file);
        let reading = Reading::new(&self.extras, origin, self.fields.iter().map(|own| &own.field), "JsonInput001", cx);
        Reading { removes_source: self.remove_source_field, ..reading }
    }
}

struct Extractor<'a> {
    step: &'a JsonInput,
    cx: &'a Context,
    paths: Vec<Path>,
    readers: Vec<ValueReader>,
}

impl Extractor<'_> {
    fn read(&mut self, source: &Source, rows: &mut Rows) -> Result<()> {
        let text = source.text(Charset::UTF_8, self.cx)?;
        if text.is_empty() && matches!(source, Source::File(_)) {
            return Err(Error::new("the file is empty; turn on the option that ignores empty files"));
        }
        let _tree = reserve(&text, self.cx.memory())?;
        let documents = self.documents(&text, source)?;
        let documents = self.fitted(documents, source);
        if let [only] = &documents[..] {
            return self.push(only, source, rows);
        }
        for (document, number) in documents.iter().zip(1..) {
            self.push(document, source, rows).or_explain(|| format!("document {number}"))?;
        }
        Ok(())
    }

    /// Takes an array apart or makes one, if the paths find something only then.
    fn fitted<'t>(&self, documents: Vec<Json<'t>>, source: &Source) -> Vec<Json<'t>> {
        let is_array = matches!(documents[0], Json::Array(_));
        if self.paths.iter().any(|path| path.starts_with_name() != is_array) || self.finds_anything(&documents[0]) {
            return documents;
        }
        let wants_kettles = || self.cx.accepts(&departures::JSON_SHAPE, source.blame(Error::new("the paths")));
        if is_array {
            if !documents[0].children().any(|item| self.finds_anything(item)) || wants_kettles() {
                return documents;
            }
            return documents.into_iter().flat_map(Json::into_items).collect();
        }
        let is_single = documents.len() == 1;
        let array = Json::Array(documents);
        if !self.finds_anything(&array) || (is_single && wants_kettles()) { array.into_items() } else { vec![array] }
    }

    /// The values of a text; at least one.
    fn documents<'t>(&self, text: &'t str, source: &Source) -> Result<Vec<Json<'t>>> {
        let mut values = Values::new(text);
        let mut documents = Vec::new();
        loop {
            match values.ahead() {
                Ahead::Nothing => break,
                Ahead::Json
                    if documents.len() == 1
                        && self.cx.accepts(&departures::JSON_LINES, source.blame(values.quote())) =>
                {
                    break;
                }
                Ahead::Json => documents.push(values.read()?),
                Ahead::OtherText => {
                    self.cx.refuse(&departures::NOT_JSON, source.blame(values.quote()))?;
                    if documents.is_empty() {
                        documents.push(Json::String(text.into()));
                    }
                    break;
                }
            }
        }
        if documents.is_empty() {
            documents.push(Json::Null);
        }
        Ok(documents)
    }

    /// A path that fails counts as finding, so that it is followed again and reports its error.
    fn finds_anything(&self, root: &Json) -> bool {
        self.paths.iter().any(|path| !path.find(root, false).is_ok_and(|found| found.values.is_empty()))
    }

    /// A document in which nothing is found still gives a row.
    fn push(&mut self, root: &Json, source: &Source, rows: &mut Rows) -> Result<()> {
        let fills_leaves = self.step.default_path_leaf_to_null.is_on();
        let columns: Vec<_> = self.paths.iter().map(|path| path.find(root, fills_leaves)).collect::<Result<_>>()?;
        let count = self.count(&columns)?;
        self.check_keys(&columns, source)?;
        self.check_items(&columns, source)?;
        for row in 0..count.max(1) {
            let cells = columns.iter().map(|found| found.values.get(row).map_or(&Json::Null, |json| json));
            let is_kept = count <= 1 || self.step.include_nulls || cells.clone().any(|json| *json != Json::Null);
            if is_kept && !rows.is_full() {
                let values = cells.zip(&mut self.readers).map(|(json, reader)| reader.read(json, self.cx));
                push_or_reject(values, || format!("value {} of the paths", row + 1), source, rows)?;
            }
        }
        Ok(())
    }

    /// How many values each path found, of those that found any.
    fn count(&self, columns: &[Found]) -> Result<usize> {
        let mut first = None;
        for (PathField { path, .. }, Found { values, .. }) in self.step.fields.iter().zip(columns) {
            if !self.step.ignore_missing_path && values.iter().all(|json| **json == Json::Null) {
                return Err(Error::new(format_args!(
                    "the path [{path}] finds no value; mend it, or turn on the option that ignores missing paths"
                )));
            }
            if values.is_empty() {
                continue;
            }
            let (first_path, expected) = *first.get_or_insert((path, values.len()));
            if values.len() != expected {
                return Err(Error::new(format_args!(
                    "the path [{path}] finds {} values and [{first_path}] finds {expected}; all must find as many",
                    values.len()
                )));
            }
        }
        Ok(first.map_or(0, |(_, count)| count))
    }

    fn check_keys(&self, columns: &[Found], source: &Source) -> Result<()> {
        let Some(key) = columns.iter().find_map(|found| found.repeated_key.as_ref()) else { return Ok(()) };
        self.cx.refuse(&departures::REPEATED_KEY, source.blame(Error::new(format_args!("the key [{key}]"))))
    }

    /// Paths through the same array must have found their values in the same items of it.
    fn check_items(&self, columns: &[Found], source: &Source) -> Result<()> {
        for (own, path) in self.paths.iter().enumerate().filter(|(_, path)| !path.items.is_empty()) {
            let is_alike = |other: &usize| self.paths[*other].items == path.items && !columns[*other].items.is_empty();
            let Some(other) = (0..own).find(is_alike) else { continue };
            if columns[own].items.iter().zip(&columns[other].items).any(|(one, another)| !std::ptr::eq(*one, *another))
            {
                let fields = &self.step.fields;
                let error = Error::new(format_args!("the paths [{}] and [{}]", fields[other].path, fields[own].path));
                return self.cx.refuse(&departures::MISALIGNED_PATHS, source.blame(error));
            }
        }
        Ok(())
    }
}
