//! One stage as a transformation of its own: a step that is fed stands for each hop into it, and one that is tapped for
//! each hop out.

use samovar_runtime::{
    Catalog, Result, Role, Scope,
    document::{Document, Element},
};

use crate::plan::{Hop, Plan, Spread};

pub(crate) struct Cut<'a> {
    plan: &'a Plan<'a>,
    stage: usize,
    /// The user's steps, and then those that stand in.
    steps: Vec<Element>,
    errors: Vec<Element>,
    hops: Vec<(String, String)>,
}

impl<'a> Cut<'a> {
    pub fn new(plan: &'a Plan<'a>, stage: usize, catalog: &Catalog) -> Result<Self> {
        let own = &plan.stages[stage];
        let graph = &plan.graph;
        let nodes = || own.steps.iter().map(|&step| &graph.steps[step]);
        let name = |step: usize| graph.steps[step].name.to_owned();
        let touching = graph.hops.iter().filter(|hop| own.steps.contains(&hop.from) || own.steps.contains(&hop.to));
        let mut cut = Self {
            plan,
            stage,
            steps: nodes().map(|step| step.element.clone()).collect(),
            errors: nodes().filter_map(|step| Some(step.error_hop?.element.clone())).collect(),
            hops: Vec::new(),
        };
        if !matches!(own.spread, Spread::Here(_)) || !own.inlets.is_empty() {
            for step in cut.steps.iter_mut() {
                step.child_or_new("copies").set_text("1");
            }
        }
        for hop in touching {
            let is_inward = !own.steps.contains(&hop.from);
            cut.hops.push((if is_inward { cut.inlet_name(hop) } else { name(hop.from) }, name(hop.to)));
            if is_inward {
                cut.steps.push(catalog.new_step(Role::Inlet, &cut.inlet_name(hop))?);
            } else if !own.steps.contains(&hop.to) {
                cut.steps.push(catalog.new_step(Role::PassThrough, &cut.hop_name(hop))?);
                cut.redirect(&name(hop.from), &name(hop.to), &cut.hop_name(hop));
            }
        }
        Ok(cut)
    }

    pub fn hop_name(&self, hop: &Hop) -> String {
        format!("{} → {}", self.plan.graph.steps[hop.from].name, self.plan.graph.steps[hop.to].name)
    }

    pub fn inlet_name(&self, hop: &Hop) -> String {
        if hop.is_stream { self.plan.graph.steps[hop.from].name.to_owned() } else { self.hop_name(hop) }
    }

    pub fn step(&mut self, name: &str) -> &mut Element {
        self.steps.iter_mut().find(|step| step.text_at("name") == name).expect("the step is in this stage")
    }

    /// Has all rows for the step `before` pass through `step` first.
    pub fn insert(&mut self, step: Element, before: &str) {
        let name = step.text_at("name").to_owned();
        for (from, _) in self.hops.clone().into_iter().filter(|(_, to)| to == before) {
            self.redirect(&from, before, &name);
        }
        self.hops.push((name, before.to_owned()));
        self.steps.push(step);
    }

    fn redirect(&mut self, from: &str, old: &str, new: &str) {
        self.hops.iter_mut().filter(|hop| hop.0 == from && hop.1 == old).for_each(|hop| hop.1 = new.to_owned());
        let graph = &self.plan.graph;
        if let Some(index) = graph.steps.iter().position(|step| step.name == from) {
            for path in &graph.declared[index].target_paths {
                rename(self.step(from), path, old, new);
            }
        }
        let errors =
            self.errors.iter_mut().filter(|error| error.text_at("source_step").to_lowercase() == from.to_lowercase());
        for error in errors {
            rename(error, "target_step", old, new);
        }
    }

    /// With the connections that it uses, since an executor has neither the repository nor `shared.xml`.
    pub fn into_xml(self, scope: &Scope) -> Result<String> {
        let execution = scope.execution();
        let mut root = execution.document().root().clone();
        for tag in ["step", "order", "step_error_handling", "notepads"].iter() {
            root.remove_children(tag);
        }
        // The variables have the parameters' values, and the whole run keeps the log tables.
        ["parameters", "log", "maxdate"].iter().for_each(|tag| root.child_or_new("info").remove_children(tag));
        let end = |tag, name: &str| Element::new(tag, name);
        let hop = |(from, to): &(String, String)| {
            Element::holding("hop", [end("from", from), end("to", to), Element::flag("enabled", true)])
        };
        root.push(Element::holding("order", self.hops.iter().map(hop)));
        root.push(Element::holding("step_error_handling", self.errors));
        for mut step in self.steps {
            step.child_or_new("GUI/draw").set_text("Y");
            root.push(step);
        }
        let parse = |root| Document::from_root(root).map_err(samovar_runtime::Error::new);
        if !matches!(self.plan.stages[self.stage].spread, Spread::Here(_)) {
            let used = execution.engine().check(&parse(root.clone())?).connections;
            root.remove_children("connection");
            for name in used.iter() {
                scope.connection(name).map(|found| root.push(found))?;
            }
        }
        Ok(parse(root)?.to_xml())
    }
}

fn rename(parent: &mut Element, path: &str, old: &str, new: &str) {
    let (tag, rest) = path.split_once('/').unwrap_or((path, ""));
    for child in parent.elements_mut().filter(|child| child.is_named(tag)) {
        match rest {
            "" if child.text().to_lowercase() == old.to_lowercase() => child.set_text(new),
            "" => {}
            _ => rename(child, rest, old, new),
        }
    }
}
