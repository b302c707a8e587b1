//! What a step or job entry says of itself.

use samovar_document::Element;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{
    Category, Dataflow, Distribution, Effect, Finding, Form, InBatches, MainInput, Reference, Role, preflight::Hints,
};

/// What identifies a step or entry. Its names are in the catalog's texts, under its id.
#[derive(Clone, Copy, Debug)]
pub struct About {
    /// The `<type>` in Kettle's files.
    pub id: &'static str,
    pub category: Category,
    /// Other `<type>`s that mean the same.
    pub aliases: &'static [&'static str],
    /// The designer offers it for new files.
    pub is_in_palette: bool,
    pub role: Option<Role>,
}

impl About {
    pub const fn new(id: &'static str, category: Category) -> Self {
        Self { id, category, aliases: &[], is_in_palette: true, role: None }
    }

    pub const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    /// For a type that is kept only for the files that have it.
    pub const fn outside_palette(self) -> Self {
        Self { is_in_palette: false, ..self }
    }

    /// For a type that other code makes or looks for.
    pub const fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }
}

/// The options of a step or entry, read by serde from its XML and described by their doc comments.
pub trait Declared: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const ABOUT: About;

    /// What its form needs beside the attributes of its options.
    const FORM: Form = Form::new();

    /// Paths of tags that change no result, such as buffer sizes. A path also covers the tags below it.
    const NO_EFFECT: &'static [&'static str] = &[];

    /// Whether the step holds its input back until other steps finish.
    const WAITS_FOR_STEPS: bool = false;

    /// False for a step that only counts, holds, logs or passes on its rows, whatever is in them.
    const USES_VALUES: bool = true;

    /// Whether the step writes through [`crate::Outlet`]s.
    const HAS_OUTLETS: bool = false;

    /// False for a step that only reads the settings of its connections, and logs in to none.
    const OPENS_CONNECTIONS: bool = true;

    /// Which rows must meet in one copy of the step.
    const KEY_USE: KeyUse = KeyUse::None;

    /// How a step that is no [`crate::MapStep`] takes to being started afresh for each batch of a Single threader.
    const IN_BATCHES: InBatches = InBatches::KeepsState;

    /// What it changes beside its own rows and results. There is no default, because a forgotten effect would let a
    /// preview write.
    fn effects(&self) -> Vec<Effect>;

    /// How the step's work may be shared among tasks or machines.
    fn distribution(&self, _input: MainInput) -> Distribution {
        Distribution::Unstated
    }

    /// Whether each copy of the step reads its own share of the source, and not all of it.
    fn reads_a_share(&self) -> bool {
        false
    }

    /// Tells which tables, files and fields it reads and writes, and which feed which. A step that tells nothing
    /// passes its fields on as they are.
    fn trace(&self, _flow: &mut Dataflow) {}

    /// Puts the step's XML in order after Metadata injection has set options. `counts` has how many values each
    /// of their keys got.
    fn after_injection(_step: &mut Element, _counts: &KeyCounts) {}

    /// The settings in use here that Samovar does not implement, each as `tag` or `tag=value`.
    fn unsupported(&self) -> Vec<String> {
        Vec::new()
    }

    /// The departures from Kettle that these options meet, whatever the rows are.
    fn departures(&self) -> Vec<Finding> {
        Vec::new()
    }

    /// The steps whose rows are read apart, through [`crate::Context::stream`], and not as the main input.
    fn streams(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The only input fields that it looks at, if it passes no others on. A sort just before it then holds no others.
    fn reads_only(&self) -> Option<Vec<&str>> {
        None
    }

    /// The names of the database connections that it uses.
    fn connections(&self) -> Vec<&str> {
        Vec::new()
    }

    /// The documents that it runs, with their variables not yet replaced.
    fn calls(&self) -> Vec<Reference> {
        Vec::new()
    }

    /// Whether it sends them to a slave server, which may support more than Samovar does.
    fn calls_elsewhere(&self) -> bool {
        false
    }

    /// The variables that it sets or passes on, and the files whose content decides whether it can run.
    fn hints(&self) -> Hints {
        Hints::default()
    }

    /// The table or file, as its options name it, in which a second run would leave its rows twice. It stands in for
    /// what the run reports through [`crate::Scope::commits`] where that cannot be heard, as on a slave.
    fn appends_to(&self) -> Option<String> {
        None
    }
}

/// A number of values for each injection key.
pub type KeyCounts = std::collections::BTreeMap<String, usize>;

/// How a step's result for one row depends on other rows.
#[derive(Clone, Copy, PartialEq)]
pub enum KeyUse {
    None,
    /// It looks up in its named streams, so each copy needs all their rows.
    LooksUp,
    /// It makes one result of the rows with one key. A later grouping can finish what its copies have begun.
    Groups,
    /// It pairs the rows of its streams by their keys.
    Joins,
}
