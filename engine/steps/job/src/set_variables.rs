use samovar_runtime::{
    Variables,
    document::Kind,
    preflight::{Assignment, Hints},
    prelude::*,
    values::java_double_text,
};

/// Sets variables from the fields of one row, for the job entries that come after this transformation.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct SetVariables {
    #[serde(rename = "fields/field")]
    variables: Vec<Variable>,
    /// Numbers and dates are written with their fields' formats.
    #[schemars(extend("start" = "Y"))]
    use_formatting: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Variable {
    /// The field with the value.
    #[schemars(extend("control" = Control::Field))]
    field_name: String,
    /// The variable to set.
    #[schemars(extend("control" = Control::Field))]
    variable_name: String,
    /// How far up it is set. `JVM` is the whole run, and no other run.
    variable_type: Reach,
    /// The variable's value when no row arrives.
    #[schemars(extend("control" = Control::Field))]
    default_value: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Reach {
    #[default]
    Jvm,
    ParentJob,
    GpJob,
    RootJob,
}

impl Declared for SetVariables {
    const ABOUT: About = About::new("SetVariable", Category::Job);
    const FORM: Form = Form::new().icon(Icon::Variable);

    fn effects(&self) -> Vec<Effect> {
        vec![Effect::Variables]
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::PART_OF_THE_RUN
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses(self.variables.iter().map(|variable| &variable.field_name));
    }

    fn hints(&self) -> Hints {
        let names = self.variables.iter().map(|variable| variable.variable_name.clone());
        Hints { assignments: names.map(Assignment::Computed).collect(), ..Hints::default() }
    }
}

impl TaskStep for SetVariables {
    fn plan<'a>(&'a self, cx: &'a Context, input: &Layout) -> Result<Task<'a>> {
        Ok(Task::new(input, move |io| {
            let Some(batch) = io.read()? else {
                let mut with_default = self.variables.iter().filter(|variable| !variable.default_value.is_empty());
                return with_default.try_for_each(|variable| variable.set(&cx.resolve(&variable.default_value), cx));
            };
            for variable in &self.variables {
                variable.set(&self.text(batch.row(0), &variable.field_name, cx)?, cx)?;
            }
            if batch.len() > 1 || io.read()?.is_some() {
                return Err(
                    Error::new("variables can be set from only one row, and a second has arrived").at_row_number(2)
                );
            }
            io.push(batch)
        }))
    }
}

impl SetVariables {
    fn text(&self, row: Row, name: &str, cx: &Context) -> Result<String> {
        let index = row.batch.layout().index(name)?;
        let field = &row.batch.layout()[index];
        let plain = Field::new(name, field.kind).with_mask("yyyy/MM/dd HH:mm:ss.SSS");
        Ok(match (row.get(index), self.use_formatting) {
            (Value::Integer(number), false) => number.to_string(),
            (Value::Number(number), false) => java_double_text(number),
            (date @ Value::Date(_), false) => Formatter::new(&plain, cx.conventions())?.text(&date).unwrap_or_default(),
            (value, _) => Formatter::new(field, cx.conventions())?.text(&value).unwrap_or_default(),
        })
    }
}

impl Variable {
    fn set(&self, value: &str, cx: &Context) -> Result<()> {
        let name = &self.variable_name;
        if name.is_empty() {
            return Err(Error::new(format_args!("the variable for the field [{}] has no name", self.field_name)));
        }
        let needed = match self.variable_type {
            Reach::ParentJob => Some(1),
            Reach::GpJob => Some(2),
            Reach::Jvm | Reach::RootJob => None,
        };
        let jobs: Vec<_> = match self.variable_type {
            Reach::Jvm => cx.execution().jobs().collect(),
            _ => cx.execution().parent_jobs().take(needed.unwrap_or(usize::MAX)).collect(),
        };
        let transformations = cx.execution().lineage().take_while(|run| run.document().kind() == Kind::Transformation);
        for run in transformations.chain(jobs.iter().copied()) {
            run.variables().set(name, value);
        }
        // The jobs that are there have the value all the same, for the entries that run after the failure.
        if needed.is_some_and(|needed| jobs.len() < needed) {
            return Err(Error::new(format_args!("cannot set [{name}]: the job that it is meant for is not there")));
        }
        cx.log().basic(format_args!("Set variable {name} to value [{}]", Variables::shown(name, value)));
        Ok(())
    }
}
