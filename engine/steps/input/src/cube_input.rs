use std::io::BufReader;

use samovar_files::cube::CubeReader;
use samovar_runtime::{files::gunzipped, prelude::*};

/// Reads the rows that Serialize to file wrote, here or in Kettle 8.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CubeInput {
    /// The file.
    #[serde(rename = "file/name")]
    #[schemars(extend("control" = Control::File))]
    name: String,
    /// The most rows to read; 0 for all.
    limit: String,
    /// The file is added to the result.
    addfilenameresult: bool,
}

impl Declared for CubeInput {
    const ABOUT: About = About::new("CubeInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.reads_all(&Dataset::file(&self.name));
    }
}

impl ExternalStep for CubeInput {
    type Opened = CubeReader;

    fn open(&self, cx: &Context) -> Result<CubeReader> {
        let file = cx.locate_input(&cx.resolve(&self.name))?;
        if self.addfilenameresult {
            cx.add_result_file(file.path());
        }
        CubeReader::new(BufReader::new(gunzipped(file.open()?)), cx.conventions()).or_explain(|| file.reading())
    }

    fn layout(&self, cx: &Context, _: &Layout) -> Result<Option<Layout>> {
        self.open(cx).map(|reader| Some(reader.layout()))
    }

    fn run(&self, mut reader: CubeReader, cx: &Context, io: &mut Io) -> Result<()> {
        for _ in 0..cx.resolve_setting("the limit", &self.limit)?.filter(|limit| *limit > 0).unwrap_or(i64::MAX) {
            let Some(row) = reader.row().or_explain(|| format!("cannot read [{}]", cx.resolve(&self.name)))? else {
                break;
            };
            cx.counters().input.add(1);
            io.push_row(row)?;
        }
        Ok(())
    }
}
