use samovar_operators::{FieldOptions, appending, typed_value};
use samovar_runtime::{Role, prelude::*};

/// Adds fields with the values of variables, or makes one row of them when no hop leads in.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct GetVariables {
    /// The new fields.
    #[serde(rename = "fields/field")]
    #[schemars(extend("inject" = {
        "name": "FIELDNAME", "variable": "VARIABLE", "type": "FIELDTYPE", "format": "FIELDFORMAT",
        "length": "FIELDLENGTH", "precision": "FIELDPRECISION", "currency": "CURRENCY", "decimal": "DECIMAL",
        "group": "GROUP", "trim_type": "TRIMTYPE",
    }))]
    fields: Vec<VariableField>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct VariableField {
    #[serde(rename = ".")]
    options: FieldOptions,
    /// A text with variables, such as `${DAY}`.
    variable: String,
}

impl Declared for GetVariables {
    const ABOUT: About = About::new("GetVariable", Category::Job).role(Role::ReadVariables);
    const FORM: Form = Form::new().icon(Icon::Variable).pages(&[Page::new(
        "variables",
        &[
            "fields/field/name",
            "fields/field/variable",
            "fields/field/type",
            "fields/field/format",
            "fields/field/length",
            "fields/field/precision",
            "fields/field/trim_type",
        ],
    )]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, input: MainInput) -> Distribution {
        if input.is_absent { Distribution::Whole } else { Distribution::RowWise }
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.creates(self.fields.iter().map(|field| &field.options.name));
    }
}

impl TaskStep for GetVariables {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        let texts: Vec<_> = self.fields.iter().map(|field| cx.resolve(&field.variable)).collect();
        let longest = texts.iter().map(|text| text.encode_utf16().count() as i32).max().unwrap_or(-1);
        let sized = |field: Field| Field { length: if field.length < 0 { longest } else { field.length }, ..field };
        let fields: Vec<_> = self.fields.iter().map(|field| sized(field.options.field())).collect();
        let value = |(field, text): (&Field, &String)| match field.kind {
            Type::String if text.is_empty() => Ok((field.kind, "".into())),
            _ => Ok((field.kind, typed_value(text, field, "", cx.conventions())?)),
        };
        let values: Result<Vec<_>> = fields.iter().zip(&texts).map(value).collect();
        Ok(appending(cx, input.with(fields), move |rows| {
            Ok(values
                .as_ref()
                .map_err(Error::clone)?
                .iter()
                .map(|(kind, value)| Column::repeat(*kind, value, rows))
                .collect())
        }))
    }
}
