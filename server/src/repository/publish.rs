//! Publishing: one numbered transaction that marks the versions which runs use from then on.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use utoipa::ToSchema;

use super::needs::{Needs, Versions};
use super::{Kind, Stored, find};
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{document, publication, published, version};
use crate::subjects::Repository;
use crate::{Error, RepoPath, Result, Role, Time};

#[derive(Deserialize, ToSchema)]
pub struct Publish {
    pub path: RepoPath,
    /// The version that the caller has seen. If another has been saved since, the answer is 409.
    pub version: Option<i64>,
    #[serde(default)]
    pub confirm: Consent,
}

/// 0 before the first.
pub(crate) async fn latest_publication(on: &impl ConnectionTrait) -> Result<i64> {
    let latest: Option<i64> =
        publication::Entity::find().values_of(publication::Column::Number.max()).require_one(on).await?;
    Ok(latest.unwrap_or(0))
}

/// What a publication does at one path.
pub(super) struct Mark {
    pub document_id: i64,
    /// None withdraws the path.
    pub version: Option<i64>,
}

impl Mark {
    pub fn withdrawal(document_id: i64) -> Self {
        Self { document_id, version: None }
    }
}

pub(super) type Marks = HashMap<RepoPath, Mark>;

/// Publishes the latest versions of these documents, and returns the publication that has them. That is an older one
/// if nothing changed.
pub(crate) async fn publish_latest(tx: &Transaction, ids: Vec<i64>, author: &str) -> Result<i64> {
    let behind = all![among(document::Column::Id, ids), document::is_behind()];
    let drafts = Stored::all(document::Entity::find().filter(behind.clone()), tx).await?;
    if !drafts.is_empty() {
        let mark = |draft: Stored| (draft.path, Mark { document_id: draft.id, version: Some(draft.latest_version) });
        publish_paths(tx, drafts.into_iter().map(mark).collect(), author).await?;
        document::Entity::update_many()
            .col_expr(document::Column::PublishedVersion, document::Column::LatestVersion.into_expr())
            .filter(behind)
            .exec(tx)
            .await?;
    }
    latest_publication(tx).await
}

/// Makes the next publication, under the repository's lock. The caller updates `documents`.
pub(super) async fn publish_paths(tx: &Transaction, marks: Marks, author: &str) -> Result<()> {
    if marks.is_empty() {
        return Ok(());
    }
    let number = latest_publication(tx).await? + 1;
    let publication = publication::Model { number, author: author.into(), created_at: Time::now() };
    insert_all(publication::Entity, vec![publication], tx).await?;
    let row =
        |(path, Mark { document_id, version })| published::Model { publication: number, path, document_id, version };
    insert_all(published::Entity, marks.into_iter().map(row).collect(), tx).await
}

impl Repository {
    fn may_publish(&self, path: &RepoPath) -> bool {
        self.session.may(Role::Editor, path) || self.session.may(Role::Operator, path)
    }

    /// Publishes a file with all that it needs, as far as the user's rights go. Returns the publication's number.
    pub async fn publish(&self, Publish { path, version, confirm }: &Publish) -> Result<i64> {
        if !self.may_publish(path) {
            self.session.require(Role::Editor, path)?;
        }
        let document = find(path, &self.server.db).await?;
        if version.is_some_and(|seen| seen != document.latest_version) {
            return Err(conflict(&document, &self.server.db).await?);
        }
        let mut effects = Effects::default();
        let drafts = self.drafts_needed_by(std::slice::from_ref(path), &mut effects).await?;
        for draft in drafts.iter().filter(|draft| draft.path != *path && draft.published_version.is_some()) {
            effects.add(Risk::Expected, self.publishing(draft).await?);
        }
        confirm.require(effects)?;
        self.publish_exactly(path, &drafts).await
    }

    /// The files that the latest versions of these documents need, and that the user may publish.
    pub(crate) async fn drafts_needed_by(&self, paths: &[RepoPath], effects: &mut Effects) -> Result<Vec<Stored>> {
        let mut drafts: Vec<Stored> = Vec::new();
        if !document::live().filter(document::is_behind()).exists(&self.server.db).await? {
            return Ok(drafts);
        }
        let needs = Needs::load(&self.server).await?;
        for path in paths {
            drafts.extend(needs.of(path, Versions::Latest).await?);
        }
        drafts.retain(|draft| self.may_publish(&draft.path));
        drafts.sort_by(|one, other| one.path.cmp(&other.path));
        drafts.dedup_by_key(|draft| draft.id);
        let mut unwanted = HashSet::new();
        for shared in drafts.iter().filter(|draft| draft.kind == Kind::Shared && draft.published_version.is_none()) {
            let users = needs.published_users(&shared.path).await?;
            let is_wanted = paths.contains(&shared.path)
                || users.iter().any(|user| paths.contains(user))
                || needs.is_named_by(&shared.path, &drafts).await?;
            if !users.is_empty() && !is_wanted {
                unwanted.insert(shared.id);
                continue;
            }
            for user in users {
                effects.add(Risk::Surprising, Effect::BeginsToUse { path: user, shared: shared.path.clone() });
            }
        }
        drafts.retain(|draft| !unwanted.contains(&draft.id));
        Ok(drafts)
    }

    /// Publishes what a document's first start needs: the files that were never published, and no draft of any other.
    /// Returns the publication to run.
    pub(crate) async fn publish_first_versions(&self, path: &RepoPath) -> Result<i64> {
        let unpublished = document::live().filter(document::Column::PublishedVersion.is_null());
        if !unpublished.clone().exists(&self.server.db).await? {
            return latest_publication(&self.server.db).await;
        }
        let needs = Needs::load(&self.server).await?;
        let needed = needs.of(path, Versions::Published).await?;
        let mut ids = Vec::new();
        for file in needed.iter().filter(|file| self.may_publish(&file.path)) {
            let users = if file.kind == Kind::Shared { needs.published_users(&file.path).await? } else { Vec::new() };
            let Some(other) = users.first() else {
                ids.push(file.id);
                continue;
            };
            if needs.is_named_by(&file.path, &needed).await? {
                let other = other.to_string();
                return Err(Error::SharedNotPublished { path: path.to_string(), shared: file.path.to_string(), other });
            }
        }
        if ids.is_empty() {
            return latest_publication(&self.server.db).await;
        }
        let tx = self.server.db.lock(Lock::Repository).await?;
        let ids = unpublished.filter(among(document::Column::Id, ids)).values_of(document::Column::Id).all(&tx).await?;
        let number = publish_latest(&tx, ids, self.session.name()).await?;
        self.session.commit(tx, "publish", path, format!("#{number}")).await?;
        Ok(number)
    }

    /// Publishes these very versions, or nothing if any of the files has been saved, moved or deleted since.
    pub(crate) async fn publish_exactly(&self, path: &RepoPath, drafts: &[Stored]) -> Result<i64> {
        if drafts.is_empty() {
            return latest_publication(&self.server.db).await;
        }
        let ids: Vec<i64> = drafts.iter().map(|draft| draft.id).collect();
        let tx = self.server.db.lock(Lock::Repository).await?;
        let present = Stored::with_ids(ids.clone(), &tx).await?;
        let present: HashMap<i64, Stored> = present.into_iter().map(|file| (file.id, file)).collect();
        for draft in drafts {
            let now = present.get(&draft.id).filter(|now| now.path == draft.path);
            let now = now.ok_or_else(|| Error::NoDocument(draft.path.to_string()))?;
            if now.latest_version != draft.latest_version {
                return Err(conflict(now, &tx).await?);
            }
        }
        let number = publish_latest(&tx, ids, self.session.name()).await?;
        self.session.commit(tx, "publish", path, format!("#{number}")).await?;
        Ok(number)
    }

    /// The documents that these call, at any depth.
    pub(crate) async fn called_by(&self, callers: &[RepoPath]) -> Result<HashSet<RepoPath>> {
        Ok(Needs::load(&self.server).await?.called_by(callers))
    }

    pub(crate) async fn publishing(&self, draft: &Stored) -> Result<Effect> {
        let author = latest_author(draft, &self.server.db).await?;
        Ok(Effect::Publishes { path: draft.path.clone(), version: draft.latest_version, author })
    }
}

/// The refusal of a change that was made to an earlier version than the document's latest.
pub(super) async fn conflict(document: &Stored, on: &impl ConnectionTrait) -> Result<Error> {
    let author = latest_author(document, on).await?;
    Ok(Error::Conflict { path: document.path.to_string(), latest: document.latest_version, author })
}

async fn latest_author(document: &Stored, on: &impl ConnectionTrait) -> Result<String> {
    let latest = version::Entity::find_by_id((document.id, document.latest_version));
    Ok(latest.values_of(version::Column::Author).require_one(on).await?)
}
