use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Write},
    path::Path,
};

use samovar_operators::folders::{Wildcard, replace_file};
use samovar_runtime::prelude::*;

use crate::shared::{self, AtLimit, SuccessRule, Tally};

/// Changes the line ends of files, in place.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConvertLineEnds {
    /// The first three fields of each result row take the place of the list.
    arg_from_previous: bool,
    /// Files in subfolders are changed too.
    include_subfolders: bool,
    #[serde(rename = "fields/field")]
    lines: Vec<Line>,
    /// Which files are added to the result files.
    resultfilenames: Added,
    #[serde(rename = ".")]
    rule: SuccessRule,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Line {
    /// A file, or a folder.
    source_filefolder: String,
    /// For a folder, a regular expression that a file's whole name must match.
    wildcard: String,
    /// `dostounix`, `unixtodos`, or `guess` for the form that a file does not have.
    #[serde(rename = "ConversionType")]
    direction: String,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Added {
    #[default]
    Nothing,
    AllFilenames,
    OnlyProcessedFilenames,
    OnlyErrorFilenames,
}

impl Declared for ConvertLineEnds {
    const ABOUT: About = About::new("DOS_UNIX_CONVERTER", Category::FileManagement);
    const FORM: Form = Form::new().start(&[("nr_errors_less_than", "10")]);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }
}

impl Entry for ConvertLineEnds {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let own = self.lines.iter().map(|line| [&line.source_filefolder, &line.wildcard, &line.direction]);
        let lines = shared::lines(cx, self.arg_from_previous.then_some(outcome), own)?;
        self.rule.apply(cx, outcome, AtLimit::Fails, |tally| {
            tally.each(&lines, |tally, [name, wildcard, direction]| {
                let files = Wildcard::new(wildcard)?.files(&shared::given_path(cx, name)?, self.include_subfolders)?;
                tally.each(&files, |tally, file| self.record(file, convert(file, direction), tally))
            })
        })
    }
}

impl ConvertLineEnds {
    fn record(&self, file: &Path, result: Result<()>, tally: &mut Tally) -> Result<()> {
        if matches!(
            (&self.resultfilenames, &result),
            (Added::AllFilenames, _) | (Added::OnlyProcessedFilenames, Ok(())) | (Added::OnlyErrorFilenames, Err(_))
        ) {
            tally.add_result_file(file.to_owned());
        }
        result.map(|()| tally.done += 1)
    }
}

fn convert(path: &Path, direction: &str) -> Result<()> {
    let source = File::open(path).or_explain(|| format!("cannot read {}", path.display()))?;
    let ending = match direction.to_ascii_lowercase().as_str() {
        "dostounix" => Some("\n"),
        "unixtodos" => Some("\r\n"),
        _ => None,
    };
    replace_file(path, |file| rewrite(BufReader::new(source), BufWriter::new(file), ending).map_err(Error::new))
}

/// Without an `ending`, lines get the one that the first does not have.
fn rewrite(mut source: impl BufRead, mut out: impl Write, mut ending: Option<&str>) -> io::Result<()> {
    let mut line = Vec::new();
    while source.read_until(b'\n', &mut line)? > 0 {
        let ending = ending.get_or_insert(if line.ends_with(b"\r\n") { "\n" } else { "\r\n" });
        match line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")) {
            Some(text) => out.write_all(&[text, ending.as_bytes()].concat())?,
            None => out.write_all(&line)?,
        }
        line.clear();
    }
    out.flush()
}
