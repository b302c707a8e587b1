//! Delivers the alerts that are due, again and again until they arrive.

use std::time::Duration;

use sea_orm::sea_query::Query;

use super::send::{self, Message};
use super::watchdog::{DaemonWatch, notice_late_runs};
use super::{Alert, Event};
use crate::db::prelude::*;
use crate::entities::{alert, channel};
use crate::settings::Settings;
use crate::{Result, Server, Time};

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// The waits double from two seconds, so this is about four and a half hours.
const MAX_ATTEMPTS: i64 = 14;
/// How long other daemons leave an alert to the one that is sending it.
const SENDING_SECONDS: i64 = 60;
/// How long an alert waits when its robot has had its fill.
const TURN_SECONDS: i64 = 60;

/// An alert waits for the earlier ones about its job, or a recovery could overtake its failure.
fn is_next() -> Expr {
    let earlier = |column: alert::Column| Expr::col(("earlier", column));
    let mut unsent = Query::select();
    unsent.expr(constant(1)).from_as(alert::Entity, "earlier").cond_where(all![
        same(earlier(alert::Column::DocumentId), alert::Column::DocumentId),
        same(earlier(alert::Column::ChannelId), alert::Column::ChannelId),
        greater(alert::Column::Id, earlier(alert::Column::Id)),
        sea_orm::ExprTrait::is_not_null(earlier(alert::Column::SendAt)),
        not(same(earlier(alert::Column::Event), constant(Event::Late))),
        alert::Column::Event.ne(Event::Late)
    ]);
    not(Expr::exists(unsent))
}

impl Server {
    /// For a process that has no daemon: it alerts when no other has one, and delivers alerts for as long as that lasts.
    pub async fn watch_daemons(self) {
        look_for_ever(self, false).await;
    }
}

pub(crate) async fn deliver_for_ever(server: Server) {
    look_for_ever(server, true).await;
}

/// A daemon's main loop reports an absent repository.
async fn look_for_ever(server: Server, is_daemon: bool) {
    let mut daemons = DaemonWatch::default();
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        if let Err(error) = look(&server, &mut daemons, is_daemon).await {
            daemons.reset();
            tracing::debug!("alerts wait: {error}");
        }
    }
}

async fn look(server: &Server, daemons: &mut DaemonWatch, is_daemon: bool) -> Result<()> {
    if !channel::Entity::find().exists(&server.db).await? {
        daemons.reset();
        return Ok(());
    }
    let settings = Settings::load(&server.db).await?;
    let is_alone = daemons.look(server, &settings).await?;
    if is_daemon {
        notice_late_runs(server, &settings).await?;
    } else if !is_alone {
        return Ok(());
    }
    let due = Alert::select()
        .filter(alert::Column::SendAt.lte(Time::now()))
        .filter(is_next())
        .order_by_asc(alert::Column::SendAt)
        .order_by_asc(alert::Column::Id)
        .limit(20);
    for alert in due.into_partial_model::<Alert>().all(&server.db).await? {
        let sending = alert::ActiveModel {
            attempts: Set(alert.attempts + 1),
            send_at: Set(Some(Time::now().plus_seconds(SENDING_SECONDS))),
            ..Default::default()
        };
        let claim = alert::Entity::update_many()
            .set(sending)
            .filter(alert::Column::Id.eq(alert.id))
            .filter(alert::Column::Attempts.eq(alert.attempts));
        if claim.exec(&server.db).await?.rows_affected == 1 {
            tokio::spawn(deliver(server.clone(), alert, settings.public_url.clone()));
        }
    }
    Ok(())
}

async fn deliver(server: Server, alert: Alert, public_url: String) -> Result<()> {
    let receiver = server.receiver(&alert.channel).await;
    let mut change = alert::ActiveModel::default();
    if let Ok(Err(busy)) = receiver.as_ref().map(send::take_turn) {
        // Waiting for its turn is no attempt, or the last alerts of a burst would run out of them.
        change.attempts = Set(alert.attempts);
        change.send_at = Set(Some(Time::now().plus_seconds(TURN_SECONDS)));
        change.error = Set(Some(busy.to_string()));
        return alert::update(alert.id, change, &server.db).await;
    }
    let sent = match receiver {
        Ok(receiver) => send::send(&receiver, &Message::of(&alert, receiver.language, &public_url)).await,
        Err(error) => Err(error),
    };
    match sent {
        Ok(()) => {
            change.send_at = Set(None);
            change.error = Set(None);
            change.sent_at = Set(Some(Time::now()));
        }
        Err(error) => {
            tracing::warn!("an alert for the channel {} did not arrive: {error}", alert.channel);
            let has_attempts_left = alert.attempts + 1 < MAX_ATTEMPTS;
            change.send_at = Set(has_attempts_left.then(|| Time::now().plus_seconds(2 << alert.attempts)));
            change.error = Set(Some(error.to_string()));
        }
    }
    alert::update(alert.id, change, &server.db).await
}
