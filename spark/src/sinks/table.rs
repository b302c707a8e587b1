//! A table, loaded from a staging table in one transaction.

use samovar_databases::{Database, Table, Writer};
use samovar_runtime::{
    Error, Outcome, Result, Role, Scope, Stop, TableSink,
    document::Element,
    values::{Batch, Layout, departures},
};

use super::Staged;
use crate::{
    cut::Cut,
    order::{ATTEMPT, Report},
};

pub(crate) const ATTEMPT_COLUMN: &str = "samovar_attempt";
/// Oracle takes no longer list.
const LISTED: usize = 1000;

pub(super) struct StagedTable {
    scope: Scope,
    connection: String,
    /// The schema and name, as the step has them.
    target: (String, String),
    staging: String,
    columns: Vec<String>,
    truncates: bool,
}

impl StagedTable {
    pub fn new(step: &str, sink: &TableSink, cut: &mut Cut, scope: Scope) -> Result<Self> {
        let mut marker =
            scope.execution().engine().catalog().new_step(Role::ReadVariables, &format!("{step} (attempt)"))?;
        let staged = Self {
            connection: sink.connection.clone(),
            target: (scope.resolve(&sink.schema), scope.resolve(&sink.table)),
            // Old Oracle servers allow 30 characters.
            staging: format!("samovar_{}", &uuid::Uuid::new_v4().simple().to_string()[..22]),
            columns: sink.columns.clone(),
            truncates: sink.truncates,
            scope,
        };
        staged.create()?;
        let field = [("name", ATTEMPT_COLUMN), ("variable", &format!("${{{ATTEMPT}}}")), ("type", "String")];
        marker.child_or_new("fields").push(Element::holding("field", field.map(|(tag, text)| Element::new(tag, text))));
        cut.insert(marker, step);
        (sink.redirect)(cut.step(step), &staged.staging, ATTEMPT_COLUMN);
        Ok(staged)
    }

    /// A connection is not kept while the tasks run, since it might not last that long.
    fn tables(&self, stop: &Stop) -> Result<(Table, Table)> {
        let database = Database::apart(&self.scope, &self.connection, stop)?;
        let (schema, name) = &self.target;
        Ok((database.table(schema, name)?, database.table(schema, &self.staging)?))
    }

    fn create(&self) -> Result<()> {
        let (target, staging) = self.tables(self.scope.stop())?;
        let database = target.database();
        let from = target.name();
        let to = staging.name();
        let columns = database.names().quote_each(&self.columns).join(", ");
        let attempt = database.names().quote(ATTEMPT_COLUMN);
        let copy = match self.scope.connection(&self.connection)?.text_at("type").starts_with("MSSQL") {
            true => format!("SELECT {columns} INTO {to} FROM {from} WHERE 1 = 0"),
            false => format!("CREATE TABLE {to} AS SELECT {columns} FROM {from} WHERE 1 = 0"),
        };
        let both = [copy, format!("ALTER TABLE {to} ADD {attempt} VARCHAR(32)")];
        both.iter().try_for_each(|sql| database.run_script(sql, true, None).map(drop))
    }
}

impl Staged for StagedTable {
    fn commit(&self, reports: &[&Report], _: &mut Outcome) -> Result<()> {
        let (target, staging) = self.tables(self.scope.stop())?;
        let database = target.database();
        let names = target.database().names();
        let columns = names.quote_each(&self.columns).join(", ");
        let attempt = names.quote(ATTEMPT_COLUMN);
        let listed =
            |some: &[&Report]| some.iter().map(|report| names.literal(&report.attempt)).collect::<Vec<_>>().join(", ");
        let chosen: Vec<_> = reports.chunks(LISTED).map(|some| format!("{attempt} IN ({})", listed(some))).collect();
        let rows = format!("FROM {} WHERE {}", staging.name(), chosen.join(" OR "));
        let own = reports.iter().flat_map(|report| &report.steps).filter(|step| step.name == self.scope.name());
        let written: u64 = own.map(|step| step.counts.output).sum();
        let found = database.number(&format!("SELECT COUNT(*) {rows}"))?.unwrap_or(0);
        if found as u64 != written {
            return Err(Error::new(format_args!("the tasks wrote {written} rows, but the staging table has {found}")));
        }
        let mut writer = Writer::new(&self.scope, database, 0, false)?;
        if self.truncates {
            writer.prepare(|| target.truncate())?;
        }
        let insert = format!("INSERT INTO {} ({columns}) SELECT {columns} {rows}", target.name());
        writer.write_one(|| database.execute_each(&insert, &Batch::nulls(&Layout::default(), 1)))??;
        writer.finish()
    }
}

impl Drop for StagedTable {
    fn drop(&mut self) {
        let remove = |(_, staging): (Table, Table)| match staging.exists()? {
            true => staging.database().run_script(&format!("DROP TABLE {}", staging.name()), true, None).map(drop),
            false => Ok(()),
        };
        if let Err(error) = self.tables(&Stop::default()).and_then(remove) {
            let error = error.context(format_args!("the staging table [{}] may be left", self.staging));
            // The load has ended, and can no longer fail.
            _ = self.scope.note(&departures::LEFT_IN_DATABASE, error);
        }
    }
}
