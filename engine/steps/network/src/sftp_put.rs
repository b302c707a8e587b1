use std::io::{Seek, Write};

use samovar_files::{Location, each_row};
use samovar_operators::folders;
use samovar_remote::{AfterPut, Sftp, SftpServer, inside};
use samovar_runtime::{files::FileSystem, prelude::*};

/// Sends the file that each row names, or a field's content, to an SFTP server.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SftpPut {
    #[serde(rename = ".")]
    server: SftpServer,
    /// The field with the file's name.
    #[serde(rename = "sourceFileFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    source_field: String,
    /// The source field has the content itself, and not a file's name.
    #[serde(rename = "inputIsStream")]
    sends_content: bool,
    /// The field with the server's folder.
    #[serde(rename = "remoteDirectoryFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    folder_field: String,
    /// The server's folder is made if it is missing.
    #[serde(rename = "createRemoteFolder")]
    makes_folder: bool,
    /// The field with the name on the server; by default the file's own.
    #[serde(rename = "remoteFilenameFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    name_field: String,
    /// What happens to a file once it is sent.
    aftersftpput: AfterPut,
    /// The field with the folder that it moves to.
    #[serde(rename = "destinationfolderFieldName")]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    destination_field: String,
    /// The folder to move to is made if it is missing.
    createdestinationfolder: bool,
    /// A file that stays is added to the result.
    #[serde(rename = "addFilenameResut")]
    adds_to_result: bool,
}

impl Declared for SftpPut {
    const ABOUT: About = About::new("SFTPPut", Category::Utility);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Other]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.source_field, &self.folder_field, &self.name_field]);
        flow.uses_if(matches!(self.aftersftpput, AfterPut::Move), &self.destination_field);
    }
}

impl TaskStep for SftpPut {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            let mut connected = None;
            each_row("SFTPPUT001", cx, io, |row| {
                let server = connected.get_or_insert_with(|| self.server.connect(cx)).as_ref().map_err(Clone::clone)?;
                self.send(server, row, cx).map(|()| Vec::new())
            })
        }))
    }
}

impl SftpPut {
    fn send(&self, server: &Sftp, row: Row, cx: &Context) -> Result<()> {
        let text = |field: &str| if field.is_empty() { Ok(String::new()) } else { cx.text(row, &cx.resolve(field)) };
        let folder = text(&self.folder_field)?;
        let name = text(&self.name_field)?;
        server.require_folder(&folder, self.makes_folder)?;
        let put = |name: &str, file: &mut _| {
            server.put(&inside(&folder, name), file).or_explain(|| format!("cannot send [{name}]"))
        };
        if self.sends_content {
            let name = Some(&name)
                .filter(|name| !name.is_empty())
                .ok_or_else(|| Error::new("the name on the server is empty"))?;
            return put(name, &mut self.content(row, cx)?);
        }
        let source = cx.locate(&text(&self.source_field)?)?;
        let destination =
            (self.aftersftpput == AfterPut::Move).then(|| cx.path(&text(&self.destination_field)?)).transpose()?;
        for folder in destination.iter() {
            folders::require_folder(folder, self.createdestinationfolder)?;
        }
        put(&if name.is_empty() { source.short_name() } else { name }, &mut source.plain_file()?)?;
        self.clear_away(&source, destination, cx)
    }

    fn content(&self, row: Row, cx: &Context) -> Result<std::fs::File> {
        let field = cx.resolve(&self.source_field);
        let bytes = match row.get(row.batch.layout().index(&field)?) {
            Value::Binary(bytes) => bytes.into_owned(),
            _ => cx.text(row, &field)?.into_bytes(),
        };
        let mut file = tempfile::tempfile().map_err(Error::new)?;
        file.write_all(&bytes).and_then(|()| file.rewind()).map(|()| file).map_err(Error::new)
    }

    fn clear_away(&self, source: &Location, destination: Option<std::path::PathBuf>, cx: &Context) -> Result<()> {
        match destination {
            Some(folder) => folders::move_file(source.path(), &folder.join(source.short_name())),
            None if self.aftersftpput == AfterPut::Delete => source.delete_file(),
            None => {
                if self.adds_to_result {
                    cx.add_result_file(source.path());
                }
                Ok(())
            }
        }
    }
}
