use samovar_runtime::{
    Variables, parse_properties,
    preflight::{Assignment, Hints},
    prelude::*,
};

use crate::shared;

/// Sets variables for the entries that follow, from a properties file and then from a list.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetVariables {
    /// Variables in names and values are replaced first.
    #[schemars(extend("start" = "Y"))]
    replacevars: bool,
    /// A properties file, in UTF-8.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// How far up the file's variables are set.
    file_variable_type: Reach,
    #[serde(rename = "fields/field")]
    variables: Vec<Variable>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Variable {
    /// The variable to set.
    variable_name: String,
    /// The variable's value; an empty one unsets it.
    variable_value: String,
    /// How far up it is set. `JVM` is the whole run, and no other run.
    variable_type: Reach,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Reach {
    #[default]
    Jvm,
    CurrentJob,
    ParentJob,
    RootJob,
}

impl Declared for SetVariables {
    const ABOUT: About = About::new("SET_VARIABLES", Category::General);
    const FORM: Form = Form::new().icon(Icon::Variable);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Variables]
    }

    fn hints(&self) -> Hints {
        let mut assignments = Vec::new();
        if !self.filename.is_empty() {
            let is_local = matches!(self.file_variable_type, Reach::CurrentJob);
            assignments.push(Assignment::PropertiesFile { name: self.filename.clone(), is_local });
        }
        assignments.extend(self.variables.iter().map(|variable| Assignment::Value {
            name: variable.variable_name.clone(),
            value: variable.variable_value.clone(),
            is_local: matches!(variable.variable_type, Reach::CurrentJob),
        }));
        Hints { assignments, ..Hints::default() }
    }
}

impl Entry for SetVariables {
    fn run(&self, cx: &EntryContext, _: &mut Outcome) -> Result<bool> {
        for (name, value) in self.read_file(cx)? {
            self.set(cx, &name, Some(&value), self.file_variable_type)?;
        }
        for Variable { variable_name, variable_value, variable_type } in &self.variables {
            self.set(
                cx,
                variable_name,
                Some(variable_value.as_str()).filter(|value| !value.is_empty()),
                *variable_type,
            )?;
        }
        Ok(true)
    }
}

impl SetVariables {
    fn read_file(&self, cx: &EntryContext) -> Result<Vec<(String, String)>> {
        if cx.resolve(&self.filename).is_empty() {
            return Ok(Vec::new());
        }
        let path = shared::input_path(cx, &self.filename)?;
        let reading = || format!("cannot read {}", path.display());
        let bytes = std::fs::read(&path).or_explain(reading)?;
        let properties = parse_properties(String::from_utf8_lossy(&bytes).as_bytes()).or_explain(reading)?;
        // The bytes themselves can fail only where a name or a value is not UTF-8. A comment may be in any encoding.
        if let Err(error) = parse_properties(&bytes) {
            cx.refuse(&departures::UNDECODABLE_BYTES, error.context(reading()))?;
        }
        Ok(properties)
    }

    fn set(&self, cx: &EntryContext, name: &str, value: Option<&str>, reach: Reach) -> Result<()> {
        let replaced = |text: &str| if self.replacevars { cx.resolve(text) } else { text.to_owned() };
        let name = replaced(name);
        let value = value.map(replaced);
        let jobs: Vec<_> = match reach {
            Reach::CurrentJob => cx.execution().parent_jobs().take(1).collect(),
            Reach::ParentJob => cx.execution().parent_jobs().take(2).collect(),
            Reach::RootJob => cx.execution().parent_jobs().collect(),
            Reach::Jvm => cx.execution().jobs().collect(),
        };
        for variables in jobs.iter().map(|job| job.variables()).chain([cx.variables()]) {
            value.as_ref().map_or_else(|| variables.unset(&name), |value| variables.set(&name, value));
        }
        // This job has the value all the same, for the entries that run after the failure.
        if matches!(reach, Reach::ParentJob) && jobs.len() < 2 {
            return Err(Error::new(format_args!("cannot set [{name}] in the parent job: there is none")));
        }
        cx.log().detailed(format_args!(
            "Set variable {name} to value [{}]",
            Variables::shown(&name, value.as_deref().unwrap_or_default())
        ));
        Ok(())
    }
}
