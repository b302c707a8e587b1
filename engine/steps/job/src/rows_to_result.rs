use samovar_runtime::{Role, prelude::*};

/// Leaves its rows for the next job entry, and passes them on.
#[derive(Default, Deserialize, JsonSchema)]
pub struct RowsToResult {}

impl Declared for RowsToResult {
    const ABOUT: About = About::new("RowsToResult", Category::Job).role(Role::WriteResultRows);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }
}

impl TaskStep for RowsToResult {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            while let Some(batch) = io.read()? {
                cx.execution().add_result_rows(batch.clone())?;
                io.push(batch)?;
            }
            Ok(())
        }))
    }
}
