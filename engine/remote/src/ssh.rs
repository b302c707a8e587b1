//! Logging in to an SSH server, and running commands there.

use std::{sync::Arc, time::Duration};

use russh::{
    Channel, ChannelMsg, Preferred,
    client::{self, Config, Handle, Handler, KeyboardInteractiveAuthResponse as Challenge},
    compression, kex,
    keys::{self, PrivateKey, PrivateKeyWithHashAlg, PublicKeyOrCertificate},
    mac,
};
use samovar_runtime::{Scope, Stop, files::MAX_WHOLE_BYTES, prelude::*};

use crate::{
    Waiter,
    known_hosts::{Known, KnownHosts},
    tcp::{self, Proxy},
};

const KEEP_ALIVE: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct SshLogin {
    pub host: String,
    pub port: u16,
    pub user: String,
    pub password: String,
    pub proxy: Option<Proxy>,
    pub compresses: bool,
    pub timeout: Option<Duration>,
    key: Option<Arc<PrivateKey>>,
    known_hosts: KnownHosts,
}

impl SshLogin {
    pub fn new(host: &str, port: u16, user: &str, password: &str, scope: &Scope) -> Result<Self> {
        let host = host.trim().to_owned();
        Ok(Self {
            port,
            user: user.into(),
            password: password.into(),
            proxy: None,
            compresses: false,
            timeout: None,
            key: None,
            known_hosts: KnownHosts::of(&host, port, scope)?,
            host,
        })
    }

    /// One of Kettle's variables `vfs.sftp.NAME.HOST` and `vfs.sftp.NAME`.
    pub(crate) fn option(name: &str, host: &str, scope: &Scope) -> Option<String> {
        [format!("vfs.sftp.{name}.{host}"), format!("vfs.sftp.{name}")]
            .iter()
            .find_map(|name| scope.variables().get(name))
    }

    /// Logs in with the private key in a file. Both texts are options, which may hold variables.
    pub fn with_key(self, file: &str, passphrase: &str, scope: &Scope) -> Result<Self> {
        let file = scope.path(&scope.resolve(file))?;
        let passphrase = crate::password(passphrase, scope);
        let key = keys::load_secret_key(&file, None).or_else(|error| {
            if passphrase.is_empty() { Err(error) } else { keys::load_secret_key(&file, Some(&passphrase)) }
        });
        Ok(Self {
            key: Some(key.or_explain(|| format!("cannot read the private key {}", file.display()))?.into()),
            ..self
        })
    }

    /// Older algorithms come last, for the servers that have no others.
    fn config(&self, known: &Known) -> Config {
        let usual = Preferred::default();
        let exchanges = [kex::ECDH_SHA2_NISTP256, kex::ECDH_SHA2_NISTP384, kex::DH_G16_SHA512, kex::DH_G14_SHA1];
        let mut key = usual.key.to_vec();
        key.sort_by_key(|algorithm| !known.keys.iter().any(|known| is_like(&known.algorithm(), algorithm)));
        let mut compression = usual.compression.to_vec();
        compression.sort_by_key(|name| (*name == compression::NONE) == self.compresses);
        let preferred = Preferred {
            kex: [&*usual.kex, &exchanges].concat().into(),
            mac: [&*usual.mac, &[mac::HMAC_SHA1]].concat().into(),
            key: key.into(),
            compression: compression.into(),
            ..usual
        };
        let mut config = Config::default();
        config.preferred = preferred;
        config.keepalive_interval = Some(KEEP_ALIVE);
        config
    }
}

fn is_like(one: &keys::Algorithm, other: &keys::Algorithm) -> bool {
    one == other || (one.clone().is_rsa() && other.clone().is_rsa())
}

struct HostCheck {
    hosts: KnownHosts,
    known: Known,
}

/// Why a connection was not made.
#[derive(Debug)]
struct Refusal(Error);

impl From<russh::Error> for Refusal {
    fn from(error: russh::Error) -> Self {
        Self(Error::new(error))
    }
}

impl Handler for HostCheck {
    type Error = Refusal;

    async fn check_server_key(&mut self, shown: &PublicKeyOrCertificate) -> Result<bool, Refusal> {
        let PublicKeyOrCertificate::PublicKey { key, .. } = shown else {
            return Err(Refusal(Error::unsupported("a certificate in the place of the server's key")));
        };
        self.hosts.admit(&self.known, key).map_err(Refusal)?;
        Ok(true)
    }
}

pub struct Ssh {
    session: Handle<HostCheck>,
    stop: Stop,
    pub(crate) wait: Waiter,
}

/// What a command wrote.
#[derive(Default)]
pub struct Said {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
    /// Its exit status is not 0, or a signal has ended it.
    pub has_failed: bool,
}

impl Ssh {
    pub fn connect(login: &SshLogin, stop: &Stop) -> Result<Self> {
        let SshLogin { host, port, user, .. } = login;
        Self::log_in(login, stop).or_explain(|| format!("cannot log in to the SSH server {host}:{port} as [{user}]"))
    }

    fn log_in(login: &SshLogin, stop: &Stop) -> Result<Self> {
        let wait = Waiter::new(stop, login.timeout.or(Some(Waiter::USUAL_TIME_LIMIT)));
        let socket = tcp::connect(&login.host, login.port, login.proxy.as_ref(), &wait)?;
        let known = login.known_hosts.look_up()?;
        let config = login.config(&known).into();
        let check = HostCheck { hosts: login.known_hosts.clone(), known };
        let mut session = wait.until(client::connect_stream(config, socket, check))?.map_err(|Refusal(error)| error)?;
        if !wait.on(authenticate(&mut session, login))? {
            return Err(Error::new(if login.key.is_some() { "it refuses the key" } else { "it refuses the password" }));
        }
        Ok(Self { session, stop: stop.clone(), wait })
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.session.is_closed()
    }

    pub(crate) fn channel(&self) -> Result<Channel<client::Msg>> {
        self.wait.on(self.session.channel_open_session())
    }

    /// Runs a command to its end, however long it is silent. A stop sends it SIGTERM.
    pub fn execute(&self, command: &str) -> Result<Said> {
        let mut channel = self.channel()?;
        let mut said = Said::default();
        self.wait.on(channel.exec(true, command))?;
        self.wait.on(channel.eof())?;
        let patient = Waiter::new(&self.stop, None);
        let mut has_ended = false;
        loop {
            let Ok(message) = patient.until(channel.wait()) else {
                let farewell = Waiter::new(&Stop::default(), Some(Duration::from_secs(1)));
                _ = farewell.on(channel.signal(russh::Sig::TERM));
                _ = farewell.until(async { while channel.wait().await.is_some() {} });
                return Err(Error::stopped());
            };
            match message {
                Some(ChannelMsg::Data { data }) => said.output.extend_from_slice(&data),
                Some(ChannelMsg::ExtendedData { data, .. }) => said.errors.extend_from_slice(&data),
                Some(ChannelMsg::Failure) => return Err(Error::new("the SSH server refuses to run commands")),
                Some(ChannelMsg::Eof | ChannelMsg::ExitStatus { exit_status: 0 }) => has_ended = true,
                Some(ChannelMsg::ExitStatus { .. } | ChannelMsg::ExitSignal { .. }) => {
                    has_ended = true;
                    said.has_failed = true;
                }
                Some(ChannelMsg::Close) | None if has_ended => return Ok(said),
                Some(ChannelMsg::Close) | None => {
                    return Err(Error::new("the connection broke before the command ended"));
                }
                Some(_) => {}
            }
            if (said.output.len() + said.errors.len()) as u64 > MAX_WHOLE_BYTES {
                return Err(Error::new(format_args!("the command wrote over {} MiB", MAX_WHOLE_BYTES >> 20)));
            }
        }
    }
}

/// By key, then by password, then by answering the server's prompt with the password.
async fn authenticate(session: &mut Handle<HostCheck>, login: &SshLogin) -> Result<bool, russh::Error> {
    const MAX_PROMPTS: usize = 3;
    if let Some(key) = &login.key {
        let key = PrivateKeyWithHashAlg::new(key.clone(), session.best_supported_rsa_hash().await?.flatten());
        let is_in = session.authenticate_publickey(&login.user, key).await?.success();
        if is_in || login.password.is_empty() {
            return Ok(is_in);
        }
    }
    if session.authenticate_password(&login.user, &login.password).await?.success() {
        return Ok(true);
    }
    let mut challenge = session.authenticate_keyboard_interactive_start(&login.user, None).await?;
    for _ in 0..MAX_PROMPTS {
        let Challenge::InfoRequest { prompts, .. } = challenge else { break };
        challenge =
            session.authenticate_keyboard_interactive_respond(vec![login.password.clone(); prompts.len()]).await?;
    }
    Ok(matches!(challenge, Challenge::Success))
}
