//! An entry's own log file.

use std::{
    fs::{self, OpenOptions},
    io::Write,
};

use samovar_runtime::{FileRole, Level, Log, LogLine, prelude::*, values::jiff::Timestamp};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LogFile {
    /// Also write its log to a file.
    #[schemars(extend("group" = Group::Log))]
    set_logfile: bool,
    /// The log file, without its extension.
    #[schemars(extend("group" = Group::Log, "needs" = "set_logfile"))]
    logfile: String,
    /// The log file's extension.
    #[schemars(extend("group" = Group::Log, "needs" = "set_logfile"))]
    logext: String,
    /// Add the date to the log file's name.
    #[schemars(extend("group" = Group::FileName))]
    add_date: bool,
    /// Add the time to the log file's name.
    #[schemars(extend("group" = Group::FileName))]
    add_time: bool,
    /// Keep what the log file already holds.
    #[schemars(extend("group" = Group::Log))]
    set_append_logfile: bool,
    /// Make the log file's folder if it is missing.
    create_parent_folder: bool,
    /// How much it logs, when it has a log file.
    #[schemars(extend("start" = "Basic", "group" = Group::Log))]
    loglevel: Level,
}

impl LogFile {
    /// The log to write to. Its file joins the result files.
    pub fn open(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<Log> {
        if !self.set_logfile {
            return Ok(cx.log().clone());
        }
        let name = self.name(cx);
        if name.is_empty() {
            return Err(Error::new("a log file is asked for, but not named"));
        }
        let path = cx.path(&cx.resolve(&name))?;
        let opening = || format!("cannot write the log file {}", path.display());
        if let Some(folder) = path.parent().filter(|_| self.create_parent_folder) {
            fs::create_dir_all(folder).or_explain(opening)?;
        }
        let file = OpenOptions::new().create(true).append(true).open(&path).or_explain(opening)?;
        if !self.set_append_logfile {
            file.set_len(0).or_explain(opening)?;
        }
        let log = cx
            .log()
            .at_level(self.loglevel)
            .tee(move |line: &LogLine| _ = (&file).write_all(format!("{line}\n").as_bytes()));
        outcome.files.insert(path, cx.result_file(FileRole::Log));
        Ok(log)
    }

    fn name(&self, cx: &EntryContext) -> String {
        let now = Timestamp::now().to_zoned_datetime(cx.conventions().zone.clone());
        let stamp = |wanted: bool, pattern| if wanted { now.strftime(pattern).to_string() } else { String::new() };
        let dot = if self.logext.is_empty() { "" } else { "." };
        format!(
            "{}{}{}{dot}{}",
            self.logfile,
            stamp(self.add_date, "_%Y%m%d"),
            stamp(self.add_time, "_%H%M%S"),
            self.logext
        )
    }

    pub fn effect(&self) -> Option<Effect> {
        self.set_logfile.then(|| Effect::file(&self.logfile))
    }
}
