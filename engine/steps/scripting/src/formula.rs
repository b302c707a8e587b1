use samovar_runtime::{Origin, prelude::*};
use samovar_scripting::formula::Formula;

use crate::computed::{self, Computed, Language};

/// Computes fields by OpenFormula, such as `IF([price] > 100; "high"; "low")`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FormulaStep {
    #[serde(rename = "formula")]
    fields: Vec<Computed>,
}

impl Declared for FormulaStep {
    const ABOUT: About = About::new("Formula", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Calculator);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in &self.fields {
            let bracketed = field.source.split(['[', ']']).skip(1).step_by(2);
            field.trace(bracketed.map(|name| Origin::Latest(name.to_owned())).collect(), flow);
        }
    }

    fn unsupported(&self) -> Vec<String> {
        self.fields.iter().flat_map(|field| Formula::unsupported(&field.source)).collect()
    }
}

impl MapStep for FormulaStep {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let evaluate =
            |formula: &Formula, env: &_, row: Row, field: &Field| formula.evaluate(env, field, |index| row.get(index));
        computed::plan(&self.fields, Language { compile: Formula::new, evaluate, error_code: "FORMULA001" }, cx, input)
    }
}
