//! Picks fields from a batch, and converts each to another type.

use std::sync::Arc;

use samovar_databases::{Keys, Table, values};
use samovar_runtime::{Warnings, prelude::*};

pub struct Columns {
    layout: Layout,
    /// A field that has the right type already is left as it is.
    sources: Vec<(usize, Option<Converter>)>,
    /// Only for keys, where a rounded number would find the row of another.
    key_warnings: Option<Arc<Warnings>>,
}

impl Columns {
    /// Takes each field's index in the input, and what it is to become.
    pub fn new(cx: &Context, input: &Layout, fields: impl IntoIterator<Item = (usize, Field)>) -> Result<Self> {
        let mut layout = Vec::new();
        let mut sources = Vec::new();
        for (index, to) in fields {
            let differs = input[index].kind.or(Type::String) != to.kind.or(Type::String);
            sources.push((index, differs.then(|| Converter::new(&input[index], &to, cx.conventions())).transpose()?));
            layout.push(if differs { Field::new(&to.name, to.kind) } else { input[index].clone() });
        }
        Ok(Self { layout: layout.into_iter().collect(), sources, key_warnings: None })
    }

    /// Gives the fields of `keys` the types of their columns, and points the keys at the converted fields.
    pub fn for_keys(cx: &Context, table: &Table, input: &Layout, keys: &mut Keys) -> Result<Self> {
        let columns = table.fields(keys.0.iter().map(|key| &key.column))?;
        let mut fields = Vec::new();
        for (key, column) in keys.0.iter_mut().zip(columns.iter()) {
            for index in &mut key.fields {
                fields.push((std::mem::replace(index, fields.len()), Field::new(&column.name, column.kind)));
            }
        }
        Ok(Self { key_warnings: Some(cx.warnings().clone()), ..Self::new(cx, input, fields)? })
    }

    /// The converted fields, in which a value that failed is null, and the first error of each row.
    pub fn convert(&self, batch: &Batch) -> (Batch, Vec<(usize, Error)>) {
        let mut failed = Vec::new();
        let column = |(index, converter): &(usize, Option<Converter>)| {
            let Some(converter) = converter else { return batch.column(*index).clone() };
            let (column, errors) = converter.column(batch.column(*index));
            failed.extend(errors.into_iter().map(|(row, error)| (row, Error::from(error))));
            if let Some(warnings) = &self.key_warnings {
                for row in values::rounded_rows(batch.column(*index), &column) {
                    let error = Error::new(format_args!("field [{}] is a key", batch.layout()[*index].name));
                    failed.extend(warnings.refuse(&departures::ROUNDED_KEY, error).err().map(|error| (row, error)));
                }
            }
            column
        };
        let converted = Batch::new(self.layout.clone(), self.sources.iter().map(column).collect(), batch.len());
        failed.sort_by_key(|(row, _)| *row);
        failed.dedup_by_key(|(row, _)| *row);
        (converted, failed)
    }

    /// Like [`Columns::convert`], where any failure is the step's.
    pub fn convert_all(&self, batch: &Batch) -> Result<Batch> {
        let (converted, failed) = self.convert(batch);
        failed.into_iter().next().map_or(Ok(converted), |(row, error)| Err(error.at_row(row)))
    }
}
