//! Asking slave servers how they are, and choosing the least loaded by that.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use samovar_carte::SlaveServer;
use samovar_document::Element;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::entities::slave_check;
use crate::repository::{SharedKind, Stored};
use crate::secrets::Redactor;
use crate::{Result, Server, Time, blocking};

const CHECK_EVERY: Duration = Duration::from_secs(30);
/// A check holds one of the few blocking threads for as long as its slave is silent.
const CHECKS_AT_ONCE: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[serde(default)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Check {
    /// In milliseconds since 1970.
    pub checked_ms: i64,
    /// Why it is not online.
    pub error: Option<String>,
    /// None for Kettle.
    pub samovar_version: Option<String>,
    /// All that are at work there, whoever sent them.
    pub runs: usize,
    pub cores: usize,
    pub load_average: f64,
    pub free_bytes: u64,
}

impl Check {
    pub fn time(&self) -> Time {
        Time(self.checked_ms)
    }

    fn of(server: &SlaveServer) -> Self {
        let answer = server.health();
        let checked_ms = Time::now().0;
        let error = answer.as_ref().err().map(ToString::to_string);
        let health = answer.unwrap_or_default();
        let samovar_version = Some(health.samovar_version).filter(|version| !version.is_empty());
        let samovar_carte::protocol::Health { runs, cores, load_average, free_bytes, .. } = health;
        Self { checked_ms, error, samovar_version, runs, cores, load_average, free_bytes }
    }
}

/// What a daemon knows of each slave, by its host and port.
#[derive(Clone, Default)]
pub(crate) struct Loads(Arc<Mutex<HashMap<(String, String), Load>>>);

#[derive(Default)]
struct Load {
    check: Check,
    /// Counts this daemon's runs there, which the last check may not have seen yet.
    own: Share,
}

/// A run holds one for as long as it is on its slave.
pub(crate) type Share = Arc<()>;

fn key(server: &SlaveServer) -> (String, String) {
    (server.host.clone(), server.port.clone())
}

impl Loads {
    fn refresh(&self, server: &SlaveServer) -> Check {
        let check = Check::of(server);
        self.0.lock().entry(key(server)).or_default().check = check.clone();
        check
    }

    /// Blocks if the slave has never been asked, or did not answer.
    pub fn is_kettle(&self, server: &SlaveServer) -> bool {
        let known = self.0.lock().get(&key(server)).map(|load| load.check.clone());
        let check =
            known.filter(|check| check.checked_ms > 0 && check.error.is_none()).unwrap_or_else(|| self.refresh(server));
        check.error.is_none() && check.samovar_version.is_none()
    }

    /// Puts those that answer first, by their runs for each core, and takes a share of the first.
    pub fn rank<T>(&self, servers: &mut [(SlaveServer, T)]) -> Option<Share> {
        let mut loads = self.0.lock();
        servers.sort_by_cached_key(|(server, _)| {
            let Load { check, own } = loads.entry(key(server)).or_default();
            (check.error.is_some(), (check.runs.max(Arc::strong_count(own) - 1) + 1) * 1000 / check.cores.max(1))
        });
        Some(loads.entry(key(&servers.first()?.0)).or_default().own.clone())
    }
}

pub(super) async fn definition(server: &Server, file: &Stored) -> Result<Element> {
    let content = server.bytes(&file.path, file.id, file.latest_version, &server.db).await?;
    SharedKind::SlaveServer.parse(&file.path, &content)
}

pub(super) async fn check(server: &Server, file: &Stored, loads: &Loads) -> Result<Check> {
    let path = &file.path;
    let element = definition(server, file).await?;
    let redactor = Redactor::default();
    let slave = SlaveServer::read(&element, &server.variables_at(path, &redactor).await?);
    let loads = loads.clone();
    let mut check = blocking(move || Ok(loads.refresh(&slave))).await?;
    check.error = check.error.map(|error| redactor.redact(&error));
    let tx = server.db.lock(Lock::Accounts).await?;
    upsert(slave_check::Entity, slave_check::Model { path: path.clone(), report: check.clone() }, &tx).await?;
    tx.commit().await?;
    Ok(check)
}

pub(crate) async fn check_for_ever(server: Server, loads: Loads) {
    let mut rounds = tokio::time::interval(CHECK_EVERY);
    rounds.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    loop {
        rounds.tick().await;
        let slaves = server.agreed_slaves().await.unwrap_or_default();
        let check_one = |file: Stored| {
            let server = server.clone();
            let loads = loads.clone();
            async move {
                if let Err(error) = check(&server, &file, &loads).await {
                    tracing::warn!("cannot check {}: {error}", file.path);
                }
            }
        };
        stream::iter(slaves).for_each_concurrent(CHECKS_AT_ONCE, check_one).await;
    }
}
