//! Runs, from their queueing on. [`crate::runs::Run`] explains the columns that users see.

use sea_orm::entity::prelude::*;

use crate::db::prelude::{Flag, QueryOrder, among};
use crate::runs::{Cause, Commits, Details, Params, Progress, RunOptions, Status, Warnings};
use crate::{RepoPath, Time};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "runs")]
pub struct Model {
    #[sea_orm(primary_key)]
    pub id: i64,
    pub document_id: i64,
    pub path: RepoPath,
    pub status: Status,
    pub cause: Cause,
    pub attempt: i64,
    pub origin_id: Option<i64>,
    /// Where it begins, if not at the start.
    pub checkpoint_id: Option<i64>,
    pub publication: i64,
    pub params: Params,
    pub options: Option<RunOptions>,
    pub skips_timer: Flag,
    pub schedule_id: Option<i64>,
    pub backfill_id: Option<i64>,
    /// Runs in one lane take turns. It is a schedule's id, or the negative of that for its backfills.
    pub lane: Option<i64>,
    pub started_by: Option<String>,
    pub daemon_id: Option<String>,
    pub place: Option<String>,
    /// Encrypted. By it, any daemon can follow a run on a slave.
    pub ticket: Option<String>,
    pub stop_requested: Flag,
    pub timed_out: Flag,
    pub queued_at: Time,
    pub not_before: Time,
    pub planned_at: Option<Time>,
    pub started_at: Option<Time>,
    pub ended_at: Option<Time>,
    /// When a paused trial's progress was last asked for.
    pub watched_at: Option<Time>,
    pub error: Option<String>,
    pub error_step: Option<String>,
    pub departure: Option<String>,
    pub false_entry: Option<String>,
    pub progress: Option<Progress>,
    pub details: Option<Details>,
    pub warnings: Option<Warnings>,
    pub commits: Option<Commits>,
    pub retry_refused_for: Option<Commits>,
    pub log_zone: Option<String>,
}

#[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
pub enum Relation {
    #[sea_orm(belongs_to = "super::document::Entity", from = "Column::DocumentId", to = "super::document::Column::Id")]
    Document,
    #[sea_orm(belongs_to = "super::daemon::Entity", from = "Column::DaemonId", to = "super::daemon::Column::Id")]
    Daemon,
}

impl Related<super::document::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Document.def()
    }
}

impl Related<super::daemon::Entity> for Entity {
    fn to() -> RelationDef {
        Relation::Daemon.def()
    }
}

impl ActiveModelBehavior for ActiveModel {}

pub fn has_status(status: Status) -> Expr {
    among(Column::Status, [status])
}

/// It is queued or under way.
pub fn is_unfinished() -> Expr {
    among(Column::Status, [Status::Queued, Status::Running, Status::Paused])
}

/// A daemon has taken it, and it has not ended.
pub fn is_under_way() -> Expr {
    among(Column::Status, [Status::Running, Status::Paused])
}

/// A schedule's fire queued it.
pub fn is_fired() -> Expr {
    among(Column::Cause, [Cause::Schedule, Cause::After])
}

/// A document's runs, newest first. Sorting by the document too makes every database take the index that has both.
pub fn latest_of(document_id: i64) -> Select<Entity> {
    Entity::find()
        .filter(Column::DocumentId.eq(document_id))
        .order_by_desc(Column::DocumentId)
        .order_by_desc(Column::Id)
}

pub async fn update(id: i64, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<()> {
    Entity::update_many().set(change).filter(Column::Id.eq(id)).exec(on).await?;
    Ok(())
}

pub async fn update_all(ids: Vec<i64>, change: ActiveModel, on: &impl ConnectionTrait) -> crate::Result<()> {
    Entity::update_many().set(change).filter(among(Column::Id, ids)).exec(on).await?;
    Ok(())
}
