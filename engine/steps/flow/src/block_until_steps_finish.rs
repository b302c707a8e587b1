use samovar_runtime::prelude::*;

/// Holds its rows back until other steps have finished.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct BlockUntilStepsFinish {
    #[serde(rename = "steps/step")]
    steps: Vec<Awaited>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Awaited {
    /// The step to wait for.
    #[schemars(extend("control" = Control::Step))]
    name: String,
    /// Which of its copies, from 0.
    #[serde(rename = "CopyNr")]
    copy: String,
}

impl Declared for BlockUntilStepsFinish {
    const ABOUT: About = About::new("BlockUntilStepsFinish", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::Clock);
    const USES_VALUES: bool = false;
    const WAITS_FOR_STEPS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WatchesSteps
    }
}

impl TaskStep for BlockUntilStepsFinish {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        if self.steps.is_empty() {
            return Err(Error::new("no step to wait for is listed"));
        }
        Ok(Task::new(input, move |io| {
            for step in &self.steps {
                let copy = cx.resolve_number("the copy to wait for", &step.copy)?.unwrap_or(0);
                io.input.wait_for_step(&step.name, copy as usize)?;
            }
            while let Some(batch) = io.read()? {
                io.push(batch)?;
            }
            Ok(())
        }))
    }
}
