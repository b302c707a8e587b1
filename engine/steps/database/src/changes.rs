//! What Insert / Update, Update, Delete and Synchronize after merge share: changing a table's rows by key.

use samovar_databases::{Assignments, Fate, KeyedTable, Keys, Lookup, Procedure, Table, Target, Writer, values};
use samovar_runtime::{ColumnList, TableMapping, name_or, prelude::*};

use crate::shared::{
    key::{KeyOption, keys},
    open_table, size,
};

/// The table, and how its rows are found.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Destination {
    /// The database connection.
    #[schemars(extend("inject" = ["CONNECTIONNAME", "CONNECTION_NAME"], "control" = Control::Connection))]
    pub connection: String,
    /// The table's schema. It may hold variables.
    #[serde(rename = "lookup/schema")]
    #[schemars(extend("inject" = ["SCHEMA_NAME", "SHEMA_NAME"], "control" = Control::Schema))]
    pub schema: String,
    /// The table. It may hold variables.
    #[serde(rename = "lookup/table")]
    #[schemars(extend("inject" = "TABLE_NAME", "control" = Control::Table))]
    pub table: String,
    /// The changes in each transaction; 0 commits each one. It may hold variables.
    #[schemars(extend("inject" = "COMMIT_SIZE", "start" = "100"))]
    pub commit: String,
    /// The conditions that find the rows.
    #[serde(rename = "lookup/key")]
    keys: Vec<KeyOption>,
}

impl Destination {
    pub fn open(&self, cx: &Context) -> Result<Table> {
        open_table(cx, &self.connection, &self.schema, &self.table)
    }

    pub fn writer(&self, cx: &Context, database: &samovar_databases::Database) -> Result<Writer> {
        Writer::new(cx, database, size(cx, "the commit size", &self.commit)?.max(1), cx.has_error_hop())
    }

    pub fn effect(&self) -> Effect {
        Effect::database(&self.connection, &self.schema)
    }

    pub fn dataset(&self) -> Dataset {
        Dataset::table(&self.connection, &self.schema, &self.table)
    }

    /// The keys find the rows of `table`, and `values` are written to them.
    pub fn trace<'a>(&self, table: &Dataset, values: impl IntoIterator<Item = &'a Assignment>, flow: &mut Dataflow) {
        flow.writes(table);
        for key in &self.keys {
            key.trace(table, flow);
        }
        for value in values {
            flow.writes_column(table, &value.name, name_or(&value.rename, &value.name));
        }
    }

    /// For the steps that also write values.
    pub const MAPPING: TableMapping = TableMapping {
        written: ColumnList { list: "lookup/value", column: "name", field: "rename" },
        keys: Some(ColumnList { list: "lookup/key", column: "field", field: "name" }),
        flag: None,
    };
}

#[derive(Deserialize, JsonSchema)]
#[serde(default)]
pub struct Assignment {
    /// The table's column.
    #[schemars(extend("inject" = ["UPDATE_LOOKUP", "UPDATE_TABLE_FIELD"], "control" = Control::Column))]
    name: String,
    /// The incoming field; by default the one named as the column.
    #[schemars(extend("inject" = ["UPDATE_STREAM", "STREAM_FIELD"], "control" = Control::Field))]
    rename: String,
    /// Whether updates set the column too, and not only inserts.
    #[schemars(extend("inject" = ["UPDATE_FLAG", "UPDATE"], "start" = "Y"))]
    update: bool,
}

impl Assignment {
    pub fn is_updated(&self) -> bool {
        self.update
    }
}

impl Default for Assignment {
    fn default() -> Self {
        Self { name: String::new(), rename: String::new(), update: true }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Delete,
    Update,
    Insert,
}

/// What a step wants for a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Wish {
    /// Without a lookup.
    Just(Change),
    /// Updates a row that differs, and inserts a missing one.
    Upsert,
    /// Fails if the row is missing. An update is left out if the row does not differ.
    Existing(Option<Change>),
    /// Updates a row that differs, and notes a missing one.
    UpdateIfFound,
}

/// Columns, and the fields that fill them.
#[derive(Default)]
struct Columns {
    names: Vec<String>,
    fields: Vec<usize>,
}

impl Columns {
    fn of<'a>(assignments: impl Iterator<Item = &'a Assignment>, input: &Layout) -> Result<Self> {
        let mut columns = Self::default();
        for Assignment { name, rename, .. } in assignments {
            columns.names.push(name.clone());
            columns.fields.push(input.index(if rename.is_empty() { name } else { rename })?);
        }
        Ok(columns)
    }

    fn each_once(self) -> Result<Self> {
        let is_repeat =
            |index: &usize| self.names[..*index].iter().any(|other| other.eq_ignore_ascii_case(&self.names[*index]));
        match (0..self.names.len()).find(is_repeat) {
            Some(index) => Err(Error::new(format_args!("the column [{}] is listed twice", self.names[index]))),
            None => Ok(self),
        }
    }

    fn pairs(&self) -> Vec<(String, Option<usize>)> {
        self.names.iter().cloned().zip(self.fields.iter().copied().map(Some)).collect()
    }
}

/// A step's plan for changing rows, in any table of the right shape.
pub struct Changes<'a> {
    cx: &'a Context,
    keys: Keys,
    inserted: Columns,
    updated: Columns,
    /// Kettle compares by the column's type in most steps, and by the field's in Synchronize after merge.
    pub compares_as_field: bool,
    comparators: Option<Vec<Comparator>>,
    /// For each row of the batch.
    wishes: Vec<Wish>,
    /// The rows of the last batch that the table did not have.
    pub missing: Vec<usize>,
}

impl<'a> Changes<'a> {
    pub fn new(
        cx: &'a Context,
        input: &Layout,
        to: &Destination,
        assignments: &[Assignment],
        inserts: bool,
        updates: bool,
    ) -> Result<Self> {
        Ok(Self {
            cx,
            keys: keys(&to.keys, input)?,
            inserted: Columns::of(assignments.iter().filter(|_| inserts), input)?.each_once()?,
            updated: Columns::of(assignments.iter().filter(|column| updates && column.update), input)?,
            compares_as_field: false,
            comparators: None,
            wishes: Vec::new(),
            missing: Vec::new(),
        })
    }

    pub fn keyed(&self, table: Table) -> KeyedTable {
        let lookup = Lookup::new(&table, &self.keys, &self.updated.names, "", 1);
        let assignments = Assignments { inserted: self.inserted.pairs(), updated: self.updated.pairs() };
        KeyedTable::new(table, &self.keys, lookup, &assignments)
    }

    /// Carries out `wish` for `rows`, ascending indexes in the batch, counts the changes, and returns the refused rows.
    pub fn run(
        &mut self,
        table: &mut KeyedTable,
        writer: &mut Writer,
        batch: &Batch,
        rows: &[usize],
        wish: impl Fn(usize) -> Wish,
    ) -> Result<Vec<(usize, Error)>> {
        self.wishes = (0..batch.len()).map(wish).collect();
        self.missing.clear();
        self.comparators = None;
        let counters = self.cx.counters();
        let mut refused = Vec::new();
        for (&row, fate) in rows.iter().zip(table.run(writer, batch, rows, self)?) {
            counters.input.add(self.needs_lookup(batch.row(row)).into());
            match fate {
                Fate::Left => {}
                Fate::Written(Change::Insert) => _ = counters.output.add(1),
                Fate::Written(_) => _ = counters.updated.add(1),
                Fate::Refused(error) => refused.push((row, error)),
            }
        }
        Ok(refused)
    }

    /// Rejects the refused rows, naming the key fields for a missing one, and returns the others of `output`.
    pub fn without_refused(
        &self,
        io: &mut Io,
        input: &Batch,
        output: Batch,
        code: &str,
        refused: &[(usize, Error)],
    ) -> Result<Batch> {
        let key_names = input.layout().select(&self.keys.fields()).names().join(", ");
        let rejection = |(row, error): &(usize, Error)| {
            let fields = if self.missing.binary_search(row).is_ok() { key_names.as_str() } else { "" };
            Rejection::new(*row, code, error.message()).in_field(fields)
        };
        crate::shared::without_rejected(io, input, output, refused.iter().map(rejection).collect())
    }

    fn differs(&mut self, row: Row, found: Row) -> Result<bool> {
        let fields = &self.updated.fields;
        if self.comparators.is_none() {
            let comparator = |(column, &field): (&Field, &usize)| {
                // A text is read by its own format, and not by the one that its column is written in.
                let column = Field { mask: String::new(), ..column.clone() };
                let pair = (&column, &row.batch.layout()[field]);
                let (left, right) = if self.compares_as_field { (pair.1, pair.0) } else { pair };
                Comparator::new(left, right, self.cx.conventions())
            };
            self.comparators = Some(found.batch.layout().iter().zip(fields).map(comparator).collect::<Result<_, _>>()?);
        }
        for (column, (comparator, &field)) in self.comparators.iter().flatten().zip(fields).enumerate() {
            let stored = found.get(column);
            let given = row.get(field);
            let (left, right) = if self.compares_as_field { (&given, &stored) } else { (&stored, &given) };
            match comparator.compare(left, right) {
                Ok(order) if order.is_eq() => {}
                // The server may well read a time that no format of ours does.
                Err(error) if given.kind() != Type::String || !stored.kind().is_temporal() => return Err(error.into()),
                _ => return Ok(true),
            }
        }
        Ok(false)
    }

    fn apply_alike(&self, on: &Target, change: Change, rows: &[usize]) -> Result<()> {
        let rows = values::pick(on.batch, rows);
        match change {
            Change::Insert => on.table.insert(&self.inserted.names, &values::columns(&rows, &self.inserted.fields)),
            Change::Update => {
                on.update(&self.updated.names, &values::columns(&rows, &self.updated.fields), &self.keys, &rows)
            }
            Change::Delete => on.delete(&self.keys, &rows),
        }
    }
}

impl Procedure for Changes<'_> {
    type Write = Change;

    fn needs_lookup(&self, row: Row) -> bool {
        !matches!(self.wishes[row.index], Wish::Just(_))
    }

    fn decide(&mut self, row: Row, found: Option<Row>) -> Result<Option<Change>> {
        // The row may have been decided before, and then so were those after it.
        self.missing.truncate(self.missing.partition_point(|missing| *missing < row.index));
        match (self.wishes[row.index], found) {
            (Wish::Just(change), _) => Ok(Some(change)),
            (Wish::Upsert, None) => Ok(Some(Change::Insert)),
            (Wish::Existing(other @ (None | Some(Change::Delete | Change::Insert))), Some(_)) => Ok(other),
            (_, Some(found)) => Ok(self.differs(row, found)?.then_some(Change::Update)),
            (wish, None) => {
                self.missing.push(row.index);
                if wish == Wish::UpdateIfFound {
                    return Ok(None);
                }
                let key = values::columns(&row.to_batch(), &self.keys.fields());
                Err(Error::new(format_args!("the table has no row for the key {}", self.cx.describe(key.row(0)))))
            }
        }
    }

    fn apply(&mut self, on: &Target, writes: &[(usize, Change)]) -> Result<()> {
        let mut writes = writes.to_vec();
        if on.is_unordered {
            writes.sort_by_key(|(_, change)| *change as u8);
        }
        let mut runs = writes.chunk_by(|one, next| one.1 == next.1);
        runs.try_for_each(|run| self.apply_alike(on, run[0].1, &Vec::from_iter(run.iter().map(|write| write.0))))
    }
}

/// A step with one table, and the same wish for each row.
pub struct Uniform<'a> {
    pub to: &'a Destination,
    pub assignments: &'a [Assignment],
    pub wish: Wish,
    /// Whether a row that is found may be updated.
    pub updates: bool,
    pub error_code: &'static str,
    /// Whether rows get a last field that says if they were found.
    pub flags: bool,
}

impl Uniform<'_> {
    pub fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let mut next = io.read()?;
        if next.is_none() {
            return Ok(());
        }
        let mut changes =
            Changes::new(cx, io.input_layout(), self.to, self.assignments, self.wish == Wish::Upsert, self.updates)?;
        let mut writer = self.to.writer(cx, table.database())?;
        let mut table = changes.keyed(table);
        while let Some(batch) = next {
            let refused =
                changes.run(&mut table, &mut writer, &batch, &Vec::from_iter(0..batch.len()), |_| self.wish)?;
            let found = (0..batch.len()).map(|row| changes.missing.binary_search(&row).is_err());
            let flags = self.flags.then(|| Column::from_values(Type::Boolean, found));
            let output = batch.clone().extended(&io.output.layout(), flags);
            let output = changes.without_refused(io, &batch, output, self.error_code, &refused)?;
            io.push(output)?;
            next = io.read()?;
        }
        writer.finish()
    }
}
