//! What a step or entry does with tables, files and fields, as a list of operations that lineage replays.
//!
//! Names are as the options have them. An empty name stands for nothing, so a step need not test for one.

/// Where rows are kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dataset {
    Table {
        connection: String,
        schema: String,
        name: String,
    },
    /// Files that have the same columns.
    Files(Vec<String>),
}

impl Dataset {
    pub fn table(connection: &str, schema: &str, name: &str) -> Self {
        Self::Table { connection: connection.to_owned(), schema: schema.to_owned(), name: name.to_owned() }
    }

    pub fn file(name: &str) -> Self {
        Self::Files(vec![name.to_owned()])
    }

    /// A file whose extension is an option of its own.
    pub fn file_with_extension(name: &str, extension: &str) -> Self {
        if name.is_empty() || extension.is_empty() {
            Self::file(name)
        } else {
            Self::file(&format!("{name}.{extension}"))
        }
    }

    /// This dataset, unless the rows name another in its place.
    pub fn unless(self, is_named_by_rows: bool) -> Self {
        if is_named_by_rows { Self::Files(Vec::new()) } else { self }
    }
}

/// What a value is made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A field as it arrives on the main input.
    Input(String),
    /// Every field of the main input.
    AllInput,
    /// A field as the operations so far have left it.
    Latest(String),
    /// A field of a stream that is read apart.
    Stream {
        step: String,
        field: String,
    },
    /// Every field of a stream that is read apart.
    AllOfStream(String),
    Column(Dataset, String),
    /// Each known field that a script or an expression holds as a word.
    Code(String),
}

impl Origin {
    pub fn inputs(fields: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Self> {
        owned(fields).map(Self::Input).collect()
    }

    /// The listed fields, or all when none is listed.
    pub fn inputs_or_all(fields: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<Self> {
        let listed = Self::inputs(fields);
        if listed.is_empty() { vec![Self::AllInput] } else { listed }
    }

    pub fn stream(step: &str, field: &str) -> Self {
        Self::Stream { step: step.to_owned(), field: field.to_owned() }
    }
}

/// One thing that a step or entry does. The fields start as those of the main input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Values are looked at, and feed no field.
    Use(Vec<Origin>),
    /// A new field. One whose name is taken gets a number, as in a run.
    Add {
        field: String,
        from: Vec<Origin>,
    },
    /// A field gets other values, or is added if it is missing.
    Replace {
        field: String,
        from: Vec<Origin>,
    },
    /// The first of these fields that is there gets other values.
    Overwrite {
        fields: Vec<String>,
        from: Vec<Origin>,
    },
    /// These fields stay, each under its second name, and the others only with `keeps_others`.
    Select {
        fields: Vec<(String, String)>,
        keeps_others: bool,
    },
    Rename {
        field: String,
        to: String,
    },
    Remove(String),
    /// The fields of a stream are added.
    Join(String),
    /// The rows of a stream are added.
    Union(String),
    /// The fields of all hops stand side by side, those of this step first.
    Product {
        main: String,
    },
    /// From here on only a run can tell which fields there are.
    Unknown,
    Access {
        dataset: Dataset,
        writes: bool,
    },
    /// Every column is added as a field of its name.
    ReadAll(Dataset),
    Write {
        dataset: Dataset,
        column: String,
        from: Vec<Origin>,
    },
    /// Every field goes to the column of its name.
    WriteAll(Dataset),
    /// SQL runs, with these fields for its question marks. With `adds_result`, its last query's columns are added.
    Sql {
        connection: String,
        sql: String,
        parameters: Vec<String>,
        adds_result: bool,
    },
}

/// The operations of one step or entry, in order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dataflow {
    pub operations: Vec<Operation>,
}

fn owned(names: impl IntoIterator<Item = impl AsRef<str>>) -> impl Iterator<Item = String> {
    names.into_iter().map(|name| name.as_ref().to_owned()).filter(|name| !name.is_empty())
}

/// `name`, or `fallback` when that is empty.
pub fn name_or<'a>(name: &'a str, fallback: &'a str) -> &'a str {
    if name.is_empty() { fallback } else { name }
}

impl Dataflow {
    pub fn push(&mut self, operation: Operation) {
        self.operations.push(operation);
    }

    /// It looks at these input fields, as a filter or a sort does.
    pub fn uses(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        self.push(Operation::Use(Origin::inputs(fields)));
    }

    /// It looks at an input field when an option is on.
    pub fn uses_if(&mut self, is_on: bool, field: &str) {
        self.uses(is_on.then_some(field));
    }

    /// It looks at these input fields, or at all when none is listed.
    pub fn uses_or_all(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        self.push(Operation::Use(Origin::inputs_or_all(fields)));
    }

    /// It looks at these fields of a stream that it reads apart.
    pub fn uses_in(&mut self, step: &str, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        self.push(Operation::Use(owned(fields).map(|field| Origin::stream(step, &field)).collect()));
    }

    /// It adds fields that come from no other.
    pub fn creates(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        for field in owned(fields) {
            self.push(Operation::Add { field, from: Vec::new() });
        }
    }

    /// It adds a field that comes from no other, when an option is on.
    pub fn creates_if(&mut self, is_on: bool, field: &str) {
        self.creates(is_on.then_some(field));
    }

    /// It adds a field that is made from these input fields.
    pub fn adds(&mut self, field: &str, from: impl IntoIterator<Item = impl AsRef<str>>) {
        self.adds_from(field, Origin::inputs(from));
    }

    /// It adds a field. Without a name for that, its origins are still looked at.
    pub fn adds_from(&mut self, field: &str, from: Vec<Origin>) {
        self.push(if field.is_empty() {
            Operation::Use(from)
        } else {
            Operation::Add { field: field.to_owned(), from }
        });
    }

    /// It gives a field values that are made from these input fields.
    pub fn replaces(&mut self, field: &str, from: impl IntoIterator<Item = impl AsRef<str>>) {
        self.replaces_from(field, Origin::inputs(from));
    }

    pub fn replaces_from(&mut self, field: &str, from: Vec<Origin>) {
        if !field.is_empty() {
            self.push(Operation::Replace { field: field.to_owned(), from });
        }
    }

    /// Of the fields so far, only these go on.
    pub fn keeps(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        let fields = owned(fields).map(|field| (field.clone(), field)).collect();
        self.push(Operation::Select { fields, keeps_others: false });
    }

    /// None of the fields so far goes on.
    pub fn drops_all(&mut self) {
        self.push(Operation::Select { fields: Vec::new(), keeps_others: false });
    }

    pub fn drops(&mut self, fields: impl IntoIterator<Item = impl AsRef<str>>) {
        self.operations.extend(owned(fields).map(Operation::Remove));
    }

    /// The fields of a stream that it reads apart are added.
    pub fn joins(&mut self, step: &str) {
        self.push(Operation::Join(step.to_owned()));
    }

    /// It passes on the rows of these streams.
    pub fn unites(&mut self, steps: impl IntoIterator<Item = impl AsRef<str>>) {
        self.operations.extend(owned(steps).map(Operation::Union));
    }

    /// Only a run can tell which fields leave it.
    pub fn has_unknown_fields(&mut self) {
        self.push(Operation::Unknown);
    }

    pub fn reads(&mut self, dataset: &Dataset) {
        self.push(Operation::Access { dataset: dataset.clone(), writes: false });
    }

    /// It adds a field that holds a column.
    pub fn reads_column(&mut self, dataset: &Dataset, column: &str, field: &str) {
        self.adds_from(field, vec![Origin::Column(dataset.clone(), column.to_owned())]);
    }

    /// It reads a dataset, and adds a field for each of these columns.
    pub fn reads_columns(&mut self, dataset: &Dataset, columns: impl IntoIterator<Item = impl AsRef<str>>) {
        self.reads(dataset);
        for column in owned(columns) {
            self.reads_column(dataset, &column, &column);
        }
    }

    /// It adds a field for every column, whatever those are.
    pub fn reads_all(&mut self, dataset: &Dataset) {
        self.reads(dataset);
        self.push(Operation::ReadAll(dataset.clone()));
    }

    /// It looks at these columns, as the keys of a lookup.
    pub fn uses_columns(&mut self, dataset: &Dataset, columns: impl IntoIterator<Item = impl AsRef<str>>) {
        self.push(Operation::Use(owned(columns).map(|column| Origin::Column(dataset.clone(), column)).collect()));
    }

    pub fn writes(&mut self, dataset: &Dataset) {
        self.push(Operation::Access { dataset: dataset.clone(), writes: true });
    }

    /// It puts an input field in a column.
    pub fn writes_column(&mut self, dataset: &Dataset, column: &str, field: &str) {
        self.push(Operation::Write {
            dataset: dataset.clone(),
            column: column.to_owned(),
            from: Origin::inputs([field]),
        });
    }

    /// It fills these columns with values of its own, such as a key or the time.
    pub fn fills_columns(&mut self, dataset: &Dataset, columns: impl IntoIterator<Item = impl AsRef<str>>) {
        for column in owned(columns) {
            self.push(Operation::Write { dataset: dataset.clone(), column, from: Vec::new() });
        }
    }

    /// It puts every field in the column of its name.
    pub fn writes_all(&mut self, dataset: &Dataset) {
        self.writes(dataset);
        self.push(Operation::WriteAll(dataset.clone()));
    }

    /// It writes these columns, each with its input field, or all fields when none is listed.
    pub fn writes_or_all<'a>(&mut self, dataset: &Dataset, columns: impl IntoIterator<Item = (&'a str, &'a str)>) {
        let mut columns = columns.into_iter().peekable();
        if columns.peek().is_none() {
            return self.writes_all(dataset);
        }
        self.writes(dataset);
        for (column, field) in columns {
            self.writes_column(dataset, column, field);
        }
    }

    /// It runs statements, with these input fields for their question marks.
    pub fn runs_sql(&mut self, connection: &str, sql: &str, parameters: &[String]) {
        self.sql(connection, sql, parameters, false);
    }

    /// It runs a query, with these input fields for its question marks, and adds the result's columns.
    pub fn queries(&mut self, connection: &str, sql: &str, parameters: &[String]) {
        self.sql(connection, sql, parameters, true);
    }

    fn sql(&mut self, connection: &str, sql: &str, parameters: &[String], adds_result: bool) {
        self.uses(parameters);
        self.push(Operation::Sql {
            connection: connection.to_owned(),
            sql: sql.to_owned(),
            parameters: parameters.to_vec(),
            adds_result,
        });
    }
}
