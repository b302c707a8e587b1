use samovar_operators::folders;
use samovar_runtime::prelude::*;

use crate::shared;

/// Makes an empty file, and its folders. It never empties a file that is there.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CreateFile {
    /// The file.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The entry is false when the file is there already.
    fail_if_file_exists: bool,
    /// The file is added to the result files.
    add_filename_result: bool,
}

impl Declared for CreateFile {
    const ABOUT: About = About::new("CREATE_FILE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.filename)]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.writes(&Dataset::file(&self.filename));
    }
}

impl Entry for CreateFile {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let path = shared::path(cx, &self.filename)?;
        folders::make_folder(folders::parent(&path))?;
        let was_there = match std::fs::File::create_new(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => true,
            made => made.map(|_| false).or_explain(|| format!("cannot make {}", path.display()))?,
        };
        if self.add_filename_result {
            shared::add_result_file(cx, outcome, path.clone());
        }
        if was_there && self.fail_if_file_exists {
            return shared::false_because(cx, format_args!("{} is there already", path.display()));
        }
        Ok(true)
    }
}
