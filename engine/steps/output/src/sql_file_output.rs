use samovar_databases::Names as Sql;
use samovar_files::{NameOptions, Names, Opening, TextFile};
use samovar_runtime::prelude::*;

/// Writes an `INSERT` statement for each row to a file, in a connection's dialect, and passes the rows on. It does not
/// connect.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SqlFileOutput {
    /// The connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema.
    #[schemars(extend("control" = Control::Schema))]
    schema: String,
    /// The table that the statements name.
    #[schemars(extend("control" = Control::Table))]
    table: String,
    /// A statement that creates the table comes first.
    create: bool,
    /// A statement that empties the table comes first.
    truncate: bool,
    /// Each statement has a line of its own.
    startnewline: bool,
    /// The format of dates; by default each field's.
    #[schemars(extend("control" = Control::Mask))]
    dateformat: String,
    /// The character set, such as `UTF-8`.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// The files are added to the result.
    addtoresult: bool,
    /// The file's name. As in Kettle, the first part has one row fewer than the others.
    file: NameOptions,
    /// An existing file is continued.
    #[serde(rename = "file/append")]
    append: bool,
    /// Without rows no file is made.
    #[serde(rename = "file/DoNotOpenNewFileInit")]
    waits_for_row: bool,
}

impl Declared for SqlFileOutput {
    const ABOUT: About = About::new("SQLFileOutput", Category::Output);
    const FORM: Form = Form::new().icon(Icon::Database);
    const NO_EFFECT: &[&str] = &["file/create_parent_folder"];

    const OPENS_CONNECTIONS: bool = false;

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.file.name)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.writes_all(&self.file.dataset());
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }

    fn appends_to(&self) -> Option<String> {
        self.append.then(|| self.file.name.clone())
    }
}

struct Statements {
    sql: Sql,
    /// The type of connection, such as `POSTGRESQL`.
    dialect: String,
    table: String,
    start: String,
    formatters: Vec<Formatter>,
    /// Dates are written as calls of Oracle's `TO_DATE`.
    converts_dates: bool,
}

impl TaskStep for SqlFileOutput {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let names = Names::new(&self.file, cx)?;
        let statements = self.statements(input, cx)?;
        let opening = Opening {
            encoding: self.encoding.clone(),
            append: self.append,
            adds_to_result: self.addtoresult,
            zip_entry: None,
        };
        Ok(Task::new(input, move |io| {
            let mut next = io.read()?;
            let mut count = 0u64;
            let mut parts = 1..;
            if next.is_none() && self.waits_for_row {
                return Ok(());
            }
            let mut file = TextFile::open(&names.of(0)?, &opening, cx)?;
            next.as_ref().map_or(Ok(()), |first| file.write(&self.preamble(&statements, first.layout()), cx))?;
            while let Some(batch) = next {
                for row in batch.rows() {
                    count += 1;
                    if count > 1 && count.is_multiple_of(names.split) {
                        std::mem::replace(
                            &mut file,
                            TextFile::open(&names.of(parts.next().unwrap_or(0))?, &opening, cx)?,
                        )
                        .close()?;
                    }
                    file.write(&(statements.insert(row, cx) + if self.startnewline { "\n" } else { "" }), cx)?;
                }
                cx.counters().output.add(batch.len());
                io.push(batch)?;
                next = io.read()?;
            }
            file.close()
        }))
    }
}

impl SqlFileOutput {
    fn statements(&self, input: &Layout, cx: &Context) -> Result<Statements> {
        let sql = Sql::of(cx, &self.connection)?;
        let dialect = cx.connection(&self.connection)?.text_at("type").to_uppercase();
        let table = sql.qualified(&cx.resolve(&self.schema), &cx.resolve(&self.table));
        let converts_dates = dialect == "ORACLE" && self.dateformat.is_empty();
        let date_mask = if converts_dates { "yyyy/MM/dd HH:mm:ss" } else { &self.dateformat };
        let formatter = |field: &Field| match field.kind.is_temporal() && !date_mask.is_empty() {
            true => Formatter::new(&field.clone().with_mask(date_mask), cx.conventions()),
            false => Formatter::new(field, cx.conventions()),
        };
        let start = format!("INSERT INTO {table}({}) VALUES (", sql.quote_each(input.names()).join(", "));
        Ok(Statements {
            formatters: input.iter().map(formatter).collect::<Result<_, _>>()?,
            sql,
            dialect,
            table,
            start,
            converts_dates,
        })
    }

    fn preamble(&self, Statements { sql, table, .. }: &Statements, layout: &Layout) -> String {
        let create = self.create.then(|| format!("{}\n;\n\n", sql.create_table(table, layout, &[])));
        create.into_iter().chain(self.truncate.then(|| format!("{};\n\n", sql.truncate(table)))).collect()
    }
}

impl Statements {
    fn insert(&self, row: Row, cx: &Context) -> String {
        let literal = |(value, formatter): (Value, &Formatter)| match formatter.text(&value) {
            Some(text) if self.converts_dates && value.kind().is_temporal() => oracle_time(&value, &text, cx),
            Some(text) if !cx.conventions().is_null(&value) => self.literal(value.kind(), text),
            _ => "null".into(),
        };
        format!("{}{});", self.start, row.values().zip(&self.formatters).map(literal).collect::<Vec<_>>().join(","))
    }

    /// A number whose format has made more of it than digits is quoted, so that it stays one value.
    fn literal(&self, kind: Type, text: String) -> String {
        let escaped = |quote| text.replace('\\', "\\\\").replace('\'', quote).replace('\n', "\\n").replace('\r', "\\r");
        match self.dialect.as_str() {
            _ if kind.is_numeric() && text.trim().parse::<f64>().is_ok() => text,
            "POSTGRESQL" | "GREENPLUM" | "REDSHIFT" if !kind.is_temporal() => format!("E'{}'", escaped("''")),
            "MYSQL" | "MARIADB" => format!("'{}'", escaped("\\'")),
            _ => self.sql.literal(&text),
        }
    }
}

/// `seconds` is the time's text without its fraction. Oracle's dates have none, so only a Timestamp keeps it.
fn oracle_time(value: &Value, seconds: &str, cx: &Context) -> String {
    let nanos = if let Value::Timestamp(nanos) = value { nanos.rem_euclid(1_000_000_000) } else { 0 };
    if nanos == 0 || cx.accepts(&departures::CUT_MICROSECONDS, format_args!("a row has [{seconds}.{nanos:09}]")) {
        return format!("TO_DATE('{seconds}', 'YYYY/MM/DD HH24:MI:SS')");
    }
    format!("TO_TIMESTAMP('{seconds}.{nanos:09}', 'YYYY/MM/DD HH24:MI:SS.FF9')")
}
