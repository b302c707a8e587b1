use std::{collections::VecDeque, io::Write, process::Command};

use samovar_operators::process::{Pipe, Process};
use samovar_runtime::{
    Log,
    preflight::{Hints, Requirement},
    prelude::*,
};
use tempfile::TempPath;

use super::batch;
use crate::shared::{self, LogFile};

/// How much of a script's standard error its failure quotes.
const QUOTED_LINES: usize = 3;
const QUOTED_CHARACTERS: usize = 200;

const BATCH_SCRIPT: &str = "a Windows batch script on this system";

/// Runs a script or program, with the job's variables in its environment. It is true when that exits with 0. A stop
/// ends it, and all that it started. A Windows batch script runs only on Windows.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Shell {
    /// The script is written in the entry, and not in a file.
    #[serde(rename = "insertScript")]
    is_inline: bool,
    /// The script. Its variables are replaced first.
    #[schemars(extend("control" = Control::Lines))]
    script: String,
    /// The file to run.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The folder to run it in.
    work_directory: String,
    /// The script's arguments.
    #[serde(rename = "argument#")]
    arguments: Vec<String>,
    /// The values of the result rows are its arguments.
    arg_from_previous: bool,
    /// Run it once for each result row, and stop at the first failure.
    exec_per_row: bool,
    #[serde(rename = ".")]
    log_file: LogFile,
}

impl Declared for Shell {
    const ABOUT: About = About::new("SHELL", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Terminal);

    fn effects(&self) -> Vec<Effect> {
        std::iter::once(Effect::Process).chain(self.log_file.effect()).collect()
    }

    fn hints(&self) -> Hints {
        let mut hints = Hints::default();
        if cfg!(windows) {
            return hints;
        }
        if self.is_inline && batch::first_batch_line(&self.script).is_some() {
            hints.requirements.push(Requirement::Unmet(BATCH_SCRIPT.into()));
        }
        if !self.is_inline && batch::has_batch_extension(&self.filename) {
            let judge = |content: Option<&[u8]>| is_batch_file(content).then(|| BATCH_SCRIPT.to_owned());
            hints.requirements.push(Requirement::File { name: self.filename.clone(), judge });
        }
        hints
    }
}

impl Entry for Shell {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let log = self.log_file.open(cx, outcome)?;
        self.refuse_batch_script(cx)?;
        let inline = self.is_inline.then(|| Inline::save(cx, &cx.resolve(&self.script))).transpose()?;
        let program = match &inline {
            Some(inline) => {
                inline.interpreter.iter().cloned().chain([inline.file.to_string_lossy().into_owned()]).collect()
            }
            None => vec![shared::input_path(cx, &self.filename)?.to_string_lossy().into_owned()],
        };
        let turns = self.argument_lists(cx, outcome)?.into_iter().enumerate();
        for (turn, arguments) in turns.skip(cx.ended_turns(outcome)) {
            let (status, complaints) = self.execute(cx, &[&program[..], &arguments].concat(), &log)?;
            outcome.exit_status = status;
            if status != 0 {
                let said = if complaints.is_empty() { String::new() } else { format!(": {}", complaints.join(" / ")) };
                return Err(Error::new(format_args!("the script ended with exit status {status}{said}")));
            }
            cx.end_turn(turn, outcome);
        }
        Ok(true)
    }
}

/// For a file whose name says that it is one. Only its content can say otherwise.
fn is_batch_file(content: Option<&[u8]>) -> bool {
    !content.is_some_and(|content| batch::is_for_shell(&String::from_utf8_lossy(content)))
}

impl Shell {
    fn refuse_batch_script(&self, cx: &EntryContext) -> Result<()> {
        if cfg!(windows) {
            return Ok(());
        }
        let evidence = if self.is_inline {
            batch::first_batch_line(&cx.resolve(&self.script)).map(|line| format!("line {line} of the script"))
        } else if batch::has_batch_extension(&cx.resolve(&self.filename)) {
            let file = shared::input_path(cx, &self.filename)?;
            is_batch_file(std::fs::read(&file).ok().as_deref()).then(|| file.display().to_string())
        } else {
            None
        };
        let Some(evidence) = evidence else { return Ok(()) };
        cx.refuse(&departures::BATCH_SCRIPT, Error::new(format_args!("{evidence} can run only on Windows")))
    }

    /// The arguments of each run.
    fn argument_lists(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<Vec<String>>> {
        if !self.arg_from_previous {
            let own = self.arguments.iter().map(|argument| cx.resolve(argument)).collect();
            return Ok(vec![own; if self.exec_per_row { outcome.row_count() } else { 1 }]);
        }
        let values = |row: Row| (0..row.batch.layout().len()).map(|field| cx.text_at(row, field)).collect();
        let rows = outcome.each_row().map(values).collect::<Result<Vec<Vec<_>>>>()?;
        Ok(if self.exec_per_row { rows } else { vec![rows.concat()] })
    }

    /// Gives the exit status, and the last lines on standard error.
    fn execute(&self, cx: &EntryContext, words: &[String], log: &Log) -> Result<(i32, Vec<String>)> {
        const NOT_A_PROGRAM: i32 = 8;
        let folder = match cx.resolve(&self.work_directory).trim_end() {
            "" => cx.working_folder().to_owned(),
            name => cx.path(name)?,
        };
        let start = |program: &str, arguments: &[String]| {
            Process::start(Command::new(program).args(arguments).current_dir(&folder), cx)
        };
        let started = match start(&words[0], &words[1..]) {
            // Like Java, take a file without `#!` for a shell script.
            Err(error) if cfg!(unix) && error.raw_os_error() == Some(NOT_A_PROGRAM) => start("/bin/sh", words),
            started => started,
        };
        let process = started.or_explain(|| format!("cannot run {} in {}", words[0], folder.display()))?;
        let mut complaints = VecDeque::new();
        let status = process.finish(cx, |pipe, line| {
            match pipe {
                Pipe::Output => return log.basic(format_args!("(stdout) {line}")),
                Pipe::Errors => log.minimal(format_args!("(stderr) {line}")),
            }
            if !line.trim().is_empty() {
                complaints.push_back(line.trim().chars().take(QUOTED_CHARACTERS).collect());
            }
            if complaints.len() > QUOTED_LINES {
                complaints.pop_front();
            }
        })?;
        Ok((status, complaints.into()))
    }
}

/// An inline script in a file that only this user can read.
struct Inline {
    file: TempPath,
    /// The file is handed to its interpreter, because a temporary folder may forbid running files.
    interpreter: Vec<String>,
}

impl Inline {
    fn save(cx: &EntryContext, script: &str) -> Result<Self> {
        let saving = || "cannot save the script in a temporary file";
        let script = if cfg!(windows) { script.to_owned() } else { script.replace("\r\n", "\n") };
        let mut file = tempfile::Builder::new()
            .suffix(if cfg!(windows) { ".bat" } else { ".sh" })
            .tempfile()
            .or_explain(saving)?;
        file.write_all(&cx.encode(cx.charset("")?, &script, "the script")?).or_explain(saving)?;
        let named = script.lines().next().and_then(|line| line.strip_prefix("#!")).map(str::trim).unwrap_or("/bin/sh");
        let words = named.splitn(2, char::is_whitespace).map(|word| word.trim().to_owned());
        Ok(Self { file: file.into_temp_path(), interpreter: words.filter(|_| !cfg!(windows)).collect() })
    }
}
