use std::sync::Arc;

use samovar_runtime::{Operation, Origin, prelude::*, values::arrow_buffer::BooleanBuffer};
use samovar_scripting::{Env, Java, java::Expression};

/// Passes on the rows for which a Java expression is true, or sends each row to one of two steps.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JavaFilter {
    /// The expression, in which the input's fields are variables.
    #[schemars(extend("inject" = "CONDITION", "control" = Control::Script))]
    condition: String,
    /// The step for the rows for which it is true.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::WhenTrue))]
    send_true_to: String,
    /// The step for the others.
    #[schemars(extend("control" = Control::Step, "hop" = HopRole::WhenFalse))]
    send_false_to: String,
}

impl Declared for JavaFilter {
    const ABOUT: About = About::new("JavaFilter", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Filter);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Script]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.push(Operation::Use(vec![Origin::Code(self.condition.clone())]));
    }

    fn unsupported(&self) -> Vec<String> {
        Expression::unsupported(&self.condition)
    }
}

impl MapStep for JavaFilter {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let condition = Expression::new(&cx.resolve(&self.condition), input)?;
        let scope = Arc::new(cx.fork());
        let targets = [&self.send_true_to, &self.send_false_to].map(|step| cx.find_target(step));
        let chooses = !(self.send_true_to.is_empty() && self.send_false_to.is_empty());
        Ok(Map::emitting(input, move |batch, emit| {
            let env = Env::new(scope.clone());
            let holds = |row: Row| match condition.evaluate(&env, |index| row.get(index)) {
                Ok(Java::Bool(holds)) => Ok(holds),
                other => {
                    Err(other.err().unwrap_or_else(|| Error::new("the condition gives no Boolean")).at_row(row.index))
                }
            };
            let kept: BooleanBuffer = batch.rows().map(holds).collect::<Result<_>>()?;
            if chooses {
                let routes =
                    targets.into_iter().zip([kept.clone(), !&kept]).filter_map(|(target, rows)| Some((target?, rows)));
                emit.route(batch, routes.collect());
            } else {
                emit.push(batch.filter(&kept));
            }
            Ok(())
        }))
    }
}
