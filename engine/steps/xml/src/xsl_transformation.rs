//! The step and the job entry that apply a stylesheet.

use std::{collections::HashMap, io::Write};

use samovar_files::{Draft, Location, each_row, replace_file};
use samovar_runtime::{
    FileRole, Scope,
    preflight::{Hints, Requirement},
    prelude::*,
    values::jiff::Timestamp,
};

use crate::{decoding::read_file, xslt::Stylesheet};

/// What the step and the entry have in common.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Styling {
    /// The stylesheet's file.
    #[schemars(extend("control" = Control::Field))]
    xslfilename: String,
    /// With `SAXON`, a stylesheet for XSLT 2.0 is refused.
    #[serde(alias = "xsltfactory")]
    xslfactory: String,
    /// Values for the stylesheet's parameters, as text.
    #[serde(rename = "parameters/parameter")]
    parameters: Vec<Parameter>,
    /// Settings that overrule `xsl:output`.
    #[serde(rename = "outputproperties/outputproperty")]
    properties: Vec<Property>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Parameter {
    /// In the step the field with the value, and in the entry the value.
    #[schemars(extend("control" = Control::Field))]
    field: String,
    /// The parameter.
    #[schemars(extend("control" = Control::Field))]
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Property {
    /// An attribute of `xsl:output`.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// The attribute's value.
    #[schemars(extend("control" = Control::Field))]
    value: String,
}

/// `is_for_saxon` says that Kettle would follow the rules of the stylesheet's own version.
fn supported(text: &str, is_for_saxon: bool) -> Result<Stylesheet> {
    let sheet = Stylesheet::new(text)?;
    if sheet.is_later_version && is_for_saxon { Err(Error::unsupported("XSLT 2.0")) } else { Ok(sheet) }
}

/// What Samovar lacks for a stylesheet's file.
fn lacking(content: Option<&[u8]>, is_for_saxon: bool) -> Option<String> {
    let error = supported(&String::from_utf8_lossy(content?), is_for_saxon).err()?.to_string();
    error.split_once("Samovar does not support ").map(|(_, what)| what.to_owned())
}

impl Styling {
    fn is_for_saxon(&self) -> bool {
        self.xslfactory.eq_ignore_ascii_case("SAXON")
    }

    fn hints(&self, is_from_rows: bool) -> Hints {
        let name = self.xslfilename.clone();
        let requirement = if is_from_rows {
            Requirement::FromRows("the stylesheet")
        } else if self.is_for_saxon() {
            Requirement::File { name, judge: |content| lacking(content, true) }
        } else {
            Requirement::File { name, judge: |content| lacking(content, false) }
        };
        Hints { requirements: vec![requirement], ..Hints::default() }
    }

    fn compile(&self, text: &str, scope: &Scope) -> Result<Stylesheet> {
        let mut sheet = supported(text, self.is_for_saxon())?;
        for own in self.properties.iter() {
            sheet.output.set(&own.name, &scope.resolve(&own.value))?;
        }
        Ok(sheet)
    }

    fn parameters(&self, scope: &Scope, value: impl Fn(String) -> Result<String>) -> Result<HashMap<String, String>> {
        self.parameters.iter().map(|own| Ok((scope.resolve(&own.name), value(scope.resolve(&own.field))?))).collect()
    }
}

/// Applies an XSLT 1.0 stylesheet to the XML in a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XsltStep {
    /// The field with the XML.
    #[schemars(extend("control" = Control::Field))]
    fieldname: String,
    /// The new field.
    #[schemars(extend("control" = Control::Field))]
    resultfieldname: String,
    #[serde(rename = ".")]
    styling: Styling,
    /// A field gives the stylesheet instead.
    xslfilefielduse: bool,
    /// The field that gives the stylesheet.
    #[schemars(extend("control" = Control::Field))]
    xslfilefield: String,
    /// The stylesheet's field names a file, and does not hold the stylesheet itself. On when the tag is missing.
    xslfieldisafile: OnByDefault,
}

impl Declared for XsltStep {
    const ABOUT: About = About::new("XSLT", Category::Transform);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses_if(self.xslfilefielduse, &self.xslfilefield);
        let parameters = self.styling.parameters.iter().map(|parameter| &parameter.field);
        flow.adds(&self.resultfieldname, parameters.chain([&self.fieldname]));
    }

    fn hints(&self) -> Hints {
        self.styling.hints(self.xslfilefielduse)
    }
}

impl TaskStep for XsltStep {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(&input.with([Field::new(cx.resolve(&self.resultfieldname), Type::String)]), move |io| {
            let mut last: Option<(String, Stylesheet)> = None;
            each_row("XSLT01", cx, io, |row| {
                let named = if self.xslfilefielduse {
                    cx.text(row, &self.xslfilefield)?
                } else {
                    cx.resolve(&self.styling.xslfilename)
                };
                let known = last.take().filter(|(name, _)| *name == named).map(|(_, sheet)| sheet);
                let sheet = known.map_or_else(|| self.stylesheet(&named, cx), Ok)?;
                let (_, sheet) = last.insert((named, sheet));
                let parameters = self.styling.parameters(cx, |field| cx.text(row, &field))?;
                Ok(vec![sheet.transform(&cx.text(row, &self.fieldname)?, &parameters, cx)?.into()])
            })
        }))
    }
}

impl XsltStep {
    fn stylesheet(&self, named: &str, cx: &Context) -> Result<Stylesheet> {
        let is_file = !self.xslfilefielduse || self.xslfieldisafile.is_on();
        self.styling
            .compile(&if is_file { read_file(&cx.locate_input(named)?, cx.memory())? } else { named.into() }, cx)
    }
}

/// Applies an XSLT 1.0 stylesheet to an XML file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct XsltEntry {
    /// The XML file.
    xmlfilename: String,
    #[serde(rename = ".")]
    styling: Styling,
    /// The file to write.
    outputfilename: String,
    /// The first three fields of each result row name those three files instead.
    filenamesfromprevious: bool,
    /// When the file to write is there: 0 adds the time to the new one's name, 1 does nothing, and 2 fails.
    iffileexists: IfExists,
    /// The new file is added to the result.
    addfiletoresult: bool,
}

/// What happens when the file is there already.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum IfExists {
    #[default]
    #[serde(rename = "0")]
    AddTime,
    #[serde(rename = "1")]
    Skip,
    #[serde(rename = "2", other)]
    Fail,
}

impl Declared for XsltEntry {
    const ABOUT: About = About::new("XSLT", Category::Xml);

    fn effects(&self) -> Vec<Effect> {
        vec![if self.filenamesfromprevious { Effect::Other } else { Effect::file(&self.outputfilename) }]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.reads(&Dataset::file(&self.xmlfilename).unless(self.filenamesfromprevious));
        flow.writes(&Dataset::file(&self.outputfilename).unless(self.filenamesfromprevious));
    }

    fn hints(&self) -> Hints {
        self.styling.hints(self.filenamesfromprevious)
    }
}

impl Entry for XsltEntry {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        let own = [&self.xmlfilename, &self.styling.xslfilename, &self.outputfilename].map(|name| cx.resolve(name));
        let names = |row: Row| row.batch.layout().iter().take(3).map(|field| cx.text(row, &field.name)).collect();
        let lines: Vec<Vec<_>> = if self.filenamesfromprevious {
            outcome.each_row().map(names).collect::<Result<_>>()?
        } else {
            vec![own.into()]
        };
        outcome.lines.written = 0;
        for line in lines {
            let [xml, xsl, output] = &line[..] else {
                return Err(Error::new("a result row has fewer than three fields"));
            };
            if let Some(target) = self.target(output, cx)? {
                self.write(&cx.locate_input(xml)?, &cx.locate_input(xsl)?, &target, cx)?;
                outcome
                    .files
                    .extend(self.addfiletoresult.then(|| (target.path().into(), cx.result_file(FileRole::General))));
            }
            outcome.lines.written += 1;
        }
        Ok(true)
    }
}

impl XsltEntry {
    fn target(&self, name: &str, cx: &EntryContext) -> Result<Option<Location>> {
        let target = cx.locate(name)?;
        match self.iffileexists {
            _ if target.facts().is_none() => Ok(Some(target)),
            IfExists::AddTime => {
                let now = Timestamp::now().to_zoned_datetime(cx.conventions().zone.clone());
                let (stem, extension) =
                    name.split_at(name.rfind('.').filter(|_| !target.extension().is_empty()).unwrap_or(name.len()));
                cx.locate(&format!("{stem}_{}{extension}", now.strftime("%Y%m%d%H%M%S%3f"))).map(Some)
            }
            IfExists::Skip => Ok(None),
            IfExists::Fail => Err(Error::new(format_args!("{target} is there already"))),
        }
    }

    fn write(&self, xml: &Location, xsl: &Location, target: &Location, cx: &EntryContext) -> Result<()> {
        let sheet = self.styling.compile(&read_file(xsl, cx.memory())?, cx)?;
        let text = sheet
            .transform(&read_file(xml, cx.memory())?, &self.styling.parameters(cx, Ok)?, cx)
            .or_explain(|| format!("[{xml}]"))?;
        let charset = sheet.output.charset()?;
        let draft = Draft::new(target.clone(), false)?;
        target.parent().make_folder()?;
        replace_file(draft.path(), |file| {
            file.write_all(&[charset.mark(), &charset.encode_all(&text)].concat()).map_err(Error::new)
        })?;
        draft.deliver()
    }
}
