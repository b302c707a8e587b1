//! The connections that a server accepts, and giving up on those that would hold a descriptor for ever.

use std::{net::SocketAddr, time::Duration};

use axum::{Router, extract::ConnectInfo, http::Request, serve::Listener};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::TcpStream;
use tower_http::timeout::TimeoutBody;

const KEEPALIVE: Duration = Duration::from_secs(60);
/// About as long as the keep-alive probes take to give up, which this overrules.
#[cfg(target_os = "linux")]
const UNREAD: Duration = Duration::from_secs(600);
/// Longer than most proxies keep an idle connection, so that they do not send into one that is being closed.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Makes it send at once, and close when its client has vanished or, on Linux, has long stopped reading.
pub fn tune_accepted(stream: &mut TcpStream) {
    _ = stream.set_nodelay(true);
    _ = SockRef::from(&*stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(KEEPALIVE));
    #[cfg(target_os = "linux")]
    let _ = SockRef::from(&*stream).set_tcp_user_timeout(Some(UNREAD));
}

/// Answers until the future is dropped. Unlike `axum::serve`, it gives up on a client whose request stalls.
pub async fn serve_connections(listener: impl Listener<Addr = SocketAddr>, router: Router) {
    serve_with(TIME_LIMIT, listener, router).await;
}

async fn serve_with(time_limit: Duration, mut listener: impl Listener<Addr = SocketAddr>, router: Router) {
    let router = TowerToHyperService::new(router.with_state(()));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(time_limit);
    loop {
        let (stream, client) = listener.accept().await;
        let router = router.clone();
        let answer = move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(client));
            router.call(request.map(|body| TimeoutBody::new(time_limit, body)))
        };
        tokio::spawn(http.serve_connection(TokioIo::new(stream), service_fn(answer)));
    }
}

#[cfg(test)]
mod tests {
    use axum::{extract::Request, response::Response};
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        net::TcpListener,
        time::{sleep, timeout},
    };

    use super::*;
    use crate::server::Call;

    const SHORT: Duration = Duration::from_millis(500);

    /// All that the server says before it closes the connection. It takes longer to answer than it waits.
    async fn reply_to(request: &str) -> String {
        let slow = async |request: Request| {
            Call::read(request).await?;
            sleep(2 * SHORT).await;
            Ok::<_, Response>("done")
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        client.write_all(request.as_bytes()).await.unwrap();
        tokio::spawn(serve_with(SHORT, listener, Router::new().fallback(slow)));
        let mut reply = String::new();
        timeout(Duration::from_secs(60), client.read_to_string(&mut reply)).await.unwrap().unwrap();
        reply
    }

    #[tokio::test]
    async fn a_client_that_never_ends_its_headers_is_dropped() {
        assert_eq!(tokio::join!(reply_to(""), reply_to("GET / HTTP/1.1\r\nHost: a")), ("".into(), "".into()));
    }

    #[tokio::test]
    async fn a_body_that_stalls_is_refused_as_incomplete() {
        let reply = reply_to("POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf").await;
        assert!(reply.starts_with("HTTP/1.1 400") && reply.contains("did not arrive whole"), "{reply}");
    }

    #[tokio::test]
    async fn a_slow_answer_arrives_and_the_idle_connection_is_then_closed() {
        let reply = reply_to("GET / HTTP/1.1\r\nHost: a\r\n\r\n").await;
        assert!(reply.starts_with("HTTP/1.1 200") && reply.ends_with("done"), "{reply}");
    }
}
