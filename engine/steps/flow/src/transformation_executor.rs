use samovar_runtime::{CallTags, Reference, Source, document::Kind, preflight::Hints, prelude::*};

use crate::called::Executor;

/// Runs a transformation for each row or group of rows. A failed run fails this step, unless a step gets the rows about
/// the runs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TransformationExecutor {
    #[serde(rename = ".")]
    executor: Executor,
}

impl Declared for TransformationExecutor {
    const ABOUT: About = About::new("TransExecutor", Category::Flow);
    const FORM: Form =
        Form::new().icon(Icon::Transformation).start(&[("parameters/inherit_all_vars", "Y")]).call(CallTags {
            extension: "ktr",
            file: "filename",
            folder: "directory_path",
            name: "trans_name",
            method: "specification_method",
        });
    const HAS_OUTLETS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Inseparable
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.executor.trace(flow);
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.executor.called.reference(Kind::Transformation)]
    }

    fn hints(&self) -> Hints {
        self.executor.parameters.hints()
    }
}

impl ExternalStep for TransformationExecutor {
    type Opened = Source;

    fn open(&self, cx: &Context) -> Result<Source> {
        self.executor.called.load(Kind::Transformation, cx)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn run(&self, source: Source, cx: &Context, io: &mut Io) -> Result<()> {
        self.executor.run(&source, cx, io)
    }
}
