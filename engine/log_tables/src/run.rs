//! The one row that a transformation or job has in its own log table, from its start to its end.

use std::{sync::Arc, time::Duration};

use samovar_runtime::{Counts, Execution, LoggedRun, OrExplain, Outcome, Period, Result, Stop, values::Value};

use crate::{
    details::{self, counts},
    journal::Journal,
    period,
    settings::{LogTable, Record, Subject, note_unwritten, now},
};

fn own_table(journal: &Journal) -> Option<&LogTable> {
    journal.table(Subject::Transformation).or(journal.table(Subject::Job))
}

fn key_id(log: &LogTable) -> &'static str {
    if log.subject == Subject::Job { "ID_JOB" } else { "ID_BATCH" }
}

pub fn start(execution: &Arc<Execution>, journal: &Arc<Journal>) -> Result<()> {
    let Some(log) = own_table(journal) else { return Ok(()) };
    add_row(execution, journal, log).or_explain(|| format!("starting the log table [{}]", log.place[2]))?;
    if let Some(seconds) = log.number(execution, "interval") {
        repeat(execution, journal, seconds, |execution, journal| {
            own_table(journal).map_or(Ok(()), |log| update(execution, journal, log, "running", execution.lines()))
        })?;
    }
    let settings = execution.document().settings();
    if journal.table(Subject::Performance).is_some() && settings.flag_at("capture_step_performance") {
        let millis = settings.text_at("step_performance_capturing_delay").trim().parse().unwrap_or(1000.0_f64);
        let mut snapshots = details::Snapshots::default();
        repeat(execution, journal, millis.max(10.0) / 1000.0, move |execution, journal| {
            snapshots.take(execution, journal);
            Ok(())
        })?;
    }
    Ok(())
}

/// The row goes in under the lock that its number is taken under, so that no two runs get the same.
fn add_row(execution: &Arc<Execution>, journal: &Journal, log: &LogTable) -> Result<()> {
    let table = log.open(execution, execution.stop())?;
    let (period, dependency) = period::find(execution, log, &table)?;
    _ = journal.dependency.set(dependency);
    let insert = |batch_id| {
        _ = execution.extension::<LoggedRun>().0.set(Period { batch_id, ..period });
        let record = record(execution, journal, log, "start", Counts::default());
        log.forgiving(execution, table.database().attempt(|| log.insert(&table, &[record]))?)
    };
    match log.column(key_id(log)) {
        Some(column) => table.locked(|| insert(table.maximum(&column)?.map_or(0, |last| last + 1))),
        None => insert(details::batch_id(execution)),
    }
}

/// Calls `tick` on a thread of its own, and a last time when the run ends.
fn repeat(
    execution: &Arc<Execution>,
    journal: &Arc<Journal>,
    seconds: f64,
    mut tick: impl FnMut(&Arc<Execution>, &Journal) -> Result<()> + Send + 'static,
) -> Result<()> {
    let execution = execution.clone();
    let shared = journal.clone();
    let pause = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
    let work = move || {
        let mut is_last = false;
        while !is_last {
            is_last = shared.ended.sleep(pause).is_err();
            if let Err(error) = tick(&execution, &shared) {
                // The last update of the row decides whether the run fails.
                _ = note_unwritten(&execution, error);
            }
        }
    };
    journal.timers.lock().push(std::thread::Builder::new().spawn(work).or_explain(|| "cannot start a thread")?);
    Ok(())
}

pub fn finish(execution: &Arc<Execution>, journal: &Journal, outcome: &Outcome) -> Result<()> {
    journal.ended.stop();
    std::mem::take(&mut *journal.timers.lock()).into_iter().for_each(|timer| _ = timer.join());
    let Some(log) = own_table(journal) else { return Ok(()) };
    let is_stopped = execution.stop().is_stopped() || log.subject == Subject::Transformation && outcome.errors > 0;
    let lines = Counts { errors: outcome.errors, ..outcome.lines };
    update(execution, journal, log, if is_stopped { "stop" } else { "end" }, lines)
}

fn update(
    execution: &Arc<Execution>,
    journal: &Journal,
    log: &LogTable,
    status: &'static str,
    lines: Counts,
) -> Result<()> {
    let table = log.open(execution, &Stop::default())?;
    let updated = log.update(&table, record(execution, journal, log, status, lines));
    let cleaned = if status == "running" { Ok(()) } else { log.clean(execution, &table, "LOGDATE") };
    log.forgiving(execution, updated.and(cleaned))
}

fn record(execution: &Execution, journal: &Journal, log: &LogTable, status: &'static str, lines: Counts) -> Record {
    let period = Period::of(execution);
    let variables = execution.variables();
    let usual_limit = variables.get("KETTLE_LOG_SIZE_LIMIT").and_then(|limit| limit.trim().parse().ok());
    let limit = log.number(execution, "size_limit_lines").or(usual_limit).filter(|limit| *limit > 0.0);
    let text = format!(
        "{}\n{}\n",
        journal.text(None, limit.map_or(usize::MAX, |limit| limit as usize)),
        status.to_uppercase()
    );
    let mut record = vec![
        (key_id(log), period.batch_id.into()),
        ("CHANNEL_ID", journal.channel("").into()),
        (if log.subject == Subject::Job { "JOBNAME" } else { "TRANSNAME" }, execution.name().into()),
        ("STATUS", status.into()),
        ("STARTDATE", Value::Date(period.start)),
        ("ENDDATE", Value::Date(period.end)),
        ("LOGDATE", Value::Date(now())),
        ("DEPDATE", Value::Date(journal.dependency.get().copied().unwrap_or(period.end))),
        ("REPLAYDATE", Value::Date(execution.started().as_millisecond())),
        ("LOG_FIELD", text.into()),
        ("EXECUTING_SERVER", gethostname::gethostname().to_string_lossy().into_owned().into()),
        ("EXECUTING_USER", variables.get("user.name").into()),
        ("CLIENT", "SAMOVAR".into()),
    ];
    record.extend(counts(lines));
    record
}
