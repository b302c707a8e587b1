use samovar_runtime::prelude::*;
use samovar_scripting::javascript;

/// Runs JavaScript, and is true when its last expression is. It has `parent_job`, `previous_result`, `rows`, `errors`
/// and the counts of lines.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct JavaScriptEntry {
    /// The script.
    #[schemars(extend("control" = Control::Script))]
    script: String,
}

impl Declared for JavaScriptEntry {
    const ABOUT: About = About::new("EVAL", Category::Scripting);
    const FORM: Form = Form::new().icon(Icon::Code);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Script]
    }

    fn unsupported(&self) -> Vec<String> {
        javascript::unsupported(&self.script)
    }
}

impl Entry for JavaScriptEntry {
    const KEEPS_ERRORS: bool = true;

    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let answer = javascript::evaluate(&self.script, cx, outcome);
        outcome.clear_errors();
        answer
    }
}
