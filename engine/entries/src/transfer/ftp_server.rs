//! The options with which the FTP and FTPS entries name their server.

use std::time::Duration;

use samovar_remote::{
    Ftp, FtpLogin, Security, password, port,
    tcp::{Proxy, ProxyKind},
};
use samovar_runtime::prelude::*;

/// A shorter time-out was meant in seconds, as Spoon's label says; Kettle takes it for milliseconds.
const LEAST_MILLIS: u64 = 1000;

/// The FTP server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FtpServer {
    /// The server's name.
    pub servername: String,
    /// The server's port; by default 21, or 990 for implicit TLS.
    #[serde(alias = "serverport")]
    #[schemars(extend("group" = Group::Server))]
    pub port: String,
    /// The user.
    pub username: String,
    /// The password.
    #[schemars(extend("control" = Control::Password))]
    pub password: String,
    /// Whether and how the connection is encrypted. Data is encrypted whenever commands are.
    #[serde(alias = "ftps_connection_type")]
    connection_type: Connection,
    /// The milliseconds that the server may be silent, or under 1000 the seconds; 0 for five minutes.
    timeout: u64,
    /// The server opens the data connections.
    active: bool,
    /// The character set of file names.
    #[schemars(extend("control" = Control::Encoding))]
    control_encoding: String,
    /// An FTP proxy, which is given the user as `user@server`.
    pub proxy_host: String,
    /// The proxy's port.
    pub proxy_port: String,
    /// The proxy's user.
    pub proxy_username: String,
    /// The password of the proxy's user.
    #[schemars(extend("control" = Control::Password))]
    pub proxy_password: String,
    /// A SOCKS 5 proxy.
    socksproxy_host: String,
    /// The SOCKS proxy's port.
    socksproxy_port: String,
    /// The SOCKS proxy's user.
    socksproxy_username: String,
    /// The password of the SOCKS proxy's user.
    #[schemars(extend("control" = Control::Password))]
    socksproxy_password: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Connection {
    #[default]
    #[serde(rename = "FTP_CONNECTION")]
    Plain,
    #[serde(rename = "AUTH_TLS_FTP_CONNECTION", alias = "AUTH_SSL_FTP_CONNECTION")]
    Explicit,
    #[serde(
        rename = "IMPLICIT_TLS_WITH_CRYPTED_DATA_FTP_CONNECTION",
        alias = "IMPLICIT_TLS_FTP_CONNECTION",
        alias = "IMPLICIT_SSL_WITH_CRYPTED_DATA_FTP_CONNECTION",
        alias = "IMPLICIT_SSL_FTP_CONNECTION"
    )]
    Implicit,
}

impl FtpServer {
    pub fn connect(&self, is_binary: bool, cx: &EntryContext) -> Result<Ftp> {
        self.through_proxy(self.login(is_binary, cx)?, cx).and_then(|login| Ftp::connect(login, cx))
    }

    pub fn login(&self, is_binary: bool, cx: &EntryContext) -> Result<FtpLogin> {
        let (security, usual_port) = match self.connection_type {
            Connection::Plain => (Security::None, 21),
            Connection::Explicit => (Security::Explicit, 21),
            Connection::Implicit => (Security::Implicit, 990),
        };
        let socks =
            [&self.socksproxy_host, &self.socksproxy_port, &self.socksproxy_username, &self.socksproxy_password];
        let millis = if self.timeout < LEAST_MILLIS { self.timeout * 1000 } else { self.timeout };
        Ok(FtpLogin {
            host: cx.resolve(&self.servername).trim().into(),
            port: port(&self.port, usual_port, cx)?,
            user: cx.resolve(&self.username),
            password: password(&self.password, cx),
            security,
            is_active: self.active,
            is_text: !is_binary,
            charset: (!self.control_encoding.is_empty()).then(|| cx.charset(&self.control_encoding)).transpose()?,
            timeout: (millis > 0).then(|| Duration::from_millis(millis)),
            socks: Proxy::of(ProxyKind::Socks5, socks.map(String::as_str), cx)?,
        })
    }

    /// A wildcard with letters that the control encoding lacks can match no name. Spoon starts with ISO-8859-1.
    pub fn require_encodable(&self, wildcard: &str, cx: &EntryContext) -> Result<()> {
        if self.control_encoding.is_empty() {
            return Ok(());
        }
        let wildcard = cx.resolve(wildcard);
        let what = format!("no file matches, and for the control encoding the wildcard [{wildcard}]");
        cx.encode(cx.charset(&self.control_encoding)?, &wildcard, what).map(drop)
    }

    fn through_proxy(&self, login: FtpLogin, cx: &EntryContext) -> Result<FtpLogin> {
        let host = cx.resolve(&self.proxy_host);
        if host.is_empty() {
            return Ok(login);
        }
        let followed = |text: String, own: String| if own.is_empty() { text } else { format!("{text} {own}") };
        let user = followed(format!("{}@{}", login.user, login.host), cx.resolve(&self.proxy_username));
        let password = followed(login.password, password(&self.proxy_password, cx));
        Ok(FtpLogin { host, port: port(&self.proxy_port, login.port, cx)?, user, password, ..login })
    }
}
