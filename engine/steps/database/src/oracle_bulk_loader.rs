use std::{fs::File, io::Write};

use samovar_databases::{Table, Writer, values};
use samovar_runtime::prelude::*;

use crate::bulk_mapping::{Dates, Destination, load_all};
use crate::shared::size;

/// Loads rows into Oracle by array inserts, without SQL*Loader. A row that the table refuses fails the step.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct OracleBulkLoader {
    #[serde(rename = ".")]
    to: Destination,
    /// What becomes of the table's rows when the first new one arrives.
    #[schemars(extend("inject" = "LOAD_ACTION"))]
    load_action: Action,
    /// `AUTO_END` and `AUTO_CONCURRENT` both load as rows arrive.
    #[schemars(extend("inject" = "LOAD_METHOD", "start" = "AUTO_END"))]
    load_method: Method,
    /// The rows in each transaction; by default 100000. It may hold variables.
    #[schemars(extend("inject" = "COMMIT_SIZE"))]
    commit: String,
    /// The most rows that may be refused, where the load goes on after one; by default 50. It may hold variables.
    #[schemars(extend("inject" = "MAX_ERRORS"))]
    errors: String,
    /// Goes on after a refused row, and fails at the end.
    #[schemars(extend("inject" = "FAIL_ON_WARNING"))]
    fail_on_warning: bool,
    /// A file for the refused rows. It may hold variables.
    #[schemars(extend("inject" = "BAD_FILE"))]
    bad_file: String,
    /// A file for the reasons, and the counts. It may hold variables.
    #[schemars(extend("inject" = "LOG_FILE"))]
    log_file: String,
    /// Another database, as a connect string or a name in tnsnames.ora. It may hold variables.
    #[schemars(extend("inject" = "DB_NAME_OVERRIDE"))]
    dbname_override: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum Action {
    /// They are kept.
    #[default]
    Append,
    /// There must be none.
    Insert,
    /// They are deleted.
    Replace,
    /// The table is truncated.
    Truncate,
}

/// When Kettle starts Oracle's loader.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Method {
    #[serde(rename = "AUTO_CONCURRENT")]
    Concurrent,
    #[serde(rename = "MANUAL")]
    Manual,
    #[default]
    #[serde(rename = "AUTO_END", other)]
    AtTheEnd,
}

impl Declared for OracleBulkLoader {
    const ABOUT: About = About::new("OraBulkLoader", Category::BulkLoading);
    const FORM: Form = Form::new()
        .icon(Icon::Database)
        .fills(&[Fill::new("mapping", &["stream_name", "field_name"])])
        .table(Destination::MAPPING);
    const NO_EFFECT: &[&str] = &[
        "sqlldr",
        "control_file",
        "data_file",
        "discard_file",
        "bind_size",
        "read_size",
        "direct_path",
        "erase_files",
        "encoding",
        "character_set",
        "fail_on_error",
        "parallel",
        "alt_rec_term",
    ];

    fn effects(&self) -> Vec<Effect> {
        vec![self.to.effect()]
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.to.trace(flow);
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter((self.load_method == Method::Manual).then(|| "load_method=MANUAL".to_owned()))
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.to.connection]
    }

    fn appends_to(&self) -> Option<String> {
        matches!(self.load_action, Action::Append).then(|| self.to.table.clone())
    }
}

impl ExternalStep for OracleBulkLoader {
    type Opened = Table;

    fn open(&self, cx: &Context) -> Result<Table> {
        self.to.open(cx, &self.dbname_override)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, table: Table, cx: &Context, io: &mut Io) -> Result<()> {
        let or_default =
            |option, text: &str, default| if text.is_empty() { Ok(default) } else { size(cx, option, text) };
        let commit_size = or_default("the commit size", &self.commit, 100_000)?;
        let goes_on = self.fail_on_warning || cx.warnings().is_accepted(&departures::UNLOADED_ROW);
        let mut writer = Writer::new(cx, table.database(), commit_size, goes_on)?.appending();
        let allowed = or_default("the number of errors", &self.errors, 50)?;
        let columns = self.to.columns();
        let mut bad = Lines::new(cx, &self.bad_file);
        let mut log = Lines::new(cx, &self.log_file);
        let mut refusals = 0;
        let dates = |format: &str, kind| match format {
            _ if kind == Type::Timestamp => Dates::Whole,
            "DATETIME" => Dates::Second,
            "" => Dates::Unstated,
            _ => Dates::Day,
        };
        load_all(cx, io, &self.to, &table, dates, |rows, is_first| {
            if is_first && cx.copy() == 0 {
                writer.prepare(|| self.prepare(&table))?;
            }
            let mut insert = |some: &[usize]| table.insert(&columns, &values::pick(rows, some));
            let refused = match writer.write(&table, &columns, &Vec::from_iter(0..rows.len()), &mut insert) {
                Err(error) if error.row_number().is_some() && !table.database().is_broken() => {
                    return Err(error.refused(&departures::UNLOADED_ROW));
                }
                refused => refused?,
            };
            for (row, error) in refused {
                bad.write(&record(cx, rows.row(row))?)?;
                log.write(&format!("Rejected {}: {}", cx.describe(rows.row(row)), error.message()))?;
                refusals += 1;
                if refusals > allowed {
                    return Err(error
                        .context(format_args!("more than the allowed {allowed} rows were refused, the last because"))
                        .at_row(row));
                }
                if !self.fail_on_warning {
                    cx.refuse(&departures::UNLOADED_ROW, error.at_row(row))?;
                }
            }
            Ok(())
        })?;
        writer.finish()?;
        let summary = format!("{} rows were loaded, and {refusals} were refused", writer.committed());
        log.write(&summary)?;
        cx.log().basic(&summary);
        if refusals > 0 && self.fail_on_warning { Err(Error::new(summary)) } else { Ok(()) }
    }
}

impl OracleBulkLoader {
    fn prepare(&self, table: &Table) -> Result<()> {
        match self.load_action {
            Action::Insert if table.count()? > 0 => {
                Err(Error::new(format_args!("the action INSERT needs an empty table, and {} has rows", table.name())))
            }
            Action::Append | Action::Insert => Ok(()),
            Action::Replace => table.delete_all(),
            Action::Truncate => table.truncate(),
        }
    }
}

/// A row as SQL*Loader would have been given it.
fn record(cx: &Context, row: Row) -> Result<String> {
    let cell = |(field, value)| {
        let text = Formatter::new(field, cx.conventions())?.text(&value).unwrap_or_default();
        Ok(format!("\"{}\"", text.replace('"', "\"\"")))
    };
    Ok(row.batch.layout().iter().zip(row.values()).map(cell).collect::<Result<Vec<_>>>()?.join(","))
}

/// A file that is made when its first line is written, unless it has no name.
struct Lines<'a> {
    cx: &'a Context,
    name: String,
    file: Option<File>,
}

impl<'a> Lines<'a> {
    fn new(cx: &'a Context, name: &str) -> Self {
        Self { cx, name: cx.resolve(name), file: None }
    }

    fn write(&mut self, line: &str) -> Result<()> {
        let failed = || format!("cannot write [{}]", self.name);
        if self.file.is_none() && !self.name.is_empty() {
            self.file = Some(File::create(self.cx.path(&self.name)?).or_explain(failed)?);
        }
        self.file.as_ref().map_or(Ok(()), |mut file| writeln!(file, "{line}").or_explain(failed))
    }
}
