use std::collections::HashMap;

use roxmltree::{Document, NodeId};
use samovar_files::xml::{parse, reserve};
use samovar_runtime::{Origin, prelude::*};

use crate::{
    writing::{Printer, declaration},
    xpath::XPath,
};

/// Adds the XML fragments of one step to the XML document in the first row of another, and gives that row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XmlJoin {
    /// The step with the document.
    #[serde(rename = "targetXMLstep")]
    #[schemars(extend("inject" = "TARGET_XML_STEP", "control" = Control::Step))]
    target_step: String,
    /// The field with the document.
    #[serde(rename = "targetXMLfield")]
    #[schemars(extend("inject" = "TARGET_XML_FIELD", "control" = Control::Field))]
    target_field: String,
    /// The step with the fragments.
    #[serde(rename = "sourceXMLstep")]
    #[schemars(extend("inject" = "SOURCE_XML_STEP", "control" = Control::Step))]
    source_step: String,
    /// The field with the fragments.
    #[serde(rename = "sourceXMLfield")]
    #[schemars(extend("inject" = "SOURCE_XML_FIELD", "control" = Control::Field))]
    source_field: String,
    /// The element of the document that they go into.
    #[serde(rename = "targetXPath")]
    #[schemars(extend("inject" = "TARGET_XPATH"))]
    path: String,
    /// A `?` in that path stands for a field of the fragment's row.
    #[serde(rename = "complexJoin")]
    #[schemars(extend("inject" = "COMPLEX_JOIN"))]
    is_complex: bool,
    /// The field of the fragment's row that a `?` in the path stands for.
    #[serde(rename = "joinCompareField")]
    #[schemars(extend("inject" = "JOIN_COMPARE_FIELD", "control" = Control::Field))]
    key_field: String,
    /// The new field.
    #[serde(rename = "valueXMLField")]
    #[schemars(extend("inject" = "VALUE_XML_FIELD", "control" = Control::Field))]
    result_field: String,
    /// The character set that the declaration names.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding))]
    encoding: String,
    /// The declaration is left out.
    #[serde(rename = "omitXMLHeader")]
    #[schemars(extend("inject" = "OMIT_XML_HEADER"))]
    omits_header: bool,
    /// Elements without attributes and content are left out.
    #[serde(rename = "omitNullValues")]
    #[schemars(extend("inject" = "OMIT_NULL_VALUES"))]
    omits_nulls: bool,
}

impl Declared for XmlJoin {
    const ABOUT: About = About::new("XMLJoin", Category::Joins);
    const FORM: Form = Form::new().icon(Icon::Code);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_in(&self.source_step, self.is_complex.then_some(&self.key_field));
        flow.drops_all();
        flow.joins(&self.target_step);
        let parts = vec![
            Origin::stream(&self.target_step, &self.target_field),
            Origin::stream(&self.source_step, &self.source_field),
        ];
        flow.adds_from(&self.result_field, parts);
    }

    fn streams(&self) -> Vec<&str> {
        vec![&self.target_step, &self.source_step]
    }
}

impl TaskStep for XmlJoin {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        let target = cx.stream(&self.target_step)?;
        let source = cx.stream(&self.source_step)?;
        Ok(Task::new(&target.layout().with([Field::new(&self.result_field, Type::String)]), move |io| {
            let Some(first) = io.read_from(&target)? else { return Ok(()) };
            let text = cx.text(first.row(0), &self.target_field)?;
            let _tree = reserve(&text, cx.memory())?;
            let document = parse(&text).or_explain(|| format!("field [{}]", self.target_field))?;
            let mut printer = self.printer();
            let mut places = HashMap::new();
            while let Some(batch) = io.read_from(&source)? {
                for row in batch.rows() {
                    let (place, fragment) =
                        self.fragment(row, &document, &mut places, cx).map_err(|error| error.at_row(row.index))?;
                    *printer.additions.entry(place).or_default() += &fragment;
                }
            }
            let mut targets = first.len();
            while let Some(batch) = io.read_from(&target)? {
                targets += batch.len();
            }
            if targets > 1 {
                let error = Error::new(format_args!("[{}] gives {targets} rows", self.target_step));
                cx.refuse(&departures::SEVERAL_XML_TARGETS, error)?;
            }
            let header = if self.omits_header { String::new() } else { declaration(&self.encoding) };
            io.push_row(first.row(0).values().chain([(header + &printer.text(document.root().into())?).into()]))
        }))
    }
}

impl XmlJoin {
    fn printer(&self) -> Printer {
        Printer { sorts_attributes: true, drops_empty: self.omits_nulls, ..Printer::default() }
    }

    /// A row's XML, and the element that it goes into. `places` remembers what each path found.
    fn fragment(
        &self,
        row: Row,
        document: &Document,
        places: &mut HashMap<String, NodeId>,
        cx: &Context,
    ) -> Result<(NodeId, String)> {
        let path =
            if self.is_complex { self.path.replace('?', &cx.text(row, &self.key_field)?) } else { self.path.clone() };
        if !places.contains_key(&path) {
            let found = XPath::new(&path, true)?.first_element(document.root());
            places.insert(
                path.clone(),
                found.ok_or_else(|| Error::new(format_args!("[{path}] finds no element in the document")))?.id(),
            );
        }
        let text = cx.text(row, &self.source_field)?;
        let fragment = parse(&text).or_explain(|| format!("field [{}]", self.source_field))?;
        Ok((places[&path], self.printer().text(fragment.root_element().into())?))
    }
}
