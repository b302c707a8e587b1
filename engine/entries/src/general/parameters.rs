//! The values that a Transformation or Job entry gives to the document that it runs.

use samovar_runtime::{
    Request,
    document::{self, Kind},
    prelude::*,
};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Parameters {
    /// Values for its parameters.
    #[serde(rename = "parameter")]
    listed: Vec<Parameter>,
    /// A parameter that is not listed takes this job's value: for a transformation any variable of that name, and for a
    /// job what this job was given. On when not stated.
    #[schemars(extend("start" = "Y"))]
    pub pass_all_parameters: OnByDefault,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Parameter {
    /// The parameter's name in the called document.
    name: String,
    /// The field of the current result row that gives the value.
    stream_name: String,
    /// The value, when no field is named. It may hold variables.
    value: String,
}

impl Parameters {
    /// For an entry that runs only once: the parameters that have a field and no fixed value.
    pub fn unread_fields(&self) -> Vec<Finding> {
        let unread = self.listed.iter().filter(|listed| !listed.field().is_empty() && listed.value.is_empty());
        let finding = |listed: &Parameter| {
            let detail =
                format!("the parameter [{}] names [{}], and the entry runs only once", listed.name, listed.field());
            Finding::new(&departures::MISSING_PARAMETER_FIELD, detail)
        };
        unread.map(finding).collect()
    }

    /// The listed values by name, with none for those that come from a field.
    pub fn passed(&self) -> Vec<(String, Option<String>)> {
        let value = |listed: &Parameter| listed.field().is_empty().then(|| listed.value.clone());
        self.listed.iter().map(|listed| (listed.name.clone(), value(listed))).collect()
    }

    /// Puts the values in `request`. `row` is the current one of a run for every result row.
    pub fn fill(
        &self,
        request: &mut Request,
        row: Option<Row>,
        copies_previous: bool,
        cx: &EntryContext,
    ) -> Result<()> {
        let called = request.source.document.clone();
        let declared = called.parameters();
        // Since Kettle 8, variables become a transformation's parameters, and listed values its variables.
        let shares_variables = called.kind() == Kind::Transformation && !cx.conventions().kettle7;
        for parameter in &declared {
            let listed = self.listed.iter().rfind(|listed| listed.name == parameter.name);
            let field = listed.map_or("", Parameter::field);
            let mut value = listed.map_or(Ok(String::new()), |listed| listed.value(row, shares_variables, cx))?;
            let is_copied = copies_previous && called.kind() == Kind::Job && listed.is_none();
            if value.is_empty() && (is_copied || self.pass_all_parameters.is_on()) {
                let is_from_row = row.is_some() && !field.is_empty();
                value = if shares_variables && !is_from_row {
                    self.job_variable(parameter, cx)
                } else {
                    cx.execution().given_parameter(parameter.name).unwrap_or_default().to_owned()
                };
            }
            if value.is_empty() && row.is_none() {
                refuse_unread_field(parameter.name, field, &request.previous, cx)?;
            }
            request.parameters.insert(parameter.name.to_owned(), value);
        }
        for listed in &self.listed {
            let is_declared = declared.iter().any(|parameter| parameter.name == listed.name);
            if shares_variables && !is_declared && !listed.name.is_empty() {
                listed.set_as_variable(request, row, cx)?;
            }
        }
        Ok(())
    }

    /// The job's value for a transformation's parameter; empty where that keeps its default.
    fn job_variable(&self, parameter: &document::Parameter, cx: &EntryContext) -> String {
        let name = parameter.name;
        let value = cx.variables().get(name).unwrap_or_default();
        let job = cx.execution();
        let is_job_default = job.given_parameter(name).is_none()
            && job.document().parameters().iter().any(|own| own.name == name && own.default == value);
        let has_two_defaults =
            is_job_default && !value.is_empty() && !parameter.default.is_empty() && parameter.default != value;
        // An entry that lists values follows Kettle 7, because 8.1 loses them. There the two differ in this too.
        if has_two_defaults
            && !self.listed.is_empty()
            && cx.accepts(&departures::TWO_DEFAULTS, format_args!("the parameter [{name}]"))
        {
            return String::new();
        }
        value
    }
}

impl Parameter {
    fn field(&self) -> &str {
        self.stream_name.trim()
    }

    /// Without a row, the fixed value stands in for a field only if that `is_fallback`.
    fn value(&self, row: Option<Row>, is_fallback: bool, cx: &EntryContext) -> Result<String> {
        match (self.field(), row) {
            ("", _) => Ok(cx.resolve(&self.value)),
            (field, Some(row)) => cx.text(row, field),
            (_, None) if is_fallback => Ok(cx.resolve(&self.value)),
            (_, None) => Ok(String::new()),
        }
    }

    /// The transformation may not use the name at all, so a field that the row lacks is no fault.
    fn set_as_variable(&self, request: &Request, row: Option<Row>, cx: &EntryContext) -> Result<()> {
        let row = row.filter(|row| row.batch.layout().find(self.field()).is_some());
        let value = self.value(row, true, cx)?;
        if !value.is_empty() || cx.variables().get(&self.name).is_none() {
            request.variables.set(&self.name, value);
        }
        Ok(())
    }
}

/// An entry that runs only once reads no result row, though the rows have the field that a parameter names.
fn refuse_unread_field(parameter: &str, field: &str, previous: &Outcome, cx: &EntryContext) -> Result<()> {
    if field.is_empty() || previous.each_row().next().is_none_or(|row| row.batch.layout().find(field).is_none()) {
        return Ok(());
    }
    let error = Error::new(format_args!("the parameter [{parameter}] names [{field}], and the entry runs only once"));
    cx.refuse(&departures::MISSING_PARAMETER_FIELD, error)
}
