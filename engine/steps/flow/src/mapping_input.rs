use samovar_operators::DeclaredField;
use samovar_runtime::prelude::*;

/// Where a Mapping step's rows enter a sub-transformation. Fields that are not listed travel along.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MappingInput {
    /// The fields that the rows must have.
    #[serde(rename = "fields/field")]
    fields: Vec<DeclaredField>,
    /// The listed fields come first, and then the others by name.
    #[serde(rename = "fields/select_unspecified")]
    reorders: bool,
}

impl Declared for MappingInput {
    const ABOUT: About = About::new("MappingInput", Category::Flow);
    const FORM: Form = Form::new().icon(Icon::File);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.has_unknown_fields();
        flow.creates(self.fields.iter().map(|field| &field.name));
    }
}

impl MapStep for MappingInput {
    fn plan(&self, _: &Context, input: &Layout) -> Result<Map> {
        let declared = DeclaredField::layout(&self.fields);
        if input.is_empty() {
            return Ok(Map::new(&declared.clone(), move |batch| Ok(Batch::nulls(&declared, batch.len()))));
        }
        if !self.reorders {
            return Ok(Map::new(input, Ok));
        }
        let mut order = input.indexes(declared.names())?;
        let mut others: Vec<usize> = (0..input.len()).filter(|index| !order.contains(index)).collect();
        others.sort_by_key(|&index| &input[index].name);
        order.extend(others);
        let layout = input.select(&order);
        Ok(Map::new(&layout.clone(), move |batch| Ok(batch.select(&layout, &order))))
    }
}
