//! What can be told of a run before it starts, by following its calls with the variables that are known.
//!
//! Nothing that is found here refuses a run: a job may never reach the entry, or may be given other parameters.

mod on_disk;
mod outline;
mod walk;

pub use on_disk::OnDisk;
pub use outline::Outline;
pub use walk::{Issue, IssueKind, Lookup, Preflight, Project};

/// What the options of one step or entry say about variables, and about things outside its document.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    pub requirements: Vec<Requirement>,
    pub assignments: Vec<Assignment>,
    /// The values that it gives to what it calls, by name. One that comes from a row is `None`.
    pub passed: Vec<(String, Option<String>)>,
    /// A parameter of what it calls gets no value unless it is in `passed`.
    pub passes_only_listed: bool,
}

/// Something that a step or entry cannot run without. Names may hold variables.
#[derive(Clone, Debug)]
pub enum Requirement {
    /// Something that this machine lacks, whatever the variables are.
    Unmet(String),
    /// Something that comes from rows, so that only a run can judge it.
    FromRows(&'static str),
    Encoding(String),
    /// `judge` says what is unsupported in the file. It gets `None` when the file cannot be read yet.
    File {
        name: String,
        judge: fn(Option<&[u8]>) -> Option<String>,
    },
}

/// How a step or entry changes variables. `is_local` says that the change stays in its own job.
#[derive(Clone, Debug)]
pub enum Assignment {
    Value {
        name: String,
        value: String,
        is_local: bool,
    },
    PropertiesFile {
        name: String,
        is_local: bool,
    },
    /// The variable with this name gets a value that only a run knows.
    Computed(String),
    /// Any variable may change.
    Any,
}
