//! A job's rules, tags and object id.

use std::collections::BTreeSet;

use samovar_runtime::values::Departure;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::db::prelude::*;
use crate::entities::{document, pool};
use crate::error::{checked_name, within};
use crate::repository::{Stored, object_key};
use crate::runs::Target;
use crate::subjects::Jobs;
use crate::{Error, RepoPath, Result, Role};

const MAX_RETRY_SECONDS: i64 = 86_400;
const MAX_USED_FOLDERS: i64 = 20;

/// How every run of a job is treated, whatever started it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, DeriveValueType, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[sea_orm(value_type = "String", from_str = "serde_json::from_str", to_str = "to_json")]
pub struct Rules {
    /// How often a run that failed or was interrupted is tried again.
    pub retries: i64,
    /// The wait before the first retry.
    pub retry_seconds: i64,
    /// Each further wait is this many times the last, up to a day.
    pub backoff: i64,
    /// Running it twice does no harm, so it is also retried when that adds committed rows again.
    pub repeatable: bool,
    /// A run that takes longer is stopped, and has failed.
    pub timeout_seconds: Option<i64>,
    /// Of the runs that wait, those with the highest start first.
    pub priority: i64,
    pub pool: Option<String>,
    /// Has no effect: every run has a process of its own.
    pub isolated: bool,
    /// Other folders whose files its programs may read and write. Only an editor of a folder can add it.
    pub uses: Vec<RepoPath>,
    /// Where it runs, unless a schedule or the request for a run says otherwise.
    pub target: Target,
    /// The departures in which it gives Kettle's result, beside those in `SAMOVAR_AS_KETTLE`: names, or `all`.
    pub as_kettle: Vec<String>,
    /// It accepts no departure from Kettle, and fails on a note.
    pub strict: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            retries: 0,
            retry_seconds: 60,
            backoff: 2,
            repeatable: false,
            timeout_seconds: None,
            priority: 0,
            pool: None,
            isolated: false,
            uses: Vec::new(),
            target: Target::Daemon,
            as_kettle: Vec::new(),
            strict: false,
        }
    }
}

impl Rules {
    /// The wait after the failure of this attempt, unless it was the last.
    pub(crate) fn retry_delay(&self, attempt: i64) -> Option<i64> {
        let delay = self.retry_seconds.saturating_mul(self.backoff.saturating_pow(attempt as u32 - 1));
        (attempt <= self.retries).then_some(delay.min(MAX_RETRY_SECONDS))
    }

    pub fn accepts(&self, departure: &str) -> bool {
        self.as_kettle.iter().any(|name| name == "all" || name.eq_ignore_ascii_case(departure))
    }

    fn check(&self) -> Result<()> {
        within("retries", self.retries, 0..=100)?;
        within("retry_seconds", self.retry_seconds, 0..=MAX_RETRY_SECONDS)?;
        within("backoff", self.backoff, 1..=10)?;
        within("timeout_seconds", self.timeout_seconds.unwrap_or(1), 1..=366 * 86_400)?;
        within("as_kettle", self.as_kettle.len() as i64, 0..=Departure::all().count() as i64)?;
        if let Some(name) = self.as_kettle.iter().find(|name| *name != "all" && Departure::named(name).is_none()) {
            return Err(Error::NoDeparture(name.clone()));
        }
        within("uses", self.uses.len() as i64, 0..=MAX_USED_FOLDERS)?;
        within("priority", self.priority, -1000..=1000)
    }
}

/// What is not given stays as it is.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobChange {
    pub path: RepoPath,
    pub rules: Option<Rules>,
    pub tags: Option<Vec<String>>,
    /// The id that it had in Kettle's repository, for callers that name it by that. Empty for none.
    pub object_id: Option<String>,
}

/// A job's wish for Kettle's result in one departure.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Acceptance {
    pub path: RepoPath,
    /// Its name, such as a failed run's `departure`.
    pub departure: String,
}

fn join_tags(tags: &[String]) -> Result<String> {
    let tags = tags.iter().flat_map(|tag| tag.split([',', '，'])).map(|tag| checked_name("tags", tag));
    let joined: String = tags.collect::<Result<BTreeSet<_>>>()?.into_iter().flat_map(|tag| [",", tag]).collect();
    if joined.chars().count() < 1000 { Ok(joined + ",") } else { Err(Error::invalid("tags", "there are too many")) }
}

impl Jobs {
    /// Rules and tags are an operator's to set; the object id changes what documents call, so it is an editor's.
    pub async fn change_job(&self, JobChange { path, rules, tags, object_id }: &JobChange) -> Result<()> {
        if object_id.is_some() {
            self.session.require(Role::Editor, path)?;
        }
        if rules.is_some() || tags.is_some() || object_id.is_none() {
            self.session.require(Role::Operator, path)?;
        }
        let document = self.server.runnable(path).await?;
        let tx = self.server.db.lock(Lock::Settings).await?;
        if let Some(rules) = rules {
            let known = document::Entity::find_by_id(document.id).require_one(&tx).await?.rules;
            for folder in rules.uses.iter().filter(|folder| !known.uses.contains(folder)) {
                self.session.require(Role::Editor, folder)?;
            }
            set_rules(document.id, rules, &tx).await?;
        }
        if let Some(tags) = tags {
            let change = document::ActiveModel { tags: Set(join_tags(tags)?), ..Default::default() };
            document::update(vec![document.id], change, &tx).await?;
        }
        if let Some(id) = object_id {
            set_object_id(&document, id, &tx).await?;
        }
        let detail = serde_json::json!({ "rules": rules, "tags": tags, "object_id": object_id });
        self.session.commit(tx, "job.change", path, detail.to_string()).await
    }

    /// Adds to the departures that the job's rules accept. It changes no other rule, whoever has just saved them.
    pub async fn accept_departure(&self, Acceptance { path, departure }: &Acceptance) -> Result<()> {
        self.session.require(Role::Operator, path)?;
        let name = Departure::named(departure).ok_or_else(|| Error::NoDeparture(departure.clone()))?.name;
        let id = self.server.runnable(path).await?.id;
        let tx = self.server.db.lock(Lock::Settings).await?;
        let mut rules = document::Entity::find_by_id(id).require_one(&tx).await?.rules;
        if rules.strict || self.server.engine.is_strict() {
            return Err(Error::Strict(path.to_string()));
        }
        if rules.accepts(name) {
            return Ok(());
        }
        rules.as_kettle.push(name.into());
        set_rules(id, &rules, &tx).await?;
        self.session.commit(tx, "job.accept", path, name).await
    }

    /// The rules of the document at `path`; the default ones if there is none.
    pub async fn rules(&self, path: &RepoPath) -> Result<Rules> {
        self.session.require(Role::Viewer, path)?;
        let document = document::live().filter(document::Column::Path.eq(path));
        Ok(document.values_of(document::Column::Rules).one(&self.server.db).await?.unwrap_or_default())
    }
}

async fn set_rules(id: i64, rules: &Rules, tx: &Transaction) -> Result<()> {
    rules.check()?;
    let mut pool_id = None;
    if let Some(name) = &rules.pool {
        let pool = pool::Entity::find().filter(pool::Column::Name.eq(name)).one(tx).await?;
        pool_id = Some(pool.ok_or_else(|| Error::Missing(name.clone()))?.id);
    }
    let change = document::ActiveModel {
        rules: Set(rules.clone()),
        priority: Set(rules.priority),
        pool_id: Set(pool_id),
        ..Default::default()
    };
    document::update(vec![id], change, tx).await
}

async fn set_object_id(document: &Stored, id: &str, tx: &Transaction) -> Result<()> {
    let kind = samovar_document::Kind::of_file(document.path.name());
    let key = kind.filter(|_| !id.is_empty()).map(|kind| object_key(kind, id));
    if let Some(key) = &key {
        let others =
            document::live().filter(document::Column::ObjectId.eq(key)).filter(document::Column::Id.ne(document.id));
        if others.exists(tx).await? {
            return Err(Error::Exists(format!("object {id}")));
        }
    }
    let change = document::ActiveModel { object_id: Set(key), ..Default::default() };
    document::update(vec![document.id], change, tx).await
}
