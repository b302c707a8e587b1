use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use samovar_runtime::prelude::*;

use crate::shared;

/// True when two files hold the same bytes.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CompareFiles {
    /// One file.
    #[schemars(extend("control" = Control::File))]
    filename1: String,
    /// The file to compare with.
    #[schemars(extend("control" = Control::File))]
    filename2: String,
    /// Both files are added to the result files.
    add_filename_result: bool,
}

impl Declared for CompareFiles {
    const ABOUT: About = About::new("FILE_COMPARE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for CompareFiles {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let paths = [shared::input_path(cx, &self.filename1)?, shared::input_path(cx, &self.filename2)?];
        let are_equal = have_same_bytes(&paths[0], &paths[1])?;
        for path in paths.into_iter().filter(|_| self.add_filename_result) {
            shared::add_result_file(cx, outcome, path);
        }
        Ok(are_equal)
    }
}

pub(super) fn have_same_bytes(one: &Path, other: &Path) -> Result<bool> {
    let open =
        |path: &Path| File::open(path).map(BufReader::new).or_explain(|| format!("cannot read {}", path.display()));
    compare(open(one)?, open(other)?)
        .or_explain(|| format!("cannot compare {} with {}", one.display(), other.display()))
}

fn compare(mut one: impl BufRead, mut other: impl BufRead) -> io::Result<bool> {
    loop {
        let left = one.fill_buf()?;
        let right = other.fill_buf()?;
        let common = left.len().min(right.len());
        if common == 0 || left[..common] != right[..common] {
            return Ok(left == right);
        }
        one.consume(common);
        other.consume(common);
    }
}
