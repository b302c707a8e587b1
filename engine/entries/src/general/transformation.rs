use samovar_runtime::{CallTags, Reference, Role, Specification, document::Kind, preflight::Hints, prelude::*};

use super::call::{Call, FILE_PAGE, PARAMETERS_PAGE};

/// Runs a transformation. It is true when that ends without errors.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Transformation {
    /// Whether the transformation is named by its file, its name or its id.
    specification_method: Specification,
    /// The transformation's file. It may hold variables.
    #[schemars(extend("control" = Control::File))]
    filename: String,
    /// The transformation's folder in the repository.
    directory: String,
    /// The transformation's name in the repository.
    transname: String,
    /// The transformation's id in Kettle's repository.
    trans_object_id: String,
    /// Empty the result rows first.
    clear_rows: bool,
    /// Empty the result files first.
    clear_files: bool,
    #[serde(rename = ".")]
    call: Call,
}

impl Transformation {
    fn reference(&self) -> Reference {
        self.specification_method.reference(
            Kind::Transformation,
            &self.filename,
            &self.directory,
            &self.transname,
            &self.trans_object_id,
        )
    }
}

impl Declared for Transformation {
    const ABOUT: About = About::new("TRANS", Category::General).role(Role::RunTransformation);
    const FORM: Form = Form::new()
        .icon(Icon::Transformation)
        .pages(&[
            FILE_PAGE,
            PARAMETERS_PAGE,
            Page::new("by-name", &["specification_method", "directory", "transname", "trans_object_id"]),
        ])
        .start(&[("logging_remote_work", "N")])
        .call(CallTags {
            extension: "ktr",
            file: "filename",
            folder: "directory",
            name: "transname",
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

impl Entry for Transformation {
    fn run(&self, cx: &EntryContext, outcome: &mut Outcome) -> Result<bool> {
        if self.clear_rows && !self.call.runs_for_every_row() {
            outcome.rows.clear();
        }
        if self.clear_files {
            outcome.files.clear();
        }
        self.call.run(cx, &self.reference(), outcome, |_| {})
    }
}
