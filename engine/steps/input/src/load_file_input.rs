use samovar_files::{Extras, Location, Origin, Reading, RepeatField, Source, decode};
use samovar_runtime::{Role, prelude::*, values::cast};

/// Reads each file whole into a field.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoadFileInput {
    #[serde(rename = ".")]
    extras: Extras,
    /// The incoming rows name the files instead.
    #[serde(rename = "IsInFields")]
    is_in_field: bool,
    /// The field with the name.
    #[serde(rename = "DynamicFilenameField")]
    #[schemars(extend("control" = Control::Field))]
    name_field: String,
    /// A file that does not exist is passed over.
    #[serde(rename = "IsIgnoreMissingPath")]
    skips_missing: bool,
    /// The character set of a text.
    #[schemars(extend("control" = Control::Encoding))]
    encoding: String,
    /// The new fields.
    #[serde(rename = "fields/field")]
    fields: Vec<LoadedField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct LoadedField {
    #[serde(rename = ".")]
    field: RepeatField,
    /// What it holds.
    element_type: Part,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Part {
    #[default]
    Content,
    Size,
}

impl Declared for LoadFileInput {
    const ABOUT: About = About::new("LoadFileInput", Category::Input).role(Role::ReadWholeFile);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        self.extras.distribution(self.fields.iter().map(|own| &own.field), input)
    }

    fn trace(&self, flow: &mut Dataflow) {
        let columns = self.fields.iter().map(|own| own.field.column());
        self.extras.trace(self.is_in_field.then_some(&self.name_field), columns, flow);
    }
}

impl LoadFileInput {
    fn reading(&self, cx: &Context) -> Reading<'_> {
        let origin = Origin::new(self.is_in_field, true, &self.name_field, true);
        let mut reading =
            Reading::new(&self.extras, origin, self.fields.iter().map(|own| &own.field), "LoadFileInput001", cx);
        for ((field, _), own) in
            reading.fields.iter_mut().zip(&self.fields).filter(|(_, own)| own.element_type == Part::Size)
        {
            field.kind = own.field.options.kind.or(Type::Integer);
        }
        reading
    }

    fn value<'a>(
        &self,
        part: Part,
        field: &Field,
        (file, bytes): (&Location, &'a [u8]),
        cx: &Context,
    ) -> Result<Value<'a>> {
        let size = bytes.len() as i64;
        let text = match (part, field.kind) {
            (Part::Content, Type::Binary) => return Ok(Value::Binary(bytes.into())),
            (Part::Content, _) => decode(bytes, cx.charset(&self.encoding)?, file, cx)?,
            (Part::Size, Type::String) => size.to_string(),
            (Part::Size, kind) => return Ok(cast(&size.into(), kind).into()),
        };
        Ok(Parser::new(field, cx.conventions())?.parse(&text)?.into_owned())
    }
}

impl ExternalStep for LoadFileInput {
    type Opened = Vec<Location>;

    fn open(&self, cx: &Context) -> Result<Vec<Location>> {
        self.reading(cx).files(cx)
    }

    fn layout(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        self.reading(cx).layout(cx, input)
    }

    fn run(&self, files: Vec<Location>, cx: &Context, io: &mut Io) -> Result<()> {
        let reading = self.reading(cx);
        reading.run(&files, cx, io, |source, rows| match source {
            Source::File(file) if !self.skips_missing || file.facts().is_some() => {
                let bytes = file.read()?;
                let values = self
                    .fields
                    .iter()
                    .zip(&reading.fields)
                    .map(|(own, (field, _))| self.value(own.element_type, field, (file, &bytes), cx));
                rows.push(values.collect::<Result<_>>()?)
            }
            _ => Ok(()),
        })
    }
}
