use samovar_files::{
    Extras, Location, Origin, Reading, RepeatField, Rows, Source,
    xml::{parse, reserve},
};
use samovar_runtime::{FileFormat, prelude::*};

use crate::{
    decoding::Decoded,
    pieces::Pieces,
    writing::Printer,
    xpath::{Item, Outcome, XPath},
};

/// Makes a row for each node that an XPath finds in XML files or texts. Without a prune path a document is read
/// whole, and may have up to 1 GiB.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetXmlData {
    #[serde(rename = ".")]
    extras: Extras,
    /// The incoming rows bring the XML instead.
    #[serde(rename = "IsInFields")]
    is_in_field: bool,
    /// The field with the XML.
    #[serde(rename = "XmlField")]
    #[schemars(extend("control" = Control::Field))]
    source_field: String,
    /// The source field names a file.
    #[serde(rename = "IsAFile")]
    is_file: bool,
    /// The source field holds a web address.
    readurl: bool,
    /// Finding no file is no error.
    #[serde(rename = "doNotFailIfNoFile")]
    may_be_empty: bool,
    /// The XPath of the rows.
    loopxpath: String,
    /// The names, from the root down, of elements that are forgotten once they are read, so that a file may have any size.
    #[serde(rename = "prunePath")]
    prune_path: String,
    /// The character set of a file that declares none.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// A name without a prefix also fits an element in the default namespace.
    namespaceaware: bool,
    /// Comments are left out of a node's XML.
    ignorecomments: bool,
    /// The document is checked against its schema. Not supported.
    validating: bool,
    /// `@_name-` in an XPath stands for the value of an earlier field.
    usetoken: bool,
    /// The new fields.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "INPUTFIELD_NAME", "xpath": "INPUTFIELD_XPATH", "type": "INPUTFIELD_TYPE",
        "element_type": "INPUTFIELD_ELEMENT_TYPE", "result_type": "INPUTFIELD_RESULT_TYPE",
        "length": "INPUTFIELD_LENGTH", "precision": "INPUTFIELD_PRECISION", "format": "INPUTFIELD_FORMAT",
        "trim_type": "INPUTFIELD_TRIM_TYPE", "currency": "INPUTFIELD_CURRENCY", "decimal": "INPUTFIELD_DECIMAL",
        "group": "INPUTFIELD_GROUPING", "repeat": "INPUTFIELD_REPEAT",
    }))]
    fields: Vec<XmlField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct XmlField {
    #[serde(rename = ".")]
    field: RepeatField,
    /// Where its value is, from the row's node.
    xpath: String,
    /// What the path's last name stands for.
    element_type: Element,
    /// What the field gets.
    result_type: Content,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Element {
    #[default]
    Node,
    #[serde(rename = "attribut", alias = "attribute")]
    Attribute,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Content {
    /// The node's text.
    #[default]
    ValueOf,
    /// Its XML.
    SingleNode,
}

impl Declared for GetXmlData {
    const ABOUT: About = About::new("getXMLData", Category::Input);
    const FORM: Form = Form::new().icon(Icon::Code).reads(FileFormat::Xml);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        self.extras.distribution(self.fields.iter().map(|own| &own.field), input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        let columns = self.fields.iter().map(|own| own.field.column());
        self.extras.trace(self.is_in_field.then_some(&self.source_field), columns, flow);
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter(self.validating.then(|| "validating".into()))
    }
}

impl GetXmlData {
    fn reading(&self, cx: &Context) -> Reading<'_> {
        let origin = Origin::new(self.is_in_field, self.is_file || self.readurl, &self.source_field, self.may_be_empty);
        let reading = Reading::new(&self.extras, origin, self.fields.iter().map(|own| &own.field), "GetXMLData001", cx);
        Reading { limit: if self.is_pruned_at_loop() { 0 } else { reading.limit }, ..reading }
    }

    /// Kettle then forgets its limit, and users' loads rely on getting every row.
    fn is_pruned_at_loop(&self) -> bool {
        !self.is_in_field && self.prune_path == self.loopxpath
    }
}

impl ExternalStep for GetXmlData {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        self.reading(cx).files(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let reading = self.reading(cx);
        let path = cx.resolve(&self.loopxpath);
        if reading.limit != self.extras.limit {
            let error = Error::new("the limit has no effect, as in Kettle, because the prune path is the loop path");
            cx.note(&departures::NO_EFFECT, error)?;
        }
        let cell = |(own, (field, _)): (&XmlField, &(Field, bool))| Cell::new(self, own, field, cx);
        let extractor = Extractor {
            step: self,
            cx,
            rows: XPath::new(
                &if path.starts_with(['/', '(']) { path } else { format!("/{path}") },
                self.namespaceaware,
            )?,
            cells: self.fields.iter().zip(&reading.fields).map(cell).collect::<Result<_>>()?,
            printer: Printer { drops_comments: self.ignorecomments, ..Printer::default() },
        };
        reading.run(&files, cx, io, |source, rows| extractor.read(source, rows))
    }
}

const WITHOUT_PRUNING: &str = "without a prune path it is read as a whole";

struct Cell {
    field: Field,
    source: String,
    /// None when the path has tokens, and so differs from row to row.
    path: Option<XPath>,
    content: Content,
    parser: Parser,
}

impl Cell {
    fn new(step: &GetXmlData, own: &XmlField, field: &Field, cx: &Context) -> Result<Self> {
        let mut source = cx.resolve(&own.xpath);
        let last = source.rfind('/').map_or(0, |slash| slash + 1);
        if own.element_type == Element::Attribute && !source[last..].starts_with('@') {
            source.insert(last, '@');
        }
        let path =
            (!step.usetoken || !source.contains("@_")).then(|| XPath::new(&source, step.namespaceaware)).transpose()?;
        Ok(Self {
            field: field.clone(),
            source,
            path,
            content: own.result_type,
            parser: Parser::new(field, cx.conventions())?,
        })
    }
}

/// What a document's default namespace means for the paths.
#[derive(Clone, Copy, PartialEq)]
enum DefaultNamespace {
    Absent,
    /// It may keep a path from finding its element.
    MayHide,
    /// A name without a prefix fits its elements.
    Taken,
}

struct Extractor<'a> {
    step: &'a GetXmlData,
    cx: &'a Context,
    rows: XPath,
    cells: Vec<Cell>,
    printer: Printer,
}

impl Extractor<'_> {
    fn read(&self, source: &Source, rows: &mut Rows) -> Result<()> {
        let decoded = Decoded::new(source, self.cx.charset(&self.step.encoding)?)?;
        let prune_path = self.cx.resolve(&self.step.prune_path);
        if prune_path.trim_matches(['/', ' ']).is_empty() {
            let text = decoded.read_all(self.cx.memory()).or_explain(|| WITHOUT_PRUNING)?;
            let _tree = reserve(&text, self.cx.memory()).or_explain(|| WITHOUT_PRUNING)?;
            return self.read_piece(&text, 0, source, rows);
        }
        let mut pieces = Pieces::new(decoded, prune_path.trim());
        while let Some((text, start)) = (!rows.is_full()).then(|| pieces.next()).transpose()?.flatten() {
            let _tree = reserve(&text, self.cx.memory())?;
            self.read_piece(&text, start, source, rows)?;
        }
        Ok(())
    }

    fn read_piece(&self, text: &str, start: usize, source: &Source, rows: &mut Rows) -> Result<()> {
        let document = parse(text)?;
        let has_default = || document.descendants().any(|node| node.default_namespace().is_some());
        let mut namespace = match self.step.namespaceaware {
            true => DefaultNamespace::Taken,
            false if text.contains("xmlns") && has_default() => DefaultNamespace::MayHide,
            false => DefaultNamespace::Absent,
        };
        let mut found = self.rows.select(document.root().into());
        if found.is_empty() && namespace == DefaultNamespace::MayHide {
            let hidden = self.rows.evaluate_with(document.root().into(), true).items();
            let detail = source.blame(Error::new("the loop path"));
            if !hidden.is_empty() && !self.cx.accepts(&departures::DEFAULT_NAMESPACE, detail) {
                found = hidden;
                namespace = DefaultNamespace::Taken;
            }
        }
        for (item, number) in found.into_iter().filter(|item| item.node.range().start >= start).zip(1..) {
            if rows.is_full() {
                break;
            }
            // Finding a line takes a pass over the text, which only the error that ends the step is worth.
            let is_placed = start == 0 && !self.cx.has_error_hop();
            let place = || {
                if is_placed {
                    format!("line {}", document.text_pos_at(item.node.range().start).row)
                } else {
                    format!("node {number}")
                }
            };
            let mut values = Vec::with_capacity(self.cells.len());
            let filled = self.fill(item, namespace, &mut values);
            self.cx.stop().check()?;
            match filled.or_explain(place) {
                Ok(()) => rows.push(values)?,
                Err(error) => rows.reject(&values, source.blame(error))?,
            }
        }
        Ok(())
    }

    fn fill(&self, item: Item, namespace: DefaultNamespace, values: &mut Vec<Value<'static>>) -> Result<()> {
        for cell in &self.cells {
            let path = match &cell.path {
                Some(path) => path,
                None => &self.with_tokens(&cell.source, values)?,
            };
            let mut text = self.text(path.evaluate_with(item, namespace == DefaultNamespace::Taken), cell.content)?;
            if namespace == DefaultNamespace::MayHide {
                let found = self.text(path.evaluate_with(item, true), cell.content)?;
                let detail = format_args!("field [{}]", cell.field.name);
                // A path that finds elements outside the namespace means those.
                let is_hidden = found != text && (text.is_empty() || path.select(item).is_empty());
                if is_hidden && !self.cx.accepts(&departures::DEFAULT_NAMESPACE, detail) {
                    text = found;
                }
            }
            values.push(if text.is_empty() && cell.field.kind == Type::String {
                text.into()
            } else {
                cell.parser.parse(&text)?.into_owned()
            });
        }
        Ok(())
    }

    fn text(&self, outcome: Outcome, content: Content) -> Result<String> {
        match content {
            Content::ValueOf => Ok(outcome.text()),
            Content::SingleNode => outcome.items().first().map_or(Ok(String::new()), |item| self.printer.text(*item)),
        }
    }

    /// A value goes in as a text, whatever quotes it has.
    fn with_tokens(&self, source: &str, values: &[Value]) -> Result<XPath> {
        let mut source = source.to_owned();
        for (Cell { field, .. }, value) in self.cells.iter().zip(values) {
            let text = Formatter::new(field, self.cx.conventions())?.text(value).unwrap_or_default();
            source = source.replace(
                &format!("@_{}-", field.name),
                &format!("concat('', '{}')", text.replace('\'', "', \"'\", '")),
            );
        }
        XPath::new(&source, self.step.namespaceaware)
    }
}
