//! Start and Stop, for one job or for many.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::consent::{Consent, Effect, Effects, Risk};
use crate::db::prelude::*;
use crate::entities::run;
use crate::named::named;
use crate::repository::{Stored, parse};
use crate::runs::{self, Params, Queued, unfinished_run};
use crate::schedules::{self, Checked, NewSchedule, Schedule};
use crate::subjects::Jobs;
use crate::{Error, RepoPath, Result, Role};

#[derive(Deserialize, ToSchema)]
pub struct Start {
    pub path: RepoPath,
    /// For its run, or for the timer of its Start entry.
    #[serde(default)]
    pub params: Params,
    /// Whether its drafts are published first. If it has some and this is not given, the answer is 409 and lists them.
    pub publish: Option<bool>,
    #[serde(default)]
    pub confirm: Consent,
}

#[derive(Deserialize, ToSchema)]
pub struct StartAll {
    pub paths: Vec<RepoPath>,
    /// Whether their drafts are published first. If they have some and this is not given, the answer is 409.
    pub publish: Option<bool>,
    #[serde(default)]
    pub confirm: Consent,
}

/// What became of several jobs.
#[derive(Debug, Default, Serialize, ToSchema)]
pub struct Switched {
    pub done: Vec<RepoPath>,
    pub skipped: Vec<(RepoPath, Skipped)>,
}

named! {
    /// Why one of several jobs was left as it is.
    pub enum Skipped {
        Missing = "missing",
        Running = "running",
        /// Another of them calls it, so it would run twice.
        Called = "called",
        /// Someone has turned its schedules off.
        TurnedOff = "turned-off",
    }
}

/// What Start does with one job.
enum Action {
    /// Turns on what Stop turned off, and makes the timers of the Start entry match.
    Schedule,
    /// Turns on schedules that someone has turned off, since it has no others.
    TurnOn(Risk),
    Run,
}

impl Action {
    fn of(schedules: &[Schedule], timers: &[NewSchedule]) -> Self {
        let has_own = schedules.iter().any(|schedule| !schedule.from_start_entry);
        if !has_own && timers.is_empty() {
            return Self::Run;
        }
        if schedules.is_empty() || schedules.iter().any(|it| it.enabled || it.was_on_at_stop == Some(true)) {
            return Self::Schedule;
        }
        let was_stopped = schedules.iter().any(|schedule| schedule.was_on_at_stop.is_some());
        Self::TurnOn(if was_stopped { Risk::Surprising } else { Risk::Expected })
    }
}

impl Jobs {
    /// Turns a job's schedules on, with one for a Start entry that repeats. A job without any runs now, unless it is
    /// running already, and its run's id is returned.
    pub async fn start_job(&self, Start { path, params, publish, confirm }: Start) -> Result<Option<i64>> {
        self.session.require(Role::Operator, &path)?;
        let document = self.server.runnable(&path).await?;
        let schedules = schedules::of_documents(vec![document.id], &self.server.db).await?;
        if !params.is_empty() && schedules.iter().any(|schedule| !schedule.from_start_entry) {
            return Err(Error::SchedulesHaveParameters(path.to_string()));
        }
        let mut effects = Effects::default();
        let timers = self.timers(&document, publish).await?;
        if let Action::TurnOn(risk) = Action::of(&schedules, &timers) {
            effects.add(risk, Effect::TurnsOn(path.clone()));
        }
        let drafts = self.drafts_to_start(std::slice::from_ref(&path), publish, &mut effects).await?;
        confirm.require(effects)?;
        self.session.repository().publish_exactly(&path, &drafts).await?;
        self.start(&document, timers, params).await
    }

    /// Starts those that are neither running, nor called by another of them, nor turned off on purpose.
    pub async fn start_jobs(&self, StartAll { paths, publish, confirm }: StartAll) -> Result<Switched> {
        let mut switched = Switched::default();
        let documents = self.chosen_jobs(&paths, &mut switched).await?;
        let called = self.session.repository().called_by(&paths).await?;
        let mut effects = Effects::default();
        let mut starts = Vec::new();
        for document in documents {
            let schedules = schedules::of_documents(vec![document.id], &self.server.db).await?;
            let timers = self.timers(&document, publish).await?;
            let action = Action::of(&schedules, &timers);
            let skipped = match action {
                Action::TurnOn(_) => Some(Skipped::TurnedOff),
                _ if schedules.is_empty() && called.contains(&document.path) => Some(Skipped::Called),
                Action::Run => unfinished_run(document.id, &self.server.db).await?.map(|_| Skipped::Running),
                Action::Schedule => None,
            };
            if let Some(why) = skipped {
                switched.skipped.push((document.path, why));
                continue;
            }
            if matches!(action, Action::Run) {
                effects.add(Risk::Expected, Effect::RunsNow(document.path.clone()));
            }
            switched.done.push(document.path.clone());
            starts.push((document, timers));
        }
        let drafts = self.drafts_to_start(&switched.done, publish, &mut effects).await?;
        confirm.require(effects)?;
        if let Some(first) = switched.done.first() {
            self.session.repository().publish_exactly(first, &drafts).await?;
        }
        for (document, timers) in starts {
            self.start(&document, timers, Params::default()).await?;
        }
        Ok(switched)
    }

    /// Ends the job's runs and turns its schedules off until the next start.
    pub async fn stop_job(&self, path: &RepoPath) -> Result<()> {
        self.session.require(Role::Operator, path)?;
        self.stop(&self.server.runnable(path).await?).await
    }

    pub async fn stop_jobs(&self, paths: &[RepoPath]) -> Result<Switched> {
        let mut switched = Switched::default();
        for document in self.chosen_jobs(paths, &mut switched).await? {
            self.stop(&document).await?;
            switched.done.push(document.path);
        }
        Ok(switched)
    }

    /// All rights are checked first, so that a refusal changes nothing.
    async fn chosen_jobs(&self, paths: &[RepoPath], switched: &mut Switched) -> Result<Vec<Stored>> {
        let mut documents: Vec<Stored> = Vec::new();
        for path in paths {
            self.session.require(Role::Operator, path)?;
            match self.server.runnable(path).await {
                Ok(document) if documents.iter().any(|known| known.id == document.id) => {}
                Ok(document) => documents.push(document),
                Err(Error::NoDocument(_)) => switched.skipped.push((path.clone(), Skipped::Missing)),
                Err(error) => return Err(error),
            }
        }
        Ok(documents)
    }

    async fn drafts_to_start(
        &self,
        paths: &[RepoPath],
        publish: Option<bool>,
        effects: &mut Effects,
    ) -> Result<Vec<Stored>> {
        if publish == Some(false) {
            return Ok(Vec::new());
        }
        let drafts = self.session.repository().drafts_needed_by(paths, effects).await?;
        for draft in drafts.iter().filter(|draft| publish.is_none() && draft.published_version.is_some()) {
            effects.add(Risk::Surprising, self.session.repository().publishing(draft).await?);
        }
        Ok(drafts)
    }

    /// Of the version that will run.
    async fn timers(&self, document: &Stored, publish: Option<bool>) -> Result<Vec<NewSchedule>> {
        let version = document.published_version.filter(|_| publish == Some(false)).unwrap_or(document.latest_version);
        let content = self.server.content_of(&document.path, document.id, version, &self.server.db).await?.readable();
        Ok(schedules::timers_of(&document.path, &parse(&document.path, &content)?))
    }

    async fn start(&self, document: &Stored, timers: Vec<NewSchedule>, params: Params) -> Result<Option<i64>> {
        let path = &document.path;
        let mut checked: Vec<Checked> = Vec::new();
        for timer in &timers {
            checked
                .push(self.session.schedules().checked(NewSchedule { params: params.clone(), ..timer.clone() }).await?);
        }
        let publication = self.session.repository().publish_first_versions(path).await?;
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        let schedules = schedules::of_documents(vec![document.id], &tx).await?;
        let action = Action::of(&schedules, &timers);
        let turns_all_on = matches!(action, Action::TurnOn(_));
        schedules::turn_on(document.id, schedules, checked, turns_all_on, &tx).await?;
        let mut run_id = None;
        if matches!(action, Action::Run) {
            run_id = unfinished_run(document.id, &tx).await?;
            if run_id.is_some() && !params.is_empty() {
                return Err(Error::AlreadyRunning(path.to_string()));
            }
            if run_id.is_none() {
                let run =
                    Queued { params, skips_timer: Flag(false), ..Queued::new(document.id, path.clone(), publication) };
                run_id = Some(self.session.runs().queue_by_hand(run, &tx).await?);
            }
        }
        self.session.commit(tx, "job.start", path, "").await?;
        Ok(run_id)
    }

    async fn stop(&self, document: &Stored) -> Result<()> {
        let tx = self.server.db.lock(Lock::Dispatch).await?;
        schedules::turn_off(vec![document.id], &tx).await?;
        runs::request_stop(all![run::Column::DocumentId.eq(document.id)], &tx).await?;
        self.session.commit(tx, "job.stop", &document.path, "").await
    }
}
