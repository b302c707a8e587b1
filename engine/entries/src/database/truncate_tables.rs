use samovar_databases::Database;
use samovar_runtime::prelude::*;

use crate::shared;

/// Empties tables, up to the first that fails.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TruncateTables {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// Takes the tables from the result rows: the first field is the table, and the second its schema.
    arg_from_previous: bool,
    /// The tables.
    #[serde(rename = "fields/field")]
    tables: Vec<Named>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Named {
    /// The table. It may hold variables.
    name: String,
    /// The table's schema. It may hold variables.
    schemaname: String,
}

impl Declared for TruncateTables {
    const ABOUT: About = About::new("TRUNCATE_TABLES", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        if self.arg_from_previous {
            return vec![Effect::Other];
        }
        let schemas = self.tables.iter().map(|table| table.schemaname.as_str()).chain([""]);
        schemas.map(|schema| Effect::database(&self.connection, schema)).collect()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for table in &self.tables {
            flow.writes(
                &Dataset::table(&self.connection, &table.schemaname, &table.name).unless(self.arg_from_previous),
            );
        }
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl Entry for TruncateTables {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let own = self.tables.iter().map(|table| [&table.name, &table.schemaname]);
        let tables = shared::lines(cx, self.arg_from_previous.then_some(outcome), own)?;
        if self.arg_from_previous && tables.is_empty() {
            return Ok(true);
        }
        let database = Database::connect(cx, &self.connection)?;
        outcome.lines.deleted = 0;
        for [table, schema] in tables {
            if table.is_empty() {
                cx.refuse(&departures::UNUSABLE_TABLE_SETTING, Error::new("the name of a table is empty"))?;
                continue;
            }
            database.table(&schema, &table)?.truncate()?;
            outcome.lines.deleted += 1;
        }
        Ok(true)
    }
}
