//! Pages and the REST API: thin handlers over the server.
//!
//! Pages only show. Their forms and buttons call the API, so each change has one handler and one check.

mod api;
mod assets;
mod carte;
mod extract;
mod failure;
mod files;
mod language;
mod metrics;
mod pages;
mod proxy;
mod rate;

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::Response;
use axum::routing::{MethodRouter, get};
use axum::serve::ListenerExt;
use axum::{Json, Router, middleware};
use samovar_carte::server::{Tls, serve_connections, tune_accepted};
use samovar_server::{Anonymous, Network};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tower_http::compression::CompressionLayer;

use failure::Reply;
pub use rate::DEFAULT_MAX_REQUESTS;

const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; form-action 'self'; base-uri 'self'; frame-ancestors 'none'";

const DEFAULT_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// How the pages are reached.
pub struct Site {
    /// Empty, or a path such as `/etl` that every address begins with.
    pub prefix: String,
    pub tls: Option<Tls>,
    /// In a second, from one address.
    pub max_requests: NonZeroU32,
    /// These are believed when they name their client.
    pub trusted_proxies: Vec<Network>,
    /// With it, Carte's endpoints are answered too. It holds what administrators post to them.
    pub carte: Option<samovar_carte::server::Carte>,
}

impl Default for Site {
    fn default() -> Self {
        Self {
            prefix: String::new(),
            tls: None,
            max_requests: DEFAULT_MAX_REQUESTS,
            trusted_proxies: Vec::new(),
            carte: None,
        }
    }
}

type Routes = Vec<(&'static str, MethodRouter<Anonymous>)>;

fn router_of(routes: Routes) -> Router<Anonymous> {
    routes.into_iter().fold(Router::new(), |router, (path, handler)| router.route(path, handler))
}

/// What is neither the API nor behind the pages' login.
fn outer_routes() -> Routes {
    let own = vec![("/health", get(health)), ("/metrics", get(metrics::show))];
    [own, assets::routes(), pages::login_routes()].concat()
}

/// Answers requests until the future is dropped.
pub async fn serve(anonymous: Anonymous, listener: TcpListener, site: Site) {
    let tls = site.tls.clone();
    let site = Arc::new(site);
    let as_carte = site.carte.clone().map(|carte| ("/kettle/{*endpoint}", carte::endpoints(carte)));
    let inner = router_of(outer_routes())
        .nest("/api/v1", api::router(&anonymous))
        .merge(pages::router(&anonymous))
        .layer(middleware::from_fn_with_state(rate::Rate::new(site.max_requests), rate::limit))
        // Kettle's clients take a refused poll for a failed run, so their calls are not counted.
        .merge(router_of(Vec::from_iter(as_carte)));
    let router = Router::new()
        .fallback_service(inner.with_state(anonymous))
        .layer(middleware::map_request_with_state(site, enter_site))
        .layer(middleware::map_response(with_default_headers))
        .layer(CompressionLayer::new().quality(tower_http::CompressionLevel::Fastest));
    match tls {
        Some(tls) => serve_connections(tls.over(listener), router).await,
        None => serve_connections(listener.tap_io(tune_accepted), router).await,
    }
}

/// Takes the prefix off, unless a proxy has, and puts the real client in the place of a trusted proxy.
async fn enter_site(State(site): State<Arc<Site>>, mut request: Request) -> Request {
    let address = request.uri().path_and_query().map_or("/", |address| address.as_str());
    let rest = address.strip_prefix(&site.prefix).filter(|rest| rest.is_empty() || rest.starts_with(['/', '?']));
    if let Some(Ok(inner)) = rest.map(|rest| format!("/{}", rest.strip_prefix('/').unwrap_or(rest)).parse()) {
        *request.uri_mut() = inner;
    }
    if let Some(&ConnectInfo(peer)) = request.extensions().get::<ConnectInfo<SocketAddr>>() {
        let client = proxy::real_client(peer.ip(), request.headers(), &site.trusted_proxies);
        request.extensions_mut().insert(ConnectInfo(SocketAddr::new(client, peer.port())));
    }
    request.extensions_mut().insert(site);
    request
}

async fn health(State(anonymous): State<Anonymous>) -> Reply<Json<Value>> {
    anonymous.ping().await?;
    Ok(Json(json!({ "status": "ok" })))
}

async fn with_default_headers(mut response: Response) -> Response {
    for (name, value) in DEFAULT_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
