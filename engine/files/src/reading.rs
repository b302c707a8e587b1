//! The frame of a step that makes rows from whole files, or from texts in a field.

use std::borrow::Cow;

use samovar_operators::FieldOptions;
use samovar_runtime::{files::Location, prelude::*, values::Charset};

use crate::{FactFields, FileList};

/// A field that is read from a file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RepeatField {
    #[serde(rename = ".")]
    pub options: FieldOptions,
    /// Where the value is empty, the row before gives it.
    pub repeat: bool,
}

impl RepeatField {
    /// The column and the field, for a file whose columns go by their fields' names.
    pub fn column(&self) -> (&str, &str) {
        (&self.options.name, &self.options.name)
    }
}

/// The files that a step reads, and what it adds to their rows.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Extras {
    #[serde(rename = ".")]
    files: FileList,
    /// The file's name is added.
    #[schemars(extend("inject" = "FILE_NAME_OUTPUT", "group" = Group::AddedFields))]
    include: bool,
    /// The new field for the file's name.
    #[schemars(extend("inject" = "FILE_NAME_FIELDNAME"))]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "include"))]
    include_field: String,
    /// The row's number is added.
    #[schemars(extend("inject" = "ROW_NUMBER_OUTPUT", "group" = Group::AddedFields))]
    rownum: bool,
    /// The new field for the row's number.
    #[schemars(extend("inject" = "ROW_NUMBER_FIELDNAME"))]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "rownum"))]
    rownum_field: String,
    /// The most rows to make; 0 for all.
    #[schemars(extend("inject" = "ROW_LIMIT"))]
    pub limit: i64,
    /// The files are added to the result.
    #[serde(alias = "isaddresult")]
    #[schemars(extend("inject" = "ADD_RESULT_FILE"))]
    addresultfile: bool,
    /// Files of no bytes are passed over.
    #[serde(rename = "IsIgnoreEmptyFile")]
    #[schemars(extend("inject" = "IGNORE_EMPTY_FILE"))]
    skips_empty: bool,
    #[serde(rename = "./.")]
    facts: FactFields,
}

impl Extras {
    fn adds_name(&self) -> bool {
        self.include && !self.include_field.is_empty()
    }

    fn adds_number(&self) -> bool {
        self.rownum && !self.rownum_field.is_empty()
    }

    pub fn distribution<'a>(
        &self,
        mut fields: impl Iterator<Item = &'a RepeatField>,
        input: MainInput,
    ) -> Distribution {
        let counts_rows = self.rownum || self.limit != 0 || fields.any(|field| field.repeat);
        Distribution::of_file_reader(counts_rows, input)
    }

    /// The step reads `columns`, each with its new field, from its files or from what `source_field` holds or names.
    pub fn trace<'a>(
        &self,
        source_field: Option<&String>,
        columns: impl Iterator<Item = (&'a str, &'a str)>,
        flow: &mut Dataflow,
    ) {
        if let Some(source) = source_field {
            for (_, field) in columns {
                flow.adds(field, [source]);
            }
        } else {
            let files = self.files.dataset();
            flow.drops_all();
            flow.reads(&files);
            for (column, field) in columns {
                flow.reads_column(&files, column, field);
            }
        }
        flow.creates_if(self.include, &self.include_field);
        flow.creates_if(self.rownum, &self.rownum_field);
        self.facts.trace(flow);
    }
}

/// Where a step's documents come from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// The step's table of files, and whether that may find none.
    List { may_be_empty: bool },
    /// The files that this field names.
    Names(&'a str),
    /// The texts in this field.
    Texts(&'a str),
}

impl<'a> Origin<'a> {
    pub fn new(is_in_field: bool, is_file: bool, field: &'a str, may_be_empty: bool) -> Self {
        match (is_in_field, is_file) {
            (false, _) => Self::List { may_be_empty },
            (true, true) => Self::Names(field),
            (true, false) => Self::Texts(field),
        }
    }
}

/// One document.
pub enum Source<'a> {
    File(&'a Location),
    /// None for a null.
    Text(Option<&'a str>),
}

impl Source<'_> {
    /// Names the file in an error or a warning.
    pub fn blame(&self, error: Error) -> Error {
        match self {
            Self::File(file) if !error.is_stopped() && !error.message().contains(&format!("[{file}]")) => {
                error.context(format_args!("[{file}]"))
            }
            _ => error,
        }
    }

    /// The whole text. A byte order mark overrules `charset`, and bytes that do not fit it are refused.
    pub fn text(&self, charset: Charset, cx: &Context) -> Result<Cow<'_, str>> {
        match self {
            Self::Text(text) => Ok(text.unwrap_or_default().into()),
            Self::File(file) => decode(&file.read()?, charset, file, cx).map(Into::into),
        }
    }
}

pub fn decode(bytes: &[u8], charset: Charset, file: &Location, cx: &Context) -> Result<String> {
    let (charset, mark) = Charset::of_mark(bytes).unwrap_or((charset, 0));
    let (text, is_damaged) = charset.decode_checked(&bytes[mark..]);
    if is_damaged {
        let line = text.split('\u{fffd}').next().unwrap_or_default().split('\n').count();
        let name = charset.name();
        cx.refuse(&departures::UNDECODABLE_BYTES, Error::new(format_args!("[{file}] line {line}, read as {name}")))?;
    }
    Ok(text.into_owned())
}

/// A step's settings, as the frame needs them.
pub struct Reading<'a> {
    pub extras: &'a Extras,
    pub origin: Origin<'a>,
    /// The step's own fields, each with whether it repeats.
    pub fields: Vec<(Field, bool)>,
    /// Its fields that follow the row's number.
    pub late_fields: Vec<Field>,
    pub removes_source: bool,
    /// The most rows; 0 for all.
    pub limit: i64,
    /// Kettle's code for a rejected row.
    pub code: &'static str,
}

impl<'a> Reading<'a> {
    pub fn new<'f>(
        extras: &'a Extras,
        origin: Origin<'a>,
        fields: impl Iterator<Item = &'f RepeatField>,
        code: &'static str,
        cx: &Context,
    ) -> Self {
        let fields =
            fields.map(|own| (own.options.field().renamed(cx.resolve(&own.options.name)), own.repeat)).collect();
        Self { extras, origin, fields, late_fields: Vec::new(), removes_source: false, limit: extras.limit, code }
    }

    /// The listed files; none when a field gives the documents.
    pub fn files(&self, cx: &Context) -> Result<Vec<Location>> {
        let Origin::List { may_be_empty } = self.origin else { return Ok(Vec::new()) };
        let files = self.extras.files.find(cx)?.complete()?;
        if files.is_empty() && !may_be_empty {
            return Err(Error::new("none of the step's files is found"));
        }
        Ok(files)
    }

    /// One for each of the step's own fields.
    pub fn parsers(&self, cx: &Context) -> Result<Vec<Parser>> {
        self.fields.iter().map(|(field, _)| Ok(Parser::new(field, cx.conventions())?)).collect()
    }

    /// The input's columns that stay.
    fn passed(&self, input: &Layout) -> Vec<usize> {
        let (Origin::Names(field) | Origin::Texts(field)) = self.origin else { return Vec::new() };
        let removed = input.find(field).filter(|_| self.removes_source);
        (0..input.len()).filter(|index| Some(*index) != removed).collect()
    }

    pub fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        let Extras { include_field, rownum_field, facts, .. } = self.extras;
        let name =
            self.extras.adds_name().then(|| Field::new(cx.resolve(include_field), Type::String).with_size(250, -1));
        let number =
            self.extras.adds_number().then(|| Field::new(cx.resolve(rownum_field), Type::Integer).with_size(10, 0));
        let own = self
            .fields
            .iter()
            .map(|(field, _)| field.clone())
            .chain(name)
            .chain(number)
            .chain(self.late_fields.clone());
        Ok(Some(input.select(&self.passed(input)).with(own.chain(facts.fields(cx)))))
    }

    /// Gives each document to `read`. One that fails rejects the row that it came from.
    pub fn run(
        &self,
        files: &[Location],
        cx: &Context,
        io: &mut Io,
        mut read: impl FnMut(&Source, &mut Rows) -> Result<()>,
    ) -> Result<()> {
        let passed = self.passed(io.input_layout());
        let mut state = State { previous: vec![Value::Null; self.fields.len()], count: 0, number: 0 };
        let mut take = |source: Source, row: Option<Row>, io: &mut Io| {
            let file = if let Source::File(file) = source { Some(file) } else { None };
            let passed = row.into_iter().flat_map(|row| passed.iter().map(move |&index| row.get(index))).collect();
            let name = file.map(Location::to_string).into();
            let facts = self.extras.facts.values(file);
            let mut rows = Rows { reading: self, state: &mut state, passed, name, facts, cx, output: io.output };
            let Some(file) = file else { return if rows.is_full() { Ok(()) } else { read(&source, &mut rows) } };
            if rows.is_full() || !self.admits(file, cx) {
                return Ok(());
            }
            read(&source, &mut rows).map_err(|error| source.blame(error))
        };
        match self.origin {
            Origin::List { .. } => cx.own_part(files).iter().try_for_each(|file| take(Source::File(file), None, io)),
            Origin::Texts(field) => {
                each_name(field, self.code, cx, io, |text, row, io| take(Source::Text(text), Some(row), io))
            }
            Origin::Names(field) => each_name(field, self.code, cx, io, |name, row, io| {
                take(Source::File(&cx.locate_input(name.unwrap_or_default())?), Some(row), io)
            }),
        }
    }

    fn admits(&self, file: &Location, cx: &Context) -> bool {
        if self.extras.skips_empty && file.facts().is_some_and(|facts| facts.size == 0) {
            cx.log().basic(format_args!("The empty file [{file}] is passed over"));
            return false;
        }
        if self.extras.addresultfile {
            cx.add_result_file(file.path());
        }
        true
    }
}

/// Gives `work` each row of the input with the text of one field. An error rejects the row under `code`.
pub fn each_name(
    field: &str,
    code: &str,
    cx: &Context,
    io: &mut Io,
    work: impl FnMut(Option<&str>, Row, &mut Io) -> Result<()>,
) -> Result<()> {
    each_name_blaming(field, code, None, cx, io, work)
}

/// Like [`each_name`], for a step whose rejected rows name a field as the faulty one.
pub fn each_name_blaming(
    field: &str,
    code: &str,
    blamed: Option<&str>,
    cx: &Context,
    io: &mut Io,
    mut work: impl FnMut(Option<&str>, Row, &mut Io) -> Result<()>,
) -> Result<()> {
    while let Some(batch) = io.read()? {
        let index = batch.layout().index(&cx.resolve(field))?;
        let formatter = Formatter::new(&batch.layout()[index], cx.conventions())?;
        for row in batch.rows() {
            cx.stop().check()?;
            match work(formatter.cow(&row.get(index)).as_deref(), row, io) {
                Err(error) if !error.is_stopped() => {
                    let mut rejection = Rejection::new(row.index, code, error.message());
                    if let Some(name) = blamed {
                        rejection = rejection.in_field(name);
                    }
                    io.reject(&batch, vec![rejection])?
                }
                other => other?,
            }
        }
    }
    Ok(())
}

/// Passes each row on with the values that `work` gives for it, or rejects it: for a step that waits on something
/// outside for each row.
pub fn each_row(
    code: &str,
    cx: &Context,
    io: &mut Io,
    mut work: impl FnMut(Row) -> Result<Vec<Value<'static>>>,
) -> Result<()> {
    while let Some(batch) = io.read()? {
        for row in batch.rows() {
            cx.stop().check()?;
            match work(row) {
                Ok(added) => io.push_row(row.values().chain(added)).and_then(|()| io.output.flush())?,
                Err(error) if error.is_stopped() => return Err(error),
                Err(error) => io.reject(&batch, vec![Rejection::new(row.index, code, error.message())])?,
            }
        }
    }
    Ok(())
}

/// Sends a row that a step was making to the error hop. Without one it is an error.
pub fn reject_row<'a>(
    values: impl IntoIterator<Item = Value<'a>>,
    code: &str,
    error: Error,
    cx: &Context,
    output: &mut samovar_runtime::Output,
) -> Result<()> {
    if !cx.has_error_hop() {
        return Err(error);
    }
    let row = Batch::from_rows(&output.layout(), [values]);
    output.reject(&row, vec![Rejection::new(0, code, error)])
}

struct State {
    previous: Vec<Value<'static>>,
    count: i64,
    number: i64,
}

/// Takes the rows of one document.
pub struct Rows<'a> {
    reading: &'a Reading<'a>,
    state: &'a mut State,
    passed: Vec<Value<'a>>,
    name: Value<'static>,
    facts: Vec<Value<'static>>,
    cx: &'a Context,
    output: &'a mut samovar_runtime::Output,
}

impl Rows<'_> {
    /// Whether the step's limit is reached, so that reading on is of no use.
    pub fn is_full(&self) -> bool {
        (1..=self.state.count).contains(&self.reading.limit)
    }

    /// Sends a row with these of the step's own fields to the error hop. Without one it is an error.
    pub fn reject(&mut self, values: &[Value], error: Error) -> Result<()> {
        reject_row(
            self.passed.iter().chain(values).map(Value::borrowed),
            self.reading.code,
            error,
            self.cx,
            self.output,
        )
    }

    /// The next row gets this number.
    pub fn renumber(&mut self, next: i64) {
        self.state.number = next - 1;
    }

    /// Adds a row of the step's own fields and then its late ones, unless the limit is reached.
    pub fn push(&mut self, mut values: Vec<Value>) -> Result<()> {
        if self.is_full() {
            return Ok(());
        }
        let Reading { fields, extras, .. } = self.reading;
        let state = &mut *self.state;
        for ((value, previous), _) in
            values.iter_mut().zip(&mut state.previous).zip(fields).filter(|(_, field)| field.1)
        {
            match value.is_null() || value.as_str() == Some("") {
                true if state.count > 0 => *value = previous.clone(),
                _ => *previous = value.clone().into_owned(),
            }
        }
        state.count += 1;
        state.number += 1;
        self.cx.counters().input.add(1);
        let (own, late) = values.split_at(fields.len());
        let name = extras.adds_name().then(|| self.name.borrowed());
        let number = extras.adds_number().then(|| state.number.into());
        let start = self.passed.iter().chain(own);
        let end = late.iter().chain(&self.facts);
        self.output.push_row(start.map(Value::borrowed).chain(name).chain(number).chain(end.map(Value::borrowed)))
    }
}
