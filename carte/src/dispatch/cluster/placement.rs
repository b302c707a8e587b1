//! How many copies of each step run on each server of a cluster, and which hops need sockets.

use std::{collections::BTreeMap, ops::Range};

use samovar_runtime::{
    Catalog, Error, Execution, Result, Role,
    document::{Element, Partitioning, StepNode},
};

use super::{Cluster, lookups::Flow};

const MIRROR: Partitioning = Partitioning { method: "Mirror", schema: "", field: "" };

pub(super) struct Placed<'a> {
    pub element: Element,
    partitioning: Option<Partitioning<'a>>,
    /// By server.
    pub copies: Vec<usize>,
}

impl Placed<'_> {
    pub fn name(&self) -> &str {
        self.element.text_at("name")
    }

    fn is_clustered(&self) -> bool {
        self.copies[0] == 0
    }
}

pub(super) struct Link<'a> {
    pub from: usize,
    pub to: usize,
    /// Whether every copy on every server may have rows for every other.
    pub crosses: bool,
    pub spread: Option<Partitioning<'a>>,
}

/// A partition schema of clustered steps, with the numbers that each server has.
pub(super) struct Shared {
    pub schema: Element,
    pub numbers: Vec<Range<usize>>,
}

#[derive(Default)]
pub(super) struct Placement<'a> {
    pub steps: Vec<Placed<'a>>,
    pub links: Vec<Link<'a>>,
    pub partitions: BTreeMap<&'a str, Shared>,
    /// The `<error>` elements.
    pub error_hops: Vec<Element>,
}

impl<'a> Placement<'a> {
    pub fn of(execution: &'a Execution, cluster: &Cluster) -> Result<Self> {
        let graph = execution.document().transformation();
        let mut placement = Self::default();
        for step in &graph.steps {
            let copies =
                if step.runs { placement.copies(step, execution, cluster) } else { Ok(vec![0; cluster.servers.len()]) };
            let copies = copies.map_err(|error| error.context(format_args!("[{}]", step.name)))?;
            placement.steps.push(Placed { element: step.element.clone(), partitioning: step.partitioning, copies });
        }
        let flow = Flow { graph: &graph, catalog: execution.engine().catalog() };
        for hop in graph.hops.iter().filter(|hop| hop.enabled) {
            flow.name_main_step(hop.to, &mut placement.steps[hop.to].element);
            let link = placement.link(hop.from, hop.to, flow.needs_copying(hop.from, hop.to));
            match graph.steps[hop.from].error_hop.filter(|error| error.target == hop.to) {
                Some(error) => placement.add_error_hop(link, error.element, flow.catalog)?,
                None => placement.links.push(link),
            }
        }
        Ok(placement)
    }

    fn copies(&mut self, step: &StepNode<'a>, execution: &Execution, cluster: &Cluster) -> Result<Vec<usize>> {
        let is_clustered = !step.element.text_at("cluster_schema").is_empty();
        let on_each = |count| {
            (0..cluster.servers.len()).map(|server| if (server > 0) == is_clustered { count } else { 0 }).collect()
        };
        let count =
            |text: &str| execution.variables().resolve(text).trim().parse::<usize>().ok().filter(|count| *count > 0);
        let Some(partitioning) = step.partitioning else {
            let copies = count(if step.copies.is_empty() { "1" } else { step.copies });
            return copies.map(on_each).ok_or_else(|| Error::new("its number of copies is not a number above 0"));
        };
        let schema = execution.definition("partitionschema", partitioning.schema)?;
        let slaves = if is_clustered { cluster.slaves().len() } else { 1 };
        let dynamic = count(schema.text_at("partitions_per_slave")).filter(|_| schema.flag_at("dynamic"));
        let total = dynamic.map_or(schema.children("partition").len(), |each| each * slaves);
        if total < slaves {
            return Err(Error::new(format_args!(
                "its schema has {total} partitions, and needs one for each of {slaves} servers"
            )));
        }
        if !is_clustered {
            return Ok(on_each(total));
        }
        let border = |slave: usize| total / slaves * slave + slave.min(total % slaves);
        let numbers: Vec<_> =
            std::iter::once(0..0).chain((0..slaves).map(|slave| border(slave)..border(slave + 1))).collect();
        let copies = numbers.iter().map(Range::len).collect();
        self.partitions.insert(partitioning.schema, Shared { schema, numbers });
        Ok(copies)
    }

    fn link(&self, from: usize, to: usize, needs_copying: bool) -> Link<'a> {
        let source = &self.steps[from];
        let target = &self.steps[to];
        let changes_side = source.is_clustered() != target.is_clustered();
        let spread = target.partitioning.filter(|own| changes_side || source.partitioning != Some(*own));
        let spread = spread.or(needs_copying.then_some(MIRROR));
        Link { from, to, crosses: changes_side || (target.is_clustered() && spread.is_some()), spread }
    }

    /// Rejected rows reach a socket through a Dummy beside their step.
    fn add_error_hop(&mut self, link: Link<'a>, settings: &Element, catalog: &Catalog) -> Result<()> {
        let mut settings = settings.clone();
        if link.crosses {
            let source = &self.steps[link.from];
            let relay = self.steps.len();
            let name = format!("{} (rejected rows)", source.name());
            let copies = source.copies.iter().map(|copies| usize::from(*copies > 0)).collect();
            settings.child_or_new("target_step").set_text(&name);
            let element = catalog.new_step(Role::PassThrough, &name)?;
            self.steps.push(Placed { element, partitioning: None, copies });
            self.links.extend([self.link(link.from, relay, false), self.link(relay, link.to, false)]);
        } else {
            self.links.push(link);
        }
        self.error_hops.push(settings);
        Ok(())
    }
}
