use std::{fs::OpenOptions, io::Write};

use samovar_operators::folders;
use samovar_runtime::prelude::*;

use crate::shared;

/// Writes a text to a file, with no line end of its own.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WriteToFile {
    /// The file.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The file's folder is made if it is missing.
    #[serde(rename = "createParentFolder")]
    makes_folder: bool,
    /// The text goes after what the file holds.
    #[serde(rename = "appendFile")]
    appends: bool,
    /// The text. It may hold variables.
    #[schemars(extend("control" = Control::Lines))]
    content: String,
    /// Java's name for the character set.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
}

impl Declared for WriteToFile {
    const ABOUT: About = About::new("WRITE_TO_FILE", Category::FileManagement);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.filename)]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.writes(&Dataset::file(&self.filename));
    }

    fn appends_to(&self) -> Option<String> {
        self.appends.then(|| self.filename.clone())
    }
}

impl Entry for WriteToFile {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let path = shared::path(cx, &self.filename)?;
        let text = cx.resolve(&self.content);
        let writing = || format!("cannot write {}", path.display());
        let charset = cx.conventions().charset(&cx.resolve(&self.encoding)).or_explain(writing)?;
        let bytes = cx.encode(charset, &text, "the text").or_explain(writing)?;
        folders::require_folder(folders::parent(&path), self.makes_folder)?;
        let file = OpenOptions::new().create(true).write(true).append(self.appends).truncate(!self.appends).open(&path);
        let mut file = file.or_explain(writing)?;
        cx.commits().to_file(path.display(), self.appends).write_uncounted();
        file.write_all(&bytes).or_explain(writing)?;
        Ok(true)
    }
}
