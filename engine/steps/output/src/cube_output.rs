use samovar_files::{Compression, Sink, cube, make_parent};
use samovar_runtime::prelude::*;

/// Writes rows with their fields' settings to a file that De-serialize from file reads, here or in Kettle 8.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CubeOutput {
    /// The file.
    #[serde(rename = "file/name")]
    #[schemars(extend("control" = Control::FileName))]
    name: String,
    /// The file is added to the result.
    #[serde(rename = "file/add_to_result_filenames")]
    adds_to_result: bool,
    /// The file is made only when the first row arrives.
    #[serde(rename = "file/do_not_open_newfile_init")]
    waits_for_row: bool,
}

impl Declared for CubeOutput {
    const ABOUT: About = About::new("CubeOutput", Category::Output);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.name)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.writes_all(&Dataset::file(&self.name));
    }
}

impl ExternalStep for CubeOutput {
    type Opened = Option<Sink>;

    fn open(&self, cx: &Context) -> Result<Option<Sink>> {
        (!self.waits_for_row).then(|| self.create(cx)).transpose()
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, sink: Option<Sink>, cx: &Context, io: &mut Io) -> Result<()> {
        let mut next = io.read()?;
        let mut bytes = Vec::new();
        let Some(mut sink) = sink.map(Ok).or_else(|| next.as_ref().map(|_| self.create(cx))).transpose()? else {
            return Ok(());
        };
        cube::write_layout(io.input_layout(), &mut bytes);
        while let Some(batch) = next {
            for row in batch.rows() {
                cube::write_row(row, &mut bytes);
            }
            sink.write(&std::mem::take(&mut bytes)).or_explain(|| self.writing(cx))?;
            cx.counters().output.add(batch.len());
            io.push(batch)?;
            next = io.read()?;
        }
        sink.write(&bytes).and_then(|()| sink.close()).or_explain(|| self.writing(cx))
    }
}

impl CubeOutput {
    fn create(&self, cx: &Context) -> Result<Sink> {
        let path = cx.path(&cx.resolve(&self.name))?;
        samovar_files::claim(&cx.locate(&cx.resolve(&self.name))?, cx)?;
        make_parent(&path)?;
        if self.adds_to_result {
            cx.add_result_file(&path);
        }
        Sink::open(&path, "", Compression::GZip, false).or_explain(|| self.writing(cx))
    }

    fn writing(&self, cx: &Context) -> String {
        format!("cannot write [{}]", cx.resolve(&self.name))
    }
}
