//! What the steps that run another document share: naming it, its parameters, and rows into and out of it.

mod executor;
mod groups;
mod results;

use std::thread;

pub use executor::Executor;
pub use groups::Groups;
pub use samovar_operators::called::{adopt, failure};
use samovar_runtime::{
    Feed, Input, Reference, Request, Source, Specification, document::Kind, preflight::Hints, prelude::*,
};

/// Which transformation or job a step runs.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Called {
    /// Whether the called document is named by its file, its name or its id.
    #[schemars(extend("inject" = "TRANS_SEPECIFICATION_METHOD"))]
    specification_method: Specification,
    /// The called document's file. It may hold variables.
    #[schemars(extend("inject" = "FILE_NAME", "control" = Control::File))]
    filename: String,
    /// The called document's folder in the repository.
    #[schemars(extend("inject" = "DIRECTORY_PATH"))]
    directory_path: String,
    /// The called document's name in the repository; `job_name` for a job.
    #[serde(alias = "job_name")]
    #[schemars(extend("inject" = "TRANS_NAME"))]
    trans_name: String,
    /// The called document's id in Kettle's repository; `job_object_id` for a job.
    #[serde(alias = "job_object_id")]
    trans_object_id: String,
}

impl Called {
    pub fn reference(&self, kind: Kind) -> Reference {
        let Self { specification_method, filename, directory_path, trans_name, trans_object_id } = self;
        specification_method.reference(kind, filename, directory_path, trans_name, trans_object_id)
    }

    pub fn load(&self, kind: Kind, cx: &Context) -> Result<Source> {
        let source = cx.load(&self.reference(kind))?;
        if source.document.kind() != kind {
            return Err(Error::new(format_args!("{} is no .{} file", source.file.display(), kind.extension())));
        }
        Ok(source)
    }
}

/// Values for a called document.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Parameters {
    #[serde(rename = "variablemapping", alias = "parameter")]
    listed: Vec<Parameter>,
    /// A parameter that is not listed takes the value of this transformation's variable. On by default.
    #[serde(alias = "pass_all_parameters")]
    inherit_all_vars: OnByDefault,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Parameter {
    /// The parameter or variable to set.
    #[serde(alias = "name")]
    variable: String,
    /// In an executor, the field that gives its value.
    #[schemars(extend("control" = Control::Field))]
    field: String,
    /// The value when there is no field, or it is null. It may hold variables.
    #[serde(alias = "value")]
    input: String,
}

impl Parameters {
    pub fn hints(&self) -> Hints {
        let value = |listed: &Parameter| listed.field.is_empty().then(|| listed.input.clone());
        let passed = self.listed.iter().map(|listed| (listed.variable.clone(), value(listed)));
        Hints { passed: passed.collect(), passes_only_listed: !self.inherit_all_vars.is_on(), ..Hints::default() }
    }

    /// A request for `source` with these values, some of which come from `row`.
    pub fn request(&self, source: &Source, row: Option<Row>, cx: &Context) -> Result<Request> {
        let mut request = cx.request(source.clone());
        for declared in source.document.parameters().iter().filter(|_| self.inherit_all_vars.is_on()) {
            request.parameters.extend(cx.variables().get(declared.name).map(|value| (declared.name.to_owned(), value)));
        }
        for parameter in self.listed.iter().filter(|parameter| !parameter.variable.is_empty()) {
            let value = parameter.value(row, cx)?;
            request.variables.set(&parameter.variable, &value);
            request.parameters.insert(parameter.variable.clone(), value);
        }
        Ok(request)
    }

    /// The fields that give values.
    pub fn fields(&self) -> impl Iterator<Item = &String> {
        self.listed.iter().map(|parameter| &parameter.field)
    }
}

impl Parameter {
    fn value(&self, row: Option<Row>, cx: &Context) -> Result<String> {
        let mut value = None;
        if let Some(row) = row.filter(|_| !self.field.is_empty()) {
            match row.batch.layout().index(&self.field) {
                Ok(index) => {
                    value = Formatter::new(&row.batch.layout()[index], cx.conventions())?.text(&row.get(index))
                }
                Err(missing) => {
                    let error = Error::from(missing).context(format_args!("the parameter [{}]", self.variable));
                    cx.refuse(&departures::MISSING_PARAMETER_FIELD, error)?;
                }
            }
        }
        Ok(value.unwrap_or_else(|| cx.resolve(&self.input)))
    }
}

/// A stream on its way into a step of a called transformation.
pub struct Supply {
    pub stream: Stream,
    pub step: String,
    /// The stream's fields under their names inside.
    pub layout: Result<Layout>,
}

impl Supply {
    pub fn plain(stream: &Stream, step: &str) -> Self {
        Self { stream: stream.clone(), step: step.to_owned(), layout: Ok(stream.layout().clone()) }
    }

    fn pump(&self, input: &Input, feed: &Feed) -> Result<()> {
        for layout in self.layout.iter().filter(|layout| !layout.is_empty()) {
            feed.announce(layout);
        }
        while let Some(batch) = input.next_from(&self.stream)? {
            // As everywhere, a missing field is a fault only when a row comes.
            feed.send(batch.relabelled(self.layout.as_ref().map_err(Error::clone)?))?;
        }
        feed.close();
        Ok(())
    }
}

/// Runs a transformation while each supply flows into it on a thread of its own. Its failure is the step's.
pub fn run_supplied(mut request: Request, supplies: &[Supply], input: &Input, cx: &Context) -> Result<()> {
    let feeds: Vec<Feed> = supplies.iter().map(|_| Feed::new(cx)).collect();
    request.feeds = supplies.iter().map(|supply| supply.step.clone()).zip(feeds.iter().cloned()).collect();
    let source = request.source.clone();
    let run = cx.start(request);
    // Stopping the whole transformation is what ends the other threads' waits.
    let stop_on_fault = |result: Result<()>| result.inspect_err(|_| cx.stop().stop());
    thread::scope(|scope| {
        let pump = |(supply, feed): (&'_ Supply, &'_ Feed)| stop_on_fault(supply.pump(input, feed));
        let pumps: Vec<_> = supplies.iter().zip(&feeds).map(|pair| scope.spawn(move || pump(pair))).collect();
        let ended = stop_on_fault(adopt(run.wait(), &source, cx));
        let pumped = pumps.into_iter().map(|pump| pump.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        pumped.chain([ended]).filter_map(Result::err).min_by_key(Error::is_stopped).map_or(Ok(()), Err)
    })
}
