//! Lets a plain thread wait for the network, until the run is stopped.

use std::{io, time::Duration};

use samovar_runtime::{Error, Stop, StopGuard, network};
use tokio::{net::TcpStream, sync::watch};

/// How long a server is given to hear of a cancellation or a goodbye.
pub(super) const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// How long a session is given to be reset or resumed. One that takes longer is closed, and no run suffers from that.
pub(super) const REUSE_TIMEOUT: Duration = Duration::from_secs(2);

/// A slow query's rows are passed on after this long, however few they are.
pub(super) const FLUSH_AFTER: Duration = Duration::from_millis(50);

/// Probes an idle connection, so that firewalls keep it and a dead server is noticed.
pub(super) const KEEPALIVE: Duration = Duration::from_secs(60);

pub(super) struct Waiter {
    stopped: watch::Receiver<bool>,
    _guard: StopGuard,
}

impl Waiter {
    pub fn new(stop: &Stop) -> Self {
        let (sender, stopped) = watch::channel(false);
        Self { stopped, _guard: stop.on_stop(move || _ = sender.send(true)) }
    }

    /// The result of `work`, unless the run is stopped or the server is silent for longer than `time_limit`.
    pub fn wait<T>(&mut self, time_limit: Option<Duration>, work: impl Future<Output = T>) -> Result<T, Error> {
        network::runtime().block_on(async {
            let timeout = async {
                match time_limit {
                    Some(time_limit) => tokio::time::sleep(time_limit).await,
                    None => std::future::pending().await,
                }
            };
            tokio::select! {
                biased;
                _ = self.stopped.wait_for(|stopped| *stopped) => Err(Error::stopped()),
                result = work => Ok(result),
                () = timeout => {
                    Err(Error::new(format!("the server did not answer within {:?}", time_limit.unwrap_or_default())))
                }
            }
        })
    }
}

/// A socket that sends at once, and is kept alive.
pub(super) fn tuned(socket: TcpStream) -> io::Result<TcpStream> {
    socket.set_nodelay(true)?;
    socket2::SockRef::from(&socket).set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(KEEPALIVE))?;
    Ok(socket)
}

/// Tries last words to a server, also after a stop.
pub(super) fn briefly(work: impl Future) {
    network::runtime().block_on(async { _ = tokio::time::timeout(CLOSE_TIMEOUT, work).await });
}
