//! Which jobs run here with all that they call, and what stops the others. It reads the latest versions, and runs nothing.

mod facts;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use samovar_document::Element;
use samovar_runtime::{Finding, has_variable};
use samovar_texts::Language;
use serde::Serialize;
use utoipa::ToSchema;

use crate::named::named;
use crate::repository::origins::Origins;
use crate::repository::{Kind, SharedKind, Spellings, Stored};
use crate::subjects::Onboarding;
use crate::texts::warning_cause;
use crate::{Error, RepoPath, Result, Role};
use facts::Facts;
use walk::Contents;

/// Of the side files that steps and entries ask a preflight to read: stylesheets, variables and batch scripts.
const READ_EXTENSIONS: [&str; 5] = [".xsl", ".xslt", ".properties", ".bat", ".cmd"];

named! {
    #[derive(PartialOrd, Ord)]
    #[schema(as = ObstacleCause)]
    pub enum Cause {
        /// A type of step or job entry.
        Step = "step",
        Option = "option",
        /// A Java class or method that a script uses.
        Class = "class",
        /// A kind of database, or a setting of a connection.
        Driver = "driver",
        /// One that is defined nowhere.
        Connection = "connection",
        /// A called document that is missing, or a place that this machine cannot reach.
        Path = "path",
        /// Something in a called document that the reader may not see.
        Hidden = "hidden",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct Obstacle {
    pub cause: Cause,
    pub what: String,
    pub file: RepoPath,
    /// The step, entry or connection, where there is one.
    pub place: String,
}

/// A place where the result will not be Kettle's, unless that is asked for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct Departure {
    pub name: &'static str,
    /// The step or entry.
    pub place: String,
    /// The field or the option that meets it.
    pub detail: String,
    pub cause: &'static str,
    pub cause_zh: String,
}

impl Departure {
    pub(crate) fn new(place: &str, Finding { departure, detail }: &Finding) -> Self {
        Self {
            name: departure.name,
            place: place.into(),
            detail: detail.clone(),
            cause: departure.cause,
            cause_zh: warning_cause(departure.name, Language::Chinese),
        }
    }
}

/// From a worker. Its texts are the program's own, and are found by its name.
impl<'de> serde::Deserialize<'de> for Departure {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(serde::Deserialize)]
        struct Told {
            name: String,
            place: String,
            detail: String,
        }
        let Told { name, place, detail } = Told::deserialize(deserializer)?;
        let departure =
            samovar_runtime::values::Departure::named(&name).ok_or_else(|| serde::de::Error::custom(name))?;
        Ok(Self::new(&place, &Finding { departure, detail }))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ToSchema)]
pub struct DepartureInFile {
    pub file: RepoPath,
    #[serde(flatten)]
    pub departure: Departure,
}

/// A job, or a transformation that nothing calls.
#[derive(Debug, Serialize, ToSchema)]
pub struct JobReadiness {
    pub path: RepoPath,
    pub ready: bool,
    pub obstacles: BTreeSet<Obstacle>,
    /// Those that show without rows. They do not stop it.
    pub departures: BTreeSet<DepartureInFile>,
    /// The calls, files and encodings that could not be checked: only a run knows their variables, or they lead out of
    /// the repository.
    pub unfollowed: BTreeSet<String>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Blocker {
    pub cause: Cause,
    pub what: String,
    /// How many it stops.
    pub jobs: usize,
    /// How many of those nothing else stops.
    pub alone: usize,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Readiness {
    pub ready: usize,
    /// Those that stop the most jobs first.
    pub blockers: Vec<Blocker>,
    pub jobs: Vec<JobReadiness>,
}

fn rank(jobs: &[JobReadiness]) -> Vec<Blocker> {
    let mut counts: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for job in jobs {
        let distinct: BTreeSet<_> = job.obstacles.iter().map(|obstacle| (obstacle.cause, &obstacle.what)).collect();
        for key in &distinct {
            let (all, alone) = counts.entry(*key).or_default();
            *all += 1;
            if distinct.len() == 1 {
                *alone += 1;
            }
        }
    }
    let blockers =
        counts.into_iter().map(|((cause, what), (jobs, alone))| Blocker { cause, what: what.clone(), jobs, alone });
    let mut blockers: Vec<_> = blockers.collect();
    blockers.sort_by_key(|blocker| std::cmp::Reverse((blocker.jobs, blocker.alone)));
    blockers
}

impl Onboarding {
    /// Of what the user may see in `folder`.
    pub async fn readiness(&self, folder: &RepoPath) -> Result<Readiness> {
        let engine = self.server.engine.clone().with_processes(false);
        let shared = self.shared_connections().await?;
        let in_home = engine.home().shared_objects(None).map_err(Error::internal)?.unwrap_or_default();
        let digest = move |path: &RepoPath, document| Facts::of(path, document, &shared, &in_home, &engine);
        let documents = self.digest_documents(&RepoPath::root(), digest).await?;
        let known = self.server.known_variables().await?;
        let side_files = self.side_files().await?;
        let spellings = Spellings::of(documents.keys().chain(side_files.keys()));
        let contents = Contents { documents, side_files, spellings, origins: Origins::all(&self.server).await? };
        let documents = &contents.documents;
        let mut jobs = Vec::new();
        let mut called = HashSet::new();
        for path in documents.keys() {
            let (job, callees) = contents.walk(path, known.of_job(path));
            if path.is_within(folder) && self.session.may(Role::Viewer, path) {
                jobs.push(self.as_far_as_visible(job, &callees));
                called.extend(callees);
            }
        }
        jobs.retain(|job| {
            documents[&job.path].head.kind() == samovar_document::Kind::Job || !called.contains(&job.path)
        });
        Ok(Readiness { ready: jobs.iter().filter(|job| job.ready).count(), blockers: rank(&jobs), jobs })
    }

    fn as_far_as_visible(&self, mut job: JobReadiness, callees: &[RepoPath]) -> JobReadiness {
        let hidden =
            Obstacle { cause: Cause::Hidden, what: String::new(), file: job.path.clone(), place: String::new() };
        let shown =
            |obstacle: Obstacle| if self.session.may(Role::Viewer, &obstacle.file) { obstacle } else { hidden.clone() };
        job.obstacles = job.obstacles.into_iter().map(shown).collect();
        job.departures.retain(|found| self.session.may(Role::Viewer, &found.file));
        if !job.unfollowed.is_empty() && !callees.iter().all(|callee| self.session.may(Role::Viewer, callee)) {
            job.unfollowed = BTreeSet::from(["…".into()]);
        }
        job
    }

    async fn side_files(&self) -> Result<BTreeMap<RepoPath, Vec<u8>>> {
        let mut all = Stored::of_kind(Kind::File, &self.server.db).await?;
        all.retain(|file| READ_EXTENSIONS.iter().any(|end| file.path.name().to_lowercase().ends_with(end)));
        all.retain(|file| self.session.may(Role::Viewer, &file.path));
        Ok(self.server.latest_contents(&all).await?.into_iter().collect())
    }

    async fn shared_connections(&self) -> Result<BTreeMap<RepoPath, Element>> {
        let mut all = Stored::of_kind(Kind::Shared, &self.server.db).await?;
        all.retain(|stored| SharedKind::of(&stored.path) == Some(SharedKind::Connection));
        let parsed =
            |(path, xml): (RepoPath, Vec<u8>)| SharedKind::Connection.parse(&path, &xml).map(|root| (path, root));
        self.server.latest_contents(&all).await?.into_iter().map(parsed).collect()
    }
}
