use std::ops::Range;

use samovar_databases::{Database, Matches, begins_with, values};
use samovar_runtime::prelude::*;

use crate::shared::{narrowing, push_joined, reject};

/// The most rows whose queries are sent together.
const MOST_QUERIES: usize = 2048;

/// Runs a query for each row, and passes the row on once with each row of the result.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DatabaseJoin {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The query, with a question mark for each parameter.
    #[schemars(extend("control" = Control::Sql))]
    sql: String,
    /// The fields for the question marks, in order.
    #[serde(rename = "parameter/field/name")]
    #[schemars(extend("control" = Control::Field))]
    parameters: Vec<String>,
    /// The most rows to take from each result; 0 takes all.
    rowlimit: i64,
    /// Passes a row without results on too, with nulls.
    outer_join: bool,
    /// Replaces variables in the query.
    replace_vars: bool,
}

impl Declared for DatabaseJoin {
    const ABOUT: About = About::new("DBJoin", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::Merge);
    const NO_EFFECT: &[&str] = &["parameter/field/type"];
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.queries(&self.connection, &self.sql, &self.parameters);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for DatabaseJoin {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn fields(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        let sql = if self.replace_vars { cx.resolve(&self.sql) } else { self.sql.clone() };
        let added = self.open(cx)?.describe(&sql, &input.select(&input.indexes(&self.parameters)?))?;
        Ok(Some(input.with(added.iter().cloned())))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let sql = if self.replace_vars { cx.resolve(&self.sql) } else { self.sql.clone() };
        let limit = self.rowlimit.try_into().unwrap_or(0);
        let mut join = Join { step: self, cx, database, sql, limit, added: None, together: 1 };
        while let Some(batch) = io.read()? {
            join.batch(io, &batch)?;
        }
        // When no row came, the next steps still learn the fields.
        if join.added.is_none()
            && let Ok(indexes) = io.input_layout().indexes(&self.parameters)
        {
            let described =
                join.database.attempt(|| join.database.describe(&join.sql, &io.input_layout().select(&indexes)))?;
            described.map_or(Ok(()), |added| io.output.announce(&io.input_layout().with(added.iter().cloned())))?;
        }
        Ok(())
    }
}

struct Join<'a> {
    step: &'a DatabaseJoin,
    cx: &'a Context,
    database: Database,
    sql: String,
    limit: usize,
    /// The fields of the first result.
    added: Option<Layout>,
    /// How many queries to send together. A single one streams its result, so this grows only while results are small.
    together: usize,
}

impl Join<'_> {
    fn batch(&mut self, io: &mut Io, batch: &Batch) -> Result<()> {
        let parameters = values::columns(batch, &batch.layout().indexes(&self.step.parameters)?);
        // Only a plain query can be tried again to find the row that fails.
        let most = if begins_with(self.sql.trim_start(), "SELECT") { MOST_QUERIES } else { 1 };
        let mut start = 0;
        while start < batch.len() {
            let rows = start..batch.len().min(start + self.together);
            start = rows.end;
            let bytes = match rows.len() {
                1 => self.stream(io, batch.row(rows.start), &parameters.slice(rows.start, 1))?,
                _ => self.several(io, batch, &parameters, rows.clone())?,
            };
            self.together = (rows.len() * (Batch::FULL_BYTES / 4) / bytes.max(1)).clamp(1, most.min(4 * self.together));
        }
        Ok(())
    }

    /// Like [`Self::several`], it returns the size of the results.
    fn stream(&mut self, io: &mut Io, row: Row, parameters: &Batch) -> Result<usize> {
        let database = self.database.clone();
        let sql = self.sql.clone();
        let mut rows = 0;
        let mut bytes = 0;
        let result = database.attempt(|| {
            database.query(&sql, parameters, self.limit, self.cx.memory(), &mut |found| {
                rows += found.len();
                bytes += found.bytes();
                let found = self.conformed(io, &found)?;
                push_joined(io, row, found)
            })
        })?;
        match result {
            Err(error) => reject(io, row, "DBJOIN001", &error)?,
            Ok(()) if rows == 0 && self.step.outer_join => io.push_row(row.values())?,
            Ok(()) => {}
        }
        Ok(bytes)
    }

    fn several(&mut self, io: &mut Io, batch: &Batch, parameters: &Batch, rows: Range<usize>) -> Result<usize> {
        let database = self.database.clone();
        let sql = self.sql.clone();
        let limit = self.limit;
        let mut bytes = 0;
        let mut ask = |rows: Range<usize>| database.query_each(&sql, &parameters.slice(rows.start, rows.len()), limit);
        narrowing(&database, rows, &mut ask, &mut |rows, answer| match answer {
            Ok(found) => {
                bytes += found.rows.bytes();
                self.push(io, batch, rows, &found)
            }
            Err(error) => reject(io, batch.row(rows.start), "DBJOIN001", &error),
        })?;
        Ok(bytes)
    }

    fn push(&mut self, io: &mut Io, batch: &Batch, rows: Range<usize>, found: &Matches) -> Result<()> {
        let mut left = Vec::new();
        let mut right = Vec::new();
        for (place, row) in rows.enumerate() {
            let matches = found.of(place).take(if self.limit == 0 { usize::MAX } else { self.limit });
            right.extend(matches.map(|index| Some(index as u32)));
            right.extend((right.len() == left.len() && self.step.outer_join).then_some(None));
            left.resize(right.len(), row as u32);
        }
        let added = self.conformed(io, &found.rows)?.take(right);
        io.push(batch.take(left).extended(&io.output.layout(), added.into_columns()))
    }

    fn conformed(&mut self, io: &mut Io, found: &Batch) -> Result<Batch> {
        if self.added.is_none() {
            io.output.announce(&io.input_layout().with(found.layout().iter().cloned()))?;
        }
        self.cx.counters().input.add(found.len());
        values::conformed(found, self.added.get_or_insert_with(|| found.layout().clone()), self.cx.conventions())
    }
}
