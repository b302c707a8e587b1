mod header;
mod rows;
mod sheets;

use samovar_files::{FactFields, FaultOptions, FileList, Location, RepeatField, each_name};
use samovar_runtime::{FileFormat, Role, decrypt_password, prelude::*};

use self::rows::Reader;

const CODE: &str = "ExcelInput001";

/// Reads the sheets of .xls, .xlsx and .ods files, by position unless a header has all the fields' names. Formulas give
/// their stored result.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ExcelInput {
    #[serde(rename = ".")]
    files: FileList,
    /// The files are named by the incoming rows instead.
    accept_filenames: bool,
    /// The field with the names.
    #[schemars(extend("control" = Control::Field, "needs" = "accept_filenames"))]
    accept_field: String,
    /// The files are added to the result. On when the tag is missing.
    #[schemars(extend("start" = "Y"))]
    add_to_result_filenames: OnByDefault,
    /// The password of an encrypted file. Not supported.
    #[schemars(extend("control" = Control::Password))]
    password: String,
    /// The sheets to read; all when none has a name.
    #[serde(rename = "sheets/sheet")]
    sheets: Vec<Sheet>,
    /// The first row of each is passed over.
    #[schemars(extend("start" = "Y"))]
    header: bool,
    /// Empty rows are passed over.
    #[schemars(extend("start" = "Y"))]
    noempty: bool,
    /// An empty row ends a sheet.
    stoponempty: bool,
    /// The number of the sheet's row at which all reading ends; 0 for none.
    limit: usize,
    /// The fields to read.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "NAME", "type": "TYPE", "format": "FORMAT", "currency": "CURRENCY", "decimal": "DECIMAL",
        "group": "GROUP", "length": "LENGTH", "precision": "PRECISION", "trim_type": "TRIM_TYPE", "repeat": "REPEAT",
    }))]
    fields: Vec<RepeatField>,
    /// A cell of another type than its field is a fault, unless the field is a String.
    #[schemars(extend("group" = Group::Faults))]
    strict_types: bool,
    #[serde(rename = "./.")]
    faults: FaultOptions,
    /// A new field for the file's name.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    filefield: String,
    /// A new field for the sheet's name.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    sheetfield: String,
    /// A new field for the row's number in its sheet, from 1.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    sheetrownumfield: String,
    /// A new field for the row's number among all.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    rownumfield: String,
    #[serde(rename = "././.")]
    facts: FactFields,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Sheet {
    /// The sheet's name.
    #[schemars(extend("inject" = "SHEET_NAME"))]
    name: String,
    /// The first row, from 0.
    #[schemars(extend("inject" = "SHEET_START_ROW"))]
    startrow: usize,
    /// The first column, from 0.
    #[schemars(extend("inject" = "SHEET_START_COL"))]
    startcol: usize,
}

impl Declared for ExcelInput {
    const ABOUT: About = About::new("ExcelInput", Category::Input).role(Role::ReadSheet);
    const FORM: Form = Form::new()
        .icon(Icon::Sheet)
        .pages(&[
            Page::new("files", &["file", "sheets/sheet", "header", "noempty", "stoponempty", "limit"]),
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
            ("accept_stepname", ""),
            ("bad_line_files_destination_directory", ""),
            ("bad_line_files_extension", "warning"),
            ("encoding", ""),
            ("spreadsheet_type", "POI"),
        ])
        .reads(FileFormat::Sheet)
        .step_tags(&["accept_stepname"]);
    const NO_EFFECT: &[&str] = &[
        "spreadsheet_type",
        "encoding",
        "accept_stepname",
        "bad_line_files_destination_directory",
        "bad_line_files_extension",
    ];

    fn effects(&self) -> Vec<Effect> {
        self.faults.effects()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        let counts_rows =
            self.limit > 0 || !self.rownumfield.is_empty() || self.fields.iter().any(|field| field.repeat);
        Distribution::of_file_reader(counts_rows, input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.accept_filenames, &self.accept_field);
        flow.drops_all();
        flow.reads_columns(&self.files.dataset(), self.fields.iter().map(|field| &field.options.name));
        flow.creates(self.places());
        self.facts.trace(flow);
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter((!decrypt_password(&self.password).trim().is_empty()).then(|| "password".into()))
    }
}

impl ExternalStep for ExcelInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        if self.accept_filenames {
            cx.require_input("the files' names")?;
            return Ok(Vec::new());
        }
        self.faults.accept(self.files.find(cx)?, cx)
    }

    fn layout(&self, cx: &Context, _: &Layout) -> Result<Option<Layout>> {
        let text = Field::new("", Type::String).with_size(250, -1);
        let number = Field::new("", Type::Integer).with_size(10, 0);
        let places = self.places().into_iter().zip([&text, &text, &number, &number]);
        let places = places.filter(|(name, _)| !name.is_empty()).map(|(name, field)| field.renamed(name));
        Ok(Some(
            Layout::default()
                .with(self.fields.iter().map(|own| own.options.field()))
                .with(places)
                .with(self.facts.fields(cx)),
        ))
    }

    fn run(&self, mut files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        if self.accept_filenames {
            each_name(&self.accept_field, CODE, cx, io, |name, _, _| {
                cx.locate_input(name.unwrap_or_default()).map(|file| files.push(file))
            })?;
        }
        let mut reader = Reader::new(self, cx)?;
        cx.own_part(&files).iter().try_for_each(|file| reader.read(file, io))
    }
}

impl ExcelInput {
    fn places(&self) -> [&String; 4] {
        [&self.filefield, &self.sheetfield, &self.sheetrownumfield, &self.rownumfield]
    }
}
