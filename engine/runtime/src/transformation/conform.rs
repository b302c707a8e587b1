//! Making rows fit a layout by position, as Kettle does where streams with other fields meet.

use samovar_values::{
    Batch, Column, Converter, Field, Layout, Type, cast,
    departures::{MIXED_FIELDS, OTHER_FIELD_COUNT},
};

use crate::{Context, Error, Result};

/// `batch` under `layout`. Other names are harmless, as in SQL's `UNION`; values that would change are not.
pub(super) fn conform(batch: Batch, layout: &Layout, cx: &Context) -> Result<Batch> {
    if batch.layout() == layout {
        return Ok(batch);
    }
    let mut columns = Vec::new();
    let mut fault = None;
    for (index, field) in layout.iter().enumerate() {
        let (column, problem) = fitted(&batch, index, field, layout, cx);
        columns.push(column);
        fault = fault.or(problem);
    }
    let meeting = || {
        let arrived = describe(batch.layout());
        format!("rows with the fields [{arrived}] meet rows with the fields [{}]", describe(layout))
    };
    if cx.values_matter {
        if let Some(fault) = fault {
            cx.warnings().refuse(&MIXED_FIELDS, fault.context(meeting()))?;
        } else if batch.layout().len() != layout.len() {
            cx.warnings().note_times(&OTHER_FIELD_COUNT, batch.len(), Error::new(meeting()))?;
        }
    }
    Ok(Batch::new(layout.clone(), columns, batch.len()))
}

/// The column of `batch` at `index` as one of `field`, and what is wrong with that.
fn fitted(batch: &Batch, index: usize, field: &Field, layout: &Layout, cx: &Context) -> (Column, Option<Error>) {
    let nulls = || Column::nulls(field.kind, batch.len());
    let Some(own) = batch.layout().get(index) else { return (nulls(), None) };
    let column = batch.column(index);
    let is_same_type = own.kind.or(Type::String) == field.kind.or(Type::String);
    let is_elsewhere = || layout.find(&own.name).is_some() || batch.layout().find(&field.name).is_some();
    let is_another_field = !own.is_named(&field.name) && (is_elsewhere() || !own.kind.is_like(field.kind));
    let first_value = || (0..batch.len()).find(|&row| !column.is_null(row));
    let misplaced = is_another_field
        .then(first_value)
        .flatten()
        .map(|row| Error::new(format_args!("the value of [{}] would go to [{}]", own.name, field.name)).at_row(row));
    if is_same_type {
        return (column.clone(), misplaced);
    }
    let converter = match Converter::new(own, field, cx.conventions()) {
        Ok(converter) => converter,
        Err(error) => return (nulls(), Some(error.into())),
    };
    let (converted, failures) = converter.column(column);
    let failure = failures.into_iter().next().map(Error::from);
    let is_changed = |row: &usize| cast(&converted.get(*row), own.kind).is_some_and(|back| back != column.get(*row));
    let rounded = || {
        let row = field.kind.wider(own.kind).and_then(|_| (0..batch.len()).find(is_changed))?;
        Some(Error::new(format_args!("the value of [{}] has more digits than a {}", own.name, field.kind)).at_row(row))
    };
    let fault = misplaced.or(failure).or_else(rounded);
    (converted, fault)
}

/// Kettle's safe mode.
pub(super) fn require_same_fields(arrived: &Layout, expected: &Layout) -> Result<()> {
    if kinds(arrived).eq(kinds(expected))
        && arrived.iter().zip(expected.iter()).all(|(one, other)| one.is_named(&other.name))
    {
        return Ok(());
    }
    let arrived = describe(arrived);
    let expected = describe(expected);
    Err(Error::new(format_args!("safe mode: rows with the fields [{arrived}] meet rows with the fields [{expected}]")))
}

fn kinds(layout: &Layout) -> impl Iterator<Item = Type> {
    layout.iter().map(|field| field.kind.or(Type::String))
}

fn describe(layout: &Layout) -> String {
    layout.iter().map(|field| format!("{} {}", field.name, field.kind)).collect::<Vec<_>>().join(", ")
}
