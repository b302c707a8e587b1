//! Takes queued runs, by priority, as far as lanes, pools and limits allow.

use std::collections::{HashMap, HashSet};

use jiff::tz::TimeZone;

use super::Config;
use super::remote::UnderWay;
use crate::db::prelude::*;
use crate::entities::{checkpoint, document, run};
use crate::jobs::Rules;
use crate::repository::latest_publication;
use crate::runs::{Run, Status, Target};
use crate::{Result, Time};

pub(super) struct Claimed {
    pub run: Run,
    pub rules: Rules,
    /// Still encrypted; empty if it has been deleted since.
    pub checkpoint: Option<Vec<u8>>,
    pub under_way: Option<UnderWay>,
}

impl Claimed {
    pub fn target(&self) -> &Target {
        self.run.options.as_ref().and_then(|options| options.target.as_ref()).unwrap_or(&self.rules.target)
    }
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "run::Entity")]
struct Candidate {
    id: i64,
    lane: Option<i64>,
    #[sea_orm(from_expr = "document::Column::PoolId")]
    pool_id: Option<i64>,
    #[sea_orm(from_expr = "document::Column::Rules")]
    rules: Rules,
    #[sea_orm(from_expr = "not(same(run::Column::Path, document::Column::Path))")]
    has_moved: bool,
}

/// What the runs on all daemons leave free.
struct Room {
    total: usize,
    pools: HashMap<i64, i64>,
    busy_lanes: HashSet<i64>,
}

impl Room {
    async fn left(own: usize, config: &Config, tx: &Transaction) -> Result<Self> {
        let running: Vec<(Option<i64>, Option<i64>)> = run::Entity::find()
            .inner_join(document::Entity)
            .filter(run::is_under_way())
            .pairs_of(run::Column::Lane, document::Column::PoolId)
            .all(tx)
            .await?;
        let overall = config.settings.max_runs.map_or(usize::MAX, |most| (most as usize).saturating_sub(running.len()));
        let used = |id| running.iter().filter(|(_, pool)| *pool == Some(id)).count() as i64;
        Ok(Self {
            total: own.min(overall),
            pools: config.pools.iter().map(|pool| (pool.id, pool.slots - used(pool.id))).collect(),
            busy_lanes: running.iter().filter_map(|(lane, _)| *lane).collect(),
        })
    }

    /// Keeps what cannot start out of the query, so that it hides nothing behind it that can.
    fn condition(&self) -> Condition {
        let full_pools = self.pools.iter().filter(|(_, free)| **free <= 0).map(|(id, _)| *id);
        all![
            any![run::Column::Lane.is_null(), not(among(run::Column::Lane, self.busy_lanes.iter().copied()))],
            any![document::Column::PoolId.is_null(), not(among(document::Column::PoolId, full_pools))]
        ]
    }

    /// Takes a place for the run, if there is one.
    fn admit(&mut self, candidate: &Candidate) -> bool {
        let free = candidate.pool_id.and_then(|id| self.pools.get_mut(&id));
        let is_lane_busy = candidate.lane.is_some_and(|lane| self.busy_lanes.contains(&lane));
        if self.total == 0 || is_lane_busy || free.as_ref().is_some_and(|free| **free <= 0) {
            return false;
        }
        self.total -= 1;
        self.busy_lanes.extend(candidate.lane);
        if let Some(free) = free {
            *free -= 1;
        }
        true
    }
}

/// In a lane, a retry comes before the later fires, even while it waits.
fn waits_for_no_retry() -> Condition {
    let is_retry = run::Column::Attempt.gt(1);
    let retries = run::Entity::find()
        .filter(run::has_status(Status::Queued))
        .filter(is_retry.clone())
        .filter(run::Column::Lane.is_not_null());
    any![
        run::Column::Lane.is_null(),
        is_retry,
        run::Column::Lane.not_in_subquery(retries.subquery_of(run::Column::Lane))
    ]
}

/// Needs the dispatch lock. A run of a publication that has not reached this daemon yet waits for the next turn.
pub(super) async fn claim(
    daemon_id: &str,
    own_room: usize,
    publication: i64,
    config: &Config,
    tx: &Transaction,
) -> Result<Vec<Claimed>> {
    let mut room = Room::left(own_room, config, tx).await?;
    let waiting: Vec<Candidate> = run::Entity::find()
        .inner_join(document::Entity)
        .filter(run::has_status(Status::Queued))
        .filter(run::Column::NotBefore.lte(Time::now()))
        .filter(run::Column::Publication.lte(publication))
        .filter(room.condition())
        .filter(waits_for_no_retry())
        .order_by_desc(document::Column::Priority)
        .order_by_asc(run::Column::Id)
        .limit(room.total as u64)
        .into_partial_model()
        .all(tx)
        .await?;
    let mut candidates = Vec::new();
    let mut moved = Vec::new();
    for candidate in waiting {
        if !room.admit(&candidate) {
            continue;
        }
        if candidate.has_moved {
            moved.push(candidate.id);
        } else {
            candidates.push(candidate);
        }
    }
    follow_moves(moved, tx).await?;
    if candidates.is_empty() {
        return Ok(Vec::new());
    }
    let ids: Vec<i64> = candidates.iter().map(|candidate| candidate.id).collect();
    let taken = run::ActiveModel {
        status: Set(Status::Running),
        daemon_id: Set(Some(daemon_id.into())),
        started_at: Set(Some(Time::now())),
        log_zone: Set(TimeZone::system().iana_name().map(String::from)),
        ..Default::default()
    };
    run::update_all(ids.clone(), taken, tx).await?;
    let runs = Run::with_ids(ids, tx).await?;
    with_checkpoints(candidates, runs.into_iter().map(|run| (run.id, run)).collect(), tx).await
}

/// A job's variables and side files have moved with it, so a run that has waited since before must not start at the old
/// place. It is taken at the next turn, when the daemon knows the new one.
async fn follow_moves(moved: Vec<i64>, tx: &Transaction) -> Result<()> {
    if moved.is_empty() {
        return Ok(());
    }
    let own = document::Entity::find().filter(same(document::Column::Id, run::Column::DocumentId));
    run::Entity::update_many()
        .col_expr(run::Column::Path, own.subquery_of(document::Column::Path).into())
        .col_expr(run::Column::Publication, latest_publication(tx).await?.into())
        .filter(among(run::Column::Id, moved))
        .exec(tx)
        .await?;
    Ok(())
}

async fn with_checkpoints(
    order: Vec<Candidate>,
    mut runs: HashMap<i64, Run>,
    tx: &Transaction,
) -> Result<Vec<Claimed>> {
    let mut claimed = Vec::new();
    for Candidate { id, rules, .. } in order {
        let Some(run) = runs.remove(&id) else { continue };
        let mut checkpoint = None;
        if let Some(id) = run.checkpoint_id {
            let stored = checkpoint::Entity::find_by_id(id).values_of(checkpoint::Column::Content).one(tx).await?;
            checkpoint = Some(stored.unwrap_or_default());
        }
        claimed.push(Claimed { run, rules, checkpoint, under_way: None });
    }
    Ok(claimed)
}
