use samovar_runtime::{Role, prelude::*};

/// Passes its rows on unchanged. It ends a branch, or joins several.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Dummy {}

impl Declared for Dummy {
    const ABOUT: About = About::new("Dummy", Category::Flow).role(Role::PassThrough);
    const FORM: Form = Form::new().icon(Icon::Dot);
    const USES_VALUES: bool = false;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl MapStep for Dummy {
    fn plan(&self, _: &Context, input: &Layout) -> Result<Map> {
        Ok(Map::new(input, Ok))
    }
}
