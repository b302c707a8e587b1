//! The test of a number of rows that Evaluate rows number and Wait for SQL share.

use samovar_databases::{Database, values};
use samovar_runtime::prelude::*;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct RowCount {
    /// The database connection.
    #[schemars(extend("control" = Control::Connection))]
    pub connection: String,
    /// The table's schema. It may hold variables.
    #[schemars(extend("control" = Control::Schema))]
    schemaname: String,
    /// The table. It may hold variables.
    #[schemars(extend("control" = Control::Table))]
    tablename: String,
    /// Counts the rows that a query gives, instead of the table's.
    is_custom_sql: bool,
    /// The query whose rows are counted.
    #[schemars(extend("control" = Control::Sql, "needs" = "is_custom_sql"))]
    custom_sql: String,
    /// Replaces variables in the query.
    is_usevars: bool,
    /// Drops the result rows before the query runs.
    clear_result_rows: bool,
    /// Adds the query's rows to the result rows.
    add_rows_result: bool,
    /// How the count must compare with the limit.
    #[schemars(extend("group" = Group::Faults))]
    success_condition: Test,
    /// The limit. It may hold variables.
    #[serde(rename = "limit", alias = "rows_count_value")]
    #[schemars(extend("start" = "0"))]
    limit: String,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
enum Test {
    #[default]
    #[serde(rename = "rows_count_equal")]
    Equal,
    #[serde(rename = "rows_count_different")]
    Different,
    #[serde(rename = "rows_count_smaller")]
    Less,
    #[serde(rename = "rows_count_smaller_equal")]
    AtMost,
    #[serde(rename = "rows_count_greater")]
    Greater,
    #[serde(rename = "rows_count_greater_equal")]
    AtLeast,
}

pub struct Counted {
    pub count: i64,
    pub passes: bool,
    /// Those to add to the result.
    pub rows: Vec<Batch>,
}

impl RowCount {
    pub fn clear_rows(&self, outcome: &mut Outcome) {
        if self.is_custom_sql && self.clear_result_rows {
            outcome.rows.clear();
        }
    }

    /// An error in the settings, which no waiting will mend.
    pub fn check(&self, cx: &EntryContext) -> Result<()> {
        match self.is_custom_sql {
            true if self.custom_sql.trim().is_empty() => Err(Error::new("the SQL query is empty")),
            false if cx.resolve(&self.tablename).is_empty() => Err(Error::new("the name of the table is empty")),
            _ => self.check_limit(cx),
        }
    }

    fn check_limit(&self, cx: &EntryContext) -> Result<()> {
        match cx.resolve_number("the count of rows", &self.limit) {
            Ok(_) => Ok(()),
            Err(error) => cx.refuse(&departures::UNUSABLE_TABLE_SETTING, error),
        }
    }

    pub fn count(&self, cx: &EntryContext, database: &Database) -> Result<Counted> {
        let (count, rows) = match self.is_custom_sql {
            true => self.query(cx, database)?,
            false => {
                (database.table(&cx.resolve(&self.schemaname), &cx.resolve(&self.tablename))?.count()?, Vec::new())
            }
        };
        let order = count.cmp(&cx.resolve(&self.limit).trim().parse().unwrap_or(0));
        let passes = match self.success_condition {
            Test::Equal => order.is_eq(),
            Test::Different => order.is_ne(),
            Test::Less => order.is_lt(),
            Test::AtMost => order.is_le(),
            Test::Greater => order.is_gt(),
            Test::AtLeast => order.is_ge(),
        };
        Ok(Counted { count, passes, rows })
    }

    fn query(&self, cx: &EntryContext, database: &Database) -> Result<(i64, Vec<Batch>)> {
        let sql = if self.is_usevars { cx.resolve(&self.custom_sql) } else { self.custom_sql.clone() };
        let mut count = 0;
        let mut kept = Vec::new();
        database.query(&sql, &values::row([]), 0, cx.memory(), &mut |rows| {
            count += rows.len() as i64;
            if self.add_rows_result && !rows.is_empty() {
                kept.push(cx.memory().pin_rows(rows, "the result rows")?);
            }
            Ok(())
        })?;
        Ok((count, kept))
    }

    pub fn trace(&self, flow: &mut Dataflow) {
        if self.is_custom_sql {
            flow.runs_sql(&self.connection, &self.custom_sql, &[]);
        } else {
            flow.reads(&Dataset::table(&self.connection, &self.schemaname, &self.tablename));
        }
    }
}
