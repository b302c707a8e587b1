use samovar_runtime::{Role, prelude::*};

use crate::rows_from_result::RowsFromResult;

/// Gives the batch of records for which a Kafka consumer has started this transformation.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RecordsFromStream {
    #[serde(rename = ".")]
    rows: RowsFromResult,
}

impl Declared for RecordsFromStream {
    const ABOUT: About = About::new("RecordsFromStream", Category::Job).role(Role::ReadResultRows);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.rows.trace(flow);
    }
}

impl TaskStep for RecordsFromStream {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        self.rows.plan(cx, input)
    }
}
