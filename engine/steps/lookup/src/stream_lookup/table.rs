//! Finding the rows: in a hash table, or beyond the memory budget by sorting both sides.

use samovar_operators::{Cursor, KeyEncoder, KeyTable, Numbering, Sorted, Sorter, side_by_side};
use samovar_runtime::prelude::{departures::UNREADABLE_DEFAULT, *};

/// The looked-up values become one batch, and Arrow's text columns end at 2 GiB.
const MAX_VALUE_BYTES: usize = 1 << 30;

pub(super) struct Lookup<'a> {
    pub cx: &'a Context,
    pub stream: Stream,
    pub source_encoder: KeyEncoder,
    pub main_encoder: KeyEncoder,
    /// Where the returned fields are in the looked-up rows.
    pub values: Vec<usize>,
    /// One row.
    pub defaults: Batch,
    /// Describes a default that could not be read. It matters only if a key is not found.
    pub unreadable_default: Option<String>,
    pub layout: Layout,
}

/// The looked-up rows so far.
#[derive(Default)]
struct Held {
    table: KeyTable,
    /// For each key, its last row among all of `values`.
    rows: Vec<u32>,
    values: Vec<Batch>,
    count: u32,
    value_bytes: usize,
}

impl<'a> Lookup<'a> {
    pub fn run(self, io: &mut Io) -> Result<()> {
        let mut held = Held::default();
        let mut reservation = self.cx.memory().reservation();
        while let Some(batch) = io.read_from(&self.stream)? {
            self.hold(&batch, &mut held)?;
            let bytes = held.table.bytes() + 2 * (size_of_val(&held.rows[..]) + held.value_bytes);
            if !reservation.resize(bytes) || held.value_bytes > MAX_VALUE_BYTES {
                let mut sorter = Sorter::by(self.cx, &self.keyed(self.defaults.layout()), &[0]);
                self.move_held(held, &mut sorter)?;
                drop(reservation);
                return self.merge_sorted(sorter, io);
            }
        }
        io.map_rest(&self.into_map(held))
    }

    fn hold(&self, batch: &Batch, held: &mut Held) -> Result<()> {
        for key in self.source_encoder.encode(batch)?.iter() {
            match held.rows.get_mut(held.table.add(key) as usize) {
                Some(row) => *row = held.count,
                None => held.rows.push(held.count),
            }
            held.count += 1;
        }
        let values = batch.select(self.defaults.layout(), &self.values);
        held.value_bytes += values.footprint();
        held.values.push(values);
        Ok(())
    }

    fn into_map(self, held: Held) -> Map {
        let Held { table, rows, mut values, count, .. } = held;
        let Self { cx, main_encoder, layout, defaults, unreadable_default, .. } = self;
        let warnings = cx.warnings().clone();
        values.push(defaults);
        let values = Batch::concat(&values);
        Map::new(&layout.clone(), move |batch| {
            let row_of = |key| table.find(key).map_or(count, |number| rows[number as usize]);
            let found: Vec<u32> = main_encoder.encode(&batch)?.iter().map(row_of).collect();
            if let Some(detail) = &unreadable_default {
                for row in (0..found.len()).filter(|&row| found[row] == count) {
                    warnings.refuse(&UNREADABLE_DEFAULT, Error::new(detail).at_row(row))?;
                }
            }
            Ok(batch.extended(&layout, values.take(found).into_columns()))
        })
    }

    /// An encoded key, and then the fields of `layout`.
    fn keyed(&self, layout: &Layout) -> Layout {
        [Field::new("key", Type::Binary)].into_iter().chain(layout.iter().cloned()).collect()
    }

    fn with_keys(&self, keys: Column, batch: &Batch) -> Batch {
        Batch::new(self.keyed(batch.layout()), [&[keys], batch.columns()].concat(), batch.len())
    }

    fn move_held(&self, held: Held, sorter: &mut Sorter) -> Result<()> {
        let values = Batch::concat(&held.values);
        drop(held.values);
        for (piece, rows) in held.rows.chunks(self.cx.batch_rows()).enumerate() {
            let key = |offset| Value::Binary(held.table.keys().get(piece * self.cx.batch_rows() + offset).into());
            let keys = Column::from_values(Type::Binary, (0..rows.len()).map(key));
            sorter.push(self.with_keys(keys, &values.take(rows.to_vec())))?;
        }
        Ok(())
    }

    fn merge_sorted(&self, mut source: Sorter<'a>, io: &mut Io) -> Result<()> {
        while let Some(batch) = io.read_from(&self.stream)? {
            let values = batch.select(self.defaults.layout(), &self.values);
            source.push(self.with_keys(self.source_encoder.encode(&batch)?.to_column(), &values))?;
        }
        let encoder = KeyEncoder::new(&self.keyed(&Layout::default()), &[0], self.cx.conventions());
        let mut numbering = Numbering::new(io.input_layout());
        let mut main = Sorter::new(self.cx, encoder.clone());
        let mut source = Source { rows: source.finish()?, cursor: Cursor::new(encoder.clone()), matched: None };
        while let Some(batch) = io.read()? {
            let keys = self.main_encoder.encode(&batch)?.to_column();
            main.push(self.with_keys(keys, &numbering.number(batch)))?;
        }
        let inputs = io.input_layout().clone();
        let numbered = Numbering::new(&self.layout);
        let mut main = main.finish()?;
        let mut results = Sorter::by(self.cx, numbered.layout(), &[numbered.index()]);
        while let Some(batch) = main.read()? {
            let mut found = BatchBuilder::new(self.defaults.layout());
            for key in encoder.encode(&batch)?.iter() {
                match source.find(key)? {
                    Some(row) => found.push(row.row(0).values().skip(1)),
                    None => {
                        if let Some(detail) = &self.unreadable_default {
                            self.cx.refuse(&UNREADABLE_DEFAULT, Error::new(detail))?;
                        }
                        found.push(self.defaults.row(0).values());
                    }
                }
            }
            let rows = batch.select(&inputs, &(1..=inputs.len()).collect::<Vec<_>>());
            let numbers = batch.select(&numbered.layout().select(&[numbered.index()]), &[inputs.len() + 1]);
            results.push(side_by_side(numbered.layout(), [&rows, &found.finish(), &numbers]))?;
        }
        results.finish()?.send(io.output)
    }
}

/// The looked-up rows in key order.
struct Source<'a> {
    rows: Sorted<'a>,
    cursor: Cursor,
    matched: Option<(Vec<u8>, Batch)>,
}

impl Source<'_> {
    /// The last row with this key. The keys asked for must not fall.
    fn find(&mut self, key: &[u8]) -> Result<Option<&Batch>> {
        loop {
            if self.cursor.needs_batch() {
                self.cursor.load(self.rows.read()?)?;
            }
            match self.cursor.key() {
                Some(own) if own == key => {
                    self.matched = Some((key.to_vec(), self.cursor.batch().slice(self.cursor.row, 1)))
                }
                Some(own) if own < key => {}
                _ => return Ok(self.matched.as_ref().filter(|(matched, _)| matched == key).map(|(_, row)| row)),
            }
            self.cursor.row += 1;
        }
    }
}
