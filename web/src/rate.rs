//! Caps the requests of each client, so that a script in a loop cannot crowd out the others.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{ConnectInfo, Request, State};
use axum::http::header::RETRY_AFTER;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;

use crate::failure::Failure;

pub const DEFAULT_MAX_REQUESTS: NonZeroU32 = NonZeroU32::new(1000).unwrap();

/// Counts by the second, and forgets every client with it, so that it cannot grow.
pub(crate) struct Rate {
    limit: NonZeroU32,
    second: Mutex<(Instant, HashMap<IpAddr, u32>)>,
}

impl Rate {
    pub fn new(limit: NonZeroU32) -> Arc<Self> {
        Arc::new(Self { limit, second: Mutex::new((Instant::now(), HashMap::new())) })
    }

    fn admits(&self, client: IpAddr, now: Instant) -> bool {
        let (began, counts) = &mut *self.second.lock();
        if now.saturating_duration_since(*began) >= Duration::from_secs(1) {
            *began = now;
            counts.clear();
        }
        let count = counts.entry(client).or_default();
        *count += 1;
        *count <= self.limit.get()
    }
}

pub(crate) async fn limit(
    State(rate): State<Arc<Rate>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    request: Request,
    next: Next,
) -> Response {
    if rate.admits(client.ip(), Instant::now()) {
        return next.run(request).await;
    }
    ([(RETRY_AFTER, "1")], Failure::TooOften(rate.limit)).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_client_has_its_own_count_for_one_second() {
        let rate = Rate::new(NonZeroU32::new(2).unwrap());
        let now = Instant::now();
        let one = IpAddr::from([127, 0, 0, 1]);
        let other = IpAddr::from([127, 0, 0, 2]);
        assert!(rate.admits(one, now + Duration::from_secs(1)));
        let later = now + Duration::from_millis(1500);
        assert_eq!([one, one, other].map(|client| rate.admits(client, later)), [true, false, true]);
        assert!(rate.admits(one, now + Duration::from_secs(2)));
    }
}
