//! The daemon's turns, one at a time and without workers.

use serde_json::{Value, json};

use super::clock::Clock;
use super::pulse::Pulse;
use super::{Config, claim, plan, retention, settle};
use crate::Time;
use crate::alerts::Event;
use crate::db::prelude::*;
use crate::entities::{ending, run, schedule};
use crate::runs::{Cause, Commits, Run, Status};
use crate::schedules::FireOutcome;
use crate::settings::Settings;
use crate::testing::{MINUTE, Site, input};

impl Site {
    /// Settles, fires and claims, and returns the runs that would start.
    async fn dispatch(&self) -> Vec<Run> {
        let config = Config::load(&self.server).await.unwrap();
        let tx = self.server.db.lock(Lock::Dispatch).await.unwrap();
        settle::settle(&config, &tx).await.unwrap();
        plan::fire_due_schedules(&config, &tx).await.unwrap();
        let claimed = claim::claim("daemon", 10, i64::MAX, &config, &tx).await.unwrap();
        tx.commit().await.unwrap();
        claimed.into_iter().map(|claimed| claimed.run).collect()
    }

    async fn dispatched_ids(&self) -> Vec<i64> {
        self.dispatch().await.iter().map(|run| run.id).collect()
    }

    async fn end(&self, run_id: i64, status: Status) {
        let end = run::ActiveModel {
            status: Set(status),
            ended_at: Set(Some(Time::now())),
            commits: Set(Some(Commits::default())),
            ..Default::default()
        };
        run::update(run_id, end, &self.server.db).await.unwrap();
        insert_all(ending::Entity, vec![ending::Model { run_id, is_unsure: Flag(false) }], &self.server.db)
            .await
            .unwrap();
    }

    async fn set_rules(&self, job: &str, rules: Value) {
        self.admin.jobs().change_job(&input(json!({ "path": job, "rules": rules }))).await.unwrap();
    }

    async fn make_due(&self, schedule_id: i64, at: Time) {
        let due = schedule::ActiveModel { next_fire_at: Set(Some(at)), ..Default::default() };
        schedule::update(schedule_id, due, &self.server.db).await.unwrap();
    }
}

#[tokio::test]
async fn a_pool_admits_its_runs_by_priority() {
    let site = Site::new().await;
    site.admin.administration().save_pool(&input(json!({ "name": "夜间", "slots": 1 }))).await.unwrap();
    let mut ids = Vec::new();
    for (job, priority) in [("/low.kjb", 0), ("/high.kjb", 5)] {
        site.publish_job(job).await;
        site.set_rules(job, json!({ "pool": "夜间", "priority": priority })).await;
        ids.push(site.queue(job).await);
    }
    assert!(Pulse::read(&site.server.db).await.unwrap().first_in_queue.is_some());
    assert_eq!(site.dispatched_ids().await, [ids[1]]);
    assert!(site.dispatched_ids().await.is_empty());
    site.end(ids[1], Status::Succeeded).await;
    assert_eq!(Pulse::read(&site.server.db).await.unwrap().ended, Some(Flag(false)));
    assert_eq!(site.dispatched_ids().await, [ids[0]]);
}

#[tokio::test]
async fn a_fire_is_skipped_while_the_run_before_it_goes_on() {
    let site = Site::new().await;
    site.publish_job("/a.kjb").await;
    let schedules = site.admin.schedules();
    let id = schedules.add_schedule(input(json!({ "path": "/a.kjb", "every_seconds": 86_400 }))).await.unwrap();
    site.make_due(id, Time::now()).await;
    let first = site.dispatched_ids().await;
    tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    site.make_due(id, Time::now()).await;
    assert!(site.dispatched_ids().await.is_empty());
    let fires: Vec<_> = schedules.fires(id, 10).await.unwrap().iter().map(|fire| (fire.outcome, fire.run_id)).collect();
    assert_eq!(fires, [(FireOutcome::Overlapped, None), (FireOutcome::Ran, Some(first[0]))]);
}

#[tokio::test]
async fn a_failure_is_retried_and_then_told_and_counted() {
    let site = Site::new().await;
    site.publish_job("/a.kjb").await;
    site.set_rules("/a.kjb", json!({ "retries": 1, "retry_seconds": 0 })).await;
    let receiver = json!({ "kind": "webhook", "url": "http://127.0.0.1:9/" });
    let alerts = site.admin.alerts();
    alerts.save_channel(input(json!({ "name": "ops", "events": ["failure"], "receiver": receiver }))).await.unwrap();
    let first = site.queue("/a.kjb").await;
    site.dispatch().await;
    site.end(first, Status::Failed).await;
    let retry = site.dispatch().await.remove(0);
    assert_eq!((retry.cause, retry.attempt, retry.origin_id), (Cause::Retry, 2, Some(first)));
    assert_eq!(alerts.alerts().await.unwrap().len(), 0);
    site.end(retry.id, Status::Failed).await;
    assert!(site.dispatched_ids().await.is_empty());
    let told: Vec<_> = alerts.alerts().await.unwrap().iter().map(|alert| (alert.event, alert.run_id)).collect();
    assert_eq!(told, [(Event::Failure, Some(retry.id))]);
    let overview = site.admin.dashboard().overview().await.unwrap();
    assert_eq!((overview.totals.failing, overview.failures[0].run.id), (1, retry.id));
    assert_eq!(overview.hours.iter().map(|hour| hour.failed).sum::<i64>(), 2);
}

#[tokio::test]
async fn a_success_fires_the_job_that_follows() {
    let site = Site::new().await;
    site.publish_job("/a.kjb").await;
    site.publish_job("/b.kjb").await;
    site.admin.schedules().add_schedule(input(json!({ "path": "/b.kjb", "after": "/a.kjb" }))).await.unwrap();
    let first = site.queue("/a.kjb").await;
    site.dispatch().await;
    site.end(first, Status::Succeeded).await;
    let follower = site.dispatch().await.remove(0);
    assert_eq!((follower.path.as_str(), follower.cause), ("/b.kjb", Cause::After));
}

#[tokio::test]
async fn a_run_that_a_wrong_clock_queued_keeps_only_its_own_wait() {
    let site = Site::new().await;
    site.publish_job("/a.kjb").await;
    let id = site.queue("/a.kjb").await;
    let ahead = Time::now().plus(600 * MINUTE);
    let change = run::ActiveModel { queued_at: Set(ahead), not_before: Set(ahead.plus(MINUTE)), ..Default::default() };
    run::update(id, change, &site.server.db).await.unwrap();
    Clock::default().follow(&site.server.db).await.unwrap();
    let run = site.admin.runs().run(id).await.unwrap();
    assert!(run.queued_at <= Time::now());
    assert_eq!(run.not_before.since(run.queued_at), MINUTE);
}

#[tokio::test]
async fn old_runs_go_but_the_latest_stays() {
    let site = Site::new().await;
    site.publish_job("/a.kjb").await;
    let mut ids = Vec::new();
    for _ in 0..4 {
        let id = site.queue("/a.kjb").await;
        site.end(id, Status::Succeeded).await;
        ids.insert(0, id);
    }
    site.dispatch().await;
    let left_after = async |settings: Settings, now: Time| -> Vec<i64> {
        retention::sweep(&site.server.db, &settings, now).await.unwrap();
        site.admin.runs().runs(&input(json!({}))).await.unwrap().iter().map(|run| run.id).collect()
    };
    assert_eq!(left_after(Settings { keep_runs: 3, ..Settings::default() }, Time::now()).await, ids[..3]);
    assert_eq!(left_after(Settings::default(), Time::now().plus_seconds(31 * 86_400)).await, ids[..1]);
}
