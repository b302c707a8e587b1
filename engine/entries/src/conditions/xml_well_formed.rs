use std::io::BufReader;

use samovar_operators::{folders::Wildcard, is_well_formed_xml};
use samovar_runtime::prelude::*;

use crate::{
    files::remote_copy,
    shared::{self, AtLimit, SuccessRule},
};

/// Checks that files are well-formed XML. Each that is not is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XmlWellFormed {
    /// The first two fields of each result row take the place of the list.
    arg_from_previous: bool,
    /// Files in subfolders are checked too.
    include_subfolders: bool,
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
    /// Which files are added to the result.
    resultfilenames: Added,
    #[serde(rename = ".")]
    success: SuccessRule,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file, or a folder.
    source_filefolder: String,
    /// For a folder, a regular expression that a file's whole name must match.
    wildcard: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Added {
    #[default]
    #[serde(rename = "all_filenames")]
    All,
    #[serde(rename = "only_well_formed_filenames")]
    Good,
    #[serde(rename = "only_bad_formed_filenames")]
    Bad,
}

impl Declared for XmlWellFormed {
    const ABOUT: About = About::new("XML_WELL_FORMED", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::Code);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for XmlWellFormed {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let own = self.lines.iter().map(|line| [&line.source_filefolder, &line.wildcard]);
        let lines = shared::lines(cx, self.arg_from_previous.then_some(outcome), own)?;
        self.success.apply(cx, outcome, AtLimit::Fails, |tally| {
            tally.each(lines.iter().filter(|[name, _]| !name.is_empty()), |tally, [name, wildcard]| {
                let files =
                    remote_copy::files(&cx.locate_input(name)?, &Wildcard::new(wildcard)?, self.include_subfolders)?;
                tally.each(files, |tally, (file, _)| {
                    let is_good = is_well_formed_xml(BufReader::new(file.open()?));
                    if self.resultfilenames != if is_good { Added::Bad } else { Added::Good } {
                        tally.add_result_file(file.path().into());
                    }
                    is_good
                        .then(|| tally.done += 1)
                        .ok_or_else(|| Error::new(format_args!("{file} is not well-formed XML")))
                })
            })
        })
    }
}
