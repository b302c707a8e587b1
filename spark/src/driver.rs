//! The PySpark process: a line of JSON to it for each wish, and lines back until one says that it is done.

use std::{
    collections::VecDeque,
    io::{BufRead, BufReader, Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel},
    time::Duration,
};

use samovar_runtime::{Error, OrExplain, Result, Scope};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Cluster, Flow, Job, cluster::Hear};

const STOP_CHECK: Duration = Duration::from_millis(50);
/// How much of Spark's own output explains its sudden end.
const LAST_LINES: usize = 15;

/// A Spark application, which starts when it is first needed and ends when this is dropped.
pub struct Driver {
    master: String,
    binary: Option<PathBuf>,
    running: Option<Running>,
}

struct Running {
    child: Child,
    lines: Receiver<Line>,
    parallelism: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Ready {
        master: String,
        application: String,
        parallelism: usize,
    },
    Report(String),
    Failed(String),
    Done,
    #[serde(skip)]
    Chatter(String),
}

impl Driver {
    /// An empty `master` is the one in Spark's configuration. The tasks run `binary`, by default this program.
    pub fn new(master: &str, binary: Option<PathBuf>) -> Self {
        Self { master: master.to_owned(), binary, running: None }
    }

    fn running(&mut self, scope: &Scope) -> Result<&mut Running> {
        let running = self.running.take().map_or_else(|| self.start(scope), Ok)?;
        Ok(self.running.insert(running))
    }

    fn start(&self, scope: &Scope) -> Result<Running> {
        if !scope.execution().engine().starts_processes() {
            return Err(Error::new("starting programs, and so Spark, is switched off here (--no-shell)"));
        }
        let python =
            ["PYSPARK_DRIVER_PYTHON", "PYSPARK_PYTHON"].iter().find_map(std::env::var_os).unwrap_or("python3".into());
        let binary =
            self.binary.clone().map_or_else(std::env::current_exe, Ok).or_explain(|| "cannot find this program")?;
        let mut command = Command::new(&python);
        command.args(["-c", include_str!("driver.py"), &self.master]).arg(binary);
        // Ctrl+C must reach this process alone, which then tidies up.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            started.or_explain(|| format!("Spark needs Python, and {python:?} does not start (set PYSPARK_PYTHON)"))?;
        let (sender, lines) = channel();
        pass_on(child.stdout.take(), sender.clone(), |line| serde_json::from_str(&line).unwrap_or(Line::Chatter(line)));
        pass_on(child.stderr.take(), sender, Line::Chatter);
        let mut running = Running { child, lines, parallelism: 1 };
        running.listen(scope, &mut |_| Ok(())).map(|()| running)
    }

    fn ask(&mut self, wish: &Value, scope: &Scope, hear: Hear) -> Result<()> {
        let running = self.running(scope)?;
        running.send(wish);
        running.listen(scope, hear)
    }
}

fn pass_on(pipe: Option<impl Read + Send + 'static>, sender: Sender<Line>, read: fn(String) -> Line) {
    let lines = pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n')).map_while(Result::ok);
    std::thread::spawn(move || lines.for_each(|line| _ = sender.send(read(String::from_utf8_lossy(&line).into()))));
}

impl Running {
    /// If the process has gone, listening says so.
    fn send(&mut self, wish: &Value) {
        _ = self.child.stdin.as_mut().map(|input| input.write_all(format!("{wish}\n").as_bytes()));
    }

    /// After a stop or a failed step it cancels the work, and still listens to the end.
    fn listen(&mut self, scope: &Scope, hear: Hear) -> Result<()> {
        let log = scope.log().about("Spark");
        let mut result = Ok(());
        let mut is_cancelled = false;
        let mut last = VecDeque::new();
        loop {
            result = result.and_then(|()| scope.stop().check());
            if result.is_err() && !std::mem::replace(&mut is_cancelled, true) {
                self.send(&json!({"do": "cancel"}));
            }
            match self.lines.recv_timeout(STOP_CHECK) {
                Ok(Line::Ready { master, application, parallelism }) => {
                    log.basic(format_args!("Running on {master} as {application}, {parallelism} tasks at a time"));
                    self.parallelism = parallelism;
                }
                Ok(Line::Report(report)) => result = result.and_then(|()| hear(&report)),
                Ok(Line::Failed(cause)) => return result.and(Err(Error::new(cause))),
                Ok(Line::Done) => return result,
                Ok(Line::Chatter(text)) => {
                    log.detailed(&text);
                    last.push_back(text);
                    last.drain(..last.len().saturating_sub(LAST_LINES));
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return result
                        .and(Err(Error::new(format_args!("Spark has ended:\n{}", Vec::from(last).join("\n")))));
                }
            }
        }
    }
}

impl Drop for Running {
    /// Waiting closes its input first, at which it stops Spark.
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}

impl Cluster for Driver {
    fn parallelism(&mut self, scope: &Scope) -> Result<usize> {
        Ok(self.running(scope)?.parallelism)
    }

    fn run(&mut self, job: &Job, scope: &Scope, hear: Hear) -> Result<()> {
        self.ask(&json!({"do": "run", "job": job}), scope, hear)
    }

    fn fetch(&mut self, flows: &[Flow], file: &Path, scope: &Scope, hear: Hear) -> Result<()> {
        self.ask(&json!({"do": "fetch", "flows": flows, "file": file}), scope, hear)
    }

    fn forget(&mut self) {
        self.running.iter_mut().for_each(|running| running.send(&json!({"do": "forget"})));
    }
}
