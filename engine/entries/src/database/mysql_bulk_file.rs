use std::path::Path;

use samovar_databases::Database;
use samovar_runtime::{prelude::*, values::jiff::Timestamp};

use super::mysql_clauses::{clause, columns, file_literal};
use crate::shared;

/// Has a MySQL server write a table to a file on the server's own machine, with `SELECT ... INTO OUTFILE`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MysqlBulkFile {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The table.
    #[schemars(extend("control" = Control::Table))]
    tablename: String,
    /// The file, as the server names it.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The columns, with commas between them; by default all.
    listcolumn: String,
    /// What stands between fields; by default a tab. It may be an escape such as `\t`.
    separator: String,
    /// The character around fields.
    enclosed: String,
    /// Only texts are enclosed.
    optionenclosed: bool,
    /// What ends a line; by default a line feed.
    lineterminated: String,
    /// The most rows to write; 0 for all.
    #[schemars(extend("start" = "0"))]
    limitlines: String,
    /// The query goes before the statements that wait to change the table.
    highpriority: bool,
    /// 0 writes lines, and 1 writes the bytes of one row with nothing between them.
    outdumpvalue: Output,
    /// When this machine sees the file already: 0 adds the time to the new one's name, 1 does nothing, and 2 fails.
    #[schemars(extend("start" = "2"))]
    iffileexists: IfExists,
    /// The file is added to the result.
    addfiletoresult: bool,
}

/// What the file holds.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Output {
    #[default]
    #[serde(rename = "0")]
    Lines,
    #[serde(rename = "1", other)]
    Bytes,
}

/// What happens when the file is there already.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum IfExists {
    #[default]
    #[serde(rename = "0")]
    AddTime,
    #[serde(rename = "1")]
    Skip,
    #[serde(rename = "2", other)]
    Fail,
}

impl Declared for MysqlBulkFile {
    const ABOUT: About = About::new("MYSQL_BULK_FILE", Category::BulkLoading);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        // The file is on the server's machine.
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        let table = Dataset::table(&self.connection, &self.schemaname, &self.tablename);
        if self.listcolumn.is_empty() {
            flow.reads_all(&table);
        } else {
            flow.reads_columns(&table, self.listcolumn.split(',').map(str::trim));
        }
        flow.writes_all(&Dataset::file(&self.filename));
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl Entry for MysqlBulkFile {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let Some(file) = self.target(cx)? else { return Ok(true) };
        let database = Database::connect(cx, &self.connection)?;
        let table = database.table(&cx.resolve(&self.schemaname), &cx.resolve(&self.tablename))?;
        database.run_script(&self.statement(table.name(), &file, cx)?, true, None)?;
        if self.addfiletoresult {
            shared::add_result_file(cx, outcome, cx.path(&file)?);
        }
        Ok(true)
    }
}

impl MysqlBulkFile {
    /// `None` when nothing is to be written.
    fn target(&self, cx: &EntryContext) -> Result<Option<String>> {
        let mut name = cx.resolve(&self.filename);
        if name.is_empty() || name.starts_with("file:") {
            name = shared::given_path(cx, &name)?.to_string_lossy().into_owned();
        }
        match self.iffileexists {
            _ if !cx.path(&name).is_ok_and(|file| file.exists()) => Ok(Some(name)),
            IfExists::AddTime => {
                let stamp = cx.time_text("'_'yyyyMMddHHmmssSSS", Timestamp::now())?;
                Ok(Some(shared::stamped(&name, &stamp, Path::new(&name).extension().is_some())))
            }
            IfExists::Skip => Ok(None),
            IfExists::Fail => Err(Error::new(format_args!("{name} is there already"))),
        }
    }

    fn statement(&self, table: &str, file: &str, cx: &EntryContext) -> Result<String> {
        let priority = if self.highpriority { "HIGH_PRIORITY" } else { "" };
        let listed = columns(&cx.resolve(&self.listcolumn));
        let listed = if listed.is_empty() { "*" } else { &listed };
        let file = file_literal(file);
        let destination = if self.outdumpvalue == Output::Lines {
            let enclosing = if self.optionenclosed { "OPTIONALLY ENCLOSED BY" } else { "ENCLOSED BY" };
            let fields = clause("FIELDS", &[("TERMINATED BY", &self.separator), (enclosing, &self.enclosed)], cx);
            let lines = clause("LINES", &[("TERMINATED BY", &self.lineterminated)], cx);
            format!("OUTFILE {file} {fields} {lines}")
        } else {
            format!("DUMPFILE {file}")
        };
        let limit = match cx.resolve_count("the row limit", &self.limitlines)? {
            rows @ 1.. => format!("LIMIT {rows}"),
            _ => String::new(),
        };
        Ok(format!("SELECT {priority} {listed} INTO {destination} FROM {table} {limit} LOCK IN SHARE MODE"))
    }
}
