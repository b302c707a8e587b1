//! The part of a migration that needs the secret key.
//!
//! A migration lists such work in the table `upgrades`. Each piece is committed together with its removal from that
//! list, so an upgrade that is cut short goes on where it was, and a start with nothing to do costs one query.

use std::collections::BTreeSet;

use samovar_document::Element;

use crate::db::prelude::*;
use crate::entities::{document, imported, run, schedule, upgrade, variable, version};
use crate::named::named;
use crate::repository::{Kind, SharedKind};
use crate::runs::Params;
use crate::secrets::Key;
use crate::slaves::{TrustedNetworks, gather_plain_hosts};
use crate::transfer::DOCUMENTS_PER_READ;
use crate::{RepoPath, Result, Server, blocking};

const ROWS_PER_WRITE: usize = 500;
/// How many stored secrets of each kind the key is tried on.
const SAMPLES: u64 = 20;

named! {
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Task {
        SealVersion = "seal-version",
        SealSchedule = "seal-schedule",
        SealRun = "seal-run",
        TrustSlaves = "trust-slaves",
        Compact = "compact",
    }
}

/// A version from before the upgrade, as it is stored.
#[derive(DerivePartialModel)]
#[sea_orm(entity = "version::Entity")]
struct OldVersion {
    document_id: i64,
    number: i64,
    #[sea_orm(from_expr = "document::Column::Path")]
    path: RepoPath,
    sha256: String,
    content: Vec<u8>,
}

async fn finish(ids: &[i64], tx: Transaction) -> Result<()> {
    upgrade::Entity::delete_many().filter(among(upgrade::Column::Id, ids.iter().copied())).exec(&tx).await?;
    tx.commit().await
}

/// The version with its passwords encrypted, and its new hash. None if it has none, or is a shared object of another key.
fn sealed(version: OldVersion, key: &Key) -> Result<Option<(OldVersion, String)>> {
    if SharedKind::of(&version.path).is_some() {
        let hash = key.open(&version.content).ok().map(|plain| key.keyed_hash(&plain));
        return Ok(hash.map(|hash| (version, hash)));
    }
    let located = key.locate(&version.path, &version.content);
    let hash = located.has_passwords().then(|| key.keyed_hash(&version.content));
    let content = key.seal_file(version.content.clone(), &located)?;
    if content == version.content {
        return Ok(None);
    }
    let hash = hash.unwrap_or_else(|| version.sha256.clone());
    Ok(Some((OldVersion { content, ..version }, hash)))
}

impl Server {
    /// Passwords that a wrong key encrypted would be lost, so the work waits for a key that opens the stored secrets.
    /// Where there are none to try it on, `is_own_key` decides.
    pub(crate) async fn finish_upgrade(&self, is_own_key: bool) -> Result<()> {
        if !upgrade::Entity::find().exists(&self.db).await? {
            return Ok(());
        }
        if !self.key_fits().await?.unwrap_or(is_own_key) {
            tracing::warn!("passwords in documents stay unencrypted until a daemon starts with the repository's key");
            return Ok(());
        }
        while let Some(ids) = self.next_upgrades(Task::TrustSlaves, DOCUMENTS_PER_READ).await? {
            self.trust_slaves(&ids).await?;
        }
        while let Some(ids) = self.next_upgrades(Task::SealVersion, DOCUMENTS_PER_READ).await? {
            self.seal_versions(&ids).await?;
        }
        while let Some(ids) = self.next_upgrades(Task::SealSchedule, ROWS_PER_WRITE).await? {
            self.seal_params::<schedule::Entity>(schedule::Column::Id, schedule::Column::Params, &ids).await?;
        }
        while let Some(ids) = self.next_upgrades(Task::SealRun, ROWS_PER_WRITE).await? {
            self.seal_params::<run::Entity>(run::Column::Id, run::Column::Params, &ids).await?;
        }
        if let Some(ids) = self.next_upgrades(Task::Compact, 1).await? {
            match self.db.erase_free_space().await {
                Ok(()) => finish(&ids, self.db.begin().await?).await?,
                Err(error) => {
                    tracing::warn!("old passwords stay in the repository's file until a later start: {error}")
                }
            }
        }
        Ok(())
    }

    /// None if the repository has no secret to try the key on.
    async fn key_fits(&self) -> Result<Option<bool>> {
        let shared = version::Entity::find()
            .inner_join(document::Entity)
            .filter(document::Column::Kind.eq(Kind::Shared))
            .order_by_desc(version::Column::CreatedAt);
        let secrets =
            variable::Entity::find().filter(variable::Column::Secret.eq(true)).order_by_desc(variable::Column::Id);
        let mut samples: Vec<Vec<u8>> = shared.limit(SAMPLES).values_of(version::Column::Content).all(&self.db).await?;
        samples.extend(secrets.limit(SAMPLES).all(&self.db).await?.into_iter().map(|variable| variable.content));
        samples.extend(self.sealed_settings().await?.into_iter().map(|(_, sealed)| sealed));
        Ok((!samples.is_empty()).then(|| samples.iter().any(|sealed| self.key.open(sealed).is_ok())))
    }

    /// The ids of some rows of `upgrades`; none when the task is done.
    async fn next_upgrades(&self, task: Task, most: usize) -> Result<Option<Vec<i64>>> {
        let left = upgrade::Entity::find().filter(upgrade::Column::Task.eq(task)).order_by_asc(upgrade::Column::Id);
        let ids = left.limit(most as u64).values_of(upgrade::Column::Id).all(&self.db).await?;
        Ok(Some(ids).filter(|ids| !ids.is_empty()))
    }

    /// One statement reads the list and the versions, so none is met that another process has just sealed.
    async fn old_versions(&self, ids: &[i64]) -> Result<Vec<OldVersion>> {
        let to_version = upgrade::Entity::belongs_to(version::Entity)
            .from((upgrade::Column::RowId, upgrade::Column::Number))
            .to((version::Column::DocumentId, version::Column::Number));
        let versions = upgrade::Entity::find()
            .join(JoinType::InnerJoin, to_version.into())
            .join(JoinType::InnerJoin, version::Relation::Document.def())
            .filter(among(upgrade::Column::Id, ids.iter().copied()));
        Ok(versions.into_partial_model().all(&self.db).await?)
    }

    /// The slaves that were there before the upgrade go on getting secrets.
    async fn trust_slaves(&self, ids: &[i64]) -> Result<()> {
        let versions = self.old_versions(ids).await?;
        let server = self.clone();
        let hosts = blocking(move || {
            let parse = |old: OldVersion| Element::parse(&server.unsealed(&old.path, old.content).ok()?).ok();
            let at_home = server.engine.home().shared_objects(None).ok().flatten();
            let mut hosts = BTreeSet::new();
            for root in versions.into_iter().filter_map(parse).chain(at_home) {
                gather_plain_hosts(&root, &mut hosts);
            }
            Ok(hosts)
        });
        let hosts = hosts.await?;
        let tx = self.db.lock(Lock::Settings).await?;
        TrustedNetworks::add(hosts, &tx).await?;
        finish(ids, tx).await
    }

    async fn seal_versions(&self, ids: &[i64]) -> Result<()> {
        let versions = self.old_versions(ids).await?;
        let key = self.key.clone();
        let changed = blocking(move || {
            let mut changed = Vec::new();
            for version in versions {
                changed.extend(sealed(version, &key)?);
            }
            Ok(changed)
        });
        let changed = changed.await?;
        let tx = self.db.lock(Lock::Repository).await?;
        for (OldVersion { document_id, number, sha256, content, .. }, keyed_hash) in changed {
            version::Entity::update_many()
                .set(version::ActiveModel {
                    content: Set(content),
                    sha256: Set(keyed_hash.clone()),
                    ..Default::default()
                })
                .filter(version::Column::DocumentId.eq(document_id))
                .filter(version::Column::Number.eq(number))
                .exec(&tx)
                .await?;
            imported::Entity::update_many()
                .set(imported::ActiveModel { sha256: Set(keyed_hash), ..Default::default() })
                .filter(imported::Column::Sha256.eq(sha256))
                .exec(&tx)
                .await?;
        }
        finish(ids, tx).await
    }

    /// For the table of schedules, or that of runs.
    async fn seal_params<E: EntityTrait>(
        &self,
        id_column: E::Column,
        params_column: E::Column,
        ids: &[i64],
    ) -> Result<()> {
        let tx = self.db.lock(Lock::Dispatch).await?;
        let listed = upgrade::Entity::find().filter(among(upgrade::Column::Id, ids.iter().copied()));
        let rows = E::find().filter(id_column.in_subquery(listed.subquery_of(upgrade::Column::RowId)));
        for (id, params) in rows.pairs_of::<i64, Params>(id_column, params_column).all(&tx).await? {
            let sealed = params.sealed(&self.key)?;
            if sealed != params {
                E::update_many().col_expr(params_column, sealed.into()).filter(id_column.eq(id)).exec(&tx).await?;
            }
        }
        finish(ids, tx).await
    }
}
