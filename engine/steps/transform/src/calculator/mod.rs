mod arithmetic;
mod dates;
mod files;
mod function;
mod operation;
mod plan;
mod rounding;
mod shifts;
mod texts;
mod working_type;

use samovar_runtime::{Origin, prelude::*};

use self::{function::Function, plan::Planned};

/// Adds fields that are calculated from others by ready-made functions.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Calculator {
    /// The calculations. Each can use the results of those before it.
    #[serde(rename = "calculation")]
    calculations: Vec<Calculation>,
    /// A function that reads a file fails when there is none.
    #[serde(rename = "failIfNoFile")]
    fail_if_no_file: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Calculation {
    /// The new field.
    #[schemars(extend("inject" = "FIELD_NAME", "control" = Control::Field))]
    field_name: String,
    /// The function. Arithmetic is done in a type that holds the digits of all its fields.
    #[schemars(extend("inject" = "CALC_TYPE"))]
    calc_type: Function,
    /// The first argument.
    #[schemars(extend("inject" = "FIELD_A", "control" = Control::Field))]
    field_a: String,
    /// The second argument.
    #[schemars(extend("inject" = "FIELD_B", "control" = Control::Field))]
    field_b: String,
    /// The third argument.
    #[schemars(extend("inject" = "FIELD_C", "control" = Control::Field))]
    field_c: String,
    /// The type that the result is converted to; by default the function's usual one.
    #[schemars(extend("inject" = "VALUE_TYPE", "start" = "None"))]
    value_type: Type,
    /// The result's length.
    #[schemars(extend("inject" = "VALUE_LENGTH", "start" = "-1"))]
    value_length: Option<i32>,
    /// The result's precision.
    #[schemars(extend("inject" = "VALUE_PRECISION", "start" = "-1"))]
    value_precision: Option<i32>,
    /// The field serves later calculations only, and does not leave the step.
    #[schemars(extend("inject" = "REMOVE"))]
    remove: bool,
    /// The format of that conversion, which stays with the field.
    #[schemars(extend("inject" = "CONVERSION_MASK", "control" = Control::Mask))]
    conversion_mask: String,
    /// The decimal separator in the conversion's format.
    #[schemars(extend("inject" = "DECIMAL_SYMBOL"))]
    decimal_symbol: String,
    /// The thousands separator in the conversion's format.
    #[schemars(extend("inject" = "GROUPING_SYMBOL"))]
    grouping_symbol: String,
    /// The currency sign in the conversion's format.
    #[schemars(extend("inject" = "CURRENCY_SYMBOL"))]
    currency_symbol: String,
}

impl Declared for Calculator {
    const ABOUT: About = About::new("Calculator", Category::Transform);
    const FORM: Form = Form::new().icon(Icon::Calculator).pages(&[Page::new(
        "calculations",
        &[
            "calculation/field_name",
            "calculation/calc_type",
            "calculation/field_a",
            "calculation/field_b",
            "calculation/field_c",
            "calculation/value_type",
        ],
    )]);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn trace(&self, flow: &mut Dataflow) {
        for calculation in &self.calculations {
            let arguments = [&calculation.field_a, &calculation.field_b, &calculation.field_c];
            let from = match calculation.calc_type {
                Function::None | Function::Constant => Vec::new(),
                _ => arguments.map(|name| Origin::Latest(name.clone())).into(),
            };
            flow.adds_from(&calculation.field_name, from);
        }
        flow.drops(
            self.calculations
                .iter()
                .filter(|calculation| calculation.remove)
                .map(|calculation| &calculation.field_name),
        );
    }
}

impl MapStep for Calculator {
    fn plan(&self, cx: &Context, input: &Layout) -> Result<Map> {
        let named = || self.calculations.iter().filter(|calculation| !calculation.field_name.is_empty());
        let all = input.with(named().map(Calculation::result_field));
        let layout = input.with(named().filter(|calculation| !calculation.remove).map(Calculation::result_field));
        let plan = |calculation: &Calculation| {
            let planned = Planned::new(calculation, &all, self.fail_if_no_file, cx);
            planned.or_explain(|| format!("calculating [{}]", calculation.field_name))
        };
        let planned = named().map(plan).collect::<Result<Vec<_>>>()?;
        let kept: Vec<_> = input.iter().map(|_| true).chain(named().map(|calculation| !calculation.remove)).collect();
        Ok(Map::emitting(&layout.clone(), move |batch, emit| {
            let mut columns = batch.columns().to_vec();
            let mut rejections = Vec::new();
            for calculation in &planned {
                columns.push(calculation.apply(&columns, batch.len(), &mut rejections));
            }
            let columns = columns.into_iter().zip(&kept).filter_map(|(column, kept)| kept.then_some(column));
            emit.push_rest(&batch, Batch::new(layout.clone(), columns.collect(), batch.len()), rejections);
            Ok(())
        }))
    }
}

impl Calculation {
    fn result_field(&self) -> Field {
        let field = self.formatted(self.value_type.or(self.calc_type.default_type()));
        field.with_size(self.value_length.unwrap_or(-1), self.value_precision.unwrap_or(-1))
    }

    fn formatted(&self, kind: Type) -> Field {
        Field {
            decimal: self.decimal_symbol.clone(),
            grouping: self.grouping_symbol.clone(),
            currency: self.currency_symbol.clone(),
            ..Field::new(&self.field_name, kind).with_mask(&self.conversion_mask)
        }
    }
}
