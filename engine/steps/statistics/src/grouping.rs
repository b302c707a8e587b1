//! What both grouping steps share beside their aggregates.

use samovar_operators::aggregate::{AggregateOptions, Function};
use samovar_runtime::prelude::*;

/// The input fields that a grouping looks at.
pub fn named<'a>(keys: &'a [String], aggregates: &'a [AggregateOptions]) -> impl Iterator<Item = &'a str> {
    let subjects = aggregates.iter().filter(|aggregate| aggregate.function != Function::CountAny);
    keys.iter().chain(subjects.map(|aggregate| &aggregate.subject)).map(String::as_str)
}

/// The input's fields. One that ended without learning any has no rows, and may still owe a row of totals, so it is
/// taken to have those that the step names.
pub fn input_fields(input: &Layout, keys: &[String], aggregates: &[AggregateOptions]) -> Layout {
    let names = named(keys, aggregates);
    if input.is_empty() { names.map(|name| Field::new(name, Type::String)).collect() } else { input.clone() }
}

/// The next batch, which must have the fields that [`input_fields`] took it to have.
pub fn read(io: &mut Io, fields: &Layout) -> Result<Option<Batch>> {
    let batch = io.read()?;
    if let Some(batch) = batch.as_ref().filter(|batch| batch.layout().len() < fields.len()) {
        batch.layout().indexes(fields.names())?;
    }
    Ok(batch)
}

/// Each aggregate is a new field, made from its subject.
pub fn trace(aggregates: &[AggregateOptions], flow: &mut Dataflow) {
    for aggregate in aggregates {
        flow.adds(&aggregate.name, named(&[], std::slice::from_ref(aggregate)));
    }
}
