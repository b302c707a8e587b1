use std::{collections::HashMap, time::Duration};

use samovar_databases::{
    Assignments, Condition, Fate, Key, KeyedTable, Keys, Lookup, Procedure, Table, Target, Writer, values,
};
use samovar_runtime::{prelude::*, values::java_hash};

use crate::shared::open_table;
use crate::technical_key::{Creation, NaturalKey, TechnicalKeys, constant, now};

/// A cache of any size starts again at this many combinations.
const MOST_CACHED: usize = 500_000;
/// What the cache takes for a combination, beyond its values.
const CACHE_ENTRY_BYTES: usize = 64;
/// How often one row may lose against other runs before its error counts.
const MOST_TRIES: u64 = 20;

/// Adds the key of each row's combination of values in a table, and inserts the combinations that are new.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Combination {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTIONNAME"))]
    #[serde(alias = "connectionWrite")]
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("inject" = "SCHEMA_NAME", "control" = Control::Schema))]
    schema: String,
    /// The table. It may hold variables.
    #[schemars(extend("inject" = "TABLE_NAME", "control" = Control::Table))]
    table: String,
    /// The inserts in each transaction; 0 commits each one.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: usize,
    /// The most combinations to remember; 0 for any number, and -1 for none.
    #[schemars(extend("inject" = "CACHE_SIZE"))]
    cache_size: i64,
    /// The values that make a combination. Nulls count as equal.
    #[serde(rename = "fields/key")]
    keys: Vec<NaturalKey>,
    /// The key column, and the new field.
    #[serde(rename = "fields/return/name")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_FIELD", "control" = Control::Field))]
    technical_key: String,
    /// Where the key of a new row comes from.
    #[serde(rename = "fields/return/creation_method")]
    #[schemars(extend("inject" = "TECHNICAL_KEY_CREATION"))]
    creation: Creation,
    /// The sequence for new keys.
    #[schemars(extend("inject" = "SEQUENCE_FROM"))]
    sequence: String,
    /// Removes the combination's fields from the row.
    #[schemars(extend("inject" = "REPLACE_FIELDS"))]
    replace: bool,
    /// Keeps a hash of the values in a column, which an index can find quickly.
    #[serde(rename = "crc")]
    #[schemars(extend("inject" = "USE_HASH"))]
    use_hash: bool,
    /// The column for the hash of the values.
    #[serde(rename = "crcfield")]
    #[schemars(extend("inject" = "HASH_FIELD", "control" = Control::Field))]
    hash_column: String,
    /// A column for the time of the insert.
    #[schemars(extend("inject" = "LAST_UPDATE_FIELD", "control" = Control::Field))]
    last_update_field: String,
}

impl Declared for Combination {
    const ABOUT: About = About::new("CombinationLookup", Category::DataWarehouse);
    const FORM: Form = Form::new()
        .icon(Icon::Search)
        .start(&[("commit", "100"), ("cache_size", "9999"), ("preloadCache", "N"), ("fields/return/use_autoinc", "N")])
        .fills(&[Fill::new("fields/key", &["name", "lookup"])]);
    const NO_EFFECT: &[&str] = &["preloadCache", "fields/return/use_autoinc"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, &self.schema)]
    }

    fn trace(&self, flow: &mut Dataflow) {
        let table = Dataset::table(&self.connection, &self.schema, &self.table);
        flow.writes(&table);
        for key in &self.keys {
            flow.writes_column(&table, &key.lookup, &key.name);
        }
        flow.fills_columns(&table, [&self.technical_key, &self.last_update_field]);
        flow.fills_columns(&table, self.use_hash.then_some(&self.hash_column));
        if self.replace {
            flow.drops(self.keys.iter().map(|key| &key.name));
        }
        flow.reads_column(&table, &self.technical_key, &self.technical_key);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for Combination {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        open_table(cx, &self.connection, &self.schema, &self.table)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        let all = input.with([Field::new(&self.technical_key, Type::Integer).with_size(10, 0)]);
        Ok(Some(all.select(&self.kept(input)?)))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        self.look_up(table, false, cx, io)
    }
}

impl Combination {
    /// With `is_contended`, other runs insert into the table meanwhile.
    pub fn look_up(&self, table: Table, is_contended: bool, cx: &Context, io: &mut Io) -> Result<()> {
        let database = table.database().clone();
        let mut writer = Writer::new(cx, &database, if is_contended { 1 } else { self.commit.max(1) }, false)?;
        let technical =
            TechnicalKeys::new(cx, &table, &self.technical_key, self.creation, &self.schema, &self.sequence);
        let mut inserts = Inserts { step: self, technical };
        let mut table = self.keyed(table);
        let mut cache = HashMap::new();
        let mut reservation = cx.memory().reservation();
        while let Some(batch) = io.read()? {
            let combinations = self.combinations(cx, &batch)?;
            let identities: Vec<_> = combinations.rows().map(|row| values::key(row.values())).collect();
            inserts.technical.of_rows = identities.iter().map(|identity| cache.get(identity).copied()).collect();
            let mut firsts = HashMap::new();
            let is_asked = |row: &usize| {
                inserts.technical.of_rows[*row].is_none()
                    && (self.cache_size < 0 || *firsts.entry(&identities[*row]).or_insert(*row) == *row)
            };
            let asked: Vec<_> = (0..batch.len()).filter(is_asked).collect();
            let mut furthest = None;
            let mut tries = 0;
            let fates = loop {
                match table.run(&mut writer, &combinations, &asked, &mut inserts) {
                    Err(error)
                        if is_contended && tries < MOST_TRIES && !error.is_stopped() && !database.is_shared() =>
                    {
                        tries = if error.row_number() > furthest { 0 } else { tries + 1 };
                        furthest = furthest.max(error.row_number());
                        writer.roll_back().map_err(|_| error)?;
                        inserts.technical.forget(&asked);
                        cx.stop().sleep(Duration::from_millis(5 * tries))?;
                    }
                    fates => break fates?,
                }
            };
            cx.counters().input.add(asked.len());
            cx.counters().output.add(fates.iter().filter(|fate| matches!(fate, Fate::Written(()))).count());
            let keys = &mut inserts.technical.of_rows;
            (0..batch.len()).for_each(|row| keys[row] = keys[firsts.get(&identities[row]).copied().unwrap_or(row)]);
            let most_cached = usize::try_from(self.cache_size).ok().filter(|size| *size > 0).unwrap_or(MOST_CACHED);
            let added_bytes = firsts.keys().map(|identity| identity.len() + CACHE_ENTRY_BYTES).sum();
            if !reservation.grow(added_bytes) || cache.len() > most_cached {
                cache.clear();
                _ = reservation.resize(added_bytes);
            }
            cache.extend(firsts.into_iter().filter_map(|(identity, row)| Some((identity.clone(), keys[row]?))));
            let all = values::beside(&[&batch, &values::single(Type::Integer, keys.iter().copied())]);
            io.push(all.select(&io.output.layout(), &self.kept(batch.layout())?))?;
        }
        writer.finish()
    }

    /// The fields that are passed on, counting the new one.
    fn kept(&self, input: &Layout) -> Result<Vec<usize>> {
        let keys = input.indexes(self.keys.iter().map(|key| &key.name))?;
        Ok((0..=input.len()).filter(|index| !self.replace || !keys.contains(index)).collect())
    }

    fn columns(&self) -> Vec<String> {
        self.keys.iter().map(|key| &key.lookup).chain(self.use_hash.then_some(&self.hash_column)).cloned().collect()
    }

    /// The values for [`Self::columns`].
    fn combinations(&self, cx: &Context, batch: &Batch) -> Result<Batch> {
        let keys = values::columns(batch, &batch.layout().indexes(self.keys.iter().map(|key| &key.name))?);
        if !self.use_hash {
            return Ok(keys);
        }
        let hash = |row: Row| {
            keys.layout()
                .iter()
                .zip(row.values())
                .fold(0, |hash, (field, value)| hash ^ java_hash(field, &value, cx.conventions()))
        };
        Ok(values::beside(&[&keys, &values::single(Type::Integer, keys.rows().map(|row| i64::from(hash(row))))]))
    }

    fn keyed(&self, table: Table) -> KeyedTable {
        let condition = |index| if index < self.keys.len() { Condition::Same } else { Condition::Equal };
        let keys = Keys(
            self.columns()
                .iter()
                .enumerate()
                .map(|(index, column)| Key::new(column, condition(index), index))
                .collect(),
        );
        let inserted = self.columns().into_iter().zip((0..).map(Some)).collect();
        let lookup = Lookup::new(&table, &keys, std::slice::from_ref(&self.technical_key), "", 1);
        KeyedTable::new(table, &keys, lookup, &Assignments { inserted, updated: Vec::new() })
    }
}

struct Inserts<'a> {
    step: &'a Combination,
    technical: TechnicalKeys,
}

impl Procedure for Inserts<'_> {
    type Write = ();

    fn decide(&mut self, row: Row, found: Option<Row>) -> Result<Option<()>> {
        self.technical.of_rows[row.index] = found.and_then(|found| values::integer(&found.get(0)));
        Ok(found.is_none().then_some(()))
    }

    fn apply(&mut self, on: &Target, writes: &[(usize, ())]) -> Result<()> {
        let rows: Vec<_> = writes.iter().map(|write| write.0).collect();
        let mut columns = self.step.columns();
        let mut values = values::pick(on.batch, &rows);
        if !self.step.last_update_field.is_empty() {
            columns.push(self.step.last_update_field.clone());
            values = values::beside(&[&values, &constant(Value::Date(now()), rows.len())]);
        }
        self.technical.insert(on.table, &columns, &values, &rows)
    }
}
