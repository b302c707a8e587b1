use samovar_runtime::{JoinSide, prelude::*};

use crate::sorted_join::{self, Fastest, Side};

/// Joins two streams that are sorted on their keys. Null keys match each other.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MergeJoin {
    /// Which rows without a match are kept.
    #[schemars(extend("inject" = "JOIN_TYPE"))]
    join_type: JoinType,
    /// The left step.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Input))]
    step1: String,
    /// The right step.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::Input))]
    step2: String,
    /// The left step's keys.
    #[serde(rename = "keys_1/key")]
    #[schemars(extend("inject" = "KEY_FIELD1", "control" = Control::Field, "stream" = "step1"))]
    left_keys: Vec<String>,
    /// The right step's keys.
    #[serde(rename = "keys_2/key")]
    #[schemars(extend("inject" = "KEY_FIELD2", "control" = Control::Field, "stream" = "step2"))]
    right_keys: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum JoinType {
    #[default]
    #[serde(rename = "INNER")]
    Inner,
    #[serde(rename = "LEFT OUTER")]
    Left,
    #[serde(rename = "RIGHT OUTER")]
    Right,
    #[serde(rename = "FULL OUTER")]
    Full,
}

impl Declared for MergeJoin {
    const ABOUT: About = About::new("MergeJoin", Category::Joins);
    const FORM: Form = Form::new()
        .icon(Icon::Merge)
        .pages(&[Page::new("join", &["step1", "step2", "join_type", "keys_1/key", "keys_2/key"])])
        .fills(&[Fill::new("keys_1/key", &[""]), Fill::new("keys_2/key", &[""])]);
    const KEY_USE: KeyUse = KeyUse::Joins;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Join([
            JoinSide { step: self.step1.clone(), keys: self.left_keys.clone() },
            JoinSide { step: self.step2.clone(), keys: self.right_keys.clone() },
        ])
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_in(&self.step1, &self.left_keys);
        flow.uses_in(&self.step2, &self.right_keys);
        flow.drops_all();
        flow.joins(&self.step1);
        flow.joins(&self.step2);
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.step1, &self.step2]
    }
}

impl TaskStep for MergeJoin {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let side = |step: &'a str, keys: &'a [String], optional_in: JoinType| Side {
            step,
            keys: keys.iter().map(String::as_str).collect(),
            is_optional: [optional_in, JoinType::Full].contains(&self.join_type),
        };
        let sides =
            [side(&self.step1, &self.left_keys, JoinType::Right), side(&self.step2, &self.right_keys, JoinType::Left)];
        sorted_join::plan(cx, &sides, Fastest::Last)
    }
}
