//! What holds for the whole installation: limits, retention, pools and variables.

mod pools;
mod variables;

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use pools::{Pool, PoolChange};
pub(crate) use variables::{KnownVariables, StoredVariable};
pub use variables::{Variable, VariableChange};

use crate::db::prelude::*;
use crate::entities::setting;
use crate::error::within;
use crate::subjects::Administration;
use crate::{Error, RepoPath, Result, Time};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Runs, with their logs, and the ledger are deleted after this many days.
    pub keep_days: i64,
    /// A job keeps at most this many runs.
    pub keep_runs: i64,
    /// Runs at once, on all daemons together.
    pub max_runs: Option<i64>,
    /// A scheduled run that has not started this long after its time is late.
    pub late_seconds: i64,
    /// Like alerts about one job are sent at most once in this time.
    pub quiet_minutes: i64,
    /// Where people reach the console, for the links in alerts and the return from OpenID Connect.
    pub public_url: String,
}

impl Default for Settings {
    fn default() -> Self {
        let public_url = String::new();
        Self { keep_days: 30, keep_runs: 20_000, max_runs: None, late_seconds: 60, quiet_minutes: 60, public_url }
    }
}

impl Settings {
    pub(crate) async fn load(db: &Database) -> Result<Self> {
        read_json("general", db).await
    }

    pub(crate) fn quiet_time(&self) -> Duration {
        Duration::from_secs(60 * self.quiet_minutes as u64)
    }

    /// What was planned before this and has not started is late.
    pub(crate) fn late_before(&self) -> Time {
        Time::now().plus_seconds(-self.late_seconds)
    }

    fn check(&self) -> Result<()> {
        within("keep_days", self.keep_days, 1..=36_500)?;
        within("keep_runs", self.keep_runs, 1..=100_000_000)?;
        within("max_runs", self.max_runs.unwrap_or(1), 1..=1_000_000)?;
        within("late_seconds", self.late_seconds, 1..=604_800)?;
        within("quiet_minutes", self.quiet_minutes, 0..=10_080)?;
        if self.public_url.is_empty() { Ok(()) } else { check_url("public_url", &self.public_url, &["http", "https"]) }
    }
}

pub(crate) fn check_url(field: &'static str, url: &str, schemes: &[&str]) -> Result<()> {
    let url = reqwest::Url::parse(url).map_err(|error| Error::invalid(field, error))?;
    let cause = || format!("it must begin with {}://", schemes.join(":// or "));
    if schemes.contains(&url.scheme()) && url.has_host() { Ok(()) } else { Err(Error::invalid(field, cause())) }
}

pub(crate) async fn read(name: &str, on: &impl ConnectionTrait) -> Result<Option<Vec<u8>>> {
    Ok(setting::Entity::find_by_id(name).values_of(setting::Column::Content).one(on).await?)
}

/// The default, if the setting has never been saved.
pub(crate) async fn read_json<T: Default + DeserializeOwned>(name: &str, on: &impl ConnectionTrait) -> Result<T> {
    match read(name, on).await? {
        Some(json) => serde_json::from_slice(&json).map_err(Error::internal),
        None => Ok(T::default()),
    }
}

pub(crate) async fn write(name: &str, content: &[u8], tx: &Transaction) -> Result<()> {
    upsert(setting::Entity, setting::Model { name: name.into(), content: content.into() }, tx).await
}

/// `column` holds the names of its table's rows.
pub(crate) async fn refuse_taken_name<E: EntityTrait>(column: E::Column, name: &str, tx: &Transaction) -> Result<()> {
    let taken: Option<String> = E::find().filter(column.eq(name)).values_of(column).one(tx).await?;
    if taken.is_some() { Err(Error::NameTaken(name.into())) } else { Ok(()) }
}

impl Administration {
    pub async fn settings(&self) -> Result<Settings> {
        self.session.require_admin()?;
        Settings::load(&self.server.db).await
    }

    pub async fn save_settings(&self, settings: &Settings) -> Result<()> {
        self.session.require_admin()?;
        settings.check()?;
        let json = serde_json::to_string(settings).map_err(Error::internal)?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        write("general", json.as_bytes(), &tx).await?;
        self.session.commit(tx, "settings.save", &RepoPath::root(), json).await
    }
}
