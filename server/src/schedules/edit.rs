//! Adding, changing, switching and deleting schedules.

use std::collections::HashSet;

use serde::Deserialize;
use utoipa::ToSchema;

use super::timetable::Rhythm;
use super::{Missed, Overlap, Schedule, Timetable, find, planned};
use crate::db::prelude::*;
use crate::entities::{backfill, calendar, fire, gap, run, schedule};
use crate::error::within;
use crate::runs::{self, Params, Status, Target};
use crate::subjects::Schedules;
use crate::{Error, RepoPath, Result, Role, Time};

/// Exactly one of `cron`, `every_seconds` and `after` says when it fires.
#[derive(Clone, Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSchedule {
    pub path: RepoPath,
    /// Quartz's six or seven fields, or crontab's five.
    pub cron: Option<String>,
    pub every_seconds: Option<i64>,
    /// A job whose every success fires this one.
    pub after: Option<RepoPath>,
    /// The server's own, if not given.
    pub timezone: Option<String>,
    /// It fires only on this calendar's working days.
    pub calendar: Option<String>,
    #[serde(default)]
    pub missed: Missed,
    #[serde(default)]
    pub overlap: Overlap,
    /// A value may hold `${planned}`, `${planned:yyyy-MM-dd}` or `${planned-1d:yyyyMMdd}`.
    #[serde(default)]
    pub params: Params,
    /// Where its runs are done; as the job says, if not given.
    pub target: Option<Target>,
}

/// A new schedule that has been found sound, with the passwords in its parameters encrypted.
pub(crate) struct Checked {
    new: NewSchedule,
    timetable: Timetable,
    after_id: Option<i64>,
}

impl NewSchedule {
    pub(crate) fn of(path: RepoPath) -> Self {
        Self {
            path,
            cron: None,
            every_seconds: None,
            after: None,
            timezone: None,
            calendar: None,
            missed: Missed::default(),
            overlap: Overlap::default(),
            params: Params::default(),
            target: None,
        }
    }

    async fn timetable(&self, db: &Database) -> Result<Timetable> {
        let given = [self.cron.is_some(), self.every_seconds.is_some(), self.after.is_some()];
        if given.into_iter().filter(|is_given| *is_given).count() != 1 {
            return Err(Error::invalid("cron", "give exactly one of cron, every_seconds and after"));
        }
        within("every_seconds", self.every_seconds.unwrap_or(1), 1..=366 * 86_400)?;
        let mut days = None;
        if let Some(name) = &self.calendar {
            let found = calendar::Entity::find_by_id(name).one(db).await?;
            days = Some(found.ok_or_else(|| Error::Missing(name.clone()))?.days);
        }
        let timetable =
            Timetable::new(self.cron.as_deref(), self.every_seconds, Time::now(), self.timezone.as_deref(), days)?;
        if let Some(expression) = self.cron.as_ref().filter(|_| timetable.after(Time::now()).is_none()) {
            return Err(Error::NeverFires(expression.clone()));
        }
        planned::with_planned_time(&self.params, Time::now(), timetable.zone()).map(|_| timetable)
    }
}

impl Checked {
    fn cron(&self) -> Option<&str> {
        if let Rhythm::Cron(cron) = &self.timetable.rhythm { Some(cron.expression()) } else { None }
    }

    pub fn params(&self) -> &Params {
        &self.new.params
    }

    pub fn has_times_of(&self, schedule: &Schedule) -> bool {
        (self.cron(), self.new.every_seconds) == (schedule.cron.as_deref(), schedule.every_seconds)
    }

    /// Makes a schedule that is on. Needs the dispatch lock.
    pub async fn insert(&self, document_id: i64, from_start_entry: bool, tx: &Transaction) -> Result<i64> {
        let row = schedule::ActiveModel {
            document_id: Set(document_id),
            from_start_entry: Set(Flag(from_start_entry)),
            enabled: Set(Flag(true)),
            created_at: Set(Time::now()),
            ..self.columns()
        };
        let id = schedule::Entity::insert(row).exec(tx).await?.last_insert_id;
        self.refuse_ring(document_id, tx).await?;
        find(id, tx).await?.plan(true, tx).await?;
        Ok(id)
    }

    /// The columns that a request sets.
    fn columns(&self) -> schedule::ActiveModel {
        let Self { new, timetable, after_id } = self;
        schedule::ActiveModel {
            cron: Set(self.cron().map(String::from)),
            every_seconds: Set(new.every_seconds),
            after_id: Set(*after_id),
            timezone: Set(timetable.zone.iana_name().unwrap_or("UTC").into()),
            calendar: Set(new.calendar.clone()),
            missed: Set(new.missed),
            overlap: Set(new.overlap),
            params: Set(new.params.clone()),
            target: Set(new.target.clone()),
            ..Default::default()
        }
    }

    /// Jobs that follow each other in a ring would never rest. It comes after the change.
    async fn refuse_ring(&self, document_id: i64, tx: &Transaction) -> Result<()> {
        if self.after_id.is_none() {
            return Ok(());
        }
        let links: Vec<(i64, i64)> = schedule::Entity::find()
            .filter(schedule::Column::AfterId.is_not_null())
            .pairs_of(schedule::Column::DocumentId, schedule::Column::AfterId)
            .all(tx)
            .await?;
        let mut seen = HashSet::new();
        let mut pending = vec![document_id];
        while let Some(job) = pending.pop() {
            for &(follower, leader) in &links {
                if follower == job && seen.insert(leader) {
                    pending.push(leader);
                }
            }
        }
        if seen.contains(&document_id) { Err(Error::invalid("after", "the job would follow itself")) } else { Ok(()) }
    }

    fn summary(&self, id: i64) -> String {
        let every = self.new.every_seconds.map(|seconds| format!("every {seconds} s"));
        let after = self.new.after.as_ref().map(|path| format!("after {path}"));
        format!("#{id}: {}", self.cron().map(str::to_owned).or(every).or(after).unwrap_or_default())
    }
}

/// Leaves its ledger, which may be long. Needs the dispatch lock.
pub(super) async fn delete(id: i64, tx: &Transaction) -> Result<()> {
    gap::Entity::delete_many().filter(gap::Column::ScheduleId.eq(id)).exec(tx).await?;
    backfill::Entity::delete_many().filter(backfill::Column::ScheduleId.eq(id)).exec(tx).await?;
    schedule::Entity::delete_by_id(id).exec(tx).await?;
    Ok(())
}

impl Schedules {
    pub(crate) async fn checked(&self, new: NewSchedule) -> Result<Checked> {
        self.session.require(Role::Operator, &new.path)?;
        let timetable = new.timetable(&self.server.db).await?;
        let mut after_id = None;
        if let Some(path) = &new.after {
            self.session.require(Role::Viewer, path)?;
            after_id = Some(self.server.runnable(path).await?.id);
        }
        let new = NewSchedule { params: new.params.sealed(&self.server.key)?, ..new };
        Ok(Checked { new, timetable, after_id })
    }

    /// Whoever may not see the job that a schedule follows can still change the rest of it.
    async fn checked_after_same_job(&self, id: i64, new: NewSchedule) -> Result<Checked> {
        self.session.require(Role::Operator, &new.path)?;
        let timetable = new.timetable(&self.server.db).await?;
        let after_id = schedule::Entity::find_by_id(id).require_one(&self.server.db).await?.after_id;
        let new = NewSchedule { params: new.params.sealed(&self.server.key)?, ..new };
        Ok(Checked { new, timetable, after_id })
    }

    /// The next five fires that it would have. Nothing is stored or looked up by its path.
    pub async fn preview_schedule(&self, new: &NewSchedule) -> Result<Vec<Time>> {
        Ok(new.timetable(&self.server.db).await?.fires(Time::now()).take(5).collect())
    }

    /// Schedules the document from now on, and publishes it if it never was.
    pub async fn add_schedule(&self, new: NewSchedule) -> Result<i64> {
        let checked = self.checked(new).await?;
        let document = self.server.runnable(&checked.new.path).await?;
        self.session.repository().publish_first_versions(&document.path).await?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let id = checked.insert(document.id, false, &tx).await?;
        self.session.commit(tx, "schedule.add", &document.path, checked.summary(id)).await?;
        Ok(id)
    }

    /// It keeps its job and its ledger, and stays on or off. One from the Start entry becomes the job's own.
    pub async fn change_schedule(&self, id: i64, mut new: NewSchedule) -> Result<()> {
        let old = self.schedule(id).await?;
        if new.path != old.path {
            return Err(Error::invalid("path", format!("this schedule belongs to {}", old.path)));
        }
        new.params.keep_hidden(&old.params)?;
        let keeps_hidden_job = new.after == old.after && new.after == Some(RepoPath::hidden());
        let checked =
            if keeps_hidden_job { self.checked_after_same_job(id, new).await? } else { self.checked(new).await? };
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        schedule::update(id, schedule::ActiveModel { from_start_entry: Set(Flag(false)), ..checked.columns() }, &tx)
            .await?;
        checked.refuse_ring(old.document_id, &tx).await?;
        let changed = find(id, &tx).await?;
        changed.plan(changed.enabled, &tx).await?;
        self.session.commit(tx, "schedule.change", &old.path, checked.summary(id)).await
    }

    pub async fn switch_schedule(&self, id: i64, on: bool) -> Result<()> {
        let path = self.schedule(id).await?.path;
        self.session.require(Role::Operator, &path)?;
        if on {
            self.session.repository().publish_first_versions(&path).await?;
        }
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        find(id, &tx).await?.switch(on, &tx).await?;
        self.session.commit(tx, if on { "schedule.enable" } else { "schedule.disable" }, &path, format!("#{id}")).await
    }

    /// Its runs stay. Its ledger goes with it, and its backfills start no more runs.
    pub async fn delete_schedule(&self, id: i64) -> Result<()> {
        let path = self.schedule(id).await?.path;
        self.session.require(Role::Operator, &path)?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let queued_backfills = all![
            run::Column::ScheduleId.eq(id),
            run::Column::BackfillId.is_not_null(),
            run::has_status(Status::Queued)
        ];
        runs::request_stop(queued_backfills, &tx).await?;
        delete(id, &tx).await?;
        self.session.commit(tx, "schedule.delete", &path, format!("#{id}")).await?;
        // Outside the lock, because a long ledger would hold up the other schedules.
        fire::Entity::delete_many().filter(fire::Column::ScheduleId.eq(id)).exec(&self.server.db).await?;
        Ok(())
    }
}
