//! A daemon's claim on its data folder and its runs. Runs whose daemon is gone become `interrupted`, unless a slave has them.

use std::collections::HashMap;
use std::fs::{File, TryLockError};
use std::time::{Duration, Instant};

use super::journal::Journals;
use super::lost;
use super::record::{Reason, Recorder};
use crate::db::prelude::*;
use crate::disk::lasting_secret;
use crate::entities::{daemon, run};
use crate::{Error, Result, Server, Time};

const RENEW_EVERY: Duration = Duration::from_secs(5);
/// A killed predecessor may still hold the folder for a moment.
const HANDOVER_TIME: Duration = Duration::from_secs(2);

pub(super) struct Lease {
    /// Kept in the data folder, so a restarted daemon knows its predecessor's runs and need not wait for any expiry.
    pub id: String,
    expires_after: Duration,
    renewed: Option<Instant>,
    /// Each daemon's last sign of life, and since when this one has seen no other.
    signs: HashMap<String, (Time, Instant)>,
    /// Runs on slaves that have become this daemon's, and that it does not follow yet.
    pub inherited: Vec<i64>,
    pub journals: Journals,
    _folder_lock: File,
}

/// A run that is under way in the record.
#[derive(DerivePartialModel)]
#[sea_orm(entity = "run::Entity")]
struct Held {
    id: i64,
    daemon_id: String,
    #[sea_orm(from_expr = "run::Column::Ticket.is_not_null()")]
    is_on_slave: bool,
}

impl Lease {
    /// `exposure` says why its jobs have no sandbox, for the administrators to see.
    pub async fn take(server: &Server, expires_after: Duration, exposure: Option<String>) -> Result<Self> {
        let folder_lock = lock_folder(server).await?;
        let id = lasting_secret(&server.data.join("daemon.id"))?;
        let mut row = daemon::ActiveModel {
            exposure: Set(exposure),
            key_mark: Set(Some(server.key.mark())),
            ..Default::default()
        };
        if !daemon::update(&id, row.clone(), &server.db).await? {
            row.id = Set(id.clone());
            row.seen_at = Set(Time(0));
            row.mirrored = Set(0);
            insert_all(daemon::Entity, vec![row], &server.db).await?;
        }
        let mut lease = Self {
            id,
            expires_after,
            renewed: None,
            signs: HashMap::new(),
            inherited: Vec::new(),
            journals: Journals::open(&server.data),
            _folder_lock: folder_lock,
        };
        lease.renew(server, &mut Recorder::default()).await?;
        Ok(lease)
    }

    /// Also ends, in the record, the runs of expired daemons, and those under this one's name that it does not have.
    pub async fn renew(&mut self, server: &Server, own: &mut Recorder) -> Result<()> {
        let period = RENEW_EVERY.min(self.expires_after / 4);
        if self.renewed.is_some_and(|last| last.elapsed() < period) {
            return Ok(());
        }
        let tx = server.db.lock(Lock::Dispatch).await?;
        daemon::update(&self.id, daemon::ActiveModel { seen_at: Set(Time::now()), ..Default::default() }, &tx).await?;
        let under_way = run::Entity::find().inner_join(daemon::Entity).filter(run::is_under_way());
        let mut held: Vec<Held> = under_way.into_partial_model().all(&tx).await?;
        self.note_signs(
            daemon::Entity::find().pairs_of(daemon::Column::Id, daemon::Column::SeenAt).all(&tx).await?,
            period,
        );
        held.retain(|run| run.daemon_id == self.id || self.has_expired(&run.daemon_id, period));
        let mut dead = Vec::new();
        let mut inherited = Vec::new();
        for orphan in held.iter().filter(|run| !own.has(run.id)) {
            if orphan.is_on_slave {
                inherited.push(orphan.id);
            } else {
                dead.push(orphan.id);
            }
        }
        lost::interrupt(&dead, self, server, &tx).await?;
        if !inherited.is_empty() {
            let taken = run::ActiveModel { daemon_id: Set(Some(self.id.clone())), ..Default::default() };
            run::update_all(inherited.clone(), taken, &tx).await?;
        }
        tx.commit().await?;
        for id in dead {
            self.journals.remove(id);
        }
        // Another daemon has taken this one for dead, and follows or retries these.
        let is_lost = |id| held.iter().all(|run| run.id != id);
        own.let_go_of_remote(is_lost);
        own.stop_where(Reason::Shutdown, is_lost);
        self.inherited = inherited;
        self.renewed = Some(Instant::now());
        Ok(())
    }

    fn note_signs(&mut self, signs: Vec<(String, Time)>, period: Duration) {
        // After an outage of the repository every daemon looks silent, so each gives the others time to renew.
        if self.renewed.is_none_or(|last| last.elapsed() >= 3 * period) {
            self.signs.clear();
        }
        for (daemon, seen_at) in signs {
            if self.signs.get(&daemon).is_none_or(|(known, _)| *known != seen_at) {
                self.signs.insert(daemon, (seen_at, Instant::now()));
            }
        }
    }

    /// The clock alone never decides: a step forward would end a living daemon's runs, and one back keep a dead one's.
    fn has_expired(&self, daemon: &str, period: Duration) -> bool {
        self.signs.get(daemon).is_some_and(|(seen_at, since)| {
            since.elapsed() > 3 * period && since.elapsed().max(Time::now().since(*seen_at)) > self.expires_after
        })
    }
}

async fn lock_folder(server: &Server) -> Result<File> {
    let path = server.data.join("daemon.lock");
    let file = File::create(&path).map_err(Error::disk(&path))?;
    let began = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Error::disk(&path)(error)),
            Err(TryLockError::WouldBlock) if began.elapsed() > HANDOVER_TIME => {
                let folder = server.data.display();
                return Err(Error::Setup(format!("another daemon is using {folder}; give each its own --data")));
            }
            Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}
