//! Notices what does not happen: runs that do not start or end, and daemons that are silent.

use std::time::{Duration, Instant};

use super::{Event, Incident, SHORTEST_REMINDER, raise};
use crate::daemon::Config;
use crate::db::prelude::*;
use crate::entities::{alert, daemon, document, run};
use crate::runs::{Run, Status, blocks_its_schedule};
use crate::settings::Settings;
use crate::{RepoPath, Result, Server, Time};

/// Daemons renew their leases every few seconds.
const SHORTEST_SILENCE: Duration = Duration::from_secs(20);
const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// Judges by this process's own steady clock, since a wall clock may jump.
#[derive(Default)]
pub(super) struct DaemonWatch {
    /// The sum of the daemons' last signs of life, and since when it has been the same.
    last: Option<(i64, Instant)>,
}

impl DaemonWatch {
    /// After an outage of the repository every daemon looks silent, so the watch begins anew.
    pub fn reset(&mut self) {
        self.last = None;
    }

    /// Raises and ends the alert. Returns whether no daemon is alive.
    pub async fn look(&mut self, server: &Server, settings: &Settings) -> Result<bool> {
        let signs: Vec<Time> = daemon::Entity::find().values_of(daemon::Column::SeenAt).all(&server.db).await?;
        let sum = signs.iter().map(|seen_at| seen_at.0).sum();
        let timeout = Duration::from_secs(settings.late_seconds as u64).clamp(SHORTEST_SILENCE, LONGEST_SILENCE);
        let event = match self.last {
            Some((known, since)) if known == sum && since.elapsed() < timeout => return Ok(false),
            Some((known, _)) if known == sum => Event::NoDaemon,
            Some(_) => Event::Recovery,
            None => {
                self.last = Some((sum, Instant::now()));
                return Ok(false);
            }
        };
        if event == Event::Recovery {
            self.last = Some((sum, Instant::now()));
        }
        let is_raised = alert::Entity::find()
            .filter(alert::Column::DocumentId.eq(0))
            .filter(alert::Column::Event.eq(Event::NoDaemon))
            .filter(alert::Column::EndedAt.is_null())
            .exists(&server.db)
            .await?;
        if is_raised == (event == Event::Recovery) {
            let path = RepoPath::root();
            let incident =
                Incident { event, document_id: 0, path, run_id: 0, detail: String::new(), is_lasting: false };
            raise_all(server, vec![incident]).await?;
        }
        Ok(event == Event::NoDaemon)
    }
}

/// Each job's latest unfinished run that meets a condition, unless an alert of lateness has told of it since then.
async fn untold(condition: Condition, since: Time, db: &Database) -> Result<Vec<i64>> {
    let told = alert::Entity::find()
        .filter(same(alert::Column::DocumentId, run::Column::DocumentId))
        .filter(alert::Column::Event.eq(Event::Late))
        .filter(not(greater(run::Column::Id, alert::Column::RunId)))
        .filter(alert::Column::CreatedAt.gte(since));
    let runs = run::Entity::find().filter(run::is_unfinished()).filter(condition).filter(not(exists(told)));
    Ok(runs.group_by(run::Column::DocumentId).values_of(run::Column::Id.max()).all(db).await?)
}

/// Of the runs that have not ended: those that start late, and those for which their schedules skip fires. A short
/// one that started late is noticed when it ends.
pub(super) async fn notice_late_runs(server: &Server, settings: &Settings) -> Result<()> {
    let now = Time::now();
    let start = coalesce(run::Column::StartedAt, Expr::val(now));
    let last_in_time = plus(run::Column::PlannedAt, settings.late_seconds * 1000 - 1);
    let late = untold(all![run::is_fired(), greater(start, last_in_time)], Time(0), &server.db).await?;
    let last_reminder = now.minus(settings.quiet_time().max(SHORTEST_REMINDER));
    let stalled = untold(blocks_its_schedule(settings.late_before()), last_reminder, &server.db).await?;
    if late.is_empty() && stalled.is_empty() {
        return Ok(());
    }
    let mut incidents = Vec::new();
    for run in Run::with_ids([late, stalled.clone()].concat(), &server.db).await? {
        let path = document::path_of(run.document_id, &server.db).await?;
        let mut incident = Incident::of(Event::Late, &run, &path);
        if stalled.contains(&run.id) {
            let state = if run.status == Status::Paused { "is paused" } else { "has not ended" };
            incident.detail = format!("Its fires are skipped, because run {} {state}.", run.id);
            incident.is_lasting = true;
        }
        incidents.push(incident);
    }
    raise_all(server, incidents).await
}

async fn raise_all(server: &Server, incidents: Vec<Incident>) -> Result<()> {
    let config = Config::load(server).await?;
    let tx = server.db.lock(Lock::Dispatch).await?;
    for incident in &incidents {
        raise(incident, &config, &tx).await?;
    }
    tx.commit().await
}
