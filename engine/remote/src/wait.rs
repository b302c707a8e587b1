//! Waiting for the network on a step's thread.

use std::{
    io::{Read, Write},
    time::Duration,
};

use samovar_runtime::{Stop, network, prelude::*};
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    sync::oneshot,
};

const PIECE_BYTES: usize = 256 << 10;

/// Waits until a server answers, the run is stopped, or the server has been silent for too long.
#[derive(Clone)]
pub struct Waiter {
    stop: Stop,
    time_limit: Option<Duration>,
}

impl Waiter {
    /// For servers whose steps have no time-out: a dead one must not hold a job for ever.
    pub const USUAL_TIME_LIMIT: Duration = Duration::from_secs(300);

    pub fn new(stop: &Stop, time_limit: Option<Duration>) -> Self {
        Self { stop: stop.clone(), time_limit }
    }

    pub fn usual(stop: &Stop) -> Self {
        Self::new(stop, Some(Self::USUAL_TIME_LIMIT))
    }

    /// The same, with more time.
    pub fn longer(&self, by: Duration) -> Self {
        Self::new(&self.stop, self.time_limit.map(|time_limit| time_limit + by))
    }

    /// Whatever `work` gives.
    pub fn until<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.stop.check()?;
        let (wake, woken) = oneshot::channel();
        let _wake_on_stop = self.stop.on_stop(move || _ = wake.send(()));
        let time_limit = self.time_limit.unwrap_or(Duration::MAX);
        // Some clients' futures are too large for a step's stack.
        let work = Box::pin(work);
        network::runtime().block_on(async {
            tokio::select! {
                done = tokio::time::timeout(time_limit, work) => {
                    done.map_err(|_| Error::new(format_args!("no answer came in {} ms", time_limit.as_millis())))
                }
                _ = woken => Err(Error::stopped()),
            }
        })
    }

    /// For work that can fail.
    pub fn on<T, E: std::error::Error>(&self, work: impl Future<Output = Result<T, E>>) -> Result<T> {
        self.until(work)?.map_err(|error| explain(&error))
    }

    pub(crate) fn pause(&self, time: Duration) -> Result<()> {
        self.until(async { tokio::time::sleep(time).await })
    }

    /// Lets go of a client whose `Drop` starts tasks.
    pub fn release<T>(client: T) {
        let _entered = network::runtime().enter();
        drop(client);
    }

    pub(crate) fn receive(&self, from: &mut (impl AsyncRead + Unpin), into: &mut impl Write) -> Result<()> {
        let mut piece = vec![0; PIECE_BYTES];
        loop {
            match self.on(from.read(&mut piece))? {
                0 => return Ok(()),
                bytes => into.write_all(&piece[..bytes]).map_err(Error::new)?,
            }
        }
    }

    pub(crate) fn send(&self, from: &mut impl Read, into: &mut (impl AsyncWrite + Unpin)) -> Result<()> {
        let mut piece = vec![0; PIECE_BYTES];
        loop {
            match from.read(&mut piece).map_err(Error::new)? {
                0 => return self.on(into.flush()),
                bytes => self.on(into.write_all(&piece[..bytes]))?,
            }
        }
    }
}

/// An error with its causes, which libraries often keep out of their own message.
pub(crate) fn explain(error: &dyn std::error::Error) -> Error {
    let mut message = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    Error::new(message.trim_end())
}
