//! What the Transformation and Job entries share: parameters, arguments, "for every row" and the log file.

use samovar_runtime::{
    OnSlave, Place, Reference, Role, RunConfiguration, Source, document::Kind, preflight::Hints, prelude::*,
};

use super::parameters::Parameters;
use crate::shared::LogFile;

pub(super) const FILE_PAGE: Page =
    Page::new("file", &["filename", "run_configuration", "slave_server_name", "exec_per_row"]);

pub(super) const PARAMETERS_PAGE: Page = Page::new(
    "parameters",
    &[
        "parameters/pass_all_parameters",
        "parameters/parameter/name",
        "parameters/parameter/value",
        "parameters/parameter/stream_name",
        "arg_from_previous",
        "argument#",
    ],
);

/// How a called transformation or job is run.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Call {
    /// Run it once for each result row, and stop at the first failure.
    exec_per_row: bool,
    /// The current result row's values are its arguments.
    arg_from_previous: bool,
    /// The called document's arguments; without any it gets the job's.
    #[serde(rename = "argument#")]
    arguments: Vec<String>,
    parameters: Parameters,
    /// A called job's parameters that are not listed take what this job was given, even without "pass all".
    params_from_previous: bool,
    /// The run configuration, which says where it runs: here, on a slave server or clustered.
    run_configuration: String,
    /// Without a run configuration: a slave server to run it on.
    #[schemars(extend("control" = Control::SlaveServer))]
    slave_server_name: String,
    /// Without a run configuration: a transformation runs on the cluster that its steps name.
    cluster: bool,
    /// The entry waits for the slave, and takes its result. On when not stated.
    #[schemars(extend("start" = "Y"))]
    wait_until_finished: OnByDefault,
    /// A stop of this job stops the work on the slave too. A job from a repository always does that.
    follow_abort_remote: bool,
    /// All that it calls is sent to the slave too. A job from a repository always does that.
    pass_export: bool,
    #[serde(rename = ".")]
    log_file: LogFile,
}

impl Call {
    /// Tags about logs and Spoon's display, or that change nothing in Kettle either.
    pub const NO_EFFECT: &[&str] =
        &["logging_remote_work", "expand_remote_job", "suppress_result_data", "force_separate_logging"];

    pub fn names_a_slave(&self) -> bool {
        !self.slave_server_name.is_empty() && self.run_configuration.is_empty()
    }

    pub fn departures(&self) -> Vec<Finding> {
        if self.exec_per_row { Vec::new() } else { self.parameters.unread_fields() }
    }

    pub fn hints(&self) -> Hints {
        Hints {
            passed: self.parameters.passed(),
            passes_only_listed: !self.parameters.pass_all_parameters.is_on(),
            ..Hints::default()
        }
    }

    pub fn runs_for_every_row(&self) -> bool {
        self.exec_per_row
    }

    /// Runs the document, and leaves its result in `outcome`. `judge` sees each run's own outcome first.
    pub fn run(
        &self,
        cx: &EntryContext,
        reference: &Reference,
        outcome: &mut Outcome,
        judge: fn(&mut Outcome),
    ) -> Result<bool> {
        let log = self.log_file.open(cx, outcome)?;
        let source = cx.load(reference)?;
        let place = self.place(cx, &source)?;
        let rows = if self.exec_per_row { std::mem::take(&mut outcome.rows) } else { Vec::new() };
        let each_row = rows.iter().flat_map(Batch::rows).map(Some);
        let turns = each_row.chain((!self.exec_per_row).then_some(None)).enumerate();
        for (turn, row) in turns.skip(cx.ended_turns(outcome)) {
            cx.stop().check()?;
            if let Some(row) = row {
                outcome.rows = Vec::from_iter((!self.arg_from_previous).then(|| row.to_batch()));
            }
            let mut request = cx.request(source.clone());
            request.log = log.clone();
            request.place = place.clone();
            request.previous = Outcome { has_new_rows: false, ..outcome.clone() };
            request.options.arguments = self.arguments(cx, source.document.kind(), row)?;
            self.parameters.fill(&mut request, row, self.params_from_previous, cx)?;
            let mut ended = cx.run_turn(turn, request);
            let was_stopped = ended.stopped;
            ended.has_new_rows = replaces_rows(&source, &place, &ended, outcome, cx);
            judge(&mut ended);
            outcome.take_over(ended);
            if outcome.errors > 0 {
                return Ok(false);
            }
            if !was_stopped {
                cx.end_turn(turn, outcome);
            }
        }
        cx.stop().check().map(|()| true)
    }

    fn place(&self, cx: &EntryContext, called: &Source) -> Result<Place> {
        let name = cx.resolve(&self.run_configuration);
        let configured = match cx.resolve(&self.slave_server_name) {
            _ if !name.is_empty() => cx.execution().engine().home().run_configuration(&name)?,
            _ if self.cluster => Some(RunConfiguration::Clustered),
            server if server.is_empty() => Some(RunConfiguration::Local),
            server => Some(RunConfiguration::Remote(server)),
        };
        match configured {
            Some(RunConfiguration::Local) => Ok(match &cx.execution().request().place {
                spark @ Place::Spark(_) => spark.clone(),
                _ => Place::Here,
            }),
            Some(RunConfiguration::Clustered) => Ok(Place::Cluster(Default::default())),
            Some(RunConfiguration::Remote(server)) => {
                let mut slave = OnSlave::new(vec![cx.execution().definition("slaveserver", &server)?]);
                slave.waits = self.wait_until_finished.is_on();
                slave.exports = self.pass_export || called.repository_folder.is_some();
                slave.passes_stop_on = self.follow_abort_remote || called.repository_folder.is_some();
                Ok(Place::Slave(slave))
            }
            Some(RunConfiguration::Other(what)) => {
                Err(Error::unsupported(format_args!("the run configuration [{name}], which is {what}")))
            }
            None => {
                Err(Error::new(format_args!("the run configuration [{name}] is not in the metastore in ~/.pentaho")))
            }
        }
    }

    fn arguments(&self, cx: &EntryContext, kind: Kind, row: Option<Row>) -> Result<Vec<String>> {
        if self.arg_from_previous {
            return match row {
                Some(row) => (0..row.batch.layout().len()).map(|field| cx.text_at(row, field)).collect(),
                // Kettle leaves a transformation those that the entry lists, with their variables unresolved.
                None if kind == Kind::Transformation => Ok(self.arguments.clone()),
                None => Ok(Vec::new()),
            };
        }
        let arguments = if self.arguments.is_empty() { cx.execution().arguments() } else { &self.arguments };
        Ok(arguments.iter().map(|argument| cx.resolve(argument)).collect())
    }

    /// Those of the entry itself. What it calls has its own.
    pub fn effects(&self) -> Vec<Effect> {
        Vec::from_iter(self.log_file.effect())
    }
}

/// Whether the rows of a run that has `ended`, even none, take the place of those that the entry had `before`.
fn replaces_rows(called: &Source, place: &Place, ended: &Outcome, before: &Outcome, cx: &EntryContext) -> bool {
    let has_rows = ended.row_count() > 0;
    let has_own_rows = match (called.document.kind(), place) {
        (_, Place::Slave(slave)) if !slave.waits => false,
        (Kind::Transformation, _) => has_rows || (ended.is_ok() && copies_rows_to_result(called, cx)),
        // A slave does not say whether its job made the rows or passed them on.
        (Kind::Job, Place::Slave(_)) => has_rows,
        (Kind::Job, _) => ended.has_new_rows,
    };
    let old_rows = before.row_count();
    if has_own_rows && !has_rows && old_rows > 0 {
        return !cx.accepts(&departures::STALE_RESULT_ROWS, format_args!("{old_rows} rows came before"));
    }
    has_own_rows
}

fn copies_rows_to_result(called: &Source, cx: &EntryContext) -> bool {
    let catalog = cx.execution().engine().catalog();
    let steps = called.document.transformation().steps;
    steps.iter().any(|step| step.runs && catalog.has_role(Kind::Transformation, step.kind, Role::WriteResultRows))
}
