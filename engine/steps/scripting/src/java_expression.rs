use samovar_runtime::{Origin, prelude::*};
use samovar_scripting::{Env, java::Expression};

use crate::computed::{self, Computed, Language};

/// Computes fields by Java expressions, in which the input's fields are variables.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JavaExpression {
    #[serde(rename = "formula")]
    fields: Vec<Computed>,
}

impl Declared for JavaExpression {
    const ABOUT: About = About::new("Janino", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Code);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Script]
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in &self.fields {
            field.trace(vec![Origin::Code(field.source.clone())], flow);
        }
    }

    fn unsupported(&self) -> Vec<String> {
        self.fields.iter().flat_map(|field| Expression::unsupported(&field.source)).collect()
    }
}

impl MapStep for JavaExpression {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let evaluate = |expression: &Expression, env: &Env, row: Row, field: &Field| {
            env.fit(&expression.evaluate(env, |index| row.get(index))?, field)
        };
        computed::plan(&self.fields, Language { compile: Expression::new, evaluate, error_code: "UJE001" }, cx, input)
    }
}
