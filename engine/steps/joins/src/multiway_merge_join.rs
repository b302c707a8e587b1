use samovar_runtime::prelude::*;

use crate::sorted_join::{self, Fastest, Side};

/// Joins any number of streams that are sorted on their keys.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MultiwayMergeJoin {
    /// Whether a key must be in every stream, or in any.
    #[schemars(extend("inject" = "JOIN_TYPE"))]
    join_type: JoinType,
    /// The steps to join. One whose hop is disabled is left out.
    #[serde(rename = "step#")]
    #[schemars(extend("inject" = "INPUT_STEPS", "control" = Control::Step))]
    steps: Vec<String>,
    /// For each step its keys, with commas between them.
    #[serde(rename = "keys/key")]
    #[schemars(extend("inject" = "KEY_FIELDS", "control" = Control::Field))]
    keys: Vec<String>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum JoinType {
    #[default]
    #[serde(rename = "INNER")]
    Inner,
    #[serde(rename = "FULL OUTER")]
    Full,
}

impl Declared for MultiwayMergeJoin {
    const ABOUT: About = About::new("MultiwayMergeJoin", Category::Joins);
    const FORM: Form = Form::new().icon(Icon::Merge).start(&[("number_input", "0")]).count("number_input", "step#");
    const KEY_USE: KeyUse = KeyUse::Joins;
    const NO_EFFECT: &[&str] = &["number_input"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        for (step, keys) in self.steps.iter().zip(&self.keys) {
            flow.uses_in(step, keys.split(',').map(str::trim));
            flow.joins(step);
        }
    }

    fn streams(&self) -> Vec<&str> {
        self.steps.iter().map(String::as_str).collect()
    }
}

impl TaskStep for MultiwayMergeJoin {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        if self.keys.len() < self.steps.len() {
            return Err(Error::new("each step to join needs its keys"));
        }
        let graph = cx.execution().document().transformation();
        let has_hop = |step: &str| {
            let from = graph.find(step);
            let to = graph.find(cx.name());
            graph.hops.iter().any(|hop| (Some(hop.from), Some(hop.to)) == (from, to))
        };
        let is_disabled = |step: &str| has_hop(step) && cx.sources().all(|source| source != step);
        let sides = self.steps.iter().zip(&self.keys).filter(|(step, _)| !is_disabled(step)).map(|(step, keys)| Side {
            step,
            keys: keys.split(',').map(str::trim).collect(),
            is_optional: self.join_type == JoinType::Full,
        });
        match &sides.collect::<Vec<_>>()[..] {
            [] => Ok(Task::without_layout(|_| Ok(()))),
            sides => sorted_join::plan(cx, sides, Fastest::First),
        }
    }
}
