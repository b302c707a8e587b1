//! The fields of a stream or a query, each with the columns that it is made from.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::{ALL, Column, key, place::Place};

/// Each join of a stream with itself doubles its fields, so a small document could ask for any number. Those beyond
/// this count as unknown.
const MAX_FIELDS: usize = 5000;
/// Finding a free number takes a try for each field of the name.
const MAX_NAMESAKES: usize = 100;

/// Columns, each with the steps that have changed its values since.
pub(crate) type Sources = BTreeMap<Column, Vec<String>>;

pub(crate) fn source(column: Column) -> Sources {
    Sources::from([(column, Vec::new())])
}

/// `sources` after one more step.
pub(crate) fn through(mut sources: Sources, step: &str) -> Sources {
    for steps in sources.values_mut() {
        if steps.last().is_none_or(|last| last != step) {
            steps.push(step.to_owned());
        }
    }
    sources
}

#[derive(Clone, Default)]
pub(crate) struct Fields {
    /// By their names in lower case, in their order.
    known: Vec<(String, Sources)>,
    /// The first position of each name in `known`.
    positions: HashMap<String, usize>,
    /// Tables and files whose columns are all here, though their names are not known.
    open: BTreeSet<Place>,
    /// There may be further fields, of which nothing is known.
    has_unknown: bool,
    /// Fields that went into a step whose output is unknown. A later step that names one is taken to mean it.
    doubtful: BTreeMap<String, Sources>,
    /// The open places from before such a step.
    doubtful_open: BTreeSet<Place>,
}

impl Fields {
    pub fn of_place(place: Place) -> Self {
        Self { open: [place].into(), ..Self::default() }
    }

    pub fn unknown() -> Self {
        Self { has_unknown: true, ..Self::default() }
    }

    pub fn known(&self) -> &[(String, Sources)] {
        &self.known
    }

    pub fn has(&self, name: &str) -> bool {
        self.positions.contains_key(&key(name))
    }

    /// Whether [`Fields::known`] lists them all, so that their positions mean something.
    pub fn is_complete(&self) -> bool {
        self.open.is_empty() && !self.has_unknown
    }

    /// The sources of a field that is known by its name.
    pub fn find(&self, name: &str) -> Option<&Sources> {
        let name = key(name);
        self.positions.get(&name).map(|&position| &self.known[position].1).or_else(|| self.doubtful.get(&name))
    }

    /// A name that is not known may be a column of any open place.
    pub fn get(&self, name: &str) -> Sources {
        match self.find(name) {
            Some(sources) => sources.clone(),
            None if name.is_empty() => Sources::new(),
            None => self.open.union(&self.doubtful_open).flat_map(|place| source(place.column(name))).collect(),
        }
    }

    /// Every field under its own name, and [`ALL`] for those whose names are not known.
    pub fn all(&self) -> Vec<(String, Sources)> {
        let mut all = self.known.clone();
        if !self.is_complete() {
            all.push((ALL.to_owned(), self.open.iter().flat_map(|place| source(place.column(ALL))).collect()));
        }
        all
    }

    /// The sources of all fields together.
    pub fn all_sources(&self) -> Sources {
        self.all().into_iter().flat_map(|(_, sources)| sources).collect()
    }

    /// Appends a field. As in a run, a name that is taken gets a number.
    pub fn add(&mut self, name: &str, sources: Sources) {
        let name = key(name);
        let numbered = (1..MAX_NAMESAKES).map(|number| format!("{name}_{number}"));
        let mut candidates =
            std::iter::once(name.clone()).chain(numbered).take_while(|_| self.known.len() < MAX_FIELDS);
        let Some(free) = candidates.find(|candidate| !self.positions.contains_key(candidate)) else {
            self.has_unknown = true;
            return;
        };
        self.positions.insert(free.clone(), self.known.len());
        self.known.push((free, sources));
    }

    pub fn set(&mut self, name: &str, sources: Sources) {
        match self.positions.get(&key(name)) {
            Some(&position) => self.known[position].1 = sources,
            None => self.add(name, sources),
        }
    }

    pub fn remove(&mut self, name: &str) {
        let name = key(name);
        self.doubtful.remove(&name);
        if self.positions.contains_key(&name) {
            self.known.retain(|(known, _)| *known != name);
            self.index();
        }
    }

    /// Gives the first fields these names, if their positions are known.
    pub fn rename_in_order(&mut self, names: impl IntoIterator<Item = String>) {
        if self.is_complete() {
            for ((name, _), new) in self.known.iter_mut().zip(names) {
                *name = new;
            }
            self.index();
        }
    }

    /// Records `step` on the way of every field.
    pub fn pass_through(&mut self, step: &str) {
        for (_, sources) in &mut self.known {
            *sources = through(std::mem::take(sources), step);
        }
    }

    /// Puts the fields of `other` after these.
    pub fn append(&mut self, other: &Self) {
        for (name, sources) in &other.known {
            self.add(name, sources.clone());
        }
        self.add_unnamed(other);
    }

    /// Adds the rows of `other`. Its fields go to those of their names, or else to those at their positions.
    pub fn unite(&mut self, other: &Self) {
        let is_by_position = self.is_complete()
            && other.is_complete()
            && self.known.len() == other.known.len()
            && !other.known.iter().all(|(name, _)| self.has(name));
        for (position, (name, sources)) in other.known.iter().enumerate() {
            let name = if is_by_position { self.known[position].0.clone() } else { name.clone() };
            let mut united = sources.clone();
            united.extend(self.get(&name));
            self.set(&name, united);
        }
        for (name, sources) in self.known.iter_mut().filter(|(name, _)| !other.has(name)) {
            sources.extend(other.get(name));
        }
        self.add_unnamed(other);
    }

    /// From here on only a run can tell which fields there are.
    pub fn make_unknown(&mut self) {
        self.doubtful.extend(self.known.drain(..));
        self.doubtful_open.append(&mut self.open);
        self.positions.clear();
        self.has_unknown = true;
    }

    fn add_unnamed(&mut self, other: &Self) {
        self.open.extend(other.open.iter().cloned());
        self.has_unknown |= other.has_unknown;
        self.doubtful.extend(other.doubtful.clone());
        self.doubtful_open.extend(other.doubtful_open.iter().cloned());
    }

    fn index(&mut self) {
        self.positions =
            self.known.iter().enumerate().rev().map(|(position, (name, _))| (name.clone(), position)).collect();
    }
}
