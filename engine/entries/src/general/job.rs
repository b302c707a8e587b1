use samovar_runtime::{CallTags, Reference, Role, Specification, document::Kind, preflight::Hints, prelude::*};

use super::call::{Call, FILE_PAGE, PARAMETERS_PAGE};

/// Runs another job. It is true when that ends true.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Job {
    /// Whether the job is named by its file, its name or its id.
    specification_method: Specification,
    /// The job's file. It may hold variables.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The job's folder in the repository.
    directory: String,
    /// The job's name in the repository.
    jobname: String,
    /// The job's id in Kettle's repository.
    job_object_id: String,
    #[serde(rename = ".")]
    call: Call,
}

impl Job {
    fn reference(&self) -> Reference {
        self.specification_method.reference(
            Kind::Job,
            &self.filename,
            &self.directory,
            &self.jobname,
            &self.job_object_id,
        )
    }
}

impl Declared for Job {
    const ABOUT: About = About::new("JOB", Category::General).role(Role::RunJob);
    const FORM: Form = Form::new()
        .icon(Icon::Job)
        .pages(&[
            FILE_PAGE,
            PARAMETERS_PAGE,
            Page::new("by-name", &["specification_method", "directory", "jobname", "job_object_id"]),
        ])
        .start(&[("expand_remote_job", "N")])
        .call(CallTags {
            extension: "kjb",
            file: "filename",
            folder: "directory",
            name: "jobname",
            method: "specification_method",
        });
    const NO_EFFECT: &[&str] = Call::NO_EFFECT;

    fn effects(&self) -> Vec<Effect> {
        self.call.effects()
    }

    fn calls_elsewhere(&self) -> bool {
        self.call.names_a_slave()
    }

    fn departures(&self) -> Vec<Finding> {
        self.call.departures()
    }

    fn calls(&self) -> Vec<Reference> {
        vec![self.reference()]
    }

    fn hints(&self) -> Hints {
        self.call.hints()
    }
}

impl Entry for Job {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        self.call.run(cx, &self.reference(), outcome, |ended| {
            if !ended.success {
                ended.fail(Error::new("the job that it runs ended on an entry that was false"));
            }
        })
    }
}
