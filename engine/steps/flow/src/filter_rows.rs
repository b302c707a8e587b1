use samovar_operators::Condition;
use samovar_runtime::{Target, prelude::*};

/// Passes on the rows that meet a condition, or sends those that do and those that do not to two steps.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilterRows {
    /// The step for the rows that meet the condition.
    #[schemars(extend("inject" = "SEND_TRUE_STEP", "control" = Control::Step, "hop" = HopRole::WhenTrue))]
    send_true_to: String,
    /// The step for the other rows.
    #[schemars(extend("inject" = "SEND_FALSE_STEP", "control" = Control::Step, "hop" = HopRole::WhenFalse))]
    send_false_to: String,
    /// The condition.
    #[serde(rename = "compare/condition")]
    #[schemars(extend("inject" = "CONDITION"))]
    condition: Condition,
    /// Kettle 2's form of a condition.
    #[serde(rename = "compare/key/name")]
    #[schemars(skip)]
    old_keys: Vec<String>,
}

impl Declared for FilterRows {
    const ABOUT: About = About::new("FilterRows", Category::Flow);
    const FORM: Form = Form::new()
        .icon(Icon::Filter)
        .pages(&[Page::new("condition", &["compare/condition", "send_true_to", "send_false_to"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.condition.fields());
    }

    fn unsupported(&self) -> Vec<String> {
        self.old_keys.first().map(|_| "compare/key".into()).into_iter().collect()
    }
}

impl MapStep for FilterRows {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let predicate = self.condition.plan(input, cx.conventions())?;
        let if_true = target(&self.send_true_to, cx)?;
        let if_false = target(&self.send_false_to, cx)?;
        if if_true.is_none() && if_false.is_none() {
            return Ok(Map::new(input, move |batch| Ok(batch.filter(&predicate.evaluate(&batch)?))));
        }
        Ok(Map::emitting(input, move |batch, emit| {
            let met = predicate.evaluate(&batch)?;
            let others = if_false.map(|target| (target, !&met));
            emit.route(batch, if_true.map(|target| (target, met)).into_iter().chain(others).collect());
            Ok(())
        }))
    }
}

/// The name of a step that has since been deleted counts as none; a step without a hop to it is an error.
fn target(step: &str, cx: &Context) -> Result<Option<Target>> {
    let steps = cx.execution().document().root().children("step");
    let exists = steps.iter().any(|other| other.text_at("name").eq_ignore_ascii_case(step));
    // In a cluster the target may be in another server's part.
    (exists || cx.find_target(step).is_some()).then(|| cx.target(step)).transpose()
}
