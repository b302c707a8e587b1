//! What a declaration says of its form.
//!
//! What belongs to one option stands on that option, as `#[schemars(extend("key" = value))]`:
//!
//! | Key | Value |
//! |---|---|
//! | `control` | a [`Control`] |
//! | `start` | the text that a new step has in it |
//! | `group` | a [`Group`]; on a struct it holds for all members |
//! | `needs` | the tag of a flag beside it, without which it is hidden |
//! | `stream` | the tag of the option that names the step whose fields it is chosen from |
//! | `hop` | a [`HopRole`] |
//! | `shape` | a [`ListShape`] |
//!
//! What belongs to the whole step, or differs among the steps that share a struct, is in its [`Form`].

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

/// A flag that is on in a file that lacks its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct OnByDefault(bool);

impl OnByDefault {
    pub fn is_on(self) -> bool {
        self.0
    }
}

impl Default for OnByDefault {
    fn default() -> Self {
        Self(true)
    }
}

impl<'de> Deserialize<'de> for OnByDefault {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(Self).unwrap_or_default())
    }
}

/// How a text option is edited, and what it may be chosen from. Anything else can still be typed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Control {
    #[default]
    Plain,
    Password,
    /// A text of several lines.
    Lines,
    Sql,
    Script,
    /// The name of a field.
    Field,
    /// A step at the other end of a hop.
    Step,
    Connection,
    Schema,
    Table,
    /// A column of the step's table.
    Column,
    SlaveServer,
    /// A file of the repository, or one that the user uploads.
    File,
    /// A file of the repository, with no offer to upload one.
    FileName,
    /// A pattern for a number or a date.
    Mask,
    Encoding,
}

/// The page of an option, in a form that has too many for one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Group {
    AddedFields,
    Attachments,
    Faults,
    FileName,
    Log,
    Result,
    Server,
    Style,
}

/// What a hop means, when an option names the step at its other end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum HopRole {
    /// It takes the rows that meet a condition.
    WhenTrue,
    /// It takes the rows that do not meet a condition.
    WhenFalse,
    /// It takes the rows of one item of a list, whose `value` labels it.
    Case,
    /// It takes the rows that fit no case.
    Otherwise,
    /// It brings a stream that is read apart.
    Input,
    /// It brings the rows that are looked up, beside a main input.
    Lookup,
}

impl HopRole {
    /// Whether the step chooses among the hops that have such a role.
    pub fn is_target(self) -> bool {
        !matches!(self, Self::Input | Self::Lookup)
    }
}

/// How a list's items stand in the XML.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ListShape {
    /// Each item is an element.
    #[default]
    Items,
    /// The tags of all items stand side by side in one element.
    SideBySide,
    /// Each item is a row of cells, one for each of the step's fields.
    Cells,
}

/// A step's picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Icon {
    Archive,
    Box,
    Braces,
    Calculator,
    Check,
    Clock,
    Code,
    Database,
    Dot,
    File,
    Filter,
    Folder,
    Job,
    List,
    Log,
    Mail,
    Merge,
    Play,
    Search,
    Sheet,
    Shuffle,
    Sort,
    Split,
    Stop,
    Sum,
    Terminal,
    Text,
    Transformation,
    Unique,
    Variable,
}

/// The kind of file from which "Get fields" proposes a step's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileFormat {
    Delimited,
    GzipDelimited,
    Sheet,
    Json,
    Xml,
}

/// A page that is laid out by hand.
#[derive(Clone, Copy, Debug)]
pub struct Page {
    /// The end of its text's key, after `page-`.
    pub title: &'static str,
    /// Paths of options and lists. The path of a list's column puts that column before the others.
    pub paths: &'static [&'static str],
}

impl Page {
    pub const fn new(title: &'static str, paths: &'static [&'static str]) -> Self {
        Self { title, paths }
    }
}

/// A list that "Get fields" fills with the incoming fields.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
#[schema(as = ListFill)]
pub struct Fill {
    pub list: &'static str,
    /// The tags of an item that get the field's name.
    pub name_tags: &'static [&'static str],
    /// The tag of an item that gets the field's type.
    #[schema(required)]
    pub type_tag: Option<&'static str>,
}

impl Fill {
    pub const fn new(list: &'static str, name_tags: &'static [&'static str]) -> Self {
        Self { list, name_tags, type_tag: None }
    }

    pub const fn with_type(self, tag: &'static str) -> Self {
        Self { type_tag: Some(tag), ..self }
    }
}

/// A list whose items pair a table's column with a field.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct ColumnList {
    pub list: &'static str,
    /// The tag of an item that names the column.
    pub column: &'static str,
    /// The tag of an item that names the field.
    pub field: &'static str,
}

/// Where a step says which field goes to which column of its table.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct TableMapping {
    pub written: ColumnList,
    #[schema(required)]
    pub keys: Option<ColumnList>,
    /// A flag without which every field goes to the column of its name.
    #[schema(required)]
    pub flag: Option<&'static str>,
}

/// The tags with which a step or entry names the document that it runs. One that it lacks is empty.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct CallTags {
    /// `ktr` or `kjb`.
    pub extension: &'static str,
    pub file: &'static str,
    /// The tag of the folder in Kettle's repository.
    pub folder: &'static str,
    /// The tag of the name in Kettle's repository.
    pub name: &'static str,
    /// The tag that chooses between the file and the name.
    pub method: &'static str,
}

/// A tag in which Kettle keeps the number of a list's items.
#[derive(Clone, Copy, Debug, Serialize, ToSchema)]
pub struct ItemCount {
    pub tag: &'static str,
    pub list: &'static str,
}

/// Paths with their texts.
pub type Tags = &'static [(&'static str, &'static str)];

/// What the designer needs of a whole step or entry. Paths are as Kettle spells them for this type.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub(super) icon: Icon,
    pub(super) pages: &'static [Page],
    pub(super) start: Tags,
    pub(super) first_item: Option<(&'static str, Tags)>,
    pub(super) variants: &'static [(&'static str, Tags)],
    pub(super) spellings: Tags,
    pub(super) controls: &'static [(&'static str, Control)],
    pub(super) fills: &'static [Fill],
    pub(super) file_format: Option<FileFormat>,
    pub(super) table: Option<TableMapping>,
    pub(super) call: Option<CallTags>,
    pub(super) count: Option<ItemCount>,
    pub(super) step_tags: &'static [&'static str],
}

impl Default for Form {
    fn default() -> Self {
        Self::new()
    }
}

impl Form {
    pub const fn new() -> Self {
        Self {
            icon: Icon::Box,
            pages: &[],
            start: &[],
            first_item: None,
            variants: &[],
            spellings: &[],
            controls: &[],
            fills: &[],
            file_format: None,
            table: None,
            call: None,
            count: None,
            step_tags: &[],
        }
    }

    pub const fn icon(self, icon: Icon) -> Self {
        Self { icon, ..self }
    }

    /// The first pages. The options that they leave out go on further pages, by their groups.
    pub const fn pages(self, pages: &'static [Page]) -> Self {
        Self { pages, ..self }
    }

    /// Starting values for options of shared structs, and for tags that only Kettle reads.
    pub const fn start(self, start: Tags) -> Self {
        Self { start, ..self }
    }

    /// A new step has one item in this list, with these tags.
    pub const fn first_item(self, list: &'static str, tags: Tags) -> Self {
        Self { first_item: Some((list, tags)), ..self }
    }

    /// The palette offers the type once for each of these: the end of a text's key after `variant-`, and starting values.
    pub const fn variants(self, variants: &'static [(&'static str, Tags)]) -> Self {
        Self { variants, ..self }
    }

    /// Each is the declared path of an option or a list, and the alias that Kettle writes for this type. For a list's
    /// column the alias is its tag alone.
    pub const fn spellings(self, spellings: Tags) -> Self {
        Self { spellings, ..self }
    }

    /// Controls for options of shared structs.
    pub const fn controls(self, controls: &'static [(&'static str, Control)]) -> Self {
        Self { controls, ..self }
    }

    pub const fn fills(self, fills: &'static [Fill]) -> Self {
        Self { fills, ..self }
    }

    /// "Get fields" proposes the fields from the step's file.
    pub const fn reads(self, format: FileFormat) -> Self {
        Self { file_format: Some(format), ..self }
    }

    /// The form offers "Map fields" and "SQL".
    pub const fn table(self, mapping: TableMapping) -> Self {
        Self { table: Some(mapping), ..self }
    }

    /// The designer can open the document that it runs.
    pub const fn call(self, tags: CallTags) -> Self {
        Self { call: Some(tags), ..self }
    }

    pub const fn count(self, tag: &'static str, list: &'static str) -> Self {
        Self { count: Some(ItemCount { tag, list }), ..self }
    }

    /// Tags that only Kettle reads, and that must follow a step's new name.
    pub const fn step_tags(self, step_tags: &'static [&'static str]) -> Self {
        Self { step_tags, ..self }
    }
}
