use samovar_files::{Extras, Location, Origin, Reading, RepeatField, Source, properties};
use samovar_runtime::{prelude::*, values::Charset};

/// Reads the keys and values of Java properties files or INI files, in the order of the file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PropertyInput {
    #[serde(rename = ".")]
    extras: Extras,
    /// The incoming rows name the files instead.
    #[schemars(extend("group" = Group::AddedFields))]
    filefield: bool,
    /// The field with the name.
    #[serde(rename = "filename_Field")]
    #[schemars(extend("control" = Control::Field))]
    name_field: String,
    /// The syntax of the files.
    file_type: Syntax,
    /// The character set. A properties file that does not fit it, or UTF-8 without one, is read as ISO-8859-1.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// The only section to read of an INI file.
    section: String,
    /// The section's name is added.
    ini_section: bool,
    /// The new field for the section's name.
    #[schemars(extend("control" = Control::Field))]
    ini_section_field: String,
    /// Row numbers start again with each file, from 0.
    resetrownumber: bool,
    /// Variables in the values are replaced.
    resolvevaluevariable: bool,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<PropertyField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct PropertyField {
    #[serde(rename = ".")]
    field: RepeatField,
    /// What it holds.
    column: Part,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Part {
    #[default]
    Key,
    Value,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Syntax {
    #[default]
    Property,
    Ini,
}

impl Declared for PropertyInput {
    const ABOUT: About = About::new("PropertyInput", Category::Input);
    const FORM: Form = Form::new().icon(Icon::File).spellings(&[("addresultfile", "isaddresult")]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        self.extras.distribution(self.fields.iter().map(|own| &own.field), input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        let columns = self.fields.iter().map(|own| own.field.column());
        self.extras.trace(self.filefield.then_some(&self.name_field), columns, flow);
        flow.creates_if(self.ini_section, &self.ini_section_field);
    }
}

/// A section's name with its keys and values.
type Section = (String, Vec<(String, String)>);

impl PropertyInput {
    fn reading(&self, cx: &Context) -> Reading<'_> {
        let origin = Origin::new(self.filefield, true, &self.name_field, false);
        let section = (self.ini_section && !self.ini_section_field.is_empty())
            .then(|| Field::new(cx.resolve(&self.ini_section_field), Type::String).with_size(500, -1));
        let reading =
            Reading::new(&self.extras, origin, self.fields.iter().map(|own| &own.field), "PropertyInput001", cx);
        Reading { late_fields: section.into_iter().collect(), ..reading }
    }

    fn sections(&self, source: &Source, cx: &Context) -> Result<Vec<Section>> {
        if let (Syntax::Property, Source::File(file)) = (self.file_type, source) {
            let charset = if self.encoding.is_empty() { Charset::UTF_8 } else { cx.charset(&self.encoding)? };
            return Ok(vec![(String::new(), properties::read(file, charset, cx)?)]);
        }
        let mut sections = parse_ini(&source.text(cx.charset(&self.encoding)?, cx)?)?;
        let wanted = cx.resolve(&self.section);
        sections.retain(|(name, _)| wanted.is_empty() || *name == wanted);
        if sections.is_empty() && !wanted.is_empty() {
            return Err(Error::new(format_args!("there is no section [{wanted}]")));
        }
        Ok(sections)
    }
}

impl ExternalStep for PropertyInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        self.reading(cx).files(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let reading = self.reading(cx);
        let parsers = reading.parsers(cx)?;
        reading.run(&files, cx, io, |source, rows| {
            if self.resetrownumber {
                rows.renumber(0);
            }
            for (section, pairs) in self.sections(source, cx)? {
                for (key, value) in last_values(pairs) {
                    let texts = [key, if self.resolvevaluevariable { cx.resolve(&value) } else { value }];
                    let own =
                        self.fields.iter().zip(&parsers).map(|(own, parser)| parser.parse(&texts[own.column as usize]));
                    let late = reading.late_fields.iter().map(|_| Ok(section.as_str().into()));
                    match own.chain(late).collect() {
                        Ok(values) => rows.push(values)?,
                        Err(error) => rows.reject(
                            &[],
                            source.blame(Error::from(error).context(format_args!("key [{}]", texts[0]))),
                        )?,
                    }
                }
            }
            Ok(())
        })
    }
}

/// Each key once, where it first stands, with its last value.
fn last_values(pairs: Vec<(String, String)>) -> Vec<(String, String)> {
    let mut values: std::collections::HashMap<_, _> = pairs.iter().cloned().collect();
    pairs.into_iter().filter_map(|(key, _)| values.remove_entry(&key)).collect()
}

fn parse_ini(text: &str) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    let text = text.replace("\r\n", "\n");
    for (line, number) in text
        .split(['\n', '\r'])
        .map(str::trim)
        .zip(1..)
        .filter(|(line, _)| !line.is_empty() && !line.starts_with([';', '#']))
    {
        if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            sections.push((name.trim().into(), Vec::new()));
            continue;
        }
        let (key, value) = line
            .split_once(['=', ':'])
            .ok_or_else(|| Error::new(format_args!("line {number} is neither [section] nor key=value")))?;
        if sections.is_empty() {
            sections.push(("?".into(), Vec::new()));
        }
        if let Some((_, pairs)) = sections.last_mut() {
            pairs.push((key.trim().into(), value.trim().into()));
        }
    }
    Ok(sections)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ini_file_may_have_any_line_ends() {
        let expected = [("tea".to_owned(), vec![("a".to_owned(), "1".to_owned())])];
        for end in ["\n", "\r\n", "\r"] {
            assert_eq!(parse_ini(&["; note", "[tea]", "a=1"].join(end)).unwrap(), expected);
        }
    }
}
