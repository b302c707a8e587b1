use samovar_operators::typed_value;
use samovar_runtime::{Role, prelude::*};

/// Replaces nulls by a value: in some fields, in the fields of some types, or in all.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct IfNull {
    /// The value for all fields.
    #[schemars(extend("inject" = "REPLACE_ALL_BY_VALUE", "control" = Control::Field))]
    replace_all_by_value: String,
    /// The format that reads it as a date.
    #[schemars(extend("inject" = "REPLACE_ALL_MASK"))]
    replace_all_mask: String,
    /// All Strings get an empty string.
    #[schemars(extend("inject" = "SET_EMPTY_STRING_ALL"))]
    set_empty_string_all: bool,
    /// Only the listed fields change.
    #[schemars(extend("inject" = "SELECT_FIELDS"))]
    select_fields: bool,
    /// The fields that change.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "FIELD_NAME", "value": "REPLACE_VALUE", "mask": "REPLACE_MASK", "set_empty_string": "SET_EMPTY_STRING",
    }))]
    fields: Vec<Replacement>,
    /// Only the fields of the listed types change.
    #[schemars(extend("inject" = "SELECT_VALUES_TYPE"))]
    select_values_type: bool,
    /// The types whose fields change.
    #[serde(rename = "valuetypes/valuetype")]
    #[schemars(extend("inject" = {
        "name": "TYPE_NAME", "value": "TYPE_REPLACE_VALUE", "mask": "TYPE_REPLACE_MASK",
        "set_empty_string": "SET_TYPE_EMPTY_STRING",
    }))]
    types: Vec<Replacement>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Replacement {
    /// The field or type.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// The value.
    #[schemars(extend("control" = Control::Field))]
    value: String,
    /// The format that reads it; by default the field's.
    #[schemars(extend("control" = Control::Mask))]
    mask: String,
    /// The value is an empty string.
    #[serde(alias = "set_type_empty_string")]
    set_empty_string: bool,
}

impl Declared for IfNull {
    const ABOUT: About = About::new("IfNull", Category::Utility).role(Role::ReplaceNulls);
    const FORM: Form = Form::new()
        .spellings(&[("valuetypes/valuetype/set_empty_string", "set_type_empty_string")])
        .fills(&[Fill::new("fields/field", &["name"])]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for field in self.fields.iter().filter(|_| self.select_fields) {
            flow.replaces(&field.name, [&field.name]);
        }
    }
}

impl MapStep for IfNull {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        // A value that does not fit a field is a fault only for a row that needs it.
        let value = |(index, replacement): (usize, Replacement)| (index, replacement.value(&input[index], cx));
        let values: Vec<_> = self.replacements(input)?.into_iter().map(value).collect();
        let conventions = cx.conventions().clone();
        Ok(Map::emitting(input, move |batch, emit| {
            let mut output = batch.clone();
            let mut rejections = Vec::new();
            for (index, value) in &values {
                let column = output.column(*index).clone();
                let is_null = |row: usize| conventions.is_null(&column.get(row));
                match value {
                    _ if !(0..batch.len()).any(is_null) => {}
                    Ok(value) => {
                        let values =
                            column.values().map(|own| if conventions.is_null(&own) { value.borrowed() } else { own });
                        output = output.replaced(*index, Column::from_values(column.kind(), values));
                    }
                    Err(error) => {
                        let rows = (0..batch.len()).filter(|row| is_null(*row));
                        rejections.extend(rows.map(|row| Rejection::new(row, "IFNULL001", error)));
                    }
                }
            }
            emit.push_rest(&batch, output, rejections);
            Ok(())
        }))
    }
}

impl IfNull {
    fn replacements(&self, input: &Layout) -> Result<Vec<(usize, Replacement)>> {
        if self.select_fields {
            return self.fields.iter().map(|field| Ok((input.index(&field.name)?, field.clone()))).collect();
        }
        let listed_for = |kind: Type| self.types.iter().rfind(|listed| listed.name == kind.name());
        let by_type = |field: &Field| listed_for(field.kettles_kind()).or_else(|| listed_for(field.kind)).cloned();
        let for_all = |field: &Field| Replacement {
            name: String::new(),
            value: self.replace_all_by_value.clone(),
            mask: if field.kind.is_temporal() { self.replace_all_mask.clone() } else { String::new() },
            set_empty_string: self.set_empty_string_all && !field.kind.is_temporal(),
        };
        let chosen = |field| if self.select_values_type { by_type(field) } else { Some(for_all(field)) };
        Ok(input.iter().enumerate().filter_map(|(index, field)| Some((index, chosen(field)?))).collect())
    }
}

impl Replacement {
    fn value(&self, field: &Field, cx: &Context) -> Result<Value<'static>> {
        match field.kind.or(Type::String) {
            Type::String if self.set_empty_string => Ok("".into()),
            _ if self.set_empty_string => Ok(Value::Null),
            _ => typed_value(&cx.resolve(&self.value), field, &cx.resolve(&self.mask), cx.conventions()),
        }
    }
}
