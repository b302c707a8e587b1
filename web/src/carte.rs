//! Carte's endpoints over this server's repository and accounts.
//!
//! What is started by its name is a run like any other, under the caller's rights. A posted document is code that the
//! repository has never seen, so those endpoints, and those of a cluster's master, are for administrators.

use std::net::SocketAddr;
use std::time::Duration;

use axum::extract::{ConnectInfo, Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use samovar_carte::protocol::{Phase, Status, StepStatus, words};
use samovar_carte::repositories::with_extension;
use samovar_carte::server::{Call, Carte, Registration, Reply};
use samovar_runtime::document::Kind;
use samovar_runtime::{Counts, Outcome};
use samovar_server::consent::Consent;
use samovar_server::jobs::JobFilter;
use samovar_server::runs::{self, NewRun, Run, RunFilter, RunOptions, StepProgress};
use samovar_server::{Anonymous, Error, RepoPath, Result, Session};

use crate::failure::Failure;

const LOOK_EVERY: Duration = Duration::from_millis(100);

pub(crate) fn endpoints(carte: Carte) -> MethodRouter<Anonymous> {
    any(
        async move |State(anonymous): State<Anonymous>,
                    ConnectInfo(client): ConnectInfo<SocketAddr>,
                    request: Request| {
            let (name, password) =
                Call::login(request.headers()).ok_or_else(|| refusal(Error::NotLoggedIn).into_response())?;
            let session = anonymous
                .authenticate_once(&name, &password, client.ip())
                .await
                .map_err(|it| refusal(it).into_response())?;
            let call = Call::read(request).await?;
            let typed = Vec::from_iter(named_path(&call).ok());
            let caller = session.clone();
            // A start goes on to its end although its caller hangs up.
            let answered = tokio::spawn(async move { answer(call, &session, &carte).await }).await;
            Ok::<_, Response>(match answered.unwrap_or_else(|panic| Err(Error::Internal(panic.to_string()))) {
                Ok(reply) => reply,
                Err(error) => refusal(Failure::for_reader(Failure::from(error), &caller, &typed).await),
            })
        },
    )
}

fn refusal(failure: impl Into<Failure>) -> Reply {
    let failure = failure.into();
    Reply::refusal(failure.status(), &failure.to_string())
}

fn kind_of(call: &Call) -> Kind {
    if call.endpoint.to_lowercase().contains("job") { Kind::Job } else { Kind::Transformation }
}

/// The document that a start names.
fn named_path(call: &Call) -> Result<RepoPath> {
    let kind = kind_of(call);
    RepoPath::new(&with_extension(kind, call.get(words(kind).short)))
}

async fn answer(call: Call, session: &Session, carte: &Carte) -> Result<Reply> {
    let kind = kind_of(&call);
    match call.endpoint.as_str() {
        "status" => {
            let listed: Vec<Status> =
                session.runs().runs(&RunFilter::default()).await?.iter().rev().map(brief).collect();
            return Ok(if session.is_admin() { carte.status(&call, listed) } else { carte.status_of(&call, &listed) });
        }
        "executeTrans" => return to_the_end(start(&call, session).await?, session).await,
        "executeJob" | "runJob" | "runTrans" => {
            let id = start(&call, session).await?;
            return Ok(call.accept(format_args!("{} started", words(kind).title), &id.to_string()));
        }
        "transStatus" | "jobStatus" | "stopTrans" | "stopJob" | "pauseTrans" | "pauseJob" | "removeTrans"
        | "removeJob" => match find(kind, &call, session).await? {
            Some(run) => return about_a_run(&run, &call, session).await,
            None if !session.is_admin() => return Err(Error::Missing(format!("a run of [{}]", call.get("name")))),
            None => {}
        },
        "registerSlave" => {
            let registration = Registration::read(&call.body)
                .map_err(|error| Error::Invalid { field: "the body", cause: error.to_string() });
            session.require_admin()?;
            session.slaves().register_slave(&registration?).await?;
        }
        "stopCarte" => {
            return Ok(Reply::refusal(StatusCode::FORBIDDEN, "this server also schedules; stop its service instead"));
        }
        _ => {}
    }
    session.slaves().admit_to_carte(&call.endpoint).await?;
    Ok(carte.answer_apart(move |carte| carte.answer(&call)).await)
}

async fn start(call: &Call, session: &Session) -> Result<i64> {
    let path = named_path(call)?;
    let values = call.other_pairs().map(|(name, value)| (name, value.into())).collect();
    let params = Some(values).try_into().map_err(|cause| Error::Invalid { field: "a parameter", cause })?;
    let options = RunOptions { level: call.get("level").parse().unwrap_or_default(), ..RunOptions::default() };
    session.runs().start_run(NewRun { path, params, now: false, options, confirm: Consent::default() }).await
}

async fn to_the_end(id: i64, session: &Session) -> Result<Reply> {
    loop {
        let Run { status, error, .. } = session.runs().run(id).await?;
        match status {
            runs::Status::Succeeded => return Ok(Reply::new("text/plain", Vec::new())),
            _ if status.is_unfinished() => tokio::time::sleep(LOOK_EVERY).await,
            _ => {
                return Ok(Reply::refusal(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    &error.unwrap_or(format!("run {id} was stopped")),
                ));
            }
        }
    }
}

/// A run's id is a number, and that of a posted object is not.
async fn find(kind: Kind, call: &Call, session: &Session) -> Result<Option<Run>> {
    let id = call.get("id");
    let name = call.get("name");
    if !id.is_empty() {
        return if let Ok(id) = id.parse() { session.runs().run(id).await.map(Some) } else { Ok(None) };
    }
    let ending = format!("/{}", with_extension(kind, name.trim_start_matches('/')));
    let mut jobs = session.jobs().jobs(&JobFilter { q: ending.clone(), ..JobFilter::default() }).await?.jobs;
    jobs.retain(|job| {
        job.document.path.as_str().ends_with(&ending)
            && (!name.starts_with('/') || job.document.path.as_str() == ending)
    });
    let only_looks = call.endpoint.ends_with("Status");
    if jobs.len() > 1 && !only_looks {
        return Err(Error::Invalid {
            field: "name",
            cause: "several folders have it; give its path or the run's id".into(),
        });
    }
    let is_at_work = |run: &Run| !only_looks && matches!(run.status, runs::Status::Running | runs::Status::Paused);
    Ok(jobs.into_iter().flat_map(|job| job.recent_runs).max_by_key(|run| (is_at_work(run), run.id)))
}

async fn about_a_run(run: &Run, call: &Call, session: &Session) -> Result<Reply> {
    let verb = call.endpoint.trim_end_matches("Trans").trim_end_matches("Job");
    let done = match verb {
        "stop" => session.runs().stop_run(run.id).await.map(|()| "stop requested.")?,
        "pause" if run.status == runs::Status::Paused => {
            session.runs().pause_run(run.id, false).await.map(|()| ": resume requested.")?
        }
        "pause" => session.runs().pause_run(run.id, true).await.map(|()| ": pause requested.")?,
        "remove" => "stays in the history until its retention ends.",
        _ => return Ok(call.tell(&whole(run, call.number("from").ok().flatten().unwrap_or(0), session).await?)),
    };
    let Status { kind, name, id, .. } = brief(run);
    Ok(call.accept(format_args!("{} [{name}] {done}", words(kind).title), &id))
}

fn brief(run: &Run) -> Status {
    let phase = match run.status {
        runs::Status::Queued => Phase::Waiting,
        runs::Status::Running => Phase::Running,
        runs::Status::Paused => Phase::Paused,
        runs::Status::Stopped => Phase::Stopped { errors: false },
        status => Phase::Finished { errors: status.is_failure() },
    };
    let kind = Kind::of_file(run.path.name()).unwrap_or(Kind::Job);
    Status::brief(kind, run.path.stem(), &run.id.to_string(), phase, run.started_at.map(|time| time.timestamp()))
}

/// The numbers of the log count its stored pieces.
async fn whole(run: &Run, from: i64, session: &Session) -> Result<Status> {
    let status = brief(run);
    let progress = session.runs().progress(run.id).await?;
    let log = session.runs().log(run.id, from).await?;
    let success = run.status == runs::Status::Succeeded;
    let errors = u64::from(run.status.is_failure());
    let seconds = run.duration().unwrap_or_default().as_secs_f64();
    Ok(Status {
        steps: progress.steps.iter().filter(|step| step.part == 0).map(|step| step_status(step, seconds)).collect(),
        lines: (from.max(0) as u64, log.next.max(0) as u64),
        log: log.text,
        result: status.phase.has_ended().then(|| Outcome {
            success,
            errors,
            stopped: run.status == runs::Status::Stopped,
            ..Outcome::default()
        }),
        ..status
    })
}

fn step_status(step: &StepProgress, seconds: f64) -> StepStatus {
    let StepProgress { read, written, input, output, updated, rejected, errors, .. } = *step;
    let state = match step.status {
        runs::Status::Running => "Running",
        runs::Status::Succeeded => "Finished",
        _ => "Stopped",
    };
    let counts = Counts { read, written, input, output, updated, rejected, errors, deleted: 0 };
    StepStatus { name: step.name.clone(), copy: 0, counts, state: state.into(), seconds }
}
