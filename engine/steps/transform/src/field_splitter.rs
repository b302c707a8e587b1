use std::borrow::Cow;

use samovar_operators::{CellReader, ReadField, text};
use samovar_runtime::prelude::*;

/// Splits a text into several fields, which take its place.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FieldSplitter {
    /// The String field to split.
    #[schemars(extend("inject" = "FIELD_TO_SPLIT", "control" = Control::Field))]
    splitfield: String,
    /// What stands between the parts.
    #[schemars(extend("inject" = "DELIMITER"))]
    delimiter: String,
    /// What stands around a delimiter that does not split. It stays in the part, unless
    /// `KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE` is on.
    #[schemars(extend("inject" = "ENCLOSURE"))]
    enclosure: String,
    /// The new fields.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "NAME", "id": "ID", "idrem": "REMOVE_ID", "type": "DATA_TYPE", "format": "FORMAT", "group": "GROUPING",
        "decimal": "DECIMAL", "currency": "CURRENCY", "length": "LENGTH", "precision": "PRECISION",
        "nullif": "NULL_IF", "ifnull": "DEFAULT", "trim_type": "TRIM_TYPE",
    }))]
    fields: Vec<Part>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Part {
    #[serde(rename = ".")]
    field: ReadField,
    /// The field takes the first part that starts with this text. Parts go by position if the first field has none.
    id: String,
    /// The text that marks the part is removed from it.
    idrem: bool,
}

impl Declared for FieldSplitter {
    const ABOUT: About = About::new("FieldSplitter", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Text).spellings(&[("fields/field/trim_type", "trimtype")]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops([&self.splitfield]);
        for part in &self.fields {
            flow.adds(&part.field.options.name, [&self.splitfield]);
        }
    }
}

struct Splitter {
    delimiter: String,
    enclosure: String,
    removes_enclosure: bool,
    parts: Vec<(Part, CellReader)>,
}

impl MapStep for FieldSplitter {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let source = text::string_index(input, &self.splitfield)?;
        let splitter = self.splitter(cx)?;
        let trim = input[source].trim;
        let mut layout = input.clone();
        layout.edit().remove(source);
        for (part, place) in self.fields.iter().zip(source..) {
            let field = part.field.options.field().renamed(layout.free_name(&part.field.options.name));
            layout.edit().insert(place, field);
        }
        Ok(Map::new(&layout.clone(), move |batch| {
            let mut columns = batch.columns().to_vec();
            columns.splice(source..=source, splitter.columns(batch.column(source), trim)?);
            Ok(Batch::new(layout.clone(), columns, batch.len()))
        }))
    }
}

impl FieldSplitter {
    fn splitter(&self, cx: &Context) -> Result<Splitter> {
        let part = |part: &Part| Ok((part.clone(), part.field.reader(&part.field.options.field(), cx.conventions())?));
        Ok(Splitter {
            delimiter: cx.resolve(&self.delimiter),
            enclosure: cx.resolve(&self.enclosure),
            removes_enclosure: cx.variables().is_on("KETTLE_SPLIT_FIELDS_REMOVE_ENCLOSURE"),
            parts: self.fields.iter().map(part).collect::<Result<_>>()?,
        })
    }
}

impl Splitter {
    fn columns(&self, texts: &Column, trim: Trim) -> Result<Vec<Column>> {
        let builder = |(part, _): &(Part, _)| ColumnBuilder::new(part.field.options.kind, texts.len());
        let mut builders: Vec<_> = self.parts.iter().map(builder).collect();
        let mut pieces = Vec::new();
        for (row, text) in text::strings(texts).iter().enumerate() {
            self.split(trim.apply(text.unwrap_or_default()), &mut pieces);
            for (place, ((_, reader), builder)) in self.parts.iter().zip(&mut builders).enumerate() {
                let piece = self.piece(place, &pieces).filter(|piece| !piece.is_empty());
                reader.append(piece, builder).map_err(|error| Error::from(error).at_row(row))?;
            }
        }
        Ok(builders.iter_mut().map(ColumnBuilder::finish).collect())
    }

    fn split<'a>(&self, text: &'a str, pieces: &mut Vec<Cow<'a, str>>) {
        pieces.clear();
        let mut start = 0;
        let mut scanned = 0;
        let mut is_enclosed = false;
        for (at, _) in text.match_indices(&self.delimiter).filter(|_| !self.delimiter.is_empty()) {
            is_enclosed ^= !self.enclosure.is_empty() && text[scanned..at].matches(&self.enclosure).count() % 2 == 1;
            scanned = at + self.delimiter.len();
            if !is_enclosed {
                pieces.push(self.opened(&text[start..at]));
                start = scanned;
            }
        }
        pieces.push(self.opened(&text[start..]));
    }

    fn opened<'a>(&self, piece: &'a str) -> Cow<'a, str> {
        let without = || {
            let (before, rest) = piece.split_once(&self.enclosure)?;
            rest.rsplit_once(&self.enclosure).map(|(inside, after)| [before, inside, after].concat())
        };
        self.removes_enclosure.then(without).flatten().map_or(piece.into(), Into::into)
    }

    fn piece<'a>(&self, place: usize, pieces: &'a [Cow<str>]) -> Option<&'a str> {
        if self.parts[0].0.id.is_empty() {
            return pieces.get(place).map(AsRef::as_ref);
        }
        let Part { id, idrem, .. } = &self.parts[place].0;
        pieces.iter().find(|piece| piece.starts_with(id)).map(|piece| &piece[if *idrem { id.len() } else { 0 }..])
    }
}
