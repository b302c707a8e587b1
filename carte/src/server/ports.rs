//! The master's book of the ports that clustered runs use on each host.

use std::{
    collections::BTreeMap,
    io::ErrorKind,
    net::{IpAddr, TcpListener},
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use samovar_runtime::{Error, Result};

/// What a port is for.
#[derive(Clone, PartialEq)]
pub(super) struct Use {
    pub transformation: String,
    pub run_id: String,
    pub from: String,
    pub to: String,
}

#[derive(Default)]
pub(super) struct Ports(Mutex<BTreeMap<(String, u16), (Use, Instant)>>);

/// The names of one machine must not be given the same port twice.
fn machine(host: &str) -> String {
    let is_own =
        host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    if is_own { "127.0.0.1".into() } else { host.to_lowercase() }
}

impl Ports {
    /// The same use gets the same port. On the master's own machine, one that another program has is passed over.
    pub fn allocate(&self, host: &str, first: u16, wanted: Use) -> Result<u16> {
        let host = machine(host);
        let mut book = self.0.lock();
        if let Some(((_, port), _)) = book.iter().find(|((other, _), (given, _))| *other == host && *given == wanted) {
            return Ok(*port);
        }
        let address = host.parse::<IpAddr>().ok();
        let is_in_use = |port| {
            address.is_some_and(|it| {
                TcpListener::bind((it, port)).is_err_and(|error| error.kind() == ErrorKind::AddrInUse)
            })
        };
        let free =
            (first.max(1)..=u16::MAX).find(|port| !book.contains_key(&(host.clone(), *port)) && !is_in_use(*port));
        let port = free.ok_or_else(|| Error::new(format_args!("no port from {first} on is free on {host}")))?;
        book.insert((host, port), (wanted, Instant::now()));
        Ok(port)
    }

    /// Without an id, those of every run of the transformation.
    pub fn free(&self, transformation: &str, run_id: &str) {
        let is_meant = |given: &Use| {
            if run_id.is_empty() { given.transformation == transformation } else { given.run_id == run_id }
        };
        self.0.lock().retain(|_, (given, _)| !is_meant(given));
    }

    pub fn expire(&self, lifetime: Duration) {
        self.0.lock().retain(|_, (_, since)| since.elapsed() < lifetime);
    }

    pub fn of_host(&self, host: &str) -> Vec<(u16, Use)> {
        let host = machine(host);
        self.0
            .lock()
            .range((host.clone(), 0)..=(host, u16::MAX))
            .map(|((_, port), (given, _))| (*port, given.clone()))
            .collect()
    }
}
