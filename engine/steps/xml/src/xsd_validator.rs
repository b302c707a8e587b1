//! The step and the job entry that check XML against a schema.

use std::path::{Path, PathBuf};

use samovar_files::{
    each_row,
    xml::{parse, reserve},
};
use samovar_runtime::{Scope, prelude::*};
use uppsala::{XSI_NAMESPACE, XsdValidator};

use crate::decoding::read_file;

/// Adds whether the XML in a field, or in the file that it names, fits an XML Schema 1.0.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XsdStep {
    /// The field with the XML.
    xmlstream: String,
    /// The XML's field names a file.
    xmlsourcefile: bool,
    /// Where the schema is named.
    xsdsource: Named,
    /// The schema's file.
    #[serde(rename = "xdsfilename")]
    #[schemars(extend("control" = Control::Field))]
    schema_file: String,
    /// The field that names it.
    #[schemars(extend("control" = Control::Field))]
    xsddefinedfield: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    /// The result is one of two texts, and no Boolean.
    outputstringfield: bool,
    /// The text for valid XML.
    ifxmlvalid: String,
    /// The text for any other.
    ifxmlunvalid: String,
    /// The first fault is added too.
    addvalidationmsg: bool,
    /// The new field for the first fault.
    #[schemars(extend("control" = Control::Field))]
    validationmsgfield: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Named {
    /// In the step.
    #[default]
    FileName,
    /// In a field.
    FieldName,
    /// In the XML itself, as a local file.
    NoNeed,
}

impl Declared for XsdStep {
    const ABOUT: About = About::new("XSDValidator", Category::Validation);
    const NO_EFFECT: &[&str] = &["allowExternalEntities"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(matches!(self.xsdsource, Named::FieldName), &self.xsddefinedfield);
        flow.adds(&self.resultfieldname, [&self.xmlstream]);
        flow.creates_if(self.addvalidationmsg, &self.validationmsgfield);
    }
}

impl TaskStep for XsdStep {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let result = Field::new(
            cx.resolve(&self.resultfieldname),
            if self.outputstringfield { Type::String } else { Type::Boolean },
        );
        let message = self.addvalidationmsg.then(|| Field::new(cx.resolve(&self.validationmsgfield), Type::String));
        Ok(Task::new(&input.with([result]).with(message), move |io| {
            let mut last = None;
            each_row("XSD001", cx, io, |row| {
                let fault = self.fault(row, &mut last, cx)?;
                let text = cx.resolve(if fault.is_none() { &self.ifxmlvalid } else { &self.ifxmlunvalid });
                let result = if self.outputstringfield { text.into() } else { Value::Boolean(fault.is_none()) };
                Ok([result].into_iter().chain(self.addvalidationmsg.then(|| fault.into())).collect())
            })
        }))
    }
}

impl XsdStep {
    fn fault(&self, row: Row, last: &mut Option<(PathBuf, XsdValidator)>, cx: &Context) -> Result<Option<String>> {
        let value = cx.text(row, &self.xmlstream)?;
        let file = self.xmlsourcefile.then(|| cx.locate_input(&value)).transpose()?;
        let xml = file.as_ref().map_or(Ok(value), |file| read_file(file, cx.memory()))?;
        let _tree = reserve(&xml, cx.memory())?;
        let path = match self.xsdsource {
            Named::FileName => cx.input_path(&cx.resolve(&self.schema_file))?,
            Named::FieldName => cx.input_path(&cx.text(row, &self.xsddefinedfield)?)?,
            Named::NoNeed => match own_schema(&xml, file.map(|file| file.parent().path().into()), cx) {
                Ok(path) => path,
                Err(error) => return Ok(Some(error.to_string())),
            },
        };
        let schema = last
            .take()
            .filter(|(known, _)| *known == path)
            .map_or_else(|| load(&path, cx), |(_, schema)| Ok(schema))?;
        Ok(fault(&last.insert((path, schema)).1, &xml))
    }
}

fn own_schema(xml: &str, folder: Option<PathBuf>, scope: &Scope) -> Result<PathBuf> {
    let document = parse(xml)?;
    let hint = |name| document.root_element().attribute((XSI_NAMESPACE, name));
    let name = hint("noNamespaceSchemaLocation").or_else(|| hint("schemaLocation")?.split_ascii_whitespace().nth(1));
    let name = name.ok_or_else(|| Error::new("the XML names no schema"))?;
    scope.execution().path(name, folder.as_deref().unwrap_or(scope.working_folder()))
}

fn load(path: &Path, scope: &Scope) -> Result<XsdValidator> {
    let text = read_file(&path.to_owned().into(), scope.memory())?;
    let schema =
        uppsala::parse(&text).and_then(|document| XsdValidator::from_schema_with_base_path(&document, Some(path)));
    schema.or_explain(|| format!("cannot read the schema {}", path.display()))
}

fn fault(schema: &XsdValidator, xml: &str) -> Option<String> {
    uppsala::parse(xml).map_or_else(
        |error| Some(error.to_string()),
        |document| schema.validate(&document).first().map(ToString::to_string),
    )
}

/// True when an XML file fits an XML Schema 1.0. Anything else is an error.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XsdEntry {
    /// The XML file.
    xmlfilename: String,
    /// The schema's file.
    xsdfilename: String,
}

impl Declared for XsdEntry {
    const ABOUT: About = About::new("XSD_VALIDATOR", Category::Xml);
    const NO_EFFECT: &[&str] = &["allowExternalEntities"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }
}

impl Entry for XsdEntry {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        let file = cx.locate_input(&cx.resolve(&self.xmlfilename))?;
        let schema = load(&cx.input_path(&cx.resolve(&self.xsdfilename))?, cx)?;
        let xml = read_file(&file, cx.memory())?;
        let _tree = reserve(&xml, cx.memory())?;
        fault(&schema, &xml).map_or(Ok(true), |fault| Err(Error::new(format_args!("[{file}] is not valid: {fault}"))))
    }
}
