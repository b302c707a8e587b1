use std::sync::Arc;

use samovar_databases::{Condition, Database, Keys, Lookup, Preloaded, Table, values};
use samovar_runtime::{name_or, prelude::*};

use crate::shared::{
    Columns, for_each_batch,
    key::{KeyOption, keys},
    narrowing,
};

/// Adds columns of the first matching row of a table to each row.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DatabaseLookup {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The table's schema. It may hold variables.
    #[serde(rename = "lookup/schema")]
    #[schemars(extend("control" = Control::Schema))]
    schema: String,
    /// The table. It may hold variables.
    #[serde(rename = "lookup/table")]
    #[schemars(extend("control" = Control::Table))]
    table: String,
    /// The conditions. Each field is first converted to its column's type.
    #[serde(rename = "lookup/key")]
    keys: Vec<KeyOption>,
    /// The columns to add.
    #[serde(rename = "lookup/value")]
    values: Vec<Returned>,
    /// SQL that orders several matches.
    #[serde(rename = "lookup/orderby")]
    order: String,
    /// Makes several matches an error, unless the whole table is loaded.
    #[serde(rename = "lookup/fail_on_multiple")]
    fail_on_multiple: bool,
    /// Drops a row that has no match.
    #[serde(rename = "lookup/eat_row_on_failure")]
    drop_unmatched: bool,
    /// Remembers answers.
    cache: bool,
    /// The most keys to remember; 0 for any number.
    #[schemars(extend("needs" = "cache"))]
    cache_size: i64,
    /// With the cache, loads the whole table and compares in memory, where letter case always counts.
    #[schemars(extend("needs" = "cache"))]
    cache_load_all: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Returned {
    /// The table's column.
    #[schemars(extend("control" = Control::Column))]
    name: String,
    /// The new field; by default named as the column.
    #[schemars(extend("control" = Control::Field))]
    rename: String,
    /// The value for a row without a match.
    default: String,
    /// The type that the column is expected to have.
    #[serde(rename = "type")]
    kind: Type,
}

impl Declared for DatabaseLookup {
    const ABOUT: About = About::new("DBLookup", Category::Lookup);
    const FORM: Form = Form::new()
        .icon(Icon::Search)
        .pages(&[
            Page::new(
                "table-and-keys",
                &[
                    "connection",
                    "lookup/schema",
                    "lookup/table",
                    "lookup/key/field",
                    "lookup/key/condition",
                    "lookup/key/name",
                    "lookup/key/name2",
                    "lookup/value",
                ],
            ),
            Page::new("cache", &["cache", "cache_size", "cache_load_all"]),
        ])
        .fills(&[Fill::new("lookup/key", &["name", "field"])]);
    const IN_BATCHES: InBatches = InBatches::Restarts;

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::RowWise
    }

    fn trace(&self, flow: &mut Dataflow) {
        let table = Dataset::table(&self.connection, &self.schema, &self.table);
        flow.reads(&table);
        for key in &self.keys {
            key.trace(&table, flow);
        }
        for value in &self.values {
            flow.reads_column(&table, &value.name, name_or(&value.rename, &value.name));
        }
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for DatabaseLookup {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn fields(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        keys(&self.keys, input)?;
        let table = self.open(cx)?.table(&cx.resolve(&self.schema), &cx.resolve(&self.table))?;
        let columns = table.fields(self.values.iter().map(|value| &value.name))?;
        Ok(Some(input.with(self.values.iter().zip(columns.iter()).map(|(value, column)| value.field(column)))))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let plan = |input: &Layout| {
            self.plan(cx, &database.table(&cx.resolve(&self.schema), &cx.resolve(&self.table))?, input)
        };
        for_each_batch(io, &database, plan, |(join, source), io, batch| match source {
            Source::Memory(table) => {
                let join = join.clone();
                let table = table.clone();
                io.output.push_with(batch.len(), move |emit| {
                    let (asked, failed) = join.asked.convert(&batch);
                    let (found, is_found) = table.find(&asked)?;
                    join.emit(emit, &batch, found, &is_found, failed);
                    Ok(())
                })
            }
            Source::Server(lookup) => {
                let (asked, mut failed) = join.asked.convert(&batch);
                let (found, is_found) = self.ask(cx, &database, lookup, join, &asked, &mut failed)?;
                cx.counters().input.add(is_found.iter().filter(|found| **found).count());
                let join = join.clone();
                io.output.push_with(0, move |emit| {
                    join.emit(emit, &batch, found, &is_found, failed);
                    Ok(())
                })
            }
        })
    }
}

enum Source {
    Server(Box<Lookup>),
    Memory(Arc<Preloaded>),
}

/// How incoming rows become keys, and answers become outgoing rows.
struct Join {
    asked: Columns,
    layout: Layout,
    /// One row.
    defaults: Batch,
    drops: bool,
    rejects: bool,
}

impl DatabaseLookup {
    fn plan(&self, cx: &Context, table: &Table, input: &Layout) -> Result<(Layout, (Arc<Join>, Source))> {
        let mut keys = keys(&self.keys, input)?;
        let asked = Columns::for_keys(cx, table, input, &mut keys)?;
        let columns: Vec<_> = self.values.iter().map(|value| value.name.clone()).collect();
        let added: Layout =
            self.values.iter().zip(table.fields(&columns)?.iter()).map(|(value, column)| value.field(column)).collect();
        let defaults = self.values.iter().zip(added.iter()).map(|(value, field)| value.default_value(cx, field));
        let defaults = Batch::from_rows(&added, [defaults.collect::<Result<Vec<_>>>()?]);
        let layout = input.with(added.iter().cloned());
        let join =
            Join { asked, layout: layout.clone(), defaults, drops: self.drop_unmatched, rejects: cx.has_error_hop() };
        Ok((layout, (Arc::new(join), self.source(cx, table, &keys, &columns)?)))
    }

    fn source(&self, cx: &Context, table: &Table, keys: &Keys, columns: &[String]) -> Result<Source> {
        if self.cache && self.cache_load_all && keys.0.iter().all(|key| key.condition != Condition::Like) {
            // Kettle keeps equal keys in a map, where a later row replaces an earlier one.
            let last_wins = keys.0.iter().all(|key| key.condition == Condition::Equal);
            let loaded = Preloaded::load(cx, table, keys, columns, &self.order, last_wins)?;
            cx.counters().input.add(loaded.rows());
            return Ok(Source::Memory(Arc::new(loaded)));
        }
        let lookup = Lookup::new(table, keys, columns, &self.order, 1 + usize::from(self.fail_on_multiple));
        Ok(Source::Server(Box::new(lookup.cached(if self.cache { self.cache_size.max(0) } else { -1 }, cx.memory()))))
    }

    /// For each row the columns of its match or nulls, and whether it had one.
    fn ask(
        &self,
        cx: &Context,
        database: &Database,
        lookup: &mut Lookup,
        join: &Join,
        asked: &Batch,
        failed: &mut Vec<(usize, Error)>,
    ) -> Result<(Batch, Vec<bool>)> {
        let added = join.defaults.layout();
        let mut parts = vec![Batch::nulls(added, 1)];
        let mut picks = vec![(0, 0); asked.len()];
        let mut find = |rows: std::ops::Range<usize>| lookup.find(&asked.slice(rows.start, rows.len()));
        narrowing(database, 0..asked.len(), &mut find, &mut |rows, answer| {
            match answer {
                Err(error) if !join.rejects => return Err(error.at_row(rows.start)),
                Err(error) => failed.push((rows.start, error)),
                Ok(found) => {
                    for (place, row) in rows.enumerate() {
                        match found.of(place) {
                            matches if matches.len() > 1 => {
                                failed.push((row, Error::new("the table has several rows for this key")))
                            }
                            matches => matches.for_each(|index| picks[row] = (parts.len(), index)),
                        }
                    }
                    parts.push(values::conformed(&found.rows, added, cx.conventions())?);
                }
            }
            Ok(())
        })?;
        Ok((Batch::interleave(&parts, &picks), picks.iter().map(|pick| pick.0 > 0).collect()))
    }
}

impl Join {
    fn emit(&self, emit: &mut Emit, input: &Batch, found: Batch, is_found: &[bool], failed: Vec<(usize, Error)>) {
        let mut rejections: Vec<_> =
            failed.iter().map(|(row, error)| Rejection::new(*row, "DBLOOKUPD001", error.message())).collect();
        let missing = (0..input.len()).filter(|&row| !is_found[row]);
        if self.rejects && !self.drops {
            rejections.extend(missing.map(|row| Rejection::new(row, "DBL001", "No lookup found")));
        }
        let picks: Vec<_> =
            is_found.iter().enumerate().map(|(row, found)| if *found { (1, row) } else { (0, 0) }).collect();
        let added = Batch::interleave(&[self.defaults.clone(), found], &picks);
        let output = input.clone().extended(&self.layout, added.into_columns());
        if !self.drops {
            return emit.push_rest(input, output, rejections);
        }
        let mut kept = is_found.to_vec();
        for rejection in rejections.iter() {
            kept[rejection.row] = false;
        }
        emit.push(output.filter_by(|row| kept[row]));
        emit.reject(input, rejections);
    }
}

impl Returned {
    /// As in Kettle 8, the column's own type wins over the one that is stated.
    fn field(&self, column: &Field) -> Field {
        let name = if self.rename.is_empty() { &self.name } else { &self.rename };
        if self.kind == column.kind {
            Field {
                is_time: column.is_time,
                prints_as_timestamp: column.kind.is_temporal(),
                ..Field::new(name, self.kind)
            }
        } else {
            column.renamed(name)
        }
    }

    fn default_value(&self, cx: &Context, field: &Field) -> Result<Value<'_>> {
        let converter = Converter::new(&Field::new(&field.name, Type::String), field, cx.conventions())?;
        Ok(converter.value(&Some(self.default.as_str()).filter(|text| !text.is_empty()).into())?)
    }
}
