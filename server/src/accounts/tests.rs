use serde_json::json;

use crate::db::prelude::*;
use crate::entities::schedule;
use crate::testing::{Site, input, path, texts};
use crate::{Error, RepoPath, Time};

#[tokio::test]
async fn every_list_is_narrowed_to_the_users_folders() {
    let site = Site::new().await;
    for job in ["/sales/a.kjb", "/sales2/b.kjb"] {
        site.publish_job(job).await;
        site.queue(job).await;
        site.admin.schedules().add_schedule(input(json!({ "path": job, "every_seconds": 60 }))).await.unwrap();
    }
    let viewer = site.user("viewer", "/sales").await;
    let own = ["/sales/a.kjb"];
    assert_eq!(texts(viewer.repository().documents().await.unwrap().iter().map(|file| &file.path)), own);
    assert_eq!(texts(viewer.repository().search("kjb").await.unwrap().iter().map(|hit| &hit.path)), own);
    assert_eq!(texts(&viewer.repository().folders_in(&RepoPath::root()).await.unwrap()), ["/sales"]);
    assert_eq!(texts(viewer.schedules().schedules(None).await.unwrap().iter().map(|it| &it.path)), own);
    for filter in [json!({}), json!({ "status": "queued" })] {
        assert_eq!(texts(viewer.runs().runs(&input(filter)).await.unwrap().iter().map(|run| &run.path)), own);
    }
    for filter in [json!({}), json!({ "state": "running" }), json!({ "state": "scheduled", "q": "KJB" })] {
        let list = viewer.jobs().jobs(&input(filter)).await.unwrap();
        assert_eq!(texts(list.jobs.iter().map(|job| &job.document.path)), own);
        assert_eq!((list.total, list.jobs[0].recent_runs.len()), (1, 1));
    }
    let totals = viewer.dashboard().totals().await.unwrap();
    assert_eq!((totals.queued, totals.schedules), (1, 1));
}

#[tokio::test]
async fn a_role_that_sees_nothing_gets_empty_lists() {
    let site = Site::new().await;
    site.publish_job("/a.kjb").await;
    site.queue("/a.kjb").await;
    let user = site.user("connect", "/").await;
    assert_eq!(user.repository().documents().await.unwrap(), []);
    assert_eq!(user.runs().runs(&input(json!({}))).await.unwrap().len(), 0);
    assert_eq!(user.dashboard().totals().await.unwrap().queued, 0);
}

#[tokio::test]
async fn the_overview_does_not_name_a_hidden_job_that_a_schedule_follows() {
    let site = Site::new().await;
    site.publish_job("/hr/pay.kjb").await;
    site.publish_job("/sales/a.kjb").await;
    let follower = input(json!({ "path": "/sales/a.kjb", "after": "/hr/pay.kjb" }));
    let id = site.admin.schedules().add_schedule(follower).await.unwrap();
    let due = schedule::ActiveModel { next_fire_at: Set(Some(Time::now())), ..Default::default() };
    schedule::update(id, due, &site.server.db).await.unwrap();
    let overview = site.user("viewer", "/sales").await.dashboard().overview().await.unwrap();
    assert_eq!(overview.next[0].after, Some(RepoPath::hidden()));
    assert_eq!(site.admin.dashboard().overview().await.unwrap().next[0].after, Some(path("/hr/pay.kjb")));
}

#[tokio::test]
async fn the_last_administrator_stays_until_a_group_has_another() {
    let site = Site::new().await;
    let accounts = site.admin.accounts();
    let disable = || input(json!({ "name": "admin", "disabled": true }));
    assert!(matches!(accounts.save_user(&disable(), false).await, Err(Error::LastAdmin)));
    accounts
        .save_user(&input(json!({ "name": "梅", "password": "long enough", "groups": ["ops"] })), true)
        .await
        .unwrap();
    let grant = json!({ "holder_kind": "group", "holder": "ops", "path": "/", "role": "admin" });
    let id = accounts.grant(&input(grant)).await.unwrap();
    accounts.save_user(&disable(), false).await.unwrap();
    assert!(matches!(accounts.revoke(id).await, Err(Error::LastAdmin)));
}
