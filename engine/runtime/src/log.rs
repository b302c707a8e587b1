//! Kettle's log: its levels, and lines in the shape that monitors read.

use std::{
    fmt::{self, Display},
    io::Write,
    str::FromStr,
    sync::Arc,
};

use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;

/// How much is logged; each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum Level {
    Nothing,
    Error,
    Minimal,
    #[default]
    Basic,
    Detailed,
    Debug,
    Rowlevel,
}

impl FromStr for Level {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let all = [Self::Nothing, Self::Error, Self::Minimal, Self::Basic, Self::Detailed, Self::Debug, Self::Rowlevel];
        let found = all.into_iter().find(|level| format!("{level:?}").eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::new(format_args!("[{name}] is not a log level; use one of {all:?}")))
    }
}

/// One message. It prints as `2026/01/31 23:59:59 - Step name.0 - text`, once for each line of its text.
#[derive(Clone, Debug)]
pub struct LogLine {
    pub time: Timestamp,
    pub level: Level,
    /// The step copy, entry, transformation or job that wrote it.
    pub subject: Arc<str>,
    pub text: String,
}

impl LogLine {
    /// Errors go to standard error and the rest to standard output, as in Pan.
    pub fn print(&self) {
        let text = format!("{self}\n");
        // A closed pipe must not fail the run that is being logged.
        _ = match self.level {
            Level::Error => std::io::stderr().write_all(text.as_bytes()),
            _ => std::io::stdout().write_all(text.as_bytes()),
        };
    }
}

impl Display for LogLine {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = TimeZone::system().to_datetime(self.time).strftime("%Y/%m/%d %H:%M:%S");
        let mark =
            if self.level == Level::Error { concat!("ERROR (version ", env!("CARGO_PKG_VERSION"), ") : ") } else { "" };
        for (index, line) in self.text.split('\n').enumerate() {
            let start = if index == 0 { "" } else { "\n" };
            let line = line.trim_end_matches('\r');
            write!(out, "{start}{time} - {} - {mark}{line}", self.subject)?;
        }
        Ok(())
    }
}

/// Where a run's log goes. It is called from the run's own threads, so it should not block for long.
pub trait LogSink: Send + Sync {
    fn write(&self, line: &LogLine);
}

impl<F: Fn(&LogLine) + Send + Sync> LogSink for F {
    fn write(&self, line: &LogLine) {
        self(line);
    }
}

/// Writes lines under one subject.
#[derive(Clone)]
pub struct Log {
    sink: Arc<dyn LogSink>,
    level: Level,
    subject: Arc<str>,
}

impl Log {
    pub fn new(sink: impl LogSink + 'static, level: Level) -> Self {
        Self { sink: Arc::new(sink), level, subject: "Samovar".into() }
    }

    pub fn console(level: Level) -> Self {
        Self::new(LogLine::print, level)
    }

    pub fn silent() -> Self {
        Self::new(|_: &LogLine| {}, Level::Nothing)
    }

    pub fn about(&self, subject: &str) -> Self {
        Self { subject: subject.into(), ..self.clone() }
    }

    pub fn at_level(&self, level: Level) -> Self {
        Self { level, ..self.clone() }
    }

    /// A log that also writes each of its lines to `second`.
    pub fn tee(&self, second: impl LogSink + 'static) -> Self {
        let first = self.sink.clone();
        let both = move |line: &LogLine| {
            first.write(line);
            second.write(line);
        };
        Self { sink: Arc::new(both), ..self.clone() }
    }

    pub fn level(&self) -> Level {
        self.level
    }

    pub fn shows(&self, level: Level) -> bool {
        level != Level::Nothing && level <= self.level
    }

    pub fn write(&self, level: Level, text: impl Display) {
        if self.shows(level) {
            let subject = self.subject.clone();
            let text = text.to_string();
            self.sink.write(&LogLine { time: Timestamp::now(), level, subject, text });
        }
    }

    /// Passes on a line that another server has logged.
    pub fn relay(&self, line: &LogLine) {
        if self.shows(line.level) {
            self.sink.write(line);
        }
    }

    pub fn error(&self, text: impl Display) {
        self.write(Level::Error, text);
    }

    /// Kettle has no such level, so a warning is a minimal line that starts with `WARNING`.
    pub fn warning(&self, text: impl Display) {
        self.write(Level::Minimal, format_args!("WARNING: {text}"));
    }

    pub fn minimal(&self, text: impl Display) {
        self.write(Level::Minimal, text);
    }

    pub fn basic(&self, text: impl Display) {
        self.write(Level::Basic, text);
    }

    pub fn detailed(&self, text: impl Display) {
        self.write(Level::Detailed, text);
    }

    pub fn debug(&self, text: impl Display) {
        self.write(Level::Debug, text);
    }
}
