use samovar_runtime::prelude::*;

/// Where rows leave a sub-transformation, for the steps after its Mapping step.
#[derive(Default, Deserialize, JsonSchema)]
pub struct MappingOutput {}

impl Declared for MappingOutput {
    const ABOUT: About = About::new("MappingOutput", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl MapStep for MappingOutput {
    fn plan(&self, _: &Context, input: &Layout) -> Result<Map> {
        Ok(Map::new(input, Ok))
    }
}
