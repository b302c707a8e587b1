//! Schedules: when a job fires, and what happens to a fire that cannot run on time.

mod backfill;
mod calendars;
mod cron;
mod edit;
mod gaps;
mod ledger;
mod planned;
mod start_entry;
mod switching;
mod timetable;

use jiff::tz::TimeZone;
use serde::Serialize;
use utoipa::ToSchema;

pub use backfill::{Backfill, Backfilled, NewBackfill};
pub use calendars::{Calendar, CalendarFault, Days};
pub(crate) use edit::Checked;
pub use edit::NewSchedule;
pub use gaps::Gap;
pub(crate) use gaps::{documents_with_failed_fires, note_ends};
pub use ledger::{Fire, FireOutcome};
pub(crate) use planned::PLANNED_TIME;
pub(crate) use start_entry::timers_of;
pub(crate) use switching::{turn_off, turn_on};
use timetable::Rhythm;
pub(crate) use timetable::Timetable;

use crate::db::prelude::*;
use crate::entities::{calendar, document, fire, schedule};
use crate::named::named;
use crate::runs::{Cause, Params, Queued, RunOptions, Target};
use crate::subjects::Schedules;
use crate::{Error, RepoPath, Result, Role, Session, Time};

/// The alias of the document that a schedule follows.
const LEADER: &str = "leader";

named! {
    /// What becomes of the fires that passed while no daemon was there.
    #[derive(Default)]
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Missed {
        /// The latest of them runs.
        #[default]
        Once = "once",
        /// None runs.
        Skip = "skip",
        /// All run, oldest first.
        All = "all",
    }
}

named! {
    /// What a fire does while the schedule's previous run has not ended.
    #[derive(Default)]
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Overlap {
        #[default]
        Skip = "skip",
        /// Waits for its turn.
        Queue = "queue",
        /// Runs beside it.
        Allow = "allow",
        /// Stops it, and runs once it has ended.
        Replace = "replace",
    }
}

#[derive(Clone, Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "schedule::Entity")]
pub struct Schedule {
    pub id: i64,
    #[serde(skip)]
    pub(crate) document_id: i64,
    #[sea_orm(from_expr = "document::Column::Path")]
    pub path: RepoPath,
    pub cron: Option<String>,
    pub every_seconds: Option<i64>,
    #[sea_orm(from_expr = "Expr::col((LEADER, document::Column::Path))")]
    pub after: Option<RepoPath>,
    pub timezone: String,
    pub calendar: Option<String>,
    pub missed: Missed,
    pub overlap: Overlap,
    pub params: Params,
    pub target: Option<Target>,
    /// It stands for the timer in the job's Start entry, and follows that at each Start.
    #[sea_orm(from_expr = "is_set(schedule::Column::FromStartEntry)")]
    pub from_start_entry: bool,
    #[sea_orm(from_expr = "is_set(schedule::Column::Enabled)")]
    pub enabled: bool,
    /// None while it is off, after its last fire, and while it waits for another job.
    pub next_fire_at: Option<Time>,
    #[serde(skip)]
    created_at: Time,
    #[serde(skip)]
    #[sea_orm(from_expr = "calendar::Column::Days")]
    days: Option<Days>,
    /// None unless its job has been stopped since it was last switched.
    #[serde(skip)]
    #[sea_orm(from_expr = "is_set(schedule::Column::WasOnAtStop)")]
    pub(crate) was_on_at_stop: Option<bool>,
}

impl Schedule {
    /// With the tables that [`Self::all`] needs.
    pub(crate) fn select() -> Select<schedule::Entity> {
        schedule::Entity::find()
            .inner_join(document::Entity)
            .join_as(JoinType::LeftJoin, schedule::Relation::Leader.def(), LEADER)
            .left_join(calendar::Entity)
    }

    pub(crate) async fn all(query: Select<schedule::Entity>, on: &impl ConnectionTrait) -> Result<Vec<Self>> {
        Ok(query.into_partial_model().all(on).await?)
    }

    pub(crate) fn timetable(&self) -> Result<Timetable> {
        Timetable::new(
            self.cron.as_deref(),
            self.every_seconds,
            self.created_at,
            Some(&self.timezone),
            self.days.clone(),
        )
    }

    fn is_due(&self) -> bool {
        self.next_fire_at.is_some_and(|next| next <= Time::now())
    }

    pub(crate) fn run_at(&self, planned_at: Time, zone: &TimeZone, publication: i64) -> Result<Queued> {
        Ok(Queued {
            cause: if self.after.is_some() { Cause::After } else { Cause::Schedule },
            params: planned::with_planned_time(&self.params, planned_at, zone)?,
            schedule_id: Some(self.id),
            lane: (self.overlap != Overlap::Allow).then_some(self.id),
            planned_at: Some(planned_at),
            options: self.target.clone().map(|target| RunOptions { target: Some(target), ..RunOptions::default() }),
            ..Queued::new(self.document_id, self.path.clone(), publication)
        })
    }

    pub(crate) async fn switch(&self, on: bool, tx: &Transaction) -> Result<()> {
        schedule::update(self.id, schedule::ActiveModel { was_on_at_stop: Set(None), ..Default::default() }, tx)
            .await?;
        if on == self.enabled { Ok(()) } else { self.plan(on, tx).await }
    }

    /// Plans from now, so that nothing fires for the time that it was off. Needs the dispatch lock.
    pub(crate) async fn plan(&self, on: bool, tx: &Transaction) -> Result<()> {
        let next = if on { self.first_fire(tx).await? } else { None };
        let change = schedule::ActiveModel { enabled: Set(Flag(on)), next_fire_at: Set(next), ..Default::default() };
        schedule::update(self.id, change, tx).await
    }

    /// After the clock was set back, the ledger reaches into the future. What did not run there may still do so, and a
    /// fire that has just run is not the next.
    async fn first_fire(&self, tx: &Transaction) -> Result<Option<Time>> {
        let timetable = self.timetable()?;
        let now = Time::now();
        fire::Entity::delete_many()
            .filter(fire::Column::ScheduleId.eq(self.id))
            .filter(fire::Column::PlannedAt.gt(now))
            .filter(fire::Column::Outcome.is_not_in([FireOutcome::Ran, FireOutcome::Late]))
            .exec(tx)
            .await?;
        let Some(first) = timetable.after(now) else { return Ok(None) };
        let has_run = fire::Entity::find_by_id((self.id, first)).exists(tx).await?;
        Ok(if has_run { timetable.after(first) } else { Some(first) })
    }

    /// Whether each fire has work of its own, which no later run does: its parameters hold its planned time.
    pub(crate) fn is_dated(&self) -> bool {
        self.after.is_none() && planned::is_in(&self.params)
    }

    /// Whether it goes on firing through a time that the clock repeats. A run that is told its planned time must not.
    pub(crate) fn keeps_its_beat(&self) -> bool {
        let is_interval = self.every_seconds.is_some() || self.cron.as_deref().is_some_and(cron::is_interval);
        is_interval && !planned::is_in(&self.params)
    }

    pub(crate) async fn last_fire(&self, tx: &Transaction) -> Result<Option<Time>> {
        let fires = fire::Entity::find().filter(fire::Column::ScheduleId.eq(self.id));
        Ok(fires.values_of(fire::Column::PlannedAt.max()).require_one(tx).await?)
    }
}

impl Timetable {
    fn new(
        cron: Option<&str>,
        seconds: Option<i64>,
        from: Time,
        zone: Option<&str>,
        days: Option<Days>,
    ) -> Result<Self> {
        let zone = cron::zone(zone)?;
        let rhythm = match (cron, seconds) {
            (Some(expression), _) => Rhythm::Cron(cron::Cron::parse(expression, &zone)?.into()),
            (_, Some(seconds)) => Rhythm::Every { milliseconds: seconds * 1000, from: Time(from.0 - from.0 % 1000) },
            _ => Rhythm::Follows,
        };
        Ok(Self { rhythm, zone, days })
    }
}

pub(crate) async fn of_documents(ids: Vec<i64>, on: &impl ConnectionTrait) -> Result<Vec<Schedule>> {
    let schedules = Schedule::select().filter(among(schedule::Column::DocumentId, ids));
    Schedule::all(schedules.order_by_asc(schedule::Column::Id), on).await
}

async fn find(id: i64, on: &impl ConnectionTrait) -> Result<Schedule> {
    let found = Schedule::select().filter(schedule::Column::Id.eq(id)).filter(document::is_live());
    Schedule::all(found, on).await?.pop().ok_or(Error::NoSchedule(id))
}

impl Session {
    /// A schedule may follow a job that the user may not see.
    pub(crate) fn shown_schedules(&self, mut schedules: Vec<Schedule>) -> Vec<Schedule> {
        for leader in schedules.iter_mut().filter_map(|schedule| schedule.after.as_mut()) {
            if !self.may(Role::Viewer, leader) {
                *leader = RepoPath::hidden();
            }
        }
        schedules
    }

    pub(crate) fn visible_schedules(&self) -> Select<schedule::Entity> {
        Schedule::select().filter(document::is_live()).filter(self.visible(document::Column::Path))
    }
}

impl Schedules {
    pub async fn schedule(&self, id: i64) -> Result<Schedule> {
        let schedule = find(id, &self.server.db).await?;
        self.session.require(Role::Viewer, &schedule.path)?;
        Ok(self.session.shown_schedules(vec![schedule]).remove(0))
    }

    pub async fn schedules(&self, path: Option<&RepoPath>) -> Result<Vec<Schedule>> {
        let query = self
            .session
            .visible_schedules()
            .apply_if(path, |schedules, path| schedules.filter(document::Column::Path.eq(path)))
            .order_by_asc(schedule::Column::Id);
        Ok(self.session.shown_schedules(Schedule::all(query, &self.server.db).await?))
    }

    /// One page of those whose path holds `text`, the next to fire first.
    pub async fn find_schedules(&self, text: &str, skip: u64, limit: u64) -> Result<Vec<Schedule>> {
        let query = self
            .session
            .visible_schedules()
            .filter(holds_text(document::Column::Path, text))
            .order_by_desc(schedule::Column::Enabled)
            .order_by_asc(schedule::Column::NextFireAt.is_null())
            .order_by_asc(schedule::Column::NextFireAt)
            .order_by_asc(schedule::Column::Id);
        Ok(self.session.shown_schedules(Schedule::all(query.offset(skip).limit(limit), &self.server.db).await?))
    }
}
