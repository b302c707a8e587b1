use samovar_files::S3Keys;
use samovar_runtime::prelude::*;

use crate::csv_input::CsvInput;

/// Reads delimited text files in an S3 bucket, as CSV file input reads local ones, but by position.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct S3CsvInput {
    #[serde(rename = "./.")]
    keys: S3Keys,
    /// The bucket. A file's name is its key there.
    #[schemars(extend("inject" = "BUCKET"))]
    bucket: String,
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {
        "rownum_field": "ROW_NUMBER_FIELD", "separator": "SEPARATOR", "parallel": "RUNNING_IN_PARALLEL",
        "fields/field/name": "INPUT_NAME", "fields/field/format": "INPUT_FORMAT", "fields/field/length": "INPUT_LENGTH",
        "fields/field/precision": "INPUT_PRECISION", "fields/field/currency": "INPUT_CURRENCY",
        "fields/field/decimal": "INPUT_DECIMAL", "fields/field/group": "INPUT_GROUP",
    }))]
    csv: CsvInput,
}

impl Declared for S3CsvInput {
    const ABOUT: About = About::new("S3CSVINPUT", Category::Input);
    const NO_EFFECT: &[&str] = &["max_line_size"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn reads_a_share(&self) -> bool {
        self.csv.reads_a_share()
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.csv.trace(flow);
    }
}

impl TaskStep for S3CsvInput {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        self.keys.apply(cx);
        Ok(self.csv.task_in(cx, false, Some(cx.resolve(&self.bucket))))
    }
}
