use samovar_runtime::{Origin, prelude::*};

use crate::select_values::refuse_repeats;

/// Gives fields the values of others of the same type, one after the other.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetValueField {
    /// The fields.
    #[serde(rename = "fields/field")]
    fields: Vec<Assignment>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Assignment {
    /// The field that changes.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    name: String,
    /// The field whose value it gets.
    #[schemars(extend("inject" = "REPLACE_BY_FIELD_VALUE", "control" = Control::Field))]
    replaceby: String,
}

impl Declared for SetValueField {
    const ABOUT: About = About::new("SetValueField", Category::Transform);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in &self.fields {
            flow.uses([&field.name]);
            flow.replaces_from(&field.name, vec![Origin::Latest(field.replaceby.clone())]);
        }
    }
}

impl MapStep for SetValueField {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        refuse_repeats("set", self.fields.iter().map(|field| &field.name))?;
        let pairs = self.fields.iter().map(|field| field.places(cx, input)).collect::<Result<Vec<_>>>()?;
        let mut layout = input.clone();
        let mut assignments = Vec::new();
        for (to, from) in pairs {
            // Of a Date and a Timestamp that stands for one, the field becomes the Timestamp.
            if layout[to].kind == Type::Date && layout[from].kind == Type::Timestamp {
                layout.edit()[to] = layout[from].renamed(&layout[to].name);
            }
            let is_same_type = layout[to].kind.or(Type::String) == layout[from].kind.or(Type::String);
            let converter = (!is_same_type).then(|| Converter::new(&layout[from], &layout[to], cx.conventions()));
            assignments.push((to, from, converter.transpose()?));
        }
        Ok(Map::new(&layout.clone(), move |batch| {
            let mut columns = batch.columns().to_vec();
            for (to, from, converter) in &assignments {
                columns[*to] = match converter {
                    Some(converter) => converter.whole_column(&columns[*from])?,
                    None => columns[*from].clone(),
                };
            }
            Ok(Batch::new(layout.clone(), columns, batch.len()))
        }))
    }
}

impl Assignment {
    fn places(&self, cx: &Context, input: &Layout) -> Result<(usize, usize)> {
        let places = (input.index(&cx.resolve(&self.name))?, input.index(&cx.resolve(&self.replaceby))?);
        let to = &input[places.0];
        let from = &input[places.1];
        if to.kind != from.kind && to.kettles_kind() != from.kettles_kind() {
            return Err(Error::new(format_args!(
                "[{}] is of type {} and cannot take [{}], of type {}; convert one of them first",
                to.name, to.kind, from.name, from.kind
            )));
        }
        Ok(places)
    }
}
