use std::path::PathBuf;

use samovar_operators::folders::Wildcard;
use samovar_runtime::{
    prelude::*,
    values::{BigDecimal, is_true},
};

use super::comparison::{Bounds, number};
use crate::shared;

/// Tests the number or the total size of some files.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesMetrics {
    /// Where the files are named: in the list, the result files, or the result rows.
    source_files: Origin,
    #[serde(rename = "fields/field")]
    files: Vec<Line>,
    /// For result files, a regular expression that a name must match.
    result_filenames_wildcard: String,
    /// The result rows' field with a file or folder.
    #[serde(rename = "Result_field_file")]
    name_field: String,
    /// The result rows' field with a wildcard.
    #[serde(rename = "Result_field_wildcard")]
    wildcard_field: String,
    /// The result rows' field that says whether subfolders count.
    #[serde(rename = "Result_field_includesubfolders")]
    subfolders_field: String,
    /// What is measured.
    evaluation_type: Measure,
    /// The unit of a size, in powers of 1024.
    scale: Unit,
    #[serde(rename = ".")]
    bounds: Bounds,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file, or a folder.
    source_filefolder: String,
    /// For a folder, a regular expression that a file's whole name must match.
    wildcard: String,
    /// `Y` when files in subfolders count too.
    #[serde(rename = "include_subFolders")]
    subfolders: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Origin {
    #[default]
    Files,
    FilenamesResult,
    PreviousResult,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Measure {
    #[default]
    Size,
    Count,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Unit {
    #[default]
    Bytes,
    Kbytes,
    Mbytes,
    Gbytes,
}

impl Declared for FilesMetrics {
    const ABOUT: About = About::new("EVAL_FILES_METRICS", Category::Conditions);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for FilesMetrics {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let files = self.files(cx, outcome)?;
        if self.evaluation_type == Measure::Count {
            return self.bounds.admit(cx, &BigDecimal::from(files.len() as u64), number);
        }
        let size = |file: &PathBuf| file.metadata().map(|found| found.len()).or_explain(|| file.display());
        let bytes = files.iter().map(size).sum::<Result<u64>>()?;
        let unit = 1024_u64.pow(self.scale as u32);
        self.bounds.admit(cx, &BigDecimal::from(bytes), |text| Ok(number(text)? * unit))
    }
}

impl FilesMetrics {
    fn files(&self, cx: &EntryContext, outcome: &Outcome) -> Result<Vec<PathBuf>> {
        let lines = match self.source_files {
            Origin::Files if self.files.is_empty() => return Err(Error::new("no file or folder is listed")),
            Origin::Files => shared::lines(
                cx,
                None,
                self.files.iter().map(|line| [&line.source_filefolder, &line.wildcard, &line.subfolders]),
            )?,
            Origin::PreviousResult => outcome.each_row().map(|row| self.line_of(cx, row)).collect::<Result<_>>()?,
            Origin::FilenamesResult => {
                return shared::result_files(outcome, &Wildcard::new(&cx.resolve(&self.result_filenames_wildcard))?)
                    .map(|files| files.into_iter().filter(|file| file.is_file()).collect());
            }
        };
        let files = |[name, wildcard, subfolders]: &[String; 3]| {
            Wildcard::new(wildcard)?.files(&shared::given_path(cx, name)?, is_true(subfolders))
        };
        Ok(lines.iter().map(files).collect::<Result<Vec<_>>>()?.concat())
    }

    fn line_of(&self, cx: &EntryContext, row: Row) -> Result<[String; 3]> {
        let text = |option: &str| match cx.resolve(option).as_str() {
            "" => Ok(String::new()),
            name => cx.text(row, name),
        };
        Ok([text(&self.name_field)?, text(&self.wildcard_field)?, text(&self.subfolders_field)?])
    }
}
