//! A Carte on a port of its own.

use std::{
    net::{IpAddr, SocketAddr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use axum::{
    extract::{ConnectInfo, Request},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use parking_lot::Mutex;
use samovar_runtime::{Engine, Error, OrExplain, Result, Stop};
use tokio::sync::oneshot;

use super::{Call, Carte, Config, Reply, logins::Logins, serve_connections, throttle::Throttle, tune_accepted};
use crate::SlaveServer;

/// Lets the last replies go out.
const LINGER: Duration = Duration::from_millis(100);

/// Dropping it stops the server and its runs.
pub struct Listening {
    carte: Carte,
    own: SlaveServer,
    thread: Option<JoinHandle<()>>,
}

impl Listening {
    pub fn start(mut config: Config, engine: Engine) -> Result<Self> {
        if config.own.uses_tls && config.tls.is_none() {
            return Err(Error::new("<sslMode> asks for HTTPS; give a certificate with --tls-cert and --tls-key"));
        }
        config.own.uses_tls = config.tls.is_some();
        let gate = Gate { logins: Logins::of(&config.own, engine.home())?, throttle: Mutex::default() };
        let SlaveServer { host, port, .. } = &config.own;
        let place = || format!("cannot listen on {host}:{port}");
        let listener = TcpListener::bind((host.as_str(), port.parse().or_explain(place)?)).or_explain(place)?;
        config.own.port =
            listener.set_nonblocking(true).and_then(|()| listener.local_addr()).or_explain(place)?.port().to_string();
        let carte = Carte::new(config, engine);
        carte.take_properties_from_master().inspect_err(|_| carte.shut_down())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::new)?;
        let served = carte.clone();
        let thread = thread::spawn(move || runtime.block_on(serve(served, listener, gate.into())));
        carte.report_to_masters();
        Ok(Self { own: carte.own_description(), carte, thread: Some(thread) })
    }

    /// How to reach it, with the port that it has taken.
    pub fn server(&self) -> &SlaveServer {
        &self.own
    }

    /// Given when `stopCarte` is called.
    pub fn shutdown(&self) -> &Stop {
        &self.carte.shutdown
    }
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.carte.shutdown.stop();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Gate {
    logins: Logins,
    throttle: Mutex<Throttle>,
}

impl Gate {
    /// None for a request that may pass.
    fn refusal(&self, headers: &HeaderMap, client: IpAddr) -> Option<Response> {
        let mut throttle = self.throttle.lock();
        if let Some(wait) = throttle.wait(client, Instant::now()) {
            let seconds = wait.as_secs() + 1;
            let cause = format!("too many wrong passwords have come from this address; try again in {seconds} seconds");
            let refusal = Reply::refusal(StatusCode::TOO_MANY_REQUESTS, &cause);
            return Some(([(header::RETRY_AFTER, seconds)], refusal).into_response());
        }
        let login = Call::login(headers);
        let (name, password) = login.clone().unwrap_or_default();
        let cause = self.logins.check(&name, &password, client).err()?;
        // Some clients send their login only after they have been asked for it.
        if login.is_some() {
            throttle.note_wrong(client, &name, &password, Instant::now());
        }
        Some(Reply::refusal(StatusCode::UNAUTHORIZED, cause).into_response())
    }
}

async fn serve(carte: Carte, listener: TcpListener, gate: Arc<Gate>) {
    let Ok(listener) = tokio::net::TcpListener::from_std(listener) else { return carte.shutdown.stop() };
    let answering = carte.clone();
    let handler = async move |ConnectInfo(client): ConnectInfo<SocketAddr>, request: Request| {
        if let Some(refusal) = gate.refusal(request.headers(), client.ip()) {
            return Err(refusal);
        }
        let call = Call::read(request).await?;
        Ok::<_, Response>(answering.answer_apart(move |carte| carte.answer(&call)).await)
    };
    let router = axum::Router::new().fallback(handler);
    match carte.config.tls.clone() {
        Some(tls) => tokio::spawn(serve_connections(tls.over(listener), router)),
        None => tokio::spawn(serve_connections(listener.tap_io(tune_accepted), router)),
    };
    // Clients go on seeing the state of the runs while those end.
    _ = tokio::task::spawn_blocking(move || {
        _ = carte.shutdown.sleep(Duration::MAX);
        carte.shut_down();
    })
    .await;
    tokio::time::sleep(LINGER).await;
}

impl Carte {
    /// On a thread of its own: a pool would let long transformations keep a status from being answered.
    pub async fn answer_apart(&self, answer: impl FnOnce(&Self) -> Reply + Send + 'static) -> Reply {
        let (sender, reply) = oneshot::channel();
        let carte = self.clone();
        _ = thread::Builder::new().spawn(move || _ = sender.send(answer(&carte)));
        reply.await.unwrap_or_else(|_| Reply::refusal(StatusCode::INTERNAL_SERVER_ERROR, "the server could not answer"))
    }
}
