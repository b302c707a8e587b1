use samovar_files::each_name_blaming;
use samovar_operators::folders::is_locked;
use samovar_runtime::prelude::*;

/// Adds whether another program has locked the file that a field names.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileLocked {
    /// The field with the name.
    #[schemars(extend("control" = Control::Field))]
    filenamefield: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    /// The file is added to the result.
    addresultfilenames: bool,
}

impl Declared for FileLocked {
    const ABOUT: About = About::new("FileLocked", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.resultfieldname, [&self.filenamefield]);
    }
}

impl TaskStep for FileLocked {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(&input.with([Field::new(cx.resolve(&self.resultfieldname), Type::Boolean)]), move |io| {
            each_name_blaming(
                &self.filenamefield,
                "FileLocked001",
                Some(&self.resultfieldname),
                cx,
                io,
                |name, row, io| {
                    let path = name
                        .filter(|name| !name.is_empty())
                        .map(|name| cx.path(name))
                        .transpose()?
                        .filter(|path| path.is_file());
                    for path in path.iter().filter(|_| self.addresultfilenames) {
                        cx.add_result_file(path);
                    }
                    io.push_row(row.values().chain([path.as_deref().is_some_and(is_locked).into()]))
                },
            )
        }))
    }
}
