use samovar_databases::{Affected, Database, values};
use samovar_runtime::prelude::*;

use crate::counts::CountFields;
use crate::shared::extend_each;

/// Runs an SQL script: once, before any row moves, or for each incoming row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExecuteSql {
    /// The database connection.
    #[schemars(extend("inject" = "CONNECTIONNAME", "control" = Control::Connection))]
    connection: String,
    /// The statements, with semicolons between them.
    #[schemars(extend("inject" = "SQL", "control" = Control::Sql))]
    sql: String,
    /// Runs the script for each row, with the arguments in place of its question marks.
    #[schemars(extend("inject" = "EXECUTE_FOR_EACH_ROW"))]
    execute_each_row: bool,
    /// Sends the script as one statement, such as a block that holds semicolons.
    #[schemars(extend("inject" = "EXECUTE_AS_SINGLE_STATEMENT"))]
    single_statement: bool,
    /// Replaces variables in the script.
    #[schemars(extend("inject" = "REPLACE_VARIABLES"))]
    replace_variables: bool,
    /// Binds the arguments as values. Otherwise their text is put into the SQL.
    #[schemars(extend("inject" = "BIND_PARAMETERS"))]
    set_params: bool,
    /// Puts String arguments into the SQL in quotes.
    #[serde(rename = "quoteString")]
    #[schemars(extend("inject" = "QUOTE_STRINGS"))]
    quote_strings: bool,
    /// The fields for the question marks, in order.
    #[serde(rename = "arguments/argument/name")]
    #[schemars(extend("inject" = "PARAMETER_NAME", "control" = Control::Field))]
    arguments: Vec<String>,
    #[serde(rename = ".")]
    counts: CountFields,
}

impl Declared for ExecuteSql {
    const ABOUT: About = About::new("ExecSQL", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Database).pages(&[
        Page::new("sql", &["connection", "sql", "replace_variables", "single_statement"]),
        Page::new("for-each-row", &["execute_each_row", "set_params", "quoteString", "arguments/argument"]),
    ]);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, "")]
    }

    fn trace(&self, flow: &mut Dataflow) {
        let parameters = if self.execute_each_row { self.arguments.as_slice() } else { &[] };
        flow.runs_sql(&self.connection, &self.sql, parameters);
        if !self.execute_each_row {
            flow.drops_all();
        }
        self.counts.trace(flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        samovar_databases::appends_to(&self.sql)
    }
}

pub struct Script {
    database: Database,
    sql: String,
    /// What it did, when it runs only once.
    affected: Option<Affected>,
}

impl ExternalStep for ExecuteSql {
    type Opened = Script;

    fn open(&self, cx: &Context) -> Result<Script> {
        let database = Database::connect(cx, &self.connection)?;
        let sql = if self.replace_variables { cx.resolve(&self.sql) } else { self.sql.clone() };
        let affected =
            (!self.execute_each_row).then(|| database.run_script(&sql, self.single_statement, None)).transpose()?;
        Ok(Script { database, sql, affected })
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(self.counts.added_to(&if self.execute_each_row { input.clone() } else { Layout::default() })))
    }

    fn run(&self, script: Script, cx: &Context, io: &mut Io) -> Result<()> {
        if let Some(affected) = script.affected {
            return io.push_row(self.counts.values(affected));
        }
        while let Some(batch) = io.read()? {
            let arguments = values::columns(&batch, &batch.layout().indexes(&self.arguments)?);
            let formatters = arguments.layout().iter().map(|field| Formatter::new(field, cx.conventions()));
            let formatters = formatters.collect::<Result<Vec<_>, _>>()?;
            extend_each(io, &batch, "ExecSQL001", |row| {
                let (sql, bound) = match arguments.row(row.index) {
                    arguments if self.set_params => (script.sql.clone(), Some(arguments.to_batch())),
                    arguments => (self.substituted(&script, arguments, &formatters)?, None),
                };
                let run = || script.database.run_script(&sql, self.single_statement, bound.as_ref());
                Ok(script.database.attempt(run)?.map(|affected| self.counts.values(affected)))
            })?;
        }
        Ok(())
    }
}

impl ExecuteSql {
    /// Every question mark is replaced, also one inside quotes.
    fn substituted(&self, script: &Script, arguments: Row, formatters: &[Formatter]) -> Result<String> {
        let mut parts = script.sql.split('?');
        let mut sql = parts.next().unwrap_or_default().to_owned();
        for (index, part) in parts.enumerate() {
            let formatter = formatters.get(index).ok_or_else(|| {
                Error::new(format_args!("the SQL has more question marks than the {} arguments", formatters.len()))
            })?;
            let value = arguments.get(index);
            let text = formatter.text(&value).unwrap_or_default();
            sql += &match self.quote_strings && arguments.batch.column(index).kind() == Type::String {
                true if value.is_null() => "NULL".to_owned(),
                true => script.database.names().literal(&text),
                false => text,
            };
            sql += part;
        }
        Ok(sql)
    }
}
