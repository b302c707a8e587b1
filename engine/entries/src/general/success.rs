use samovar_runtime::{Role, prelude::*};

/// Clears any error, and is true.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Success {}

impl Declared for Success {
    const ABOUT: About = About::new("SUCCESS", Category::General).role(Role::Succeed);
    const FORM: Form = Form::new().icon(Icon::Check);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for Success {
    fn run(&self, _: &EntryContext, _: &mut Outcome) -> Result<bool> {
        Ok(true)
    }
}
