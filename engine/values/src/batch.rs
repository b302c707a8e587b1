//! Rows as columns: the unit that moves between steps.

use std::{fmt::Debug, sync::Arc};

use arrow_array::{BooleanArray, UInt32Array};
use arrow_buffer::BooleanBuffer;
use arrow_select::filter::FilterBuilder;

use crate::{BatchBuilder, Column, Layout, Type, Value};

/// Some rows of one layout. Clones and slices share memory. A batch may have rows and no fields.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    layout: Layout,
    columns: Vec<Column>,
    rows: usize,
    guard: Option<Arc<dyn Debug + Send + Sync>>,
}

impl PartialEq for Batch {
    fn eq(&self, other: &Self) -> bool {
        self.rows == other.rows && self.layout == other.layout && self.columns == other.columns
    }
}

impl Batch {
    /// Sources end a batch at this size whatever its rows, so that wide rows cannot fill the memory.
    pub const FULL_BYTES: usize = 4 << 20;

    /// # Panics
    /// When the columns do not have the layout's types and `rows` values each.
    pub fn new(layout: Layout, columns: Vec<Column>, rows: usize) -> Self {
        assert_eq!(layout.len(), columns.len(), "one column a field");
        for (field, column) in layout.iter().zip(&columns) {
            assert_eq!((column.kind(), column.len()), (field.kind.or(Type::String), rows), "field [{}]", field.name);
        }
        Self { layout, columns, rows, guard: None }
    }

    /// Keeps `guard`, such as a share of the memory budget, until this batch and its clones are dropped.
    pub fn with_guard(mut self, guard: impl Debug + Send + Sync + 'static) -> Self {
        self.guard = Some(Arc::new(guard));
        self
    }

    /// `rows` rows of nulls.
    pub fn nulls(layout: &Layout, rows: usize) -> Self {
        Self::new(layout.clone(), layout.iter().map(|field| Column::nulls(field.kind, rows)).collect(), rows)
    }

    pub fn from_rows<'a>(layout: &Layout, rows: impl IntoIterator<Item = impl IntoIterator<Item = Value<'a>>>) -> Self {
        let mut builder = BatchBuilder::new(layout);
        rows.into_iter().for_each(|row| builder.push(row));
        builder.finish()
    }

    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    #[inline]
    pub fn column(&self, index: usize) -> &Column {
        &self.columns[index]
    }

    pub fn into_columns(self) -> Vec<Column> {
        self.columns
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn bytes(&self) -> usize {
        self.columns.iter().map(Column::bytes).sum()
    }

    /// Its data, and the arrays' own bookkeeping, which is most of a batch of one row.
    pub fn footprint(&self) -> usize {
        const ARRAY_BYTES: usize = 320;
        self.bytes() + (self.columns.len() + 1) * ARRAY_BYTES
    }

    #[inline]
    pub fn row(&self, index: usize) -> Row<'_> {
        Row { batch: self, index }
    }

    #[inline]
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + DoubleEndedIterator {
        (0..self.rows).map(|index| self.row(index))
    }

    /// These columns and then `added`, under `layout`.
    pub fn extended(mut self, layout: &Layout, added: impl IntoIterator<Item = Column>) -> Self {
        self.columns.extend(added);
        Self::new(layout.clone(), self.columns, self.rows)
    }

    /// As many of the first columns as `layout` has fields, under it.
    pub fn truncated(mut self, layout: &Layout) -> Self {
        self.columns.truncate(layout.len());
        self.relabelled(layout)
    }

    /// The same batch with one column replaced by another of its type.
    pub fn replaced(mut self, index: usize, column: Column) -> Self {
        self.columns[index] = column;
        Self::new(self.layout, self.columns, self.rows)
    }

    /// The same columns under other names or settings.
    pub fn relabelled(self, layout: &Layout) -> Self {
        self.extended(layout, [])
    }

    /// The columns at `indexes`, under `layout`.
    pub fn select(&self, layout: &Layout, indexes: &[usize]) -> Self {
        Self::new(layout.clone(), indexes.iter().map(|&index| self.columns[index].clone()).collect(), self.rows)
    }

    pub fn slice(&self, start: usize, rows: usize) -> Self {
        self.mapped(rows, |column| column.slice(start, rows))
    }

    /// Slices of at most `rows` rows.
    pub fn chunks(&self, rows: usize) -> impl Iterator<Item = Self> {
        (0..self.rows).step_by(rows).map(move |start| self.slice(start, rows.min(self.rows - start)))
    }

    /// The rows at `rows`, which may repeat; a `None` gives a row of nulls.
    pub fn take(&self, rows: impl Into<UInt32Array>) -> Self {
        let rows = rows.into();
        self.mapped(rows.len(), |column| column.take(&rows))
    }

    pub fn filter(&self, keep: &BooleanBuffer) -> Self {
        let kept = keep.count_set_bits();
        if kept == self.rows {
            return self.clone();
        }
        let predicate = FilterBuilder::new(&BooleanArray::new(keep.clone(), None)).optimize().build();
        self.mapped(kept, |column| column.filter(&predicate))
    }

    pub fn filter_by(&self, keep: impl FnMut(usize) -> bool) -> Self {
        self.filter(&BooleanBuffer::collect_bool(self.rows, keep))
    }

    /// One or more batches with the same types, end to end, under the first one's layout.
    pub fn concat(batches: &[Self]) -> Self {
        if let [only] = batches {
            return only.clone();
        }
        Self::combined(batches, batches.iter().map(Self::len).sum(), Column::concat)
    }

    /// The rows at `(batch, row)` positions, from one or more batches with the same types.
    pub fn interleave(batches: &[Self], picks: &[(usize, usize)]) -> Self {
        Self::combined(batches, picks.len(), |columns| Column::interleave(columns, picks))
    }

    fn combined(batches: &[Self], rows: usize, combine: impl Fn(&[&Column]) -> Column) -> Self {
        let layout = batches[0].layout.clone();
        let across = |index| combine(&batches.iter().map(|batch| batch.column(index)).collect::<Vec<_>>());
        Self { columns: (0..layout.len()).map(across).collect(), layout, rows, guard: None }
    }

    fn mapped(&self, rows: usize, change: impl Fn(&Column) -> Column) -> Self {
        Self { layout: self.layout.clone(), columns: self.columns.iter().map(change).collect(), rows, guard: None }
    }
}

/// A view of one row of a batch.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub batch: &'a Batch,
    pub index: usize,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn get(self, field: usize) -> Value<'a> {
        self.batch.columns[field].get(self.index)
    }

    #[inline]
    pub fn values(self) -> impl ExactSizeIterator<Item = Value<'a>> {
        self.batch.columns.iter().map(move |column| column.get(self.index))
    }

    pub fn to_vec(self) -> Vec<Value<'static>> {
        self.values().map(Value::into_owned).collect()
    }

    /// A batch of this row alone.
    pub fn to_batch(self) -> Batch {
        self.batch.slice(self.index, 1)
    }
}
