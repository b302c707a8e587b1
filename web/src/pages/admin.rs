//! Users and grants, alert channels, the audit and the settings.

use askama::Template;
use samovar_server::Role;
use samovar_server::accounts::{self, AuditFilter, Change, Grant, Ldap, OpenId, Source};
use samovar_server::alerts::{Alert, Channel, ChannelKind, Event};
use samovar_server::settings::{Pool, Settings};
use samovar_server::subjects::{Accounts, Administration, Alerts, Audit};

use super::{Caller, Editing, Query, Ui, or_empty, render};
use crate::failure::Reply;

#[derive(Template)]
#[template(path = "users.html")]
struct UsersPage {
    ui: Ui,
    users: Vec<accounts::User>,
    grants: Vec<Grant>,
    edit: Option<String>,
}

impl UsersPage {
    fn edited(&self) -> Option<&accounts::User> {
        self.users.iter().find(|user| Some(&user.name) == self.edit.as_ref())
    }
}

pub(super) async fn users(
    Caller(accounts): Caller<Accounts>,
    ui: Ui,
    Query(Editing { edit }): Query<Editing>,
) -> Reply {
    let users = if ui.is_admin() { accounts.users().await? } else { Vec::new() };
    render(UsersPage { ui, users, grants: accounts.grants().await?, edit })
}

#[derive(Template)]
#[template(path = "alerts.html")]
struct AlertsPage {
    ui: Ui,
    channels: Vec<Channel>,
    alerts: Vec<Alert>,
    edit: Option<String>,
}

impl AlertsPage {
    fn edited(&self) -> Option<&Channel> {
        self.channels.iter().find(|channel| Some(&channel.name) == self.edit.as_ref())
    }

    /// The edited channel's value for one of the form's fields.
    fn value(&self, field: &str) -> String {
        let Some(Channel { folder, receiver, .. }) = self.edited() else { return String::new() };
        match field {
            "folder" => folder.to_string(),
            "kind" => receiver.kind.as_str().into(),
            "language" => receiver.language.tag().into(),
            "url" => receiver.url.clone(),
            "secret" => receiver.secret.clone(),
            "from" => receiver.from.clone(),
            _ => receiver.to.join(", "),
        }
    }

    fn hears(&self, event: &Event) -> bool {
        self.edited().is_none_or(|channel| channel.events.contains(event))
    }
}

pub(super) async fn alerts(Caller(alerts): Caller<Alerts>, ui: Ui, Query(Editing { edit }): Query<Editing>) -> Reply {
    render(AlertsPage { ui, channels: alerts.channels().await?, alerts: alerts.alerts().await?, edit })
}

#[derive(Template)]
#[template(path = "audit.html")]
struct AuditPage {
    ui: Ui,
    filter: AuditFilter,
    changes: Vec<Change>,
}

pub(super) async fn audit(Caller(audit): Caller<Audit>, ui: Ui, Query(filter): Query<AuditFilter>) -> Reply {
    render(AuditPage { ui, changes: audit.changes(&filter).await?, filter })
}

#[derive(Template)]
#[template(path = "settings.html")]
struct SettingsPage {
    ui: Ui,
    settings: Settings,
    pools: Vec<Pool>,
    ldap: Ldap,
    openid: OpenId,
    edit: Option<String>,
    /// Why jobs have no sandbox, where they have none.
    exposures: std::collections::BTreeSet<String>,
}

impl SettingsPage {
    fn edited_pool(&self) -> Option<&Pool> {
        self.pools.iter().find(|pool| Some(&pool.name) == self.edit.as_ref())
    }
}

pub(super) async fn settings(
    Caller(administration): Caller<Administration>,
    Caller(accounts): Caller<Accounts>,
    ui: Ui,
    Query(Editing { edit }): Query<Editing>,
) -> Reply {
    let (settings, pools, providers) =
        tokio::try_join!(administration.settings(), administration.pools(), accounts.providers())?;
    render(SettingsPage {
        ui,
        settings,
        pools,
        edit,
        ldap: providers.ldap.unwrap_or_default(),
        openid: providers.openid.unwrap_or_default(),
        exposures: administration.exposures().await?,
    })
}
