use std::path::Path;

use samovar_databases::Database;
use samovar_runtime::prelude::*;

use super::mysql_clauses::{clause, columns, file_literal};
use crate::shared;

/// The warnings for a row that is skipped for its key, as the entry asks.
const DUPLICATE_KEY: [i64; 2] = [1062, 1586];
/// The warnings that change no field of the file: outdated syntax, a column that is not loaded, an unsafe binary log.
const HARMLESS: [i64; 3] = [1287, 1364, 1592];

/// Loads a text file into a MySQL table with `LOAD DATA`. The server only warns of a value that it cuts or cannot read,
/// so the entry then fails after the load, and the rows stay.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MysqlBulkLoad {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The table.
    #[schemars(extend("control" = Control::Table))]
    tablename: String,
    /// The file, in the character set of the database.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The file is on this machine, and not on the server's.
    #[schemars(extend("start" = "Y"))]
    localinfile: bool,
    /// The columns that the fields go to, with commas between them; by default all.
    listattribut: String,
    /// What stands between fields; by default a tab. It may be an escape such as `\t`.
    separator: String,
    /// The character around fields.
    enclosed: String,
    /// The escape character; by default a backslash.
    escaped: String,
    /// What each line starts with.
    linestarted: String,
    /// What ends a line; by default a line feed.
    lineterminated: String,
    /// How many lines to skip at the start.
    ignorelines: String,
    /// A row replaces the one with the same key. Otherwise it is skipped.
    #[schemars(extend("start" = "Y"))]
    replacedata: bool,
    /// 0 loads at once, 1 waits until nobody reads the table, and 2 lets others read meanwhile.
    prorityvalue: Priority,
    /// The file is added to the result.
    addfiletoresult: bool,
}

/// How the load shares its table with readers.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Priority {
    #[serde(rename = "1")]
    Low,
    #[serde(rename = "2")]
    Concurrent,
    #[default]
    #[serde(rename = "0", other)]
    Normal,
}

impl Declared for MysqlBulkLoad {
    const ABOUT: About = About::new("MYSQL_BULK_LOAD", Category::BulkLoading);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::database(&self.connection, &self.schemaname)]
    }

    fn trace(&self, flow: &mut Dataflow) {
        let file = Dataset::file(&self.filename);
        if self.listattribut.is_empty() {
            flow.reads_all(&file);
        } else {
            flow.reads_columns(&file, self.listattribut.split(',').map(str::trim));
        }
        flow.writes_all(&Dataset::table(&self.connection, &self.schemaname, &self.tablename));
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        Some(self.tablename.clone())
    }
}

impl Entry for MysqlBulkLoad {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let find = if self.localinfile { shared::input_path } else { shared::path };
        let file = find(cx, &self.filename)?;
        if self.localinfile && !file.is_file() {
            return Err(Error::new(format_args!("there is no file {}", file.display())));
        }
        let database = Database::connect(cx, &self.connection)?;
        let table = database.table(&cx.resolve(&self.schemaname), &cx.resolve(&self.tablename))?;
        // By default the server lists so few warnings that skipped duplicates could hide a cut value.
        database.run_script("SET SESSION max_error_count = 65535", true, None)?;
        database.run_script(&self.statement(table.name(), &file, cx)?, true, None)?;
        judge_warnings(&database.rows("SHOW WARNINGS")?, table.name(), cx)?;
        if self.addfiletoresult {
            shared::add_result_file(cx, outcome, file);
        }
        Ok(true)
    }
}

/// Each row of `warnings` has a level, a code and a message.
fn judge_warnings(warnings: &Batch, table: &str, cx: &EntryContext) -> Result<()> {
    for warning in warnings.rows() {
        let error = Error::new(format_args!("loading {table}: {}", cx.text_at(warning, 2)?));
        match warning.get(1) {
            _ if cx.text_at(warning, 0)? == "Note" => {}
            Value::Integer(code) if HARMLESS.contains(&code) => {}
            Value::Integer(code) if DUPLICATE_KEY.contains(&code) => cx.note(&departures::IGNORED_ERROR, error)?,
            _ => cx.refuse(&departures::ALTERED_VALUE, error)?,
        }
    }
    Ok(())
}

impl MysqlBulkLoad {
    fn statement(&self, table: &str, file: &Path, cx: &EntryContext) -> Result<String> {
        let priority = match self.prorityvalue {
            Priority::Low => "LOW_PRIORITY",
            Priority::Concurrent => "CONCURRENT",
            Priority::Normal => "",
        };
        let local = if self.localinfile { "LOCAL" } else { "" };
        let file = file_literal(&file.to_string_lossy());
        let duplicates = if self.replacedata { "REPLACE" } else { "IGNORE" };
        let fields =
            [("TERMINATED BY", &self.separator), ("ENCLOSED BY", &self.enclosed), ("ESCAPED BY", &self.escaped)];
        let fields = clause("FIELDS", &fields, cx);
        let lines = clause("LINES", &[("STARTING BY", &self.linestarted), ("TERMINATED BY", &self.lineterminated)], cx);
        let skipped = cx.resolve_count("the number of lines to skip", &self.ignorelines)?.max(0);
        let listed = columns(&cx.resolve(&self.listattribut));
        Ok(format!(
            "LOAD DATA {priority} {local} INFILE {file} {duplicates} INTO TABLE {table} {fields} {lines} \
             IGNORE {skipped} LINES ({listed})"
        ))
    }
}
