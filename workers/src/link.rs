//! How a task in a worker reaches its server.

use std::collections::HashMap;
use std::io::Write;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use samovar_runtime::{Catalog, Engine, Error, Lender, Result, Stop};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::wire::{self, ToPool, Writer};

/// The worker's end of its connection to the pool, which outlasts its tasks.
pub(crate) struct Connection {
    writer: Mutex<Writer>,
    last_question: AtomicU64,
    waiting: Mutex<HashMap<u64, mpsc::SyncSender<Vec<u8>>>>,
}

impl Connection {
    pub fn new(writer: Writer) -> Self {
        Self { writer: writer.into(), last_question: AtomicU64::default(), waiting: Mutex::default() }
    }

    /// A failure needs no handling here: the thread that reads ends the worker when the pool is gone.
    pub fn send(&self, header: &ToPool, body: &[u8]) {
        let mut writer = self.writer.lock();
        _ = writer.write_all(&wire::frame(header, body)).and_then(|()| writer.flush());
    }

    /// Returns the question's number, and where its answer will arrive. `header` gets that number.
    pub fn pose(&self, header: impl FnOnce(u64) -> ToPool, body: &[u8]) -> (u64, mpsc::Receiver<Vec<u8>>) {
        let question = self.last_question.fetch_add(1, Ordering::Relaxed);
        let (sender, receiver) = mpsc::sync_channel(1);
        self.waiting.lock().insert(question, sender);
        self.send(&header(question), body);
        (question, receiver)
    }

    fn ask<A: DeserializeOwned>(&self, header: impl FnOnce(u64) -> ToPool, body: &[u8]) -> Result<A> {
        let (_, receiver) = self.pose(header, body);
        read_answer(&receiver.recv().map_err(Error::new)?)
    }

    pub fn answer(&self, question: u64, body: Vec<u8>) {
        if let Some(sender) = self.waiting.lock().remove(&question) {
            _ = sender.send(body);
        }
    }
}

pub(crate) fn read_answer<A: DeserializeOwned>(body: &[u8]) -> Result<A> {
    let answer: Result<A, String> = serde_json::from_slice(body).map_err(Error::new)?;
    answer.map_err(Error::new)
}

type Listener = Box<dyn Fn(&[u8]) + Send>;

enum Commands {
    /// Those that came before the task listened.
    Backlog(Vec<Vec<u8>>),
    Listener(Listener),
}

/// One task's use of the connection.
pub(crate) struct Channel {
    connection: Arc<Connection>,
    pub stop: Stop,
    commands: Mutex<Commands>,
    /// A thread that outlives its task must not be taken for part of the next one.
    is_closed: AtomicBool,
}

impl Channel {
    pub fn new(connection: Arc<Connection>) -> Self {
        let commands = Commands::Backlog(Vec::new()).into();
        Self { connection, stop: Stop::default(), commands, is_closed: AtomicBool::default() }
    }

    pub fn command(&self, body: Vec<u8>) {
        match &mut *self.commands.lock() {
            Commands::Backlog(backlog) => backlog.push(body),
            Commands::Listener(listener) => listener(&body),
        }
    }

    pub fn close(&self) {
        self.is_closed.store(true, Ordering::Relaxed);
        *self.commands.lock() = Commands::Backlog(Vec::new());
    }

    fn connection(&self) -> Result<&Connection> {
        if self.is_closed.load(Ordering::Relaxed) { Err(Error::stopped()) } else { Ok(&self.connection) }
    }
}

impl Lender for Channel {
    fn claim(&self, bytes: usize) -> usize {
        let header = |question| ToPool::Claim { question, bytes };
        self.connection().and_then(|connection| connection.ask(header, &[])).unwrap_or_default()
    }
}

/// A task's way to its [`crate::Host`], for messages of the type `M`. Clones are the same link.
pub struct Link<M> {
    channel: Arc<Channel>,
    engine: Engine,
    message: PhantomData<fn(M)>,
}

impl<M> Clone for Link<M> {
    fn clone(&self) -> Self {
        Self::new(self.channel.clone(), self.engine.clone())
    }
}

impl<M> Link<M> {
    pub(crate) fn new(channel: Arc<Channel>, engine: Engine) -> Self {
        Self { channel, engine, message: PhantomData }
    }

    /// The steps and entries that this worker knows.
    pub fn catalog(&self) -> &Catalog {
        self.engine.catalog()
    }

    /// Is given when the server asks the task to stop.
    pub fn stop(&self) -> &Stop {
        &self.channel.stop
    }

    /// `listener` gets what [`crate::Handle::command`] sends, in order. It must neither block nor ask.
    pub fn on_command<C: DeserializeOwned>(&self, listener: impl Fn(C) + Send + 'static) {
        let listener = move |body: &[u8]| {
            if let Ok(command) = serde_json::from_slice(body) {
                listener(command);
            }
        };
        let mut commands = self.channel.commands.lock();
        if let Commands::Backlog(backlog) = &*commands {
            backlog.iter().for_each(|body| listener(body));
        }
        *commands = Commands::Listener(Box::new(listener));
    }
}

impl<M: Serialize> Link<M> {
    pub fn tell(&self, message: &M) {
        if let Ok(connection) = self.channel.connection() {
            connection.send(&ToPool::Tell, &wire::encode(message));
        }
    }

    /// Blocks until the host has replied.
    pub fn ask<A: DeserializeOwned>(&self, message: &M) -> Result<A> {
        self.channel.connection()?.ask(ToPool::Ask, &wire::encode(message))
    }
}
