//! The replies as plain HTML, for a person who calls an endpoint without `xml=Y`.

use askama::Template;
use samovar_runtime::{
    document::Kind,
    values::{Batch, Conventions, Formatter, Row},
};

use super::{Config, Reply, ports::Use};
use crate::protocol::{Phase, Status, StepStatus, time_text, words};

#[derive(Default, Template)]
#[template(path = "page.html")]
pub(super) struct Page {
    title: String,
    links: Vec<Cell>,
    image: String,
    tables: Vec<Table>,
    text: String,
    refreshes: bool,
}

struct Table {
    heads: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

struct Cell {
    text: String,
    /// Empty when it is no link.
    address: String,
}

fn plain(text: impl ToString) -> Cell {
    link(text, String::new())
}

fn link(text: impl ToString, address: String) -> Cell {
    Cell { text: text.to_string(), address }
}

fn table<const N: usize>(heads: [&str; N], rows: impl IntoIterator<Item = [Cell; N]>) -> Table {
    Table { heads: heads.map(String::from).into(), rows: rows.into_iter().map(Vec::from).collect() }
}

/// Relative, so that it also holds under a prefix.
fn address(endpoint: &str, of: &Status) -> String {
    format!("../{endpoint}/?{}", serde_urlencoded::to_string([("name", &of.name), ("id", &of.id)]).unwrap_or_default())
}

pub(super) fn root() -> Reply {
    Page {
        title: "Samovar, as Carte".into(),
        links: vec![link("Show status", "kettle/status/".into())],
        ..Page::default()
    }
    .into()
}

impl Page {
    fn new(title: impl ToString) -> Self {
        Self { title: title.to_string(), links: vec![link("Server status", "../status/".into())], ..Self::default() }
    }

    pub fn of_result(is_ok: bool, message: &str) -> Self {
        Self { text: message.into(), ..Self::new(if is_ok { "OK" } else { "ERROR" }) }
    }

    pub fn of_server(listed: &[Status], config: &Config) -> Self {
        let list = |kind| {
            let row = |it: &Status| {
                let name = link(&it.name, address(&format!("{}Status", words(kind).short), it));
                [name, plain(&it.id), plain(it.phase.text()), plain(time_text(it.began))]
            };
            table(
                [words(kind).title, "Id", "Status", "Began"],
                listed.iter().rev().filter(|it| it.kind == kind).map(row),
            )
        };
        let minutes = |time: std::time::Duration| format!("{} minutes", time.as_secs_f64() / 60.0);
        let settings = [
            ["Log lines kept for each object".into(), config.log_lines.to_string()],
            ["A log line is kept for".into(), minutes(config.log_lifetime)],
            ["An object that is not at work is kept for".into(), minutes(config.object_lifetime)],
            ["Repository".into(), config.repository.clone()],
        ];
        let tables = vec![
            list(Kind::Transformation),
            list(Kind::Job),
            table(["Setting", "Value"], settings.map(|row| row.map(plain))),
        ];
        Self { tables, links: Vec::new(), refreshes: true, ..Self::new("Server status") }
    }

    pub fn of_status(status: &Status) -> Self {
        let words = words(status.kind);
        let mut page = Self::new(format_args!("{} [{}]: {}", words.title, status.name, status.phase.text()));
        let actions: &[_] = match status.phase {
            Phase::Paused => &[("Resume", "pause"), ("Stop", "stop")],
            phase if phase.is_at_work() => &[("Pause", "pause"), ("Stop", "stop")],
            _ => &[("Start", "start"), ("Remove", "remove")],
        };
        page.links
            .extend(actions.iter().map(|(text, verb)| link(text, address(&format!("{verb}{}", words.suffix), status))));
        page.links.push(link("As XML", address(&format!("{}Status", words.short), status) + "&xml=Y"));
        let heads = [
            "Step",
            "Copy",
            "Read",
            "Written",
            "Input",
            "Output",
            "Updated",
            "Rejected",
            "Errors",
            "State",
            "Seconds",
            "Rows a second",
        ];
        page.tables.extend((!status.steps.is_empty()).then(|| table(heads, status.steps.iter().map(step_row))));
        Self {
            image: address(&format!("{}Image", words.short), status),
            text: status.log.clone(),
            refreshes: status.phase.is_at_work(),
            ..page
        }
    }

    pub fn of_rows(step: &str, batches: &[Batch]) -> Self {
        let conventions = Conventions::from_variables(|_| None);
        let cells = |row: Row| {
            let text = |(field, value)| Formatter::new(field, &conventions).ok()?.text(&value);
            row.batch.layout().iter().zip(row.values()).map(|pair| plain(text(pair).unwrap_or_default())).collect()
        };
        let heads = batches.first().map(|batch| batch.layout().names()).unwrap_or_default();
        let rows = batches.iter().flat_map(Batch::rows).map(cells).collect();
        Self { tables: vec![Table { heads, rows }], ..Self::new(format_args!("Rows of [{step}]")) }
    }

    pub fn of_ports(host: &str, ports: Vec<(u16, Use)>) -> Self {
        let rows = ports.into_iter().map(|(port, it)| [port.to_string(), it.transformation, it.from, it.to].map(plain));
        Self {
            tables: vec![table(["Port", "Transformation", "From", "To"], rows)],
            ..Self::new(format_args!("Ports in use on {host}"))
        }
    }
}

fn step_row(step: &StepStatus) -> [Cell; 12] {
    let counts = step.counts;
    let [read, written, input, output, updated, rejected, errors] =
        [counts.read, counts.written, counts.input, counts.output, counts.updated, counts.rejected, counts.errors]
            .map(plain);
    let seconds = plain(format_args!("{:.1}", step.seconds));
    let speed = plain(step.speed());
    [
        plain(&step.name),
        plain(step.copy),
        read,
        written,
        input,
        output,
        updated,
        rejected,
        errors,
        plain(&step.state),
        seconds,
        speed,
    ]
}

impl From<Page> for Reply {
    fn from(page: Page) -> Self {
        Self::new("text/html;charset=UTF-8", page.to_string().into())
    }
}
