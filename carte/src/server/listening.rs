//! A Carte on a port of its own.

use std::{
    net::{SocketAddr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use axum::{
    extract::{ConnectInfo, Request},
    http::StatusCode,
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use samovar_runtime::{Engine, Error, OrExplain, Result, Stop};
use tokio::sync::oneshot;

use super::{Call, Carte, Config, Reply, logins::Logins, serve_connections, tune_accepted};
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
        let logins = Logins::of(&config.own, engine.home())?;
        let SlaveServer { host, port, .. } = &config.own;
        let place = || format!("cannot listen on {host}:{port}");
        let listener = TcpListener::bind((host.as_str(), port.parse().or_explain(place)?)).or_explain(place)?;
        config.own.port =
            listener.set_nonblocking(true).and_then(|()| listener.local_addr()).or_explain(place)?.port().to_string();
        let carte = Carte::new(config, engine);
        carte.take_properties_from_master().inspect_err(|_| carte.shut_down())?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::new)?;
        let served = carte.clone();
        let thread = thread::spawn(move || runtime.block_on(serve(served, listener, logins.into())));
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

async fn serve(carte: Carte, listener: TcpListener, logins: Arc<Logins>) {
    let Ok(listener) = tokio::net::TcpListener::from_std(listener) else { return carte.shutdown.stop() };
    let answering = carte.clone();
    let handler = async move |ConnectInfo(client): ConnectInfo<SocketAddr>, request: Request| {
        let (name, password) = Call::login(request.headers()).unwrap_or_default();
        logins
            .check(&name, &password, client.ip())
            .map_err(|cause| Reply::refusal(StatusCode::UNAUTHORIZED, cause).into_response())?;
        let call = Call::read(request).await?;
        Ok::<_, Response>(answering.answer_apart(move |carte| carte.answer(&call)).await)
    };
    tokio::spawn(serve_connections(listener.tap_io(tune_accepted), axum::Router::new().fallback(handler)));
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
        let ((sender, reply), carte) = (oneshot::channel(), self.clone());
        _ = thread::Builder::new().spawn(move || _ = sender.send(answer(&carte)));
        reply.await.unwrap_or_else(|_| Reply::refusal(StatusCode::INTERNAL_SERVER_ERROR, "the server could not answer"))
    }
}
