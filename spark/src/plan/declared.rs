//! What the catalog says of one step.

use samovar_runtime::{
    Catalog, Distribution, Effect, MainInput,
    document::{Kind, StepNode},
};

pub(crate) struct Declared {
    pub distribution: Distribution,
    pub writes: bool,
    pub reads_a_share: bool,
    /// The steps that it reads by name.
    pub streams: Vec<String>,
    /// The tags in which it names the steps that it chooses among.
    pub target_paths: Vec<String>,
}

impl Declared {
    pub fn of(step: &StepNode, input: MainInput, catalog: &Catalog) -> Self {
        let Some(instance) = catalog.read(Kind::Transformation, step.element) else {
            return Self {
                distribution: Distribution::Unstated,
                writes: true,
                reads_a_share: false,
                streams: Vec::new(),
                target_paths: Vec::new(),
            };
        };
        Self {
            distribution: instance.distribution(input),
            writes: instance.effects().iter().any(Effect::is_write),
            reads_a_share: instance.reads_a_share(),
            streams: instance.streams(),
            target_paths: instance.declaration.target_paths(),
        }
    }
}
