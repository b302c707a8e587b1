//! Alerts: events become rows in an outbox, grouped, and a task delivers them.

mod channels;
mod outbox;
mod send;
mod watchdog;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use channels::{Alert, Channel, ChannelKind, Receiver};
pub(crate) use outbox::deliver_for_ever;

use crate::daemon::Config;
use crate::db::prelude::*;
use crate::entities::{alert, channel};
use crate::named::named;
use crate::runs::Run;
use crate::{RepoPath, Result, Time};

/// A job that fails and recovers by turns is told of at most twice in this time.
const FLAPPING: Duration = Duration::from_secs(300);
const OUTAGES_BEFORE_FLAPPING: u64 = 2;
/// A stall that lasts is told of again after the quiet time, but not sooner than this.
const SHORTEST_REMINDER: Duration = Duration::from_secs(300);
const DETAIL_CHARACTERS: usize = 500;

named! {
    #[derive(DeriveValueType)]
    #[sea_orm(value_type = "String")]
    pub enum Event {
        /// A run failed or was interrupted, and will not be tried again.
        Failure = "failure",
        /// A run passed its time-out, and will not be tried again.
        Timeout = "timeout",
        /// A scheduled run did not start in time, or not at all.
        Late = "late",
        /// What an alert of a failure, a time-out or a missing daemon told of is over.
        Recovery = "recovery",
        /// No daemon is alive. Every channel hears of it.
        NoDaemon = "no-daemon",
    }
}

impl Event {
    /// Those that a channel chooses among.
    pub const CHOICES: [Self; 4] = [Self::Failure, Self::Timeout, Self::Late, Self::Recovery];
}

/// Those that a channel hears of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, DeriveValueType)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Events(pub(crate) Vec<Event>);

/// What a channel wants to hear of.
#[derive(DerivePartialModel)]
#[sea_orm(entity = "channel::Entity")]
pub(crate) struct Subscription {
    id: i64,
    folder: RepoPath,
    events: Events,
}

#[derive(DerivePartialModel)]
#[sea_orm(entity = "alert::Entity")]
struct Earlier {
    id: i64,
    run_id: i64,
    event: Event,
    attempts: i64,
    created_at: Time,
    send_at: Option<Time>,
    ended_at: Option<Time>,
}

impl Subscription {
    pub async fn all(db: &Database) -> Result<Vec<Self>> {
        Ok(channel::Entity::find().into_partial_model().all(db).await?)
    }
}

/// Something to tell the channels of.
pub(crate) struct Incident {
    pub event: Event,
    /// 0 when it concerns no job.
    pub document_id: i64,
    pub path: RepoPath,
    /// 0 when it concerns no run.
    pub run_id: i64,
    pub detail: String,
    /// It has not ended, so it is told of again and again.
    pub is_lasting: bool,
}

impl Incident {
    /// `path` is where the run's document is now.
    pub fn of(event: Event, run: &Run, path: &RepoPath) -> Self {
        let detail = if event == Event::Late { String::new() } else { cause_of(run) };
        Self { event, document_id: run.document_id, path: path.clone(), run_id: run.id, detail, is_lasting: false }
    }
}

/// The refusal of a retry comes first, so that a long error does not cut it off.
fn cause_of(run: &Run) -> String {
    let mut lines = Vec::new();
    if let Some(repeated) = &run.retry_refused_for {
        let effects: Vec<String> = repeated.0.iter().take(3).map(|commit| commit.repeating().to_string()).collect();
        lines.push(format!("It was not retried, because of what a retry would do: {}.", effects.join("; ")));
    }
    if let Some(error) = &run.error {
        let step = run.error_step.as_ref().map(|step| format!("[{step}] ")).unwrap_or_default();
        lines.push(format!("{step}{error}").chars().take(DETAIL_CHARACTERS).collect());
    }
    lines.join("\n")
}

#[derive(Debug, PartialEq)]
enum Verdict {
    Send(Time),
    AddTo(i64),
    Withdraw(i64),
    Ignore,
}

/// What one channel has been told of one job.
struct History {
    /// Its last alert of lateness for lateness, and its last of any other kind for the others.
    last: Option<Earlier>,
    /// How many outages began in the time that counts as flapping.
    recent_outages: u64,
}

fn judge(incident: &Incident, History { last, recent_outages }: History, quiet: Duration, now: Time) -> Verdict {
    let Some(last) = last else {
        return if incident.event == Event::Recovery { Verdict::Ignore } else { Verdict::Send(now) };
    };
    let is_held = last.attempts == 0 && last.send_at.is_some_and(|at| at > now);
    let age = now.since(last.created_at);
    let is_known_run = incident.run_id > 0 && last.run_id >= incident.run_id;
    let needs_reminder = incident.is_lasting && age >= quiet.max(SHORTEST_REMINDER);
    let ended_at = if last.event == Event::Recovery { Some(last.created_at) } else { last.ended_at };
    match (incident.event, ended_at) {
        (Event::Late, _) if is_known_run && !needs_reminder => Verdict::Ignore,
        (Event::NoDaemon, None) | (Event::Recovery, Some(_)) => Verdict::Ignore,
        (Event::Recovery, None) if is_held => Verdict::Withdraw(last.id),
        (Event::Recovery, None) => Verdict::Send(now),
        (_, Some(ended_at)) if recent_outages >= OUTAGES_BEFORE_FLAPPING => {
            Verdict::Send(now.max(ended_at.plus(quiet.min(FLAPPING))))
        }
        (_, None) if is_held || age < quiet => Verdict::AddTo(last.id),
        _ => Verdict::Send(now),
    }
}

async fn history(incident: &Incident, channel_id: i64, since: Time, tx: &Transaction) -> Result<History> {
    let is_lateness = alert::Column::Event.eq(Event::Late);
    let earlier = alert::Entity::find()
        .filter(alert::Column::DocumentId.eq(incident.document_id))
        .filter(alert::Column::ChannelId.eq(channel_id))
        .filter(if incident.event == Event::Late { is_lateness } else { not(is_lateness) });
    let last: Option<Earlier> = earlier.clone().order_by_desc(alert::Column::Id).into_partial_model().one(tx).await?;
    let mut recent_outages = 0;
    if last.as_ref().is_some_and(|last| last.event == Event::Recovery || last.ended_at.is_some()) {
        let outages = earlier.filter(alert::Column::Event.ne(Event::Recovery));
        recent_outages = outages.filter(alert::Column::CreatedAt.gt(since)).count(tx).await?;
    }
    Ok(History { last, recent_outages })
}

/// Needs the dispatch lock.
pub(crate) async fn raise(incident: &Incident, config: &Config, tx: &Transaction) -> Result<()> {
    let quiet = config.settings.quiet_time();
    let now = Time::now();
    for channel in &config.channels {
        let is_within = incident.document_id == 0 || incident.path.is_within(&channel.folder);
        let is_wanted = incident.event == Event::NoDaemon || channel.events.0.contains(&incident.event);
        // A recovery that the channel does not hear of still withdraws a failure that is held back.
        if !is_within || !(is_wanted || incident.event == Event::Recovery) {
            continue;
        }
        let history = history(incident, channel.id, now.minus(quiet.min(FLAPPING)), tx).await?;
        match judge(incident, history, quiet, now) {
            Verdict::Withdraw(id) => _ = alert::Entity::delete_by_id(id).exec(tx).await?,
            Verdict::AddTo(id) => add_occurrence(id, incident, tx).await?,
            Verdict::Send(at) if is_wanted => {
                let row = alert::ActiveModel {
                    channel_id: Set(channel.id),
                    document_id: Set(incident.document_id),
                    run_id: Set(incident.run_id),
                    event: Set(incident.event),
                    detail: Set(incident.detail.clone()),
                    occurrences: Set(1),
                    attempts: Set(0),
                    created_at: Set(now),
                    send_at: Set(Some(at)),
                    ..Default::default()
                };
                insert_all(alert::Entity, vec![row], tx).await?;
            }
            Verdict::Send(_) | Verdict::Ignore => {}
        }
    }
    if incident.event == Event::Recovery && !config.channels.is_empty() {
        end_outage(incident.document_id, tx).await?;
    }
    Ok(())
}

async fn add_occurrence(alert_id: i64, incident: &Incident, tx: &Transaction) -> Result<()> {
    let mut update = alert::Entity::update_many()
        .col_expr(alert::Column::Occurrences, plus(alert::Column::Occurrences, 1))
        .filter(alert::Column::Id.eq(alert_id));
    if incident.run_id != 0 {
        update = update.col_expr(alert::Column::RunId, incident.run_id.into());
    }
    update.exec(tx).await?;
    Ok(())
}

/// From now on a failure of the document is news again, also to a channel that hears of no recovery.
pub(crate) async fn end_outage(document_id: i64, tx: &Transaction) -> Result<()> {
    alert::Entity::update_many()
        .set(alert::ActiveModel { ended_at: Set(Some(Time::now())), ..Default::default() })
        .filter(alert::Column::DocumentId.eq(document_id))
        .filter(alert::Column::EndedAt.is_null())
        .filter(alert::Column::Event.is_not_in([Event::Late, Event::Recovery]))
        .exec(tx)
        .await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: i64 = 60_000;
    const HOUR: Duration = Duration::from_secs(3600);

    fn sent(event: Event) -> Earlier {
        Earlier { id: 7, run_id: 1, event, attempts: 0, created_at: Time(0), send_at: None, ended_at: None }
    }

    fn incident(event: Event, run_id: i64) -> Incident {
        Incident { event, document_id: 1, path: RepoPath::root(), run_id, detail: String::new(), is_lasting: false }
    }

    fn after(last: Earlier, recent_outages: u64, incident: &Incident, minutes: i64) -> Verdict {
        judge(incident, History { last: Some(last), recent_outages }, HOUR, Time(minutes * MINUTE))
    }

    #[test]
    fn failures_are_grouped_until_the_quiet_time_is_over() {
        let failure = incident(Event::Failure, 2);
        assert_eq!(after(sent(Event::Failure), 0, &failure, 59), Verdict::AddTo(7));
        assert_eq!(after(sent(Event::Timeout), 0, &failure, 61), Verdict::Send(Time(61 * MINUTE)));
    }

    #[test]
    fn a_new_outage_is_news_although_no_recovery_was_sent() {
        let ended = Earlier { ended_at: Some(Time(MINUTE)), ..sent(Event::Failure) };
        assert_eq!(after(ended, 1, &incident(Event::Failure, 2), 2), Verdict::Send(Time(2 * MINUTE)));
    }

    #[test]
    fn a_job_that_flaps_is_held_back_and_not_forgotten() {
        let failure = incident(Event::Failure, 2);
        let recovery = incident(Event::Recovery, 3);
        assert_eq!(after(sent(Event::Recovery), 2, &failure, 1), Verdict::Send(Time(5 * MINUTE)));
        let held = Earlier { send_at: Some(Time(5 * MINUTE)), ..sent(Event::Failure) };
        assert_eq!(after(held, 0, &recovery, 2), Verdict::Withdraw(7));
        assert_eq!(after(sent(Event::Recovery), 0, &recovery, 9), Verdict::Ignore);
    }

    #[test]
    fn only_a_stall_that_lasts_is_told_of_again() {
        let late = incident(Event::Late, 1);
        let stall = Incident { is_lasting: true, ..incident(Event::Late, 1) };
        assert_eq!(after(sent(Event::Late), 0, &late, 90), Verdict::Ignore);
        assert_eq!(after(sent(Event::Late), 0, &stall, 30), Verdict::Ignore);
        assert_eq!(after(sent(Event::Late), 0, &stall, 90), Verdict::Send(Time(90 * MINUTE)));
    }
}
