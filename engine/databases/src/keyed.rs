//! Runs "look the row up, then write" for a whole batch, with the result of doing it a row at a time.
//!
//! All rows are looked up at once and their writes are put off. Only when a row's class (see [`crate::classes`]) has
//! been written to are the writes carried out, and the next rows looked up again. So they are when an insert shows that
//! another connection has added a key since the lookup.

use samovar_runtime::{Error, Result};
use samovar_values::{Batch, Row};

use crate::{
    Keys, Lookup, Matches, Table, Writer,
    classes::{Assignments, Classifier},
    driver::Change,
    values,
};

/// What a step does with each row.
pub trait Procedure {
    type Write: Copy;

    fn needs_lookup(&self, _row: Row) -> bool {
        true
    }

    /// What to write for a row, given the first row that the table has for it. An error refuses the row.
    /// If the table has changed meanwhile, it is asked again from an earlier row on.
    fn decide(&mut self, row: Row, found: Option<Row>) -> Result<Option<Self::Write>>;

    /// Carries out the writes for some rows of the batch. After a failure it is called again for fewer.
    fn apply(&mut self, on: &Target, writes: &[(usize, Self::Write)]) -> Result<()>;
}

/// What became of a row.
pub enum Fate<W> {
    Left,
    Written(W),
    Refused(Error),
}

/// What a [`Procedure`] writes from and to.
pub struct Target<'a> {
    pub table: &'a Table,
    pub batch: &'a Batch,
    /// No two writes concern the same rows of the table, and none can make another fail: any order will do.
    pub is_unordered: bool,
}

impl Target<'_> {
    /// Sets `columns` to `values` in the rows that `keys` finds for each of `rows`.
    pub fn update(&self, columns: &[String], values: &Batch, keys: &Keys, rows: &Batch) -> Result<()> {
        if columns.is_empty() { Ok(()) } else { self.change(columns, values, keys, rows) }
    }

    pub fn delete(&self, keys: &Keys, rows: &Batch) -> Result<()> {
        self.change(&[], &values::columns(rows, &[]), keys, rows)
    }

    fn change(&self, columns: &[String], values: &Batch, keys: &Keys, rows: &Batch) -> Result<()> {
        let database = self.table.database();
        // As in a lookup, the rows without a null get a statement that can use an index.
        let is_apart = if self.is_unordered { keys.seek_nulls(database, rows) } else { vec![false; rows.len()] };
        for wanted in [false, true].into_iter().filter(|wanted| is_apart.contains(wanted)) {
            let [values, rows] = [values, rows].map(|batch| batch.filter_by(|row| is_apart[row] == wanted));
            let (condition, parameters) = keys.filter(database, &rows);
            let change = Change {
                table: self.table.name().to_owned(),
                assigned: database.names().quote_each(columns),
                condition,
            };
            let columns = [&change.assigned[..], &change.condition.compared].concat();
            let parameters = self.table.bind(&columns, &values::beside(&[&values, &parameters]))?;
            database.write(|connection| match self.is_unordered {
                true => connection.change_distinct(&change, &parameters),
                false => connection.execute_each(&change.sql(), &parameters).map(drop),
            })?;
        }
        Ok(())
    }
}

/// A table that a step looks up and writes by key.
pub struct KeyedTable {
    pub table: Table,
    lookup: Lookup,
    classifier: Classifier,
    inserted: Vec<String>,
    written: Vec<String>,
    /// Once known: whether every unique key either has all the class's columns, or none that the step writes.
    keys_are_independent: Option<bool>,
}

impl KeyedTable {
    pub fn new(table: Table, keys: &Keys, lookup: Lookup, assignments: &Assignments) -> Self {
        let names = |columns: &[(String, _)]| columns.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>();
        let inserted = names(&assignments.inserted);
        let classifier = Classifier::new(keys, assignments);
        let written = [inserted.clone(), names(&assignments.updated)].concat();
        Self { table, lookup: lookup.for_comparison(), classifier, inserted, written, keys_are_independent: None }
    }

    /// The fate of each of `rows`, which are ascending indexes in `batch`. Unless the writer is tolerant, a refusal is an error.
    pub fn run<P: Procedure>(
        &mut self,
        writer: &mut Writer,
        batch: &Batch,
        rows: &[usize],
        procedure: &mut P,
    ) -> Result<Vec<Fate<P::Write>>> {
        let is_limited =
            self.classifier.has_text(batch) && !self.table.database().with(|it| Ok(it.compares_many_keys()))?;
        let size = if is_limited { self.classifier.most_text_keys() } else { rows.len().max(1) };
        let mut fates = Vec::with_capacity(rows.len());
        for rows in rows.chunks(size) {
            let part = values::pick(batch, rows);
            let (classes, is_complete) = match self.table.database().attempt(|| self.table.layout().map(drop))? {
                Ok(()) => self.classifier.classify(&self.table, &part)?,
                Err(_) => (vec![0; part.len()], false),
            };
            let may_reorder = is_complete && self.keys_are_independent()?;
            self.lookup.read_latest(false);
            fates.extend(Pass::new(self, writer, procedure, batch, rows, classes, may_reorder).run()?);
        }
        writer.end_batch().map(|()| fates)
    }

    fn keys_are_independent(&mut self) -> Result<bool> {
        if let Some(known) = self.keys_are_independent {
            return Ok(known);
        }
        let has = |columns: &[String], name: &str| columns.iter().any(|column| column.eq_ignore_ascii_case(name));
        let is_independent = |columns: &[String]| {
            self.classifier.keys.iter().all(|(key, _)| has(columns, key))
                || columns.iter().all(|column| !column.is_empty() && !has(&self.written, column))
        };
        let known = self.table.unique_keys()?.is_some_and(|keys| keys.iter().all(|key| is_independent(&key.columns)));
        Ok(*self.keys_are_independent.insert(known))
    }
}

/// Where the answer for a row is, and the round in which it was asked for.
#[derive(Clone, Copy, Default)]
struct Answer {
    round: usize,
    query: usize,
    place: usize,
}

/// The work on one batch. A round ends whenever the pending writes are carried out; the first is 1.
struct Pass<'a, P: Procedure> {
    keyed: &'a mut KeyedTable,
    writer: &'a mut Writer,
    procedure: &'a mut P,
    batch: &'a Batch,
    /// The pass's own rows are counted by their place among these indexes in the batch.
    rows: &'a [usize],
    classes: Vec<usize>,
    may_reorder: bool,
    round: usize,
    /// By class, the last round that wrote to it.
    written: Vec<usize>,
    answers: Vec<Answer>,
    queries: Vec<Matches>,
    last_asked: Option<usize>,
    /// Indexes in the batch.
    pending: Vec<usize>,
    has_repeats: bool,
    fates: Vec<Fate<P::Write>>,
}

impl<'a, P: Procedure> Pass<'a, P> {
    fn new(
        keyed: &'a mut KeyedTable,
        writer: &'a mut Writer,
        procedure: &'a mut P,
        batch: &'a Batch,
        rows: &'a [usize],
        classes: Vec<usize>,
        may_reorder: bool,
    ) -> Self {
        let written = vec![0; classes.len()];
        let answers = vec![Answer::default(); classes.len()];
        let queries = Vec::new();
        let pending = Vec::new();
        let fates = Vec::new();
        Self {
            keyed,
            writer,
            procedure,
            batch,
            rows,
            classes,
            may_reorder,
            round: 1,
            written,
            answers,
            queries,
            last_asked: None,
            pending,
            has_repeats: false,
            fates,
        }
    }

    /// The next row is the first without a fate, since carrying out the writes may take fates back.
    fn run(mut self) -> Result<Vec<Fate<P::Write>>> {
        while self.fates.len() < self.rows.len() || !self.pending.is_empty() {
            let row = self.fates.len();
            if row == self.rows.len() || self.depends_on_pending(row) {
                self.flush()?;
                continue;
            }
            let fate = match self.decide(row)? {
                Ok(None) => Fate::Left,
                Ok(Some(write)) => {
                    self.has_repeats |= self.written[self.classes[row]] == self.round;
                    self.written[self.classes[row]] = self.round;
                    self.pending.push(self.rows[row]);
                    Fate::Written(write)
                }
                Err(error) if self.writer.is_tolerant() => Fate::Refused(error),
                Err(error) => {
                    self.flush()?;
                    if self.fates.len() < row {
                        continue;
                    }
                    return Err(error.at_row(self.rows[row]));
                }
            };
            self.fates.push(fate);
        }
        Ok(self.fates)
    }

    fn depends_on_pending(&self, row: usize) -> bool {
        self.written[self.classes[row]] == self.round && self.procedure.needs_lookup(self.batch.row(self.rows[row]))
    }

    /// The inner error is the row's own.
    fn decide(&mut self, row: usize) -> Result<Result<Option<P::Write>>> {
        let values = self.batch.row(self.rows[row]);
        if !self.procedure.needs_lookup(values) {
            return Ok(self.procedure.decide(values, None));
        }
        if self.is_stale(row)
            && let Err(error) = self.look_up_from(row)?
        {
            return Ok(Err(error));
        }
        let Answer { query, place, .. } = self.answers[row];
        Ok(self.procedure.decide(values, self.queries[query].first(place)))
    }

    fn is_stale(&self, row: usize) -> bool {
        self.answers[row].round <= self.written[self.classes[row]]
    }

    /// Asks twice as far ahead as the last answers lasted, so that a key that keeps changing wastes little.
    fn look_up_from(&mut self, first: usize) -> Result<Result<()>> {
        let end = self.last_asked.replace(first).map_or(usize::MAX, |last| first + 2 * (first - last) - 1);
        let is_wanted = |row: &usize| {
            self.is_stale(*row)
                && self.written[self.classes[*row]] < self.round
                && self.procedure.needs_lookup(self.batch.row(self.rows[*row]))
        };
        let rows: Vec<_> = (first..end.min(self.classes.len())).filter(is_wanted).collect();
        match self.look_up(&rows)? {
            Err(_) if rows.len() > 1 => self.look_up(&[first]),
            result => Ok(result),
        }
    }

    fn look_up(&mut self, rows: &[usize]) -> Result<Result<()>> {
        let asked = values::pick(self.batch, &Vec::from_iter(rows.iter().map(|&row| self.rows[row])));
        let KeyedTable { table, lookup, .. } = self.keyed;
        Ok(table.database().attempt(|| lookup.find(&asked))?.map(|found| {
            for (place, &row) in rows.iter().enumerate() {
                self.answers[row] = Answer { round: self.round, query: self.queries.len(), place };
            }
            self.queries.push(found);
        }))
    }

    fn flush(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        let is_distinct = !std::mem::take(&mut self.has_repeats);
        if pending.is_empty() {
            return Ok(());
        }
        let KeyedTable { table, lookup, inserted, .. } = &mut *self.keyed;
        let table = &*table;
        let place = |row| self.rows.partition_point(|other| *other < row);
        let target = Target { table, batch: self.batch, is_unordered: is_distinct && self.may_reorder };
        let planned = |&row: &usize| {
            if let Fate::Written(write) = self.fates[place(row)] { Some((row, write)) } else { None }
        };
        let mut apply =
            |rows: &[usize]| self.procedure.apply(&target, &rows.iter().filter_map(planned).collect::<Vec<_>>());
        let mut has_appeared = |row: usize, is_in_transaction: bool| {
            let answer = self.answers[place(row)];
            let was_missing = answer.round > 0 && self.queries[answer.query].of(answer.place).is_empty();
            if !was_missing {
                return Ok(false);
            }
            lookup.read_latest(is_in_transaction);
            let found = table.database().attempt(|| lookup.find(&self.batch.slice(row, 1)))?;
            Ok(found.is_ok_and(|found| found.count() > 0))
        };
        let written = self.writer.write_looked_up(table, inserted, &pending, &mut apply, &mut has_appeared)?;
        for (row, error) in written.refused {
            self.fates[place(row)] = Fate::Refused(error);
        }
        if let Some(row) = written.outdated {
            self.fates.truncate(place(row));
            self.answers.fill(Answer::default());
            self.queries.clear();
            self.last_asked = None;
        }
        self.round += 1;
        Ok(())
    }
}
