use lettre::message::SinglePart;
use samovar_operators::folders::Wildcard;
use samovar_runtime::prelude::*;

use crate::{
    letter::{Letter, Lookup, attach_files, attachment, total_bytes},
    server::Server,
};

/// Sends a mail for each row, and passes the row on. The text is always UTF-8.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MailStep {
    #[serde(rename = ".")]
    server: Server,
    #[serde(rename = "./.")]
    letter: Letter,
    /// A file, or a folder of files, to attach.
    #[schemars(extend("control" = Control::Field, "group" = Group::Attachments))]
    sourcefilefoldername: String,
    /// For a folder, a regular expression that a file's whole name must match.
    #[schemars(extend("group" = Group::Attachments))]
    sourcewildcard: String,
    /// Files in subfolders are attached too.
    include_subfolders: bool,
    /// The next two fields give the file or folder and the wildcard.
    #[serde(rename = "isFilenameDynamic")]
    #[schemars(extend("group" = Group::Attachments))]
    files_from_fields: bool,
    /// The field with the file or folder.
    #[serde(rename = "dynamicFieldname")]
    #[schemars(extend("control" = Control::Field, "group" = Group::Attachments))]
    file_field: String,
    /// The field with the wildcard.
    #[serde(rename = "dynamicWildcard")]
    #[schemars(extend("group" = Group::Attachments))]
    wildcard_field: String,
    /// A field's value is attached, and no file.
    #[serde(rename = "attachContentFromField")]
    #[schemars(extend("group" = Group::Attachments))]
    attaches_field: bool,
    /// The field whose value is attached.
    #[serde(rename = "attachContentField")]
    #[schemars(extend("control" = Control::Field, "group" = Group::Attachments))]
    content_field: String,
    /// The field with the attachment's name.
    #[serde(rename = "attachContentFileNameField")]
    #[schemars(extend("control" = Control::Field, "group" = Group::Attachments))]
    content_name_field: String,
    /// The files go in one archive.
    #[schemars(extend("group" = Group::Attachments))]
    zip_files: bool,
    /// The files go in an archive only when they have more than so many megabytes.
    #[schemars(extend("group" = Group::Attachments))]
    zip_limit_size: String,
    /// The archive's name.
    #[schemars(extend("group" = Group::Attachments))]
    zip_name: String,
    /// The next field gives that name.
    #[serde(rename = "zipFilenameDynamic")]
    #[schemars(extend("group" = Group::Attachments))]
    zip_name_from_field: bool,
    /// The field with the archive's name.
    #[serde(rename = "dynamicZipFilename")]
    #[schemars(extend("control" = Control::Field, "group" = Group::Attachments))]
    zip_name_field: String,
}

impl Declared for MailStep {
    const ABOUT: About = About::new("Mail", Category::Utility);
    const FORM: Form = Form::new().icon(Icon::Mail);
    const NO_EFFECT: &[&str] = &["encoding", "include_files"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.server.settings());
        flow.uses(self.letter.settings());
        flow.uses_if(self.files_from_fields, &self.file_field);
        flow.uses_if(self.files_from_fields, &self.wildcard_field);
        flow.uses_if(self.attaches_field, &self.content_field);
        flow.uses_if(self.attaches_field, &self.content_name_field);
        flow.uses_if(self.zip_name_from_field, &self.zip_name_field);
    }
}

impl TaskStep for MailStep {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            while let Some(batch) = io.read()? {
                for row in batch.rows() {
                    match self.send(row, cx) {
                        Ok(()) => io.push(row.to_batch())?,
                        Err(error) if error.is_stopped() => return Err(error),
                        Err(error) => io.reject(&batch, vec![Rejection::new(row.index, "MAIL001", error)])?,
                    }
                }
            }
            Ok(())
        }))
    }
}

impl MailStep {
    fn send(&self, row: Row, cx: &Context) -> Result<()> {
        let lookup = |name: &str| if name.is_empty() { Ok(String::new()) } else { cx.text(row, name) };
        let attachments = if self.attaches_field {
            vec![self.field_attachment(row, &lookup)?]
        } else {
            self.file_attachments(&lookup, cx)?
        };
        self.server.send(self.letter.write("", attachments, &lookup, cx)?, &lookup, cx)
    }

    fn field_attachment(&self, row: Row, lookup: &Lookup) -> Result<SinglePart> {
        let bytes = match row.get(row.batch.layout().index(&self.content_field)?) {
            Value::Binary(bytes) => bytes.into_owned(),
            _ => lookup(&self.content_field)?.into_bytes(),
        };
        Ok(attachment(&lookup(&self.content_name_field)?, bytes))
    }

    fn file_attachments(&self, lookup: &Lookup, cx: &Context) -> Result<Vec<SinglePart>> {
        let choose =
            |from_field: bool, field: &str, fixed: &str| if from_field { lookup(field) } else { Ok(cx.resolve(fixed)) };
        let name = choose(self.files_from_fields, &self.file_field, &self.sourcefilefoldername)?;
        if name.is_empty() {
            return Ok(Vec::new());
        }
        let path = cx.path(&name)?;
        let missing = |what: String| cx.refuse(&departures::MISSING_ATTACHMENT, Error::new(what));
        if !path.exists() {
            missing(format!("{} is not there", path.display()))?;
            return Ok(Vec::new());
        }
        let pattern = choose(self.files_from_fields, &self.wildcard_field, &self.sourcewildcard)?;
        let files = Wildcard::new(&pattern)?.files(&path, self.include_subfolders)?;
        if files.is_empty() && pattern.is_empty() {
            cx.note(&departures::NOTHING_TO_ATTACH, Error::new(format_args!("{} has no file", path.display())))?;
        } else if files.is_empty() {
            missing(format!("no file in {} matches [{pattern}]", path.display()))?;
        }
        let limit = cx.resolve_setting("the size to zip from", &self.zip_limit_size)?.unwrap_or(0).max(0) as u64;
        let zips = self.zip_files && (limit == 0 || total_bytes(&files) > limit.saturating_mul(1 << 20));
        let archive =
            zips.then(|| choose(self.zip_name_from_field, &self.zip_name_field, &self.zip_name)).transpose()?;
        attach_files(&files, archive.as_deref(), cx)
    }
}
