//! Opening a connection, directly or through a proxy.

use std::{io, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use samovar_runtime::{Scope, prelude::*};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tokio_socks::tcp::Socks5Stream;

use crate::Waiter;

const MAX_HEAD_BYTES: usize = 16 << 10;
/// Firewalls forget a silent connection, as FTP's control connection is for as long as a file moves.
const KEEPALIVE: Duration = Duration::from_secs(60);

/// How a proxy is asked for a connection.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum ProxyKind {
    #[default]
    Http,
    Socks5,
}

#[derive(Clone)]
pub struct Proxy {
    kind: ProxyKind,
    host: String,
    port: u16,
    user: String,
    password: String,
}

impl Proxy {
    /// From a step's options; none when they name no host.
    pub fn of(kind: ProxyKind, [host, port, user, password]: [&str; 4], scope: &Scope) -> Result<Option<Self>> {
        let host = scope.resolve(host).trim().to_owned();
        if host.is_empty() {
            return Ok(None);
        }
        let port = crate::port(port, if kind == ProxyKind::Http { 80 } else { 1080 }, scope)?;
        Ok(Some(Self { kind, host, port, user: scope.resolve(user), password: crate::password(password, scope) }))
    }

    pub(crate) async fn tunnel(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let stream = TcpStream::connect((&*self.host, self.port)).await?;
        let opened = match self.kind {
            ProxyKind::Http => return self.ask_by_http(stream, host, port).await,
            ProxyKind::Socks5 if self.user.is_empty() => Socks5Stream::connect_with_socket(stream, (host, port)).await,
            ProxyKind::Socks5 => {
                Socks5Stream::connect_with_password_and_socket(stream, (host, port), &self.user, &self.password).await
            }
        };
        opened.map(Socks5Stream::into_inner).map_err(io::Error::other)
    }

    async fn ask_by_http(&self, mut stream: TcpStream, host: &str, port: u16) -> io::Result<TcpStream> {
        let mut request = format!("CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n");
        if !self.user.is_empty() {
            let login = BASE64_STANDARD.encode(format!("{}:{}", self.user, self.password));
            request += &format!("Proxy-Authorization: Basic {login}\r\n");
        }
        stream.write_all((request + "\r\n").as_bytes()).await?;
        // A byte at a time, since what follows the head is the server's.
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
            head.push(stream.read_u8().await?);
        }
        let head = String::from_utf8_lossy(&head);
        match head.lines().next().unwrap_or_default() {
            status if status.split(' ').nth(1) == Some("200") => Ok(stream),
            status => Err(io::Error::other(format!("it answered {status}"))),
        }
    }
}

pub fn connect(host: &str, port: u16, proxy: Option<&Proxy>, wait: &Waiter) -> Result<TcpStream> {
    if host.is_empty() || host.contains(char::is_whitespace) {
        return Err(Error::new(format_args!("[{host}] is not the name of a server")));
    }
    let stream = match proxy {
        Some(proxy) => {
            wait.on(proxy.tunnel(host, port)).or_explain(|| format!("the proxy {}:{}", proxy.host, proxy.port))
        }
        None => wait.on(TcpStream::connect((host, port))),
    }?;
    let keepalive = socket2::TcpKeepalive::new().with_time(KEEPALIVE);
    socket2::SockRef::from(&stream).set_tcp_keepalive(&keepalive).map_err(Error::new)?;
    stream.set_nodelay(true).map(|()| stream).map_err(Error::new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_is_kept_alive() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let stream = connect("127.0.0.1", port, None, &Waiter::usual(&Default::default())).unwrap();
        assert!(socket2::SockRef::from(&stream).keepalive().unwrap());
    }
}
