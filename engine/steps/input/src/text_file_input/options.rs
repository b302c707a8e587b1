//! The options of Text file input.

use samovar_files::{FactFields, FaultOptions, FileList};
use samovar_operators::ReadField;
use samovar_runtime::prelude::*;

use super::filters::Filter;

/// Reads delimited or fixed-width text files, on all cores. Fields go by position, unless the header has all their
/// names in another order. A line may have up to 64 MiB.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextFileInput {
    #[serde(rename = ".")]
    pub files: FileList,
    /// The files are named by the incoming rows instead.
    #[schemars(extend("inject" = "ACCEPT_FILE_NAMES"))]
    pub accept_filenames: bool,
    /// The field with the names.
    #[schemars(extend("inject" = "ACCEPT_FILE_FIELD", "control" = Control::Field, "needs" = "accept_filenames"))]
    pub accept_field: String,
    /// The fields of those rows come before the file's.
    #[schemars(extend("inject" = "PASS_THROUGH_FIELDS", "needs" = "accept_filenames"))]
    pub passing_through_fields: bool,
    /// How a line is cut into fields.
    #[serde(rename = "file/type")]
    #[schemars(extend("inject" = "FILE_TYPE"))]
    pub shape: Shape,
    /// How the files are compressed.
    #[serde(rename = "file/compression")]
    #[schemars(extend("inject" = "COMPRESSION_TYPE"))]
    pub compression: Compression,
    /// What stands between fields; `$[09]` is a tab.
    #[schemars(extend("inject" = "SEPARATOR", "start" = ","))]
    pub separator: String,
    /// What stands around a field that holds a separator. Inside such a field it is doubled or escaped.
    #[schemars(extend("inject" = "ENCLOSURE", "start" = "\""))]
    pub enclosure: String,
    /// An enclosed field may go on over several lines, also where Kettle's result is asked for.
    #[schemars(extend("inject" = "BREAK_IN_ENCLOSURE"))]
    pub enclosure_breaks: bool,
    /// What makes plain text of a separator or an enclosure after it.
    #[schemars(extend("inject" = "ESCAPE_CHAR"))]
    pub escapechar: String,
    /// The first lines are passed over.
    #[schemars(extend("inject" = "HEADER_PRESENT", "start" = "Y"))]
    pub header: bool,
    /// The number of header lines; 1 by default.
    #[schemars(extend("inject" = "NR_HEADER_LINES", "start" = "1", "needs" = "header"))]
    pub nr_headerlines: Option<usize>,
    /// The last lines are passed over.
    #[schemars(extend("inject" = "HAS_FOOTER"))]
    pub footer: bool,
    /// The number of footer lines; 1 by default.
    #[schemars(extend("inject" = "NR_FOOTER_LINES", "start" = "1", "needs" = "footer"))]
    pub nr_footerlines: Option<usize>,
    /// Each row goes on over further lines.
    #[schemars(extend("inject" = "HAS_WRAPPED_LINES"))]
    pub line_wrapped: bool,
    /// The number of further lines of each row; 1 by default.
    #[schemars(extend("inject" = "NR_WRAPS", "start" = "1", "needs" = "line_wrapped"))]
    pub nr_wraps: Option<usize>,
    /// The file is a printout, with a header and a footer on each page.
    #[schemars(extend("inject" = "HAS_PAGED_LAYOUT"))]
    pub layout_paged: bool,
    /// The rows on a page.
    #[schemars(extend("inject" = "NR_LINES_PER_PAGE", "start" = "80", "needs" = "layout_paged"))]
    pub nr_lines_per_page: Option<usize>,
    /// The lines before the first page.
    #[schemars(extend("inject" = "NR_DOC_HEADER_LINES", "needs" = "layout_paged"))]
    pub nr_lines_doc_header: Option<usize>,
    /// Empty lines are passed over, and those with only separators or blanks.
    #[schemars(extend("inject" = "NO_EMPTY_LINES", "start" = "Y"))]
    pub noempty: bool,
    /// The file's name is added.
    #[schemars(extend("inject" = "INCLUDE_FILENAME", "group" = Group::AddedFields))]
    pub include: bool,
    /// The new field for the file's name.
    #[schemars(extend("inject" = "FILENAME_FIELD"))]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "include"))]
    pub include_field: String,
    /// The row's number is added.
    #[schemars(extend("inject" = "INCLUDE_ROW_NUMBER", "group" = Group::AddedFields))]
    pub rownum: bool,
    /// The new field for the row's number.
    #[schemars(extend("inject" = "ROW_NUMBER_FIELD"))]
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields, "needs" = "rownum"))]
    pub rownum_field: String,
    /// The numbers start again with each file.
    #[serde(rename = "rownumByFile")]
    #[schemars(extend("inject" = "ROW_NUMBER_BY_FILE", "group" = Group::AddedFields))]
    pub rownum_by_file: bool,
    /// What ends a line.
    #[schemars(extend("inject" = "FILE_FORMAT", "start" = "mixed"))]
    pub format: LineEnd,
    /// The character set, such as `UTF-8` or `GBK`. A byte order mark overrules it.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding, "start" = "UTF-8"))]
    pub encoding: String,
    /// What fixed positions and lengths count.
    #[schemars(extend("inject" = "LENGTH"))]
    pub length: Unit,
    /// The most lines to read, header lines included; 0 for all.
    #[schemars(extend("inject" = "ROW_LIMIT"))]
    pub limit: usize,
    /// Times such as 24:00 are taken. Where Kettle's result is asked for, 30 February rolls over too. On when the tag is missing.
    #[schemars(extend("inject" = "DATE_FORMAT_LENIENT"))]
    pub date_format_lenient: OnByDefault,
    /// The locale of month and day names.
    #[schemars(extend("inject" = "DATE_FORMAT_LOCALE"))]
    pub date_format_locale: String,
    /// The files are added to the result. On when the tag is missing.
    #[schemars(extend("inject" = "ADD_FILES_TO_RESULT", "start" = "Y"))]
    pub add_to_result_filenames: OnByDefault,
    /// Lines to leave out or to keep.
    #[serde(rename = "filters/filter")]
    pub filters: Vec<Filter>,
    /// The fields to read.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "FIELD_NAME", "type": "FIELD_TYPE", "format": "FIELD_FORMAT", "currency": "FIELD_CURRENCY",
        "decimal": "FIELD_DECIMAL", "group": "FIELD_GROUP", "length": "FIELD_LENGTH", "precision": "FIELD_PRECISION",
        "trim_type": "FIELD_TRIM_TYPE", "nullif": "FIELD_NULL_STRING", "ifnull": "FIELD_IF_NULL",
        "position": "FIELD_POSITION", "repeat": "FIELD_REPEAT",
    }))]
    pub fields: Vec<TextField>,
    #[serde(rename = "./.")]
    pub faults: FaultOptions,
    /// With errors ignored, a new field for the number of a row's faults.
    #[schemars(extend("inject" = "ERROR_COUNT_FIELD", "control" = Control::Field, "group" = Group::Faults))]
    pub error_count_field: String,
    /// With errors ignored, a new field for the names of a row's faulty fields.
    #[schemars(extend("inject" = "ERROR_FIELDS_FIELD", "control" = Control::Field, "group" = Group::Faults))]
    pub error_fields_field: String,
    /// With errors ignored, a new field for the descriptions of a row's faults.
    #[schemars(extend("inject" = "ERROR_TEXT_FIELD", "control" = Control::Field, "group" = Group::Faults))]
    pub error_text_field: String,
    /// With errors ignored, a file that cannot be read is passed over.
    #[schemars(extend("inject" = "SKIP_BAD_FILES", "group" = Group::Faults))]
    pub skip_bad_files: bool,
    /// A field for its name, in a row for the error hop.
    #[schemars(extend("inject" = "FILE_ERROR_FIELD", "control" = Control::Field, "group" = Group::Faults))]
    pub file_error_field: String,
    /// A field for the reason that a file cannot be read, in a row for the error hop.
    #[schemars(extend("inject" = "FILE_ERROR_MESSAGE_FIELD", "control" = Control::Field, "group" = Group::Faults))]
    pub file_error_message_field: String,
    #[serde(rename = "././.")]
    pub facts: FactFields,
    /// Kettle 2's way to choose Zip.
    #[serde(rename = "file/zipped")]
    #[schemars(skip)]
    pub zipped: bool,
    /// Kettle 2's one filter, and whether it is on.
    #[serde(rename = "./././.")]
    #[schemars(skip)]
    pub old_filter: Filter,
    #[schemars(skip)]
    pub filter: bool,
    #[serde(rename = "type")]
    #[schemars(skip)]
    pub step_type: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TextField {
    #[serde(rename = ".")]
    pub read: ReadField,
    /// Where it starts in a fixed-width line, from 0.
    #[schemars(extend("start" = "-1"))]
    pub position: usize,
    /// Where the value is null, the row before gives it.
    pub repeat: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Shape {
    /// By a separator.
    #[default]
    #[serde(rename = "CSV")]
    Delimited,
    /// By each field's position and length.
    Fixed,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub enum Compression {
    #[default]
    None,
    /// The archive's first file is read.
    Zip,
    GZip,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum LineEnd {
    /// A carriage return and a line feed; either alone is an error.
    #[serde(rename = "DOS")]
    Dos,
    /// Either.
    Unix,
    /// A line feed, or a carriage return in a file that has mostly those. Other carriage returns are dropped.
    #[default]
    #[serde(rename = "mixed")]
    Mixed,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Unit {
    #[default]
    Characters,
    Bytes,
}
