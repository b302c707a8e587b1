use samovar_operators::{LineFormat, LineOptions};
use samovar_runtime::{Origin, prelude::*, values::Charset};

/// Joins fields into one text, as Text file output makes a line of them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConcatFields {
    /// The new field.
    #[serde(rename = "ConcatFields/targetFieldName")]
    #[schemars(extend("inject" = "TARGET_FIELDNAME", "control" = Control::Field, "group" = Group::AddedFields))]
    target: String,
    /// The new field's length, which cuts nothing.
    #[serde(rename = "ConcatFields/targetFieldLength")]
    #[schemars(extend("inject" = "TARGET_LENGTH"))]
    length: i32,
    /// The joined fields are removed.
    #[serde(rename = "ConcatFields/removeSelectedFields")]
    #[schemars(extend("inject" = "REMOVE_FIELDS"))]
    removes: bool,
    #[serde(rename = ".")]
    #[schemars(extend("inject" = {
        "fields/field/name": "CONCAT_FIELDNAME", "fields/field/type": "CONCAT_TYPE",
        "fields/field/format": "CONCAT_FORMAT", "fields/field/length": "CONCAT_LENGTH",
        "fields/field/precision": "CONCAT_PRECISION", "fields/field/currency": "CONCAT_CURRENCY",
        "fields/field/decimal": "CONCAT_DECIMAL", "fields/field/group": "CONCAT_GROUP",
        "fields/field/trim_type": "CONCAT_TRIM", "fields/field/nullif": "CONCAT_NULL",
    }))]
    line: LineOptions,
    /// A first row has the fields' names.
    #[schemars(extend("inject" = "HEADER"))]
    header: bool,
    /// The last row has the fields' names.
    #[schemars(extend("inject" = "FOOTER"))]
    footer: bool,
    /// A row with this text follows all others.
    #[serde(rename = "endedLine")]
    #[schemars(extend("inject" = "ADD_ENDING_LINE"))]
    ending: String,
    /// The character set that the text must fit.
    #[schemars(extend("inject" = "ENCODING", "control" = Control::Encoding))]
    encoding: String,
    /// The footer is repeated after this many rows. Not supported.
    #[serde(rename = "file/splitevery")]
    #[schemars(extend("group" = Group::FileName))]
    split: u64,
}

impl Declared for ConcatFields {
    const ABOUT: About = About::new("ConcatFields", Category::Transform);
    const FORM: Form = Form::new()
        .icon(Icon::Text)
        .start(&[("separator", ";"), ("enclosure", "\""), ("format", "UNIX"), ("compression", "None")])
        .fills(&[Fill::new("fields/field", &["name"]).with_type("type")]);
    const NO_EFFECT: &[&str] = &["file", "format", "compression", "create_parent_folder"];

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        if self.header || self.footer || !self.ending.trim().is_empty() {
            Distribution::Whole
        } else {
            Distribution::RowWise
        }
    }

    fn trace(&self, flow: &mut Dataflow) {
        match self.line.field_names().next() {
            _ if !self.removes => {}
            Some(_) => flow.drops(self.line.field_names()),
            None => flow.drops_all(),
        }
        flow.adds_from(&self.target, Origin::inputs_or_all(self.line.field_names()));
    }

    fn unsupported(&self) -> Vec<String> {
        Vec::from_iter((self.footer && self.split > 0).then(|| "file/splitevery".into()))
    }
}

impl TaskStep for ConcatFields {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let charset = cx.charset(&self.encoding)?;
        // Reading UTF-16 back would need its byte order mark, and it lacks no character.
        let charset = if charset.extends_ascii() { charset } else { Charset::UTF_8 };
        let format = LineFormat::new(&self.line, input, "", charset, cx)?.for_concatenation(&self.line);
        if self.header || self.footer {
            format.require_header()?;
        }
        let joined = format.indexes();
        let names = charset.decode(&format.header).into_owned();
        let kept: Vec<_> = (0..input.len()).filter(|index| !self.removes || !joined.contains(index)).collect();
        let rest = input.select(&kept);
        let layout = rest.with([Field::new(&self.target, Type::String).with_size(self.length, 0)]);
        let output = layout.clone();
        // As in Kettle, a String field of the target's name takes the text, and the renamed new field stays null.
        let namesake = rest.find(&self.target).filter(|&index| rest[index].kind == Type::String);
        let map = Map::new(&layout, move |batch| {
            let lines = format.lines(&batch)?;
            let texts = (0..batch.len()).map(|row| charset.decode(lines.of(row..row + 1)));
            let texts = Column::from_values(Type::String, texts);
            let rows = batch.select(&rest, &kept);
            Ok(match namesake {
                Some(index) => {
                    rows.replaced(index, texts).extended(&output, [Column::nulls(Type::String, batch.len())])
                }
                None => rows.extended(&output, [texts]),
            })
        });
        Ok(Task::new(&layout.clone(), move |io| {
            let alone = |text: String| std::iter::repeat_n(Value::Null, layout.len() - 1).chain([text.into()]);
            let Some(first) = io.read()? else { return Ok(()) };
            if self.header {
                io.push_row(alone(names.clone()))?;
            }
            io.map(&map, first)?;
            io.map_rest(&map)?;
            let ending = (!self.ending.trim().is_empty()).then(|| cx.resolve(&self.ending));
            self.footer.then_some(names).into_iter().chain(ending).try_for_each(|text| io.push_row(alone(text)))
        }))
    }
}
