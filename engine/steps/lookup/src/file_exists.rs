use samovar_files::each_name_blaming;
use samovar_runtime::prelude::*;

/// Adds whether the file or folder that a field names exists.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FileExists {
    /// The field with the name.
    #[schemars(extend("control" = Control::Field))]
    filenamefield: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    /// `file` or `folder` is added too.
    includefiletype: bool,
    /// The new field for `file` or `folder`.
    #[schemars(extend("control" = Control::Field))]
    filetypefieldname: String,
    /// A file that exists is added to the result.
    addresultfilenames: bool,
}

impl Declared for FileExists {
    const ABOUT: About = About::new("FileExists", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.resultfieldname, [&self.filenamefield]);
        flow.creates_if(self.includefiletype, &self.filetypefieldname);
    }
}

impl TaskStep for FileExists {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let kind = (self.includefiletype && !self.filetypefieldname.is_empty())
            .then(|| Field::new(cx.resolve(&self.filetypefieldname), Type::String));
        Ok(Task::new(
            &input.with([Field::new(cx.resolve(&self.resultfieldname), Type::Boolean)]).with(kind),
            move |io| {
                each_name_blaming(
                    &self.filenamefield,
                    "FileExistsO01",
                    Some(&self.resultfieldname),
                    cx,
                    io,
                    |name, row, io| {
                        let file = name.filter(|name| !name.is_empty()).map(|name| cx.locate(name)).transpose()?;
                        let is_folder = file.as_ref().and_then(|file| file.facts()).map(|facts| facts.is_folder);
                        file.filter(|_| self.addresultfilenames && is_folder == Some(false))
                            .inspect(|file| cx.add_result_file(file.path()));
                        let kind = is_folder.map(|is_folder| if is_folder { "folder" } else { "file" });
                        io.push_row(row.values().chain([is_folder.is_some().into(), kind.into()]))
                    },
                )
            },
        ))
    }
}
