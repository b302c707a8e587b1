//! Turns the engine's tree of nested runs into the lists that are stored.

use std::path::Path;

use samovar_document::Kind;
use samovar_runtime::{self as engine, Counts, State};

use super::mirror::path_at;
use crate::Time;
use crate::runs::{EntryProgress, Part, Progress, Status, StepProgress};

/// A job that loops is stored with only its latest entries.
const ENTRIES_PER_JOB: usize = 200;
/// Nested runs beyond this many steps and entries are left out.
const MAX_ROWS: usize = 5000;

struct Flattening<'a> {
    progress: Progress,
    files: &'a Path,
    began: Time,
    now: Time,
}

/// `files` is the file repository.
pub(super) fn flatten(run: &engine::Progress, files: &Path) -> Progress {
    let mut all = Flattening { progress: Progress::default(), files, began: Time(run.started_ms), now: Time::now() };
    all.add(run, 0);
    all.progress.awaited_connection = awaited_connection(run);
    all.progress
}

fn awaited_connection(run: &engine::Progress) -> Option<String> {
    run.awaited_connection.clone().or_else(|| run.children.iter().find_map(awaited_connection))
}

fn status(state: State) -> Status {
    match state {
        State::Running => Status::Running,
        State::Finished => Status::Succeeded,
        State::Failed => Status::Failed,
        State::Stopped => Status::Stopped,
    }
}

impl Flattening<'_> {
    fn add(&mut self, run: &engine::Progress, depth: usize) {
        if self.progress.steps.len() + self.progress.entries.len() > MAX_ROWS {
            return;
        }
        let part = self.progress.parts.len();
        let path = path_at(self.files, &run.file);
        self.progress.parts.push(Part {
            name: run.name.clone(),
            path,
            is_job: run.kind == Kind::Job,
            status: status(run.state),
        });
        self.progress
            .steps
            .extend(run.steps.chunk_by(|one, other| one.name == other.name).map(|copies| step(part, copies)));
        let entries = &run.entries[run.entries.len().saturating_sub(ENTRIES_PER_JOB)..];
        let mut children: Vec<&engine::Progress> = run.children.iter().collect();
        for (index, current) in entries.iter().enumerate() {
            self.progress.entries.push(self.entry(current, part, depth, run.state));
            // The engine keeps what an entry started for its latest turn only.
            if entries[index + 1..].iter().all(|later| later.name != current.name) {
                children
                    .extract_if(.., |child| child.caller == current.name)
                    .for_each(|child| self.add(child, depth + 1));
            }
        }
        children.into_iter().for_each(|child| self.add(child, depth + 1));
    }

    fn entry(&self, entry: &engine::EntryProgress, part: usize, depth: usize, job: State) -> EntryProgress {
        let status = match entry.result {
            None => Status::Running,
            Some(true) => Status::Succeeded,
            Some(false) if job == State::Stopped => Status::Stopped,
            Some(false) => Status::Failed,
        };
        let started = Time(entry.started_ms);
        let [offset, milliseconds] = [started.since(self.began), entry.ended_ms.map_or(self.now, Time).since(started)]
            .map(|it| it.as_millis() as u64);
        EntryProgress { part, name: entry.name.clone(), copy: entry.copy, depth, status, offset, milliseconds }
    }
}

fn step(part: usize, copies: &[engine::StepProgress]) -> StepProgress {
    let mut total = Counts::default();
    copies.iter().for_each(|copy| total += copy.counts);
    let Counts { input, output, read, written, updated, rejected, errors, .. } = total;
    let has = |state: &State| copies.iter().any(|copy| copy.state == *state);
    let status =
        [State::Failed, State::Running, State::Stopped].into_iter().find(has).map_or(Status::Succeeded, status);
    let name = copies[0].name.clone();
    let busy_micros = copies.iter().map(|copy| copy.busy_micros).sum();
    StepProgress { part, name, status, input, output, read, written, updated, rejected, errors, busy_micros }
}
