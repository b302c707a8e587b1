use std::{sync::Arc, time::Duration};

use samovar_runtime::{CallTags, Feed, Reference, Request, Source, document::Kind, preflight::Hints, prelude::*};

use crate::called::{Called, Groups, Parameters, Supply, adopt, run_supplied};

/// Sends rows through a sub-transformation a batch at a time, so that a sort or a grouping in it sees each batch alone.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SingleThreader {
    #[serde(rename = ".")]
    called: Called,
    /// A batch ends after so many rows.
    #[schemars(extend("start" = "100"))]
    batch_size: String,
    /// A batch ends after so many milliseconds.
    batch_time: String,
    /// The sub-transformation's step that gets the rows.
    inject_step: String,
    /// The sub-transformation's step whose rows come back.
    retrieve_step: String,
    parameters: Parameters,
}

impl Declared for SingleThreader {
    const ABOUT: About = About::new("SingleThreader", Category::Flow);
    const FORM: Form = Form::new()
        .icon(Icon::Transformation)
        .spellings(&[
            ("parameters/inherit_all_vars", "parameters/pass_all_parameters"),
            ("parameters/variablemapping", "parameters/parameter"),
            ("parameters/variablemapping/variable", "name"),
            ("parameters/variablemapping/input", "value"),
        ])
        .call(CallTags {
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
        flow.has_unknown_fields();
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.called.reference(Kind::Transformation)]
    }

    fn hints(&self) -> Hints {
        self.parameters.hints()
    }
}

/// A sub-transformation, and whether it runs afresh for each batch. Otherwise batches cannot show, and it runs once.
pub struct Inner {
    source: Source,
    restarts: bool,
}

impl ExternalStep for SingleThreader {
    type Opened = Inner;

    fn open(&self, cx: &Context) -> Result<Inner> {
        let source = self.called.load(Kind::Transformation, cx)?;
        let graph = source.document.transformation();
        let catalog = cx.execution().engine().catalog();
        let in_batches = |kind| match catalog.step_declaration(kind) {
            Some(declaration) if !declaration.is_pure => declaration.in_batches,
            _ => InBatches::Restarts,
        };
        let steps = || graph.steps.iter().filter(|step| step.runs);
        let restarts = cx.has_error_hop() || steps().any(|step| in_batches(step.kind) == InBatches::EndsWithBatch);
        let lasting = steps().find(|step| in_batches(step.kind) == InBatches::KeepsState);
        if let Some(step) = lasting.filter(|_| restarts) {
            return Err(Error::unsupported(format_args!(
                "[{}], which keeps state between batches, in a Single threader that also sorts, groups or has an error hop",
                step.name
            )));
        }
        Ok(Inner { source, restarts })
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn run(&self, Inner { source, restarts }: Inner, cx: &Context, io: &mut Io) -> Result<()> {
        let outlet = Arc::new(io.output.outlet(None));
        let request = || {
            let mut request = self.parameters.request(&source, None, cx)?;
            request.taps.push((cx.resolve(&self.retrieve_step), outlet.clone()));
            Ok::<_, Error>(request)
        };
        if !restarts {
            return run_supplied(
                request()?,
                &[Supply::plain(io.input.main(), &cx.resolve(&self.inject_step))],
                io.input,
                cx,
            );
        }
        self.batches(cx)?.each(io, cx.memory(), |rows, io| match self.run_batch(request()?, &rows, cx) {
            Err(error) if cx.has_error_hop() && !error.is_stopped() => rows.iter().try_for_each(|batch| {
                io.reject(batch, (0..batch.len()).map(|row| Rejection::new(row, "STR-001", &error)).collect())
            }),
            result => result,
        })
    }
}

impl SingleThreader {
    fn batches(&self, cx: &Context) -> Result<Groups> {
        let positive = |option, text| Ok::<_, Error>(cx.resolve_setting(option, text)?.filter(|&number| number > 0));
        let rows = positive("the batch size", &self.batch_size)?.map(|rows| rows as usize);
        let time = positive("the batch time", &self.batch_time)?.map(|millis| Duration::from_millis(millis as u64));
        Ok(Groups { rows, time, changes: None })
    }

    fn run_batch(&self, mut request: Request, rows: &[Batch], cx: &Context) -> Result<()> {
        let feed = Feed::new(cx);
        let source = request.source.clone();
        request.feeds.push((cx.resolve(&self.inject_step), feed.clone()));
        let run = cx.start(request);
        let sent = rows.iter().try_for_each(|batch| feed.send(batch.clone()).map(drop));
        feed.close();
        adopt(run.wait(), &source, cx).and(sent)
    }
}
