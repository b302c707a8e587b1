//! Running another program, so that a stop ends it and all that it started.

use std::{
    io::{self, BufRead, BufReader, Read},
    process::{Child, Command, ExitStatus, Stdio},
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread,
    time::{Duration, Instant},
};

use samovar_runtime::{Scope, files::MAX_WHOLE_BYTES, prelude::*};

/// A longer line of output is given in pieces.
const MAX_LINE_BYTES: u64 = 64 << 10;
/// How long a program has to tidy up after SIGTERM, and how long output is awaited from those that it leaves running.
const GRACE: Duration = Duration::from_secs(1);
const STOP_CHECK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipe {
    Output,
    Errors,
}

enum Event {
    Line(Pipe, Vec<u8>),
    Closed,
    Exited(io::Result<ExitStatus>),
}

/// What a program wrote, and its exit status.
#[derive(Default)]
pub struct Output {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    pub status: i32,
}

/// A program that has been started.
pub struct Process {
    id: u32,
    events: Receiver<Event>,
}

impl Process {
    /// Starts it in a process group of its own, with no input, and with the scope's variables in its environment.
    pub fn start(command: &mut Command, scope: &Scope) -> io::Result<Self> {
        if !scope.execution().engine().starts_processes() {
            return Err(io::Error::other("starting programs is switched off here (--no-shell)"));
        }
        let variables = scope.variables().all();
        // Linux refuses to start a program with a longer variable.
        let fits = |(name, value): &(&String, &String)| {
            !name.contains(['=', '\0']) && !value.contains('\0') && name.len() + value.len() < 128 << 10
        };
        command.envs(variables.iter().filter(fits)).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn()?;
        let id = child.id();
        let (sender, events) = sync_channel(256);
        watch(child, sender).inspect_err(|_| signal_group(id, true))?;
        Ok(Self { id, events })
    }

    /// Gives `hear` each line that it writes, and returns its exit status: 128 and the number for a signal.
    pub fn finish(self, scope: &Scope, mut hear: impl FnMut(Pipe, &str)) -> Result<i32> {
        let charset = scope.conventions().charset("").or_explain(|| "cannot read the program's output")?;
        self.finish_with_bytes(scope, |pipe, line| hear(pipe, charset.decode(line).trim_end_matches(['\r', '\n'])))
    }

    /// Like [`Self::finish`], for a program whose output is data and not a log: it gives all of that.
    pub fn output(self, scope: &Scope) -> Result<Output> {
        let mut output = Output::default();
        let mut total = 0;
        output.status = self.finish_with_bytes(scope, |pipe, bytes| {
            total += bytes.len() as u64;
            if total <= MAX_WHOLE_BYTES {
                let written = if pipe == Pipe::Output { &mut output.output } else { &mut output.errors };
                written.extend_from_slice(bytes);
            }
        })?;
        if total > MAX_WHOLE_BYTES {
            return Err(Error::new(format_args!("the program wrote over {} MiB", MAX_WHOLE_BYTES >> 20)));
        }
        Ok(output)
    }

    fn finish_with_bytes(self, scope: &Scope, mut hear: impl FnMut(Pipe, &[u8])) -> Result<i32> {
        let mut open_pipes = 2;
        let mut exited = None;
        while exited.as_ref().is_none_or(|(_, time): &(_, Instant)| open_pipes > 0 && time.elapsed() < GRACE) {
            if scope.stop().is_stopped() {
                self.end(exited.is_some());
                return Err(Error::stopped());
            }
            match self.events.recv_timeout(STOP_CHECK) {
                Ok(Event::Line(pipe, line)) => hear(pipe, &line),
                Ok(Event::Closed) => open_pipes -= 1,
                Ok(Event::Exited(status)) => exited = Some((status, Instant::now())),
                Err(_) => {}
            }
        }
        let status = exited
            .map_or(Ok(ExitStatus::default()), |(status, _)| status)
            .or_explain(|| "cannot wait for the program")?;
        Ok(status.code().unwrap_or_else(|| 128 + signal_of(status)))
    }

    fn end(&self, mut has_exited: bool) {
        signal_group(self.id, false);
        let deadline = Instant::now() + GRACE;
        while !has_exited && let Some(left) = deadline.checked_duration_since(Instant::now()) {
            has_exited = matches!(self.events.recv_timeout(left), Ok(Event::Exited(_)));
        }
        signal_group(self.id, true);
    }
}

fn watch(mut child: Child, events: SyncSender<Event>) -> io::Result<()> {
    child.stdout.take().map_or(Ok(()), |pipe| relay(pipe, Pipe::Output, events.clone()))?;
    child.stderr.take().map_or(Ok(()), |pipe| relay(pipe, Pipe::Errors, events.clone()))?;
    thread::Builder::new().spawn(move || _ = events.send(Event::Exited(child.wait()))).map(drop)
}

/// It reads on when nobody listens any more, so that a program left running does not die of a closed pipe.
fn relay(reader: impl Read + Send + 'static, pipe: Pipe, events: SyncSender<Event>) -> io::Result<()> {
    let relay = move || {
        let mut reader = BufReader::new(reader);
        let mut line = Vec::new();
        while reader.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|bytes| bytes > 0) {
            _ = events.send(Event::Line(pipe, std::mem::take(&mut line)));
        }
        _ = events.send(Event::Closed);
    };
    thread::Builder::new().spawn(relay).map(drop)
}

#[cfg(unix)]
fn signal_group(id: u32, by_force: bool) {
    use rustix::process::{Pid, Signal, kill_process_group};
    Pid::from_raw(id as i32)
        .inspect(|&group| _ = kill_process_group(group, if by_force { Signal::KILL } else { Signal::TERM }));
}

#[cfg(not(unix))]
fn signal_group(id: u32, by_force: bool) {
    _ = Command::new("taskkill").args(["/T", "/PID", &id.to_string()]).args(by_force.then_some("/F")).output();
}

#[cfg(unix)]
fn signal_of(status: ExitStatus) -> i32 {
    std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or_default()
}

#[cfg(not(unix))]
fn signal_of(_: ExitStatus) -> i32 {
    0
}
