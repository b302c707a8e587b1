//! A socket that carries PostgreSQL's messages. It reads while it writes, so that no pipeline can deadlock.

use std::{
    io,
    pin::pin,
    task::Poll,
    time::{Duration, Instant},
};

use bytes::{Buf, BytesMut};
use fallible_iterator::FallibleIterator;
use postgres_protocol::message::{
    backend::{ErrorResponseBody, Message},
    frontend,
};
use samovar_runtime::{Error, Result};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::login::Address;
use crate::{
    driver::waiter::{self, Waiter},
    tls::TlsMode,
};

const READ_BYTES: usize = 128 << 10;

pub(super) trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

pub(super) struct Wire {
    /// Messages that go out with the next wait.
    pub outgoing: BytesMut,
    incoming: BytesMut,
    socket: Option<Box<dyn Socket>>,
    address: Address,
    pub waiter: Waiter,
    pub time_limit: Option<Duration>,
    /// The process and the secret that a cancellation names.
    pub backend: (i32, i32),
    /// Why the connection ended.
    last_words: Option<String>,
}

impl Wire {
    pub fn open(mut address: Address, mut waiter: Waiter, time_limit: Option<Duration>) -> Result<Self> {
        let socket = waiter.wait(time_limit, address.open())?.map_err(|error| Error::new(error.to_string()))?;
        let outgoing = BytesMut::new();
        let incoming = BytesMut::new();
        Ok(Self {
            outgoing,
            incoming,
            socket: Some(socket),
            address,
            waiter,
            time_limit,
            backend: (0, 0),
            last_words: None,
        })
    }

    pub fn tls_mode(&self) -> TlsMode {
        self.address.tls.mode
    }

    pub fn is_closed(&self) -> bool {
        self.socket.is_none()
    }

    pub fn next(&mut self) -> Result<Message> {
        loop {
            if let Some(message) = self.next_before(None)? {
                return Ok(message);
            }
        }
    }

    /// The next message, unless it has not come by the deadline.
    #[inline]
    pub fn next_before(&mut self, deadline: Option<Instant>) -> Result<Option<Message>> {
        loop {
            match Message::parse(&mut self.incoming) {
                Ok(Some(Message::ErrorResponse(body))) => {
                    self.last_words = Some(describe(&body));
                    return Ok(Some(Message::ErrorResponse(body)));
                }
                Ok(Some(Message::ReadyForQuery(body))) => {
                    self.last_words = None;
                    return Ok(Some(Message::ReadyForQuery(body)));
                }
                Ok(Some(message)) => return Ok(Some(message)),
                Ok(None) if self.exchange(false, deadline)? => {}
                Ok(None) => return Ok(None),
                Err(error) => return Err(self.lost(&error)),
            }
        }
    }

    pub fn flush(&mut self) -> Result<()> {
        while !self.outgoing.is_empty() {
            self.exchange(true, None)?;
        }
        Ok(())
    }

    /// Writes until something is read, or until all is written if that is enough. False at the deadline.
    fn exchange(&mut self, written_is_enough: bool, deadline: Option<Instant>) -> Result<bool> {
        let socket = self.socket.as_mut().ok_or_else(|| Error::new("the connection is closed"))?;
        let outgoing = &mut self.outgoing;
        let incoming = &mut self.incoming;
        if incoming.capacity() - incoming.len() < READ_BYTES / 8 {
            incoming.reserve(READ_BYTES);
        }
        let work = std::future::poll_fn(|context| {
            while !outgoing.is_empty() {
                match pin!(socket.write(outgoing)).poll(context) {
                    Poll::Ready(Ok(written @ 1..)) => outgoing.advance(written),
                    // The read below finds the server's reason for hanging up.
                    Poll::Ready(_) => outgoing.clear(),
                    Poll::Pending => break,
                }
            }
            if pin!(socket.flush()).poll(context).is_ready() && written_is_enough && outgoing.is_empty() {
                return Poll::Ready(Ok(()));
            }
            let read = std::task::ready!(pin!(socket.read_buf(incoming)).poll(context))?;
            Poll::Ready(if read == 0 { Err(io::Error::other("the server closed it")) } else { Ok(()) })
        });
        let timed = async {
            match deadline {
                Some(deadline) => tokio::time::timeout_at(deadline.into(), work).await.ok(),
                None => Some(work.await),
            }
        };
        match self.waiter.wait(self.time_limit, timed) {
            Ok(Some(Err(error))) => Err(self.lost(&error)),
            Ok(progress) => Ok(progress.is_some()),
            Err(interruption) => {
                self.abandon();
                Err(interruption)
            }
        }
    }

    fn lost(&mut self, error: &io::Error) -> Error {
        self.socket = None;
        let cause = self.last_words.take().unwrap_or_else(|| error.to_string());
        Error::new(format!("the connection was lost: {cause}"))
    }

    /// Cancels the running statement and hangs up, which rolls back what is open.
    pub fn abandon(&mut self) {
        let Some(socket) = self.socket.take() else { return };
        self.incoming.clear();
        let mut request = BytesMut::new();
        frontend::cancel_request(self.backend.0, self.backend.1, &mut request);
        waiter::briefly(async {
            let mut second = self.address.open().await?;
            second.write_all(&request).await?;
            second.flush().await?;
            second.read(&mut [0]).await
        });
        drop(socket);
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        let Some(mut socket) = self.socket.take() else { return };
        let mut goodbye = BytesMut::new();
        frontend::terminate(&mut goodbye);
        waiter::briefly(async { socket.write_all(&goodbye).await.and(socket.shutdown().await) });
    }
}

/// The server's message, detail and hint, and its SQLSTATE.
pub(super) fn describe(error: &ErrorResponseBody) -> String {
    let mut texts = Vec::new();
    let mut state = String::new();
    let mut fields = error.fields();
    while let Ok(Some(field)) = fields.next() {
        let text = String::from_utf8_lossy(field.value_bytes()).into_owned();
        match field.type_() {
            b'M' | b'D' | b'H' => texts.push(text),
            b'C' => state = text,
            _ => {}
        }
    }
    format!("{} (SQLSTATE {state})", texts.join("; "))
}
