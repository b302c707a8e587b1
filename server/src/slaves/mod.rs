//! Slave servers. Each is a shared object, with the result of its latest check and the runs that it has.

mod agreement;
mod checks;
mod trust;

use std::collections::{BTreeMap, BTreeSet};

pub use checks::Check;
pub(crate) use checks::{Loads, Share, check_for_ever};
use samovar_carte::server::Registration;
use samovar_document::Element;
use serde::Serialize;
pub use trust::TrustedNetworks;
pub(crate) use trust::gather_plain_hosts;
use utoipa::ToSchema;

use crate::accounts::record_change;
use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::{run, slave_check};
use crate::repository::{SharedKind, SharedObject, find};
use crate::runs::{Run, Target};
use crate::subjects::Slaves;
use crate::{Error, RepoPath, Result, Role};

#[derive(Debug, Serialize, ToSchema)]
pub struct Slave {
    #[serde(flatten)]
    pub object: SharedObject,
    pub groups: Vec<String>,
    /// False for one that came by an import or as text. It is not contacted until it is tested or gets a run.
    pub agreed: bool,
    /// None until a daemon has looked.
    pub check: Option<Check>,
    /// Those of this repository that are under way there.
    pub runs: Vec<Run>,
}

/// The names in a `<group>` tag.
pub(crate) fn groups(text: &str) -> impl Iterator<Item = &str> {
    text.split([',', '，']).map(str::trim).filter(|name| !name.is_empty())
}

impl Slaves {
    pub async fn slaves(&self) -> Result<Vec<Slave>> {
        let checks = slave_check::Entity::find().all(&self.server.db).await?;
        let mut checks: BTreeMap<RepoPath, Check> = checks.into_iter().map(|row| (row.path, row.report)).collect();
        let away = self.session.few_runs(run::is_under_way()).filter(run::Column::Place.is_not_null());
        let away = Run::all(away.order_by_desc(run::Column::Id), &self.server.db).await?;
        let agreed = self.server.agreed_slaves().await?;
        let slave = |object: SharedObject| {
            let is_agreed = agreed.iter().any(|file| file.path == object.path);
            let is_there =
                |run: &&Run| run.place.iter().flat_map(|it| it.split(", ")).any(|name| name == object.path.stem());
            Slave {
                groups: groups(object.fields.get("group").map_or("", String::as_str)).map(String::from).collect(),
                agreed: is_agreed,
                check: checks.remove(&object.path).filter(|_| is_agreed),
                runs: away.iter().filter(is_there).cloned().collect(),
                object,
            }
        };
        let objects = self.session.shared_objects().shared_objects().await?.into_iter();
        Ok(objects.filter(|object| object.kind == SharedKind::SlaveServer).map(slave).collect())
    }

    /// Where the document at `path` can be sent.
    pub async fn targets(&self, path: &RepoPath) -> Result<Vec<Target>> {
        let mut slaves = self.session.shared_objects().shared_objects().await?;
        slaves.retain(|object| SharedKind::SlaveServer.reaches(&object.path, path));
        let groups: BTreeSet<&str> =
            slaves.iter().filter_map(|it| it.fields.get("group")).flat_map(|it| groups(it)).collect();
        let mut targets = vec![Target::Daemon, Target::Auto];
        targets.extend(path.name().ends_with(".ktr").then_some(Target::Cluster));
        targets.extend(groups.into_iter().map(|name| Target::Group(name.into())));
        targets.extend(slaves.iter().map(|slave| Target::Slave(slave.path.stem().into())));
        targets.push(Target::Spark);
        Ok(targets)
    }

    /// Asks it now, and keeps the answer. Daemons then go on checking it.
    pub async fn check_slave(&self, path: &RepoPath, confirm: &Consent) -> Result<Check> {
        if !self.session.may(Role::Editor, path) {
            self.session.require(Role::Operator, path)?;
        }
        if SharedKind::of(path) != Some(SharedKind::SlaveServer) {
            return Err(Error::invalid("path", "it must end in .ksl"));
        }
        let file = find(path, &self.server.db).await?;
        if self.server.agreed_slaves().await?.iter().all(|agreed| agreed.id != file.id) {
            let slave = checks::definition(&self.server, &file).await?;
            let address = format!("{}:{}", slave.text_at("hostname"), slave.text_at("port"));
            let mut effects = Effects::default();
            effects.add(Risk::Expected, Effect::ContactsSlave(address));
            confirm.require(effects)?;
            self.server.agree_to_contact(file.id, file.latest_version).await?;
            record_change(
                self.session.name(),
                "slave.agree",
                path,
                format!("v{}", file.latest_version),
                &self.server.db,
            )
            .await?;
        }
        checks::check(&self.server, &file, &Loads::default()).await
    }

    /// A slave reports again and again, which changes only what it tells anew: an administrator's edits stay.
    pub async fn register_slave(&self, report: &Registration) -> Result<RepoPath> {
        self.session.require_admin()?;
        let Registration { server, own_name, group } = report;
        let name = if own_name.is_empty() { &server.name } else { own_name };
        let path = RepoPath::new(&format!("/{}.ksl", name.replace(['/', '\\', ':'], "_")))?;
        let path = self.server.shared_namesake(&path).await?.unwrap_or(path);
        let known =
            self.session.shared_objects().shared_objects().await?.into_iter().find(|object| object.path == path);
        let stored = match known {
            Some(_) => SharedKind::SlaveServer.parse(&path, &self.server.bytes_at(&path, None).await?)?,
            None => Element::default(),
        };
        let password = samovar_runtime::encrypt_password(&server.password);
        let summary = format!("{}:{} {group}", server.host, server.port);
        let mut told = Vec::new();
        if stored.text_at("reported") != summary {
            told.extend([("hostname", &server.host), ("port", &server.port), ("group", group), ("reported", &summary)]);
        }
        if known.is_none() || report.has_own_login() {
            told.extend([("username", &server.user), ("password", &password)]);
        }
        let news = told.into_iter().filter(|(tag, value)| !value.is_empty() && stored.text_at(tag) != *value);
        let fields: BTreeMap<String, String> = news.map(|(tag, value)| (tag.into(), value.clone())).collect();
        if !fields.is_empty() {
            self.session
                .shared_objects()
                .save_shared(path.clone(), known.map_or(0, |object| object.version), &fields, &Default::default())
                .await?;
        }
        Ok(path)
    }

    /// For the Carte endpoints that do not go through the repository. Those that begin or end work are audited.
    pub async fn admit_to_carte(&self, endpoint: &str) -> Result<()> {
        self.session.require_admin()?;
        if ["start", "stop"].iter().any(|verb| endpoint.starts_with(verb)) {
            record_change(self.session.name(), "carte", &RepoPath::root(), endpoint.to_owned(), &self.server.db)
                .await?;
        }
        Ok(())
    }
}
