use samovar_operators::DeclaredField;
use samovar_runtime::{Role, prelude::*};

/// Gives the rows that the previous job entry, or an executor step, has left.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RowsFromResult {
    /// The expected fields. Rows keep their own, so these count only when there is none.
    #[serde(rename = "fields/field")]
    fields: Vec<DeclaredField>,
}

impl Declared for RowsFromResult {
    const ABOUT: About = About::new("RowsFromResult", Category::Job).role(Role::ReadResultRows);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.has_unknown_fields();
        flow.creates(self.fields.iter().map(|field| &field.name));
    }
}

impl TaskStep for RowsFromResult {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let rows = &cx.execution().previous().rows;
        let layout = rows.first().map_or_else(|| DeclaredField::layout(&self.fields), |first| first.layout().clone());
        Ok(Task::new(&layout, move |io| {
            rows.iter().try_for_each(|batch| {
                cx.counters().read.add(batch.len());
                io.push(batch.clone())
            })
        }))
    }
}
