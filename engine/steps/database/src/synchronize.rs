use std::collections::{HashMap, hash_map::Entry};

use samovar_databases::{Database, KeyedTable, Writer};
use samovar_runtime::{Role, prelude::*};

use crate::changes::{Assignment, Change, Changes, Destination, Wish};
use crate::shared::{Texts, texts};

/// Inserts, updates or deletes each row as a flag field says, such as the one that Merge rows (diff) adds.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Synchronize {
    #[serde(rename = ".")]
    to: Destination,
    /// The columns to write.
    #[serde(rename = "lookup/value")]
    values: Vec<Assignment>,
    /// The field with the flag. A row with any other flag than these three is only passed on.
    #[schemars(extend("inject" = "OPERATION_ORDER_FIELD", "control" = Control::Field))]
    operation_order_field: String,
    /// The flag that inserts. It may hold variables.
    #[schemars(extend("inject" = "ORDER_INSERT", "start" = "new"))]
    order_insert: String,
    /// The flag that updates. It may hold variables.
    #[schemars(extend("inject" = "ORDER_UPDATE", "start" = "changed"))]
    order_update: String,
    /// The flag that deletes. It may hold variables.
    #[schemars(extend("inject" = "ORDER_DELETE", "start" = "deleted"))]
    order_delete: String,
    /// Fails unless the table has each row that is not to be inserted, and skips updates that change nothing.
    #[schemars(extend("inject" = "PERFORM_LOOKUP"))]
    perform_lookup: bool,
    /// Takes each row's table from a field.
    #[schemars(extend("inject" = "TABLE_NAME_IN_FIELD"))]
    tablename_in_field: bool,
    /// The field that names the table.
    #[schemars(extend("inject" = "TABLE_NAME_FIELD", "control" = Control::Field, "needs" = "tablename_in_field"))]
    tablename_field: String,
    /// Changes only the code of a rejected row. Rows are sent in bulk either way.
    #[schemars(extend("inject" = "USE_BATCH_UPDATE"))]
    use_batch: bool,
}

impl Declared for Synchronize {
    const ABOUT: About = About::new("SynchronizeAfterMerge", Category::Output).role(Role::ApplyChanges);
    const FORM: Form = Form::new()
        .icon(Icon::Merge)
        .pages(&[
            Page::new(
                "table-and-keys",
                &[
                    "connection",
                    "lookup/schema",
                    "lookup/table",
                    "commit",
                    "lookup/key/field",
                    "lookup/key/condition",
                    "lookup/key/name",
                    "lookup/key/name2",
                ],
            ),
            Page::new("values", &["lookup/value"]),
            Page::new(
                "operations",
                &["operation_order_field", "order_insert", "order_update", "order_delete", "perform_lookup"],
            ),
        ])
        .fills(&[Fill::new("lookup/key", &["name", "field"]), Fill::new("lookup/value", &["name", "rename"])])
        .table(Destination::MAPPING);

    fn effects(&self) -> Vec<Effect> {
        vec![self.to.effect()]
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.operation_order_field]);
        flow.uses_if(self.tablename_in_field, &self.tablename_field);
        self.to.trace(&self.to.dataset().unless(self.tablename_in_field), &self.values, flow);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.to.connection]
    }
}

impl ExternalStep for Synchronize {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.to.connection)
    }

    fn layout(&self, _: &Context, input: &Layout) -> Result<Option<Layout>> {
        Ok(Some(input.clone()))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let mut next = io.read()?;
        if next.is_none() {
            return Ok(());
        }
        let mut changes = Changes::new(cx, io.input_layout(), &self.to, &self.values, true, true)?;
        changes.compares_as_field = true;
        let mut work = Work { writer: self.to.writer(cx, &database)?, database, changes, tables: HashMap::new() };
        while let Some(batch) = next {
            let passed = self.synchronize(&mut work, cx, io, &batch)?;
            io.push(passed)?;
            next = io.read()?;
        }
        work.writer.finish()
    }
}

struct Work<'a> {
    database: Database,
    writer: Writer,
    changes: Changes<'a>,
    tables: HashMap<String, KeyedTable>,
}

impl Synchronize {
    fn synchronize(&self, work: &mut Work, cx: &Context, io: &mut Io, batch: &Batch) -> Result<Batch> {
        let flags = texts(cx, batch, &self.operation_order_field)?;
        let (wishes, mut refused) = self.wishes(cx, &flags);
        // Without an error hop, the rows before a bad flag are still written.
        let end = refused.first().filter(|_| !cx.has_error_hop()).map_or(batch.len(), |(row, _)| *row);
        let rows: Vec<_> = (0..end).filter(|&row| wishes[row].is_some()).collect();
        let names = self.tablename_in_field.then(|| texts(cx, batch, &self.tablename_field)).transpose()?;
        let fixed = cx.resolve(&self.to.table);
        let mut missing = Vec::new();
        let name = |row: usize| names.as_ref().map_or(fixed.as_str(), |names| names.get(row));
        for rows in rows.chunk_by(|one, next| name(*one) == name(*next)) {
            let table = match work.tables.entry(name(rows[0]).to_owned()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let table = work.database.table(&cx.resolve(&self.to.schema), new.key());
                    new.insert(work.changes.keyed(table.map_err(|error| error.at_row(rows[0]))?))
                }
            };
            refused.extend(
                work.changes.run(table, &mut work.writer, batch, rows, |row| wishes[row].unwrap_or(Wish::Upsert))?,
            );
            missing.append(&mut work.changes.missing);
        }
        work.changes.missing = missing;
        let is_batched = self.use_batch && work.database.errors_abort_transaction();
        work.changes.without_refused(
            io,
            batch,
            batch.clone(),
            if is_batched { "SUYNC002" } else { "SUYNC001" },
            &refused,
        )
    }

    /// What each row asks for, and the rows that have no flag.
    fn wishes(&self, cx: &Context, flags: &Texts) -> (Vec<Option<Wish>>, Vec<(usize, Error)>) {
        let orders = [
            (&self.order_insert, Change::Insert),
            (&self.order_update, Change::Update),
            (&self.order_delete, Change::Delete),
        ];
        let orders = orders.map(|(flag, change)| (cx.resolve(flag), change));
        let mut refused = Vec::new();
        let wish = |(row, flag): (usize, &str)| match orders.iter().find(|order| order.0 == flag).map(|order| order.1) {
            _ if flag.is_empty() => {
                refused
                    .push((row, Error::new(format_args!("the flag field [{}] is empty", self.operation_order_field))));
                None
            }
            change if self.perform_lookup && change != Some(Change::Insert) => Some(Wish::Existing(change)),
            change => change.map(Wish::Just),
        };
        (flags.iter().enumerate().map(wish).collect(), refused)
    }
}
