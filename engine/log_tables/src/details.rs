//! The rows about a run's parts, which are written when it ends: its steps, entries, snapshots and log channels.

use std::{collections::HashMap, sync::Arc};

use samovar_runtime::{Counts, Execution, LoggedRun, Result, StepProgress, Stop, document::Kind, values::Value};

use crate::{
    journal::Journal,
    settings::{Record, Subject, now},
};

/// A run keeps this many snapshots of its steps, unless it sets a limit of its own.
const MOST_SNAPSHOTS: usize = 100_000;

pub fn write(execution: &Arc<Execution>, journal: &Journal) -> Result<()> {
    let channels = channels(execution, journal);
    let caller = execution.parent().and_then(|parent| Journal::of(parent));
    caller.iter().for_each(|caller| caller.add_channels(&channels));
    for subject in [Subject::Steps, Subject::Entries, Subject::Performance, Subject::Channels] {
        let Some(log) = journal.table(subject) else { continue };
        let callers_own =
            caller.as_ref().and_then(|caller| caller.table(subject)).is_some_and(|other| other.place == log.place);
        let (records, date_id) = match subject {
            Subject::Steps => {
                (execution.steps().iter().map(|step| step_record(execution, journal, step)).collect(), "LOG_DATE")
            }
            Subject::Entries => (entries(execution, journal), "LOG_DATE"),
            Subject::Performance => (std::mem::take(&mut *journal.snapshots.lock()).into(), "LOGDATE"),
            _ if callers_own => continue,
            _ => (channels.clone(), "LOG_DATE"),
        };
        let table = log.open(execution, &Stop::default())?;
        log.forgiving(execution, log.insert(&table, &records).and_then(|()| log.clean(execution, &table, date_id)))?;
    }
    Ok(())
}

/// Without a log table of its own, a job has -1 and a transformation 0.
pub fn batch_id(execution: &Execution) -> i64 {
    let logged = execution.extension::<LoggedRun>().0.get().map(|period| period.batch_id);
    logged.unwrap_or(if execution.document().kind() == Kind::Job { -1 } else { 0 })
}

pub fn counts(counts: Counts) -> Record {
    let Counts { read, written, updated, input, output, rejected, errors, .. } = counts;
    let ids =
        ["LINES_READ", "LINES_WRITTEN", "LINES_UPDATED", "LINES_INPUT", "LINES_OUTPUT", "LINES_REJECTED", "ERRORS"];
    ids.into_iter()
        .zip([read, written, updated, input, output, rejected, errors].map(|count| Value::Integer(count as i64)))
        .collect()
}

fn heading(execution: &Execution, journal: &Journal, part: &str) -> Record {
    vec![
        ("ID_BATCH", batch_id(execution).into()),
        ("CHANNEL_ID", journal.channel(part).into()),
        ("LOG_DATE", Value::Date(now())),
    ]
}

fn step_names(execution: &Execution, step: &StepProgress) -> Record {
    vec![
        ("TRANSNAME", execution.name().into()),
        ("STEPNAME", step.name.clone().into()),
        ("STEP_COPY", (step.copy as i64).into()),
    ]
}

fn step_record(execution: &Execution, journal: &Journal, step: &StepProgress) -> Record {
    let subject = format!("{}.{}", step.name, step.copy);
    let text = vec![("LOG_FIELD", journal.text(Some(&subject), usize::MAX).into())];
    [heading(execution, journal, &subject), step_names(execution, step), counts(step.counts), text].concat()
}

/// Every entry has a row, also one that did not run.
fn entries(execution: &Execution, journal: &Journal) -> Vec<Record> {
    let results = journal.entries.lock();
    let record = |name: &str, copy: u32| {
        let result = results.get(name).cloned().unwrap_or_default();
        let own = vec![
            ("JOBNAME", execution.name().into()),
            ("JOBENTRYNAME", name.to_owned().into()),
            ("RESULT", result.success.into()),
            ("NR_RESULT_ROWS", (result.rows as i64).into()),
            ("NR_RESULT_FILES", (result.files as i64).into()),
            ("LOG_FIELD", result.log.into()),
            ("COPY_NR", i64::from(copy).into()),
        ];
        [heading(execution, journal, name), own, counts(result.lines)].concat()
    };
    execution.document().job().entries.iter().map(|entry| record(entry.name, entry.copy)).collect()
}

/// The run, its steps or entries, and all that it started.
fn channels(execution: &Execution, journal: &Journal) -> Vec<Record> {
    let callers: Vec<_> = execution.lineage().filter_map(Journal::of).map(|journal| journal.channel("")).collect();
    let record = |part: &str, kind: &'static str, name: String, copy: Option<String>| {
        let file = part.is_empty().then(|| execution.source().file.to_string_lossy().into_owned());
        let own = vec![
            ("LOGGING_OBJECT_TYPE", kind.into()),
            ("OBJECT_NAME", name.into()),
            ("OBJECT_COPY", copy.into()),
            ("REPOSITORY_DIRECTORY", execution.source().repository_folder.clone().filter(|_| part.is_empty()).into()),
            ("FILENAME", file.into()),
            ("PARENT_CHANNEL_ID", callers.get(usize::from(part.is_empty())).cloned().into()),
            ("ROOT_CHANNEL_ID", callers.last().cloned().into()),
        ];
        [heading(execution, journal, part), own].concat()
    };
    let kind = if execution.document().kind() == Kind::Job { "JOB" } else { "TRANS" };
    let mut records = vec![record("", kind, execution.name(), None)];
    for StepProgress { name, copy, .. } in execution.steps() {
        records.push(record(&format!("{name}.{copy}"), "STEP", name, Some(copy.to_string())));
    }
    let entries = execution.document().job().entries;
    records.extend(
        entries
            .iter()
            .filter(|entry| entry.copy == 0)
            .map(|entry| record(entry.name, "JOBENTRY", entry.name.into(), None)),
    );
    [records, journal.take_channels()].concat()
}

/// Notes what each step has done since the snapshot before.
#[derive(Default)]
pub struct Snapshots {
    taken: i64,
    before: HashMap<(String, usize), Record>,
}

impl Snapshots {
    pub fn take(&mut self, execution: &Execution, journal: &Journal) {
        self.taken += 1;
        let steps = execution.steps();
        let mut snapshots = journal.snapshots.lock();
        for step in &steps {
            let mut lines = counts(step.counts);
            let before = self.before.insert((step.name.clone(), step.copy), lines.clone());
            for pair in lines.iter_mut().zip(before.into_iter().flatten()) {
                if let ((_, Value::Integer(count)), (_, Value::Integer(earlier))) = pair {
                    *count -= earlier;
                }
            }
            let own = vec![
                ("ID_BATCH", batch_id(execution).into()),
                ("SEQ_NR", self.taken.into()),
                ("LOGDATE", Value::Date(now())),
            ];
            snapshots.push_back([own, step_names(execution, step), lines].concat());
        }
        let limit = execution
            .variables()
            .resolve(execution.document().settings().text_at("step_performance_capturing_size_limit"));
        let limit = limit
            .trim()
            .parse()
            .ok()
            .filter(|limit| *limit > 0)
            .map_or(MOST_SNAPSHOTS, |limit: usize| limit * steps.len());
        let excess = snapshots.len().saturating_sub(limit);
        snapshots.drain(..excess);
    }
}
