use std::collections::BTreeMap;

use samovar_operators::FieldOptions;
use samovar_runtime::{prelude::*, values::Charset};

use crate::writing::{attribute, checked_name, declaration, escape};

/// The smallest double has its last digit here.
const MAX_DECIMALS: usize = 340;

/// Adds a field with some of the row's fields as XML.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AddXml {
    /// The new field.
    #[serde(rename = "valueName")]
    #[schemars(extend("inject" = "VALUE_NAME", "control" = Control::Field, "start" = "xmlvaluename"))]
    result_field: String,
    /// The root element.
    #[serde(rename = "xml_repeat_element")]
    #[schemars(extend("inject" = "ROOT_NODE", "start" = "Row"))]
    root: String,
    /// The character set that the declaration names. What it lacks is written as entities.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding, "start" = "UTF-8"))]
    encoding: Option<String>,
    /// The declaration is left out.
    #[serde(rename = "file/omitXMLheader")]
    #[schemars(extend("inject" = "OMIT_XML_HEADER"))]
    omits_header: bool,
    /// Fields that are null are left out.
    #[serde(rename = "file/omitNullValues")]
    #[schemars(extend("inject" = "OMIT_NULL_VALUES"))]
    omits_nulls: bool,
    /// The fields to write. A number without a format is grouped.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "OUTPUT_FIELD_NAME", "element": "OUTPUT_ELEMENT_NAME", "type": "OUTPUT_TYPE", "format": "OUTPUT_FORMAT",
        "length": "OUTPUT_LENGTH", "precision": "OUTPUT_PRECISION", "currency": "OUTPUT_CURRENCY_SYMBOL",
        "decimal": "OUTPUT_DECIMAL_SYMBOL", "group": "OUTPUT_GROUPING_SYMBOL", "nullif": "OUTPUT_NULL_STRING",
        "attribute": "OUTPUT_ATTRIBUTE", "attributeParentName": "OUTPUT_ATTRIBUTE_PARENT_NAME",
    }))]
    fields: Vec<XmlField>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct XmlField {
    #[serde(rename = ".")]
    options: FieldOptions,
    /// The field's name in the XML; by default its own. With the root's name it is the root's own text.
    element: Option<String>,
    /// The text for null.
    nullif: String,
    /// The field is written as an attribute.
    attribute: bool,
    /// The earlier element that has this attribute; by default the root.
    #[serde(rename = "attributeParentName")]
    #[schemars(extend("control" = Control::Field))]
    parent: String,
}

impl Declared for AddXml {
    const ABOUT: About = About::new("AddXML", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Code).fills(&[Fill::new("fields/field", &["name"]).with_type("type")]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.adds(&self.result_field, self.fields.iter().map(|field| &field.options.name));
    }
}

impl MapStep for AddXml {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let encoding = cx.resolve(self.encoding.as_deref().unwrap_or("UTF-8"));
        let maker = Maker {
            header: if self.omits_header { String::new() } else { declaration(&encoding) },
            root: checked_name(&self.root)?.into(),
            charset: cx.charset(&encoding)?,
            omits_nulls: self.omits_nulls,
            conventions: cx.conventions().clone(),
            cells: self.fields.iter().map(|own| own.cell(input, cx)).collect::<Result<_>>()?,
        };
        let layout = input.with([Field::new(&self.result_field, Type::String)]);
        Ok(Map::new(&layout.clone(), move |batch| {
            let texts = batch.rows().map(|row| maker.document(row).map_err(|error| error.at_row(row.index)));
            let column = Column::from_values(Type::String, texts.collect::<Result<Vec<_>>>()?);
            Ok(batch.extended(&layout, [column]))
        }))
    }
}

impl XmlField {
    fn name(&self) -> &str {
        self.element.as_ref().unwrap_or(&self.options.name)
    }

    fn cell(&self, input: &Layout, cx: &Context) -> Result<Cell> {
        let index = input.index(&self.options.name)?;
        let format = &self.options.format;
        checked_name(self.name())?;
        let field = match input[index].clone() {
            field if field.kind.is_numeric() => {
                self.options.applied_to(field).with_mask(if format.is_empty() { "#,##0.###" } else { format })
            }
            // The step's own format is in the running zone, whatever zone the field's mask had.
            field if field.kind.is_temporal() && !format.is_empty() => Field { zone: None, ..field.with_mask(format) },
            field => field,
        };
        let mut exact = None;
        if format.is_empty() && matches!(field.kind, Type::Number | Type::BigNumber) {
            let mask = format!("#,##0.{}", "#".repeat(MAX_DECIMALS));
            exact = Some(Formatter::new(&field.clone().with_mask(mask), cx.conventions())?);
        }
        Ok(Cell { own: self.clone(), index, formatter: Formatter::new(&field, cx.conventions())?, exact })
    }
}

struct Cell {
    own: XmlField,
    index: usize,
    formatter: Formatter,
    /// Writes all the decimals of a number that has no format.
    exact: Option<Formatter>,
}

impl Cell {
    fn text(&self, value: &Value, conventions: &Conventions) -> Option<String> {
        let text = self.formatter.text(value);
        let Some(exact) = &self.exact else { return text };
        // The digits of a double after the fifteenth are the noise of its sums.
        let whole_text = match value {
            Value::Number(number) if number.abs() < 1e12 => {
                exact.text(&format!("{number:.14e}").parse::<f64>().ok()?.into())
            }
            _ => exact.text(value),
        };
        let detail = format_args!("field [{}]", self.own.options.name);
        if whole_text == text || conventions.policy.accepts(&departures::ROUNDED_IN_XML, detail) {
            text
        } else {
            whole_text
        }
    }
}

struct Maker {
    header: String,
    root: String,
    charset: Charset,
    omits_nulls: bool,
    conventions: Conventions,
    cells: Vec<Cell>,
}

struct Element<'a> {
    name: &'a str,
    attributes: BTreeMap<&'a str, String>,
    inside: String,
}

impl Maker {
    fn document(&self, row: Row) -> Result<String> {
        let element = |name, inside| Element { name, attributes: BTreeMap::new(), inside };
        let mut root = element(&self.root, String::new());
        let mut children = Vec::<Element>::new();
        for cell @ Cell { own, index, .. } in &self.cells {
            let value = Some(row.get(*index)).filter(|value| !self.conventions.is_null(value));
            let Some(text) = value
                .and_then(|value| cell.text(&value, &self.conventions))
                .or((!self.omits_nulls).then(|| own.nullif.clone()))
            else {
                continue;
            };
            if own.attribute {
                children
                    .iter_mut()
                    .find(|child| child.name == own.parent)
                    .unwrap_or(&mut root)
                    .attributes
                    .insert(own.name(), text);
            } else {
                let mut inside = String::new();
                escape(&text, false, self.charset, &mut inside)
                    .or_explain(|| format!("field [{}]", own.options.name))?;
                children.push(element(own.name(), inside));
            }
        }
        for child in children {
            if child.name == root.name { root.inside += &child.inside } else { self.write(child, &mut root.inside)? }
        }
        let mut text = self.header.clone();
        self.write(root, &mut text).map(|()| with_high_planes_escaped(text))
    }

    fn write(&self, Element { name, attributes, inside }: Element, out: &mut String) -> Result<()> {
        out.extend(["<", name]);
        for (name, value) in attributes.iter() {
            attribute(name, value, self.charset, out)?;
        }
        if inside.is_empty() {
            out.push_str("/>")
        } else {
            out.extend([">", &inside, "</", name, ">"])
        }
        Ok(())
    }
}

/// Java's serializer writes a character beyond U+FFFF as a reference, in every encoding.
fn with_high_planes_escaped(text: String) -> String {
    if text.chars().all(|letter| letter.len_utf16() == 1) {
        return text;
    }
    let mut escaped = String::new();
    for letter in text.chars() {
        match letter.len_utf16() {
            1 => escaped.push(letter),
            _ => escaped.push_str(&format!("&#{};", u32::from(letter))),
        }
    }
    escaped
}
