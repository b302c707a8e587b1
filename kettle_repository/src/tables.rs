//! The `R_*` tables in memory, indexed by their ids and by their owners'.

use std::{borrow::Cow, collections::HashMap, time::Duration};

use samovar_databases::{Database, values};
use samovar_runtime::{
    Error, Result,
    document::Kind,
    values::{Batch, Conventions, Field, Formatter, Type, Value},
};

use crate::damaged;

/// Kettle 5 to 9 all write this one.
const SCHEMA_VERSION: i64 = 5;
const TRIES_BETWEEN_SAVES: usize = 5;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(500);

pub(crate) struct Table {
    name: &'static str,
    rows: Batch,
    /// Each row's id and position, in the order of the ids.
    ids: Vec<(i64, usize)>,
    by_owner: HashMap<i64, Vec<(i64, usize)>>,
}

/// One row. A column that the table lacks is null.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    rows: &'a Batch,
    id: i64,
    position: usize,
}

impl Table {
    /// The columns are never named in SQL, since their letter case differs between databases and between each other.
    fn read(database: &Database, name: &'static str, key: &str, owner: Option<&str>) -> Result<Self> {
        let rows = database.rows(&format!("SELECT * FROM {}", database.names().qualified("", name)))?;
        let numbers = |column: &str| match position(&rows, column) {
            Some(index) => Ok(rows.column(index).values().map(|it| values::integer(&it).unwrap_or(0)).collect()),
            None if rows.is_empty() => Ok(Vec::new()),
            None => Err(Error::new(format_args!("{name} has no column {column}"))),
        };
        let mut ids: Vec<(i64, usize)> = numbers(key)?.into_iter().zip(0..).collect();
        ids.sort_unstable();
        let mut by_owner: HashMap<_, Vec<_>> = HashMap::new();
        if let Some(owners) = owner.map(numbers).transpose()? {
            ids.iter().for_each(|row| by_owner.entry(owners[row.1]).or_default().push(*row));
        }
        Ok(Self { name, rows, ids, by_owner })
    }

    fn record(&self, &(id, position): &(i64, usize)) -> Record<'_> {
        Record { rows: &self.rows, id, position }
    }

    pub fn all(&self) -> impl Iterator<Item = Record<'_>> {
        self.ids.iter().map(|row| self.record(row))
    }

    pub fn of(&self, owner: i64) -> impl Iterator<Item = Record<'_>> {
        self.by_owner.get(&owner).into_iter().flatten().map(|row| self.record(row))
    }

    pub fn get(&self, id: i64) -> Option<Record<'_>> {
        self.ids.binary_search_by_key(&id, |row| row.0).ok().map(|index| self.record(&self.ids[index]))
    }

    pub fn need(&self, id: i64) -> Result<Record<'_>> {
        self.get(id).ok_or_else(|| damaged(format_args!("{} has no row {id}", self.name)))
    }

    /// Empty when there is no such row.
    pub fn name_of(&self, id: i64) -> Cow<'_, str> {
        self.get(id).map(|row| row.text("NAME")).unwrap_or_default()
    }
}

fn position(rows: &Batch, column: &str) -> Option<usize> {
    rows.layout().iter().position(|field| field.name.eq_ignore_ascii_case(column))
}

impl<'a> Record<'a> {
    pub fn id(self) -> i64 {
        self.id
    }

    fn value(self, column: &str) -> Value<'a> {
        position(self.rows, column).map_or(Value::Null, |index| self.rows.row(self.position).get(index))
    }

    /// As the XML would spell it.
    pub fn text(self, column: &str) -> Cow<'a, str> {
        match self.value(column) {
            Value::Null => "".into(),
            Value::String(text) => text,
            Value::Binary(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
            Value::Boolean(flag) => if flag { "Y" } else { "N" }.into(),
            Value::Integer(number) => number.to_string().into(),
            Value::Number(number) => number.to_string().into(),
            Value::BigNumber(number) => number.normalized().to_plain_string().into(),
            time => date_text(values::millis(&time)).unwrap_or_default().into(),
        }
    }

    pub fn number(self, column: &str) -> i64 {
        values::integer(&self.value(column)).unwrap_or(0)
    }

    /// A column is a boolean, a number or a letter, by the dialect and the connection's options.
    pub fn flag(self, column: &str) -> bool {
        ["Y", "T", "1", "true"].iter().any(|yes| self.text(column).trim().eq_ignore_ascii_case(yes))
    }
}

fn date_text(millis: Option<i64>) -> Option<String> {
    let formatter = Formatter::new(&Field::new("", Type::Date), &Conventions::from_variables(|_| None)).ok()?;
    formatter.text(&Value::Date(millis?)).map(|text| text.to_string())
}

macro_rules! tables {
    ($($field:ident: $name:literal $key:literal $(of $owner:literal)?,)+) => {
        pub(crate) struct Tables {
            $(pub $field: Table,)+
        }

        impl Tables {
            fn read_once(database: &Database) -> Result<Self> {
                Ok(Self { $($field: Table::read(database, $name, $key, None $(.or(Some($owner)))?)?,)+ })
            }
        }
    };
}

tables! {
    user: "R_USER" "ID_USER",
    directory: "R_DIRECTORY" "ID_DIRECTORY",
    database: "R_DATABASE" "ID_DATABASE",
    database_type: "R_DATABASE_TYPE" "ID_DATABASE_TYPE",
    database_access: "R_DATABASE_CONTYPE" "ID_DATABASE_CONTYPE",
    database_attribute: "R_DATABASE_ATTRIBUTE" "ID_DATABASE_ATTRIBUTE" of "ID_DATABASE",
    slave: "R_SLAVE" "ID_SLAVE",
    cluster: "R_CLUSTER" "ID_CLUSTER",
    cluster_slave: "R_CLUSTER_SLAVE" "ID_CLUSTER_SLAVE" of "ID_CLUSTER",
    partition_schema: "R_PARTITION_SCHEMA" "ID_PARTITION_SCHEMA",
    partition: "R_PARTITION" "ID_PARTITION" of "ID_PARTITION_SCHEMA",
    note: "R_NOTE" "ID_NOTE",
    condition: "R_CONDITION" "ID_CONDITION" of "ID_CONDITION_PARENT",
    value: "R_VALUE" "ID_VALUE",
    transformation: "R_TRANSFORMATION" "ID_TRANSFORMATION",
    trans_attribute: "R_TRANS_ATTRIBUTE" "ID_TRANS_ATTRIBUTE" of "ID_TRANSFORMATION",
    trans_note: "R_TRANS_NOTE" "ID_NOTE" of "ID_TRANSFORMATION",
    trans_hop: "R_TRANS_HOP" "ID_TRANS_HOP" of "ID_TRANSFORMATION",
    dependency: "R_DEPENDENCY" "ID_DEPENDENCY" of "ID_TRANSFORMATION",
    step: "R_STEP" "ID_STEP" of "ID_TRANSFORMATION",
    step_type: "R_STEP_TYPE" "ID_STEP_TYPE",
    step_attribute: "R_STEP_ATTRIBUTE" "ID_STEP_ATTRIBUTE" of "ID_TRANSFORMATION",
    job: "R_JOB" "ID_JOB",
    job_attribute: "R_JOB_ATTRIBUTE" "ID_JOB_ATTRIBUTE" of "ID_JOB",
    job_note: "R_JOB_NOTE" "ID_NOTE" of "ID_JOB",
    job_hop: "R_JOB_HOP" "ID_JOB_HOP" of "ID_JOB",
    entry: "R_JOBENTRY" "ID_JOBENTRY" of "ID_JOB",
    entry_type: "R_JOBENTRY_TYPE" "ID_JOBENTRY_TYPE",
    entry_copy: "R_JOBENTRY_COPY" "ID_JOBENTRY_COPY" of "ID_JOB",
    entry_attribute: "R_JOBENTRY_ATTRIBUTE" "ID_JOBENTRY_ATTRIBUTE" of "ID_JOBENTRY",
}

impl Tables {
    /// Each save adds a line to Kettle's journal. Reading again when that has grown gives one moment's state on any
    /// database, and takes no lock that Spoon would wait for.
    pub fn read(database: &Database) -> Result<Self> {
        let highest = |column, table| {
            let names = database.names();
            database.number(&format!("SELECT MAX({}) FROM {}", names.quote(column), names.qualified("", table)))
        };
        let version = highest("MAJOR_VERSION", "R_VERSION").map_err(|it| it.context("it is no Kettle repository"))?;
        if let Some(other) = version.filter(|version| *version != SCHEMA_VERSION) {
            return Err(Error::unsupported(format_args!("repositories of version {other}; let Spoon upgrade it")));
        }
        let last_save = || highest("ID_REPOSITORY_LOG", "R_REPOSITORY_LOG");
        for _ in 0..TRIES_BETWEEN_SAVES {
            let before = last_save()?;
            let tables = Self::read_once(database)?;
            if last_save()? == before {
                return Ok(tables);
            }
            std::thread::sleep(PAUSE_BETWEEN_TRIES);
        }
        Err(Error::new("something is saved in it each time that it is read; try again when that has ended"))
    }

    pub fn documents(&self, kind: Kind) -> &Table {
        if kind == Kind::Job { &self.job } else { &self.transformation }
    }
}
