//! Where a step can run, by what its declaration says and by its place in the transformation.

use samovar_runtime::{Distribution, GroupKey, JoinSide, Scope, SortKey, SplitUnit, document::StepNode};

use super::Declared;
use crate::{sinks, table_ranges};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Nature {
    RowWise,
    /// Row-wise, once it has all of its other streams.
    Lookup,
    /// A source of which each task reads a part, by this unit.
    Split(&'static str),
    Sort(Vec<SortKey>),
    /// Needs all rows of a key, in any order.
    ByKey(Vec<SortKey>),
    /// Compares neighbouring rows by these keys.
    AfterSort(Vec<GroupKey>),
    /// Merges two sorted streams.
    Join([JoinSide; 2]),
    OneTask(&'static str),
    /// Runs in the process that leads the run, which Spark does not repeat.
    Here(&'static str),
    /// Runs in the process that leads the run, if the user allows it.
    Effect,
}

/// What the plan knows of a step's place.
pub(super) struct Position {
    pub is_source: bool,
    pub is_last: bool,
    pub order_matters: bool,
}

pub(super) fn nature(step: &StepNode, declared: &Declared, position: &Position, scope: &Scope) -> Nature {
    let is_staged = position.is_last && !position.is_source && sinks::can_stage(&declared.distribution, scope);
    let by_key = |names: &[String]| {
        Nature::ByKey(names.iter().map(|name| SortKey { name: name.clone(), ..SortKey::default() }).collect())
    };
    let nature = match &declared.distribution {
        _ if is_staged => Nature::RowWise,
        Distribution::WholeFile | Distribution::TextFile(_) => {
            Nature::Here("it writes a file that cannot be put together from parts")
        }
        Distribution::Leader(reason) => Nature::Here(reason),
        Distribution::WatchesSteps => Nature::Here("it watches other steps"),
        _ if declared.writes => Nature::Effect,
        Distribution::Unstated | Distribution::Inseparable | Distribution::Table(_) => Nature::Effect,
        Distribution::RowWise => Nature::RowWise,
        Distribution::Lookup => Nature::Lookup,
        Distribution::WholeBecause(reason) => Nature::OneTask(reason),
        Distribution::Split(unit) => split(unit, step.name, scope),
        _ if position.is_source => Nature::OneTask("this source cannot be split"),
        Distribution::Sort(keys) => Nature::Sort(keys.clone()),
        Distribution::ByKey(names) => by_key(names),
        Distribution::FirstByKey(names) if !position.order_matters => by_key(names),
        Distribution::AfterSort(keys) => Nature::AfterSort(keys.clone()),
        Distribution::Join(sides) => Nature::Join(sides.clone()),
        Distribution::FirstByKey(_) | Distribution::Product { .. } | Distribution::Whole => {
            Nature::OneTask("it needs all its rows, in order")
        }
    };
    match nature {
        Nature::Here(_) | Nature::Effect | Nature::OneTask(_) => nature,
        _ if limits_errors(step) => Nature::OneTask("it counts its errors against a limit"),
        _ => nature,
    }
}

fn split(unit: &SplitUnit, step: &str, scope: &Scope) -> Nature {
    match unit {
        SplitUnit::Row => Nature::Split("row"),
        SplitUnit::RowGroup => Nature::Split("row group"),
        SplitUnit::File => Nature::Split("file"),
        SplitUnit::ByteRange { .. } => Nature::Split("byte range"),
        SplitUnit::KeyRange(_) if table_ranges::key_of(step, scope).is_some() => Nature::Split("key range"),
        SplitUnit::KeyRange(_) => Nature::OneTask("no key is named to split its query by"),
    }
}

fn limits_errors(step: &StepNode) -> bool {
    let Some(hop) = step.error_hop else { return false };
    ["max_errors", "max_pct_errors"].iter().any(|tag| !["", "0"].contains(&hop.element.text_at(tag).trim()))
}
