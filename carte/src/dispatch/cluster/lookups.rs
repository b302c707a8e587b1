//! Which streams every slave needs whole: a step that looks rows up in a share of them would miss the rest.

use samovar_runtime::{
    Catalog, Distribution, Instance, MainInput,
    document::{Element, Kind, TransformationGraph},
};

/// A step that reads by one of these takes a share of its own on each slave.
const SHARING_VARIABLES: [&str; 3] = ["Internal.Slave.", "Internal.Step.Unique.", "Internal.Step.Partition."];

pub(super) struct Flow<'a> {
    pub graph: &'a TransformationGraph<'a>,
    pub catalog: &'a Catalog,
}

impl Flow<'_> {
    /// Partitioned steps need no copy: the rows with one key meet in one partition.
    pub fn needs_copying(&self, from: usize, to: usize) -> bool {
        let is_wanted_whole =
            self.is_clustered(to) && self.graph.steps[to].partitioning.is_none() && self.is_lookup(from, to);
        is_wanted_whole && (!self.is_clustered(from) || self.has_a_share(from))
    }

    /// Makes a product of streams name its main step, since in a part the hops that come through sockets are last.
    pub fn name_main_step(&self, step: usize, element: &mut Element) {
        if let (Some(main), Some(Distribution::Product { set_main, .. })) =
            (self.main_of_product(step), self.distribution(step))
        {
            set_main(element, self.graph.steps[main].name);
        }
    }

    /// For a product of streams: the step whose rows pass through it.
    fn main_of_product(&self, step: usize) -> Option<usize> {
        let Distribution::Product { main, .. } = self.distribution(step)? else { return None };
        let named = self.graph.find(&main);
        self.sources(step).find(|source| Some(*source) == named).or(self.sources(step).next())
    }

    fn instance(&self, step: usize) -> Option<Instance<'_>> {
        self.catalog.read(Kind::Transformation, self.graph.steps[step].element)
    }

    fn distribution(&self, step: usize) -> Option<Distribution> {
        Some(self.instance(step)?.distribution(MainInput::default()))
    }

    fn is_clustered(&self, step: usize) -> bool {
        !self.graph.steps[step].element.text_at("cluster_schema").is_empty()
    }

    fn sources(&self, step: usize) -> impl Iterator<Item = usize> {
        self.graph.hops.iter().filter(move |hop| hop.enabled && hop.to == step).map(|hop| hop.from)
    }

    /// A merge reads all its streams apart, and looks up in none.
    fn is_lookup(&self, from: usize, to: usize) -> bool {
        if let Some(main) = self.main_of_product(to) {
            return from != main;
        }
        let streams = self.catalog.links(Kind::Transformation, self.graph.steps[to].element).streams;
        let is_stream = |step: usize| streams.iter().any(|name| self.graph.find(name) == Some(step));
        is_stream(from) && !self.sources(to).all(is_stream)
    }

    /// Whether each slave has only some of a clustered step's rows. One that reads a whole table has them all.
    fn has_a_share(&self, step: usize) -> bool {
        let mut seen = vec![false; self.graph.steps.len()];
        let mut pending = vec![step];
        while let Some(step) = pending.pop() {
            let node = &self.graph.steps[step];
            let sources: Vec<usize> = self.sources(step).filter(|source| !self.is_lookup(*source, step)).collect();
            let is_dealt =
                sources.iter().any(|source| !self.is_clustered(*source) && self.graph.steps[*source].distributes);
            let reads_a_share = self.instance(step).is_some_and(|instance| instance.reads_a_share())
                || SHARING_VARIABLES.iter().any(|name| node.element.to_xml().contains(name));
            if is_dealt || reads_a_share || node.partitioning.is_some_and(|own| own.method != "Mirror") {
                return true;
            }
            for source in sources {
                if self.is_clustered(source) && !seen[source] {
                    seen[source] = true;
                    pending.push(source);
                }
            }
        }
        false
    }
}
