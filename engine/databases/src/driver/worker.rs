//! Gives a driver whose calls block a thread of its own, so that a stopped run need not wait for it.

use std::{sync::mpsc, time::Duration};

use samovar_runtime::{Error, OrExplain, Result, Stop};
use samovar_values::Batch;
use tokio::sync::{mpsc::channel, oneshot};

use super::{
    Sink,
    waiter::{self, Waiter},
};

type Job<S> = Box<dyn FnOnce(&mut S) + Send>;

enum Message<T> {
    Rows(Batch),
    Done(Result<T>),
}

/// Owns a session `S`. A call that is given up leaves the thread to finish it, and then to drop the session.
pub(super) struct Worker<S> {
    jobs: Option<mpsc::Sender<Job<S>>>,
    ended: oneshot::Receiver<()>,
    waiter: Waiter,
    pub time_limit: Option<Duration>,
}

fn gone() -> Error {
    Error::new("the connection is closed")
}

impl<S: 'static> Worker<S> {
    pub fn start(stop: &Stop, time_limit: Duration, open: impl FnOnce() -> Result<S> + Send + 'static) -> Result<Self> {
        let (jobs, queue) = mpsc::channel::<Job<S>>();
        let (opening, opened) = oneshot::channel();
        let (ending, ended) = oneshot::channel();
        let serve = move || {
            match open() {
                Ok(mut session) => {
                    _ = opening.send(Ok(()));
                    queue.into_iter().for_each(|job| job(&mut session));
                }
                Err(error) => _ = opening.send(Err(error)),
            }
            _ = ending.send(());
        };
        std::thread::Builder::new().name("database".into()).spawn(serve).or_explain(|| "cannot start a thread")?;
        let mut waiter = Waiter::new(stop);
        waiter.wait(Some(time_limit), opened)?.map_err(|_| Error::new("the driver cannot log in to this server"))??;
        Ok(Self { jobs: Some(jobs), ended, waiter, time_limit: None })
    }

    pub fn is_gone(&self) -> bool {
        self.jobs.is_none()
    }

    pub fn close(&mut self) {
        self.jobs = None;
    }

    pub fn call<T: Send + 'static>(&mut self, work: impl FnOnce(&mut S) -> Result<T> + Send + 'static) -> Result<T> {
        self.stream(|session, _| work(session), &mut |_| Ok(()))
    }

    /// Like [`Worker::call`], and hands `sink` the rows that `work` gives while it reads the next.
    pub fn stream<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut S, Sink) -> Result<T> + Send + 'static,
        sink: Sink,
    ) -> Result<T> {
        let (sender, mut messages) = channel(1);
        let job = move |session: &mut S| {
            let result = work(session, &mut |rows| sender.blocking_send(Message::Rows(rows)).map_err(|_| gone()));
            _ = sender.blocking_send(Message::Done(result));
        };
        let jobs = self.jobs.take().ok_or_else(gone)?;
        jobs.send(Box::new(job)).map_err(|_| gone())?;
        loop {
            match self.waiter.wait(self.time_limit, messages.recv())?.ok_or_else(gone)? {
                Message::Rows(rows) => sink(rows)?,
                Message::Done(result) => {
                    self.jobs = Some(jobs);
                    return result;
                }
            }
        }
    }
}

impl<S> Drop for Worker<S> {
    fn drop(&mut self) {
        if self.jobs.take().is_some() {
            waiter::briefly(&mut self.ended);
        }
    }
}
