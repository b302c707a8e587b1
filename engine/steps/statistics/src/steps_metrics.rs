use samovar_runtime::{StepProgress, prelude::*};

/// Waits for other steps to finish, and gives a row of counters for each. A field without a name is left out.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct StepsMetrics {
    #[serde(rename = "steps/step")]
    steps: Vec<Watched>,
    /// The field for the step's name.
    #[schemars(extend("control" = Control::Field))]
    stepnamefield: String,
    /// The field for its type.
    #[schemars(extend("control" = Control::Field))]
    stepidfield: String,
    /// The field for the rows that it took from a file or database.
    #[schemars(extend("control" = Control::Field))]
    steplinesinputfield: String,
    /// The field for the rows that it put in a file or database.
    #[schemars(extend("control" = Control::Field))]
    steplinesoutputfield: String,
    /// The field for the rows that it read from other steps.
    #[schemars(extend("control" = Control::Field))]
    steplinesreadfield: String,
    /// The field for the rows that it updated.
    #[schemars(extend("control" = Control::Field))]
    steplinesupdatedfield: String,
    /// The field for the rows that it wrote to other steps.
    #[schemars(extend("control" = Control::Field))]
    steplineswrittentfield: String,
    /// The field for the rows that it rejected.
    #[schemars(extend("control" = Control::Field))]
    steplineserrorsfield: String,
    /// The field for the time that it ran, in milliseconds.
    #[schemars(extend("control" = Control::Field))]
    stepsecondsfield: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Watched {
    /// The step's name.
    #[schemars(extend("control" = Control::Step))]
    name: String,
    /// Which of its copies, from 0.
    #[serde(rename = "copyNr")]
    copy: usize,
    /// It is an error if that copy does not run.
    #[serde(rename = "stepRequired")]
    required: bool,
}

impl Declared for StepsMetrics {
    const ABOUT: About = About::new("StepsMetrics", Category::Statistics);
    const WAITS_FOR_STEPS: bool = true;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::WatchesSteps
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.drops_all();
        flow.creates([
            &self.stepnamefield,
            &self.stepidfield,
            &self.steplinesinputfield,
            &self.steplinesoutputfield,
            &self.steplinesreadfield,
            &self.steplinesupdatedfield,
            &self.steplineswrittentfield,
            &self.steplineserrorsfield,
            &self.stepsecondsfield,
        ]);
    }
}

impl TaskStep for StepsMetrics {
    fn plan<'a>(&'a self, cx: &'a Context, _: &Layout) -> Result<Task<'a>> {
        if self.steps.is_empty() {
            return Err(Error::new("no step to watch is listed"));
        }
        let names = self.field_names().map(|name| cx.resolve(name));
        let field = |(index, name): (usize, &String)| match index {
            0 => Field::new(name, Type::String),
            1 => Field::new(name, Type::String).with_size(10, 0),
            _ => Field::new(name, Type::Integer).with_size(10, 0),
        };
        let layout = Layout::default().with(names.iter().enumerate().map(field).filter(|field| !field.name.is_empty()));
        Ok(Task::new(&layout, move |io| {
            while io.read()?.is_some() {}
            for watched in &self.steps {
                let find = || {
                    cx.execution()
                        .steps()
                        .into_iter()
                        .find(|step| step.name == watched.name && step.copy == watched.copy)
                };
                if watched.required || find().is_some() {
                    io.input.wait_for_step(&watched.name, watched.copy)?;
                }
                if let Some(step) = find() {
                    let named = metrics(step, cx).into_iter().zip(&names).filter(|(_, name)| !name.is_empty());
                    io.push_row(named.map(|(value, _)| value))?;
                }
            }
            Ok(())
        }))
    }
}

impl StepsMetrics {
    fn field_names(&self) -> [&str; 9] {
        [
            &self.stepnamefield,
            &self.stepidfield,
            &self.steplinesinputfield,
            &self.steplinesoutputfield,
            &self.steplinesreadfield,
            &self.steplinesupdatedfield,
            &self.steplineswrittentfield,
            &self.steplineserrorsfield,
            &self.stepsecondsfield,
        ]
    }
}

fn metrics(step: StepProgress, cx: &Context) -> Vec<Value<'static>> {
    let graph = cx.execution().document().transformation();
    let kind = graph.find(&step.name).map(|index| graph.steps[index].kind.to_owned());
    let counts = step.counts;
    let millis = step.ended_ms.map(|ended| ended - step.started_ms);
    let counts = [counts.input, counts.output, counts.read, counts.updated, counts.written, counts.rejected];
    [step.name.into(), kind.into()]
        .into_iter()
        .chain(counts.map(|count| (count as i64).into()))
        .chain([millis.into()])
        .collect()
}
