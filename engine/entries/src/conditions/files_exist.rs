use samovar_runtime::prelude::*;

use crate::shared;

/// True when every listed file or folder is there.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesExist {
    /// The files' names, with no wildcards.
    #[serde(rename = "fields/field/name")]
    names: Vec<String>,
}

impl Declared for FilesExist {
    const ABOUT: About = About::new("FILES_EXIST", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::File);
    const NO_EFFECT: &[&str] = &["filename"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for FilesExist {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let paths = self.names.iter().map(|name| shared::locate(cx, name)).collect::<Result<Vec<_>>>()?;
        let missing = paths.iter().find(|path| path.facts().is_none());
        if let Some(path) = &missing {
            cx.log().detailed(format_args!("{path} is not there"));
        }
        shared::checked(cx, outcome, missing.is_none())
    }
}
