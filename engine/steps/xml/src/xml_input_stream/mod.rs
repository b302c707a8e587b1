mod walk;

use quick_xml::Reader;
use samovar_files::{Extras, Location, Origin, Reading, Source};
use samovar_runtime::prelude::*;

use self::walk::Walk;
use crate::decoding::Decoded;

/// Makes a row for each start, attribute, text and end in an XML document of any size.
///
/// Each new field has a switch, such as `includeXmlPathField`, and a name, such as `xmlPathField`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct XmlInputStream {
    /// The file; or the field that names the files, when a hop leads to the step.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The incoming rows bring the XML instead.
    source_from_input: bool,
    /// The field with the XML.
    #[schemars(extend("control" = Control::Field, "group" = Group::AddedFields))]
    source_field_name: String,
    /// The file is added to the result.
    add_result_file: bool,
    /// How many rows to pass over.
    nr_rows_to_skip: String,
    /// The number of the last row to read; 0 for all.
    row_limit: String,
    /// The length of the String fields, which cuts nothing.
    default_string_len: String,
    /// The character set of a file that declares none.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// Names keep their prefixes, and declarations of namespaces give rows.
    enable_namespaces: bool,
    /// Texts lose the blanks around them, and blank ones give no row.
    enable_trim: bool,
    /// A field holds the file's name.
    include_filename_field: bool,
    /// The new field for the file's name.
    #[schemars(extend("control" = Control::Field))]
    filename_field: Option<String>,
    /// A field holds the row's number.
    include_row_number_field: bool,
    /// The new field for the row's number.
    #[schemars(extend("control" = Control::Field))]
    row_number_field: Option<String>,
    /// A field holds the kind of event, as a number.
    include_data_type_numeric_field: bool,
    /// The new field for the kind of event, as a number.
    #[schemars(extend("control" = Control::Field))]
    data_type_numeric_field: Option<String>,
    /// A field holds the kind of event, as a word.
    include_data_type_description_field: bool,
    /// The new field for the kind of event, as a word.
    #[schemars(extend("control" = Control::Field))]
    data_type_description_field: Option<String>,
    /// A field holds the line in the file.
    include_xml_location_line_field: bool,
    /// The new field for the line in the file.
    #[schemars(extend("control" = Control::Field))]
    xml_location_line_field: Option<String>,
    /// A field holds the column in that line.
    include_xml_location_column_field: bool,
    /// The new field for the column in the line.
    #[schemars(extend("control" = Control::Field))]
    xml_location_column_field: Option<String>,
    /// A field holds the element's number.
    #[serde(rename = "includeXmlElementIDField")]
    include_element_id: bool,
    /// The new field for the element's number.
    #[serde(rename = "xmlElementIDField")]
    #[schemars(extend("control" = Control::Field))]
    element_id: Option<String>,
    /// A field holds its parent's number.
    #[serde(rename = "includeXmlParentElementIDField")]
    include_parent_id: bool,
    /// The new field for the number of the element's parent.
    #[serde(rename = "xmlParentElementIDField")]
    #[schemars(extend("control" = Control::Field))]
    parent_id: Option<String>,
    /// A field holds the element's depth.
    include_xml_element_level_field: bool,
    /// The new field for the element's depth.
    #[schemars(extend("control" = Control::Field))]
    xml_element_level_field: Option<String>,
    /// A field holds the element's path.
    include_xml_path_field: bool,
    /// The new field for the element's path.
    #[schemars(extend("control" = Control::Field))]
    xml_path_field: Option<String>,
    /// A field holds its parent's path.
    include_xml_parent_path_field: bool,
    /// The new field for the path of the element's parent.
    #[schemars(extend("control" = Control::Field))]
    xml_parent_path_field: Option<String>,
    /// A field holds the name of the element or attribute.
    include_xml_data_name_field: bool,
    /// The new field for the name of the element or attribute.
    #[schemars(extend("control" = Control::Field))]
    xml_data_name_field: Option<String>,
    /// A field holds the text, or the attribute's value.
    include_xml_data_value_field: bool,
    /// The new field for the text, or the attribute's value.
    #[schemars(extend("control" = Control::Field))]
    xml_data_value_field: Option<String>,
    #[serde(skip)]
    extras: Extras,
}

impl Declared for XmlInputStream {
    const ABOUT: About = About::new("XMLInputStream", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Code);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        if self.source_from_input {
            flow.uses([&self.source_field_name]);
        } else if self.filename.contains(['.', '/', '\\', '$']) {
            // Any other name is taken for that of a field, since only the hops tell the two apart.
            flow.reads(&Dataset::file(&self.filename));
        }
        let wanted = self.choices().into_iter().filter(|(is_wanted, ..)| *is_wanted);
        flow.creates(wanted.map(|(_, name, usual, _)| name.as_deref().unwrap_or(usual)));
    }
}

impl XmlInputStream {
    /// Whether each possible field is wanted, with its name, its usual name and its type.
    fn choices(&self) -> [(bool, &Option<String>, &str, Type); 13] {
        [
            (self.include_filename_field, &self.filename_field, "xml_filename", Type::String),
            (self.include_row_number_field, &self.row_number_field, "xml_row_number", Type::Integer),
            (
                self.include_data_type_numeric_field,
                &self.data_type_numeric_field,
                "xml_data_type_numeric",
                Type::Integer,
            ),
            (
                self.include_data_type_description_field,
                &self.data_type_description_field,
                "xml_data_type_description",
                Type::String,
            ),
            (self.include_xml_location_line_field, &self.xml_location_line_field, "xml_location_line", Type::Integer),
            (
                self.include_xml_location_column_field,
                &self.xml_location_column_field,
                "xml_location_column",
                Type::Integer,
            ),
            (self.include_element_id, &self.element_id, "xml_element_id", Type::Integer),
            (self.include_parent_id, &self.parent_id, "xml_parent_element_id", Type::Integer),
            (self.include_xml_element_level_field, &self.xml_element_level_field, "xml_element_level", Type::Integer),
            (self.include_xml_path_field, &self.xml_path_field, "xml_path", Type::String),
            (self.include_xml_parent_path_field, &self.xml_parent_path_field, "xml_parent_path", Type::String),
            (self.include_xml_data_name_field, &self.xml_data_name_field, "xml_data_name", Type::String),
            (self.include_xml_data_value_field, &self.xml_data_value_field, "xml_data_value", Type::String),
        ]
    }

    fn reading(&self, cx: &Context) -> Reading<'_> {
        let field = if self.source_from_input { &self.source_field_name } else { &self.filename };
        let origin = Origin::new(self.source_from_input || cx.has_input(), !self.source_from_input, field, true);
        let length =
            |kind| if kind == Type::String { cx.resolve(&self.default_string_len).parse().unwrap_or(1024) } else { 10 };
        let wanted = self.choices().into_iter().filter(|(is_wanted, ..)| *is_wanted);
        let fields = wanted.map(|(_, name, usual, kind)| {
            Field::new(cx.resolve(name.as_deref().unwrap_or(usual)), kind).with_size(length(kind), -1)
        });
        Reading {
            late_fields: fields.collect(),
            ..Reading::new(&self.extras, origin, [].iter(), "XMLInputStream001", cx)
        }
    }
}

impl ExternalStep for XmlInputStream {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        if self.source_from_input {
            cx.require_input("the XML")?;
        }
        (!self.source_from_input && !cx.has_input())
            .then(|| cx.locate_input(&cx.resolve(&self.filename)))
            .into_iter()
            .collect()
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let skipped = cx.resolve_count("the number of rows to skip", &self.nr_rows_to_skip)?;
        let limit = cx.resolve_count("the limit", &self.row_limit)?;
        self.reading(cx).run(&files, cx, io, |source, rows| {
            let file = if let Source::File(file) = source { Some(file) } else { None };
            if let Some(file) = file.filter(|_| self.add_result_file) {
                cx.add_result_file(file.path());
            }
            let numbers = skipped + 1..=if limit > 0 { limit } else { i64::MAX };
            let reader = Reader::from_reader(Decoded::new(source, cx.charset(&self.encoding)?)?);
            Walk::new(self, rows, file.map(ToString::to_string), numbers).read(reader, cx)
        })
    }
}
