//! `samovar serve`: the web role, the daemon, or both.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use samovar_carte::server::{self as carte, Carte, Tls};
use samovar_server::{DEFAULT_MAX_RUNS, Daemon, DaemonOptions, Error, Network, Result, Server};
use samovar_web::{DEFAULT_MAX_REQUESTS, Site};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::config::Config;
use crate::repository::Repository;
use crate::settings::EngineSettings;
use crate::worker::WorkerSettings;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    repository: Repository,
    #[command(flatten)]
    settings: EngineSettings,
    #[command(flatten)]
    workers: WorkerSettings,
    /// Where the pages and the API listen; port 0 takes a free one
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:8080", env = "SAMOVAR_LISTEN")]
    listen: String,
    /// Take one role, and leave the other to another process on the same repository
    #[arg(long, value_name = "ROLE", env = "SAMOVAR_ONLY")]
    only: Option<Role>,
    /// Load the example project, and schedule its job
    #[arg(long, env = "SAMOVAR_DEMO")]
    demo: bool,
    /// How many runs may be under way at once; the rest wait in the queue
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULT_MAX_RUNS, env = "SAMOVAR_MAX_RUNS")]
    max_runs: NonZeroUsize,
    /// How many requests one address may make in a second
    #[arg(long, value_name = "COUNT", default_value_t = DEFAULT_MAX_REQUESTS, env = "SAMOVAR_MAX_REQUESTS")]
    max_requests: NonZeroU32,
    /// The proxies whose X-Forwarded-For names the real client, such as 127.0.0.1,10.1.0.0/16
    #[arg(long, value_name = "NETWORKS", env = "SAMOVAR_TRUSTED_PROXIES", value_delimiter = ',')]
    trusted_proxies: Vec<Network>,
    /// How long runs may go on after SIGTERM or Ctrl-C, before they are stopped
    #[arg(long, value_name = "SECONDS", default_value_t = 20, env = "SAMOVAR_DRAIN")]
    drain: u64,
    /// How long another daemon may be silent before its runs count as interrupted
    #[arg(long, value_name = "SECONDS", default_value_t = 90, env = "SAMOVAR_LEASE", value_parser = clap::value_parser!(u64).range(2..))]
    lease: u64,
    /// Refuse documents with Shell, SSH or Execute a process
    #[arg(long, env = "SAMOVAR_NO_SHELL")]
    no_shell: bool,
    /// Also answer Carte's endpoints, under /kettle, for this repository's jobs and users
    #[arg(long, env = "SAMOVAR_CARTE")]
    carte: bool,
    /// Serve under a path, such as /etl
    #[arg(long, value_name = "/PATH", default_value = "/", env = "SAMOVAR_PREFIX", value_parser = prefix)]
    prefix: String,
    /// Serve HTTPS with this chain of certificates, in PEM
    #[arg(long, value_name = "FILE", env = "SAMOVAR_TLS_CERT")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", env = "SAMOVAR_TLS_KEY")]
    tls_key: Option<PathBuf>,
}

fn prefix(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"/-_".contains(&byte));
    let names = text.split('/').filter(|name| !name.is_empty());
    is_plain.then(|| names.flat_map(|name| ["/", name]).collect()).ok_or("use letters, digits, - and _ between slashes")
}

impl Arguments {
    fn site(&self, server: &Server) -> Result<Site> {
        if self.tls_cert.is_some() != self.tls_key.is_some() {
            return Err(Error::Setup("HTTPS needs both --tls-cert and --tls-key".into()));
        }
        let tls = self.tls_cert.as_ref().zip(self.tls_key.as_ref()).map(|(chain, key)| Tls::load(chain, key));
        let tls =
            tls.transpose().map_err(|error| Error::Setup(format!("cannot use --tls-cert and --tls-key: {error}")))?;
        let carte = self.carte.then(|| self.carte_in(server));
        Ok(Site {
            prefix: self.prefix.clone(),
            tls,
            max_requests: self.max_requests,
            trusted_proxies: self.trusted_proxies.clone(),
            carte,
        })
    }

    /// What is posted to it runs in the server's workers, and sees none of the repository.
    fn carte_in(&self, server: &Server) -> Carte {
        let mut config = carte::Config::at("", 0);
        config.workers = Some(server.workers().clone());
        config.visible_folders = server.foreign_folders();
        Carte::new(config, server.engine().clone().with_processes(!self.no_shell))
    }

    fn daemon(&self) -> DaemonOptions {
        DaemonOptions { max_runs: self.max_runs, lease: Duration::from_secs(self.lease), no_shell: self.no_shell }
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Role {
    /// Shows and edits
    Web,
    /// Schedules and runs
    Daemon,
}

pub fn main(arguments: Arguments, config: &Config) -> ExitCode {
    let workers = arguments.workers.options(config, arguments.tls_key.clone());
    arguments.repository.with_workers(config, arguments.settings.engine(config), workers, async |server| {
        serve(server, &arguments, config.admin_password.clone()).await.map(|()| ExitCode::SUCCESS)
    })
}

async fn serve(server: &Server, arguments: &Arguments, password: Option<String>) -> Result<()> {
    let signals = count_signals().map_err(|error| Error::Setup(format!("cannot listen for signals: {error}")))?;
    let site = arguments.site(server)?;
    let carte = site.carte.clone();
    // The port is taken first, so that a second server by mistake changes nothing.
    let listener = if arguments.only == Some(Role::Daemon) { None } else { Some(listen(&arguments.listen).await?) };
    // A daemon alone must not make up a password that was given to the web role.
    if (listener.is_some() || password.is_some())
        && let Some(password) = server.create_first_admin(password).await?
    {
        println!("Log in as admin, with the password {password}\nIt will not be shown again.");
    }
    if arguments.demo {
        server.load_demo().await?;
    }
    if let Some(reason) = server.prepare_workers().await? {
        eprintln!(
            "WARNING: jobs have no sandbox, so every editor can read the secret key and the repository: {reason}"
        );
    }
    let daemon = match arguments.only {
        Some(Role::Web) => {
            tokio::spawn(server.clone().watch_daemons());
            None
        }
        _ => Some(Daemon::start(server.clone(), arguments.daemon()).await?),
    };
    match listener.as_ref().and_then(|listener| listener.local_addr().ok()) {
        Some(address) => {
            println!("Samovar is ready at http{}://{address}{}", if site.tls.is_some() { "s" } else { "" }, site.prefix)
        }
        None => println!("Samovar is ready, as a daemon only"),
    }
    let web = listener.map(|listener| tokio::spawn(samovar_web::serve(server.anonymous(), listener, site)));
    until_shutdown(daemon, signals, Duration::from_secs(arguments.drain)).await;
    web.inspect(|web| web.abort());
    _ = tokio::task::spawn_blocking(move || carte.inspect(Carte::shut_down)).await;
    Ok(())
}

async fn listen(address: &str) -> Result<TcpListener> {
    let refused = |error| Error::Setup(format!("cannot listen on {address}: {error}; choose another with --listen"));
    TcpListener::bind(address).await.map_err(refused)
}

/// The first signal ends the firing of schedules; the second, or the end of `drain`, stops the runs.
async fn until_shutdown(daemon: Option<Daemon>, signals: watch::Receiver<u32>, drain: Duration) {
    let signal = async |count| _ = signals.clone().wait_for(|seen| *seen >= count).await;
    match daemon {
        Some(daemon) => daemon.run(signal(1), async { _ = tokio::time::timeout(drain, signal(2)).await }).await,
        None => signal(1).await,
    }
}

fn count_signals() -> std::io::Result<watch::Receiver<u32>> {
    let (count, counted) = watch::channel(0);
    #[cfg(unix)]
    let kinds = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let kinds = [tokio::signal::windows::ctrl_c()?];
    for mut signals in kinds {
        let count = count.clone();
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                count.send_modify(|count| *count += 1);
            }
        });
    }
    Ok(counted)
}
