//! Trying a shared connection from the console, and browsing its tables.

use std::collections::BTreeMap;
use std::time::Duration;

use samovar_databases::{Database, Object, ObjectKind, Protection};
use samovar_document::Element;
use samovar_runtime::values::{Batch, Conventions, Formatter};
use samovar_runtime::{Engine, Stop, Variables};
use samovar_workers::{Link, Task, TaskKind};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::SharedKind;
use crate::secrets::{Redactor, passwords_in};
use crate::subjects::SharedObjects;
use crate::work::{Question, Workplace};
use crate::{Error, RepoPath, Result, Role, Server};

pub(crate) const DATABASE_TIMEOUT: Duration = Duration::from_secs(20);
const PREVIEW_ROWS: usize = 50;
pub(crate) const CELL_CHARACTERS: usize = 200;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TableName {
    pub schema: String,
    pub name: String,
}

/// What the test of a connection has found.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ConnectionTest {
    /// The product and release.
    pub server: String,
    #[schema(value_type = String)]
    pub protection: Protection,
    /// Unknown for a file, and where the driver does not tell.
    pub encrypted: Option<bool>,
    /// Whether the server's certificate was checked.
    pub verified: Option<bool>,
}

/// Some rows, as text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Preview {
    /// Each with its type.
    pub fields: Vec<(String, String)>,
    pub rows: Vec<Vec<Option<String>>>,
}

impl Preview {
    pub(crate) fn of(batch: &Batch, conventions: &Conventions, shown: impl Fn(&str) -> String) -> Self {
        Self::of_first(std::slice::from_ref(batch), conventions, CELL_CHARACTERS, shown)
    }

    /// The rows that have the first batch's fields, with at most `characters` of each value.
    pub(crate) fn of_first(
        batches: &[Batch],
        conventions: &Conventions,
        characters: usize,
        shown: impl Fn(&str) -> String,
    ) -> Self {
        let Some(batch) = batches.first() else { return Self::default() };
        let alike = batches.iter().filter(|other| other.layout() == batch.layout()).flat_map(Batch::rows);
        let formatters: Vec<_> = batch.layout().iter().map(|field| Formatter::new(field, conventions).ok()).collect();
        let cell = |(formatter, value): (&Option<Formatter>, _)| {
            Some(shown(&formatter.as_ref()?.text(&value)?).chars().take(characters).collect())
        };
        Self {
            fields: batch.layout().iter().map(|field| (field.name.clone(), field.kind.name().into())).collect(),
            rows: alike.map(|row| formatters.iter().zip(row.values()).map(cell).collect()).collect(),
        }
    }
}

impl Server {
    /// Those that a job at `path` would begin with. `redactor` learns the secret ones.
    pub(crate) async fn variables_at(&self, path: &RepoPath, redactor: &Redactor) -> Result<Variables> {
        let variables = self.engine.home().variables().map_err(Error::internal)?;
        for variable in self.stored_variables().await?.iter().filter(|variable| path.is_within(&variable.folder)) {
            variables.set(&variable.name, self.value_of(variable)?);
            redactor.add(variable.secret.then(|| self.value_of(variable)).transpose()?);
        }
        Ok(variables)
    }
}

/// A connection, and the variables that its definition may hold.
#[derive(Serialize, Deserialize)]
pub(crate) struct Definition {
    pub xml: String,
    pub variables: BTreeMap<String, String>,
}

impl Definition {
    /// `redactor` learns its password.
    pub fn new(element: &Element, variables: &Variables, redactor: &Redactor) -> Self {
        let xml = element.to_xml();
        redactor.add(passwords_in(xml.as_bytes()).into_iter().chain([variables.resolve(element.text_at("password"))]));
        Self { xml, variables: (*variables.all()).clone() }
    }

    pub fn variables(&self) -> Variables {
        self.variables.clone().into_iter().collect()
    }

    pub fn connect(&self, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<Database> {
        let element = Element::parse(self.xml.as_bytes()).map_err(samovar_runtime::Error::new)?;
        Database::standalone(&element, &self.variables(), engine.home(), stop)
    }
}

/// Something that the console asks of a database.
pub(crate) trait Query: Serialize + DeserializeOwned + Send + Sync + 'static {
    const NAME: &'static str;

    type Answer: Serialize + DeserializeOwned + Send;

    /// Runs in a worker.
    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<Self::Answer>;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Connected<Q> {
    pub definition: Definition,
    pub query: Q,
}

impl<Q: Query> Task for Connected<Q> {
    const NAME: &'static str = Q::NAME;

    type Message = Question;
    type Output = Result<Q::Answer, String>;

    fn perform(self, engine: &Engine, link: &Link<Question>) -> Self::Output {
        self.query.ask(&self.definition, engine, link.stop()).map_err(|error| error.to_string())
    }
}

pub(crate) fn tasks() -> Vec<TaskKind> {
    vec![
        TaskKind::of::<Connected<Test>>(),
        TaskKind::of::<Connected<ListTables>>(),
        TaskKind::of::<Connected<FirstRows>>(),
    ]
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Test;

impl Query for Test {
    const NAME: &'static str = "test connection";

    type Answer = ConnectionTest;

    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<ConnectionTest> {
        let database = on.connect(engine, stop)?;
        let protection = database.protection();
        Ok(ConnectionTest {
            server: database.server_version(),
            protection,
            encrypted: protection.is_encrypted(),
            verified: protection.is_verified(),
        })
    }
}

/// With the views.
#[derive(Serialize, Deserialize)]
pub(crate) struct ListTables;

impl Query for ListTables {
    const NAME: &'static str = "list tables";

    type Answer = Vec<TableName>;

    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<Vec<TableName>> {
        let database = on.connect(engine, stop)?;
        let objects = [database.list(ObjectKind::Table, "")?, database.list(ObjectKind::View, "")?].concat();
        Ok(objects.into_iter().map(|object| TableName { schema: object.schema, name: object.name }).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct FirstRows(TableName);

impl Query for FirstRows {
    const NAME: &'static str = "first rows";

    type Answer = Preview;

    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<Preview> {
        let database = on.connect(engine, stop)?;
        let query = database.listed_table(&Object { schema: self.0.schema, name: self.0.name }).exact_query()?;
        let mut batches = Vec::new();
        let mut keep = |batch| {
            batches.push(batch);
            Ok(())
        };
        database.query(&query, &samovar_databases::values::row([]), PREVIEW_ROWS, engine.memory(), &mut keep)?;
        let rows = if batches.is_empty() { Batch::default() } else { Batch::concat(&batches) };
        Ok(Preview::of(&rows, &Conventions::from_variables(|_| None), str::to_owned))
    }
}

impl SharedObjects {
    /// Connects with the variables that a job beside the connection would have.
    async fn connected<Q: Query>(&self, path: &RepoPath, query: Q) -> Result<Q::Answer> {
        self.session.require(Role::Connect, path)?;
        let element = SharedKind::Connection.parse(path, &self.server.bytes_at(path, None).await?)?;
        let redactor = Redactor::default();
        let definition = Definition::new(&element, &self.server.variables_at(path, &redactor).await?, &redactor);
        let workplace = self.session.designer().own_workplace(path, &[]).await?;
        self.ask_database(&Connected { definition, query }, workplace, &redactor).await
    }

    pub(crate) async fn ask_database<Q: Query>(
        &self,
        task: &Connected<Q>,
        workplace: Workplace,
        redactor: &Redactor,
    ) -> Result<Q::Answer> {
        let answer = self.server.perform(task, workplace, DATABASE_TIMEOUT, &Stop::default()).await?;
        answer.map_err(|error| Error::Remote(redactor.redact(&error)))
    }

    pub async fn test_connection(&self, path: &RepoPath) -> Result<ConnectionTest> {
        self.connected(path, Test).await
    }

    pub async fn tables(&self, path: &RepoPath) -> Result<Vec<TableName>> {
        self.connected(path, ListTables).await
    }

    /// The fields and first rows of a table. Only one that the database lists is taken, so a name is never SQL.
    pub async fn preview(&self, path: &RepoPath, schema: &str, name: &str) -> Result<Preview> {
        let table = self.tables(path).await?.into_iter().find(|table| table.schema == schema && table.name == name);
        self.connected(path, FirstRows(table.ok_or_else(|| Error::Missing(name.into()))?)).await
    }
}
