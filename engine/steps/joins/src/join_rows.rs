use std::sync::Arc;

use samovar_operators::{Condition, product, side_by_side};
use samovar_runtime::{BatchQueue, Operation, Origin, prelude::*};

/// Gives every combination of the rows of its input steps.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JoinRows {
    /// The step whose rows pass through and come first; those of the others are held. By default the first hop's.
    #[schemars(extend("inject" = "MAIN_STEP", "control" = Control::Step))]
    main: String,
    /// Only combinations that meet it are kept.
    #[serde(rename = "compare/condition")]
    #[schemars(extend("inject" = "CONDITION"))]
    condition: Condition,
}

impl Declared for JoinRows {
    const ABOUT: About = About::new("JoinRows", Category::Joins);
    const FORM: Form = Form::new().icon(Icon::Merge).start(&[
        ("directory", "%%java.io.tmpdir%%"),
        ("prefix", "out"),
        ("cache_size", "500"),
    ]);
    const NO_EFFECT: &[&str] = &["directory", "prefix", "cache_size"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Product {
            main: self.main.clone(),
            set_main: |step, main| step.child_or_new("main").set_text(main),
        }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.push(Operation::Product { main: self.main.clone() });
        flow.push(Operation::Use(
            self.condition.fields().into_iter().map(|field| Origin::Latest(field.to_owned())).collect(),
        ));
    }
}

impl TaskStep for JoinRows {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let mut streams = cx.sources().map(|step| cx.stream(step)).collect::<Result<Vec<_>>>()?;
        if let Some(main) = streams.iter().position(|stream| stream.name().to_lowercase() == self.main.to_lowercase()) {
            streams.swap(0, main);
        }
        let layout = Layout::default().with(streams.iter().flat_map(|stream| stream.layout().iter().cloned()));
        let condition =
            (!self.condition.is_empty()).then(|| self.condition.plan(&layout, cx.conventions()).map(Arc::new));
        Ok(Task::new(&layout.clone(), move |io| {
            let Some((main, others)) = streams.split_first() else { return Ok(()) };
            let mut held = others.iter().map(|stream| hold(stream, cx, io)).collect::<Result<Vec<_>>>()?;
            while let Some(batch) = io.read_from(main)? {
                product(&[batch], &mut held, cx.batch_rows(), &mut |sides| {
                    let joined = side_by_side(&layout, sides);
                    let Some(condition) = condition.clone().transpose()? else { return io.push(joined) };
                    io.output.push_with(joined.len(), move |emit| {
                        emit.push(joined.filter(&condition.evaluate(&joined)?));
                        Ok(())
                    })
                })?;
            }
            Ok(())
        }))
    }
}

/// Small batches are joined, since each is visited once for every row of the main stream.
fn hold(stream: &Stream, cx: &Context, io: &mut Io) -> Result<BatchQueue> {
    let mut queue = BatchQueue::new(cx.memory());
    let mut small = Vec::new();
    let mut rows = 0;
    let mut bytes = 0;
    while let Some(batch) = io.read_from(stream)? {
        rows += batch.len();
        bytes += batch.bytes();
        small.push(batch);
        if rows >= cx.batch_rows() || bytes >= Batch::FULL_BYTES {
            queue.push(Batch::concat(&std::mem::take(&mut small)))?;
            rows = 0;
            bytes = 0;
        }
    }
    if !small.is_empty() {
        queue.push(Batch::concat(&small))?;
    }
    Ok(queue)
}
