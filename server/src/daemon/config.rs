//! The daemon's copy of the settings, read again whenever they change.

use std::collections::HashMap;

use crate::alerts::Subscription;
use crate::db::prelude::*;
use crate::entities::{document, lock};
use crate::settings::{Pool, Settings, StoredVariable};
use crate::slaves::TrustedNetworks;
use crate::{RepoPath, Result, Server};

pub(crate) struct Config {
    pub revision: i64,
    pub settings: Settings,
    pub trusted_networks: TrustedNetworks,
    pub pools: Vec<Pool>,
    /// Outer folders first.
    pub variables: Vec<StoredVariable>,
    pub channels: Vec<Subscription>,
    /// The documents that have an object id from Kettle.
    pub objects: HashMap<String, RepoPath>,
}

impl Config {
    pub async fn load(server: &Server) -> Result<Self> {
        let db = &server.db;
        let objects = document::live()
            .filter(document::Column::ObjectId.is_not_null())
            .pairs_of(document::Column::ObjectId, document::Column::Path);
        Ok(Self {
            // Read first: a change in between then only makes it load once more.
            revision: lock::Entity::find_by_id(Lock::Settings).require_one(db).await?.turns,
            settings: Settings::load(db).await?,
            trusted_networks: TrustedNetworks::load(db).await?,
            pools: Pool::all(db).await?,
            variables: server.stored_variables().await?,
            channels: Subscription::all(db).await?,
            objects: objects.all(db).await?.into_iter().collect(),
        })
    }
}
