mod writer;

use std::sync::Arc;

use samovar_files::{Compression, NameOptions};
use samovar_operators::{LineFormat, LineOptions, Lines};
use samovar_runtime::{TextSink, prelude::*};

use self::writer::Writer;

/// Writes rows to delimited or fixed-width text files, formatting them on all cores, and passes them on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextFileOutput {
    /// The file's name, and how it is opened.
    file: FileOptions,
    /// Each row names its own file.
    #[serde(rename = "fileNameInField")]
    #[schemars(extend("inject" = "FILENAME_IN_FIELD"))]
    file_name_in_field: bool,
    /// The field with the file's name.
    #[serde(rename = "fileNameField")]
    #[schemars(extend("inject" = "FILENAME_FIELD", "control" = Control::Field, "needs" = "fileNameInField"))]
    file_name_field: String,
    /// Missing folders are made. On when the tag is missing.
    #[schemars(extend("inject" = "CREATE_PARENT_FOLDER"))]
    create_parent_folder: OnByDefault,
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {
        "fields/field/name": "OUTPUT_FIELDNAME", "fields/field/type": "OUTPUT_TYPE",
        "fields/field/format": "OUTPUT_FORMAT", "fields/field/length": "OUTPUT_LENGTH",
        "fields/field/precision": "OUTPUT_PRECISION", "fields/field/currency": "OUTPUT_CURRENCY",
        "fields/field/decimal": "OUTPUT_DECIMAL", "fields/field/group": "OUTPUT_GROUP",
        "fields/field/trim_type": "OUTPUT_TRIM", "fields/field/nullif": "OUTPUT_NULL",
    }))]
    line: LineOptions,
    /// The first line has the fields' names.
    #[schemars(extend("inject" = "HEADER"))]
    header: bool,
    /// The last line has the fields' names.
    #[schemars(extend("inject" = "FOOTER"))]
    footer: bool,
    /// What ends a line.
    #[schemars(extend("inject" = "FORMAT"))]
    format: LineEnd,
    /// How the file is compressed.
    #[schemars(extend("inject" = "COMPRESSION"))]
    compression: Compression,
    /// The character set, such as `UTF-8` or `GBK`.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding))]
    encoding: String,
    /// A text to end the file with.
    #[serde(rename = "endedLine")]
    #[schemars(extend("inject" = "ADD_ENDING_LINE"))]
    ending: String,
    /// Kettle 2's way to choose Zip.
    #[serde(rename = "file/zipped")]
    #[schemars(skip)]
    zipped: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct FileOptions {
    #[serde(rename = ".")]
    name: NameOptions,
    /// An existing file is continued.
    #[schemars(extend("inject" = "APPEND"))]
    append: bool,
    /// The file is made only when the first row arrives.
    #[schemars(extend("inject" = "DO_NOT_CREATE_FILE_AT_STARTUP"))]
    do_not_open_new_file_init: bool,
    /// The files are added to the result; on by default.
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    add_to_result_filenames: OnByDefault,
    /// The name is a command that reads the lines. Not supported.
    #[schemars(extend("inject" = "RUN_AS_COMMAND"))]
    is_command: bool,
    /// The lines are the reply to Carte's `executeTrans`, and no file is written.
    #[schemars(extend("inject" = "PASS_TO_SERVLET"))]
    servlet_output: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
enum LineEnd {
    Dos,
    Unix,
    Cr,
    #[serde(rename = "None")]
    None,
    /// That of this machine.
    #[default]
    #[serde(other)]
    System,
}

impl Declared for TextFileOutput {
    const ABOUT: About =
        About::new("TextFileOutput", Category::Output).also(&["TextFileOutputLegacy", "HadoopFileOutputPlugin"]);
    const FORM: Form = Form::new()
        .icon(Icon::File)
        .pages(&[
            Page::new(
                "file",
                &[
                    "file/name",
                    "file/extention",
                    "separator",
                    "enclosure",
                    "encoding",
                    "format",
                    "header",
                    "file/append",
                    "create_parent_folder",
                ],
            ),
            Page::new(
                "fields",
                &[
                    "fields/field/name",
                    "fields/field/type",
                    "fields/field/format",
                    "fields/field/length",
                    "fields/field/precision",
                    "fields/field/trim_type",
                    "fields/field/decimal",
                    "fields/field/group",
                ],
            ),
        ])
        .start(&[
            ("file/extention", "csv"),
            ("file/splitevery", "0"),
            ("file/add_to_result_filenames", "Y"),
            ("create_parent_folder", "Y"),
            ("separator", ","),
            ("enclosure", "\""),
            ("header", "Y"),
            ("format", "UNIX"),
            ("encoding", "UTF-8"),
        ])
        .fills(&[Fill::new("fields/field", &["name"]).with_type("type")]);
    const NO_EFFECT: &[&str] = &["file/source_configuration_name", "source_configuration_name"];

    fn effects(&self) -> Vec<Effect> {
        vec![if self.file_name_in_field { Effect::Other } else { Effect::file(&self.file.name.name) }]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        let file = &self.file;
        let is_one_file = !(file.append || file.is_command || file.servlet_output || self.file_name_in_field);
        let is_plain = !self.zipped && matches!(self.compression, Compression::None);
        let has_only_lines = !self.footer && !matches!(self.format, LineEnd::Cr | LineEnd::None);
        if !(is_one_file && is_plain && has_only_lines) {
            return Distribution::WholeFile;
        }
        Distribution::TextFile(TextSink {
            name: file.name.name.clone(),
            encoding: self.encoding.clone(),
            split_every: file.name.splitevery.clone(),
            ending: self.ending.clone(),
            has_header: self.header,
            creates_folder: self.create_parent_folder.is_on(),
            adds_to_result: file.add_to_result_filenames.is_on(),
            redirect: |step, name| {
                step.child_or_new("file/name").set_text(name);
                step.child_or_new("create_parent_folder").set_text("Y");
                step.child_or_new("file/add_to_result_filenames").set_text("N");
            },
        })
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.file_name_in_field, &self.file_name_field);
        let file = self.file.name.dataset().unless(self.file_name_in_field || self.file.servlet_output);
        flow.writes_or_all(&file, self.line.field_names().map(|name| (name, name)));
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter(self.file.is_command.then(|| "file/is_command".into()))
    }

    fn appends_to(&self) -> Option<String> {
        self.file.append.then(|| self.file.name.name.clone())
    }
}

impl ExternalStep for TextFileOutput {
    type Opened = Writer;

    fn open(&self, cx: &Context) -> Result<Writer> {
        let mut writer = Writer::new(self, cx)?;
        if !self.file.do_not_open_new_file_init && !self.file_name_in_field {
            writer.open_at_start(cx)?;
        }
        Ok(writer)
    }

    /// The listed fields keep their formats in the steps that follow.
    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(self.line.formatted(input)))
    }

    fn run(&self, mut writer: Writer, cx: &Context, io: &mut Io) -> Result<()> {
        // A missing field is a fault only once a row arrives.
        let format = Arc::new(LineFormat::new(
            &self.line,
            io.input_layout(),
            self.format.text(),
            cx.charset(&self.encoding)?,
            cx,
        ));
        let shared = format.clone();
        let layout = io.output.layout();
        let mut usual_separators = None;
        io.prepare_in_order(
            move |batch| planned(&shared)?.lines(batch),
            |io, batch, lines| {
                let format = planned(&format)?;
                let usual = match usual_separators {
                    Some(usual) => usual,
                    None => *usual_separators.insert(self.check_start(format, &lines)?),
                };
                require_same_columns(&lines, batch.len(), usual, cx)?;
                writer.write(&batch, &lines, &format.header, cx)?;
                io.push(batch.relabelled(&layout))
            },
        )?;
        writer.finish(planned(&format).map_or(&[], |format| &format.header), cx)
    }
}

fn planned(format: &Result<LineFormat>) -> Result<&LineFormat> {
    format.as_ref().map_err(Clone::clone)
}

/// Values may hold separators on purpose, as Concat fields makes them. Then every line has the `usual` number of them.
fn require_same_columns(lines: &Lines, rows: usize, usual: usize, cx: &Context) -> Result<()> {
    let refuse = |error: Error| cx.refuse(&departures::UNENCLOSED_SEPARATOR, error);
    for found in lines.unenclosed.iter().filter(|found| found.has_line_break || found.separators != usual) {
        refuse(Error::new(format_args!("field [{}]", found.field)).at_row(found.row))?;
    }
    if usual > 0 && lines.unenclosed.len() < rows {
        refuse(Error::new("the first line has more separators than a later one"))?;
    }
    Ok(())
}

impl TextFileOutput {
    /// Checks the header. Returns how many separators the names, or else the values of the first row, hold.
    fn check_start(&self, format: &LineFormat, first: &Lines) -> Result<usize> {
        if self.header || self.footer {
            format.require_header()?;
            return Ok(format.header_separators);
        }
        Ok(first.unenclosed.first().filter(|found| found.row == 0).map_or(0, |found| found.separators))
    }

    fn compression(&self) -> Compression {
        match () {
            () if self.file.servlet_output => Compression::None,
            () if self.zipped => Compression::Zip,
            () => self.compression,
        }
    }
}

impl LineEnd {
    fn text(self) -> &'static str {
        match self {
            Self::Dos => "\r\n",
            Self::System if cfg!(windows) => "\r\n",
            Self::Unix | Self::System => "\n",
            Self::Cr => "\r",
            Self::None => "",
        }
    }
}
