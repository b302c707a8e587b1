use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use samovar_databases::{Database, Table, Writer, values};
use samovar_runtime::{
    BatchQueue, ColumnList, Role, TableMapping, TableSink, document::Element, name_or, prelude::*, values::Zone,
};

use crate::shared::{size, texts, without_rejected};

/// Kettle logs this many of the rows that it is told to ignore. All are counted.
const LOGGED_REFUSALS: usize = 20;

/// Inserts rows into a table, by the database's bulk protocol where that gives the same result.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TableOutput {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTIONNAME", "control" = Control::Connection))]
    connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("inject" = "TARGET_SCHEMA", "control" = Control::Schema))]
    schema: String,
    /// The table. It may hold variables.
    #[schemars(extend("inject" = "TARGET_TABLE", "control" = Control::Table))]
    table: String,
    /// The rows in each transaction; 0 commits only at the end. It may hold variables.
    #[schemars(extend("inject" = "COMMIT_SIZE", "start" = "1000"))]
    commit: String,
    /// Empties the table first, also when no row arrives.
    #[schemars(extend("inject" = "TRUNCATE_TABLE"))]
    truncate: bool,
    /// Logs a row that the database refuses, and passes it on. Batch inserts overrule this.
    #[schemars(extend("inject" = "IGNORE_INSERT_ERRORS"))]
    ignore_errors: bool,
    /// Passes rows on only once they are committed. Rows are sent in bulk either way.
    #[schemars(extend("inject" = "USE_BATCH_UPDATE", "start" = "Y"))]
    use_batch: bool,
    /// Writes only the fields listed. Otherwise each field goes to the column of its name.
    #[schemars(extend("inject" = "SPECIFY_DATABASE_FIELDS"))]
    specify_fields: bool,
    /// The fields to write.
    #[serde(rename = "fields/field")]
    #[schemars(extend("needs" = "specify_fields"))]
    fields: Vec<Mapping>,
    /// Spreads the rows over tables whose names end in a date.
    #[schemars(extend("inject" = "PARTITION_OVER_TABLES"))]
    partitioning_enabled: bool,
    /// The date field that chooses the table.
    #[schemars(extend("inject" = "PARTITIONING_FIELD", "control" = Control::Field, "needs" = "partitioning_enabled"))]
    partitioning_field: String,
    /// One table a day, such as `sales_20240131`.
    #[schemars(extend("needs" = "partitioning_enabled"))]
    partitioning_daily: bool,
    /// One table a month, such as `sales_202401`.
    #[schemars(extend("start" = "Y", "needs" = "partitioning_enabled"))]
    partitioning_monthly: bool,
    /// `DAY` or `MONTH`, in place of those two. Only metadata injection sets it.
    #[schemars(extend("inject" = "PARTITION_DATA_PER"))]
    partitioning_period: String,
    /// Takes each row's table from a field.
    #[schemars(extend("inject" = "TABLE_NAME_DEFINED_IN_FIELD"))]
    tablename_in_field: bool,
    /// The field that names the table.
    #[schemars(extend("inject" = "TABLE_NAME_FIELD", "control" = Control::Field, "needs" = "tablename_in_field"))]
    tablename_field: String,
    /// Writes that field to the table too.
    #[schemars(extend("inject" = "STORE_TABLE_NAME", "start" = "Y", "needs" = "tablename_in_field"))]
    tablename_in_table: bool,
    /// Adds the key that the database generated to each row.
    #[schemars(extend("inject" = "RETURN_AUTO_GENERATED_KEY"))]
    return_keys: bool,
    /// The new field for the key that the database generated.
    #[schemars(extend("inject" = "AUTO_GENERATED_KEY_FIELD", "control" = Control::Field, "needs" = "return_keys"))]
    return_field: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Mapping {
    /// The table's column.
    #[schemars(extend("inject" = "DATABASE_FIELDNAME", "control" = Control::Column))]
    column_name: String,
    /// The field that fills it.
    #[schemars(extend("inject" = "STREAM_FIELDNAME", "control" = Control::Field))]
    stream_name: String,
}

impl Declared for TableOutput {
    const ABOUT: About = About::new("TableOutput", Category::Output).role(Role::Insert);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .pages(&[
            Page::new(
                "table",
                &[
                    "connection",
                    "schema",
                    "table",
                    "commit",
                    "truncate",
                    "ignore_errors",
                    "use_batch",
                    "specify_fields",
                    "fields/field",
                ],
            ),
            Page::new(
                "several-tables",
                &[
                    "tablename_in_field",
                    "tablename_field",
                    "tablename_in_table",
                    "partitioning_enabled",
                    "partitioning_field",
                    "partitioning_daily",
                    "partitioning_monthly",
                ],
            ),
        ])
        .fills(&[Fill::new("fields/field", &["column_name", "stream_name"])])
        .table(TableMapping {
            written: ColumnList { list: "fields/field", column: "column_name", field: "stream_name" },
            keys: None,
            flag: Some("specify_fields"),
        });

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, &self.schema)]
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        let columns = if self.specify_fields {
            self.fields.iter().map(|field| field.column_name.clone()).collect()
        } else {
            input.layout.map(Layout::names).unwrap_or_default()
        };
        let depends_on_table =
            self.ignore_errors || self.partitioning_enabled || self.tablename_in_field || self.return_keys;
        if columns.is_empty() || depends_on_table {
            return Distribution::Unstated;
        }
        Distribution::Table(TableSink {
            connection: self.connection.clone(),
            schema: self.schema.clone(),
            table: self.table.clone(),
            columns,
            truncates: self.truncate,
            redirect: |step, table, field| {
                step.child_or_new("table").set_text(table);
                step.child_or_new("truncate").set_text("N");
                let mapping = [Element::new("column_name", field), Element::new("stream_name", field)];
                step.child_or_new("fields").push(Element::holding("field", mapping));
            },
        })
    }

    fn trace(&self, flow: &mut Dataflow) {
        let table = Dataset::table(&self.connection, &self.schema, &self.table).unless(self.tablename_in_field);
        flow.uses_if(self.partitioning_enabled, &self.partitioning_field);
        flow.uses_if(self.tablename_in_field, &self.tablename_field);
        if self.specify_fields {
            flow.writes(&table);
            for field in &self.fields {
                flow.writes_column(&table, &field.column_name, name_or(&field.stream_name, &field.column_name));
            }
        } else {
            flow.writes_all(&table);
        }
        flow.creates_if(self.return_keys, &self.return_field);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        (!self.truncate).then(|| self.table.clone())
    }
}

impl ExternalStep for TableOutput {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        size(cx, "the commit size", &self.commit).and_then(|_| Database::connect(cx, &self.connection))
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.with(self.adds_key().then(|| Field::new(cx.resolve(&self.return_field), Type::Integer)))))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let mut load = Load::new(self, cx, database)?;
        // Waiting for the first row keeps the table whole when the source fails at once.
        let mut next = io.read()?;
        if self.truncate && !self.partitioning_enabled && !self.tablename_in_field {
            load.truncate()?;
        }
        while let Some(batch) = next {
            load.write(io, batch)?;
            next = io.read()?;
        }
        load.writer.finish()?;
        load.release(io)
    }
}

impl TableOutput {
    fn adds_key(&self) -> bool {
        self.return_keys && !self.return_field.is_empty()
    }

    /// The columns, and the values for them.
    fn inserted(&self, cx: &Context, batch: &Batch) -> Result<(Vec<String>, Batch)> {
        let input = batch.layout();
        if self.specify_fields {
            let indexes = input.indexes(self.fields.iter().map(|field| &field.stream_name))?;
            let columns = self.fields.iter().map(|field| field.column_name.clone()).collect();
            return Ok((columns, values::columns(batch, &indexes)));
        }
        let drops_name = self.tablename_in_field && !self.tablename_in_table;
        let dropped = input.find(&cx.resolve(&self.tablename_field)).filter(|_| drops_name);
        let kept = values::columns(batch, &Vec::from_iter((0..input.len()).filter(|index| Some(*index) != dropped)));
        Ok((kept.layout().names(), kept))
    }

    /// Each row's table, where there are several.
    fn table_names(&self, cx: &Context, batch: &Batch) -> Result<Option<Vec<String>>> {
        if self.tablename_in_field {
            return Ok(Some(texts(cx, batch, &cx.resolve(&self.tablename_field))?.iter().map(str::to_owned).collect()));
        }
        let (is_daily, is_monthly) = match self.partitioning_period.to_uppercase().as_str() {
            "" => (self.partitioning_daily, self.partitioning_monthly),
            period => (period == "DAY", period == "MONTH"),
        };
        if !self.partitioning_enabled || !(is_daily || is_monthly) {
            return Ok(None);
        }
        let base = cx.resolve(&self.table);
        let field = cx.resolve(&self.partitioning_field);
        let zone = Zone::new(&cx.conventions().zone);
        let name = |(row, value): (usize, Value)| {
            let millis = values::millis(&value).ok_or_else(|| {
                Error::new(format_args!("the partitioning field [{field}] holds no date")).at_row(row)
            })?;
            let date = zone.civil(millis);
            let day = if is_daily { format!("{:02}", date.day) } else { String::new() };
            Ok(format!("{base}_{:04}{:02}{day}", date.year, date.month))
        };
        batch.column(batch.layout().index(&field)?).values().enumerate().map(name).collect::<Result<_>>().map(Some)
    }
}

/// One copy's work.
struct Load<'a> {
    step: &'a TableOutput,
    cx: &'a Context,
    database: Database,
    writer: Writer,
    tables: HashMap<String, Table>,
    /// Whether Kettle would send JDBC batches, which changes the error code and when rows are passed on.
    is_batched: bool,
    /// Rows that wait for their commit.
    held: BatchQueue,
    ignored: usize,
}

impl<'a> Load<'a> {
    fn new(step: &'a TableOutput, cx: &'a Context, database: Database) -> Result<Self> {
        let commit = size(cx, "the commit size", &step.commit)?;
        let needs_savepoints = cx.has_error_hop() && database.errors_abort_transaction();
        let is_batched =
            step.use_batch && commit > 0 && !step.return_keys && !database.is_shared() && !needs_savepoints;
        let writer = Writer::new(cx, &database, commit, cx.has_error_hop() || step.ignore_errors && !is_batched)?;
        let writer = writer.appending();
        let tables = HashMap::new();
        let held = BatchQueue::new(cx.memory());
        Ok(Self { step, cx, database, writer, tables, is_batched, held, ignored: 0 })
    }

    /// With several copies one truncates and commits while the others wait, so that it cannot take their rows.
    fn truncate(&mut self) -> Result<()> {
        let Self { step, cx, database, writer, .. } = self;
        let truncated = cx.execution().extension::<Truncated>();
        let turn = truncated.0.lock().entry(cx.name().to_owned()).or_default().clone();
        let truncate = || {
            writer.prepare(|| database.table(&cx.resolve(&step.schema), &cx.resolve(&step.table))?.truncate())?;
            if cx.copies() > 1 { writer.commit() } else { Ok(()) }
        };
        turn.get_or_init(truncate).clone()
    }

    fn write(&mut self, io: &mut Io, batch: Batch) -> Result<()> {
        let (columns, inserted) = self.step.inserted(self.cx, &batch)?;
        let groups = self.groups(&batch)?;
        let committed = self.writer.committed();
        let mut keys = HashMap::new();
        let mut refused = Vec::new();
        for (name, rows) in &groups {
            let table = match self.tables.entry(name.clone()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(
                    self.database
                        .table(&self.cx.resolve(&self.step.schema), name)
                        .map_err(|error| error.at_row(rows[0]))?,
                ),
            };
            refused.extend(self.writer.write(table, &columns, rows, &mut |rows| {
                let part = values::pick(&inserted, rows);
                if !self.step.adds_key() {
                    return table.insert(&columns, &part);
                }
                table.insert_returning(&columns, &part, None).map(|new| keys.extend(rows.iter().copied().zip(new)))
            })?);
        }
        let keys = self
            .step
            .adds_key()
            .then(|| Column::from_values(Type::Integer, (0..batch.len()).map(|row| keys.get(&row).copied())));
        let output = batch.clone().extended(&io.output.layout(), keys);
        let output = self.without_refused(io, &batch, output, refused)?;
        let open = match self.writer.uncommitted() {
            _ if !self.is_batched => 0,
            open if groups.len() > 1 && open > 0 => output.len(),
            open => open.min(output.len()),
        };
        if self.writer.committed() > committed {
            self.release(io)?;
        }
        self.pass_on(io, output.slice(0, output.len() - open))?;
        if open > 0 { self.held.push(output.slice(output.len() - open, open)) } else { Ok(()) }
    }

    /// The tables and their rows. Only batches may change the order of rows between tables, as in Kettle.
    fn groups(&self, batch: &Batch) -> Result<Vec<(String, Vec<usize>)>> {
        let mut rows: Vec<_> = (0..batch.len()).collect();
        let Some(names) = self.step.table_names(self.cx, batch)? else {
            return Ok(vec![(self.cx.resolve(&self.step.table), rows)]);
        };
        if self.is_batched {
            let mut firsts = HashMap::new();
            rows.sort_by_cached_key(|&row| *firsts.entry(&names[row]).or_insert(row));
        }
        let groups = rows.chunk_by(|one, next| names[*one] == names[*next]);
        Ok(groups.map(|rows| (names[rows[0]].clone(), rows.to_vec())).collect())
    }

    fn without_refused(
        &mut self,
        io: &mut Io,
        input: &Batch,
        output: Batch,
        refused: Vec<(usize, Error)>,
    ) -> Result<Batch> {
        if self.cx.has_error_hop() {
            let code = if self.is_batched { "TOP0002" } else { "TOP001" };
            let rejections = refused.iter().map(|(row, error)| Rejection::new(*row, code, error.message()));
            return without_rejected(io, input, output, rejections.collect());
        }
        for (row, error) in refused {
            let error = error.context(format_args!("the row {} was not inserted", self.cx.describe(input.row(row))));
            // The note itself logs the first.
            if (1..LOGGED_REFUSALS).contains(&self.ignored) {
                self.cx.log().basic(error.message());
            }
            self.cx.note(&departures::IGNORED_ERROR, error.at_row(row))?;
            self.ignored += 1;
        }
        Ok(output)
    }

    fn release(&mut self, io: &mut Io) -> Result<()> {
        while let Some(rows) = self.held.pop()? {
            self.pass_on(io, rows)?;
        }
        Ok(())
    }

    fn pass_on(&self, io: &mut Io, rows: Batch) -> Result<()> {
        self.cx.counters().output.add(rows.len());
        if rows.is_empty() { Ok(()) } else { io.push(rows) }
    }
}

/// By step, how its one truncation ended.
#[derive(Default)]
struct Truncated(Mutex<HashMap<String, Arc<OnceLock<Result<()>>>>>);
