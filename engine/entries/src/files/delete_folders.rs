use samovar_runtime::prelude::*;

use crate::shared::{self, AtLimit, SuccessRule};

/// Deletes folders with all that they hold. One that is not there is no fault.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DeleteFolders {
    /// The first field of each result row takes the place of the list.
    arg_from_previous: bool,
    /// The folders.
    #[serde(rename = "fields/field/name")]
    folders: Vec<String>,
    #[serde(rename = ".")]
    rule: SuccessRule,
}

impl Declared for DeleteFolders {
    const ABOUT: About = About::new("DELETE_FOLDERS", Category::FileManagement);
    const FORM: Form = Form::new()
        .icon(Icon::Folder)
        .start(&[("limit_folders", "10")])
        .spellings(&[("nr_errors_less_than", "limit_folders")]);

    fn effects(&self) -> Vec<Effect> {
        if self.arg_from_previous { vec![Effect::Other] } else { Effect::folders(&self.folders) }
    }
}

impl Entry for DeleteFolders {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let lines =
            shared::lines(cx, self.arg_from_previous.then_some(outcome), self.folders.iter().map(|name| [name]))?;
        self.rule.apply(cx, outcome, AtLimit::Succeeds, |tally| {
            tally.each(lines.iter().filter(|[name]| !name.trim().is_empty()), |tally, [name]| {
                let folder = cx.path(name)?;
                if folder.parent().is_none() {
                    return Err(Error::new(format_args!(
                        "[{name}] is the root of the file system; is a variable empty?"
                    )));
                }
                if folder.exists() {
                    std::fs::remove_dir_all(&folder)
                        .or_explain(|| format!("cannot delete the folder {}", folder.display()))?;
                }
                tally.done += 1;
                Ok(())
            })
        })
    }
}
