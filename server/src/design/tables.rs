//! A connection's tables as a document sees them, and the statements that fit a table to its rows.

use samovar_databases::{CopyPlan, CopySource, Object, Table};
use samovar_document::Document;
use samovar_runtime::values::{Field, Layout};
use samovar_runtime::{Engine, Stop, Variables};
use samovar_workers::TaskKind;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::prepare::Prepared;
use super::{FieldShape, Unsaved};
use crate::repository::{Connected, ConnectionTest, Definition, ListTables, Query, SharedKind, TableName, Test};
use crate::secrets::Redactor;
use crate::subjects::Designer;
use crate::work::{Ask, Latest};
use crate::{Error, RepoPath, Result};

const AUDITED_CHARACTERS: usize = 500;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TableQuestion {
    #[serde(default)]
    pub schema: String,
    pub table: String,
    /// The columns that it is to have.
    #[serde(default)]
    pub fields: Vec<FieldShape>,
    /// Those of them that are its primary key.
    #[serde(default)]
    pub key: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct CopyQuestion {
    /// The connection that has the table.
    pub source: String,
    /// The table's schema and name, exactly as that connection lists them.
    #[serde(default)]
    pub schema: String,
    pub table: String,
    /// The connection that gets a table of the same name.
    pub target: String,
    #[serde(default)]
    pub target_schema: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TableFacts {
    /// As SQL names it.
    pub name: String,
    /// Null when there is no such table.
    #[schema(required)]
    pub columns: Option<Vec<FieldShape>>,
    /// The fields' names as SQL has them; without fields, the columns'.
    pub quoted: Vec<String>,
    pub key: Vec<String>,
    /// The statement that would make a table for the fields.
    pub create: String,
    /// What this one needs: that statement, or one for each column that it lacks.
    pub statements: Vec<String>,
}

impl TableQuestion {
    fn layout(&self) -> Layout {
        let field = |shape: &FieldShape| Field::new(&shape.name, shape.kind).with_size(shape.length, shape.precision);
        self.fields.iter().map(field).collect()
    }

    fn answer(&self, table: &Table) -> samovar_runtime::Result<TableFacts> {
        let names = table.database().names();
        let name = table.name().to_owned();
        let wanted = self.layout();
        let create = names.create_exact_table(&name, &wanted, &self.key);
        if !table.exists()? {
            let quoted = names.quote_each(wanted.names());
            let statements = vec![create.clone()];
            return Ok(TableFacts { name, columns: None, quoted, key: Vec::new(), statements, create });
        }
        let present = table.layout()?;
        let lacking = wanted.iter().filter(|field| present.find(&field.name).is_none());
        let add = |field: &Field| {
            format!("ALTER TABLE {name} ADD {} {}", names.quote(&field.name), names.exact_type(field, &[]))
        };
        Ok(TableFacts {
            statements: lacking.map(add).collect(),
            columns: Some(FieldShape::all_of(present)),
            quoted: names.quote_each(if wanted.is_empty() { present } else { &wanted }.names()),
            key: table.primary_key()?,
            name,
            create,
        })
    }
}

/// Only the connections and settings, so that the steps' own connections need no grant.
fn without_parts(document: Document) -> Result<Document> {
    let mut root = document.root().clone();
    ["step", "entries"].iter().for_each(|tag| root.remove_children(tag));
    Document::from_root(root).map_err(Error::internal)
}

pub(super) fn tasks() -> Vec<TaskKind> {
    vec![
        TaskKind::of::<Connected<TableQuestion>>(),
        TaskKind::of::<Connected<Copy>>(),
        TaskKind::of::<Connected<Script>>(),
    ]
}

impl Query for TableQuestion {
    const NAME: &'static str = "describe table";

    type Answer = TableFacts;

    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<TableFacts> {
        let variables = on.variables();
        self.answer(
            &on.connect(engine, stop)?.table(&variables.resolve(&self.schema), &variables.resolve(&self.table))?,
        )
    }
}

/// Is asked of the source.
#[derive(Serialize, Deserialize)]
struct Copy {
    question: CopyQuestion,
    target: Definition,
}

impl Query for Copy {
    const NAME: &'static str = "plan copy";

    type Answer = CopyPlan;

    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<CopyPlan> {
        let CopyQuestion { schema, table, target_schema, .. } = self.question;
        let object = Object { schema, name: table.clone() };
        let source = CopySource::read(&on.connect(engine, stop)?.listed_table(&object), engine.memory())?;
        let target_schema = self.target.variables().resolve(&target_schema);
        source.plan(&self.target.connect(engine, stop)?.table(&target_schema, &table)?)
    }
}

#[derive(Serialize, Deserialize)]
struct Script(String);

impl Query for Script {
    const NAME: &'static str = "run statements";

    type Answer = ();

    fn ask(self, on: &Definition, engine: &Engine, stop: &Stop) -> samovar_runtime::Result<()> {
        on.connect(engine, stop)?.run_script(&self.0, false, None).map(drop)
    }
}

/// A document whose connections are asked.
struct Asker {
    path: RepoPath,
    prepared: Prepared,
    redactor: Redactor,
}

impl Designer {
    async fn asker(&self, unsaved: Unsaved) -> Result<Asker> {
        let path = unsaved.path.clone();
        let prepared = self.prepare(unsaved, without_parts).await?;
        let redactor = Redactor::default();
        redactor.add(&prepared.design.secrets);
        Ok(Asker { path, prepared, redactor })
    }

    /// The shared connection of this name, or else the document's own.
    async fn definition(&self, Asker { path, prepared, redactor }: &Asker, connection: &str) -> Result<Definition> {
        let variables = Variables::from_iter(prepared.design.variables.clone());
        let name = variables.resolve(connection);
        let kind = SharedKind::Connection;
        let element = match Latest::for_user(&self.session)
            .load(&Ask::Shared { kind, name: name.clone(), user: path.clone() })
            .await?
        {
            Some(shared) => kind.parse(&shared.path, &shared.content)?,
            None => prepared.document.connection(&name).cloned().ok_or(Error::Missing(name))?,
        };
        Ok(Definition::new(&element, &variables, redactor))
    }

    async fn ask_for<Q: Query>(&self, asker: Asker, connection: &str, query: Q) -> Result<Q::Answer> {
        let definition = self.definition(&asker, connection).await?;
        self.session
            .shared_objects()
            .ask_database(&Connected { definition, query }, asker.prepared.workplace, &asker.redactor)
            .await
    }

    pub async fn test_for(&self, unsaved: Unsaved, connection: &str) -> Result<ConnectionTest> {
        self.ask_for(self.asker(unsaved).await?, connection, Test).await
    }

    pub async fn tables_for(&self, unsaved: Unsaved, connection: &str) -> Result<Vec<TableName>> {
        self.ask_for(self.asker(unsaved).await?, connection, ListTables).await
    }

    pub async fn table_for(&self, unsaved: Unsaved, connection: &str, question: TableQuestion) -> Result<TableFacts> {
        self.ask_for(self.asker(unsaved).await?, connection, question).await
    }

    pub async fn plan_copy(&self, unsaved: Unsaved, question: CopyQuestion) -> Result<CopyPlan> {
        let asker = self.asker(unsaved).await?;
        let target = self.definition(&asker, &question.target).await?;
        self.ask_for(asker, &question.source.clone(), Copy { question, target }).await
    }

    pub async fn execute_for(&self, unsaved: Unsaved, connection: &str, script: String) -> Result<()> {
        let asker = self.asker(unsaved).await?;
        let definition = self.definition(&asker, connection).await?;
        // Recorded first, since statements may take effect and yet give no answer.
        let start: String = script.chars().take(AUDITED_CHARACTERS).collect();
        self.session.record("connection.sql", &asker.path, format!("{connection}: {start}")).await?;
        let task = Connected { definition, query: Script(script) };
        self.session.shared_objects().ask_database(&task, asker.prepared.workplace, &asker.redactor).await
    }
}
