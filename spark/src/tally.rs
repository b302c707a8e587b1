//! The tasks' reports, summed up into one run's log, counters and samples.

use std::collections::BTreeMap;

use samovar_runtime::{
    Counts, Error, FileRole, OrExplain, Outcome, Result, Sample, Scope, State, StepProgress, values::Batch,
};

use crate::order::{Packed, Report};

pub(crate) struct Tally<'a> {
    scope: &'a Scope,
    /// The first of each stage and task. A later one comes from making lost blocks again.
    reports: BTreeMap<(usize, usize), Report>,
    steps: Vec<StepProgress>,
    /// A step's error, which is in the log already.
    pub failure: Option<Error>,
}

impl<'a> Tally<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, reports: BTreeMap::new(), steps: Vec::new(), failure: None }
    }

    pub fn hear(&mut self, json: &str) -> Result<()> {
        self.add(serde_json::from_str(json).or_explain(|| "cannot read a task's report")?)
    }

    /// The error is a stop, once a step has failed.
    pub fn add(&mut self, mut report: Report) -> Result<()> {
        if report.error.is_none() && self.reports.contains_key(&(report.stage, report.task)) {
            return Ok(());
        }
        for (level, subject, text) in std::mem::take(&mut report.log) {
            self.scope.log().about(&subject).write(level, format_args!("{text}{}", place(&report)));
        }
        self.scope.execution().add_warnings(&report.warnings);
        report.steps.iter().for_each(|step| self.count(step));
        self.scope.execution().report_steps(self.steps.clone());
        if let Some((step, message)) = &report.error {
            let error = Error::new(format_args!("{message}{}", place(&report)));
            self.failure = Some(step.iter().fold(error, |error, step| error.in_step(step)));
        }
        self.reports.insert((report.stage, report.task), report);
        if self.failure.is_some() { Err(Error::stopped()) } else { Ok(()) }
    }

    fn count(&mut self, step: &StepProgress) {
        let state = if step.state == State::Failed { State::Failed } else { State::Running };
        let Some(sum) = self.steps.iter_mut().find(|sum| sum.name == step.name) else {
            return self.steps.push(StepProgress { copy: 0, state, ended_ms: None, ..step.clone() });
        };
        sum.counts += step.counts;
        sum.busy_micros += step.busy_micros;
        sum.state = if state == State::Failed { state } else { sum.state };
    }

    pub fn of_stage(&self, stage: usize) -> Vec<&Report> {
        self.reports.range((stage, 0)..(stage + 1, 0)).map(|(_, report)| report).collect()
    }

    /// Ends the steps that are running.
    pub fn end_steps(&mut self, state: State) {
        for step in self.steps.iter_mut().filter(|step| step.ended_ms.is_none()) {
            step.state = if step.state == State::Failed { step.state } else { state };
            step.ended_ms = Some(samovar_runtime::values::jiff::Timestamp::now().as_millisecond());
            self.scope.log().about(&format!("{}.0", step.name)).basic(Counts::summary(step.counts));
        }
        self.scope.execution().report_steps(self.steps.clone());
    }

    /// Hands over the samples and the result files.
    pub fn finish(&self, outcome: &mut Outcome) -> Result<()> {
        let wanted = self.scope.execution().request().sample_rows;
        let mut samples = BTreeMap::<String, Sample>::new();
        for report in self.reports.values() {
            for file in &report.files {
                outcome.files.entry(file.clone()).or_insert_with(|| self.scope.result_file(FileRole::General));
            }
            for (step, [written, rejected]) in &report.samples {
                let sample = samples.entry(step.clone()).or_default();
                fill(&mut sample.written, written, wanted)?;
                fill(&mut sample.rejected, rejected, wanted)?;
            }
        }
        self.scope.execution().report_samples(samples);
        Ok(())
    }
}

/// Row numbers count within a task, so a message says which.
fn place(report: &Report) -> String {
    if report.task == 0 {
        String::new()
    } else {
        format!(" (in task {} of stage {})", report.task + 1, report.stage + 1)
    }
}

fn fill(kept: &mut Vec<Batch>, more: &[Packed], wanted: usize) -> Result<()> {
    for packed in more {
        let room = wanted - kept.iter().map(Batch::len).sum::<usize>();
        let batch = packed.batch()?;
        kept.extend((room > 0).then(|| batch.slice(0, room.min(batch.len()))));
    }
    Ok(())
}
