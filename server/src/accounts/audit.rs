//! The record of who changed, started and stopped what. Nothing updates or deletes it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::db::prelude::*;
use crate::entities::audit;
use crate::subjects::Audit;
use crate::transfer::Saved;
use crate::{RepoPath, Result, Role, Session, Time};

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "audit::Entity")]
pub struct Change {
    pub id: i64,
    pub made_at: Time,
    pub who: String,
    pub action: String,
    pub path: RepoPath,
    pub detail: String,
}

#[derive(Debug, Default, Deserialize, IntoParams)]
#[serde(default)]
pub struct AuditFilter {
    /// Text in the path.
    pub q: String,
    /// Text in the user's name.
    pub who: String,
    /// Only records older than the one with this id.
    pub before: Option<i64>,
}

impl AuditFilter {
    pub const PAGE_SIZE: usize = 100;
}

fn record_of(who: &str, action: &str, path: &RepoPath, detail: String) -> audit::ActiveModel {
    audit::ActiveModel {
        made_at: Set(Time::now()),
        who: Set(who.into()),
        action: Set(action.into()),
        path: Set(path.clone()),
        detail: Set(detail),
        ..Default::default()
    }
}

pub(crate) async fn record_change(
    who: &str,
    action: &str,
    path: &RepoPath,
    detail: String,
    on: &impl ConnectionTrait,
) -> Result<()> {
    insert_all(audit::Entity, vec![record_of(who, action, path, detail)], on).await
}

impl Audit {
    /// Newest first, for the folders that the user administers.
    pub async fn changes(&self, filter: &AuditFilter) -> Result<Vec<Change>> {
        self.session.require_somewhere(Role::Admin)?;
        let mut changes: Vec<Change> = audit::Entity::find()
            .filter(in_folders(audit::Column::Path, self.session.folders(Role::Admin)))
            .filter(holds_text(audit::Column::Path, &filter.q))
            .filter(holds_text(audit::Column::Who, &filter.who))
            .apply_if(filter.before, |query, id| query.filter(audit::Column::Id.lt(id)))
            .order_by_desc(audit::Column::Id)
            .limit(AuditFilter::PAGE_SIZE as u64)
            .into_partial_model()
            .all(&self.server.db)
            .await?;
        let hidden = self.session.hidden_paths().await?;
        for change in &mut changes {
            change.detail = hidden.redact(&change.detail);
        }
        Ok(changes)
    }
}

impl Session {
    /// Like [`Self::commit`], with a record in each folder that was written to, so that its administrators see it.
    /// Without any file, the record is for the folder `to`.
    pub(crate) async fn commit_files(
        &self,
        tx: Transaction,
        action: &str,
        to: &RepoPath,
        files: &[&Saved],
    ) -> Result<()> {
        let mut by_folder: BTreeMap<RepoPath, Vec<String>> = BTreeMap::new();
        for file in files {
            by_folder.entry(file.path.folder()).or_default().push(format!("{} v{}", file.path, file.version));
        }
        let (last_folder, last_files) = by_folder.pop_last().unwrap_or_else(|| (to.clone(), Vec::new()));
        let records = by_folder.iter().map(|(folder, files)| record_of(self.name(), action, folder, files.join(", ")));
        insert_all(audit::Entity, records.collect(), &tx).await?;
        self.commit(tx, action, &last_folder, last_files.join(", ")).await
    }
}
