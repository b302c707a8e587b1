//! Warnings by name: those of one run, and their sums for each job.

use std::collections::BTreeMap;

use samovar_runtime::WarningCounts;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Run;
use crate::db::prelude::*;
use crate::entities::{document, warning};
use crate::subjects::Runs;
use crate::{RepoPath, Result, Time};

/// How often a run gave Kettle's result in each departure, and made each note.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[schema(value_type = BTreeMap<String, u64>)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Warnings(pub WarningCounts);

impl Warnings {
    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// One job's warnings of one name, since the first of them that is still kept.
#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "warning::Entity")]
pub struct JobWarning {
    pub name: String,
    #[sea_orm(from_expr = "document::Column::Path")]
    pub path: RepoPath,
    pub total: i64,
    /// How many runs had any.
    pub runs: i64,
    pub last_run_id: i64,
    pub last_at: Time,
}

#[derive(Default)]
struct Sum {
    total: i64,
    runs: i64,
    last_run_id: i64,
}

/// Adds the warnings of runs that have ended to their jobs' sums. Needs the dispatch lock.
pub(crate) async fn sum_up_warnings(ended: &[Run], tx: &Transaction) -> Result<()> {
    let mut sums = BTreeMap::<(i64, &str), Sum>::new();
    for run in ended {
        for (name, count) in &run.warnings.0 {
            let sum = sums.entry((run.document_id, name)).or_default();
            sum.total += *count as i64;
            sum.runs += 1;
            sum.last_run_id = sum.last_run_id.max(run.id);
        }
    }
    if sums.is_empty() {
        return Ok(());
    }
    let documents = sums.keys().map(|(document_id, _)| *document_id);
    let known = warning::Entity::find().filter(among(warning::Column::DocumentId, documents)).all(tx).await?;
    let mut new = Vec::new();
    for ((document_id, name), Sum { total, runs, last_run_id }) in sums {
        let row = warning::Model { document_id, name: name.into(), total, runs, last_run_id, last_at: Time::now() };
        match known.iter().find(|old| old.document_id == document_id && old.name == name) {
            Some(old) => {
                let sum = warning::Model { total: old.total + total, runs: old.runs + runs, ..row };
                upsert(warning::Entity, sum, tx).await?;
            }
            None => new.push(row),
        }
    }
    insert_all(warning::Entity, new, tx).await
}

impl Runs {
    /// Of the jobs that the user may see, by name and then by path.
    pub async fn warnings(&self) -> Result<Vec<JobWarning>> {
        let warnings = warning::Entity::find()
            .inner_join(document::Entity)
            .filter(document::is_live())
            .filter(self.session.visible(document::Column::Path))
            .order_by_asc(warning::Column::Name)
            .order_by_asc(document::Column::Path);
        Ok(warnings.into_partial_model().all(&self.server.db).await?)
    }
}
