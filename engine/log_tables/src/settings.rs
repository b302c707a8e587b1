//! Which log tables a run has, and how a record becomes a row of one.

use std::sync::Arc;

use samovar_databases::{Condition, Database, Key, Keys, Table, values};
use samovar_runtime::{
    Error, Execution, Result, Scope, Stop,
    document::{Document, Element, Kind},
    values::{Batch, DAY_MILLIS, Field, Type, Value, departures, is_true, jiff::Timestamp},
};

/// What a log table is about.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Transformation,
    Job,
    Steps,
    Entries,
    Performance,
    Channels,
}

/// Values by the ids of Kettle's fields.
pub type Record = Vec<(&'static str, Value<'static>)>;

/// The fields that a table has only if its document asks for them.
const OPTIONAL: [&str; 5] = ["EXECUTING_SERVER", "EXECUTING_USER", "CLIENT", "START_JOB_ENTRY", "COPY_NR"];

impl Subject {
    pub fn of(kind: Kind) -> &'static [Self] {
        match kind {
            Kind::Transformation => &[Self::Transformation, Self::Steps, Self::Performance, Self::Channels],
            Kind::Job => &[Self::Job, Self::Entries, Self::Channels],
        }
    }

    /// The starts of its tag and of its variables.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Transformation => ("trans", "KETTLE_TRANS"),
            Self::Job => ("job", "KETTLE_JOB"),
            Self::Steps => ("step", "KETTLE_STEP"),
            Self::Entries => ("jobentry", "KETTLE_JOBENTRY"),
            Self::Performance => ("perf", "KETTLE_TRANS_PERFORMANCE"),
            Self::Channels => ("channel", "KETTLE_CHANNEL"),
        }
    }

    fn element(self, document: &Document) -> Option<&Element> {
        let folder = if document.kind() == Kind::Job { "." } else { "log" };
        document.settings().child(&format!("{folder}/{}-log-table", self.names().0))
    }

    /// The connection and the table, as the document has them. Kettle 3 kept them in other tags.
    pub fn written_in(self, document: &Document) -> (&str, &str) {
        let settings = document.settings();
        match (self.element(document), self) {
            (Some(element), _) => (element.text_at("connection"), element.text_at("table")),
            (None, Self::Transformation) => (settings.text_at("log/connection"), settings.text_at("log/table")),
            (None, Self::Job) => (settings.text_at("logconnection"), settings.text_at("logtable")),
            (None, _) => ("", ""),
        }
    }
}

/// One log table of a run.
pub struct LogTable {
    pub subject: Subject,
    /// The connection, the schema and the table.
    pub place: [String; 3],
    settings: Element,
}

impl LogTable {
    /// Like Kettle, it leaves out a table whose connection is not defined.
    pub fn find(execution: &Arc<Execution>, subject: Subject) -> Result<Option<Self>> {
        let document = execution.document();
        let variables = execution.variables();
        let given = |text: &str, suffix| {
            let text = Some(variables.resolve(text)).filter(|text| !text.is_empty());
            text.or_else(|| variables.get(&format!("{}_LOG_{suffix}", subject.names().1))).unwrap_or_default()
        };
        let (connection, table) = subject.written_in(document);
        let connection = given(connection, "DB");
        let table = given(table, "TABLE");
        if connection.is_empty() || table.is_empty() {
            return Ok(None);
        }
        if let Err(error) = execution.definition("connection", &connection) {
            note_unwritten(execution, error.context(format_args!("the log table [{table}] is not written")))?;
            return Ok(None);
        }
        let settings = subject.element(document).cloned().unwrap_or_else(|| old_settings(document, subject));
        Ok(Some(Self { subject, place: [connection, given(settings.text_at("schema"), "SCHEMA"), table], settings }))
    }

    /// A positive number in the table's settings.
    pub fn number(&self, execution: &Execution, tag: &str) -> Option<f64> {
        execution.variables().resolve(self.settings.text_at(tag)).trim().parse().ok().filter(|number| *number > 0.0)
    }

    /// The column for a field, if the table has it.
    pub fn column(&self, id: &str) -> Option<String> {
        if let Some(field) = self.settings.children("field").into_iter().find(|field| field.text_at("id") == id) {
            return field.flag_at("enabled").then(|| field.text_at("name").to_owned());
        }
        let is_about_run = matches!(self.subject, Subject::Transformation | Subject::Job);
        match id {
            "LOG_FIELD" if !is_about_run => None,
            "JOBNAME" if !is_about_run => Some("TRANSNAME".into()),
            "JOBENTRYNAME" => Some("STEPNAME".into()),
            id => (!OPTIONAL.contains(&id)).then(|| id.to_owned()),
        }
    }

    /// A connection of its own, which neither a rollback nor the stop of the run reaches.
    pub fn open(&self, execution: &Arc<Execution>, stop: &Stop) -> Result<Table> {
        let [connection, schema, table] = &self.place;
        Database::apart(&scope(execution), connection, stop)?.table(schema, table)
    }

    /// The columns for some records with the same ids, and their values.
    fn rows(&self, records: &[Record]) -> (Vec<String>, Batch) {
        let ids = records.iter().take(1).flatten().enumerate();
        let (indexes, columns): (Vec<_>, Vec<_>) =
            ids.filter_map(|(index, (id, _))| Some((index, self.column(id)?))).unzip();
        let kind = |index: usize| records.iter().fold(Type::None, |kind, record| kind.or(record[index].1.kind()));
        let layout = indexes.iter().map(|&index| Field::new("", kind(index))).collect();
        let rows = records.iter().map(|record| indexes.iter().map(|&index| record[index].1.borrowed()));
        (columns, Batch::from_rows(&layout, rows))
    }

    pub fn insert(&self, table: &Table, records: &[Record]) -> Result<()> {
        let (columns, rows) = self.rows(records);
        table.insert(&columns, &rows)
    }

    /// The first of the table's fields finds the row.
    pub fn update(&self, table: &Table, record: Record) -> Result<()> {
        let (columns, row) = self.rows(&[record]);
        let Some((key, others)) = columns.split_first() else { return Ok(()) };
        let values = values::columns(&row, &Vec::from_iter(1..columns.len()));
        table.in_order(&row).update(others, &values, &Keys(vec![Key::new(key, Condition::Equal, 0)]), &row)
    }

    /// Deletes the rows that are older than the table's timeout.
    pub fn clean(&self, execution: &Execution, table: &Table, date_id: &str) -> Result<()> {
        let (Some(days), Some(column)) = (self.number(execution, "timeout_days"), self.column(date_id)) else {
            return Ok(());
        };
        let limit = values::row([Value::Date(now() - (days * DAY_MILLIS as f64) as i64)]);
        table.in_order(&limit).delete(&Keys(vec![Key::new(&column, Condition::Less, 0)]), &limit)
    }

    /// As in Kettle, a row that cannot be written fails the run only under `KETTLE_FAIL_ON_LOGGING_ERROR`.
    pub fn forgiving(&self, execution: &Arc<Execution>, result: Result<()>) -> Result<()> {
        let is_fatal = execution.variables().get("KETTLE_FAIL_ON_LOGGING_ERROR").is_some_and(|text| is_true(&text));
        match result.map_err(|error| error.context(format_args!("writing the log table [{}]", self.place[2]))) {
            Err(error) if !is_fatal && !error.is_stopped() => note_unwritten(execution, error),
            result => result,
        }
    }
}

/// The tables of Kettle 3 lack some columns.
fn old_settings(document: &Document, subject: Subject) -> Element {
    let mut settings = Element::new("table", "");
    if subject.written_in(document).1.is_empty() {
        return settings;
    }
    let (folder, key) = if subject == Subject::Job { (".", "ID_JOB") } else { ("log", "ID_BATCH") };
    let uses = |tag| document.settings().flag_at(&format!("{folder}/{tag}"));
    let fields = [
        (key, uses("use_batchid")),
        ("LOG_FIELD", uses("use_logfield")),
        ("CHANNEL_ID", false),
        ("LINES_REJECTED", false),
    ];
    for (id, _) in fields.into_iter().filter(|(_, is_used)| !is_used) {
        let mut field = Element::new("field", "");
        field.push(Element::new("id", id));
        settings.push(field);
    }
    settings
}

pub fn scope(execution: &Arc<Execution>) -> Scope {
    Scope::new(execution, "", &execution.name())
}

pub fn note_unwritten(execution: &Arc<Execution>, error: Error) -> Result<()> {
    scope(execution).note(&departures::LOG_TABLE_NOT_WRITTEN, error)
}

pub fn now() -> i64 {
    Timestamp::now().as_millisecond()
}
