use samovar_databases::{Database, Writer, read_script};
use samovar_runtime::prelude::*;

use crate::counts::CountFields;
use crate::shared::{extend_each, texts};

/// Runs the SQL that a field holds, or the SQL file that it names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecuteRowSql {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The field with the SQL.
    #[schemars(extend("control" = Control::Field))]
    sql_field: String,
    /// The field names a file with the SQL.
    #[serde(rename = "sqlFromfile")]
    from_file: bool,
    /// Sends the SQL as one statement, which is the default.
    #[serde(rename = "sendOneStatement")]
    single_statement: OnByDefault,
    /// The rows in each transaction; 0 commits each statement.
    commit: usize,
    #[serde(rename = ".")]
    counts: CountFields,
}

impl Declared for ExecuteRowSql {
    const ABOUT: About = About::new("ExecSQLRow", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, "")]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.sql_field]);
        self.counts.trace(flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        Some(self.connection.clone())
    }
}

impl ExternalStep for ExecuteRowSql {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(self.counts.added_to(input)))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let mut writer =
            (self.commit > 0).then(|| Writer::new(cx, &database, self.commit, cx.has_error_hop())).transpose()?;
        while let Some(batch) = io.read()? {
            let scripts = texts(cx, &batch, &self.sql_field)?;
            extend_each(io, &batch, "ExecSQLRow001", |row| {
                let work = || {
                    let text = scripts.get(row.index);
                    let sql = if self.from_file { &read_script(cx, text)? } else { text };
                    database
                        .run_script(sql, self.single_statement.is_on(), None)
                        .map(|affected| self.counts.values(affected))
                };
                writer.as_mut().map_or_else(|| database.attempt(work), |writer| writer.write_one(work))
            })?;
        }
        writer.as_mut().map_or(Ok(()), Writer::finish)
    }
}
