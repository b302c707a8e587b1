use samovar_databases::{Condition, Key, Keys, Lookup, Preloaded, Table, Writer, values};
use samovar_runtime::{name_or, prelude::*};

use crate::shared::{Columns, for_each_batch, open_table};
use crate::{
    technical_key::{Creation, NaturalKey, TechnicalKeys, constant},
    versions::Versions,
};

/// Keeps a slowly changing dimension up to date, or only looks it up, and adds the key of each row's version.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Dimension {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTION_NAME", "control" = Control::Connection))]
    connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("inject" = "TARGET_SCHEMA", "control" = Control::Schema))]
    schema: String,
    /// The table. It may hold variables.
    #[schemars(extend("inject" = "TARGET_TABLE", "control" = Control::Table))]
    table: String,
    /// Updates the dimension. Otherwise the step only looks rows up.
    #[schemars(extend("inject" = "UPDATE_DIMENSION", "start" = "Y"))]
    update: bool,
    /// The changed rows in each transaction; 0 commits each one.
    #[schemars(extend("inject" = "COMMIT_SIZE", "start" = "100"))]
    commit: usize,
    /// The most lookups to remember; 0 for any number, and -1 for none.
    #[schemars(extend("inject" = "CACHE_SIZE", "start" = "5000"))]
    cache_size: Option<i64>,
    /// When it only looks up, loads the whole table and compares in memory.
    #[schemars(extend("inject" = "PRELOAD_CACHE"))]
    preload_cache: bool,
    /// The natural key.
    #[serde(rename = "fields/key")]
    pub(crate) keys: Vec<NaturalKey>,
    /// The columns to keep up to date, or to add to each row.
    #[serde(rename = "fields/field")]
    pub(crate) attributes: Vec<Attribute>,
    /// The field with each row's date. Without one it is the start of the run.
    #[serde(rename = "fields/date/name")]
    #[schemars(extend("inject" = "STREAM_DATE_FIELD", "control" = Control::Field))]
    date_field: String,
    /// The column for the first instant of a version.
    #[serde(rename = "fields/date/from")]
    #[schemars(extend("inject" = "DATE_RANGE_START_FIELD"))]
    pub(crate) from_column: String,
    /// The column for the instant after its last.
    #[serde(rename = "fields/date/to")]
    #[schemars(extend("inject" = "DATE_RANGE_END_FIELD"))]
    pub(crate) to_column: String,
    /// The year in which a first version starts; by default 1900.
    #[schemars(extend("inject" = "MIN_YEAR", "start" = "1900"))]
    pub(crate) min_year: Option<i32>,
    /// The year in which a latest version ends; by default 2199.
    #[schemars(extend("inject" = "MAX_YEAR", "start" = "2199"))]
    pub(crate) max_year: Option<i32>,
    /// Starts versions in another way.
    #[schemars(extend("inject" = "USE_ALTERNATIVE_START_DATE"))]
    use_start_date_alternative: bool,
    /// When a version starts, if versions start in another way.
    #[schemars(extend("inject" = "ALTERNATIVE_START_OPTION"))]
    start_date_alternative: Start,
    /// The field with the start date.
    #[schemars(extend("inject" = "ALTERNATIVE_START_COLUMN", "control" = Control::Field))]
    start_date_field_name: String,
    /// The column with the technical key.
    #[serde(rename = "fields/return/name")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_FIELD", "control" = Control::Field))]
    pub(crate) technical_key: String,
    /// The new field for it; by default named as the column.
    #[serde(rename = "fields/return/rename")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_NEW_NAME", "control" = Control::Field))]
    key_field: String,
    /// Where the key of a new version comes from.
    #[serde(rename = "fields/return/creation_method")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_CREATION"))]
    creation: Creation,
    /// The sequence for new keys.
    #[schemars(extend("inject" = "TECHNICAL_KEY_SEQUENCE"))]
    sequence: String,
    /// The column that numbers a key's versions.
    #[serde(rename = "fields/return/version")]
    #[schemars(extend("inject" = "VERSION_FIELD"))]
    pub(crate) version_column: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Attribute {
    /// The incoming field or, when the step only looks up, the new one.
    #[schemars(extend("inject" = "STREAM_FIELDNAME", "control" = Control::Field))]
    pub name: String,
    /// The table's column.
    #[schemars(extend("inject" = "DATABASE_FIELDNAME", "control" = Control::Column))]
    pub lookup: String,
    /// What a change does: `Insert` a version, `Update` this one, or `Punch through` all. The step itself fills
    /// a column marked `DateInserted`, `DateUpdated`, `DateInsertedOrUpdated` or `LastVersion`.
    #[schemars(extend("inject" = "UPDATE_TYPE"))]
    pub update: String,
}

/// When a version starts.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Start {
    /// In the minimum year for a first version, and else at the row's date.
    #[default]
    None,
    /// At the row's date, also for a first version.
    Sysdate,
    /// At the start of the transformation's date range.
    #[serde(rename = "trans_start")]
    DateRange,
    /// It is left null.
    Null,
    /// At the date in a field.
    ColumnValue,
}

impl Declared for Dimension {
    const ABOUT: About = About::new("DimensionLookup", Category::DataWarehouse);
    const FORM: Form = Form::new()
        .icon(Icon::Search)
        .start(&[("useBatch", "N"), ("fields/return/use_autoinc", "N")])
        .fills(&[Fill::new("fields/key", &["name", "lookup"]), Fill::new("fields/field", &["name", "lookup"])]);
    const NO_EFFECT: &[&str] = &["useBatch", "fields/return/use_autoinc"];

    fn effects(&self) -> Vec<Effect> {
        Vec::from_iter(self.update.then(|| Effect::database(&self.connection, &self.schema)))
    }

    fn trace(&self, flow: &mut Dataflow) {
        let table = Dataset::table(&self.connection, &self.schema, &self.table);
        flow.uses([&self.date_field]);
        flow.reads_column(&table, &self.technical_key, name_or(&self.key_field, &self.technical_key));
        if !self.update {
            flow.reads(&table);
            flow.uses(self.keys.iter().map(|key| &key.name));
            flow.uses_columns(&table, self.keys.iter().map(|key| &key.lookup));
            flow.uses_columns(&table, [&self.from_column, &self.to_column]);
            for attribute in self.attributes.iter().filter(|attribute| !attribute.lookup.is_empty()) {
                flow.reads_column(&table, &attribute.lookup, name_or(&attribute.name, &attribute.lookup));
            }
            return;
        }
        flow.writes(&table);
        flow.fills_columns(&table, [&self.technical_key, &self.version_column]);
        let start = if self.start() == Start::ColumnValue { &self.start_date_field_name } else { &self.date_field };
        flow.writes_column(&table, &self.from_column, start);
        flow.writes_column(&table, &self.to_column, &self.date_field);
        for key in &self.keys {
            flow.writes_column(&table, &key.lookup, &key.name);
        }
        for attribute in &self.attributes {
            flow.writes_column(&table, &attribute.lookup, &attribute.name);
        }
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for Dimension {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        if self.technical_key.is_empty() {
            return Err(Error::new("no column is chosen for the technical key"));
        }
        open_table(cx, &self.connection, &self.schema, &self.table)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(self.update.then(|| self.with_key(input)))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let technical =
            TechnicalKeys::new(cx, &table, &self.technical_key, self.creation, &self.schema, &self.sequence);
        if self.update { self.keep(table, technical, cx, io) } else { self.look_up(&table, &technical, cx, io) }
    }
}

enum Source {
    Server(Box<Lookup>),
    Memory(Box<Preloaded>, Columns),
}

impl Dimension {
    pub(crate) fn start(&self) -> Start {
        if self.use_start_date_alternative { self.start_date_alternative } else { Start::None }
    }

    fn with_key(&self, input: &Layout) -> Layout {
        let name = if self.key_field.is_empty() { &self.technical_key } else { &self.key_field };
        let untrimmed = Layout::from_iter(input.iter().map(|field| Field { trim: Trim::None, ..field.clone() }));
        untrimmed.with([Field::new(name, Type::Integer).with_size(9, 0)])
    }

    /// The batch, then each row's date, and then the start date if that is a field.
    fn dated(&self, cx: &Context, batch: &Batch) -> Result<Batch> {
        let date = |name: &str| {
            Columns::new(cx, batch.layout(), [(batch.layout().index(name)?, Field::new(name, Type::Date))])?
                .convert_all(batch)
        };
        let dates = match self.date_field.as_str() {
            "" => constant(Value::Date(cx.execution().started().as_millisecond()), batch.len()),
            name => values::single(Type::Date, date(name)?.column(0).values()),
        };
        if let Some(row) = dates.column(0).values().position(|value| value.is_null()) {
            return Err(Error::new(format_args!("the date field [{}] is null", self.date_field)).at_row(row));
        }
        let starts =
            if self.start() == Start::ColumnValue { date(&self.start_date_field_name)? } else { dates.clone() };
        Ok(values::beside(&[batch, &dates, &starts]))
    }

    pub(crate) fn natural_keys(&self, input: &Layout) -> Result<Keys> {
        let key = |key: &NaturalKey| Ok(Key::new(&key.lookup, Condition::Equal, input.index(&key.name)?));
        self.keys.iter().map(key).collect::<Result<_>>().map(Keys)
    }

    /// The conditions on a [`Self::dated`] batch that find a row's version.
    pub(crate) fn version_keys(&self, input: &Layout) -> Result<Keys> {
        let is_preloaded = self.preload_cache && !self.update;
        let may_be_open =
            is_preloaded || self.start() == Start::Null || self.start_date_alternative == Start::ColumnValue;
        let mut keys = self.natural_keys(input)?;
        keys.0.push(Key::new(
            &self.from_column,
            if may_be_open { Condition::NullOrAtMost } else { Condition::AtMost },
            input.len(),
        ));
        keys.0.push(Key::new(
            &self.to_column,
            if is_preloaded { Condition::NullOrGreater } else { Condition::Greater },
            input.len(),
        ));
        Ok(keys)
    }

    fn keep(&self, table: Table, technical: TechnicalKeys, cx: &Context, io: &mut Io) -> Result<()> {
        let mut next = io.read()?;
        if next.is_none() {
            return Ok(());
        }
        let mut writer = Writer::new(cx, table.database(), self.commit.max(1), false)?;
        if cx.copy() == 0 {
            writer.prepare(|| self.add_unknown_row(&table, technical.creation))?;
        }
        let mut versions = Versions::new(self, cx, io.input_layout(), technical)?;
        let mut table = versions.keyed(table, &self.version_keys(io.input_layout())?);
        while let Some(batch) = next {
            let keys = versions.run(&mut table, &mut writer, &self.dated(cx, &batch)?)?;
            io.push(batch.extended(&io.output.layout(), [keys]))?;
            next = io.read()?;
        }
        writer.finish()
    }

    fn add_unknown_row(&self, table: &Table, creation: Creation) -> Result<()> {
        let (key, may_state_key) = table.database().unknown_key(creation == Creation::AutoInc);
        let row = values::row([key.into(), 1.into()]);
        let by_key = Keys(vec![Key::new(&self.technical_key, Condition::Equal, 0)]);
        if !Lookup::new(table, &by_key, &[], "", 1).find(&row)?.rows.is_empty() {
            return Ok(());
        }
        let columns = [self.technical_key.clone(), self.version_column.clone()];
        let first = usize::from(!may_state_key);
        table
            .insert(&columns[first..], &values::columns(&row, &[0, 1][first..]))
            .map_err(|error| error.context("adding the row for unknown members"))
    }

    fn look_up(&self, table: &Table, technical: &TechnicalKeys, cx: &Context, io: &mut Io) -> Result<()> {
        let unknown = table.database().unknown_key(technical.creation == Creation::AutoInc).0;
        let attributes: Vec<_> = self.attributes.iter().filter(|attribute| !attribute.lookup.is_empty()).collect();
        let columns: Vec<_> = [&self.technical_key]
            .into_iter()
            .chain(attributes.iter().map(|attribute| &attribute.lookup))
            .cloned()
            .collect();
        let plan = |input: &Layout| {
            let returned = table.fields(&columns)?;
            let renamed = |(attribute, column): (&&Attribute, &Field)| {
                if attribute.name.is_empty() { column.clone() } else { column.renamed(&attribute.name) }
            };
            let layout = self.with_key(input).with(attributes.iter().zip(&returned[1..]).map(renamed));
            Ok((layout, (self.source(cx, table, input, &columns)?, returned)))
        };
        for_each_batch(io, table.database(), plan, |(source, returned), io, batch| {
            let dated = self.dated(cx, &batch)?;
            let found = match source {
                Source::Memory(loaded, asked) => loaded.find(&asked.convert_all(&dated)?)?.0,
                Source::Server(lookup) => {
                    cx.counters().input.add(batch.len());
                    let found = lookup.find(&dated)?;
                    let firsts = (0..batch.len()).map(|row| found.of(row).next().map(|index| index as u32));
                    values::conformed(&found.rows, returned, cx.conventions())?.take(Vec::from_iter(firsts))
                }
            };
            let keys = Column::from_values(
                Type::Integer,
                found.column(0).values().map(|key| values::integer(&key).unwrap_or(unknown)),
            );
            io.push(batch.extended(&io.output.layout(), [keys].into_iter().chain(found.columns()[1..].iter().cloned())))
        })
    }

    fn source(&self, cx: &Context, table: &Table, input: &Layout, columns: &[String]) -> Result<Source> {
        let mut keys = self.version_keys(input)?;
        if !self.preload_cache {
            return Ok(Source::Server(Box::new(
                Lookup::new(table, &keys, columns, "", 1).cached(self.cache_size.unwrap_or(-1), cx.memory()),
            )));
        }
        let asked = Columns::for_keys(cx, table, &input.with([Field::new("", Type::Date)]), &mut keys)?;
        let loaded = Preloaded::load(cx, table, &keys, columns, "", false)?;
        cx.counters().input.add(loaded.rows());
        Ok(Source::Memory(Box::new(loaded), asked))
    }
}
