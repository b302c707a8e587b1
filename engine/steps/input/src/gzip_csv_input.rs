use samovar_runtime::{FileFormat, prelude::*};

use crate::csv_input::CsvInput;

/// Reads delimited text files that are compressed with gzip, as CSV file input reads plain ones, but by position.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GzipCsvInput {
    #[serde(rename = ".")]
    csv: CsvInput,
}

impl Declared for GzipCsvInput {
    const ABOUT: About = About::new("ParallelGzipCsvInput", Category::Input);
    const FORM: Form = Form::new()
        .icon(Icon::File)
        .start(&[
            ("separator", ","),
            ("enclosure", "\""),
            ("header", "Y"),
            ("encoding", "UTF-8"),
            ("buffer_size", "50000"),
        ])
        .reads(FileFormat::GzipDelimited);
    const NO_EFFECT: &[&str] = CsvInput::NO_EFFECT;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn reads_a_share(&self) -> bool {
        self.csv.reads_a_share()
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.csv.trace(flow);
    }
}

impl TaskStep for GzipCsvInput {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        Ok(self.csv.task(cx, true))
    }
}
