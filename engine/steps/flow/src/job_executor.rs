use samovar_runtime::{CallTags, Reference, Source, document::Kind, preflight::Hints, prelude::*};

use crate::called::Executor;

/// Runs a job for each row or group of rows. A failed run fails this step once all have run, unless a step gets the
/// rows about the runs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JobExecutor {
    #[serde(rename = ".")]
    executor: Executor,
}

impl Declared for JobExecutor {
    const ABOUT: About = About::new("JobExecutor", Category::Flow);
    const FORM: Form = Form::new()
        .icon(Icon::Job)
        .start(&[("parameters/inherit_all_vars", "Y")])
        .spellings(&[("trans_name", "job_name"), ("trans_object_id", "job_object_id")])
        .call(CallTags {
            extension: "kjb",
            file: "filename",
            folder: "directory_path",
            name: "job_name",
            method: "specification_method",
        });
    const HAS_OUTLETS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::RunsJob]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.executor.trace(flow);
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.executor.called.reference(Kind::Job)]
    }

    fn departures(&self) -> Vec<Finding> {
        if self.executor.has_step_for_results() {
            return Vec::new();
        }
        vec![Finding::new(&departures::HIDDEN_FAILURE, "no step gets the rows about the runs")]
    }

    fn hints(&self) -> Hints {
        self.executor.parameters.hints()
    }
}

impl ExternalStep for JobExecutor {
    type Opened = Source;

    fn open(&self, cx: &Context) -> Result<Source> {
        self.executor.called.load(Kind::Job, cx)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn run(&self, source: Source, cx: &Context, io: &mut Io) -> Result<()> {
        self.executor.run(&source, cx, io)
    }
}
