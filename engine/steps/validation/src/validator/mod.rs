mod rule;

use samovar_runtime::prelude::*;

use self::rule::Rule;

/// Rejects the rows that break its rules.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Validator {
    /// A row is rejected for each rule that it breaks, and not only for the first.
    #[schemars(extend("inject" = "VALIDATE_ALL"))]
    validate_all: bool,
    /// All the faults of a row are given in one rejected row.
    #[schemars(extend("inject" = "CONCATENATE_ERRORS"))]
    concat_errors: bool,
    /// What stands between them.
    #[schemars(extend("inject" = "CONCATENATION_SEPARATOR"))]
    concat_separator: String,
    /// The rules.
    #[serde(rename = "validator_field")]
    #[schemars(extend("inject" = {
        "validation_name": "NAME", "name": "FIELD_NAME", "max_length": "MAX_LENGTH", "min_length": "MIN_LENGTH",
        "null_allowed": "NULL_ALLOWED", "only_null_allowed": "ONLY_NULL_ALLOWED",
        "only_numeric_allowed": "ONLY_NUMERIC_ALLOWED", "data_type": "DATA_TYPE",
        "data_type_verified": "DATA_TYPE_VERIFIED", "conversion_mask": "CONVERSION_MASK",
        "decimal_symbol": "DECIMAL_SYMBOL", "grouping_symbol": "GROUPING_SYMBOL", "min_value": "MIN_VALUE",
        "max_value": "MAX_VALUE", "is_sourcing_values": "SOURCING_VALUES", "sourcing_step": "SOURCING_STEP_NAME",
        "sourcing_field": "SOURCING_FIELD", "start_string": "START_STRING", "end_string": "END_STRING",
        "start_string_not_allowed": "START_STRING_NOT_ALLOWED", "end_string_not_allowed": "END_STRING_NOT_ALLOWED",
        "regular_expression": "REGULAR_EXPRESSION_EXPECTED", "error_code": "ERROR_CODE",
        "regular_expression_not_allowed": "REGULAR_EXPRESSION_NOT_ALLOWED", "error_description": "ERROR_CODE_DESCRIPTION",
    }))]
    validations: Vec<Validation>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Validation {
    /// What messages call the rule.
    #[schemars(extend("control" = Control::Field))]
    validation_name: String,
    /// The field.
    #[schemars(extend("control" = Control::Field))]
    name: String,
    /// The code of a rejected row, in place of Kettle's.
    error_code: String,
    /// The description of a rejected row.
    error_description: String,
    /// Null passes, whatever the other options say.
    null_allowed: bool,
    /// Only null passes.
    only_null_allowed: bool,
    /// The field must have the rule's type.
    data_type_verified: bool,
    /// The type of the values that are written here; by default the field's.
    data_type: Type,
    /// The format of the values that are written in the rule.
    #[schemars(extend("control" = Control::Mask))]
    conversion_mask: String,
    /// The decimal separator in the rule's format.
    decimal_symbol: String,
    /// The thousands separator in the rule's format.
    grouping_symbol: String,
    /// The fewest characters.
    min_length: String,
    /// The most characters.
    max_length: String,
    /// The least value.
    #[schemars(extend("control" = Control::Field))]
    min_value: String,
    /// The greatest value.
    #[schemars(extend("control" = Control::Field))]
    max_value: String,
    /// The only values that pass.
    #[serde(rename = "allowed_value/value")]
    #[schemars(extend("control" = Control::Field))]
    allowed: Vec<String>,
    /// The allowed values come from another step.
    is_sourcing_values: bool,
    /// The step that gives the allowed values.
    #[schemars(extend("control" = Control::Step))]
    sourcing_step: String,
    /// The field of the other step that has the allowed values.
    #[schemars(extend("control" = Control::Field))]
    sourcing_field: String,
    /// A text must have only digits.
    only_numeric_allowed: bool,
    /// What it must start with.
    start_string: String,
    /// What it must end with.
    end_string: String,
    /// What it must not start with.
    start_string_not_allowed: String,
    /// What it must not end with.
    end_string_not_allowed: String,
    /// A Java regular expression that must match all of it.
    regular_expression: String,
    /// A Java regular expression that must not match all of the text.
    regular_expression_not_allowed: String,
}

impl Declared for Validator {
    const ABOUT: About = About::new("Validator", Category::Validation);
    const KEY_USE: KeyUse = KeyUse::LooksUp;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Lookup
    }

    fn trace(&self, flow: &mut Dataflow) {
        for validation in &self.validations {
            flow.uses([&validation.name]);
            flow.uses_in(
                &validation.sourcing_step,
                validation.is_sourcing_values.then_some(&validation.sourcing_field),
            );
        }
    }

    fn streams(&self) -> Vec<&str> {
        let sourcing = self.validations.iter().filter(|validation| validation.is_sourcing_values);
        sourcing.map(|validation| validation.sourcing_step.as_str()).collect()
    }
}

impl TaskStep for Validator {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        input.indexes(self.validations.iter().map(|validation| &validation.name))?;
        let input = input.clone();
        Ok(Task::new(&input.clone(), move |io| {
            let sources = self.read_sources(cx, io)?;
            let rules = self.validations.iter().map(|validation| Rule::new(validation, &input, &sources, cx));
            let rules = rules.collect::<Result<Vec<_>>>()?;
            let most = if self.validate_all { usize::MAX } else { 1 };
            let separator = self.concat_errors.then(|| self.concat_separator.clone());
            io.map_rest(&Map::emitting(&input, move |batch, emit| {
                let mut rejections = Vec::new();
                let mut is_valid = Vec::new();
                for row in batch.rows() {
                    let mut faults = Vec::new();
                    for rule in &rules {
                        rule.check(row, most, &mut faults).map_err(|error| error.at_row(row.index))?;
                    }
                    is_valid.push(faults.is_empty());
                    rejections.extend(
                        separator
                            .as_deref()
                            .and_then(|separator| joined(&faults, separator))
                            .map_or(faults, |one| vec![one]),
                    );
                }
                emit.push(batch.filter_by(|row| is_valid[row]));
                emit.reject(&batch, rejections);
                Ok(())
            }))
        }))
    }
}

impl Validator {
    fn read_sources(&self, cx: &Context, io: &mut Io) -> Result<Vec<(&str, Batch)>> {
        let mut sources = Vec::new();
        for step in std::collections::BTreeSet::from_iter(self.streams()) {
            let stream = cx.stream(step)?;
            let mut batches = vec![Batch::nulls(stream.layout(), 0)];
            while let Some(batch) = io.read_from(&stream)? {
                batches.push(batch);
            }
            sources.push((step, Batch::concat(&batches)));
        }
        Ok(sources)
    }
}

fn joined(faults: &[Rejection], separator: &str) -> Option<Rejection> {
    let join = |part: fn(&Rejection) -> &str| faults.iter().map(part).collect::<Vec<_>>().join(separator);
    let rejection = Rejection::new(faults.first()?.row, &join(|fault| &fault.code), join(|fault| &fault.description));
    Some(Rejection { errors: faults.len() as i64, ..rejection.in_field(&join(|fault| &fault.fields)) })
}
