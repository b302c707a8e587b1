//! Putting each step into the stage of the step before it, or into a new one.

use std::collections::BTreeMap;

use samovar_runtime::{GroupKey, JoinSide, SortKey};

use super::{Graph, Hop, Inlet, Nature, Spread, Stage};

struct Placing<'a> {
    graph: &'a Graph<'a>,
    natures: &'a BTreeMap<usize, Nature>,
    stages: Vec<Stage>,
    stage_of: BTreeMap<usize, usize>,
}

pub(super) fn stages(
    graph: &Graph,
    natures: &BTreeMap<usize, Nature>,
    order_matters: impl Fn(usize) -> bool,
) -> Vec<Stage> {
    let mut placing = Placing { graph, natures, stages: Vec::new(), stage_of: BTreeMap::new() };
    for &step in &graph.order {
        let stage = placing.choose(step, order_matters(step));
        placing.add(step, stage);
    }
    placing.in_order()
}

impl Placing<'_> {
    fn choose(&mut self, step: usize, order_matters: bool) -> usize {
        let hops = self.graph.hops_into(step);
        let name = self.graph.steps[step].name;
        let here = self.stages.iter().position(|stage| matches!(stage.spread, Spread::Here(_)));
        let because = |reason: &str| format!("for [{name}], {reason}");
        let nature = &self.natures[&step];
        let chosen = match nature {
            _ if here.is_some() && hops.iter().any(|hop| Some(self.stage_of[&hop.from]) == here) => here,
            Nature::Here(reason) => here.or_else(|| self.open(Spread::Here(because(reason)))),
            Nature::Effect => here.or_else(|| self.open(Spread::Here(because("it has a side effect")))),
            Nature::Split(unit) => self.open(Spread::Split(unit)),
            Nature::RowWise | Nature::Lookup => {
                self.beside(&hops, order_matters).or_else(|| self.open(Spread::Partitions))
            }
            Nature::Sort(_) | Nature::ByKey(_) => self.open(Spread::Ranges),
            Nature::AfterSort(keys) => self.after_sort(&hops, keys),
            Nature::Join(sides) => self.joining(&hops, sides),
            Nature::OneTask(_) => None,
        };
        let reason = match nature {
            Nature::OneTask(reason) => reason,
            _ => "it compares neighbouring rows, and no Sort rows just before it orders them by its keys",
        };
        let is_alone = |stage: &usize| matches!(self.stages[*stage].spread, Spread::OneTask(_));
        let chosen = chosen.or_else(|| self.common_stage(&hops).filter(is_alone));
        chosen.or_else(|| self.open(Spread::OneTask(because(reason)))).unwrap_or_default()
    }

    fn open(&mut self, spread: Spread) -> Option<usize> {
        self.stages.push(Stage { steps: Vec::new(), spread, inlets: Vec::new() });
        Some(self.stages.len() - 1)
    }

    fn add(&mut self, step: usize, stage: usize) {
        let nature = &self.natures[&step];
        let own = &mut self.stages[stage];
        let is_spread = !matches!(own.spread, Spread::OneTask(_) | Spread::Here(_));
        for hop in self.graph.hops_into(step).into_iter().filter(|hop| self.stage_of[&hop.from] != stage) {
            let keys = match nature {
                Nature::Sort(keys) | Nature::ByKey(keys) if is_spread => keys.clone(),
                _ => Vec::new(),
            };
            own.inlets.push(Inlet { hop, is_broadcast: is_spread && hop.is_stream, keys });
        }
        own.inlets.sort_by_key(|inlet| !inlet.is_broadcast);
        own.steps.push(step);
        self.stage_of.insert(step, stage);
    }

    fn common_stage(&self, hops: &[Hop]) -> Option<usize> {
        let first = self.stage_of[&hops.first()?.from];
        hops.iter().all(|hop| self.stage_of[&hop.from] == first).then_some(first)
    }

    /// The stage of a row-wise step's main input, unless its other streams need that stage to have ended.
    fn beside(&self, hops: &[Hop], order_matters: bool) -> Option<usize> {
        let (streams, main): (Vec<Hop>, Vec<Hop>) = hops.iter().partition(|hop| hop.is_stream);
        let stage = self.common_stage(&main)?;
        let Stage { spread, inlets, .. } = &self.stages[stage];
        let keeps_order = main.len() == 1 || !order_matters || matches!(spread, Spread::OneTask(_));
        let is_free = |hop: &Hop| {
            !self.needs(self.stage_of[&hop.from], stage) && inlets.iter().all(|inlet| inlet.hop.from != hop.from)
        };
        (keeps_order && streams.iter().all(is_free)).then_some(stage)
    }

    fn needs(&self, stage: usize, other: usize) -> bool {
        let mut next = vec![stage];
        let mut seen = vec![false; self.stages.len()];
        while let Some(at) = next.pop() {
            if !std::mem::replace(&mut seen[at], true) {
                next.extend(self.stages[at].inlets.iter().map(|inlet| self.stage_of[&inlet.hop.from]));
            }
        }
        seen[other]
    }

    /// The stage of a sort whose rows take this hop alone, with its keys.
    fn sort_before(&self, hop: &Hop) -> Option<(usize, &[SortKey])> {
        let stage = self.stage_of[&hop.from];
        let Nature::Sort(keys) = &self.natures[&hop.from] else { return None };
        (self.stages[stage].spread == Spread::Ranges && self.graph.hops_from(hop.from).len() == 1)
            .then_some((stage, keys))
    }

    /// A group stays in one task when the rows are shuffled by those leading keys of the sort that the group has too.
    fn after_sort(&mut self, hops: &[Hop], keys: &[GroupKey]) -> Option<usize> {
        let [hop] = hops else { return None };
        let (stage, sorted) = self.sort_before(hop)?;
        let is_shared = |rule: &&SortKey| {
            let fits = |ignores_case: bool| !ignores_case || rule.ignore_case;
            keys.iter().any(|key| key.name.eq_ignore_ascii_case(&rule.name) && fits(key.ignore_case))
        };
        let shared = sorted.iter().take_while(is_shared).count();
        self.shuffle_by_first(shared, stage)
    }

    /// The two sorts and the join become one stage, whose inputs have the same borders.
    fn joining(&mut self, hops: &[Hop], sides: &[JoinSide; 2]) -> Option<usize> {
        let side = |JoinSide { step, keys }: &JoinSide| {
            let hop = hops.iter().find(|hop| self.graph.steps[hop.from].name == step)?;
            let (stage, sorted) = self.sort_before(hop)?;
            let is_same = |(rule, key): &(&SortKey, &String)| rule.name.eq_ignore_ascii_case(key);
            Some((stage, sorted.iter().zip(keys).take_while(is_same).count()))
        };
        let (first, one) = side(&sides[0])?;
        let (second, other) = side(&sides[1])?;
        if hops.len() != 2 || first == second || one.min(other) == 0 {
            return None;
        }
        let steps = std::mem::take(&mut self.stages[second].steps);
        let inlets = std::mem::take(&mut self.stages[second].inlets);
        self.stage_of.extend(steps.iter().map(|&step| (step, first)));
        self.stages[first].steps.extend(steps);
        self.stages[first].inlets.extend(inlets);
        self.shuffle_by_first(one.min(other), first)
    }

    fn shuffle_by_first(&mut self, keys: usize, stage: usize) -> Option<usize> {
        if keys == 0 {
            return None;
        }
        for inlet in &mut self.stages[stage].inlets {
            inlet.keys.truncate(keys);
        }
        Some(stage)
    }

    fn in_order(self) -> Vec<Stage> {
        let mut waiting: Vec<Stage> = self.stages.into_iter().filter(|stage| !stage.steps.is_empty()).collect();
        waiting.sort_by_key(|stage| matches!(stage.spread, Spread::Here(_)));
        let mut done: Vec<Stage> = Vec::new();
        let is_ready = |stage: &Stage, done: &[Stage]| {
            stage.inlets.iter().all(|inlet| done.iter().any(|earlier| earlier.steps.contains(&inlet.hop.from)))
        };
        while !waiting.is_empty() {
            let ready = waiting.iter().position(|stage| is_ready(stage, &done)).expect("no stage needs a later one");
            done.push(waiting.remove(ready));
        }
        done
    }
}
