//! SFTP, and the options with which steps and entries name its server.

use std::{fs::File, time::Instant};

use parking_lot::Mutex;
use russh_sftp::{
    client::{Config, SftpSession, error::Error as SftpError, fs::Metadata},
    protocol::StatusCode,
};
use samovar_runtime::{
    Scope, Stop,
    files::{Facts, FileSystem},
    prelude::*,
};

use crate::{
    Ssh, SshLogin, Waiter, file_facts,
    ftp::MOST_IDLE,
    inside, is_plain_name,
    tcp::{Proxy, ProxyKind},
};

/// The SFTP server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SftpServer {
    /// The server's name.
    servername: String,
    /// The server's port; 22 by default.
    serverport: String,
    /// The user.
    username: String,
    /// The password.
    #[schemars(extend("control" = Control::Password))]
    password: String,
    /// Log in with a private key.
    usekeyfilename: bool,
    /// The private key's file, in OpenSSH's, PEM's or PuTTY's form.
    keyfilename: String,
    /// The private key's passphrase.
    #[schemars(extend("control" = Control::Password))]
    keyfilepass: String,
    /// `zlib` compresses what is sent.
    #[schemars(extend("start" = "none"))]
    compression: Compression,
    /// The kind of proxy.
    #[serde(rename = "proxyType")]
    proxy_kind: ProxyKind,
    /// The proxy's name.
    #[serde(rename = "proxyHost")]
    proxy_host: String,
    /// The proxy's port.
    #[serde(rename = "proxyPort")]
    proxy_port: String,
    /// The proxy's user.
    #[serde(rename = "proxyUsername")]
    proxy_user: String,
    /// The password of the proxy's user.
    #[serde(rename = "proxyPassword")]
    #[schemars(extend("control" = Control::Password))]
    proxy_password: String,
}

/// What happens to a file once it is sent.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AfterPut {
    #[default]
    Nothing,
    Delete,
    Move,
}

/// Whether what is sent is compressed.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Compression {
    #[serde(rename = "zlib")]
    Zlib,
    #[default]
    #[serde(rename = "none", other)]
    None,
}

impl SftpServer {
    pub fn connect(&self, scope: &Scope) -> Result<Sftp> {
        let host = scope.resolve(&self.servername);
        let port = crate::port(&self.serverport, 22, scope)?;
        let password = crate::password(&self.password, scope);
        let mut login = SshLogin::new(&host, port, &scope.resolve(&self.username), &password, scope)?;
        let proxy = [&self.proxy_host, &self.proxy_port, &self.proxy_user, &self.proxy_password];
        login.proxy = Proxy::of(self.proxy_kind, proxy.map(String::as_str), scope)?;
        login.compresses = self.compression == Compression::Zlib;
        if self.usekeyfilename {
            login = login.with_key(&self.keyfilename, &self.keyfilepass, scope)?;
        }
        Sftp::connect(login, scope.stop())
    }
}

pub struct Sftp {
    login: SshLogin,
    stop: Stop,
    /// With the time of its last use.
    idle: Mutex<Option<(Ssh, SftpSession, Instant)>>,
}

impl Sftp {
    pub fn connect(login: SshLogin, stop: &Stop) -> Result<Self> {
        let sftp = Self { login, stop: stop.clone(), idle: Mutex::default() };
        sftp.with(|_, _| Ok(())).map(|()| sftp)
    }

    fn with<T>(&self, work: impl FnOnce(&SftpSession, &Waiter) -> Result<T>) -> Result<T> {
        let mut idle = self.idle.lock();
        let (ssh, session) = match idle.take().filter(|(ssh, _, used)| !ssh.is_closed() && used.elapsed() < MOST_IDLE) {
            Some((ssh, session, _)) => (ssh, session),
            None => self.log_in()?,
        };
        let done = work(&session, &ssh.wait);
        *idle = Some((ssh, session, Instant::now()));
        done
    }

    fn log_in(&self) -> Result<(Ssh, SftpSession)> {
        let ssh = Ssh::connect(&self.login, &self.stop)?;
        let channel = ssh.channel()?;
        ssh.wait.on(channel.request_subsystem(true, "sftp"))?;
        let config = Config { request_timeout_secs: Waiter::USUAL_TIME_LIMIT.as_secs(), ..Config::default() };
        let session = ssh.wait.on(SftpSession::new_with_config(channel.into_stream(), config));
        Ok((ssh, session.or_explain(|| "the SSH server offers no SFTP")?))
    }
}

fn facts(about: &Metadata) -> Facts {
    let modified = about.mtime.map(|seconds| i64::from(seconds) * 1000);
    // `Metadata::is_dir` also holds for a socket.
    Facts { is_folder: about.file_type().is_dir(), ..file_facts(about.len(), modified) }
}

fn or_home(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

impl FileSystem for Sftp {
    fn facts(&self, path: &str) -> Result<Option<Facts>> {
        self.with(|session, wait| match wait.until(session.metadata(or_home(path)))? {
            Err(SftpError::Status(status)) if status.status_code == StatusCode::NoSuchFile => Ok(None),
            about => about.map(|about| Some(facts(&about))).map_err(Error::new),
        })
    }

    fn list(&self, folder: &str) -> Result<Vec<(String, Facts)>> {
        let entries = self.with(|session, wait| wait.on(session.read_dir(or_home(folder))));
        let mut listed = Vec::new();
        for entry in entries.or_explain(|| format!("the SFTP server's folder [{folder}]"))? {
            let name = entry.file_name();
            let about = entry.metadata();
            let found = if about.is_symlink() { self.facts(&inside(folder, &name))? } else { Some(facts(&about)) };
            listed.extend(found.filter(|_| is_plain_name(&name)).map(|facts| (name, facts)));
        }
        Ok(listed)
    }

    fn get(&self, path: &str, into: &mut File) -> Result<()> {
        self.with(|session, wait| {
            let mut file = wait.on(session.open(path))?;
            wait.receive(&mut file, into)?;
            wait.on(file.close())
        })
    }

    fn put(&self, path: &str, from: &mut File) -> Result<()> {
        self.with(|session, wait| {
            let mut file = wait.on(session.create(path))?;
            let sent = wait.send(from, &mut file).and_then(|()| wait.on(file.close()));
            if sent.is_err() {
                // Whoever reads the folder would take the half for the whole.
                _ = wait.on(session.remove_file(path));
            }
            sent
        })
    }

    fn delete(&self, path: &str) -> Result<()> {
        self.with(|session, wait| wait.on(session.remove_file(path)))
    }

    fn make_folder(&self, path: &str) -> Result<()> {
        self.with(|session, wait| wait.on(session.create_dir(path)))
    }
}
