use samovar_files::{Compression, NameOptions, Names, Opening, TextFile};
use samovar_operators::FieldOptions;
use samovar_runtime::{prelude::*, values::Charset};

use crate::writing::{References::Hexadecimal, checked_name, is_name};

/// Writes rows to XML files, an element for each, and passes them on.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XmlOutput {
    /// The file's name. Parts are numbered from `_00001`.
    #[schemars(extend("inject" = {"SpecifyFormat": "SPEFICY_FORMAT"}))]
    file: NameOptions,
    /// The file is a zip archive.
    #[serde(rename = "file/zipped")]
    #[schemars(extend("inject" = "ZIPPED"))]
    is_zipped: bool,
    /// The file is made only when the first row arrives.
    #[serde(rename = "file/do_not_open_newfile_init")]
    #[schemars(extend("inject" = "DO_NOT_CREATE_FILE_AT_STARTUP"))]
    waits_for_row: bool,
    /// The file is added to the result.
    #[serde(rename = "file/add_to_result_filenames")]
    #[schemars(extend("inject" = "ADD_TO_RESULT"))]
    adds_to_result: bool,
    /// A listed field that is null is left out.
    #[serde(rename = "file/omit_null_values")]
    #[schemars(extend("inject" = "OMIT_NULL_VALUES"))]
    omits_nulls: bool,
    /// The text is the reply to Carte's `executeTrans`, and no file is written.
    #[serde(rename = "file/servlet_output")]
    #[schemars(extend("inject" = "PASS_TO_SERVLET"))]
    servlet_output: bool,
    /// The character set; UTF-8 by default.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding, "start" = "UTF-8"))]
    encoding: Option<String>,
    /// The default namespace.
    #[schemars(extend("inject" = "NAMESPACE"))]
    name_space: String,
    /// The root element.
    #[schemars(extend("inject" = "MAIN_ELEMENT", "start" = "Rows"))]
    xml_main_element: String,
    /// A row's element.
    #[schemars(extend("inject" = "REPEAT_ELEMENT", "start" = "Row"))]
    xml_repeat_element: String,
    /// The fields to write; without any, all as they arrive.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "OUTPUT_FIELDNAME", "element": "OUTPUT_ELEMENTNAME", "content_type": "OUTPUT_CONTENT_TYPE",
        "type": "OUTPUT_TYPE", "format": "OUTPUT_FORMAT", "length": "OUTPUT_LENGTH", "precision": "OUTPUT_PRECISION",
        "currency": "OUTPUT_CURRENCY", "decimal": "OUTPUT_DECIMAL", "group": "OUTPUT_GROUP",
    }))]
    fields: Vec<XmlField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct XmlField {
    #[serde(rename = ".")]
    options: FieldOptions,
    /// The field's name in the file; by default its own.
    element: Option<String>,
    /// Whether it is written as an element or as an attribute.
    content_type: Content,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Content {
    #[default]
    Element,
    Attribute,
}

impl Declared for XmlOutput {
    const ABOUT: About = About::new("XMLOutput", Category::Output);
    const FORM: Form = Form::new()
        .icon(Icon::Code)
        .start(&[("file/extention", "xml"), ("file/splitevery", "0")])
        .fills(&[Fill::new("fields/field", &["name"]).with_type("type")]);
    const NO_EFFECT: &[&str] = &["fields/field/nullif"];

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::file(&self.file.name)]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WholeFile
    }

    fn trace(&self, flow: &mut Dataflow) {
        let columns = self
            .fields
            .iter()
            .map(|field| (field.element.as_deref().unwrap_or(&field.options.name), &*field.options.name));
        flow.writes_or_all(&self.file.dataset().unless(self.servlet_output), columns);
    }

    fn departures(&self) -> Vec<Finding> {
        let listed = self.fields.iter().map(|own| own.element.as_ref().unwrap_or(&own.options.name));
        let wrong = listed.chain([&self.xml_repeat_element]).filter(|name| !is_name(name));
        wrong.map(|name| Finding::new(&departures::XML_NAME, format_args!("[{name}]"))).collect()
    }
}

struct Cell {
    index: usize,
    name: String,
    content: Content,
    formatter: Formatter,
}

impl ExternalStep for XmlOutput {
    type Opened = (Names, Option<TextFile>);

    fn open(&self, cx: &Context) -> Result<Self::Opened> {
        let names = Names::new(&self.file, cx)?;
        let file = (!self.waits_for_row).then(|| self.start(&names, 0, cx)).transpose()?;
        Ok((names, file))
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, (names, mut file): Self::Opened, cx: &Context, io: &mut Io) -> Result<()> {
        let mut count = 0u64;
        let mut cells = Vec::new();
        while let Some(batch) = io.read()? {
            if count == 0 {
                cells = self.cells(batch.layout(), cx)?;
            }
            for row in batch.rows() {
                if count > 0 && count.is_multiple_of(names.split) {
                    self.end(file.take(), cx)?;
                }
                let part = count.checked_div(names.split).unwrap_or(0);
                let open = if let Some(open) = &mut file { open } else { file.insert(self.start(&names, part, cx)?) };
                open.write(&self.line(row, &cells, open.charset(), cx).map_err(|error| error.at_row(row.index))?, cx)?;
                count += 1;
            }
            cx.counters().output.add(batch.len());
            io.push(batch)?;
        }
        self.end(file, cx)
    }
}

impl XmlOutput {
    fn start(&self, names: &Names, part: u64, cx: &Context) -> Result<TextFile> {
        let compression = if self.is_zipped { Compression::Zip } else { Compression::None };
        let encoding = cx.resolve(self.encoding.as_deref().unwrap_or("UTF-8"));
        let mut text =
            format!("<?xml version='1.0' encoding='{encoding}'?>\n<{}", checked_name(&self.xml_main_element)?);
        let mut file = if self.servlet_output {
            TextFile::reply(&encoding, cx)?
        } else {
            let (name, entry) =
                compression.names(&names.bare(&names.stem, format_args!("{:05}", part + 1))?, &names.extension);
            let adds_to_result = self.adds_to_result;
            let zip_entry = self.is_zipped.then_some(entry);
            TextFile::open(&name, &Opening { encoding, append: false, adds_to_result, zip_entry }, cx)?
        };
        if !self.name_space.is_empty() {
            Hexadecimal.attribute("xmlns", &self.name_space, file.charset(), &mut text)?;
        }
        file.write(&(text + ">\n"), cx).map(|()| file)
    }

    fn end(&self, file: Option<TextFile>, cx: &Context) -> Result<()> {
        file.map_or(Ok(()), |mut file| {
            file.write(&format!("</{}>\n", self.xml_main_element), cx).and_then(|()| file.close())
        })
    }

    fn cells(&self, input: &Layout, cx: &Context) -> Result<Vec<Cell>> {
        let check = |name: &str| {
            if is_name(name) { Ok(()) } else { cx.refuse(&departures::XML_NAME, Error::new(format_args!("[{name}]"))) }
        };
        check(&self.xml_repeat_element)?;
        let cell = |index, name: &str, content, field: &Field| {
            check(name)?;
            Ok(Cell { index, name: name.into(), content, formatter: Formatter::new(field, cx.conventions())? })
        };
        let listed = |own: &XmlField| {
            let index = input.index(&own.options.name)?;
            let field = Field { trim: input[index].trim, ..own.options.applied_to(input[index].clone()) };
            cell(index, own.element.as_ref().unwrap_or(&own.options.name), own.content_type, &field)
        };
        match self.fields.is_empty() {
            true => input
                .iter()
                .enumerate()
                .map(|(index, field)| cell(index, &field.name, Content::Element, field))
                .collect(),
            false => self.fields.iter().map(listed).collect(),
        }
    }

    fn line(&self, row: Row, cells: &[Cell], charset: Charset, cx: &Context) -> Result<String> {
        let mut start = format!("<{}", self.xml_repeat_element);
        let mut inside = String::new();
        for (place, Cell { index, name, content, formatter }) in cells.iter().enumerate() {
            let value = row.get(*index);
            inside.extend((place > 0 && *content == Content::Element).then_some(' '));
            match (content, formatter.cow(&value)) {
                _ if self.omits_nulls && !self.fields.is_empty() && cx.conventions().is_null(&value) => {}
                (Content::Attribute, text) => {
                    Hexadecimal.attribute(name, &text.unwrap_or_default(), charset, &mut start)?
                }
                (Content::Element, Some(text)) if text.is_empty() && value.kind() == Type::Binary => {
                    inside.extend(["<", name, " />"]);
                }
                (Content::Element, None) => inside.extend(["<", name, " />"]),
                (Content::Element, Some(text)) => {
                    inside.extend(["<", name, ">"]);
                    Hexadecimal.escape(&text, false, charset, &mut inside).or_explain(|| format!("field [{name}]"))?;
                    inside.extend(["</", name, ">"]);
                }
            }
        }
        Ok(if inside.is_empty() {
            start + " />\n"
        } else {
            format!("{start}>{inside}</{}>\n", self.xml_repeat_element)
        })
    }
}
