//! What a worker can be told to do, and the server's side of it.

use std::fmt;
use std::sync::Arc;

use samovar_runtime::Engine;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::link::{Channel, Link};
use crate::sandbox::Sandbox;
use crate::wire;

/// Work for a worker. The value is the order: all that the work needs in order to begin.
pub trait Task: Serialize + DeserializeOwned + 'static {
    /// Tells it from the other kinds of task.
    const NAME: &'static str;

    /// What it tells or asks its [`Host`].
    type Message: Serialize + DeserializeOwned;
    type Output: Serialize + DeserializeOwned;

    /// Runs in the worker. It should return soon after [`Link::stop`] is given, or the worker is killed.
    fn perform(self, engine: &Engine, link: &Link<Self::Message>) -> Self::Output;
}

/// The server's side of one task. Its calls may block, and hold up that task alone.
pub trait Host<T: Task>: Send + 'static {
    /// The reply to a message that was only told is dropped.
    fn receive(&mut self, message: T::Message, sandbox: &Sandbox) -> Reply;

    /// Is called exactly once, and last.
    fn end(self, output: Result<T::Output, Failure>);
}

/// The answer to a task's question.
pub struct Reply(pub(crate) Vec<u8>);

impl Reply {
    /// `value` has the type that the task expects from [`Link::ask`].
    pub fn of<T: Serialize, E: fmt::Display>(value: Result<T, E>) -> Self {
        Self(wire::encode(&value.map_err(|error| error.to_string())))
    }

    pub fn ok(value: impl Serialize) -> Self {
        Self::of(Ok::<_, String>(value))
    }

    pub fn none() -> Self {
        Self::ok(())
    }
}

/// Why a task gave no output.
#[derive(Clone, Debug, PartialEq)]
pub enum Failure {
    /// It was stopped while it waited for a worker.
    Withdrawn,
    /// It did not end in time after a stop, so its worker was killed.
    Killed,
    /// Its worker was killed for holding this many bytes when the machine had none left.
    OutOfMemory(u64),
    /// Its worker could not start, or ended by itself.
    Crashed(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Withdrawn => write!(out, "it was stopped before it began"),
            Self::Killed => write!(out, "it did not stop when it was asked to, so its process was killed"),
            Self::OutOfMemory(bytes) => write!(
                out,
                "it ran out of memory: it held {} MiB when the machine had no more, so its process was killed",
                bytes >> 20
            ),
            Self::Crashed(cause) => write!(out, "its process failed: {cause}"),
        }
    }
}

type Perform = fn(&[u8], &Engine, Arc<Channel>) -> serde_json::Result<Vec<u8>>;

/// A kind of task that a worker knows.
#[derive(Clone, Copy)]
pub struct TaskKind {
    pub(crate) name: &'static str,
    pub(crate) perform: Perform,
}

impl TaskKind {
    pub fn of<T: Task>() -> Self {
        Self { name: T::NAME, perform: perform::<T> }
    }
}

fn perform<T: Task>(order: &[u8], engine: &Engine, channel: Arc<Channel>) -> serde_json::Result<Vec<u8>> {
    let task: T = serde_json::from_slice(order)?;
    Ok(wire::encode(&task.perform(engine, &Link::new(channel, engine.clone()))))
}

/// A [`Host`] of any kind of task.
pub(crate) trait AnyHost: Send {
    fn receive(&mut self, message: &[u8], sandbox: &Sandbox) -> Reply;

    fn end(self: Box<Self>, output: Result<Vec<u8>, Failure>);
}

pub(crate) fn erased<T: Task, H: Host<T>>(host: H) -> Box<dyn AnyHost> {
    Box::new(Typed { host, task: std::marker::PhantomData })
}

struct Typed<T, H> {
    host: H,
    task: std::marker::PhantomData<fn(T)>,
}

impl<T: Task, H: Host<T>> AnyHost for Typed<T, H> {
    fn receive(&mut self, message: &[u8], sandbox: &Sandbox) -> Reply {
        match serde_json::from_slice(message) {
            Ok(message) => self.host.receive(message, sandbox),
            Err(error) => Reply::of(Err::<(), _>(error)),
        }
    }

    fn end(self: Box<Self>, output: Result<Vec<u8>, Failure>) {
        let unreadable = |error| Failure::Crashed(format!("its result cannot be read: {error}"));
        let output = output.and_then(|bytes| serde_json::from_slice(&bytes).map_err(unreadable));
        self.host.end(output);
    }
}
