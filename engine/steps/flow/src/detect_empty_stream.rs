use samovar_runtime::prelude::*;

/// Gives one row of nulls when no row arrives, and otherwise nothing.
#[derive(Default, Deserialize, JsonSchema)]
pub struct DetectEmptyStream {}

impl Declared for DetectEmptyStream {
    const ABOUT: About = About::new("DetectEmptyStream", Category::Flow);
    const USES_VALUES: bool = false;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }
}

impl TaskStep for DetectEmptyStream {
    fn plan<'a>(&'a self, _: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, |io| {
            if io.read()?.is_none() {
                return io.push_row([]);
            }
            while io.read()?.is_some() {}
            Ok(())
        }))
    }
}
