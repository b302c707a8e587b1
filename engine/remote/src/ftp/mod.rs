//! FTP, plain and over TLS.

mod line_ends;
mod listing;

use std::{
    fs::File,
    io::{self, Seek, Write},
    net::SocketAddr,
    sync::Arc,
    time::{Duration, Instant},
};

use line_ends::{LocalLineEnds, NetworkLineEnds, is_binary};
use listing::listed;
use parking_lot::Mutex;
use samovar_runtime::{
    Scope,
    files::{Facts, FileSystem},
    prelude::*,
    values::Charset,
};
use suppaftp::{
    FtpError, Mode, Status,
    tokio::{AsyncRustlsConnector, AsyncRustlsFtpStream},
    types::{FileType, FormatControl},
};
use tokio::net::TcpStream;
use tokio_rustls::{TlsConnector, rustls::ClientConfig};

use crate::{
    FOLDER, Waiter,
    tcp::{self, Proxy},
    tls,
    wait::explain,
};

/// Servers close idle connections, so one that has been idle for this long is not trusted.
pub(crate) const MOST_IDLE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Security {
    #[default]
    None,
    /// The connection starts plain, and `AUTH TLS` secures it.
    Explicit,
    Implicit,
}

#[derive(Default)]
pub struct FtpLogin {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    pub security: Security,
    /// The server opens the data connections.
    pub is_active: bool,
    /// Text files are sent as text, with this machine's line ends. Other files always go as they are.
    pub is_text: bool,
    /// Of file names; UTF-8 by default.
    pub charset: Option<Charset>,
    pub timeout: Option<Duration>,
    pub socks: Option<Proxy>,
}

pub struct Ftp {
    login: FtpLogin,
    tls: Option<Arc<ClientConfig>>,
    wait: Waiter,
    /// With the time of its last use. None after a fault, which may have left it in the middle of a reply.
    idle: Mutex<Option<(AsyncRustlsFtpStream, Instant)>>,
}

impl Ftp {
    pub fn connect(login: FtpLogin, scope: &Scope) -> Result<Self> {
        let tls =
            (login.security != Security::None).then(|| tls::config("", false, scope).map(Arc::new)).transpose()?;
        let wait = Waiter::new(scope.stop(), login.timeout.or(Some(Waiter::USUAL_TIME_LIMIT)));
        let ftp = Self { login, tls, wait, idle: Mutex::default() };
        ftp.with(|_| Ok(())).map(|()| ftp)
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.with(|stream| self.wait.on(stream.rename(from, to)))
    }

    fn with<T>(&self, work: impl FnOnce(&mut AsyncRustlsFtpStream) -> Result<T>) -> Result<T> {
        let FtpLogin { host, port, user, .. } = &self.login;
        let mut idle = self.idle.lock();
        let mut stream = match idle.take().filter(|(_, used)| used.elapsed() < MOST_IDLE) {
            Some((stream, _)) => stream,
            None => {
                self.log_in().or_explain(|| format!("cannot log in to the FTP server {host}:{port} as [{user}]"))?
            }
        };
        work(&mut stream).inspect(|_| *idle = Some((stream, Instant::now())))
    }

    fn log_in(&self) -> Result<AsyncRustlsFtpStream> {
        let login = &self.login;
        let wait = &self.wait;
        let socket = tcp::connect(&login.host, login.port, login.socks.as_ref(), wait)?;
        let is_ipv6 = login.socks.is_none() && socket.peer_addr().is_ok_and(|peer| peer.is_ipv6());
        let peer = socket.peer_addr().map_err(Error::new)?;
        let mut stream = self.greet(socket)?;
        if let Some(charset) = login.charset {
            wait.until(stream.set_encoding(Names(charset)))?;
        }
        wait.on(stream.login(&login.user, &login.password))?;
        if login.security == Security::Implicit {
            wait.on(stream.custom_command("PBSZ 0", &[Status::CommandOk]))?;
            wait.on(stream.custom_command("PROT P", &[Status::CommandOk]))?;
        }
        wait.on(stream.transfer_type(FileType::Binary))?;
        if login.is_active {
            return Ok(stream.active_mode(login.timeout.unwrap_or(Waiter::USUAL_TIME_LIMIT)));
        }
        stream.set_mode(if is_ipv6 { Mode::ExtendedPassive } else { Mode::Passive });
        // Data comes from the server itself, whatever address it names: behind NAT that is often a private one.
        let socks = login.socks.clone();
        let host = login.host.clone();
        Ok(stream.passive_stream_builder(move |named: SocketAddr| {
            let socks = socks.clone();
            let host = host.clone();
            let connecting = tokio::spawn(async move {
                match socks {
                    Some(proxy) => proxy.tunnel(&host, named.port()).await,
                    None => TcpStream::connect((peer.ip(), named.port())).await,
                }
            });
            Box::pin(async { connecting.await.map_err(io::Error::other).flatten().map_err(FtpError::ConnectionError) })
        }))
    }

    fn greet(&self, socket: TcpStream) -> Result<AsyncRustlsFtpStream> {
        let host = &self.login.host;
        let wait = &self.wait;
        match self.tls.clone().map(|config| AsyncRustlsConnector::from(TlsConnector::from(config))) {
            None => wait.on(AsyncRustlsFtpStream::connect_with_stream(socket)),
            Some(tls) if self.login.security == Security::Implicit => {
                wait.on(AsyncRustlsFtpStream::connect_secure_implicit_with_stream(socket, tls, host))
            }
            Some(tls) => wait.on(wait.on(AsyncRustlsFtpStream::connect_with_stream(socket))?.into_secure(tls, host)),
        }
    }

    /// A connection is in binary mode, except while it moves a text.
    fn transfer(&self, is_text: bool, work: impl FnOnce(&mut AsyncRustlsFtpStream) -> Result<()>) -> Result<()> {
        self.with(|stream| {
            if !is_text {
                return work(stream);
            }
            self.wait.on(stream.transfer_type(FileType::Ascii(FormatControl::Default)))?;
            work(stream)?;
            self.wait.on(stream.transfer_type(FileType::Binary))
        })
    }

    fn get_text(&self, path: &str, into: &mut File) -> Result<()> {
        self.transfer(true, |stream| {
            let mut data = self.wait.on(stream.retr_as_stream(path))?;
            if cfg!(windows) {
                self.wait.receive(&mut data, into)?;
            } else {
                let mut lines = LocalLineEnds { file: into, after_return: false };
                self.wait.receive(&mut data, &mut lines)?;
                lines.flush().map_err(Error::new)?;
            }
            self.wait.on(data.finish())
        })
    }

    /// A file ends where its connection does, so only its size shows that something on the way has cut it short.
    fn get_bytes(&self, path: &str, into: &mut File) -> Result<()> {
        self.with(|stream| {
            // SIZE is optional.
            let size = self.wait.until(stream.size(path))?.unwrap_or(0) as u64;
            let start = into.stream_position().map_err(Error::new)?;
            let mut data = self.wait.on(stream.retr_as_stream(path))?;
            self.wait.receive(&mut data, into)?;
            self.wait.on(data.finish())?;
            let received = into.stream_position().map_err(Error::new)? - start;
            if received < size {
                return Err(Error::new(format_args!("only {received} of the {size} bytes of [{path}] have come")));
            }
            Ok(())
        })
    }

    /// None when the server says that there is no such file or folder.
    fn if_there<T>(&self, work: impl Future<Output = Result<T, FtpError>>) -> Result<Option<T>> {
        match self.wait.until(work)? {
            Err(FtpError::UnexpectedResponse(reply)) if reply.status == Status::FileUnavailable => Ok(None),
            other => other.map(Some).map_err(|error| explain(&error)),
        }
    }

    /// Does `work` in a folder, since servers differ in how LIST reads a name. None when it is no folder.
    fn within<T>(&self, folder: &str, work: impl FnOnce(&mut AsyncRustlsFtpStream) -> Result<T>) -> Result<Option<T>> {
        self.with(|stream| {
            let home = self.wait.on(stream.pwd())?;
            if !folder.is_empty() && self.if_there(stream.cwd(folder))?.is_none() {
                return Ok(None);
            }
            let done = work(stream)?;
            self.wait.on(stream.cwd(home)).map(|()| Some(done))
        })
    }
}

impl FileSystem for Ftp {
    fn facts(&self, path: &str) -> Result<Option<Facts>> {
        if self.within(path, |_| Ok(()))?.is_some() {
            return Ok(Some(FOLDER));
        }
        // SIZE is optional, and often refused in text mode.
        let (folder, name) =
            path.rsplit_once('/').map_or(("", path), |(folder, name)| (&path[..folder.len().max(1)], name));
        let lines = self.within(folder, |stream| self.wait.on(stream.list(None)))?.unwrap_or_default();
        Ok(listed(&lines)?.into_iter().find(|(own, _)| own == name).map(|(_, facts)| facts))
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, Facts)>> {
        let lines = self.within(folder, |stream| self.wait.on(stream.list(None)))?;
        listed(&lines.ok_or_else(|| Error::new(format_args!("the FTP server has no folder [{folder}]")))?)
    }

    fn get(&self, path: &str, into: &mut File) -> Result<()> {
        if self.login.is_text {
            self.get_text(path, into)?;
            if !is_binary(into).map_err(Error::new)? {
                return Ok(());
            }
            // The server may have changed its bytes too, so it is fetched again.
            into.set_len(0).map_err(Error::new)?;
        }
        self.get_bytes(path, into)
    }

    fn put(&self, path: &str, from: &mut File) -> Result<()> {
        let is_text = self.login.is_text && !is_binary(from).map_err(Error::new)?;
        let mut has_begun = false;
        let sent = self.transfer(is_text, |stream| {
            let mut data = self.wait.on(stream.put_with_stream(path))?;
            has_begun = true;
            if is_text {
                self.wait.send(&mut NetworkLineEnds { file: from, after_return: false }, &mut data)?;
            } else {
                self.wait.send(from, &mut data)?;
            }
            self.wait.on(data.finish())
        });
        if sent.is_err() && has_begun {
            // A later run that sends only new files would take the half for the whole.
            _ = self.delete(path);
        }
        sent
    }

    fn delete(&self, path: &str) -> Result<()> {
        self.with(|stream| self.wait.on(stream.rm(path)))
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        self.with(|stream| self.wait.on(stream.mkdir(path)))
    }
}

#[derive(Debug)]
struct Names(Charset);

impl suppaftp::Encoding for Names {
    fn decode(&self, bytes: &[u8]) -> String {
        self.0.decode(bytes).into()
    }

    fn encode(&self, text: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self.0.encode(text, &mut bytes) {
            return Err(io::Error::other(format!(
                "the control encoding {} lacks a character of the name",
                self.0.name()
            )));
        }
        Ok(bytes)
    }
}
