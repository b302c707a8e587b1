use samovar_operators::DeclaredField;
use samovar_runtime::{Role, prelude::*};

/// Passes on the rows that a caller feeds it, such as Single threader or metadata injection.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Injector {
    /// The expected fields. Rows keep their own, so these count only when there is none.
    #[serde(rename = "fields/field")]
    fields: Vec<DeclaredField>,
}

impl Declared for Injector {
    const ABOUT: About = About::new("Injector", Category::Flow).role(Role::Inlet);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.has_unknown_fields();
    }
}

impl MapStep for Injector {
    fn plan(&self, _: &Context, input: &Layout) -> Result<Map> {
        Ok(Map::new(&if input.is_empty() { DeclaredField::layout(&self.fields) } else { input.clone() }, Ok))
    }
}
