use samovar_operators::{converted, text::JavaText};
use samovar_runtime::prelude::*;

/// Turns the fields of each row into several rows, one for each type.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Normaliser {
    /// A new field for the type.
    #[schemars(extend("control" = Control::Field))]
    typefield: String,
    /// The fields that become rows. They are removed.
    #[serde(rename = "fields/field")]
    fields: Vec<Source>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Source {
    /// The field.
    #[schemars(extend("inject" = "NAME", "control" = Control::Field))]
    name: String,
    /// The type of the row that gets its value.
    #[schemars(extend("inject" = "VALUE", "control" = Control::Field))]
    value: String,
    /// The new field that gets it, which is made like the first field that goes there.
    #[schemars(extend("inject" = "NORMALISED"))]
    norm: String,
}

impl Declared for Normaliser {
    const ABOUT: About = About::new("Normaliser", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Shuffle).fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops(self.fields.iter().map(|field| &field.name));
        flow.creates([&self.typefield]);
        for target in &self.fields {
            let sources = self.fields.iter().filter(|field| field.norm == target.norm);
            flow.replaces(&target.norm, sources.map(|field| &field.name));
        }
    }
}

/// A new field, and for each type the column that it takes.
struct Norm {
    field: Field,
    sources: Vec<Option<(usize, Conversion)>>,
}

enum Conversion {
    Usual(Converter),
    /// Kettle leaves a number in a String field as it is, and later steps see Java's text of it.
    NumberAsText(JavaText),
}

impl MapStep for Normaliser {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let moved = input.indexes(self.fields.iter().map(|source| &source.name))?;
        let kept: Vec<_> = (0..input.len()).filter(|index| !moved.contains(index)).collect();
        let types: Vec<_> = self.firsts(|source| &source.value).map(|source| source.value.as_str()).collect();
        let norms = self.firsts(|source| &source.norm).map(|first| self.norm(first, &types, input, cx));
        let norms = norms.collect::<Result<Vec<_>>>()?;
        let longest = types.iter().map(|name| name.chars().count() as i32).max().unwrap_or(0);
        let rest = input.select(&kept);
        let label = Field::new(&self.typefield, Type::String).with_size(longest, -1);
        let layout = rest.with([label]).with(norms.iter().map(|norm| norm.field.clone()));
        let types = Column::from_values(Type::String, types);
        Ok(Map::new(&layout.clone(), move |batch| {
            let picks: Vec<_> =
                (0..batch.len()).flat_map(|row| (0..types.len()).map(move |kind| (kind, row))).collect();
            let labels = types.take(&picks.iter().map(|(kind, _)| *kind as u32).collect());
            let values = norms.iter().map(|norm| norm.column(&batch, &picks)).collect::<Result<Vec<_>>>()?;
            let repeated =
                batch.select(&rest, &kept).take(picks.iter().map(|(_, row)| *row as u32).collect::<Vec<_>>());
            Ok(repeated.extended(&layout, [labels].into_iter().chain(values)))
        }))
    }
}

impl Normaliser {
    /// The first line with each key.
    fn firsts(&self, key: fn(&Source) -> &String) -> impl Iterator<Item = &Source> {
        let mut seen = std::collections::HashSet::new();
        self.fields.iter().filter(move |source| seen.insert(key(source)))
    }

    fn norm(&self, first: &Source, types: &[&str], input: &Layout, cx: &Context) -> Result<Norm> {
        let mut field = input.field(&first.name)?.renamed(&first.norm);
        for source in self.fields.iter().filter(|source| source.norm == first.norm) {
            let other = input.field(&source.name)?;
            if cx.conventions().comparison_type(&field, other) != field.kind {
                field = other.renamed(&first.norm);
            }
        }
        let source = |kind: &&str| {
            let source = self.fields.iter().find(|source| source.value == *kind && source.norm == first.norm);
            let Some(index) = source.and_then(|source| input.find(&source.name)) else { return Ok(None) };
            let from = Field { trim: Trim::None, ..input[index].clone() };
            let conversion = if field.kind == Type::String && from.kind.is_numeric() {
                Conversion::NumberAsText(JavaText::new(&from, cx.conventions())?)
            } else {
                Conversion::Usual(Converter::new(&from, &field, cx.conventions())?)
            };
            Ok(Some((index, conversion)))
        };
        Ok(Norm { sources: types.iter().map(source).collect::<Result<_>>()?, field })
    }
}

impl Norm {
    fn column(&self, batch: &Batch, picks: &[(usize, usize)]) -> Result<Column> {
        let column = |source: &Option<(usize, Conversion)>| match source {
            Some((index, Conversion::Usual(converter))) => converted(converter, batch.column(*index)),
            Some((index, Conversion::NumberAsText(text))) => Ok(text.column(batch.column(*index))),
            None => Ok(Column::nulls(self.field.kind, batch.len())),
        };
        let columns = self.sources.iter().map(column).collect::<Result<Vec<_>>>()?;
        Ok(Column::interleave(&columns.iter().collect::<Vec<_>>(), picks))
    }
}
