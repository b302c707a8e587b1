//! Secrets cross a network unencrypted only where an administrator has marked it as trusted.

use std::collections::BTreeSet;
use std::io::{Cursor, Read};
use std::net::{IpAddr, ToSocketAddrs};

use samovar_carte::{Delivery, Gate, SlaveServer};
use samovar_document::Element;
use samovar_runtime::{Error as EngineError, Variables, has_variable};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use zip::ZipArchive;

use crate::db::prelude::*;
use crate::error::within;
use crate::secrets::{has_password, passwords_in};
use crate::subjects::Slaves;
use crate::{Error, Network, RepoPath, Result, settings};

const SETTING: &str = "trusted-networks";
const MAX_NETWORKS: i64 = 10_000;

/// Where a slave server that is neither on loopback nor on HTTPS may be, if it is to get secrets.
#[derive(Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrustedNetworks {
    /// Networks such as `10.1.0.0/16`, addresses and host names. A variable has the value that it has in the run.
    pub networks: Vec<String>,
}

impl TrustedNetworks {
    pub(crate) async fn load(on: &impl ConnectionTrait) -> Result<Self> {
        settings::read_json(SETTING, on).await
    }

    async fn store(&self, tx: &Transaction) -> Result<()> {
        settings::write(SETTING, &serde_json::to_vec(self).map_err(Error::internal)?, tx).await
    }

    /// Needs the lock of the settings.
    pub(crate) async fn add(mut hosts: BTreeSet<String>, tx: &Transaction) -> Result<()> {
        if hosts.is_empty() {
            return Ok(());
        }
        hosts.extend(Self::load(tx).await?.networks);
        Self { networks: hosts.into_iter().collect() }.store(tx).await
    }

    /// Holds the run of this worker to the list. All its secret variables go with whatever it sends.
    pub(crate) fn enforce(self, has_secret_variables: bool) -> Gate {
        Gate::new(move |delivery| match self.untrusted_host(delivery.server, delivery.variables) {
            Some(host) if has_secret_variables || holds_password(delivery) => Err(EngineError::new(format_args!(
                "{} would get passwords or secret variables unencrypted, and {host} is not in a trusted network; \
                 use HTTPS, or have an administrator add it under Slave servers, Trusted networks",
                delivery.server
            ))),
            _ => Ok(()),
        })
    }

    /// The slave's host or its proxy's. It blocks while names are looked up.
    fn untrusted_host<'a>(&self, server: &'a SlaveServer, variables: &Variables) -> Option<&'a str> {
        if server.uses_tls {
            return None;
        }
        let entries: Vec<String> = self.networks.iter().map(|entry| variables.resolve(entry)).collect();
        let hosts = [Some(&server.host), server.proxy().map(|_| &server.proxy_host)];
        hosts.into_iter().flatten().map(String::as_str).find(|host| !is_trusted(host, &entries))
    }
}

fn is_trusted(host: &str, entries: &[String]) -> bool {
    if entries.iter().any(|entry| entry.trim().eq_ignore_ascii_case(host)) {
        return true;
    }
    let networks: Vec<Network> = entries.iter().filter_map(|entry| entry.parse().ok()).collect();
    let found = (host.trim_matches(['[', ']']), 0).to_socket_addrs().into_iter().flatten();
    let addresses: Vec<IpAddr> = found.map(|socket| socket.ip().to_canonical()).collect();
    let is_safe = |address: &IpAddr| address.is_loopback() || networks.iter().any(|it| it.contains(*address));
    !addresses.is_empty() && addresses.iter().all(is_safe)
}

/// What cannot be read counts as holding one.
fn holds_password(delivery: &Delivery) -> bool {
    if !delivery.is_zip {
        return !passwords_in(delivery.body).is_empty();
    }
    let Ok(mut zip) = ZipArchive::new(Cursor::new(delivery.body)) else { return true };
    (0..zip.len()).any(|index| file_in(&mut zip, index).is_none_or(|(path, content)| has_password(&path, &content)))
}

fn file_in(zip: &mut ZipArchive<Cursor<&[u8]>>, index: usize) -> Option<(RepoPath, Vec<u8>)> {
    let path = RepoPath::root().join(&zip.name_for_index(index)?.ok()?).ok()?;
    let mut content = Vec::new();
    zip.by_index(index).ok()?.read_to_end(&mut content).ok()?;
    Some((path, content))
}

/// The hosts and proxies, as written, of the slaves in or at `element` that would need to be on the list.
pub(crate) fn gather_plain_hosts(element: &Element, hosts: &mut BTreeSet<String>) {
    if element.is_named("slaveserver") && !element.flag_at("sslMode") {
        let is_loopback = |host: &str| {
            host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        };
        let own = ["hostname", "proxy_hostname"].map(|tag| element.text_at(tag).trim());
        hosts.extend(own.into_iter().filter(|host| is_entry(host) && !is_loopback(host)).map(String::from));
    }
    for child in element.elements() {
        gather_plain_hosts(child, hosts);
    }
}

fn is_entry(text: &str) -> bool {
    let is_name =
        text.contains(char::is_alphabetic) && text.chars().all(|it| it.is_alphanumeric() || "._-".contains(it));
    is_name || has_variable(text) || text.trim_matches(['[', ']']).parse::<Network>().is_ok()
}

impl Slaves {
    pub async fn trusted_networks(&self) -> Result<TrustedNetworks> {
        self.session.require_admin()?;
        TrustedNetworks::load(&self.server.db).await
    }

    pub async fn save_trusted_networks(&self, new: &TrustedNetworks) -> Result<()> {
        self.session.require_admin()?;
        within("networks", new.networks.len() as i64, 0..=MAX_NETWORKS)?;
        if let Some(entry) = new.networks.iter().find(|entry| !is_entry(entry)) {
            let cause = format!("{entry:?} is no network such as 10.1.0.0/16, no address and no host name");
            return Err(Error::invalid("networks", cause));
        }
        let tx = self.server.db.lock(Lock::Settings).await?;
        new.store(&tx).await?;
        self.session.commit(tx, "networks.save", &RepoPath::root(), new.networks.join(", ")).await
    }
}
