//! HTTP clients, one for each proxy: each has a thread and a pool of connections.

use std::{collections::BTreeMap, time::Duration};

use parking_lot::Mutex;
use reqwest::{Proxy, blocking::Client, redirect::Policy};
use samovar_runtime::{Error, Result};

const CONNECT_TIME: Duration = Duration::from_secs(5);

/// It takes no proxy from the environment, and follows no redirect, which could take a login elsewhere.
pub(crate) fn client(proxy: Option<&str>) -> Result<Client> {
    static CLIENTS: Mutex<BTreeMap<Option<String>, Client>> = Mutex::new(BTreeMap::new());
    let mut clients = CLIENTS.lock();
    let key = proxy.map(str::to_owned);
    if let Some(client) = clients.get(&key) {
        return Ok(client.clone());
    }
    let builder = Client::builder().no_proxy().redirect(Policy::none()).connect_timeout(CONNECT_TIME);
    let proxy = proxy.map(Proxy::all).transpose().map_err(failure)?;
    let client = proxy.into_iter().fold(builder, |builder, proxy| builder.proxy(proxy)).build().map_err(failure)?;
    Ok(clients.entry(key).or_insert(client).clone())
}

/// The deepest cause says most, and has no address, whose query may hold a password.
pub(crate) fn failure(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    Error::new(causes.last().map(ToString::to_string).unwrap_or_default())
}
