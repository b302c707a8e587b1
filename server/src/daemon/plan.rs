//! Turns the fires that are due into ledger rows and queued runs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use super::Config;
use crate::accounts::record_change;
use crate::alerts::{self, Event, Incident};
use crate::db::prelude::*;
use crate::entities::{fire, run, schedule};
use crate::repository::latest_publication;
use crate::runs::{self, Queued};
use crate::schedules::{FireOutcome, Missed, Overlap, Schedule, Timetable};
use crate::{Result, Time};

const LATE_AFTER: Duration = Duration::from_secs(5);
/// A long outage is caught up over several turns, so that other schedules fire in between.
const CATCH_UP_AT_ONCE: usize = 100;
/// A job that is always slower than its schedule must not fill the queue without end.
const MAX_WAITING: i64 = 100;

/// What a due schedule does now.
#[derive(Debug, PartialEq)]
struct Decision {
    /// The first and last of the fires that do not run for having been missed.
    missed: Option<(Time, Time)>,
    fires: Vec<Time>,
    next: Option<Time>,
}

fn decide(timetable: &Timetable, rule: Missed, due: Time, now: Time) -> Decision {
    let following = timetable.after(due);
    let is_behind = following.is_some_and(|following| following <= now);
    if is_behind && rule == Missed::All {
        let later = timetable.fires(due).take_while(|fire| *fire <= now);
        let fires: Vec<Time> = std::iter::once(due).chain(later).take(CATCH_UP_AT_ONCE).collect();
        return Decision { missed: None, next: timetable.after(fires[fires.len() - 1]), fires };
    }
    let last_until = |time| timetable.at_or_before(time).map_or(due, |last| last.max(due));
    let (latest, next) = if is_behind { (last_until(now), timetable.after(now)) } else { (due, following) };
    if rule == Missed::Skip && now.since(latest) > LATE_AFTER {
        return Decision { missed: Some((due, latest)), fires: Vec::new(), next };
    }
    Decision { missed: (latest > due).then(|| (due, last_until(Time(latest.0 - 1)))), fires: vec![latest], next }
}

/// Fires that did not run, and that no later run makes up for soon.
struct Skipped<'a> {
    schedule: &'a Schedule,
    first: Time,
    last: Time,
}

impl Skipped<'_> {
    async fn announce(&self, config: &Config, tx: &Transaction) -> Result<()> {
        let Self { schedule, first, last } = *self;
        if schedule.is_dated() {
            schedule.note_skipped(first, last, tx).await?;
        }
        let timetable = schedule.timetable()?;
        let local = |time: Time| timetable.zone().to_datetime(time.timestamp()).strftime("%Y-%m-%d %H:%M:%S");
        let fires = match first == last {
            true => format!("The fire of {}", local(first)),
            false => format!("The fires from {} to {}", local(first), local(last)),
        };
        let incident = Incident {
            event: Event::Late,
            document_id: schedule.document_id,
            path: schedule.path.clone(),
            run_id: 0,
            detail: format!("{fires} ({}) did not run. A backfill makes up for that.", schedule.timezone),
            is_lasting: false,
        };
        alerts::raise(&incident, config, tx).await
    }
}

struct Plan<'a> {
    now: Time,
    late_seconds: i64,
    publication: i64,
    /// How many runs of each lane have not ended.
    unfinished: HashMap<i64, i64>,
    /// The due fires that are in the ledger already, by schedule, because the clock was set back.
    taken: HashSet<(i64, Time)>,
    fires: Vec<fire::Model>,
    runs: Vec<Queued>,
    replaced: Vec<i64>,
    /// Schedules by their next fire, which most of them share.
    next: BTreeMap<Option<Time>, Vec<i64>>,
    skipped: Vec<Skipped<'a>>,
}

impl<'a> Plan<'a> {
    /// Adds all of a schedule's fires, or none. One that is in the ledger is left out, unless the schedule `repeats` it:
    /// then it gets the next free millisecond.
    fn add(&mut self, schedule: &'a Schedule, due: Time, repeats: bool) -> Result<()> {
        let timetable = schedule.timetable()?;
        let mut decision = decide(&timetable, schedule.missed, due, self.now);
        let is_free = |fire: &Time| !self.taken.contains(&(schedule.id, *fire));
        let free_near = |fire: &Time| (fire.0..=fire.0 + if repeats { 999 } else { 0 }).map(Time).find(is_free);
        decision.fires = decision.fires.iter().filter_map(free_near).collect();
        decision.missed = decision.missed.filter(|(first, _)| is_free(first));
        let runs = decision.fires.iter().map(|fire| schedule.run_at(*fire, timetable.zone(), self.publication));
        let runs: Vec<Queued> = runs.collect::<Result<_>>()?;
        if let Some((first, last)) = decision.missed {
            self.fires.push(fire::Model {
                schedule_id: schedule.id,
                planned_at: first,
                outcome: FireOutcome::Missed,
                missed_until: Some(last),
            });
            let next_run = decision.fires.first().copied().or(decision.next);
            let waits_long = next_run.is_none_or(|next| next > self.now.plus_seconds(self.late_seconds));
            if schedule.is_dated() || waits_long {
                self.skipped.push(Skipped { schedule, first, last });
            }
        }
        let catching_up = schedule.missed == Missed::All && (runs.len() > 1 || self.now.since(due) > LATE_AFTER);
        for (fire, run) in decision.fires.into_iter().zip(runs) {
            let is_day_off = schedule.after.is_some() && timetable.day_off(fire).is_some();
            let outcome = if is_day_off { FireOutcome::DayOff } else { self.outcome(schedule, fire, catching_up) };
            self.fires.push(fire::Model { schedule_id: schedule.id, planned_at: fire, outcome, missed_until: None });
            if outcome == FireOutcome::Overlapped && schedule.is_dated() {
                self.skipped.push(Skipped { schedule, first: fire, last: fire });
            }
            self.runs.extend(matches!(outcome, FireOutcome::Ran | FireOutcome::Late).then_some(run));
        }
        self.next.entry(decision.next).or_default().push(schedule.id);
        Ok(())
    }

    fn outcome(&mut self, schedule: &Schedule, fire: Time, catching_up: bool) -> FireOutcome {
        match (schedule.overlap, self.unfinished.get(&schedule.id).filter(|_| !catching_up)) {
            (Overlap::Skip, Some(_)) | (Overlap::Queue, Some(MAX_WAITING..)) => return FireOutcome::Overlapped,
            (Overlap::Replace, Some(_)) => self.replaced.push(schedule.id),
            _ => {}
        }
        if self.now.since(fire) > LATE_AFTER { FireOutcome::Late } else { FireOutcome::Ran }
    }

    async fn write(self, config: &Config, tx: &Transaction) -> Result<()> {
        for skipped in &self.skipped {
            skipped.announce(config, tx).await?;
        }
        if !self.replaced.is_empty() {
            runs::request_stop(all![among(run::Column::Lane, self.replaced)], tx).await?;
        }
        insert_all(fire::Entity, self.fires, tx).await?;
        runs::queue(self.runs, tx).await?;
        for (next, ids) in self.next {
            schedule::Entity::update_many()
                .set(schedule::ActiveModel { next_fire_at: Set(next), ..Default::default() })
                .filter(among(schedule::Column::Id, ids))
                .exec(tx)
                .await?;
        }
        Ok(())
    }
}

/// Needs the dispatch lock. The number of statements grows only with the schedules that leave gaps.
pub(super) async fn fire_due_schedules(config: &Config, tx: &Transaction) -> Result<()> {
    let now = Time::now();
    let due = Schedule::select()
        .filter(schedule::Column::NextFireAt.lte(now))
        .order_by_asc(schedule::Column::NextFireAt)
        .order_by_asc(schedule::Column::Id);
    let due = Schedule::all(due, tx).await?;
    if due.is_empty() {
        return Ok(());
    }
    let unfinished = run::Entity::find()
        .filter(run::is_unfinished())
        .filter(run::Column::Lane.gt(0))
        .group_by(run::Column::Lane)
        .pairs_of(run::Column::Lane, run::Column::Id.count());
    let unfinished = unfinished.all(tx).await?.into_iter().collect();
    let publication = latest_publication(tx).await?;
    let taken = taken_fires(&due, now, tx).await?;
    let is_set_back: HashSet<i64> = taken.iter().map(|(id, _)| *id).collect();
    let mut plan = Plan {
        now,
        late_seconds: config.settings.late_seconds,
        publication,
        unfinished,
        taken,
        fires: Vec::new(),
        runs: Vec::new(),
        replaced: Vec::new(),
        next: BTreeMap::new(),
        skipped: Vec::new(),
    };
    for schedule in &due {
        let mut planned = schedule.next_fire_at.unwrap_or(now);
        if schedule.after.is_some() {
            // The clock of the daemon that saw the other job end may be behind the one that saw the last end.
            planned = schedule.last_fire(tx).await?.map_or(planned, |last| planned.max(Time(last.0 + 1)));
        }
        // Only by this daemon's own clock: another's may have brought the schedule back.
        let repeats = is_set_back.contains(&schedule.id)
            && schedule.keeps_its_beat()
            && schedule.last_fire(tx).await? > Some(now);
        // This host may lack a time zone that another has. The other schedules must go on.
        if let Err(error) = plan.add(schedule, planned, repeats) {
            tracing::error!("schedule {} of {} is turned off: {error}", schedule.id, schedule.path);
            record_change("daemon", "schedule.disable", &schedule.path, error.to_string(), tx).await?;
            schedule.switch(false, tx).await?;
        }
    }
    plan.write(config, tx).await
}

/// One statement for each time at which schedules are due, which most of them share.
async fn taken_fires(due: &[Schedule], now: Time, tx: &Transaction) -> Result<HashSet<(i64, Time)>> {
    let mut taken = HashSet::new();
    let together: Vec<&[Schedule]> = due.chunk_by(|one, other| one.next_fire_at == other.next_fire_at).collect();
    for schedules in together {
        let fires = fire::Entity::find()
            .filter(among(fire::Column::ScheduleId, schedules.iter().map(|schedule| schedule.id)))
            .filter(fire::Column::PlannedAt.between(schedules[0].next_fire_at.unwrap_or(now), now.plus_seconds(1)));
        taken.extend(fires.all(tx).await?.into_iter().map(|fire| (fire.schedule_id, fire.planned_at)));
    }
    Ok(taken)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: i64 = 3_600_000;

    fn after_an_outage(rule: Missed, minutes_past_four: i64) -> (Option<(i64, i64)>, Vec<i64>) {
        let decision =
            decide(&Timetable::in_utc("0 * * * *"), rule, Time(HOUR), Time(4 * HOUR + minutes_past_four * 60_000));
        assert_eq!(decision.next, Some(Time(5 * HOUR)));
        let missed = decision.missed.map(|(first, last)| (first.0 / HOUR, last.0 / HOUR));
        (missed, decision.fires.iter().map(|fire| fire.0 / HOUR).collect())
    }

    #[test]
    fn a_fire_on_time_runs_under_every_rule() {
        for rule in Missed::ALL {
            let on_time = Decision { missed: None, fires: vec![Time(2000)], next: Some(Time(4000)) };
            assert_eq!(decide(&Timetable::in_utc("0/2 * * * * ?"), *rule, Time(2000), Time(2003)), on_time);
        }
    }

    #[test]
    fn each_rule_accounts_for_every_missed_fire() {
        assert_eq!(after_an_outage(Missed::Once, 10), (Some((1, 3)), vec![4]));
        assert_eq!(after_an_outage(Missed::Skip, 10), (Some((1, 4)), vec![]));
        assert_eq!(after_an_outage(Missed::Skip, 0), (Some((1, 3)), vec![4]));
        assert_eq!(after_an_outage(Missed::All, 10), (None, vec![1, 2, 3, 4]));
    }
}
