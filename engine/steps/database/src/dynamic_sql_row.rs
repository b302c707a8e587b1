use samovar_databases::{Database, values};
use samovar_runtime::{BatchQueue, prelude::*};

use crate::shared::{for_each_batch, push_joined, reject, texts};

/// Runs the query that a field holds, and passes the row on once with each row of the result.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DynamicSqlRow {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    connection: String,
    /// The field with the query.
    #[schemars(extend("control" = Control::Field))]
    sql_fieldname: String,
    /// A query that gives the same columns. It is only described, to name the new fields.
    #[schemars(extend("control" = Control::Sql))]
    sql: String,
    /// The most rows to take from each result; 0 takes all.
    rowlimit: i64,
    /// Passes a row without results on too, with nulls.
    outer_join: bool,
    /// Replaces variables in the queries.
    replace_vars: bool,
    /// Uses the last result again while the query stays the same.
    query_only_on_change: bool,
}

impl Declared for DynamicSqlRow {
    const ABOUT: About = About::new("DynamicSQLRow", Category::Lookup);
    const FORM: Form = Form::new().icon(Icon::Database);

    fn effects(&self) -> Vec<Effect> {
        Vec::new()
    }

    fn distribution(&self, _: MainInput) -> Distribution {
        Distribution::Whole
    }

    fn trace(&self, flow: &mut Dataflow) {
        flow.uses([&self.sql_fieldname]);
        flow.queries(&self.connection, &self.sql, &[]);
    }

    fn connections(&self) -> Vec<&str> {
        vec![&self.connection]
    }
}

impl ExternalStep for DynamicSqlRow {
    type Opened = Database;

    fn open(&self, cx: &Context) -> Result<Database> {
        Database::connect(cx, &self.connection)
    }

    fn layout(&self, _: &Context, _: &Layout) -> Result<Option<Layout>> {
        Ok(None)
    }

    fn fields(&self, cx: &Context, input: &Layout) -> Result<Option<Layout>> {
        let added = self.open(cx)?.describe(&self.resolved(cx, &self.sql), &Layout::default())?;
        Ok(Some(input.with(added.iter().cloned())))
    }

    fn run(&self, database: Database, cx: &Context, io: &mut Io) -> Result<()> {
        let plan = |input: &Layout| {
            let added = database.describe(&self.resolved(cx, &self.sql), &Layout::default())?;
            Ok((input.with(added.iter().cloned()), added))
        };
        let mut last = (None, BatchQueue::new(cx.memory()));
        for_each_batch(io, &database, plan, |added, io, batch| {
            for (row, sql) in batch.rows().zip(texts(cx, &batch, &self.sql_fieldname)?.iter()) {
                let sql = self.resolved(cx, sql);
                if !self.query_only_on_change || last.0.as_ref() != Some(&sql) {
                    match database.attempt(|| self.query(cx, &database, &sql, added))? {
                        Ok(found) => last = (Some(sql), found),
                        Err(error) => {
                            reject(io, row, "DynamicSQLRow001", &error)?;
                            continue;
                        }
                    }
                }
                self.join(cx, io, row, &mut last.1)?;
            }
            Ok(())
        })
    }
}

impl DynamicSqlRow {
    fn resolved(&self, cx: &Context, sql: &str) -> String {
        if self.replace_vars { cx.resolve(sql) } else { sql.to_owned() }
    }

    fn query(&self, cx: &Context, database: &Database, sql: &str, added: &Layout) -> Result<BatchQueue> {
        let mut found = BatchQueue::new(cx.memory());
        let mut misfit = None;
        let kinds = |layout: &Layout| layout.iter().map(|field| field.kind.name()).collect::<Vec<_>>().join(", ");
        database.query(sql, &values::row([]), self.rowlimit.try_into().unwrap_or(0), cx.memory(), &mut |rows| {
            cx.counters().input.add(rows.len());
            match (kinds(rows.layout()), kinds(added)) {
                _ if rows.is_empty() => {}
                (given, wanted) if given == wanted => found.push(rows)?,
                (given, wanted) => {
                    misfit =
                        Some(Error::new(format_args!("the query gives [{given}], but the template gives [{wanted}]")))
                }
            }
            Ok(())
        })?;
        misfit.map_or(Ok(found), Err)
    }

    /// Leaves the result in `found` if the next row may use it again.
    fn join(&self, cx: &Context, io: &mut Io, row: Row, found: &mut BatchQueue) -> Result<()> {
        let mut result = std::mem::replace(found, BatchQueue::new(cx.memory()));
        let mut is_empty = true;
        while let Some(rows) = result.pop()? {
            is_empty = false;
            if self.query_only_on_change {
                found.push(rows.clone())?;
            }
            push_joined(io, row, rows)?;
        }
        if is_empty && self.outer_join { io.push_row(row.values()) } else { Ok(()) }
    }
}
