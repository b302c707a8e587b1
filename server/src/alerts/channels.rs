//! Where alerts go, and the history of those that went.

use samovar_texts::Language;
use sea_orm::sea_query::Func;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::send::{self, Message};
use super::{Event, Events};
use crate::db::prelude::*;
use crate::entities::{alert, channel, document};
use crate::error::checked_name;
use crate::named::named;
use crate::secrets::{hide, keep};
use crate::settings::{check_url, refuse_taken_name};
use crate::subjects::Alerts;
use crate::{Error, RepoPath, Result, Server, Time};

named! {
    pub enum ChannelKind {
        Mail = "mail",
        Webhook = "webhook",
        DingTalk = "dingtalk",
        WeCom = "wecom",
        Feishu = "feishu",
        Slack = "slack",
    }
}

/// It is stored encrypted.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Receiver {
    pub kind: ChannelKind,
    /// The webhook, or for mail `smtps://user:password@host` or `smtp://host:587?tls=required`. Never shown again.
    pub url: String,
    /// What webhooks, DingTalk and Feishu are signed with. Never shown again.
    #[serde(default)]
    pub secret: String,
    /// For mail.
    #[serde(default)]
    pub from: String,
    #[serde(default)]
    pub to: Vec<String>,
    #[serde(default)]
    pub language: Language,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Channel {
    pub name: String,
    /// It hears of the jobs in and below this folder.
    #[serde(default = "RepoPath::root")]
    pub folder: RepoPath,
    pub events: Vec<Event>,
    pub receiver: Receiver,
    /// It must not exist yet: if its name is taken, the answer is 409.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
}

#[derive(Debug, Serialize, DerivePartialModel, ToSchema)]
#[sea_orm(entity = "alert::Entity")]
pub struct Alert {
    pub id: i64,
    #[sea_orm(from_expr = "channel::Column::Name")]
    pub channel: String,
    /// `/` for an alert about the daemons.
    #[sea_orm(from_expr = "coalesce(document::Column::Path, constant(RepoPath::root()))")]
    pub path: RepoPath,
    /// The latest of the runs that it stands for.
    #[sea_orm(from_expr = "run_if_any()")]
    pub run_id: Option<i64>,
    pub event: Event,
    pub detail: String,
    pub occurrences: i64,
    pub attempts: i64,
    pub created_at: Time,
    /// The next try, if there will be one.
    pub send_at: Option<Time>,
    pub sent_at: Option<Time>,
    /// Why the last try failed.
    pub error: Option<String>,
}

impl Alert {
    /// With the tables that its fields need.
    pub(super) fn select() -> Select<alert::Entity> {
        alert::Entity::find().inner_join(channel::Entity).left_join(document::Entity)
    }
}

fn run_if_any() -> Expr {
    Func::cust("NULLIF").args([alert::Column::RunId.into_expr(), constant(0)]).into()
}

impl Channel {
    fn check(&self) -> Result<()> {
        if !self.events.iter().any(|event| matches!(event, Event::Failure | Event::Timeout))
            && self.events != [Event::Late]
        {
            return Err(Error::invalid("events", "choose at least one; a recovery follows a failure or a time-out"));
        }
        match self.receiver.kind {
            ChannelKind::Mail => send::check_mail(&self.receiver),
            _ => check_url("url", &self.receiver.url, &["https", "http"]),
        }
    }
}

impl Server {
    pub(super) async fn receiver(&self, channel: &str) -> Result<Receiver> {
        let found = channel::Entity::find().filter(channel::Column::Name.eq(channel)).one(&self.db).await?;
        self.key.open_json(&found.ok_or_else(|| Error::Missing(channel.into()))?.content)
    }
}

impl Alerts {
    pub async fn channels(&self) -> Result<Vec<Channel>> {
        self.session.require_admin()?;
        let mut channels = Vec::new();
        for row in channel::Entity::find().order_by_asc(channel::Column::Name).all(&self.server.db).await? {
            let mut receiver: Receiver = self.server.key.open_json(&row.content)?;
            hide(&mut receiver.url);
            hide(&mut receiver.secret);
            channels.push(Channel { name: row.name, folder: row.folder, events: row.events.0, receiver, new: false });
        }
        Ok(channels)
    }

    /// Makes or replaces the channel of its name.
    pub async fn save_channel(&self, mut channel: Channel) -> Result<()> {
        self.session.require_admin()?;
        let name = checked_name("name", &channel.name)?;
        if let Ok(old) = self.server.receiver(name).await {
            keep(&mut channel.receiver.url, &old.url);
            keep(&mut channel.receiver.secret, &old.secret);
        }
        channel.events = Event::CHOICES.into_iter().filter(|event| channel.events.contains(event)).collect();
        channel.check()?;
        let row = channel::ActiveModel {
            name: Set(name.into()),
            folder: Set(channel.folder.clone()),
            events: Set(Events(channel.events.clone())),
            content: Set(self.server.key.seal_json(&channel.receiver)?),
            ..Default::default()
        };
        let tx = self.server.db.lock(Lock::Settings).await?;
        if channel.new {
            refuse_taken_name::<channel::Entity>(channel::Column::Name, name, &tx).await?;
        }
        let update = channel::Entity::update_many().set(row.clone()).filter(channel::Column::Name.eq(name));
        if update.exec(&tx).await?.rows_affected == 0 {
            insert_all(channel::Entity, vec![row], &tx).await?;
        }
        self.session.commit(tx, "channel.save", &channel.folder, name).await
    }

    pub async fn delete_channel(&self, name: &str) -> Result<()> {
        self.session.require_admin()?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        let found = channel::Entity::find().filter(channel::Column::Name.eq(name)).one(&tx).await?;
        let id = found.ok_or_else(|| Error::Missing(name.into()))?.id;
        alert::Entity::delete_many().filter(alert::Column::ChannelId.eq(id)).exec(&tx).await?;
        channel::Entity::delete_by_id(id).exec(&tx).await?;
        self.session.commit(tx, "channel.delete", &RepoPath::root(), name).await
    }

    /// Sends a message now, from this process.
    pub async fn test_channel(&self, name: &str) -> Result<()> {
        self.session.require_admin()?;
        let receiver = self.server.receiver(name).await?;
        send::take_turn(&receiver)?;
        send::send(&receiver, &Message::test(receiver.language)).await
    }

    /// The latest hundred, newest first.
    pub async fn alerts(&self) -> Result<Vec<Alert>> {
        self.session.require_admin()?;
        Ok(Alert::select()
            .order_by_desc(alert::Column::Id)
            .limit(100)
            .into_partial_model()
            .all(&self.server.db)
            .await?)
    }
}
