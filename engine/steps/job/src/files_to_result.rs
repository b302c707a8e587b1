use samovar_runtime::{FileRole, prelude::*};

/// Leaves the files that its rows name for the next job entry, and passes the rows on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FilesToResult {
    /// The field with the file's name.
    #[schemars(extend("control" = Control::Field))]
    filename_field: String,
    /// What the files are for; the Mail entry attaches files by this.
    file_type: FileRole,
}

impl Declared for FilesToResult {
    const ABOUT: About = About::new("FilesToResult", Category::Job);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.filename_field]);
    }
}

impl TaskStep for FilesToResult {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let index = input.index(&self.filename_field)?;
        let mask = Formatter::new(&input[index], cx.conventions())?;
        Ok(Task::new(input, move |io| {
            while let Some(batch) = io.read()? {
                for (row, name) in batch.column(index).values().enumerate() {
                    let name = mask
                        .text(&name)
                        .ok_or_else(|| Error::new(format_args!("[{}] names no file", self.filename_field)));
                    let path = name.and_then(|name| cx.path(&name)).map_err(|error| error.at_row(row))?;
                    cx.execution().add_result_file(path, cx.result_file(self.file_type));
                }
                io.push(batch)?;
            }
            Ok(())
        }))
    }
}
