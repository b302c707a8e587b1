//! A footprint while it is being gathered.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    Access, Column, ColumnUse, Flow, Footprint, PlaceKind,
    fields::{Sources, through},
    key,
    place::Place,
};

#[derive(Default)]
pub(crate) struct Findings {
    accesses: BTreeSet<Access>,
    /// Of several ways from one column to another, the first is kept.
    flows: BTreeMap<(Column, Column), Vec<String>>,
    columns: BTreeSet<ColumnUse>,
}

impl Findings {
    pub fn access(&mut self, place: &Place, writes: bool, step: &str) {
        let Place { kind, name, schema, connection } = place.clone();
        self.accesses.insert(Access { kind, place: name, schema, connection, writes, step: step.to_owned() });
    }

    pub fn connection(&mut self, name: &str, step: &str) {
        let place =
            Place { kind: PlaceKind::Connection, name: key(name), schema: String::new(), connection: name.to_owned() };
        self.access(&place, false, step);
    }

    pub fn uses(&mut self, sources: &Sources, step: &str) {
        for column in sources.keys() {
            self.column(column.clone(), false, step);
        }
    }

    pub fn write(&mut self, to: &Column, sources: Sources, step: &str) {
        if to.column.is_empty() {
            return;
        }
        self.column(to.clone(), true, step);
        for (from, steps) in through(sources, step) {
            self.flows.entry((from, to.clone())).or_insert(steps);
        }
    }

    fn column(&mut self, Column { place, schema, connection, column }: Column, writes: bool, step: &str) {
        self.columns.insert(ColumnUse { place, schema, connection, column, writes, step: step.to_owned() });
    }

    pub fn finish(self) -> Footprint {
        Footprint {
            accesses: self.accesses.into_iter().collect(),
            flows: self.flows.into_iter().map(|((from, to), steps)| Flow { from, to, steps }).collect(),
            columns: self.columns.into_iter().collect(),
        }
    }
}
