use samovar_files::S3Keys;
use samovar_runtime::prelude::*;

use crate::text_file_output::TextFileOutput;

/// Writes text files to `s3:` addresses, as Text file output does, with keys of its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct S3FileOutput {
    #[serde(rename = "./.")]
    keys: S3Keys,
    #[serde(rename = ".")]
    text: TextFileOutput,
}

impl Declared for S3FileOutput {
    const ABOUT: About = About::new("S3FileOutputPlugin", Category::Output);
    const FORM: Form = Form::new().icon(Icon::File).controls(&[("file/name", Control::File)]);

    fn effects(&self) -> Vec<Effect> {
        self.text.effects()
    }

    fn trace(&self, flow: &mut Dataflow) {
        self.text.trace(flow);
    }

    fn unsupported(&self) -> Vec<String> {
        self.text.unsupported()
    }
}

impl ExternalStep for S3FileOutput {
    type Opened = <TextFileOutput as ExternalStep>::Opened;

    fn open(&self, cx: &Context) -> Result<Self::Opened> {
        self.keys.apply(cx);
        self.text.open(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.text.layout(cx, input)
    }

    fn run(&self, opened: Self::Opened, cx: &Context, io: &mut Io) -> Result<()> {
        self.text.run(opened, cx, io)
    }
}
