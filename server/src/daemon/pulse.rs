//! Whether a daemon has anything to do.

use sea_orm::{DbErr, FromQueryResult, Statement};

use crate::db::prelude::*;
use crate::{Result, Time};

/// A daemon asks ten times a second, so all is in one statement. It is SQL because a query builder would hide its
/// shape behind eight nested queries.
const QUERY: &str = "SELECT \
    (SELECT MIN(next_fire_at) FROM schedules) AS next_fire_at, \
    (SELECT MIN(not_before) FROM runs WHERE status = 'queued') AS first_in_queue, \
    (SELECT MAX(number) FROM publications) AS publication, \
    (SELECT turns FROM locks WHERE name = 'settings') AS revision, \
    (SELECT MAX(is_unsure) FROM endings) AS ended, \
    (SELECT MIN(stop_requested) FROM runs WHERE status IN ('running', 'paused') AND stop_requested = 1) AS to_stop, \
    (SELECT MIN(id) FROM runs WHERE status = 'paused') AS paused, \
    (SELECT COUNT(*) FROM migrations) AS format";

#[derive(FromQueryResult)]
pub(super) struct Pulse {
    pub next_fire_at: Option<Time>,
    pub first_in_queue: Option<Time>,
    pub publication: Option<i64>,
    pub revision: i64,
    /// Whether any of the runs that have ended is unsure; none when no run has ended.
    pub ended: Option<Flag>,
    pub to_stop: Option<i64>,
    pub paused: Option<i64>,
    pub format: i64,
}

impl Pulse {
    pub async fn read(db: &Database) -> Result<Self> {
        let pulse = Self::find_by_statement(Statement::from_string(db.get_database_backend(), QUERY)).one(db).await?;
        Ok(pulse.ok_or_else(|| DbErr::RecordNotFound("the pulse".into()))?)
    }
}
