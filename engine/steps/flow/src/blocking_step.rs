use samovar_runtime::{BatchQueue, prelude::*};

/// Passes nothing on until its last row has arrived.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BlockingStep {
    /// Passes on all rows, and not only the last.
    pass_all_rows: bool,
}

impl Declared for BlockingStep {
    const ABOUT: About = About::new("BlockingStep", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Clock).start(&[
        ("directory", "%%java.io.tmpdir%%"),
        ("prefix", "block"),
        ("cache_size", "5000"),
        ("compress", "Y"),
    ]);
    const USES_VALUES: bool = false;
    const NO_EFFECT: &[&str] = &["directory", "prefix", "cache_size", "compress"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }
}

impl TaskStep for BlockingStep {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            let mut held = BatchQueue::new(cx.memory());
            while let Some(batch) = io.read()? {
                if self.pass_all_rows {
                    held.push(batch)?;
                } else {
                    held.pop()?;
                    held.push(batch.slice(batch.len() - 1, 1))?;
                }
            }
            while let Some(batch) = held.pop()? {
                io.push(batch)?;
            }
            Ok(())
        }))
    }
}
