//! Running a transformation or job for each group of rows, and sending what it leaves to the step's targets.

use std::{
    fmt::Write,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use samovar_operators::{DeclaredField, KeyEncoder, RunFinder};
use samovar_runtime::{LogLine, Outlet, Source, document::Kind, files, prelude::*};

use super::{Called, Groups, Parameters, failure, results::ResultFields};

/// A run's log is cut here in the row of results.
const MAX_LOG_BYTES: usize = 4 << 20;

/// The options of both executor steps.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Executor {
    #[serde(rename = ".")]
    pub called: Called,
    /// How many rows each run gets as its result rows; 0 for all.
    #[schemars(extend("start" = "1"))]
    group_size: String,
    /// Without a size: a new run starts when this field changes.
    #[schemars(extend("control" = Control::Field))]
    group_field: String,
    /// Without a size or a field: a new run starts after so many milliseconds.
    group_time: String,
    pub parameters: Parameters,
    /// The step that gets a row about each run.
    #[schemars(extend("control" = Control::Step, "group" = Group::Result))]
    execution_result_target_step: String,
    #[serde(rename = "./.")]
    result_fields: ResultFields,
    /// The step that gets the runs' result rows.
    #[schemars(extend("control" = Control::Step, "group" = Group::Result))]
    result_rows_target_step: String,
    /// The fields that those are expected to have. Those of a job get these names, by their position.
    result_rows_field: Vec<DeclaredField>,
    /// The step that gets a row for each result file.
    #[schemars(extend("control" = Control::Step, "group" = Group::Result))]
    result_files_target_step: String,
    /// The field with a result file's name; for a job it is always `filename`.
    #[schemars(extend("control" = Control::Field, "group" = Group::Result))]
    result_files_file_name_field: String,
    /// The step that gets the input rows.
    #[schemars(extend("control" = Control::Step, "group" = Group::Result))]
    executors_output_step: String,
}

struct Outlets {
    results: Option<Outlet>,
    rows: Option<Outlet>,
    files: Option<Outlet>,
    input: Option<Outlet>,
}

impl Executor {
    pub fn has_step_for_results(&self) -> bool {
        !self.execution_result_target_step.is_empty()
    }

    /// A failed run fails the step, unless another step gets the rows about the runs.
    pub fn run(&self, source: &Source, cx: &Context, io: &mut Io) -> Result<()> {
        self.require_distinct_targets()?;
        let outlet = |step: &str| cx.find_target(step).map(|target| io.output.outlet(Some(target)));
        let outlets = Outlets {
            results: outlet(&self.execution_result_target_step),
            rows: outlet(&self.result_rows_target_step),
            files: outlet(&self.result_files_target_step),
            input: outlet(&self.executors_output_step),
        };
        for outlet in outlets.input.iter() {
            _ = outlet.announce(io.input_layout());
        }
        let mut failed_job = None;
        self.groups(cx, io.input_layout())?.each(io, cx.memory(), |group, _| {
            let outcome = self.run_once(source, &group, &outlets, cx)?;
            let Some(error) = failure(&outcome, source).filter(|_| outlets.results.is_none()) else { return Ok(()) };
            match source.document.kind() {
                Kind::Transformation if cx.conventions().kettle7 => cx.note(&departures::IGNORED_ERROR, error),
                Kind::Transformation => Err(error),
                Kind::Job => {
                    // As in Kettle, the jobs for the other rows still run.
                    let refusal = cx.warnings().refuse_hiding(error).err();
                    failed_job = failed_job.take().or(refusal);
                    Ok(())
                }
            }
        })?;
        if let Some(outlet) = outlets.rows {
            _ = outlet.announce(&DeclaredField::layout(&self.result_rows_field));
        }
        failed_job.map_or(Ok(()), Err)
    }

    /// The outputs have different fields, which one step cannot take.
    fn require_distinct_targets(&self) -> Result<()> {
        let targets = [
            &self.execution_result_target_step,
            &self.result_rows_target_step,
            &self.result_files_target_step,
            &self.executors_output_step,
        ];
        for (index, step) in targets.iter().enumerate() {
            if !step.is_empty() && targets[..index].contains(step) {
                return Err(Error::new(format_args!("[{step}] is the target of two outputs; give each its own step")));
            }
        }
        Ok(())
    }

    /// A job's rows get the declared names, by position, and keep only so many fields. A transformation's stay as they are.
    fn result_rows(&self, source: &Source, rows: &[Batch]) -> Result<Vec<Batch>> {
        if source.document.kind() == Kind::Transformation || self.result_rows_field.is_empty() {
            return Ok(rows.to_vec());
        }
        let layout = DeclaredField::layout(&self.result_rows_field);
        rows.iter().map(|batch| as_declared(batch, &layout)).collect()
    }

    fn groups(&self, cx: &Context, input: &Layout) -> Result<Groups> {
        let field = cx.resolve(&self.group_field);
        if let Some(size) = cx.resolve_setting("the group size", &self.group_size)?.filter(|&size| size >= 0) {
            return Ok(Groups { rows: (size > 0).then_some(size as usize), ..Groups::default() });
        }
        if !field.is_empty() && !input.is_empty() {
            let changes = RunFinder::new(KeyEncoder::new(input, &[input.index(&field)?], cx.conventions()));
            return Ok(Groups { changes: Some(changes), ..Groups::default() });
        }
        let millis = cx.resolve_setting("the group time", &self.group_time)?.filter(|&millis| millis > 0);
        Ok(Groups { time: millis.map(|millis| Duration::from_millis(millis as u64)), ..Groups::default() })
    }

    fn run_once(&self, source: &Source, group: &[Batch], outlets: &Outlets, cx: &Context) -> Result<Outcome> {
        let mut rows = group.iter().flat_map(Batch::rows);
        let row = if cx.conventions().kettle7 { rows.next() } else { rows.next_back() };
        let mut request = self.parameters.request(source, row, cx)?;
        request.previous.rows = group.to_vec();
        let log = Arc::new(Mutex::new(String::new()));
        if outlets.results.is_some() && self.result_fields.wants_log() {
            let log = log.clone();
            request.log = request.log.tee(move |line: &LogLine| keep_line(&mut log.lock(), line));
        }
        let started = Instant::now();
        let outcome = cx.run(request);
        cx.stop().check()?;
        push(&outlets.input, || group.to_vec())?;
        if let Some(outlet) = &outlets.rows {
            for batch in self.result_rows(source, &outcome.rows)?.iter() {
                outlet.push(batch)?;
            }
        }
        push(&outlets.results, || vec![self.result_fields.row(&outcome, started.elapsed(), &log.lock())])?;
        push(&outlets.files, || vec![self.file_rows(source, &outcome)])?;
        Ok(outcome)
    }

    fn file_rows(&self, source: &Source, outcome: &Outcome) -> Batch {
        let name = if source.document.kind() == Kind::Job { "filename" } else { &self.result_files_file_name_field };
        let layout = Layout::from_iter([Field::new(name, Type::String)]);
        Batch::from_rows(&layout, outcome.files.keys().map(|path| [files::address(path).into()]))
    }

    /// Each of its hops has other fields, so none is known.
    pub fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.group_field]);
        flow.uses(self.parameters.fields());
        flow.has_unknown_fields();
    }
}

fn as_declared(batch: &Batch, declared: &Layout) -> Result<Batch> {
    for (index, field) in declared.iter().enumerate() {
        let Field { name, kind, .. } = field;
        match batch.layout().get(index) {
            Some(found) if found.kind == *kind => {}
            Some(found) => {
                return Err(Error::new(format_args!(
                    "[{name}] is declared as {kind}, but field {} of the job's result rows is the {} [{}]",
                    index + 1,
                    found.kind,
                    found.name
                )));
            }
            None => {
                return Err(Error::new(format_args!("the job's result rows have no field {} for [{name}]", index + 1)));
            }
        }
    }
    Ok(batch.select(declared, &Vec::from_iter(0..declared.len())))
}

fn keep_line(log: &mut String, line: &LogLine) {
    if log.len() < MAX_LOG_BYTES {
        _ = writeln!(log, "{line}");
    }
}

fn push(outlet: &Option<Outlet>, rows: impl FnOnce() -> Vec<Batch>) -> Result<()> {
    outlet.as_ref().map_or(Ok(()), |outlet| rows().iter().try_for_each(|batch| outlet.push(batch)))
}
