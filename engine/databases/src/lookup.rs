//! The query that finds a table's rows for a whole batch, and its cache.

use foldhash::{HashMap, HashSet};
use samovar_runtime::{Memory, Reservation, Result};
use samovar_values::{Batch, BatchBuilder, Conventions, Layout, Value};

use crate::{Keys, Matches, Table, driver::Select, values};

/// A cache that has grown to this size, or that the memory budget refuses, starts again, whatever number of rows it was allowed.
const CACHE_BYTES: usize = 64 << 20;

/// Finds the rows of a table that match each incoming row.
pub struct Lookup {
    query: Query,
    cache: Option<Cache>,
}

struct Query {
    table: Table,
    keys: Keys,
    columns: String,
    order: String,
    limit: usize,
    is_for_comparison: bool,
    reads_latest: bool,
}

struct Cache {
    layout: Layout,
    results: HashMap<Vec<u8>, Vec<Vec<Value<'static>>>>,
    most_keys: usize,
    reservation: Reservation,
    is_refused: bool,
}

impl Lookup {
    /// Returns `columns` of up to `limit` matches a row; of all, for 0. `order` is SQL, and may be empty.
    pub fn new(table: &Table, keys: &Keys, columns: &[String], order: &str, limit: usize) -> Self {
        let names = table.database().names();
        let query = Query {
            table: table.clone(),
            keys: keys.clone(),
            columns: if columns.is_empty() { "1".to_owned() } else { names.quote_each(columns).join(", ") },
            order: order.trim().to_owned(),
            limit,
            is_for_comparison: false,
            reads_latest: false,
        };
        Self { query, cache: None }
    }

    /// For rows that are only compared with new values, and that no later step sees.
    pub(crate) fn for_comparison(mut self) -> Self {
        self.query.is_for_comparison = true;
        self
    }

    /// Whether to see what others have committed since the transaction began, which may lock the rows.
    pub(crate) fn read_latest(&mut self, on: bool) {
        self.query.reads_latest = on;
    }

    /// Remembers answers. The size is Kettle's: below 0 for none, and 0 for any number.
    pub fn cached(self, size: i64, memory: &Memory) -> Self {
        let most_keys = usize::try_from(size).ok().map(|size| if size == 0 { usize::MAX } else { size });
        let empty = |most_keys| Cache {
            layout: Layout::default(),
            results: HashMap::default(),
            most_keys,
            reservation: memory.reservation(),
            is_refused: false,
        };
        Self { cache: most_keys.map(empty), ..self }
    }

    /// The matches for each of one or more rows.
    pub fn find(&mut self, rows: &Batch) -> Result<Matches> {
        match &mut self.cache {
            Some(cache) => cache.find(&self.query, rows),
            None => self.query.find(rows),
        }
    }
}

impl Query {
    /// Rows with a null that is to match a null are asked apart, so that the others' query can use an index.
    fn find(&self, rows: &Batch) -> Result<Matches> {
        let has_null = self.keys.seek_nulls(self.table.database(), rows);
        if has_null.iter().all(|other| *other == has_null[0]) {
            return self.ask(rows);
        }
        let [plain, others] = [false, true].map(|wanted| rows.filter_by(|row| has_null[row] == wanted));
        Matches::merged([self.ask(&plain)?, self.ask(&others)?], &has_null, self.table.database().conventions())
    }

    fn ask(&self, rows: &Batch) -> Result<Matches> {
        let (condition, parameters) = self.keys.filter(self.table.database(), rows);
        let parameters = self.table.bind(&condition.compared, &parameters)?;
        let select = Select {
            table: self.table.name().to_owned(),
            columns: self.columns.clone(),
            condition,
            order: self.order.clone(),
            is_for_comparison: self.is_for_comparison,
            reads_latest: self.reads_latest,
        };
        self.table.database().with(|connection| connection.look_up(&select, &parameters, self.limit))
    }
}

impl Cache {
    fn find(&mut self, query: &Query, rows: &Batch) -> Result<Matches> {
        if self.results.len() > self.most_keys || self.reservation.bytes() > CACHE_BYTES || self.is_refused {
            self.results.clear();
            self.reservation.clear();
            self.is_refused = false;
        }
        let fields = values::columns(rows, &query.keys.fields());
        let keys: Vec<_> = fields.rows().map(|row| values::key(row.values())).collect();
        let mut asked = HashSet::default();
        let unknown: Vec<_> =
            (0..keys.len()).filter(|&row| !self.results.contains_key(&keys[row]) && asked.insert(&keys[row])).collect();
        if !unknown.is_empty() {
            let found = query.find(&values::pick(rows, &unknown))?;
            self.keep(&found, unknown.iter().map(|&row| keys[row].clone()), query.table.database().conventions())?;
        }
        let mut rows = BatchBuilder::new(&self.layout);
        let mut counts = Vec::with_capacity(keys.len());
        for result in keys.iter().map(|key| &self.results[key]) {
            result.iter().for_each(|row| rows.push(row.iter().map(Value::borrowed)));
            counts.push(result.len() as u64);
        }
        Ok(Matches::from_counts(rows.finish(), counts))
    }

    fn keep(
        &mut self,
        found: &Matches,
        keys: impl ExactSizeIterator<Item = Vec<u8>>,
        conventions: &Conventions,
    ) -> Result<()> {
        if self.layout.is_empty() {
            self.layout = found.rows.layout().clone();
        }
        let rows = values::conformed(&found.rows, &self.layout, conventions)?;
        let bytes = rows.bytes() + (keys.len() * 4 + rows.len() * self.layout.len()) * size_of::<Value>();
        self.is_refused = !self.reservation.grow(bytes);
        for (asked, key) in keys.enumerate() {
            self.results.insert(key, found.of(asked).map(|row| rows.row(row).to_vec()).collect());
        }
        Ok(())
    }
}
