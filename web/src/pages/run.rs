//! One run: its graph with live counters, its timeline, log, rejected rows and variables.

use std::time::Duration;

use askama::Template;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use jiff::tz::TimeZone;
use samovar_server::jobs::Rules;
use samovar_server::runs::{Details, EntryProgress, Log, Progress, ResumePoint, Run, Status, StepProgress};
use samovar_server::subjects::{Jobs, Runs};
use samovar_server::{Error, RepoPath, Role, Time};
use serde::Deserialize;

use super::drawing::{Bar, Drawing};
use super::{Caller, Query, Ui, render};
use crate::api::inputs::LogPlace;
use crate::failure::Reply;
use crate::files::attachment;

/// The status on which htmx stops asking again.
const STOP_POLLING: u16 = 286;
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// Which of the run's documents, or of its steps with rejected rows, is meant.
#[derive(Deserialize)]
pub(super) struct Choice {
    part: Option<usize>,
}

#[derive(Template)]
#[template(path = "run.html")]
struct RunPage {
    ui: Ui,
    run: Run,
    /// Where its document is now.
    path: RepoPath,
    /// Its job's rules as they are now.
    rules: Rules,
    progress: Progress,
    details: Details,
    resume_points: Vec<ResumePoint>,
    /// The latest run that has taken up its work, or waits to.
    successor: Option<Run>,
    part: usize,
    drawing: Drawing,
}

/// None when the times in a run's log are those of a machine whose zone is not known.
fn log_zone(run: &Run) -> Option<TimeZone> {
    TimeZone::get(run.log_zone.as_ref().filter(|_| run.place.is_none())?).ok()
}

impl RunPage {
    fn log_times(&self) -> String {
        match log_zone(&self.run) {
            None if self.run.started_at.is_some() => self.ui.t("times-of-machine"),
            _ => self.ui.with("times-in", self.ui.zone_name()),
        }
    }

    /// Once another run has taken up the work, it is that one that can be resumed or repeated.
    fn offers_again(&self) -> bool {
        self.successor.is_none() || self.run.status == Status::Succeeded
    }

    /// A retry may still be queued for a run that has just failed.
    fn may_change(&self) -> bool {
        let has_just_ended = self.run.ended_at.is_some_and(|at| Time::now().since(at) < SETTLING_TIME);
        self.run.status.is_unfinished()
            || (self.run.status.is_failure() && has_just_ended)
            || self.successor.as_ref().is_some_and(|next| next.status.is_unfinished())
    }

    fn steps(&self) -> Vec<&StepProgress> {
        self.progress.steps.iter().filter(|step| step.part == self.part).collect()
    }

    fn counts(step: &StepProgress) -> [u64; 7] {
        [step.read, step.written, step.input, step.output, step.updated, step.rejected, step.errors]
    }

    fn is_slowest(&self, step: &StepProgress) -> bool {
        let steps = self.steps();
        steps.len() > 1
            && steps.iter().max_by_key(|it| it.busy_micros).is_some_and(|it| it.name == step.name && it.busy_micros > 0)
    }

    fn busy(&self, step: &StepProgress) -> String {
        self.ui.duration(&Duration::from_micros(step.busy_micros))
    }

    fn bar(&self, entry: &EntryProgress) -> Bar {
        let first = self.progress.entries.iter().map(|it| it.offset).min().unwrap_or(0);
        let last = self.progress.entries.iter().map(|it| it.offset + it.milliseconds).max().unwrap_or(0);
        let [whole, offset, length] =
            [last - first, entry.offset - first, entry.milliseconds].map(Duration::from_millis);
        Bar::within(whole, offset, length)
    }

    /// The step that failed inside the entry that the run's own error names.
    fn failed_step(&self) -> Option<String> {
        let step =
            self.progress.steps.iter().find(|step| step.errors > 0 && Some(&step.name) == self.run.error_step.as_ref());
        step.map(|step| format!("{} › {}", self.progress.parts[step.part].name, step.name))
            .or(self.run.error_step.clone())
    }

    fn annotate(mut self) -> Self {
        let mut boxes = std::mem::take(&mut self.drawing.boxes);
        for shape in &mut boxes {
            if let Some(step) = self.steps().into_iter().find(|step| step.name == shape.name) {
                let rows = self.ui.with("rows", self.ui.count(step.written.max(step.output).max(step.read)));
                shape.tone = step.status.as_str();
                shape.note = rows;
                shape.mark = if self.is_slowest(step) { self.ui.t("slowest") } else { String::new() };
            }
            let is_its =
                |entry: &&EntryProgress| (entry.part, &entry.name, entry.copy) == (self.part, &shape.name, shape.copy);
            if let Some(entry) = self.progress.entries.iter().rfind(is_its) {
                shape.tone = entry.status.as_str();
                shape.note = self.ui.milliseconds(&entry.milliseconds);
            }
        }
        self.drawing.boxes = boxes;
        self
    }
}

/// The transformation that failed or runs, or else the one that moved the most rows.
fn most_telling(progress: &Progress) -> usize {
    let weight =
        |step: &&StepProgress| (step.errors > 0, step.status == Status::Running, step.written.max(step.output));
    let step = progress.steps.iter().max_by_key(weight);
    let job_failed = progress.parts.first().is_some_and(|job| job.status == Status::Failed);
    step.filter(|step| step.errors > 0 || !job_failed).map_or(0, |step| step.part)
}

pub(super) async fn show(
    Caller(runs): Caller<Runs>,
    Caller(jobs): Caller<Jobs>,
    ui: Ui,
    Path(id): Path<i64>,
    Query(choice): Query<Choice>,
) -> Reply {
    let (run, path) = runs.run_for(Role::Viewer, id).await?;
    let (progress, details, rules) = tokio::try_join!(runs.progress(id), runs.details(id), jobs.rules(&path))?;
    let part = choice.part.filter(|part| *part < progress.parts.len()).unwrap_or_else(|| most_telling(&progress));
    let graph = match progress.parts.get(part).map_or(Some(&run.path), |part| part.path.as_ref()) {
        Some(path) => runs.graph_in(&run, path).await?,
        None => Default::default(),
    };
    let resume_points = runs.resume_points(id).await?;
    let successor = runs.successor(&run).await?;
    let drawing = Drawing::of(&graph);
    let page = RunPage { ui, run, path, rules, progress, details, resume_points, successor, part, drawing };
    let is_last_look = page.ui.is_htmx && !page.may_change();
    let status = StatusCode::from_u16(STOP_POLLING).ok().filter(|_| is_last_look).unwrap_or(StatusCode::OK);
    Ok((status, render(page.annotate())?).into_response())
}

#[derive(Template)]
#[template(path = "log.html")]
struct LogLines {
    ui: Ui,
    id: i64,
    log: Log,
    zone: Option<TimeZone>,
}

impl LogLines {
    fn shown(&self, line: &str) -> String {
        self.zone.as_ref().map_or_else(|| line.into(), |zone| self.ui.log_line(line, zone))
    }
}

pub(super) async fn more_log(
    Caller(runs): Caller<Runs>,
    ui: Ui,
    Path(id): Path<i64>,
    Query(place): Query<LogPlace>,
) -> Reply {
    // The log comes first: once it has a line, the run has its zone.
    let log = runs.log(id, place.from).await?;
    render(LogLines { ui, id, log, zone: log_zone(&runs.run(id).await?) })
}

pub(super) async fn download_log(Caller(runs): Caller<Runs>, Path(id): Path<i64>) -> Reply {
    Ok(attachment(&format!("run-{id}.log"), runs.log(id, 0).await?.text.into()))
}

/// A spreadsheet would run a cell that begins like a formula, so such a cell gets an apostrophe, unless it is a number.
fn csv_cell(text: &str) -> String {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
        && text.trim().parse::<f64>().is_err();
    format!("\"{}{}\"", if is_formula { "'" } else { "" }, text.replace('"', "\"\""))
}

pub(super) async fn download_rejected(
    Caller(runs): Caller<Runs>,
    ui: Ui,
    Path(id): Path<i64>,
    Query(choice): Query<Choice>,
) -> Reply {
    let rejected = runs.details(id).await?.rejected.into_iter().nth(choice.part.unwrap_or(0));
    let rejected = rejected.ok_or_else(|| Error::Missing(ui.t("rejected-rows")))?;
    let line = |cells: Vec<&str>| cells.into_iter().map(csv_cell).collect::<Vec<_>>().join(",") + "\r\n";
    let header =
        line(rejected.table.fields.iter().map(|(name, _)| name.as_str()).chain([ui.t("cause").as_str()]).collect());
    let rows = rejected.table.rows.iter().zip(&rejected.causes);
    let rows = rows.map(|(row, cause)| {
        line(row.iter().map(|cell| cell.as_deref().unwrap_or_default()).chain([cause.as_str()]).collect())
    });
    // Excel takes a file for UTF-8 only if it begins with the mark.
    Ok(attachment(&format!("run-{id}-rejected.csv"), format!("\u{feff}{header}{}", rows.collect::<String>()).into()))
}
