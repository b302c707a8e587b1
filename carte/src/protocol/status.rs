//! The state of a transformation or job on a server, and of the server itself.

use jiff::Timestamp;
use samovar_runtime::{
    Counts, OrExplain, Outcome, Progress, Result,
    document::{Element, Kind},
};

use super::{
    number, pack, read_time,
    result::{read_result, write_result},
    tag, time_text, unpack, words,
};

/// Kettle's client cuts these off the log without looking.
const LOG_MARKS: (&str, &str) = ("<![CDATA[", "]]>");

/// Clients match the texts of these exactly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Waiting,
    Initializing,
    Running,
    Paused,
    Halting,
    Finished { errors: bool },
    Stopped { errors: bool },
}

impl Phase {
    pub fn text(self) -> &'static str {
        match self {
            Self::Waiting => "Waiting",
            Self::Initializing => "Initializing",
            Self::Running => "Running",
            Self::Paused => "Paused",
            Self::Halting => "Halting",
            Self::Finished { errors: false } => "Finished",
            Self::Finished { errors: true } => "Finished (with errors)",
            Self::Stopped { errors: false } => "Stopped",
            Self::Stopped { errors: true } => "Stopped (with errors)",
        }
    }

    fn read(text: &str) -> Self {
        let errors = text.ends_with("(with errors)");
        match text.split(' ').next().unwrap_or_default() {
            "Waiting" => Self::Waiting,
            "Initializing" | "Preparing" => Self::Initializing,
            "Paused" => Self::Paused,
            "Halting" => Self::Halting,
            "Finished" => Self::Finished { errors },
            "Stopped" => Self::Stopped { errors },
            _ => Self::Running,
        }
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Finished { .. } | Self::Stopped { .. })
    }

    pub fn is_at_work(self) -> bool {
        self != Self::Waiting && !self.has_ended()
    }
}

/// A `<transstatus>` or `<jobstatus>`.
#[derive(Clone, Debug)]
pub struct Status {
    pub kind: Kind,
    pub name: String,
    pub id: String,
    pub phase: Phase,
    pub began: Option<Timestamp>,
    pub steps: Vec<StepStatus>,
    /// The log has the lines after the first of these numbers, up to the second.
    pub lines: (u64, u64),
    pub log: String,
    pub result: Option<Outcome>,
    /// Entries and nested runs, which only Samovar tells, and only when asked. The result is then whole too.
    pub progress: Option<Progress>,
}

/// One copy of a step.
#[derive(Clone, Debug)]
pub struct StepStatus {
    pub name: String,
    pub copy: usize,
    pub counts: Counts,
    /// `Idle`, `Running`, `Paused`, `Finished`, `Stopped` or `Halted`.
    pub state: String,
    pub seconds: f64,
}

impl Status {
    /// As in a list: without steps, log or result.
    pub fn brief(kind: Kind, name: &str, id: &str, phase: Phase, began: Option<Timestamp>) -> Self {
        let (steps, lines, log, result, progress) = Default::default();
        Self { kind, name: name.into(), id: id.into(), phase, began, steps, lines, log, result, progress }
    }

    pub(crate) fn write(&self) -> Element {
        let short = words(self.kind).short;
        let head = [
            tag(&format!("{short}name"), &self.name),
            tag("id", &self.id),
            tag("status_desc", self.phase.text()),
            tag("error_desc", ""),
            tag("log_date", time_text(self.began)),
        ];
        let mut status = Element::holding(&format!("{short}status"), head);
        if self.kind == Kind::Transformation {
            status.push(Element::flag("paused", self.phase == Phase::Paused));
            status.push(Element::holding("stepstatuslist", self.steps.iter().map(StepStatus::write)));
        }
        status.push(tag("first_log_line_nr", self.lines.0));
        status.push(tag("last_log_line_nr", self.lines.1));
        self.result.iter().for_each(|outcome| status.push(write_result(outcome, self.progress.is_some())));
        status.push(tag("logging_string", [LOG_MARKS.0, &pack(self.log.as_bytes()), LOG_MARKS.1].concat()));
        if let Some(progress) = self.progress.as_ref().and_then(|progress| serde_json::to_vec(progress).ok()) {
            status.push(tag("samovar_progress", pack(&progress)));
        }
        status
    }

    pub(crate) fn read(kind: Kind, status: &Element) -> Result<Self> {
        let packed = status.text_at("logging_string").trim_start_matches(LOG_MARKS.0).trim_end_matches(LOG_MARKS.1);
        let progress = unpack(status.text_at("samovar_progress")).unwrap_or_default();
        Ok(Self {
            kind,
            name: status.text_at(&format!("{}name", words(kind).short)).into(),
            id: status.text_at("id").into(),
            phase: Phase::read(status.text_at("status_desc")),
            began: read_time(status.text_at("log_date")),
            steps: status.children("stepstatuslist/stepstatus").into_iter().map(StepStatus::read).collect(),
            lines: (number(status, "first_log_line_nr"), number(status, "last_log_line_nr")),
            log: String::from_utf8_lossy(&unpack(packed).or_explain(|| "its log cannot be read")?).into(),
            result: status.child("result").map(read_result).transpose()?,
            progress: serde_json::from_slice(&progress).ok(),
        })
    }
}

impl StepStatus {
    /// Rows a second.
    pub(crate) fn speed(&self) -> String {
        let rows = (self.counts.read + self.counts.input).max(self.counts.written + self.counts.output);
        if self.seconds > 0.0 { format!("{:.0}", rows as f64 / self.seconds) } else { "-".into() }
    }

    fn write(&self) -> Element {
        let tags = [
            tag("stepname", &self.name),
            tag("copy", self.copy),
            tag("linesRead", self.counts.read),
            tag("linesWritten", self.counts.written),
            tag("linesInput", self.counts.input),
            tag("linesOutput", self.counts.output),
            tag("linesUpdated", self.counts.updated),
            tag("linesRejected", self.counts.rejected),
            tag("errors", self.counts.errors),
            tag("statusDescription", &self.state),
            tag("seconds", format_args!("{:.1}", self.seconds)),
            tag("speed", self.speed()),
            tag("priority", "-"),
            Element::flag("stopped", self.state == "Stopped"),
            Element::flag("paused", self.state == "Paused"),
        ];
        Element::holding("stepstatus", tags)
    }

    fn read(step: &Element) -> Self {
        let count = |name| number(step, name);
        let counts = Counts {
            read: count("linesRead"),
            written: count("linesWritten"),
            input: count("linesInput"),
            output: count("linesOutput"),
            updated: count("linesUpdated"),
            deleted: 0,
            rejected: count("linesRejected"),
            errors: count("errors"),
        };
        let name = step.text_at("stepname").into();
        let state = step.text_at("statusDescription").into();
        Self { name, copy: number(step, "copy"), counts, state, seconds: number(step, "seconds") }
    }
}

/// What a `<serverstatus>` says of the server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Health {
    /// Empty for Kettle.
    pub samovar_version: String,
    /// The transformations and jobs that are at work.
    pub runs: usize,
    pub cores: usize,
    pub load_average: f64,
    pub free_bytes: u64,
}

impl Health {
    pub(crate) fn read(server: &Element) -> Self {
        let all = ["transstatuslist/transstatus", "jobstatuslist/jobstatus"].map(|path| server.children(path));
        Self {
            samovar_version: server.text_at("samovar_version").into(),
            runs: all.iter().flatten().filter(|it| Phase::read(it.text_at("status_desc")).is_at_work()).count(),
            cores: number(server, "cpu_cores"),
            load_average: number(server, "load_avg"),
            free_bytes: number(server, "memory_free"),
        }
    }
}
